//! One-to-one page tables, built once, before a second core starts, and so never in need of a TLB shootdown.

use core::ops::Range;

use super::arch::{self, LEVELS};
use super::{Pages, console};
use crate::inventory::PAGE;

const ENTRIES: u64 = 512;

#[unsafe(link_section = ".uninit")]
static TABLES: Pages<{ 128 * PAGE as usize }> = Pages::new();

/// What a range of addresses may be used for. None is both writable and executable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Code,
    ReadOnly,
    Data,
    Device,
    /// A framebuffer, whose writes may be combined.
    Video,
}

pub struct PageTables {
    root: u64,
    unused: Range<u64>,
    largest_leaf_level: u32,
}

impl PageTables {
    /// # Safety
    ///
    /// Call it once.
    pub unsafe fn new() -> Self {
        let mut tables = Self { root: 0, unused: TABLES.range(), largest_leaf_level: arch::largest_leaf_level() };
        tables.root = tables.empty_table();
        tables
    }

    pub fn root(&self) -> u64 {
        self.root
    }

    /// Maps the pages that `range` touches, with the largest pages that fit. What is mapped already stays as it is.
    pub fn map(&mut self, range: Range<u64>, access: Access) {
        if range.end > page_bytes(LEVELS) / 2 {
            console::fatal(format_args!("the address {:#x} is too high to map", range.end));
        }
        if !range.is_empty() {
            self.map_in(self.root, LEVELS - 1, range.start / PAGE * PAGE..range.end.next_multiple_of(PAGE), access);
        }
    }

    fn map_in(&mut self, table: u64, level: u32, mut range: Range<u64>, access: Access) {
        let size = page_bytes(level);
        while !range.is_empty() {
            let part = range.start..range.end.min((range.start / size + 1) * size);
            range.start = part.end;
            // SAFETY: `table` came from `empty_table`, and the walk never comes back to the same entry.
            let entry = unsafe { &mut *(table as *mut u64).add((part.start / size % ENTRIES) as usize) };
            if *entry == 0 {
                let is_leaf = level <= self.largest_leaf_level && part.end - part.start == size;
                *entry = if is_leaf { arch::leaf(part.start, level, access) } else { arch::branch(self.empty_table()) };
            }
            if let Some(below) = arch::branch_target(*entry).filter(|_| level > 0) {
                self.map_in(below, level - 1, part, access);
            }
        }
    }

    fn empty_table(&mut self) -> u64 {
        if self.unused.is_empty() {
            console::fatal(format_args!("memory and devices are too scattered for the page tables"));
        }
        let table = self.unused.start;
        self.unused.start += PAGE;
        // SAFETY: the page is part of `TABLES`, and is handed out only here, once.
        unsafe { (table as *mut u64).write_bytes(0, ENTRIES as usize) };
        table
    }
}

const fn page_bytes(level: u32) -> u64 {
    PAGE * ENTRIES.pow(level)
}
