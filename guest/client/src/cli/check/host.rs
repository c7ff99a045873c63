//! The suite on threads of this process.

use std::fmt;
use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use smalti::{MachineOptions, now_ns};
use smalti_check::{Options, Suite};
use smalti_jobs::{ThreadPool, Threads};
use smalti_render::Executor;
use smalti_service::{Cores, Machine, Memory};

/// Room for any golden scene. It costs nothing until it is used.
pub const MEBIBYTES: u32 = 256;

struct Host<'a>(Cores<'a, Threads>);

impl Machine for Host<'_> {
    fn executor(&self) -> &dyn Executor {
        &self.0
    }

    fn sleep_until(&self, deadline_ns: u64) {
        thread::sleep(Duration::from_nanos(deadline_ns.saturating_sub(now_ns())));
    }

    fn write_serial(&self, _bytes: &[u8]) {}

    fn read_serial(&self) -> Option<u8> {
        None
    }
}

/// Prints the report, and says whether all went well.
pub fn check(machine: &MachineOptions, options: Options<'_>) -> io::Result<bool> {
    let pool = ThreadPool::new(machine.core_count() as usize)?;
    let host = Host(Cores::new(pool.queue(), pool.cores(), now_ns));
    let mut region = vec![0; (machine.memory.unwrap_or(MEBIBYTES) as usize) << 20];
    let memory = Memory::new(&mut region);
    // A reader that has left changes nothing about the verdict.
    let report = |text: fmt::Arguments<'_>| _ = io::stdout().write_fmt(text);
    let suite = Suite::start(&host, &report, &memory, options);
    suite.check_machine(pool.cores());
    suite.skip_gpu();
    Ok(suite.finish())
}
