//! One connection: opening it, directly or through a proxy, and cutting it from another thread.

use std::cell::RefCell;
use std::fmt;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport,
};

use super::route::{self, Endpoint, Proxy};
use super::{Error, tls};

pub const BUFFER_BYTES: usize = 32 * 1024;
/// A long history costs the system much less in few, large writes.
const LARGE_OUTPUT_BYTES: usize = 256 * 1024;
/// For each address, and for each step of a proxy's or TLS's greeting.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ADDRESSES_TRIED: usize = 4;

/// Ends a request from any thread: the server sees the connection close, and a blocked read returns.
#[derive(Clone, Default)]
pub struct Abort(Arc<Mutex<AbortState>>);

#[derive(Default)]
struct AbortState {
    aborted: bool,
    socket: Weak<TcpStream>,
}

impl Abort {
    /// Harmless once the response has been read: its connection stays alive for the next request.
    pub fn abort(&self) {
        let mut state = self.state();
        state.aborted = true;
        if let Some(socket) = state.socket.upgrade() {
            let _ = socket.shutdown(Shutdown::Both);
        }
    }

    pub(super) fn is_aborted(&self) -> bool {
        self.state().aborted
    }

    fn watch(&self, socket: &Arc<TcpStream>) -> io::Result<()> {
        let mut state = self.state();
        state.socket = Arc::downgrade(socket);
        if state.aborted { Err(io::Error::other("cancelled")) } else { Ok(()) }
    }

    fn state(&self) -> MutexGuard<'_, AbortState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// ureq tells a connection nothing about the request that uses it, so that goes by way of the thread.
#[derive(Default)]
struct Exchange {
    abort: Abort,
    body_bytes: usize,
    unanswered_reuse: bool,
}

thread_local! {
    static EXCHANGE: RefCell<Exchange> = RefCell::default();
}

/// Runs one request, and tells whether it went out on a kept connection that then gave no answer.
pub fn exchange<T>(abort: &Abort, body_bytes: usize, run: impl FnOnce() -> T) -> (T, bool) {
    EXCHANGE.set(Exchange { abort: abort.clone(), body_bytes, unanswered_reuse: false });
    (run(), EXCHANGE.take().unanswered_reuse)
}

#[derive(Debug)]
pub struct Dialer {
    pub public_only: bool,
}

/// Names are resolved on connecting instead, which spares a kept connection the look-up.
impl Resolver for Dialer {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        Ok(self.empty())
    }
}

impl Connector for Dialer {
    type Out = Link;

    fn connect(&self, details: &ConnectionDetails, _: Option<()>) -> Result<Option<Link>, ureq::Error> {
        self.dial(&Endpoint::of(details.uri)).map(Some).map_err(|error| ureq::Error::Other(error.into()))
    }
}

impl Dialer {
    fn dial(&self, target: &Endpoint) -> Result<Link, Error> {
        let judged = if self.public_only { Some(public_addresses(target)?) } else { None };
        let proxy = route::proxy_for(target, |name| std::env::var(name).ok())?;
        let first_hop = proxy.as_ref().map_or(target, |proxy| &proxy.endpoint);
        let failed = |error: io::Error| {
            let role = if proxy.is_some() { "the proxy " } else { "" };
            Error::transient(format!("cannot connect to {role}{first_hop}: {error}"))
        };
        let addresses = match (&judged, &proxy) {
            (Some(judged), None) => judged.clone(),
            _ => resolve(first_hop)?,
        };
        let socket = Arc::new(connect(&addresses).map_err(failed)?);
        EXCHANGE.with_borrow(|exchange| exchange.abort.watch(&socket)).map_err(failed)?;
        let mut stream: Box<dyn Stream> = Box::new(socket.try_clone().map_err(failed)?);
        let mut forward = None;
        if let Some(proxy) = &proxy {
            if proxy.endpoint.tls {
                stream = tls::wrap(stream, &proxy.endpoint.host)?;
            }
            match &judged {
                // Given the name, the proxy might resolve it to another address than we did.
                Some(judged) => tunnel(&mut *stream, proxy, &judged[0].to_string())?,
                None if target.tls => tunnel(&mut *stream, proxy, &target.to_string())?,
                None => forward = Some((format!("http://{target}"), proxy.credentials.clone())),
            }
        }
        if target.tls {
            stream = tls::wrap(stream, &target.host)?;
        }
        socket.set_read_timeout(None).map_err(failed)?;
        let buffers = LazyBuffers::new(BUFFER_BYTES, BUFFER_BYTES);
        Ok(Link { socket, stream, buffers, tls: target.tls, forward, user: None, used: false })
    }
}

fn resolve(endpoint: &Endpoint) -> Result<Vec<SocketAddr>, Error> {
    let found = (endpoint.host.as_str(), endpoint.port).to_socket_addrs();
    let addresses: Vec<_> = found.into_iter().flatten().collect();
    if addresses.is_empty() {
        return Err(Error::transient(format!("cannot find the host {}", endpoint.host)));
    }
    Ok(addresses)
}

