//! Finding and reading the files that a model names.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::{Result, ensure};
use crate::limits;

/// Reads an ordinary file. A device or a pipe might never end.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_if(path, |_, _| Ok(()))
}

/// The same, but reads no more than the start of a file unless `admit` accepts that and the file's length.
pub fn read_if(path: &Path, admit: impl FnOnce(&[u8], u64) -> Result<()>) -> Result<Vec<u8>> {
    const START: u64 = 1 << 16;
    let cannot = |error| format!("cannot read it: {error}");
    let about = fs::metadata(path).map_err(cannot)?;
    ensure!(about.is_file(), "it is not an ordinary file");
    limits::FILE_BYTES.check(about.len())?;
    let (mut file, mut bytes) = (fs::File::open(path).map_err(cannot)?, Vec::new());
    file.by_ref().take(START).read_to_end(&mut bytes).map_err(cannot)?;
    admit(&bytes, about.len())?;
    file.read_to_end(&mut bytes).map_err(cannot)?;
    Ok(bytes)
}

/// The surroundings of a model file.
pub struct Folder<'a> {
    /// The model file itself.
    pub model: &'a Path,
    path: &'a Path,
}

impl<'a> Folder<'a> {
    /// The folder that holds `model`.
    pub fn of(model: &'a Path) -> Self {
        let parent = model.parent().filter(|parent| !parent.as_os_str().is_empty());
        Self { model, path: parent.unwrap_or(Path::new(".")) }
    }

    /// Finds a file by the name that it had on its author's machine: where the name says, or else near the model.
    pub fn find(&self, name: &str) -> Result<PathBuf> {
        let name = name.trim_matches('"').replace('\\', "/");
        let name = name.strip_prefix("file://").unwrap_or(&name);
        if name.contains("://") {
            return Err("Smalti does not read from the network".into());
        }
        let exact = self.path.join(name);
        if !name.starts_with("//") && exact.exists() {
            return Ok(exact);
        }
        let parts: Vec<_> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let tails = (0..parts.len()).map(|first| parts[first..].to_vec());
        let base = parts.last().copied().unwrap_or_default();
        let usual = [vec!["textures", base], vec!["..", "textures", base]];
        tails.chain(usual).find_map(|parts| self.follow(&parts)).ok_or_else(|| "it was not found".into())
    }

    fn follow(&self, parts: &[&str]) -> Option<PathBuf> {
        let step = |folder: PathBuf, part: &&str| {
            Some(folder.join(part)).filter(|exact| exact.exists()).or_else(|| {
                let entries = fs::read_dir(&folder).ok()?.flatten();
                entries.filter(|entry| alike(part, &entry.file_name().to_string_lossy())).map(|e| e.path()).min()
            })
        };
        parts.iter().try_fold(self.path.to_owned(), step).filter(|path| path.is_file())
    }
}

/// Whether two names differ only in case, in spaces for underscores, or in letters lost to an old code page.
fn alike(wanted: &str, actual: &str) -> bool {
    let fold = |name: &str| name.to_lowercase().replace("%20", "_").replace(' ', "_").chars().collect::<Vec<_>>();
    let (wanted, actual) = (fold(wanted), fold(actual));
    let same = |(&wanted, &actual): (&char, &char)| wanted == actual || wanted == char::REPLACEMENT_CHARACTER;
    wanted.len() == actual.len() && wanted.iter().zip(&actual).all(same)
}
