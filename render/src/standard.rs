//! The built-in materials. Each is a [`Shader`] like any other; the cheapest that can draw a material is used.

use bytemuck::TransparentWrapper;
use glam::Vec3;

use crate::material::{Job, Needs};
use crate::shader::{Color, Fixed, Fragment, Lanes, Shader, Vector, Vertex, pack_color};
use crate::{Backend, Material, Texture};

/// How a standard material is lit. The light is fixed to the camera: above it, to its right and behind it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shading {
    /// Not at all.
    Unlit,
    /// At each vertex, by `0.3 + 0.7 max(0, n·l)`.
    #[default]
    Gouraud,
    /// The same at each pixel, plus a white highlight of `0.25 (n·h)^32`.
    Phong,
}

impl Shading {
    /// `l`, the unit vector towards the light in view space: (0.4, 0.6, 0.7) normalized.
    pub const LIGHT: Vec3 = Vec3::new(0.398_014_87, 0.597_022_3, 0.696_526);
    /// `h`, the unit vector halfway between the light and +Z.
    pub const HALFWAY: Vec3 = Vec3::new(0.216_074_76, 0.324_112_14, 0.921_011_9);
}

/// Fog that thickens evenly with distance from the eye, worked out at each vertex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    /// The colour of what is wholly in it. Fog leaves alpha alone, so the fourth byte is ignored.
    pub color: [u8; 4],
    /// Where it begins.
    pub start: f32,
    /// Where nothing else shows.
    pub end: f32,
}

/// A colour, times a texture, times light.
///
/// ```
/// use smalti_render::{Shading, Standard};
///
/// let glossy_red = Standard { shading: Shading::Phong, color: [220, 40, 30, 255], ..Standard::DEFAULT };
/// assert!(glossy_red.texture.is_none());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Standard<'a> {
    /// How it is lit. Lines and points without normals face the light.
    pub shading: Shading,
    /// Red, green, blue and alpha, as they should be displayed.
    pub color: [u8; 4],
    /// Whether the mesh's own colours take the place of `color`.
    pub vertex_colors: bool,
    /// The texture, if any.
    pub texture: Option<Texture<'a>>,
    /// The fog, if any.
    pub fog: Option<Fog>,
}

const WHITE: [u8; 4] = [255; 4];

impl Standard<'_> {
    /// White, with Gouraud shading and nothing else.
    pub const DEFAULT: Self =
        Self { shading: Shading::Gouraud, color: WHITE, vertex_colors: false, texture: None, fog: None };

    #[inline(always)]
    fn normal<L: Lanes>(vertex: &Vertex<'_, L>) -> Vector<Fixed<L>> {
        if vertex.has_normal() {
            return vertex.normal();
        }
        let zero = vertex.constant(0.0);
        Vector { x: zero, y: zero, z: zero } + Shading::LIGHT
    }

    /// The light that is worked out at a vertex.
    #[inline(always)]
    fn light<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> Fixed<L> {
        if self.shading == Shading::Gouraud {
            diffuse(Self::normal(vertex).dot(Shading::LIGHT))
        } else {
            vertex.constant(1.0)
        }
    }

    #[inline(always)]
    fn lit_color<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> [Fixed<L>; 4] {
        let [red, green, blue, alpha] = vertex.color_or((!self.vertex_colors).then_some(pack_color(self.color)));
        let light = self.light(vertex);
        [red * light, green * light, blue * light, alpha]
    }

    #[inline(always)]
    fn fogginess<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> Fixed<L> {
        match self.fog {
            Some(Fog { start, end, .. }) => {
                ((vertex.view_position().length() - start) * (1.0 / (end - start))).to_fixed().saturate()
            }
            None => vertex.constant(0.0),
        }
    }

    /// For a material that has a colour or a texture, but not both.
    #[inline(always)]
    fn base<L: Lanes, S: Shader>(&self, fragment: &Fragment<L, S>) -> Color<L> {
        // Whichever it lacks is white.
        Color::of_pixel(fragment.texel & pack_color(self.color) as i32)
    }

    #[inline(always)]
    fn in_fog<L: Lanes>(&self, color: Color<L>, fogginess: Fixed<L>) -> Color<L> {
        let [red, green, blue, _] = self.fog.map_or(WHITE, |fog| fog.color);
        color.scale(-fogginess + 1.0) + color.constant([red, green, blue, 0]).scale(fogginess)
    }
}

