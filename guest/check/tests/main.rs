//! The suite can fail: it runs on the host against the model GPU, with one fault switched on at a time.

use std::cell::RefCell;
use std::fmt;
use std::sync::Mutex;

use smalti_check::{Answer, Options, Prompt, Suite};
use smalti_jobs as _;
use smalti_model_device::{Bus, Fault, Gpu, HeapDma};
use smalti_render::{Executor, Serial};
use smalti_service::{Arguments, Machine, Memory};

/// One core, the model's clock, and a serial port that answers prompts.
struct Model {
    bus: Bus<Gpu>,
    answer: Mutex<Option<Answer>>,
}

impl Machine for Model {
    fn executor(&self) -> &dyn Executor {
        &Serial
    }

    fn now_ns(&self) -> u64 {
        self.bus.now_ns()
    }

    fn sleep_until(&self, deadline_ns: u64) {
        self.bus.rest(deadline_ns);
    }

    fn write_serial(&self, _: &[u8]) {}

    fn read_serial(&self) -> Option<u8> {
        self.answer.lock().unwrap().take().map(|answer| answer as u8)
    }
}

impl Model {
    fn look(&self, prompt: Prompt<'_>) {
        let pixels = self.bus.with(|gpu| gpu.screen(prompt.scanout as usize)).map(|image| image.pixels);
        let rgb: Vec<u8> = pixels.iter().flatten().flat_map(|pixel| pixel.to_be_bytes().into_iter().skip(1)).collect();
        let is_there = crc32fast::hash(&rgb) == prompt.checksum;
        *self.answer.lock().unwrap() = Some(if is_there { Answer::Yes } else { Answer::No });
    }
}

/// The verdict and the report of the GPU cases.
fn check(fault: Option<Fault>, arguments: &str) -> (bool, String) {
    let model = Model { bus: Bus::new(Gpu::new(640, 480)), answer: Mutex::new(None) };
    model.bus.set_fault(fault);
    let text = RefCell::new(String::new());
    let report = |line: fmt::Arguments<'_>| {
        let line = line.to_string();
        Prompt::parse(&line).into_iter().for_each(|prompt| model.look(prompt));
        text.borrow_mut().push_str(&line);
    };
    let mut region = vec![0; 32 << 20];
    let memory = Memory::new(&mut region);
    let suite = Suite::start(&model, &report, &memory, Options::parse(Arguments(arguments)).unwrap());
    suite.check_gpu::<HeapDma, _>(model.bus.clone());
    (suite.finish(), text.take())
}

fn failures(report: &str) -> Vec<&str> {
    report.lines().filter_map(|line| line.strip_prefix("not ok ")?.split(' ').nth(2)).collect()
}

#[test]
fn a_sound_device_passes_with_nothing_skipped() {
    let (passed, report) = check(None, "check=gpu/,pixels/ check.pixels");
    let cases = report.lines().filter(|line| line.starts_with("ok ") && line.contains(" (virtio ")).count();
    assert!(passed && !report.contains("SKIP") && report.ends_with(&format!("1..{cases}\n")), "{report}");
}

#[test]
fn what_the_specification_allows_passes_and_is_observed() {
    let habits = [
        (Fault::CrosvmOffsets, "as in crosvm"),
        (Fault::AnswersOutOfOrder, "fences come back out of order"),
        (Fault::KeepsShownResources, "as in QEMU"),
        (Fault::Late, "fences come back in order"),
    ];
    for (habit, observation) in habits {
        let (passed, report) = check(Some(habit), "check check.pixels");
        assert!(passed && report.contains(observation), "{habit:?}:\n{report}");
    }
}

#[test]
fn each_fault_is_caught_by_a_case_that_points_to_it() {
    use Fault::*;
    // The fault, the case that fails first, and whether the fault is narrow enough that no other case fails.
    let faults = [
        (OffsetIgnored, "pixels/transfer-offset", false),
        (TransferRectangleIgnored, "pixels/transfer-rectangle", true),
        (FlushOriginIgnored, "pixels/flush-rectangle", false),
        (RedAndBlueSwapped, "pixels/format-rgba", true),
        (FormatIgnored, "pixels/format-argb", false),
        (FirstBackingEntryOnly, "pixels/scattered-backing", true),
        (DetachIgnored, "pixels/detach-and-attach", true),
        (FlipIgnored, "pixels/flip", true),
        (ScanoutOriginIgnored, "pixels/scanout-rectangle", false),
        (OutputNumberIgnored, "pixels/two-outputs-apart", false),
        (SwitchOffIgnored, "pixels/switch-off", true),
        (CursorQueueDead, "gpu/cursor-image", false),
        (FenceIdLost, "gpu/fence-echo", false),
        (FenceIdTruncated, "gpu/fence-64-bits", true),
        (FenceLostOnError, "gpu/fence-on-error", true),
        (RunsOutOfOrder, "gpu/command-order", false),
        (FirstDescriptorOnly, "gpu/split-request", false),
        (StallsAtWrap, "gpu/index-wrap", true),
        (StallsWhenFull, "gpu/full-ring", true),
        (UnknownResourceAccepted, "gpu/error-resource-id-destroy", false),
        (UnknownOutputAccepted, "gpu/error-scanout-id", true),
        (ScanoutRectangleUnchecked, "gpu/error-scanout-rectangle", true),
        (DisplayInfoShort, "gpu/display-info", true),
        (EdidChecksumWrong, "gpu/edid", true),
        (ResetKeepsResources, "gpu/reset-forgets-resources", true),
        (RefusesFeatures, "gpu/start", true),
    ];
    for (fault, case, is_narrow) in faults {
        let (passed, report) = check(Some(fault), "check check.pixels");
        let failures = failures(&report);
        assert!(!passed && failures[0] == case && (failures.len() == 1 || !is_narrow), "{fault:?}: {failures:?}");
    }
}

#[test]
fn a_dead_device_costs_three_deadlines() {
    let (passed, report) = check(Some(Fault::Silent), "check");
    assert!(!passed && failures(&report).len() == 3 && report.contains("stopped answering"), "{report}");
}

#[test]
fn a_filter_selects_by_name_and_must_match_something() {
    let (passed, report) = check(None, "check=fence-echo,pixels/flip");
    let results =
        ["ok 1 - gpu/fence-echo (virtio 5.7.6.7)", "ok 2 - pixels/flip (virtio 5.7.6.3) # SKIP needs check.pixels"];
    assert!(passed && report.lines().skip(1).eq(results.into_iter().chain(["1..2"])), "{report}");
    let (passed, report) = check(None, "check=nothing");
    assert!(!passed && report.contains("Bail out!"), "{report}");
}

#[test]
fn options_survive_the_command_line() {
    let options = Options { filter: "a,b", pixels: true, stretch: 7.try_into().unwrap(), ..Options::default() };
    assert_eq!(Options::parse(Arguments(&options.to_string())), Ok(options));
    assert_eq!(Options::parse(Arguments("check check.stretch=0")), Err("check.stretch"));
}
