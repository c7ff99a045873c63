//! From plain slices to a prepared mesh.

use bytemuck::Zeroable;
use glam::Vec3;
use heapless::Vec;

use super::cluster::{face_normal, pack_normal};
use super::order::{self, KEYED_WORDS, Keyed};
use super::{
    CLUSTER_SIZE, Cluster, Format, HEADER_WORDS, Header, MAX_CLUSTER_VERTICES, MAX_PRIMITIVES, Mesh, Stream, Topology,
};
use crate::shader::pack_color;
use crate::{Bounds, Error};

/// A mesh as plain slices. An empty slice is an attribute that the mesh lacks.
///
/// ```
/// use smalti_render::MeshSource;
///
/// let source = MeshSource { positions: &[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], ..Default::default() };
/// let mut words = [0; 256];
/// assert!(source.words_needed() <= words.len());
/// let mesh = source.prepare(&mut words, &mut [])?;
/// assert_eq!(mesh.primitive_count(), 1);
/// # Ok::<(), smalti_render::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct MeshSource<'a> {
    /// What the indices list.
    pub topology: Topology,
    /// Where each vertex is. All must be finite.
    pub positions: &'a [[f32; 3]],
    /// Normals of any length. Triangles without them get those of their faces.
    pub normals: &'a [[f32; 3]],
    /// Texture coordinates: (0, 0) is the texture's top left.
    pub uvs: &'a [[f32; 2]],
    /// Red, green, blue and alpha, as they should be displayed.
    pub colors: &'a [[u8; 4]],
    /// Vertex numbers; 0, 1, 2 and so on if empty. Those left over after the last whole primitive are ignored.
    pub indices: &'a [u32],
    /// Lets primitives be regrouped, which draws faster and gives the same picture. Such a mesh cannot be drawn
    /// in ways where order matters: blended, or with the depth test or depth writes off.
    pub reorder: bool,
    /// Keeps what [`Mesh::deform`] needs.
    pub deformable: bool,
}

/// A cluster's distinct vertices: each one's number in the source, and its face's normal if it has none of its own.
struct Distinct {
    vertices: Vec<(u32, u32), MAX_CLUSTER_VERTICES>,
    /// Open addressing; one more than the place in `vertices`.
    table: [u8; 512],
}

impl Distinct {
    fn new() -> Self {
        Self { vertices: Vec::new(), table: [0; _] }
    }

    fn place_of(&mut self, vertex: (u32, u32), may_share: bool) -> u8 {
        let mut slot = ((vertex.0 ^ vertex.1).wrapping_mul(0x9e37_79b9) >> 23) as usize;
        while let Some(place) = self.table[slot].checked_sub(1) {
            if may_share && self.vertices[usize::from(place)] == vertex {
                return place;
            }
            slot = (slot + 1) % self.table.len();
        }
        self.vertices.push(vertex).expect("a cluster has room for three vertices a primitive");
        self.table[slot] = self.vertices.len() as u8;
        self.table[slot] - 1
    }
}

