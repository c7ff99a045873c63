//! What the virtio-gpu cases share.

use smalti_drivers::gpu::wire::{DetachBacking, FEATURE_VIRGL, Flush, Format, SetScanout, Transfer};
use smalti_drivers::gpu::{Gpu, Rect, Scanout};
use smalti_drivers::{Error, Kernel};
use smalti_service::Block;

use crate::outcome::{Outcome, Stop};
use crate::{Pattern, Suite};

/// Neither side is a multiple of eight, so a device that pads its rows is found out. All widths are multiples of four,
/// or QEMU would pad the rows of its PPM screenshots.
pub const WHOLE: Rect = Rect::sized(148, 100);
pub const FRAME_BYTES: usize = (WHOLE.width * WHOLE.height * 4) as usize;

/// After so many cases in a row have timed out, the rest are not worth waiting for.
const MOST_TIMEOUTS: u32 = 3;
/// A few of QEMU's refreshes of its window.
const SETTLING_NS: u64 = 100_000_000;

/// A device, and what the current case has made on it.
pub struct Rig<'a, K: Kernel> {
    pub suite: &'a Suite<'a>,
    pub scanout: Scanout<K>,
    resources: heapless::Vec<u32, 8>,
    backings: heapless::Vec<Block<'a, u8>, 8>,
    /// One bit for each output that is on.
    outputs: u32,
    timeouts: u32,
    seed: u32,
}

/// A resource, and the number of its backing in the rig.
#[derive(Clone, Copy)]
pub struct Picture {
    pub resource: u32,
    pub backing: usize,
    pub pattern: Pattern,
}

impl<'a, K: Kernel> Rig<'a, K> {
    pub fn new(suite: &'a Suite<'a>, scanout: Scanout<K>) -> Self {
        let (resources, backings) = Default::default();
        Self { suite, scanout, resources, backings, outputs: 0, timeouts: 0, seed: 0 }
    }

    /// Runs a case and clears up after it without a reset, so that a faulty reset fails only the cases that test it.
    pub fn case(&mut self, name: &str, section: &str, run: impl Fn(&mut Self) -> Outcome) {
        self.run_case(name, section, &run);
    }

    fn run_case(&mut self, name: &str, section: &str, run: &dyn Fn(&mut Self) -> Outcome) {
        let suite = self.suite;
        suite.case(name, section, &mut || {
            if self.timeouts == MOST_TIMEOUTS {
                return Err(Stop::Skipped("the device has stopped answering"));
            }
            let outcome = run(self);
            self.timeouts = if let Err(Stop::TimedOut) = outcome { self.timeouts + 1 } else { 0 };
            if self.timeouts > 0 || self.clear_up().is_err() {
                self.gpu().reset().ok();
            }
            (self.resources, self.backings, self.outputs) = Default::default();
            outcome
        });
    }

    pub fn gpu(&mut self) -> &mut Gpu<K> {
        self.scanout.gpu()
    }

    /// A pattern that no output has shown, nor its patch.
    pub fn new_pattern(&mut self) -> Pattern {
        self.seed += 2;
        Pattern::new(self.seed, WHOLE.width, WHOLE.height)
    }

    /// A resource that lasts until the end of the case.
    pub fn create(&mut self, format: Format, size: Rect) -> Outcome<u32> {
        let resource = self.gpu().create_resource(format, size.width, size.height)?;
        Ok(self.adopt(resource))
    }

    /// Has a resource destroyed at the end of the case, if it exists then.
    pub fn adopt(&mut self, resource: u32) -> u32 {
        self.resources.push(resource).expect("a case makes few resources");
        resource
    }

    /// Black memory that lasts until the end of the case. Returns its number.
    pub fn reserve(&mut self, bytes: usize) -> Outcome<usize> {
        let block = self.suite.memory.filled(bytes, 0)?;
        assert!(self.backings.push(block).is_ok(), "a case makes few backings");
        Ok(self.backings.len() - 1)
    }

    pub fn backing(&mut self, backing: usize) -> &mut [u8] {
        &mut self.backings[backing]
    }

    pub fn attach(&mut self, resource: u32, backing: usize) -> Outcome {
        let entry = Gpu::<K>::memory_entry(self.backing(backing))?;
        Ok(self.gpu().attach_backing(resource, &[entry])?)
    }

    pub fn detach(&mut self, resource: u32) -> Outcome {
        Ok(self.gpu().call_fenced(&DetachBacking { resource, padding: 0 })?)
    }

