//! QEMU's command line.

use std::io::{self, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::Command;

use smalti_boards::{Arch, Emulation, VirtioBus};

use super::{Error, Launch, Link, Process, Qemu, Qmp};
use crate::image;

struct Builder {
    command: Command,
    inherited: Vec<OwnedFd>,
}

impl Builder {
    fn option(&mut self, name: &str, value: impl AsRef<str>) -> &mut Self {
        self.command.args([name, value.as_ref()]);
        self
    }

    fn inherit(&mut self, descriptor: impl Into<OwnedFd>) -> i32 {
        self.inherited.push_mut(descriptor.into()).as_raw_fd()
    }

    fn file(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut file = tempfile::tempfile()?;
        file.write_all(bytes)?;
        let descriptor = self.inherit(file);
        self.option(name, format!("/dev/fd/{descriptor}"));
        Ok(())
    }

    /// Adds a character device, and returns its other end.
    fn socket(&mut self, id: &str) -> io::Result<UnixStream> {
        let (ours, theirs) = UnixStream::pair()?;
        let descriptor = self.inherit(theirs);
        self.option("-chardev", format!("socket,id={id},fd={descriptor}"));
        Ok(ours)
    }

    fn machine(&mut self, launch: &Launch<'_>, emulation: &Emulation, uses_kvm: bool) {
        self.command.args(["-nodefaults", "-no-user-config", "-no-reboot"]);
        // Memory that the guest never touches costs nothing, so a machine that splits its RAM gets all of it again.
        let below_hole = emulation.split_ram_mib.filter(|&split| launch.memory_mib >= split).unwrap_or(0);
        let (mut cores, mut arguments) = (launch.cores as usize + emulation.monitor_cores, launch.arguments.clone());
        // OpenSBI 1.5 sizes its heap by the harts that exist, but too small to start all of them when there are many.
        if launch.board.arch == Arch::Riscv64 && launch.cores > 32 {
            arguments += &format!(" cores={}", launch.cores);
            cores += 8;
        }
        self.option("-name", "Smalti")
            .option("-machine", emulation.machine)
            .option("-accel", if uses_kvm { "kvm" } else { "tcg,thread=multi" })
            .option("-smp", cores.to_string())
            .option("-m", format!("{}M", launch.memory_mib + below_hole))
            .option("-nic", "none")
            .option("-append", arguments);
        let cpu = if uses_kvm { Some("host") } else { emulation.cpu };
        let firmware = emulation.firmware.filter(|_| launch.initrd.is_empty());
        for (name, value) in [("-cpu", cpu), ("-bios", firmware), ("-display", launch.display.as_deref())] {
            if let Some(value) = value {
                self.option(name, value);
            }
        }
    }

    /// Reports and the serial port share standard output, which keeps their lines in order.
    fn consoles(&mut self, arch: Arch, serial_is_link: bool) {
        self.option("-chardev", "file,id=report,path=/dev/stdout,append=on");
        match arch {
            Arch::Riscv64 => self.option("-semihosting-config", "enable=on,target=native,chardev=report"),
            Arch::X86_64 => self
                .option("-device", "isa-debugcon,chardev=report")
                .option("-device", "isa-debug-exit,iobase=0xf4,iosize=4"),
        };
        if serial_is_link {
            self.option("-serial", "chardev:link");
        } else {
            self.option("-chardev", "stdio,id=serial,signal=off").option("-serial", "chardev:serial");
        }
    }

    fn link(&mut self, link: &Link) -> io::Result<Option<UnixStream>> {
        match link {
            Link::None => Ok(None),
            Link::Private => self.socket("link").map(Some),
            Link::Listen(path) => {
                let descriptor = self.inherit(crate::listen(path)?);
                self.option("-chardev", format!("socket,id=link,fd={descriptor},server=on,wait=off"));
                Ok(None)
            }
        }
    }

    fn virtio(&mut self, launch: &Launch<'_>, bus: VirtioBus) {
        let bus = match bus {
            VirtioBus::Mmio => {
                self.option("-global", "virtio-mmio.force-legacy=false");
                "device"
            }
            // No MSI-X and no legacy ports: fewer BARs for the firmware to place.
            VirtioBus::Pci => "pci,vectors=0,disable-legacy=on",
        };
        if let Some(gpu) = launch.gpu {
            let (gl, (width, height)) = (if gpu.gl { "-gl" } else { "" }, gpu.size);
            let limits = format!("max_outputs={},max_hostmem={}", gpu.outputs, gpu.max_hostmem);
            self.option("-device", format!("virtio-gpu{gl}-{bus},id=gpu,xres={width},yres={height},{limits}"));
        }
        for kind in launch.input {
            self.option("-device", format!("virtio-{kind}-{bus}"));
        }
        if !matches!(launch.link, Link::None) {
            self.option("-device", format!("virtio-serial-{bus},max_ports=2"))
                .option("-device", "virtserialport,chardev=link,name=smalti,nr=1");
        }
    }
}

pub fn start(launch: &Launch<'_>, uses_kvm: bool) -> Result<Qemu, Error> {
    let (name, arch) = (launch.board.name, launch.board.arch);
    let Some(emulation) = &launch.board.emulation else {
        return Err(Error::Unsupported(format!("{name} is a real machine: write an image for it with `smalti image`")));
    };
    if !(1..=emulation.max_cores).contains(&(launch.cores as usize)) {
        return Err(Error::Unsupported(format!("{name} takes 1 to {} cores", emulation.max_cores)));
    }

    let mut builder = Builder { command: Command::new(format!("qemu-system-{}", arch.name())), inherited: Vec::new() };
    builder.machine(launch, emulation, uses_kvm);
    builder.file("-kernel", &image::kernel(arch, &image::Contents::default())?)?;
    if !launch.initrd.is_empty() {
        builder.file("-initrd", launch.initrd)?;
    }
    let link = builder.link(&launch.link)?;
    builder.consoles(arch, emulation.virtio.is_none() && !matches!(launch.link, Link::None));
    if let Some(bus) = emulation.virtio {
        builder.virtio(launch, bus);
    }
    let qmp = Qmp::new(builder.socket("qmp")?);
    builder.option("-mon", "chardev=qmp,mode=control");

    let Builder { mut command, inherited } = builder;
    command.args(&launch.extra).args(std::env::var("SMALTI_QEMU_ARGS").unwrap_or_default().split_whitespace());
    command.envs(launch.env.iter().cloned());
    Ok(Qemu { process: Process::spawn_with(command, inherited)?, arch, uses_kvm, link, qmp, _x_server: None })
}
