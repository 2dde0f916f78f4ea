//! The hooks of subagents, questions and failures, and the fields that narrow a hook or spare the wait for it.

use super::*;
use crate::support::approval::{answering, attempt};

fn with_fields(event: &str, fields: Value) -> Project {
    let project = Project::new();
    project
        .user_config(json!({"_comment": "Mine.", "hooks": {"_comment": "x", event: [{"hooks": [fields]}]}}));
    project
}

#[test]
fn a_subagent_can_be_sent_back_to_work() {
    let project = Project::new();
    let command = "tee -a seen | grep -q '\"stop_hook_active\":true' || { echo Look again. >&2; exit 2; }";
    project.user_config(
        json!({"hooks": {"SubagentStop": [{"matcher": "explore", "hooks": [{"command": command}]}]}}),
    );
    let replies =
        [task("explore", "Look."), say("Nothing."), say("Found."), task("plan", "Plan."), say("Planned.")];
    let (server, _) = work(&project, &["Go."], replies);
    assert_has(server.request(2).last_user(), "Look again.");
    assert_eq!(server.last().results(), ["Found.", "Planned."]);
    assert_eq!(project.read("seen").matches(r#""agent_type":"explore""#).count(), 2);
}

#[test]
fn a_hook_answers_a_question_but_not_that_of_an_ask_rule() {
    let answer = |behavior: &str| {
        let output =
            json!({"hookSpecificOutput": {"decision": {"behavior": behavior, "message": "MY-REASON"}}});
        with_fields("PermissionRequest", json!({"command": format!("echo '{output}'")}))
    };
    let project = answer("allow");
    assert_eq!(attempt(&project, &["--ask", "Bash(touch b)"], [bash("touch a"), bash("touch b")]).0, 4);
    assert!(project.exists("a") && !project.exists("b"));

    let project = answer("deny");
    answering(&project, "yes");
    assert_has(&attempt(&project, &[], [bash("touch a")]).1[0], "MY-REASON");
    assert!(!project.exists("a"));
}

#[test]
fn a_failure_has_a_hook_of_its_own() {
    let project = with_fields("PostToolUseFailure", json!({"command": "cat >> seen"}));
    work(&project, &["Go."], [bash("true"), read_file("missing")]);
    let seen: Value = serde_json::from_str(&project.read("seen")).unwrap();
    assert_has(seen["error"].as_str().unwrap(), "missing");
}

#[test]
fn a_rule_narrows_a_hook() {
    for (rule, refused, passed) in [
        ("Bash(git push:*)", bash("true && git push"), bash("git status")),
        ("Edit(*.lock)", write_file("a/b.lock", ""), write_file("a/b.txt", "")),
    ] {
        let project = with_fields("PreToolUse", json!({"command": "exit 2", "if": rule, "shell": "bash"}));
        let (_, results) = attempt(&project, &["--yolo"], [refused, passed]);
        assert!(results[0].contains("refused") && !results[1].contains("refused"), "{results:?}");
    }
}

#[test]
fn nobody_waits_for_an_async_hook() {
    let command = "until test -f called; do sleep 0.01; done; touch hooked; exit 2";
    let project = with_fields("PreToolUse", json!({"command": command, "async": true}));
    let (_, output) =
        work(&project, &["Go."], [bash("touch called; until test -f hooked; do sleep 0.01; done")]);
    assert_has(output.stderr, "refused");

    let project = with_fields("Stop", json!({"command": "echo $$ > pid; exec sleep 1000", "async": true}));
    work(&project, &["Go."], []);
    let pid = project.wait_for_pid("pid");
    wait_until("the hook has ended", || !is_alive(pid));
}

#[test]
fn what_only_claude_code_can_run_is_named_once_and_a_guard_of_that_kind_asks() {
    let project = Project::new();
    let hooks = json!({
        "SubagentStart": [], "PostCompact": [],
        "Stop": [{"hooks": [{"type": "prompt", "prompt": "Done?"}, {"command": "touch stopped"}]}],
        "PreToolUse": [{"matcher": "Write", "hooks": [{"type": "http", "url": "http://guard.invalid"}]}],
    });
    let rules = json!({"_comment": "x", "allow": ["Skill(a:b)", "Edit:*"]});
    project.user_config(json!({"hooks": hooks, "permissions": rules}));
    let (server, output) = run_calls(&project, &["Go."], [write_file("a", "")]);
    assert_has(server.last().last_result(), "moonlet runs no http hook");
    assert_eq!(output.exits(4).stderr.matches("moonlet: hooks: ").count(), 1);
    assert!(project.exists("stopped") && !project.exists("a"));
}
