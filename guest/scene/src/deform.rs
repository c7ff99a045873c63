//! Moves vertices by morph targets, then by a skin.

use smalti_protocol::pack::{MorphTarget, Node, Pack, Primitive, Span};
use smalti_render::glam::{Affine3A, Mat3A, Vec3, Vec3A};

const MIRROR: Vec3 = Vec3::new(-1.0, 1.0, 1.0);

/// Whether `node` changes the shape of `primitive`, and so needs a copy of its mesh.
pub(crate) fn bends(node: &Node, primitive: &Primitive) -> bool {
    let morphs = node.weights.len != 0 && primitive.targets.len != 0;
    primitive.positions.len != 0 && (morphs || is_skinned(node, primitive))
}

fn is_skinned(node: &Node, primitive: &Primitive) -> bool {
    node.joints.len != 0 && primitive.joints.len != 0
}

/// One primitive of one node, in the current pose.
pub(crate) struct Deformer<'a> {
    pack: &'a Pack<'a>,
    positions: &'a [[f32; 3]],
    normals: &'a [[f32; 3]],
    targets: &'a [MorphTarget],
    target_weights: &'a [f32],
    joints: &'a [[u16; 4]],
    joint_weights: &'a [[f32; 4]],
    palette: &'a [Affine3A],
    /// The skeleton is a mirror image. The vertices are then mirrored back, and [`transform`](Self::transform)
    /// mirrors them again, which tells the renderer that the winding has flipped.
    mirrored: bool,
}

impl<'a> Deformer<'a> {
    /// `palette` has a matrix from mesh space to world space for each record of the joint table.
    pub fn new(
        pack: &'a Pack<'a>,
        node: &Node,
        primitive: &Primitive,
        target_weights: &'a [f32],
        palette: &'a [Affine3A],
    ) -> Self {
        let palette = if is_skinned(node, primitive) { node.joints.of(palette) } else { &[] };
        Self {
            pack,
            positions: pack.data(primitive.positions),
            normals: pack.data(primitive.normals),
            targets: primitive.targets.of(pack.tables().targets),
            target_weights,
            joints: if palette.is_empty() { &[] } else { pack.data(primitive.joints) },
            joint_weights: pack.data(primitive.weights),
            palette,
            mirrored: palette.first().is_some_and(|root| root.matrix3.determinant() < 0.0),
        }
    }

    pub fn vertex_count(&self) -> usize {
        self.positions.len()
    }

    /// From the space of [`vertex`](Self::vertex) to the world. A skin ignores its node's transform.
    pub fn transform(&self, node_to_world: Affine3A) -> Affine3A {
        match (self.palette.is_empty(), self.mirrored) {
            (true, _) => node_to_world,
            (false, true) => Affine3A::from_scale(MIRROR),
            (false, false) => Affine3A::IDENTITY,
        }
    }

    /// The position and unit normal of a source vertex.
    pub fn vertex(&self, index: usize) -> (Vec3, Vec3) {
        let mut position = self.morphed(self.positions, index, |target| target.positions);
        let skin = self.skin_matrix(index);
        if let Some(skin) = skin {
            position = skin.transform_point3a(position);
        }
        let mut normal = Vec3A::ZERO;
        if !self.normals.is_empty() {
            normal = self.morphed(self.normals, index, |target| target.normals);
            normal = skin.map_or(normal, |skin| cofactors(skin.matrix3) * normal).normalize_or_zero();
        }
        let (position, normal) = (Vec3::from(position), Vec3::from(normal));
        // Cofactors are the inverse transpose times the determinant, so a mirror image has negated the normal.
        if self.mirrored { (position * MIRROR, normal * -MIRROR) } else { (position, normal) }
    }

    fn morphed(&self, rest: &[[f32; 3]], index: usize, offsets: impl Fn(&MorphTarget) -> Span) -> Vec3A {
        let mut value = rest.get(index).map_or(Vec3A::ZERO, |&value| value.into());
        // Comparing bits is cheaper than comparing floats under emulation, and most weights are zero.
        for (target, &weight) in self.targets.iter().zip(self.target_weights).filter(|(_, w)| w.to_bits() != 0) {
            if let Some(&offset) = self.pack.data::<[f32; 3]>(offsets(target)).get(index) {
                value += Vec3A::from(offset) * weight;
            }
        }
        value
    }

    fn skin_matrix(&self, index: usize) -> Option<Affine3A> {
        let influences = self.joints.get(index)?.iter().zip(self.joint_weights.get(index)?);
        influences
            .filter(|(_, weight)| weight.to_bits() != 0)
            .filter_map(|(&joint, &weight)| {
                let Affine3A { matrix3, translation } = *self.palette.get(usize::from(joint))?;
                Some(Affine3A { matrix3: matrix3 * weight, translation: translation * weight })
            })
            .reduce(|a, b| Affine3A { matrix3: a.matrix3 + b.matrix3, translation: a.translation + b.translation })
    }
}

fn cofactors(matrix: Mat3A) -> Mat3A {
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = matrix;
    Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y))
}
