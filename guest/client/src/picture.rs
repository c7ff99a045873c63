//! Pictures that have come back from a guest, and their PNG files.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use smalti_protocol::reply::Pixels;
use smalti_protocol::request::Encoding;

use crate::output::Output;
use crate::{Error, Reply, Result};

/// A finished picture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Red, green and blue bytes, top row first, not premultiplied.
    pub rgb: Vec<u8>,
    /// A byte for each pixel, if the background was not opaque.
    pub alpha: Option<Vec<u8>>,
}

impl Picture {
    /// Reads the reply to a `ReadPixels` request.
    pub fn from_reply(reply: &Reply, keep_alpha: bool) -> Result<Self> {
        let (Pixels { width, height, encoding }, bytes) = reply.open()?;
        let decoded;
        let bytes = match encoding {
            Encoding::Raw => bytes,
            Encoding::Qoi => {
                decoded = qoi::decode_to_vec(bytes).map_err(|_| Error::Protocol("it is not a QOI image"))?.1;
                &decoded
            }
        };
        let pixels: &[[u8; 4]] = bytes.as_chunks().0;
        if pixels.len() != width as usize * height as usize {
            return Err(Error::Protocol("it has the wrong number of pixels"));
        }
        let rgb: Vec<_> = match keep_alpha {
            false => pixels.iter().map(|&[blue, green, red, _]| [red, green, blue]).collect(),
            true => pixels.iter().map(|&[blue, green, red, alpha]| unpremultiply([red, green, blue], alpha)).collect(),
        };
        let alpha = keep_alpha.then(|| pixels.iter().map(|pixel| pixel[3]).collect());
        Ok(Self { width, height, rgb: rgb.into_flattened(), alpha })
    }

    /// zlib's CRC-32 of [`rgb`](Self::rgb).
    pub fn checksum(&self) -> u32 {
        crc32fast::hash(&self.rgb)
    }

    /// Writes a PNG file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let output = Output::create(path.as_ref())?;
        let mut png = self.png_encoder(BufWriter::new(output.file())).write_header()?;
        self.write_png_frame(&mut png)?;
        png.finish()?;
        output.commit()
    }

    /// An encoder for pictures of this size and kind.
    pub fn png_encoder<W: Write>(&self, writer: W) -> png::Encoder<'static, W> {
        let mut encoder = png::Encoder::new(writer, self.width, self.height);
        encoder.set_color(if self.alpha.is_some() { png::ColorType::Rgba } else { png::ColorType::Rgb });
        encoder.set_compression(png::Compression::Fast);
        encoder
    }

    /// Writes the pixels as the next frame of a PNG.
    pub fn write_png_frame<W: Write>(&self, png: &mut png::Writer<W>) -> io::Result<()> {
        let Some(alpha) = &self.alpha else { return Ok(png.write_image_data(&self.rgb)?) };
        let rgba: Vec<_> = self.rgb.as_chunks().0.iter().zip(alpha).map(|(&[r, g, b], &a)| [r, g, b, a]).collect();
        Ok(png.write_image_data(rgba.as_flattened())?)
    }
}

fn unpremultiply(color: [u8; 3], alpha: u8) -> [u8; 3] {
    let alpha = u32::from(alpha);
    color.map(|channel| (u32::from(channel) * 255 + alpha / 2).checked_div(alpha).unwrap_or(0).min(255) as u8)
}
