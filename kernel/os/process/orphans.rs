//! Process 1 of a container inherits every orphan, and each stays a zombie until it is reaped.
//!
//! Linux gives orphans to the first thread, and any other child to the thread that started it. So the program moves to a
//! second thread, and the first reaps only its own. That can't take an exit status that someone waits for, not even
//! that of `os.execute`, whose children we never hear of.

use std::sync::OnceLock;
use std::thread::{self, Thread};
use std::{io, panic, process, ptr};

/// What a thread that embeds moonlet has by default, twice over. All of it counts under `ulimit -d`.
const STACK_BYTES: usize = 4 << 20;
/// `__WNOTHREAD`. Only on Linux are we ever process 1.
const OWN_THREAD_ONLY: libc::c_int = 0x2000_0000;

static REAPER: OnceLock<Thread> = OnceLock::new();

/// Runs `program`, and as process 1 reaps orphans meanwhile. Call it on the first thread.
pub fn reap_during(program: impl FnOnce() -> u8 + Send + 'static) -> io::Result<u8> {
    if process::id() != 1 {
        return Ok(program());
    }
    REAPER.get_or_init(thread::current);
    thread::Builder::new().name("main".into()).stack_size(STACK_BYTES).spawn(|| {
        // 101 is what Rust exits with after a panic.
        process::exit(panic::catch_unwind(panic::AssertUnwindSafe(program)).map_or(101, i32::from))
    })?;
    loop {
        // SAFETY: a null pointer asks for no status.
        if unsafe { libc::waitpid(-1, ptr::null_mut(), libc::WNOHANG | OWN_THREAD_ONLY) } <= 0 {
            thread::park();
        }
    }
}

/// Whether anything waits to hear of SIGCHLD.
pub fn are_reaped() -> bool {
    REAPER.get().is_some()
}

pub fn note_exit() {
    REAPER.get().inspect(|reaper| reaper.unpark());
}
