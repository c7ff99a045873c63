//! Sizes a machine to its job.

use smalti_protocol::limits;
use smalti_protocol::request::{Renderer, SetPicture};

use crate::qemu::{self, Gpu, Launch, Link, Qemu};
use crate::{Content, MachineOptions};

/// Memory beyond the job's, in MiB. It covers the firmware, the kernel and the built-in scenes, and lets most of the
/// scenes that follow share the boot. What a guest does not touch costs the host nothing.
const HEADROOM: u64 = 512;
/// QEMU keeps its own copy of the picture. This is only a cap, so it allows the largest.
const HOST_PICTURE_BYTES: u64 = 2 * 4 * (limits::PICTURE_SIDE as u64).pow(2);

/// What a job asks of a machine.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    /// Bytes for the scene, the frames and drawing at full speed.
    pub memory: u64,
    /// What will draw.
    pub renderer: Renderer,
}

impl Default for Needs {
    fn default() -> Self {
        Self { memory: 512 << 20, renderer: Renderer::Software }
    }
}

impl Needs {
    /// What it takes to draw such pictures of `content` on `cores` cores.
    pub fn new(picture: &SetPicture, content: Option<&Content>, cores: u32) -> Self {
        let pack = content.and_then(Content::pack);
        Self {
            memory: smalti_service::bytes_to_serve(picture, pack.as_ref(), cores as usize),
            renderer: picture.renderer,
        }
    }

    /// The machine's RAM in MiB.
    pub fn machine_mebibytes(&self, options: &MachineOptions) -> u64 {
        options.memory.map_or(self.memory.div_ceil(1 << 20) + HEADROOM, u64::from)
    }

    /// Starts QEMU with a guest that serves on `link`.
    pub fn launch(&self, options: &MachineOptions, link: Link) -> Result<Qemu, qemu::Error> {
        Launch { link, ..self.guest(options, "serve")? }.start()
    }

    /// A guest with these kernel arguments that meets the needs, yet to be started.
    pub fn guest(&self, options: &MachineOptions, arguments: &str) -> Result<Launch<'static>, qemu::Error> {
        let board = options.machine.board().ok_or(qemu::Error::Unsupported("the host machine has no guest".into()))?;
        let lanes = options.lanes.as_ref().map(|name| format!(" lanes={name}")).unwrap_or_default();
        Ok(Launch {
            cores: options.core_count(),
            memory_mib: self.machine_mebibytes(options),
            accel: options.accel,
            arguments: format!("{arguments}{lanes}"),
            gpu: Some(Gpu { max_hostmem: HOST_PICTURE_BYTES, gl: self.renderer == Renderer::Virgl, ..Gpu::default() }),
            ..Launch::new(board)
        })
    }
}
