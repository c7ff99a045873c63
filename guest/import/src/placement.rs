//! Moving a model to where single-precision floats can draw it.

use glam::{Affine3A, BVec3, DAffine3, DMat3, DVec3, Mat3, Vec3, Vec3A};

use crate::{Interpolation, Lens, Mesh, Model, Node, Property, Transform};

/// The turn that stands a Z-up model upright.
pub const Z_UP: Affine3A = Affine3A::from_cols(Vec3A::X, Vec3A::NEG_Z, Vec3A::Y, Vec3A::ZERO);

/// A shift and then a scaling by a power of two.
#[derive(Clone, Copy, PartialEq)]
pub struct Placement {
    origin: DVec3,
    scale: f64,
}

impl Placement {
    /// Changes nothing.
    pub const KEEP: Self = Self { origin: DVec3::ZERO, scale: 1.0 };

    /// What these points need, which is nothing unless they are far away for their size, or of an extreme size.
    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        let [min, max] = extent(points);
        let (centre, size) = (min / 2.0 + max / 2.0, (max - min).max_element());
        if !centre.is_finite() {
            return Self::KEEP;
        }
        // At this distance rounding moves a vertex by 1/30,000 of the model's size.
        let origin = if centre.abs().max_element() > 256.0 * size { centre } else { DVec3::ZERO };
        // Outside this range the squared length of a small triangle's normal underflows, or a large one's overflows.
        let ordinary = size == 0.0 || (1e-4..1e8).contains(&size);
        Self { origin, scale: if ordinary { 1.0 } else { libm::ldexp(1.0, -libm::ilogb(size)) } }
    }

    /// Where a point goes.
    pub fn apply(self, point: DVec3) -> [f32; 3] {
        ((point - self.origin) * self.scale).as_vec3().into()
    }

    fn matrix(self) -> DAffine3 {
        DAffine3::from_scale(DVec3::splat(self.scale)) * DAffine3::from_translation(-self.origin)
    }
}

/// A single-precision point in double precision.
pub fn widen(point: [f32; 3]) -> DVec3 {
    Vec3::from(point).as_dvec3()
}

fn extent(points: impl IntoIterator<Item = DVec3>) -> [DVec3; 2] {
    points.into_iter().fold([DVec3::INFINITY, DVec3::NEG_INFINITY], |[min, max], at| [min.min(at), max.max(at)])
}

fn corners(mesh: &Mesh) -> Vec<DVec3> {
    let [min, max] = extent(mesh.primitives.iter().flat_map(|primitive| &primitive.positions).copied().map(widen));
    let corner = |bits: u8| DVec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), max, min);
    (0..if mesh.primitives.is_empty() { 0 } else { 8 }).map(corner).collect()
}

fn precise(matrix: Affine3A) -> DAffine3 {
    DAffine3::from_mat3_translation(Mat3::from(matrix.matrix3).as_dmat3(), matrix.translation.as_dvec3())
}

fn rounded(matrix: DAffine3) -> Transform {
    let linear = DMat3::as_mat3(&matrix.matrix3);
    Transform::Matrix(Affine3A::from_mat3_translation(linear, matrix.translation.as_vec3()))
}

/// Brings a far, tiny or huge scene to the origin and to a usual size. Pictures of it do not change.
///
/// Every node that never moves gets its world transform, worked out in double precision, and loses its parent.
pub fn bring_near(model: &mut Model) {
    let mut worlds: Vec<DAffine3> = Vec::with_capacity(model.nodes.len());
    for node in &model.nodes {
        let local = precise(node.transform.matrix());
        worlds.push(node.parent.map_or(local, |parent| worlds[parent] * local));
    }
    let boxes: Vec<_> = model.meshes.iter().map(corners).collect();
    let placed = model.nodes.iter().zip(&worlds).filter_map(|(node, &world)| {
        let skin = node.skin.map(|skin| &model.skins[skin]);
        let world = skin.map_or(world, |skin| worlds[skin.joints[0]] * precise(skin.inverse_binds[0]));
        Some(boxes[node.mesh?].iter().map(move |&corner| world.transform_point3(corner)))
    });
    let scene = Placement::of(placed.flatten());
    let rigid = model.animations.is_empty() && model.skins.is_empty();
    let own = |corners: Vec<DVec3>| if rigid { Placement::of(corners) } else { Placement::KEEP };
    if scene == Placement::KEEP {
        return;
    }

    let meshes: Vec<_> = boxes.into_iter().map(own).collect();
    model.meshes.iter_mut().zip(&meshes).for_each(|(mesh, &placement)| move_mesh(mesh, placement));
    let mut moves = vec![false; model.nodes.len()];
    for channel in model.animations.iter().flat_map(|animation| &animation.channels) {
        moves[channel.node] = true;
    }
    for (index, node) in model.nodes.iter_mut().enumerate() {
        moves[index] |= node.parent.is_some_and(|parent| moves[parent]);
        if !moves[index] {
            let undo = node.mesh.map_or(DAffine3::IDENTITY, |mesh| meshes[mesh].matrix().inverse());
            (node.parent, node.transform) = (None, rounded(scene.matrix() * worlds[index] * undo));
        } else if let (None, Transform::Parts { translation, scale, .. }) = (node.parent, &mut node.transform) {
            (*translation, *scale) = (scene.apply(translation.as_dvec3()).into(), *scale * scene.scale as f32);
        }
    }
    move_root_keys(model, scene);
    for camera in &mut model.cameras {
        camera.lens = scaled(camera.lens, scene.scale as f32);
        if rigid && model.nodes[camera.node].mesh.is_some() {
            let transform = rounded(scene.matrix() * worlds[camera.node]);
            camera.node = model.nodes.len();
            model.nodes.push(Node { transform, ..Node::default() });
        }
    }
}

fn move_mesh(mesh: &mut Mesh, placement: Placement) {
    let offsets = Placement { origin: DVec3::ZERO, ..placement };
    for primitive in &mut mesh.primitives {
        primitive.positions.iter_mut().for_each(|at| *at = placement.apply(widen(*at)));
        let targets = primitive.targets.iter_mut().flat_map(|target| &mut target.positions);
        targets.for_each(|offset| *offset = offsets.apply(widen(*offset)));
    }
}

/// An animated node with no parent takes the scene's placement into its own keys.
fn move_root_keys(model: &mut Model, scene: Placement) {
    for channel in model.animations.iter_mut().flat_map(|animation| &mut animation.channels) {
        let is_root = model.nodes[channel.node].parent.is_none();
        if is_root && matches!(channel.property, Property::Translation | Property::Scale) {
            for (index, key) in channel.values.as_chunks_mut().0.iter_mut().enumerate() {
                let is_tangent = channel.interpolation == Interpolation::Cubic && index % 3 != 1;
                let is_point = channel.property == Property::Translation && !is_tangent;
                *key =
                    Placement { origin: if is_point { scene.origin } else { DVec3::ZERO }, ..scene }.apply(widen(*key));
            }
        }
    }
}

fn scaled(lens: Lens, by: f32) -> Lens {
    match lens {
        Lens::Perspective { yfov, near, far } => Lens::Perspective { yfov, near: near * by, far: far.map(|f| f * by) },
        Lens::Orthographic { ymag, near, far } => {
            Lens::Orthographic { ymag: ymag * by, near: near * by, far: far * by }
        }
    }
}
