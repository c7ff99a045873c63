//! Showing frames and a cursor on the first output.

use bytemuck::cast_slice;

use super::wire::{
    CURSOR_SIDE, Cursor, DetachBacking, Flush, Format, MOVE_CURSOR, MemoryEntry, SetScanout, Transfer, UPDATE_CURSOR,
};
use super::{Gpu, Rect, Request, Ticket};
use crate::ring::Pages;
use crate::{Error, Kernel};

const CURSOR_PIXELS: usize = (CURSOR_SIDE * CURSOR_SIDE) as usize;
/// QEMU refuses to show a picture with a shorter side.
const SMALLEST_SHOWN: u32 = 16;

/// The caller's frames.
#[derive(Clone, Copy)]
struct Frames {
    width: u32,
    height: u32,
    count: usize,
    backing: MemoryEntry,
}

/// What the device has been told, all of which a reset wipes.
#[derive(Default)]
struct OnDevice {
    resets: u32,
    picture: Option<u32>,
    is_shown: bool,
    /// An earlier picture, with no backing, that stays on the output until another takes its place.
    retired: Option<u32>,
    /// Whether the picture may differ from the last frame presented.
    is_stale: bool,
    cursor: Option<u32>,
    is_cursor_set: bool,
}

/// Shows frames of `0x00RRGGBB` pixels on a [`Gpu`]'s first output, while the caller draws the next.
///
/// All frames are one resource's backing, and each transfer picks one by its offset. So there is no flip, and every
/// transfer starts at (0, 0), where QEMU and crosvm agree on what the offset means. After an error, the next
/// [`present`](Self::present) sets up again whatever the device has lost.
pub struct Scanout<K: Kernel> {
    gpu: Gpu<K>,
    frames: Option<Frames>,
    on_device: OnDevice,
    unfinished: heapless::Deque<Ticket, 4>,
    preferred_size: Option<(u32, u32)>,
    cursor: Cursor,
    cursor_image: Option<Pages<K::Hal>>,
}

impl<K: Kernel> Scanout<K> {
    /// Takes over a device. It shows nothing until frames are attached and presented.
    pub fn new(gpu: Gpu<K>) -> Self {
        Self {
            gpu,
            frames: None,
            on_device: OnDevice::default(),
            unfinished: heapless::Deque::new(),
            preferred_size: None,
            cursor: Cursor::default(),
            cursor_image: None,
        }
    }

    /// The device, for other commands. Take resource ids from [`Gpu::next_resource`].
    pub fn gpu(&mut self) -> &mut Gpu<K> {
        &mut self.gpu
    }

    /// The width and height that fill the screen or window now. Cheap enough to ask every frame.
    pub fn preferred_size(&mut self) -> Result<(u32, u32), Error> {
        let has_changed = self.gpu.take_display_event()?;
        let known = self.preferred_size.take().filter(|_| !has_changed);
        Ok(*self.preferred_size.insert(known.map_or_else(|| self.gpu.preferred_size(), Ok)?))
    }

    /// Gets ready to show the frames that lie end to end in `pixels`, in place of any before.
    ///
    /// The device reads them where they lie, so keep them there until [`detach`](Self::detach). A picture with a side
    /// under 16 pixels is transferred and flushed, but not shown.
    pub fn attach(&mut self, width: u32, height: u32, pixels: &[u32]) -> Result<(), Error> {
        self.detach()?;
        let count = pixels.len().checked_div((width as usize).saturating_mul(height as usize)).unwrap_or(0);
        if count == 0 {
            return Err(Error::Misuse("the pixels hold no whole frame"));
        }
        let frames = Frames { width, height, count, backing: Gpu::<K>::memory_entry(cast_slice(pixels))? };
        self.picture(frames)?;
        self.frames = Some(frames);
        Ok(())
    }

    /// Takes the frames away from the device, which is done with them even after an error.
    ///
    /// The last picture stays on the screen until the next is presented. Switching the output off in between would
    /// flicker, and can leave the window of QEMU's GL device black for good.
    pub fn detach(&mut self) -> Result<(), Error> {
        self.frames = None;
        let finished = self.finish();
        self.notice_reset();
        let Some(resource) = self.on_device.picture.take() else { return finished };
        let released = if core::mem::take(&mut self.on_device.is_shown) {
            self.on_device.retired = Some(resource);
            self.gpu.call_fenced(&DetachBacking { resource, padding: 0 })
        } else {
            self.gpu.destroy_resource(resource)
        };
        if released.is_err() {
            self.gpu.reset()?;
        }
        finished
    }

    /// Detaches the frames, switches the output off, and frees the host's copy of the picture.
    pub fn switch_off(&mut self) -> Result<(), Error> {
        self.detach()?;
        self.hide_retired()
    }

    /// Waits for the frame before, then starts to show frame number `frame`, which differs from it only in `damage`.
    ///
    /// Leave that frame unchanged until the next call of this function or of [`finish`](Self::finish) has returned.
    pub fn present(&mut self, frame: usize, damage: Rect) -> Result<(), Error> {
        let frames = self.frames.filter(|frames| frame < frames.count);
        let frames @ Frames { width, height, .. } = frames.ok_or(Error::Misuse("no such frame is attached"))?;
        self.finish()?;
        let resource = self.picture(frames)?;
        self.restore_cursor()?;
        let whole = Rect::sized(width, height);
        let damage = if self.on_device.is_stale { whole } else { damage.clipped(width, height) };
        if damage.is_empty() {
            return Ok(());
        }
        self.on_device.is_stale = true;
        // Whole rows are a single copy on the host.
        let rows = Rect::sized(width, damage.y + damage.height);
        let offset = frame as u64 * u64::from(width) * u64::from(height) * 4;
        self.queue(&Transfer { rect: rows, offset, resource, padding: 0 })?;
        if !self.on_device.is_shown && width.min(height) >= SMALLEST_SHOWN {
            self.queue(&SetScanout { rect: whole, scanout: 0, resource })?;
            // QEMU's GL device can leave the window black at the first flush of a new scanout.
            self.queue(&Flush { rect: whole, resource, padding: 0 })?;
            self.on_device.is_shown = true;
        }
        self.queue(&Flush { rect: damage, resource, padding: 0 })?;
        self.gpu.kick();
        self.on_device.is_stale = false;
        Ok(())
    }

