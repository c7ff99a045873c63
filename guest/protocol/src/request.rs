//! What a client asks. Each request gets one reply, in order: the one named here, or else
//! [`Done`](crate::reply::Done), or a [`Refusal`](crate::reply::Refusal).

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::header::kinds;
use crate::pack::{self, NONE};

kinds! {
    Hello = 1,
    UploadMesh = 2,
    UploadTexture = 3,
    PlaceObject = 4,
    Free = 5,
    UploadScene = 6,
    OpenScene = 7,
    SetPicture = 8,
    SetCamera = 9,
    SetPose = 10,
    SetTransform = 11,
    Draw = 12,
    ReadPixels = 13,
    ReadChecksum = 14,
    ReadStatus = 15,
    ReadTrace = 16,
    UploadDeflatedScene = 17,
}

/// Declares a field that holds one of a few numbers. The first is its default.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $value:tt,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, CheckedBitPattern, NoUninit)]
        #[repr(u32)]
        pub enum $name {
            #[default]
            $($(#[$variant_doc])* $variant = $value,)*
        }
    };
}

/// Starts afresh: frees everything and restores every setting. Answered by [`Welcome`](crate::reply::Welcome).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Hello {
    /// The [`VERSION`](crate::VERSION) that the client speaks.
    pub version: u32,
}

choice! {
    /// What a mesh's indices form.
    Topology {
        /// Three indices each, counter-clockwise in front.
        Triangles = 0,
        /// Two indices each.
        Lines = 1,
        /// One index each.
        Points = 2,
    }
}

/// Stores a mesh. Followed by its positions, the attributes that `flags` names in rising order, and its indices.
#[derive(Clone, Copy, Debug, Default, CheckedBitPattern, NoUninit)]
#[repr(C)]
pub struct UploadMesh {
    /// Its id. Whatever had that id is freed.
    pub id: u32,
    /// What the indices form.
    pub topology: Topology,
    /// How many positions, `[f32; 3]` each, follow.
    pub vertices: u32,
    /// How many indices, a `u32` each, follow. With none the vertices are taken in order.
    pub indices: u32,
    /// Any of this type's constants.
    pub flags: u32,
}

impl UploadMesh {
    /// A normal, `[f32; 3]`, for each vertex.
    pub const NORMALS: u32 = 1;
    /// Texture coordinates, `[f32; 2]`, for each vertex.
    pub const UVS: u32 = 2;
    /// Display-encoded RGBA, `[u8; 4]`, for each vertex.
    pub const COLORS: u32 = 4;
    /// The primitives are drawn in the order given, as blending needs, and not in a faster one.
    pub const KEEP_ORDER: u32 = 8;
}

choice! {
    /// What lies beyond a texture's edge.
    Wrap {
        /// The image again.
        Repeat = 0,
        /// Its edge texels.
        Clamp = 1,
        /// The image again, every other copy mirrored.
        Mirror = 2,
    }
}

choice! {
    /// How neighbouring texels combine.
    Filter {
        /// A weighted mean.
        Linear = 0,
        /// The nearest one.
        Nearest = 1,
    }
}

choice! {
    /// How a texture's smaller levels are used.
    Mips {
        /// A weighted mean of two.
        Linear = 0,
        /// The nearest one.
        Nearest = 1,
        /// Not at all.
        Off = 2,
    }
}

/// Stores a texture. Followed by its RGBA bytes, top row first, not premultiplied.
#[derive(Clone, Copy, Debug, Default, CheckedBitPattern, NoUninit)]
#[repr(C)]
pub struct UploadTexture {
    /// Its id. Whatever had that id is freed.
    pub id: u32,
    /// In texels.
    pub width: u32,
    /// In texels.
    pub height: u32,
    /// Across.
    pub wrap_u: Wrap,
    /// Down.
    pub wrap_v: Wrap,
    /// When a texel is larger than a pixel.
    pub mag: Filter,
    /// Within a level, when a texel is smaller than a pixel.
    pub min: Filter,
    /// Between levels.
    pub mips: Mips,
}

/// Puts a stored mesh in the picture. Objects are drawn after the scene, in rising order of their ids.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct PlaceObject {
    /// Its id. Whatever had that id is freed.
    pub id: u32,
    /// The id of its mesh.
    pub mesh: u32,
    /// How it looks. The texture is an id here, or [`NONE`].
    pub material: pack::Material,
    /// From the mesh's space to the world: the images of x, y and z, then the translation.
    pub transform: [f32; 12],
}

/// Frees a mesh, a texture or an object.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Free {
    /// Its id.
    pub id: u32,
}

/// Replaces the scene with the pack that follows. Answered by [`SceneInfo`](crate::reply::SceneInfo).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct UploadScene;

/// The same for slow links: followed by the pack as a raw deflate stream.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct UploadDeflatedScene {
    /// The length of the pack in 32-bit words.
    pub words: u32,
}

choice! {
    /// A scene that the guest already has.
    Source {
        /// No scene: frees the present one.
        Empty = 0,
        /// The built-in model.
        Model = 1,
        /// The voxel world.
        World = 2,
        /// The pack in the guest's initrd or image.
        Initrd = 3,
    }
}

/// Replaces the scene with one that the guest has. Answered by [`SceneInfo`](crate::reply::SceneInfo).
#[derive(Clone, Copy, Debug, Default, CheckedBitPattern, NoUninit)]
#[repr(C)]
pub struct OpenScene {
    /// Which.
    pub source: Source,
    /// What the world is grown from.
    pub seed: u32,
}

