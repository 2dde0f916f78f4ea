//! What moonlet promises from the outside: the command line, its files, the loop and the guarantees.

#[path = "../support/mod.rs"]
mod support;

mod arguments;
mod bounds;
mod crashes;
mod discovery;
mod gate;
mod given_pipes;
mod history;
mod live;
mod network;
mod no_bash;
mod odd_parents;
mod odd_paths;
mod odd_terminals;
mod process_one;
mod protocols;
mod removed_workspace;
mod session_format;
mod sessions;
mod settings;
mod shared_files;
mod signals;
mod streams;
mod trust;
mod turns;

/// A command that waits for ever, in a child of the shell whose id it writes to the file `pid`.
const SLEEPER: &str = "sleep 600 & echo $! > pid; wait";

/// A script that declares a tool with no parameters.
fn tool(name: &str, readonly: bool, body: &str) -> String {
    format!(
        "moonlet.tool {{ name = {name:?}, description = 'A test.', readonly = {readonly},
           run = function(args, call) {body} end }}\n"
    )
}

fn can_trace(project: &support::Project) -> bool {
    let works = project.shell("strace true").run().code == 0;
    if !works {
        eprintln!("skipped: strace cannot run here");
    }
    works
}
