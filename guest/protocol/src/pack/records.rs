//! The records of a pack, laid out exactly as they are stored.

use bytemuck::{Pod, Zeroable};
use smalti_render::glam::{Affine3A, Vec3};
use smalti_render::{Bounds, Lens};

/// The index that refers to nothing.
pub const NONE: u32 = u32::MAX;

/// A run of words in the pack or, where a field says so, of records in a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    /// The first one.
    pub start: u32,
    /// How many.
    pub len: u32,
}

impl Span {
    /// The span of nothing.
    pub const EMPTY: Self = Self { start: 0, len: 0 };

    /// This run of `items`, if it lies within them.
    pub fn get<T>(self, items: &[T]) -> Option<&[T]> {
        items.get(self.start as usize..)?.get(..self.len as usize)
    }

    /// This run of `items`; none of them if it lies outside, which it never does in an opened pack.
    pub fn of<T>(self, items: &[T]) -> &[T] {
        self.get(items).unwrap_or_default()
    }
}

/// A box in world space, or all zeros for one that was not measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Extent {
    /// The least x, y and z.
    pub min: [f32; 3],
    /// The greatest.
    pub max: [f32; 3],
}

impl Extent {
    /// The box, if it was measured.
    pub fn bounds(self) -> Option<Bounds> {
        (self != Self::default()).then(|| Bounds { min: Vec3::from(self.min), max: Vec3::from(self.max) })
    }
}

impl From<Bounds> for Extent {
    fn from(bounds: Bounds) -> Self {
        if bounds.is_empty() { Self::default() } else { Self { min: bounds.min.into(), max: bounds.max.into() } }
    }
}

/// The start of a pack. Each span holds the words of the table of the same name in [`Tables`](super::Tables).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    pub(super) magic: [u8; 4],
    pub(super) version: u32,
    pub(super) length: u32,
    pub(super) extent: Extent,
    pub(super) nodes: Span,
    pub(super) primitives: Span,
    pub(super) materials: Span,
    pub(super) textures: Span,
    pub(super) cameras: Span,
    pub(super) joints: Span,
    pub(super) targets: Span,
    pub(super) animations: Span,
    pub(super) tracks: Span,
}

impl Header {
    /// Its size.
    pub const WORDS: u32 = size_of::<Self>() as u32 / 4;
}

/// A place in the hierarchy.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// The node before this one, one of that node's ancestors, or [`NONE`].
    pub parent: u32,
    /// From this node's space to its parent's: the images of x, y and z, then the translation.
    pub transform: [f32; 12],
    /// What it draws: records of the primitive table, which any number of nodes may share.
    pub primitives: Span,
    /// Its skin: records of the joint table.
    pub joints: Span,
    /// Its default morph weights: an `f32` for each target.
    pub weights: Span,
}

impl Node {
    /// A node under `parent` with no skin and no morph weights.
    pub fn new(parent: u32, transform: Affine3A, primitives: Span) -> Self {
        Self { parent, transform: transform.to_cols_array(), primitives, joints: Span::EMPTY, weights: Span::EMPTY }
    }
}

/// A mesh with one material. All fields after `material` are empty unless a skin or morph targets move it.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Primitive {
    /// The mesh as the renderer prepares it.
    pub mesh: Span,
    /// A record of the material table.
    pub material: u32,
    /// `[f32; 3]` for each source vertex, at rest.
    pub positions: Span,
    /// `[f32; 3]` for each source vertex, if it has normals.
    pub normals: Span,
    /// `[u16; 4]` for each source vertex: which joints of the node's skin move it.
    pub joints: Span,
    /// `[f32; 4]` for each source vertex: how much each of those joints does.
    pub weights: Span,
    /// Records of the morph target table.
    pub targets: Span,
}

impl Primitive {
    /// A primitive that only moves as a whole.
    pub fn rigid(mesh: Span, material: u32) -> Self {
        Self { mesh, material, ..Self::default() }
    }
}

/// How a surface looks.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Material {
    /// Display-encoded RGB, and alpha.
    pub color: [u8; 4],
    /// A record of the texture table, or [`NONE`].
    pub texture: u32,
    /// Any of this type's constants, with at most one of `MASK` and `BLEND`.
    pub flags: u32,
    /// With `MASK`, the least alpha, from 0 to 1, that is drawn.
    pub cutoff: f32,
}

