//! Running the built command.

use std::process::Command;

/// The built command, with arguments separated by white space. Add paths with `arg`.
pub fn smalti(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_smalti"));
    command.args(arguments.split_whitespace());
    command
}

/// Runs a command that must succeed, and returns its standard output.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{}", String::from_utf8_lossy(&output.stderr));
    stdout.into_owned()
}

/// Runs a command that must fail cleanly, and returns its standard error.
pub fn fail(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(1 | 2)), "{command:?} ended with {}:\n{stderr}", output.status);
    stderr.into_owned()
}

/// A folder whose name a command line could trip over, holding `model.obj`, a pyramid.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub const PYRAMID: &str = "v -1 0 -1\nv 1 0 -1\nv 1 0 1\nv -1 0 1\nv 0.3 2 0\nf 1 5 2\nf 2 5 3\nf 3 5 4\nf 4 5 1\n";

    pub fn new() -> Self {
        let folder = Self(tempfile::Builder::new().prefix("a, b=").tempdir().unwrap());
        folder.write("model.obj", Self::PYRAMID);
        folder
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    /// The command, to be run in this folder.
    pub fn smalti(&self, arguments: &str) -> Command {
        let mut command = smalti(arguments);
        command.current_dir(&self.0).env("TMPDIR", self.0.path());
        command
    }

    /// The report of a command that must succeed.
    pub fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&succeed(self.smalti(arguments).arg("--json"))).unwrap()
    }
}

/// Waits until `look` finds something.
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let found =
        (0..6000).find_map(|_| look().or_else(|| (std::thread::sleep(std::time::Duration::from_millis(10)), None).1));
    found.unwrap_or_else(|| panic!("waited a minute for {what}"))
}
