//! The terminal's size and modes.

use std::mem::MaybeUninit;
use std::sync::OnceLock;

static ORIGINAL: OnceLock<Option<libc::termios>> = OnceLock::new();

/// Columns and rows, if standard error is a terminal that knows them.
pub fn size() -> Option<(u16, u16)> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: TIOCGWINSZ writes one `winsize`.
    let status = unsafe { libc::ioctl(libc::STDERR_FILENO, libc::TIOCGWINSZ, &mut size) };
    (status == 0 && size.ws_col > 0).then_some((size.ws_col, size.ws_row))
}

/// Notes the modes that `restore` goes back to. Call it before anything changes them.
pub fn remember() {
    ORIGINAL.get_or_init(|| {
        let mut modes = MaybeUninit::uninit();
        // SAFETY: `tcgetattr` has filled `modes` when it returns 0.
        unsafe { (libc::tcgetattr(libc::STDIN_FILENO, modes.as_mut_ptr()) == 0).then(|| modes.assume_init()) }
    });
}

/// Returns whether there were modes to restore.
pub fn restore() -> bool {
    let Some(Some(modes)) = ORIGINAL.get() else { return false };
    // SAFETY: `modes` came from `tcgetattr`.
    unsafe { libc::tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, modes) == 0 }
}
