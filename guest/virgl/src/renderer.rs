//! A VirGL context from frame to frame.

use core::ops::{DerefMut, Range};

use smalti_drivers::gpu::Rect;
use smalti_drivers::gpu::virgl::{Capabilities, Context, Control, Encoder};
use smalti_render::{Arena, Draw, Frame, MAX_PICTURE_SIZE, Standard, draw_order};

use crate::constants::{View, premultiplied};
use crate::pass::{Bound, Placing};
use crate::resident::{Copy3d, Resident, Slot};
use crate::target::Target;
use crate::{Error, upload};

const CONTEXT: u32 = 1;
const OLDEST_GLSL: u32 = 140;
/// The longest command that the protocol allows, which is several rows of the widest texture.
const COMMAND_WORDS: usize = 1 << 16;
/// Enough for the commands of anything but a frame.
const FEW_COMMAND_WORDS: usize = 256;

/// The least scratch memory for [`Virgl::render`], and that with which it uploads each mesh in one pass.
pub fn scratch_bytes(frame: &Frame) -> (usize, usize) {
    let least = 8 * frame.draws.len() + 4 * COMMAND_WORDS + (64 << 10);
    (least, least + 12 * frame.draws.iter().map(|draw| draw.mesh.primitive_count() as usize).max().unwrap_or(0))
}

/// Draws frames on a device's host. Every call must be given the same device.
///
/// A mesh or texture is uploaded when it is first drawn, and known from then on by the address of its words. So call
/// [`forget`](Self::forget) before other words take their place. The vertices of a deformable mesh are sent each frame.
pub struct Virgl<S> {
    capabilities: Capabilities,
    /// The device's count of resets when the context was made. `None` without a context.
    born: Option<u32>,
    bound: Bound,
    resident: Resident<S>,
    target: Option<Target>,
    frame: u32,
}

impl<S: DerefMut<Target = [Slot]>> Virgl<S> {
    /// Checks that the device has VirGL and that its host is up to the job.
    ///
    /// Half as many meshes and textures as there are `slots` can stay on the host. A frame with more is only slower.
    pub fn new(gpu: &mut dyn Control, slots: S) -> Result<Self, Error> {
        let capabilities = Capabilities::query(gpu)?;
        if capabilities.glsl_version < OLDEST_GLSL {
            return Err(Error::OldHost(capabilities.glsl_version));
        }
        let resident = Resident::new(slots);
        if !resident.has_room() {
            return Err(smalti_render::Error::Invalid("VirGL needs at least four slots").into());
        }
        Ok(Self { capabilities, born: None, bound: Bound::default(), resident, target: None, frame: 0 })
    }

    /// Draws a frame of `width` by `height` pixels, and waits until the host has. Returns how many triangles, lines and
    /// points were left after culling whole draws.
    pub fn render(
        &mut self,
        gpu: &mut dyn Control,
        frame: &Frame,
        (width, height): (u32, u32),
        scratch: &mut [u8],
    ) -> Result<u64, Error> {
        frame.camera.validate()?;
        if let Some(index) = frame.draws.iter().position(|draw| draw.material.as_standard().is_none()) {
            return Err(Error::Shader(index));
        }
        let capabilities = self.capabilities;
        let longest_side = capabilities.max_texture_size.min(MAX_PICTURE_SIZE);
        Error::check("a picture's side", width.max(height).into(), longest_side)?;
        Error::check("samples a pixel", frame.samples.count() as u64, capabilities.max_samples)?;

        let (needed, capacity) = (scratch_bytes(frame).0, scratch.len());
        let full = smalti_render::Error::Full { what: "VirGL's scratch", needed, capacity };
        let mut arena = Arena::new(scratch);
        let order = arena.plain(frame.draws.len()).filter(|_| capacity >= needed).ok_or(full)?;
        let commands = arena.plain(COMMAND_WORDS).ok_or(full)?;
        let scratch = arena.plain(arena.remaining() / 12).ok_or(full)?;
        // Culling for the widest viewport keeps all that a narrower one shows.
        let viewports = frame.draws.iter().filter_map(|draw| draw.state.viewport).map(|it| aspect(it.width, it.height));
        let order = draw_order(frame.draws, &frame.camera, viewports.fold(aspect(width, height), f32::max), order)?;
        self.encode(gpu, commands, |this, encoder| {
            this.draw_all(encoder, frame, order, Rect::sized(width, height), scratch)
        })
    }

