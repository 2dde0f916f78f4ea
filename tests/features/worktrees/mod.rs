//! --worktree and /worktrees. The copies of attempts are tested with best_of, and those of subagents here.

mod isolated_subagents;
mod merging;
mod working;

use crate::support::*;
use std::path::PathBuf;

/// Runs a command in a worktree, and gives what it printed.
#[track_caller]
fn run_in(project: &Project, name: &str, command: &str) -> String {
    work(project, &["--worktree", name, "Go."], [bash(command)]).0.last().last_result()
}

#[track_caller]
fn folder_of(project: &Project, name: &str) -> PathBuf {
    let listed = project.command(&["-f", "json", "/worktrees"]).exits(0).json();
    let found = listed["details"]["worktrees"].as_array().unwrap().iter().find(|entry| entry["name"] == name);
    found.expect("it is listed")["path"].as_str().unwrap().into()
}
