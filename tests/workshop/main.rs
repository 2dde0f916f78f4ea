//! Jobs, checks, the web, the repo map, and what helps to write an extension.

#[path = "../support/mod.rs"]
mod support;

mod api;
mod checks;
mod config_edit;
mod drop_ins;
mod extending;
mod jobs;
mod map;
mod packs;
mod project_facts;
mod receipt;
mod specs;
mod web;

use support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn repository_file(path: &str) -> String {
    std::fs::read_to_string(format!("{ROOT}/{path}")).unwrap()
}

/// `moonlet ARGS`, with no model.
#[track_caller]
fn command(project: &Project, args: &[&str]) -> Output {
    project.moonlet(args).run()
}

/// A PATH on which `program` is this shell script.
fn stand_in(project: &Project, program: &str, script: &str) -> String {
    let folder = project.root.join("bin");
    project.write_executable(folder.join(program), &format!("#!/bin/sh\n{script}\n"));
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

/// Adds `/each A;B`, which submits several lines to one agent, as in the REPL.
fn add_each_command(project: &Project) {
    project.user_script(
        "each.lua",
        r#"moonlet.command { name = "each", run = function(lines, agent)
          local texts = {}
          for line in lines:gmatch("[^;]+") do
            local outcome = agent:input(line)
            texts[#texts + 1] = outcome.text .. (outcome.error or "")
          end
          return table.concat(texts, "\n")
        end }"#,
    );
}