impl Material {
    /// Back faces are drawn.
    pub const DOUBLE_SIDED: u32 = 1;
    /// Light is ignored, whatever the shading.
    pub const UNLIT: u32 = 2;
    /// The mesh's colours replace `color`.
    pub const VERTEX_COLORS: u32 = 4;
    /// Pixels whose alpha is below `cutoff` are dropped.
    pub const MASK: u32 = 8;
    /// The surface is blended over what lies behind it.
    pub const BLEND: u32 = 16;

    /// Whether `flag` is set.
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

impl Default for Material {
    fn default() -> Self {
        Self { color: [255; 4], texture: NONE, flags: 0, cutoff: 0.5 }
    }
}

/// A camera that looks down the -Z axis of its node, whose scale is ignored.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Camera {
    /// A record of the node table.
    pub node: u32,
    /// Its name, padded with zero bytes.
    pub name: Span,
    /// The name of its node.
    pub node_name: Span,
    /// 0 for perspective, 1 for orthographic.
    pub orthographic: u32,
    /// The vertical field of view in radians; if orthographic, half the height of the view.
    pub height: f32,
    /// Distance of the near plane.
    pub near: f32,
    /// Distance of the far plane; 0 for a perspective camera that has none.
    pub far: f32,
}

impl Camera {
    /// A camera without a name.
    pub fn new(node: u32, lens: Lens) -> Self {
        let (orthographic, height, near, far) = match lens {
            Lens::Perspective { yfov, near, far } => (0, yfov, near, far.unwrap_or(0.0)),
            Lens::Orthographic { ymag, near, far } => (1, ymag, near, far),
        };
        Self { node, name: Span::EMPTY, node_name: Span::EMPTY, orthographic, height, near, far }
    }

    /// Its projection.
    pub fn lens(&self) -> Lens {
        let Self { height, near, far, .. } = *self;
        match self.orthographic {
            0 => Lens::Perspective { yfov: height, near, far: (far != 0.0).then_some(far) },
            _ => Lens::Orthographic { ymag: height, near, far },
        }
    }
}

/// A node that moves the vertices of a skin.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Joint {
    /// A record of the node table.
    pub node: u32,
    /// From the mesh's space to the joint's, laid out as [`Node::transform`].
    pub inverse_bind: [f32; 12],
}

/// Offsets that are added to a primitive's vertices by weight.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct MorphTarget {
    /// `[f32; 3]` for each source vertex, or empty.
    pub positions: Span,
    /// The same for normals.
    pub normals: Span,
}

/// Tracks that play together.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Animation {
    /// Its name, padded with zero bytes.
    pub name: Span,
    /// The time of its last key, in seconds.
    pub duration: f32,
    /// The world box that the scene stays in while it plays.
    pub extent: Extent,
    /// Records of the track table, in rising order of their nodes.
    pub tracks: Span,
}

/// What an animation does to one node. The first three curves replace its transform: all have keys, or none has.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Track {
    /// A record of the node table.
    pub node: u32,
    /// Three floats a value.
    pub translation: Curve,
    /// Four floats a value: a quaternion's x, y, z and w.
    pub rotation: Curve,
    /// Three floats a value.
    pub scale: Curve,
    /// As many floats a value as the node has morph weights.
    pub weights: Curve,
}

/// The keyframes of one property.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Curve {
    /// One of this type's constants.
    pub interpolation: u32,
    /// An `f32` for each key: its time in seconds, never falling.
    pub times: Span,
    /// A value for each key; for `CUBIC` three: the in-tangent, the value and the out-tangent.
    pub values: Span,
}

impl Curve {
    /// Each value holds until the next key.
    pub const STEP: u32 = 0;
    /// In a straight line; along the shorter arc for rotations.
    pub const LINEAR: u32 = 1;
    /// On a Hermite spline.
    pub const CUBIC: u32 = 2;

    /// Whether it has any key.
    pub fn has_keys(&self) -> bool {
        self.times.len != 0
    }
}
