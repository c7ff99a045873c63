//! Bare images on plain QEMU command lines, as their users start them.

use std::collections::HashSet;
use std::fs;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::Duration;

use serde_json::json;
use smalti::qemu::{Error, Process, Qmp};

use crate::boot::PATIENCE;
use crate::support::{Folder, eventually, fail, succeed};

const VIRT: &str = "qemu-system-riscv64 -M virt -kernel image";
const Q35: &str = "qemu-system-x86_64 -M q35 -vga none -kernel image";
const PC: &str = "qemu-system-x86_64 -M q35 -bios /usr/share/qemu/OVMF.fd -device qemu-xhci \
    -drive if=none,id=stick,format=raw,file=image -device usb-storage,drive=stick";
const U_BOOT: &str = "qemu-system-riscv64 -M virt -m 256M -kernel /usr/lib/u-boot/qemu-riscv64_smode/uboot.elf \
    -drive if=none,id=card,format=raw,file=image -device virtio-blk-device,drive=card";
const SMALL_SCENE: &str = "scene=mosaic size=320x240";

/// A folder that holds a file called `image`, in which commands run.
struct Bench(Folder);

impl Bench {
    fn new(board: &str) -> Self {
        Self::empty().with_image(board, SMALL_SCENE)
    }

    fn empty() -> Self {
        Self(Folder::new())
    }

    fn with_image(self, options: &str, arguments: &str) -> Self {
        succeed(self.0.smalti(&format!("image {options} -o image --arguments")).arg(arguments));
        self
    }

    fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(self.0.path(""));
        command
    }

    /// Writes `tree`: the device tree of QEMU's virt board, changed by these uses of `fdtput`.
    fn with_tree(self, cores: u32, changes: &[&str]) -> Self {
        succeed(&mut self.command(&format!("qemu-system-riscv64 -M virt,dumpdtb=tree -display none -smp {cores}")));
        for change in changes {
            succeed(&mut self.command(&format!("fdtput tree {change}")));
        }
        self
    }

    fn start(&self, machine: &str, options: &str) -> (Process, Qmp) {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let monitor = format!("-chardev socket,id=qmp,fd={} -mon chardev=qmp,mode=control", theirs.as_raw_fd());
        let line = format!("{machine} -smp 3 -nic none -display none -no-reboot -serial stdio {monitor} {options}");
        (Process::spawn_with(self.command(&line), vec![theirs.into()]).unwrap(), Qmp::new(ours))
    }

    fn assert_shows_scene(&self, machine: &str, options: &str) {
        let (qemu, mut qmp) = self.start(machine, options);
        await_guest(&qemu, || qmp.screendump().is_ok_and(|screen| colours(&screen.rgb, 3) >= 500));
        assert!(qemu.log().contains("cores 3,"), "{options}: {}", qemu.log());
    }

    fn assert_fails(&self, machine: &str, options: &str, expected: &str) {
        let (qemu, _qmp) = self.start(machine, options);
        let outcome = qemu.wait(PATIENCE);
        assert!(
            matches!(&outcome, Err(Error::Fatal(cause)) if cause.contains(expected)),
            "{outcome:?}\n{}",
            qemu.log()
        );
    }
}

fn colours(pixels: &[u8], pixel_bytes: usize) -> usize {
    pixels.chunks(pixel_bytes).collect::<HashSet<_>>().len()
}

fn await_guest(qemu: &Process, mut holds: impl FnMut() -> bool) {
    eventually("the guest to draw", || {
        // The pause leaves QEMU time to run between screendumps.
        assert!(matches!(qemu.wait(Duration::from_millis(100)), Err(Error::Timeout(_))), "{}", qemu.log());
        holds().then_some(())
    });
}

/// The first checksum that a guest without a display prints.
fn printed_checksum(qemu: &Process) -> String {
    let find = || Some(qemu.log().split_once("checksum ")?.1.get(..8)?.to_owned());
    await_guest(qemu, || find().is_some());
    find().unwrap()
}

#[test]
fn virt_draws_over_legacy_and_modern_mmio_and_over_pci() {
    let bench = Bench::new("riscv64");
    bench.assert_shows_scene(VIRT, "-device virtio-gpu-device");
    bench.assert_shows_scene(VIRT, "-device virtio-gpu-device -global virtio-mmio.force-legacy=false");
    bench.assert_shows_scene(VIRT, "-device virtio-gpu-pci");
}

#[test]
fn x86_draws_on_the_default_cpu_with_high_bars_behind_a_bridge_and_on_microvm() {
    let bench = Bench::new("x86_64");
    bench.assert_shows_scene(Q35, "-device virtio-gpu-pci");
    bench.assert_shows_scene(Q35, "-m 4G -cpu max -device pcie-root-port,id=root -device virtio-gpu-pci,bus=root");
    bench.assert_shows_scene("qemu-system-x86_64 -M microvm -kernel image", "-device virtio-gpu-device");
}

#[test]
fn the_built_in_model_fits_a_32_mib_machine_at_720p() {
    for (board, machine, gpu) in [("riscv64", VIRT, "virtio-gpu-device"), ("x86_64", Q35, "virtio-gpu-pci")] {
        let bench = Bench::empty().with_image(board, "");
        bench.assert_shows_scene(machine, &format!("-m 32M -device {gpu},xres=1280,yres=720"));
    }
}

#[test]
fn each_kernel_is_under_1_mib() {
    for machine in ["riscv64", "x86_64"] {
        assert!(fs::metadata(Bench::new(machine).0.path("image")).unwrap().len() < 1 << 20, "{machine}");
    }
}

