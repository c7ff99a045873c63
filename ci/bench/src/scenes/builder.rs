//! Putting a model together.

use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};
use smalti_import::{Camera, Image, Lens, Material, Mesh, Model, Node, Primitive, Sampler, Texture, Transform};

/// A model in the making, and the chance that shapes it.
pub struct Builder {
    /// What there is so far.
    pub model: Model,
    /// The only source of chance.
    pub random: Rng,
}

impl Builder {
    /// An empty model.
    pub fn new(seed: u64) -> Self {
        Self { model: Model::default(), random: Rng::with_seed(seed) }
    }

    /// A random number in a range.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.random.f32()
    }

    /// A random point no farther from the origin on any axis than `reach`.
    pub fn within(&mut self, reach: Vec3) -> Vec3 {
        Vec3::from([(); 3].map(|()| self.between(-1.0, 1.0))) * reach
    }

    /// A random turn about the vertical.
    pub fn heading(&mut self) -> Quat {
        Quat::from_rotation_y(self.between(0.0, std::f32::consts::TAU))
    }

    /// A random colour that is not dark.
    pub fn color(&mut self) -> [u8; 4] {
        [self.random.u8(110..), self.random.u8(110..), self.random.u8(110..), 255]
    }

    /// A white, opaque material with this image as its repeating, trilinear texture.
    pub fn textured(&mut self, image: Image) -> Material {
        self.model.textures.push(Texture { image: self.model.images.len(), sampler: Sampler::default() });
        self.model.images.push(image);
        Material { texture: Some(self.model.textures.len() - 1), ..Material::default() }
    }

    /// Adds a mesh, and returns its number.
    pub fn mesh(&mut self, mut primitive: Primitive, material: Material) -> usize {
        if material.texture.is_none() {
            primitive.uvs.clear();
        }
        primitive.material = self.model.materials.len();
        self.model.materials.push(material);
        self.model.meshes.push(Mesh { primitives: vec![primitive] });
        self.model.meshes.len() - 1
    }

    /// Puts a mesh in the scene.
    pub fn place(&mut self, mesh: usize, translation: Vec3, rotation: Quat, scale: f32) {
        let transform = Transform::Parts { translation, rotation, scale: Vec3::splat(scale) };
        self.model.nodes.push(Node { mesh: Some(mesh), transform, ..Node::default() });
    }

    /// Adds a mesh that is already where it belongs.
    pub fn add(&mut self, primitive: Primitive, material: Material) {
        let mesh = self.mesh(primitive, material);
        self.place(mesh, Vec3::ZERO, Quat::IDENTITY, 1.0);
    }

    /// Adds the camera, and returns its transform.
    pub fn camera(&mut self, eye: Vec3, target: Vec3) -> Affine3A {
        let (node, lens) = (self.model.nodes.len(), Lens::Perspective { yfov: 1.0, near: 0.2, far: Some(400.0) });
        let to_world = smalti_render::Camera::look_at(eye, target, lens).to_world;
        self.model.cameras.push(Camera { name: String::new(), node_name: String::new(), node, lens });
        self.model.nodes.push(Node { transform: Transform::Matrix(to_world), ..Node::default() });
        to_world
    }
}
