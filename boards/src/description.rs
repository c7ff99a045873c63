//! One description for each machine.

use crate::MAX_CORES;

/// An instruction set. There is one kernel for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    /// RV64GC in supervisor mode, under an SBI firmware.
    Riscv64,
    /// x86-64, entered through PVH or UEFI.
    X86_64,
}

impl Arch {
    /// Every instruction set.
    pub const ALL: [Self; 2] = [Self::Riscv64, Self::X86_64];

    /// The name that Rust and QEMU use.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Riscv64 => "riscv64",
            Self::X86_64 => "x86_64",
        }
    }

    /// The Rust target that the kernel is built for. `x86_64-unknown-none` would be soft-float.
    pub const fn target(self) -> &'static str {
        match self {
            Self::Riscv64 => "riscv64gc-unknown-none-elf",
            Self::X86_64 => "x86_64-unknown-linux-none",
        }
    }

    /// Where QEMU loads the kernel, and so where it is linked. Loaded elsewhere, it relocates itself.
    pub const fn link_address(self) -> u64 {
        match self {
            Self::Riscv64 => 0x8020_0000,
            Self::X86_64 => 0x10_0000,
        }
    }
}

/// A machine that Smalti boots on.
#[derive(Debug, PartialEq, Eq)]
pub struct Board {
    /// Its name on the command line.
    pub name: &'static str,
    /// What it is.
    pub summary: &'static str,
    /// Which kernel it runs.
    pub arch: Arch,
    /// The kind of file that it boots.
    pub container: Container,
    /// How to start it in QEMU, if the client can.
    pub emulation: Option<Emulation>,
}

/// The kind of file that a machine boots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// A flat kernel with a Linux Image header.
    LinuxImage,
    /// An ELF file with a PVH entry point.
    Pvh,
    /// A GPT disk whose FAT partition holds a UEFI application.
    UefiDisk,
    /// A GPT disk whose FAT partition holds `extlinux.conf` and a Linux Image, after any firmware partitions.
    SdCard(&'static [FirmwarePartition]),
}

/// Where a board's boot ROM or SPL looks for the next stage on an SD card.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FirmwarePartition {
    /// The file's name, as U-Boot's build calls it.
    pub file: &'static str,
    /// The partition's type GUID.
    pub kind: u128,
    /// Its first 512-byte sector.
    pub first_sector: u64,
    /// Its length in sectors.
    pub sectors: u64,
}

/// How QEMU models a board.
#[derive(Debug, PartialEq, Eq)]
pub struct Emulation {
    /// The value of `-machine`.
    pub machine: &'static str,
    /// The value of `-cpu` without KVM, where the machine offers a choice.
    pub cpu: Option<&'static str>,
    /// The value of `-bios`, where QEMU ships a quicker one than its default. It need not pass on an initrd.
    pub firmware: Option<&'static str>,
    /// Where virtio devices go. Without a bus there is no GPU, and the render protocol uses the UART.
    pub virtio: Option<VirtioBus>,
    /// The most cores that can run the kernel.
    pub max_cores: usize,
    /// Cores that `-smp` counts but that cannot run the kernel.
    pub monitor_cores: usize,
    /// With more RAM than this many MiB, the machine splits it around a hole below 4 GiB.
    pub split_ram_mib: Option<u64>,
}

/// The bus that carries a machine's virtio devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VirtioBus {
    /// Memory-mapped slots.
    Mmio,
    /// PCI.
    Pci,
}

const SPL_OR_UBOOT: u128 = 0x2E54B353_1271_4842_806F_E436D6AF6985;

/// Every machine.
pub static BOARDS: [Board; 7] = [
    Board {
        name: "riscv64",
        summary: "QEMU `virt`",
        arch: Arch::Riscv64,
        container: Container::LinuxImage,
        emulation: Some(Emulation {
            machine: "virt,acpi=off",
            cpu: Some("rv64,h=false,sv39=on,pmp=false"),
            firmware: None,
            virtio: Some(VirtioBus::Mmio),
            max_cores: MAX_CORES,
            monitor_cores: 0,
            split_ram_mib: None,
        }),
    },
    Board {
        name: "x86_64",
        summary: "QEMU `q35`",
        arch: Arch::X86_64,
        container: Container::Pvh,
        emulation: Some(Emulation {
            machine: "q35,sata=off,smbus=off,i8042=off,vmport=off,hpet=off,smm=off",
            cpu: Some("max"),
            firmware: Some("qboot.rom"),
            virtio: Some(VirtioBus::Pci),
            max_cores: MAX_CORES,
            monitor_cores: 0,
            split_ram_mib: Some(2048),
        }),
    },
    Board {
        name: "microvm",
        summary: "QEMU `microvm`",
        arch: Arch::X86_64,
        container: Container::Pvh,
        emulation: Some(Emulation {
            machine: "microvm,rtc=off",
            cpu: Some("max"),
            firmware: Some("qboot.rom"),
            virtio: Some(VirtioBus::Mmio),
            max_cores: MAX_CORES,
            monitor_cores: 0,
            split_ram_mib: Some(3072),
        }),
    },
    Board {
        name: "sifive-u",
        summary: "QEMU `sifive_u` (HiFive Unleashed)",
        arch: Arch::Riscv64,
        container: Container::LinuxImage,
        emulation: Some(Emulation {
            machine: "sifive_u",
            cpu: None,
            firmware: None,
            virtio: None,
            max_cores: 4,
            monitor_cores: 1,
            split_ram_mib: None,
        }),
    },
    Board {
        name: "pc",
        summary: "A PC with UEFI firmware",
        arch: Arch::X86_64,
        container: Container::UefiDisk,
        emulation: None,
    },
    Board {
        name: "visionfive2",
        summary: "StarFive VisionFive 2",
        arch: Arch::Riscv64,
        container: Container::SdCard(&[
            FirmwarePartition {
                file: "u-boot-spl.bin.normal.out",
                kind: SPL_OR_UBOOT,
                first_sector: 4096,
                sectors: 4096,
            },
            FirmwarePartition {
                file: "u-boot.itb",
                kind: 0xBC13C2FF_59E6_4262_A352_B275FD6F7172,
                first_sector: 8192,
                sectors: 8192,
            },
        ]),
        emulation: None,
    },
    Board {
        name: "unmatched",
        summary: "SiFive HiFive Unmatched",
        arch: Arch::Riscv64,
        container: Container::SdCard(&[
            FirmwarePartition {
                file: "u-boot-spl.bin",
                kind: 0x5B193300_FC78_40CD_8002_E86C45580B47,
                first_sector: 34,
                sectors: 2048,
            },
            FirmwarePartition { file: "u-boot.itb", kind: SPL_OR_UBOOT, first_sector: 2082, sectors: 8192 },
        ]),
        emulation: None,
    },
];

impl Board {
    /// The board with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        BOARDS.iter().find(|board| board.name == name)
    }
}
