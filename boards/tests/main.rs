//! Discovery, on device trees written after real boards', and the manual's table of boards.

use std::process::Command;

use smalti_boards::devicetree::discover;
use smalti_boards::inventory::{Framebuffer, Inventory, PixelFormat, Plic, Uart};
use smalti_boards::{BOARDS, Container};

fn compile(board: &str) -> Vec<u8> {
    let source = format!("{}/tests/trees/{board}.dts", env!("CARGO_MANIFEST_DIR"));
    let output = Command::new("dtc").args(["-q", "-O", "dtb", &source]).output().expect("dtc, from ci/setup");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn inventory(board: &str, boot_hart: u32) -> Inventory {
    let mut inventory = Inventory::default();
    discover(&compile(board), boot_hart, &mut inventory).unwrap();
    inventory
}

#[test]
fn visionfive2_has_low_ram_a_wide_uart_and_a_hart_that_only_looks_usable() {
    let found = inventory("visionfive2", 2);
    assert_eq!(found.cores, [1, 2, 3]);
    assert!(found.has_zbb);
    assert_eq!(found.timer_hz, 4_000_000);
    assert_eq!(found.uart, Some(Uart::Ns16550 { base: 0x1000_0000, shift: 2, is_wide: true }));
    assert_eq!(found.plic, Some(Plic { registers: 0xc00_0000..0x1000_0000, context: 4 }));
    assert_eq!(found.interrupts, [32]);
    assert_eq!(found.arguments, "smalti check");
    assert_eq!(found.initrd, Some(0x4610_0000..0x4612_3456));
    assert_eq!(found.reserved, [0x4800_0000..0x4801_0000, 0x4000_0000..0x4008_0000]);
    assert_eq!(found.largest_free_range(&(0x4020_0000..0x4060_0000)), 0x4801_0000..0x1_4000_0000);
}

#[test]
fn unmatched_has_its_uart_behind_a_bus_and_keeps_clear_of_the_framebuffer() {
    let found = inventory("unmatched", 1);
    assert_eq!(found.cores, [1]);
    assert!(!found.has_zbb);
    assert_eq!(found.uart, Some(Uart::Sifive(0x1001_0000)));
    let screen = Framebuffer { base: 0xff00_0000, width: 800, height: 600, stride: 2048, format: PixelFormat::Rgb565 };
    assert_eq!(found.framebuffer, Some(screen));
    assert_eq!(found.largest_free_range(&(0..0)), 0xff20_0000..0x4_8000_0000);
}

#[test]
fn a_damaged_tree_never_panics_and_a_cut_one_is_refused() {
    let tree = compile("visionfive2");
    let mut refused = 0;
    for index in 0..tree.len() {
        assert!(discover(&tree[..index], 1, &mut Inventory::default()).is_err(), "cut at {index}");
        for value in [0, 1, 0x7f, 0xff] {
            let (mut damaged, mut found) = (tree.clone(), Inventory::default());
            damaged[index] = value;
            refused += usize::from(discover(&damaged, 1, &mut found).is_err());
            found.largest_free_range(&(0..0));
        }
    }
    assert!(refused > 100, "{refused}");
}

#[test]
fn free_ram_is_whole_pages_joined_across_entries_and_outside_every_hole() {
    let mut found = Inventory::default();
    for range in [0x9000..0xf800, 0x1800..0x5000, 0x5000..0x9000] {
        found.add_ram(range);
    }
    assert_eq!(found.largest_free_range(&(0..0)), 0x2000..0xf000);
    found.reserved.extend([0x3000..0x6000, 0x5000..0x7001]);
    assert_eq!(found.largest_free_range(&(0xd000..0xe000)), 0x8000..0xd000);
    assert_eq!(found.largest_free_range(&(0..0x10000)), 0..0);
}

#[test]
fn the_manual_lists_every_board_as_it_is_described() {
    let manual = include_str!("../../docs/boards.md");
    for board in &BOARDS {
        let image = match board.container {
            Container::LinuxImage => "Linux Image",
            Container::Pvh => "PVH ELF",
            Container::UefiDisk => "USB stick",
            Container::SdCard(_) => "SD card",
        };
        let is_started = if board.emulation.is_some() { "yes" } else { "no" };
        let row = format!("| `{}` | {} | {} | {image} | {is_started} |", board.name, board.summary, board.arch.name());
        assert!(manual.contains(&row), "docs/boards.md lacks this row:\n{row}");
    }
}
