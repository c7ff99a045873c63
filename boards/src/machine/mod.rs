//! The code that runs on the bare machine.
//!
//! An architecture's entry code relocates the kernel, fills an [`Inventory`] and calls `boot`, which is the same
//! everywhere: it divides memory, fixes the page tables, starts the other cores and enters the kernel that
//! [`entry!`](crate::entry) names.

#[cfg_attr(target_arch = "riscv64", path = "riscv64/mod.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64/mod.rs")]
mod arch;
pub mod console;
mod cores;
mod dma;
mod emulator;
mod layout;
mod mmio;
mod paging;
mod pci;
mod uart;
mod virtio;

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::slice;

pub use arch::{core_index, exit, is_emulated, now_ns};
pub use cores::{core_count, park, unpark, wait_for_device};
pub use dma::Dma;
pub use virtio::open_virtio;

use self::paging::{Access, PageTables};
use crate::inventory::{Framebuffer, Inventory, PAGE, length};
use crate::{MAX_CORES, READY_PREFIX};

/// The least free RAM worth starting with.
const MIN_FREE_BYTES: u64 = 1 << 20;
/// RAM beyond this is left unused, which bounds the page tables.
const MAX_FREE_BYTES: u64 = 64 << 30;

/// What the first core is handed.
pub struct Handover {
    /// The kernel arguments: the boot loader's, or else the image's own.
    pub arguments: &'static str,
    /// The largest run of free RAM, not cleared. Like all memory it is mapped one to one.
    pub memory: &'static mut [u8],
    /// The initrd, or else the scene inside the image, on a page boundary; empty if there is neither.
    pub scene: &'static [u8],
    /// How many usable cores the firmware describes, whether they started or not.
    pub cores_listed: usize,
    /// Whether all of them have RISC-V's extensions Zba and Zbb.
    pub has_zbb: bool,
    /// The firmware's screen.
    pub framebuffer: Option<(Framebuffer, &'static mut [u8])>,
}

/// Names the kernel's two entry points: `fn(Handover) -> !` for core 0, and `fn() -> !` for each other core.
#[macro_export]
macro_rules! entry {
    ($first:path, $other:path) => {
        #[allow(unsafe_code)]
        const _: () = {
            #[unsafe(no_mangle)]
            fn smalti_first_core(handover: $crate::machine::Handover) -> ! {
                $first(handover)
            }

            #[unsafe(no_mangle)]
            fn smalti_other_core() -> ! {
                $other()
            }
        };
    };
}

// SAFETY: `entry!` defines these with the same signatures.
unsafe extern "Rust" {
    safe fn smalti_first_core(handover: Handover) -> !;
    safe fn smalti_other_core() -> !;
}

/// A value that the first core sets while it is alone.
struct BootCell<T>(UnsafeCell<T>);

// SAFETY: once there is a second core the value is only read.
unsafe impl<T: Sync> Sync for BootCell<T> {}

impl<T> BootCell<T> {
    const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// # Safety
    ///
    /// No other core may have started, and no reference from `get` may be alive.
    unsafe fn set(&self, value: T) {
        // SAFETY: the caller has the only access.
        unsafe { *self.0.get() = value }
    }

    fn get(&self) -> &T {
        // SAFETY: `set` is never called while this reference lives.
        unsafe { &*self.0.get() }
    }
}

/// Whole pages inside the kernel, for the `.uninit` section.
#[repr(C, align(4096))]
struct Pages<const BYTES: usize>(UnsafeCell<MaybeUninit<[u8; BYTES]>>);

// SAFETY: only its address is handed out; whoever writes through that answers for it.
unsafe impl<const BYTES: usize> Sync for Pages<BYTES> {}

impl<const BYTES: usize> Pages<BYTES> {
    const fn new() -> Self {
        Self(UnsafeCell::new(MaybeUninit::uninit()))
    }

    fn range(&self) -> Range<u64> {
        let start = self.0.get() as u64;
        start..start + BYTES as u64
    }
}

/// # Safety
///
/// The range must be mapped, and no other reference may cover it.
unsafe fn bytes_at(range: &Range<u64>) -> &'static mut [u8] {
    // SAFETY: the caller's promise.
    if range.is_empty() { &mut [] } else { unsafe { slice::from_raw_parts_mut(range.start as _, length(range) as _) } }
}

