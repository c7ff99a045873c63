//! Whatever goes wrong, the command says what, and leaves no QEMU and no half-written picture.

use std::fs;
use std::process::Command;

use crate::support::{Folder, eventually, fail};

/// The message of a render that must fail and leave the earlier picture as it was.
fn message(options: &str, prepare: impl FnOnce(&mut Command) -> &mut Command) -> String {
    let folder = Folder::new();
    folder.write("out.png", "earlier");
    let errors = fail(prepare(&mut folder.smalti(&format!("render {options} -o out.png"))));
    assert_eq!(fs::read_to_string(folder.path("out.png")).unwrap(), "earlier");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2, "something was left behind");
    errors
}

#[test]
fn each_failure_names_its_cause() {
    let plain = |options| message(options, |command| command);
    let with_qemu = |options, arguments| message(options, |command| command.env("SMALTI_QEMU_ARGS", arguments));
    for (errors, expected) in [
        (message("model.obj", |command| command.env("PATH", "")), "qemu-system-riscv64 is not installed"),
        (plain("missing.obj"), "missing.obj: "),
        (with_qemu("model.obj", "-append fault=panic"), ": panic at"),
        (with_qemu("model.obj --timeout 1", "-append fault=hang"), "the guest hangs"),
        (with_qemu("model.obj", "-device nonsense"), "nonsense"),
        (plain("model.obj --memory 32 --size 4000x4000"), "raise --memory"),
        (plain("model.obj --size 8193x10"), "1 to 8192"),
        (plain("model.obj --lanes neon"), "cannot run the lanes back end \"neon\""),
        (plain("model.obj --connect model.obj"), "neither a socket nor a serial device"),
    ] {
        assert!(errors.contains(expected), "{expected:?} is not in {errors:?}");
    }
}

#[test]
fn a_model_is_never_overwritten() {
    let folder = Folder::new();
    assert!(fail(&mut folder.smalti("render -o model.obj --machine host")).contains("ends in .png"));
    assert!(fail(&mut folder.smalti("serve model.obj --machine host")).contains("is in use"));
    assert_eq!(fs::read_to_string(folder.path("model.obj")).unwrap(), Folder::PYRAMID);
}

#[test]
fn killing_the_client_ends_its_qemu() {
    let folder = Folder::new();
    let mut client =
        folder.smalti("bench model.obj --frames 9999999").env("SMALTI_QEMU_ARGS", "-pidfile pid").spawn().unwrap();
    let id: u32 = eventually("QEMU to start", || fs::read_to_string(folder.path("pid")).ok()?.trim().parse().ok());
    client.kill().and_then(|()| client.wait()).unwrap();
    let is_running = || fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|state| !state.contains(") Z"));
    eventually("QEMU to end", || (!is_running()).then_some(()));
}
