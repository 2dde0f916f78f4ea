//! Confining a child and all that it starts: where it may write, and whether it has a network.

#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod seccomp;

use std::path::PathBuf;

#[cfg(target_os = "linux")]
pub use linux::confined;

#[derive(Clone, Debug, Default)]
pub struct Sandbox {
    /// Folders and files, as real paths. One that does not exist is passed over.
    pub writable: Vec<PathBuf>,
    pub network: bool,
}

/// A command that has macOS run `program` in the sandbox. This has never been run.
#[cfg(not(target_os = "linux"))]
pub fn confined(program: &std::path::Path, sandbox: &Sandbox) -> std::io::Result<std::process::Command> {
    let mut profile = String::from(
        "(version 1) (allow default) (deny file-write* network* signal appleevent-send lsopen job-creation)\
         (allow signal (target same-sandbox)) (allow file-write* (subpath \"/dev/fd\"))",
    );
    if sandbox.network {
        profile += "(allow network* (local ip) (remote ip) (literal \"/private/var/run/mDNSResponder\"))";
    }
    let mut command = std::process::Command::new("/usr/bin/sandbox-exec");
    // As parameters, paths need no quoting.
    for (index, path) in sandbox.writable.iter().enumerate() {
        profile += &format!("(allow file-write* (subpath (param \"W{index}\")))");
        command.arg(format!("-DW{index}={}", path.display()));
    }
    command.args(["-p", &profile, "--"]).arg(program);
    Ok(command)
}
