//! The walk that recognises memory and devices.

use super::bus::{Bus, Node, Properties, big_endian};
use super::{Error, reserve};
use crate::inventory::{Framebuffer, Inventory, PixelFormat, Plic, Uart};

const SUPERVISOR_EXTERNAL_INTERRUPT: u64 = 9;

pub struct Scan<'a, 'i> {
    pub inventory: &'i mut Inventory,
    /// The name of the node that `stdout-path` points to.
    pub console: Option<&'a str>,
    /// The phandle of the boot hart's interrupt controller.
    pub boot_controller: Option<u64>,
}

impl<'a> Scan<'a, '_> {
    pub fn bus(&mut self, bus: &Bus<'a, '_>) -> Result<(), Error> {
        let is_reserved_memory = bus.node.name()?.name == "reserved-memory";
        for node in bus.node.children()? {
            let node = node?;
            let name = node.name()?.name;
            if name == "cpus" || !node.is_enabled()? {
                continue;
            }
            if is_reserved_memory {
                bus.regions(node)?.try_for_each(|region| reserve(self.inventory, region?))?;
            } else if node.text("device_type")? == Some("memory") {
                bus.regions(node)?.try_for_each(|region| region.map(|region| self.inventory.add_ram(region)))?;
            }
            self.device(bus, node)?;
            self.bus(&Bus::new(node, Some(bus))?)?;
        }
        Ok(())
    }

    fn device(&mut self, bus: &Bus<'a, '_>, node: Node<'a>) -> Result<(), Error> {
        for compatible in node.strings("compatible")? {
            match compatible {
                b"ns16550" | b"ns16550a" | b"snps,dw-apb-uart" => {
                    let base = bus.registers(node)?.start.saturating_add(node.number("reg-offset")?.unwrap_or(0));
                    let shift = node.number("reg-shift")?.unwrap_or(0).min(4) as u32;
                    self.uart(node, Uart::Ns16550 { base, shift, is_wide: node.number("reg-io-width")? == Some(4) })?;
                }
                b"sifive,uart0" => self.uart(node, Uart::Sifive(bus.registers(node)?.start))?,
                b"virtio,mmio" => {
                    self.inventory
                        .virtio_slots
                        .push(bus.registers(node)?)
                        .map_err(|_| Error::TooMany("virtio slots"))?;
                    self.listen(node.cells("interrupts")?.first());
                }
                b"pci-host-ecam-generic" => self.pci(bus, node)?,
                b"riscv,plic0" | b"sifive,plic-1.0.0" => self.plic(bus, node)?,
                b"sifive,test0" => self.inventory.exit_device = Some(bus.registers(node)?.start),
                b"simple-framebuffer" => self.framebuffer(bus, node)?,
                _ => continue,
            }
            break;
        }
        Ok(())
    }

    /// An interrupt that finds no room is not lost: sleeps are short enough to poll.
    fn listen(&mut self, line: Option<&[u8; 4]>) {
        if let Some(line) = line.map(|line| u32::from_be_bytes(*line))
            && !self.inventory.interrupts.contains(&line)
        {
            _ = self.inventory.interrupts.push(line);
        }
    }

    fn uart(&mut self, node: Node<'a>, uart: Uart) -> Result<(), Error> {
        let name = node.name()?;
        let is_console = self.console.is_some_and(|console| match console.split_once('@') {
            Some((base, unit)) => name.name == base && name.unit_address == Some(unit),
            None => name.name == console,
        });
        if is_console || self.inventory.uart.is_none() {
            self.inventory.uart = Some(uart);
            self.listen(node.cells("interrupts")?.first());
        }
        Ok(())
    }

    fn pci(&mut self, bus: &Bus<'a, '_>, node: Node<'a>) -> Result<(), Error> {
        const MEMORY_32: u8 = 2;
        self.inventory.pci_window = Bus::new(node, Some(bus))?
            .windows()?
            .find(|window| {
                window.child.first().is_some_and(|flags| flags & 3 == MEMORY_32)
                    && big_endian(window.child) == window.parent
            })
            .map_or(0..0, |window| window.parent..window.parent.saturating_add(window.bytes));
        self.inventory.ecam = Some(bus.registers(node)?);
        // With a PLIC as the parent, an entry is a PCI address, a pin, the PLIC and its line.
        for entry in node.cells("interrupt-map")?.chunks_exact(6) {
            self.listen(entry.last());
        }
        Ok(())
    }

    fn plic(&mut self, bus: &Bus<'a, '_>, node: Node<'a>) -> Result<(), Error> {
        let context = node.cells("interrupts-extended")?.chunks_exact(2).position(|target| {
            Some(big_endian(&target[0])) == self.boot_controller
                && big_endian(&target[1]) == SUPERVISOR_EXTERNAL_INTERRUPT
        });
        if let Some(context) = context {
            self.inventory.plic = Some(Plic { registers: bus.registers(node)?, context: context as u32 });
        }
        Ok(())
    }

    fn framebuffer(&mut self, bus: &Bus<'a, '_>, node: Node<'a>) -> Result<(), Error> {
        let region = bus.registers(node)?;
        reserve(self.inventory, region.clone())?;
        let format = match node.text("format")? {
            Some("x8r8g8b8" | "a8r8g8b8") => PixelFormat::Xrgb8888,
            Some("x8b8g8r8" | "a8b8g8r8") => PixelFormat::Xbgr8888,
            Some("r8g8b8") => PixelFormat::Rgb888,
            Some("r5g6b5") => PixelFormat::Rgb565,
            _ => return Ok(()),
        };
        let number = |name| Ok::<_, Error>(node.number(name)?.unwrap_or(0) as u32);
        let (width, height, stride) = (number("width")?, number("height")?, number("stride")?);
        let framebuffer = Framebuffer { base: region.start, width, height, stride, format };
        if framebuffer.range().end > region.end {
            return Err(Error::Invalid("the framebuffer is larger than its memory"));
        }
        self.inventory.framebuffer = Some(framebuffer);
        Ok(())
    }
}
