//! Running as a program of our own: with signal handlers, the terminal and the working directory.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use crate::native::{Interrupter, Runtime, Sink};
use crate::os::process::{Children, orphans};
use crate::os::signals::{self, Signal};
use crate::os::system;
use crate::term;

/// How long the Lua thread has to take up an interrupt. Only a script stuck in a blocking call misses this.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The whole of the `moonlet` command. It is public only for the binary's sake, and may change.
#[doc(hidden)]
pub fn command_line(arguments: impl Iterator<Item = OsString>) -> ExitCode {
    system::use_one_heap();
    system::keep_owners_rights();
    system::shun_foreign_modules();
    let arguments = arguments.collect();
    let program = || {
        let code = run(arguments);
        term::restore();
        code.unwrap_or_else(|error| fail(&error))
    };
    ExitCode::from(orphans::reap_during(program).unwrap_or_else(|error| fail(&error)))
}

fn fail(error: &dyn Display) -> u8 {
    term::write(format!("moonlet: {}\n", term::clean(&error.to_string())).as_bytes());
    1
}

fn run(arguments: Vec<OsString>) -> mlua::Result<u8> {
    let runtime = Runtime::new()?;
    runtime.define("change_dir", |_, _, folder: PathBuf| Ok(std::env::set_current_dir(folder)?))?;
    let interrupter = runtime.host.promises.interrupter();
    let children = runtime.host.children.clone();
    clean_up_on_panic(children.clone());
    signals::watch(move |signal| deliver(signal, &interrupter, &children))?;
    // The runtime notes what standard output is, so it loads before that is taken.
    let main = runtime.enter::<mlua::Function>("command_line")?;
    let answer = system::take_stdout()?;
    runtime.define("stdout", move |_, _, ()| Ok(Sink::new(system::Blocking(answer.try_clone()?))))?;
    let code = main.call((arguments, std::env::current_exe().ok()));
    runtime.host.children.end_all();
    // The system takes the memory back faster than Lua can free it.
    std::mem::forget(runtime);
    code
}

fn clean_up_on_panic(children: Children) {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        term::restore();
        // Where a panic unwinds, dropping the runtime ends them.
        if cfg!(panic = "abort") {
            children.end_all();
        }
        report(panic);
    }));
}

fn deliver(signal: Signal, interrupter: &Interrupter, children: &Children) {
    interrupter.send(signal.name(), signal.interrupts().then(|| signal.exit_code()));
    let mut waited = Duration::ZERO;
    while interrupter.is_pending() {
        if waited > PATIENCE {
            children.end_all();
            term::restore();
            term::write(b"moonlet: interrupted while a script was stuck in a blocking call\n");
            std::process::exit(signal.exit_code());
        }
        std::thread::sleep(POLL_INTERVAL);
        waited += POLL_INTERVAL;
    }
}
