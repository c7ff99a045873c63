//! Colours as the picture stores them.

use std::sync::LazyLock;

/// The colour of a surface whose file gives it none.
pub const PLAIN: [u8; 4] = [204, 204, 204, 255];

/// A fraction from 0 to 1 as a byte.
pub fn byte(fraction: f64) -> u8 {
    (fraction * 255.0 + 0.5) as u8
}

/// Linear RGB as display-encoded bytes. Alpha stays linear.
pub fn encode([red, green, blue, alpha]: [f32; 4]) -> [u8; 4] {
    // The linear value at which each byte gives way to the next: a search is several times faster than `pow`.
    static STEPS: LazyLock<[f32; 255]> = LazyLock::new(|| {
        std::array::from_fn(|below| {
            let encoded = (below as f64 + 0.5) / 255.0;
            (if encoded <= 0.04045 { encoded / 12.92 } else { libm::pow((encoded + 0.055) / 1.055, 2.4) }) as f32
        })
    });
    let channel = |linear: f32| STEPS.partition_point(|&step| step <= linear) as u8;
    [channel(red), channel(green), channel(blue), byte(alpha.into())]
}
