//! A child that cannot outlive us, and what it prints.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use smalti_boards::{FATAL_PREFIX, READY_PREFIX};

use super::Error;

/// Older lines are dropped when nobody reads them.
const KEPT_LINES: usize = 10_000;
const LONGEST_LINE: u64 = 1 << 16;
/// How long a process whose socket has closed may take to end.
const GRACE: Duration = Duration::from_secs(2);

/// An emulator, or a helper of one. Dropping it ends the process, and on Linux so does the death of ours.
pub struct Process {
    shared: Arc<Shared>,
    input: ChildStdin,
    program: String,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    child: Child,
    /// Standard output: the guest's console.
    lines: VecDeque<String>,
    /// Standard error: the emulator's own messages.
    complaints: VecDeque<String>,
    is_ready: bool,
    fatal: Option<String>,
    open_pipes: u8,
}

impl Process {
    /// Starts any program, with its standard streams as pipes to us.
    pub fn spawn(command: Command) -> Result<Self, Error> {
        Self::spawn_with(command, Vec::new())
    }

    /// Like [`spawn`](Self::spawn), and leaves these descriptors open in the child.
    pub fn spawn_with(mut command: Command, inherited: Vec<OwnedFd>) -> Result<Self, Error> {
        let program = command.get_program().to_string_lossy().into_owned();
        let ((console, their_output), (errors, their_errors)) = (io::pipe()?, io::pipe()?);
        command.stdin(Stdio::piped()).stdout(their_output).stderr(their_errors);
        bind_to_this_process(&mut command, inherited);

        // The child dies with the thread that starts it, so that must be one that lasts as long as the child does.
        let (sender, started) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let child = command.spawn();
            drop(command);
            let shared = child.map(|child| Arc::new(Shared::new(child)));
            let ours = shared.as_ref().ok().cloned();
            if sender.send(shared).is_ok()
                && let Some(shared) = ours
            {
                thread::scope(|scope| {
                    scope.spawn(|| shared.read(errors, State::add_complaint));
                    shared.read(console, State::add_line);
                });
            }
        })?;
        let shared = started.recv().map_err(io::Error::other)?.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::NotInstalled(program.clone()),
            _ => Error::Ended { program: program.clone(), what: format!("cannot be started: {error}") },
        })?;
        let input = shared.lock().child.stdin.take().expect("standard input is a pipe");
        Ok(Self { shared, input, program })
    }

    /// The process id.
    pub fn id(&self) -> u32 {
        self.shared.lock().child.id()
    }

    /// Writes to standard input, which for a guest is its serial port.
    pub fn send(&self, bytes: &[u8]) -> Result<(), Error> {
        (&self.input).write_all(bytes).map_err(|error| self.failure().unwrap_or(error.into()))
    }

    /// The next line of standard output, the firmware's included; `None` once the process has ended.
    pub fn next_line(&self, timeout: Duration) -> Result<Option<String>, Error> {
        Ok(self.shared.wait_until(timeout, |state| !state.lines.is_empty())?.lines.pop_front())
    }

    /// The lines that [`next_line`](Self::next_line) has not taken, and then those of standard error.
    pub fn log(&self) -> String {
        let state = self.shared.lock();
        state.lines.iter().chain(&state.complaints).flat_map(|line| [line, "\n"]).collect()
    }

    /// Waits until the guest has started its cores. Takes no line.
    pub fn wait_until_ready(&self, timeout: Duration) -> Result<(), Error> {
        if self.shared.wait_until(timeout, |state| state.is_ready)?.is_ready {
            return Ok(());
        }
        Err(self.explain(self.wait(GRACE)?))
    }

    /// Waits for the end. A guest that has reported a panic or a trap gives [`Error::Fatal`] at once.
    pub fn wait(&self, timeout: Duration) -> Result<ExitStatus, Error> {
        let mut state = self.shared.wait_until(timeout, |state| state.fatal.is_some())?;
        match &state.fatal {
            Some(cause) => Err(Error::Fatal(cause.clone())),
            None => Ok(state.child.wait()?),
        }
    }

    /// Why the process has ended, or `None` if it goes on. For use when a socket to it has closed.
    pub fn failure(&self) -> Option<Error> {
        match self.wait(GRACE) {
            Ok(status) => Some(self.explain(status)),
            Err(Error::Timeout(_)) => None,
            Err(error) => Some(error),
        }
    }

    pub(super) fn explain(&self, status: ExitStatus) -> Error {
        let state = self.shared.lock();
        // An emulator names the cause first and may go on with registers; a guest says it last.
        let complaint = state.complaints.iter().find(|line| !line.contains("warning:"));
        let last_words = complaint.or(state.lines.back().filter(|_| state.is_ready));
        let what = match last_words {
            Some(words) => format!("ended ({status}): {}", words.trim_start_matches(&format!("{}: ", self.program))),
            None => format!("ended ({status})"),
        };
        Error::Ended { program: self.program.clone(), what }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let child = &mut self.shared.lock().child;
        // Either fails only if the child is gone already.
        _ = child.kill();
        _ = child.wait();
    }
}

impl Shared {
    fn new(child: Child) -> Self {
        let (lines, complaints) = Default::default();
        let state = State { child, lines, complaints, is_ready: false, fatal: None, open_pipes: 2 };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns when `is_met`, or when the process has ended.
    fn wait_until(&self, timeout: Duration, is_met: impl Fn(&State) -> bool) -> Result<MutexGuard<'_, State>, Error> {
        let waited =
            self.changed.wait_timeout_while(self.lock(), timeout, |state| state.open_pipes > 0 && !is_met(state));
        let (state, outcome) = waited.unwrap_or_else(PoisonError::into_inner);
        if outcome.timed_out() { Err(Error::Timeout(timeout)) } else { Ok(state) }
    }

    fn read(&self, pipe: impl Read, add: fn(&mut State, String)) {
        let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
        while (&mut pipe).take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            add(&mut self.lock(), String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned());
            self.changed.notify_all();
            line.clear();
        }
        self.lock().open_pipes -= 1;
        self.changed.notify_all();
    }
}

impl State {
    fn add_line(&mut self, line: String) {
        self.is_ready |= line.contains(READY_PREFIX);
        if let Some(cause) = line.strip_prefix(FATAL_PREFIX) {
            self.fatal.get_or_insert_with(|| cause.to_owned());
        }
        keep(&mut self.lines, line);
    }

    fn add_complaint(&mut self, line: String) {
        if super::kvm::is_failure(&line) {
            _ = self.child.kill();
        }
        keep(&mut self.complaints, line);
    }
}

fn keep(lines: &mut VecDeque<String>, line: String) {
    if lines.len() == KEPT_LINES {
        lines.pop_front();
    }
    lines.push_back(line);
}

#[allow(unsafe_code)]
fn bind_to_this_process(command: &mut Command, inherited: Vec<OwnedFd>) {
    use rustix::process::{getpid, getppid};
    let parent = getpid();
    let prepare = move || {
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
        if getppid() != Some(parent) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        Ok(inherited
            .iter()
            .try_for_each(|descriptor| rustix::io::fcntl_setfd(descriptor, rustix::io::FdFlags::empty()))?)
    };
    // SAFETY: between fork and exec the closure only makes system calls; it neither allocates nor locks.
    unsafe { command.pre_exec(prepare) };
}
