//! The render service: answers one client's requests after another's, and trusts none of them.

mod camera;
mod channel;
mod fault;
mod frames;
mod resources;
mod sizing;
mod stage;
mod tracer;
mod upload;

use smalti_protocol::reply::{Done, Status, Welcome};
use smalti_protocol::request::*;
use smalti_protocol::{Message, VERSION};
use smalti_render::Executor;
use smalti_render::glam::Affine3A;

use self::channel::Channel;
use self::fault::Fault;
use self::frames::Studio;
use self::resources::{Resources, check_transform};
pub use self::sizing::bytes_to_serve;
use self::stage::{Stage, Storage};
use crate::link::{Link, LinkError};
use crate::{Canvas, Context, Memory};

/// Serves the clients of `link` until it ends. All that a client has stored is freed when it leaves.
pub fn serve<'a>(executor: &'a dyn Executor, context: Context<'a>, link: &mut dyn Link) {
    let Context { memory, screen, initrd, backend, .. } = context;
    let mut studio = Studio::new(Canvas::new(screen, memory, backend), memory, executor);
    loop {
        let ending = Channel::accept(link).and_then(|channel| {
            let resources = Resources::new(memory);
            Session { channel, studio: &mut studio, resources, memory, executor, initrd }.run()
        });
        studio.reset();
        if ending == Err(LinkError::Ended) {
            return;
        }
    }
}

/// One client's requests.
struct Session<'s, 'a> {
    channel: Channel<'s>,
    studio: &'s mut Studio<'a>,
    resources: Resources<'a>,
    memory: &'a Memory<'a>,
    executor: &'a dyn Executor,
    initrd: &'a [u8],
}

impl<'a> Session<'_, 'a> {
    /// A scene borrows its memory, so each lives in one turn of the outer loop, until a request replaces it.
    fn run(&mut self) -> Result<(), LinkError> {
        let replaces_scene =
            |kind| [Hello::KIND, UploadScene::KIND, UploadDeflatedScene::KIND, OpenScene::KIND].contains(&kind);
        let mut kind = self.channel.next()?;
        loop {
            let mut storage = Storage::default();
            let mut stage = Stage::Empty;
            if replaces_scene(kind) {
                match self.replace_scene(kind, &mut storage) {
                    Ok(loaded) => stage = loaded,
                    Err(fault) => {
                        self.channel.refuse(&fault)?;
                        kind = self.channel.next()?;
                        continue;
                    }
                }
                kind = self.channel.next()?;
            }
            while !replaces_scene(kind) {
                self.answer(kind, &mut stage).or_else(|fault| self.channel.refuse(&fault))?;
                kind = self.channel.next()?;
            }
        }
    }

    fn replace_scene<'s>(&mut self, kind: u16, storage: &'s mut Storage<'a>) -> Result<Stage<'s>, Fault> {
        self.studio.pose = SetPose::default();
        if kind == Hello::KIND {
            return self.welcome().map(|()| Stage::Empty);
        }
        self.studio.canvas.forget(0..usize::MAX)?;
        let stage = match kind {
            OpenScene::KIND => Stage::open(self.channel.whole()?, self.initrd, storage, self.memory, self.executor)?,
            UploadDeflatedScene::KIND => {
                Stage::uploaded(upload::deflated(&mut self.channel, self.memory)?, storage, self.memory)?
            }
            _ => {
                let words = self.channel.left() / 4;
                Stage::uploaded(upload::words(&mut self.channel, self.memory, words)?, storage, self.memory)?
            }
        };
        self.channel.reply(&stage.info(), &[])?;
        Ok(stage)
    }

    fn welcome(&mut self) -> Result<(), Fault> {
        // Later versions may say more than their number, so that is judged first.
        let Hello { version } = self.channel.start()?;
        if version != VERSION {
            return Err(Fault::Version(version));
        }
        self.channel.rest::<u8>(&mut [])?;
        self.resources = Resources::new(self.memory);
        self.studio.reset();
        let padded = |name: &str| core::array::from_fn(|place| name.as_bytes().get(place).copied().unwrap_or(0));
        let welcome = Welcome {
            version,
            cores: self.executor.workers() as u32,
            memory: self.memory.total_bytes() as u64,
            lanes: padded(self.studio.canvas.backend().name()),
            display: padded(self.studio.canvas.screen.display().name()),
        };
        Ok(self.channel.reply(&welcome, &[])?)
    }

    fn answer(&mut self, kind: u16, stage: &mut Stage<'_>) -> Result<(), Fault> {
        let Self { channel, studio, resources, memory, .. } = self;
        let mut retire = |id| resources.addresses(id).map_or(Ok(()), |addresses| studio.canvas.forget(addresses));
        match kind {
            UploadMesh::KIND | UploadTexture::KIND => {
                let upload = if kind == UploadMesh::KIND { upload::mesh } else { upload::texture };
                let (id, resource) = upload(channel, memory)?;
                retire(id)?;
                resources.insert(id, resource)?
            }
            PlaceObject::KIND => {
                let object: PlaceObject = channel.whole()?;
                retire(object.id)?;
                resources.place(object)?
            }
            Free::KIND => {
                let Free { id } = channel.whole()?;
                retire(id)?;
                resources.free(id)?
            }
            SetPicture::KIND => studio.set_picture(channel.whole()?)?,
            SetCamera::KIND => studio.set_camera(channel.whole()?)?,
            SetPose::KIND => studio.set_pose(channel.whole()?, stage)?,
            SetTransform::KIND => {
                let SetTransform { target, id, transform } = channel.whole()?;
                check_transform(&transform)?;
                match target {
                    Target::Object => resources.set_transform(id, transform)?,
                    Target::Node => stage.set_transform(id, Affine3A::from_cols_array(&transform))?,
                }
            }
            Draw::KIND => return studio.draw(channel, stage, resources),
            ReadPixels::KIND => return studio.send_pixels(channel),
            ReadChecksum::KIND => return studio.send_checksum(channel),
            ReadTrace::KIND => return studio.send_trace(channel),
            ReadStatus::KIND => {
                channel.whole::<ReadStatus>()?;
                let (free_memory, resources) = (memory.free_bytes() as u64, resources.count() as u64);
                return Ok(channel.reply(&Status { free_memory, resources, frames: studio.frames_drawn }, &[])?);
            }
            _ => return Err(Fault::UnknownKind(kind)),
        }
        Ok(channel.reply(&Done, &[])?)
    }
}
