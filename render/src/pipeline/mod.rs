//! From draws to pixels.
//!
//! 1. [`plan`] orders the draws and numbers their clusters.
//! 2. [`geometry`] jobs cull, project and [`clip`] clusters, and put what is left in each tile's [`bins`].
//! 3. One [`tile_job`] draws each tile: [`raster`] finds what is in front, and [`shade`] colours it.
//!
//! [`passes`] repeats the last two if the bins fill.

mod batch;
mod bins;
mod budget;
mod canvas;
mod clip;
mod depth;
mod derived;
mod edges;
mod geometry;
mod interpolate;
mod lod;
mod mapping;
mod narrow;
mod paint;
mod passes;
mod plan;
mod project;
mod raster;
mod raster_blocks;
mod raster_rows;
mod run;
mod shade;
mod shade_small;
mod shares;
mod small;
mod spans;
mod stamp;
mod survivors;
mod texturing;
mod tile;
mod tile_job;
mod tiny;
mod view;
mod windows;

pub(crate) use budget::Budget;
pub(crate) use canvas::{Canvas, Content, block_size};
pub use interpolate::{Attribute, AttributeSource, Spot};
pub(crate) use paint::{Paint, PaintJob};
pub(crate) use passes::{Destination, render};
pub use plan::draw_order;
pub(crate) use shade_small::{ShadeSmall, SmallJob};
pub(crate) use tiny::{DrawTiny, TinyJob};

const TILE_BITS: u32 = 6;
const TILE: usize = 1 << TILE_BITS;

/// The width and height of a tile: the pixels that one job owns.
pub const TILE_SIZE: u32 = TILE as u32;

/// Vertices are snapped to 1/256 pixel.
const SUBPIXEL_BITS: u32 = 8;
