//! Timing Smalti.

use std::time::Instant;

use smalti::pack::{Pack, Packed};
use smalti::protocol::request::{self, SetPicture};
use smalti::{Content, Guest, MachineOptions, Needs, View};
use smalti_jobs::ThreadPool;
use smalti_render::{Draw, Frame, Samples, Surface, Workspace};
use smalti_scene::{CameraChoice, Scene};
use smalti_service::Cores;

use crate::compare::{Look, Task, Timing, WARM_UP};
use crate::median;
use crate::sunlit::Sunlit;

/// Draws the task on the chosen machine.
pub fn time(task: &Task, machine: &MachineOptions) -> anyhow::Result<Timing> {
    let model = task.model()?;
    model.warnings.iter().for_each(|warning| eprintln!("smalti-bench: warning: {warning}"));
    let words = smalti::pack::build(&model)?;
    let shading = match task.look {
        Look::Unlit => request::Shading::Unlit,
        Look::Gouraud => request::Shading::Gouraud,
        Look::Phong => request::Shading::Phong,
        Look::Custom => return time_shader(task, Pack::open(&words)?, machine),
    };
    let picture = SetPicture { width: task.size.0, height: task.size.1, shading, ..SetPicture::default() };
    let (view, content) = (View { picture, ..View::default() }, Content::Pack(Packed { words, warnings: Vec::new() }));
    let mut guest = Guest::start_for(machine, &Needs::new(&picture, Some(&content), machine.core_count()))?;
    guest.load(&content)?;
    guest.draw(&view, &request::Draw { frames: WARM_UP, traced_jobs: 0 })?;
    let frames = guest.draw(&view, &request::Draw { frames: task.frames, traced_jobs: 0 })?;
    let lanes = String::from_utf8_lossy(&guest.welcome().lanes).trim_end_matches('\0').to_owned();
    Ok(Timing {
        milliseconds: median(frames.iter().map(|frame| frame.frame_ns as f64 / 1e6)),
        picture: guest.picture(false)?,
        renderer: format!("{} with {lanes} lanes", machine.machine.name()),
    })
}

/// A user's shader is compiled into the program that draws, so this calls the renderer as such a program would.
fn time_shader(task: &Task, pack: Pack<'_>, machine: &MachineOptions) -> anyhow::Result<Timing> {
    let ((width, height), pool) = (task.size, ThreadPool::new(machine.core_count() as usize)?);
    let cores = Cores::new(pool.queue(), pool.cores(), || 0);
    let mut scene_memory = vec![0; Scene::bytes_needed(&pack)];
    let mut scene = Scene::new(pack, &mut scene_memory)?;
    let camera = scene.camera(CameraChoice::Default, &cores)?;
    let standard = scene.draws(&camera, width as f32 / height as f32, &cores);
    let shaders: Vec<_> =
        standard.iter().map(|draw| Sunlit::new(draw.material.as_standard().and_then(|look| look.texture))).collect();
    let draws: Vec<_> = standard.iter().zip(&shaders).map(|(&draw, material)| Draw { material, ..draw }).collect();

    let backend =
        smalti_service::choose_lanes(machine.lanes.as_deref(), false).map_err(|error| anyhow::anyhow!("{error}"))?;
    let triangles = draws.iter().map(|draw| draw.mesh.primitive_count() as u64).sum();
    let mut memory =
        vec![0; Workspace::recommended_bytes([width, height], Samples::One, pool.cores(), triangles, draws.len())];
    let mut workspace = Workspace::new(&mut memory, backend);
    let mut pixels = vec![0; width as usize * height as usize];
    let mut surface = Surface::new(&mut pixels, width, height, width)?;
    let mut times = Vec::new();
    for _ in 0..WARM_UP + task.frames {
        let start = Instant::now();
        workspace.render(&Frame::new(camera, &draws), &cores, &mut surface)?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(Timing {
        milliseconds: median(times.into_iter().skip(WARM_UP as usize)),
        picture: task.picture(pixels.iter().flat_map(|pixel| pixel.to_be_bytes().into_iter().skip(1)).collect()),
        renderer: format!("host with {} lanes", backend.name()),
    })
}
