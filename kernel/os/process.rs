//! Child processes: each in a session of its own, always reaped, and ended with all that it started.

mod session;
mod spawn;

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::cancel::Cancel;
use super::sandbox::Sandbox;
use super::workers::Workers;
pub use spawn::find_program;

/// How long a child has between TERM and KILL.
const GRACE: Duration = Duration::from_millis(500);
const WAITING_STACK_BYTES: usize = 128 << 10;

#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub argv: Vec<String>,
    /// Empty means our own.
    pub cwd: PathBuf,
    /// Changes to the environment, in order. `None` unsets.
    pub env: Vec<(String, Option<String>)>,
    pub clear_env: bool,
    /// A pipe, where the default is `/dev/null`.
    pub stdin: bool,
    pub stderr: Stderr,
    /// Share our terminal and standard streams, as an editor needs to.
    pub terminal: bool,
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
    pub stdin: Option<File>,
    pub stdout: Option<File>,
    pub stderr: Option<File>,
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
        let (id, [stdin, stdout, stderr]) = spawn::start(spec)?;
        let child = Child(Arc::new(Process { id, has_session: !spec.terminal, ..Process::default() }));
        let watched = child.clone();
        if let Err(error) = self.reapers.run(move || watched.reap()) {
            child.signal(libc::SIGKILL);
            child.reap();
            return Err(error);
        }
        children.push(child.clone());
        Ok(Spawned { child, stdin, stdout, stderr })
    }

    /// Ends every child and the jobs that they left, and returns when that is done.
    pub fn end_all(&self) {
        let children = std::mem::take(&mut *lock(&self.all));
        terminate(&children);
    }
}

#[derive(Clone)]
pub struct Child(Arc<Process>);

#[derive(Default)]
struct Process {
    id: libc::pid_t,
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
        self.0.id.unsigned_abs()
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
            self.signal(libc::SIGKILL);
        }
    }

    /// A check that costs next to nothing, and so sees only the child's own group.
    fn may_be_alive(&self) -> bool {
        let stage = *lock(&self.0.stage);
        stage == Stage::Running || (stage == Stage::Reaped && session::send(-self.0.id, 0))
    }

    /// Signals whatever is left of it, and tells whether anything was. Signal 0 only asks.
    fn signal(&self, signal: i32) -> bool {
        let id = self.0.id;
        let mut stage = lock(&self.0.stage);
        let alive = match (*stage, self.0.has_session) {
            (Stage::Running, true) => session::signal(id, signal),
            (Stage::Running, false) => session::send(id, signal),
            // A process with the id of one that we reaped shows that the id has been given out again.
            (Stage::Reaped, true) => !session::exists(id) && session::signal(id, signal),
            _ => false,
        };
        if !alive && *stage == Stage::Reaped {
            *stage = Stage::Gone;
        }
        *stage != Stage::Gone
    }

    fn reap(&self) {
        // SAFETY: all zeroes is a valid `siginfo_t`.
        let mut info = unsafe { std::mem::zeroed() };
        // SAFETY: `info` is valid for writes. WNOWAIT keeps the id ours until we hold the lock.
        while unsafe { libc::waitid(libc::P_PID, self.id(), &mut info, libc::WEXITED | libc::WNOWAIT) } != 0
            && io::Error::last_os_error().kind() == ErrorKind::Interrupted
        {}
        let mut stage = lock(&self.0.stage);
        let mut status = 0;
        // SAFETY: `status` is valid for writes.
        let reaped = unsafe { libc::waitpid(self.0.id, &mut status, libc::WNOHANG) } == self.0.id;
        *stage = Stage::Reaped;
        drop(stage);
        // A host program that ignores SIGCHLD leaves no status to collect.
        let status = reaped.then(|| ExitStatus::from_raw(status));
        _ = self
            .0
            .exit
            .set(Exit { code: status.and_then(|s| s.code()), signal: status.and_then(|s| s.signal()) });
        self.0.exited.cancel();
    }
}

fn terminate(children: &[Child]) {
    let mut alive: Vec<&Child> = children.iter().filter(|child| child.signal(libc::SIGTERM)).collect();
    // A stopped process acts on TERM only once it runs again.
    alive.retain(|child| child.signal(libc::SIGCONT));
    let deadline = Instant::now() + GRACE;
    // No event tells of the exit of a grandchild, so for this short while we have to ask.
    while !alive.is_empty() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
        alive.retain(|child| child.signal(0));
    }
    for child in alive {
        child.signal(libc::SIGKILL);
    }
}

/// Waits until one of `sources` can be read or has ended, and tells which. A signal or the timeout gives none.
pub fn readable<const N: usize>(
    sources: [Option<BorrowedFd>; N],
    timeout: Duration,
) -> io::Result<[bool; N]> {
    let mut polled = sources.map(|source| libc::pollfd {
        fd: source.map_or(-1, |source| source.as_raw_fd()),
        events: libc::POLLIN,
        revents: 0,
    });
    let milliseconds = timeout.as_micros().div_ceil(1000).try_into().unwrap_or(i32::MAX);
    // SAFETY: `polled` holds N entries.
    if unsafe { libc::poll(polled.as_mut_ptr(), N as libc::nfds_t, milliseconds) } < 0 {
        let error = io::Error::last_os_error();
        return if error.kind() == ErrorKind::Interrupted { Ok([false; N]) } else { Err(error) };
    }
    Ok(polled.map(|entry| entry.revents != 0))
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
