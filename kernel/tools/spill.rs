//! Output that is too long for the model: it gets the head and the tail, and a file gets the whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::agent::clip;
use crate::os::files;

const MAX_FILE: u64 = 16 << 20;
const MAX_FOLDER: u64 = 256 << 20;
const MAX_FILES: usize = 1000;
const PREFIX: &str = "output-";

/// The folder for such files. It is created on first use.
#[derive(Clone, Debug)]
pub struct Spill(Arc<Path>);

impl Spill {
    pub fn new(folder: PathBuf) -> Self {
        Self(folder.into())
    }

    /// `text` if it fits in `limit` bytes, or else its head and tail with the path of the whole. Mask it first.
    pub fn cap(&self, text: String, limit: usize) -> String {
        if text.len() <= limit {
            return text;
        }
        let mut capture = Capture::new(self, limit);
        capture.push(text.as_bytes());
        capture.finish(limit)
    }

    fn create(&self) -> io::Result<(File, PathBuf)> {
        files::create_private_dir(&self.0)?;
        self.make_room()?;
        files::create_unique(&self.0, PREFIX, ".txt", 0o600)
    }

    /// Removes the oldest files until a full new one fits.
    fn make_room(&self) -> io::Result<()> {
        let mut found = Vec::new();
        for entry in fs::read_dir(&self.0)?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX)
                && let Ok(about) = entry.metadata()
                && let Ok(modified) = about.modified()
            {
                found.push((modified, about.len(), entry.path()));
            }
        }
        found.sort_unstable();
        let mut total = MAX_FILE;
        for (newer, (_, size, path)) in found.iter().rev().enumerate() {
            total += size;
            if total > MAX_FOLDER || newer + 1 >= MAX_FILES {
                // Another process may have been quicker.
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// Takes in a stream of any length in fixed memory.
pub struct Capture<'a> {
    spill: &'a Spill,
    limit: usize,
    head: Vec<u8>,
    /// The latest of what came after the head.
    tail: Vec<u8>,
    total: u64,
    /// Once the head has overflowed.
    file: Option<io::Result<(File, PathBuf)>>,
}

impl<'a> Capture<'a> {
    pub fn new(spill: &'a Spill, limit: usize) -> Self {
        Self { spill, limit, head: Vec::new(), tail: Vec::new(), total: 0, file: None }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(self.limit - self.head.len()));
        self.head.extend_from_slice(head);
        self.total += head.len() as u64;
        if rest.is_empty() {
            return;
        }
        self.save(&rest[..rest.len().min(MAX_FILE.saturating_sub(self.total) as usize)]);
        self.total += rest.len() as u64;
        if self.tail.len() > 2 * self.limit {
            self.tail.drain(..self.tail.len() - self.limit);
        }
        if rest.len() >= self.limit {
            self.tail.clear();
        }
        self.tail.extend_from_slice(&rest[rest.len().saturating_sub(self.limit)..]);
    }

    /// The text, in at most `limit` bytes. That may be less than was planned for at the start.
    pub fn finish(mut self, limit: usize) -> String {
        let head = String::from_utf8_lossy(&self.head).into_owned();
        if self.file.is_none() && head.len() <= limit {
            return head;
        }
        self.save(b"");
        let kept = match &self.file {
            Some(Ok((_, path))) if self.total <= MAX_FILE => format!("All of it is in {}", path.display()),
            Some(Ok((_, path))) => format!("The first {} MiB are in {}", MAX_FILE >> 20, path.display()),
            Some(Err(error)) => format!("It could not be saved in {}: {error}", self.spill.0.display()),
            None => unreachable!("`save` has opened the file"),
        };
        let note =
            format!("\n[Output truncated: the middle of its {} bytes is left out. {kept} ]\n", self.total);
        let room = limit.saturating_sub(note.len());
        // A tail that is shorter than the head follows straight on from it.
        let end = if self.tail.len() < self.limit { [self.head, self.tail].concat() } else { self.tail };
        let end = String::from_utf8_lossy(&end);
        let head = clip(&head, room / 2);
        let (_, tail) = end.split_at(end.ceil_char_boundary(end.len().saturating_sub(room / 2)));
        // Whole lines, unless that would cost most of the room.
        let head =
            head.rsplit_once('\n').map(|cut| cut.0).filter(|whole| whole.len() > room / 4).unwrap_or(head);
        let tail =
            tail.split_once('\n').map(|cut| cut.1).filter(|whole| whole.len() > room / 4).unwrap_or(tail);
        [head, clip(&note, limit), tail].concat()
    }

    fn save(&mut self, bytes: &[u8]) {
        let opened = self.file.get_or_insert_with(|| {
            let (mut file, path) = self.spill.create()?;
            file.write_all(&self.head).map(|()| (file, path))
        });
        if let Ok((file, path)) = opened
            && let Err(error) = file.write_all(bytes)
        {
            // The disk is full, most likely, and half a file is of use to nobody.
            _ = fs::remove_file(path);
            *opened = Err(error);
        }
    }
}
