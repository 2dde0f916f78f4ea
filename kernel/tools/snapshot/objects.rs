//! Hard links to a repository's objects, which outlast a command that removes or prunes `.git`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::iter;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use nix::fcntl::AtFlags;
use nix::unistd::linkat;

use super::tracked::Checked;
use super::{Options, for_each};
use crate::os::cancel::Cancel;
use crate::os::files;
use crate::tools::walk::as_path;
use crate::tools::walk::repository::read_small;

/// Git can use it as its folder of objects.
pub fn folder(cache: &Path, repository: u64) -> PathBuf {
    cache.join("objects").join(repository.to_string())
}

/// Gives the number by which the cache knows the repository.
pub fn pin(objects: &Path, options: &Options, cancel: &Cancel) -> io::Result<u64> {
    let number = objects.metadata()?.ino();
    let ours = folder(&options.cache, number);
    files::create_private_dir(&ours.join("info"))?;
    // What can't be pinned is still found as long as the repository has it, or one that it borrows from.
    let borrowed = read_small(&objects.join("info/alternates")).unwrap_or_default();
    let lenders = borrowed.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
    let lenders = lenders.filter_map(|line| objects.join(as_path(line)).canonicalize().ok());
    let lines = iter::once(objects.into()).chain(lenders).map(|path| path.into_os_string().into_vec());
    let (alternates, text) = (ours.join("info/alternates"), Vec::from_iter(lines).join(&b'\n'));
    if !fs::read(&alternates).is_ok_and(|old| old == text) {
        fs::write(alternates, text)?;
    }
    let is_part = |name: &OsString| name.len() == 2 || name == "pack";
    let mut parts = names(objects);
    parts.retain(is_part);
    for name in names(&ours).iter().filter(|name| options.is_alone && is_part(name) && !parts.contains(name))
    {
        _ = fs::remove_dir_all(ours.join(name));
    }
    let copied = AtomicU64::new(0);
    for_each(&mut parts, cancel, &|part| {
        _ = pin_part(&objects.join(&part), &ours.join(&part), options, &copied)
    });
    Ok(number)
}

/// Ours gets the time of theirs once the two are alike, so that a later snapshot need not list them.
fn pin_part(theirs: &Path, ours: &Path, options: &Options, copied: &AtomicU64) -> io::Result<()> {
    let time = theirs.metadata()?.modified()?;
    if ours.metadata().and_then(|about| about.modified()).is_ok_and(|ours| ours == time) {
        return Ok(());
    }
    let (wanted, pinned) = (names(theirs), names(ours));
    files::create_private_dir(ours)?;
    let (from, to) = (File::open(theirs)?, File::open(ours)?);
    for name in wanted.iter().filter(|name| pinned.binary_search(name).is_err()) {
        if linkat(&from, name.as_os_str(), &to, name.as_os_str(), AtFlags::empty()).is_err() {
            copy(&theirs.join(name), &ours.join(name), options, copied)?;
        }
    }
    for name in pinned.iter().filter(|name| wanted.binary_search(name).is_err()) {
        if !options.is_alone {
            return Ok(());
        }
        fs::remove_file(ours.join(name))?;
    }
    to.set_modified(time)
}

/// For a cache on another file system.
fn copy(from: &Path, to: &Path, options: &Options, copied: &AtomicU64) -> io::Result<()> {
    let about = from.symlink_metadata()?;
    if !about.is_file()
        || copied.fetch_add(about.len(), Ordering::Relaxed) + about.len() > options.total_limit
    {
        return Err(ErrorKind::FileTooLarge.into());
    }
    let draft = to.with_file_name("draft");
    let mut file = File::create(&draft)?;
    let done = io::copy(&mut File::open(from)?, &mut file).and_then(|_| fs::rename(&draft, to));
    done.inspect_err(|_| _ = fs::remove_file(&draft))
}

pub fn remove_all_but(cache: &Path, used: &[Checked]) {
    for name in names(&cache.join("objects")) {
        let path = cache.join("objects").join(name);
        if !used.iter().any(|checked| folder(cache, checked.repository) == path) {
            _ = fs::remove_dir_all(path);
        }
    }
}

/// Sorted.
fn names(folder: &Path) -> Vec<OsString> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        names.push(entry.file_name());
    }
    names.sort();
    names
}
