//! Long runs: stored sessions, the context ladder and goals.

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod crashes;
mod export;
mod format;
mod goals;
mod ladder;
mod overflow;
mod worker;

use support::*;

fn echo() -> Server {
    Server::with(|request| say(format!("Heard {}.", request.last_user())))
}

/// Runs a prompt, and returns the session's id.
fn start(project: &Project, server: &Server, prompt: &str) -> String {
    let result = project.run(server, &["-y", "-f", "json", prompt]).exits(0).json();
    result["session_id"].as_str().unwrap().to_owned()
}

/// Runs a command, with no model to be had.
fn command(project: &Project, args: &[&str]) -> Output {
    project.moonlet(args).run()
}

/// The latest session's entries of one type.
fn entries(project: &Project, kind: &str) -> Vec<Value> {
    project.entries().into_iter().filter(|entry| entry["type"] == kind).collect()
}
