//! Cores: that they start, wake, and agree about memory.

use core::cell::Cell;
use core::hint::{black_box, spin_loop};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, fence};

use smalti_service::Machine;

use crate::Suite;
use crate::outcome::{Outcome, Stop};

/// Operations in a contended case, shared among the cores.
const OPERATIONS: u64 = 200_000;

pub fn check(suite: &Suite<'_>, cores_listed: usize) {
    let team = Team::new(suite);
    suite.case("cores/all-start", "", &mut || all_start(suite, team, cores_listed));
    suite.case("cores/wake-ups", "", &mut || wake_ups(suite, team, 10));
    suite.case("cores/atomic-add", "", &mut || atomic_add(team));
    suite.case("cores/compare-exchange", "", &mut || compare_exchange(team));
    suite.case("cores/byte-atomics", "", &mut || byte_atomics(team));
    suite.case("cores/lock", "", &mut || lock(team, OPERATIONS / 4));
    suite.case("cores/release-acquire", "", &mut || release_acquire(team));
    suite.case("cores/store-load-fence", "", &mut || store_load_fence(suite, team));
    suite.case("cores/floating-point", "", &mut || floating_point(team));
    suite.case("long/wake-ups", "", &mut || wake_ups(suite, team, 5000));
    suite.case("long/lock", "", &mut || lock(team, 50 * OPERATIONS));
}

/// Runs a task on every core at the same time.
#[derive(Clone, Copy)]
pub struct Team<'a> {
    machine: &'a dyn Machine,
    patience_ns: u64,
    size: usize,
}

impl<'a> Team<'a> {
    pub fn new(suite: &Suite<'a>) -> Self {
        Self { machine: suite.machine, patience_ns: suite.patience_ns(), size: suite.machine.executor().workers() }
    }

    /// No call starts before all have arrived, which takes a core for each.
    pub fn run(self, task: &(dyn Fn(usize) + Sync)) -> Outcome {
        let (arrived, most_missing) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let deadline_ns = self.machine.now_ns().saturating_add(self.patience_ns);
        self.machine.executor().run(&|member| {
            arrived.fetch_add(1, SeqCst);
            while let missing @ 1.. = self.size - arrived.load(SeqCst) {
                if self.machine.now_ns() > deadline_ns {
                    most_missing.fetch_max(missing, SeqCst);
                    return;
                }
                // Sleeping lets a host with fewer processors run the cores that we wait for.
                self.machine.sleep_until(self.machine.now_ns() + 50_000);
            }
            task(member);
        });
        let missing = most_missing.into_inner();
        require!(missing == 0, "{missing} of {} cores did not wake for work", self.size);
        Ok(())
    }

    /// Has each core call `operation` equally often, and returns the number of calls.
    fn contend(self, operations: u64, operation: impl Fn(usize) + Sync) -> Outcome<u64> {
        let each = operations / self.size as u64;
        self.run(&|member| (0..each).for_each(|_| operation(member)))?;
        Ok(each * self.size as u64)
    }

    fn require_two(self) -> Outcome {
        if self.size < 2 { Err(Stop::Skipped("one core")) } else { Ok(()) }
    }
}

fn all_start(suite: &Suite<'_>, team: Team<'_>, listed: usize) -> Outcome {
    suite.observe(format_args!("cores running: {}", team.size));
    require!(team.size == listed, "the firmware lists {listed} cores, and {} started", team.size);
    team.run(&|_| {})
}

fn wake_ups(suite: &Suite<'_>, team: Team<'_>, rounds: u64) -> Outcome {
    team.require_two()?;
    (0..rounds).try_for_each(|round| {
        // From cores that are just falling asleep to cores that are sound asleep.
        suite.sleep(round % 10 * (round % 10) * 20_000);
        team.run(&|_| {})
    })
}

fn atomic_add(team: Team<'_>) -> Outcome {
    // Each addition carries into the upper half sooner or later.
    const STEP: u64 = 0x4000_0001;
    let (wide, narrow) = (AtomicU64::new(0), AtomicU32::new(0));
    let count = team.contend(OPERATIONS, |_| {
        wide.fetch_add(STEP, Relaxed);
        narrow.fetch_add(1, Relaxed);
    })?;
    let (wide, narrow) = (wide.into_inner(), u64::from(narrow.into_inner()));
    require!((wide, narrow) == (count * STEP, count), "{count} additions gave {} and {narrow}", wide / STEP);
    Ok(())
}

fn compare_exchange(team: Team<'_>) -> Outcome {
    let total = AtomicU64::new(0);
    let count = team.contend(OPERATIONS, |_| _ = total.update(Relaxed, Relaxed, |total| total + 1))?;
    let total = total.into_inner();
    require!(total == count, "{count} successful exchanges counted to {total}");
    Ok(())
}

