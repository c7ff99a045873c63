//! The least kernel that will do: no paging, no interrupts, and QEMU virt's fixed addresses.

use core::arch::{asm, global_asm};
use core::fmt::Write;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use smalti_drivers::virtio_drivers::transport::mmio::MmioTransport;
use smalti_drivers::virtio_drivers::transport::{DeviceType, Transport};
use smalti_drivers::virtio_drivers::{BufferDirection, Hal, PAGE_SIZE, PhysAddr};

pub const HARTS: usize = 4;
const STACK_BYTES: usize = 1 << 19;
const DMA_PAGES: usize = 64;

#[repr(C, align(4096))]
struct Aligned<T>(T);

static mut STACKS: Aligned<[u8; HARTS * STACK_BYTES]> = Aligned([0; _]);
static mut DMA: Aligned<[[u8; PAGE_SIZE]; DMA_PAGES]> = Aligned([[0; _]; _]);
static mut FRAMES: [u32; 2 * crate::PIXELS] = [0; _];
static mut MEMORY: [u8; 4 << 20] = [0; _];

// Each hart keeps its id in tp, switches floating point on, and takes the stack with its number.
global_asm!(
    ".section .text.entry, \"ax\"; .globl _start; _start:",
    "mv tp, a0; li t0, 1 << 13; csrs sstatus, t0",
    "addi t0, a0, 1; slli t0, t0, {shift}; lla sp, {stacks}; add sp, sp, t0; tail {start}",
    shift = const STACK_BYTES.ilog2(),
    stacks = sym STACKS,
    start = sym start,
);

unsafe extern "C" {
    safe fn _start();
}

extern "C" fn start() -> ! {
    const START_HART: usize = 0x48534d;
    static ARRIVED: AtomicUsize = AtomicUsize::new(0);
    if ARRIVED.fetch_add(1, Relaxed) == 0 {
        (0..HARTS).for_each(|hart| sbi(START_HART, hart, _start as *const () as usize));
        let (frames, memory) = (&raw mut FRAMES, &raw mut MEMORY);
        // SAFETY: only the first hart comes here, once.
        unsafe { crate::first_hart(&mut *frames, &mut *memory) };
    } else {
        crate::other_hart();
    }
    unreachable!()
}

fn sbi(extension: usize, first: usize, second: usize) {
    // SAFETY: the calls that we make change nothing on this hart but a0 and a1.
    unsafe { asm!("ecall", inout("a0") first => _, inout("a1") second => _, in("a6") 0, in("a7") extension) };
}

#[panic_handler]
fn panic(panic: &core::panic::PanicInfo<'_>) -> ! {
    _ = writeln!(Virt, "{panic}");
    loop {
        smalti_jobs::Parker::park(&Virt);
    }
}

pub fn find_gpu() -> MmioTransport<'static> {
    // SAFETY: virt has eight virtio slots there.
    let open =
        |slot: usize| unsafe { MmioTransport::new(NonNull::new((0x1000_1000 + slot * 0x1000) as _)?, 0x1000).ok() };
    (0..8).filter_map(open).find(|device| device.device_type() == DeviceType::GPU).expect("a virtio-gpu device")
}

pub struct Virt;

impl Write for Virt {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        const PUT_CHARACTER: usize = 1;
        text.bytes().for_each(|byte| sbi(PUT_CHARACTER, byte.into(), 0));
        Ok(())
    }
}

// SAFETY: hart ids differ, and there are no interrupt handlers.
unsafe impl smalti_jobs::Cpu for Virt {
    fn id() -> usize {
        let id;
        // SAFETY: reads a register.
        unsafe { asm!("mv {}, tp", out(reg) id) };
        id
    }
}

impl smalti_jobs::Parker for Virt {
    type Core = usize;

    fn current(&self) -> usize {
        <Self as smalti_jobs::Cpu>::id()
    }

    fn park(&self) {
        // SAFETY: waits for a software interrupt without taking it, and clears it.
        unsafe { asm!("csrsi sie, 2; wfi; csrci sip, 2") };
    }

    fn unpark(&self, hart: &usize) {
        const SEND_INTERRUPT: usize = 0x735049;
        sbi(SEND_INTERRUPT, 1, *hart);
    }
}

impl smalti_drivers::Kernel for Virt {
    type Hal = Self;
    type Transport = MmioTransport<'static>;

    fn now_ns(&self) -> u64 {
        let ticks: u64;
        // SAFETY: reads a counter, which on virt runs at 10 MHz.
        unsafe { asm!("rdtime {}", out(reg) ticks) };
        ticks * 100
    }
}

// SAFETY: each page starts cleared and is handed out once, and addresses need no translation.
unsafe impl Hal for Virt {
    fn dma_alloc(pages: usize, _: BufferDirection) -> (PhysAddr, NonNull<u8>) {
        static USED: AtomicUsize = AtomicUsize::new(0);
        let first = USED.fetch_add(pages, Relaxed);
        assert!(first + pages <= DMA_PAGES, "out of DMA pages");
        let address = (&raw mut DMA).cast::<u8>().wrapping_add(first * PAGE_SIZE);
        (address as PhysAddr, NonNull::new(address).unwrap())
    }

    unsafe fn dma_dealloc(_: PhysAddr, _: NonNull<u8>, _: usize) -> i32 {
        0
    }

    unsafe fn mmio_phys_to_virt(address: PhysAddr, _: usize) -> NonNull<u8> {
        NonNull::new(address as _).unwrap()
    }

    unsafe fn share(buffer: NonNull<[u8]>, _: BufferDirection) -> PhysAddr {
        buffer.addr().get() as PhysAddr
    }

    unsafe fn unshare(_: PhysAddr, _: NonNull<[u8]>, _: BufferDirection) {}
}
