//! The kinds of block and how each looks.

use crate::textures::Pattern;

/// What fills one cell of the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Block {
    /// Nothing.
    Air,
    /// Seen through and swum in.
    Water,
    /// Earth with grass on top.
    Grass,
    /// The same with flowers.
    Meadow,
    /// Bare earth.
    Earth,
    /// Rock.
    Stone,
    /// Beaches and the beds of lakes.
    Sand,
    /// The tops of mountains.
    Snow,
    /// A tree's trunk.
    Log,
    /// Green leaves.
    Leaves,
    /// A pine's needles.
    Needles,
    /// Pink blossom.
    Blossom,
    /// Orange leaves.
    Autumn,
    /// Sawn wood.
    Planks,
    /// White masonry.
    Marble,
    /// Gold mosaic.
    Gold,
    /// Blue mosaic.
    Lapis,
    /// Red mosaic.
    Ruby,
    /// Green mosaic.
    Jade,
}

/// What a face looks like in full light: a texture times a colour.
#[derive(Clone, Copy)]
pub(crate) struct Look {
    pub pattern: Pattern,
    pub tint: [u8; 3],
}

impl Block {
    /// The blocks that a player can place, with their names.
    pub const PALETTE: [(Self, &str); 9] = [
        (Self::Gold, "gold"),
        (Self::Lapis, "lapis"),
        (Self::Ruby, "ruby"),
        (Self::Jade, "jade"),
        (Self::Marble, "marble"),
        (Self::Planks, "planks"),
        (Self::Stone, "stone"),
        (Self::Grass, "grass"),
        (Self::Blossom, "blossom"),
    ];

    /// Whether it stops the player, light and sight.
    pub fn is_solid(self) -> bool {
        !matches!(self, Self::Air | Self::Water)
    }

    pub(crate) fn is_grassy(self) -> bool {
        matches!(self, Self::Grass | Self::Meadow)
    }

    pub(crate) fn from_byte(byte: u8) -> Self {
        use Block::*;
        const ALL: [Block; 19] = [
            Air, Water, Grass, Meadow, Earth, Stone, Sand, Snow, Log, Leaves, Needles, Blossom, Autumn, Planks, Marble,
            Gold, Lapis, Ruby, Jade,
        ];
        ALL[usize::from(byte)]
    }

    /// The look of the face whose normal has `normal_y` as its upward part.
    pub(crate) fn look(self, normal_y: i32) -> Look {
        const PLAIN: [u8; 3] = [255; 3];
        let (pattern, tint) = match self {
            Self::Air | Self::Water => (Pattern::Water, [52, 174, 222]),
            Self::Grass if normal_y > 0 => (Pattern::Grass, PLAIN),
            Self::Meadow if normal_y > 0 => (Pattern::Flowers, PLAIN),
            Self::Grass | Self::Meadow if normal_y == 0 => (Pattern::Turf, PLAIN),
            Self::Grass | Self::Meadow | Self::Earth => (Pattern::Earth, PLAIN),
            Self::Stone => (Pattern::Rock, [176, 172, 170]),
            Self::Sand => (Pattern::Grains, [250, 228, 170]),
            Self::Snow => (Pattern::Grains, PLAIN),
            Self::Log => (Pattern::Bark, [150, 108, 72]),
            Self::Leaves => (Pattern::Foliage, [104, 186, 66]),
            Self::Needles => (Pattern::Foliage, [58, 138, 92]),
            Self::Blossom => (Pattern::Foliage, [255, 186, 214]),
            Self::Autumn => (Pattern::Foliage, [255, 164, 54]),
            Self::Planks => (Pattern::Masonry, [214, 164, 104]),
            Self::Marble => (Pattern::Masonry, [255, 250, 240]),
            Self::Gold => (Pattern::Mosaic, [255, 216, 84]),
            Self::Lapis => (Pattern::Mosaic, [60, 110, 235]),
            Self::Ruby => (Pattern::Mosaic, [232, 62, 62]),
            Self::Jade => (Pattern::Mosaic, [56, 208, 168]),
        };
        Look { pattern, tint }
    }
}
