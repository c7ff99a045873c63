//! A model as a list of draws, worked out without Smalti's scene code so that the pictures check each other.

use glam::{Affine3A, Mat3, Mat4, Vec3, Vec4};
use smalti_import::{Alpha, Lens, Model, Node, Primitive, Topology};
use smalti_render::{Bounds, Camera};

/// A scene in its rest pose.
pub struct Layout {
    /// Its materials, textures and images.
    pub model: Model,
    /// Its geometry, with skins and morphs applied and a normal at every corner of a triangle.
    pub shapes: Vec<(Primitive, Bounds)>,
    /// Each shape's number and its transform to the world, in node order.
    placed: Vec<(usize, Affine3A)>,
    view: Affine3A,
    projection: Mat4,
}

/// A draw that survived culling.
pub struct Visible {
    /// Index into [`Layout::shapes`].
    pub shape: usize,
    /// From the shape's space to clip space.
    pub to_clip: Mat4,
    /// From the shape's normals to view space.
    pub to_view_normals: Mat3,
    /// Whether the transform turns the winding round.
    pub mirrored: bool,
    /// Blended draws sort after the others, and far ones first.
    order: f32,
}

impl Layout {
    /// Poses a model and finds its camera, for a picture `aspect` times as wide as it is high.
    pub fn new(model: Model, aspect: f32) -> Self {
        let mut worlds: Vec<Affine3A> = Vec::new();
        for node in &model.nodes {
            worlds.push(node.parent.map_or(Affine3A::IDENTITY, |parent| worlds[parent]) * node.transform.matrix());
        }
        let (mut shapes, mut placed) = (Vec::new(), Vec::new());
        let mut shared = vec![None; model.meshes.len()];
        for (node, &world) in model.nodes.iter().zip(&worlds) {
            let Some(mesh) = node.mesh else { continue };
            let is_rigid = node.skin.is_none() && node.weights.is_empty();
            let first = if is_rigid { *shared[mesh].get_or_insert(shapes.len()) } else { shapes.len() };
            for (shape, primitive) in (first..).zip(&model.meshes[mesh].primitives) {
                if shape == shapes.len() {
                    let primitive = with_normals(posed(primitive, node, &model, &worlds));
                    let bounds = Bounds::around(primitive.positions.iter().copied().map(Vec3::from));
                    shapes.push((primitive, bounds));
                }
                let is_skinned = node.skin.is_some() && !primitive.joints.is_empty();
                placed.push((shape, if is_skinned { Affine3A::IDENTITY } else { world }));
            }
        }
        let camera = match model.cameras.first() {
            Some(camera) => Camera { to_world: worlds[camera.node], lens: camera.lens },
            None => Camera::framing(Bounds::around(placed.iter().flat_map(|&(shape, world)| {
                shapes[shape].0.positions.iter().map(move |&at| world.transform_point3(at.into()))
            }))),
        };
        Self { model, shapes, placed, view: camera.view(), projection: projection(camera.lens, aspect) }
    }

    /// Culls and orders the draws, which is part of every frame.
    pub fn visible(&self) -> Vec<Visible> {
        let draw = |&(shape, world): &(usize, Affine3A)| {
            let ((primitive, bounds), to_view) = (&self.shapes[shape], self.view * world);
            let to_clip = self.projection * to_view;
            let outside = |plane: Vec4| {
                plane.dot(bounds.centre().extend(1.0)) + plane.truncate().abs().dot(bounds.half_size()) < 0.0
            };
            if (0..3)
                .any(|axis| outside(to_clip.row(3) + to_clip.row(axis)) || outside(to_clip.row(3) - to_clip.row(axis)))
            {
                return None;
            }
            let is_blended = self.model.materials[primitive.material].alpha == Alpha::Blend;
            let order = if is_blended { to_view.transform_point3(bounds.centre()).z } else { f32::NEG_INFINITY };
            let linear = Mat3::from(to_view.matrix3);
            Some(Visible {
                shape,
                to_clip,
                to_view_normals: linear.inverse().transpose(),
                mirrored: linear.determinant() < 0.0,
                order,
            })
        };
        let mut draws: Vec<_> = self.placed.iter().filter_map(draw).collect();
        draws.sort_by(|a, b| a.order.total_cmp(&b.order));
        draws
    }
}

/// OpenGL's projection, upside down, so that rows are read from the top and ties on edges go the same way.
fn projection(lens: Lens, aspect: f32) -> Mat4 {
    let (zoom, z_axis, w_axis) = match lens {
        Lens::Perspective { yfov, near, far } => {
            let reach = far.map_or(1.0, |far| far / (far - near));
            (
                1.0 / libm::tanf(yfov / 2.0),
                Vec4::new(0.0, 0.0, 1.0 - 2.0 * reach, -1.0),
                Vec4::Z * (-2.0 * near * reach),
            )
        }
        Lens::Orthographic { ymag, near, far } => {
            (1.0 / ymag, Vec4::Z * (2.0 / (near - far)), Vec4::new(0.0, 0.0, (near + far) / (near - far), 1.0))
        }
    };
    Mat4::from_cols(Vec4::X * (zoom / aspect), Vec4::Y * -zoom, z_axis, w_axis)
}

fn posed(source: &Primitive, node: &Node, model: &Model, worlds: &[Affine3A]) -> Primitive {
    let mut primitive = source.clone();
    for (target, &weight) in source.targets.iter().zip(&node.weights) {
        for (values, offsets) in
            [(&mut primitive.positions, &target.positions), (&mut primitive.normals, &target.normals)]
        {
            values
                .as_flattened_mut()
                .iter_mut()
                .zip(offsets.as_flattened())
                .for_each(|(value, offset)| *value += weight * offset);
        }
    }
    if let Some(skin) = node.skin.map(|skin| &model.skins[skin]) {
        let joint =
            |&joint: &u16| Mat4::from(worlds[skin.joints[usize::from(joint)]] * skin.inverse_binds[usize::from(joint)]);
        for (vertex, (joints, weights)) in source.joints.iter().zip(&source.weights).enumerate() {
            let bend: Mat4 = joints.iter().map(joint).zip(weights).map(|(matrix, &weight)| matrix * weight).sum();
            primitive.positions[vertex] = bend.transform_point3(primitive.positions[vertex].into()).into();
            if let Some(normal) = primitive.normals.get_mut(vertex) {
                *normal = bend.transform_vector3((*normal).into()).into();
            }
        }
    }
    primitive
}

fn with_normals(source: Primitive) -> Primitive {
    if source.topology != Topology::Triangles || !source.normals.is_empty() {
        return source;
    }
    let mut flat = source.unshared(&source.indices, Topology::Triangles);
    let normal = |&[a, b, c]: &[[f32; 3]; 3]| (Vec3::from(b) - Vec3::from(a)).cross(Vec3::from(c) - Vec3::from(a));
    flat.normals =
        flat.positions.as_chunks().0.iter().flat_map(|face| [normal(face).normalize_or_zero().into(); 3]).collect();
    flat
}
