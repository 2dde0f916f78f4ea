//! The file system, for scripts. The runtime makes every path absolute before it gets here.

use std::fs::{self, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use aws_lc_rs::digest;
use mlua::{BString, Function, Lua, LuaString, Table, UserData, UserDataMethods};

use super::promises::Promise;
use super::streams::Fallible;
use super::{Host, Runtime};
use crate::os::cancel::Cancel;
use crate::os::files::{self, create_folder};
use crate::os::{memory, paths};
use crate::tools::walk;

const MAX_READ: u64 = 64 * 1024 * 1024;
const DEFAULT_WALK_LIMIT: usize = 100_000;

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("home", |_, _, ()| Ok(paths::home()))?;
    runtime
        .define("current_dir", |_, _, ()| Ok(std::env::current_dir().map_err(|error| error.to_string())))?;
    runtime.define("environment", |lua, _, ()| lua.create_table_from(std::env::vars_os()))?;
    runtime.define("resolve", |_, _, (base, path): (PathBuf, PathBuf)| Ok(paths::resolve(&base, &path)))?;
    runtime.define("read", |_, _, (path, offset, limit): (PathBuf, Option<u64>, _)| {
        Ok(read(&path, offset.unwrap_or(0), limit).map(BString::from).map_err(at(&path)))
    })?;
    runtime.define("write", |_, host, (path, bytes, options): (PathBuf, LuaString, Table)| {
        let (bytes, how) = (bytes.as_bytes(), Writing::new(&options)?);
        let written = match options.get("append")? {
            true => how.append(host, &path, &bytes, options.get("sync")?),
            false => how.replace(&path, &|file| file.write_all(&bytes)),
        };
        Ok(written.map(|()| true).map_err(at(&path)))
    })?;
    runtime.define("update", update)?;
    runtime.define("copy", |_, _, (from, to, options): (PathBuf, PathBuf, Table)| {
        let how = Writing::new(&options)?;
        Ok(files::open_regular(&from)
            .map_err(at(&from))
            .and_then(|source| how.replace(&to, &files::content_of(&source)).map(|()| true).map_err(at(&to))))
    })?;
    runtime.define("hash_file", |_, _, path: PathBuf| Ok(hash(&path).map_err(at(&path))))?;
    runtime.define("try_lock", |_, _, path: PathBuf| {
        Ok(files::Lock::try_file(&path).map(|lock| lock.map(|lock| Lock(Some(lock)))).map_err(at(&path)))
    })?;
    runtime.define("stat", |lua, _, path: PathBuf| match fs::metadata(&path) {
        Ok(metadata) => describe(lua, &metadata).map(Ok),
        Err(error) => Ok(Err(at(&path)(error))),
    })?;
    runtime.define("stat_link", |lua, _, path: PathBuf| match fs::symlink_metadata(&path) {
        Ok(metadata) => {
            let stat = describe(lua, &metadata)?;
            stat.set("target", fs::read_link(&path).ok())?;
            Ok(Ok(stat))
        }
        Err(error) => Ok(Err(at(&path)(error))),
    })?;
    runtime.define("link", |_, _, (path, target, is_hard): (PathBuf, PathBuf, bool)| {
        Ok(link(&path, &target, is_hard).map(|()| true).map_err(at(&path)))
    })?;
    runtime.define("list", |_, _, (path, marks_folders): (PathBuf, bool)| {
        Ok(list(&path, marks_folders).map_err(at(&path)))
    })?;
    runtime.define("mkdir", |_, _, (path, private): (PathBuf, bool)| {
        Ok(create_folder(&path, private).map(|()| true).map_err(at(&path)))
    })?;
    runtime.define("remove", |_, _, (path, recursive): (PathBuf, bool)| {
        Ok(remove(&path, recursive).map(|()| true).map_err(at(&path)))
    })?;
    runtime.define("walk", start_walk)
}

/// Words an error as `path: cause`.
pub fn at(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| {
        let cause = error.to_string();
        format!("{}: {}", path.display(), cause.split(" (os error").next().unwrap_or_default())
    }
}

