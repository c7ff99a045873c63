//! Reads glTF, GLB, OBJ, STL, PLY and VOX files into one plain [`Model`], on the host.
//!
//! ```no_run
//! let model = smalti_import::load("chair.glb")?;
//! model.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
//! # Ok::<(), smalti_import::Error>(())
//! ```

#![deny(missing_docs)]

mod color;
mod error;
mod files;
mod gltf;
mod images;
pub mod limits;
mod model;
mod obj;
mod parallel;
mod placement;
mod ply;
mod polygons;
mod sanity;
mod stl;
mod text;
mod vox;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

pub use error::Error;
use error::{Result, ensure};
use files::Folder;
pub use model::*;

/// The extensions, in lower case, of the files that [`load`] reads.
pub const EXTENSIONS: [&str; 6] = ["gltf", "glb", "obj", "stl", "ply", "vox"];

/// Reads a model file and the files that it names. It never uses the network.
///
/// A missing texture or material library is one of the model's [`warnings`](Model::warnings); anything that
/// would make the geometry wrong, or passes one of the [`limits`], is an error.
pub fn load(path: impl AsRef<Path>) -> Result<Model, Error> {
    let path = path.as_ref();
    // One damaged file must not end a batch, even if it trips an assertion in a format's library.
    let outcome = catch_unwind(AssertUnwindSafe(|| read(path))).unwrap_or_else(|_| Err("the file is damaged".into()));
    let mut model = outcome.map_err(|cause| Error { path: path.into(), cause: text::printable(&cause) })?;
    let mut seen = std::collections::HashSet::new();
    model.warnings.retain(|warning| seen.insert(warning.clone()));
    for warning in &mut model.warnings {
        *warning = format!("{}: {}", path.display(), text::printable(warning));
    }
    Ok(model)
}

fn read(path: &Path) -> Result<Model> {
    let bytes = files::read_if(path, |start, length| stl::admit(start, length).and_then(|()| ply::admit(start)))?;
    ensure!(!bytes.is_empty(), "the file is empty");
    ensure!(!bytes.starts_with(b"version https://git-lfs"), "this is a Git LFS pointer, not the model itself");
    let folder = Folder::of(path);
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut model = match (&bytes[..], &extension[..]) {
        ([b'g', b'l', b'T', b'F', ..], _) => gltf::read(&bytes, &folder),
        ([b'V', b'O', b'X', b' ', ..], _) => vox::read(&bytes),
        ([b'p', b'l', b'y', b'\r' | b'\n', ..], _) | (_, "ply") => ply::read(&bytes, &folder),
        (_, "gltf" | "glb") => gltf::read(&bytes, &folder),
        (_, "obj") => obj::read(&bytes, &folder),
        (_, "stl") => stl::read(bytes),
        (_, "vox") => Err("not a MagicaVoxel file".into()),
        _ => Err(format!("not a kind of model that Smalti reads (.{})", EXTENSIONS.join(", ."))),
    }?;
    sanity::check(&mut model)?;
    placement::bring_near(&mut model);
    Ok(model)
}
