//! Changes to several files that can be taken back together.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::{Scratch, replace};

#[derive(Default)]
pub struct Batch {
    done: Vec<Step>,
}

enum Step {
    /// With the folders that were made for it, innermost first.
    Created(PathBuf, Vec<PathBuf>),
    Replaced(PathBuf, Vec<u8>),
    /// The file has another name until the batch is committed.
    Removed(PathBuf, Scratch),
}

impl Batch {
    /// `new_mode` is for a file that is created.
    pub fn write(&mut self, path: &Path, bytes: &[u8], new_mode: Option<u32>) -> io::Result<()> {
        if path.exists() {
            let old = fs::read(path)?;
            replace(path, bytes, None)?;
            self.done.push(Step::Replaced(path.into(), old));
            return Ok(());
        }
        let folders = path.ancestors().skip(1).take_while(|folder| !folder.exists()).map(PathBuf::from);
        // A failed write may have made the folders.
        self.done.push(Step::Created(path.into(), folders.collect()));
        replace(path, bytes, new_mode)
    }

    pub fn remove(&mut self, path: &Path) -> io::Result<()> {
        let aside = Scratch::new(path.parent().ok_or(io::ErrorKind::IsADirectory)?, ".backup", 0o600)?;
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
            outcome = outcome.and(step.take_back());
        }
        outcome
    }
}

impl Step {
    fn take_back(self) -> io::Result<()> {
        match self {
            Self::Created(path, folders) => {
                if path.is_file() {
                    fs::remove_file(path)?;
                }
                folders.iter().filter(|folder| folder.is_dir()).try_for_each(fs::remove_dir)
            }
            Self::Replaced(path, old) => replace(&path, &old, None),
            Self::Removed(path, mut aside) => {
                aside.keep = true;
                fs::rename(&aside.path, path)
            }
        }
    }
}
