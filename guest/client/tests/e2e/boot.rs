//! The kernels start their cores, and report what goes wrong.

use std::time::Duration;

use smalti::Accel;
use smalti::qemu::{BOARDS, Board, Error, Launch};

pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn launch(board: &str, arguments: &str) -> Launch<'static> {
    Launch { arguments: arguments.into(), accel: Accel::Tcg, ..Launch::new(Board::named(board).unwrap()) }
}

fn fatal_cause(launch: &Launch<'_>) -> String {
    let qemu = launch.start().unwrap();
    match qemu.wait(PATIENCE) {
        Err(Error::Fatal(cause)) => cause,
        other => panic!("{} with {:?} gave {other:?}:\n{}", launch.board.name, launch.arguments, qemu.log()),
    }
}

#[test]
fn every_emulated_board_starts_all_of_its_cores() {
    for board in BOARDS.iter().filter(|board| board.emulation.is_some()) {
        for cores in [1, 4] {
            let qemu = Launch { cores, ..launch(board.name, "fault=hang") }.start().unwrap();
            qemu.wait_until_ready(PATIENCE).unwrap_or_else(|error| panic!("{}: {error}\n{}", board.name, qemu.log()));
            assert!(qemu.log().contains(&format!("cores {cores},")), "{}: {}", board.name, qemu.log());
        }
    }
}

#[test]
fn a_fault_on_another_core_is_reported_with_core_and_cause() {
    let faults = [
        ("panic", "panic at guest/kernel/src/fault.rs"),
        ("stack-overflow", "stack overflow"),
        ("write-code", "page fault writing"),
        ("run-data", "page fault fetching code"),
    ];
    for board in ["riscv64", "microvm"] {
        for (fault, expected) in faults {
            let cause = fatal_cause(&launch(board, &format!("fault={fault}")));
            assert!(cause.starts_with(&format!("core 1: {expected}")), "{board}: {cause}");
        }
        let cause = fatal_cause(&Launch { cores: 1, ..launch(board, "fault=stack-overflow") });
        assert!(cause.starts_with("core 0: stack overflow"), "{board}: {cause}");
    }
}

#[test]
fn an_x86_guest_starts_whether_kvm_is_absent_working_or_broken() {
    let qemu = Launch { accel: Accel::Auto, ..launch("x86_64", "fault=hang") }.start().unwrap();
    qemu.wait_until_ready(PATIENCE).unwrap();
    let refusal = Launch { accel: Accel::Kvm, ..launch("riscv64", "") }.start().err().unwrap();
    assert_eq!(refusal.to_string(), "KVM cannot run riscv64 on this computer");
}

#[test]
fn more_harts_start_than_the_firmware_has_heap_for() {
    let qemu = Launch { cores: 40, ..launch("riscv64", "fault=hang") }.start().unwrap();
    qemu.wait_until_ready(PATIENCE).unwrap();
    assert!(qemu.log().contains("cores 40,"), "{}", qemu.log());
}

#[test]
fn every_emulated_board_gets_its_initrd() {
    for board in BOARDS.iter().filter(|board| board.emulation.is_some()) {
        let cause = fatal_cause(&Launch { initrd: &[7; 4096], ..launch(board.name, "") });
        assert!(cause.contains("pack"), "{}: {cause}", board.name);
    }
}
