//! Which files `render` reads, and what their pictures are called.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use walkdir::WalkDir;

/// One scene to draw.
pub struct Input {
    /// Its file, unless it is built in.
    pub file: Option<PathBuf>,
    /// Where its picture goes.
    pub output: PathBuf,
    /// Whether the folders above `output` are ours to make.
    pub makes_folders: bool,
}

/// Pairs each file, and each model in each folder, with a picture's path. Without files there is one input, the
/// built-in scene called `scene`.
pub fn plan(files: &[PathBuf], scene: &str, output: Option<&Path>) -> anyhow::Result<Vec<Input>> {
    let is_batch = files.len() > 1 || files.iter().any(|file| file.is_dir());
    let is_folder = |path: &Path| path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
    if let Some(output) = output.filter(|output| !is_folder(output)) {
        let is_png = has_extension(output, &["png", "apng"]);
        if !is_batch {
            ensure!(
                is_png || output.extension().is_none(),
                "{}: a picture's name ends in .png or .apng",
                output.display()
            );
            return Ok(vec![Input { file: files.first().cloned(), output: output.into(), makes_folders: false }]);
        }
        ensure!(!is_png, "{}: with several models, -o names a folder", output.display());
    }

    let mut named: Vec<(Option<PathBuf>, PathBuf)> = Vec::new();
    for file in files {
        if file.is_dir() {
            named.extend(models_in(file)?.into_iter().map(|name| (Some(file.join(&name)), name)));
        } else {
            named.push((Some(file.clone()), file.file_name().unwrap_or(OsStr::new("model")).into()));
        }
    }
    if files.is_empty() {
        named.push((None, scene.into()));
    }
    let (folder, mut taken) = (output.unwrap_or(Path::new("")), HashSet::new());
    let inputs = named.into_iter().map(|(file, name)| {
        // The model's own extension stays, so that barrel.obj overwrites neither barrel.stl's picture nor its texture.
        let mut output = name.with_added_extension("png");
        for copy in 2.. {
            if taken.insert(output.clone()) {
                break;
            }
            output = name.with_added_extension(format!("{copy}.png"));
        }
        Input { file, output: folder.join(output), makes_folders: true }
    });
    Ok(inputs.collect())
}

/// The paths, from `folder`, of the models at any depth in it.
fn models_in(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    // Archives made on a Mac hold a hidden companion for each file, with the same extension.
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut models = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown) {
        // A folder that cannot be listed becomes an input that fails, so that the others are still drawn.
        let path = match &entry {
            Ok(entry) => {
                Some(entry.path()).filter(|path| has_extension(path, &smalti_import::EXTENSIONS) && !path.is_dir())
            }
            Err(error) => error.path(),
        };
        models.extend(path.and_then(|path| path.strip_prefix(folder).ok()).map(PathBuf::from));
    }
    ensure!(!models.is_empty(), "{}: this folder holds no model files", folder.display());
    Ok(models)
}

/// Whether `path` ends in one of `extensions`, in either case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

impl Input {
    /// Makes the folder for the picture, if that is ours to do.
    pub fn make_folder(&self) -> anyhow::Result<()> {
        let Some(folder) = self.output.parent().filter(|_| self.makes_folders) else { return Ok(()) };
        fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))
    }

    /// The path of frame number `frame`: `spin.png` gives `spin-0007.png`.
    pub fn numbered(&self, frame: u32) -> PathBuf {
        let mut name = self.output.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{frame:04}.png"));
        self.output.with_file_name(name)
    }
}
