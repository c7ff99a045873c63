//! Meshes, cut into clusters that are culled, transformed and binned as one.
//!
//! A prepared mesh is a flat run of words: a [`Header`], a [`Cluster`] for every 64 triangles (or 32 lines or
//! points), each cluster's block, and padding. A block holds a word of three vertex numbers for each primitive,
//! then each primitive's number in the source if they were reordered, then one array for each [`Stream`].

mod cluster;
mod deform;
mod order;
mod prepare;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

pub(crate) use cluster::{
    Block, CLUSTER_SIZE, Cluster, MAX_CLUSTER_VERTICES, NORMAL_SCALE, Primitives, Stream, corners,
};
pub use prepare::MeshSource;

use crate::{Bounds, Error};

/// The most triangles, lines or points in one mesh.
pub const MAX_PRIMITIVES: usize = 100_000_000;

/// What a mesh's indices list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Topology {
    /// One index for each point.
    Points = 1,
    /// Two for each line.
    Lines = 2,
    /// Three for each triangle.
    #[default]
    Triangles = 3,
}

impl Topology {
    /// How many vertices one primitive has.
    pub const fn corners(self) -> usize {
        self as usize
    }

    /// Lines and points become two triangles each.
    pub(crate) const fn per_cluster(self) -> usize {
        if matches!(self, Self::Triangles) { CLUSTER_SIZE } else { CLUSTER_SIZE / 2 }
    }
}

/// The topology, and which optional parts a mesh has.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Format(u32);

impl Format {
    const TOPOLOGY: u32 = 3;
    const NORMALS: u32 = 1 << 2;
    const UVS: u32 = 1 << 3;
    const COLORS: u32 = 1 << 4;
    const DEFORMABLE: u32 = 1 << 5;
    const REORDERED: u32 = 1 << 6;
    /// The normals are those of the faces.
    const FLAT: u32 = 1 << 7;

    #[inline(always)]
    fn has(self, part: u32) -> bool {
        self.0 & part != 0
    }

    #[inline(always)]
    fn topology(self) -> Topology {
        match self.0 & Self::TOPOLOGY {
            1 => Topology::Points,
            2 => Topology::Lines,
            _ => Topology::Triangles,
        }
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Header {
    format: Format,
    primitives: u32,
    min: [f32; 3],
    max: [f32; 3],
}

const HEADER_WORDS: usize = size_of::<Header>() / 4;
const CLUSTER_WORDS: usize = size_of::<Cluster>() / 4;

impl Header {
    #[inline(always)]
    fn clusters(&self) -> usize {
        let primitives = self.primitives as usize;
        match self.format.topology() {
            Topology::Triangles => primitives.div_ceil(CLUSTER_SIZE),
            _ => primitives.div_ceil(CLUSTER_SIZE / 2),
        }
    }

    /// Where the blocks start.
    #[inline(always)]
    fn table_end(&self) -> usize {
        HEADER_WORDS + self.clusters() * CLUSTER_WORDS
    }

    #[inline(always)]
    fn primitives_in(&self, cluster: usize) -> usize {
        let full = self.format.topology().per_cluster();
        (self.primitives as usize - cluster * full).min(full)
    }

    fn set_bounds(&mut self, bounds: Bounds) {
        (self.min, self.max) = (bounds.min.into(), bounds.max.into());
    }
}

/// One vertex of a prepared mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeshVertex {
    /// Where it is.
    pub position: Vec3,
    /// Its unit normal, to within 1/511; zero if the mesh has none.
    pub normal: Vec3,
    /// Its texture coordinates; zero if the mesh has none.
    pub uv: [f32; 2],
    /// Its red, green, blue and alpha; white if the mesh has none.
    pub color: [u8; 4],
}

/// A mesh ready to draw: a view of the words that [`MeshSource::prepare`] wrote.
#[derive(Clone, Copy)]
pub struct Mesh<'a> {
    words: &'a [u32],
    header: &'a Header,
}

impl<'a> Mesh<'a> {
    /// Views words that were prepared earlier, in constant time. Damage that this cannot see spoils only the picture.
    pub fn from_words(words: &'a [u32]) -> Result<Self, Error> {
        let damaged = Error::Invalid("the words are not those of a prepared mesh");
        let header: &Header = bytemuck::cast_ref(words.first_chunk::<HEADER_WORDS>().ok_or(damaged)?);
        let is_known = header.format.has(Format::TOPOLOGY) && header.format.0 < Format::FLAT << 1;
        if !is_known || header.primitives as usize > MAX_PRIMITIVES || header.table_end() > words.len() {
            return Err(damaged);
        }
        Ok(Self { words, header })
    }

    /// The words to store or send.
    pub fn words(&self) -> &'a [u32] {
        self.words
    }

    /// The box around the vertices that primitives use.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.header.min.into(), max: self.header.max.into() }
    }

    /// Triangles, lines or points.
    #[inline]
    pub fn topology(&self) -> Topology {
        self.header.format.topology()
    }

    /// How many of them there are.
    #[inline]
    pub fn primitive_count(&self) -> u32 {
        self.header.primitives
    }

    /// Whether the vertices have normals. Those of triangles always do.
    #[inline]
    pub fn has_normals(&self) -> bool {
        self.header.format.has(Format::NORMALS)
    }

    /// Whether [`deform`](Self::deform) accepts it.
    pub fn is_deformable(&self) -> bool {
        self.header.format.has(Format::DEFORMABLE)
    }

    /// Whether it was prepared with [`MeshSource::reorder`].
    #[inline]
    pub fn is_reordered(&self) -> bool {
        self.header.format.has(Format::REORDERED)
    }

    /// Every vertex, cluster by cluster. One that two clusters use comes twice.
    pub fn vertices(&self) -> impl Iterator<Item = MeshVertex> + use<'a> {
        self.blocks().flat_map(|block| (0..block.vertices).map(move |index| block.vertex(index)))
    }

    /// Every primitive: its number in the source, and its corners' places in [`vertices`](Self::vertices).
    /// A line or a point repeats its last corner.
    pub fn primitives(&self) -> impl Iterator<Item = (u32, [u32; 3])> + use<'a> {
        let mut next_vertex: u32 = 0;
        self.blocks().flat_map(move |block| {
            let first = next_vertex;
            next_vertex = first.wrapping_add(block.vertices as u32);
            let in_mesh = move |corner: u8| first.wrapping_add(corner.into());
            (0..block.count)
                .map(move |place| (block.primitives.number(place), block.primitives.corners(place).map(in_mesh)))
        })
    }

    #[inline(always)]
    pub(crate) fn clusters(&self) -> &'a [Cluster] {
        bytemuck::cast_slice(&self.words[HEADER_WORDS..self.header.table_end()])
    }

    #[inline(always)]
    pub(crate) fn cluster_count(&self) -> usize {
        self.header.clusters()
    }

    /// `None` if the words are damaged.
    #[inline(always)]
    pub(crate) fn block(&self, index: usize, cluster: &Cluster) -> Option<Block<'a>> {
        Block::new(self.header, index, cluster, self.words.get(cluster.offset as usize..)?)
    }

    fn blocks(&self) -> impl Iterator<Item = Block<'a>> + use<'a> {
        let mesh = *self;
        mesh.clusters().iter().enumerate().filter_map(move |(index, cluster)| mesh.block(index, cluster))
    }
}

impl core::fmt::Debug for Mesh<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("Mesh").field(self.header).finish()
    }
}
