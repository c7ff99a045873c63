//! Faults on purpose, for the argument `fault=NAME`: they show that the guards hold and that a failure is reported.
#![allow(unsafe_code)]

use core::hint::black_box;

use smalti_boards::machine::{self, console};

use crate::cores::QUEUE;

/// Commits the fault, on a core other than the first if there is one.
pub fn provoke(name: &str) -> ! {
    let fault: fn() = match name {
        "panic" => || panic!("asked for by fault=panic"),
        "stack-overflow" => recurse,
        "write-code" => write_code,
        "run-data" => run_data,
        "hang" => hang,
        _ => console::fatal(format_args!("fault={name} is not panic, stack-overflow, write-code, run-data or hang")),
    };
    // The first core sleeps in its job, which leaves the second job to another.
    QUEUE.for_each(2, &|_| match (machine::core_index(), machine::core_count()) {
        (0, 2..) => hang(),
        _ => {
            fault();
            console::fatal(format_args!("fault={name} went unnoticed"))
        }
    });
    unreachable!("no job returns")
}

fn hang() {
    loop {
        machine::park();
    }
}

fn recurse() {
    let frame = black_box([0_u8; 1000]);
    if black_box(true) {
        recurse();
    }
    black_box(&frame);
}

fn write_code() {
    // SAFETY: code is mapped read-only, so the write traps and ends the guest.
    unsafe { black_box(hang as *mut u8).write_volatile(0) };
}

fn run_data() {
    let data = [0_u32; 4];
    // SAFETY: stacks are not executable, so the call traps and ends the guest.
    unsafe { core::mem::transmute::<*const u32, fn()>(black_box(data.as_ptr()))() };
}
