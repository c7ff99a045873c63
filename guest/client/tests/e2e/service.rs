//! The library, and the service behind it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread;

use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};
use smalti::protocol::pack::{Material, NONE};
use smalti::protocol::reply::Reason;
use smalti::protocol::request::*;
use smalti::protocol::{Header, Message};
use smalti::qemu::{Launch, Link, Process};
use smalti::{Content, Error, Guest, Machine, MachineOptions, Request, View};

use crate::boot::{PATIENCE, launch};
use crate::support::{Folder, eventually};

pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
pub const IDENTITY: [f32; 12] = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0];
const ONE_FRAME: Draw = Draw { frames: 1, traced_jobs: 0 };

fn start(machine: Machine, memory: u32) -> Guest {
    let options = MachineOptions { machine, memory: Some(memory), timeout: Some(PATIENCE), ..Default::default() };
    Guest::start(&options).unwrap()
}

fn view(width: u32, height: u32) -> View {
    View { picture: SetPicture { width, height, ..Default::default() }, ..Default::default() }
}

fn pyramid_checksum(guest: &mut Guest, folder: &Folder) -> u32 {
    guest.load(&Content::read(folder.path("model.obj")).unwrap()).unwrap();
    guest.render(&view(64, 48)).unwrap().checksum()
}

/// `smalti serve`, once its socket is there.
pub fn serve(folder: &Folder, machine: &str) -> Process {
    let server = Process::spawn(folder.smalti(&format!("serve socket --machine {machine}"))).unwrap();
    eventually("the socket", || fs::metadata(folder.path("socket")).ok());
    server
}

#[test]
fn the_scanout_shows_what_the_guest_reports_and_qemu_ends_with_the_guest() {
    let (folder, mut guest) = (Folder::new(), start(Machine::Riscv64, 32));
    guest.load(&Content::read(folder.path("model.obj")).unwrap()).unwrap();
    // Both frames of the double buffer, and a change of size.
    for (yaw, width) in [(0.0, 320), (1.0, 320), (2.0, 320), (3.0, 333)] {
        let picture =
            guest.render(&View { camera: SetCamera { yaw, ..SetCamera::ORBIT }, ..view(width, 200) }).unwrap();
        let shown = guest.qemu().unwrap().qmp().screendump().unwrap();
        assert_eq!([crc32fast::hash(&shown.rgb), guest.checksum().unwrap()], [picture.checksum(); 2]);
    }
    let id = guest.qemu().unwrap().id();
    drop(guest);
    assert!(!Path::new(&format!("/proc/{id}")).exists());
}

#[test]
fn ten_thousand_cycles_leave_as_much_memory_as_at_the_start() {
    let mut guest = start(Machine::Host, 8);
    guest.draw(&view(16, 16), &ONE_FRAME).unwrap();
    let before = guest.status().unwrap();
    let texels = [[200_u8, 100, 50, 255]; 64];
    for cycle in 0..10_000 {
        let [mesh, texture, id] = [cycle % 7, 7 + cycle % 5, 12 + cycle % 100];
        let upload = UploadMesh { id: mesh, vertices: 3, flags: UploadMesh::UVS, ..Default::default() };
        let image = UploadTexture { id: texture, width: 1 + cycle % 8, height: 8, ..Default::default() };
        let object =
            PlaceObject { id, mesh, material: Material { texture, ..Default::default() }, transform: IDENTITY };
        guest.call(Request::new(&upload).with(&TRIANGLE).with(&[[0.5_f32; 2]; 3])).unwrap();
        guest.call(Request::new(&image).with(&texels[..8 * image.width as usize])).unwrap();
        let frees = [mesh, id, texture].map(|id| Free { id });
        let requests =
            [Request::new(&object), Request::new(&ONE_FRAME)].into_iter().chain(frees.iter().map(Request::new));
        guest.pipeline(&Vec::from_iter(requests)).unwrap();
    }
    let after = guest.status().unwrap();
    assert_eq!((after.free_memory, after.resources, after.frames), (before.free_memory, 0, 10_001));
}

#[test]
fn bad_requests_get_typed_errors_and_the_service_goes_on() {
    let (folder, mut guest) = (Folder::new(), start(Machine::Riscv64, 32));
    let expected = pyramid_checksum(&mut guest, &folder);
    let mesh = UploadMesh { vertices: 3, ..Default::default() };
    let sized = |width, height| view(width, height).picture;
    let object = PlaceObject { id: 1, mesh: 2, material: Material::default(), transform: IDENTITY };
    for (index, (request, reason)) in [
        (Request::new(&Hello { version: 99 }), Reason::Unknown),
        (Request::new(&mesh), Reason::Malformed),
        (Request::new(&UploadMesh { indices: 3, ..mesh }).with(&TRIANGLE).with(&[0, 1, 3_u32]), Reason::Malformed),
        (Request::new(&UploadMesh { id: 4096, ..mesh }).with(&TRIANGLE), Reason::TooLarge),
        (Request::new(&UploadTexture { width: 16_385, height: 1, ..Default::default() }), Reason::TooLarge),
        (Request::new(&UploadScene).with(b"SMPK and nonsense..."), Reason::Malformed),
        (Request::new(&UploadDeflatedScene { words: 9 }).with(b"nonsense"), Reason::Malformed),
        (Request::new(&UploadScene).with(&vec![0_u8; 32 << 20]), Reason::OutOfMemory),
        (Request::new(&OpenScene { source: Source::Initrd, seed: 0 }), Reason::NotFound),
        (Request::new(&sized(8193, 1)), Reason::TooLarge),
        (Request::new(&sized(0, 1)), Reason::Malformed),
        (Request::new(&sized(8192, 8192)), Reason::OutOfMemory),
        (Request::new(&ReadPixels::default()), Reason::NotFound),
        (Request::new(&SetPicture { renderer: Renderer::Virgl, ..sized(9, 9) }), Reason::Unsupported),
        (Request::new(&SetCamera { yaw: f32::NAN, ..SetCamera::ORBIT }), Reason::Malformed),
        (Request::new(&SetPose { animation: 3, time: 0.0, step: 0.0 }), Reason::NotFound),
        (Request::new(&SetPose { animation: NONE, time: f32::INFINITY, step: 0.0 }), Reason::Malformed),
        (Request::new(&object), Reason::NotFound),
        (Request::new(&Free { id: u32::MAX }), Reason::NotFound),
        (Request::new(&ONE_FRAME).with(&[0_u8]), Reason::Malformed),
        (Request::new(&ReadTrace), Reason::NotFound),
    ]
    .into_iter()
    .enumerate()
    {
        match guest.call(request) {
            Err(Error::Refused { refusal, message }) => assert_eq!(refusal.reason, reason, "{index}: {message}"),
            other => panic!("{index}: {other:?}"),
        }
    }
    assert_eq!(pyramid_checksum(&mut guest, &folder), expected);
}

