//! What the mesher makes, and when.

use std::collections::HashMap;

use glam::{IVec3, Vec3};
use smalti_render::{Alpha, Executor, Serial, Topology};
use smalti_world::{Block, CHUNK, HEIGHT, VIEW_DISTANCE, WIDTH, Walk, World, cells_between};

use crate::support::{STAGE, Threads, memory, staged_world, world};

const NORMALS: [IVec3; 6] = [IVec3::X, IVec3::Y, IVec3::Z, IVec3::NEG_X, IVec3::NEG_Y, IVec3::NEG_Z];

/// The triangles of all solid blocks in view, in the order drawn.
fn triangles(world: &mut World, executor: &dyn Executor) -> Vec<[IVec3; 3]> {
    world.frame(executor, |frame| {
        let is_textured = |draw: &&smalti_render::Draw| draw.material.as_standard().unwrap().texture.is_some();
        let solids = frame.draws.iter().filter(is_textured).filter(|draw| draw.state.alpha == Alpha::Opaque);
        let triangles = solids.flat_map(|draw| {
            assert_eq!(draw.mesh.topology(), Topology::Triangles);
            let points: Vec<_> = draw.mesh.vertices().map(|vertex| vertex.position.as_ivec3()).collect();
            draw.mesh.primitives().map(move |(_, corners)| corners.map(|corner| points[corner as usize]))
        });
        triangles.collect()
    })
}

/// Compares a chunk's area with its exposed faces, for each way of facing, and counts its triangles.
fn assert_covers_exposed_faces(world: &World, triangles: &[[IVec3; 3]], origin: IVec3) -> usize {
    let mut areas = HashMap::new();
    let mut count = 0;
    for &[a, b, c] in triangles {
        let cross = (b - a).cross(c - a);
        let behind = ((a + b + c).as_vec3() / 3.0 - cross.signum().as_vec3() / 2.0).floor().as_ivec3();
        if behind & -CHUNK == origin {
            *areas.entry(cross.signum()).or_insert(0) += cross.abs().element_sum() as usize;
            count += 1;
        }
    }
    for normal in NORMALS {
        let is_exposed = |&cell: &IVec3| world.grid().is_solid(cell) && !world.grid().is_solid(cell + normal);
        let faces = cells_between(origin, origin + CHUNK - 1).filter(is_exposed).count();
        assert_eq!(areas.remove(&normal).unwrap_or(0), 2 * faces, "chunk at {origin}, facing {normal}");
    }
    assert!(areas.is_empty(), "{areas:?}");
    count
}

/// How many chunks the next frame meshes.
fn rebuilt(world: &mut World) -> u64 {
    let before = world.mesh_stats().built;
    world.frame(&Serial, |_| ());
    world.mesh_stats().built - before
}

fn make_checkerboard(world: &mut World, origin: IVec3) {
    for cell in cells_between(origin, origin + CHUNK - 1) {
        world.set_block(cell, if cell.element_sum() % 2 == 0 { Block::Stone } else { Block::Air });
    }
}

#[test]
fn triangles_cover_exactly_the_exposed_faces_and_are_fewer_than_two_a_face() {
    let mut memory = memory();
    let mut world = world(&mut memory);
    let (triangles, centre) = (triangles(&mut world, &Serial), world.player.position.as_ivec3() / CHUNK);
    for chunk in cells_between((centre - 1).with_y(0), (centre + 1).with_y(3)) {
        assert_covers_exposed_faces(&world, &triangles, chunk * CHUNK);
    }
    let doubled_area: i32 = triangles.iter().map(|&[a, b, c]| (b - a).cross(c - a).abs().element_sum()).sum();
    assert!(triangles.len() * 10 < doubled_area as usize * 9, "{} for {doubled_area}", triangles.len());
}

/// A crack needs an edge that no other triangle shares exactly.
#[test]
fn every_edge_meets_its_reverse_even_where_the_world_wraps_round() {
    let mut memory = memory();
    let mut world = world(&mut memory);
    for position in [world.player.position, Vec3::new(-3.0, 30.0, 250.0)] {
        world.player.position = position;
        let mut balance = HashMap::new();
        for [a, b, c] in triangles(&mut world, &Serial) {
            assert_ne!((b - a).cross(c - a), IVec3::ZERO);
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *balance.entry((from, to)).or_insert(0) += 1;
                *balance.entry((to, from)).or_insert(0) -= 1;
            }
        }
        let is_in_view = |point: IVec3| point.as_vec3().distance(world.player.eye()) < VIEW_DISTANCE as f32 - 2.0;
        balance.retain(|&(from, to), _| is_in_view(from) && is_in_view(to));
        assert!(balance.len() > 10_000);
        assert_eq!(balance.iter().find(|(_, count)| **count != 0), None);
    }
}

