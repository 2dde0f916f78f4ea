//! Following a tree that commands may change: which files differ since the last look, and where their old content is.
//!
//! Git already holds every clean tracked file, so only the others are copied. A look costs one `stat` for each file.
//! Paths are bytes, and a folder's ends in a slash.

mod copies;
mod objects;
mod saved;
mod scan;
mod stamp;
mod tracked;

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::walk::{folder_path, on_every_core};
use crate::os::cancel::Cancel;
pub use stamp::{Kind, Stamp};

/// Fewer steps than this are not worth a thread.
const STEPS_PER_THREAD: usize = 8;

pub struct Options {
    /// Holds the copies. Snapshots of the same tree share it.
    pub cache: PathBuf,
    /// Holds the snapshot itself, so that another process can go on from it.
    pub file: PathBuf,
    /// Folders to leave out.
    pub hidden: Vec<PathBuf>,
    pub file_limit: u64,
    pub total_limit: u64,
    /// No other snapshot needs the cache, so what this one does not need may go.
    pub is_alone: bool,
}

pub struct Snapshot {
    root: Vec<u8>,
    options: Options,
    folders: BTreeMap<Vec<u8>, Folder>,
    changes: VecDeque<Change>,
    /// The paths that were followed until they went.
    vacated: HashSet<Vec<u8>>,
    copied_bytes: u64,
    /// A folder was left out for lack of room.
    pub is_cut: bool,
}

#[derive(Default)]
struct Folder {
    stamp: Stamp,
    /// Sorted by name.
    entries: Vec<Entry>,
    /// Names the objects that hold its tracked files.
    repository: u64,
    is_saved: bool,
}

#[derive(Clone)]
struct Entry {
    name: Box<[u8]>,
    stamp: Stamp,
    content: Content,
}

/// Where an entry's content can be had, once the entry has changed.
#[derive(Clone, PartialEq)]
pub enum Content {
    /// Nowhere yet; or it has none, as a folder.
    Missing,
    /// It is not followed. That lasts as long as it does, or a new ignore rule would make it look new.
    Ignored,
    Copy,
    Blob(Box<[u8]>),
    /// A link's.
    Target(Box<[u8]>),
}

pub struct Change {
    pub path: Box<[u8]>,
    /// How it was, or nothing if it is new.
    pub stamp: Option<Stamp>,
    /// `Ignored` for something new that was moved here from an ignored path.
    pub content: Content,
    repository: u64,
}

impl Snapshot {
    /// Goes on from `options.file` if that exists.
    pub fn open(root: &Path, options: Options, cancel: &Cancel) -> io::Result<Self> {
        let (folders, changes, vacated) = Default::default();
        let mut snapshot = Self {
            root: folder_path(root),
            options,
            folders,
            changes,
            vacated,
            copied_bytes: 0,
            is_cut: false,
        };
        if snapshot.options.file.exists() {
            snapshot.load()?;
            return Ok(snapshot);
        }
        let began = stamp::now();
        snapshot.scan(cancel);
        let copies = snapshot.list_copies()?;
        let repositories = snapshot.find_tracked(began, &copies, cancel);
        snapshot.keep(cancel)?;
        repositories.iter().for_each(tracked::Checked::record);
        if snapshot.options.is_alone {
            snapshot.remove_unused_copies(&copies);
            objects::remove_all_but(&snapshot.options.cache, &repositories);
        }
        Ok(snapshot)
    }

    /// Makes sure that the files can be had again as they were at the last scan.
    pub fn keep(&mut self, cancel: &Cancel) -> io::Result<()> {
        self.outwait_clock();
        self.copy_missing(cancel);
        if cancel.is_cancelled() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        self.save()
    }

    /// What the scans have found, one at a time.
    pub fn next_change(&mut self) -> Option<Change> {
        self.changes.pop_front().or_else(|| {
            self.changes.shrink_to_fit();
            None
        })
    }

    /// The file that has a change's `Copy`, or the folder of git objects that has its `Blob`.
    pub fn source_of(&self, change: &Change) -> Option<PathBuf> {
        match change.content {
            Content::Copy => Some(self.copy_path(&change.stamp?)),
            Content::Blob(_) => Some(objects::folder(&self.options.cache, change.repository)),
            _ => None,
        }
    }
}

impl Folder {
    fn position(&self, name: &[u8]) -> Option<usize> {
        self.entries.binary_search_by(|entry| (*entry.name).cmp(name)).ok()
    }

    fn entry(&self, name: &[u8]) -> Option<&Entry> {
        self.position(name).map(|position| &self.entries[position])
    }
}

/// Does `step` for each item, on several threads.
fn for_each<T: Send>(items: &mut [T], cancel: &Cancel, step: &(dyn Fn(&mut T) + Sync)) {
    let threads = items.len() / STEPS_PER_THREAD;
    let rest = Mutex::new(items.iter_mut());
    let next = || rest.lock().unwrap_or_else(PoisonError::into_inner).next();
    on_every_core(threads, &|| {
        while let Some(item) = next().filter(|_| !cancel.is_cancelled()) {
            step(item);
        }
    });
}
