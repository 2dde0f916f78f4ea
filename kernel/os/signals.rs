//! Signals, delivered to an ordinary thread. Only the command line installs these handlers.

use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, Ordering};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal {
    pub name: &'static str,
    number: libc::c_int,
    /// Whether it asks moonlet to stop what it is doing.
    pub interrupts: bool,
}

impl Signal {
    /// What a shell reports for a process that this signal ended.
    pub fn exit_code(self) -> i32 {
        128 + self.number
    }
}

const WATCHED: [Signal; 5] = [
    Signal { name: "INT", number: libc::SIGINT, interrupts: true },
    Signal { name: "TERM", number: libc::SIGTERM, interrupts: true },
    Signal { name: "HUP", number: libc::SIGHUP, interrupts: true },
    Signal { name: "WINCH", number: libc::SIGWINCH, interrupts: false },
    Signal { name: "CONT", number: libc::SIGCONT, interrupts: false },
];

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
    for signal in WATCHED {
        let previous = catch(signal.number, forward);
        // That is how `nohup` asks to outlive the terminal.
        if previous == libc::SIG_IGN && signal.number == libc::SIGHUP {
            ignore(libc::SIGHUP);
        }
    }
    // Passing a file size limit should fail the write, not end the process.
    ignore(libc::SIGXFSZ);
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        let mut byte = [0];
        while reader.read_exact(&mut byte).is_ok() {
            if let Some(signal) = WATCHED.iter().find(|signal| signal.number == i32::from(byte[0])) {
                handle(*signal);
            }
        }
    })?;
    Ok(())
}

/// Takes back the two signals that rustyline claims. It would hear of them only on its own thread.
pub fn reclaim() {
    catch(libc::SIGINT, forward);
    catch(libc::SIGWINCH, forward);
}

/// Stops this job, as Ctrl-Z does, and returns when the shell continues it.
pub fn suspend() {
    // SAFETY: takes no pointers.
    unsafe { libc::kill(0, libc::SIGTSTP) };
}

/// A thread that others can nudge. It must outlive this value.
pub struct Nudge(usize);

impl Nudge {
    pub fn for_this_thread() -> Self {
        extern "C" fn do_nothing(_: libc::c_int) {}
        catch(libc::SIGURG, do_nothing);
        // SAFETY: always succeeds.
        Self(unsafe { libc::pthread_self() } as usize)
    }

    /// Makes the thread start its blocked system call afresh, which then sees new terminal modes.
    pub fn send(&self) {
        // SAFETY: the thread is alive, and the signal's handler does nothing.
        unsafe { libc::pthread_kill(self.0 as libc::pthread_t, libc::SIGURG) };
    }
}

fn catch(number: libc::c_int, handler: extern "C" fn(libc::c_int)) -> libc::sighandler_t {
    // SAFETY: our handlers do only what a handler may. `signal` restarts interrupted calls on Linux and macOS.
    unsafe { libc::signal(number, handler as *const () as libc::sighandler_t) }
}

fn ignore(number: libc::c_int) {
    // SAFETY: ignoring a signal runs no code.
    unsafe { libc::signal(number, libc::SIG_IGN) };
}
