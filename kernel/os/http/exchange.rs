//! What a request and the connection that carries it know of each other.

use std::cell::Cell;
use std::io;
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// One attempt at a request.
#[derive(Default)]
pub struct Exchange {
    pub abort: Abort,
    pub body_bytes: usize,
    /// It went out on a kept connection, and nothing has come back.
    pub unanswered_reuse: AtomicBool,
    /// The response's status and headers are in.
    pub has_head: AtomicBool,
}

thread_local! {
    /// ureq tells a connection nothing about the request that uses it. So the request is left here,
    /// and the connection takes it as it begins to send.
    pub static PENDING: Cell<Option<Arc<Exchange>>> = const { Cell::new(None) };
}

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

    pub(super) fn watch(&self, socket: &Arc<TcpStream>) -> io::Result<()> {
        let mut state = self.state();
        state.socket = Arc::downgrade(socket);
        if state.aborted { Err(io::Error::other("cancelled")) } else { Ok(()) }
    }

    pub(super) fn release(&self) {
        self.state().socket = Weak::new();
    }

    fn state(&self) -> MutexGuard<'_, AbortState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
