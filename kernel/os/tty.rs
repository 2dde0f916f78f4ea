//! The terminal's size, modes and input.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::termios::SpecialCharacterIndices::{VMIN, VQUIT, VSUSP, VTIME};
use nix::sys::termios::{
    _POSIX_VDISABLE, InputFlags, LocalFlags, SetArg, Termios, cfmakeraw, tcgetattr, tcsetattr,
};
use nix::unistd::dup2_stdin;

use super::cancel::Cancel;
use super::process::readable;

const USUAL_SIZE: (u16, u16) = (80, 24);

/// The modes to go back to, for as long as ours are in force.
static ORIGINAL: Mutex<Option<Termios>> = Mutex::new(None);

/// Columns and rows: the usual ones, unless standard error is a terminal that knows its own.
pub fn size() -> (u16, u16) {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: TIOCGWINSZ writes one `winsize`.
    let status = unsafe { libc::ioctl(libc::STDERR_FILENO, libc::TIOCGWINSZ, &mut size) };
    if status == 0 && size.ws_col > 0 && size.ws_row > 0 { (size.ws_col, size.ws_row) } else { USUAL_SIZE }
}

/// Standard input as it was found, even while it is diverted.
fn keyboard() -> Option<BorrowedFd<'static>> {
    static COPY: OnceLock<Option<OwnedFd>> = OnceLock::new();
    COPY.get_or_init(|| io::stdin().as_fd().try_clone_to_owned().ok()).as_ref().map(AsFd::as_fd)
}

/// Until this is dropped, standard input is another source than the keyboard.
pub struct Diversion(BorrowedFd<'static>);

impl Diversion {
    pub fn new(source: impl AsFd) -> Option<Self> {
        let keyboard = keyboard()?;
        dup2_stdin(source).ok().map(|()| Self(keyboard))
    }
}

impl Drop for Diversion {
    fn drop(&mut self) {
        _ = dup2_stdin(self.0);
    }
}

fn set_modes(modes: &Termios) -> bool {
    keyboard().is_some_and(|keyboard| tcsetattr(keyboard, SetArg::TCSANOW, modes).is_ok())
}

/// Has keys arrive one by one and unechoed. Ctrl-C stays a signal, since only that stops a runaway script.
pub fn make_raw() -> bool {
    let mut original = ORIGINAL.lock().unwrap_or_else(PoisonError::into_inner);
    *original = original.take().or_else(|| tcgetattr(keyboard()?).ok());
    let Some(mut raw) = original.clone() else { return false };
    // As a shell does: the line editor fails on a terminal that another program has left non-blocking.
    _ = fcntl(io::stdout(), FcntlArg::F_GETFL).and_then(|flags| {
        fcntl(io::stdout(), FcntlArg::F_SETFL(OFlag::from_bits_retain(flags) - OFlag::O_NONBLOCK))
    });
    raw.input_flags -= InputFlags::ICRNL | InputFlags::INLCR | InputFlags::IXON | InputFlags::ISTRIP;
    raw.local_flags -= LocalFlags::ICANON | LocalFlags::ECHO | LocalFlags::IEXTEN;
    raw.local_flags |= LocalFlags::ISIG | LocalFlags::NOFLSH;
    raw.control_chars[VMIN as usize] = 1;
    raw.control_chars[VTIME as usize] = 0;
    // As signals, these two would leave the terminal raw.
    raw.control_chars[VSUSP as usize] = _POSIX_VDISABLE;
    raw.control_chars[VQUIT as usize] = _POSIX_VDISABLE;
    set_modes(&raw)
}

/// Passes all bytes through, both ways, for a program whose own terminal gives them their meaning.
pub fn make_transparent() {
    if make_raw()
        && let Some(mut modes) = keyboard().and_then(|keyboard| tcgetattr(keyboard).ok())
    {
        cfmakeraw(&mut modes);
        set_modes(&modes);
    }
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

/// Waits for input without taking any, so that an abandoned wait steals nothing. It may return early.
pub fn wait_for_input(cancel: &Cancel) -> io::Result<()> {
    readable([keyboard(), Some(cancel.waker()?.as_fd())], Duration::MAX).map(drop)
}

/// What has been typed, which may be nothing. `None` when the terminal is gone.
pub fn take_input() -> Option<Vec<u8>> {
    if readable([Some(keyboard()?)], Duration::ZERO).ok()? == [false] {
        return Some(Vec::new());
    }
    let mut bytes = [0; 4096];
    let count = nix::unistd::read(keyboard()?, &mut bytes).ok().filter(|count| *count > 0)?;
    Some(bytes[..count].to_vec())
}
