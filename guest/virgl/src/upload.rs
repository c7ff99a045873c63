//! Copies prepared meshes and textures to the host, and takes them away again.

use smalti_drivers::gpu::virgl::{self as gl, Encoder, Format, Object, Resource, Texels};
use smalti_render::{Filter, Mesh, Texture, Wrap};

use crate::resident::Copy3d;
use crate::{Error, handle};

/// Position, normal, texture coordinates and colour.
pub(crate) const VERTEX_LAYOUT: [(u32, Format); 4] =
    [(0, Format::Float3), (12, Format::Float3), (24, Format::Float2), (32, Format::Rgba)];
pub(crate) const VERTEX_BYTES: u32 = 36;

/// Uploads a mesh. `scratch` holds at least one primitive; with room for all of them, a reordered mesh takes one pass.
pub(crate) fn mesh(encoder: &mut Encoder, mesh: &Mesh, scratch: &mut [[u32; 3]]) -> Result<Copy3d, Error> {
    let (count, corners) = (mesh.primitive_count() as usize, mesh.topology().corners());
    let vertex_count = mesh.vertices().count().max(1) as u64;
    let bytes = |bytes| Error::check("a buffer's bytes", bytes, i32::MAX as u32);
    let (vertex_bytes, index_bytes) =
        (bytes(vertex_count * u64::from(VERTEX_BYTES))?, bytes(4 * (count * corners) as u64)?);
    let copy = Copy3d {
        resource: encoder.context.create_resource(Resource::Vertices(vertex_bytes))?,
        indices: encoder.context.create_resource(Resource::Indices(index_bytes))?,
        vertex_count: vertex_count as u32,
        written_in: 0,
    };
    // The source's order decides ties in depth, so the primitives go back into it.
    for first in (0..count).step_by(scratch.len()) {
        let window = scratch.len().min(count - first);
        let window = &mut scratch[..window];
        window.fill([0; 3]);
        mesh.primitives().for_each(|(number, places)| {
            if let Some(slot) = window.get_mut((number as usize).wrapping_sub(first)) {
                *slot = places.map(|place| place.min(copy.vertex_count - 1));
            }
        });
        let indices = window.iter().flat_map(|places| &places[..corners]).map(|&index| [index]);
        encoder.write_buffer(copy.indices, first * corners..(first + window.len()) * corners, indices)?;
    }
    Ok(copy)
}

/// Writes a mesh's vertices, as they are now, into its copy.
pub(crate) fn vertices(encoder: &mut Encoder, mesh: &Mesh, copy: &Copy3d) -> Result<(), Error> {
    let words = mesh.vertices().map(|vertex| {
        let ([x, y, z], [i, j, k], [u, v]) = (vertex.position.into(), vertex.normal.into(), vertex.uv);
        let [x, y, z, i, j, k, u, v] = [x, y, z, i, j, k, u, v].map(f32::to_bits);
        [x, y, z, i, j, k, u, v, u32::from_le_bytes(vertex.color)]
    });
    Ok(encoder.write_buffer(copy.resource, 0..copy.vertex_count as usize, words)?)
}

/// Uploads a texture with the mips that the software renderer uses, and makes its view and its sampler.
pub(crate) fn texture(encoder: &mut Encoder, texture: &Texture, longest_side: u32) -> Result<Copy3d, Error> {
    let ([width, height], levels, format) = (texture.size(0), texture.levels(), Format::Rgba);
    Error::check("a texture's side", width.max(height).into(), longest_side)?;
    let resource = encoder.context.create_resource(Resource::Texture(Texels { width, height, format }, levels))?;
    for level in 0..levels {
        encoder.write_texture((resource, level), texture.size(level).into(), &|y, row| {
            (0..).zip(row).for_each(|(x, texel)| *texel = u32::from_le_bytes(texture.texel(level, x, y)));
        })?;
    }
    let [view, sampler] = handle::texture(resource);
    encoder.create_view(view, resource, format, levels)?;
    encoder.create_sampler(sampler, sampler_of(texture))?;
    Ok(Copy3d { resource, ..Copy3d::default() })
}

/// Destroys a copy. Nothing that uses it may be left in the encoder's buffer.
pub(crate) fn release(encoder: &mut Encoder, copy: Copy3d) -> Result<(), Error> {
    if copy.indices == 0 {
        let [view, sampler] = handle::texture(copy.resource);
        encoder.destroy(Object::View, view)?;
        encoder.destroy(Object::Sampler, sampler)?;
    } else {
        encoder.context.destroy_resource(copy.indices)?;
    }
    Ok(encoder.context.destroy_resource(copy.resource)?)
}

fn sampler_of(texture: &Texture) -> gl::Sampler {
    let wrap = |wrap| match wrap {
        Wrap::Repeat => gl::Wrap::Repeat,
        Wrap::Clamp => gl::Wrap::Clamp,
        Wrap::Mirror => gl::Wrap::Mirror,
    };
    let filter = |filter| match filter {
        Filter::Nearest => gl::Filter::Nearest,
        Filter::Linear => gl::Filter::Linear,
    };
    let sampler = texture.sampler();
    let (mag, min, mip) = (filter(sampler.mag), filter(sampler.min), sampler.mip.map(filter));
    gl::Sampler { wrap: [sampler.wrap_u, sampler.wrap_v].map(wrap), mag, min, mip }
}
