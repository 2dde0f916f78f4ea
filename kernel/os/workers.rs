//! Threads for calls that block. A job never queues behind another, since that one may wait for ever.

use std::io;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};

/// More threads than this are not kept once they have nothing to do.
const MAX_IDLE: usize = 3;

type Job = Box<dyn FnOnce() + Send>;

/// Idle threads end when the last clone of this is dropped.
#[derive(Clone)]
pub struct Workers {
    idle: Arc<Mutex<Vec<Sender<Job>>>>,
    stack_bytes: usize,
}

impl Workers {
    pub fn new(stack_bytes: usize) -> Self {
        Self { idle: Arc::default(), stack_bytes }
    }

    pub fn run(&self, job: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let mut job: Job = Box::new(job);
        if let Some(worker) = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop() {
            match worker.send(job) {
                Ok(()) => return Ok(()),
                Err(unsent) => job = unsent.0,
            }
        }
        let pool = Arc::downgrade(&self.idle);
        let wait_for_job = move || {
            let (sender, receiver) = mpsc::channel();
            match pool.upgrade()?.lock().ok()? {
                mut idle if idle.len() < MAX_IDLE => idle.push(sender),
                _ => return None,
            }
            receiver.recv().ok()
        };
        std::thread::Builder::new().name("worker".into()).stack_size(self.stack_bytes).spawn(move || {
            job();
            while let Some(job) = wait_for_job() {
                job();
            }
        })?;
        Ok(())
    }
}
