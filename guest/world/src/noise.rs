//! Integer noise that wraps round with the world.

use crate::grid::WIDTH;

/// Well-mixed bits for a lattice point.
pub(crate) fn hash(seed: u32, x: i32, y: i32) -> u32 {
    let mixed =
        seed.wrapping_mul(0x9e37_79b1) ^ (x as u32).wrapping_mul(0x85eb_ca6b) ^ (y as u32).wrapping_mul(0xc2b2_ae35);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d);
    let mixed = (mixed ^ mixed >> 13).wrapping_mul(0x297a_2d39);
    mixed ^ mixed >> 16
}

/// An S-curve from 0 to 256 as `value` goes from `from` to `to`.
pub(crate) fn smoothstep(from: i32, to: i32, value: i32) -> i32 {
    let t = ((value - from) * 256 / (to - from)).clamp(0, 256);
    (t * t * (768 - 2 * t)) >> 16
}

/// From `from` to `to` as `weight` goes from 0 to 256.
pub(crate) fn mix(from: i32, to: i32, weight: i32) -> i32 {
    from + (((to - from) * weight) >> 8)
}

/// Smooth noise from -256 to 255, with features `1 << scale` blocks wide.
pub(crate) fn noise(seed: u32, scale: u32, x: i32, z: i32) -> i32 {
    let (size, last) = (1 << scale, (WIDTH >> scale) - 1);
    let corner = |dx, dz| (hash(seed, ((x >> scale) + dx) & last, ((z >> scale) + dz) & last) & 511) as i32 - 256;
    let (along_x, along_z) = (smoothstep(0, size, x & (size - 1)), smoothstep(0, size, z & (size - 1)));
    mix(mix(corner(0, 0), corner(1, 0), along_x), mix(corner(0, 1), corner(1, 1), along_x), along_z)
}
