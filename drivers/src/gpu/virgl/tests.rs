extern crate std;

use std::vec::Vec;

use bytemuck::{cast_slice, pod_read_unaligned};

use super::wire::{CapsetInfo, GetCapset, GetCapsetInfo};
use super::{Capabilities, Context, Control, Encoder, Primitive, Stage};
use crate::Error;
use crate::gpu::wire::{Command, MemoryEntry};
use crate::gpu::{Rect, Request};

/// A device that keeps what is submitted, and offers the capability sets with these ids and sizes in words.
#[derive(Default)]
struct Recorder {
    capsets: Vec<(u32, u32)>,
    submits: Vec<(Vec<u32>, bool)>,
    reply: Vec<u32>,
}

impl Control for Recorder {
    fn send(&mut self, request: Request<'_>, payload: &[u8], fenced: bool) -> Result<&[u8], Error> {
        let first_word = request.body.get(..4).map_or(0, pod_read_unaligned::<u32>);
        match request.header.kind {
            GetCapsetInfo::KIND => {
                let (id, words) = self.capsets[first_word as usize];
                self.reply = cast_slice(&[CapsetInfo { id, version: 1, size: 4 * words, padding: 0 }]).into();
            }
            // Each word holds its own place.
            GetCapset::KIND => {
                self.reply = (0..self.capsets.iter().find(|set| set.0 == first_word).unwrap().1).collect()
            }
            _ => self.submits.push((cast_slice(payload).into(), fenced)),
        }
        Ok(cast_slice(&self.reply))
    }

    fn capset_count(&self) -> Result<u32, Error> {
        Ok(self.capsets.len() as u32)
    }

    fn next_resource(&mut self) -> u32 {
        1
    }

    fn memory_entry(&self, _bytes: &[u8]) -> Result<MemoryEntry, Error> {
        Ok(MemoryEntry::default())
    }

    fn resets(&self) -> u32 {
        0
    }
}

/// The bodies of the commands that `write` makes with a buffer of this many words.
fn commands(words: usize, write: impl FnOnce(&mut Encoder)) -> Vec<Vec<u32>> {
    let (mut device, mut buffer) = (Recorder::default(), std::vec![0; words]);
    let mut encoder = Encoder::new(Context::new(&mut device, 1), &mut buffer);
    write(&mut encoder);
    encoder.finish().unwrap();

    let (mut bodies, count) = (Vec::new(), device.submits.len());
    for (index, (stream, fenced)) in device.submits.iter().enumerate() {
        assert_eq!(*fenced, index + 1 == count);
        let mut stream = &stream[..];
        while let Some(header) = stream.split_off_first() {
            bodies.push(stream.split_off(..(header >> 16) as usize).expect("no command is cut in two").into());
        }
    }
    bodies
}

#[test]
fn the_size_of_the_buffer_does_not_change_the_commands() {
    let write = |encoder: &mut Encoder| {
        for count in 0..20 {
            encoder.set_constants(Stage::Vertex, &[[count as f32; 4]; 2]).unwrap();
            encoder.draw(Primitive::Triangles, count, 3).unwrap();
        }
    };
    let whole = commands(1000, write);
    assert_eq!(whole.len(), 40);
    (13..60).for_each(|words| assert_eq!(commands(words, write), whole));
}

#[test]
fn long_writes_are_split_with_nothing_lost() {
    for words in [20, 33, 100, 70_000] {
        let expected: Vec<u32> = (0..7 * 10_000).collect();
        let (mut buffer, mut texture) = (Vec::new(), Vec::new());
        for body in
            commands(words, |it| it.write_buffer(1, 0..10_000, expected.as_chunks::<7>().0.iter().copied()).unwrap())
        {
            assert_eq!([body[5], body[8]].map(|bytes| bytes as usize / 4), [buffer.len(), body.len() - 11]);
            buffer.extend_from_slice(&body[11..]);
        }
        let fill_row = |y: u32, row: &mut [u32]| row.copy_from_slice(&expected[7 * y as usize..][..7]);
        for body in commands(words, |it| it.write_texture((1, 0), (7, 10_000), &fill_row).unwrap()) {
            assert_eq!([body[6], body[9]].map(|rows| 7 * rows as usize), [texture.len(), body.len() - 11]);
            texture.extend_from_slice(&body[11..]);
        }
        assert!(buffer == expected && texture == expected);
    }
}

#[test]
fn what_cannot_fit_is_refused() {
    commands(12, |encoder| {
        assert!(matches!(encoder.draw(Primitive::Points, 1, 1), Err(Error::Misuse(_))));
        assert!(matches!(encoder.write_texture((1, 0), (2, 2), &|_, _| ()), Err(Error::Misuse(_))));
        assert!(matches!(encoder.context.download(1, Rect::sized(2, 3), &mut [0; 5], 2), Err(Error::Misuse(_))));
    });
}

#[test]
fn capabilities_come_from_the_newest_virgl_set() {
    let query = |capsets: &[_]| Capabilities::query(&mut Recorder { capsets: capsets.into(), ..Recorder::default() });
    let old = Capabilities { glsl_version: 66, max_samples: 71, max_texture_size: 8192 };
    assert_eq!(query(&[(1, 77)]), Ok(old));
    assert_eq!(query(&[(2, 300), (1, 77), (4, 40)]), Ok(Capabilities { max_texture_size: 121, ..old }));
    assert_eq!(query(&[(4, 40)]), Err(Error::Unsupported("VirGL")));
}
