//! One draw as the camera sees it: culling it and its clusters, and projecting its vertices.

use glam::{Affine3A, Mat3, Vec3, Vec3A, Vec4};

use super::SUBPIXEL_BITS;
use super::plan::Planned;
use crate::frustum::Planes;
use crate::lanes::{Int, Lanes, Scalar};
use crate::material::Needs;
use crate::mesh::Cluster;
use crate::rect::Area;
use crate::shader::{Float, Space, Vector, VertexInput};
use crate::{Camera, Cull, Draw, Frustum, Lens, Rect, Topology};

/// The depth of the near plane, as the bits of an `f32`.
pub(super) const NEAREST: i32 = 1f32.to_bits() as i32;
/// No depth is less, so that any two are within a 64-bit shift of each other.
const LEAST_DEPTH: f32 = 1.0 / (1u64 << 62) as f32;

/// A cluster's projected vertices: x and y in 256ths of a pixel from the centre of the top left pixel, and the bits of
/// the depth. There is a place for any `u8`, so indexing needs no check.
pub(super) struct Screen(pub [[u32; 256]; 3]);

impl Screen {
    #[inline(always)]
    pub fn vertex(&self, index: u8) -> [i32; 3] {
        let ([x, y, depth], index) = (&self.0, usize::from(index));
        [x[index] as i32, y[index] as i32, depth[index] as i32]
    }
}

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

/// From a mesh's space to the screen.
pub(super) struct Projection {
    /// Homogeneous x, y, depth and w; x and y in subpixels from `centre`. One of the last two is the constant 1.
    pub rows: [Vec4; 4],
    pub is_perspective: bool,
    pub centre: [i32; 2],
    /// Triangles are clipped only this many subpixels from the centre.
    pub guard: i32,
    pub far_depth: f32,
}

impl Projection {
    /// Negative in lanes that are outside the guard band or the depth range, or are not numbers.
    #[inline(always)]
    fn outside<L: Lanes>(&self, [x, y, depth]: [Int<L>; 3]) -> Int<L> {
        let (guard, far) = (x.constant(self.guard), self.far_depth.to_bits() as i32);
        (guard + x) | (guard - x) | (guard + y) | (guard - y) | (depth - far) | (x.constant(NEAREST) - depth)
    }

    /// Whether a projected vertex needs no clipping.
    #[inline(always)]
    pub fn holds(&self, [x, y, depth]: [i32; 3]) -> bool {
        let lane = |value: i32| Int::splat(Scalar, value);
        self.outside([lane(x) - self.centre[0], lane(y) - self.centre[1], lane(depth)]).raw >= 0
    }

    /// Fills `screen`, and returns the bits of the nearest depth, or `None` if some vertex needs clipping.
    #[inline(always)]
    pub fn project<L: Lanes>(&self, lanes: L, input: &VertexInput<'_>, screen: &mut Screen) -> Option<i32> {
        // Adding 1.5 * 2^23 leaves the rounded value in the mantissa, without the cost of a conversion.
        const ROUNDER: f32 = 12_582_912.0;
        let zero = Int::splat(lanes, 0);
        let (mut outside, mut nearest) = (zero, zero);
        let [x_row, y_row, depth_row, w_row] = self.rows;
        for first in input.groups::<L>() {
            let position: Vector<Float<L>> = input.at(lanes, first).position();
            let (mut x, mut y) = (position.row(x_row), position.row(y_row));
            let depth = if self.is_perspective {
                let depth = x.constant(1.0) / position.row(w_row);
                (x, y) = (x * depth, y * depth);
                depth.bits()
            } else {
                position.row(depth_row).bits()
            };
            let (x, y) =
                ((x + ROUNDER).bits() - ROUNDER.to_bits() as i32, (y + ROUNDER).bits() - ROUNDER.to_bits() as i32);
            let is_real = zero.constant((input.count - first) as i32).greater(Int::lane_numbers(lanes));
            let is_real = if L::COUNT == 1 { lanes.mask_of_bits(1) } else { is_real };
            outside = outside | self.outside([x, y, depth]).or_else(is_real, zero);
            nearest = nearest.max(depth.or_else(is_real, zero));
            (x + self.centre[0]).store(&mut screen.0[0][first..]);
            (y + self.centre[1]).store(&mut screen.0[1][first..]);
            depth.store(&mut screen.0[2][first..]);
        }
        (lanes.least(outside.raw) >= 0).then_some(lanes.greatest(nearest.raw))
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
            is_perspective: self.is_perspective,
            centre: [centre(viewport.x, width), centre(viewport.y, height)],
            // Any two vertices, widened into a point, then differ by less than 2^23.
            guard: width.max(height).clamp(2048, 16000) << SUBPIXEL_BITS,
            far_depth: self.far_depth,
        }
    }
}
