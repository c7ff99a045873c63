//! VirGL against the software pipeline. The device answers OK to wrong commands, so only pixels count.

use std::fs;
use std::path::Path;

use smalti::protocol::request::{OpenScene, Renderer, SetPicture, SetPose, Shading, Source};
use smalti::qemu::{Gpu, Launch, Link, XServer};
use smalti::{Accel, Content, Guest, Machine, MachineOptions, Needs, Picture, View};

use crate::boot::{PATIENCE, launch};
use crate::models::{content, corridor, sampler};
use crate::support::{Folder, eventually, fail};

const SCREEN: u32 = 800;

fn view(renderer: Renderer) -> View {
    View { picture: SetPicture { width: 333, height: 250, renderer, ..Default::default() }, ..Default::default() }
}

fn start(machine: Machine) -> Guest {
    let options =
        MachineOptions { machine, accel: Accel::Tcg, memory: Some(128), timeout: Some(PATIENCE), ..Default::default() };
    Guest::start_for(&options, &Needs { renderer: Renderer::Virgl, ..Needs::default() }).unwrap()
}

/// Requires that under this many pixels in a thousand differ visibly, and that the rest agree closely.
#[track_caller]
fn assert_alike(what: &str, found: &Picture, expected: &Picture, bad_per_thousand: usize) {
    let alpha = |picture: &Picture, at: usize| picture.alpha.as_ref().map_or(255, |alpha| alpha[at]);
    let difference = |at: usize| {
        let channels = (3 * at..3 * at + 3).map(|at| found.rgb[at].abs_diff(expected.rgb[at]));
        usize::from(channels.fold(alpha(found, at).abs_diff(alpha(expected, at)), u8::max))
    };
    let count = expected.rgb.len() / 3;
    let [visible, slight] = [24, 4].map(|limit| (0..count).filter(|&at| difference(at) > limit).count());
    assert!(
        1000 * visible < bad_per_thousand * count && 100 * slight < bad_per_thousand * count,
        "{what}: {visible} of {count} pixels differ, {slight} slightly"
    );
    assert!(
        expected.rgb.chunks(3).filter(|pixel| **pixel != expected.rgb[..3]).count() > count / 10,
        "{what} is all but empty"
    );
}

#[test]
fn virgl_draws_what_the_software_pipeline_does() {
    let mut software = start(Machine::Host);
    for machine in [Machine::Riscv64, Machine::X86_64] {
        let mut gpu = start(machine);
        let mut compare = |what: &str, content: Option<&Content>, bad_per_thousand, change: &dyn Fn(&mut View)| {
            let [found, expected] =
                [(&mut gpu, Renderer::Virgl), (&mut software, Renderer::Software)].map(|(guest, renderer)| {
                    content.map(|content| guest.load(content).unwrap());
                    let mut view = view(renderer);
                    change(&mut view);
                    guest.render(&view).unwrap()
                });
            assert_alike(&format!("{what} on {machine:?}"), &found, &expected, bad_per_thousand);
        };
        compare("the corridor", Some(&content(&corridor())), 1, &|_| ());
        // The next scene takes the memory of the last, so stale uploads would show.
        compare("the sampler", Some(&content(&sampler())), 3, &|_| ());
        if machine == Machine::X86_64 {
            continue;
        }
        for shading in [Shading::Unlit, Shading::Phong] {
            compare("another shading", None, 3, &|view| view.picture.shading = shading);
        }
        for time in [0.3, 0.9] {
            compare("a pose", None, 3, &|view| view.pose = SetPose { animation: 0, time, step: 0.0 });
        }
        compare("a clear background", None, 3, &|view| view.picture.background = [0; 4]);
        compare("four samples at another size", None, 6, &|view| (view.picture.samples, view.picture.width) = (4, 400));
        let world = Content::BuiltIn(OpenScene { source: Source::World, seed: 1 });
        compare("the world", Some(&world), 20, &|_| ());
    }
}

/// An X server whose screen is a file in `folder`, and a launch with a GL device on it.
fn on_visible_screen(folder: &Folder, arguments: &str) -> (XServer, Launch<'static>) {
    let server =
        XServer::start((SCREEN, SCREEN), &["-fbdir".as_ref(), folder.path("").as_ref(), "-nocursor".as_ref()]).unwrap();
    let gpu = Some(Gpu { gl: true, size: (640, 400), ..Gpu::default() });
    let launch =
        Launch { gpu, display: Some("sdl,gl=on".into()), env: server.environment(), ..launch("riscv64", arguments) };
    (server, launch)
}

/// The red, green and blue bytes of each row of the screen. Its pixels end the file.
fn screen(file: &Path) -> Vec<Vec<u8>> {
    let bytes = fs::read(file).unwrap();
    let rows = bytes[bytes.len() - (4 * SCREEN * SCREEN) as usize..].chunks(4 * SCREEN as usize);
    rows.map(|row| row.chunks(4).flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect()).collect()
}

fn shows(screen: &[Vec<u8>], picture: &Picture) -> bool {
    let rows = || picture.rgb.chunks(3 * picture.width as usize);
    let is_at = |left: usize, below: &[Vec<u8>]| rows().zip(below).all(|(row, line)| line[3 * left..].starts_with(row));
    screen
        .windows(picture.height as usize)
        .any(|below| (0..=SCREEN - picture.width).any(|left| is_at(left as usize, below)))
}

#[test]
fn both_back_ends_reach_the_window_of_a_gl_device() {
    let folder = Folder::new();
    let (_server, launch) = on_visible_screen(&folder, "serve");
    let _qemu = Launch { link: Link::Listen(folder.path("socket")), ..launch }.start().unwrap();
    let mut guest = Guest::connect(folder.path("socket"), 0, Some(PATIENCE)).unwrap();
    for (renderer, model) in
        [(Renderer::Software, sampler()), (Renderer::Virgl, corridor()), (Renderer::Software, sampler())]
    {
        guest.load(&content(&model)).unwrap();
        let picture = guest.render(&view(renderer)).unwrap();
        eventually(&format!("the picture from {renderer:?}"), || {
            shows(&screen(&folder.path("Xvfb_screen0")), &picture).then_some(())
        });
    }
}

#[test]
fn without_virgl_a_request_is_refused_and_a_preference_falls_back() {
    let folder = Folder::new();
    let message = fail(&mut folder.smalti("render model.obj -o out.png --machine host --backend virgl"));
    assert!(message.contains("VirGL") && !folder.path("out.png").exists(), "{message}");

    let mut plain = Guest::start(&MachineOptions::default()).unwrap();
    assert!(plain.render(&view(Renderer::Virgl)).unwrap_err().to_string().contains("does not offer VirGL"));
    plain.render(&view(Renderer::Software)).unwrap();

    let bare = launch("riscv64", "backend=prefer-virgl scene=mosaic size=64x48").start().unwrap();
    let mut lines = std::iter::from_fn(|| bare.next_line(PATIENCE).unwrap());
    assert!(lines.any(|line| line.contains("drawing in software")) && lines.any(|line| line.contains("checksum")));
}