#[test]
fn a_pack_with_any_word_at_its_greatest_is_drawn_or_refused() {
    let (folder, mut guest) = (Folder::new(), start(Machine::Host, 8));
    // The second primitive's numbers are added to the first's count, which once overflowed.
    folder.write("two.obj", &format!("{}l 1 2 3\n", Folder::PYRAMID));
    let content = Content::read(folder.path("two.obj")).unwrap();
    let sound = content.pack().unwrap().words();
    for place in 0..sound.len() {
        let mut words = sound.to_vec();
        words[place] = u32::MAX;
        let drawn =
            guest.call(Request::new(&UploadScene).with(&words)).and_then(|_| guest.draw(&view(16, 16), &ONE_FRAME));
        assert!(matches!(drawn, Ok(_) | Err(Error::Refused { .. })), "word {place}: {drawn:?}");
    }
}

#[test]
fn a_node_of_the_scene_can_be_moved() {
    let (folder, mut guest) = (Folder::new(), start(Machine::Host, 32));
    let at_rest = pyramid_checksum(&mut guest, &folder);
    let checksums = [0.5, 1.0].map(|scale| {
        guest
            .call(Request::new(&SetTransform { target: Target::Node, id: 0, transform: IDENTITY.map(|x| x * scale) }))
            .unwrap();
        guest.render(&view(64, 48)).unwrap().checksum()
    });
    assert!(checksums[0] != at_rest && checksums[1] == at_rest);
}

#[test]
fn the_next_client_is_served_after_one_vanishes_in_mid_message() {
    let expected = pyramid_checksum(&mut start(Machine::Host, 32), &Folder::new());
    let connect = |folder: &Folder| Guest::connect(folder.path("socket"), 0, Some(PATIENCE)).unwrap();
    let vanish_and_return = |machine| {
        let folder = Folder::new();
        let _server = serve(&folder, machine);
        assert_eq!(fs::metadata(folder.path("socket")).unwrap().permissions().mode() & 0o077, 0);
        let free_memory = connect(&folder).status().unwrap().free_memory;
        let mut rude = UnixStream::connect(folder.path("socket")).unwrap();
        rude.write_all(bytemuck::bytes_of(&Header::new(UploadScene::KIND, 0, 1, 1 << 20))).unwrap();
        // More than a socket holds, so the guest is in the middle of it.
        rude.write_all(&vec![0; if machine == "sifive-u" { 100 } else { 1 << 19 }]).unwrap();
        drop(rude);
        let mut guest = connect(&folder);
        assert_eq!(guest.status().unwrap().free_memory, free_memory, "{machine}");
        assert_eq!(pyramid_checksum(&mut guest, &folder), expected, "{machine}");
    };
    thread::scope(|scope| {
        ["host", "riscv64", "sifive-u"].map(|machine| scope.spawn(move || vanish_and_return(machine))).map(drop)
    });
}

#[test]
fn a_guest_without_a_display_serves_its_initrd() {
    let folder = Folder::new();
    let expected = pyramid_checksum(&mut start(Machine::Host, 32), &folder);
    let content = Content::read(folder.path("model.obj")).unwrap();
    let (initrd, link) = (bytemuck::cast_slice(content.pack().unwrap().words()), Link::Listen(folder.path("socket")));
    let _qemu = Launch { initrd, link, gpu: None, ..launch("riscv64", "serve") }.start().unwrap();
    let report = folder.json("render --connect socket --scene initrd --size 64x48");
    assert_eq!((&report["checksum"], &report["display"]), (&format!("{expected:08x}").into(), &"none".into()));
}

#[test]
fn a_board_is_reached_through_a_serial_device() {
    let folder = Folder::new();
    let expected = pyramid_checksum(&mut start(Machine::Host, 32), &folder);
    let _server = serve(&folder, "sifive-u");
    let cable = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap());
    unlockpt(&cable).unwrap();
    let device = ptsname(&cable, Vec::new()).unwrap().into_string().unwrap();
    let (board, mut to_board) =
        UnixStream::connect(folder.path("socket")).map(|uart| (uart.try_clone().unwrap(), uart)).unwrap();
    let mut to_device = cable.try_clone().unwrap();
    // Held open, since a pseudo-terminal that nobody has open reads as ended.
    let _device = rustix::fs::open(&device, rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY, 0.into()).unwrap();
    thread::spawn(move || io::copy(&mut &cable, &mut to_board));
    thread::spawn(move || io::copy(&mut &board, &mut to_device));
    let report = folder.json(&format!("render model.obj --connect {device} --size 64x48"));
    assert_eq!(report["checksum"], format!("{expected:08x}"));
}
