//! Decides from the kernel's arguments what the guest does.

use crate::{Arguments, Boot, Memory, Platform};

/// Does what the kernel's arguments ask, and ends the guest. Call it on one core, with the others serving the queue.
pub fn run<P: Platform>(platform: &P, boot: Boot<'_>) -> ! {
    let arguments = Arguments(boot.arguments);
    let memory = Memory::new(boot.memory);
    let (cores, mebibytes) = (platform.executor().workers(), memory.total_bytes() >> 20);
    platform.print(format_args!("smalti: {cores} cores, {mebibytes} MiB free, arguments {:?}\n", arguments.0));
    platform.exit(false)
}
