//! Draws and times frames, and sends back what came of them.

use bytemuck::cast_slice;
use embedded_graphics::geometry::Size;
use smalti_protocol::limits;
use smalti_protocol::reply::{Checksum, Drawn, FrameStats, Job, Pixels, Trace};
use smalti_protocol::request::{
    self, Draw, Encoding, ReadChecksum, ReadPixels, ReadTrace, SetCamera, SetPicture, SetPose,
};
use smalti_render::{Executor, Frame, Shading, Surface};

use super::channel::Channel;
use super::fault::Fault;
use super::resources::Resources;
use super::stage::{Shot, Stage};
use super::tracer::{PLAN, PRESENT, Tracer};
use super::{camera, sizing};
use crate::canvas::CanvasError;
use crate::{Block, Canvas, Memory};

/// The canvas, and a client's settings for it.
pub struct Studio<'a> {
    pub canvas: Canvas<'a>,
    pub pose: SetPose,
    pub frames_drawn: u64,
    memory: &'a Memory<'a>,
    executor: &'a dyn Executor,
    picture: SetPicture,
    camera: SetCamera,
    /// Whether the screen's front frame holds a picture of this client's.
    has_picture: bool,
    /// The room for jobs, and how many there were.
    trace: Option<(Block<'a, Job>, usize)>,
}

impl<'a> Studio<'a> {
    pub fn new(canvas: Canvas<'a>, memory: &'a Memory<'a>, executor: &'a dyn Executor) -> Self {
        let (picture, camera, pose) = Default::default();
        Self { canvas, pose, frames_drawn: 0, memory, executor, picture, camera, has_picture: false, trace: None }
    }

    /// Restores every setting and frees the frames.
    pub fn reset(&mut self) {
        // After an error too, the canvas has let go of VirGL.
        self.canvas.set_renderer(request::Renderer::Software).ok();
        self.canvas.screen.release();
        (self.picture, self.camera, self.pose, self.frames_drawn, self.has_picture, self.trace) = Default::default();
    }

    pub fn set_picture(&mut self, picture: SetPicture) -> Result<(), Fault> {
        Fault::check_limit("the picture's longer side", picture.width.max(picture.height), limits::PICTURE_SIDE)?;
        Fault::require(picture.width.min(picture.height) > 0, "the picture is empty")?;
        Fault::require([1, 4].contains(&picture.samples), "a pixel has 1 or 4 samples")?;
        self.prepare(picture)?;
        self.picture = picture;
        Ok(())
    }

    pub fn set_camera(&mut self, request: SetCamera) -> Result<(), Fault> {
        camera::validate(&request).map(|()| self.camera = request)
    }

    pub fn set_pose(&mut self, pose: SetPose, stage: &mut Stage<'_>) -> Result<(), Fault> {
        Fault::require(pose.time.is_finite() && pose.step.is_finite(), "the time is not finite")?;
        stage.pose(&pose, 0).map(|()| self.pose = pose)
    }

