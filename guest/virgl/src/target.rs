//! The pictures on the host that frames are drawn in and shown from.

use smalti_drivers::gpu::Rect;
use smalti_drivers::gpu::virgl::{Encoder, Format, Object, Resource, Texels};
use smalti_render::Samples;

use crate::{Error, handle};

/// QEMU's plain device refuses to show a picture with a shorter side, and newer versions of its GL device do too.
const SMALLEST_SHOWN: u32 = 16;

/// A frame is drawn in `color` and then copied to `shown`, so that a display never sees half of one.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub whole: Rect,
    pub samples: Samples,
    pub shown: u32,
    color: u32,
    depth: u32,
    is_on_screen: bool,
}

impl Target {
    /// Makes the pictures, and has the context draw in them.
    pub fn new(encoder: &mut Encoder, whole: Rect, samples: Samples) -> Result<Self, Error> {
        let (count, texels) =
            (samples.count() as u32, |format| Texels { width: whole.width, height: whole.height, format });
        let shown = encoder.context.create_resource(Resource::Color(texels(Format::Bgra), 1))?;
        let color = encoder.context.create_resource(Resource::Color(texels(Format::Bgra), count))?;
        let depth = encoder.context.create_resource(Resource::Depth(texels(Format::Depth), count))?;
        encoder.create_surface(handle::COLOR_SURFACE, color, Format::Bgra)?;
        encoder.create_surface(handle::DEPTH_SURFACE, depth, Format::Depth)?;
        encoder.set_framebuffer(handle::COLOR_SURFACE, handle::DEPTH_SURFACE)?;
        Ok(Self { whole, samples, shown, color, depth, is_on_screen: false })
    }

    /// Copies part of what was drawn to the shown picture.
    pub fn resolve(&self, encoder: &mut Encoder, rect: Rect) -> Result<(), Error> {
        Ok(encoder.resolve(self.color, self.shown, Format::Bgra, rect)?)
    }

    /// Puts the shown picture on the first output.
    pub fn present(&mut self, encoder: &mut Encoder) -> Result<(), Error> {
        if !self.is_on_screen && self.whole.width.min(self.whole.height) >= SMALLEST_SHOWN {
            encoder.context.set_scanout(self.shown, self.whole)?;
            self.is_on_screen = true;
            // QEMU's SDL window stays black after the first flush at a new size.
            encoder.context.flush(self.shown, self.whole)?;
        }
        Ok(encoder.context.flush(self.shown, self.whole)?)
    }

    pub fn release(self, encoder: &mut Encoder) -> Result<(), Error> {
        encoder.destroy(Object::Surface, handle::COLOR_SURFACE)?;
        encoder.destroy(Object::Surface, handle::DEPTH_SURFACE)?;
        encoder.submit()?;
        let context = &mut encoder.context;
        context.destroy_resource(self.color)?;
        context.destroy_resource(self.depth)?;
        // Switching the output off and soon on again can leave QEMU's window black for good. So it is switched off only
        // for a device that refuses to destroy what it shows.
        match context.destroy_resource(self.shown) {
            Err(smalti_drivers::Error::Refused { .. }) if self.is_on_screen => {
                context.set_scanout(0, Rect::default())?;
                Ok(context.destroy_resource(self.shown)?)
            }
            destroyed => Ok(destroyed?),
        }
    }
}
