//! Which files git holds byte for byte.
//!
//! Its index says which are clean. But a filter or a rule for line ends can make a clean file differ from what git has
//! stored, so in a repository that has any, each file is hashed once.

use std::fs;
use std::io::{self, Read};
use std::path::PathBuf;

use aws_lc_rs::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256};
use memchr::memmem;

use super::{Content, Entry, Kind, Snapshot, Stamp, copies, for_each, objects, stamp};
use crate::os::cancel::Cancel;
use crate::tools::walk::as_path;
use crate::tools::walk::repository::{Repository, read_small};

/// Parts of the names of the attributes that make git convert content.
const CONVERSIONS: [&str; 6] = ["text", "eol", "crlf", "filter", "ident", "encoding"];
const CHUNK: usize = 32 << 10;

pub struct Checked {
    pub repository: u64,
    /// Holds the time before which every file that differs from git's content was found, and copied.
    marker: PathBuf,
    time: Option<u64>,
}

impl Checked {
    /// For once the copies are made.
    pub fn record(&self) {
        _ = self.time.map(|time| fs::write(&self.marker, time.to_string()));
    }
}

impl Snapshot {
    /// Gives the clean files of each repository in the tree their `Blob`. `began` is the time of the scan.
    pub(super) fn find_tracked(&mut self, began: u64, copies: &[Stamp], cancel: &Cancel) -> Vec<Checked> {
        let tops = self.folders.iter().filter(|(_, folder)| folder.entry(b".git").is_some());
        let tops = Vec::from_iter(tops.map(|(path, _)| path.clone()));
        let mut checked = Vec::new();
        for top in tops {
            let Some(repository) = Repository::open(&top) else { continue };
            let Ok(number) = objects::pin(&repository.objects, &self.options, cancel) else { continue };
            let marker = objects::folder(&self.options.cache, number).join("checked");
            let converts = self.may_convert(&top, &repository);
            let last_check =
                || fs::read_to_string(&marker).ok().and_then(|text| text.parse().ok()).unwrap_or(0);
            let trusted_before = if converts { last_check() } else { u64::MAX };
            self.match_index(&top, &repository, number, trusted_before, copies, cancel);
            checked.push(Checked { repository: number, marker, time: converts.then_some(began) });
        }
        checked
    }

    fn may_convert(&self, top: &[u8], repository: &Repository) -> bool {
        let within = self.folders.iter().filter(|(path, _)| path.starts_with(top));
        let within = within.filter(|(_, folder)| {
            folder.entry(b".gitattributes").is_some_and(|entry| entry.stamp.kind() == Kind::File)
        });
        let within = within.map(|(path, _)| as_path(path).join(".gitattributes"));
        let names_one = |file: PathBuf| match read_small(&file) {
            Some(text) => CONVERSIONS.iter().any(|name| memmem::find(&text, name.as_bytes()).is_some()),
            None => file.is_file(),
        };
        repository.may_change_line_ends
            || repository.attribute_files.iter().cloned().chain(within).any(names_one)
    }

    fn match_index(
        &mut self,
        top: &[u8],
        repository: &Repository,
        number: u64,
        trusted_before: u64,
        copies: &[Stamp],
        cancel: &Cancel,
    ) {
        let (mut unsure, mut path) = (Vec::new(), Vec::new());
        repository.each_tracked(&mut |tracked| {
            let (above, name) =
                tracked.name.split_at(memchr::memrchr(b'/', tracked.name).map_or(0, |at| at + 1));
            path.clear();
            path.extend_from_slice(top);
            path.extend_from_slice(above);
            let Some(folder) = self.folders.get_mut(&path) else { return };
            let Some(entry) = folder.position(name).map(|position| &mut folder.entries[position]) else {
                return;
            };
            let stamp = &entry.stamp;
            if entry.content != Content::Missing
                || stamp.kind() != Kind::File
                || stamp.size > self.options.file_limit
                || ![0, number].contains(&folder.repository)
                || copies.binary_search(stamp).is_ok()
            {
                return;
            }
            // A change in the tick in which git wrote its index may have left the stamp as it was.
            let is_clean = stamp.as_git_has_it() == tracked.stat
                && stamp.changed < trusted_before.min(stamp::time(tracked.written.0, tracked.written.1));
            if !is_clean {
                unsure.push(*stamp);
            }
            entry.content = Content::Blob(tracked.id.into());
            folder.repository = number;
        });
        unsure.sort_unstable();
        let mut due = Vec::new();
        for (path, folder) in self.folders.iter_mut().filter(|(_, folder)| folder.repository == number) {
            let entries =
                folder.entries.iter_mut().filter(|entry| unsure.binary_search(&entry.stamp).is_ok());
            due.extend(entries.map(|entry| (path, entry)));
        }
        for_each(&mut due, cancel, &|(folder, entry)| {
            if !is_as_in_git(folder, entry).unwrap_or(false) {
                entry.content = Content::Missing;
            }
        });
    }
}

fn is_as_in_git(folder: &[u8], entry: &Entry) -> io::Result<bool> {
    let Content::Blob(id) = &entry.content else { return Ok(false) };
    let mut hash =
        Context::new(if id.len() == SHA256.output_len() { &SHA256 } else { &SHA1_FOR_LEGACY_USE_ONLY });
    hash.update(format!("blob {}\0", entry.stamp.size).as_bytes());
    let file = copies::open(&[folder, &entry.name].concat())?;
    let (mut rest, mut chunk) = ((&file).take(entry.stamp.size), [0; CHUNK]);
    while let length @ 1.. = rest.read(&mut chunk)? {
        hash.update(&chunk[..length]);
    }
    copies::require_unchanged(&file, &entry.stamp)?;
    Ok(hash.finish().as_ref() == &**id)
}
