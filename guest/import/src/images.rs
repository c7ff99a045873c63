//! Decoding the images that a model uses.

use std::borrow::Cow;
use std::io::Cursor;

use image::{ImageError, ImageFormat, ImageReader};

use crate::error::Result;
use crate::files::{self, Folder};
use crate::{Image, limits, parallel};

/// An image that is not decoded yet.
pub struct Encoded<'a> {
    /// What a warning calls it.
    pub name: String,
    /// Its file's contents, or why there are none.
    pub bytes: Result<Cow<'a, [u8]>>,
}

impl Encoded<'_> {
    /// The image file that a model calls `name`.
    pub fn named(name: &str, folder: &Folder<'_>) -> Self {
        Self { name: name.into(), bytes: folder.find(name).and_then(|path| files::read(&path)).map(Cow::Owned) }
    }

    fn reader(&self) -> Result<ImageReader<Cursor<&[u8]>>> {
        let bytes: &[u8] = self.bytes.as_ref().map_err(String::clone)?;
        // Names often lie about the format. TGA alone has no signature.
        let format = image::guess_format(bytes).or_else(|_| ImageFormat::from_path(&self.name));
        let format = format.ok().filter(ImageFormat::reading_enabled);
        let mut reader =
            ImageReader::with_format(Cursor::new(bytes), format.ok_or("it is not PNG, JPEG, WebP, BMP or TGA")?);
        reader.no_limits();
        Ok(reader)
    }

    fn size(&self) -> Result<(u32, u32)> {
        self.reader()?.into_dimensions().map_err(damaged)
    }

    fn decode(&self) -> Result<Image> {
        let (width, height) = self.size()?;
        let pixels = self.reader()?.decode().map_err(damaged)?.into_rgba8().into_raw();
        if pixels.is_empty() { Err("it has no pixels".into()) } else { Ok(Image { width, height, pixels }) }
    }
}

fn damaged(error: ImageError) -> String {
    format!("it is damaged ({error})")
}

/// Decodes images on all cores. One that is missing or damaged gives a warning; one that is too large, an error.
pub fn decode(images: &[Encoded<'_>], warnings: &mut Vec<String>) -> Result<Vec<Option<Image>>> {
    let mut texels = 0;
    for image in images {
        let (width, height) = image.size().unwrap_or_default();
        limits::TEXTURE_SIDE.check(width.max(height)).map_err(|cause| format!("texture {}: {cause}", image.name))?;
        texels += u64::from(width * height);
    }
    limits::TEXELS.check(texels)?;
    let decoded = parallel::map(images, Encoded::decode).into_iter().zip(images);
    let mut warn = |name: &str, cause| warnings.push(format!("drawing without texture {name}: {cause}"));
    Ok(decoded.map(|(decoded, image)| decoded.map_err(|cause| warn(&image.name, cause)).ok()).collect())
}
