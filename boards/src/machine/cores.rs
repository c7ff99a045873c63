//! Starting cores, and putting them to sleep.
//!
//! Cores number themselves as they arrive, so the numbers are dense whatever the hardware ids, and whoever is missing.

use core::ops::Range;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicUsize};

use super::{BootCell, arch, console, core_index, emulator, now_ns, virtio};
use crate::MAX_CORES;

/// How long to wait for the next core to arrive. Generous, because 64 emulated cores may share two real ones.
const START_PATIENCE_NS: u64 = 3_000_000_000;
/// How long a device may go unnoticed where its interrupt does not arrive.
const POLL_NS: u64 = 50_000_000;

/// In [`NEXT_CORE`], tells an arriving core to halt.
pub const CLOSED: u32 = 1 << 30;
/// The number that the next core to arrive takes; 0 while it must wait. Not in `.bss`, since a core may arrive before
/// that is cleared.
#[unsafe(link_section = ".data")]
pub static NEXT_CORE: AtomicU32 = AtomicU32::new(0);

const AWAKE: u32 = 0;
const ASLEEP: u32 = 1;
const WOKEN: u32 = 2;

#[repr(align(64))]
struct Core {
    hardware_id: AtomicU32,
    state: AtomicU32,
}

static CORES: [Core; MAX_CORES] =
    [const { Core { hardware_id: AtomicU32::new(0), state: AtomicU32::new(AWAKE) } }; MAX_CORES];
static RUNNING: AtomicUsize = AtomicUsize::new(1);
static FREE_RAM: BootCell<Range<u64>> = BootCell::new(0..0);

/// How many cores run. [`core_index`] is always below it.
pub fn core_count() -> usize {
    RUNNING.load(Acquire)
}

/// Starts the cores with these ids, and returns the ids of those that did not arrive.
///
/// # Safety
///
/// Call it once, with `free_ram` and a stack for each core mapped.
pub unsafe fn start_others(ids: &[u32], free_ram: Range<u64>) -> impl Iterator<Item = u32> {
    // SAFETY: no other core is past the entry code yet.
    unsafe { FREE_RAM.set(free_ram) };
    CORES[0].hardware_id.store(arch::hardware_id(), Relaxed);
    NEXT_CORE.store(1, Release);
    // SAFETY: the caller's promise.
    let expected = 1 + unsafe { arch::start_cores(ids) };
    emulator::grow_tlb(FREE_RAM.get());
    let (mut arrived, mut deadline) = (1, now_ns() + START_PATIENCE_NS);
    while arrived < expected && now_ns() < deadline {
        sleep(Some(deadline), false);
        if core_count() > arrived {
            (arrived, deadline) = (core_count(), now_ns() + START_PATIENCE_NS);
        }
    }
    let admitted = (NEXT_CORE.swap(CLOSED, AcqRel) as usize).min(MAX_CORES);
    while core_count() < admitted {
        park();
    }
    let running = &CORES[..core_count()];
    ids.iter().copied().filter(|&id| running.iter().all(|core| core.hardware_id.load(Relaxed) != id))
}

/// Where every core but the first goes once its paging, traps and vector state are set up.
pub fn run_other() -> ! {
    CORES[core_index()].hardware_id.store(arch::hardware_id(), Relaxed);
    emulator::grow_tlb(FREE_RAM.get());
    RUNNING.fetch_add(1, Release);
    unpark(0);
    super::smalti_other_core()
}

/// Sleeps until [`unpark`], or returns at once if that came first. May return for no reason.
pub fn park() {
    sleep(None, false);
}

/// Wakes a core, or makes its next sleep return at once. Only a core that is asleep costs an interrupt.
pub fn unpark(core: usize) {
    if CORES[core].state.swap(WOKEN, AcqRel) == ASLEEP {
        arch::interrupt(CORES[core].hardware_id.load(Relaxed));
    }
}

/// Sleeps until the deadline or [`unpark`], or on core 0 until a device has news. May return for no reason.
///
/// Interrupts are acknowledged here, so drivers only poll their rings.
pub fn wait_for_device(deadline_ns: u64) {
    let deadline_ns = deadline_ns.min(now_ns() + POLL_NS);
    if core_index() != 0 {
        return sleep(Some(deadline_ns), false);
    }
    // With every line low, the next event is sure to raise one.
    if !virtio::acknowledge_interrupts() {
        console::sleep_until_input(|| sleep(Some(deadline_ns), true));
        virtio::acknowledge_interrupts();
    }
    arch::end_device_interrupts();
}

fn sleep(deadline_ns: Option<u64>, wakes_for_devices: bool) {
    let state = &CORES[core_index()].state;
    if state.compare_exchange(AWAKE, ASLEEP, AcqRel, Acquire).is_ok() {
        arch::halt(deadline_ns, wakes_for_devices);
    }
    state.swap(AWAKE, AcqRel);
}
