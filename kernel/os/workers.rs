//! Threads for calls that block. A call never queues behind another, since that one may wait for ever.

use std::io;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};

use super::memory;

/// More threads than this are not kept once they have nothing to do.
const MAX_IDLE: usize = 3;
/// Beyond this many, a thread starts only if a memory cap leaves so much to spare.
const FEW_THREADS: usize = 12;
const SPARE_BYTES: usize = 6 << 20;

type Work = Box<dyn FnOnce() + Send>;

/// Idle threads end when the last clone of this is dropped.
#[derive(Clone)]
pub struct Workers {
    idle: Arc<Mutex<Vec<Sender<Work>>>>,
    stack_bytes: usize,
}

impl Workers {
    pub fn new(stack_bytes: usize) -> Self {
        Self { idle: Arc::default(), stack_bytes }
    }

    pub fn run(&self, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let mut work: Work = Box::new(work);
        if let Some(worker) = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop() {
            match worker.send(work) {
                Ok(()) => return Ok(()),
                Err(unsent) => work = unsent.0,
            }
        }
        // Each thread holds a weak reference. Its stack is kept for later threads when it ends, and so goes on
        // counting against a memory cap: a burst of them must not take all that there is.
        let spare = if Arc::weak_count(&self.idle) < FEW_THREADS { 0 } else { SPARE_BYTES };
        memory::require(self.stack_bytes + spare)?;
        let pool = Arc::downgrade(&self.idle);
        let wait_for_work = move || {
            let (sender, receiver) = mpsc::channel();
            match pool.upgrade()?.lock().ok()? {
                mut idle if idle.len() < MAX_IDLE => idle.push(sender),
                _ => return None,
            }
            receiver.recv().ok()
        };
        std::thread::Builder::new().name("worker".into()).stack_size(self.stack_bytes).spawn(move || {
            work();
            while let Some(work) = wait_for_work() {
                work();
            }
        })?;
        Ok(())
    }
}
