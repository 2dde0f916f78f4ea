//! Signals, delivered to an ordinary thread. Only the command line installs these handlers.

use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, Ordering};

use nix::sys::signal::Signal::{
    self as Kind, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGTERM, SIGTSTP, SIGWINCH, SIGXFSZ,
};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, kill, sigaction};
use nix::unistd::Pid;

use super::process::orphans;

/// These ask moonlet to stop what it is doing.
const INTERRUPTS: [Kind; 3] = [SIGINT, SIGTERM, SIGHUP];

#[derive(Clone, Copy)]
pub struct Signal(Kind);

impl Signal {
    pub fn name(self) -> &'static str {
        self.0.as_str().trim_start_matches("SIG")
    }

    pub fn interrupts(self) -> bool {
        INTERRUPTS.contains(&self.0)
    }

    /// What a shell reports for a process that this signal ended.
    pub fn exit_code(self) -> i32 {
        128 + self.0 as i32
    }
}

static PIPE: AtomicI32 = AtomicI32::new(-1);

extern "C" fn forward(number: libc::c_int) {
    let byte = number as u8;
    // SAFETY: `write` is async-signal-safe, and the pipe is never closed. A write that succeeds leaves errno alone.
    unsafe { libc::write(PIPE.load(Ordering::Relaxed), (&raw const byte).cast(), 1) };
}

/// Calls `handle` on a thread of its own for each signal, for the rest of the process's life.
pub fn watch(handle: impl Fn(Signal) + Send + 'static) -> io::Result<()> {
    let (mut reader, writer) = io::pipe()?;
    PIPE.store(writer.into_raw_fd(), Ordering::Relaxed);
    for signal in INTERRUPTS.into_iter().chain([SIGWINCH, SIGCONT]) {
        let previous = set_handler(signal, SigHandler::Handler(forward));
        // That is how `nohup` asks to outlive the terminal.
        if signal == SIGHUP && matches!(previous, Some(SigHandler::SigIgn)) {
            set_handler(SIGHUP, SigHandler::SigIgn);
        }
    }
    // Passing a file size limit should fail the write, not end the process.
    set_handler(SIGXFSZ, SigHandler::SigIgn);
    // If whoever started us ignores this one, our children would leave no exit status.
    set_handler(
        SIGCHLD,
        if orphans::are_reaped() { SigHandler::Handler(forward) } else { SigHandler::SigDfl },
    );
    // Whoever started us may also have left some blocked. Threads inherit this.
    SigSet::empty().thread_set_mask()?;
    // One may have ended before the handler was there.
    orphans::note_exit();
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        let mut byte = [0];
        while reader.read_exact(&mut byte).is_ok() {
            match i32::from(byte[0]).try_into() {
                Ok(SIGCHLD) => orphans::note_exit(),
                Ok(kind) => handle(Signal(kind)),
                Err(_) => {}
            }
        }
    })?;
    Ok(())
}

/// Takes back the two signals that rustyline claims. It would hear of them only on its own thread.
pub fn reclaim() {
    set_handler(SIGINT, SigHandler::Handler(forward));
    set_handler(SIGWINCH, SigHandler::Handler(forward));
}

/// Stops this job, as Ctrl-Z does, and returns when the shell continues it.
pub fn suspend() {
    _ = kill(Pid::from_raw(0), SIGTSTP);
}

/// Gives the handler that it replaced.
fn set_handler(signal: Kind, handler: SigHandler) -> Option<SigHandler> {
    let action = SigAction::new(handler, SaFlags::SA_RESTART, SigSet::empty());
    // SAFETY: our handlers do only what a handler may, and the one that was replaced is never called.
    unsafe { sigaction(signal, &action) }.ok().map(|previous| previous.handler())
}
