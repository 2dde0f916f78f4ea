//! A scripted model that works through numbered steps, and writes a summary when it is asked for one.

use crate::support::*;
use std::sync::Mutex;

/// Gives `step(0)` to `step(steps - 1)`, and then says that it is done.
pub fn worker(steps: usize, step: impl Fn(usize) -> Reply + Send + Sync + 'static) -> Server {
    worker_with(steps, step, say(SUMMARY))
}

pub fn worker_with(
    steps: usize,
    step: impl Fn(usize) -> Reply + Send + Sync + 'static,
    summary: Reply,
) -> Server {
    let remaining = Mutex::new(0..steps);
    Server::with(move |request| match asks_for_summary(request) {
        true => summary.clone(),
        false => remaining.lock().unwrap().next().map_or_else(|| say("Done."), &step),
    })
}

/// A project with the tool `emit`, which is quicker than a process, and whose output starts with its `tag`.
pub fn emitting() -> Project {
    let project = Project::new();
    project.user_script(
        "emit.lua",
        r#"moonlet.tool { name = "emit", description = "Emit.", readonly = true,
             params = { tag = "integer: a tag", bytes = "integer: how many" },
             run = function(args) return ("<out %d>\n"):format(args.tag) .. ("x"):rep(args.bytes // 50 * 49):gsub(("."):rep(49), "%0 ") end }"#,
    );
    project
}

pub fn emit(tag: usize, bytes: usize) -> Reply {
    call("emit", json!({"tag": tag, "bytes": bytes}))
}
