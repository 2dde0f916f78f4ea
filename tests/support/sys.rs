//! The system calls that std lacks. All of the harness's `unsafe` is here.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Mutex;

pub fn kill(pid: u32, signal: i32) -> bool {
    // SAFETY: takes no pointers.
    unsafe { libc::kill(pid as libc::pid_t, signal) == 0 }
}

/// Gives the child a session of its own, so that it cannot reach the terminal that runs the tests, and the
/// usual signal handling, which a background job does not inherit. It may take its stdin as its terminal.
pub fn detach(command: &mut Command, adopt_terminal: bool) {
    // SAFETY: between fork and exec this makes only async-signal-safe calls, with no pointers.
    unsafe {
        command.pre_exec(move || {
            for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGHUP, libc::SIGTSTP] {
                libc::signal(signal, libc::SIG_DFL);
            }
            if libc::setsid() < 0 || adopt_terminal && libc::ioctl(0, libc::TIOCSCTTY as _, 0) < 0 {
                return Err(io::Error::last_os_error());
            }
            Ok(())
        });
    }
}

/// A new pseudo-terminal: the end that the test holds, and the end for the program.
pub fn open_terminal() -> (File, File) {
    static NAME_BUFFER: Mutex<()> = Mutex::new(());
    // Opened through std, so that a child of a parallel test cannot inherit either end.
    let open = |path: &str| OpenOptions::new().read(true).write(true).custom_flags(libc::O_NOCTTY).open(path);
    let ours = open("/dev/ptmx").unwrap();
    let _guard = NAME_BUFFER.lock().unwrap();
    // SAFETY: the descriptor is open, and ptsname's static buffer is checked and read under the lock.
    let name = unsafe {
        assert!(libc::grantpt(ours.as_raw_fd()) == 0 && libc::unlockpt(ours.as_raw_fd()) == 0);
        let name = libc::ptsname(ours.as_raw_fd());
        assert!(!name.is_null());
        CStr::from_ptr(name).to_string_lossy().into_owned()
    };
    (ours, open(&name).unwrap())
}

pub fn set_size(terminal: &File, rows: u16, columns: u16) {
    let size = libc::winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the request reads one winsize, which outlives the call.
    assert_eq!(unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCSWINSZ, &size) }, 0);
}

pub fn termios(terminal: &File) -> libc::termios {
    // SAFETY: termios is plain data, for which zeroes are valid, and tcgetattr writes only there.
    unsafe {
        let mut termios = std::mem::zeroed();
        assert_eq!(libc::tcgetattr(terminal.as_raw_fd(), &mut termios), 0);
        termios
    }
}
