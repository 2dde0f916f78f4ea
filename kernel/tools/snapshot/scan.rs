//! Finding what has changed. Only a folder in which something differs is listed again.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::{Change, Content, Entry, Folder, Kind, Snapshot, Stamp, for_each, stamp};
use crate::os::cancel::Cancel;
use crate::os::memory;
use crate::tools::walk::ignore::Scope;
use crate::tools::walk::{as_path, folders_to};

const MAX_ENTRIES: usize = 1_000_000;
/// With its name, the id of its content, and a change to report.
const ENTRY_BYTES: usize = 256;

struct Visit {
    path: Vec<u8>,
    /// For a new folder, the ignore rules from above it.
    above: Option<Arc<Scope>>,
    /// Nothing if it is as it was, or can't be read.
    found: Option<io::Result<Found>>,
}

#[derive(Default)]
struct Found {
    stamp: Stamp,
    entries: Vec<Entry>,
    new_folders: Vec<Visit>,
    /// The names of what was moved here from an ignored path.
    moved_in: Vec<Box<[u8]>>,
}

/// What the threads of one scan share.
struct Scan {
    began: u64,
    /// The identities of what is ignored, sorted.
    ignored: Vec<(u64, u64)>,
    entries: AtomicUsize,
    top_scope: OnceLock<Arc<Scope>>,
    oversized_rules: AtomicUsize,
}

impl Snapshot {
    /// Looks at the tree, and queues what has changed. The first look only takes note.
    pub fn scan(&mut self, cancel: &Cancel) {
        let is_first = self.folders.is_empty();
        let entries = || self.folders.values().flat_map(|folder| &folder.entries);
        let ignored = entries().filter(|entry| entry.content == Content::Ignored);
        let mut ignored = Vec::from_iter(ignored.map(|entry| entry.stamp.identity()));
        ignored.sort_unstable();
        let scan = Scan {
            began: stamp::now(),
            ignored,
            entries: entries().count().into(),
            top_scope: OnceLock::new(),
            oversized_rules: 0.into(),
        };
        self.folders.entry(self.root.clone()).or_default();
        let visit = |path: &Vec<u8>| Visit { path: path.clone(), above: None, found: None };
        let mut visits = Vec::from_iter(self.folders.keys().map(visit));
        while !visits.is_empty() {
            for_each(&mut visits, cancel, &|visit| visit.found = self.look(visit, &scan).transpose());
            let mut next = Vec::new();
            for Visit { path, above, found } in visits {
                // Its parent came first, and may have turned out to have lost it.
                let is_there = above.is_some() || self.folders.contains_key(&path);
                match found.filter(|_| is_there) {
                    Some(Ok(found)) => next.extend(self.take_in(path, found, is_first)),
                    Some(Err(error)) => self.is_cut |= error.kind() == ErrorKind::OutOfMemory,
                    None => {}
                }
            }
            visits = next;
        }
    }

    fn look(&self, visit: &Visit, scan: &Scan) -> io::Result<Option<Found>> {
        let (path, unknown) = (&visit.path, Folder::default());
        let old = self.folders.get(path).unwrap_or(&unknown);
        let handle = match OpenOptions::new().read(true).custom_flags(libc::O_DIRECTORY).open(as_path(path)) {
            // Of any other folder, its parent tells that it is gone.
            Err(error) if error.kind() == ErrorKind::NotFound && *path == self.root => {
                return Ok(Some(Found::default()));
            }
            handle => handle?,
        };
        let stamp = Stamp::of(&handle.metadata()?);
        let is_same = |entry: &Entry| entry.stamp.is_still_that_of(&handle, &entry.name);
        if stamp == old.stamp && old.entries.iter().all(is_same) {
            return Ok(None);
        }
        let entries = list(path, old, scan)?;
        // A name that is added within the same tick of the clock would leave the stamp as it is.
        let stamp = if stamp.unsure_for(scan.began).is_zero() { stamp } else { Stamp::default() };
        let mut found = Found { stamp, entries, ..Found::default() };
        let scope = OnceLock::new();
        let mut inner = path.clone();
        for entry in &mut found.entries {
            let kind = entry.stamp.kind();
            inner.truncate(path.len());
            inner.extend(&entry.name);
            match old.entry(&entry.name).filter(|old| old.stamp.kind() == kind) {
                Some(old) if old.stamp == entry.stamp || old.content == Content::Ignored => {
                    entry.content = old.content.clone();
                }
                Some(_) => entry.content = content_of(&inner, &kind),
                None => {
                    inner.extend((kind == Kind::Folder).then_some(b'/'));
                    let is_hidden = *entry.name == *b".git"
                        || kind == Kind::Folder && self.options.hidden.iter().any(|it| it == as_path(&inner));
                    let above = scope.get_or_init(|| self.scope_of(visit, scan)).admit(&inner);
                    if is_hidden || above.is_none() && old.entry(&entry.name).is_none() {
                        entry.content = Content::Ignored;
                    } else if scan.ignored.binary_search(&entry.stamp.identity()).is_ok()
                        && !self.vacated.contains(&[path, &*entry.name].concat())
                    {
                        entry.content = Content::Ignored;
                        found.moved_in.push(entry.name.clone());
                    } else if kind == Kind::Folder && above.is_some() {
                        found.new_folders.push(Visit { path: inner.clone(), above, found: None });
                    } else {
                        entry.content = content_of(&inner, &kind);
                    }
                }
            }
        }
        Ok(Some(found))
    }

