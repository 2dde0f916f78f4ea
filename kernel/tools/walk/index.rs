//! The entries of git's index, versions 2 to 4. Git sees these files even where a rule ignores them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const MAX_NAME: u64 = 64 << 10;
/// Of memory, for the names in one file: about half a million. Version 4 can unfold a thousandfold.
const MAX_BYTES: usize = 48 << 20;
/// What a name costs besides its bytes.
const OVERHEAD: usize = 40;
/// Git knows about ten.
const MAX_EXTENSIONS: usize = 64;
/// An entry starts with times, ids and a size.
const STAT_LENGTH: usize = 40;
/// Where those of `Entry::stat` are among its ten numbers.
const STAT_FIELDS: [usize; 6] = [0, 1, 2, 3, 5, 9];
/// In an entry's flags: two more bytes of them follow.
const EXTENDED: u8 = 0x40;

/// One file, as git last saw it.
pub struct Entry<'a> {
    pub name: &'a [u8],
    /// Of its content in git's objects.
    pub id: &'a [u8],
    /// The lower 32 bits of each: `ctime` and `mtime` in seconds and nanoseconds, the inode and the size.
    pub stat: [u32; 6],
    /// When the index was written, in seconds and nanoseconds.
    pub written: (i64, i64),
}

/// Sorted. A missing, damaged or oversized index gives the names that could be read.
pub fn names(git_folder: &Path, hash_length: usize) -> Vec<Box<[u8]>> {
    let mut names = Vec::new();
    each(git_folder, hash_length, &mut |entry| names.push(entry.name.into()));
    names.sort_unstable();
    names
}

pub fn each(git_folder: &Path, hash_length: usize, visit: &mut dyn FnMut(Entry)) {
    if let Ok(shared) = read(&git_folder.join("index"), hash_length, visit) {
        _ = read(&git_folder.join(format!("sharedindex.{shared}")), hash_length, visit);
    }
}

/// Visits the entries in one file. Succeeds only for a split index, and gives the hash of its other half.
fn read(path: &Path, hash_length: usize, visit: &mut dyn FnMut(Entry)) -> io::Result<String> {
    if !path.is_file() {
        return Err(ErrorKind::NotFound.into());
    }
    let mut file = BufReader::with_capacity(32 << 10, File::open(path)?);
    let signature = take(&mut file)?;
    let version = u32::from_be_bytes(take(&mut file)?);
    if signature != *b"DIRC" || !(2..=4).contains(&version) {
        return Err(ErrorKind::InvalidData.into());
    }
    let written = file.get_ref().metadata().map(|about| (about.mtime(), about.mtime_nsec()))?;
    let (mut name, mut head) = (Vec::new(), vec![0; STAT_LENGTH + hash_length]);
    let mut bytes = 0;
    for _ in 0..u32::from_be_bytes(take(&mut file)?) {
        file.read_exact(&mut head)?;
        let [flags, _] = take(&mut file)?;
        let more_flags = if flags & EXTENDED == 0 { 0 } else { 2 };
        file.seek_relative(more_flags as i64)?;
        // Version 4 gives only what differs from the name before.
        let dropped = if version == 4 { variable_number(&mut file)? } else { name.len() };
        name.truncate(name.len().saturating_sub(dropped));
        (&mut file).take(MAX_NAME).read_until(0, &mut name)?;
        bytes += name.len() + OVERHEAD;
        if name.pop() != Some(0) || name.len() as u64 > MAX_NAME || bytes > MAX_BYTES {
            return Err(ErrorKind::InvalidData.into());
        }
        if version < 4 {
            let length = STAT_LENGTH + hash_length + 2 + more_flags + name.len() + 1;
            file.seek_relative((length.next_multiple_of(8) - length) as i64)?;
        }
        let stat = STAT_FIELDS.map(|field| u32::from_be_bytes(head.as_chunks().0[field]));
        visit(Entry { name: &name, id: &head[STAT_LENGTH..], stat, written });
    }
    for _ in 0..MAX_EXTENSIONS {
        let extension = take(&mut file)?;
        let length = u32::from_be_bytes(take(&mut file)?);
        if extension == *b"link" {
            return (0..hash_length).map(|_| take(&mut file).map(|[byte]| format!("{byte:02x}"))).collect();
        }
        file.seek_relative(length.into())?;
    }
    Err(ErrorKind::InvalidData.into())
}

fn take<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}

/// Seven bits a byte, and each byte that has a successor counts one more.
fn variable_number(file: &mut impl Read) -> io::Result<usize> {
    let mut number = 0usize;
    loop {
        let [byte] = take(file)?;
        number = number.saturating_add(usize::from(byte & 0x7f));
        if byte & 0x80 == 0 {
            return Ok(number);
        }
        number = number.saturating_add(1).saturating_mul(128);
    }
}
