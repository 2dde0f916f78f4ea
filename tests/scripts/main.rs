//! The Lua API, through scripts dropped in beside the real binary.

#[path = "../support/mod.rs"]
mod support;

mod agents;
mod mistakes;
mod operations;

use support::*;

/// Runs the function that each file of `api/` returns as a command, where a failed `assert` exits 1.
fn check(file: &str) {
    let project = Project::new();
    let server =
        Server::new([]).route("/page", page(404, "text/plain", "one\r\ntwo").header("X-Kind", "test"));
    let source =
        std::fs::read_to_string(format!("{}/tests/scripts/api/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    project.user_script("lib/checks.lua", &source).user_script(
        "run.lua",
        r#"moonlet.command { name = "check", run = function(origin, agent)
          local count = 0
          for _, check in pairs(require("checks")) do
            check(origin, agent)
            count = count + 1
          end
          return count
        end }"#,
    );
    let output = project.moonlet(&["/check", &server.origin()]).run().exits(0);
    assert_eq!(output.stdout.trim(), source.matches("\nfunction checks.").count().to_string());
}

#[test]
fn tasks_and_channels() {
    check("tasks.lua");
}

#[test]
fn streams() {
    check("streams.lua");
}

#[test]
fn files_and_text() {
    check("data.lua");
}

#[test]
fn the_log() {
    check("log.lua");
}
