//! The three pictures of a pixel case: expected, actual and their difference.

use std::io::Cursor;

use anyhow::{Context, anyhow, ensure};
use smalti::Picture;
use smalti_check::Source;
use smalti_check::golden::{self, Golden};
use smalti_service::Memory;
use zune_core::bytestream::ZCursor;
use zune_ppm::PPMDecoder;

use super::host::MEBIBYTES;

pub fn expected(source: Source<'_>) -> anyhow::Result<Picture> {
    let (width, height, rgb) = match source {
        Source::Pattern(pattern) => (pattern.window.width, pattern.window.height, pattern.pixels().flatten().collect()),
        Source::Scene(name) => {
            let scene = Golden::named(name).with_context(|| format!("the guest names an unknown scene, {name:?}"))?;
            let mut region = vec![0; (MEBIBYTES as usize) << 20];
            let memory = Memory::new(&mut region);
            (golden::WIDTH, golden::HEIGHT, scene.picture(&memory).map_err(anyhow::Error::msg)?.to_vec())
        }
    };
    Ok(Picture { width, height, rgb, alpha: None })
}

/// Reads a PNG or PPM file, without its alpha.
pub fn decode(file: &[u8]) -> anyhow::Result<Picture> {
    let (width, height, bytes) = if file.starts_with(b"P") {
        let mut decoder = PPMDecoder::new(ZCursor::new(file));
        let bytes = decoder.decode().map_err(|error| anyhow!("{error:?}"))?.u8();
        let ((width, height), bytes) = decoder.dimensions().zip(bytes).context("the PPM file is not of 8 bits")?;
        (width as u32, height as u32, bytes)
    } else {
        let mut decoder = png::Decoder::new(Cursor::new(file));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().context("the file is neither PNG nor PPM")?;
        let mut bytes = vec![0; reader.output_buffer_size().context("the picture is too large")?];
        let frame = reader.next_frame(&mut bytes)?;
        (frame.width, frame.height, bytes)
    };
    let channels = bytes.len().checked_div(width as usize * height as usize).unwrap_or(0);
    ensure!(channels > 0, "the picture is empty");
    let places = if channels < 3 { [0; 3] } else { [0, 1, 2] };
    let rgb = bytes.chunks_exact(channels).flat_map(|pixel| places.map(|place| pixel[place])).collect();
    Ok(Picture { width, height, rgb, alpha: None })
}

/// Magenta where the pictures differ or only one has a pixel, and a dim copy elsewhere.
pub fn difference(expected: &Picture, actual: &Picture) -> Picture {
    let (width, height) = (expected.width.max(actual.width), expected.height.max(actual.height));
    let pixel = |picture: &Picture, x, y| {
        let is_inside = x < picture.width && y < picture.height;
        is_inside.then(|| picture.rgb.as_chunks::<3>().0[y as usize * picture.width as usize + x as usize])
    };
    let compare = |x, y| match (pixel(expected, x, y), pixel(actual, x, y)) {
        (Some(expected), Some(actual)) if expected == actual => expected.map(|channel| channel / 4),
        _ => [255, 0, 255],
    };
    let rgb = (0..height).flat_map(|y| (0..width).flat_map(move |x| compare(x, y))).collect();
    Picture { width, height, rgb, alpha: None }
}
