//! The terminal's size, modes and input.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, RawFd};
use std::sync::{Mutex, PoisonError};

use super::cancel::Cancel;

const INPUT: RawFd = libc::STDIN_FILENO;
const USUAL_SIZE: (u16, u16) = (80, 24);

/// The modes to go back to, for as long as ours are in force.
static ORIGINAL: Mutex<Option<libc::termios>> = Mutex::new(None);

/// Columns and rows: the usual ones, unless standard error is a terminal that knows its own.
pub fn size() -> (u16, u16) {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: TIOCGWINSZ writes one `winsize`.
    let status = unsafe { libc::ioctl(libc::STDERR_FILENO, libc::TIOCGWINSZ, &mut size) };
    if status == 0 && size.ws_col > 0 && size.ws_row > 0 { (size.ws_col, size.ws_row) } else { USUAL_SIZE }
}

fn modes() -> Option<libc::termios> {
    let mut modes = MaybeUninit::uninit();
    // SAFETY: `tcgetattr` has filled `modes` when it returns 0.
    unsafe { (libc::tcgetattr(INPUT, modes.as_mut_ptr()) == 0).then(|| modes.assume_init()) }
}

fn set_modes(modes: &libc::termios) -> bool {
    // SAFETY: `tcsetattr` only reads `modes`.
    unsafe { libc::tcsetattr(INPUT, libc::TCSANOW, modes) == 0 }
}

/// Has keys arrive one by one and unechoed. Ctrl-C stays a signal, since only that stops a runaway script.
pub fn make_raw() -> bool {
    let mut original = ORIGINAL.lock().unwrap_or_else(PoisonError::into_inner);
    *original = original.or_else(modes);
    let Some(mut raw) = *original else { return false };
    raw.c_iflag &= !(libc::ICRNL | libc::INLCR | libc::IXON | libc::ISTRIP);
    raw.c_lflag &= !(libc::ICANON | libc::ECHO | libc::IEXTEN);
    raw.c_lflag |= libc::ISIG | libc::NOFLSH;
    raw.c_cc[libc::VMIN] = 1;
    raw.c_cc[libc::VTIME] = 0;
    // As signals, these two would leave the terminal raw.
    raw.c_cc[libc::VSUSP] = libc::_POSIX_VDISABLE;
    raw.c_cc[libc::VQUIT] = libc::_POSIX_VDISABLE;
    set_modes(&raw)
}

/// Returns whether there were modes to restore.
pub fn restore() -> bool {
    let original = ORIGINAL.lock().unwrap_or_else(PoisonError::into_inner).take();
    original.is_some_and(|modes| set_modes(&modes))
}

/// Has `handler` called when the process exits, which a script can make it do at any time.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: `handler` is an ordinary function that lives as long as the program.
    unsafe { libc::atexit(handler) };
}

/// Makes a read report the end of input once no key has come for this long, until the modes are next set.
pub fn end_input_after(tenths_of_a_second: u8) {
    if let Some(mut modes) = modes() {
        modes.c_cc[libc::VMIN] = 0;
        modes.c_cc[libc::VTIME] = tenths_of_a_second;
        set_modes(&modes);
    }
}

/// Whether the keyboard has something to read. `other` ends the wait too, unless it is negative.
fn poll(other: RawFd, milliseconds: libc::c_int) -> bool {
    let mut watched = [INPUT, other].map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
    // SAFETY: the pointer and the count are those of `watched`.
    unsafe { libc::poll(watched.as_mut_ptr(), 2, milliseconds) > 0 && watched[0].revents != 0 }
}

/// How many typed bytes have yet to be read.
pub fn input_waiting() -> usize {
    let mut count: libc::c_int = 0;
    // SAFETY: FIONREAD writes one `c_int`.
    unsafe { libc::ioctl(INPUT, libc::FIONREAD, &mut count) };
    usize::try_from(count).unwrap_or(0)
}

/// Waits for input without taking any, so that an abandoned wait steals nothing. It may return early.
pub fn wait_for_input(cancel: &Cancel) -> io::Result<()> {
    poll(cancel.waker()?.as_raw_fd(), -1);
    Ok(())
}

/// What has been typed, which may be nothing. `None` when the terminal is gone.
pub fn take_input() -> Option<Vec<u8>> {
    if !poll(-1, 0) {
        return Some(Vec::new());
    }
    let mut bytes = [0; 4096];
    // SAFETY: the pointer and the length are those of `bytes`.
    let count = unsafe { libc::read(INPUT, bytes.as_mut_ptr().cast(), bytes.len()) };
    if count > 0 { Some(bytes[..count as usize].to_vec()) } else { None }
}
