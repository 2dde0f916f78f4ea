//! Signalling everything that a child started.

use std::fs;

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpgid, getsid};

/// Signals the session that `leader` began, and tells whether anything in it is alive.
///
/// The leader's group is not enough: `timeout` and shells with job control make groups of their own.
/// Those can be found only where there is a `/proc`.
pub fn signal(leader: Pid, signal: Option<Signal>) -> bool {
    let group_exists = killpg(leader, signal).is_ok();
    let Some(members) = members(leader) else { return group_exists };
    for &stray in members.iter().filter(|&&id| getpgid(Some(id)) != Ok(leader)) {
        _ = kill(stray, signal);
    }
    !members.is_empty()
}

pub fn exists(id: Pid) -> bool {
    kill(id, None) != Err(Errno::ESRCH)
}

fn members(leader: Pid) -> Option<Vec<Pid>> {
    // A `/proc` that is empty, or belongs to another namespace, says nothing about our ids.
    if fs::read_link("/proc/self").ok()?.to_str()? != std::process::id().to_string() {
        return None;
    }
    let ids = fs::read_dir("/proc").ok()?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    Some(ids.map(Pid::from_raw).filter(|&id| getsid(Some(id)) == Ok(leader) && !is_dead(id)).collect())
}

/// In a container without an init, nobody reaps orphans.
fn is_dead(id: Pid) -> bool {
    let Ok(status) = fs::read(format!("/proc/{id}/stat")) else { return true };
    status.rsplit(|&byte| byte == b')').next().is_some_and(|fields| fields.starts_with(b" Z"))
}
