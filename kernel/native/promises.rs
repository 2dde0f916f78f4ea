//! Work handed to other threads, the one channel on which it comes back, and the guard against runaway scripts.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use mlua::{
    Function, HookTriggers, IntoLuaMulti, Lua, MultiValue, Table, UserData, UserDataMethods, VmState,
};

use super::{Host, Runtime, memory};
use crate::os::system;
use crate::os::workers::Workers;

/// All of a stack counts against a memory cap, used or not.
const WORKER_STACK_BYTES: usize = 512 << 10;
const INSTRUCTIONS_PER_CHECK: u32 = 10_000;
/// How long a script may keep the thread once an interrupt or a deadline is waiting for it.
const GRACE: Duration = Duration::from_millis(300);

type Values = Box<dyn FnOnce(&Lua) -> mlua::Result<MultiValue> + Send>;

enum Event {
    Progress(u64, String),
    Done(u64, Values),
    Signal(&'static str, Option<i32>),
}

pub struct Promises {
    workers: Workers,
    receiver: Receiver<Event>,
    interrupter: Interrupter,
    last_id: Cell<u64>,
    epoch: Instant,
    /// The next deadline of a run, in seconds from `epoch`.
    alarm: Cell<Option<f64>>,
    overdue_since: Cell<Option<Instant>>,
}

/// Reaches the Lua thread from any other.
#[derive(Clone, Debug)]
pub struct Interrupter {
    sender: Sender<Event>,
    pending: Arc<AtomicBool>,
}

impl Interrupter {
    /// Raises the `signal` operation. A signal with an exit code is urgent: it also stops a runaway script.
    pub fn send(&self, name: &'static str, exit_code: Option<i32>) {
        self.pending.fetch_or(exit_code.is_some(), Ordering::SeqCst);
        let _ = self.sender.send(Event::Signal(name, exit_code));
    }

    /// Whether an urgent signal has yet to be taken up.
    pub fn is_pending(&self) -> bool {
        self.pending.load(Ordering::SeqCst)
    }
}

/// Lua's handle on a call that is under way on a worker thread.
pub struct Promise {
    id: u64,
    abandon: Option<Box<dyn Fn()>>,
}

impl Promise {
    /// Says how to stop the work when nobody waits for it any more. Without this it runs on unheard.
    pub fn on_abandon(self, abandon: impl Fn() + 'static) -> Self {
        Self { abandon: Some(Box::new(abandon)), ..self }
    }
}

impl UserData for Promise {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("id", |_, promise, ()| Ok(promise.id));
        methods.add_method("abandon", |_, promise, ()| {
            promise.abandon.iter().for_each(|abandon| abandon());
            Ok(())
        });
    }
}

pub type Progress = Box<dyn Fn(String) + Send + Sync>;

impl Default for Promises {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            workers: Workers::new(WORKER_STACK_BYTES),
            receiver,
            interrupter: Interrupter { sender, pending: Arc::default() },
            last_id: Cell::new(0),
            epoch: Instant::now(),
            alarm: Cell::new(None),
            overdue_since: Cell::new(None),
        }
    }
}

