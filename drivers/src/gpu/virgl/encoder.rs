//! Writes VirGL commands into a fixed buffer, and submits it whenever it is full.

use core::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Blend, Context, Depth, Format, Object, Primitive, Rasterizer, Sampler, Stage};
use crate::Error;
use crate::gpu::Rect;

/// A command's length is 16 bits of its first word.
const LONGEST_BODY: usize = 0xffff;
const WRITE_HEADER_WORDS: usize = 11;

#[derive(Clone, Copy)]
enum Opcode {
    CreateObject = 1,
    BindObject = 2,
    DestroyObject = 3,
    SetViewport = 4,
    SetFramebuffer = 5,
    SetVertexBuffers = 6,
    Clear = 7,
    Draw = 8,
    InlineWrite = 9,
    SetSamplerViews = 10,
    SetIndexBuffer = 11,
    SetConstants = 12,
    SetScissor = 15,
    Blit = 16,
    BindSamplers = 18,
    BindShader = 31,
}

/// A command stream. Nothing is certain to reach the device before [`submit`](Self::submit) or
/// [`finish`](Self::finish).
pub struct Encoder<'a> {
    /// Where it goes. Commands sent through this directly overtake those still in the buffer.
    pub context: Context<'a>,
    buffer: &'a mut [u32],
    used: usize,
}

impl<'a> Encoder<'a> {
    /// An empty stream. No single command can be longer than `buffer`.
    pub fn new(context: Context<'a>, buffer: &'a mut [u32]) -> Self {
        Self { context, buffer, used: 0 }
    }

    /// Sends what the buffer holds.
    pub fn submit(&mut self) -> Result<(), Error> {
        match core::mem::take(&mut self.used) {
            0 => Ok(()),
            used => self.context.submit(&self.buffer[..used], false),
        }
    }