#[test]
fn the_usb_image_draws_on_the_firmwares_framebuffer() {
    Bench::new("pc").assert_shows_scene(PC, "-vga std");
}

#[test]
fn the_usb_image_takes_virtio_gpu_over_from_the_firmware() {
    Bench::new("pc").assert_shows_scene(PC, "-vga none -device virtio-gpu-pci");
}

#[test]
fn a_model_in_any_kind_of_image_gives_the_same_checksum_without_a_display() {
    let machines = [("riscv64", VIRT), ("x86_64", Q35), ("pc", &format!("{PC} -vga none")), ("visionfive2", U_BOOT)];
    let benches = machines.map(|(board, _)| Bench::empty().with_image(&format!("{board} model.obj"), "size=64x64"));
    let guests: Vec<_> = benches.iter().zip(machines).map(|(bench, (_, machine))| bench.start(machine, "")).collect();
    let checksums: Vec<_> = guests.into_iter().map(|(qemu, _qmp)| printed_checksum(&qemu)).collect();
    assert!(checksums.iter().all(|checksum| *checksum == checksums[0]), "{checksums:?}");

    let bench = Bench::empty().with_image("riscv64", "scene=mosaic size=64x64");
    assert_ne!(printed_checksum(&bench.start(VIRT, "").0), checksums[0]);
}

#[test]
fn the_riscv_kernel_runs_at_another_address() {
    const JUMP_4096_AHEAD: u32 = 0x0000_106f;
    let bench = Bench::new("riscv64");
    let mut shifted = JUMP_4096_AHEAD.to_le_bytes().to_vec();
    shifted.resize(4096, 0);
    shifted.extend(fs::read(bench.0.path("image")).unwrap());
    fs::write(bench.0.path("image"), shifted).unwrap();
    bench.assert_shows_scene(VIRT, "-device virtio-gpu-device");
}

#[test]
fn a_simple_framebuffer_is_drawn_on_within_its_stride() {
    const STRIDE: usize = 1024;
    let properties = ["-ts compatible simple-framebuffer", "-tx reg 0 87000000 0 100000", "-ts format r5g6b5"];
    let sizes = ["-tu width 320", "-tu height 240", "-tu stride 1024"];
    let changes = properties.iter().chain(&sizes).map(|change| change.replacen(' ', " -p /framebuffer ", 1));
    let changes: Vec<_> = changes.collect();
    let bench = Bench::new("riscv64").with_tree(3, &changes.iter().map(String::as_str).collect::<Vec<_>>());

    let (qemu, mut qmp) = bench.start(VIRT, "-dtb tree");
    let mut memory = Vec::new();
    await_guest(&qemu, || {
        qmp.execute("pmemsave", json!({ "val": 0x8700_0000_u32, "size": STRIDE * 240, "filename": "screen" })).unwrap();
        memory = fs::read(bench.0.path("screen")).unwrap();
        colours(&memory, 2) >= 200
    });
    assert!(memory.chunks(STRIDE).all(|row| colours(&row[2 * 320..], 2) == 1));
}

#[test]
fn a_hart_that_does_not_start_is_reported_and_left_out() {
    let bench = Bench::new("riscv64").with_tree(4, &[]);
    let (qemu, _qmp) = bench.start(VIRT, "-dtb tree");
    printed_checksum(&qemu);
    assert!(qemu.log().contains("cores 3,") && qemu.log().contains("id 3 did not start"), "{}", qemu.log());
}

#[test]
fn too_little_ram_and_a_broken_tree_give_a_message() {
    Bench::new("x86_64").assert_fails(Q35, "-m 5M", "too little RAM");
    let bench = Bench::new("riscv64");
    bench.assert_fails(VIRT, "-m 8M -smp 8", "too little RAM");
    bench.assert_fails(VIRT, "-m 10M -append scene=world", "out of memory");
    let bench = bench.with_tree(3, &["-r /memory@80000000"]);
    bench.assert_fails(VIRT, "-dtb tree", "the device tree names no memory");
    let bench = bench.with_tree(3, &["-tu /reserved-memory -p #address-cells 99"]);
    bench.assert_fails(VIRT, "-dtb tree", "the device tree is broken");
}

#[test]
fn firmware_goes_to_its_sectors_and_a_missing_file_is_named() {
    let bench = Bench::empty();
    bench.0.write("u-boot-spl.bin", "first stage");
    let refusal = fail(&mut bench.0.smalti("image unmatched --firmware . -o image"));
    assert!(refusal.contains("u-boot.itb") && !bench.0.path("image").exists(), "{refusal}");

    bench.0.write("u-boot.itb", "second stage");
    let card = fs::read(bench.with_image("unmatched --firmware .", "").0.path("image")).unwrap();
    assert!(card[34 * 512..].starts_with(b"first stage") && card[2082 * 512..].starts_with(b"second stage"));
    // The first entry of the partition table: the type that the boot ROM looks for, and the first sector.
    assert!(card[1024..].starts_with(&[0x00, 0x33, 0x19, 0x5b, 0x78, 0xfc]) && card[1024 + 32] == 34);
}

#[test]
#[ignore = "ci/test builds the example kernel and then runs this"]
fn the_example_kernel_spins_its_mesh() {
    let bench = Bench::empty();
    fs::copy(std::env::var("EXAMPLE_KERNEL").unwrap(), bench.0.path("image")).unwrap();
    let (qemu, mut qmp) = bench.start(VIRT, "-smp 4 -device virtio-gpu-device");
    let mut pictures = HashSet::new();
    await_guest(&qemu, || {
        pictures.extend(Some(qmp.screendump().unwrap().rgb).filter(|rgb| colours(rgb, 3) >= 500));
        pictures.len() == 3
    });
}
