//! Worlds to test in.

use glam::{IVec3, Vec3};
use smalti_render::{Backend, Executor, Frame, Serial, Surface, Workspace};
use smalti_world::{Block, Player, World, cells_between};

/// A cell in the middle of a chunk that is high above the lake, and empty.
pub const STAGE: IVec3 = IVec3::new(152, 56, 136);

/// Runs each task on a thread of its own.
pub struct Threads(pub usize);

impl Executor for Threads {
    fn workers(&self) -> usize {
        self.0
    }

    fn run(&self, task: &(dyn Fn(usize) + Sync)) {
        std::thread::scope(|scope| (0..self.0).for_each(|worker| _ = scope.spawn(move || task(worker))));
    }
}

/// Memory that is not zeroed, like a guest's.
pub fn memory() -> Vec<u8> {
    vec![0xa5; World::RECOMMENDED_BYTES]
}

pub fn world(memory: &mut [u8]) -> World<'_> {
    World::new(memory, World::DEFAULT_SEED, &Serial).unwrap()
}

/// A world whose player stands in [`STAGE`], on a level floor, looking down -Z.
pub fn staged_world(memory: &mut [u8]) -> World<'_> {
    let mut world = world(memory);
    fill(&mut world, STAGE - IVec3::new(6, 1, 6), STAGE + IVec3::new(6, -1, 6), Block::Marble);
    world.player = Player::at(STAGE.as_vec3() + Vec3::new(0.5, 0.0, 0.5));
    world
}

pub fn fill(world: &mut World, min: IVec3, max: IVec3, block: Block) {
    cells_between(min, max).for_each(|cell| _ = world.set_block(cell, block));
}

pub fn render(frame: &Frame, width: u32, height: u32) -> Vec<u32> {
    let (mut pixels, mut memory) = (vec![0; (width * height) as usize], vec![0; 16 << 20]);
    let mut surface = Surface::new(&mut pixels, width, height, width).unwrap();
    Workspace::new(&mut memory, Backend::SCALAR).render(frame, &Serial, &mut surface).unwrap();
    pixels
}