    /// Reads the last frame into `pixels`, as `0xAARRGGBB` words with premultiplied alpha, top row first.
    ///
    /// The device reports success even when its host has given up, so only this call can tell.
    pub fn download(&mut self, gpu: &mut dyn Control, pixels: &mut [u32]) -> Result<(), Error> {
        /// No premultiplied pixel has colour without alpha.
        const UNWRITTEN: u32 = 0x00ff_ffff;
        pixels.iter_mut().take(1).for_each(|first| *first = UNWRITTEN);
        self.with(gpu, |this, encoder| {
            let Target { shown, whole, .. } = *this.drawn()?;
            Ok(encoder.context.download(shown, whole, pixels, whole.width)?)
        })?;
        if pixels.first() == Some(&UNWRITTEN) { self.release(gpu).and(Err(Error::Rejected)) } else { Ok(()) }
    }

    /// Replaces `rect` of the last frame with that part of `pixels`, a picture of the same size.
    pub fn overlay(&mut self, gpu: &mut dyn Control, rect: Rect, pixels: &[u32]) -> Result<(), Error> {
        self.with(gpu, |this, encoder| {
            let Target { shown, whole, .. } = *this.drawn()?;
            let rect = rect.clipped(whole.width, whole.height);
            if rect.is_empty() { Ok(()) } else { Ok(encoder.context.upload(shown, rect, pixels, whole.width)?) }
        })
    }

    /// Shows the last frame on the first output, straight from the host's copy.
    pub fn present(&mut self, gpu: &mut dyn Control) -> Result<(), Error> {
        self.with(gpu, |this, encoder| this.drawn()?.present(encoder))
    }

    /// Frees the host's copies of the meshes and textures whose words start at these addresses.
    pub fn forget(&mut self, gpu: &mut dyn Control, addresses: Range<usize>) -> Result<(), Error> {
        self.with(gpu, |this, encoder| this.evict(encoder, addresses))
    }

    /// Frees all that the host holds.
    pub fn release(&mut self, gpu: &mut dyn Control) -> Result<(), Error> {
        self.with(gpu, |this, encoder| {
            this.evict(encoder, 0..usize::MAX)?;
            this.target.take().map_or(Ok(()), |target| target.release(encoder))?;
            encoder.submit()?;
            this.born = None;
            Ok(encoder.context.destroy()?)
        })
    }

    fn with<R>(
        &mut self,
        gpu: &mut dyn Control,
        work: impl FnOnce(&mut Self, &mut Encoder) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.encode(gpu, &mut [0; FEW_COMMAND_WORDS], work)
    }

    /// Runs `work` with a context, which is made anew if the device has been reset.
    fn encode<R>(
        &mut self,
        gpu: &mut dyn Control,
        commands: &mut [u32],
        work: impl FnOnce(&mut Self, &mut Encoder) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let resets = gpu.resets();
        let mut encoder = Encoder::new(Context::new(gpu, CONTEXT), commands);
        if self.born != Some(resets) {
            self.start(&mut encoder, resets)?;
        }
        // Even after an error, what `bound` and `resident` have noted must reach the host.
        let result = work(self, &mut encoder);
        let submitted = encoder.submit();
        result.and_then(|value| Ok(submitted.map(|()| value)?))
    }

    fn start(&mut self, encoder: &mut Encoder, resets: u32) -> Result<(), Error> {
        self.resident.remove(0..usize::MAX, drop);
        self.target = None;
        encoder.context.create()?;
        self.bound = Bound::new(encoder)?;
        self.born = Some(resets);
        Ok(())
    }

    fn drawn(&mut self) -> Result<&mut Target, Error> {
        let no_frame = smalti_drivers::Error::Misuse("VirGL has drawn no frame since the device started");
        self.target.as_mut().ok_or(no_frame.into())
    }