/// Neighbours in one word, which RISC-V updates with a reserved load of the whole.
fn byte_atomics(team: Team<'_>) -> Outcome {
    let bytes = [const { AtomicU8::new(0) }; 4];
    let each = team.contend(OPERATIONS, |member| _ = bytes[member % 4].fetch_add(1, Relaxed))? / team.size as u64;
    for (place, byte) in bytes.into_iter().enumerate() {
        let expected = (each * (place..team.size).step_by(4).count() as u64) as u8;
        let found = byte.into_inner();
        require!(found == expected, "byte {place} is {found}, not {expected}");
    }
    Ok(())
}

fn lock(team: Team<'_>, operations: u64) -> Outcome {
    let total = critical_section::Mutex::new(Cell::new(0_u64));
    let count = team.contend(operations, |_| {
        critical_section::with(|section| total.borrow(section).update(|total| black_box(total) + 1));
    })?;
    let total = total.into_inner().get();
    require!(total == count, "{count} additions under a lock counted to {total}");
    Ok(())
}

/// One core writes data and then its number; no other may see the number without the data.
fn release_acquire(team: Team<'_>) -> Outcome {
    team.require_two()?;
    let (data, published, stale) = ([const { AtomicU64::new(0) }; 16], AtomicU64::new(0), AtomicU64::new(0));
    team.contend(OPERATIONS / 4, |member| {
        if member == 0 {
            let number = published.load(Relaxed) + 1;
            data.iter().for_each(|word| word.store(number, Relaxed));
            published.store(number, Release);
        } else {
            let number = published.load(Acquire);
            if data.iter().rev().any(|word| word.load(Relaxed) < number) {
                stale.fetch_add(1, Relaxed);
            }
        }
    })?;
    let stale = stale.into_inner();
    require!(stale == 0, "{stale} reads saw a released flag before the data written ahead of it");
    Ok(())
}

/// Two cores each set a flag, fence, and read the other's: at least one must see it. An emulator that drops the
/// fence fails this even on an x86 host.
fn store_load_fence(suite: &Suite<'_>, team: Team<'_>) -> Outcome {
    const ROUNDS: usize = 20_000;
    /// How long a core waits for the other to reach the same round. If the host runs them by turns, it goes on alone.
    const SPINS: u32 = 300;

    team.require_two()?;
    let mut rounds = suite.memory.list(2 * ROUNDS)?;
    rounds.extend((0..2 * ROUNDS).map(|_| (AtomicBool::new(false), AtomicBool::new(false))));
    let (sides, progress) = ([&rounds[..ROUNDS], &rounds[ROUNDS..]], [const { AtomicUsize::new(0) }; 2]);
    team.run(&|member| {
        let Some(other) = 1_usize.checked_sub(member) else { return };
        for (round, ((flag, saw_other), (other_flag, _))) in sides[member].iter().zip(sides[other]).enumerate() {
            progress[member].store(round, Relaxed);
            if (0..SPINS).all(|_| progress[other].load(Relaxed) < round) {
                spin_loop();
            }
            flag.store(true, Relaxed);
            fence(SeqCst);
            saw_other.store(other_flag.load(Relaxed), Relaxed);
        }
    })?;
    let is_blind = |round: &usize| sides.iter().all(|side| !side[*round].1.load(Relaxed));
    let blind = (0..ROUNDS).filter(is_blind).count();
    require!(blind == 0, "in {blind} of {ROUNDS} rounds, a load passed a store across a full fence");
    Ok(())
}

/// Results that IEEE 754 fixes to the bit, with its default rounding and with subnormal numbers.
fn floating_point(team: Team<'_>) -> Outcome {
    let wrong = AtomicU32::new(0);
    team.run(&|_| {
        let results = [
            (black_box(1.0_f32) / 3.0).to_bits() == 0x3eaa_aaab,
            (black_box(2.0_f64) / 3.0).to_bits() == 0x3fe5_5555_5555_5555,
            libm::sqrtf(black_box(2.0)).to_bits() == 0x3fb5_04f3,
            black_box(16_777_216.0_f32) + 1.0 == 16_777_216.0,
            black_box(16_777_218.0_f32) + 1.0 == 16_777_220.0,
            (black_box(f32::MIN_POSITIVE) * 0.25).to_bits() == 0x0020_0000,
            black_box(-2.75_f32) as i32 == -2,
        ];
        wrong.fetch_or(results.iter().rev().fold(0, |bits, &is_right| bits << 1 | u32::from(!is_right)), Relaxed);
    })?;
    let wrong = wrong.into_inner();
    let names = ["1/3 in f32", "2/3 in f64", "sqrt 2", "a tie downwards", "a tie upwards", "a subnormal", "truncation"];
    require!(wrong == 0, "some core gets {} wrong", names[wrong.trailing_zeros() as usize]);
    Ok(())
}
