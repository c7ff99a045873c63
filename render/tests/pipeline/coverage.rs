//! Which pixels are drawn: the fill rule, cracks, bounds, ties, lines and points.

use fastrand::Rng;
use smalti_render::glam::Vec3;
use smalti_render::*;

use crate::support::*;

const SIZE: [u32; 2] = [150, 100];
const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];

fn draw_flat(draws: &[Draw<'_>]) -> Picture {
    draw(&Frame::new(in_pixels(SIZE), draws), SIZE)
}

#[test]
fn a_sample_on_a_top_or_left_edge_is_inside_and_on_another_is_not() {
    let picture = draw_flat(&[flat(&rectangle([2.5, 3.5, 70.5, 9.5], 5.0), RED, State::DEFAULT)]);
    assert_eq!(picture.count(0xffff_0000), 68 * 6);
    assert_eq!(
        [picture.at(2, 3), picture.at(69, 8), picture.at(70, 8), picture.at(2, 9)],
        [0xffff_0000, 0xffff_0000, BACKGROUND, BACKGROUND]
    );
}

/// Half-transparent, so that a pixel which is missed or hit twice shows.
fn assert_watertight(camera: Camera, grid: &[Vec<[f32; 3]>]) {
    let cells = grid.windows(2).flat_map(|rows| rows[0].windows(2).zip(rows[1].windows(2)));
    let positions: Vec<[f32; 3]> =
        cells.flat_map(|(top, bottom)| [top[0], bottom[0], bottom[1], top[0], bottom[1], top[1]]).collect();
    let picture = draw(&Frame::new(camera, &[flat(&positions, [255, 255, 255, 128], two_sided(Alpha::Blend))]), SIZE);
    assert_eq!(picture.count(0xff8c_8d90), picture.pixels.len());
}

#[test]
fn a_jittered_mesh_has_no_cracks_or_overlaps_even_with_vertices_on_samples() {
    let mut rng = Rng::with_seed(1);
    for snap in [1.0, 256.0] {
        let mut at = |cell: i32| (cell * 8) as f32 + 0.5 + ((rng.f32() * 3.8 - 1.9) * snap).trunc() / snap;
        let grid: Vec<Vec<_>> = (-1..15).map(|y| (-1..21).map(|x| [at(x), -at(y), -5.0]).collect()).collect();
        assert_watertight(in_pixels(SIZE), &grid);
    }
}

#[test]
fn a_clipped_mesh_has_no_cracks() {
    // A tilted wall that fills the view and runs on behind the eye and far beyond the guard band.
    let mut rng = Rng::with_seed(2);
    for steps in [&[-3000.0, 3000.0][..], &[-500.0, -9.0, -1.0, 0.3, 2.0, 11.0, 800.0]] {
        let mut point = |x: f32, y: f32| {
            let (x, y) = (x + rng.f32() * 0.3, y + rng.f32() * 0.3);
            [x, y, -2.0 + 0.3 * x + 0.2 * y]
        };
        let grid: Vec<Vec<_>> = steps.iter().map(|&y| steps.iter().map(|&x| point(x, y)).collect()).collect();
        assert_watertight(perspective(0.1, None), &grid);
    }
}

#[test]
fn a_triangle_with_a_vertex_behind_the_eye_is_clipped_not_dropped() {
    let floor = flat(&[[-50.0, -1.0, -20.0], [0.0, -1.0, 30.0], [50.0, -1.0, -20.0]], RED, State::DEFAULT);
    let picture = draw(&Frame::new(perspective(0.1, None), &[floor]), SIZE);
    assert!((53..100).all(|y| (0..150).all(|x| picture.at(x, y) == 0xffff_0000)));
    assert_eq!(picture.at(75, 51), BACKGROUND);
}

#[test]
fn negative_and_far_off_bounds_draw_what_is_on_the_screen() {
    for reach in [400.0, 3e4, 1e9] {
        let cover = flat(
            &[[-reach, reach, -5.0], [-reach, -3.0 * reach, -5.0], [3.0 * reach, reach, -5.0]],
            RED,
            State::DEFAULT,
        );
        assert_eq!(draw_flat(&[cover]).count(0xffff_0000), 15000, "{reach}");
        let beside = [
            [-reach, -reach, -1.0, 50.0],
            [151.0, 0.0, reach, 50.0],
            [0.0, -reach, 150.0, -0.6],
            [0.0, 100.0, 9.0, reach],
        ];
        assert_eq!(
            draw_flat(&beside.map(|area| flat(&rectangle(area, 5.0), RED, State::DEFAULT))).count(BACKGROUND),
            15000
        );
    }
}

#[test]
fn objects_are_culled_at_each_of_the_six_planes_and_no_sooner() {
    let (frustum, cube) = (Frustum::new(&perspective(1.0, Some(10.0)), 2.0), |centre: Vec3| Bounds {
        min: centre - 0.1,
        max: centre + 0.1,
    });
    let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
    for (on, out, reach) in [
        (10.0 * x, x, 0.3),
        (-10.0 * x, -x, 0.3),
        (5.0 * y, y, 0.2),
        (-5.0 * y, -y, 0.2),
        (4.0 * z, z, 0.1),
        (-5.0 * z, -z, 0.1),
    ] {
        assert!(frustum.touches(&cube(on - 5.0 * z + out * (reach - 0.01))), "{on}");
        assert!(!frustum.touches(&cube(on - 5.0 * z + out * (reach + 0.01))), "{on}");
    }
}

#[test]
fn of_equal_depths_the_first_submitted_wins() {
    let mut rng = Rng::with_seed(3);
    let mut positions: Vec<[f32; 3]> = Vec::new();
    for size in [0.1, 0.5, 4.0].repeat(40) {
        let centre = crate::scenes::direction(&mut rng) * 3.0 - Vec3::Z * 4.0;
        positions.extend([0; 3].map(|_| (centre + crate::scenes::direction(&mut rng) * size).to_array()));
    }
    // Within one mesh whose triangles are reordered, and then in later draws of every kind.
    let colors: Vec<[u8; 4]> = [GREEN, RED].iter().flat_map(|&color| vec![color; positions.len()]).collect();
    let twice =
        mesh(MeshSource { positions: &positions.repeat(2), colors: &colors, reorder: true, ..Default::default() });
    let later = |alpha: Alpha| flat(&positions, RED, two_sided(alpha));
    for first in [Alpha::Opaque, Alpha::Mask(0.5)] {
        let twice = Draw { state: two_sided(first), ..Draw::new(twice, &Standard { vertex_colors: true, ..UNLIT }) };
        let draws = [later(Alpha::Blend), twice, later(Alpha::Opaque), later(Alpha::Mask(0.5))];
        let picture = draw(&Frame::new(perspective(0.5, None), &draws), SIZE);
        assert!(picture.count(0xff00_ff00) > 5000);
        assert_eq!(picture.count(0xffff_0000), 0);
    }
}

#[test]
fn the_nearest_of_thousands_of_triangles_in_one_tile_shows() {
    let mut order: Vec<u16> = (0..5000).collect();
    Rng::with_seed(4).shuffle(&mut order);
    let positions: Vec<[f32; 3]> =
        order.iter().flat_map(|&index| rectangle([70.0, 10.0, 80.0, 20.0], 2.0 + f32::from(index) / 64.0)).collect();
    let colors: Vec<[u8; 4]> = order.iter().flat_map(|&index| [if index == 0 { GREEN } else { RED }; 6]).collect();
    let pile = mesh(MeshSource { positions: &positions, colors: &colors, ..Default::default() });
    let picture = draw_flat(&[Draw::new(pile, &Standard { vertex_colors: true, ..UNLIT })]);
    assert_eq!((picture.count(0xff00_ff00), picture.count(BACKGROUND)), (100, 14900));
}

#[test]
fn lines_and_points_have_their_size_and_are_clipped_and_depth_tested() {
    let strokes = |topology: Topology, positions: &[[f32; 3]], size: f32| Draw {
        state: State { point_size: size, line_width: size, ..State::DEFAULT },
        ..Draw::new(mesh(MeshSource { topology, positions, ..Default::default() }), &Standard::DEFAULT)
    };
    let white = |draws: &[Draw<'_>]| draw_flat(draws).count(u32::MAX);
    assert_eq!(white(&[strokes(Topology::Lines, &[[10.0, -10.0, -5.0], [110.0, -47.0, -5.0]], 1.0)]), 100);
    assert_eq!(white(&[strokes(Topology::Lines, &[[30.0, 1e6, -5.0], [31.0, -1e6, -5.0]], 3.0)]), 300);
    // Half of it is before the near plane, and a wall hides ten pixels of the rest.
    let through = strokes(Topology::Lines, &[[0.0, -20.5, 9.0], [100.0, -20.5, -11.0]], 1.0);
    assert_eq!(white(&[through, flat(&rectangle([80.0, 0.0, 90.0, 50.0], 2.0), RED, State::DEFAULT)]), 40);
    let points = [[64.0, -64.0, -5.0], [-1.0, -30.0, -5.0], [20.0, -20.0, 5.0], [20.0, -20.0, -500.0]];
    assert_eq!(white(&[strokes(Topology::Points, &points, 4.0)]), 16 + 4);
}

#[test]
fn neither_the_unit_of_length_nor_the_near_plane_moves_an_edge() {
    let rng = &mut Rng::with_seed(5);
    let corners =
        Vec::from_iter((0..90).map(|_| Vec3::new(rng.f32() * 4.0 - 2.0, rng.f32() * 4.0 - 2.0, -2.0 - rng.f32())));
    let picture = |unit: f32, near: f32| {
        let positions = Vec::from_iter(corners.iter().map(|&corner| (corner * unit).to_array()));
        let draws = [flat(&positions, [255, 255, 255, 60], two_sided(Alpha::Blend))];
        draw(&Frame::new(perspective(near * unit, None), &draws), [300, 200]).pixels
    };
    let wanted = picture(1.0, 1.0);
    for (unit, near) in [(-12, 0), (-24, -7), (0, -14), (0, -30), (14, 0), (24, -7)] {
        assert!(picture(2f32.powi(unit), 2f32.powi(near)) == wanted, "a unit of 2^{unit}, near at 2^{near}");
    }
}
