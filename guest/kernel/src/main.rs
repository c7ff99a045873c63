//! The guest: a board underneath, the job queue on its cores, and the service on top.
#![no_std]
#![no_main]

mod cores;
mod fault;

use core::fmt;
use core::panic::PanicInfo;

use smalti_boards::inventory;
use smalti_boards::machine::{self, Handover, console};
use smalti_render::Executor;
use smalti_service::display::{Framebuffer, PixelFormat};
use smalti_service::{Arguments, Boot, Cores, Machine, Platform};
use virtio_drivers::transport::{DeviceType, SomeTransport};

use crate::cores::{BareCores, QUEUE};

smalti_boards::entry!(first_core, other_core);

fn first_core(handover: Handover) -> ! {
    if let Some(name) = Arguments(handover.arguments).value("fault") {
        fault::provoke(name);
    }
    #[cfg(target_arch = "riscv64")]
    #[allow(unsafe_code)]
    if handover.has_zbb {
        // SAFETY: the device tree says so of every core that runs.
        unsafe { smalti_render::Backend::enable_zbb() };
    }
    let boot = Boot {
        arguments: handover.arguments,
        memory: handover.memory,
        initrd: handover.scene,
        framebuffer: handover.framebuffer.and_then(|(layout, bytes)| framebuffer(layout, bytes)),
        emulated: machine::is_emulated(),
    };
    let guest = Guest(Cores::new(&QUEUE, machine::core_count(), machine::now_ns));
    if Arguments(handover.arguments).has("check") {
        smalti_check::run(&guest, boot, handover.cores_listed);
    }
    smalti_service::run(&guest, boot)
}

fn other_core() -> ! {
    QUEUE.work();
    unreachable!("nothing closes the queue")
}

#[panic_handler]
fn panic(panic: &PanicInfo<'_>) -> ! {
    match panic.location() {
        Some(location) => console::fatal(format_args!("panic at {}: {}", location.file(), panic.message())),
        None => console::fatal(format_args!("panic: {}", panic.message())),
    }
}

fn framebuffer(layout: inventory::Framebuffer, bytes: &mut [u8]) -> Option<Framebuffer<'_>> {
    let format = match layout.format {
        inventory::PixelFormat::Xrgb8888 => PixelFormat::Xrgb8888,
        inventory::PixelFormat::Xbgr8888 => PixelFormat::Xbgr8888,
        inventory::PixelFormat::Rgb888 => PixelFormat::Rgb888,
        inventory::PixelFormat::Rgb565 => PixelFormat::Rgb565,
    };
    Framebuffer::new(bytes, layout.width, layout.height, layout.stride as usize, format)
}

struct Guest(Cores<'static, BareCores>);

impl Machine for Guest {
    fn executor(&self) -> &dyn Executor {
        &self.0
    }

    fn core_index(&self) -> usize {
        machine::core_index()
    }

    fn sleep_until(&self, deadline_ns: u64) {
        machine::wait_for_device(deadline_ns);
    }

    fn write_serial(&self, bytes: &[u8]) {
        console::write_serial(bytes);
    }

    fn read_serial(&self) -> Option<u8> {
        console::read_serial()
    }
}

impl Platform for Guest {
    type Hal = machine::Dma;
    type Transport = SomeTransport<'static>;

    fn open_virtio(&self, kind: DeviceType, index: usize) -> Option<Self::Transport> {
        machine::open_virtio(kind, index)
    }

    fn report(&self, text: fmt::Arguments<'_>) {
        console::report(text);
    }

    fn exit(&self, success: bool) -> ! {
        machine::exit((!success).into())
    }

    fn fail(&self, cause: fmt::Arguments<'_>) -> ! {
        console::fatal(cause)
    }
}
