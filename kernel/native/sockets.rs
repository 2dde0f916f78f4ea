//! Listening and connecting, on the machine's network or on the sandbox's loopback.

use std::io::{self, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream, ToSocketAddrs};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use mlua::{IntoLua, Lua, UserData, UserDataMethods, Value};
use serde_json::json;

use super::promises::Promise;
use super::streams::{Sink, Source};
use super::{Host, Json, Runtime, host};
use crate::os::http::{self, Way};
use crate::os::sandbox::Namespaces;

/// A peer that reads nothing for this long is given up, so that it can't hold a thread for ever.
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("listen", |_, host, (port, is_isolated): (u16, bool)| {
        Ok(host.namespaces.if_asked(is_isolated).and_then(|namespaces| {
            within(namespaces.as_deref(), || TcpListener::bind((Ipv4Addr::LOCALHOST, port)))
                .map(|listener| Listener { socket: Some(Arc::new(listener)), is_isolated })
                .map_err(|error| format!("can't listen on 127.0.0.1:{port}: {error}"))
        }))
    })?;
    runtime.define("connect", connect)?;
    runtime.define("route", |_, host, url: String| {
        Ok(host.promises.start(move |_| Way::to(&url).map(describe).map_err(|error| error.message)))
    })
}

fn within<T>(namespaces: Option<&Namespaces>, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    match namespaces {
        Some(namespaces) => namespaces.inside(work),
        None => work(),
    }
}

fn connect(_: &Lua, host: &Host, (name, port, is_isolated): (String, u16, bool)) -> mlua::Result<Promise> {
    let namespaces = host.namespaces.if_asked(is_isolated);
    Ok(host.promises.start(move |_| {
        let namespaces = namespaces?;
        let addresses = (name.as_str(), port).to_socket_addrs().map(Vec::from_iter);
        let socket = addresses.and_then(|found| within(namespaces.as_deref(), || http::connect(&found)));
        socket.and_then(Ends::of).map_err(|error| format!("can't connect to {name}:{port}: {error}"))
    }))
}

fn describe(way: Way) -> Json {
    let addresses = way.addresses.iter().map(|(ip, is_public)| json!({ "ip": ip, "is_public": is_public }));
    let mut route = json!({ "addresses": Vec::from_iter(addresses) });
    if let Some(proxy) = way.proxy {
        let host = proxy.host().trim_matches(['[', ']']);
        route["proxy"] = json!({ "scheme": proxy.uri().scheme_str(), "host": host, "port": proxy.port() });
        if let Some(user) = proxy.username() {
            route["proxy"]["login"] = format!("{user}:{}", proxy.password().unwrap_or_default()).into();
        }
    }
    Json(route)
}

struct Listener {
    socket: Option<Arc<TcpListener>>,
    is_isolated: bool,
}

impl Listener {
    /// Wakes a blocked `accept`. Connecting is the portable way, but would reach the wrong loopback from here.
    fn close(&mut self) -> io::Result<()> {
        match self.socket.take() {
            Some(socket) if self.is_isolated => {
                TcpStream::from(socket.as_fd().try_clone_to_owned()?).shutdown(Shutdown::Both)
            }
            Some(socket) => TcpStream::connect(socket.local_addr()?).map(drop),
            None => Ok(()),
        }
    }
}

/// A blocked `accept` would else keep the namespaces for as long as a program that embeds us runs.
impl Drop for Listener {
    fn drop(&mut self) {
        _ = self.close();
    }
}

impl UserData for Listener {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("port", |_, listener, ()| {
            let address = listener.socket.as_ref().and_then(|socket| socket.local_addr().ok());
            Ok(address.map(|address| address.port()))
        });
        methods.add_method("accept", |lua, listener, ()| {
            let socket =
                listener.socket.clone().ok_or_else(|| mlua::Error::runtime("the listener is closed"))?;
            Ok(host(lua).promises.start(move |_| {
                socket.accept().and_then(|(peer, _)| Ends::of(peer)).map_err(|error| error.to_string())
            }))
        });
        methods.add_method_mut("close", |_, listener, ()| {
            _ = listener.close();
            Ok(())
        });
    }
}

struct Ends(Source, Sink);

impl Ends {
    fn of(socket: TcpStream) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        socket.set_write_timeout(Some(WRITE_TIMEOUT))?;
        let socket = Arc::new(socket);
        // This lives until Lua collects it, and must not keep the socket open for so long.
        let closing = Arc::downgrade(&socket);
        let abort = move || drop(closing.upgrade().map(|socket| socket.shutdown(Shutdown::Read)));
        Ok(Self(Source::from_reader(Box::new(Inbound(socket.clone())), abort), Sink::new(Outbound(socket))))
    }
}

impl IntoLua for Ends {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        lua.create_table_from([("source", self.0.into_lua(lua)?), ("sink", self.1.into_lua(lua)?)])?
            .into_lua(lua)
    }
}

/// The two halves share one descriptor, since a package manager opens connections by the dozen.
struct Inbound(Arc<TcpStream>);

impl io::Read for Inbound {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        (&*self.0).read(bytes)
    }
}

/// The writing half of a socket, which tells the peer when it is dropped.
struct Outbound(Arc<TcpStream>);

impl Write for Outbound {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self.0).write(bytes)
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
