//! Signalling everything that a child started.

use std::fs;

use libc::pid_t;

/// Signals the session that `leader` began, and tells whether anything in it is alive.
///
/// The leader's group is not enough: `timeout` and shells with job control make groups of their own.
/// Those can be found only where there is a `/proc`.
pub fn signal(leader: pid_t, signal: i32) -> bool {
    let group_exists = send(-leader, signal);
    let Some(members) = members(leader) else { return group_exists };
    // SAFETY: `getpgid` takes no pointer.
    for &stray in members.iter().filter(|&&id| unsafe { libc::getpgid(id) } != leader) {
        send(stray, signal);
    }
    !members.is_empty()
}

/// Signals a process, or for a negative id a group.
pub fn send(id: pid_t, signal: i32) -> bool {
    // SAFETY: `kill` takes no pointer.
    unsafe { libc::kill(id, signal) == 0 }
}

pub fn exists(id: pid_t) -> bool {
    send(id, 0) || std::io::Error::last_os_error().raw_os_error() == Some(libc::EPERM)
}

fn members(leader: pid_t) -> Option<Vec<pid_t>> {
    // A `/proc` that is empty, or belongs to another namespace, says nothing about our ids.
    if fs::read_link("/proc/self").ok()?.to_str()? != std::process::id().to_string() {
        return None;
    }
    let ids = fs::read_dir("/proc").ok()?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    // SAFETY: `getsid` takes no pointer.
    Some(ids.filter(|&id| unsafe { libc::getsid(id) } == leader && !is_dead(id)).collect())
}

/// In a container without an init, nobody reaps orphans.
fn is_dead(id: pid_t) -> bool {
    let Ok(status) = fs::read(format!("/proc/{id}/stat")) else { return true };
    status.rsplit(|&byte| byte == b')').next().is_some_and(|fields| fields.starts_with(b" Z"))
}
