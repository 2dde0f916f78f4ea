//! Whether a cap on the process's memory (`ulimit -d` or `-v`) leaves room for some work.
//!
//! Rust aborts when the system refuses an allocation, so work whose size comes from outside asks here first.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use std::{fs, hint, io, iter};

/// Kept free for the small allocations that nobody asks about, and for reporting a refusal.
const RESERVE: usize = 3 << 20;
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

pub fn is_capped() -> bool {
    !CAPS.is_empty()
}

/// Fails, with an error that names the cap, unless there is room for `bytes` more. It sets nothing aside, so
/// ask just before allocating, for all the copies that the work will hold at once.
pub fn require(bytes: usize) -> io::Result<()> {
    static UNCHECKED: AtomicUsize = AtomicUsize::new(0);
    if !is_capped() || (bytes < STEP && UNCHECKED.fetch_add(bytes, Relaxed) < STEP) {
        return Ok(());
    }
    UNCHECKED.store(0, Relaxed);
    let fits = || room(RESERVE, bytes).is_none_or(|room| room >= bytes);
    if fits() {
        return Ok(());
    }
    // A refusal must not rest on an old count.
    *last_count() = None;
    if fits() { Ok(()) } else { Err(refusal()) }
}

/// `require`, for a size that takes time to measure. With no cap, that time is not spent.
pub fn require_measured(measure: impl FnOnce() -> usize) -> io::Result<()> {
    if is_capped() { require(measure()) } else { Ok(()) }
}

/// Under a cap, large pieces of work hold this in turn. Side by side, each would count on the same room.
pub fn take_turn() -> Option<MutexGuard<'static, ()>> {
    static TURN: Mutex<()> = Mutex::new(());
    is_capped().then(|| TURN.lock().unwrap_or_else(PoisonError::into_inner))
}

/// The largest allocation that would leave `reserve` free, if there is a cap. Once it has found `enough`, it
/// looks no further.
pub fn room(reserve: usize, enough: usize) -> Option<usize> {
    let (_, unused) = tightest()?;
    if unused.saturating_sub(reserve) >= enough {
        return Some(unused - reserve.min(unused));
    }
    // What was freed still counts against the cap. In scraps it can stand in for half of the reserve.
    let freed = freed();
    let reserve = reserve - freed.min(reserve / 2);
    let sizes = iter::successors(Some(freed), |size| Some(size / 4 * 3));
    // A trial that is larger than what is unused can't take that from another thread.
    let piece = sizes.take_while(|size| *size > unused + STEP).find(|size| heap_has(*size));
    Some(piece.unwrap_or(unused).saturating_sub(reserve))
}

/// The error for work that does not fit.
pub fn refusal() -> io::Error {
    let place = tightest().map(|(cap, _)| {
        format!(" under this process's cap of {} MiB (ulimit -{})", cap.bytes >> 20, cap.option)
    });
    let message =
        format!("not enough memory{}; work on less at a time, or raise the cap", place.unwrap_or_default());
    io::Error::new(io::ErrorKind::OutOfMemory, message)
}

/// The cap that is nearest, and how much more the system would give under it.
fn tightest() -> Option<(&'static Cap, usize)> {
    if !is_capped() {
        return None;
    }
    let usage = fs::read_to_string("/proc/self/statm").ok()?;
    // SAFETY: `sysconf` only reads a constant of the system.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let unused = |cap: &'static Cap| {
        let pages: usize = usage.split(' ').nth(cap.column)?.parse().ok()?;
        Some((cap, cap.bytes.saturating_sub(pages * page)))
    };
    CAPS.iter().filter_map(unused).min_by_key(|(_, unused)| *unused)
}

/// What `freed` last found, and until when that will do.
fn last_count() -> MutexGuard<'static, Option<(usize, Instant)>> {
    static LAST: Mutex<Option<(usize, Instant)>> = Mutex::new(None);
    LAST.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How much the allocator holds that is not in use. Counting walks the heap, so it gets a tenth of the time at most.
fn freed() -> usize {
    let (mut last, began) = (last_count(), Instant::now());
    let recent = last.filter(|(_, until)| began < *until);
    last.insert(recent.unwrap_or_else(|| (count_freed(), began + 10 * began.elapsed()))).0
}

fn count_freed() -> usize {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallinfo` only reads the allocator's own books.
    return unsafe { libc::mallinfo() }.fordblks as u32 as usize;
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    0
}

fn heap_has(bytes: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    let has = trial.try_reserve_exact(bytes).is_ok();
    hint::black_box(trial);
    has
}
