//! The colours of the glass, and the texture that gives each tile its shape.

use fastrand::Rng;
use smalti_protocol::pack::{Error, Span, Writer};
use smalti_render::{Sampler, TextureSource};

/// Red, green and blue from 0 to 255.
pub type Color = [i32; 3];

pub const MIDNIGHT: Color = [24, 34, 92];
pub const LAPIS: Color = [36, 84, 214];
pub const AZURE: Color = [52, 156, 240];
pub const TURQUOISE: Color = [56, 222, 208];
pub const IVORY: Color = [255, 246, 224];
pub const GOLD: Color = [255, 204, 64];
pub const AMBER: Color = [255, 140, 40];
pub const RUBY: Color = [226, 44, 62];
pub const PLUM: Color = [140, 44, 150];

/// The texture holds this many tiles across and down, each cut a little differently.
pub const CUTS: usize = 4;
const TILE_TEXELS: i32 = 16;
const SIDE: usize = CUTS * TILE_TEXELS as usize;
const GROUT: i32 = 84;

/// The colour `position` 256ths of the way along `colors`.
pub fn gradient(colors: &[Color], position: i32) -> Color {
    let scaled = position.clamp(0, 255) * (colors.len() as i32 - 1);
    let (from, to) = (colors[scaled as usize / 256], colors[scaled as usize / 256 + 1]);
    [0, 1, 2].map(|channel| from[channel] + (to[channel] - from[channel]) * (scaled % 256) / 256)
}

pub fn write_texture(writer: &mut Writer) -> Result<Span, Error> {
    let mut random = Rng::with_seed(1);
    let mut texels = [[[255; 4]; SIDE]; SIDE];
    for cut in 0..CUTS * CUTS {
        // Each edge has its own gap and slant, in 16ths of a texel, and each face its own sheen.
        let edges = [(); 4].map(|()| (random.i32(6..14), random.i32(-1..=1)));
        let sheen = [random.i32(-2..=2), random.i32(-2..=2)];
        for (x, y) in (0..TILE_TEXELS).flat_map(|y| (0..TILE_TEXELS).map(move |x| (x, y))) {
            let last = TILE_TEXELS - 1;
            let places = [(x, y), (y, x), (last - x, y), (last - y, x)];
            let [left, top, right, bottom] = [0, 1, 2, 3]
                .map(|side| 16 * places[side].0 + 16 - edges[side].0 - edges[side].1 * (places[side].1 - 8));
            let glass = 244 + sheen[0] * (x - 8) + sheen[1] * (y - 8) + random.i32(-4..=4);
            let bevel = if left.min(top) < 28 { 20 } else { 0 } - if right.min(bottom) < 24 { 20 } else { 0 };
            let cover = left.min(top).min(right).min(bottom).clamp(0, 16);
            let grey = GROUT + ((glass + bevel).min(255) - GROUT) * cover / 16;
            let tile = [cut / CUTS, cut % CUTS].map(|place| place * TILE_TEXELS as usize);
            texels[tile[0] + y as usize][tile[1] + x as usize][..3].fill(grey as u8);
        }
    }
    let pixels = texels.as_flattened().as_flattened();
    writer.texture(&TextureSource { width: SIDE as u32, height: SIDE as u32, pixels, sampler: Sampler::default() })
}
