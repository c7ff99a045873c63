//! Receives packs, and plain meshes and textures, which it prepares for drawing.

use miniz_oxide::inflate::decompress_slice_iter_to_slice;
use smalti_protocol::limits;
use smalti_protocol::request::{self, Mips, UploadDeflatedScene, UploadMesh, UploadTexture};
use smalti_render::{Filter, MeshSource, Sampler, TextureSource, Topology, Wrap};

use super::channel::Channel;
use super::fault::Fault;
use super::resources::{Resource, Resources};
use crate::{Block, Memory};

/// Reads the rest of a request, which must be `words` long.
pub fn words<'a>(channel: &mut Channel<'_>, memory: &'a Memory<'a>, words: u64) -> Result<Block<'a, u32>, Fault> {
    Fault::require(channel.left() == 4 * words, "the request's length does not match its contents")?;
    let mut block = memory.reserve(words as usize)?;
    channel.rest(&mut block).map(|()| block)
}

/// Reads an [`UploadDeflatedScene`], and returns its pack.
pub fn deflated<'a>(channel: &mut Channel<'_>, memory: &'a Memory<'a>) -> Result<Block<'a, u32>, Fault> {
    let UploadDeflatedScene { words } = channel.start()?;
    let (mut pack, mut stream) = (memory.reserve(words as usize)?, memory.reserve(channel.left() as usize)?);
    channel.rest(&mut stream)?;
    let bytes = bytemuck::cast_slice_mut(&mut pack);
    let length = decompress_slice_iter_to_slice(bytes, core::iter::once(&*stream), false, true);
    Fault::require(length == Ok(bytes.len()), "the pack does not inflate to its stated length").map(|()| pack)
}

/// Reads an [`UploadMesh`].
pub fn mesh<'a>(channel: &mut Channel<'_>, memory: &'a Memory<'a>) -> Result<(u32, Resource<'a>), Fault> {
    let UploadMesh { id, topology, vertices, indices, flags } = channel.start()?;
    Resources::check_id(id)?;
    Fault::require(flags < 2 * UploadMesh::KEEP_ORDER, "the mesh has an unknown flag")?;
    let array = |flag, width| if flags & flag == flag { width * u64::from(vertices) } else { 0 };
    let lengths = [
        array(0, 3),
        array(UploadMesh::NORMALS, 3),
        array(UploadMesh::UVS, 2),
        array(UploadMesh::COLORS, 1),
        indices.into(),
    ];
    let received = words(channel, memory, lengths.iter().sum())?;
    let mut rest = &received[..];
    let [positions, normals, uvs, colors, indices] =
        lengths.map(|length| rest.split_off(..length as usize).unwrap_or_default());
    let source = MeshSource {
        topology: match topology {
            request::Topology::Triangles => Topology::Triangles,
            request::Topology::Lines => Topology::Lines,
            request::Topology::Points => Topology::Points,
        },
        positions: bytemuck::cast_slice(positions),
        normals: bytemuck::cast_slice(normals),
        uvs: bytemuck::cast_slice(uvs),
        colors: bytemuck::cast_slice(colors),
        indices,
        reorder: flags & UploadMesh::KEEP_ORDER == 0,
        deformable: false,
    };
    let (mut room, mut scratch) = (memory.reserve(source.words_needed())?, memory.reserve(source.scratch_needed())?);
    let prepared = source.prepare(&mut room, &mut scratch)?.words();
    // The room was for the worst case. What the source took is the likeliest home for the mesh.
    drop((scratch, received));
    let mut kept = memory.reserve(prepared.len())?;
    kept.copy_from_slice(prepared);
    Ok((id, Resource::Mesh(kept)))
}

/// Reads an [`UploadTexture`].
pub fn texture<'a>(channel: &mut Channel<'_>, memory: &'a Memory<'a>) -> Result<(u32, Resource<'a>), Fault> {
    let UploadTexture { id, width, height, wrap_u, wrap_v, mag, min, mips } = channel.start()?;
    Resources::check_id(id)?;
    Fault::check_limit("the texture's longer side", width.max(height), limits::TEXTURE_SIDE)?;
    Fault::require(width.min(height) > 0, "the texture is empty")?;
    let received = words(channel, memory, u64::from(width * height))?;
    let [wrap_u, wrap_v] = [wrap_u, wrap_v].map(|wrap| match wrap {
        request::Wrap::Repeat => Wrap::Repeat,
        request::Wrap::Clamp => Wrap::Clamp,
        request::Wrap::Mirror => Wrap::Mirror,
    });
    let [mag, min] = [mag, min].map(|filter| match filter {
        request::Filter::Linear => Filter::Linear,
        request::Filter::Nearest => Filter::Nearest,
    });
    let mip = match mips {
        Mips::Linear => Some(Filter::Linear),
        Mips::Nearest => Some(Filter::Nearest),
        Mips::Off => None,
    };
    let sampler = Sampler { wrap_u, wrap_v, mag, min, mip };
    let source = TextureSource { width, height, pixels: bytemuck::cast_slice(&received), sampler };
    let mut prepared = memory.reserve(source.words_needed())?;
    source.prepare(&mut prepared)?;
    Ok((id, Resource::Texture(prepared)))
}
