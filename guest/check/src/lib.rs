//! The guest's self-test, which is also a test of the machine under it: cores, timer, golden frames and virtio-gpu.
//!
//! It prints TAP. What a specification requires can fail, what it leaves open is printed as an observation, and what
//! the machine does not offer is skipped.

#![no_std]
#![warn(missing_docs)]

/// Fails the case, with a formatted reason, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        if !$condition {
            return Err($crate::outcome::Stop::failed(format_args!($($reason)+)));
        }
    };
}

mod cores;
pub mod golden;
mod gpu;
mod options;
mod outcome;
mod pattern;
mod prompt;
mod suite;
mod timer;

pub use options::Options;
pub use pattern::Pattern;
pub use prompt::{Answer, Prompt, Source};
use smalti_drivers::virtio_drivers::transport::DeviceType;
use smalti_service::{Arguments, Boot, Memory, Platform};
pub use suite::{Suite, TAP_HEADER};

/// Runs the cases that the kernel's arguments ask for, and ends the guest with the verdict.
///
/// `cores_listed` is how many usable cores the firmware describes, whether they started or not.
pub fn run<P: Platform>(platform: &P, boot: Boot<'_>, cores_listed: usize) -> ! {
    let memory = Memory::new(boot.memory);
    let report = |text: core::fmt::Arguments<'_>| platform.report(text);
    let options = Options::parse(Arguments(boot.arguments)).unwrap_or_else(|key| {
        platform.report(format_args!("{TAP_HEADER}\nBail out! {key} takes a whole number above zero\n"));
        platform.exit(false)
    });
    let suite = Suite::start(platform, &report, &memory, options);
    suite.check_machine(cores_listed);
    match platform.open_virtio(DeviceType::GPU, 0) {
        Some(transport) => suite.check_gpu::<P::Hal, _>(transport),
        None => suite.skip_gpu(),
    }
    platform.exit(suite.finish())
}
