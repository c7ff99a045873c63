//! VirGL against the software pipeline. The device answers OK to wrong commands, so only pixels count.

use std::fs;
use std::path::Path;

use smalti::protocol::pack::Material;
use smalti::protocol::request::*;
use smalti::qemu::{Gpu, Launch, Link, XServer};
use smalti::{Accel, Content, Guest, Machine, MachineOptions, Needs, Picture, Request, View};

use crate::boot::{PATIENCE, launch};
use crate::models::{content, corridor, sampler};
use crate::service::{IDENTITY, TRIANGLE};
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
fn assert_alike(found: &Picture, expected: &Picture, bad_per_thousand: usize) {
    let alpha = |picture: &Picture, at: usize| picture.alpha.as_ref().map_or(255, |alpha| alpha[at]);
    let difference = |at: usize| {
        let channels = (3 * at..3 * at + 3).map(|at| found.rgb[at].abs_diff(expected.rgb[at]));
        usize::from(channels.fold(alpha(found, at).abs_diff(alpha(expected, at)), u8::max))
    };
    let count = expected.rgb.len() / 3;
    let [visible, slight] = [24, 4].map(|limit| (0..count).filter(|&at| difference(at) > limit).count());
    assert!(
        1000 * visible < bad_per_thousand * count && 100 * slight < bad_per_thousand * count,
        "{visible} of {count} pixels differ, {slight} slightly"
    );
    assert!(
        expected.rgb.chunks(3).filter(|pixel| **pixel != expected.rgb[..3]).count() > count / 10,
        "the picture is all but empty"
    );
}

/// A guest that draws with VirGL, and the host machine in software.
struct Pair([(Guest, Renderer); 2]);

impl Pair {
    fn start(machine: Machine) -> Self {
        Self([(start(machine), Renderer::Virgl), (start(Machine::Host), Renderer::Software)])
    }

    fn each<R>(&mut self, mut act: impl FnMut(&mut Guest) -> smalti::Result<R>) -> &mut Self {
        self.0.iter_mut().for_each(|(guest, _)| drop(act(guest).unwrap()));
        self
    }

    #[track_caller]
    fn compare(&mut self, bad_per_thousand: usize, change: impl Fn(&mut View)) {
        let [found, expected] = self.0.each_mut().map(|(guest, renderer)| {
            let mut view = view(*renderer);
            change(&mut view);
            guest.render(&view).unwrap()
        });
        assert_alike(&found, &expected, bad_per_thousand);
    }
}

#[test]
fn virgl_clips_at_all_six_planes_and_draws_every_kind_of_material() {
    for machine in [Machine::Riscv64, Machine::X86_64] {
        let mut pair = Pair::start(machine);
        pair.each(|guest| guest.load(&content(&corridor()))).compare(1, |_| ());
        // The next scene takes the memory of the last, so stale uploads would show.
        pair.each(|guest| guest.load(&content(&sampler()))).compare(3, |_| ());
    }
}

#[test]
fn virgl_follows_settings_poses_uploads_and_the_world() {
    let mut pair = Pair::start(Machine::Riscv64);
    pair.each(|guest| guest.load(&content(&sampler())));
    for shading in [Shading::Unlit, Shading::Phong] {
        pair.compare(3, |view| view.picture.shading = shading);
    }
    for time in [0.3, 0.9] {
        pair.compare(3, |view| view.pose = SetPose { animation: 0, time, step: 0.0 });
    }
    pair.compare(3, |view| view.picture.background = [0; 4]);
    pair.compare(6, |view| (view.picture.samples, view.picture.width) = (4, 400));

    // Each mesh replaces the last, so the third lies where the first did.
    let mesh = UploadMesh { vertices: 3, ..Default::default() };
    let object = PlaceObject { id: 1, mesh: 0, material: Material::default(), transform: IDENTITY };
    for size in [0.5, 1.0, 2.0] {
        let corners = TRIANGLE.map(|[x, y, _]| [x * size, y * size, 1.0]);
        pair.each(|guest| guest.pipeline(&[Request::new(&mesh).with(&corners), Request::new(&object)]))
            .compare(3, |_| ());
    }

    pair.each(|guest| guest.call(Request::new(&Free { id: 1 })));
    pair.each(|guest| guest.load(&Content::BuiltIn(OpenScene { source: Source::World, seed: 1 })));
    for time in [0.0, 4.0] {
        pair.compare(20, |view| view.pose = SetPose { animation: 0, time, step: 0.0 });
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
fn the_viewer_lays_its_overlay_on_a_frame_of_the_hosts() {
    let (folder, words) = (Folder::new(), smalti::pack::build(&corridor()).unwrap());
    let (_server, launch) = on_visible_screen(&folder, "backend=virgl size=640x400");
    let qemu = Launch { initrd: bytemuck::cast_slice(&words), ..launch }.start().unwrap();
    let count = |color: [u8; 3]| {
        let screen = screen(&folder.path("Xvfb_screen0"));
        screen.iter().flat_map(|row| row.chunks(3)).filter(|pixel| **pixel == color).count()
    };
    let (background, panel) = ([24, 26, 32], [20, 24, 38]);
    eventually("the overlay", || (count(background) > 10_000 && count(panel) > 5_000).then_some(()));
    qemu.send(b"h").unwrap();
    eventually("the overlay to go", || (count(background) > 10_000 && count(panel) < 100).then_some(()));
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