/// Evaluates `$action` with `$shader` as the cheapest shader that can draw `$material`.
macro_rules! with_shader {
    ($material:ident, |$shader:ident| $action:expr) => {{
        let (is_phong, is_textured) = ($material.shading == Shading::Phong, $material.texture.is_some());
        let is_tinted = $material.vertex_colors || (is_textured && $material.color != WHITE);
        match (is_phong, $material.fog.is_some(), is_tinted) {
            (false, false, false) => {
                let $shader = Plain::wrap_ref($material);
                $action
            }
            (false, false, true) => {
                let $shader = Tinted::wrap_ref($material);
                $action
            }
            (false, true, _) => {
                let $shader = Foggy::wrap_ref($material);
                $action
            }
            (true, false, false) => {
                let $shader = Glossy::wrap_ref($material);
                $action
            }
            (true, ..) => {
                let $shader = Everything::wrap_ref($material);
                $action
            }
        }
    }};
}

impl Default for Standard<'_> {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Material for Standard<'_> {
    fn as_standard(&self) -> Option<&Standard<'_>> {
        Some(self)
    }

    fn needs(&self) -> Needs<'_> {
        with_shader!(self, |shader| shader.needs())
    }

    fn run(&self, backend: Backend, job: Job<'_, '_>) {
        with_shader!(self, |shader| shader.run(backend, job));
    }
}

#[inline(always)]
fn diffuse<L: Lanes>(towards_light: Fixed<L>) -> Fixed<L> {
    towards_light.max(0.0) * 0.7 + 0.3
}

#[inline(always)]
fn phong<L: Lanes>(base: Color<L>, normal: Vector<Fixed<L>>) -> Color<L> {
    let inverse_length = normal.inverse_length();
    let towards_light = normal.dot(Shading::LIGHT) * inverse_length;
    // Where the surface faces away from the light, n·h is below 0.4 and its 32nd power is nothing.
    let mut highlight = (normal.dot(Shading::HALFWAY) * inverse_length).max(0.0);
    for _ in 0..5 {
        highlight = highlight * highlight;
    }
    base.scale(diffuse(towards_light)) + base.constant([64, 64, 64, 0]).scale(highlight)
}

/// Declares a shader that wraps a [`Standard`], from its varyings, its texture and its two stages.
macro_rules! shader {
    ($(#[$doc:meta])* $name:ident: $varyings:ty,
     |$material:ident, $vertex:ident| $vertex_stage:expr, |$values:pat_param, $fragment:ident| $fragment_stage:expr) => {
        $(#[$doc])*
        #[derive(TransparentWrapper)]
        #[repr(transparent)]
        struct $name<'a>(Standard<'a>);

        impl Shader for $name<'_> {
            type Varyings<L: Lanes> = $varyings;
            const FADES_WITH_TEXEL: bool = true;
            const TOLERANCE: f32 = 1.0 / 128.0;

            #[inline(always)]
            fn texture(&self) -> Option<&Texture<'_>> {
                self.0.texture.as_ref()
            }

            #[inline(always)]
            fn vertex<L: Lanes>(&self, $vertex: &Vertex<'_, L>) -> $varyings {
                #[allow(unused_variables, reason = "not every stage needs the material")]
                let $material = &self.0;
                $vertex_stage
            }

            #[inline(always)]
            fn fragment<L: Lanes>(&self, $values: $varyings, $fragment: &mut Fragment<L, Self>) -> Color<L> {
                #[allow(unused_variables, reason = "not every stage needs the material")]
                let $material = &self.0;
                $fragment_stage
            }
        }
    };
}

shader! {
    /// One colour, or a texture on white.
    Plain: Fixed<L>,
    |material, vertex| material.light(vertex),
    |light, fragment| material.base(fragment).scale(light)
}

shader! {
    /// Vertex colours, or a texture on a colour.
    Tinted: [Fixed<L>; 4],
    |material, vertex| material.lit_color(vertex),
    |color, fragment| fragment.texel().modulate(color)
}

shader! {
    /// Anything lit at its vertices, in fog.
    Foggy: ([Fixed<L>; 4], Fixed<L>),
    |material, vertex| (material.lit_color(vertex), material.fogginess(vertex)),
    |(color, fog), fragment| material.in_fog(fragment.texel().modulate(color), fog)
}

shader! {
    /// One colour or one texture, lit at each pixel.
    Glossy: Vector<Fixed<L>>,
    |material, vertex| Standard::normal(vertex),
    |normal, fragment| phong(material.base(fragment), normal)
}

shader! {
    /// Anything lit at each pixel.
    Everything: ([Fixed<L>; 4], Vector<Fixed<L>>, Fixed<L>),
    |material, vertex| (material.lit_color(vertex), Standard::normal(vertex), material.fogginess(vertex)),
    |(color, normal, fog), fragment| material.in_fog(phong(fragment.texel().modulate(color), normal), fog)
}
