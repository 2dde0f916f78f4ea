//! Landlock: no writing or reading but of the given paths, and no reaching processes outside.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::ptr;

use libc::{SYS_landlock_add_rule, SYS_landlock_create_ruleset, SYS_landlock_restrict_self, c_long};
use nix::errno::Errno;

use super::Sandbox;
use super::linux::at;

const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
const LIST_FOLDER: u64 = 1 << 3;
/// Removing anything, and making folders, files, sockets, pipes and links.
const CHANGE_FOLDER: u64 = 1 << 4 | 1 << 5 | 1 << 7 | 1 << 8 | 1 << 9 | 1 << 10 | 1 << 12;
const MAKE_DEVICE: u64 = 1 << 6 | 1 << 11;
const MOVE: u64 = 1 << 13;
const TRUNCATE: u64 = 1 << 14;
const CONTROL_DEVICE: u64 = 1 << 15;
/// Granted nowhere, since the sockets of tmux and ssh-agent are in `/tmp`. It does not bar those made inside.
const REACH_UNIX_SOCKET: u64 = 1 << 16;
const WRITING: u64 = WRITE_FILE | TRUNCATE | CONTROL_DEVICE | CHANGE_FOLDER | MOVE;
const ONLY_FOR_FOLDERS: u64 = LIST_FOLDER | CHANGE_FOLDER | MOVE;
const SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS: u64 = 0b11;

const ASK_VERSION: usize = 1;
const RULE_PATH_BENEATH: usize = 1;

/// The versions of Landlock that brought each of these.
const SINCE_TRUNCATE: c_long = 3;
const SINCE_CONTROL_DEVICE: c_long = 5;
const SINCE_SCOPES: c_long = 6;
const SINCE_UNIX_SOCKETS: c_long = 9;

#[repr(C, packed)]
struct PathBeneath {
    allowed: u64,
    parent: RawFd,
}

pub struct Ruleset {
    descriptor: OwnedFd,
    version: c_long,
    handled: u64,
}

impl Ruleset {
    pub fn new(sandbox: &Sandbox) -> io::Result<Self> {
        // SAFETY: asked for its version, the call reads no memory.
        let version =
            unsafe { libc::syscall(SYS_landlock_create_ruleset, ptr::null::<u8>(), 0_usize, ASK_VERSION) };
        // Before that, any file could be emptied.
        if version < SINCE_TRUNCATE {
            let need = "the sandbox needs Linux 6.2 or later, with Landlock switched on";
            return Err(io::Error::new(ErrorKind::Unsupported, need));
        }
        let since = |needed, bits| if version >= needed { bits } else { 0 };
        let handled = (WRITE_FILE | CHANGE_FOLDER | MAKE_DEVICE | MOVE | TRUNCATE)
            | sandbox.readable.as_ref().map_or(0, |_| READ_FILE | LIST_FOLDER)
            | since(SINCE_CONTROL_DEVICE, CONTROL_DEVICE)
            | since(SINCE_UNIX_SOCKETS, REACH_UNIX_SOCKET);
        // Files, ports and scopes. An older kernel accepts fields that it doesn't know if they are zero.
        let attributes = [handled, 0, since(SINCE_SCOPES, SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS)];
        // SAFETY: `attributes` has the size that is given, and nothing else owns the new descriptor.
        let descriptor = unsafe {
            let made = libc::syscall(
                SYS_landlock_create_ruleset,
                &raw const attributes,
                size_of_val(&attributes),
                0_usize,
            );
            OwnedFd::from_raw_fd(Errno::result(made)? as RawFd)
        };
        let ruleset = Self { descriptor, version, handled };
        for path in sandbox.writable.iter().filter(|path| path.exists()) {
            ruleset.allow(path, WRITING).map_err(at(path))?;
        }
        for (folder, _) in &sandbox.overlays {
            ruleset.allow(folder, WRITING | READ_FILE | LIST_FOLDER).map_err(at(folder))?;
        }
        ruleset.allow_reading(sandbox.readable.clone().unwrap_or_default(), &sandbox.hidden);
        Ok(ruleset)
    }

    /// Landlock can only allow. So on the way to a hidden path, all that is beside it is allowed, one by one.
    /// What can't be opened here stays out of reach.
    fn allow_reading(&self, mut waiting: Vec<PathBuf>, hidden: &[PathBuf]) {
        let on_the_way: HashSet<&Path> = hidden.iter().flat_map(|path| path.ancestors()).collect();
        let hidden: HashSet<&Path> = hidden.iter().map(PathBuf::as_path).collect();
        waiting.retain(|path| !path.ancestors().any(|above| hidden.contains(above)));
        while let Some(path) = waiting.pop() {
            if !on_the_way.contains(path.as_path()) {
                _ = self.allow(&path, READ_FILE | LIST_FOLDER);
            } else if !hidden.contains(path.as_path()) {
                _ = self.allow(&path, LIST_FOLDER);
                let entries = fs::read_dir(path).into_iter().flatten().flatten();
                // A rule for a link would be one for where it leads.
                let is_real = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| !kind.is_symlink());
                waiting.extend(entries.filter(is_real).map(|entry| entry.path()));
            }
        }
    }

    pub fn guards_unix_sockets(&self) -> bool {
        self.version >= SINCE_UNIX_SOCKETS
    }

    fn allow(&self, path: &Path, rights: u64) -> io::Result<()> {
        let place = File::options().read(true).custom_flags(libc::O_PATH).open(path)?;
        let unfit = if place.metadata()?.is_dir() { 0 } else { ONLY_FOR_FOLDERS };
        let allowed = rights & !unfit & self.handled;
        let rule = PathBeneath { allowed, parent: place.as_raw_fd() };
        // SAFETY: `rule` has the layout that this kind of rule calls for.
        Errno::result(unsafe {
            libc::syscall(
                SYS_landlock_add_rule,
                self.descriptor.as_raw_fd(),
                RULE_PATH_BENEATH,
                &raw const rule,
                0_usize,
            )
        })?;
        Ok(())
    }

    pub fn enforce(&self) -> io::Result<()> {
        // SAFETY: the call takes no pointer.
        Errno::result(unsafe {
            libc::syscall(SYS_landlock_restrict_self, self.descriptor.as_raw_fd(), 0_usize)
        })?;
        Ok(())
    }
}
