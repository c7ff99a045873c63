//! The plain data that every format is read into.

use glam::{Affine3A, Quat, Vec3};
pub use smalti_render::{Filter, Lens, Sampler, Wrap};

/// A scene in host memory: right-handed, +Y up, counter-clockwise in front.
///
/// In a model that [`load`](crate::load) returns, every index is in range and every number is finite.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// The default scene, depth first. This is the drawing order, and a parent comes before its children.
    pub nodes: Vec<Node>,
    /// The meshes that nodes use.
    pub meshes: Vec<Mesh>,
    /// The materials that primitives use.
    pub materials: Vec<Material>,
    /// The textures that materials use.
    pub textures: Vec<Texture>,
    /// The images that textures use.
    pub images: Vec<Image>,
    /// The cameras in node order. The first is the default one.
    pub cameras: Vec<Camera>,
    /// The skins that nodes use.
    pub skins: Vec<Skin>,
    /// The animations, in the file's order.
    pub animations: Vec<Animation>,
    /// What was missing or left out, one sentence each, starting with the file's name.
    pub warnings: Vec<String>,
}

/// A place in the hierarchy.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// Index of an earlier node.
    pub parent: Option<usize>,
    /// From this node's space to its parent's.
    pub transform: Transform,
    /// Index into [`Model::meshes`].
    pub mesh: Option<usize>,
    /// Index into [`Model::skins`]. Primitives with joints then ignore the node's own transform.
    pub skin: Option<usize>,
    /// Default morph weights: exactly one for each target of the mesh.
    pub weights: Vec<f32>,
}

/// A node's local transform.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transform {
    /// Scale, then rotation, then translation. An animated node always has this form.
    Parts {
        /// Applied last.
        translation: Vec3,
        /// A unit quaternion.
        rotation: Quat,
        /// Applied first.
        scale: Vec3,
    },
    /// Any affine map.
    Matrix(Affine3A),
}

impl Default for Transform {
    fn default() -> Self {
        Self::Matrix(Affine3A::IDENTITY)
    }
}

impl Transform {
    /// The transform as one matrix.
    pub fn matrix(&self) -> Affine3A {
        match *self {
            Self::Parts { translation, rotation, scale } => {
                Affine3A::from_scale_rotation_translation(scale, rotation, translation)
            }
            Self::Matrix(matrix) => matrix,
        }
    }
}

/// Primitives that are placed together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// In drawing order. None is empty, and all have the same number of morph targets.
    pub primitives: Vec<Primitive>,
}

/// What a run of indices stands for. Strips, fans and loops are already lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Topology {
    /// Three indices each.
    #[default]
    Triangles,
    /// Two indices each.
    Lines,
    /// One index each.
    Points,
}

impl Topology {
    /// How many indices one triangle, line or point takes.
    pub fn corners(self) -> usize {
        match self {
            Self::Triangles => 3,
            Self::Lines => 2,
            Self::Points => 1,
        }
    }
}

/// Geometry with one material. An attribute is either empty or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Primitive {
    /// What the indices form.
    pub topology: Topology,
    /// Index into [`Model::materials`].
    pub material: usize,
    /// Vertex positions.
    pub positions: Vec<[f32; 3]>,
    /// Vertex normals. Without them triangles take their face's normal, and lines and points have an unlit material.
    pub normals: Vec<[f32; 3]>,
    /// Coordinates in the material's texture, (0, 0) at its top left. Present exactly when it has one.
    pub uvs: Vec<[f32; 2]>,
    /// Display-encoded RGBA with the material's colour already multiplied in, so it replaces that colour.
    pub colors: Vec<[u8; 4]>,
    /// Indices into [`Skin::joints`].
    pub joints: Vec<[u16; 4]>,
    /// The weight of each of `joints`. They sum to one.
    pub weights: Vec<[f32; 4]>,
    /// A whole number of triangles, lines or points, and at least one.
    pub indices: Vec<u32>,
    /// Morph targets.
    pub targets: Vec<MorphTarget>,
}

/// Offsets that are added to a primitive's vertices by weight. Each list is empty or one for each vertex.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphTarget {
    /// Offsets of positions.
    pub positions: Vec<[f32; 3]>,
    /// Offsets of normals.
    pub normals: Vec<[f32; 3]>,
}

/// How a surface looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Material {
    /// Display-encoded RGB, and alpha.
    pub color: [u8; 4],
    /// Index into [`Model::textures`].
    pub texture: Option<usize>,
    /// What alpha does.
    pub alpha: Alpha,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether light is ignored, whatever the shading.
    pub unlit: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self { color: [255; 4], texture: None, alpha: Alpha::Opaque, double_sided: false, unlit: false }
    }
}

/// What a material's alpha does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    /// Nothing.
    Opaque,
    /// Pixels whose alpha, from 0 to 1, is below this cutoff are dropped.
    Mask(f32),
    /// The surface is blended over what lies behind it.
    Blend,
}

/// An image and the way to sample it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    /// Index into [`Model::images`].
    pub image: usize,
    /// Wraps and filters.
    pub sampler: Sampler,
}

/// A decoded picture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// RGBA bytes as stored, top row first, not premultiplied.
    pub pixels: Vec<u8>,
}

/// A camera that looks down the -Z axis of its node, whose scale is to be ignored.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    /// The camera's own name, or else its node's. It may be empty.
    pub name: String,
    /// The name of its node, which is the one that most editors show. It may be empty.
    pub node_name: String,
    /// Index into [`Model::nodes`].
    pub node: usize,
    /// Its projection.
    pub lens: Lens,
}

/// The joints that bend a mesh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Skin {
    /// Indices into [`Model::nodes`].
    pub joints: Vec<usize>,
    /// From the mesh's space to each joint's; as many as `joints`.
    pub inverse_binds: Vec<Affine3A>,
}

/// Channels that play together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Animation {
    /// It may be empty.
    pub name: String,
    /// What moves.
    pub channels: Vec<Channel>,
}

/// The keyframes of one property of one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    /// Index into [`Model::nodes`].
    pub node: usize,
    /// What changes.
    pub property: Property,
    /// How it changes between keys.
    pub interpolation: Interpolation,
    /// The time of each key in seconds: at least one, never falling.
    pub times: Vec<f32>,
    /// The floats of each key in turn. A cubic key has its in-tangent, its value and its out-tangent.
    pub values: Vec<f32>,
}

/// What a channel changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// Three floats.
    Translation,
    /// Four floats: a quaternion's x, y, z, w.
    Rotation,
    /// Three floats.
    Scale,
    /// One float for each of [`Node::weights`].
    Weights,
}

/// How a channel moves between keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// It holds each value until the next key.
    Step,
    /// In a straight line; along the shorter arc for rotations.
    Linear,
    /// On a Hermite spline.
    Cubic,
}
