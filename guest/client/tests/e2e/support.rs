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
