//! Gathers tiles into meshes.

use fastrand::Rng;
use glam::Vec3;
use heapless::Vec;
use smalti_protocol::pack::{Error, Primitive, Writer};
use smalti_render::MeshSource;

use crate::glass::{CUTS, Color};

const TILES_A_MESH: usize = 512;
const MOST_MESHES: usize = 32;

/// One piece of glass.
pub struct Tile {
    /// Counter-clockwise.
    pub corners: [Vec3; 4],
    /// Without one, the renderer's light is ignored.
    pub normal: Option<Vec3>,
    pub color: Color,
    /// How much light reaches each corner, out of 256.
    pub light: [i32; 4],
}

/// Writes tiles to a pack, a mesh at a time. The pack's material 0 must be lit, and material 1 unlit.
pub struct Tiler<'w, 'p> {
    writer: &'w mut Writer<'p>,
    pub random: Rng,
    primitives: Vec<Primitive, MOST_MESHES>,
    positions: Vec<[f32; 3], { 4 * TILES_A_MESH }>,
    normals: Vec<[f32; 3], { 4 * TILES_A_MESH }>,
    uvs: Vec<[f32; 2], { 4 * TILES_A_MESH }>,
    colors: Vec<[u8; 4], { 4 * TILES_A_MESH }>,
    indices: Vec<u32, { 6 * TILES_A_MESH }>,
}

impl<'w, 'p> Tiler<'w, 'p> {
    pub fn new(writer: &'w mut Writer<'p>) -> Self {
        Self {
            writer,
            random: Rng::with_seed(2),
            primitives: Vec::new(),
            positions: Vec::new(),
            normals: Vec::new(),
            uvs: Vec::new(),
            colors: Vec::new(),
            indices: Vec::new(),
        }
    }

    pub fn lay(&mut self, tile: Tile) -> Result<(), Error> {
        if self.positions.is_full() || tile.normal.is_none() != self.normals.is_empty() {
            self.write_mesh()?;
        }
        let first = self.positions.len() as u32;
        self.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
        self.positions.extend(tile.corners.map(Vec3::into));
        self.normals.extend(tile.normal.into_iter().flat_map(|normal| [normal.into(); 4]));

        // No two pieces of glass have quite the same cut or colour.
        let [column, row] = [(); 2].map(|()| self.random.u8(..CUTS as u8));
        let uv = |(right, down): (u8, u8)| [column + right, row + down].map(|place| f32::from(place) / CUTS as f32);
        self.uvs.extend([(0, 1), (1, 1), (1, 0), (0, 0)].map(uv));
        let brightness = self.random.i32(216..280);
        let color = tile.color.map(|channel| channel * brightness / 256 + self.random.i32(-8..=8));
        self.colors.extend(tile.light.map(|light| {
            let [red, green, blue] = color.map(|channel| (channel * light / 256).clamp(0, 255) as u8);
            [red, green, blue, 255]
        }));
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Primitive, MOST_MESHES>, Error> {
        self.write_mesh()?;
        Ok(self.primitives)
    }

    fn write_mesh(&mut self) -> Result<(), Error> {
        if self.positions.is_empty() {
            return Ok(());
        }
        let Self { positions, normals, uvs, colors, indices, .. } = self;
        let source = MeshSource { positions, normals, uvs, colors, indices, ..MeshSource::default() };
        self.primitives.extend([Primitive::rigid(self.writer.mesh(&source)?, normals.is_empty().into())]);
        positions.clear();
        normals.clear();
        uvs.clear();
        colors.clear();
        indices.clear();
        Ok(())
    }
}
