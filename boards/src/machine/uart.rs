//! The 16550 family and SiFive's UART. The firmware has chosen the baud rate, except on a PC.

use core::ops::Range;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::mmio::Registers;
use super::now_ns;
use crate::inventory::Uart;

mod ns16550 {
    pub const DATA: u16 = 0;
    pub const INTERRUPT_ENABLE: u16 = 1;
    pub const FIFO_CONTROL: u16 = 2;
    pub const LINE_CONTROL: u16 = 3;
    pub const MODEM_CONTROL: u16 = 4;
    pub const LINE_STATUS: u16 = 5;
    pub const SCRATCH: u16 = 7;
    pub const DATA_READY: u8 = 1;
    pub const TRANSMITTER_EMPTY: u8 = 1 << 5;
}

mod sifive {
    pub const TRANSMIT: u64 = 0x00;
    pub const RECEIVE: u64 = 0x04;
    pub const TRANSMIT_CONTROL: u64 = 0x08;
    pub const RECEIVE_CONTROL: u64 = 0x0c;
    pub const INTERRUPT_ENABLE: u64 = 0x10;
    /// In `TRANSMIT`, that it is full; in `RECEIVE`, that it is empty.
    pub const NOT_READY: u32 = 1 << 31;
}

/// The memory that must be mapped to use `uart`.
pub fn registers(uart: Uart) -> Option<Range<u64>> {
    match uart {
        Uart::Ns16550 { base, .. } | Uart::Sifive(base) => Some(base..base + 0x100),
        Uart::Port(_) => None,
    }
}

#[derive(Clone, Copy)]
pub enum Serial {
    Ns16550(Ns16550),
    Sifive(Registers),
}

#[derive(Clone, Copy)]
pub enum Ns16550 {
    Memory { registers: Registers, shift: u32, is_wide: bool },
    Port(u16),
}

impl Ns16550 {
    fn read(self, register: u16) -> u8 {
        match self {
            Self::Memory { registers, shift, is_wide: true } => registers.read::<u32>((register << shift).into()) as u8,
            Self::Memory { registers, shift, .. } => registers.read((register << shift).into()),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the port belongs to the UART.
            Self::Port(port) => unsafe { x86_64::instructions::port::Port::new(port + register).read() },
            #[cfg(not(target_arch = "x86_64"))]
            Self::Port(port) => unreachable!("I/O port {port} on a machine without any"),
        }
    }

    fn write(self, register: u16, value: u8) {
        match self {
            Self::Memory { registers, shift, is_wide: true } => {
                registers.write((register << shift).into(), u32::from(value))
            }
            Self::Memory { registers, shift, .. } => registers.write((register << shift).into(), value),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the port belongs to the UART.
            Self::Port(port) => unsafe { x86_64::instructions::port::Port::new(port + register).write(value) },
            #[cfg(not(target_arch = "x86_64"))]
            Self::Port(port) => unreachable!("I/O port {port} on a machine without any"),
        }
    }

    /// Sets a PC's port to 115200 baud, 8N1, and says whether there is one.
    fn set_up_pc_port(self) -> bool {
        use ns16550::*;
        const DIVISOR_LATCH: u8 = 0x80;
        for (register, value) in [(LINE_CONTROL, DIVISOR_LATCH), (0, 1), (1, 0), (LINE_CONTROL, 3), (SCRATCH, 0x5a)] {
            self.write(register, value);
        }
        self.read(SCRATCH) == 0x5a
    }
}

impl Serial {
    /// # Safety
    ///
    /// The UART must be where `uart` says, and be mapped whenever it is used.
    pub unsafe fn open(uart: Uart) -> Option<Self> {
        // SAFETY: the caller's promise.
        let at = |base| unsafe { Registers::new(base) };
        let chip = match uart {
            Uart::Ns16550 { base, shift, is_wide } => Ns16550::Memory { registers: at(base), shift, is_wide },
            Uart::Port(port) => Some(Ns16550::Port(port)).filter(|chip| chip.set_up_pc_port())?,
            Uart::Sifive(base) => {
                for control in [sifive::TRANSMIT_CONTROL, sifive::RECEIVE_CONTROL] {
                    at(base).write(control, 1_u32);
                }
                return Some(Self::Sifive(at(base)));
            }
        };
        // FIFOs on; DTR, RTS, and OUT2, which gates a PC's interrupt line.
        chip.write(ns16550::FIFO_CONTROL, 1);
        chip.write(ns16550::MODEM_CONTROL, 0x0b);
        Some(Self::Ns16550(chip))
    }

    pub fn write(self, byte: u8) {
        match self {
            Self::Ns16550(chip) => {
                wait_for_room(|| chip.read(ns16550::LINE_STATUS) & ns16550::TRANSMITTER_EMPTY != 0);
                chip.write(ns16550::DATA, byte);
            }
            Self::Sifive(registers) => {
                wait_for_room(|| registers.read::<u32>(sifive::TRANSMIT) & sifive::NOT_READY == 0);
                registers.write(sifive::TRANSMIT, u32::from(byte));
            }
        }
    }

    pub fn read(self) -> Option<u8> {
        match self {
            Self::Ns16550(chip) => {
                (chip.read(ns16550::LINE_STATUS) & ns16550::DATA_READY != 0).then(|| chip.read(ns16550::DATA))
            }
            Self::Sifive(registers) => {
                let word: u32 = registers.read(sifive::RECEIVE);
                (word & sifive::NOT_READY == 0).then_some(word as u8)
            }
        }
    }

    pub fn interrupt_on_input(self, is_on: bool) {
        match self {
            Self::Ns16550(chip) => chip.write(ns16550::INTERRUPT_ENABLE, is_on.into()),
            Self::Sifive(registers) => registers.write(sifive::INTERRUPT_ENABLE, u32::from(is_on) << 1),
        }
    }
}

/// Gives up in the end, and soon if it did last time. With nobody connected, QEMU's SiFive UART says that it is full
/// until it is written to again.
fn wait_for_room(has_room: impl Fn() -> bool) {
    const PATIENCE_NS: u64 = 3_000_000_000;
    const STUCK_PATIENCE_NS: u64 = 20_000_000;
    static IS_STUCK: AtomicBool = AtomicBool::new(false);
    let mut is_free = has_room();
    if !is_free {
        let deadline = now_ns() + if IS_STUCK.load(Relaxed) { STUCK_PATIENCE_NS } else { PATIENCE_NS };
        while !is_free && now_ns() < deadline {
            is_free = has_room();
        }
    }
    IS_STUCK.store(!is_free, Relaxed);
}
