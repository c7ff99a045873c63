//! A shader such as a user writes, in Rust and in GLSL: a texture under sky, sun and a rim light, at each pixel.

use glam::Vec3;
use smalti_render::Texture;
use smalti_render::shader::{Color, Fixed, Fragment, Lanes, Shader, Vector, Vertex};

/// The unit vector towards the sun, in view space.
pub const SUN: Vec3 = Vec3::new(-0.48, 0.6, 0.64);

/// The fragment stage in GLSL, which turns `color`, the texel, into the pixel.
pub const GLSL: &str = "
    vec3 n = normalize(normal);
    float light = max(dot(n, sun), 0.0) * 0.55 + n.y * 0.12 + 0.33;
    float rim = 1.0 - abs(n.z);
    color.rgb = color.rgb * light + vec3(30, 45, 70) / 255.0 * (rim * rim);
";

/// The shader in Rust.
pub struct Sunlit<'a> {
    texture: Option<Texture<'a>>,
    sun: Vec3,
}

impl<'a> Sunlit<'a> {
    /// With no texture the surface is white.
    pub fn new(texture: Option<Texture<'a>>) -> Self {
        Self { texture, sun: SUN }
    }
}

impl Shader for Sunlit<'_> {
    type Varyings<L: Lanes> = Vector<Fixed<L>>;

    fn texture(&self) -> Option<&Texture<'_>> {
        self.texture.as_ref()
    }

    #[inline(always)]
    fn vertex<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> Vector<Fixed<L>> {
        vertex.normal()
    }

    #[inline(always)]
    fn fragment<L: Lanes>(&self, normal: Vector<Fixed<L>>, fragment: &mut Fragment<L, Self>) -> Color<L> {
        let n = normal.normalize();
        let light = n.dot(self.sun).max(0.0) * 0.55 + n.y * 0.12 + 0.33;
        let rim = n.z.constant(1.0) - n.z.abs();
        fragment.texel().scale(light) + fragment.color([30, 45, 70, 0]).scale(rim * rim)
    }
}