impl OpenScene {
    /// The seed of the world that Smalti shows.
    pub const DEFAULT_SEED: u32 = 1;
}

choice! {
    /// How light falls on surfaces.
    Shading {
        /// Worked out at each vertex.
        Gouraud = 0,
        /// Not at all.
        Unlit = 1,
        /// Worked out at each pixel, with a highlight.
        Phong = 2,
    }
}

choice! {
    /// What turns draws into pixels.
    Renderer {
        /// The guest's cores, with the same pixels on every machine.
        Software = 0,
        /// The host's GPU.
        Virgl = 1,
    }
}

/// Sets how pictures are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern, NoUninit)]
#[repr(C)]
pub struct SetPicture {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Samples in each pixel: 1 or 4.
    pub samples: u32,
    /// How light falls on surfaces.
    pub shading: Shading,
    /// RGBA, not premultiplied.
    pub background: [u8; 4],
    /// What draws.
    pub renderer: Renderer,
}

impl Default for SetPicture {
    fn default() -> Self {
        let (shading, renderer) = Default::default();
        Self { width: 1280, height: 720, samples: 1, shading, background: [24, 26, 32, 255], renderer }
    }
}

choice! {
    /// Where the camera is.
    Viewpoint {
        /// The scene's first camera, or one that frames everything if it has none.
        Default = 0,
        /// The scene's camera number [`SetCamera::index`].
        Numbered = 1,
        /// Looking at the middle of everything from [`SetCamera::yaw`], `pitch` and `distance`.
        Orbit = 2,
        /// At [`SetCamera::to_world`], in perspective.
        Perspective = 3,
        /// At [`SetCamera::to_world`], without perspective.
        Orthographic = 4,
    }
}

/// Sets the camera. Fields that the viewpoint does not use are ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, CheckedBitPattern, NoUninit)]
#[repr(C)]
pub struct SetCamera {
    /// Where the camera is.
    pub viewpoint: Viewpoint,
    /// Which of the scene's cameras.
    pub index: u32,
    /// Radians around +Y: 0 looks from +Z, and a quarter turn from +X.
    pub yaw: f32,
    /// Radians above the horizon.
    pub pitch: f32,
    /// From the middle, in the scene's units; 0 for just far enough to see everything.
    pub distance: f32,
    /// The vertical field of view in radians, or 0 to keep the camera's own. If orthographic, half the view's height.
    pub height: f32,
    /// Distance of the near plane.
    pub near: f32,
    /// Distance of the far plane; 0 for none, in perspective.
    pub far: f32,
    /// The camera's x, y and z axes in the world, then its position. It looks down its -Z axis.
    pub to_world: [f32; 12],
}

impl SetCamera {
    /// An orbit from the direction that a scene with no camera is seen from, (1, 0.6, 1.4).
    pub const ORBIT: Self = Self {
        viewpoint: Viewpoint::Orbit,
        index: 0,
        yaw: 0.620_249_5,
        pitch: 0.335_554_48,
        distance: 0.0,
        height: 0.0,
        near: 0.0,
        far: 0.0,
        to_world: [0.0; 12],
    };
}

/// Sets the moment that the scene shows. A new scene is at rest.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct SetPose {
    /// The number of the animation, or [`NONE`] for the pose at rest. The world has one: a walk.
    pub animation: u32,
    /// Seconds from its start.
    pub time: f32,
    /// Seconds that each frame of a [`Draw`] lies after the one before it.
    pub step: f32,
}

impl Default for SetPose {
    fn default() -> Self {
        Self { animation: NONE, time: 0.0, step: 0.0 }
    }
}

choice! {
    /// What a transform is for.
    Target {
        /// A placed object, by id.
        Object = 0,
        /// A node of the scene, by number. The transform is then relative to its parent.
        Node = 1,
    }
}

/// Moves an object, or a node and all below it.
#[derive(Clone, Copy, Debug, CheckedBitPattern, NoUninit)]
#[repr(C)]
pub struct SetTransform {
    /// What `id` counts.
    pub target: Target,
    /// Which one.
    pub id: u32,
    /// Laid out as [`PlaceObject::transform`].
    pub transform: [f32; 12],
}

/// Draws and presents frames, each from scratch. Answered by [`Drawn`](crate::reply::Drawn).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Draw {
    /// How many; at least 1.
    pub frames: u32,
    /// How many jobs to keep for [`ReadTrace`]; usually 0.
    pub traced_jobs: u32,
}

choice! {
    /// How pixels travel.
    Encoding {
        /// Blue, green, red and alpha bytes, alpha premultiplied, top row first.
        Raw = 0,
        /// The same bytes as a four-channel QOI image, for slow links.
        Qoi = 1,
    }
}

/// Reads the last frame drawn. Answered by [`Pixels`](crate::reply::Pixels).
#[derive(Clone, Copy, Debug, Default, CheckedBitPattern, NoUninit)]
#[repr(C)]
pub struct ReadPixels {
    /// How the pixels travel.
    pub encoding: Encoding,
}

/// Reads the checksum of the last frame drawn. Answered by [`Checksum`](crate::reply::Checksum).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ReadChecksum;

/// Asks what the service holds. Answered by [`Status`](crate::reply::Status).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ReadStatus;

/// Reads and frees the jobs that the last [`Draw`] traced. Answered by [`Trace`](crate::reply::Trace).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ReadTrace;
