//! What a frame is made of.

use glam::Affine3A;

use crate::{Camera, Material, Mesh, Rect};

/// Which faces are left out. Counter-clockwise is the front, unless the transform mirrors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cull {
    /// Back faces.
    #[default]
    Back,
    /// Front faces.
    Front,
    /// Neither. On a back face, the shader sees the normal negated.
    None,
}

/// What a fragment's alpha does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Alpha {
    /// Nothing.
    #[default]
    Opaque,
    /// The fragment is kept, and opaque, where its alpha is at least this cutoff.
    Mask(f32),
    /// The fragment is laid over what is there. Blended draws come after all others, sorted back to front by the
    /// centres of their bounds, and write no depth.
    Blend,
}

/// The settings of one draw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct State {
    /// Which faces are left out.
    pub cull: Cull,
    /// What alpha does.
    pub alpha: Alpha,
    /// Whether only fragments nearer than what is there are kept. Of two at one depth, the first submitted wins.
    pub depth_test: bool,
    /// Whether kept fragments record their depth, unless they are blended.
    pub depth_write: bool,
    /// The rectangle that the camera's view fills; `None` for the whole picture.
    pub viewport: Option<Rect>,
    /// Nothing is drawn outside this rectangle.
    pub scissor: Option<Rect>,
    /// The side of a point in pixels, up to 256.
    pub point_size: f32,
    /// The thickness of a line in pixels, up to 256.
    pub line_width: f32,
}

impl State {
    /// Opaque, depth-tested, with back faces culled.
    pub const DEFAULT: Self = Self {
        cull: Cull::Back,
        alpha: Alpha::Opaque,
        depth_test: true,
        depth_write: true,
        viewport: None,
        scissor: None,
        point_size: 1.0,
        line_width: 1.0,
    };

    #[inline(always)]
    pub(crate) fn blends(&self) -> bool {
        matches!(self.alpha, Alpha::Blend)
    }

    #[inline(always)]
    pub(crate) fn writes_depth(&self) -> bool {
        self.depth_write && !self.blends()
    }

    /// Whether the picture depends on the order in which triangles arrive.
    #[inline(always)]
    pub(crate) fn is_ordered(&self) -> bool {
        !(self.depth_test && self.writes_depth())
    }
}

impl Default for State {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// A mesh, how it looks, and where it is.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    /// The shape.
    pub mesh: Mesh<'a>,
    /// A [`Standard`](crate::Standard) material, or any [`Shader`](crate::Shader).
    pub material: &'a dyn Material,
    /// From the mesh's space to the world.
    pub transform: Affine3A,
    /// Culling, alpha, depth and the rest.
    pub state: State,
}

impl<'a> Draw<'a> {
    /// A draw at the origin with the default state.
    pub fn new(mesh: Mesh<'a>, material: &'a dyn Material) -> Self {
        Self { mesh, material, transform: Affine3A::IDENTITY, state: State::DEFAULT }
    }
}

/// How many samples make a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Samples {
    /// One, at its centre.
    #[default]
    One,
    /// Four on a rotated grid, each shaded, averaged inside the tile.
    Four,
}

impl Samples {
    /// 1 or 4.
    pub const fn count(self) -> usize {
        self.offsets().len()
    }

    /// Each sample's distance from the pixel's centre, in 256ths of a pixel.
    pub(crate) const fn offsets(self) -> &'static [[i32; 2]] {
        match self {
            Self::One => &[[0, 0]],
            Self::Four => &[[-32, -96], [96, -32], [-96, 32], [32, 96]],
        }
    }

    /// The greatest of those distances.
    pub(crate) const fn spread(self) -> i32 {
        match self {
            Self::One => 0,
            Self::Four => 96,
        }
    }
}

/// Everything that decides one picture.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// The viewpoint.
    pub camera: Camera,
    /// What to draw, in order of submission.
    pub draws: &'a [Draw<'a>],
    /// Red, green, blue and alpha (not premultiplied) of pixels that nothing covers.
    pub background: [u8; 4],
    /// Anti-aliasing.
    pub samples: Samples,
    /// Pixels outside this rectangle are left as they are.
    pub scissor: Option<Rect>,
}

impl<'a> Frame<'a> {
    /// The default background: a dark slate.
    pub const BACKGROUND: [u8; 4] = [24, 26, 32, 255];

    /// A frame with the default background, one sample a pixel and no scissor.
    pub fn new(camera: Camera, draws: &'a [Draw<'a>]) -> Self {
        Self { camera, draws, background: Self::BACKGROUND, samples: Samples::One, scissor: None }
    }
}

/// What a frame took. Times come from [`Executor::now_ns`](crate::Executor::now_ns).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Triangles, lines and points in all the draws.
    pub submitted: u64,
    /// Triangles that were left after culling and clipping. One that several passes bin counts in each.
    pub binned: u64,
    /// How often geometry was binned: 1 unless the workspace filled.
    pub passes: u32,
    /// Time spent ordering draws.
    pub plan_ns: u64,
    /// Time spent culling, transforming, clipping and binning.
    pub geometry_ns: u64,
    /// Time spent drawing tiles and writing them out.
    pub tiles_ns: u64,
}
