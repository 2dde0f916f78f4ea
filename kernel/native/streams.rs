//! The ends of pipes, sockets and HTTP bodies, and the calls that open them. Each read or write gives a promise.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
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
use super::{Host, Runtime, host, memory};
use crate::os;
use crate::os::http::{Abort, Request, Response};
use crate::os::process::{Child, Spawned, Spec, Stderr};
use crate::os::sandbox::Sandbox;

const CHUNK: usize = 32 * 1024;
/// What the threads take that wait for a child and read its output.
const CHILD_BYTES: usize = 1 << 20;
/// A peer that reads nothing for this long is given up, so that it can't hold a thread for ever.
const SOCKET_WRITE_TIMEOUT: Duration = Duration::from_secs(60);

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
                    Reader::File(file) => file.read(&mut chunk),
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

/// The writing half of a socket, which tells the peer when it is dropped.
struct Outbound(TcpStream);

impl Write for Outbound {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Outbound {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Write);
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

struct Listener(Option<Arc<TcpListener>>);

impl UserData for Listener {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("port", |_, listener, ()| {
            Ok(listener
                .0
                .as_ref()
                .and_then(|listener| listener.local_addr().ok())
                .map(|address| address.port()))
        });
        methods.add_method("accept", |lua, listener, ()| {
            let listener =
                listener.0.clone().ok_or_else(|| mlua::Error::runtime("the listener is closed"))?;
            Ok(host(lua).promises.start(move |_| accept(&listener).map_err(|error| error.to_string())))
        });
        methods.add_method_mut("close", |_, listener, ()| {
            // Connecting is the portable way to wake a blocked `accept`.
            drop(listener.0.take().map(|listener| listener.local_addr().and_then(TcpStream::connect)));
            Ok(())
        });
    }
}

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("spawn", spawn)?;
    runtime.define("send", send)?;
    runtime.define("listen", |_, _, port: u16| {
        Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .map(|listener| Listener(Some(Arc::new(listener))))
            .map_err(|error| format!("can't listen on 127.0.0.1:{port}: {error}")))
    })?;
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

fn spawn(_: &Lua, host: &Host, event: Table) -> mlua::Result<Result<Spawned, String>> {
    let mut env = Vec::new();
    event.get::<Table>("env")?.for_each(|name, value: Value| {
        env.push((name, if value == Value::Boolean(false) { None } else { Some(value.to_string()?) }));
        Ok(())
    })?;
    let spec = Spec {
        argv: event.get("argv")?,
        cwd: event.get("cwd")?,
        env,
        clear_env: event.get("clear_env")?,
        stdin: event.get("stdin")?,
        terminal: event.get("terminal")?,
        sandbox: event.get::<Option<Table>>("sandbox")?.as_ref().map(sandbox).transpose()?,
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
    Ok(spawned.map_err(|error| format!("can't run {program}: {error}")))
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

fn sandbox(options: &Table) -> mlua::Result<Sandbox> {
    let writable = options.get::<Option<_>>("writable")?.unwrap_or_default();
    Ok(Sandbox { writable, network: options.get("network")? })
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
                let body = Source::new(Reader::Other(response.body), Some(Box::new(move || abort.abort())));
                let answer = lua.create_table_from([("body", body)])?;
                answer.set("status", response.status)?;
                answer.set("headers", lua.create_table_from(response.headers)?)?;
                answer.into_lua_multi(lua)
            }
            Self(Err(error), _) => (mlua::Nil, error.message, error.permanent).into_lua_multi(lua),
        }
    }
}

struct Accepted(Source, Sink);

impl IntoLua for Accepted {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        lua.create_table_from([("source", self.0.into_lua(lua)?), ("sink", self.1.into_lua(lua)?)])?
            .into_lua(lua)
    }
}

fn accept(listener: &TcpListener) -> io::Result<Accepted> {
    let (socket, _) = listener.accept()?;
    socket.set_nodelay(true)?;
    socket.set_write_timeout(Some(SOCKET_WRITE_TIMEOUT))?;
    let (reading, closing) = (socket.try_clone()?, socket.try_clone()?);
    let abort = move || drop(closing.shutdown(Shutdown::Read));
    Ok(Accepted(
        Source::new(Reader::Other(Box::new(reading)), Some(Box::new(abort))),
        Sink::new(Outbound(socket)),
    ))
}