    /// A resource with a pattern in its backing and on the host.
    pub fn upload(&mut self, format: Format, pattern: Pattern) -> Outcome<Picture> {
        let Rect { width, height, .. } = pattern.window;
        let (resource, backing) = (self.create(format, pattern.window)?, self.reserve((width * height * 4) as usize)?);
        paint(self.backing(backing), format, pattern);
        self.attach(resource, backing)?;
        self.transfer(resource, pattern.window, 0)?;
        Ok(Picture { resource, backing, pattern })
    }

    /// A new pattern, uploaded in the usual format and size.
    pub fn picture(&mut self) -> Outcome<Picture> {
        let pattern = self.new_pattern();
        self.upload(Format::Bgrx, pattern)
    }

    pub fn transfer(&mut self, resource: u32, rect: Rect, offset: usize) -> Outcome {
        Ok(self.gpu().call_fenced(&Transfer { rect, offset: offset as u64, resource, padding: 0 })?)
    }

    pub fn flush(&mut self, resource: u32, rect: Rect) -> Outcome {
        Ok(self.gpu().call_fenced(&Flush { rect, resource, padding: 0 })?)
    }

    /// Sets an output to part of a resource. It flushes twice, so that a lost first flush fails one case and not all.
    pub fn show(&mut self, scanout: u32, resource: u32, rect: Rect) -> Outcome {
        self.show_with_one_flush(scanout, resource, rect)?;
        self.flush(resource, rect)
    }

    pub fn show_with_one_flush(&mut self, scanout: u32, resource: u32, rect: Rect) -> Outcome {
        self.outputs |= 1 << scanout;
        self.gpu().call(&SetScanout { rect, scanout, resource })?;
        self.flush(resource, rect)
    }

    pub fn switch_off(&mut self, scanout: u32) -> Result<(), Error> {
        self.switch_off_at_once(scanout).inspect(|()| self.settle())
    }

    /// Lets a GL device's window see that an output is off, so that missing it fails one case and not most.
    pub fn settle(&mut self) {
        if self.suite.options.pixels && self.gpu().has_feature(FEATURE_VIRGL) {
            self.suite.sleep(SETTLING_NS * u64::from(self.suite.options.stretch.get()));
        }
    }

    pub fn switch_off_at_once(&mut self, scanout: u32) -> Result<(), Error> {
        self.outputs &= !(1 << scanout);
        self.gpu().call_fenced(&SetScanout { scanout, ..SetScanout::default() })
    }

    pub fn require_two_outputs(&mut self) -> Outcome {
        if self.gpu().scanout_count()? < 2 { Err(Stop::Skipped("the device has one output")) } else { Ok(()) }
    }

    fn clear_up(&mut self) -> Result<(), Error> {
        let ignore_refusal = |result| if let Err(Error::Refused { .. }) = result { Ok(()) } else { result };
        while self.outputs != 0 {
            ignore_refusal(self.switch_off(self.outputs.trailing_zeros()))?;
        }
        while let Some(resource) = self.resources.pop() {
            ignore_refusal(self.gpu().destroy_resource(resource))?;
        }
        Ok(())
    }
}

/// Writes a pattern's pixels, opaque, at the start of `bytes`.
pub fn paint(bytes: &mut [u8], format: Format, pattern: Pattern) {
    for (pixel, [red, green, blue]) in bytes.as_chunks_mut().0.iter_mut().zip(pattern.pixels()) {
        *pixel = match format {
            Format::Bgra | Format::Bgrx => [blue, green, red, 0xff],
            Format::Argb | Format::Xrgb => [0xff, red, green, blue],
            Format::Rgba | Format::Rgbx => [red, green, blue, 0xff],
            Format::Abgr | Format::Xbgr => [0xff, blue, green, red],
        };
    }
}

/// Every format, with the name of its pixel case.
pub const FORMATS: [(Format, &str); 8] = [
    (Format::Bgra, "pixels/format-bgra"),
    (Format::Bgrx, "pixels/format-bgrx"),
    (Format::Argb, "pixels/format-argb"),
    (Format::Xrgb, "pixels/format-xrgb"),
    (Format::Rgba, "pixels/format-rgba"),
    (Format::Rgbx, "pixels/format-rgbx"),
    (Format::Abgr, "pixels/format-abgr"),
    (Format::Xbgr, "pixels/format-xbgr"),
];