/// # Safety
///
/// Call it once, on the only running core, with an inventory that is true.
unsafe fn boot(inventory: &mut Inventory, arch: arch::Setup) -> ! {
    let (image, boot_id) = (layout::kernel().start..layout::scene().end, arch::hardware_id());
    inventory.cores.retain(|&id| id != boot_id);
    if inventory.arguments.trim().is_empty() {
        inventory.arguments = layout::default_arguments().try_into().unwrap_or_default();
    }
    let limit = inventory.arguments.split_whitespace().rev().find_map(|word| word.strip_prefix("cores=")?.parse().ok());
    inventory.cores.truncate(limit.unwrap_or(MAX_CORES).clamp(1, MAX_CORES) - 1);

    let mut free = inventory.largest_free_range(&image);
    free.end = free.end.min(free.start + MAX_FREE_BYTES);
    let stack_bytes = inventory.cores.len() as u64 * layout::OTHER_STACK_BYTES as u64;
    let inner_initrd = inventory.initrd.clone().filter(|initrd| initrd.start < free.end && free.start < initrd.end);
    let needed = stack_bytes + MIN_FREE_BYTES + inner_initrd.as_ref().map_or(0, length).next_multiple_of(PAGE);
    if length(&free) < needed {
        let (cores, needed, free) = (inventory.cores.len() + 1, needed.div_ceil(1 << 20), length(&free) >> 20);
        console::fatal(format_args!(
            "too little RAM: {cores} cores need {needed} MiB free to start, and {free} MiB is"
        ));
    }
    if let Some(initrd) = inner_initrd {
        // Loaders put it in the middle of RAM, where it would halve the largest free range.
        free.end -= length(&initrd).next_multiple_of(PAGE);
        // SAFETY: both places are RAM that nothing else uses, and still mapped one to one.
        unsafe { core::ptr::copy(initrd.start as *const u8, free.end as *mut u8, length(&initrd) as usize) };
        inventory.initrd = Some(free.end..free.end + length(&initrd));
    }
    let scene = inventory.initrd.clone().unwrap_or(layout::scene());
    let stacks = free.start..free.start + stack_bytes;
    free.start = stacks.end;

    // SAFETY: this core is alone, each range is what its access says, and the tables are complete when activated.
    unsafe {
        let mut tables = PageTables::new();
        layout::map_kernel_and_stacks(&mut tables, stacks);
        tables.map(free.clone(), Access::Data);
        tables.map(scene.clone(), Access::ReadOnly);
        if let Some(framebuffer) = &inventory.framebuffer {
            tables.map(framebuffer.range(), Access::Video);
        }
        if let Some(registers) = inventory.uart.and_then(uart::registers) {
            tables.map(registers, Access::Device);
        }
        virtio::discover(inventory, &mut tables);
        arch.activate(inventory, tables);
    }
    // SAFETY: no other core has started, and the stacks and the free RAM are mapped.
    let missing = unsafe { cores::start_others(&inventory.cores, free.clone()) };

    let (version, cores, mebibytes) = (env!("CARGO_PKG_VERSION"), core_count(), length(&free) >> 20);
    console::report(format_args!(
        "{READY_PREFIX}{version}: cores {cores}, boot core id {boot_id}, {mebibytes} MiB free\n"
    ));
    for id in missing {
        console::report(format_args!("# the core with id {id} did not start and is left out\n"));
    }

    // SAFETY: the ranges are mapped and disjoint, and this function never returns, so `inventory` lives for ever.
    smalti_first_core(unsafe {
        Handover {
            arguments: &*core::ptr::from_ref(inventory.arguments.as_str()),
            memory: bytes_at(&free),
            scene: bytes_at(&scene),
            cores_listed: inventory.cores.len() + 1,
            has_zbb: inventory.has_zbb,
            framebuffer: inventory.framebuffer.map(|framebuffer| (framebuffer, bytes_at(&framebuffer.range()))),
        }
    })
}
