//! Confining a child and all that it starts: where it may write, and whether it has a network.

#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod seccomp;

use std::path::PathBuf;

#[cfg(target_os = "linux")]
pub use linux::confine;

#[derive(Clone, Debug, Default)]
pub struct Sandbox {
    /// Folders and files, as real paths. One that does not exist is passed over.
    pub writable: Vec<PathBuf>,
    pub network: bool,
}

/// The words to put before a command, so that macOS runs it in the sandbox. This has never been run.
#[cfg(not(target_os = "linux"))]
pub fn launcher(sandbox: &Sandbox) -> Vec<String> {
    let mut profile = String::from(
        "(version 1) (allow default) (deny file-write* network* signal appleevent-send lsopen job-creation)\
         (allow signal (target same-sandbox)) (allow file-write* (subpath \"/dev/fd\"))",
    );
    if sandbox.network {
        profile += "(allow network* (local ip) (remote ip) (literal \"/private/var/run/mDNSResponder\"))";
    }
    let mut words = vec!["/usr/bin/sandbox-exec".to_owned()];
    // As parameters, paths need no quoting.
    for (index, path) in sandbox.writable.iter().enumerate() {
        profile += &format!("(allow file-write* (subpath (param \"W{index}\")))");
        words.push(format!("-DW{index}={}", path.display()));
    }
    words.extend(["-p".into(), profile, "--".into()]);
    words
}
