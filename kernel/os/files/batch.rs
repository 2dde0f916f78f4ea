//! Changes to several files that can be taken back together. The folders that they need are a `Hold`'s business.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Content, Scratch, replace};

#[derive(Default)]
pub struct Batch {
    done: Vec<Step>,
    /// What the replaced files held, one after the other. They may be too large to keep in memory.
    backup: Option<Scratch>,
}

enum Step {
    Created(PathBuf),
    /// With its place in the backup.
    Replaced(PathBuf, Range<u64>),
    /// The file has another name until the batch is committed.
    Removed(PathBuf, Scratch),
}

impl Batch {
    /// `new_mode` is for a file that is created.
    pub fn write(&mut self, path: &Path, content: Content, new_mode: Option<u32>) -> io::Result<()> {
        let step = match path.exists() {
            true => Step::Replaced(path.into(), self.back_up(path)?),
            false => Step::Created(path.into()),
        };
        replace(path, content, new_mode)?;
        self.done.push(step);
        Ok(())
    }

    fn back_up(&mut self, path: &Path) -> io::Result<Range<u64>> {
        let backup = match &mut self.backup {
            Some(backup) => backup,
            missing => {
                let backup = Scratch::for_backup(path.parent().ok_or(ErrorKind::IsADirectory)?)?;
                // With no name, it is not left behind by a kill.
                fs::remove_file(&backup.path)?;
                missing.insert(backup)
            }
        };
        let start = backup.file.stream_position()?;
        Ok(start..start + io::copy(&mut File::open(path)?, &mut backup.file)?)
    }

    pub fn remove(&mut self, path: &Path) -> io::Result<()> {
        let aside = Scratch::new(path.parent().ok_or(ErrorKind::IsADirectory)?, ".backup", 0o600)?;
        fs::rename(path, &aside.path)?;
        self.done.push(Step::Removed(path.into(), aside));
        Ok(())
    }

    /// Lets go of the removed files.
    pub fn commit(self) {}

    /// Takes back all that it can, and tells of a step that it could not.
    pub fn roll_back(self) -> io::Result<()> {
        let mut outcome = Ok(());
        for step in self.done.into_iter().rev() {
            outcome = outcome.and(step.take_back(self.backup.as_ref()));
        }
        outcome
    }
}

impl Step {
    fn take_back(self, backup: Option<&Scratch>) -> io::Result<()> {
        match self {
            Self::Created(path) => fs::remove_file(path),
            Self::Replaced(path, place) => {
                let old_content = |file: &mut File| {
                    let mut backup = &backup.ok_or(ErrorKind::NotFound)?.file;
                    backup.seek(SeekFrom::Start(place.start))?;
                    io::copy(&mut backup.take(place.end - place.start), file).map(drop)
                };
                replace(&path, &old_content, None)
            }
            Self::Removed(path, mut aside) => {
                aside.keep = true;
                fs::rename(&aside.path, path)
            }
        }
    }
}
