//! What the file system says of a file, which changes whenever the file does.

use std::fs::Metadata;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nix::fcntl::AtFlags;
use nix::sys::stat::{SFlag, fstatat};

const NANOSECONDS: u64 = 1_000_000_000;
/// The clock that stamps files lags, by up to a tick of the kernel's timer.
const FINE_TICK: u64 = 11_000_000;
/// On file systems that store whole seconds, or only even ones.
const COARSE_TICK: u64 = 2 * NANOSECONDS;

/// Times are nanoseconds since 1970.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    pub modified: u64,
    pub changed: u64,
    pub mode: u64,
}

#[derive(PartialEq)]
pub enum Kind {
    File,
    Folder,
    Link,
    Other,
}

impl Stamp {
    pub fn of(about: &Metadata) -> Self {
        Self {
            inode: about.ino(),
            size: about.size(),
            modified: time(about.mtime(), about.mtime_nsec()),
            changed: time(about.ctime(), about.ctime_nsec()),
            mode: about.mode().into(),
        }
    }

    /// A quick look, which does not follow a link. On a 32-bit system it says no for a file of over 2 GiB.
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    pub fn is_still_that_of(&self, folder: impl AsFd, name: &[u8]) -> bool {
        fstatat(folder, name, AtFlags::AT_SYMLINK_NOFOLLOW).is_ok_and(|stat| {
            let modified = time(stat.st_mtime as i64, stat.st_mtime_nsec as i64);
            let changed = time(stat.st_ctime as i64, stat.st_ctime_nsec as i64);
            self.numbers()
                == [stat.st_ino as u64, stat.st_size as u64, modified, changed, stat.st_mode as u64]
        })
    }

    pub fn kind(&self) -> Kind {
        match SFlag::from_bits_truncate(self.mode as libc::mode_t) & SFlag::S_IFMT {
            SFlag::S_IFREG => Kind::File,
            SFlag::S_IFDIR => Kind::Folder,
            SFlag::S_IFLNK => Kind::Link,
            _ => Kind::Other,
        }
    }

    /// What a rename leaves as it was. The inode alone is soon used again.
    pub fn identity(&self) -> (u64, u64) {
        (self.inode, self.modified)
    }

    /// For how long from `now` another change could still get this same stamp.
    pub fn unsure_for(&self, now: u64) -> Duration {
        let tick = if self.changed.is_multiple_of(NANOSECONDS) { COARSE_TICK } else { FINE_TICK };
        // A time far ahead comes from another machine's clock, and no wait would help.
        let wait = self.changed.saturating_add(tick).checked_sub(now).filter(|wait| *wait <= 2 * tick);
        Duration::from_nanos(wait.unwrap_or(0))
    }

    /// In the form of git's index.
    pub fn as_git_has_it(&self) -> [u32; 6] {
        let (changed, modified) = (self.changed, self.modified);
        let times =
            [changed / NANOSECONDS, changed % NANOSECONDS, modified / NANOSECONDS, modified % NANOSECONDS];
        [times[0], times[1], times[2], times[3], self.inode, self.size].map(|number| number as u32)
    }

    pub fn numbers(&self) -> [u64; 5] {
        [self.inode, self.size, self.modified, self.changed, self.mode]
    }

    pub fn from_numbers([inode, size, modified, changed, mode]: [u64; 5]) -> Self {
        Self { inode, size, modified, changed, mode }
    }
}

pub fn time(seconds: i64, nanoseconds: i64) -> u64 {
    (seconds as u64).wrapping_mul(NANOSECONDS).wrapping_add(nanoseconds as u64)
}

pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64
}
