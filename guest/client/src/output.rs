//! Files that appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file being written. Until [`commit`](Self::commit), whatever has its name is left alone.
pub struct Output {
    path: PathBuf,
    draft: Draft,
}

enum Draft {
    Beside(NamedTempFile),
    /// A pipe or device, such as `/dev/null`, which must be written to and not replaced.
    Stream(File),
}

impl Output {
    /// Starts a file at `path`, or at the place that a link there leads to.
    pub fn create(path: &Path) -> io::Result<Self> {
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return Ok(Self { path: path.into(), draft: Draft::Stream(File::options().write(true).open(path)?) });
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        // Asked first, so that the error does not name the temporary file.
        fs::metadata(folder)?;
        let mut builder = tempfile::Builder::new();
        let draft = builder.prefix(".smalti-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        Ok(Self { path, draft: Draft::Beside(draft) })
    }

    /// The file to write to.
    pub fn file(&self) -> &File {
        match &self.draft {
            Draft::Beside(draft) => draft.as_file(),
            Draft::Stream(file) => file,
        }
    }

    /// Gives the finished file its name.
    pub fn commit(self) -> io::Result<()> {
        if let Draft::Beside(draft) = self.draft {
            draft.persist(self.path)?;
        }
        Ok(())
    }

    /// Writes a whole file.
    pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
        let output = Self::create(path)?;
        io::Write::write_all(&mut output.file(), bytes)?;
        output.commit()
    }
}
