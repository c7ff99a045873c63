//! Moving a prepared mesh's vertices in place, for skins and morph targets.

use crate::executor::SpinMutex;
use glam::Vec3;

use super::cluster::{face_normal, pack_normal};
use super::{Cluster, Format, HEADER_WORDS, Header, MAX_CLUSTER_VERTICES, Mesh, Stream, corners};
use crate::{Bounds, Error, Executor, for_each};

impl Mesh<'_> {
    /// Gives each vertex the position and normal that `moved` returns for its number in the source, a cluster to a
    /// job, and fits the bounds again. `words` are those of a [deformable](crate::MeshSource::deformable) mesh.
    ///
    /// A mesh that came without normals ignores the new ones. `moved` is asked twice for a vertex in two clusters.
    pub fn deform(
        words: &mut [u32],
        cores: &dyn Executor,
        moved: &(dyn Fn(u32) -> (Vec3, Vec3) + Sync),
    ) -> Result<(), Error> {
        let mut header = *Mesh::from_words(words)?.header;
        let format = header.format;
        let source_slot =
            format.slot(Stream::Source).ok_or(Error::Invalid("the mesh was not prepared as deformable"))?;
        let (table, mut blocks) = words.split_at_mut(header.table_end());
        let (header_words, clusters) = table.split_at_mut(HEADER_WORDS);
        let jobs =
            bytemuck::cast_slice_mut::<_, Cluster>(clusters).iter_mut().enumerate().map_while(|(index, cluster)| {
                let (count, vertices) =
                    (header.primitives_in(index), (cluster.vertices as usize).min(MAX_CLUSTER_VERTICES));
                let primitives = blocks.split_off_mut(..count * format.primitive_words())?;
                Some((cluster, &primitives[..count], blocks.split_off_mut(..vertices * format.vertex_words())?))
            });

        let bounds = SpinMutex::new(Bounds::EMPTY);
        for_each(cores, jobs, |(cluster, primitives, streams)| {
            let count = streams.len() / format.vertex_words();
            let (mut positions, mut normals) = ([Vec3::ZERO; 256], [0; 256]);
            for place in 0..count {
                let (position, normal) = moved(streams[source_slot * count + place]);
                // Processors disagree on the bits of a NaN, and bounds cannot hold one.
                positions[place] = if position.is_finite() { position } else { Vec3::ZERO };
                normals[place] = if format.has(Format::FLAT) { 0 } else { pack_normal(normal) };
            }
            for &word in primitives.iter().filter(|_| format.has(Format::FLAT)) {
                let places = corners(word).map(usize::from);
                let normal = pack_normal(face_normal(places.map(|place| positions[place])));
                places.into_iter().for_each(|place| normals[place] = normal);
            }
            for (place, position) in positions[..count].iter().enumerate() {
                for (axis, coordinate) in position.to_array().into_iter().enumerate() {
                    streams[axis * count + place] = coordinate.to_bits();
                }
            }
            if let Some(slot) = format.slot(Stream::Normal) {
                streams[slot * count..][..count].copy_from_slice(&normals[..count]);
            }
            let fitted = Bounds::around(positions[..count].iter().copied());
            *cluster = Cluster::new(cluster.offset, cluster.vertices, fitted);
            let mut all = bounds.lock();
            *all = all.union(fitted);
        });
        header.set_bounds(bounds.into_inner());
        bytemuck::cast_slice_mut::<_, Header>(header_words)[0] = header;
        Ok(())
    }
}
