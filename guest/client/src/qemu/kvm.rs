//! Finding out whether KVM works. `/dev/kvm` can open and then fail at the guest's first vector instruction, so only a
//! guest that is ready is proof.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use super::{Arch, Board, Error, Launch, Qemu, command};

/// How long KVM may take to reach the guest's first line.
const PATIENCE: Duration = Duration::from_secs(5);

fn is_native(board: &Board) -> bool {
    cfg!(all(target_os = "linux", target_arch = "x86_64")) && board.arch == Arch::X86_64
}

/// A file whose presence says that KVM has failed since this computer booted, which spares later launches the try.
fn failure_note() -> Option<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")))?;
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(cache.join("smalti").join(format!("kvm-failed-{}", boot.trim())))
}

pub fn is_worth_trying(board: &Board) -> bool {
    is_native(board)
        && fs::File::options().write(true).open("/dev/kvm").is_ok()
        && !failure_note().is_some_and(|note| note.exists())
}

pub fn start(launch: &Launch<'_>) -> Result<Qemu, Error> {
    if !is_native(launch.board) {
        return Err(Error::Unsupported(format!("KVM cannot run {} on this computer", launch.board.name)));
    }
    let qemu = command::start(launch, true)?;
    let error = match qemu.wait_until_ready(PATIENCE) {
        Ok(()) | Err(Error::Fatal(_)) => return Ok(qemu),
        Err(error) => error,
    };
    // A busy computer or a bad option is not held against KVM. A note that cannot be written only costs time.
    if let Some(note) = failure_note().filter(|_| qemu.log().lines().any(is_failure)) {
        _ = note.parent().map(fs::create_dir_all);
        _ = fs::write(note, "");
    }
    Err(Error::Unsupported(format!("KVM does not work here: {error}")))
}

/// Whether this message of QEMU's is one after which it pauses for ever.
pub fn is_failure(message: &str) -> bool {
    message.starts_with("KVM internal error") || message.starts_with("KVM: entry failed")
}
