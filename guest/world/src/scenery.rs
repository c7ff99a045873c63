//! Puts a frame together: the chunks' meshes with their materials, the sky, and the outline of the targeted block.

use glam::{Affine3A, IVec3, Vec3};
use smalti_render::{
    Alpha, Arena, Camera, Cull, Draw, Filter, Fog, Frame, Lens, Mesh, MeshSource, Sampler, Shading, Standard, State,
    Texture, TextureSource, Topology,
};

use crate::chunks::{self, MOST_NEARBY, VIEW_DISTANCE};
use crate::textures::{Pattern, SIDE};
use crate::{Block, Grid, Player, SEA_LEVEL, sky};

const PATTERNS: usize = Pattern::ALL.len();
/// Chunks beyond each of these distances get textures of half the size. Choosing for a whole chunk spares the
/// renderer a level of detail for every few pixels.
const HALVINGS: [i32; 2] = [24, 44];
/// Each pattern at full size, then each at half, and so on.
const TEXTURES: usize = PATTERNS * (1 + HALVINGS.len());
const TEXTURE_WORDS: usize = 1 << 10;
const OUTLINE_WORDS: usize = 1 << 9;
const DRAW_BYTES: usize = (MOST_NEARBY * PATTERNS + 3) * size_of::<Draw>();
/// The memory that [`Scenery::new`] takes.
pub(crate) const BYTES: usize = 8 + 4 * (TEXTURES * TEXTURE_WORDS + sky::WORDS + OUTLINE_WORDS) + DRAW_BYTES;

/// The near plane's corners stay inside the player's body in any picture up to seven times as wide as it is high.
const LENS: Lens = Lens::Perspective { yfov: 1.15, near: 0.06, far: None };
const AIR: Fog = Fog { color: [sky::HAZE[0], sky::HAZE[1], sky::HAZE[2], 255], start: 48.0, end: VIEW_DISTANCE as f32 };
const WATER: Fog = Fog { color: [24, 92, 160, 255], start: 0.0, end: 24.0 };

const UNLIT: Standard = Standard { shading: Shading::Unlit, vertex_colors: true, ..Standard::DEFAULT };
const INK: Standard = Standard { color: [16, 20, 32, 255], vertex_colors: false, ..UNLIT };

/// What every frame is drawn with.
pub(crate) struct Scenery<'m> {
    textures: heapless::Vec<Texture<'m>, TEXTURES>,
    sky: Mesh<'m>,
    outline: Mesh<'m>,
    draws: &'m mut [u8],
}

impl<'m> Scenery<'m> {
    /// `None` if `arena` has fewer than [`BYTES`].
    pub fn new(arena: &mut Arena<'m>) -> Option<Self> {
        let sampler = Sampler { mag: Filter::Nearest, min: Filter::Nearest, mip: None, ..Sampler::default() };
        let mut textures = heapless::Vec::new();
        for index in 0..TEXTURES {
            let side = SIDE >> (index / PATTERNS);
            let pixels = Pattern::ALL[index % PATTERNS].pixels(side);
            let source =
                TextureSource { width: side as u32, height: side as u32, pixels: pixels.as_flattened(), sampler };
            let words = bytemuck::cast_slice_mut(arena.plain::<u64>(TEXTURE_WORDS / 2)?);
            textures.push(source.prepare(words).ok()?).ok()?;
        }
        Some(Self {
            textures,
            sky: sky::prepare(arena.plain(sky::WORDS)?).ok()?,
            outline: outline(arena.plain(OUTLINE_WORDS)?)?,
            draws: arena.plain(DRAW_BYTES)?,
        })
    }

    fn material(&self, texture: usize, fog: Option<Fog>) -> Standard<'m> {
        let is_distant_water = texture >= PATTERNS && Pattern::ALL[texture % PATTERNS] == Pattern::Water;
        Standard { texture: (!is_distant_water).then_some(self.textures[texture]), fog, ..UNLIT }
    }

    /// Lends `draw` the frame that shows `chunks`, each given with its meshes.
    pub fn compose<'a, R>(
        &mut self,
        player: &Player,
        grid: &Grid,
        chunks: impl Iterator<Item = (IVec3, &'a [u32])> + Clone,
        draw: impl FnOnce(&Frame) -> R,
    ) -> R {
        let eye = player.eye();
        let eye_cell = eye.floor().as_ivec3();
        let is_underwater =
            grid.block(eye_cell) == Block::Water && eye.y < SEA_LEVEL as f32 - crate::mesher::WATER_DROP;
        let fog = if is_underwater { WATER } else { AIR };
        let materials =
            &[None, Some(fog)].map(|fog| core::array::from_fn::<_, TEXTURES, _>(|index| self.material(index, fog)));

        let block_count: usize = chunks.clone().map(|(_, words)| chunks::parts(words).count()).sum();
        let blocks = chunks.flat_map(|(chunk, words)| {
            let level =
                HALVINGS.iter().filter(|distance| chunks::distance_squared(chunk, eye_cell) >= distance.pow(2)).count();
            chunks::parts(words).map(move |(pattern, mesh)| {
                // Meshes that the fog does not reach cover most of the picture, and are cheaper to draw without it.
                let reach = (eye - mesh.bounds().min).max(mesh.bounds().max - eye);
                let materials =
                    &materials[usize::from(reach.length_squared() > fog.start * fog.start)][level * PATTERNS..];
                let water = State { alpha: Alpha::Blend, cull: Cull::None, ..State::DEFAULT };
                let state = if pattern == Pattern::Water { water } else { State::DEFAULT };
                Draw { state, ..Draw::new(mesh, &materials[pattern as usize]) }
            })
        });
        let outline = player.target(grid).map(|(cell, _)| Draw {
            transform: Affine3A::from_translation(cell.as_vec3()),
            state: State { line_width: 2.0, ..State::DEFAULT },
            ..Draw::new(self.outline, &INK)
        });
        let sky = (!is_underwater)
            .then(|| Draw { transform: Affine3A::from_translation(eye), ..Draw::new(self.sky, &UNLIT) });

        let count = block_count + usize::from(outline.is_some()) + usize::from(sky.is_some());
        let mut draws = blocks.chain(outline).chain(sky);
        let list = Arena::new(self.draws).filled(count, |_| draws.next().expect("they were counted"));
        let draws = list.expect("there is room for every draw");
        let camera = Camera { to_world: Affine3A::from_rotation_translation(player.orientation(), eye), lens: LENS };
        draw(&Frame { background: fog.color, ..Frame::new(camera, draws) })
    }
}

/// The edges of a box just larger than the cell at the origin.
fn outline(out: &mut [u32]) -> Option<Mesh<'_>> {
    let corner =
        |bits: usize| Vec3::from_array([1, 2, 4].map(|bit| if bits & bit == 0 { -0.005 } else { 1.005 })).into();
    let positions: [_; 8] = core::array::from_fn(corner);
    let indices = [0, 1, 2, 3, 4, 5, 6, 7, 0, 2, 1, 3, 4, 6, 5, 7, 0, 4, 1, 5, 2, 6, 3, 7];
    MeshSource { topology: Topology::Lines, positions: &positions, indices: &indices, ..MeshSource::default() }
        .prepare(out, &mut [])
        .ok()
}
