//! Files that boot without this program: the embedded kernels, in the container that each board wants.

mod disk;
mod executable;

use std::io;
use std::path::Path;

use smalti_boards::{Arch, Board, Container, Header};

/// Why an image could not be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// `SMALTI_GUESTS` left the kernel out.
    #[error("this program was built without the {} kernel (SMALTI_GUESTS was set)", .0.name())]
    NoKernel(Arch),
    /// What was asked for does not fit the image.
    #[error("{0}")]
    Unsuitable(String),
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// What an image holds besides the kernel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contents<'a> {
    /// A scene pack to show; empty for a built-in scene.
    pub scene: &'a [u8],
    /// The kernel arguments to use when the boot loader passes none.
    pub arguments: &'a str,
}

/// The file that `board` boots. `firmware` is a folder with the SPL and U-Boot of a board that boots from an SD card.
pub fn build(board: &Board, contents: &Contents<'_>, firmware: Option<&Path>) -> Result<Vec<u8>, Error> {
    match (board.container, firmware) {
        (Container::SdCard(partitions), _) => {
            // As an initrd the scene goes where the board's U-Boot has room for one.
            let kernel = kernel(board.arch, &Contents { scene: &[], ..*contents })?;
            let mut menu = String::from("default smalti\nlabel smalti\n    linux /Image\n");
            let mut files = vec![("Image", &kernel[..])];
            if !contents.scene.is_empty() {
                menu += "    initrd /scene.pack\n";
                files.push(("scene.pack", check_size(contents.scene)?));
            }
            // Never empty, or U-Boot would pass the arguments that it keeps for Linux.
            menu += &format!("    append smalti {}\n", contents.arguments);
            files.push(("extlinux/extlinux.conf", menu.as_bytes()));
            disk::build(partitions, firmware, &files)
        }
        (_, Some(_)) => Err(Error::Unsuitable(format!("{} has no firmware partitions", board.name))),
        (Container::UefiDisk, None) => {
            let application = executable::uefi_application(Kernel::new(board.arch, contents)?);
            disk::build(&[], None, &[("EFI/BOOT/BOOTX64.EFI", &application)])
        }
        (Container::LinuxImage | Container::Pvh, None) => kernel(board.arch, contents),
    }
}

/// The file for QEMU's `-kernel`: a Linux Image on RISC-V, a PVH ELF file on x86.
pub fn kernel(arch: Arch, contents: &Contents<'_>) -> Result<Vec<u8>, Error> {
    let kernel = Kernel::new(arch, contents)?;
    Ok(match arch {
        Arch::Riscv64 => executable::linux_image(kernel),
        Arch::X86_64 => executable::pvh(kernel),
    })
}

/// PE files, FAT and boot loaders count in 32 bits.
fn check_size(scene: &[u8]) -> Result<&[u8], Error> {
    const LIMIT_MIB: usize = 1024;
    match scene.len().div_ceil(1 << 20) {
        ..=LIMIT_MIB => Ok(scene),
        size => Err(Error::Unsuitable(format!("the scene takes {size} MiB, and an image holds at most {LIMIT_MIB}"))),
    }
}

/// A kernel with its header filled in, and the scene that belongs at offset `header.memory_bytes`.
struct Kernel<'a> {
    bytes: Vec<u8>,
    header: Header,
    scene: &'a [u8],
}

impl<'a> Kernel<'a> {
    fn new(arch: Arch, &Contents { scene, arguments }: &Contents<'a>) -> Result<Self, Error> {
        let mut bytes = match arch {
            Arch::Riscv64 => include_bytes!(concat!(env!("OUT_DIR"), "/riscv64")).to_vec(),
            Arch::X86_64 => include_bytes!(concat!(env!("OUT_DIR"), "/x86_64")).to_vec(),
        };
        if arguments.len() >= Header::ARGUMENT_BYTES || arguments.contains(char::is_control) {
            let limit = Header::ARGUMENT_BYTES;
            return Err(Error::Unsuitable(format!("the kernel arguments must be one line of under {limit} bytes")));
        }
        let place = bytes.get_mut(Header::OFFSET..Header::OFFSET + size_of::<Header>()).ok_or(Error::NoKernel(arch))?;
        let mut header: Header = bytemuck::pod_read_unaligned(place);
        header.scene_bytes = check_size(scene)?.len() as u64;
        header.arguments[..arguments.len()].copy_from_slice(arguments.as_bytes());
        place.copy_from_slice(bytemuck::bytes_of(&header));
        Ok(Self { bytes, header, scene })
    }

    /// The RAM that kernel and scene take together.
    fn memory_bytes(&self) -> u64 {
        u64::from(self.header.memory_bytes) + self.header.scene_bytes
    }
}