#[test]
fn only_the_chunks_that_an_edit_touches_are_rebuilt() {
    let mut memory = memory();
    let mut world = staged_world(&mut memory);
    assert!(rebuilt(&mut world) > 100);
    world.player.turn(2.0, 0.5);
    assert_eq!(rebuilt(&mut world), 0);

    // Deep in the rock, so that no shadow moves.
    let (middle, border) = (STAGE.with_y(8), STAGE.with_y(8).with_x(STAGE.x & -CHUNK));
    assert!(!world.set_block(middle, Block::Stone));
    assert_eq!(rebuilt(&mut world), 0);
    world.set_block(middle, Block::Air);
    assert_eq!(rebuilt(&mut world), 1);
    world.set_block(border, Block::Air);
    assert_eq!(rebuilt(&mut world), 2);
    let triangles = triangles(&mut world, &Serial);
    assert_covers_exposed_faces(&world, &triangles, (border - IVec3::X) & -CHUNK);
}

/// Shadows reach into other chunks, and none may be left stale.
#[test]
fn meshes_kept_up_edit_by_edit_equal_those_made_at_the_end() {
    let (mut memory, mut other_memory, mut random) = (memory(), memory(), fastrand::Rng::with_seed(1));
    let (mut kept_up, mut fresh) = (world(&mut memory), world(&mut other_memory));
    let start = kept_up.player.position.as_ivec3();
    for _ in 0..300 {
        let (x, z) = (start.x + random.i32(-20..20), start.z + random.i32(-20..20));
        let top = fresh.grid().top(x, z);
        let (y, block) = if random.bool() { (top - 1, Block::Air) } else { (random.i32(top..=HEIGHT), Block::Ruby) };
        rebuilt(&mut kept_up);
        assert_eq!(kept_up.set_block(IVec3::new(x, y, z), block), fresh.set_block(IVec3::new(x, y, z), block));
    }
    assert!(words(&mut kept_up, &Serial) == words(&mut fresh, &Serial));
}

fn words(world: &mut World, executor: &dyn Executor) -> Vec<u32> {
    world.frame(executor, |frame| frame.draws.iter().flat_map(|draw| draw.mesh.words()).copied().collect())
}

#[test]
fn a_checkerboard_loses_no_face_even_in_the_least_memory() {
    let mut memory = vec![0xa5; World::MINIMUM_BYTES + 1];
    assert!(World::new(&mut memory[2..], 1, &Serial).is_err());
    let mut world = staged_world(&mut memory[1..]);
    make_checkerboard(&mut world, STAGE & -CHUNK);
    let triangles = triangles(&mut world, &Serial);
    assert_eq!(assert_covers_exposed_faces(&world, &triangles, STAGE & -CHUNK), 2048 * 6 * 2);
}

#[test]
fn a_full_pool_evicts_and_meshes_again() {
    let mut memory = vec![0xa5; World::COMFORTABLE_BYTES];
    let mut world = world(&mut memory);
    let (home, first) = (world.player, words(&mut world, &Serial));
    for offset in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::new(0.5, 0.0, 0.5), Vec3::X, Vec3::Z] {
        world.player.position += offset * (WIDTH / 2) as f32;
        rebuilt(&mut world);
    }
    assert!(world.mesh_stats().evicted > 0);
    world.player = home;
    assert!(rebuilt(&mut world) > 0);
    assert!(words(&mut world, &Serial) == first);
    assert!(
        words(&mut crate::support::world(&mut crate::support::memory()), &Serial) == first,
        "the view was cut short"
    );
}

#[test]
fn a_pool_smaller_than_the_view_keeps_the_nearest_chunks_whatever_the_cores_do() {
    let views = [1, 4].map(|workers| {
        let (mut memory, executor) = (vec![0; 28 << 20], Threads(4));
        let mut world = World::new(&mut memory, 1, &executor).unwrap();
        let corner = world.player.position.as_ivec3().with_y(0) & -CHUNK;
        for chunk in cells_between(IVec3::new(-2, 3, -2), IVec3::new(2, 3, 2)) {
            make_checkerboard(&mut world, corner + chunk * CHUNK);
        }
        let triangles = triangles(&mut world, &Threads(workers));
        assert_eq!(rebuilt(&mut world), 0);
        assert_covers_exposed_faces(&world, &triangles, corner + IVec3::Y * 3 * CHUNK);
        assert!(triangles.len() < 25 * 2048 * 12, "the pool was not full");
        triangles
    });
    assert!(views[0] == views[1]);
}

#[test]
fn the_world_and_the_walk_are_the_same_on_any_number_of_cores_and_differ_by_seed() {
    let walk = |seed, workers| {
        let (mut memory, mut walk) = (memory(), Walk::default());
        let mut world = World::new(&mut memory, seed, &Threads(workers)).unwrap();
        (0..200).for_each(|_| walk.advance(&mut world));
        words(&mut world, &Threads(workers))
    };
    assert!(walk(7, 1) == walk(7, 5) && walk(7, 1) != walk(8, 1));
}
