//! Spins a mesh on virtio-gpu, on four harts of QEMU's virt board, with no heap.
//!
//! This file is what a kernel adds to use Smalti; `kernel.rs` stands for what it has already. In this folder:
//!
//! ```sh
//! rustup target add riscv64gc-unknown-none-elf && cargo run --release
//! RUSTC_BOOTSTRAP=1 cargo run --release -Zbuild-std=core    # or this, with only rust-src
//! ```
#![no_std]
#![no_main]

mod kernel;

use smalti_drivers::Kernel;
use smalti_drivers::gpu::{Gpu, Rect, Scanout};
use smalti_jobs::Queue;
use smalti_render::glam::{Affine3A, Vec3};
use smalti_render::{Backend, Camera, Draw, Executor, Frame, MeshSource, Standard, Surface, Workspace};

use crate::kernel::{HARTS, Virt};

const WIDTH: u32 = 640;
const HEIGHT: u32 = 480;
const PIXELS: usize = (WIDTH * HEIGHT) as usize;

static QUEUE: Queue<Virt> = Queue::new(Virt);
smalti_jobs::install_critical_section!(Virt);

impl Executor for Virt {
    fn workers(&self) -> usize {
        HARTS
    }

    fn run(&self, task: &(dyn Fn(usize) + Sync)) {
        QUEUE.for_each(HARTS, task);
    }
}

fn other_hart() {
    QUEUE.work();
}

fn first_hart(frames: &mut [u32; 2 * PIXELS], memory: &mut [u8]) {
    let octahedron = MeshSource {
        positions: &[[1., 0., 0.], [-1., 0., 0.], [0., 1., 0.], [0., -1., 0.], [0., 0., 1.], [0., 0., -1.]],
        colors: &[0xff0000ff, 0x00ffffff, 0x00ff00ff, 0xff00ffff, 0x0000ffff, 0xffff00ff].map(u32::to_be_bytes),
        indices: &[0, 2, 4, 4, 2, 1, 1, 2, 5, 5, 2, 0, 4, 3, 0, 1, 3, 4, 5, 3, 1, 0, 3, 5],
        ..Default::default()
    };
    let (mut words, mut scratch) = ([0; 4096], [0; 4096]);
    let mesh = octahedron.prepare(&mut words, &mut scratch).unwrap();
    let material = Standard { vertex_colors: true, ..Default::default() };
    let camera = Camera::framing(mesh.bounds());
    let mut workspace = Workspace::new(memory, Backend::widest());

    let mut scanout = Scanout::new(Gpu::new(Virt, kernel::find_gpu()).unwrap());
    scanout.attach(WIDTH, HEIGHT, frames).unwrap();
    // One frame is drawn while the device reads the other.
    for back in [0, 1].into_iter().cycle() {
        let transform = Affine3A::from_axis_angle(Vec3::Y, Kernel::now_ns(&Virt) as f32 / 1e9);
        let draws = [Draw { transform, ..Draw::new(mesh, &material) }];
        let mut surface = Surface::new(&mut frames[back * PIXELS..][..PIXELS], WIDTH, HEIGHT, WIDTH).unwrap();
        workspace.render(&Frame::new(camera, &draws), &Virt, &mut surface).unwrap();
        scanout.present(back, Rect::sized(WIDTH, HEIGHT)).unwrap();
    }
}
