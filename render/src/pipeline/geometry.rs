//! A geometry job: a batch of clusters, from the mesh to the bins.

use core::ops::Range;

use heapless::Vec;

use super::bins::{Bins, Full};
use super::clip::{Corner, Polygon, clip};
use super::derived::{Derived, FAN, QUADS, Source, keep_screen};
use super::plan::Plan;
use super::project::{NEAREST, Project, Screen};
use super::run::{Vertices, stride};
use super::survivors::{Gather, Survivors};
use super::view::{Lookout, View};
use crate::material::{Job, Work};
use crate::mesh::{Block, CLUSTER_SIZE, MAX_CLUSTER_VERTICES, Primitives};
use crate::rect::Area;
use crate::shader::VertexInput;
use crate::{Backend, Draw, Topology};

/// What the geometry jobs of one pass share.
pub(super) struct Scene<'p> {
    pub draws: &'p [Draw<'p>],
    pub plan: &'p Plan<'p>,
    pub lookout: &'p Lookout,
    pub backend: Backend,
    /// The pixels that the pass draws.
    pub region: Area,
    /// The sequence number that it starts at.
    pub start: u32,
}

/// One worker's state.
pub(super) struct Geometer<'a, 'p> {
    scene: &'a Scene<'p>,
    pub bins: Bins<'a, 'p>,
    pub survivors: Survivors,
    /// The sequence number of the run in hand, which is where the pass ends if the pool fills.
    pub sequence: u32,
    screen: Screen,
    derived_screen: Screen,
}

/// A cluster on its way through.
struct Current<'c, 'p> {
    view: &'c View<'p>,
    block: Block<'p>,
    input: VertexInput<'c>,
    first_sequence: u32,
}

impl Geometer<'_, '_> {
    /// Bins the clusters of these numbers.
    pub fn batch(&mut self, numbers: Range<u32>) -> Result<(), Full> {
        let scene = self.scene;
        let mut moved = None;
        for &planned in scene.plan.from(numbers.start).iter().take_while(|item| item.first_cluster < numbers.end) {
            let draw = &scene.draws[planned.draw as usize];
            let Some(view) = &View::new(scene.lookout, draw, planned, scene.region) else { continue };
            let clusters = draw.mesh.clusters();
            let first = numbers.start.saturating_sub(planned.first_cluster) as usize;
            let end = clusters.len().min((numbers.end - planned.first_cluster) as usize);
            for (index, cluster) in (first..).zip(&clusters[first.min(end)..end]) {
                if !view.may_show(cluster) {
                    continue;
                }
                let Some(mut block) = draw.mesh.block(index, cluster) else { continue };
                block.primitives.first_number = block.primitives.first_number.wrapping_add(planned.first_order);
                let mut input = VertexInput::new(&block, &view.space);
                if view.needs.reach != 0.0 {
                    let moved = moved.get_or_insert([[0; MAX_CLUSTER_VERTICES]; 3]);
                    draw.material.run(scene.backend, Job(Work::Positions(&input, moved)));
                    input.positions = moved.each_ref();
                }
                let first_sequence = (planned.first_cluster + index as u32) * CLUSTER_SIZE as u32;
                self.cluster(&Current { view, block, input, first_sequence })?;
            }
        }
        Ok(())
    }
}

impl Current<'_, '_> {
    /// What is left of a primitive after clipping; nothing, if it names a vertex that the cluster lacks.
    fn clip(&self, screen: &Screen, vertices: &[u8]) -> Polygon {
        let corner = |(index, &vertex): (usize, &u8)| {
            let place = Some(usize::from(vertex)).filter(|&place| place < self.input.count)?;
            let point = self.input.positions.map(|axis| f32::from_bits(axis[place]));
            Some(Corner::new(&self.view.projection, index, point, screen.vertex(vertex)))
        };
        let primitive: Option<Vec<Corner, 3>> = vertices.iter().enumerate().map(corner).collect();
        primitive.map_or_else(Polygon::new, |primitive| clip(&self.view.projection, self.view.limits, &primitive))
    }

