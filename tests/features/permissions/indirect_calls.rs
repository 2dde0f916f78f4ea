//! The same limits for a subagent, a background job and a script's nested call.

use crate::support::approval::{attempt, sandboxed};
use crate::support::*;

/// Runs a command in each of the three ways, and gives the exit codes.
fn each_way(project: &Project, flags: &[&str], command: &str) -> [i32; 3] {
    project.user_script(
        "relay.lua",
        r#"moonlet.tool { name = "relay", params = { command = "string" }, readonly = true,
          run = function(args, call) return call.agent:call("bash", args) end }"#,
    );
    let background = call("bash", json!({"command": command, "background": true}));
    [
        vec![task("general", "Do it."), bash(command), say("Tried.")],
        vec![background, call("job_output", json!({"id": 1, "wait": 60}))],
        vec![call("relay", json!({ "command": command }))],
    ]
    .map(|calls| attempt(project, flags, calls).0)
}

#[test]
fn modes_and_rules_hold() {
    let project = Project::new();
    for (flags, code) in [(&[][..], 4), (&["--plan"], 0), (&["--yolo", "--deny", "Bash(tee *)"], 0)] {
        assert_eq!(each_way(&project, flags, "echo x | tee -a m"), [code; 3], "{flags:?}");
        assert!(!project.exists("m"), "{flags:?}");
    }
    each_way(&project, &["--yolo"], "echo x | tee -a m");
    assert_eq!(project.read("m"), "x\nx\nx\n");
}

#[test]
fn the_sandbox_holds() {
    let Some(project) = sandboxed() else { return };
    assert_eq!(each_way(&project, &["--auto"], "echo x | tee -a m ~/m"), [0; 3]);
    assert_eq!((project.read("m").as_str(), project.exists("../home/m")), ("x\nx\nx\n", false));
}

#[test]
fn secrets_are_masked_and_each_decision_is_audited() {
    let project = Project::new();
    project.write(".env", "API_TOKEN=v9Xq2LmT7rWz41Kd\n");
    each_way(&project, &["--yolo"], "cat .env");
    let stored: String = project.files(&project.state_dir).iter().map(|file| project.read(file)).collect();
    assert_lacks(&stored, "v9Xq2LmT7rWz41Kd");
    assert!(stored.matches("API_TOKEN=[masked]").count() >= 3, "{stored}");
    assert_eq!(stored.matches(r#""subject":"cat .env""#).count(), 3, "{stored}");
}

#[test]
fn only_the_users_agent_is_told_to_present_a_plan() {
    let server = Server::new([
        task("general", "Do it."),
        write_file("a", "new"),
        say("Tried."),
        write_file("a", "new"),
        say("Done."),
    ]);
    Project::new().run(&server, &["--plan", "Go."]).exits(0);
    let (subagent, parent) = (server.request(2), server.request(4));
    for sentence in ["answer with a plan", "Present a plan"] {
        assert_has(parent.text(), sentence);
        assert_lacks(subagent.text(), sentence);
    }
    assert_has(subagent.texts("user").concat(), "Nothing can change");
    assert_has(subagent.last_result(), "nothing may change");
}
