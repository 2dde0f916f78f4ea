//! Snapshots of a tree, for scripts.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mlua::{IntoLua, Lua, Table, UserData, UserDataMethods, Value};

use super::files::at;
use super::promises::Promise;
use super::streams::Fallible;
use super::text::hex;
use super::{Host, Runtime, host};
use crate::os::cancel::Cancel;
use crate::tools::snapshot::{self, Change, Content, Kind, Options};

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("snapshot", open)
}

#[derive(Clone)]
struct Snapshot(Arc<Mutex<snapshot::Snapshot>>);

impl Snapshot {
    fn lock(&self) -> MutexGuard<'_, snapshot::Snapshot> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start(&self, lua: &Lua, work: fn(&mut snapshot::Snapshot) -> io::Result<()>) -> Promise {
        let this = self.clone();
        host(lua).promises.start(move |_| {
            let mut snapshot = this.lock();
            Fallible(work(&mut snapshot).map(|()| !snapshot.is_cut).map_err(|error| error.to_string()))
        })
    }
}

impl UserData for Snapshot {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("scan", |lua, this, ()| {
            Ok(this.start(lua, |snapshot| {
                snapshot.scan(&Cancel::default());
                Ok(())
            }))
        });
        methods.add_method("keep", |lua, this, ()| Ok(this.start(lua, |it| it.keep(&Cancel::default()))));
        methods.add_method("next_change", |lua, this, ()| {
            let mut snapshot = this.lock();
            snapshot
                .next_change()
                .map(|change| describe(lua, &change, snapshot.source_of(&change)))
                .transpose()
        });
    }
}

fn open(_: &Lua, host: &Host, (root, options): (PathBuf, Table)) -> mlua::Result<Promise> {
    let options = Options {
        cache: options.get("cache")?,
        file: options.get("file")?,
        hidden: options.get("hidden")?,
        file_limit: options.get("file_limit")?,
        total_limit: options.get("total_limit")?,
        is_alone: options.get("tidy")?,
    };
    let cancel = Cancel::default();
    let cancelled = cancel.clone();
    let promise = host.promises.start(move |_| {
        let cache = options.cache.clone();
        let opened = snapshot::Snapshot::open(&root, options, &cancelled);
        Fallible(opened.map(|snapshot| Snapshot(Arc::new(snapshot.into()))).map_err(at(&cache)))
    });
    Ok(promise.on_abandon(move || cancel.cancel()))
}

fn describe(lua: &Lua, change: &Change, source: Option<PathBuf>) -> mlua::Result<Table> {
    let table = lua.create_table()?;
    let set = |key: &str, value: Value| table.set(key, value);
    let bytes = |bytes: &[u8]| lua.create_string(bytes).map(Value::String);
    set("path", bytes(&change.path)?)?;
    let kind = change.stamp.map_or("none", |stamp| match stamp.kind() {
        Kind::File => "file",
        Kind::Folder => "folder",
        Kind::Link => "link",
        Kind::Other => "other",
    });
    set("kind", bytes(kind.as_bytes())?)?;
    if let Some(stamp) = change.stamp {
        set("size", Value::Integer(stamp.size as i64))?;
        set("inode", Value::Integer(stamp.inode as i64))?;
        set("mode", Value::Integer(stamp.mode as i64 & 0o7777))?;
    }
    match &change.content {
        Content::Missing => {}
        Content::Ignored => set("was_ignored", Value::Boolean(true))?,
        Content::Copy => set("copy", source.into_lua(lua)?)?,
        Content::Target(target) => set("target", bytes(target)?)?,
        Content::Blob(id) => {
            set("blob", bytes(hex(id).as_bytes())?)?;
            set("objects", source.into_lua(lua)?)?;
        }
    }
    Ok(table)
}
