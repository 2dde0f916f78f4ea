//! Putting the limits on a child, between `fork` and `exec`.

use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use nix::errno::Errno;
use nix::sys::prctl;

use super::landlock::Ruleset;
use super::seccomp::Filter;
use super::{Sandbox, mounts};

/// What root keeps: the first eight capabilities, which are about files, ids and signals, but for
/// `CAP_DAC_READ_SEARCH`, which opens files by handle. The rest, such as loading a module, lead out.
const KEPT_CAPABILITIES: u32 = 0b1111_1011;
const CAPABILITY_VERSION: u32 = 0x2008_0522;

/// A command that runs `program` in the sandbox, in `folder`. Fails if this system can't enforce the sandbox.
/// If a later step fails, so does the spawn.
pub fn confined(program: &Path, folder: &Path, sandbox: &Sandbox) -> io::Result<Command> {
    let has_exceptions = !(sandbox.read_only.is_empty() && sandbox.covered().is_empty());
    let (ruleset, own_mounts) = match &sandbox.namespaces {
        // Landlock's rules are about the files that the child will see.
        Some(namespaces) => namespaces.inside(|| {
            namespaces.add_overlays(&sandbox.overlays)?;
            let own_mounts = has_exceptions.then(|| mounts::with_exceptions(sandbox)).transpose()?;
            Ok((Ruleset::new(sandbox)?, own_mounts))
        })?,
        None if has_exceptions || !sandbox.overlays.is_empty() => {
            return Err(io::Error::other("read_only, overlays, and hidden without readable need `isolated`"));
        }
        None => (Ruleset::new(sandbox)?, None),
    };
    let filter = Filter::new(sandbox, ruleset.guards_unix_sockets())?;
    let (namespaces, keeps_network) = (sandbox.namespaces.clone(), sandbox.network);
    let folder = CString::new(folder.as_os_str().as_bytes())?;
    let enter = move || {
        if let Some(namespaces) = &namespaces {
            namespaces.join(own_mounts.as_ref(), keeps_network)?;
            // Joining has moved us to the root.
            nix::unistd::chdir(folder.as_c_str())?;
        }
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

/// Puts the path before an error.
pub(super) fn at(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::other(format!("{}: {error}", path.display()))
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
