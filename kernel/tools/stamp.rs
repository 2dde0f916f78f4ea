//! Telling whether a file has changed since the agent saw it.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

/// Up to this size a stamp follows the content. Times miss a change within one tick, and take `touch` for one.
const MAX_HASHED: u64 = 8 << 20;

/// The stamp of content that is at hand, unless it is too large to have one of its own.
pub fn of_bytes(bytes: &[u8]) -> Option<String> {
    (bytes.len() as u64 <= MAX_HASHED).then(|| {
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes);
        format!("{:016x}", hasher.finish())
    })
}

pub fn of_file(file: &File) -> io::Result<String> {
    let about = file.metadata()?;
    if about.len() > MAX_HASHED {
        return Ok(format!("{}-{}-{}.{}", about.ino(), about.len(), about.ctime(), about.ctime_nsec()));
    }
    let mut hasher = DefaultHasher::new();
    let mut buffer = [0; 16 << 10];
    let mut done = 0;
    while done < about.len() {
        let count = file.read_at(&mut buffer, done)?;
        if count == 0 {
            break;
        }
        hasher.write(&buffer[..count]);
        done += count as u64;
    }
    Ok(format!("{:016x}", hasher.finish()))
}
