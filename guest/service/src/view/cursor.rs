//! The picture of the pointer.

const SIDE: usize = 64;
const ARROW: [&[u8]; 19] = [
    b"#",
    b"##",
    b"#.#",
    b"#..#",
    b"#...#",
    b"#....#",
    b"#.....#",
    b"#......#",
    b"#.......#",
    b"#........#",
    b"#.........#",
    b"#..........#",
    b"#......#####",
    b"#...#..#",
    b"#..# #..#",
    b"#.#  #..#",
    b"##    #..#",
    b"      #..#",
    b"       ##",
];

/// A gold arrow with its tip at the top left.
pub fn image() -> [u32; SIDE * SIDE] {
    core::array::from_fn(|index| match ARROW.get(index / SIDE).and_then(|row| row.get(index % SIDE)) {
        Some(b'#') => 0xff10_1420,
        Some(b'.') => 0xffff_cc40,
        _ => 0,
    })
}
