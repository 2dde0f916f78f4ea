//! Confining a child and all that it starts: what it may read and write, and which network it has.

#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod macos;
#[cfg(target_os = "linux")]
mod mounts;
#[cfg(target_os = "linux")]
mod namespaces;
#[cfg(target_os = "linux")]
mod seccomp;

use std::path::PathBuf;
use std::sync::Arc;

#[cfg(not(target_os = "linux"))]
pub use macos::{Namespaces, confined};
#[cfg(target_os = "linux")]
pub use {linux::confined, namespaces::Namespaces};

/// Paths are real, and one that does not exist is passed over.
#[derive(Clone, Debug, Default)]
pub struct Sandbox {
    pub writable: Vec<PathBuf>,
    /// `None` is everything.
    pub readable: Option<Vec<PathBuf>>,
    /// With `readable`, these look as before but can't be opened. Without it they are covered, which takes namespaces.
    pub hidden: Vec<PathBuf>,
    /// The machine's own network.
    pub network: bool,
    /// No file's mode, owner, times or attributes can be changed.
    pub keeps_metadata: bool,
    /// These give it a loopback of its own, and the two fields below need them.
    pub namespaces: Option<Arc<Namespaces>>,
    /// Exceptions to `writable`, which can't be moved or removed either.
    pub read_only: Vec<PathBuf>,
    /// Folders whose changes only the sandbox sees, each with the folder that stores them.
    pub overlays: Vec<(PathBuf, PathBuf)>,
}

impl Sandbox {
    fn covered(&self) -> &[PathBuf] {
        if self.readable.is_some() { &[] } else { &self.hidden }
    }
}
