//! Command hooks, secret masking and undo, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod git;
mod hook_trust;
mod hooks;
mod rewind;
mod secrets;
mod undo;

use support::*;

/// One run under `--yolo`, in which the model makes these calls and then stops.
#[track_caller]
fn work(project: &Project, args: &[&str], calls: impl IntoIterator<Item = Reply>) -> (Server, Output) {
    let server = Server::new(calls.into_iter().chain([say("Done.")]));
    let output = project.moonlet(&["--yolo"]).args(args).server(&server).run().exits(0);
    (server, output)
}

fn read(path: &str) -> Reply {
    call("read_file", json!({ "path": path }))
}

fn write(path: &str, content: &str) -> Reply {
    call("write_file", json!({ "path": path, "content": content }))
}

/// A config with one hook.
fn hook(event: &str, command: &str) -> Value {
    json!({ "hooks": { event: [{ "hooks": [{ "type": "command", "command": command }] }] } })
}

#[track_caller]
fn sh(project: &Project, script: &str) -> String {
    project.shell(script).run().exits(0).stdout
}
