//! What the fragment stage is given besides its varyings.

use core::marker::PhantomData;

use super::{Color, Fixed, Lanes, Mask, Shader};
use crate::Lod;
use crate::lanes::Int;

/// A pixel of one triangle in each lane, for the shader `S`.
pub struct Fragment<L: Lanes, S> {
    pub(crate) texel: Int<L>,
    pub(crate) lod: Lod,
    pub(crate) pixel: [Int<L>; 2],
    pub(crate) is_front: bool,
    pub(crate) kept: L::Mask,
    pub(crate) shader: PhantomData<S>,
}

impl<L: Lanes, S: Shader> Fragment<L, S> {
    /// [`Shader::texture`] at the interpolated [`Shader::uv`], filtered as its sampler says; white without a texture.
    #[inline(always)]
    pub fn texel(&self) -> Color<L> {
        Color::of_pixel(self.texel)
    }

    /// The level of detail of that read, for [`Texture::sample`](crate::Texture::sample) on a texture mapped alike.
    #[inline(always)]
    pub fn lod(&self) -> Lod {
        self.lod
    }

    /// The pixel's column and row in the picture.
    #[inline(always)]
    pub fn pixel(&self) -> [Fixed<L>; 2] {
        [Fixed(self.pixel[0] << 16), Fixed(self.pixel[1] << 16)]
    }

    /// Whether the triangle shows its front.
    #[inline(always)]
    pub fn is_front(&self) -> bool {
        self.is_front
    }

    /// `rgba` in every lane.
    #[inline(always)]
    pub fn color(&self, rgba: [u8; 4]) -> Color<L> {
        self.texel().constant(rgba)
    }

    /// Leaves the pixels of `mask` as they were, in colour and in depth.
    #[inline(always)]
    pub fn discard(&mut self, mask: Mask<L>) {
        const { assert!(S::DISCARDS, "a shader that discards must set `const DISCARDS: bool = true`") };
        self.kept = self.kept & !mask.raw;
    }
}
