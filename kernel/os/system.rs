//! Small services of the process and the machine.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::os::fd::AsFd;
use std::time::{SystemTime, UNIX_EPOCH};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::stat::{Mode, umask};
use nix::unistd::dup2_stdout;

/// What one call of `getentropy` gives.
const MAX_ENTROPY: usize = 256;

/// Seconds since 1970, to the millisecond.
pub fn unix_time() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as f64 / 1000.0
}

/// Unguessable bytes.
pub fn random(count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count];
    for part in bytes.chunks_mut(MAX_ENTROPY) {
        // SAFETY: the pointer and length are those of `part`, which is within getentropy's limit.
        Errno::result(unsafe { libc::getentropy(part.as_mut_ptr().cast(), part.len()) })?;
    }
    Ok(bytes)
}

/// Takes standard output for the answer. Whatever else writes there, such as a script's `io.write`
/// or `os.execute`, then goes to standard error and can't corrupt a pipe.
pub fn take_stdout() -> io::Result<File> {
    let answer = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    if !answer.is_terminal() {
        dup2_stdout(io::stderr())?;
    }
    Ok(answer)
}

/// Waits for room in a stream that another program has made non-blocking. The flag is shared, so it stays.
pub struct Blocking<W>(pub W);

impl<W: Write + AsFd> Write for Blocking<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.0.write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                written => return written,
            }
            poll(&mut [PollFd::new(self.0.as_fd(), PollFlags::POLLOUT)], PollTimeout::NONE)?;
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Under a mask such as 177, we could not enter the folders that we make.
pub fn keep_owners_rights() {
    umask(umask(Mode::all()) - Mode::S_IRWXU);
}

/// Keeps glibc from giving each thread a heap of its own, which costs memory and buys us no speed. Under a
/// cap it also keeps large blocks out of that heap, so that they stop counting as soon as they are freed.
pub fn use_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` only sets a parameter of the allocator.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        if super::memory::is_capped() {
            libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
        }
    }
}

/// A static glibc would load the machine's own modules for the names of hosts and users, such as that for mDNS, and
/// one from another version of glibc crashes it. So it keeps to the sources that are built in.
pub fn shun_foreign_modules() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the strings end in NUL, and no other thread runs yet. Only a static program has no loader's address.
    unsafe {
        unsafe extern "C" {
            fn __nss_configure_lookup(name: *const libc::c_char, sources: *const libc::c_char)
            -> libc::c_int;
        }
        if libc::getauxval(libc::AT_BASE) == 0 {
            __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr());
            __nss_configure_lookup(c"passwd".as_ptr(), c"files".as_ptr());
        }
    }
}
