//! Boxes and rays against slow, plain models of them.

use glam::{IVec3, Vec3};
use smalti_world::{Aabb, Hit, Ray, cells_between};

const CASES: usize = 20_000;
/// Coordinates are multiples of a half and speeds powers of two, so every crossing is at a multiple of twice this.
const TIME_STEP: f32 = 1.0 / 16.0;

/// Coarse values make starts inside, touching, grazing and axis-parallel cases common.
struct Cases(fastrand::Rng);

impl Cases {
    fn new() -> Self {
        Self(fastrand::Rng::with_seed(1))
    }

    fn vector(&mut self, values: &[f32]) -> Vec3 {
        Vec3::from_array([(); 3].map(|()| *self.0.choice(values).unwrap()))
    }

    fn point(&mut self) -> Vec3 {
        self.vector(&[-2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0])
    }

    fn direction(&mut self) -> Vec3 {
        self.vector(&[-4.0, -2.0, -1.0, -0.0, 0.0, 1.0, 2.0, 4.0])
    }

    fn aabb(&mut self) -> Aabb {
        let min = self.point() - 1.0;
        Aabb { min, max: min + self.vector(&[0.5, 1.0, 2.0, 3.0]) }
    }
}

fn contains(aabb: Aabb, point: Vec3) -> bool {
    aabb.min.cmplt(point).all() && point.cmplt(aabb.max).all()
}

/// The time at which `is_inside` turns true, by looking between all the times at which it could.
fn first_time(limit: f32, is_inside: impl Fn(f32) -> bool) -> Option<f32> {
    let times = (0..).map(|step| step as f32 * 2.0 * TIME_STEP).take_while(|&time| time < limit);
    times.into_iter().find(|time| is_inside(time + TIME_STEP))
}

#[test]
fn boxes_overlap_when_they_share_a_point() {
    let mut cases = Cases::new();
    for _ in 0..CASES {
        let (a, b) = (cases.aabb(), cases.aabb());
        let shared = contains(a, a.min.max(b.min) + 0.25) && contains(b, a.min.max(b.min) + 0.25);
        assert_eq!((a.overlaps(b), b.overlaps(a)), (shared, shared), "{a:?} {b:?}");
    }
}

#[test]
fn a_ray_enters_a_box_where_its_points_begin_to_be_inside() {
    let (mut cases, mut hits, mut starts_inside) = (Cases::new(), 0, 0);
    for _ in 0..CASES {
        let (ray, target) = (Ray { origin: cases.point(), direction: cases.direction() }, cases.aabb());
        let hit = ray.enters(target);
        let expected = first_time(8.0, |time| contains(target, ray.origin + ray.direction * time));
        assert_eq!(hit.map(|hit| hit.time), expected, "{ray:?} {target:?}");
        let Some(Hit { time, normal }) = hit else { continue };
        assert_eq!(normal == IVec3::ZERO, contains(target, ray.origin), "{ray:?} {target:?}");
        if normal == IVec3::ZERO {
            starts_inside += 1;
        } else {
            let (normal, point) = (normal.as_vec3(), ray.origin + ray.direction * time);
            assert_eq!(point.dot(normal), target.min.dot(normal).max(target.max.dot(normal)), "{ray:?} {target:?}");
            assert!(ray.direction.dot(normal) < 0.0);
            hits += 1;
        }
    }
    assert!(hits > 200 && starts_inside > 200, "{hits} hits, {starts_inside} starts inside");
}

#[test]
fn a_swept_box_stops_where_it_would_begin_to_overlap() {
    let mut cases = Cases::new();
    for _ in 0..CASES {
        let (moving, motion, still) = (cases.aabb(), cases.direction(), cases.aabb());
        let expected = first_time(1.0, |time| moving.moved(motion * time).overlaps(still));
        assert_eq!(moving.sweep(motion, still).map(|hit| hit.time), expected, "{moving:?} {motion} {still:?}");
    }
}

#[test]
fn a_fast_box_does_not_pass_through_a_thin_wall() {
    let wall = Aabb { min: Vec3::new(500.0, -9.0, -9.0), max: Vec3::new(500.001, 9.0, 9.0) };
    let hit = Aabb::of_cell(IVec3::NEG_ONE).sweep(Vec3::X * 1000.0, wall);
    assert_eq!(hit, Some(Hit { time: 0.5, normal: IVec3::NEG_X }));
}

#[test]
fn a_ray_through_the_grid_finds_the_nearest_block() {
    let (mut cases, limit) = (Cases::new(), 1.5);
    for case in 0..CASES / 10 {
        let solid: Vec<_> = cells_between(IVec3::splat(-4), IVec3::splat(4)).filter(|_| cases.0.u8(..8) == 0).collect();
        // Off the lattice nothing is grazed, so there the two kinds of ray must agree exactly.
        let is_generic = case % 2 == 0;
        let nudge = if is_generic { Vec3::new(0.013, 0.047, 0.101) } else { Vec3::ZERO };
        let ray = Ray { origin: cases.point() + nudge, direction: cases.direction() };
        let entries = solid.iter().filter_map(|&cell| Some((cell, ray.enters(Aabb::of_cell(cell))?)));
        let nearest = entries.filter(|(_, hit)| hit.time <= limit).min_by(|a, b| a.1.time.total_cmp(&b.1.time));
        let found = ray.cast(limit, |cell| solid.contains(&cell));
        if is_generic {
            assert_eq!(found, nearest, "{ray:?}");
        } else if let Some((cell, hit)) = found {
            let point = ray.origin + ray.direction * hit.time;
            assert!(solid.contains(&cell) && point.clamp(cell.as_vec3(), cell.as_vec3() + 1.0) == point, "{ray:?}");
            assert!(nearest.is_none_or(|(_, nearest)| hit.time <= nearest.time), "{ray:?}");
        } else {
            assert_eq!(nearest, None, "{ray:?}");
        }
    }
}

#[test]
fn a_ray_along_the_seam_between_blocks_does_not_slip_through() {
    let ray = Ray { origin: Vec3::new(3.0, 5.0, -2.0), direction: Vec3::NEG_Y };
    let (_, hit) = ray.cast(9.0, |cell| cell.y == 0).unwrap();
    assert_eq!(hit, Hit { time: 4.0, normal: IVec3::Y });
}