    fn draw_all<'d>(
        &mut self,
        encoder: &mut Encoder,
        frame: &Frame,
        order: impl Iterator<Item = &'d Draw<'d>>,
        whole: Rect,
        scratch: &mut [[u32; 3]],
    ) -> Result<u64, Error> {
        if let Some(unfit) = self.target.take_if(|target| (target.whole, target.samples) != (whole, frame.samples)) {
            unfit.release(encoder)?;
        }
        let target = *self.target.insert(self.target.map_or_else(|| Target::new(encoder, whole, frame.samples), Ok)?);
        self.frame = self.frame.checked_add(1).unwrap_or(1);
        self.bound.loosen(encoder)?;
        encoder.clear(premultiplied(frame.background))?;

        let (picture, area) = (smalti_render::Rect::new(0, 0, whole.width, whole.height), within(whole, frame.scissor));
        let view_of = |rect: smalti_render::Rect| View::new(&frame.camera, aspect(rect.width, rect.height));
        let (whole_view, mut primitives) = (view_of(picture), 0);
        for draw in order {
            let (viewport, own_view) = (draw.state.viewport.unwrap_or(picture), draw.state.viewport.map(view_of));
            let scissor = within(within(area, draw.state.scissor), Some(viewport));
            let is_visible = !scissor.is_empty() && draw.mesh.primitive_count() != 0;
            let Some(material) = draw.material.as_standard().filter(|_| is_visible) else { continue };
            let copies = self.copies(encoder, draw, material, scratch)?;
            let placing =
                Placing { view: own_view.as_ref().unwrap_or(&whole_view), viewport, scissor, samples: frame.samples };
            self.bound.draw(encoder, (draw, material), copies, &placing)?;
            primitives += u64::from(draw.mesh.primitive_count());
        }
        if !area.is_empty() {
            target.resolve(encoder, area)?;
        }
        encoder.finish()?;
        Ok(primitives)
    }

    /// The host's copies of a draw's mesh and texture, uploaded now if need be.
    fn copies(
        &mut self,
        encoder: &mut Encoder,
        Draw { mesh, .. }: &Draw,
        material: &Standard,
        scratch: &mut [[u32; 3]],
    ) -> Result<(Copy3d, Option<Copy3d>), Error> {
        if !self.resident.has_room() {
            self.evict(encoder, 0..usize::MAX)?;
        }
        let longest_side = self.capabilities.max_texture_size;
        let texture = material.texture.as_ref().map(|texture| {
            self.resident.get_or_insert(texture.words(), || upload::texture(encoder, texture, longest_side)).copied()
        });
        let texture = texture.transpose()?;
        let copy = self.resident.get_or_insert(mesh.words(), || upload::mesh(encoder, mesh, scratch))?;
        if copy.written_in == 0 || (mesh.is_deformable() && copy.written_in != self.frame) {
            upload::vertices(encoder, mesh, copy)?;
            copy.written_in = self.frame;
        }
        Ok((*copy, texture))
    }

    fn evict(&mut self, encoder: &mut Encoder, addresses: Range<usize>) -> Result<(), Error> {
        self.bound.loosen(encoder)?;
        let mut result = encoder.submit().map_err(Error::from);
        self.resident.remove(addresses, |copy| result = result.and_then(|()| upload::release(encoder, copy)));
        result
    }
}

fn aspect(width: u32, height: u32) -> f32 {
    width as f32 / height as f32
}

/// The part of `area` that is also in `limit`, if there is one.
fn within(area: Rect, limit: Option<smalti_render::Rect>) -> Rect {
    let Some(limit) = limit else { return area };
    let span = |start: u32, len: u32, limit_start: i32, limit_len: u32| {
        let clamp = |edge: i64| edge.clamp(start.into(), (start + len).into()) as u32;
        let first = clamp(limit_start.into());
        (first, clamp(i64::from(limit_start) + i64::from(limit_len)) - first)
    };
    let ((x, width), (y, height)) =
        (span(area.x, area.width, limit.x, limit.width), span(area.y, area.height, limit.y, limit.height));
    Rect { x, y, width, height }
}
