//! Child processes: each in a session of its own, always reaped, and ended with all that it started.

mod descendants;
pub mod orphans;
mod spawn;

use std::ffi::OsString;
use std::io::{self, PipeReader};
use std::os::fd::BorrowedFd;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal::{self, SIGCONT, SIGKILL, SIGTERM};
use nix::sys::signal::{kill, killpg};
use nix::unistd::Pid;

use super::cancel::Cancel;
use super::sandbox::Sandbox;
use super::workers::Workers;
pub use spawn::{Pipes, find_program};

/// How long a child has between TERM and KILL.
const GRACE: Duration = Duration::from_millis(500);
const SHORT_COMMAND: Duration = Duration::from_millis(200);
const POLL_INTERVAL: Duration = Duration::from_millis(10);
const WAITING_STACK_BYTES: usize = 128 << 10;

#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub argv: Vec<OsString>,
    /// Empty means our own.
    pub cwd: PathBuf,
    /// Changes to the environment, in order. `None` unsets.
    pub env: Vec<(OsString, Option<OsString>)>,
    pub clear_env: bool,
    /// A pipe, where the default is `/dev/null`.
    pub stdin: bool,
    pub stderr: Stderr,
    /// Share our terminal and standard streams, as an editor needs to.
    pub terminal: bool,
    /// The columns and rows of a terminal of its own, in place of all three pipes.
    pub pty: Option<[u16; 2]>,
    pub sandbox: Option<Sandbox>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stderr {
    /// Into the same pipe as stdout.
    #[default]
    Merge,
    Pipe,
    Null,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exit {
    pub code: Option<i32>,
    pub signal: Option<i32>,
}

pub struct Spawned {
    pub child: Child,
    pub pipes: Pipes,
}

/// Every child that still runs, or has left a job running.
#[derive(Clone)]
pub struct Children {
    all: Arc<Mutex<Vec<Child>>>,
    reapers: Workers,
}

impl Default for Children {
    fn default() -> Self {
        Self { all: Arc::default(), reapers: Workers::new(WAITING_STACK_BYTES) }
    }
}

impl Children {
    pub fn spawn(&self, spec: &Spec) -> io::Result<Spawned> {
        // Held throughout, so that `end_all` cannot miss a child that is being started.
        let mut children = lock(&self.all);
        children.retain(Child::may_be_alive);
        let (id, pipes) = spawn::start(spec)?;
        let child = Child(Arc::new(Process {
            id,
            has_session: !spec.terminal,
            stage: Mutex::default(),
            exit: OnceLock::new(),
            exited: Cancel::default(),
        }));
        let watched = child.clone();
        if let Err(error) = self.reapers.run(move || watched.reap()) {
            child.signal(SIGKILL);
            child.reap();
            return Err(error);
        }
        children.push(child.clone());
        Ok(Spawned { child, pipes })
    }

    /// Ends every child and the jobs that they left, and returns when that is done.
    pub fn end_all(&self) {
        let children = std::mem::take(&mut *lock(&self.all));
        terminate(&children);
    }
}

#[derive(Clone)]
pub struct Child(Arc<Process>);

struct Process {
    id: Pid,
    has_session: bool,
    /// Held while a signal is sent, so that the id cannot be given up in the meantime.
    stage: Mutex<Stage>,
    exit: OnceLock<Exit>,
    exited: Cancel,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    /// Not yet reaped, so its id is ours.
    #[default]
    Running,
    /// What it started may live on, and keeps the id from being used again for as long as it does.
    Reaped,
    /// The id may be anyone's.
    Gone,
}

impl Child {
    pub fn id(&self) -> u32 {
        self.0.id.as_raw().unsigned_abs()
    }

    pub fn wait(&self) -> Exit {
        *self.0.exit.wait()
    }

    /// A descriptor that is readable once `wait` would return at once.
    pub fn waker(&self) -> io::Result<Arc<PipeReader>> {
        self.0.exited.waker()
    }

    /// Starts to end it and all that it started, and returns at once.
    pub fn end(&self) {
        let child = self.clone();
        if in_background(move || terminate(&[child])).is_err() {
            self.signal(SIGKILL);
        }
    }

    /// Its group is asked first: that costs nothing, and can't miss a job that forks during the search.
    fn may_be_alive(&self) -> bool {
        let stage = *lock(&self.0.stage);
        stage == Stage::Running
            || (stage == Stage::Reaped && killpg(self.0.id, None).is_ok())
            || self.signal(None)
    }

    /// Signals whatever is left of it, and tells whether anything was. `None` only asks.
    fn signal(&self, signal: impl Into<Option<Signal>>) -> bool {
        let signal = signal.into();
        let id = self.0.id;
        let mut stage = lock(&self.0.stage);
        let alive = match (*stage, self.0.has_session) {
            (Stage::Running, true) => descendants::signal(id, signal),
            (Stage::Running, false) => kill(id, signal).is_ok(),
            // A process with the id of one that we reaped shows that the id has been given out again.
            (Stage::Reaped, true) => !descendants::exists(id) && descendants::signal(id, signal),
            _ => false,
        };
        if !alive && *stage == Stage::Reaped {
            *stage = Stage::Gone;
        }
        *stage != Stage::Gone
    }

    fn reap(&self) {
        let (began, mut status) = (Instant::now(), 0);
        let (mut stage, answer) = loop {
            // SAFETY: all zeroes is a valid `siginfo_t`.
            let mut info = unsafe { std::mem::zeroed() };
            // SAFETY: `info` is valid for writes. WNOWAIT keeps the id ours until we hold the lock.
            unsafe { libc::waitid(libc::P_PID, self.id(), &mut info, libc::WEXITED | libc::WNOWAIT) };
            let stage = lock(&self.0.stage);
            // SAFETY: `status` is valid for writes.
            match unsafe { libc::waitpid(self.0.id.as_raw(), &mut status, libc::WNOHANG) } {
                // The wait was interrupted or, on macOS, the child has only stopped.
                0 => drop(stage),
                answer => break (stage, answer),
            }
            thread::sleep(POLL_INTERVAL);
        };
        let is_gone = began.elapsed() < SHORT_COMMAND && descendants::left_nothing(self.0.id);
        *stage = if is_gone { Stage::Gone } else { Stage::Reaped };
        drop(stage);
        // A host program that ignores SIGCHLD leaves no status to collect.
        let status = (answer > 0).then(|| ExitStatus::from_raw(status));
        _ = self
            .0
            .exit
            .set(Exit { code: status.and_then(|s| s.code()), signal: status.and_then(|s| s.signal()) });
        self.0.exited.cancel();
        // Most leave nothing behind. Finding that out here spares the next `spawn` the search.
        self.may_be_alive();
    }
}

fn terminate(children: &[Child]) {
    let mut alive: Vec<&Child> = children.iter().filter(|child| child.signal(SIGTERM)).collect();
    // A stopped process acts on TERM only once it runs again.
    alive.retain(|child| child.signal(SIGCONT));
    let deadline = Instant::now() + GRACE;
    // No event tells of the exit of a grandchild, so for this short while we have to ask.
    while !alive.is_empty() && Instant::now() < deadline {
        thread::sleep(POLL_INTERVAL);
        alive.retain(|child| child.signal(None));
    }
    for child in alive {
        child.signal(SIGKILL);
    }
}

/// Waits until one of `sources` can be read or has ended, and tells which. A signal or the timeout gives none.
pub fn readable<const N: usize>(
    sources: [Option<BorrowedFd>; N],
    timeout: Duration,
) -> io::Result<[bool; N]> {
    let mut polled =
        Vec::from_iter(sources.iter().flatten().map(|source| PollFd::new(*source, PollFlags::POLLIN)));
    let milliseconds = PollTimeout::try_from(timeout.as_micros().div_ceil(1000)).unwrap_or(PollTimeout::MAX);
    match poll(&mut polled, milliseconds) {
        Ok(_) | Err(Errno::EINTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut ready = polled.iter().map(|source| source.any() != Some(false));
    Ok(sources.map(|source| source.is_some() && ready.next() == Some(true)))
}

/// Runs a wait that needs next to no stack on a thread of its own.
pub fn in_background(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().stack_size(WAITING_STACK_BYTES).spawn(work).map(drop)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests;
