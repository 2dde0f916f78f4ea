//! The file or folder that a call names, and what to say when it is not what the call needs.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::spelling::distance;
use super::{Context, Outcome};
use crate::os::paths;

/// How much of a folder is looked through for a similar name.
const MAX_CANDIDATES: usize = 5000;
const MAX_SLIPS: usize = 3;

pub struct Target {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    pub workspace: PathBuf,
    /// The path as it is shown.
    pub name: String,
}

impl Target {
    pub fn new(path: &str, context: &Context) -> Self {
        let workspace = paths::real(&context.workspace);
        let path = paths::resolve(&workspace, path);
        Self { name: shown(&path, &workspace), path, workspace }
    }

    pub fn metadata(&self) -> Outcome<Metadata> {
        fs::metadata(&self.path).map_err(|error| self.unreadable(&error))
    }

    /// Opens a regular file. Opening anything else could block for good.
    pub fn open(&self) -> Outcome<File> {
        let kind = match self.metadata()?.file_type() {
            kind if kind.is_file() => return File::open(&self.path).map_err(|error| self.unreadable(&error)),
            kind if kind.is_dir() => "a directory (list_dir shows what is in it)",
            kind if kind.is_fifo() => "a named pipe",
            kind if kind.is_socket() => "a socket",
            _ => "a device",
        };
        Err(format!("{} is not a regular file but {kind}.", self.name))
    }

    pub fn unreadable(&self, error: &io::Error) -> String {
        if error.kind() != ErrorKind::NotFound {
            return format!("Cannot read {}: {error}.", self.name);
        }
        let hint = self
            .near_path()
            .map(|near| format!(" Did you mean {}?", describe(&shown(&near, &self.workspace))));
        format!("{} was not found: it does not exist.{}", self.name, hint.unwrap_or_default())
    }

    /// The same path with each missing part replaced by the most similar one that exists.
    fn near_path(&self) -> Option<PathBuf> {
        let mut near = PathBuf::new();
        for part in &self.path {
            if near.join(part).symlink_metadata().is_ok() {
                near.push(part);
            } else {
                near.push(most_similar(&near, part)?);
            }
        }
        if near == self.path { None } else { Some(near) }
    }
}

/// The name in `folder` that is most like `missing`, if one is close.
fn most_similar(folder: &Path, missing: &OsStr) -> Option<OsString> {
    let wanted = likeness(&missing.to_string_lossy());
    let names = fs::read_dir(folder).ok()?.flatten().take(MAX_CANDIDATES).map(|entry| entry.file_name());
    let (edits, name) =
        names.map(|name| (distance(&wanted, &likeness(&name.to_string_lossy())), name)).min()?;
    (edits <= (wanted.chars().count() / 4).min(MAX_SLIPS)).then_some(name)
}

/// Relative to the workspace when it is inside, and always on one line.
pub fn shown(path: &Path, workspace: &Path) -> String {
    let text = path.strip_prefix(workspace).unwrap_or(path).components().as_path().to_string_lossy();
    match &*text {
        "" => ".".into(),
        text if text.contains(char::is_control) => format!("{text:?}"),
        text => text.into(),
    }
}

/// Points out characters that cannot be told from others by looking.
fn describe(name: &str) -> String {
    match name.chars().find(|&letter| (letter.is_whitespace() && letter != ' ') || is_accent(letter)) {
        Some(odd) => format!("\"{name}\" (it has the character U+{:04X})", u32::from(odd)),
        None => format!("\"{name}\""),
    }
}

fn is_accent(letter: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&letter)
}

fn likeness(name: &str) -> String {
    let letters = name.chars().filter(|&letter| !is_accent(letter)).flat_map(char::to_lowercase);
    letters.map(|letter| if letter.is_whitespace() { ' ' } else { letter }).collect()
}
