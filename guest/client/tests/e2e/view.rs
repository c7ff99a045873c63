//! The viewer, used as a person would: keys and mouse go in through QMP, and screendumps come out.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use smalti::Accel;
use smalti::qemu::{Board, Gpu, Launch, Qemu, Screenshot};

use crate::support::Folder;

const PATIENCE: Duration = Duration::from_secs(60);

fn launch(board: &str, arguments: &str, input: &'static [&str]) -> Launch<'static> {
    let gpu = Some(Gpu { size: (400, 240), ..Gpu::default() });
    Launch { arguments: arguments.into(), accel: Accel::Tcg, gpu, input, ..Launch::new(Board::named(board).unwrap()) }
}

/// The next line in which the guest says what it shows.
fn report(qemu: &Qemu) -> String {
    let mut lines = std::iter::from_fn(|| qemu.next_line(PATIENCE).unwrap());
    lines
        .find(|line| line.starts_with("smalti: ") && line.contains("checksum"))
        .unwrap_or_else(|| panic!("{:?}", qemu.failure()))
}

fn checksum(report: &str) -> &str {
    &report[report.len() - 8..]
}

fn rendered(arguments: &str) -> String {
    Folder::new().json(&format!("render --machine host {arguments}"))["checksum"].as_str().unwrap().to_owned()
}

/// A guest with a keyboard and a pointer.
struct User(Qemu);

impl User {
    fn send(&mut self, kind: &str, data: Value) {
        self.0.qmp().execute("input-send-event", json!({ "events": [{ "type": kind, "data": data }] })).unwrap();
    }

    fn key(&mut self, name: &str, down: bool) {
        self.send("key", json!({ "down": down, "key": { "type": "qcode", "data": name } }));
    }

    fn press(&mut self, name: &str) {
        [true, false].into_iter().for_each(|down| self.key(name, down));
    }

    fn button(&mut self, name: &str, down: bool) {
        self.send("btn", json!({ "down": down, "button": name }));
    }

    fn click(&mut self, name: &str) {
        [true, false].into_iter().for_each(|down| self.button(name, down));
    }

    /// Asks what the guest shows until the answer is as wanted.
    fn until(&mut self, is_wanted: impl Fn(&str) -> bool) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            self.press("p");
            let report = report(&self.0);
            if is_wanted(&report) {
                return report;
            }
            assert!(Instant::now() < deadline, "{report}");
        }
    }

    fn screen(&mut self) -> Screenshot {
        self.0.qmp().screendump().unwrap()
    }

    fn screen_checksum(&mut self) -> String {
        format!("{:08x}", crc32fast::hash(&self.screen().rgb))
    }

    fn quit(mut self) {
        self.key("esc", true);
        assert_eq!(self.0.wait(PATIENCE).unwrap(), 0);
    }
}

#[test]
fn a_player_looks_builds_breaks_and_flies_in_the_world() {
    let expected = rendered("--scene world --size 400x240");
    for board in ["riscv64", "x86_64"] {
        let mut user = User(launch(board, "", &["keyboard", "mouse"]).start().unwrap());
        let first = report(&user.0);
        assert!(first.contains("world at 400x240") && checksum(&first) == expected, "{first}");
        assert_ne!(user.screen_checksum(), expected, "there is no overlay");
        user.press("h");
        user.until(|_| true);
        assert_eq!(user.screen_checksum(), expected);

        user.send("rel", json!({ "axis": "y", "value": 200 }));
        let ground = user.until(|report| report != first);
        user.click("right");
        let built = user.until(|report| report != ground);
        assert_eq!(user.screen_checksum(), checksum(&built));
        user.click("left");
        user.until(|report| report == ground);

        user.press("3");
        user.press("f");
        user.key("spc", true);
        user.until(|report| report.contains("flying at 127 68 161 with ruby"));
        user.key("s", true);
        user.until(|report| !report.contains(" 161 "));
        user.quit();
    }
}

#[test]
fn a_model_is_orbited_and_zoomed_and_put_back() {
    let expected = rendered("--size 400x240");
    for board in ["riscv64", "x86_64"] {
        let mut user = User(launch(board, "scene=mosaic", &["keyboard", "tablet"]).start().unwrap());
        let first = report(&user.0);
        assert_eq!(checksum(&first), expected);
        user.press("h");
        user.send("abs", json!({ "axis": "x", "value": 10_000 }));
        user.until(|report| report == first);

        user.button("left", true);
        user.send("abs", json!({ "axis": "x", "value": 20_000 }));
        user.button("left", false);
        let turned = user.until(|report| report != first);
        user.click("wheel-up");
        let zoomed = user.until(|report| report != turned);
        assert_eq!(user.screen_checksum(), checksum(&zoomed));
        user.press("r");
        user.until(|report| report == first);
        assert_eq!(user.screen_checksum(), expected);
        user.quit();
    }
}

#[test]
fn a_machine_too_small_for_the_world_shows_the_mosaic_at_full_size() {
    let small = Launch { memory_mib: 32, gpu: Some(Gpu::default()), ..launch("riscv64", "", &[]) };
    let mut user = User(small.start().unwrap());
    assert!(report(&user.0).contains("mosaic at 1280x720"));
    assert!(user.screen().rgb.chunks(3).collect::<HashSet<_>>().len() > 10_000);
}

/// A VNC client is the one window that can be resized with no X server.
#[test]
fn the_picture_follows_the_size_of_the_window() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("vnc");
    let display = Some(format!("vnc=unix:{}", socket.display()));
    let mut user = User(Launch { display, ..launch("riscv64", "scene=mosaic", &["keyboard"]) }.start().unwrap());
    report(&user.0);
    user.press("h");

    let mut vnc = UnixStream::connect(socket).unwrap();
    for (greeting, answer) in [(12, &b"RFB 003.008\n"[..]), (2, &[1]), (4, &[1])] {
        vnc.read_exact(&mut vec![0; greeting]).unwrap();
        vnc.write_all(answer).unwrap();
    }
    let set_desktop_size = [251 << 8, 512, 300, 1 << 8, 0, 0, 0, 0, 512, 300, 0, 0];
    vnc.write_all(set_desktop_size.map(u16::to_be_bytes).as_flattened()).unwrap();
    let resized = user.until(|report| report.contains("at 512x300"));
    assert_eq!([user.screen_checksum(), rendered("--size 512x300")], [checksum(&resized); 2]);
}

#[test]
fn with_no_display_a_model_file_is_previewed_and_turned_through_the_terminal() {
    let (folder, expected) = (Folder::new(), rendered("model.obj --size 160x90"));
    for machine in ["sifive-u", "x86_64 --accel tcg --display terminal"] {
        let mut command = folder.smalti(&format!("view model.obj --size 160x90 --machine {machine}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut keys, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let mut lines = BufReader::new(output).lines().map(Result::unwrap);
        let mut next_preview =
            || lines.by_ref().take_while(|line| !line.contains("frames a second")).collect::<Vec<_>>();

        let first = next_preview();
        assert!(
            first.iter().filter(|line| line.contains("\x1b[38;5;") && line.contains('▀')).count() >= 15,
            "{first:?}"
        );
        assert_eq!(checksum(first.last().unwrap()), expected, "{machine}");
        keys.write_all(b"\x1b[C").unwrap();
        assert_ne!(next_preview().last(), first.last());
        keys.write_all(&[3]).unwrap();
        assert!(child.wait().unwrap().success());
    }
}