impl Promises {
    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    /// Runs `work` on another thread. What it returns is what the waiting script gets.
    pub fn start<R: IntoLuaMulti + Send + 'static>(
        &self,
        work: impl FnOnce(Progress) -> R + Send + 'static,
    ) -> Promise {
        self.start_boxed(Box::new(|progress| {
            let outcome = work(progress);
            Box::new(|lua| outcome.into_lua_multi(lua))
        }))
    }

    fn start_boxed(&self, work: Box<dyn FnOnce(Progress) -> Values + Send>) -> Promise {
        let id = self.last_id.get() + 1;
        self.last_id.set(id);
        let (sender, progress) = (self.interrupter.sender.clone(), self.interrupter.sender.clone());
        let started = self.workers.run(move || {
            let progress = Box::new(move |text| drop(progress.send(Event::Progress(id, text))));
            let values = catch_unwind(AssertUnwindSafe(|| work(progress)));
            let _ = sender
                .send(Event::Done(id, values.unwrap_or_else(|_| failure("its thread panicked".into()))));
        });
        if let Err(error) = started {
            let _ = self
                .interrupter
                .sender
                .send(Event::Done(id, failure(format!("can't start a thread: {error}"))));
        }
        Promise { id, abandon: None }
    }

    fn clock(&self) -> f64 {
        self.epoch.elapsed().as_secs_f64()
    }

    fn wait(&self, lua: &Lua, seconds: Option<f64>) -> mlua::Result<MultiValue> {
        let event = match seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok()) {
            Some(timeout) => self.receiver.recv_timeout(timeout).ok(),
            None => self.receiver.recv().ok(),
        };
        self.overdue_since.set(None);
        match event {
            None => Ok(MultiValue::new()),
            Some(Event::Progress(id, text)) => ("progress", id, text).into_lua_multi(lua),
            Some(Event::Done(id, values)) => match memory::follow_cap(lua).and_then(|()| values(lua)) {
                Ok(values) => ("done", id, values).into_lua_multi(lua),
                Err(error) => ("done", id, mlua::Nil, error.to_string()).into_lua_multi(lua),
            },
            Some(Event::Signal(name, exit_code)) => {
                self.interrupter.pending.fetch_and(exit_code.is_none(), Ordering::SeqCst);
                ("signal", name, exit_code).into_lua_multi(lua)
            }
        }
    }

    fn is_hogged(&self) -> bool {
        if !self.interrupter.is_pending() && self.alarm.get().is_none_or(|alarm| self.clock() < alarm) {
            return false;
        }
        let since = self.overdue_since.get().unwrap_or_else(Instant::now);
        self.overdue_since.set(Some(since));
        since.elapsed() > GRACE
    }
}

fn failure(message: String) -> Values {
    Box::new(|lua| (mlua::Nil, message).into_lua_multi(lua))
}

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.lua.set_app_data(Rc::clone(&runtime.host));
    runtime.define("wait", |lua, host, seconds| host.promises.wait(lua, seconds))?;
    runtime.define("clock", |_, host, ()| Ok(host.promises.clock()))?;
    runtime.define("now", |_, _, ()| Ok(system::unix_time()))?;
    runtime.define("set_alarm", |_, host, time| {
        host.promises.alarm.set(time);
        Ok(())
    })?;
    runtime.define("stack", |lua, _, ()| Ok(Vec::from_iter(stack(lua))))?;
    runtime.define("definition_of", |_, _, function: Function| {
        let info = function.info();
        Ok(format!(
            "{}:{}",
            info.source.unwrap_or_default().trim_start_matches('@'),
            info.line_defined.unwrap_or(0)
        ))
    })?;
    runtime.define("guard", guard)
}

/// Takes the thread back from the calling task whenever it won't yield, noting where it was in `preempted.at`.
/// An error would not do, because `pcall` swallows those.
fn guard(lua: &Lua, _: &Host, preempted: Table) -> mlua::Result<()> {
    lua.set_global_hook(HookTriggers::new().every_nth_instruction(INSTRUCTIONS_PER_CHECK), move |lua, _| {
        if !super::host(lua).promises.is_hogged() {
            return Ok(VmState::Continue);
        }
        let Some(position) = stack(lua).find(|position| !position.starts_with("bundled:runtime/")) else {
            return Ok(VmState::Continue);
        };
        // Being here twice means that the yield could not get through a callback or a script's own coroutine.
        if preempted.contains_key("at")? {
            // The error unwinds to a place that can yield, and the very next instruction there does.
            let always = HookTriggers::new().every_nth_instruction(1);
            lua.current_thread().set_hook(always, |_, _| Ok(VmState::Yield))?;
            return Err(mlua::Error::runtime(format!("{position}: stopped, since it never waited")));
        }
        preempted.set("at", position)?;
        Ok(VmState::Yield)
    })
}

/// The `file:line` of each Lua function that is running, from the innermost out.
fn stack(lua: &Lua) -> impl Iterator<Item = String> {
    let position = |frame: &mlua::debug::Debug| {
        Some(format!("{}:{}", frame.source().source?.strip_prefix('@')?, frame.current_line()?))
    };
    (0..).map_while(move |level| lua.inspect_stack(level, position)).flatten()
}
