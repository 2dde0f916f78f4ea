//! A flag that one thread raises and others notice, also in the middle of a wait.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// A request to stop. Clones share it, and it is never taken back.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    cancelled: AtomicBool,
    /// Made for the first waiter. Nobody reads from it, so one byte wakes every one of them.
    pipe: Mutex<Option<(Arc<PipeReader>, PipeWriter)>>,
}

impl Cancel {
    /// Raises the flag and wakes whoever waits on it.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::SeqCst);
        if let Some((_reader, mut writer)) = self.0.pipe.lock().unwrap_or_else(PoisonError::into_inner).take()
        {
            // Closing would not do on macOS, where a child that starts while the pipe is made can inherit it.
            _ = writer.write_all(&[0]);
        }
    }

    /// Whether `cancel` has been called on any clone.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::SeqCst)
    }

    /// A descriptor that is readable from the moment of cancellation, to wait on beside others.
    pub(crate) fn waker(&self) -> io::Result<Arc<PipeReader>> {
        let mut pipe = self.0.pipe.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((reader, _)) = &*pipe {
            return Ok(reader.clone());
        }
        let (reader, writer) = io::pipe()?;
        let reader = Arc::new(reader);
        if !self.is_cancelled() {
            *pipe = Some((reader.clone(), writer));
        }
        Ok(reader)
    }
}
