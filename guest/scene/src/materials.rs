//! A pack's materials as the renderer wants them.

use smalti_protocol::pack::{Material, Pack};
use smalti_render::{Alpha, Cull, Shading, Standard, State, Texture};

/// One material under each shading, so that draws can switch between them while it stays borrowed.
pub(crate) struct Looks<'m>([Standard<'m>; 3]);

impl<'m> Looks<'m> {
    pub fn new(pack: &Pack<'m>, material: &Material) -> Self {
        let texture = pack.tables().textures.get(material.texture as usize).and_then(|&span| pack.texture(span).ok());
        Self([Shading::Unlit, Shading::Gouraud, Shading::Phong].map(|shading| standard(material, texture, shading)))
    }

    pub fn under(&self, shading: Shading) -> &Standard<'m> {
        match shading {
            Shading::Unlit => &self.0[0],
            Shading::Gouraud => &self.0[1],
            Shading::Phong => &self.0[2],
        }
    }
}

/// How a material looks under a shading. `texture` is the one that it names.
pub fn standard<'a>(material: &Material, texture: Option<Texture<'a>>, shading: Shading) -> Standard<'a> {
    let shading = if material.has(Material::UNLIT) { Shading::Unlit } else { shading };
    let vertex_colors = material.has(Material::VERTEX_COLORS);
    Standard { shading, color: material.color, vertex_colors, texture, ..Standard::DEFAULT }
}

/// The culling and the use of alpha that a material asks for.
pub fn state(material: &Material) -> State {
    let cull = if material.has(Material::DOUBLE_SIDED) { Cull::None } else { Cull::Back };
    let alpha = match (material.has(Material::BLEND), material.has(Material::MASK)) {
        (true, _) => Alpha::Blend,
        (false, true) => Alpha::Mask(material.cutoff),
        (false, false) => Alpha::Opaque,
    };
    State { cull, alpha, ..State::DEFAULT }
}

/// The side of each of this many points. One pixel would leave a sparse cloud all but invisible.
pub fn point_size(points: u32) -> f32 {
    match points {
        ..2_000 => 4.0,
        2_000..20_000 => 3.0,
        20_000..500_000 => 2.0,
        _ => 1.0,
    }
}
