//! The sandbox of macOS. This has never been run.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Sandbox;

/// There are none, so nothing can have this type.
#[derive(Debug)]
pub enum Namespaces {}

impl Namespaces {
    pub fn new() -> io::Result<Self> {
        Err(io::Error::new(ErrorKind::Unsupported, "only Linux has namespaces"))
    }

    pub fn inside<T>(&self, _: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        match *self {}
    }
}

pub fn confined(program: &Path, _: &Path, sandbox: &Sandbox) -> io::Result<Command> {
    if sandbox.namespaces.is_some() || !sandbox.overlays.is_empty() {
        return Err(io::Error::new(ErrorKind::Unsupported, "only Linux has overlays"));
    }
    let mut profile = String::from(
        "(version 1) (allow default) (deny file-write* network* signal appleevent-send lsopen job-creation)\
         (allow signal (target same-sandbox)) (allow file-write* (subpath \"/dev/fd\"))",
    );
    if sandbox.network {
        profile += "(allow network* (local ip) (remote ip) (literal \"/private/var/run/mDNSResponder\"))";
    }
    if sandbox.readable.is_some() {
        profile += "(deny file-read-data) (allow file-read-data (literal \"/\"))";
    }
    // The last rule that matches decides.
    let rules: [(&str, &[PathBuf]); 5] = [
        ("allow file-read-data", sandbox.readable.as_deref().unwrap_or_default()),
        ("allow file-write*", &sandbox.writable),
        ("deny file-write*", &sandbox.read_only),
        ("deny file-write*", sandbox.covered()),
        ("deny file-read-data", &sandbox.hidden),
    ];
    let mut command = Command::new("/usr/bin/sandbox-exec");
    // As parameters, paths need no quoting.
    let each = rules.iter().flat_map(|(rule, paths)| paths.iter().map(move |path| (rule, path)));
    for (index, (rule, path)) in each.enumerate() {
        profile += &format!("({rule} (subpath (param \"P{index}\")))");
        command.arg(format!("-DP{index}={}", path.display()));
    }
    if sandbox.keeps_metadata {
        profile +=
            "(deny file-write-mode file-write-owner file-write-times file-write-xattr file-write-flags)";
    }
    command.args(["-p", &profile, "--"]).arg(program);
    Ok(command)
}