    /// The ignore rules for a folder's entries, as they are now.
    fn scope_of(&self, visit: &Visit, scan: &Scan) -> Arc<Scope> {
        let enter = |above: &Arc<Scope>, folder: &[u8]| {
            above.enter(folder, as_path(folder).join(".git").exists(), true, &scan.oversized_rules)
        };
        if let Some(above) = &visit.above {
            return enter(above, &visit.path);
        }
        let top = scan.top_scope.get_or_init(|| enter(&Arc::default(), &self.root)).clone();
        let below = folders_to(&visit.path).filter(|folder| folder.len() > self.root.len());
        below.fold(top, |scope, folder| {
            enter(&scope.admit(folder).unwrap_or_else(|| scope.only_tracked()), folder)
        })
    }

    /// Gives the folders that are yet to be visited.
    fn take_in(&mut self, path: Vec<u8>, found: Found, is_first: bool) -> Vec<Visit> {
        let old = self.folders.remove(&path).unwrap_or_default();
        let new = Folder {
            stamp: found.stamp,
            entries: found.entries,
            repository: old.repository,
            is_saved: false,
        };
        for entry in new.entries.iter().filter(|_| !is_first) {
            let is_new = old
                .entry(&entry.name)
                .is_none_or(|old| old.content == Content::Ignored && old.stamp.kind() != entry.stamp.kind());
            if is_new && (entry.content != Content::Ignored || found.moved_in.contains(&entry.name)) {
                let content =
                    if entry.content == Content::Ignored { Content::Ignored } else { Content::Missing };
                let path = [&path, &*entry.name].concat().into();
                self.changes.push_back(Change { path, stamp: None, content, repository: 0 });
            }
        }
        for entry in old.entries {
            let is_folder = |entry: &Entry| entry.stamp.kind() == Kind::Folder;
            let now = new.entry(&entry.name);
            if now.is_none() && entry.content != Content::Ignored {
                // It may be on its way to an ignored name and back, as with `mv src src.bak`.
                self.vacated.insert([&path, &*entry.name].concat());
            }
            if !now.is_some_and(|now| now.stamp == entry.stamp || is_folder(now) && is_folder(&entry)) {
                self.report(&path, entry, old.repository);
            }
        }
        self.folders.insert(path, new);
        found.new_folders
    }

    /// Queues an entry that has changed or gone, and all that was in it.
    fn report(&mut self, folder: &[u8], entry: Entry, repository: u64) {
        if entry.content == Content::Ignored {
            return;
        }
        let (path, inner) = ([folder, &entry.name].concat().into(), [folder, &entry.name, b"/"].concat());
        self.changes.push_back(Change { path, stamp: Some(entry.stamp), content: entry.content, repository });
        if let Some(gone) = self.folders.remove(&inner) {
            gone.entries.into_iter().for_each(|entry| self.report(&inner, entry, gone.repository));
        }
    }

    /// Waits until no further change could get the stamp of one that was seen.
    pub(super) fn outwait_clock(&self) {
        let now = stamp::now();
        let entries =
            self.folders.values().filter(|folder| !folder.is_saved).flat_map(|folder| &folder.entries);
        let files =
            entries.filter(|entry| entry.content != Content::Ignored && entry.stamp.kind() != Kind::Folder);
        std::thread::sleep(files.map(|entry| entry.stamp.unsure_for(now)).max().unwrap_or_default());
    }
}

fn list(path: &[u8], old: &Folder, scan: &Scan) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for listed in fs::read_dir(as_path(path))? {
        let listed = listed?;
        let name = listed.file_name().into_vec().into_boxed_slice();
        match listed.metadata().map(|about| Stamp::of(&about)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            stamp => entries.push(Entry { name, stamp: stamp?, content: Content::Missing }),
        }
        if entries.len() > old.entries.len() && scan.entries.fetch_add(1, Ordering::Relaxed) >= MAX_ENTRIES {
            return Err(ErrorKind::OutOfMemory.into());
        }
        if entries.len() == entries.capacity() {
            memory::require(2 * entries.len() * ENTRY_BYTES)?;
        }
    }
    entries.shrink_to_fit();
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

fn content_of(path: &[u8], kind: &Kind) -> Content {
    let target = (*kind == Kind::Link).then(|| fs::read_link(as_path(path)).ok()).flatten();
    target.map_or(Content::Missing, |target| Content::Target(target.into_os_string().into_vec().into()))
}
