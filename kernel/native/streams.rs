//! The ends of pipes and HTTP bodies, and the calls that open them. Each read or write gives a promise.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mlua::{
    BString, IntoLua, IntoLuaMulti, Lua, LuaString, MultiValue, Table, UserData, UserDataMethods,
    UserDataRef, Value,
};

use super::promises::Promise;
use super::requests::Body;
use super::{Host, Runtime, host, memory, sandbox};
use crate::os;
use crate::os::http::{Abort, Request, Response};
use crate::os::process::{Child, Spawned, Spec, Stderr, readable};

const CHUNK: usize = 32 * 1024;
/// What the threads take that wait for a child and read its output.
const CHILD_BYTES: usize = 1 << 20;

enum Reader {
    File(File),
    Other(Box<dyn Read + Send>),
}

/// Something to read from.
pub struct Source {
    /// Empty while a read is under way, and after the end.
    reader: Arc<Mutex<Option<Reader>>>,
    ended: Arc<AtomicBool>,
    /// Wakes a read that is blocked.
    abort: Option<Box<dyn Fn() + Send>>,
}

impl Source {
    fn new(reader: Reader, abort: Option<Box<dyn Fn() + Send>>) -> Self {
        Self { reader: Arc::new(Mutex::new(Some(reader))), ended: Arc::default(), abort }
    }

    pub fn from_file(file: File) -> Self {
        Self::new(Reader::File(file), None)
    }

    /// `abort` wakes a read that is blocked.
    pub fn from_reader(reader: Box<dyn Read + Send>, abort: impl Fn() + Send + 'static) -> Self {
        Self::new(Reader::Other(reader), Some(Box::new(abort)))
    }

    /// Hands a pipe over to a core tool.
    pub fn take_file(&self) -> Option<File> {
        match self.reader.lock().ok()?.take()? {
            Reader::File(file) => Some(file),
            Reader::Other(_) => None,
        }
    }

    fn read(&self, host: &Host) -> Promise {
        let (slot, ended) = (Arc::clone(&self.reader), Arc::clone(&self.ended));
        host.promises.start(move |_| {
            let Some(mut reader) = slot.lock().ok().and_then(|mut slot| slot.take()) else { return Ok(None) };
            let mut chunk = vec![0; CHUNK];
            let length = loop {
                let read = match &mut reader {
                    Reader::File(file) => match file.read(&mut chunk) {
                        // That is how a pseudo-terminal on Linux ends.
                        Err(error) if error.raw_os_error() == Some(libc::EIO) && file.is_terminal() => Ok(0),
                        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                            readable([Some(file.as_fd())], Duration::MAX)
                                .and(Err(io::ErrorKind::Interrupted.into()))
                        }
                        read => read,
                    },
                    Reader::Other(other) => other.read(&mut chunk),
                };
                match read {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    read => break read.map_err(|error| error.to_string())?,
                }
            };
            if length == 0 {
                ended.store(true, Ordering::SeqCst);
                return Ok::<_, String>(None);
            }
            if let Some(mut slot) = slot.lock().ok().filter(|_| !ended.load(Ordering::SeqCst)) {
                *slot = Some(reader);
            }
            chunk.truncate(length);
            Ok(Some(BString::from(chunk)))
        })
    }

    fn close(&self) {
        // A response that was read to its end has given its connection back for the next request.
        if !self.ended.swap(true, Ordering::SeqCst) {
            self.abort.iter().for_each(|abort| abort());
        }
        drop(self.reader.lock().map(|mut slot| slot.take()));
    }
}

impl UserData for Source {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("read", |lua, source, ()| Ok(source.read(&host(lua))));
        methods.add_method("close", |_, source, ()| {
            source.close();
            Ok(())
        });
    }
}

/// Something to write to. It closes once the writes under way are done.
pub struct Sink(Option<Arc<Mutex<dyn Write + Send>>>);

impl Sink {
    pub fn new(writer: impl Write + Send + 'static) -> Self {
        Self(Some(Arc::new(Mutex::new(writer))))
    }
}

impl UserData for Sink {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("write", |lua, sink, bytes: LuaString| {
            // The scheduler calls this too, so a refusal must come as the write's failure.
            let bytes = bytes.as_bytes();
            let copy = os::memory::require(bytes.len()).map(|()| bytes.to_vec());
            let writer = sink.0.clone();
            Ok(host(lua).promises.start(move |_| {
                let mut writer =
                    writer.as_ref().and_then(|writer| writer.lock().ok()).ok_or("the stream is closed")?;
                copy.and_then(|bytes| writer.write_all(&bytes))
                    .map(|()| true)
                    .map_err(|error| error.to_string())
            }))
        });
        methods.add_method_mut("close", |_, sink, ()| {
            sink.0 = None;
            Ok(())
        });
    }
}

/// Several values for a script, or `nil, message`.
pub struct Fallible<T>(pub Result<T, String>);

impl<T: IntoLuaMulti> IntoLuaMulti for Fallible<T> {
    fn into_lua_multi(self, lua: &Lua) -> mlua::Result<MultiValue> {
        match self.0 {
            Ok(values) => values.into_lua_multi(lua),
            Err(message) => (mlua::Nil, message).into_lua_multi(lua),
        }
    }
}

