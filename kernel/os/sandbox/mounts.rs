//! Exceptions within what a child may write or read, which Landlock can't express. Each is a mount.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::path::Path;

use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_RECURSIVE, AT_SYMLINK_NOFOLLOW, MOUNT_ATTR_NODEV, MOUNT_ATTR_RDONLY};
use nix::NixPath;
use nix::errno::Errno;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};

use super::Sandbox;
use super::linux::at;

/// A folder that every system has and no program needs.
const SPARE_FOLDER: &str = "/proc/fs";

/// Gives this process mounts of its own with the sandbox's exceptions, and returns their namespace.
pub fn with_exceptions(sandbox: &Sandbox) -> io::Result<File> {
    unshare(CloneFlags::CLONE_NEWNS)?;
    let exists = |path: &&std::path::PathBuf| path.symlink_metadata().is_ok();
    let read_only = Vec::from_iter(sandbox.read_only.iter().filter(exists));
    let covered = Vec::from_iter(sandbox.covered().iter().filter(exists));
    let is_movable = |folder: &&Path| {
        folder.parent().is_some_and(|parent| sandbox.writable.iter().any(|root| parent.starts_with(root)))
    };
    let mut above = BTreeSet::new();
    for path in read_only.iter().chain(&covered) {
        above.extend(path.ancestors().skip(1).filter(is_movable));
    }
    pin(&above)?;
    for path in read_only {
        bind(path, path, MOUNT_ATTR_RDONLY).map_err(at(path))?;
    }
    // One that is inside a covered folder is gone by its turn.
    for path in covered.into_iter().filter(exists) {
        cover(path).map_err(at(path))?;
    }
    File::open("/proc/self/ns/mnt")
}

/// Keeps folders from being moved, which would carry off what is protected in them.
///
/// Linux refuses to move a folder that anything is mounted on. But a mount in its own place would make renaming a file
/// out of it fail too. So the folders are mounted on each other, in a pile elsewhere.
fn pin(folders: &BTreeSet<&Path>) -> io::Result<()> {
    let pile = Path::new(SPARE_FOLDER);
    for folder in folders {
        bind(folder, pile, 0).map_err(at(folder))?;
    }
    if folders.is_empty() { Ok(()) } else { cover(pile) }
}

fn cover(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(mount(Some("hidden"), path, Some("tmpfs"), MsFlags::MS_RDONLY, Some("mode=0"))?);
    }
    // Not even root can open a device there. An empty file would pass for the real one.
    bind(Path::new("/dev/null"), path, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV)
}

/// Shows `source` at `target`, with further restrictions. A link is taken for itself.
fn bind(source: &Path, target: &Path, restrictions: u64) -> io::Result<()> {
    let how = libc::OPEN_TREE_CLONE | libc::OPEN_TREE_CLOEXEC | (AT_RECURSIVE | AT_SYMLINK_NOFOLLOW) as u32;
    // SAFETY: the call only reads the path.
    let opened = source
        .with_nix_path(|path| unsafe { libc::syscall(libc::SYS_open_tree, AT_FDCWD, path.as_ptr(), how) })?;
    // SAFETY: nothing else owns the new descriptor.
    let tree = unsafe { OwnedFd::from_raw_fd(Errno::result(opened)? as RawFd) };
    let (tree, itself) = (tree.as_raw_fd(), c"".as_ptr());
    let changes = libc::mount_attr { attr_set: restrictions, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (all, size) = (AT_EMPTY_PATH | AT_RECURSIVE, size_of_val(&changes));
    // SAFETY: `changes` has the size that is given.
    Errno::result(unsafe {
        libc::syscall(libc::SYS_mount_setattr, tree, itself, all, &raw const changes, size)
    })?;
    // SAFETY: the call only reads the two paths.
    Errno::result(target.with_nix_path(|path| unsafe {
        libc::syscall(
            libc::SYS_move_mount,
            tree,
            itself,
            AT_FDCWD,
            path.as_ptr(),
            libc::MOVE_MOUNT_F_EMPTY_PATH,
        )
    })?)?;
    Ok(())
}

/// From now on, what changes in `folder` is stored in `storage`, and the real folder stays as it is.
pub fn overlay(folder: &Path, storage: &Path) -> io::Result<()> {
    let (changes, work) = (storage.join("changes"), storage.join("work"));
    // `volatile` spares the last child a sync of the whole disk, but leaves a mark there that bars the next mount.
    match fs::remove_dir_all(&work) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => [&changes, &work].into_iter().try_for_each(fs::create_dir_all)?,
    }
    // As descriptors, paths need no quoting.
    let layers = [File::open(folder)?, File::open(changes)?, File::open(work)?];
    let [lower, upper, work] = layers.each_ref().map(|layer| format!("/proc/self/fd/{}", layer.as_raw_fd()));
    let options = format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr,volatile");
    Ok(mount(Some("overlay"), folder, Some("overlay"), MsFlags::empty(), Some(options.as_str()))?)
}
