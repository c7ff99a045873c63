//! The height of the land.

use super::{PAVILION, START, distance_squared};
use crate::grid::{HEIGHT, SEA_LEVEL};
use crate::noise::{mix, noise, smoothstep};

/// Altitudes are worked out in 256ths of a block above the sea.
const BLOCK: i32 = 256;
/// Level beds merge into few triangles.
const DEEPEST: i32 = -4 * BLOCK;

/// A place where the land is drawn to an altitude: wholly inside one radius, and not at all outside another.
struct Feature {
    centre: [i32; 2],
    radii: [i32; 2],
    altitude: i32,
    /// How much of the hills' noise is left on top, out of 256.
    roughness: i32,
}

/// A valley, a wooded hill, a mountain, a lake, its island, and the knoll where the player starts.
const FEATURES: [Feature; 6] = [
    Feature { centre: [128, 150], radii: [14, 52], altitude: 3 * BLOCK, roughness: 256 },
    Feature { centre: [160, 112], radii: [8, 34], altitude: 8 * BLOCK, roughness: 256 },
    Feature { centre: [106, 108], radii: [0, 30], altitude: 31 * BLOCK, roughness: 560 },
    Feature { centre: [134, 133], radii: [8, 26], altitude: -8 * BLOCK, roughness: 128 },
    Feature { centre: PAVILION, radii: [5, 10], altitude: BLOCK * 3 / 2, roughness: 0 },
    Feature { centre: [START[0] - 2, START[1] + 4], radii: [0, 22], altitude: BLOCK * 35 / 4, roughness: 0 },
];

/// How many solid blocks stand at `x`, `z`.
pub(super) fn height(seed: u32, x: i32, z: i32) -> i32 {
    // Bending the coordinates hides the noise's square lattice.
    let (bent_x, bent_z) = (x + noise(seed ^ 1, 4, x, z) / 48, z + noise(seed ^ 2, 4, x, z) / 48);
    let continent = noise(seed ^ 3, 6, bent_x, bent_z);
    let swell = noise(seed ^ 4, 5, bent_x + 11, bent_z + 5);
    let hills = noise(seed ^ 5, 4, x + 7, z + 3) * 2 + noise(seed ^ 6, 3, x + 2, z + 5) * 3 / 4;
    let ridges = 256 - swell.abs();
    let mountains = smoothstep(40, 256, continent) * (ridges * 24 + hills * 2) / 256;
    let mut altitude = 3 * BLOCK + continent * 8 + swell * 4 + hills + mountains;

    for Feature { centre, radii: [inner, outer], altitude: wanted, roughness } in FEATURES {
        let spot = if roughness > 0 { [bent_x, bent_z] } else { [x, z] };
        let squared = distance_squared(spot, centre);
        if squared < outer * outer {
            let sixteenths = (squared * 256).isqrt();
            altitude = mix(wanted + hills * roughness / 256, altitude, smoothstep(inner * 16, outer * 16, sixteenths));
        }
    }
    (SEA_LEVEL + (altitude.max(DEEPEST) >> 8)).min(HEIGHT - 4)
}
