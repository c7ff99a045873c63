//! The state that a command stream sets, with the numbers and bit fields of virglrenderer's protocol.

/// What a texel or a vertex attribute holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The word `0xAARRGGBB`.
    Bgra = 1,
    /// A depth as a float.
    Depth = 18,
    /// Two floats.
    Float2 = 29,
    /// Three floats.
    Float3 = 30,
    /// The bytes of a buffer.
    Bytes = 64,
    /// The bytes red, green, blue and alpha.
    Rgba = 67,
}

/// The kinds of object in a context. An object is named by a handle, which is not zero and unique among all kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    /// A [`Blend`].
    Blend = 1,
    /// A [`Rasterizer`].
    Rasterizer = 2,
    /// A [`Depth`].
    Depth = 3,
    /// A vertex or fragment shader.
    Shader = 4,
    /// The layout of a vertex.
    VertexLayout = 5,
    /// A texture as a shader sees it.
    View = 6,
    /// A [`Sampler`].
    Sampler = 7,
    /// A picture as a framebuffer holds it.
    Surface = 8,
}

/// A shader's place in the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It runs for each vertex.
    Vertex = 0,
    /// It runs for each fragment.
    Fragment = 1,
}

/// What a list of indices forms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Primitive {
    /// One index each.
    Points = 0,
    /// Two indices each.
    Lines = 1,
    /// Three indices each.
    #[default]
    Triangles = 4,
}

/// How a fragment meets what is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blend {
    /// It replaces it.
    Replace,
    /// It is laid over it by its alpha. The framebuffer's colours are premultiplied.
    Over,
}

impl Blend {
    pub(super) fn words(self) -> [u32; 10] {
        const ONE: u32 = 0x01;
        const SOURCE_ALPHA: u32 = 0x03;
        const REST_OF_SOURCE_ALPHA: u32 = 0x13;
        const ALL_CHANNELS: u32 = 0xf << 27;
        let over = 1 | SOURCE_ALPHA << 4 | REST_OF_SOURCE_ALPHA << 9 | ONE << 17 | REST_OF_SOURCE_ALPHA << 22;
        // Two words of logic operations and dithering, then one for each of eight colour buffers.
        [0, 0, ALL_CHANNELS | if self == Self::Over { over } else { 0 }, 0, 0, 0, 0, 0, 0, 0]
    }
}

/// The use of the depth buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Depth {
    /// Whether only fragments with less depth than is stored are kept.
    pub test: bool,
    /// Whether kept fragments store their depth.
    pub write: bool,
}

impl Depth {
    pub(super) fn words(self) -> [u32; 4] {
        const LESS: u32 = 1;
        const ALWAYS: u32 = 7;
        // With the test switched off OpenGL would not write either, so it stays on and passes everything.
        [1 | u32::from(self.write) << 1 | if self.test { LESS } else { ALWAYS } << 2, 0, 0, 0]
    }
}

/// Which faces are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cull {
    /// Neither.
    None = 0,
    /// Front faces.
    Front = 1,
    /// Back faces.
    Back = 2,
}

/// How primitives become fragments. Depth is always clipped and the scissor always applies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rasterizer {
    /// Which faces are left out.
    pub cull: Cull,
    /// Whether a front face runs counter-clockwise, seen with row zero at the top.
    pub front_is_counter_clockwise: bool,
    /// Whether each sample of a pixel is covered by itself.
    pub multisample: bool,
    /// The side of a point in pixels.
    pub point_size: f32,
    /// The thickness of a line in pixels.
    pub line_width: f32,
}

impl Rasterizer {
    pub(super) fn words(self) -> [u32; 8] {
        const DEPTH_CLIP: u32 = 1 << 1;
        const SCISSOR: u32 = 1 << 14;
        const HALF_PIXEL_CENTRE: u32 = 1 << 29;
        let winding = u32::from(self.front_is_counter_clockwise) << 15;
        let chosen = (self.cull as u32) << 8 | winding | u32::from(self.multisample) << 25;
        let flags = DEPTH_CLIP | SCISSOR | HALF_PIXEL_CENTRE | chosen;
        [flags, self.point_size.to_bits(), 0, 0, self.line_width.to_bits(), 0, 0, 0]
    }
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// The picture again.
    Repeat = 0,
    /// Its edge texels.
    Clamp = 2,
    /// The picture again, every other copy mirrored.
    Mirror = 4,
}

/// How neighbouring texels or levels combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// The nearest one.
    Nearest = 0,
    /// A weighted mean.
    Linear = 1,
}

/// The wraps and filters of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    /// Across, then down.
    pub wrap: [Wrap; 2],
    /// When a texel is larger than a pixel.
    pub mag: Filter,
    /// Within a level, when a texel is smaller than a pixel.
    pub min: Filter,
    /// Between levels; `None` uses the first level alone.
    pub mip: Option<Filter>,
}

impl Sampler {
    pub(super) fn words(self) -> [u32; 8] {
        const NO_MIPS: u32 = 2;
        const ANY_LEVEL: f32 = 1000.0;
        let wraps = self.wrap[0] as u32 | (self.wrap[1] as u32) << 3;
        let mip = self.mip.map_or(NO_MIPS, |filter| filter as u32);
        let filters = (self.min as u32) << 9 | mip << 11 | (self.mag as u32) << 13;
        [wraps | filters, 0, (-ANY_LEVEL).to_bits(), ANY_LEVEL.to_bits(), 0, 0, 0, 0]
    }
}
