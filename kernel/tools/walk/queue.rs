//! Work that threads share, smallest path first, and the first so many of its results.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::os::cancel::Cancel;

pub struct Queue<S, T> {
    state: Mutex<State<S, T>>,
    changed: Condvar,
    limit: usize,
}

struct State<S, T> {
    steps: BTreeMap<Vec<u8>, S>,
    /// Steps under way, which may bring more.
    busy: usize,
    /// Threads that wait for those. Waking nobody would still cost a system call.
    idle: usize,
    results: BTreeMap<Vec<u8>, (T, usize)>,
    weight: usize,
}

impl<S, T> Queue<S, T> {
    pub fn new(first: (Vec<u8>, S), limit: usize) -> Self {
        let state = State { steps: [first].into(), busy: 0, idle: 0, results: BTreeMap::new(), weight: 0 };
        Self { state: Mutex::new(state), changed: Condvar::new(), limit }
    }

    /// Does steps until none is left that could matter. A step gives further steps, and perhaps a weighed result.
    pub fn work(
        &self,
        cancel: &Cancel,
        mut run: impl FnMut(&[u8], &S) -> (Vec<(Vec<u8>, S)>, Option<(T, usize)>),
    ) {
        while let Some((path, step)) = self.take(cancel) {
            let _turn = Turn(self);
            let (steps, result) = run(&path, &step);
            if !steps.is_empty() || result.is_some() {
                let mut state = self.lock();
                state.steps.extend(steps);
                if let Some(result) = result {
                    state.keep(path, result, self.limit);
                }
            }
        }
    }

    pub fn results(self) -> Vec<T> {
        std::mem::take(&mut self.lock().results).into_values().map(|(result, _)| result).collect()
    }

    fn take(&self, cancel: &Cancel) -> Option<(Vec<u8>, S)> {
        let mut state = self.lock();
        while !cancel.is_cancelled() {
            match state.steps.pop_first() {
                Some((path, _))
                    if state.weight > self.limit && state.results.keys().next_back() < Some(&path) =>
                {
                    state.steps.clear();
                }
                Some(step) => {
                    state.busy += 1;
                    return Some(step);
                }
                None if state.busy == 0 => break,
                None => {
                    state.idle += 1;
                    state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                    state.idle -= 1;
                }
            }
        }
        None
    }

    fn lock(&self) -> MutexGuard<'_, State<S, T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<S, T> State<S, T> {
    /// One result beyond the limit stays, to show that there are more.
    fn keep(&mut self, path: Vec<u8>, result: (T, usize), limit: usize) {
        self.weight += result.1;
        self.results.insert(path, result);
        while let Some(last) = self.results.last_entry().filter(|last| self.weight - last.get().1 > limit) {
            self.weight -= last.remove().1;
        }
    }
}

/// Ends a step even if it panics, so that the other threads do not wait for ever.
struct Turn<'a, S, T>(&'a Queue<S, T>);

impl<S, T> Drop for Turn<'_, S, T> {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.busy -= 1;
        if state.idle > 0 {
            self.0.changed.notify_all();
        }
    }
}