    /// Sends what the buffer holds, and waits until the host has drawn everything.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.context.submit(&self.buffer[..core::mem::take(&mut self.used)], true)
    }

    /// Makes a blend object.
    pub fn create_blend(&mut self, handle: u32, blend: Blend) -> Result<(), Error> {
        self.create(Object::Blend, handle, &blend.words())
    }

    /// Makes a depth object.
    pub fn create_depth(&mut self, handle: u32, depth: Depth) -> Result<(), Error> {
        self.create(Object::Depth, handle, &depth.words())
    }

    /// Makes a rasterizer object.
    pub fn create_rasterizer(&mut self, handle: u32, rasterizer: Rasterizer) -> Result<(), Error> {
        self.create(Object::Rasterizer, handle, &rasterizer.words())
    }

    /// Makes a sampler object.
    pub fn create_sampler(&mut self, handle: u32, sampler: Sampler) -> Result<(), Error> {
        self.create(Object::Sampler, handle, &sampler.words())
    }

    /// Makes a vertex layout from each attribute's offset in bytes and its format.
    pub fn create_vertex_layout<const N: usize>(&mut self, handle: u32, of: [(u32, Format); N]) -> Result<(), Error> {
        self.create(
            Object::VertexLayout,
            handle,
            of.map(|(offset, format)| [offset, 0, 0, format as u32]).as_flattened(),
        )
    }

    /// Makes a view of the first `levels` mip levels of a texture.
    pub fn create_view(&mut self, handle: u32, resource: u32, format: Format, levels: u32) -> Result<(), Error> {
        const TEXTURE_2D: u32 = 2 << 24;
        const CHANNELS_IN_ORDER: u32 = 1 << 3 | 2 << 6 | 3 << 9;
        let last_level = levels.saturating_sub(1) << 8;
        self.create(Object::View, handle, &[resource, TEXTURE_2D | format as u32, 0, last_level, CHANNELS_IN_ORDER])
    }

    /// Makes a surface of a colour or depth resource.
    pub fn create_surface(&mut self, handle: u32, resource: u32, format: Format) -> Result<(), Error> {
        self.create(Object::Surface, handle, &[resource, format as u32, 0, 0])
    }

    /// Makes a shader from TGSI text.
    pub fn create_shader(&mut self, handle: u32, stage: Stage, text: &str) -> Result<(), Error> {
        // The text ends in a zero byte. The host wants a bound on its tokens, and each takes at least a character.
        let bytes = text.len() + 1;
        let header = [handle, stage as u32, bytes as u32, bytes as u32, 0];
        let rest = self.begin(Opcode::CreateObject, Object::Shader as u32, &header, bytes.div_ceil(4))?;
        rest.fill(0);
        cast_slice_mut(rest)[..text.len()].copy_from_slice(text.as_bytes());
        Ok(())
    }

    /// Uses a blend, depth, rasterizer or vertex layout object for the next draws.
    pub fn bind(&mut self, kind: Object, handle: u32) -> Result<(), Error> {
        self.begin(Opcode::BindObject, kind as u32, &[handle], 0).map(drop)
    }

    /// Destroys an object.
    pub fn destroy(&mut self, kind: Object, handle: u32) -> Result<(), Error> {
        self.begin(Opcode::DestroyObject, kind as u32, &[handle], 0).map(drop)
    }

    /// Uses a shader for the next draws.
    pub fn bind_shader(&mut self, stage: Stage, handle: u32) -> Result<(), Error> {
        self.put(Opcode::BindShader, &[handle, stage as u32])
    }

    /// Gives the fragment shader its first texture; zeros give it none.
    pub fn bind_texture(&mut self, view: u32, sampler: u32) -> Result<(), Error> {
        self.put(Opcode::SetSamplerViews, &[Stage::Fragment as u32, 0, view])?;
        self.put(Opcode::BindSamplers, &[Stage::Fragment as u32, 0, sampler])
    }

    /// Uses vertices that are `stride` bytes apart, and 32-bit indices, for the next draws.
    pub fn bind_buffers(&mut self, vertices: u32, stride: u32, indices: u32) -> Result<(), Error> {
        self.put(Opcode::SetVertexBuffers, &[stride, 0, vertices])?;
        self.put(Opcode::SetIndexBuffer, &[indices, 4, 0])
    }

    /// Sets a shader's constants.
    pub fn set_constants(&mut self, stage: Stage, constants: &[[f32; 4]]) -> Result<(), Error> {
        let words = cast_slice(constants);
        self.begin(Opcode::SetConstants, 0, &[stage as u32, 0], words.len())?.copy_from_slice(words);
        Ok(())
    }

    /// Draws into these two surfaces from now on.
    pub fn set_framebuffer(&mut self, color: u32, depth: u32) -> Result<(), Error> {
        self.put(Opcode::SetFramebuffer, &[1, depth, color])
    }

    /// Maps clip space to a rectangle of pixels, with +Y towards row zero, and depth from -1..1 to 0..1.
    pub fn set_viewport(&mut self, [x, y]: [f32; 2], [width, height]: [f32; 2]) -> Result<(), Error> {
        let (across, down) = (width / 2.0, height / 2.0);
        self.put(Opcode::SetViewport, &[0.0, across, -down, 0.5, x + across, y + down, 0.5].map(f32::to_bits))
    }

    /// Keeps draws within a rectangle whose edges are below 65,536.
    pub fn set_scissor(&mut self, rect: Rect) -> Result<(), Error> {
        self.put(Opcode::SetScissor, &[0, rect.x | rect.y << 16, (rect.x + rect.width) | (rect.y + rect.height) << 16])
    }

    /// Fills the whole framebuffer, whatever the scissor, with a colour and the greatest depth.
    pub fn clear(&mut self, color: [f32; 4]) -> Result<(), Error> {
        const DEPTH_AND_FIRST_COLOR: u32 = 1 << 0 | 1 << 2;
        let ([red, green, blue, alpha], depth) = (color.map(f32::to_bits), 1f64.to_bits());
        self.put(
            Opcode::Clear,
            &[DEPTH_AND_FIRST_COLOR, red, green, blue, alpha, depth as u32, (depth >> 32) as u32, 0],
        )
    }

    /// Draws the first `indices` indices, which are all below `vertices`.
    pub fn draw(&mut self, primitive: Primitive, indices: u32, vertices: u32) -> Result<(), Error> {
        let (indexed, instances, greatest_index) = (1, 1, vertices.saturating_sub(1));
        self.put(Opcode::Draw, &[0, indices, primitive as u32, indexed, instances, 0, 0, 0, 0, 0, greatest_index, 0])
    }

    /// Copies a rectangle from one colour resource to the same place in another, averaging each pixel's samples.
    pub fn resolve(&mut self, from: u32, to: u32, format: Format, rect: Rect) -> Result<(), Error> {
        const ALL_CHANNELS: u32 = 0xf;
        let side = |resource| [resource, 0, format as u32, rect.x, rect.y, 0, rect.width, rect.height, 1];
        self.begin(Opcode::Blit, 0, &[ALL_CHANNELS, 0, 0], 18)?.copy_from_slice([side(to), side(from)].as_flattened());
        Ok(())
    }

    /// Fills these `places` of a buffer, whose items have `N` words each.
    pub fn write_buffer<const N: usize>(
        &mut self,
        resource: u32,
        places: Range<usize>,
        mut items: impl Iterator<Item = [u32; N]>,
    ) -> Result<(), Error> {
        let batch = self.longest_write() / N;
        for first in places.clone().step_by(batch.max(1)) {
            let words = N * batch.min(places.end - first).max(1);
            let data = self.begin_write(resource, 0, [4 * (N * first) as u32, 0], [4 * words as u32, 1], words)?;
            data.as_chunks_mut().0.iter_mut().for_each(|place| *place = items.next().unwrap_or([0; N]));
        }
        Ok(())
    }

    /// Fills one mip level of a texture of 32-bit texels. `fill_row` is given each row's number and its texels.
    pub fn write_texture(
        &mut self,
        (resource, level): (u32, u32),
        (width, height): (u32, u32),
        fill_row: &dyn Fn(u32, &mut [u32]),
    ) -> Result<(), Error> {
        let band = (self.longest_write() as u32).checked_div(width).ok_or(Error::Misuse("a texture has no width"))?;
        for top in (0..height).step_by(band.max(1) as usize) {
            let rows = band.min(height - top).max(1);
            let data = self.begin_write(resource, level, [0, top], [width, rows], (width * rows) as usize)?;
            (top..).zip(data.chunks_mut(width as usize)).for_each(|(y, row)| fill_row(y, row));
        }
        Ok(())
    }

    fn longest_write(&self) -> usize {
        self.buffer.len().saturating_sub(1).min(LONGEST_BODY).saturating_sub(WRITE_HEADER_WORDS)
    }

    fn begin_write(
        &mut self,
        resource: u32,
        level: u32,
        [x, y]: [u32; 2],
        [width, height]: [u32; 2],
        words: usize,
    ) -> Result<&mut [u32], Error> {
        // Strides of zero would mean those of the whole level, which is right for whole rows.
        let header: [u32; WRITE_HEADER_WORDS] = [resource, level, 0, 0, 0, x, y, 0, width, height, 1];
        self.begin(Opcode::InlineWrite, 0, &header, words)
    }

    fn create(&mut self, kind: Object, handle: u32, words: &[u32]) -> Result<(), Error> {
        self.begin(Opcode::CreateObject, kind as u32, &[handle], words.len())?.copy_from_slice(words);
        Ok(())
    }

    fn put(&mut self, opcode: Opcode, body: &[u32]) -> Result<(), Error> {
        self.begin(opcode, 0, body, 0).map(drop)
    }

    /// Adds a command whose body starts with `start`, and returns the `more` words that follow, to be filled.
    fn begin(&mut self, opcode: Opcode, kind: u32, start: &[u32], more: usize) -> Result<&mut [u32], Error> {
        let body = start.len() + more;
        if body > LONGEST_BODY || body >= self.buffer.len() {
            return Err(Error::Misuse("a command is longer than the command buffer"));
        }
        if self.used + body >= self.buffer.len() {
            self.submit()?;
        }
        let command = &mut self.buffer[self.used..=self.used + body];
        self.used += command.len();
        command[0] = opcode as u32 | kind << 8 | (body as u32) << 16;
        let (head, rest) = command[1..].split_at_mut(start.len());
        head.copy_from_slice(start);
        Ok(rest)
    }
}
