//! Runs cases and prints their results.

use core::cell::{Cell, RefCell};
use core::fmt::{self, Write};

use smalti_service::{Machine, Memory};

use crate::outcome::{Outcome, Stop};
use crate::{Options, cores, golden, timer};

/// The first line of a report.
pub const TAP_HEADER: &str = "TAP version 13";

/// How long anything that should be prompt may take, before stretching.
const PATIENCE_NS: u64 = 5_000_000_000;

/// A run of the self-test.
pub struct Suite<'a> {
    pub(crate) machine: &'a dyn Machine,
    pub(crate) memory: &'a Memory<'a>,
    pub(crate) options: Options<'a>,
    report: &'a dyn Fn(fmt::Arguments<'_>),
    cases: Cell<u32>,
    failures: Cell<u32>,
    /// The current case's observations, which follow its result.
    observations: RefCell<heapless::String<1024>>,
}

impl<'a> Suite<'a> {
    /// Begins a report, which goes to `report` a whole number of lines at a time.
    pub fn start(
        machine: &'a dyn Machine,
        report: &'a dyn Fn(fmt::Arguments<'_>),
        memory: &'a Memory<'a>,
        options: Options<'a>,
    ) -> Self {
        report(format_args!("{TAP_HEADER}\n"));
        let (cases, failures, observations) = Default::default();
        Self { machine, memory, options, report, cases, failures, observations }
    }

    /// Runs the cases that need no device.
    pub fn check_machine(&self, cores_listed: usize) {
        timer::check(self);
        cores::check(self, cores_listed);
        golden::check(self);
    }

    /// Prints the plan, and says whether all went well.
    pub fn finish(&self) -> bool {
        if self.cases.get() == 0 {
            self.say(format_args!("Bail out! no case that can run here has {:?} in its name", self.options.filter));
        } else {
            self.say(format_args!("1..{}", self.cases.get()));
        }
        self.cases.get() > 0 && self.failures.get() == 0
    }

    /// Runs a case if it is selected. `section` is the part of the virtio specification that it rests on, if any.
    pub(crate) fn case(&self, name: &str, section: &str, run: &mut dyn FnMut() -> Outcome) {
        if !self.options.selects(name) {
            return;
        }
        let outcome = match name.split('/').next() {
            Some("long") if !self.options.long => Err(Stop::Skipped("needs check.long")),
            Some("pixels") if !self.options.pixels => Err(Stop::Skipped("needs check.pixels")),
            _ => run(),
        };
        self.always(name, section, outcome);
    }

    /// Reports a case whether it is selected or not.
    pub(crate) fn always(&self, name: &str, section: &str, outcome: Outcome) {
        self.cases.update(|cases| cases + 1);
        let (open, close) = if section.is_empty() { ("", "") } else { (" (virtio ", ")") };
        let title = format_args!("{} - {name}{open}{section}{close}", self.cases.get());
        match outcome {
            Ok(()) => self.say(format_args!("ok {title}")),
            Err(Stop::Skipped(reason)) => self.say(format_args!("ok {title} # SKIP {reason}")),
            Err(failure) => {
                self.failures.update(|failures| failures + 1);
                self.say(format_args!("not ok {title}\n# {}", failure.reason()));
            }
        }
        self.observations.take().lines().for_each(|line| self.say(format_args!("# observed: {line}")));
    }

    /// Notes something that is neither right nor wrong.
    pub(crate) fn observe(&self, what: fmt::Arguments<'_>) {
        // What does not fit is left out.
        _ = writeln!(self.observations.borrow_mut(), "{what}");
    }

    pub(crate) fn say(&self, line: fmt::Arguments<'_>) {
        (self.report)(format_args!("{line}\n"));
    }

    pub(crate) fn patience_ns(&self) -> u64 {
        PATIENCE_NS.saturating_mul(self.options.stretch.get().into())
    }

    /// Rests until the clock has advanced by `duration_ns`.
    pub(crate) fn sleep(&self, duration_ns: u64) {
        let end_ns = self.machine.now_ns() + duration_ns;
        while self.machine.now_ns() < end_ns {
            self.machine.sleep_until(end_ns);
        }
    }
}
