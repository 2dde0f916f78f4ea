//! Copies of the files that git does not hold. Each is named by its stamp, so a later snapshot finds it again.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use super::{Content, Kind, Snapshot, Stamp, for_each};
use crate::os::cancel::Cancel;
use crate::os::files;
use crate::tools::walk::as_path;

/// What a copy takes on the disk at the least.
const BLOCK: u64 = 4096;
/// A file over this size is copied again and again only until the total limit has been spent several times over.
const LARGE: u64 = 1 << 20;
const TIMES_OVER: u64 = 4;

impl Snapshot {
    pub(super) fn copy_path(&self, stamp: &Stamp) -> PathBuf {
        let [inode, size, modified, changed, mode] = stamp.numbers();
        self.copies_folder().join(format!("{inode:x}-{size:x}-{modified:x}-{changed:x}-{mode:x}"))
    }

    fn copies_folder(&self) -> PathBuf {
        self.options.cache.join("copies")
    }

    /// Sorted.
    pub(super) fn list_copies(&self) -> io::Result<Vec<Stamp>> {
        files::create_private_dir(&self.copies_folder())?;
        let mut stamps = Vec::new();
        for listed in fs::read_dir(self.copies_folder())? {
            let listed = listed?;
            let name = listed.file_name();
            let name = name.to_string_lossy();
            let numbers =
                Vec::from_iter(name.split('-').map_while(|part| u64::from_str_radix(part, 16).ok()));
            match numbers.try_into() {
                Ok(numbers) => stamps.push(Stamp::from_numbers(numbers)),
                Err(_) if self.options.is_alone => _ = fs::remove_file(listed.path()),
                Err(_) => {}
            }
        }
        stamps.sort_unstable();
        Ok(stamps)
    }

    pub(super) fn remove_unused_copies(&self, copies: &[Stamp]) {
        let mut is_used = vec![false; copies.len()];
        for entry in self.folders.values().flat_map(|folder| &folder.entries) {
            if let Ok(position) = copies.binary_search(&entry.stamp) {
                is_used[position] = true;
            }
        }
        for (stamp, _) in copies.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
            _ = fs::remove_file(self.copy_path(stamp));
        }
    }

    /// A file that can't be copied stays `Missing`, and costs no other its copy.
    pub(super) fn copy_missing(&mut self, cancel: &Cancel) {
        let largest = self.largest_that_fits();
        let mut folders = std::mem::take(&mut self.folders);
        let mut due = Vec::new();
        for (path, folder) in folders.iter_mut().filter(|(_, folder)| !folder.is_saved) {
            let files = folder.entries.iter_mut().filter(|entry| entry.stamp.kind() == Kind::File);
            let files =
                files.filter(|entry| entry.content == Content::Missing && weight(&entry.stamp) <= largest);
            due.extend(files.map(|entry| (path, entry)));
        }
        self.copied_bytes += due.iter().map(|(_, entry)| entry.stamp.size).sum::<u64>();
        for_each(&mut due, cancel, &|(folder, entry)| {
            if self.copy(&[folder, &*entry.name].concat(), &entry.stamp).is_ok() {
                entry.content = Content::Copy;
            }
        });
        self.folders = folders;
    }

    /// The weight up to which files are copied, so that the total limit leaves out the largest.
    fn largest_that_fits(&self) -> u64 {
        let (mut room, mut weights) = (self.options.total_limit, Vec::new());
        for entry in self.folders.values().flat_map(|folder| &folder.entries) {
            match entry.content {
                Content::Copy => room = room.saturating_sub(weight(&entry.stamp)),
                Content::Missing if entry.stamp.kind() == Kind::File => weights.push(weight(&entry.stamp)),
                _ => {}
            }
        }
        weights.sort_unstable();
        let too_heavy =
            weights.into_iter().find(|weight| room.checked_sub(*weight).map(|rest| room = rest).is_none());
        let is_spent = self.copied_bytes > TIMES_OVER * self.options.total_limit;
        let limit = if is_spent { LARGE.min(self.options.file_limit) } else { self.options.file_limit };
        too_heavy.map_or(limit, |weight| limit.min(weight - 1))
    }

    fn copy(&self, path: &[u8], stamp: &Stamp) -> io::Result<()> {
        let copy = self.copy_path(stamp);
        // A power cut may have left it short.
        if copy.metadata().is_ok_and(|about| about.len() == stamp.size) {
            return Ok(());
        }
        let source = open(path)?;
        let (mut draft, draft_path) = files::create_unique(&self.copies_folder(), "draft", "", 0o600)?;
        let copied = io::copy(&mut (&source).take(stamp.size), &mut draft)
            .and_then(|_| require_unchanged(&source, stamp))
            .and_then(|()| fs::rename(&draft_path, copy));
        copied.inspect_err(|_| _ = fs::remove_file(&draft_path))
    }
}

fn weight(stamp: &Stamp) -> u64 {
    stamp.size.max(BLOCK)
}

/// The file may have become a link or a pipe since it was seen.
pub fn open(path: &[u8]) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(as_path(path))
}

pub fn require_unchanged(file: &File, stamp: &Stamp) -> io::Result<()> {
    if Stamp::of(&file.metadata()?) == *stamp { Ok(()) } else { Err(io::ErrorKind::ResourceBusy.into()) }
}
