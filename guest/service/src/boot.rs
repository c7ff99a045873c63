//! Decides from the kernel's arguments what the guest does.

use smalti_drivers::gpu::{Gpu, Scanout};
use smalti_drivers::serial::Serial;
use smalti_protocol::PORT_NAME;
use smalti_protocol::pack::{self, Pack};
use smalti_render::Backend;
use virtio_drivers::transport::DeviceType;

use crate::display::{Display, NoDisplay, Screen};
use crate::link::{Port, Uart};
use crate::{Arguments, Boot, Devices, Memory, Platform, serve, view};

/// What serving and viewing work with.
pub struct Context<'a> {
    /// The kernel's arguments.
    pub arguments: Arguments<'a>,
    /// All free RAM.
    pub memory: &'a Memory<'a>,
    /// The best display that the machine has.
    pub screen: Screen<'a>,
    /// The pack in the initrd or the image; empty if there is none.
    pub initrd: &'a [u8],
    /// The lanes to draw with.
    pub backend: Backend,
}

/// The CPU cannot run the back end that was asked for.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("this CPU cannot run the lanes back end {0:?}")]
pub struct NoSuchLanes<'a>(&'a str);

/// The back end called `name`, or else the fastest: an emulator takes longer over a vector than over its lanes.
pub fn choose_lanes(name: Option<&str>, emulated: bool) -> Result<Backend, NoSuchLanes<'_>> {
    match name {
        Some(name) => Backend::available().find(|backend| backend.name() == name).ok_or(NoSuchLanes(name)),
        None if emulated => Ok(Backend::single_lane()),
        None => Ok(Backend::widest()),
    }
}

/// Does what the kernel's arguments ask, and ends the guest. Call it on one core, with the others serving the queue.
pub fn run<P: Platform>(platform: &P, boot: Boot<'_>) -> ! {
    let (arguments, memory) = (Arguments(boot.arguments), Memory::new(boot.memory));
    let backend = choose_lanes(arguments.value("lanes"), boot.emulated)
        .unwrap_or_else(|error| platform.fail(format_args!("{error}")));

    let (mut gpu, mut framebuffer, mut none) = (open_gpu(platform), boot.framebuffer, NoDisplay);
    let display: &mut dyn Display = match (&mut gpu, &mut framebuffer) {
        (Some(gpu), _) => gpu,
        (None, Some(framebuffer)) => framebuffer,
        (None, None) => &mut none,
    };
    let context =
        Context { arguments, memory: &memory, screen: Screen::new(display, &memory), initrd: boot.initrd, backend };
    if arguments.has("serve") {
        serve_on_best_link(platform, context);
    } else if let Err(error) = view::run(platform, context) {
        platform.fail(format_args!("{error}"));
    }
    platform.exit(true)
}

/// The pack in [`Context::initrd`], after which a boot loader may have left padding.
pub(crate) fn open_initrd(initrd: &[u8]) -> Result<Pack<'_>, pack::Error> {
    Pack::open(bytemuck::try_cast_slice(&initrd[..initrd.len() & !3]).unwrap_or_default())
}

fn open_gpu<P: Platform>(platform: &P) -> Option<Scanout<Devices<'_, P>>> {
    let gpu = Gpu::new(Devices(platform), platform.open_virtio(DeviceType::GPU, 0)?);
    gpu.inspect_err(|error| platform.print(format_args!("smalti: virtio-gpu is left out: {error}\n")))
        .ok()
        .map(Scanout::new)
}

fn serve_on_best_link<'a, P: Platform>(platform: &'a P, context: Context<'a>) {
    let wants_uart = context.arguments.value("serve") == Some("uart");
    let Some(transport) = platform.open_virtio(DeviceType::Console, 0).filter(|_| !wants_uart) else {
        platform.print(format_args!("smalti: serving on the UART\n"));
        return serve(platform.executor(), context, &mut Uart(platform));
    };
    let serial = Serial::new(Devices(platform), transport, PORT_NAME);
    let serial = serial.unwrap_or_else(|error| platform.fail(format_args!("virtio-serial: {error}")));
    platform.print(format_args!("smalti: serving on the virtio-serial port {PORT_NAME:?}\n"));
    serve(platform.executor(), context, &mut Port { serial, machine: platform });
}
