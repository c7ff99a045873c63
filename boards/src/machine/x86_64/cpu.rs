//! What each core sets up for itself: descriptor tables, traps and vector state.

use core::arch::asm;
use core::arch::x86_64::{__cpuid, __cpuid_count};

use x86_64::VirtAddr;
use x86_64::instructions::segmentation::{CS, DS, ES, SS, Segment};
use x86_64::instructions::tables::load_tss;
use x86_64::registers::control::{Cr2, Cr4, Cr4Flags};
use x86_64::registers::model_specific::{Efer, EferFlags, GsBase, Msr};
use x86_64::registers::xcontrol::{XCr0, XCr0Flags};
use x86_64::structures::gdt::{Descriptor, GlobalDescriptorTable};
use x86_64::structures::idt::{Entry, InterruptDescriptorTable};
use x86_64::structures::tss::TaskStateSegment;

use crate::MAX_CORES;
use crate::machine::{console, layout};

// SAFETY: the entry code defines these.
unsafe extern "C" {
    safe static exception_entries: [[u8; 16]; 32];
    safe static interrupt_entry: [u8; 0];
}

/// What `gs` points to.
#[repr(C)]
struct Local {
    index: usize,
    tss: TaskStateSegment,
    gdt: GlobalDescriptorTable,
}

static mut LOCALS: [core::mem::MaybeUninit<Local>; MAX_CORES] = [const { core::mem::MaybeUninit::uninit() }; MAX_CORES];
static mut IDT: core::mem::MaybeUninit<InterruptDescriptorTable> = core::mem::MaybeUninit::uninit();

/// # Safety
///
/// Call it once on each core, with a number of its own, and on core 0 before any other starts.
pub unsafe fn set_up(index: usize) {
    /// The default attributes, but for write-combining in place of write-through.
    const PAGE_ATTRIBUTES: (u32, u64) = (0x277, 0x0007_0406_0007_0106);
    x86_64::instructions::interrupts::disable();
    let mut tss = TaskStateSegment::new();
    tss.interrupt_stack_table[0] = VirtAddr::new(layout::guard(index).start);
    // SAFETY: this core alone uses its `Local`, which lives for ever, and only core 0 writes the IDT.
    unsafe {
        let local = (&raw mut LOCALS).cast::<Local>().add(index);
        local.write(Local { index, tss, gdt: GlobalDescriptorTable::new() });
        let code = (*local).gdt.append(Descriptor::kernel_code_segment());
        let data = (*local).gdt.append(Descriptor::kernel_data_segment());
        let task = (*local).gdt.append(Descriptor::tss_segment(&(*local).tss));
        (*local).gdt.load();
        CS::set_reg(code);
        SS::set_reg(data);
        DS::set_reg(data);
        ES::set_reg(data);
        load_tss(task);
        GsBase::write(VirtAddr::from_ptr(local));

        let idt = (&raw mut IDT).cast::<InterruptDescriptorTable>();
        if index == 0 {
            idt.write(InterruptDescriptorTable::new());
            for vector in 0..256 {
                // The table is 256 entries that differ only in their handlers' Rust types.
                let entry = &mut *idt.cast::<Entry<()>>().add(vector);
                match exception_entries.get(vector) {
                    Some(handler) => entry.set_handler_addr(VirtAddr::from_ptr(handler)).set_stack_index(0),
                    None => entry.set_handler_addr(VirtAddr::from_ptr(interrupt_entry.as_ptr())),
                };
            }
        }
        (*idt).load();

        Efer::update(|flags| flags.insert(EferFlags::NO_EXECUTE_ENABLE));
        // Forgets any global pages that the firmware left in the TLB.
        Cr4::update(|flags| flags.remove(Cr4Flags::PAGE_GLOBAL));
        Msr::new(PAGE_ATTRIBUTES.0).write(PAGE_ATTRIBUTES.1);
    }
    enable_vectors();
}

fn enable_vectors() {
    const XSAVE: u32 = 1 << 26;
    const ROUND_TO_NEAREST_AND_MASK_ALL: u32 = 0x1f80;
    if __cpuid(1).ecx & XSAVE != 0 {
        let (avx, avx512) = (XCr0Flags::X87 | XCr0Flags::SSE | XCr0Flags::AVX, XCr0Flags::from_bits_truncate(0xe0));
        let offered = XCr0Flags::from_bits_truncate(__cpuid_count(0xd, 0).eax.into());
        // SAFETY: only state that the CPU lists is enabled.
        unsafe {
            Cr4::update(|flags| flags.insert(Cr4Flags::OSXSAVE));
            XCr0::write_raw((offered & (avx | avx512)).bits());
        }
    }
    // SAFETY: this is the state that compiled code assumes. The multiply is for hypervisors that cannot run one:
    // they stop here, before the guest says that it is ready.
    unsafe { asm!("ldmxcsr [{}]", "mulps xmm0, xmm0", in(reg) &ROUND_TO_NEAREST_AND_MASK_ALL, out("xmm0") _) };
}

/// The calling core's number; 0 is the core that booted.
pub fn core_index() -> usize {
    let index;
    // SAFETY: `set_up` points `gs` at this core's `Local`, which starts with the number.
    unsafe { asm!("mov {}, gs:[0]", out(reg) index, options(readonly, nostack, pure, preserves_flags)) };
    index
}

pub fn has_hypervisor() -> bool {
    __cpuid(1).ecx >> 31 != 0
}

/// Whether the CPU is known to be emulated.
pub fn is_emulated() -> bool {
    has_hypervisor() && __cpuid(0x4000_0000).ebx.to_le_bytes() == *b"TCGT"
}

pub fn largest_leaf_level() -> u32 {
    const GIGABYTE_PAGES: u32 = 1 << 26;
    if __cpuid(0x8000_0001).edx & GIGABYTE_PAGES != 0 { 2 } else { 1 }
}

pub extern "C" fn trap(vector: u8, error: u64, pc: u64) -> ! {
    let (name, address) = match vector {
        0 => ("division error", None),
        3 => ("breakpoint", None),
        6 => ("illegal instruction", None),
        8 => ("double fault", None),
        13 => ("general protection fault", None),
        14 if error & 1 << 4 != 0 => ("page fault fetching code", Some(Cr2::read_raw())),
        14 if error & 1 << 1 != 0 => ("page fault writing", Some(Cr2::read_raw())),
        14 => ("page fault reading", Some(Cr2::read_raw())),
        _ => console::fatal(format_args!("exception {vector} at pc {pc:#x}")),
    };
    console::trap(name, pc, address)
}
