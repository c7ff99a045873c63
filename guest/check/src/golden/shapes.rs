//! The meshes and textures of the golden scenes, made by code.

use core::f32::consts::TAU;

use smalti_render::glam::{Vec2, Vec3};
use smalti_render::{Arena, Mesh, MeshSource, Sampler, Texture, TextureSource};

use crate::outcome::{Outcome, Stop};

/// Room for everything that one scene makes.
pub const ARENA_BYTES: usize = 1 << 20;

/// A sheet of quads.
pub struct Sheet<'m> {
    pub positions: &'m [[f32; 3]],
    pub normals: &'m [[f32; 3]],
    uvs: &'m [[f32; 2]],
    colors: &'m [[u8; 4]],
    indices: &'m [u32],
}

fn taken<T>(part: Option<T>) -> Outcome<T> {
    part.ok_or(Stop::failed("the scene outgrew its arena"))
}

/// The point on the unit circle after `turns`.
pub fn circle(turns: f32) -> Vec2 {
    Vec2::from_angle(turns * TAU)
}

impl<'m> Sheet<'m> {
    /// `shape` gives a position and a normal for each point of the unit square, whose front faces +Z in x and y.
    pub fn new(
        arena: &mut Arena<'m>,
        quads: [u32; 2],
        repeats: Vec2,
        shape: fn(Vec2) -> (Vec3, Vec3),
    ) -> Outcome<Self> {
        let [columns, rows] = quads;
        let count = ((columns + 1) * (rows + 1)) as usize;
        let place = |vertex: usize| {
            let (column, row) = (vertex as u32 % (columns + 1), vertex as u32 / (columns + 1));
            Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32)
        };
        let color =
            |Vec2 { x, y }| [1.0 - 0.8 * y, 0.6 + 0.4 * circle(x).x, 0.2 + 0.8 * y, 1.0].map(|it| (it * 255.0) as u8);
        let corner = |index: usize| {
            let quad = index as u32 / 6;
            quad + quad / columns + [0, 1, columns + 2, 0, columns + 2, columns + 1][index % 6]
        };
        Ok(Self {
            positions: taken(arena.filled(count, |vertex| shape(place(vertex)).0.into()))?,
            normals: taken(arena.filled(count, |vertex| shape(place(vertex)).1.into()))?,
            uvs: taken(arena.filled(count, |vertex| (place(vertex) * repeats).into()))?,
            colors: taken(arena.filled(count, |vertex| color(place(vertex))))?,
            indices: taken(arena.filled((6 * columns * rows) as usize, corner))?,
        })
    }

    /// A ring around the Z axis, 2.8 across.
    pub fn torus(arena: &mut Arena<'m>, quads: [u32; 2]) -> Outcome<Self> {
        Self::new(arena, quads, Vec2::new(3.0, 1.0), |place| {
            let (outwards, tube) = (circle(place.x), circle(place.y));
            let normal = (outwards * tube.x).extend(tube.y);
            (outwards.extend(0.0) + 0.4 * normal, normal)
        })
    }

    /// The square from -1 to 1 in x and y.
    pub fn square(arena: &mut Arena<'m>, repeats: f32) -> Outcome<Self> {
        Self::new(arena, [1, 1], Vec2::splat(repeats), |place| ((2.0 * place - 1.0).extend(0.0), Vec3::Z))
    }

    pub fn source(&self) -> MeshSource<'m> {
        let Self { positions, normals, uvs, colors, indices } = *self;
        MeshSource { positions, normals, uvs, colors, indices, ..MeshSource::default() }
    }
}

pub fn mesh<'m>(arena: &mut Arena<'m>, source: &MeshSource<'_>) -> Outcome<Mesh<'m>> {
    let scratch = taken(arena.plain(source.scratch_needed()))?;
    Ok(source.prepare(taken(arena.plain(source.words_needed()))?, scratch)?)
}

/// A chequerboard of 24 by 20 texels in two colours, whose alpha falls away from the centre.
pub fn chequers<'m>(arena: &mut Arena<'m>, colors: [[u8; 3]; 2], sampler: Sampler) -> Outcome<Texture<'m>> {
    let (width, height) = (24, 20);
    let texel = |index: usize| {
        let (x, y) = (index as i32 % width, index as i32 / width);
        let [red, green, blue] = colors[(x / 6 + y / 5) as usize % 2];
        [red, green, blue, (255 - (2 * x - 23).pow(2) / 3 - (2 * y - 19).pow(2) / 2).max(0) as u8]
    };
    let pixels = taken(arena.filled((width * height) as usize, texel))?.as_flattened();
    let source = TextureSource { width: width as u32, height: height as u32, pixels, sampler };
    Ok(source.prepare(taken(arena.plain(source.words_needed()))?)?)
}
