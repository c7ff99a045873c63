use smalti_jobs::{Queue, Threads};
use smalti_render::glam::{Affine3A, Vec3};
use smalti_render::*;

pub const BACKGROUND: u32 = 0xff18_1a20;
pub const UNLIT: Standard<'static> = Standard { shading: Shading::Unlit, ..Standard::DEFAULT };

/// So many workers on the job queue that the guest uses.
pub struct Jobs<'a>(pub &'a Queue<Threads>, pub usize);

impl Executor for Jobs<'_> {
    fn workers(&self) -> usize {
        self.1
    }

    fn run(&self, task: &(dyn Fn(usize) + Sync)) {
        self.0.for_each(self.1, task);
    }
}

pub fn mesh(source: MeshSource<'_>) -> Mesh<'static> {
    source.prepare(vec![0; source.words_needed()].leak(), &mut vec![0; source.scratch_needed()]).unwrap()
}

pub fn texture(
    [width, height]: [u32; 2],
    sampler: Sampler,
    mut texel: impl FnMut(u32, u32) -> [u8; 4],
) -> Texture<'static> {
    let pixels: Vec<u8> = (0..width * height).flat_map(|index| texel(index % width, index / width)).collect();
    let source = TextureSource { width, height, pixels: &pixels, sampler };
    source.prepare(vec![0; source.words_needed()].leak()).unwrap()
}

/// Unlit triangles of one colour.
pub fn flat(positions: &[[f32; 3]], color: [u8; 4], state: State) -> Draw<'static> {
    let material = Box::leak(Box::new(Standard { color, ..UNLIT }));
    Draw { state, ..Draw::new(mesh(MeshSource { positions, ..Default::default() }), material) }
}

pub fn two_sided(alpha: Alpha) -> State {
    State { cull: Cull::None, alpha, ..State::DEFAULT }
}

/// At the origin, looking down -Z, with a quarter turn from the top of the picture to its bottom.
pub fn perspective(near: f32, far: Option<f32>) -> Camera {
    Camera { to_world: Affine3A::IDENTITY, lens: Lens::Perspective { yfov: std::f32::consts::FRAC_PI_2, near, far } }
}

/// Puts the world's (x, -y) at the picture's pixel coordinates (x, y), and sees z from -1 to -100.
pub fn in_pixels([width, height]: [u32; 2]) -> Camera {
    let to_world = Affine3A::from_translation(Vec3::new(width as f32, -(height as f32), 0.0) / 2.0);
    Camera { to_world, lens: Lens::Orthographic { ymag: height as f32 / 2.0, near: 1.0, far: 100.0 } }
}

/// Two triangles over a rectangle of [`in_pixels`].
pub fn rectangle([left, top, right, bottom]: [f32; 4], distance: f32) -> [[f32; 3]; 6] {
    [(left, top), (left, bottom), (right, bottom), (left, top), (right, bottom), (right, top)]
        .map(|(x, y)| [x, -y, -distance])
}

#[derive(Clone)]
pub struct Picture {
    pub size: [u32; 2],
    pub pixels: Vec<u32>,
    pub stats: Stats,
}

impl Picture {
    pub fn at(&self, x: u32, y: u32) -> u32 {
        self.pixels[(y * self.size[0] + x) as usize]
    }

    pub fn count(&self, pixel: u32) -> usize {
        self.pixels.iter().filter(|&&other| other == pixel).count()
    }
}

#[derive(Clone, Copy)]
pub struct Rig<'a> {
    pub backend: Backend,
    pub cores: &'a dyn Executor,
    pub bytes: usize,
    pub depth: bool,
}

pub const ROOMY: Rig<'static> = Rig { backend: Backend::SCALAR, cores: &Serial, bytes: 16 << 20, depth: false };

impl Rig<'_> {
    pub fn try_draw(self, frame: &Frame<'_>, size: [u32; 2]) -> Result<Picture, Error> {
        let (mut memory, mut pixels) = (vec![0xa5; self.bytes + 1], vec![0; (size[0] * size[1]) as usize]);
        let mut surface = Surface::new(&mut pixels, size[0], size[1], size[0])?;
        let mut workspace = Workspace::new(&mut memory[1..], self.backend);
        let render = if self.depth { Workspace::render_depth } else { Workspace::render };
        let stats = render(&mut workspace, frame, self.cores, &mut surface)?;
        Ok(Picture { size, pixels, stats })
    }

    pub fn draw(self, frame: &Frame<'_>, size: [u32; 2]) -> Picture {
        self.try_draw(frame, size).unwrap()
    }
}

/// Draws with every back end, which must agree.
pub fn draw(frame: &Frame<'_>, size: [u32; 2]) -> Picture {
    let rig = Rig { bytes: 4 << 20, ..ROOMY };
    let picture = rig.draw(frame, size);
    for backend in Backend::available().skip(1) {
        assert!(Rig { backend, ..rig }.draw(frame, size).pixels == picture.pixels, "{backend} differs");
    }
    picture
}

/// The greatest difference in any channel.
pub fn distance(one: u32, other: u32) -> u8 {
    one.to_be_bytes().into_iter().zip(other.to_be_bytes()).map(|(a, b)| a.abs_diff(b)).max().unwrap()
}
