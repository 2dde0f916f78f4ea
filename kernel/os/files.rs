//! Writing a file so that it is wholly old or wholly new, and the same in all but its content.

mod append;
mod batch;
mod hold;
mod lock;
mod xattrs;

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Seek};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, process};

use nix::unistd::{AccessFlags, access};

use super::paths;
pub use append::append;
pub use batch::Batch;
pub use hold::Hold;
pub use lock::Lock;

/// Writes a file's new content from its start. It may be asked to do so twice.
pub type Content<'a> = &'a dyn Fn(&mut File) -> io::Result<()>;

pub fn open_regular(path: &Path) -> io::Result<File> {
    // Without this flag, opening a named pipe would block.
    let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("not a regular file")) }
}

/// The content of `source`, which is never held in memory.
pub fn content_of(source: &File) -> impl Fn(&mut File) -> io::Result<()> {
    move |file| {
        let mut source = source;
        source.rewind()?;
        io::copy(&mut source, file).map(drop)
    }
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn create_folder(path: &Path, private: bool) -> io::Result<()> {
    if private { create_private_dir(path) } else { fs::create_dir_all(path) }
}

/// Creates a file under a name that nothing in `folder` has.
pub fn create_unique(folder: &Path, prefix: &str, suffix: &str, mode: u32) -> io::Result<(File, PathBuf)> {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    loop {
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        let path = folder.join(format!("{prefix}{}-{number}{suffix}", process::id()));
        match OpenOptions::new().read(true).write(true).create_new(true).mode(mode).open(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            result => return Ok((result?, path)),
        }
    }
}

/// Gives `path` this content, creating it and its folders if need be. `new_mode` is for a file that is created.
pub fn replace(path: &Path, content: Content, new_mode: Option<u32>) -> io::Result<()> {
    let path = paths::real(path);
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    let old = match fs::metadata(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return create(&path, folder, content, new_mode),
        result => result?,
    };
    if !old.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // A rename asks only the folder, and would go over a file that was made read-only.
    access(&path, AccessFlags::W_OK)?;
    if old.nlink() == 1 && swap(&path, folder, content, &old)? {
        return Ok(());
    }
    overwrite(&path, folder, content)
}

fn create(path: &Path, folder: &Path, content: Content, mode: Option<u32>) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut draft = Scratch::new(folder, ".tmp", mode.unwrap_or(0o666))?;
    content(&mut draft.file)?;
    if let Some(mode) = mode {
        draft.file.set_permissions(Permissions::from_mode(mode))?;
    }
    draft.file.sync_all()?;
    fs::rename(&draft.path, path)
}

/// Renames a finished twin over the file. False where no true twin can be put there: the folder is
/// read-only, the owner is someone else, or the file is a mount point.
fn swap(path: &Path, folder: &Path, content: Content, old: &Metadata) -> io::Result<bool> {
    let mut draft = match Scratch::new(folder, ".tmp", 0o600) {
        Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
            return Ok(false);
        }
        result => result?,
    };
    content(&mut draft.file)?;
    if copy_attributes(path, old, &draft.file).is_err() {
        return Ok(false);
    }
    draft.file.sync_all()?;
    Ok(fs::rename(&draft.path, path).is_ok())
}

fn copy_attributes(path: &Path, old: &Metadata, twin: &File) -> io::Result<()> {
    // A change of owner clears the set-id bits, so the mode comes last.
    fchown(twin, Some(old.uid()), Some(old.gid()))?;
    xattrs::copy(&File::open(path)?, twin)?;
    twin.set_permissions(old.permissions())
}

/// Writes in place. The old content is on disk under another name until the new is.
fn overwrite(path: &Path, folder: &Path, content: Content) -> io::Result<()> {
    let mut file = OpenOptions::new().read(true).write(true).open(path)?;
    let mut backup = Scratch::for_backup(folder)?;
    content_of(&file)(&mut backup.file)?;
    backup.file.sync_all()?;
    let Err(error) = fill(&mut file, content) else { return Ok(()) };
    if fill(&mut file, &content_of(&backup.file)).is_ok() {
        return Err(error);
    }
    backup.keep = true;
    Err(io::Error::new(error.kind(), format!("{error}; its old content is in {}", backup.path.display())))
}

fn fill(file: &mut File, content: Content) -> io::Result<()> {
    file.rewind()?;
    content(file)?;
    let length = file.stream_position()?;
    file.set_len(length)?;
    file.sync_all()
}

/// A working file that leaves nothing behind.
struct Scratch {
    file: File,
    path: PathBuf,
    keep: bool,
}

impl Scratch {
    fn new(folder: &Path, suffix: &str, mode: u32) -> io::Result<Self> {
        let (file, path) = create_unique(folder, ".moonlet-", suffix, mode)?;
        Ok(Self { file, path, keep: false })
    }

    fn for_backup(folder: &Path) -> io::Result<Self> {
        Self::new(folder, ".backup", 0o600).or_else(|_| Self::new(&env::temp_dir(), ".backup", 0o600))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.keep {
            // After a rename there is nothing left to remove.
            _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::symlink;

    use super::*;

    fn write(path: &Path, bytes: &[u8], new_mode: Option<u32>) -> io::Result<()> {
        replace(path, &|file| file.write_all(bytes), new_mode)
    }

    #[test]
    fn a_new_file_gets_its_folders_and_mode() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a/b/key");
        write(&path, b"one", Some(0o600)).unwrap();
        write(&path, b"two", Some(0o644)).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"two");
        assert_eq!(fs::metadata(&path).unwrap().mode() & 0o7777, 0o600);
        assert_eq!(fs::read_dir(folder.path().join("a/b")).unwrap().count(), 1);
    }

    #[test]
    fn links_of_both_kinds_survive() {
        let folder = tempfile::tempdir().unwrap();
        let [file, hard, soft] = ["file", "hard", "soft"].map(|name| folder.path().join(name));
        fs::write(&file, "a longer text").unwrap();
        fs::hard_link(&file, &hard).unwrap();
        symlink("file", &soft).unwrap();
        write(&soft, b"short", None).unwrap();
        assert_eq!(fs::read(&hard).unwrap(), b"short");
        assert!(soft.is_symlink());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }

    #[test]
    fn extended_attributes_survive_a_rename() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        if xattrs::set(&File::create(&path).unwrap(), c"user.note", b"kept").is_err() {
            return eprintln!("skipped: this file system has no extended attributes");
        }
        let before = fs::metadata(&path).unwrap().ino();
        write(&path, b"new", None).unwrap();
        assert_ne!(fs::metadata(&path).unwrap().ino(), before);
        assert_eq!(xattrs::get(&File::open(&path).unwrap(), c"user.note").unwrap(), b"kept");
    }
}
