//! How large a job is, so that a client can size the machine before starting it.

use smalti_protocol::pack::Pack;
use smalti_protocol::request::SetPicture;
use smalti_render::{Samples, Workspace};
use smalti_scene::{MAX_DRAWS, Scene};

/// What a scene's nodes draw, counted once for each node.
#[derive(Clone, Copy, Default)]
pub struct Count {
    pub draws: usize,
    pub primitives: u64,
}

pub fn count(pack: &Pack<'_>) -> Count {
    let tables = pack.tables();
    let drawn = tables.nodes.iter().flat_map(|node| node.primitives.of(tables.primitives)).take(MAX_DRAWS as usize);
    drawn.filter_map(|primitive| pack.mesh(primitive.mesh).ok()).fold(Count::default(), |sum, mesh| Count {
        draws: sum.draws + 1,
        primitives: sum.primitives + u64::from(mesh.primitive_count()),
    })
}

pub fn samples(count: u32) -> Samples {
    if count == 4 { Samples::Four } else { Samples::One }
}

/// The memory in which the service holds `pack` and draws such pictures of it at full speed.
pub fn bytes_to_serve(picture: &SetPicture, pack: Option<&Pack<'_>>, cores: usize) -> u64 {
    let (size, Count { draws, primitives }) = ([picture.width, picture.height], pack.map(count).unwrap_or_default());
    let workspace = Workspace::recommended_bytes(size, samples(picture.samples), cores, primitives, draws);
    let scene = pack.map_or(0, |pack| Scene::bytes_needed(pack).saturating_add(size_of_val(pack.words())));
    // Two frames, or one and its QOI form.
    let frames = (u64::from(picture.width) * u64::from(picture.height)).saturating_mul(9);
    frames.saturating_add(scene.saturating_add(workspace) as u64)
}