impl MeshSource<'_> {
    /// The most words that [`prepare`](Self::prepare) can write. It uses fewer where primitives share vertices.
    pub fn words_needed(&self) -> usize {
        let header = self.header();
        let each = header.format.primitive_words() + self.topology.corners() * header.format.vertex_words();
        self.primitive_count().saturating_mul(each).saturating_add(header.table_end() + MAX_CLUSTER_VERTICES)
    }

    /// How many words of scratch it needs: none unless [`reorder`](Self::reorder) is set.
    pub fn scratch_needed(&self) -> usize {
        if self.reorder { self.primitive_count().saturating_mul(KEYED_WORDS) } else { 0 }
    }

    /// Writes the mesh at the start of `out`. [`Mesh::words`] tells how much it took.
    pub fn prepare<'o>(&self, out: &'o mut [u32], scratch: &mut [u32]) -> Result<Mesh<'o>, Error> {
        self.validate()?;
        Error::check_words("a mesh's scratch", self.scratch_needed(), scratch)?;
        let mut header = self.header();
        let full =
            Error::Full { what: "a mesh", needed: self.words_needed().saturating_mul(4), capacity: size_of_val(out) };
        let mut arranged: &mut [Keyed] = &mut [];
        if self.reorder && !self.is_in_patches() {
            arranged = bytemuck::cast_slice_mut(&mut scratch[..self.scratch_needed()]);
            order::arrange(self, arranged);
        }

        let (table, blocks) = out.split_at_mut_checked(header.table_end()).ok_or(full)?;
        let (mut bounds, mut used) = (Bounds::EMPTY, 0);
        let clusters: &mut [Cluster] = bytemuck::cast_slice_mut(&mut table[HEADER_WORDS..]);
        for (index, cluster) in clusters.iter_mut().enumerate() {
            let places = (index * self.topology.per_cluster()..).take(header.primitives_in(index));
            let numbers: Vec<u32, CLUSTER_SIZE> =
                places.map(|place| arranged.get(place).map_or(place as u32, |item| item.number)).collect();
            let (cluster_bounds, words) = self.write_cluster(&numbers, cluster, &mut blocks[used..]).ok_or(full)?;
            cluster.offset = (header.table_end() + used) as u32;
            (bounds, used) = (bounds.union(cluster_bounds), used + words);
        }
        blocks.get_mut(used..used + MAX_CLUSTER_VERTICES).ok_or(full)?.fill(0);
        header.set_bounds(bounds);
        table[..HEADER_WORDS].copy_from_slice(bytemuck::cast_ref::<_, [u32; HEADER_WORDS]>(&header));
        Mesh::from_words(&out[..header.table_end() + used + MAX_CLUSTER_VERTICES])
    }

    /// Returns the cluster's bounds and the length of its block, or `None` if `block` is too short.
    fn write_cluster(&self, numbers: &[u32], cluster: &mut Cluster, block: &mut [u32]) -> Option<(Bounds, usize)> {
        let format = self.format();
        let is_flat = format.has(Format::FLAT);
        let (primitives, streams) = block.split_at_mut_checked(numbers.len() * format.primitive_words())?;
        let mut distinct = Distinct::new();
        let mut faces = [Vec3::ZERO; CLUSTER_SIZE];
        for ((&number, word), face) in numbers.iter().zip(primitives.iter_mut()).zip(&mut faces) {
            if self.topology == Topology::Triangles {
                *face = face_normal(self.points(number));
            }
            let normal = if is_flat { pack_normal(*face) } else { 0 };
            // Faces that lie in one plane now may not after deforming.
            let [a, b, c] =
                self.corners(number).map(|vertex| distinct.place_of((vertex, normal), !(is_flat && self.deformable)));
            *word = u32::from_le_bytes([a, b, c, 0]);
        }
        if self.reorder {
            primitives[numbers.len()..].copy_from_slice(numbers);
        }

        let count = distinct.vertices.len();
        let streams = streams.get_mut(..count * format.vertex_words())?;
        let mut positions = [Vec3::ZERO; MAX_CLUSTER_VERTICES];
        for (place, &(number, face)) in distinct.vertices.iter().enumerate() {
            let mut write = |stream: Stream, word: u32| {
                if let Some(slot) = format.slot(stream) {
                    streams[slot * count + place] = word;
                }
            };
            let (at, position) = (number as usize, self.positions[number as usize]);
            let uv = self.uvs.get(at).unwrap_or(&[0.0; 2]);
            positions[place] = position.into();
            write(Stream::X, position[0].to_bits());
            write(Stream::Y, position[1].to_bits());
            write(Stream::Z, position[2].to_bits());
            write(Stream::Normal, self.normals.get(at).map_or(face, |&normal| pack_normal(normal.into())));
            write(Stream::U, uv[0].to_bits());
            write(Stream::V, uv[1].to_bits());
            write(Stream::Color, self.colors.get(at).map_or(0, |&color| pack_color(color)));
            write(Stream::Source, number);
        }
        let bounds = Bounds::around(positions[..count].iter().copied());
        *cluster = Cluster::new(0, count as u32, bounds);
        cluster.fit_cone(&faces[..numbers.len()], &positions[..count]);
        Some((bounds, primitives.len() + streams.len()))
    }

    /// Whether the given order already makes clusters that share most of their vertices, going by a sample.
    fn is_in_patches(&self) -> bool {
        let clusters = self.primitive_count() / CLUSTER_SIZE;
        let (mut vertices, mut triangles) = (0, 0);
        for first in (0..clusters).step_by(clusters / 61 + 1).map(|cluster| (cluster * CLUSTER_SIZE) as u32) {
            let mut distinct = Distinct::new();
            for vertex in (first..).take(CLUSTER_SIZE).flat_map(|number| self.corners(number)) {
                distinct.place_of((vertex, 0), true);
            }
            (vertices, triangles) = (vertices + distinct.vertices.len(), triangles + CLUSTER_SIZE);
        }
        self.topology == Topology::Triangles && vertices * 100 <= triangles * 85
    }

    fn validate(&self) -> Result<(), Error> {
        let vertices = self.positions.len();
        Error::check_range("a mesh's primitive count", self.primitive_count().max(1) as u64, MAX_PRIMITIVES as u64)?;
        if [self.normals.len(), self.uvs.len(), self.colors.len()].iter().any(|&len| len != 0 && len != vertices) {
            return Err(Error::Invalid("a mesh's attributes are not as many as its positions"));
        }
        if let Some(&index) = self.indices.iter().max().filter(|&&index| index as usize >= vertices) {
            return Err(Error::Index { index, vertices });
        }
        if !self.positions.as_flattened().iter().all(|coordinate| coordinate.is_finite()) {
            return Err(Error::Invalid("a mesh has a position that is NaN or infinite"));
        }
        Ok(())
    }

    fn format(&self) -> Format {
        let is_flat = self.normals.is_empty() && self.topology == Topology::Triangles;
        let parts = [
            (Format::NORMALS, is_flat || !self.normals.is_empty()),
            (Format::UVS, !self.uvs.is_empty()),
            (Format::COLORS, !self.colors.is_empty()),
            (Format::DEFORMABLE, self.deformable),
            (Format::REORDERED, self.reorder),
            (Format::FLAT, is_flat),
        ];
        Format(
            parts.iter().fold(self.topology as u32, |bits, &(part, is_present)| bits | (part * u32::from(is_present))),
        )
    }

    fn header(&self) -> Header {
        Header {
            format: self.format(),
            primitives: self.primitive_count().min(MAX_PRIMITIVES) as u32,
            ..Header::zeroed()
        }
    }

    fn primitive_count(&self) -> usize {
        (if self.indices.is_empty() { self.positions.len() } else { self.indices.len() }) / self.topology.corners()
    }

    /// A line or a point repeats its last corner.
    #[inline(always)]
    fn corners(&self, primitive: u32) -> [u32; 3] {
        let count = self.topology.corners();
        let vertex = |corner: usize| {
            let at = primitive as usize * count + corner.min(count - 1);
            self.indices.get(at).copied().unwrap_or(at as u32)
        };
        [vertex(0), vertex(1), vertex(2)]
    }

    #[inline(always)]
    pub(super) fn points(&self, primitive: u32) -> [Vec3; 3] {
        let ([a, b, c], point) = (self.corners(primitive), |vertex: u32| Vec3::from(self.positions[vertex as usize]));
        [point(a), point(b), point(c)]
    }
}