    fn needs_no_clipping(&self, screen: &Screen, vertices: &[u8]) -> bool {
        vertices
            .iter()
            .all(|&vertex| usize::from(vertex) < self.input.count && self.view.projection.holds(screen.vertex(vertex)))
    }
}

impl<'a, 'p> Geometer<'a, 'p> {
    pub fn new(scene: &'a Scene<'p>, bins: Bins<'a, 'p>) -> Self {
        let (screen, derived_screen) = (Screen([[0; _]; 3]), Screen([[0; _]; 3]));
        Self { scene, bins, survivors: Survivors::new(), sequence: scene.start, screen, derived_screen }
    }

    #[inline(always)]
    fn cluster(&mut self, current: &Current<'_, 'p>) -> Result<(), Full> {
        let view = current.view;
        self.sequence = current.first_sequence.max(self.scene.start);
        let nearest = match view.projection.perspective {
            Some(_) => self.scene.backend.run(Project::<true>(&view.projection, &current.input, &mut self.screen)),
            None => self.scene.backend.run(Project::<false>(&view.projection, &current.input, &mut self.screen)),
        };
        if view.draw.mesh.topology() != Topology::Triangles {
            return self.widen(current);
        }
        let Some(nearest) = nearest else { return self.clip_triangles(current) };
        let Block { vertices, count, primitives, .. } = current.block;
        self.gather(view, false, vertices, primitives.words, first_bits(count));
        if self.survivors.is_empty() {
            return Ok(());
        }
        let vertices = self.shade(current, self.survivors.sides(view))?;
        self.survivors.bin(&mut self.bins, view, (vertices, primitives), nearest, self.sequence)
    }

    #[inline(always)]
    fn gather(&mut self, view: &View<'p>, is_derived: bool, vertices: usize, words: &[u32; CLUSTER_SIZE], wanted: u64) {
        let screen = if is_derived { &self.derived_screen } else { &self.screen };
        self.scene.backend.run(Gather { survivors: &mut self.survivors, view, screen, vertices, words, wanted });
    }