fn public_addresses(target: &Endpoint) -> Result<Vec<SocketAddr>, Error> {
    let addresses = resolve(target)?;
    match addresses.iter().find(|address| !route::is_public(address.ip())) {
        Some(inner) => Err(Error::permanent(format!("{target} is not a public address ({})", inner.ip()))),
        None => Ok(addresses),
    }
}

fn connect(addresses: &[SocketAddr]) -> io::Result<TcpStream> {
    let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
    for address in addresses.iter().take(MAX_ADDRESSES_TRIED) {
        outcome = TcpStream::connect_timeout(address, CONNECT_TIMEOUT);
        if outcome.is_ok() {
            break;
        }
    }
    let socket = outcome?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(CONNECT_TIMEOUT))?;
    Ok(socket)
}

fn tunnel(stream: &mut dyn Stream, proxy: &Proxy, target: &str) -> Result<(), Error> {
    let failed = |error| Error::transient(format!("the proxy {} did not answer: {error}", proxy.endpoint));
    let request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n", proxy.credentials);
    stream.write_all(request.as_bytes()).map_err(failed)?;
    // Byte by byte, because what follows the blank line belongs to the target.
    let mut answer = Vec::new();
    let mut byte = [0];
    while !answer.ends_with(b"\r\n\r\n") && answer.len() < BUFFER_BYTES {
        stream.read_exact(&mut byte).map_err(failed)?;
        answer.push(byte[0]);
    }
    let answer = String::from_utf8_lossy(&answer);
    let status = answer.lines().next().and_then(|line| line.split_once(' ')).unwrap_or_default().1;
    if status.starts_with('2') {
        return Ok(());
    }
    let message = format!("the proxy {} refused to reach {target}: {status}", proxy.endpoint);
    Err(Error { message, permanent: status.starts_with('4') })
}

pub trait Stream: Read + Write + Send + Sync {}

impl<T: Read + Write + Send + Sync> Stream for T {}

pub struct Link {
    socket: Arc<TcpStream>,
    stream: Box<dyn Stream>,
    buffers: LazyBuffers,
    tls: bool,
    /// For plain HTTP through a proxy: the origin and the header line that each request gains.
    forward: Option<(String, String)>,
    /// The handle of the request under way.
    user: Option<Abort>,
    used: bool,
}

impl Link {
    fn fit_buffers_to_body(&mut self) {
        let is_large = EXCHANGE.with_borrow(|exchange| exchange.body_bytes > LARGE_OUTPUT_BYTES);
        if is_large && self.buffers.input().is_empty() && self.buffers.output().len() < LARGE_OUTPUT_BYTES {
            self.buffers = LazyBuffers::new(BUFFER_BYTES, LARGE_OUTPUT_BYTES);
        }
    }
}

impl Transport for Link {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), ureq::Error> {
        let begins = self.user.is_none();
        if begins {
            let abort = EXCHANGE.with_borrow_mut(|exchange| {
                exchange.unanswered_reuse = self.used;
                exchange.abort.clone()
            });
            self.used = true;
            self.user.insert(abort).watch(&self.socket)?;
        }
        let output = &self.buffers.output()[..amount];
        let written = match &self.forward {
            Some((origin, credentials)) if begins => {
                let (method, rest) = output.split_at(memchr::memchr(b' ', output).map_or(0, |at| at + 1));
                let (path, rest) = rest.split_at(memchr::memchr(b'\n', rest).map_or(0, |at| at + 1));
                self.stream
                    .write_all(&[method, origin.as_bytes(), path, credentials.as_bytes(), rest].concat())
            }
            _ => self.stream.write_all(output),
        };
        if begins {
            self.fit_buffers_to_body();
        }
        match written {
            // A server may refuse a request before it has read it all. Its reason is still to be read.
            Err(error) if matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => {
                Ok(())
            }
            written => Ok(written?),
        }
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, ureq::Error> {
        let count = loop {
            match self.stream.read(self.buffers.input_append_buf()) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                // Many servers close without TLS's farewell. HTTP's own framing shows a real cut.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => break 0,
                read => break read?,
            }
        };
        if count > 0 {
            EXCHANGE.with_borrow_mut(|exchange| exchange.unanswered_reuse = false);
        }
        self.buffers.input_appended(count);
        Ok(count > 0)
    }

    /// Asked on the way into the pool and out of it, so this is also where a request lets go.
    fn is_open(&mut self) -> bool {
        if let Some(abort) = self.user.take() {
            abort.state().socket = Weak::new();
        }
        self.socket.set_nonblocking(true).is_ok()
            && self.socket.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
            && self.socket.set_nonblocking(false).is_ok()
    }

    fn is_tls(&self) -> bool {
        self.tls
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.socket.fmt(f)
    }
}
