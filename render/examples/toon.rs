//! A toon shader: three bands of light, and ink where the surface turns away.

mod common;

use smalti_render::shader::{Color, Fixed, Fragment, Lanes, Shader, Vector, Vertex};
use smalti_render::{Camera, Draw, Frame, Shading};

struct Toon {
    paint: [u8; 4],
    ink: [u8; 4],
}

impl Shader for Toon {
    type Varyings<L: Lanes> = Vector<Fixed<L>>;

    #[inline(always)]
    fn vertex<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> Vector<Fixed<L>> {
        vertex.normal()
    }

    #[inline(always)]
    fn fragment<L: Lanes>(&self, normal: Vector<Fixed<L>>, fragment: &mut Fragment<L, Self>) -> Color<L> {
        let band = (normal.dot(Shading::LIGHT).max(0.0) * 2.4).floor();
        fragment.color(self.paint).scale(band * 0.25 + 0.5).replace(normal.z.less(0.3), self.ink)
    }
}

/// An orange ring.
pub fn picture() -> common::Outcome<Vec<u32>> {
    let (ring, toon) = (common::ring()?, Toon { paint: [240, 120, 40, 255], ink: [0, 0, 0, 255] });
    common::draw(&Frame {
        background: [255; 4],
        ..Frame::new(Camera::framing(ring.bounds()), &[Draw::new(ring, &toon)])
    })
}

fn main() -> common::Outcome {
    common::save("toon.png", &picture()?)
}
