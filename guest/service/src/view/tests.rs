//! The viewer on a scripted machine, whose clock moves only when it sleeps.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use embedded_graphics::primitives::Rectangle;
use smalti_protocol::pack::{Extent, Material, NONE, Node, Primitive, Span, Tables, Writer};
use smalti_render::glam::Affine3A;
use smalti_render::{Backend, Executor, MeshSource, Serial};

use super::*;
use crate::display::{Display, Screen};
use crate::{Arguments, Memory};

const SECOND: u64 = 1_000_000_000;
const QUIT: u8 = 3;

#[derive(Default)]
struct Script {
    clock_ns: AtomicU64,
    /// Keys, and when they are typed.
    keys: Mutex<VecDeque<(u64, u8)>>,
    printed: Mutex<Vec<u8>>,
}

impl Machine for Script {
    fn executor(&self) -> &dyn Executor {
        &Serial
    }

    fn now_ns(&self) -> u64 {
        self.clock_ns.load(Relaxed)
    }

    fn sleep_until(&self, deadline_ns: u64) {
        self.clock_ns.fetch_max(deadline_ns, Relaxed);
    }

    fn write_serial(&self, bytes: &[u8]) {
        self.printed.lock().unwrap().extend(bytes);
    }

    fn read_serial(&self) -> Option<u8> {
        self.keys.lock().unwrap().pop_front_if(|(due_ns, _)| *due_ns <= self.now_ns()).map(|(_, key)| key)
    }
}

/// One frame as the display got it.
struct Shown {
    at_ns: u64,
    size: Size,
    damage: Rectangle,
    free_bytes: usize,
}

/// A display whose size is a function of how many frames it has shown.
struct Window<'a> {
    script: &'a Script,
    memory: &'a Memory<'a>,
    size_after: fn(usize) -> Size,
    size: Size,
    /// What a screen that is updated only within each damage rectangle shows.
    screen: Vec<u32>,
    shown: Vec<Shown>,
}

impl Display for Window<'_> {
    fn name(&self) -> &'static str {
        "window"
    }

    fn preferred_size(&mut self) -> Option<Size> {
        Some((self.size_after)(self.shown.len()))
    }

    fn frame_count(&self) -> usize {
        2
    }

    fn attach(&mut self, size: Size, frames: &[u32]) -> Result<(), DisplayError> {
        (self.size, self.screen) = (size, vec![0; frames.len() / 2]);
        Ok(())
    }

    fn present(&mut self, _index: usize, pixels: &[u32], damage: Rectangle) -> Result<(), DisplayError> {
        for y in damage.rows() {
            let start = (y * self.size.width as i32 + damage.top_left.x) as usize;
            let row = start..start + damage.size.width as usize;
            self.screen[row.clone()].copy_from_slice(&pixels[row]);
        }
        assert!(self.screen == pixels, "frame {} changed outside its damage", self.shown.len());
        self.shown.push(Shown {
            at_ns: self.script.now_ns(),
            size: self.size,
            damage,
            free_bytes: self.memory.free_bytes(),
        });
        Ok(())
    }
}

fn triangle_pack() -> Vec<u32> {
    let mut words = vec![0; 4096];
    let mut writer = Writer::new(&mut words);
    let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let mesh = writer.mesh(&MeshSource { positions: &positions, ..MeshSource::default() }).unwrap();
    let tables = Tables {
        nodes: &[Node::new(NONE, Affine3A::IDENTITY, Span { start: 0, len: 1 })],
        primitives: &[Primitive::rigid(mesh, 0)],
        materials: &[Material { flags: Material::DOUBLE_SIDED, ..Material::default() }],
        ..Tables::default()
    };
    writer.finish(&tables, Extent::default()).unwrap().words().to_vec()
}

