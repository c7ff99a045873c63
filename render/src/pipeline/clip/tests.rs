extern crate std;

use std::vec::Vec;

use glam::{DVec3, Vec3, Vec4};

use super::*;

/// Sees x and y within 1000 times the distance z, and distances from 1 to 16.
const PROJECTION: Projection = Projection {
    rows: [Vec4::X, Vec4::Y, Vec4::W, Vec4::Z],
    perspective: None,
    centre: [0, 0],
    guard: 1000,
    far_depth: 1.0 / 16.0,
};

/// For each plane: a point on it, the direction out of it, and a direction along it.
const PLANES: [(Vec3, Vec3, Vec3); 6] = [
    (Vec3::new(0.0, 0.0, 1.0), Vec3::new(0.0, 0.0, -0.5), Vec3::new(64.0, 0.0, 0.0)),
    (Vec3::new(0.0, 0.0, 16.0), Vec3::new(0.0, 0.0, 2.0), Vec3::new(0.0, 64.0, 0.0)),
    (Vec3::new(-4000.0, 0.0, 4.0), Vec3::new(-512.0, 0.0, 0.0), Vec3::new(0.0, 256.0, 0.0)),
    (Vec3::new(4000.0, 0.0, 4.0), Vec3::new(512.0, 0.0, 0.0), Vec3::new(0.0, 256.0, 0.0)),
    (Vec3::new(0.0, -4000.0, 4.0), Vec3::new(0.0, -512.0, 0.0), Vec3::new(256.0, 0.0, 0.0)),
    (Vec3::new(0.0, 4000.0, 4.0), Vec3::new(0.0, 512.0, 0.0), Vec3::new(256.0, 0.0, 0.0)),
];

fn clipped(points: &[Vec3]) -> Polygon {
    let corner = |(index, point): (usize, &Vec3)| Corner::new(&PROJECTION, index, point.to_array(), [i32::MIN; 3]);
    clip(&PROJECTION, [-1000.0, 1000.0, -1000.0, 1000.0], &points.iter().enumerate().map(corner).collect::<Vec<_>>())
}

fn point(corner: &Corner) -> DVec3 {
    DVec3::new(corner.position[0], corner.position[1], corner.position[3])
}

fn area(points: &[DVec3]) -> DVec3 {
    (2..points.len()).map(|last| (points[last - 1] - points[0]).cross(points[last] - points[0]) / 2.0).sum()
}

/// Clips a triangle at each plane, with its corners so far outside, in every rotation and both windings.
fn check(outside: [f32; 3], corners: usize, share_of_area: f64) {
    for (on, out, along) in PLANES {
        for order in [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 2, 1], [2, 1, 0], [1, 0, 2]] {
            let triangle = order.map(|index| on + out * outside[index] + along * [0.0, -1.0, 1.0][index]);
            let (polygon, whole) = (clipped(&triangle), triangle.map(Vec3::as_dvec3));
            assert_eq!(polygon.len(), corners, "{triangle:?}");
            let kept = area(&polygon.iter().map(point).collect::<Vec<_>>());
            assert!(kept.abs_diff_eq(area(&whole) * share_of_area, 1e-6), "area or winding of {triangle:?}");
            for corner in &polygon {
                let mixed: DVec3 = whole.iter().zip(corner.weights).map(|(vertex, weight)| *vertex * weight).sum();
                assert!(mixed.abs_diff_eq(point(corner), 1e-9), "varyings of {triangle:?}");
                assert!((point(corner) - on.as_dvec3()).dot(out.as_dvec3()) < 1e-6, "outside in {triangle:?}");
            }
        }
    }
}

#[test]
fn all_in() {
    check([-2.0, -1.0, -1.0], 3, 1.0);
}

#[test]
fn all_out() {
    check([1.5, 1.0, 1.0], 0, 0.0);
}

#[test]
fn one_in() {
    check([-1.0, 1.0, 1.0], 3, 0.25);
}

#[test]
fn two_in() {
    check([1.0, -1.0, -1.0], 4, 0.75);
}

#[test]
fn a_vertex_exactly_on_the_plane_is_inside_and_is_not_doubled() {
    check([0.0, -1.0, -1.0], 3, 1.0);
    check([0.0, 1.0, 1.0], 0, 0.0);
    check([-1.0, 0.0, 1.0], 3, 0.5);
    check([-1.0, 0.0, 0.0], 3, 1.0);
}

#[test]
fn both_halves_of_a_quad_cut_their_shared_edge_at_the_very_same_point() {
    for (on, out, along) in PLANES {
        let [a, b, c, d] = [(-0.7, -0.3), (-0.9, 0.7), (1.3, 0.9), (1.1, -0.6)].map(|(x, y)| on + out * x + along * y);
        let (first, second) = (clipped(&[a, b, c]), clipped(&[c, d, a]));
        let shared = first.iter().filter(|one| second.iter().any(|other| one.position == other.position));
        assert_eq!(shared.count(), 2);
    }
}

#[test]
fn a_line_is_shortened_and_a_point_is_kept_or_dropped() {
    for (on, out, _) in PLANES {
        let line = clipped(&[on + out, on - out]);
        assert_eq!(line.iter().map(point).collect::<Vec<_>>(), [on.as_dvec3(), (on - out).as_dvec3()]);
        assert_eq!((clipped(&[on - out]).len(), clipped(&[on + out]).len()), (1, 0));
    }
}

#[test]
fn what_is_not_a_number_is_dropped() {
    for bad in [f32::NAN, f32::INFINITY] {
        assert!(clipped(&[Vec3::new(0.0, 0.0, 2.0), Vec3::new(9.0, 0.0, 2.0), Vec3::new(0.0, bad, 2.0)]).is_empty());
    }
}
