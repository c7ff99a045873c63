//! Shaders: Rust types with a vertex stage and a fragment stage, written once and run across lanes.
//!
//! The fields of the type are its uniforms. Mark both stages, and every function of yours that they call with lane
//! values, `#[inline(always)]`: only then are they compiled with the processor's vector instructions.
//!
//! ```
//! use smalti_render::glam::Vec3;
//! use smalti_render::shader::{Color, Fixed, Fragment, Lanes, Shader, Vertex};
//! use smalti_render::Texture;
//!
//! /// A texture, lit from one side.
//! struct Lit<'a> {
//!     texture: Texture<'a>,
//!     towards_light: Vec3,
//! }
//!
//! impl Shader for Lit<'_> {
//!     type Varyings<L: Lanes> = Fixed<L>;
//!
//!     fn texture(&self) -> Option<&Texture<'_>> {
//!         Some(&self.texture)
//!     }
//!
//!     #[inline(always)]
//!     fn vertex<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> Fixed<L> {
//!         vertex.normal().dot(self.towards_light).max(0.0) * 0.7 + 0.3
//!     }
//!
//!     #[inline(always)]
//!     fn fragment<L: Lanes>(&self, light: Fixed<L>, fragment: &mut Fragment<L, Self>) -> Color<L> {
//!         fragment.texel().scale(light)
//!     }
//! }
//! ```

mod color;
mod fixed;
mod float;
mod fragment;
mod mask;
mod varyings;
mod vector;
mod vertex;

pub use color::Color;
pub(crate) use color::pack_color;
pub use fixed::Fixed;
pub use float::Float;
pub use fragment::Fragment;
pub use mask::Mask;
pub use varyings::{MAX_VARYINGS, Varyings};
pub use vector::Vector;
pub use vertex::Vertex;
pub(crate) use vertex::{Space, VertexInput};

use crate::Texture;
pub use crate::lanes::Lanes;

/// A value in every lane, or a constant that stands for the same value in all of them.
pub trait Operand<T>: Copy {
    /// The value across the same lanes as `like`.
    fn across(self, like: T) -> T;
}

/// A look, as a vertex stage and a fragment stage. Any shader is a [`Material`](crate::Material).
pub trait Shader: Sync + Sized {
    /// What the vertex stage hands to the fragment stage, interpolated with perspective: [`Fixed`] numbers,
    /// [`Vector`]s of them, and arrays and tuples of those, up to [`MAX_VARYINGS`] numbers in all.
    type Varyings<L: Lanes>: Varyings<L>;

    /// Must be true for [`Fragment::discard`] to compile. Such a shader also runs for some pixels that end up hidden.
    const DISCARDS: bool = false;

    /// A promise that the result is never more opaque than [`Fragment::texel`]. Masked and blended draws then skip
    /// transparent texels without filtering them.
    const FADES_WITH_TEXEL: bool = false;

    /// How far a varying may be from its true value. Triangles that stay within it are interpolated without
    /// perspective, which is faster. 1/128 suits colours.
    const TOLERANCE: f32 = 0.0;

    /// The texture that [`uv`](Self::uv) maps and [`Fragment::texel`] reads.
    fn texture(&self) -> Option<&Texture<'_>> {
        None
    }

    /// How far [`position`](Self::position) may move a vertex, in the mesh's units. While it is zero, `position` is
    /// not called.
    fn reach(&self) -> f32 {
        0.0
    }

    /// Where the vertex is in the mesh's space. The pipeline applies the draw's transform and the camera.
    #[inline(always)]
    fn position<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> Vector<Float<L>> {
        vertex.position()
    }

    /// The vertex's place in [`texture`](Self::texture), which is interpolated with more precision than a varying.
    #[inline(always)]
    fn uv<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> [Float<L>; 2] {
        vertex.uv()
    }

    /// The vertex stage. It runs for clusters that have a triangle left after culling, once for each side that shows.
    fn vertex<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> Self::Varyings<L>;

    /// The fragment stage. In an opaque draw it runs once for each pixel that is still visible at the end.
    fn fragment<L: Lanes>(&self, varyings: Self::Varyings<L>, fragment: &mut Fragment<L, Self>) -> Color<L>;
}