    /// Waits until the last frame presented has been transferred and flushed.
    pub fn finish(&mut self) -> Result<(), Error> {
        let mut result = Ok(());
        while let Some(ticket) = self.unfinished.pop_front() {
            result = result.and(self.gpu.finish(ticket).map(drop));
        }
        result.inspect_err(|_| self.redraw())?;
        self.notice_reset();
        let is_replaced = self.on_device.is_shown;
        self.on_device.retired.take_if(|_| is_replaced).map_or(Ok(()), |retired| self.gpu.destroy_resource(retired))
    }

    /// Makes the next [`present`](Self::present) take the output back and send the whole frame, as is needed after
    /// other commands have changed the scanout.
    pub fn redraw(&mut self) {
        (self.on_device.is_shown, self.on_device.is_stale) = (false, true);
    }

    /// Gives the hardware cursor an image of 64 by 64 `0xAARRGGBB` pixels with its tip at `hot`, or hides it.
    pub fn set_cursor(&mut self, image: Option<&[u32; CURSOR_PIXELS]>, hot: (u32, u32)) -> Result<(), Error> {
        self.notice_reset();
        self.on_device.is_cursor_set = false;
        self.cursor.hot = hot.into();
        let Some(image) = image else {
            self.cursor_image = None;
            self.cursor.resource = 0;
            self.gpu.send_cursor(UPDATE_CURSOR, &self.cursor)?;
            return self.free_cursor();
        };
        let copy = self.cursor_image.take().map_or_else(|| Pages::new(size_of_val(image)), Ok)?;
        self.cursor_image.insert(copy).bytes().copy_from_slice(cast_slice(image));
        self.restore_cursor()
    }

    /// Puts the cursor's tip at a pixel.
    pub fn move_cursor(&mut self, x: u32, y: u32) -> Result<(), Error> {
        (self.cursor.x, self.cursor.y) = (x, y);
        self.restore_cursor()?;
        self.gpu.send_cursor(MOVE_CURSOR, &self.cursor)
    }

    fn notice_reset(&mut self) {
        if self.on_device.resets != self.gpu.resets() {
            self.on_device = OnDevice { resets: self.gpu.resets(), ..OnDevice::default() };
        }
    }

    /// The resource that holds the picture, made now if the device has none.
    fn picture(&mut self, frames: Frames) -> Result<u32, Error> {
        self.notice_reset();
        if let Some(picture) = self.on_device.picture {
            return Ok(picture);
        }
        let size = (frames.width, frames.height);
        let picture = match self.backed_resource(Format::Bgrx, size, frames.backing) {
            // The host may have room for only one.
            Err(Error::Refused { .. }) if self.on_device.retired.is_some() => {
                self.hide_retired()?;
                self.backed_resource(Format::Bgrx, size, frames.backing)
            }
            made => made,
        }?;
        self.redraw();
        Ok(*self.on_device.picture.insert(picture))
    }

    fn hide_retired(&mut self) -> Result<(), Error> {
        self.notice_reset();
        let Some(retired) = self.on_device.retired.take() else { return Ok(()) };
        // Some devices refuse to destroy what they are showing.
        self.gpu.call(&SetScanout::default())?;
        self.gpu.destroy_resource(retired)
    }

    fn backed_resource(&mut self, format: Format, size: (u32, u32), backing: MemoryEntry) -> Result<u32, Error> {
        let resource = self.gpu.create_resource(format, size.0, size.1)?;
        let attached = self.gpu.attach_backing(resource, &[backing]);
        if let Err(Error::Refused { .. }) = attached {
            self.gpu.destroy_resource(resource)?;
        }
        attached.map(|()| resource)
    }

    fn queue<'a>(&mut self, request: impl Into<Request<'a>>) -> Result<(), Error> {
        let fence = self.gpu.next_fence();
        let ticket = self.gpu.submit(request.into().fenced(fence))?;
        self.unfinished.push_back(ticket).map_err(|_| Error::Busy)
    }

    /// Sends the cursor's image, if there is one that the device lacks.
    fn restore_cursor(&mut self) -> Result<(), Error> {
        self.notice_reset();
        let Some(image) = self.cursor_image.as_mut().filter(|_| !self.on_device.is_cursor_set) else { return Ok(()) };
        let backing = Gpu::<K>::memory_entry(image.bytes())?;
        let resource = match self.on_device.cursor {
            Some(resource) => resource,
            None => self.backed_resource(Format::Bgra, (CURSOR_SIDE, CURSOR_SIDE), backing)?,
        };
        (self.on_device.cursor, self.cursor.resource) = (Some(resource), resource);
        let rect = Rect::sized(CURSOR_SIDE, CURSOR_SIDE);
        self.gpu.call_fenced(&Transfer { rect, offset: 0, resource, padding: 0 })?;
        self.gpu.send_cursor(UPDATE_CURSOR, &self.cursor)?;
        self.on_device.is_cursor_set = true;
        Ok(())
    }

    fn free_cursor(&mut self) -> Result<(), Error> {
        let Some(resource) = self.on_device.cursor.take() else { return Ok(()) };
        self.gpu.finish_cursor()?;
        self.gpu.destroy_resource(resource)
    }
}
