//! Modes, rules, the sandbox, egress and the audit, through the real binary and a scripted model.

#[path = "../support/mod.rs"]
mod support;

mod egress;
mod everywhere;
mod fuzz;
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

/// The verdict on each command, or call written like a rule. Nothing is run.
#[track_caller]
fn verdicts(project: &Project, flags: &[&str], lines: &[impl AsRef<str>]) -> Vec<String> {
    let lines: Vec<&str> = lines.iter().map(AsRef::as_ref).collect();
    let path = project.root.join("lines.json");
    project.write(&path, json!(lines).to_string()).user_script(
        "judge.lua",
        r#"moonlet.command { name = "judge", run = function(path, agent)
          local verdicts = {}
          for index, line in ipairs(moonlet.json.decode(moonlet.fs.read(path))) do
            verdicts[index] = moonlet.find("command", "permissions").run("check " .. line, agent)
          end
          return moonlet.json.encode(verdicts)
        end }"#,
    );
    let output = project.moonlet(flags).args(&["/judge", path.to_str().unwrap()]).run().exits(0);
    let verdicts: Vec<String> = serde_json::from_value(output.json()).unwrap();
    assert_eq!(verdicts.len(), lines.len());
    verdicts
}

#[track_caller]
fn judged(project: &Project, flags: &[&str], decision: &str, lines: &[&str]) {
    let verdicts = lines.iter().zip(verdicts(project, flags, lines));
    let wrong: Vec<_> = verdicts.filter(|(_, verdict)| !verdict.starts_with(decision)).collect();
    assert!(wrong.is_empty(), "expected {decision} with {flags:?}: {wrong:#?}");
}

/// Stands in for a user who gives this answer to every question.
fn answering(project: &Project, answer: &str) {
    project.user_script("user.lua", &format!(r#"moonlet.on("ask", function() return "{answer}" end)"#));
}

/// A project, unless this system has no sandbox.
fn sandboxed() -> Option<Project> {
    let project = Project::new();
    let stderr = project.moonlet(&["--auto", "/permissions", "check", "touch m"]).run().exits(0).stderr;
    // A kernel that has Landlock must not skip these tests because of a fault of ours.
    if stderr.contains("the sandbox needs") {
        eprintln!("skipped: {stderr}");
        return None;
    }
    assert_eq!(stderr, "");
    Some(project)
}
