//! An append-only file of lines, held by one process at a time, that never keeps half a line.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::{files, memory};

const BLOCK: u64 = 64 * 1024;
/// A longer line is damage, and is read in pieces so that it can't exhaust memory.
const MAX_LINE: u64 = 128 * 1024 * 1024;

pub struct Journal {
    path: PathBuf,
    /// `None` until the first flush, so that a session in which nothing was said leaves no file.
    file: Option<File>,
    /// Where the next line goes.
    end: u64,
    /// Whether the bytes past `end` are the remains of a failed write.
    torn: bool,
    unwritten: Vec<u8>,
    unsynced: bool,
    folder_synced: bool,
}

impl Journal {
    pub fn create(path: PathBuf) -> Self {
        Self {
            path,
            file: None,
            end: 0,
            torn: false,
            unwritten: Vec::new(),
            unsynced: false,
            folder_synced: false,
        }
    }

    pub fn open(path: PathBuf) -> io::Result<Self> {
        let file = locked(OpenOptions::new().read(true).write(true).open(&path)?)?;
        Ok(Self { end: file.metadata()?.len(), file: Some(file), folder_synced: true, ..Self::create(path) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    /// Has the next flush overwrite everything from `offset` on.
    pub fn discard_from(&mut self, offset: u64) {
        self.end = offset;
        self.torn = true;
    }

    pub fn push(&mut self, line: &str) {
        self.unwritten.extend_from_slice(line.as_bytes());
        self.unwritten.push(b'\n');
    }

    /// Writes the pushed lines. After a failure they are kept, and the next flush tries again.
    pub fn flush(&mut self) -> io::Result<()> {
        if self.unwritten.is_empty() {
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            missing => {
                if let Some(folder) = self.path.parent() {
                    files::create_private_dir(folder)?;
                }
                let created =
                    OpenOptions::new().read(true).write(true).create_new(true).mode(0o600).open(&self.path);
                missing.insert(locked(created?)?)
            }
        };
        if self.torn {
            file.set_len(self.end)?;
            self.torn = false;
        }
        if let Err(error) = file.write_all_at(&self.unwritten, self.end) {
            self.torn = file.set_len(self.end).is_err();
            return Err(error);
        }
        self.end += std::mem::take(&mut self.unwritten).len() as u64;
        self.unsynced = true;
        Ok(())
    }

    /// Makes every line so far survive a power cut.
    pub fn sync(&mut self) -> io::Result<()> {
        self.flush()?;
        let Some(file) = self.file.as_ref().filter(|_| self.unsynced) else { return Ok(()) };
        file.sync_data()?;
        self.unsynced = false;
        if let Some(folder) = self.path.parent().filter(|_| !self.folder_synced) {
            // Some file systems can't sync a folder; the file's own data is safe all the same.
            let _ = File::open(folder).and_then(|folder| folder.sync_all());
            self.folder_synced = true;
        }
        Ok(())
    }

    /// Calls `visit` with the offset and bytes of each line from `start` on, until it returns false.
    pub fn read_lines(&self, start: u64, mut visit: impl FnMut(u64, &[u8]) -> bool) -> io::Result<()> {
        let Some(mut file) = self.file.as_ref() else { return Ok(()) };
        file.seek(SeekFrom::Start(start))?;
        let mut reader = BufReader::with_capacity(BLOCK as usize, file.take(self.end.saturating_sub(start)));
        let mut offset = start;
        let mut line = Vec::new();
        loop {
            let read = reader.by_ref().take(BLOCK).read_until(b'\n', &mut line)?;
            if read > 0 && !line.ends_with(b"\n") && (line.len() as u64) < MAX_LINE {
                // The buffer grows by doubling.
                memory::require(line.len())?;
            } else if !line.is_empty() && visit(offset, &line) {
                offset += line.len() as u64;
                line.clear();
            } else {
                return Ok(());
            }
        }
    }

    /// The offset of the last line but the first that starts before `limit`, and with one of `prefixes`.
    pub fn find_last(&self, prefixes: &[&str], limit: u64) -> io::Result<Option<u64>> {
        let Some(file) = &self.file else { return Ok(None) };
        let overlap = prefixes.iter().map(|prefix| prefix.len() as u64).max().unwrap_or(0);
        let mut block_end = limit.saturating_sub(1);
        while block_end > 0 {
            let start = block_end.saturating_sub(BLOCK);
            let mut block = vec![0; ((block_end + overlap).min(self.end) - start) as usize];
            file.read_exact_at(&mut block, start)?;
            let found = memchr::memrchr_iter(b'\n', &block[..(block_end - start) as usize])
                .find(|&at| prefixes.iter().any(|prefix| block[at + 1..].starts_with(prefix.as_bytes())));
            if let Some(at) = found {
                return Ok(Some(start + at as u64 + 1));
            }
            block_end = start;
        }
        Ok(None)
    }
}

fn locked(file: File) -> io::Result<File> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(io::Error::other("it is in use by another moonlet process")),
        // A file system without locks must not make sessions unusable.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
    }
}
