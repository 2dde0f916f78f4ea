//! Commands that a test adds, to do from the shell what only a script or the REPL can.

use super::*;

/// What a compaction of the latest session would carry over.
#[track_caller]
pub fn carried(project: &Project) -> String {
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

/// Adds `/each A;B`, which submits several lines to one agent, as in the REPL.
pub fn add_each_command(project: &Project) {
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

/// A script that declares a command with a fixed answer.
pub fn command_script(name: &str, answer: &str) -> String {
    format!(
        "moonlet.command {{ name = {name:?}, description = 'A test.', run = function() return {answer:?} end }}"
    )
}