fn read(path: &Path, offset: u64, limit: Option<u64>) -> io::Result<Vec<u8>> {
    let mut file = files::open_regular(path)?;
    let metadata = file.metadata()?;
    let expected = metadata.len().saturating_sub(offset).min(limit.unwrap_or(u64::MAX));
    if expected > MAX_READ {
        return Err(io::Error::other("over the limit of 64 MiB for one read"));
    }
    // Lua makes a copy of its own.
    memory::require(2 * expected as usize)?;
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::with_capacity(expected as usize);
    file.take(limit.unwrap_or(MAX_READ)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn hash(path: &Path) -> io::Result<String> {
    let mut file = files::open_regular(path)?;
    let mut hasher = digest::Context::new(&digest::SHA256);
    let mut block = vec![0; 64 << 10];
    loop {
        match file.read(&mut block)? {
            0 => return Ok(hasher.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()),
            count => hasher.update(&block[..count]),
        }
    }
}

fn update(
    _: &Lua,
    host: &Host,
    (path, change, options): (PathBuf, Function, Table),
) -> mlua::Result<Result<bool, String>> {
    let how = Writing::new(&options)?;
    let held = how.hold(host, &path).and_then(|hold| match read(&path, 0, None) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok((hold, None)),
        old => Ok((hold, Some(BString::from(old?)))),
    });
    let (_hold, old) = match held {
        Ok(held) => held,
        Err(error) => return Ok(Err(at(&path)(error))),
    };
    let Some(new) = change.call::<Option<LuaString>>(old)? else { return Ok(Ok(true)) };
    Ok(how.replace(&path, &|file| file.write_all(&new.as_bytes())).map(|()| true).map_err(at(&path)))
}

/// The options that all ways of writing share.
struct Writing {
    private: bool,
    mode: Option<u32>,
}

impl Writing {
    fn new(options: &Table) -> mlua::Result<Self> {
        let private: bool = options.get("private")?;
        Ok(Self { private, mode: options.get::<Option<_>>("mode")?.or(private.then_some(0o600)) })
    }

    fn replace(&self, path: &Path, content: files::Content) -> io::Result<()> {
        self.create_folder_of(path)?;
        files::replace(path, content, self.mode)?;
        self.set_mode(path)
    }

    fn append(&self, host: &Host, path: &Path, bytes: &[u8], sync: bool) -> io::Result<()> {
        let _hold = self.hold(host, path)?;
        self.create_folder_of(path)?;
        files::append(path, bytes, self.mode, sync)?;
        self.set_mode(path)
    }

    /// This blocks the Lua thread, so that no other task can run, and wait, while the file is held.
    fn hold(&self, host: &Host, path: &Path) -> io::Result<files::Hold> {
        let interrupter = host.promises.interrupter();
        files::Hold::take(&[path], self.private, &|| interrupter.is_pending())
    }

    fn create_folder_of(&self, path: &Path) -> io::Result<()> {
        path.parent().map_or(Ok(()), |folder| create_folder(folder, self.private))
    }

    fn set_mode(&self, path: &Path) -> io::Result<()> {
        self.mode.map_or(Ok(()), |mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)))
    }
}

struct Lock(Option<files::Lock>);

impl UserData for Lock {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("close", |_, lock, ()| {
            lock.0.take();
            Ok(())
        });
    }
}

fn link(path: &Path, target: &Path, is_hard: bool) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    if is_hard { fs::hard_link(target, path) } else { symlink(target, path) }
}

fn describe(lua: &Lua, metadata: &Metadata) -> mlua::Result<Table> {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => "file",
        kind if kind.is_dir() => "folder",
        kind if kind.is_symlink() => "link",
        _ => "other",
    };
    let table = lua.create_table_with_capacity(0, 8)?;
    table.raw_set("kind", kind)?;
    table.raw_set("size", metadata.len())?;
    table.raw_set("mode", metadata.mode() & 0o7777)?;
    table.raw_set("inode", metadata.ino() as i64)?;
    table.raw_set("links", metadata.nlink())?;
    table.raw_set("modified", metadata.mtime() as f64 + metadata.mtime_nsec() as f64 / 1e9)?;
    table.raw_set("changed", metadata.ctime() as f64 + metadata.ctime_nsec() as f64 / 1e9)?;
    Ok(table)
}

fn list(folder: &Path, marks_folders: bool) -> io::Result<Vec<std::ffi::OsString>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let mut name = entry.file_name();
        if marks_folders && entry.file_type()?.is_dir() {
            name.push("/");
        }
        names.push(name);
    }
    names.sort();
    Ok(names)
}

/// Removes a link itself, never what it points to.
fn remove(path: &Path, recursive: bool) -> io::Result<()> {
    match fs::symlink_metadata(path)?.is_dir() {
        true if recursive => fs::remove_dir_all(path),
        true => fs::remove_dir(path),
        false => fs::remove_file(path),
    }
}

/// Globs take any bytes that are not UTF-8 for U+FFFD, in a pattern as in a path.
pub fn hidden_globs(options: &Table) -> mlua::Result<Vec<String>> {
    let globs = options.get::<Option<Vec<LuaString>>>("hidden")?;
    Ok(globs.iter().flatten().map(LuaString::to_string_lossy).collect())
}

fn start_walk(_: &Lua, host: &Host, (root, options): (PathBuf, Table)) -> mlua::Result<Promise> {
    let options = walk::Options {
        glob: options.get("glob")?,
        depth: options.get("depth")?,
        ignored: options.get("ignored")?,
        hidden: hidden_globs(&options)?,
        only_hidden: options.get("only_hidden")?,
        limit: options.get::<Option<_>>("limit")?.unwrap_or(DEFAULT_WALK_LIMIT),
    };
    let cancel = Cancel::default();
    let cancelled = cancel.clone();
    let promise = host.promises.start(move |_| {
        let listing = fs::read_dir(&root).map(|_| walk::files(&root, &options, &cancelled));
        Fallible(listing.map(|listing| (listing.files, listing.truncated)).map_err(at(&root)))
    });
    Ok(promise.on_abandon(move || cancel.cancel()))
}
