//! `smalti check`, and the bare image's own report.

use std::fs::File;
use std::io::BufReader;

use crate::support::{fail, smalti, succeed};

/// The riscv64 kernel under a QEMU that is started as any other VMM would be: no semihosting and no arguments.
const OTHER_VMM: &str = "qemu-system-riscv64 -M virt -nodefaults -nic none -display none -serial stdio -kernel {image}";

/// The names of the cases that ran and passed.
fn passed(report: &str) -> Vec<&str> {
    let results = report.lines().filter(|line| line.starts_with("ok ") && !line.contains("# SKIP"));
    results.filter_map(|line| line.split(' ').nth(3)).collect()
}

#[test]
fn both_architectures_pass_the_same_cases_with_nothing_but_long_ones_skipped() {
    let [riscv, x86] =
        ["riscv64", "x86_64"].map(|name| succeed(&mut smalti(&format!("check --accel tcg --machine {name}"))));
    assert_eq!(passed(&riscv), passed(&x86));
    assert!(passed(&riscv).len() >= 80 && passed(&riscv).contains(&"pixels/rendered-frame"), "{riscv}");
    assert!(riscv.lines().all(|line| !line.contains("# SKIP") || line.contains(" long/")), "{riscv}");
    assert!(x86.contains("lanes: avx2"), "{x86}");
}

#[test]
fn the_golden_checksums_hold_on_the_other_machines() {
    for machine in ["host --cores 3", "microvm --accel tcg", "sifive-u --cores 4"] {
        let report = succeed(&mut smalti(&format!("check all-cores all-start --machine {machine}")));
        assert_eq!(passed(&report).len(), smalti_check::golden::SCENES.len() + 1, "{machine}: {report}");
    }
}

#[test]
fn a_short_soak_survives_pauses() {
    let report = succeed(&mut smalti("check long/soak --long --frames 400 --cores 4 --pause-every 150"));
    assert!(report.contains("400 frames on 4 cores") && !report.contains("paused 0 times"), "{report}");
}

#[test]
fn another_vmm_with_one_core_and_no_gpu_reports_through_the_uart() {
    let report = succeed(&mut smalti(&format!("check timer cores lines gpu -- {OTHER_VMM}")));
    assert!(passed(&report).contains(&"frame/lines/one-core"), "{report}");
    assert!(report.contains("# SKIP one core") && report.contains("# SKIP no virtio-gpu"), "{report}");
}

#[test]
fn a_wrong_screen_fails_and_leaves_three_pictures() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = smalti("check format-bgrx --output");
    command.arg(folder.path().join("a b")).args(["--screenshot", r#"printf 'P6 1 1 255 abc' >"$1""#, "--"]);
    let output = command.args(OTHER_VMM.split(' ')).args(["-device", "virtio-gpu-device"]).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert_eq!(output.status.code(), Some(1));
    assert!(report.contains("not ok 1 - pixels/format-bgrx") && report.contains("is 1x1, not 148x100"), "{report}");
    let first_row = |kind| {
        let file = File::open(folder.path().join(format!("a b/pixels-format-bgrx.{kind}.png"))).unwrap();
        let mut png = png::Decoder::new(BufReader::new(file)).read_info().unwrap();
        png.next_row().unwrap().unwrap().data().to_vec()
    };
    assert_eq!((first_row("expected").len(), first_row("actual")), (3 * 148, b"abc".to_vec()));
    assert_eq!(first_row("difference"), [255, 0, 255].repeat(148));
}

#[test]
fn a_run_that_cannot_finish_says_why() {
    let causes = [
        ("check no-such-case", "no case"),
        ("check -- no-such-vmm", "no-such-vmm is not installed"),
        ("check -- sh -c exit", "sh ended"),
        ("check --machine host --gl", "no virtual machine"),
    ];
    for (arguments, cause) in causes {
        let complaint = fail(&mut smalti(arguments));
        assert!(complaint.contains(cause), "{arguments}: {complaint}");
    }
}
