//! The blocks' textures, made by code. Most are grey, and take their colour from the vertices.

use glam::IVec3;

use crate::noise::hash;

/// The side of every texture in texels.
pub(crate) const SIDE: usize = 16;

/// One of the textures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pattern {
    Grass,
    Flowers,
    /// The side of a grass block.
    Turf,
    Earth,
    Rock,
    Grains,
    Bark,
    Foliage,
    Masonry,
    Mosaic,
    Water,
}

const GRASS: [i32; 3] = [146, 194, 82];
const EARTH: [i32; 3] = [176, 128, 86];
const GREY: [i32; 3] = [255; 3];

impl Pattern {
    pub const ALL: [Self; 11] = {
        use Pattern::*;
        [Grass, Flowers, Turf, Earth, Rock, Grains, Bark, Foliage, Masonry, Mosaic, Water]
    };

    /// RGBA texels, top row first, of the texture shrunk to `side`, a power of two.
    pub fn pixels(self, side: usize) -> heapless::Vec<[u8; 4], { SIDE * SIDE }> {
        let scale = SIDE / side;
        let mean = |index: usize| {
            let mut sum = IVec3::ZERO;
            for part in 0..scale * scale {
                let (x, y) = (index % side * scale + part % scale, index / side * scale + part / scale);
                let (color, darkness) = self.texel(x as i32, y as i32);
                sum += IVec3::from(color) * (256 - darkness);
            }
            (sum / (256 * scale * scale) as i32).extend(255).to_array().map(|channel| channel as u8)
        };
        (0..side * side).map(mean).collect()
    }

    /// A colour, and how many 256ths darker than it the texel is.
    fn texel(self, x: i32, y: i32) -> ([i32; 3], i32) {
        let random = |x, y, limit: u32| (hash(self as u32, x, y) % limit) as i32;
        // Patches of `width` by `height` texels, each row of them shifted by its own amount.
        let patches = |width: i32, height: i32, limit| {
            random((x + random(-1, y / height, 16)) % SIDE as i32 / width, 99 + y / height, limit)
        };
        match self {
            Self::Grass => (GRASS, random(x, y, 26) + patches(2, 2, 22)),
            Self::Flowers => match ((x - 4).abs() + (y - 3).abs(), (x - 11).abs() + (y - 11).abs()) {
                (0, _) | (_, 1) => ([255, 226, 70], 0),
                (1, _) | (_, 0) => (GREY, 0),
                _ => Self::Grass.texel(x, y),
            },
            Self::Turf => match y - 4 - random(x, 0, 3) {
                ..0 => Self::Grass.texel(x, y),
                0 => (EARTH, 80),
                _ => Self::Earth.texel(x, y),
            },
            Self::Earth => (EARTH, random(x, y, 24) + patches(2, 2, 36)),
            Self::Rock => (GREY, random(x, y, 14) + patches(4, 2, 30) + patches(8, 4, 24)),
            Self::Grains => (GREY, random(x, y, 18)),
            Self::Bark => (GREY, random(x, 0, 56) + random(x, 1 + (y + x * 3) % 16 / 4, 40)),
            Self::Foliage => (GREY, random(x, y, 20) + patches(2, 2, 8).pow(2)),
            Self::Masonry => {
                let along = (x + y / 8 * 8) % 16;
                (GREY, if y % 8 == 7 || along == 15 { 56 } else { random(x, y, 8) + patches(8, 1, 14) })
            }
            Self::Mosaic => match (x % 4, y % 4) {
                (3, _) | (_, 3) => (GREY, 72),
                (0, 0) => (GREY, 0),
                _ => (GREY, random(x / 4, y / 4, 40) + random(x, y, 8)),
            },
            Self::Water => (GREY, if patches(4, 1, 10) == 0 { 34 } else { 0 }),
        }
    }
}