    /// Answers a [`Draw`]. A frame's time runs from the end of one wait for the display to the end of the next, so
    /// the times of a run add up to all of it, the last flush included.
    pub fn draw(
        &mut self,
        channel: &mut Channel<'_>,
        stage: &mut Stage<'_>,
        objects: &Resources<'_>,
    ) -> Result<(), Fault> {
        let Draw { frames, traced_jobs } = channel.whole()?;
        Fault::require(frames > 0, "no frames are asked for")?;
        Fault::check_limit("the number of frames", frames, limits::FRAMES)?;
        Fault::check_limit("the number of traced jobs", traced_jobs, limits::TRACED_JOBS)?;
        self.prepare(self.picture)?;
        (self.trace, self.has_picture) = (None, false);
        let (mut all_stats, mut jobs) =
            (self.memory.reserve(frames as usize)?, self.memory.reserve(traced_jobs as usize)?);

        let SetPicture { width, height, samples, shading, background, .. } = self.picture;
        let samples = sizing::samples(samples);
        let shading = match shading {
            request::Shading::Unlit => Shading::Unlit,
            request::Shading::Gouraud => Shading::Gouraud,
            request::Shading::Phong => Shading::Phong,
        };
        let shot = Shot { camera: &self.camera, shading, aspect: width as f32 / height as f32, objects };
        let mut tracer = Tracer::new(self.executor, &mut jobs);
        let mut start = tracer.now_ns();
        for (index, stats) in (0..).zip(all_stats.iter_mut()) {
            tracer.frame = index;
            stage.pose(&self.pose, index)?;
            let work = stage.frame(&shot, &tracer, |frame, layout| {
                tracer.lap(PLAN, start);
                self.canvas.follow_mesh_layout(layout)?;
                // The world has a sky of its own.
                let background = if frame.background == Frame::BACKGROUND { background } else { frame.background };
                Ok(self.canvas.draw(&Frame { background, samples, ..frame }, &tracer)?)
            })?;
            let drawn = tracer.now_ns();
            self.canvas.present(None)?;
            if index + 1 == frames {
                self.canvas.finish()?;
            }
            let end = tracer.lap(PRESENT, drawn);
            *stats = FrameStats {
                frame_ns: end - start,
                plan_ns: (drawn - start).saturating_sub(work.geometry_ns + work.tiles_ns),
                geometry_ns: work.geometry_ns,
                tiles_ns: work.tiles_ns,
                present_ns: end - drawn,
                primitives: work.binned,
            };
            start = end;
        }
        let count = tracer.count();
        self.trace = (traced_jobs > 0).then_some((jobs, count));
        self.frames_drawn += u64::from(frames);
        self.has_picture = true;
        Ok(channel.reply(&Drawn, cast_slice(&all_stats))?)
    }

    pub fn send_pixels(&mut self, channel: &mut Channel<'_>) -> Result<(), Fault> {
        let ReadPixels { encoding } = channel.whole()?;
        let (SetPicture { width, height, .. }, memory) = (self.picture, self.memory);
        let (reply, bytes) = (Pixels { width, height, encoding }, cast_slice(self.pixels()?));
        if encoding == Encoding::Raw {
            return Ok(channel.reply(&reply, bytes)?);
        }
        let mut room = memory.reserve(qoi::encode_max_len(width, height, 4))?;
        let length = qoi::encode_to_buf(&mut *room, bytes, width, height)
            .or(Err(Fault::Unsupported("QOI cannot hold the picture")))?;
        Ok(channel.reply(&reply, &room[..length])?)
    }

    pub fn send_checksum(&mut self, channel: &mut Channel<'_>) -> Result<(), Fault> {
        channel.whole::<ReadChecksum>()?;
        let SetPicture { width, height, .. } = self.picture;
        let crc = Surface::new(self.pixels()?, width, height, width)?.checksum();
        Ok(channel.reply(&Checksum { crc }, &[])?)
    }

    pub fn send_trace(&mut self, channel: &mut Channel<'_>) -> Result<(), Fault> {
        channel.whole::<ReadTrace>()?;
        let (jobs, count) = self.trace.take().ok_or(Fault::Absent("no jobs have been traced"))?;
        let kept = count.min(jobs.len());
        Ok(channel.reply(&Trace { dropped: (count - kept) as u64 }, cast_slice(&jobs[..kept]))?)
    }

    fn prepare(&mut self, picture: SetPicture) -> Result<(), CanvasError> {
        let size = Size::new(picture.width, picture.height);
        self.has_picture &= size == self.canvas.screen.size() && picture.renderer == self.picture.renderer;
        self.canvas.set_renderer(picture.renderer)?;
        Ok(self.canvas.screen.resize(size)?)
    }

    fn pixels(&mut self) -> Result<&mut [u32], Fault> {
        if self.has_picture {
            Ok(self.canvas.pixels()?)
        } else {
            Err(Fault::Absent("no frame has been drawn at this size"))
        }
    }
}
