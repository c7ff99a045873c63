//! Per-draw state, frame options, shaders' features and other targets.

use std::convert::Infallible;

use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::{Dimensions, DrawTarget, Pixel, Point, Size};
use embedded_graphics::primitives::Rectangle;
use smalti_render::glam::{Affine3A, Vec3};
use smalti_render::shader::{Color, Fixed, Float, Fragment, Lanes, Vector, Vertex};
use smalti_render::*;

use crate::scenes;
use crate::support::*;

const SIZE: [u32; 2] = [150, 100];
const WHOLE: [f32; 4] = [0.0, 0.0, 150.0, 100.0];

fn draw_flat(draws: &[Draw<'_>]) -> Picture {
    draw(&Frame::new(in_pixels(SIZE), draws), SIZE)
}

fn wall(distance: f32, grey: u8, state: State) -> Draw<'static> {
    flat(&rectangle(WHOLE, distance), [grey, grey, grey, 255], state)
}

#[test]
fn depth_test_and_write_follow_the_order_of_submission() {
    let state = |depth_test: bool, depth_write: bool| State { depth_test, depth_write, ..State::DEFAULT };
    let shown = |walls: &[(f32, State)]| {
        let picture = draw_flat(
            &(1..).zip(walls).map(|(grey, &(distance, state))| wall(distance, grey, state)).collect::<Vec<_>>(),
        );
        assert_eq!(picture.count(picture.at(0, 0)), 15000);
        picture.at(0, 0) as u8
    };
    let normal = state(true, true);
    assert_eq!(shown(&[(2.0, state(false, false)), (9.0, normal)]), 2);
    assert_eq!(shown(&[(2.0, normal), (9.0, state(false, false)), (5.0, normal)]), 2);
    assert_eq!(shown(&[(2.0, normal), (9.0, state(false, true)), (5.0, normal)]), 3);
    assert_eq!(shown(&[(5.0, normal), (2.0, state(true, false)), (3.0, normal), (4.0, state(true, false))]), 3);
}

#[test]
fn blended_draws_go_back_to_front_and_ties_keep_their_order() {
    let pane = |distance: f32, grey: u8| wall(distance, grey, two_sided(Alpha::Blend));
    assert_eq!(
        draw_flat(&[pane(3.0, 1), pane(3.0, 2), pane(8.0, 3), wall(9.0, 4, State::DEFAULT)]).at(9, 9),
        0xff02_0202
    );
}

#[test]
fn a_scissor_changes_nothing_inside_it_and_draws_nothing_outside() {
    let objects = scenes::jumble(1, 8, 80, &[Alpha::Opaque, Alpha::Mask(0.5), Alpha::Blend], &[Filter::Linear]);
    let (draws, scissor) = (scenes::draws(&objects), Some(Rect::new(-7, 13, 98, 54)));
    let frame = Frame::new(perspective(0.3, None), &draws);
    let scissored: Vec<Draw<'_>> =
        draws.iter().map(|draw| Draw { state: State { scissor, ..draw.state }, ..*draw }).collect();
    let (whole, of_frame, of_draws) = (
        draw(&frame, SIZE),
        draw(&Frame { scissor, ..frame }, SIZE),
        draw(&Frame { draws: &scissored, ..frame }, SIZE),
    );
    for (x, y) in (0..150).flat_map(|x| (0..100).map(move |y| (x, y))) {
        let expected = if x < 91 && (13..67).contains(&y) { [whole.at(x, y); 2] } else { [0, BACKGROUND] };
        assert_eq!([of_frame.at(x, y), of_draws.at(x, y)], expected, "{x},{y}");
    }
}

#[test]
fn a_viewport_holds_the_whole_view() {
    let state = State { viewport: Some(Rect::new(60, 20, 75, 50)), ..State::DEFAULT };
    let picture = draw_flat(&[flat(&rectangle([-90.0, -90.0, 50.0, 50.0], 5.0), [255; 4], state)]);
    assert_eq!((picture.count(u32::MAX), picture.at(60, 20), picture.at(84, 44)), (25 * 25, u32::MAX, u32::MAX));
}

#[test]
fn four_samples_weigh_an_edge_and_a_clear_background_stays_clear() {
    let draws = [flat(&rectangle([10.25, 0.0, 20.5, 100.0], 5.0), [255; 4], State::DEFAULT)];
    let picture =
        draw(&Frame { samples: Samples::Four, background: [9, 9, 9, 0], ..Frame::new(in_pixels(SIZE), &draws) }, SIZE);
    assert_eq!([9, 10, 11, 20, 21].map(|x| picture.at(x, 50)), [0, 0xbfbf_bfbf, u32::MAX, 0x8080_8080, 0]);
}

#[test]
fn a_picture_can_texture_the_next_frame() {
    let mut first = draw_flat(&[flat(&rectangle([5.0, 7.0, 80.0, 30.0], 5.0), [200, 100, 0, 255], State::DEFAULT)]);
    let (surface, sampler) = (Surface::new(&mut first.pixels, 150, 100, 150).unwrap(), Sampler::default());
    let mut words = vec![0; surface.texture_words(sampler)];
    let screen = Standard { texture: Some(surface.to_texture(sampler, &mut words).unwrap()), ..UNLIT };
    let positions = rectangle(WHOLE, 5.0);
    let uvs = positions.map(|[x, y, _]| [x / 150.0, -y / 100.0]);
    let second =
        draw_flat(&[Draw::new(mesh(MeshSource { positions: &positions, uvs: &uvs, ..Default::default() }), &screen)]);
    assert!(second.pixels.iter().zip(&first.pixels).all(|(&one, &other)| distance(one, other) <= 2));
}

