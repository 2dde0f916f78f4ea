//! Walking a tree as git sees it, on every core.
//!
//! Paths are taken in sorted order, so a walk can stop as soon as it has the first so many results.
//! Links are never followed.

pub(super) mod ignore;
pub(super) mod index;
mod queue;
pub(super) mod repository;

use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;

use super::counted;
use super::glob::{self, Syntax};
use crate::os::cancel::Cancel;
use crate::os::paths;
use ignore::{Rules, Scope};
use queue::Queue;

const MAX_THREADS: usize = 16;
const STACK_BYTES: usize = 512 << 10;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// With no slash it is for a file's name, at any depth. A leading `!` turns it round.
    pub glob: Option<String>,
    /// 1 is the root's own entries.
    pub depth: Option<usize>,
    /// Also what git ignores.
    pub ignored: bool,
    /// Absolute globs to leave out.
    pub hidden: Vec<String>,
    /// Give the files and folders that `hidden` matches, and nothing else.
    pub only_hidden: bool,
    pub limit: usize,
}

#[derive(Debug, Default)]
pub struct Listing {
    /// Relative to the root, and sorted.
    pub files: Vec<String>,
    pub truncated: bool,
}

/// The first `options.limit` files under `root`.
pub fn files(root: &Path, options: &Options, cancel: &Cancel) -> Listing {
    let root = paths::real(root);
    let name = |path: &Path| Some(path.strip_prefix(&root).ok()?.to_string_lossy().into_owned());
    let is_listed = |kind: FileType| options.only_hidden || !kind.is_dir();
    let visitor =
        || |path: &Path, kind: FileType| name(path).filter(|_| is_listed(kind)).map(|name| (name, 1));
    let mut files = Walk::new(&root, &root, options, cancel).collect(visitor);
    let truncated = files.len() > options.limit || cancel.is_cancelled();
    files.truncate(options.limit);
    Listing { files, truncated }
}

pub(super) struct Walk<'a> {
    /// Like every folder's path here, these end in a slash.
    root: Vec<u8>,
    workspace: Vec<u8>,
    options: &'a Options,
    glob: Option<Rules>,
    hidden: Rules,
    cancel: &'a Cancel,
    has_visited: AtomicBool,
    pub left_out: LeftOut,
}

#[derive(Default)]
pub(super) struct LeftOut {
    ignored: AtomicUsize,
    hidden: AtomicUsize,
    oversized_rules: AtomicUsize,
    pub unreadable: AtomicUsize,
    pub binary: AtomicUsize,
    pub special: AtomicUsize,
}

/// What is known about a path that waits for its turn.
struct Entry {
    kind: FileType,
    depth: usize,
    /// For a folder, the rules from above it. `None` when nothing is ignored.
    scope: Option<Arc<Scope>>,
}

impl<'a> Walk<'a> {
    /// Outside a repository, ignore files count from `workspace` down. Both paths must be resolved.
    pub fn new(root: &Path, workspace: &Path, options: &'a Options, cancel: &'a Cancel) -> Self {
        let rules = |globs: &[String]| Rules::new(globs.iter().map(String::as_bytes), Syntax::Shell);
        let glob = options.glob.as_deref().map(glob::with_literal_brackets);
        let glob = glob.as_ref().map(|glob| match glob.strip_prefix("./") {
            _ if glob.starts_with('!') => rules(&["*".into(), glob.clone()]),
            Some(anchored) => rules(&[format!("/{anchored}")]),
            None => rules(std::slice::from_ref(glob)),
        });
        let (root, workspace) = (folder_path(root), folder_path(workspace));
        Self {
            root,
            workspace,
            options,
            glob,
            hidden: rules(&options.hidden),
            cancel,
            has_visited: false.into(),
            left_out: LeftOut::default(),
        }
    }

    /// Shows each file, and each folder that is empty or too deep, to a visitor; every thread has its own.
    /// A result comes with a weight. Gives them in path order, up to the first that goes over the limit.
    pub fn collect<T: Send, V>(&self, visitor: impl Fn() -> V + Sync) -> Vec<T>
    where
        V: FnMut(&Path, FileType) -> Option<(T, usize)>,
    {
        let Some(first) = self.first_entry() else { return Vec::new() };
        let queue = Queue::new(first, self.options.limit);
        let work = || {
            let mut visit = visitor();
            queue.work(self.cancel, |path, entry: &Entry| {
                let is_found = self.options.only_hidden && entry.depth > 0 && self.is_hidden(path);
                let is_open = entry.kind.is_dir()
                    && !is_found
                    && self.options.depth.is_none_or(|depth| entry.depth < depth);
                if is_open && let Some(entries) = self.entries(path, entry) {
                    return (entries, None);
                }
                if self.options.only_hidden != is_found
                    || entry.kind.is_dir() && (entry.depth == 0 || !self.is_wanted(path))
                {
                    return (Vec::new(), None);
                }
                self.has_visited.store(true, Ordering::Relaxed);
                (Vec::new(), visit(as_path(path), entry.kind))
            });
        };
        on_every_core(usize::MAX, &work);
        queue.results()
    }