    /// Runs the vertex stage for each side that is wanted.
    #[inline(always)]
    fn shade(&mut self, current: &Current<'_, 'p>, sides: [bool; 2]) -> Result<Vertices<'p>, Full> {
        let (view, count) = (current.view, current.input.count);
        let mut attributes: [&[u32]; 2] = [&[]; 2];
        for (side, sign) in [1, -1].into_iter().enumerate().filter(|&(side, _)| sides[side]) {
            let out = self.bins.plain(view.needs.attributes() * stride(count))?;
            let input = current.input.facing(sign);
            view.draw.material.run(self.scene.backend, Job(Work::Vertices(&input, out, stride(count))));
            attributes[side] = out;
        }
        Ok(Vertices { count, screen: keep_screen(&mut self.bins, &self.screen, count)?, attributes, uv_origin: [0; 2] })
    }

    /// Each clipped triangle is a run of its own, between runs of the others, so that the order is kept.
    #[inline(never)]
    fn clip_triangles(&mut self, current: &Current<'_, 'p>) -> Result<(), Full> {
        let (view, Block { count, primitives, .. }) = (current.view, current.block);
        let (mut shaded, mut unclipped): (Option<Vertices<'p>>, u64) = (None, 0);
        // One step past the end bins the last of the unclipped triangles.
        for place in (self.sequence - current.first_sequence) as usize..=count {
            let (mut polygon, vertices) = (Polygon::new(), primitives.corners(place));
            if place < count {
                if current.needs_no_clipping(&self.screen, &vertices) {
                    unclipped |= 1 << place;
                    continue;
                }
                polygon = current.clip(&self.screen, &vertices);
                if polygon.is_empty() {
                    continue;
                }
            }
            self.gather(view, false, current.input.count, primitives.words, core::mem::take(&mut unclipped));
            if self.survivors.is_empty() && polygon.is_empty() {
                continue;
            }
            let original = match shaded {
                Some(original) => original,
                None => *shaded.insert(self.shade(current, view.sides)?),
            };
            if !self.survivors.is_empty() {
                self.survivors.bin(&mut self.bins, view, (original, primitives), NEAREST, self.sequence)?;
            }
            if !polygon.is_empty() {
                self.sequence = current.first_sequence + place as u32;
                self.bin_polygon(view, original, &polygon, vertices, primitives.number(place))?;
                self.sequence += 1;
            }
        }
        Ok(())
    }

    fn bin_polygon(
        &mut self,
        view: &View<'p>,
        original: Vertices<'p>,
        polygon: &Polygon,
        vertices: [u8; 3],
        number: u32,
    ) -> Result<(), Full> {
        let placed =
            polygon.iter().map(|corner| (corner.on_screen(&view.projection), Source::Mix(vertices, corner.weights)));
        let mut derived = Derived::new(&mut self.bins, original, view.needs, &mut self.derived_screen, polygon.len())?;
        if let Some((_, source)) = placed.clone().max_by_key(|([_, _, depth], _)| *depth) {
            derived.centre_uv_on(source);
        }
        placed.for_each(|(place, source)| derived.push(place, source));
        let (nearest, vertices) = (derived.nearest, derived.finish(&mut self.bins)?);
        let fan = Primitives { words: &FAN, numbers: &[0; _], first_number: number };
        self.bin_derived(view, (vertices, fan), polygon.len() - 2, nearest)
    }

    /// Turns a cluster of lines or points into one run of quads.
    #[inline(never)]
    fn widen(&mut self, current: &Current<'_, 'p>) -> Result<(), Full> {
        let (view, count) = (current.view, current.block.count);
        let (half, ends) = (view.half_width, view.draw.mesh.topology().corners());
        let original = self.shade(current, [true, false])?;
        let mut derived = Derived::new(&mut self.bins, original, view.needs, &mut self.derived_screen, 4 * count)?;
        let numbers: &mut [u32; CLUSTER_SIZE] = &mut self.bins.plain(1)?[0];
        for place in 0..count {
            let vertices = current.block.primitives.corners(place);
            let [mut from, mut to] = if current.needs_no_clipping(&self.screen, &vertices[..ends]) {
                [vertices[0], vertices[ends - 1]].map(|vertex| (self.screen.vertex(vertex), Source::Copy(vertex)))
            } else {
                let left = current.clip(&self.screen, &vertices[..ends]);
                let (Some(first), Some(last)) = (left.first(), left.last()) else { continue };
                let sources = [vertices[0], vertices[ends - 1], vertices[0]];
                [first, last].map(|corner| (corner.on_screen(&view.projection), Source::Mix(sources, corner.weights)))
            };
            if ends == 1 {
                (from.0[0], to.0[0]) = (from.0[0] - half, to.0[0] + half);
            }
            // As in OpenGL, a line is widened along one axis, so it has the same number of pixels in every step.
            let is_level = from.0[0].abs_diff(to.0[0]) >= from.0[1].abs_diff(to.0[1]);
            numbers[derived.count / 2..][..2].fill(current.block.primitives.number(place));
            derived.push_quad([from, to], if is_level { [0, half] } else { [half, 0] });
        }
        let (triangles, nearest, mut vertices) = (derived.count / 2, derived.nearest, derived.finish(&mut self.bins)?);
        vertices.attributes[1] = vertices.attributes[0];
        self.bin_derived(view, (vertices, Primitives { words: &QUADS, numbers, first_number: 0 }), triangles, nearest)
    }

    fn bin_derived(
        &mut self,
        view: &View<'p>,
        parts: (Vertices<'p>, Primitives<'p>),
        triangles: usize,
        nearest: i32,
    ) -> Result<(), Full> {
        self.gather(view, true, parts.0.count, parts.1.words, first_bits(triangles));
        if self.survivors.is_empty() {
            return Ok(());
        }
        self.survivors.bin(&mut self.bins, view, parts, nearest, self.sequence)
    }
}

#[inline(always)]
fn first_bits(count: usize) -> u64 {
    u64::MAX.unbounded_shr((CLUSTER_SIZE - count) as u32)
}
