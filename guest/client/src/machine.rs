//! Which machine to draw on.

use std::time::Duration;

use clap::{Args, ValueEnum};
use smalti_boards::Board;

/// A place to run the service.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Machine {
    /// QEMU's RISC-V virt board
    #[default]
    Riscv64,
    /// QEMU's q35 PC
    #[value(name = "x86_64")]
    X86_64,
    /// QEMU's minimal x86 machine
    Microvm,
    /// QEMU's HiFive Unleashed: no display, and requests go over its UART
    SifiveU,
    /// Threads of this process, with no virtual machine
    Host,
}

impl Machine {
    /// The name on the command line, which is also the board's.
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The board that QEMU emulates, unless this is the host.
    pub fn board(self) -> Option<&'static Board> {
        Board::named(&self.name())
    }
}

/// How QEMU runs the guest's code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Accel {
    /// KVM where it works, else emulation
    #[default]
    Auto,
    /// Emulation
    Tcg,
    /// KVM, or fail
    Kvm,
}

/// A machine and its size.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Machine")]
pub struct MachineOptions {
    /// Where to draw
    #[arg(long, value_enum, default_value_t)]
    pub machine: Machine,
    /// How many cores to draw on, 1 to 64 [default: as many as this computer has, up to 16]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    pub cores: Option<u32>,
    /// The machine's RAM in MiB [default: what the job needs]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    pub memory: Option<u32>,
    /// How QEMU runs the guest
    #[arg(long, value_enum, default_value_t)]
    pub accel: Accel,
    /// Force a lanes back end; all draw the same pixels [default: the fastest]
    #[arg(long, value_name = "NAME", value_parser = ["scalar", "zbb", "avx2", "avx512", "neon"])]
    pub lanes: Option<String>,
    /// How long the guest may be silent before it counts as hung [default: 20, and more for large jobs]
    #[arg(long, value_name = "SECONDS", value_parser = parse_timeout)]
    pub timeout: Option<Duration>,
}

impl MachineOptions {
    /// The number of cores asked for, or the default.
    pub fn core_count(&self) -> u32 {
        let most =
            self.machine.board().and_then(|board| board.emulation.as_ref()).map_or(16, |qemu| qemu.max_cores.min(16));
        self.cores
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, |count| count.get().min(most) as u32))
    }
}

fn parse_timeout(text: &str) -> anyhow::Result<Duration> {
    let seconds: f64 = text.parse()?;
    anyhow::ensure!((0.001..=1e7).contains(&seconds), "it must lie between 0.001 and 10000000");
    Ok(Duration::from_secs_f64(seconds))
}
