//! What the agent knows and whom it can ask: memory, skills, commands, subagents, todos and deferred tools.

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod deferred;
mod front_matter;
mod memory;
mod skills;
mod subagents;
mod todos;

use support::*;

/// Runs one input that needs one reply, and returns the request and what went to standard error.
#[track_caller]
fn first_request(project: &Project, args: &[&str]) -> (Request, String) {
    let server = Server::new([say("Done.")]);
    let output = project.run(&server, args).exits(0);
    (server.request(0), output.stderr)
}

/// What a compaction of the latest session would carry over.
#[track_caller]
fn carried(project: &Project) -> String {
    project.user_script(
        "carried.lua",
        r#"moonlet.command { name = "carried", run = function(_, agent)
          local event = { agent = agent, sections = {} }
          moonlet.call("context.carry", event)
          return table.concat(event.sections, "\n")
        end }"#,
    );
    project.run(&Server::new([]), &["-c", "/carried"]).exits(0).stdout
}

fn link(project: &Project, target: impl AsRef<std::path::Path>, name: impl AsRef<std::path::Path>) {
    let path = project.path(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, path).unwrap();
}