impl UserData for Child {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("id", |_, child, ()| Ok(child.id()));
        methods.add_method("stop", |_, child, ()| {
            child.end();
            Ok(())
        });
        methods.add_method("wait", |lua, child, ()| {
            let child = child.clone();
            Ok(host(lua).promises.start(move |_| {
                let exit = child.wait();
                (exit.code, exit.signal)
            }))
        });
    }
}

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("spawn", spawn)?;
    runtime.define("end_children", |_, host, ()| {
        host.children.end_all();
        Ok(())
    })?;
    runtime.define("send", send)?;
    runtime.define("stdin", |_, _, ()| {
        Ok(Source::from_file(io::stdin().as_fd().try_clone_to_owned()?.into()))
    })?;
    runtime
        .define("stdout", |_, _, ()| Ok(Sink::new(File::from(io::stdout().as_fd().try_clone_to_owned()?))))?;
    // Opening a named pipe blocks until it has a writer.
    runtime.define("open", |_, host, path: PathBuf| {
        Ok(host
            .promises
            .start(move |_| File::open(&path).map(Source::from_file).map_err(super::files::at(&path))))
    })
}

fn spawn(lua: &Lua, host: &Host, event: Table) -> mlua::Result<Result<Spawned, String>> {
    let mut env = Vec::new();
    event.get::<Table>("env")?.for_each(|name, value: Value| {
        let value = match value {
            Value::Boolean(false) => None,
            Value::String(_) => Some(lua.unpack(value)?),
            other => Some(other.to_string()?.into()),
        };
        env.push((name, value));
        Ok(())
    })?;
    let sandbox = event.get::<Option<Table>>("sandbox")?.map(|options| sandbox::read(host, &options));
    let sandbox = match sandbox.transpose()?.transpose() {
        Ok(sandbox) => sandbox,
        Err(why) => return Ok(Err(why)),
    };
    let spec = Spec {
        argv: event.get("argv")?,
        cwd: event.get("cwd")?,
        env,
        clear_env: event.get("clear_env")?,
        stdin: event.get("stdin")?,
        terminal: event.get("terminal")?,
        pty: event.get("pty")?,
        sandbox,
        stderr: match event.get::<Option<String>>("stderr")?.as_deref() {
            None | Some("merge") => Stderr::Merge,
            Some("pipe") => Stderr::Pipe,
            Some("null") => Stderr::Null,
            Some(other) => {
                return Err(mlua::Error::runtime(format!("stderr is merge, pipe or null, not \"{other}\"")));
            }
        },
    };
    let program = spec.argv.first().ok_or_else(|| mlua::Error::runtime("argv must name a program"))?;
    let spawned = os::memory::require(CHILD_BYTES).and_then(|()| host.children.spawn(&spec));
    Ok(spawned.map_err(|error| format!("can't run {}: {error}", program.display())))
}

impl IntoLua for Spawned {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        let process = lua.create_table_from([("child", self.child)])?;
        process.set("stdin", self.pipes.stdin.map(Sink::new))?;
        process.set("stdout", self.pipes.stdout.map(Source::from_file))?;
        process.set("stderr", self.pipes.stderr.map(Source::from_file))?;
        process.into_lua(lua)
    }
}

/// The promise gives `{body, status, headers}`, or `nil`, a message and whether trying again is useless.
fn send(lua: &Lua, host: &Host, event: Table) -> mlua::Result<Promise> {
    let body = match event.get::<Value>("body")? {
        Value::Nil => Vec::new(),
        Value::UserData(_) => event.get::<UserDataRef<Body>>("body")?.0.clone(),
        _ => {
            let bytes = event.get::<LuaString>("body")?.as_bytes();
            memory::require(lua, bytes.len())?;
            vec![Arc::from(&*bytes)]
        }
    };
    let mut headers =
        event.get::<Table>("headers")?.pairs().collect::<mlua::Result<Vec<(String, String)>>>()?;
    headers.sort();
    let abort = Abort::default();
    let request = Request {
        method: event.get("method")?,
        url: event.get("url")?,
        headers,
        body,
        public_only: event.get("public_only")?,
        // Asking a model twice changes nothing.
        repeatable: event.contains_key("model")?,
        abort: abort.clone(),
    };
    let (client, on_close) = (host.http.clone(), abort.clone());
    let promise = host.promises.start(move |_| Sent(client.send(request), on_close));
    Ok(promise.on_abandon(move || abort.abort()))
}

struct Sent(Result<Response, crate::os::http::Error>, Abort);

impl IntoLuaMulti for Sent {
    fn into_lua_multi(self, lua: &Lua) -> mlua::Result<MultiValue> {
        match self {
            Self(Ok(response), abort) => {
                let body = Source::from_reader(response.body, move || abort.abort());
                let answer = lua.create_table_from([("body", body)])?;
                answer.set("status", response.status)?;
                answer.set("headers", lua.create_table_from(response.headers)?)?;
                answer.into_lua_multi(lua)
            }
            Self(Err(error), _) => (mlua::Nil, error.message, error.permanent).into_lua_multi(lua),
        }
    }
}
