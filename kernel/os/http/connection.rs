//! An open connection, as ureq reads and writes it.

use std::fmt;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ureq::unversioned::transport::{Buffers, LazyBuffers, NextTimeout, Transport};

use super::Error;
use super::endpoint::Endpoint;
use super::exchange::{Exchange, PENDING};
use super::tls::{self, Stream};

pub const BUFFER_BYTES: usize = 32 * 1024;
/// A long history costs the system much less in few, large writes.
const LARGE_OUTPUT_BYTES: usize = 256 * 1024;
/// ureq recodes a body whose `content-type` names a charset, and has no switch for that. Callers need
/// the server's bytes, so that header passes through ureq under this name, which is as long.
pub const HIDDEN_CONTENT_TYPE: &str = "content~type";

pub struct Connection {
    socket: Arc<TcpStream>,
    stream: BufReader<Box<dyn Stream>>,
    buffers: LazyBuffers,
    tls: bool,
    /// The request under way.
    exchange: Option<Arc<Exchange>>,
    used: bool,
}

impl Connection {
    /// To `peer`, which is at the other end of `stream`. That is `socket` itself, or a way through it.
    pub fn new(
        stream: impl Stream + 'static,
        socket: &Arc<TcpStream>,
        peer: &Endpoint,
    ) -> Result<Self, Error> {
        let stream = Box::new(stream);
        Ok(Self {
            socket: socket.clone(),
            stream: BufReader::new(if peer.tls { tls::wrap(stream, &peer.host)? } else { stream }),
            buffers: LazyBuffers::new(BUFFER_BYTES, BUFFER_BYTES),
            tls: peer.tls,
            exchange: None,
            used: false,
        })
    }

    /// Sends the start of a request, which is the first `amount` bytes of the output.
    fn begin(&mut self, exchange: Arc<Exchange>, amount: usize) -> io::Result<()> {
        exchange.abort.watch(&self.socket)?;
        exchange.unanswered_reuse.store(std::mem::replace(&mut self.used, true), Relaxed);
        let is_large = self.exchange.insert(exchange).body_bytes > LARGE_OUTPUT_BYTES;
        self.stream.get_mut().write_all(&self.buffers.output()[..amount])?;
        if is_large && self.buffers.output().len() < LARGE_OUTPUT_BYTES {
            self.buffers = LazyBuffers::new(BUFFER_BYTES, LARGE_OUTPUT_BYTES);
        }
        Ok(())
    }

    /// A response's head is handed over line by line, so that nothing in its body is taken for a header.
    fn read(&mut self) -> io::Result<usize> {
        let space = self.buffers.input_append_buf();
        let Some(exchange) = self.exchange.as_ref().filter(|exchange| !exchange.has_head.load(Relaxed))
        else {
            return self.stream.read(space);
        };
        let mut line = Vec::new();
        if self.stream.by_ref().take(space.len() as u64).read_until(b'\n', &mut line)? > 0 {
            exchange.unanswered_reuse.store(false, Relaxed);
        }
        if line.to_ascii_lowercase().starts_with(b"content-type:") {
            line[..HIDDEN_CONTENT_TYPE.len()].copy_from_slice(HIDDEN_CONTENT_TYPE.as_bytes());
        }
        line.as_slice().read(space)
    }
}

impl Transport for Connection {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), ureq::Error> {
        let written = match PENDING.take() {
            Some(exchange) => self.begin(exchange, amount),
            None => self.stream.get_mut().write_all(&self.buffers.output()[..amount]),
        };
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
            match self.read() {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                // Many servers close without TLS's farewell. HTTP's own framing shows a real cut.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => break 0,
                read => break read?,
            }
        };
        self.buffers.input_appended(count);
        Ok(count > 0)
    }

    /// Asked on the way into the pool and out of it, so this is also where a request lets go.
    fn is_open(&mut self) -> bool {
        if let Some(exchange) = self.exchange.take() {
            exchange.abort.release();
        }
        self.stream.buffer().is_empty()
            && self.socket.set_nonblocking(true).is_ok()
            && self.socket.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
            && self.socket.set_nonblocking(false).is_ok()
    }

    fn is_tls(&self) -> bool {
        self.tls
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.socket.fmt(f)
    }
}
