//! virtio-gpu. Each case names the section of the virtio specification, version 1.2, that it rests on.

mod commands;
mod errors;
mod frames;
mod limits;
mod pixels;
mod rig;

use core::marker::PhantomData;

use rig::Rig;
use smalti_drivers::Kernel;
use smalti_drivers::gpu::{Gpu, Scanout};
use smalti_drivers::virtio_drivers::Hal;
use smalti_drivers::virtio_drivers::transport::Transport;

use crate::Suite;
use crate::outcome::Stop;

const START: &str = "gpu/start";

/// The machine, as a kernel that has the suite's patience.
struct Timed<'a, H, T>(&'a Suite<'a>, PhantomData<(H, T)>);

impl<H: Hal, T: Transport> Kernel for Timed<'_, H, T> {
    type Hal = H;
    type Transport = T;

    fn now_ns(&self) -> u64 {
        self.0.machine.now_ns()
    }

    fn rest(&self, deadline_ns: u64) {
        self.0.machine.sleep_until(deadline_ns);
    }

    fn timeout_ns(&self) -> u64 {
        self.0.patience_ns()
    }
}

impl<'a> Suite<'a> {
    /// Runs the cases for the virtio-gpu device behind `transport`.
    pub fn check_gpu<H: Hal, T: Transport>(&'a self, transport: T) {
        match Gpu::new(Timed::<H, T>(self, PhantomData), transport) {
            Ok(gpu) => {
                self.case(START, "3.1", &mut || Ok(()));
                let mut rig = Rig::new(self, Scanout::new(gpu));
                commands::check(&mut rig);
                errors::check(&mut rig);
                pixels::check(&mut rig);
                frames::check(&mut rig);
                // Last, because a device that fails these may not recover.
                limits::check(&mut rig);
            }
            Err(error) => self.always(START, "3.1", Err(error.into())),
        }
    }

    /// Says that there is no virtio-gpu device. That is a failure only if someone is waiting to see pictures.
    pub fn skip_gpu(&self) {
        const REASON: &str = "no virtio-gpu device was found";
        if self.options.pixels {
            self.always(START, "3.1", Err(Stop::failed(REASON)));
        } else {
            self.case(START, "3.1", &mut || Err(Stop::Skipped(REASON)));
        }
    }
}
