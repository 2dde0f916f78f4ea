//! Modes, rules, the sandbox, egress and the audit, through the real binary and a scripted model.

#[path = "../support/mod.rs"]
mod support;

mod egress;
mod modes;
mod parser;
mod paths;
mod sandbox;
mod shell;
mod syntax;

use support::*;

/// Has the model make these calls, one a turn, and gives the exit code and their results.
#[track_caller]
fn attempt(project: &Project, flags: &[&str], calls: impl IntoIterator<Item = Reply>) -> (i32, Vec<String>) {
    let server = Server::new(calls.into_iter().chain([say("Done.")]));
    let output = project.run(&server, &[flags, &["Go."]].concat());
    assert_eq!(output.stdout, "Done.\n", "{output}");
    assert_lacks(&output.stderr, "script failed");
    (output.code, server.last().results())
}

fn read(path: &str) -> Reply {
    call("read_file", json!({ "path": path }))
}

fn write(path: &str) -> Reply {
    call("write_file", json!({ "path": path, "content": "new" }))
}

/// Asserts the decision on each command, or call written like a rule. Nothing is run.
#[track_caller]
fn judged(project: &Project, flags: &[&str], decision: &str, lines: &[&str]) {
    project.user_script(
        "judge.lua",
        r#"moonlet.command { name = "judge", run = function(lines, agent)
          local verdicts = {}
          for index, line in ipairs(moonlet.json.decode(lines)) do
            verdicts[index] = moonlet.find("command", "permissions").run("check " .. line, agent)
          end
          return moonlet.json.encode(verdicts)
        end }"#,
    );
    let verdicts = project.moonlet(flags).args(&["/judge", &json!(lines).to_string()]).run().exits(0).json();
    let verdicts = (0..lines.len()).map(|index| (lines[index], verdicts[index].as_str().unwrap()));
    let wrong: Vec<_> = verdicts.filter(|(_, verdict)| !verdict.starts_with(decision)).collect();
    assert!(wrong.is_empty(), "expected {decision} with {flags:?}: {wrong:#?}");
}

/// Stands in for a user who gives this answer to every question.
fn answering(project: &Project, answer: &str) {
    project.user_script("user.lua", &format!(r#"moonlet.on("ask", function() return "{answer}" end)"#));
}
