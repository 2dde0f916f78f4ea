//! Whether a cap on the process's memory (`ulimit -d` or `-v`) leaves room for some work.
//!
//! Rust aborts when the system refuses an allocation, so work whose size comes from outside asks here first.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fs, hint, io};

/// Kept free for the small allocations that nobody asks about, and for reporting a refusal.
const RESERVE: usize = 2 << 20;
/// Small requests are added up, and looked into only once they come to this much.
const STEP: usize = 128 << 10;

struct Cap {
    bytes: usize,
    /// The option of `ulimit` that sets it.
    option: char,
    /// The column of `/proc/self/statm` that counts against it.
    column: usize,
}

/// Only Linux enforces them.
static CAPS: LazyLock<Vec<Cap>> = LazyLock::new(|| {
    let read = |(resource, option, column)| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: `getrlimit` writes only to `limit`.
        unsafe { libc::getrlimit(resource, &mut limit) };
        let is_set = cfg!(target_os = "linux") && limit.rlim_cur != libc::RLIM_INFINITY;
        is_set.then_some(Cap { bytes: limit.rlim_cur as usize, option, column })
    };
    [(libc::RLIMIT_DATA, 'd', 5), (libc::RLIMIT_AS, 'v', 0)].into_iter().filter_map(read).collect()
});

/// Fails, with an error that names the cap, unless there is room for `bytes` more. It sets nothing aside, so
/// ask just before allocating, for all the copies that the work will hold at once.
pub fn require(bytes: usize) -> io::Result<()> {
    static UNCHECKED: AtomicUsize = AtomicUsize::new(0);
    if CAPS.is_empty() || (bytes < STEP && UNCHECKED.fetch_add(bytes, Relaxed) < STEP) {
        return Ok(());
    }
    UNCHECKED.store(0, Relaxed);
    let wanted = bytes.saturating_add(RESERVE);
    match tightest() {
        Some((cap, unused)) if wanted > unused && !heap_has(wanted) => {
            Err(io::Error::new(io::ErrorKind::OutOfMemory, cap.refusal()))
        }
        _ => Ok(()),
    }
}

impl Cap {
    fn refusal(&self) -> String {
        let (mib, option) = (self.bytes >> 20, self.option);
        format!(
            "not enough memory under this process's cap of {mib} MiB (ulimit -{option}); \
             work on less at a time, or raise the cap"
        )
    }
}

/// The cap that is nearest, and how much more the system would give under it.
fn tightest() -> Option<(&'static Cap, usize)> {
    let usage = fs::read_to_string("/proc/self/statm").ok()?;
    // SAFETY: `sysconf` only reads a constant of the system.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let unused = |cap: &'static Cap| {
        let pages: usize = usage.split(' ').nth(cap.column)?.parse().ok()?;
        Some((cap, cap.bytes.saturating_sub(pages * page)))
    };
    CAPS.iter().filter_map(unused).min_by_key(|(_, unused)| *unused)
}

/// What was freed still counts against the cap, and only the allocator knows whether it is in one piece.
fn heap_has(bytes: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    let has = trial.try_reserve_exact(bytes).is_ok();
    hint::black_box(trial);
    has
}
