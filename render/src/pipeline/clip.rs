//! Clipping in homogeneous space, in `f64`. It is rare, because the side planes are those of a wide guard band.

use heapless::Vec;

use super::project::{NEAREST, Projection};

/// Six planes leave at most nine corners of a triangle; the rest is for rounding.
pub(super) const MOST_CORNERS: usize = 12;

pub(super) type Polygon = Vec<Corner, MOST_CORNERS>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Corner {
    /// x, y, depth and w.
    position: [f64; 4],
    /// Its share of each of the primitive's vertices, by which every attribute is mixed.
    pub weights: [f64; 3],
    /// Where it is on the screen, if it is a vertex that needed no clipping. Neighbours use that very place.
    projected: Option<[i32; 3]>,
}

impl Corner {
    /// The primitive's vertex of this index, from its place in the mesh and its projection.
    pub fn new(projection: &Projection, index: usize, point: [f32; 3], projected: [i32; 3]) -> Self {
        let ([x, y, z], mut weights) = (point.map(f64::from), [0.0; 3]);
        weights[index] = 1.0;
        let position = projection.rows.map(|row| {
            let [a, b, c, d] = row.to_array().map(f64::from);
            a * x + b * y + c * z + d
        });
        Self { position, weights, projected: projection.holds(projected).then_some(projected) }
    }

    /// Positive inside. The limits are those of x and y: left, right, top and bottom.
    fn distances(&self, [left, right, top, bottom]: [f64; 4], far_depth: f64) -> [f64; 6] {
        let [x, y, depth, w] = self.position;
        [w - depth, depth - far_depth * w, x - left * w, right * w - x, y - top * w, bottom * w - y]
    }

    /// The point where the edge to `outside` meets a plane. Always going outwards gives both neighbours the same one.
    fn towards(&self, outside: &Self, distance: f64, outside_distance: f64) -> Self {
        let share = distance / (distance - outside_distance);
        let mix = |from: f64, to: f64| from + (to - from) * share;
        Self {
            position: core::array::from_fn(|index| mix(self.position[index], outside.position[index])),
            weights: core::array::from_fn(|index| mix(self.weights[index], outside.weights[index])),
            projected: None,
        }
    }

    /// Its place on the screen and the bits of its depth. Snapping comes after clipping.
    pub fn on_screen(&self, projection: &Projection) -> [i32; 3] {
        self.projected.unwrap_or_else(|| {
            let ([x, y, depth, w], guard) = (self.position, projection.guard);
            let snap = |value: f64| (libm::floor(value / w + 0.5) as i32).clamp(-guard, guard);
            let depth = ((depth / w) as f32).max(projection.far_depth).to_bits() as i32;
            [snap(x) + projection.centre[0], snap(y) + projection.centre[1], depth.min(NEAREST)]
        })
    }
}

/// What is left of a triangle, a line or a point. `limits` are those of the pixels being drawn.
pub(super) fn clip(projection: &Projection, limits: [f32; 4], primitive: &[Corner]) -> Polygon {
    let (guard, far_depth) = (f64::from(projection.guard), f64::from(projection.far_depth));
    let outside_planes = |corner: &Corner| {
        let distances = corner.distances(limits.map(f64::from), far_depth);
        distances.iter().fold(0, |bits: u8, &distance| bits << 1 | u8::from(distance < 0.0))
    };
    let is_finite = primitive.iter().all(|corner| corner.position.iter().all(|value| value.is_finite()));
    if !is_finite || primitive.iter().fold(u8::MAX, |shared, corner| shared & outside_planes(corner)) != 0 {
        return Polygon::new();
    }
    let mut polygon: Polygon = primitive.iter().copied().collect();
    for plane in 0..6 {
        let distances: Vec<f64, MOST_CORNERS> = (polygon.iter())
            .map(|corner| {
                let distance = corner.distances([-guard, guard, -guard, guard], far_depth)[plane];
                if corner.projected.is_some() { distance.max(0.0) } else { distance }
            })
            .collect();
        if distances.iter().any(|&distance| distance < 0.0) {
            polygon = cut(&polygon, &distances, primitive.len() == 3);
        }
    }
    if polygon.len() < primitive.len() {
        polygon.clear();
    }
    polygon
}

/// One step of Sutherland and Hodgman's method. It keeps the winding.
fn cut(polygon: &[Corner], distances: &[f64], is_closed: bool) -> Polygon {
    let corners = (0..polygon.len()).flat_map(|here| {
        let next = (here + 1) % polygon.len();
        let (inner, outer) = if distances[here] < 0.0 { (next, here) } else { (here, next) };
        let crosses = (is_closed || next != 0) && distances[inner] > 0.0 && distances[outer] < 0.0;
        let crossing = crosses.then(|| polygon[inner].towards(&polygon[outer], distances[inner], distances[outer]));
        [(distances[here] >= 0.0).then_some(polygon[here]), crossing]
    });
    corners.flatten().take(MOST_CORNERS).collect()
}

#[cfg(test)]
mod tests;