    /// Whether a folder was named that has nothing but ignored files, which must then be the ones that are meant.
    pub fn has_only_ignored(&self) -> bool {
        self.root != self.workspace
            && self.glob.is_none()
            && self.left_out.ignored.load(Ordering::Relaxed) > 0
            && !self.has_visited.load(Ordering::Relaxed)
    }

    fn first_entry(&self) -> Option<(Vec<u8>, Entry)> {
        let bare = &self.root[..(self.root.len() - 1).max(1)];
        let Ok(metadata) = fs::metadata(as_path(bare)) else {
            count(&self.left_out.unreadable);
            return None;
        };
        let kind = metadata.file_type();
        let path = if kind.is_dir() { &self.root } else { bare };
        if !self.options.only_hidden && folders_to(path).chain([path]).any(|part| self.is_hidden(part)) {
            count(&self.left_out.hidden);
            return None;
        }
        let scope = (kind.is_dir() && !self.options.ignored)
            .then(|| Scope::above(path, &self.workspace, &self.left_out.oversized_rules));
        Some((path.to_vec(), Entry { kind, depth: 0, scope }))
    }

    /// What is to be visited in a folder. `None` if it is empty or cannot be read.
    fn entries(&self, folder: &[u8], entry: &Entry) -> Option<Vec<(Vec<u8>, Entry)>> {
        let Ok(listed) = list(as_path(folder)) else {
            count(&self.left_out.unreadable);
            return None;
        };
        if listed.is_empty() {
            return None;
        }
        let has = |wanted: &str| listed.iter().any(|(name, _)| name == wanted);
        let oversized = &self.left_out.oversized_rules;
        let scope =
            entry.scope.as_ref().map(|scope| scope.enter(folder, has(".git"), has(".gitignore"), oversized));
        let mut entries = Vec::new();
        for (name, kind) in listed {
            let path = [folder, name.as_bytes(), if kind.is_dir() { b"/" } else { b"" }].concat();
            if name == ".git" || self.cancel.is_cancelled() || !(kind.is_dir() || self.is_wanted(&path)) {
                continue;
            }
            let admitted = scope.as_ref().and_then(|scope| scope.admit(&path));
            if scope.is_some() && admitted.is_none() {
                count(&self.left_out.ignored);
            } else if !self.options.only_hidden && self.is_hidden(&path) {
                count(&self.left_out.hidden);
            } else if !self.options.only_hidden || kind.is_dir() || self.is_hidden(&path) {
                entries.push((path, Entry { kind, depth: entry.depth + 1, scope: admitted }));
            }
        }
        Some(entries)
    }

    /// Models write a glob from the root of the walk, from the workspace, or in full.
    fn is_wanted(&self, path: &[u8]) -> bool {
        let Some(glob) = &self.glob else { return true };
        let mut spellings =
            [&self.root[..], &self.workspace, b"/"].into_iter().filter_map(|base| path.strip_prefix(base));
        if self.options.glob.as_ref().is_some_and(|glob| glob.starts_with('!')) {
            spellings.all(|path| glob.judge(path) == Some(true))
        } else {
            spellings.any(|path| glob.judge(path) == Some(true))
        }
    }

    fn is_hidden(&self, path: &[u8]) -> bool {
        self.hidden.judge(&path[1..]) == Some(true)
    }
}

impl LeftOut {
    /// A line for the model, or nothing. After an early stop the counts would be a matter of chance.
    pub fn note(&self, is_complete: bool) -> String {
        let kinds = [
            (&self.hidden, "path", " hidden by a permission rule"),
            (&self.ignored, "git-ignored path", " (give one as path to look there)"),
            (&self.binary, "binary file", ""),
            (&self.special, "link or special file", ""),
            (&self.unreadable, "unreadable path", ""),
            (&self.oversized_rules, "ignore file", &ignore::limits()),
        ];
        let told = if is_complete { &kinds[..] } else { &kinds[..1] };
        let mut parts = Vec::new();
        for (number, noun, rest) in told {
            let number = number.load(Ordering::Relaxed);
            if number > 0 {
                parts.push(counted(number, noun) + rest);
            }
        }
        if parts.is_empty() { String::new() } else { format!("\n[Left out: {}.]", parts.join(", ")) }
    }
}

/// Runs `work` on up to `most` threads at once, this one included.
pub(super) fn on_every_core(most: usize, work: &(dyn Fn() + Sync)) {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    thread::scope(|threads| {
        for _ in 1..most.min(*CORES).min(MAX_THREADS) {
            // With fewer threads it only takes longer.
            _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(threads, work);
        }
        work();
    });
}

pub(super) fn count(number: &AtomicUsize) {
    number.fetch_add(1, Ordering::Relaxed);
}

fn list(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    let mut listed = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        listed.push((entry.file_name(), entry.file_type()?));
    }
    Ok(listed)
}

pub(super) fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub(super) fn folder_path(path: &Path) -> Vec<u8> {
    path.join("").as_os_str().as_bytes().to_vec()
}

/// Each folder on the way to `path`, from `/` down, and itself if it is one.
pub(super) fn folders_to(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    memchr::memchr_iter(b'/', path).map(|slash| &path[..=slash])
}

#[cfg(test)]
mod tests;
