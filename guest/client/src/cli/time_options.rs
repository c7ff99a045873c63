//! The options that say which moments of a scene are drawn.

use anyhow::ensure;
use clap::Args;
use smalti::Content;
use smalti_protocol::pack::NONE;
use smalti_protocol::reply::SceneInfo;
use smalti_protocol::request::SetPose;

use super::view_options::{choose, number};

/// One moment, or a stretch of them.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Time {
    At(f64),
    /// Up to but not including the end, which by default is the animation's.
    Range(f64, Option<f64>),
}

/// Which moments are drawn.
#[derive(Args)]
#[command(next_help_heading = "Animation")]
pub struct TimeOptions {
    /// The moment to show, or a sequence: 0..2 runs up to two seconds, and 0.. to the animation's end
    #[arg(long, value_name = "SECONDS", value_parser = parse_time)]
    time: Option<Time>,
    /// One of the file's animations, by name or by number from 0 [default: with --time its first, else none]
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// Frames a second in a sequence
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub fps: u16,
}

/// The moments of one scene.
#[derive(Clone, Copy)]
pub struct Timeline {
    animation: u32,
    start: f64,
    step: f64,
    /// How many frames there are, if this is a sequence.
    pub frames: Option<u32>,
}

impl TimeOptions {
    /// Works out the moments for a loaded scene. A range is cut into `frames` if that is given, else by `--fps`.
    pub fn timeline(&self, content: &Content, info: &SceneInfo, frames: Option<u32>) -> anyhow::Result<Timeline> {
        let pack = content.pack();
        let animations = pack.map_or(&[][..], |pack| pack.tables().animations);
        let animation = match &self.animation {
            Some(name) => {
                let names = match pack {
                    Some(pack) => animations.iter().map(|animation| pack.name(animation.name)).collect(),
                    None => vec![&[][..]; info.animations as usize],
                };
                choose("animation", name, pack.and_then(|pack| pack.find_animation(name)), names)?
            }
            None if self.time.is_some() && info.animations > 0 => 0,
            None => NONE,
        };
        let (start, end) = match self.time.unwrap_or(Time::At(0.0)) {
            Time::At(start) => return Ok(Timeline { animation, start, step: 0.0, frames }),
            Time::Range(start, end) => (start, end),
        };
        let duration = animations.get(animation as usize).map_or(info.duration, |animation| animation.duration);
        let length = (end.unwrap_or(duration.into()) - start).max(0.0);
        let fps = f64::from(self.fps);
        Ok(match frames {
            Some(count) => Timeline { animation, start, step: length / f64::from(count), frames },
            // The slack keeps a length that was rounded upwards from gaining a frame.
            None => Timeline {
                animation,
                start,
                step: 1.0 / fps,
                frames: Some((length * fps - 1e-3).ceil().max(1.0) as u32),
            },
        })
    }
}

impl Timeline {
    /// The same start, running through the first animation at `fps` unless it runs already.
    pub fn running(self, fps: u16) -> Self {
        let step = if self.step > 0.0 { self.step } else { 1.0 / f64::from(fps) };
        Self { animation: 0, step, ..self }
    }

    /// The request that poses frame number `frame`. It depends on no other frame, so that a job can be split.
    pub fn pose(&self, frame: u32) -> SetPose {
        let time = (self.start + self.step * f64::from(frame)) as f32;
        SetPose { animation: self.animation, time, step: self.step as f32 }
    }
}

fn parse_time(text: &str) -> anyhow::Result<Time> {
    let seconds = number(0.0, 1e5);
    let Some((start, end)) = text.split_once("..") else { return Ok(Time::At(seconds(text)?)) };
    let [start, end] = [start, end].map(|text| (!text.is_empty()).then(|| seconds(text)).transpose());
    let (start, end) = (start?.unwrap_or(0.0), end?);
    ensure!(end.is_none_or(|end| end > start), "the end must come after the start");
    Ok(Time::Range(start, end))
}