/// Views a triangle in 16 MiB, and returns the frames shown and the text printed.
fn view(arguments: &str, size_after: fn(usize) -> Size, keys: &[(u64, u8)]) -> Result<(Vec<Shown>, String), ViewError> {
    let (mut region, pack) = (vec![0; 16 << 20], triangle_pack());
    let (memory, script) = (&Memory::new(&mut region), &Script::default());
    script.keys.lock().unwrap().extend(keys);
    let mut window = Window { script, memory, size_after, size: Size::zero(), screen: Vec::new(), shown: Vec::new() };
    let (screen, initrd) = (Screen::new(&mut window, memory), bytemuck::cast_slice(&pack));
    show(
        script,
        Context { arguments: Arguments(arguments), memory, screen, initrd, backend: Backend::SCALAR },
        &mut || None,
    )?;
    assert_eq!(memory.free_bytes(), memory.total_bytes());
    Ok((window.shown, String::from_utf8(script.printed.lock().unwrap().clone()).unwrap()))
}

#[test]
fn a_still_picture_is_not_drawn_again() {
    let (shown, _) = view("", |_| Size::new(320, 200), &[(100 * SECOND, QUIT)]).unwrap();
    assert!(shown.last().unwrap().at_ns < SECOND);
}

#[test]
fn a_spinning_model_is_paced_by_the_timer_and_only_its_part_of_the_screen_is_flushed() {
    let keys = [(0, b'h'), (0, b' '), (2 * SECOND, QUIT)];
    let (shown, _) = view("", |_| Size::new(320, 200), &keys).unwrap();
    let second: Vec<_> = shown.iter().filter(|frame| frame.at_ns >= SECOND).collect();
    assert!((58..=60).contains(&second.len()), "{} frames", second.len());
    assert!(second.iter().all(|frame| frame.damage.size.width < 160 && frame.damage.size.height < 200));
}

#[test]
fn a_thousand_changes_of_size_leak_nothing() {
    let size_after = |frames| {
        if frames % 1001 == 0 || frames > 1001 {
            Size::new(64, 64)
        } else {
            Size::new(16 + frames as u32 * 7 % 101, 16 + frames as u32 * 13 % 83)
        }
    };
    let (shown, _) = view("", size_after, &[(100 * SECOND, QUIT)]).unwrap();
    assert_eq!(shown.len(), 1002);
    assert!(shown.iter().enumerate().all(|(index, frame)| frame.size == size_after(index)));
    assert_eq!(shown[1001].free_bytes, shown[0].free_bytes);
}

#[test]
fn a_window_too_large_for_memory_gets_a_smaller_picture() {
    let (shown, printed) =
        view("", |frames| Size::new_equal([100, 4000, 200][frames.min(2)]), &[(SECOND, QUIT)]).unwrap();
    assert_eq!([0, 1, 2].map(|frame| shown[frame].size.width), [100, 1000, 200]);
    assert!(printed.contains("halving 4000x4000: out of memory"), "{printed}");
}

#[test]
fn the_overlay_is_no_part_of_the_checksum() {
    let keys = [(0, b't'), (0, b'p'), (SECOND, b'h'), (SECOND, b't'), (SECOND, b'p'), (2 * SECOND, QUIT)];
    let (shown, printed) = view("", |_| Size::new(320, 200), &keys).unwrap();
    let lines: Vec<_> = printed.lines().collect();
    assert!(shown.len() >= 3 && lines.len() == 3);
    assert!(lines.iter().all(|line| line.contains("checksum") && *line == lines[0]), "{printed}");
}

#[test]
fn a_bad_argument_is_named() {
    for argument in ["size=0x9", "size=big", "scene=moon", "shading=flat", "scene=world seed=-1"] {
        let error = view(argument, |_| Size::new(64, 64), &[(0, QUIT)]).err().unwrap().to_string();
        let (key, _) = argument.rsplit(' ').next().unwrap().split_once('=').unwrap();
        assert!(error.contains(&format!("{key}= must be")), "{error}");
    }
}
