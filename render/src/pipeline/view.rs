//! One draw as the camera sees it: its projection, and culling it and its clusters.

use glam::{Affine3A, Mat3, Vec3, Vec3A, Vec4};

use super::SUBPIXEL_BITS;
use super::plan::Planned;
use super::project::{Perspective, Projection};
use crate::frustum::Planes;
use crate::material::Needs;
use crate::mesh::Cluster;
use crate::rect::Area;
use crate::shader::Space;
use crate::{Camera, Cull, Draw, Frustum, Lens, Rect, Topology};

/// No depth is less, so that any two are within a 64-bit shift of each other.
const LEAST_DEPTH: f32 = 1.0 / (1u64 << 62) as f32;

/// What all the draws of a frame share.
pub(super) struct Lookout {
    rotation: Affine3A,
    eye: Vec3A,
    zoom: f32,
    /// From view z to w in perspective, and to depth otherwise: a factor and a term.
    third_row: [f32; 2],
    is_perspective: bool,
    far_depth: f32,
    picture: Rect,
    pub sample_spread: i32,
}

impl Lookout {
    pub fn new(camera: &Camera, picture: Rect, sample_spread: i32) -> Self {
        let (projection, is_perspective) = (camera.projection(1.0), matches!(camera.lens, Lens::Perspective { .. }));
        let third = projection.row(if is_perspective { 3 } else { 2 });
        Self {
            rotation: Affine3A { translation: Vec3A::ZERO, ..camera.view() },
            eye: camera.to_world.translation,
            zoom: projection.y_axis.y,
            third_row: [third.z, third.w],
            is_perspective,
            far_depth: camera.far_depth().max(LEAST_DEPTH),
            picture,
            sample_spread,
        }
    }
}

pub(super) struct View<'p> {
    pub draw: &'p Draw<'p>,
    pub planned: Planned,
    pub needs: Needs<'p>,
    pub projection: Projection,
    pub space: Space,
    /// The pixels that this pass may draw.
    pub scissor: Area,
    /// Whether front faces and back faces are drawn.
    pub sides: [bool; 2],
    pub is_mirrored: bool,
    /// Half the side of a point or the width of a line, in subpixels.
    pub half_width: i32,
    pub sample_spread: i32,
    /// Left, right, top and bottom of all that can touch the scissor, in subpixels from the centre.
    pub limits: [f32; 4],
    frustum: Frustum,
    crossed: Planes,
    /// The eye in the mesh's space, homogeneous; `None` if no cluster can be culled by the way it faces.
    eye: Option<Vec4>,
}

impl<'p> View<'p> {
    /// `None` if nothing of the draw can touch `region`.
    #[inline(never)]
    pub fn new(lookout: &Lookout, draw: &'p Draw<'p>, planned: Planned, region: Area) -> Option<Self> {
        let (state, topology) = (&draw.state, draw.mesh.topology());
        let viewport = state.viewport.unwrap_or(lookout.picture);
        let scissor = region.intersect(viewport.into()).within(state.scissor);
        if scissor.is_empty() {
            return None;
        }
        // The eye is subtracted first, so that distance from the world's origin costs no precision.
        let from_eye = draw.transform.translation - lookout.eye;
        let to_view = Affine3A {
            matrix3: lookout.rotation.matrix3 * draw.transform.matrix3,
            translation: lookout.rotation.matrix3 * from_eye,
        };
        let projection = lookout.projection(&to_view, viewport);
        let half_width = match topology {
            Topology::Triangles => 0,
            Topology::Lines => ((state.line_width * 128.0) as i32).clamp(128, 128 * 256),
            Topology::Points => ((state.point_size * 128.0) as i32).clamp(128, 128 * 256),
        };
        let limit = |pixel: i32, axis: usize, sign: i32| {
            ((pixel << SUBPIXEL_BITS) - projection.centre[axis] + sign * (half_width + 256)) as f32
        };
        let limits = [
            limit(scissor.left, 0, -1),
            limit(scissor.right, 0, 1),
            limit(scissor.top, 1, -1),
            limit(scissor.bottom, 1, 1),
        ];
        let frustum = Frustum::of_rows(projection.rows, limits, projection.far_depth);
        let (needs, bounds) = (draw.material.needs(), draw.mesh.bounds());
        let crossed = frustum.crossed(Frustum::ALL_PLANES, bounds.centre(), bounds.half_size() + needs.reach)?;

        // Cofactors stand in for the inverse, which a flattened mesh does not have.
        let Mat3 { x_axis, y_axis, z_axis } = to_view.matrix3.into();
        let cofactors = Mat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis));
        let determinant = x_axis.dot(cofactors.x_axis);
        let is_mirrored = determinant < 0.0;
        let inverse = if is_mirrored { -cofactors.transpose() } else { cofactors.transpose() };
        let cull = if topology == Topology::Triangles { state.cull } else { Cull::None };
        let eye = (cull != Cull::None && needs.reach == 0.0).then(|| match lookout.is_perspective {
            true => (inverse * -Vec3::from(to_view.translation)).extend(determinant.abs()),
            false => inverse.z_axis.extend(0.0),
        });
        Some(Self {
            draw,
            planned,
            needs,
            projection,
            space: Space::new(draw.transform, to_view, inverse, draw.mesh.has_normals()),
            scissor,
            sides: [cull != Cull::Front, cull != Cull::Back],
            is_mirrored,
            half_width,
            sample_spread: lookout.sample_spread,
            limits,
            frustum,
            crossed,
            eye,
        })
    }

    /// False if the cluster is outside the frustum or wholly faces the way that is culled.
    #[inline(always)]
    pub fn may_show(&self, cluster: &Cluster) -> bool {
        let centre = Vec3::from(cluster.centre);
        if self.crossed != 0
            && self.frustum.crossed(self.crossed, centre, Vec3::from(cluster.half_size) + self.needs.reach).is_none()
        {
            return false;
        }
        let Some(eye) = self.eye.filter(|_| cluster.has_cone()) else { return true };
        let sight = centre * eye.w - eye.truncate();
        let along = sight.dot(cluster.axis.into());
        let away = if self.sides[0] { along } else { -along } - cluster.margin * eye.w;
        !(away > 0.0 && away * away > cluster.spread * cluster.spread * sight.length_squared())
    }
}

impl Lookout {
    fn projection(&self, to_view: &Affine3A, viewport: Rect) -> Projection {
        let (axes, shift) = (to_view.matrix3.transpose(), to_view.translation);
        let (width, height) = (viewport.width as i32, viewport.height as i32);
        let scale = self.zoom * (height << (SUBPIXEL_BITS - 1)) as f32;
        let (x, y) = (axes.x_axis.extend(shift.x) * scale, axes.y_axis.extend(shift.y) * -scale);
        let mut third = axes.z_axis.extend(shift.z) * self.third_row[0];
        third.w += self.third_row[1];
        let centre = |first: i32, size: i32| (2 * first + size - 1) << (SUBPIXEL_BITS - 1);
        Projection {
            rows: if self.is_perspective { [x, y, Vec4::W, third] } else { [x, y, third, Vec4::W] },
            perspective: self.is_perspective.then(|| Perspective::new([x, y, third], scale / self.third_row[0])),
            centre: [centre(viewport.x, width), centre(viewport.y, height)],
            // Any two vertices, widened into a point, then differ by less than 2^23.
            guard: width.max(height).clamp(2048, 16000) << SUBPIXEL_BITS,
            far_depth: self.far_depth,
        }
    }
}
