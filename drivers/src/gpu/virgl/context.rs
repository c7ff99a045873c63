//! A 3D context: its capabilities, its resources and transfers.

use bytemuck::{bytes_of, cast_slice, pod_read_unaligned};

use super::Format;
use super::wire::{
    AttachResource, CAPSET_BYTES, CapsetInfo, CreateContext, CreateResource3d, DestroyContext, DetachResource,
    GetCapset, GetCapsetInfo, Region, Submit, TransferFromHost, TransferToHost,
};
use crate::gpu::wire::{AttachBacking, DetachBacking, FEATURE_VIRGL, Flush, MemoryEntry, SetScanout, UnrefResource};
use crate::gpu::{Gpu, Rect, Request};
use crate::{Error, Kernel};

const CAPSET_COUNT: usize = 12;
const MOST_CAPSETS: u32 = 16;

/// What a [`Context`] needs of a [`Gpu`], without its type parameter.
pub trait Control {
    /// Sends a command, with a new fence if `fenced`, and waits for it to succeed. Returns the reply's body.
    fn send(&mut self, request: Request<'_>, payload: &[u8], fenced: bool) -> Result<&[u8], Error>;
    /// How many capability sets the device has; an error if it has no 3D commands.
    fn capset_count(&self) -> Result<u32, Error>;
    /// As [`Gpu::next_resource`].
    fn next_resource(&mut self) -> u32;
    /// As [`Gpu::memory_entry`].
    fn memory_entry(&self, bytes: &[u8]) -> Result<MemoryEntry, Error>;
    /// As [`Gpu::resets`].
    fn resets(&self) -> u32;
}

impl<K: Kernel> Control for Gpu<K> {
    fn send(&mut self, request: Request<'_>, payload: &[u8], fenced: bool) -> Result<&[u8], Error> {
        let request = if fenced { request.fenced(self.next_fence()) } else { request };
        self.call_with(request, payload)
    }

    fn capset_count(&self) -> Result<u32, Error> {
        if self.has_feature(FEATURE_VIRGL) { self.read_config(CAPSET_COUNT) } else { Err(Error::Unsupported("VirGL")) }
    }

    fn next_resource(&mut self) -> u32 {
        Gpu::next_resource(self)
    }

    fn memory_entry(&self, bytes: &[u8]) -> Result<MemoryEntry, Error> {
        Self::memory_entry(bytes)
    }

    fn resets(&self) -> u32 {
        Gpu::resets(self)
    }
}

/// What the host's OpenGL can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// Its shading language, such as 330.
    pub glsl_version: u32,
    /// The most samples a pixel.
    pub max_samples: u32,
    /// The longest side of a texture or a picture.
    pub max_texture_size: u32,
}

impl Capabilities {
    /// Reads the newest of the device's VirGL capability sets.
    pub fn query(gpu: &mut dyn Control) -> Result<Self, Error> {
        // Places in `virgl_caps_v2`, in words. The first set ends before the texture size.
        const GLSL_LEVEL: usize = 66;
        const MAX_SAMPLES: usize = 71;
        const MAX_TEXTURE_2D_SIZE: usize = 121;
        /// What OpenGL 3 hosts without that word are taken to allow.
        const USUAL_TEXTURE_SIZE: u32 = 8192;

        let mut best = CapsetInfo::default();
        for index in 0..gpu.capset_count()?.min(MOST_CAPSETS) {
            let reply = gpu.send((&GetCapsetInfo { index, padding: 0 }).into(), &[], false)?;
            let info: CapsetInfo = reply.get(..size_of::<CapsetInfo>()).map(pod_read_unaligned).unwrap_or_default();
            if (best.id + 1..=2).contains(&info.id) && info.size as usize <= CAPSET_BYTES {
                best = info;
            }
        }
        if best.id == 0 {
            return Err(Error::Unsupported("VirGL"));
        }
        let set = gpu.send((&GetCapset { id: best.id, version: best.version }).into(), &[], false)?;
        let word = |index: usize| set.get(4 * index..4 * index + 4).map(pod_read_unaligned).filter(|&word| word != 0);
        Ok(Self {
            glsl_version: word(GLSL_LEVEL).unwrap_or(0),
            max_samples: word(MAX_SAMPLES).unwrap_or(1),
            max_texture_size: word(MAX_TEXTURE_2D_SIZE).unwrap_or(USUAL_TEXTURE_SIZE),
        })
    }
}

/// What a 3D resource is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// This many bytes of vertices.
    Vertices(u32),
    /// This many bytes of indices.
    Indices(u32),
    /// A picture to sample, with this many mip levels.
    Texture(Texels, u32),
    /// A picture to draw in and to show, with this many samples a pixel.
    Color(Texels, u32),
    /// A depth buffer, with this many samples a pixel.
    Depth(Texels, u32),
}

/// The size and format of a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texels {
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// What each texel holds.
    pub format: Format,
}

