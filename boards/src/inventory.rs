//! What discovery finds, in one form for device trees, PVH and UEFI.

use core::ops::Range;

use heapless::{String, Vec};

/// The size of a small page.
pub const PAGE: u64 = 4096;

/// A copy of all that the kernel needs from the firmware, whose own tables may then be overwritten.
#[derive(Debug, Default)]
pub struct Inventory {
    /// RAM, reserved parts included.
    pub ram: Vec<Range<u64>, 64>,
    /// RAM that belongs to someone else.
    pub reserved: Vec<Range<u64>, 64>,
    /// The hardware ids of the cores that can run the kernel.
    pub cores: Vec<u32, 256>,
    /// Whether all of them have RISC-V's extensions Zba and Zbb.
    pub has_zbb: bool,
    /// How fast the RISC-V `time` register counts.
    pub timer_hz: u64,
    /// The console's UART.
    pub uart: Option<Uart>,
    /// virtio-mmio slots, empty ones included.
    pub virtio_slots: Vec<Range<u64>, 64>,
    /// Memory-mapped PCI configuration space.
    pub ecam: Option<Range<u64>>,
    /// Addresses below 4 GiB for PCI devices that the firmware left without any.
    pub pci_window: Range<u64>,
    /// The RISC-V interrupt controller, if it can reach the boot hart.
    pub plic: Option<Plic>,
    /// The interrupt lines of the UART and of all virtio devices.
    pub interrupts: Vec<u32, 96>,
    /// QEMU's `sifive,test` device, which ends the emulator with a status.
    pub exit_device: Option<u64>,
    /// A screen that the firmware has set up.
    pub framebuffer: Option<Framebuffer>,
    /// The initial RAM disk: a scene pack.
    pub initrd: Option<Range<u64>>,
    /// The kernel arguments.
    pub arguments: String<1024>,
}

/// A serial port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uart {
    /// The 16550 family, in memory.
    Ns16550 {
        /// The first register's address.
        base: u64,
        /// Registers are `1 << shift` bytes apart.
        shift: u32,
        /// Whether registers must be accessed as 32-bit words.
        is_wide: bool,
    },
    /// A 16550 at this x86 I/O port.
    Port(u16),
    /// SiFive's UART at this address.
    Sifive(u64),
}

/// A RISC-V platform-level interrupt controller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plic {
    /// Its registers.
    pub registers: Range<u64>,
    /// The context that raises the boot hart's supervisor interrupt.
    pub context: u32,
}

/// A linear framebuffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Framebuffer {
    /// The address of the top left pixel.
    pub base: u64,
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Bytes from one row to the next.
    pub stride: u32,
    /// The layout of a pixel.
    pub format: PixelFormat,
}

/// The layout of a little-endian pixel, named from its top bit down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelFormat {
    /// `0xXXRRGGBB`.
    Xrgb8888,
    /// `0xXXBBGGRR`.
    Xbgr8888,
    /// `0xRRGGBB`, in three bytes.
    Rgb888,
    /// Five bits of red, six of green and five of blue.
    Rgb565,
}

impl PixelFormat {
    /// The size of a pixel.
    pub fn bytes(self) -> u64 {
        match self {
            Self::Xrgb8888 | Self::Xbgr8888 => 4,
            Self::Rgb888 => 3,
            Self::Rgb565 => 2,
        }
    }
}

impl Framebuffer {
    /// The memory that it covers.
    pub fn range(&self) -> Range<u64> {
        self.base..self.base.saturating_add(u64::from(self.stride) * u64::from(self.height))
    }
}

impl Inventory {
    /// Records RAM, joining it to a range that it touches. Scraps are dropped, since only the largest range is used.
    pub fn add_ram(&mut self, mut range: Range<u64>) {
        self.ram.retain(|known| {
            let touches = known.start <= range.end && range.start <= known.end;
            if touches {
                range = known.start.min(range.start)..known.end.max(range.end);
            }
            !touches
        });
        if let Err(range) = self.ram.push(range)
            && let Some(smallest) = self.ram.iter_mut().min_by_key(|known| length(known))
            && length(smallest) < length(&range)
        {
            *smallest = range;
        }
    }

    /// The longest run of whole pages of RAM that is neither reserved nor in `taken`.
    pub fn largest_free_range(&self, taken: &Range<u64>) -> Range<u64> {
        let holes = || self.reserved.iter().chain([taken]).filter(|hole| !hole.is_empty());
        let runs = self.ram.iter().flat_map(|ram| {
            let starts = holes().map(|hole| hole.end).chain([ram.start]).filter(|start| ram.contains(start));
            starts.map(|start| {
                let end = holes().filter(|hole| hole.end > start).map(|hole| hole.start).fold(ram.end, u64::min);
                start.div_ceil(PAGE).saturating_mul(PAGE)..end / PAGE * PAGE
            })
        });
        runs.filter(|run| !run.is_empty()).max_by_key(length).unwrap_or(0..0)
    }
}

/// How many bytes a range covers.
pub fn length(range: &Range<u64>) -> u64 {
    range.end.saturating_sub(range.start)
}
