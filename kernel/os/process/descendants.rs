//! Signalling everything that a child started.

use std::fs;

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpgid, getsid};

/// Trying this many ids costs less than listing the processes of even a small machine.
const FEW_IDS: i32 = 64;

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

/// A quick look, for a command so short that ids can't have started over. They are given out in turn, so all that it
/// has started lies between its own id and the newest. False if that is not known.
pub fn left_nothing(leader: Pid) -> bool {
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let newest = load.split_whitespace().last().and_then(|id| id.parse().ok()).unwrap_or(0);
    (0..FEW_IDS).contains(&(newest - leader.as_raw()))
        && !(leader.as_raw()..=newest).any(|id| getsid(Some(Pid::from_raw(id))) == Ok(leader))
        && killpg(leader, None).is_err()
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
