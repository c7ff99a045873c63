//! One cluster: its bounds, its cone of normals, and the layout of its block.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::{Format, Header, MeshVertex};
use crate::Bounds;
use crate::lanes::counting;

/// Triangles in a cluster: one for each bit of a bin entry's mask.
pub(crate) const CLUSTER_SIZE: usize = 64;
pub(crate) const MAX_CLUSTER_VERTICES: usize = 3 * CLUSTER_SIZE;
/// A normal is three signed 10-bit fields, x lowest, in which this stands for 1.
pub(crate) const NORMAL_SCALE: f32 = 511.0;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Cluster {
    /// The block's first word in the mesh.
    pub offset: u32,
    pub vertices: u32,
    pub centre: [f32; 3],
    pub half_size: [f32; 3],
    /// With `sight` from the eye to the centre, every triangle faces away
    /// when `sight · axis - margin > spread * |sight|`.
    pub axis: [f32; 3],
    /// The sine of the widest angle between a normal and the axis; 1 if there is no cone.
    pub spread: f32,
    pub margin: f32,
}

impl Cluster {
    pub(super) fn new(offset: u32, vertices: u32, bounds: Bounds) -> Self {
        let (centre, half_size) = (bounds.centre().into(), bounds.half_size().into());
        Self { offset, vertices, centre, half_size, axis: [0.0; 3], spread: 1.0, margin: 0.0 }
    }

    #[inline(always)]
    pub fn has_cone(&self) -> bool {
        self.spread.to_bits() < 1f32.to_bits()
    }

    /// Fits the cone to unit face normals, among which degenerate faces are zero.
    pub(super) fn fit_cone(&mut self, normals: &[Vec3], positions: &[Vec3]) {
        let faces = || normals.iter().copied().filter(|normal| *normal != Vec3::ZERO);
        let axis = Bounds::around(faces()).centre().normalize_or_zero();
        let cosine = faces().fold(1.0, |least: f32, normal| least.min(normal.dot(axis)));
        if axis == Vec3::ZERO || cosine < 0.1 {
            return;
        }
        let (centre, radius) = (Vec3::from(self.centre), Vec3::from(self.half_size).length());
        let thickness = positions.iter().fold(0.0, |most: f32, at| most.max((*at - centre).dot(axis).abs()));
        // The extra thousandth covers rounding.
        self.spread = libm::sqrtf((1.0 - cosine * cosine).max(0.0)) + 1e-3;
        self.margin = radius.min(thickness + self.spread * radius);
        self.axis = axis.into();
    }
}

/// The arrays of a block, in order. Each has a word for every vertex.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    X,
    Y,
    Z,
    Normal,
    U,
    V,
    /// `0xAARRGGBB`.
    Color,
    /// The vertex's number in the source.
    Source,
}

impl Format {
    /// Where a stream is among those that a block has.
    #[inline(always)]
    pub(super) fn slot(self, stream: Stream) -> Option<usize> {
        let after_normal = 3 + usize::from(self.has(Self::NORMALS));
        let after_uv = after_normal + 2 * usize::from(self.has(Self::UVS));
        match stream {
            Stream::X | Stream::Y | Stream::Z => Some(stream as usize),
            Stream::Normal => self.has(Self::NORMALS).then_some(3),
            Stream::U => self.has(Self::UVS).then_some(after_normal),
            Stream::V => self.has(Self::UVS).then_some(after_normal + 1),
            Stream::Color => self.has(Self::COLORS).then_some(after_uv),
            Stream::Source => self.has(Self::DEFORMABLE).then_some(after_uv + usize::from(self.has(Self::COLORS))),
        }
    }

    #[inline(always)]
    pub(super) fn vertex_words(self) -> usize {
        let count = |part: u32| usize::from(self.has(part));
        3 + count(Self::NORMALS) + 2 * count(Self::UVS) + count(Self::COLORS) + count(Self::DEFORMABLE)
    }

    #[inline(always)]
    pub(super) fn primitive_words(self) -> usize {
        1 + usize::from(self.has(Self::REORDERED))
    }
}

/// A primitive's vertex numbers within its cluster.
#[inline(always)]
pub(crate) fn corners(word: u32) -> [u8; 3] {
    [word as u8, (word >> 8) as u8, (word >> 16) as u8]
}