impl Resource {
    fn command(self, resource: u32) -> CreateResource3d {
        const DEPTH_STENCIL: u32 = 1 << 0;
        const RENDER_TARGET: u32 = 1 << 1;
        const SAMPLER_VIEW: u32 = 1 << 3;
        const VERTEX_BUFFER: u32 = 1 << 4;
        const INDEX_BUFFER: u32 = 1 << 5;
        let bytes = |width| Texels { width, height: 1, format: Format::Bytes };
        let (target, bind, texels, levels, samples) = match self {
            Self::Vertices(size) => (0, VERTEX_BUFFER, bytes(size), 1, 1),
            Self::Indices(size) => (0, INDEX_BUFFER, bytes(size), 1, 1),
            Self::Texture(texels, levels) => (2, SAMPLER_VIEW, texels, levels, 1),
            Self::Color(texels, samples) => (2, RENDER_TARGET | SAMPLER_VIEW, texels, 1, samples),
            Self::Depth(texels, samples) => (2, DEPTH_STENCIL, texels, 1, samples),
        };
        CreateResource3d {
            resource,
            target,
            format: texels.format as u32,
            bind,
            size: [texels.width, texels.height, 1],
            layers: 1,
            last_level: levels.saturating_sub(1),
            samples: if samples > 1 { samples } else { 0 },
            ..CreateResource3d::default()
        }
    }
}

/// A device, addressed through one of its 3D contexts. The device does its commands in the order of the calls.
pub struct Context<'a> {
    gpu: &'a mut dyn Control,
    id: u32,
}

impl<'a> Context<'a> {
    /// Addresses the context with this id, which is not zero. It exists from [`create`](Self::create) on.
    pub fn new(gpu: &'a mut dyn Control, id: u32) -> Self {
        Self { gpu, id }
    }

    /// Makes the context.
    pub fn create(&mut self) -> Result<(), Error> {
        const NAME: &[u8] = b"smalti";
        let mut command = CreateContext { name_length: NAME.len() as u32, ..CreateContext::default() };
        command.name[0][..NAME.len()].copy_from_slice(NAME);
        self.call(&command, false)
    }

    /// Destroys the context and its objects, but not its resources.
    pub fn destroy(&mut self) -> Result<(), Error> {
        self.call(&DestroyContext {}, false)
    }

    /// Makes a resource that the context can use, and returns its id.
    pub fn create_resource(&mut self, kind: Resource) -> Result<u32, Error> {
        let resource = self.gpu.next_resource();
        self.call(&kind.command(resource), false)?;
        self.call(&AttachResource { resource, padding: 0 }, false).map(|()| resource)
    }

    /// Destroys a resource. Commands that use it must have been submitted.
    pub fn destroy_resource(&mut self, resource: u32) -> Result<(), Error> {
        self.call(&DetachResource { resource, padding: 0 }, false)?;
        self.call(&UnrefResource { resource, padding: 0 }, false)
    }

    /// Copies `rect` of a picture to the same place in a resource. The picture's rows have `stride` words.
    pub fn upload(&mut self, resource: u32, rect: Rect, pixels: &[u32], stride: u32) -> Result<(), Error> {
        let command = TransferToHost { region: region(resource, rect, pixels, stride)? };
        let backing = self.gpu.memory_entry(cast_slice(pixels))?;
        self.transfer(resource, (&command).into(), backing)
    }

    /// Copies `rect` of a resource to the same place in a picture, once all that was submitted has been drawn.
    ///
    /// This is the one call that has a device write to the caller's memory.
    pub fn download(&mut self, resource: u32, rect: Rect, pixels: &mut [u32], stride: u32) -> Result<(), Error> {
        let command = TransferFromHost { region: region(resource, rect, pixels, stride)? };
        let backing = self.gpu.memory_entry(cast_slice(pixels))?;
        // Tells the compiler that the pixels may change behind its back.
        pixels.as_mut_ptr().expose_provenance();
        self.transfer(resource, (&command).into(), backing)
    }

    /// Runs a command stream. With `fenced`, returns only when the host has drawn it.
    pub fn submit(&mut self, words: &[u32], fenced: bool) -> Result<(), Error> {
        let command = Submit { size: size_of_val(words) as u32, padding: 0 };
        self.gpu.send(Request::from(&command).in_context(self.id), cast_slice(words), fenced).map(drop)
    }

    /// Puts `rect` of a resource on the first output; resource zero switches the output off.
    pub fn set_scanout(&mut self, resource: u32, rect: Rect) -> Result<(), Error> {
        self.call(&SetScanout { rect, scanout: 0, resource }, false)
    }

    /// Brings the output that shows a resource up to date.
    pub fn flush(&mut self, resource: u32, rect: Rect) -> Result<(), Error> {
        self.call(&Flush { rect, resource, padding: 0 }, false)
    }

    /// The memory is the resource's backing only during this call, so the device cannot touch it after its borrow ends.
    fn transfer(&mut self, resource: u32, request: Request<'_>, backing: MemoryEntry) -> Result<(), Error> {
        self.gpu.send((&AttachBacking { resource, entries: 1 }).into(), bytes_of(&backing), false)?;
        let transferred = self.call(request, true);
        transferred.and(self.call(&DetachBacking { resource, padding: 0 }, false))
    }

    fn call<'r>(&mut self, request: impl Into<Request<'r>>, fenced: bool) -> Result<(), Error> {
        self.gpu.send(request.into().in_context(self.id), &[], fenced).map(drop)
    }
}

fn region(resource: u32, rect: Rect, pixels: &[u32], stride: u32) -> Result<Region, Error> {
    let rows = pixels.len().checked_div(stride as usize).unwrap_or(0);
    if rect.is_empty() || rect.clipped(stride, rows as u32) != rect {
        return Err(Error::Misuse("the rectangle is empty or not within the picture"));
    }
    Ok(Region {
        origin: [rect.x, rect.y, 0],
        size: [rect.width, rect.height, 1],
        offset: 4 * (u64::from(rect.y) * u64::from(stride) + u64::from(rect.x)),
        resource,
        stride: 4 * stride,
        ..Region::default()
    })
}
