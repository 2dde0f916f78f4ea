//! Putting the limits on a child, between `fork` and `exec`.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use nix::errno::Errno;
use nix::sys::prctl;

use super::Sandbox;
use super::landlock::Ruleset;
use super::seccomp::Filter;

/// What root keeps: the first eight capabilities, which are about files, ids and signals, but for
/// `CAP_DAC_READ_SEARCH`, which opens files by handle. The rest, such as loading a module, lead out.
const KEPT_CAPABILITIES: u32 = 0b1111_1011;
const CAPABILITY_VERSION: u32 = 0x2008_0522;

/// A command that runs `program` in the sandbox. Fails if this system can't enforce the sandbox.
/// If a later step fails, so does the spawn.
pub fn confined(program: &Path, sandbox: &Sandbox) -> io::Result<Command> {
    let ruleset = Ruleset::new(&sandbox.writable)?;
    let filter = Filter::new(sandbox.network, ruleset.guards_unix_sockets())?;
    let enter = move || {
        prctl::set_no_new_privs()?;
        drop_capabilities()?;
        ruleset.enforce()?;
        filter.enforce()
    };
    let mut command = Command::new(program);
    // SAFETY: `enter` only makes system calls. It neither allocates nor takes a lock.
    unsafe { command.pre_exec(enter) };
    Ok(command)
}

/// With `no_new_privs` set, `exec` does not bring them back.
fn drop_capabilities() -> io::Result<()> {
    let mut header = [CAPABILITY_VERSION, 0];
    // The effective, permitted and inheritable sets: their low halves, then their high halves.
    let mut sets = [[0_u32; 3]; 2];
    // SAFETY: both arrays have the layout of this version's structures.
    Errno::result(unsafe { libc::syscall(libc::SYS_capget, &raw mut header, &raw mut sets) })?;
    let kept = [sets[0].map(|set| set & KEPT_CAPABILITIES), [0; 3]];
    // SAFETY: as above.
    Errno::result(unsafe { libc::syscall(libc::SYS_capset, &raw mut header, &raw const kept) })?;
    Ok(())
}
