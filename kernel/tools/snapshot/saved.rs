//! The snapshot on disk, from which a process that was killed in mid-command can be made up for.
//!
//! The file is a heading, and then folders. One that has changed is appended again, and the last counts. A number is
//! eight bytes, little-endian, and bytes follow their count.

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions};
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Write};
use std::os::unix::fs::OpenOptionsExt;

use super::{Content, Entry, Folder, Kind, Snapshot, Stamp};
use crate::os::memory;

const HEADING: &[u8] = b"moonlet snapshot 1";
const MAX_BYTES: u64 = 64 << 10;

impl Snapshot {
    pub(super) fn save(&mut self) -> io::Result<()> {
        let file = OpenOptions::new().append(true).create(true).mode(0o600).open(&self.options.file)?;
        let length = file.metadata()?.len();
        let written = self.write(&mut BufWriter::with_capacity(MAX_BYTES as usize, &file), length == 0);
        written.inspect_err(|_| _ = file.set_len(length))?;
        self.folders.values_mut().for_each(|folder| folder.is_saved = true);
        Ok(())
    }

    fn write(&self, file: &mut BufWriter<&File>, is_new: bool) -> io::Result<()> {
        if is_new {
            write_bytes(file, HEADING)?;
        }
        for (path, folder) in self.folders.iter().filter(|(_, folder)| !folder.is_saved) {
            write_bytes(file, path)?;
            write_numbers(file, &[folder.repository, folder.entries.len() as u64])?;
            for entry in &folder.entries {
                let (kind, bytes): (u64, &[u8]) = match &entry.content {
                    Content::Missing => (0, b""),
                    Content::Ignored => (1, b""),
                    Content::Copy => (2, b""),
                    Content::Blob(id) => (3, id),
                    Content::Target(target) => (4, target),
                };
                write_bytes(file, &entry.name)?;
                write_numbers(file, &entry.stamp.numbers())?;
                write_numbers(file, &[kind])?;
                write_bytes(file, bytes)?;
            }
        }
        file.flush()
    }

    pub(super) fn load(&mut self) -> io::Result<()> {
        let mut file = BufReader::new(File::open(&self.options.file)?);
        memory::require(2 * file.get_ref().metadata()?.len() as usize)?;
        if *read_bytes(&mut file)? != *HEADING {
            return Err(ErrorKind::InvalidData.into());
        }
        let mut all = BTreeMap::new();
        // A kill may have cut the last one short.
        while let Ok((path, folder)) =
            read_bytes(&mut file).and_then(|path| Ok((path, read_folder(&mut file)?)))
        {
            all.insert(path.into_vec(), folder);
        }
        // One that its parent no longer lists was removed.
        let mut waiting = vec![self.root.clone()];
        while let Some(path) = waiting.pop() {
            let Some(folder) = all.remove(&path) else { continue };
            let inner = folder.entries.iter().filter(|entry| entry.stamp.kind() == Kind::Folder);
            let inner = inner.filter(|entry| entry.content != Content::Ignored);
            waiting.extend(inner.map(|entry| [&path, &*entry.name, b"/"].concat()));
            self.folders.insert(path, folder);
        }
        if self.folders.is_empty() { Err(ErrorKind::InvalidData.into()) } else { Ok(()) }
    }
}

fn read_folder(file: &mut BufReader<File>) -> io::Result<Folder> {
    let [repository, count] = read_numbers(file)?;
    let mut entries = Vec::new();
    for _ in 0..count {
        let (name, stamp) = (read_bytes(file)?, Stamp::from_numbers(read_numbers(file)?));
        let content = match (read_numbers(file)?, read_bytes(file)?) {
            ([1], _) => Content::Ignored,
            ([2], _) => Content::Copy,
            ([3], id) => Content::Blob(id),
            ([4], target) => Content::Target(target),
            _ => Content::Missing,
        };
        entries.push(Entry { name, stamp, content });
    }
    Ok(Folder { entries, repository, is_saved: true, ..Folder::default() })
}

fn write_numbers(file: &mut BufWriter<&File>, numbers: &[u64]) -> io::Result<()> {
    numbers.iter().try_for_each(|number| file.write_all(&number.to_le_bytes()))
}

fn write_bytes(file: &mut BufWriter<&File>, bytes: &[u8]) -> io::Result<()> {
    write_numbers(file, &[bytes.len() as u64]).and_then(|()| file.write_all(bytes))
}

fn read_numbers<const N: usize>(file: &mut BufReader<File>) -> io::Result<[u64; N]> {
    let mut bytes = [[0; 8]; N];
    file.read_exact(bytes.as_flattened_mut()).map(|()| bytes.map(u64::from_le_bytes))
}

fn read_bytes(file: &mut BufReader<File>) -> io::Result<Box<[u8]>> {
    let [length] = read_numbers(file)?;
    let mut bytes = vec![0; length.min(MAX_BYTES) as usize];
    file.read_exact(&mut bytes).map(|()| bytes.into())
}
