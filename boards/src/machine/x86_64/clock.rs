//! Time from the time-stamp counter, whose rate is measured at boot against a timer of known rate.

use core::arch::x86_64::_rdtsc;

use x86_64::instructions::port::Port;

use super::apic;
use crate::machine::{BootCell, console};

const WINDOW_NS: u64 = 1_000_000;
/// Far more TSC ticks than any window takes.
const PATIENCE: u64 = 1 << 33;

/// Nanoseconds a TSC tick, and APIC ticks a nanosecond, both times 2^32.
static RATES: BootCell<(u64, u64)> = BootCell::new((0, 0));

fn tsc() -> u64 {
    // SAFETY: reads a counter.
    unsafe { _rdtsc() }
}

/// A monotonic clock in nanoseconds, the same on every core.
pub fn now_ns() -> u64 {
    ((u128::from(tsc()) * u128::from(RATES.get().0)) >> 32) as u64
}

pub fn apic_ticks(nanoseconds: u64) -> u32 {
    ((u128::from(nanoseconds) * u128::from(RATES.get().1)) >> 32).saturating_add(1).try_into().unwrap_or(u32::MAX)
}

/// A counter of known rate, which wraps.
struct Reference {
    acpi_port: Option<u16>,
    hz: u64,
    mask: u32,
}

impl Reference {
    fn new(acpi_port: Option<u16>) -> Self {
        if acpi_port.is_some() {
            return Self { acpi_port, hz: 3_579_545, mask: 0xff_ffff };
        }
        for (port, value) in [(0x43, 0x34_u8), (0x40, 0), (0x40, 0)] {
            // SAFETY: sets the legacy timer's channel 0, whose interrupt is masked, to count down from 65,536 for ever.
            unsafe { Port::new(port).write(value) };
        }
        Self { acpi_port, hz: 1_193_182, mask: 0xffff }
    }

    fn read(&self) -> u32 {
        // SAFETY: reads a timer, having latched it if it is the legacy one.
        unsafe {
            if let Some(port) = self.acpi_port {
                return Port::new(port).read();
            }
            Port::new(0x43).write(0_u8);
            let mut counter = Port::new(0x40);
            u16::from_le_bytes([counter.read(), counter.read()]).wrapping_neg().into()
        }
    }
}

/// Reads a slow counter and the TSC together: the tightest of several tries, since a host may stop us at any moment.
fn sample(read: impl Fn() -> u32) -> (u32, u64) {
    let tries = (0..8).map(|_| (tsc(), read(), tsc()));
    let (before, value, after) = tries.min_by_key(|(before, _, after)| after.wrapping_sub(*before)).unwrap_or_default();
    (value, before.midpoint(after))
}

fn measure(reference: &Reference) -> (u64, u64) {
    apic::set_timer(u32::MAX);
    let (apic_start, start) = (sample(apic::timer_count), sample(|| reference.read()));
    let since_start =
        |count: u32| u64::from(count.wrapping_sub(start.0) & reference.mask) * 1_000_000_000 / reference.hz;
    while since_start(reference.read()) < WINDOW_NS {
        if tsc() - start.1 > PATIENCE {
            console::fatal(format_args!("the machine has neither an ACPI timer nor a legacy one"));
        }
    }
    let (end, apic_end) = (sample(|| reference.read()), sample(apic::timer_count));
    let ns_per_tick = (u128::from(since_start(end.0)) << 32) / u128::from(end.1 - start.1);
    let apic_ns = (u128::from(apic_end.1 - apic_start.1) * ns_per_tick) >> 32;
    (ns_per_tick as u64, ((u128::from(apic_start.0 - apic_end.0) << 32) / apic_ns.max(1)) as u64)
}

/// # Safety
///
/// No other core may have started, the APIC must be on, and `acpi_port` must be the ACPI timer's.
pub unsafe fn calibrate(acpi_port: Option<u16>) {
    let reference = Reference::new(acpi_port);
    // A round during which the host stopped us for longer than the reference takes to wrap is the odd one out.
    let mut rounds = [(); 3].map(|()| measure(&reference));
    rounds.sort_unstable();
    apic::set_timer(0);
    // SAFETY: the caller's promise.
    unsafe { RATES.set(rounds[1]) };
}
