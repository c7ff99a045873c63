//! The clock, and sleeping by it.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::SeqCst;

use crate::Suite;
use crate::cores::Team;
use crate::outcome::Outcome;

pub fn check(suite: &Suite<'_>) {
    suite.case("timer/advances", "", &mut || advances(suite));
    suite.case("timer/wakes", "", &mut || wakes(suite));
    suite.case("timer/across-cores", "", &mut || across_cores(suite));
}

fn advances(suite: &Suite<'_>) -> Outcome {
    // Counted, since a deadline would rest on the clock under test.
    let (mut last_ns, mut steps) = (suite.machine.now_ns(), 0);
    for _ in 0..10_000_000 {
        let now_ns = suite.machine.now_ns();
        require!(now_ns >= last_ns, "the clock went back by {} ns", last_ns - now_ns);
        steps += u32::from(now_ns > last_ns);
        last_ns = now_ns;
        if steps == 100 {
            break;
        }
    }
    require!(steps > 0, "the clock stands still");
    Ok(())
}

fn wakes(suite: &Suite<'_>) -> Outcome {
    const SLEEP_NS: u64 = 2_000_000;
    let mut least_late_ns = u64::MAX;
    for _ in 0..5 {
        let due_ns = suite.machine.now_ns() + SLEEP_NS;
        suite.sleep(SLEEP_NS);
        least_late_ns = least_late_ns.min(suite.machine.now_ns() - due_ns);
    }
    require!(least_late_ns < suite.patience_ns() / 10, "every 2 ms sleep ended {least_late_ns} ns late or more");
    Ok(())
}

/// x86 does not promise that the cores' clocks agree, so a difference is only observed.
fn across_cores(suite: &Suite<'_>) -> Outcome {
    let (machine, latest_ns, lag_ns) = (suite.machine, AtomicU64::new(0), AtomicU64::new(0));
    Team::new(suite).run(&|_| {
        for _ in 0..1000 {
            let seen_ns = latest_ns.load(SeqCst);
            let now_ns = machine.now_ns();
            lag_ns.fetch_max(seen_ns.saturating_sub(now_ns), SeqCst);
            latest_ns.fetch_max(now_ns, SeqCst);
        }
    })?;
    if let lag_ns @ 1.. = lag_ns.into_inner() {
        suite.observe(format_args!("one core's clock is up to {lag_ns} ns behind another's"));
    }
    Ok(())
}
