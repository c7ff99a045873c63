//! Texture coordinates across a triangle.
//!
//! They are worked out in 64 bits with 32 fractional ones. Pixels see only the fraction, which repeats by itself. So
//! does a clamped or mirrored texture where the triangle stays within one period; otherwise each pixel is wrapped.

use super::interpolate::{Attribute, Interpolation, Spot, bit_length, excess_bits, magnitudes, range};
use super::lod::LodField;
use super::run::mantissa;

use crate::lanes::{Int, Lanes};
use crate::rect::Area;
use crate::{Texture, Wrap};

const PERIOD: i64 = 1 << 32;
/// More than interpolation can be out by, where 1/w changes by less than sixteen times.
const EDGE_MARGIN: i64 = 1 << 14;

#[derive(Clone, Copy, Default)]
pub(super) struct Mapping {
    coordinates: [Attribute; 2],
    /// If each pixel has to be wrapped: the wraps, and how many fractional bits the coordinates have.
    pub wrapping: Option<([Wrap; 2], u32)>,
}

/// From the bits of an `f32`, in integers. What is not a number or is beyond 2^26 gives 0.
#[inline(always)]
fn to_fixed(bits: i32) -> i64 {
    let magnitude = mantissa(bits) << 34 >> ((152 - (bits >> 23 & 255)) as u32).min(63);
    let sign = i64::from(bits >> 31);
    (magnitude ^ sign) - sign
}

/// Moves the corners into the first period, if they share one and `wrap` allows it.
#[inline(always)]
fn fold(wrap: Wrap, corners: &mut [i64; 3]) -> bool {
    let (least, greatest) = range(*corners);
    let start = least & -PERIOD;
    if greatest > start + PERIOD || (wrap == Wrap::Clamp && start != 0) {
        return false;
    }
    for corner in corners {
        let inside = if start & PERIOD == 0 { *corner - start } else { start + PERIOD - *corner };
        *corner = inside.clamp(EDGE_MARGIN, PERIOD - EDGE_MARGIN);
    }
    true
}

#[inline(always)]
fn shifted([a, b, c]: [i64; 3], bits: u32) -> [i64; 3] {
    [a >> bits, b >> bits, c >> bits]
}

impl Mapping {
    /// `places` are the corners' x and y in subpixels from the tile's origin.
    #[inline(always)]
    pub fn new(
        triangle: &Interpolation<'_>,
        texture: &Texture<'_>,
        origin: [i32; 2],
        places: [[i32; 3]; 2],
        extent: Area,
    ) -> (Self, LodField) {
        let (basis, perspective) = (triangle.basis, triangle.perspective.as_ref());
        let wraps = [texture.sampler().wrap_u, texture.sampler().wrap_v];
        let is_gentle = perspective.is_none_or(|perspective| perspective.least >> 26 != 0);
        let nearest = perspective.map_or(0, |perspective| perspective.nearest % 3);
        let (mut values, mut rises, mut repeats) = ([[0; 3]; 2], [[0; 3]; 2], true);
        for axis in 0..2 {
            for (value, word) in values[axis].iter_mut().zip(triangle.words(axis)) {
                *value = to_fixed(word) + i64::from(origin[axis]) * PERIOD;
            }
            repeats &= wraps[axis] == Wrap::Repeat || (is_gentle && fold(wraps[axis], &mut values[axis]));
            for corner in 0..3 {
                let rise = values[axis][corner] - values[axis][nearest];
                rises[axis][corner] = match perspective {
                    Some(perspective) => ((i128::from(rise << 2) * i128::from(perspective.exact[corner])) >> 64) as i64,
                    None => rise,
                };
            }
        }
        let mut excess = excess_bits(magnitudes(rises[0]) | magnitudes(rises[1]));
        let power = perspective.map_or(52, |perspective| perspective.power);
        let (mut wrapping, mut dropped) = (None, 0);
        if !repeats || excess + 30 > power {
            let bits = (62 - bit_length(magnitudes(values[0]) | magnitudes(values[1]))).min(22);
            (wrapping, dropped) = (Some((wraps, bits)), 32 - bits);
            excess = excess.max(dropped - 10);
        }

        let scaled = |excess: u32| [basis.plane(shifted(rises[0], excess)), basis.plane(shifted(rises[1], excess))];
        let mut planes = scaled(excess);
        let mut coordinates = [Attribute::default(); 2];
        for (axis, coordinate) in coordinates.iter_mut().enumerate() {
            *coordinate = Attribute {
                plane: if perspective.is_some() { planes[axis] } else { basis.plane(shifted(values[axis], dropped)) },
                base: (values[axis][nearest] >> dropped) as i32,
                shift: (power + dropped).saturating_sub(30 + excess),
            };
        }
        // Wrapped steps still give the right coordinates, but not the right derivatives.
        if texture.needs_lod() && basis.is_sliver() {
            excess += 10;
            planes = scaled(excess);
        }
        let anchor = [places[0][nearest], places[1][nearest]];
        (Self { coordinates, wrapping }, LodField::new(texture, planes, excess, perspective, anchor, extent))
    }

    #[inline(always)]
    pub fn coordinates<L: Lanes>(&self, spot: &Spot<L>) -> [Int<L>; 2] {
        // Both have one shift, and saying so frees a register.
        let [u, v] = self.coordinates;
        [u.at(spot), Attribute { shift: u.shift, ..v }.at(spot)]
    }
}
