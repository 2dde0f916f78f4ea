//! Putting the limits on a child, between `fork` and `exec`.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::c_long;

use super::Sandbox;
use super::landlock::Ruleset;
use super::seccomp::Filter;

/// What root keeps: the first eight capabilities, which are about files, ids and signals, but for
/// `CAP_DAC_READ_SEARCH`, which opens files by handle. The rest, such as loading a module, lead out.
const KEPT_CAPABILITIES: u32 = 0b1111_1011;
const CAPABILITY_VERSION: u32 = 0x2008_0522;

/// Fails if this system can't enforce the sandbox. If a later step fails, so does the spawn.
pub fn confine(command: &mut Command, sandbox: &Sandbox) -> io::Result<()> {
    let ruleset = Ruleset::new(&sandbox.writable)?;
    let filter = Filter::new(sandbox.network, ruleset.guards_unix_sockets())?;
    let enter = move || {
        // SAFETY: this `prctl` takes no pointer.
        let barred = unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize) };
        checked(barred.into())?;
        drop_capabilities()?;
        ruleset.enforce()?;
        filter.enforce()
    };
    // SAFETY: `enter` only makes system calls. It neither allocates nor takes a lock.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

/// With `no_new_privs` set, `exec` does not bring them back.
fn drop_capabilities() -> io::Result<()> {
    let mut header = [CAPABILITY_VERSION, 0];
    // The effective, permitted and inheritable sets: their low halves, then their high halves.
    let mut sets = [[0_u32; 3]; 2];
    // SAFETY: both arrays have the layout of this version's structures.
    checked(unsafe { libc::syscall(libc::SYS_capget, &raw mut header, &raw mut sets) })?;
    let kept = [sets[0].map(|set| set & KEPT_CAPABILITIES), [0; 3]];
    // SAFETY: as above.
    checked(unsafe { libc::syscall(libc::SYS_capset, &raw mut header, &raw const kept) }).map(drop)
}

pub fn checked(result: c_long) -> io::Result<c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