pub(super) fn pack_normal(normal: Vec3) -> u32 {
    // Most normals come with unit length, and a square root is dear under emulation.
    let unit = if normal.is_normalized() { normal } else { unit_vector(normal) };
    // Adding 1.5 * 2^23 leaves the rounded value in the mantissa.
    let field = |value: f32| (value * NORMAL_SCALE + 12_582_912.0).to_bits() & 0x3ff;
    field(unit.x) | field(unit.y) << 10 | field(unit.z) << 20
}

/// Zero for a degenerate triangle.
pub(super) fn face_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    unit_vector((b - a).cross(c - a))
}

/// Normalizes vectors whose squared length would underflow or overflow, too.
fn unit_vector(vector: Vec3) -> Vec3 {
    vector.try_normalize().unwrap_or_else(|| (vector / vector.abs().max_element()).normalize_or_zero())
}

/// A cluster's primitives.
#[derive(Clone, Copy)]
pub(crate) struct Primitives<'a> {
    /// The corners of each. Words past the last primitive mean nothing.
    pub words: &'a [u32; CLUSTER_SIZE],
    /// With `first_number` added, each one's number in the source.
    pub numbers: &'a [u32; CLUSTER_SIZE],
    pub first_number: u32,
}

impl Primitives<'_> {
    #[inline(always)]
    pub fn corners(&self, place: usize) -> [u8; 3] {
        corners(self.words[place % CLUSTER_SIZE])
    }

    #[inline(always)]
    pub fn number(&self, place: usize) -> u32 {
        self.first_number.wrapping_add(self.numbers[place % CLUSTER_SIZE])
    }
}

/// A view of a cluster's primitives and vertices.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    format: Format,
    pub vertices: usize,
    pub count: usize,
    pub primitives: Primitives<'a>,
    /// Runs on past the last stream, so that every stream can be read at full length.
    streams: &'a [u32],
}

impl<'a> Block<'a> {
    #[inline(always)]
    pub(super) fn new(header: &Header, index: usize, cluster: &Cluster, words: &'a [u32]) -> Option<Self> {
        static IN_ORDER: [u32; CLUSTER_SIZE] = counting();
        let (format, count) = (header.format, header.primitives_in(index));
        let vertices = (cluster.vertices as usize).min(MAX_CLUSTER_VERTICES);
        let streams = words
            .get(count * format.primitive_words()..)?
            .get(..format.vertex_words() * vertices + MAX_CLUSTER_VERTICES)?;
        let (numbers, first_number) = match format.has(Format::REORDERED) {
            true => (words.get(count..)?.first_chunk()?, 0),
            false => (&IN_ORDER, (index * format.topology().per_cluster()) as u32),
        };
        Some(Self {
            format,
            vertices,
            count,
            primitives: Primitives { words: words.first_chunk()?, numbers, first_number },
            streams,
        })
    }

    /// One attribute of every vertex, or its default. Words past the last vertex mean nothing.
    #[inline(always)]
    pub fn stream(&self, stream: Stream) -> &'a [u32; MAX_CLUSTER_VERTICES] {
        static ZEROS: [u32; MAX_CLUSTER_VERTICES] = [0; _];
        static WHITE: [u32; MAX_CLUSTER_VERTICES] = [u32::MAX; _];
        let stored = self.format.slot(stream).and_then(|slot| self.streams.get(slot * self.vertices..)?.first_chunk());
        stored.unwrap_or(if matches!(stream, Stream::Color) { &WHITE } else { &ZEROS })
    }

    pub(super) fn vertex(&self, index: usize) -> MeshVertex {
        let float = |stream: Stream| f32::from_bits(self.stream(stream)[index]);
        let normal =
            |field: u32| ((self.stream(Stream::Normal)[index] << (22 - field)) as i32 >> 22) as f32 / NORMAL_SCALE;
        MeshVertex {
            position: Vec3::new(float(Stream::X), float(Stream::Y), float(Stream::Z)),
            normal: Vec3::new(normal(0), normal(10), normal(20)),
            uv: [float(Stream::U), float(Stream::V)],
            color: self.stream(Stream::Color)[index].rotate_left(8).to_be_bytes(),
        }
    }
}
