//! A client written from docs/protocol.md alone, which pins the bytes on the wire.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use crate::boot::PATIENCE;
use crate::service::{IDENTITY, TRIANGLE, serve};
use crate::support::Folder;

const DONE: u16 = 128;
const REFUSAL: u16 = 129;

fn header(kind: u16, flags: u16, length: u64) -> Vec<u8> {
    let start = [b"SMLT", &kind.to_le_bytes()[..], &flags.to_le_bytes(), &length.to_le_bytes(), &[7, 0, 0, 0]].concat();
    [&start[..], &crc32fast::hash(&start).to_le_bytes()].concat()
}

fn message(kind: u16, words: &[&[u32]]) -> Vec<u8> {
    let body = words.concat();
    [&header(kind, 0, 4 * body.len() as u64), bytemuck::cast_slice(&body)].concat()
}

fn bits(numbers: &[f32]) -> &[u32] {
    bytemuck::cast_slice(numbers)
}

/// The kind and the body of the next reply.
fn reply(link: &mut UnixStream) -> (u16, Vec<u8>) {
    let mut read = |length| {
        let mut bytes = vec![0; length];
        link.read_exact(&mut bytes).map(|()| bytes).unwrap()
    };
    let header = read(24);
    let body = read(usize::from_le_bytes(header[8..16].try_into().unwrap()));
    assert!(header[6] == 0 || read(4) == crc32fast::hash(&body).to_le_bytes());
    (u16::from_le_bytes([header[4], header[5]]), body)
}

#[test]
fn plain_arrays_are_drawn_and_damaged_requests_are_refused() {
    let folder = Folder::new();
    let _server = serve(&folder, "host");
    let link = &mut UnixStream::connect(folder.path("socket")).unwrap();
    link.set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(reply(link).0, 130);

    let (mut camera_at, mut moved) = (IDENTITY, IDENTITY);
    (camera_at[11], moved[9]) = (1.0, -1.0);
    let requests = [
        (message(1, &[&[1]]), 131),
        (message(2, &[&[1, 0, 3, 3, 2], bits(TRIANGLE.as_flattened()), &[0; 6], &[0, 1, 2]]), DONE),
        (message(3, &[&[2, 1, 1, 0, 0, 1, 1, 2], &[u32::from_le_bytes([200, 100, 50, 255])]]), DONE),
        (message(4, &[&[3, 1, u32::MAX, 2, 0, 0], bits(&IDENTITY)]), DONE),
        (message(11, &[&[0, 3], bits(&moved)]), DONE),
        (message(8, &[&[8, 8, 1, 1, u32::from_le_bytes([1, 2, 3, 255]), 0]]), DONE),
        (message(9, &[&[4, 0, 0, 0, 0], bits(&[1.0, 0.5, 2.0]), bits(&camera_at)]), DONE),
        (message(12, &[&[1, 0]]), 133),
        ([&b"noise"[..], &header(13, 1, 4), &[0; 4], &crc32fast::hash(&[0; 4]).to_le_bytes()].concat(), 134),
    ];
    link.write_all(&requests.clone().map(|(bytes, _)| bytes).concat()).unwrap();
    let bodies = requests.map(|(_, expected)| {
        let (kind, body) = reply(link);
        assert_eq!(kind, expected, "{}", String::from_utf8_lossy(&body));
        body
    });
    assert_eq!([bodies[0].len(), bodies[7].len(), bodies[8].len()], [48, 48, 12 + 8 * 8 * 4]);
    let pixel = |x: usize, y: usize| &bodies[8][12 + 4 * (8 * y + x)..][..4];
    assert_eq!([pixel(0, 3), pixel(4, 3), pixel(0, 4)], [[50, 100, 200, 255], [3, 2, 1, 255], [3, 2, 1, 255]]);

    for (request, reason) in [
        (message(99, &[&[1, 2, 3]]), 1),
        (message(13, &[&[5]]), 2),
        (header(15, 2, 0), 2),
        ([&header(5, 1, 4)[..], &[0; 8]].concat(), 3),
        (header(6, 0, u64::MAX), 4),
    ] {
        link.write_all(&request).unwrap();
        let (kind, body) = reply(link);
        assert_eq!((kind, body[0]), (REFUSAL, reason), "{}", String::from_utf8_lossy(&body[24..]));
    }
    link.write_all(&message(15, &[])).unwrap();
    assert_eq!(reply(link).1[8..], [3_u64, 1].map(u64::to_le_bytes).concat());
}