/// Moves right by 100, carries eight groups of four varyings, and discards every other row.
struct Slats;

impl Shader for Slats {
    type Varyings<L: Lanes> = [[Fixed<L>; 4]; 8];
    const DISCARDS: bool = true;

    fn reach(&self) -> f32 {
        100.0
    }

    #[inline(always)]
    fn position<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> Vector<Float<L>> {
        vertex.position() + Vec3::X * 100.0
    }

    #[inline(always)]
    fn vertex<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> Self::Varyings<L> {
        let mut varyings = [[vertex.constant(0.25); 4]; 8];
        varyings[7][3] = vertex.position().x.to_fixed();
        varyings
    }

    #[inline(always)]
    fn fragment<L: Lanes>(&self, varyings: Self::Varyings<L>, fragment: &mut Fragment<L, Self>) -> Color<L> {
        fragment.discard((fragment.pixel()[1] * 0.5).fract().greater(0.25));
        Color::new([
            varyings[7][3] * (1.0 / 64.0),
            varyings[0][0] + varyings[4][2],
            varyings[1][1] - 1.0,
            varyings[2][2],
        ])
    }
}

#[test]
fn a_shader_can_move_vertices_carry_32_varyings_and_discard() {
    let offscreen = mesh(MeshSource { positions: &rectangle([-100.0, 0.0, -36.0, 10.0], 5.0), ..Default::default() });
    let picture = draw_flat(&[Draw::new(offscreen, &Slats), wall(9.0, 7, State::DEFAULT)]);
    assert_eq!(picture.count(0xff07_0707), 15000 - 64 * 5);
    assert!(distance(picture.at(31, 4), 0xff7e_8000) <= 1, "{:x}", picture.at(31, 4));
}

#[test]
fn a_deformed_mesh_draws_like_one_that_was_made_so() {
    let objects = scenes::jumble(2, 1, 200, &[Alpha::Opaque], &[Filter::Linear]);
    let moved =
        |point: [f32; 3]| Affine3A::from_rotation_z(point[0] * 0.2).transform_point3(point.into()) - Vec3::Z * 9.0;
    let source = MeshSource { positions: &objects[0].positions, deformable: true, reorder: true, ..Default::default() };
    let mut words = mesh(source).words().to_vec();
    Mesh::deform(&mut words, &Serial, &|vertex| (moved(source.positions[vertex as usize]), Vec3::ZERO)).unwrap();
    let made = mesh(MeshSource {
        positions: &source.positions.iter().map(|&point| moved(point).to_array()).collect::<Vec<_>>(),
        ..source
    });
    let [deformed, made] = [Mesh::from_words(&words).unwrap(), made]
        .map(|mesh| draw(&Frame::new(perspective(0.5, None), &[Draw::new(mesh, &Standard::DEFAULT)]), SIZE));
    assert!(deformed.pixels == made.pixels && made.count(BACKGROUND) < 14990);
}

/// A display whose corner is not at the origin, and which takes nothing but whole rectangles.
struct Panel(Vec<u32>);

impl Dimensions for Panel {
    fn bounding_box(&self) -> Rectangle {
        Rectangle::new(Point::new(-5, 8), Size::new(150, 100))
    }
}

impl DrawTarget for Panel {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, _: I) -> Result<(), Infallible> {
        panic!("a tile goes out in one call");
    }

    fn fill_contiguous<I: IntoIterator<Item = Rgb888>>(
        &mut self,
        area: &Rectangle,
        colors: I,
    ) -> Result<(), Infallible> {
        use embedded_graphics::prelude::{IntoStorage, PointsIter};
        for (point, color) in area.points().zip(colors) {
            self.0[((point.y - 8) * 150 + point.x + 5) as usize] += 0xff00_0000 | color.into_storage();
        }
        Ok(())
    }
}

#[test]
fn a_draw_target_gets_each_pixel_once_however_little_memory_there_is() {
    let objects = scenes::jumble(3, 6, 100, &[Alpha::Opaque, Alpha::Blend], &[Filter::Linear]);
    let (draws, pool) = (scenes::draws(&objects), smalti_jobs::ThreadPool::new(2).unwrap());
    let frame = Frame::new(perspective(0.3, None), &draws);
    for (backend, bytes) in [(Backend::SCALAR, 96 << 10), (Backend::widest(), 700 << 10), (Backend::widest(), 8 << 20)]
    {
        let mut panel = Panel(vec![0; 15000]);
        Workspace::new(&mut vec![0; bytes], backend).render_to(&frame, &Jobs(pool.queue(), 2), &mut panel).unwrap();
        assert!(panel.0 == ROOMY.draw(&frame, SIZE).pixels, "{bytes} bytes");
    }
}
