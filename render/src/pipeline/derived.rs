//! Vertices that are not the mesh's own: corners of clipped polygons, and of the quads that lines and points become.

use super::bins::{Bins, Full};
use super::project::Screen;
use super::run::{Vertices, stride};
use crate::material::Needs;
use crate::mesh::CLUSTER_SIZE;

/// The triangles of one polygon, and of a row of quads.
pub(super) static FAN: [u32; CLUSTER_SIZE] = fans(CLUSTER_SIZE);
pub(super) static QUADS: [u32; CLUSTER_SIZE] = fans(2);

/// The corners of the triangles of polygons that each make so many.
const fn fans(triangles: usize) -> [u32; CLUSTER_SIZE] {
    let (mut words, mut index) = ([0; CLUSTER_SIZE], 0);
    while index < CLUSTER_SIZE {
        let (hub, step) = ((index / triangles * (triangles + 2)) as u8, (index % triangles) as u8);
        words[index] = u32::from_le_bytes([hub, hub + step + 1, hub + step + 2, 0]);
        index += 1;
    }
    words
}

/// Where a new vertex takes its attributes from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Copy(u8),
    Mix([u8; 3], [f64; 3]),
}

/// Writes new vertices to the pool, and their places to a [`Screen`].
pub(super) struct Derived<'a, 'p> {
    original: Vertices<'p>,
    needs: Needs<'p>,
    screen: &'a mut Screen,
    attributes: [&'p mut [u32]; 2],
    stride: usize,
    uv_origin: [i32; 2],
    pub count: usize,
    pub nearest: i32,
}

/// Moves the first `count` places of `screen` to the pool.
#[inline(always)]
pub(super) fn keep_screen<'p>(bins: &mut Bins<'_, 'p>, screen: &Screen, count: usize) -> Result<&'p [u32], Full> {
    let count = stride(count);
    let kept: &mut [u32] = bins.plain(3 * count)?;
    for (axis, values) in screen.0.iter().enumerate() {
        kept[axis * count..][..count].copy_from_slice(&values[..count]);
    }
    Ok(kept)
}

impl<'a, 'p> Derived<'a, 'p> {
    pub fn new(
        bins: &mut Bins<'_, 'p>,
        original: Vertices<'p>,
        needs: Needs<'p>,
        screen: &'a mut Screen,
        capacity: usize,
    ) -> Result<Self, Full> {
        let stride = stride(capacity);
        let mut side = |index: usize| {
            bins.plain(if original.attributes[index].is_empty() { 0 } else { needs.attributes() * stride })
        };
        Ok(Self {
            original,
            needs,
            screen,
            attributes: [side(0)?, side(1)?],
            stride,
            uv_origin: [0; 2],
            count: 0,
            nearest: 0,
        })
    }

    /// Measures texture coordinates from the whole periods at `source`. Those of a floor ten kilometres wide are
    /// then as precise near the eye as those of a small one.
    pub fn centre_uv_on(&mut self, source: Source) {
        const LIMIT: i32 = 1 << 26;
        let side = usize::from(self.original.attributes[0].is_empty());
        if self.needs.texture.is_some() {
            self.uv_origin = [0, 1].map(|axis| (self.mix(side, axis, source) as i32).clamp(-LIMIT, LIMIT));
        }
    }

    fn is_uv(&self, attribute: usize) -> bool {
        self.needs.texture.is_some() && attribute < 2
    }

    fn word(&self, side: usize, attribute: usize, vertex: u8) -> u32 {
        self.original.attributes[side][attribute * stride(self.original.count) + usize::from(vertex)]
    }

    fn mix(&self, side: usize, attribute: usize, source: Source) -> f64 {
        let value = |vertex: u8| {
            let word = self.word(side, attribute, vertex);
            if self.is_uv(attribute) { f64::from(f32::from_bits(word)) } else { f64::from(word as i32) }
        };
        match source {
            Source::Copy(vertex) => value(vertex),
            Source::Mix([a, b, c], [x, y, z]) => value(a) * x + value(b) * y + value(c) * z,
        }
    }

    pub fn push(&mut self, place: [i32; 3], source: Source) {
        for (values, value) in self.screen.0.iter_mut().zip(place) {
            values[self.count] = value as u32;
        }
        for side in 0..2 {
            for attribute in 0..self.attributes[side].len() / self.stride {
                self.attributes[side][attribute * self.stride + self.count] = match source {
                    Source::Copy(vertex) => self.word(side, attribute, vertex),
                    _ if self.is_uv(attribute) => {
                        ((self.mix(side, attribute, source) - f64::from(self.uv_origin[attribute])) as f32).to_bits()
                    }
                    _ => libm::floor(self.mix(side, attribute, source) + 0.5) as i32 as u32,
                };
            }
        }
        (self.count, self.nearest) = (self.count + 1, self.nearest.max(place[2]));
    }

    /// A quad's four corners: the segment between two vertices, moved each way by `offset`.
    pub fn push_quad(&mut self, [from, to]: [([i32; 3], Source); 2], [across, down]: [i32; 2]) {
        for (([x, y, depth], source), sign) in [(from, -1), (to, -1), (to, 1), (from, 1)] {
            self.push([x + sign * across, y + sign * down, depth], source);
        }
    }

    /// The vertices, as many as there was capacity for.
    pub fn finish(self, bins: &mut Bins<'_, 'p>) -> Result<Vertices<'p>, Full> {
        let [front, back] = self.attributes;
        let screen = keep_screen(bins, self.screen, self.stride)?;
        Ok(Vertices { count: self.stride, screen, attributes: [front, back], uv_origin: self.uv_origin })
    }
}
