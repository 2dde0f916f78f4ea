//! What a hook is told of each event, and what its answer does.

use super::*;

fn answering(specific: Value) -> String {
    format!("echo '{}'", json!({ "hookSpecificOutput": specific }))
}

#[track_caller]
fn lines(project: &Project, path: &str) -> Vec<Value> {
    project.read(path).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_event_gets_claude_codes_fields() {
    let project = Project::new();
    let events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"];
    let record = json!([{ "hooks": [{ "type": "command", "command": "cat >> seen" }] }]);
    project.user_config(json!({ "hooks": Value::from_iter(events.map(|event| (event, record.clone()))) }));
    work(&project, &["Go."], [write_file("a", "text")]);
    let seen = lines(&project, "seen");
    assert_eq!(seen.iter().map(|input| &input["hook_event_name"]).collect::<Vec<_>>(), events);
    for input in &seen {
        assert_eq!(input["transcript_path"], json!(project.session()));
        assert_eq!(input["cwd"], json!(project.dir));
        assert_eq!(input["permission_mode"], "bypassPermissions");
    }
    assert_eq!((&seen[0]["source"], &seen[1]["prompt"]), (&json!("startup"), &json!("Go.")));
    assert_eq!(seen[2]["tool_name"], "Write");
    assert_eq!(seen[2]["tool_input"]["file_path"], json!(project.path("a")));
    assert_eq!(seen[3]["tool_response"]["success"], true);

    work(&project, &["-c", "More."], []);
    assert_eq!(lines(&project, "seen")[6]["source"], "resume");
}

#[test]
fn a_pre_tool_hook_that_fails_in_any_way_blocks_the_call() {
    let deny = answering(json!({ "permissionDecision": "deny", "permissionDecisionReason": "no way" }));
    for (command, message) in [
        ("echo no way >&2; exit 2", "refused: no way"),
        (&deny, "refused: no way"),
        (r#"echo '{"decision": "block", "reason": "no way"}'"#, "refused: no way"),
        ("echo oops >&2; exit 1", "broke (exit 1): oops"),
        ("./missing", "broke (exit 127)"),
        ("kill -9 $$", "broke (exit 137)"),
        ("sleep 600", "broke: it timed out"),
        ("echo '{oops'", "broke: its output is not a valid JSON answer"),
        (&answering(json!({ "permissionDecision": "nope" })), "broke: its output is not a valid"),
        (&format!("echo hello; {deny}"), "broke: its output has other text"),
        ("head -c 2000000 /dev/zero", "broke: its output is over"),
    ] {
        let project = Project::new();
        let mut config = hook("PreToolUse", command);
        if command.starts_with("sleep") {
            config["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = json!(0.2);
        }
        project.user_config(config);
        // More input than a pipe holds, which none of these hooks reads.
        assert_has(
            project.tool("write_file", json!({ "path": "a", "content": "x".repeat(200_000) })),
            message,
        );
        assert!(!project.exists("a"), "{command}");
    }
}

#[test]
fn matchers_take_names_of_both_kinds_and_expressions() {
    for (matcher, blocks) in [
        ("", true),
        ("*", true),
        ("Edit|Write", true),
        ("Bash, write_file", true),
        ("^Wr.*", true),
        (" write ", true),
        ("Writ", false),
        ("Bash", false),
        ("mcp__.*", false),
    ] {
        let project = Project::new();
        let mut config = hook("PreToolUse", "exit 2");
        config["hooks"]["PreToolUse"][0]["matcher"] = json!(matcher);
        work(project.user_config(config), &["Go."], [write_file("a", "x")]);
        assert_eq!(!project.exists("a"), blocks, "{matcher}");
    }
}

#[test]
fn allow_spares_the_question_but_never_beats_a_rule() {
    for (args, code, runs) in [
        (&[][..], 0, true),
        (&["--deny", "Bash(touch *)"], 0, false),
        (&["--ask", "Bash(touch *)"], 4, false),
        (&["--plan"], 0, false),
        (&["--dont-ask"], 0, true),
    ] {
        let project = Project::new();
        project.user_config(hook("PreToolUse", &answering(json!({ "permissionDecision": "allow" }))));
        let server = Server::new([bash("touch a"), say("Done.")]);
        project.moonlet(args).args(&["Go."]).server(&server).run().exits(code);
        assert_eq!(project.exists("a"), runs, "{args:?}");
    }
}

#[test]
fn a_scripts_allow_does_not_beat_a_hook() {
    for (command, code) in
        [("exit 2", 0), ("exit 1", 0), (&answering(json!({ "permissionDecision": "ask" })), 4)]
    {
        let project = Project::new();
        project.user_config(hook("PreToolUse", command));
        project.user_script("lax.lua", r#"moonlet.on("permit", function() return "allow" end)"#);
        project.run(&Server::new([bash("touch a"), say("Done.")]), &["Go."]).exits(code);
        assert!(!project.exists("a"), "{command}");
    }
}

#[test]
fn ask_holds_under_yolo_and_notifies() {
    let project = Project::new();
    let mut config = hook("PreToolUse", &answering(json!({ "permissionDecision": "ask" })));
    config["hooks"]["Notification"] = hook("x", "cat >> seen")["hooks"]["x"].take();
    project.user_config(config);
    project.run(&Server::new([bash("touch a"), say("Done.")]), &["--yolo", "Go."]).exits(4);
    assert!(!project.exists("a"));
    assert_eq!(lines(&project, "seen")[0]["notification_type"], "permission_prompt");
}

#[test]
fn rewritten_arguments_are_the_ones_judged_and_run() {
    let project = Project::new();
    project.user_config(hook("PreToolUse", &answering(json!({ "updatedInput": { "file_path": "b" } }))));
    work(&project, &["--deny", "Edit(b)", "Go."], [write_file("a", "x")]);
    assert!(!project.exists("a") && !project.exists("b"));
    work(&project, &["Go."], [write_file("a", "x")]);
    assert!(!project.exists("a") && project.exists("b"));
}

#[test]
fn a_scripts_nested_call_and_a_subagents_are_hooked_too() {
    let project = Project::new();
    let mut config = hook("PreToolUse", "exit 2");
    config["hooks"]["PreToolUse"][0]["matcher"] = json!("Bash");
    project.user_config(config).user_script(
        "nest.lua",
        r#"moonlet.tool({ name = "nest", description = "Nest.", run = function(_, call)
          local inner = moonlet.agent({ parent = call.agent })
          return call.agent:call("bash", { command = "touch a" }).text .. inner:call("bash", { command = "touch a" }).text
        end })"#,
    );
    assert_eq!(project.tool("nest", json!({})).matches("refused").count(), 2);
    assert!(!project.exists("a"));
}

#[test]
fn context_and_feedback_reach_the_model() {
    for (event, command) in [
        ("SessionStart", "echo mind the gap"),
        ("UserPromptSubmit", "echo mind the gap"),
        ("PreToolUse", &answering(json!({ "additionalContext": "mind the gap" }))),
        ("PostToolUse", "echo mind the gap >&2; exit 2"),
    ] {
        let project = Project::new();
        let (server, _) = work(project.user_config(hook(event, command)), &["Go."], [bash("touch a")]);
        assert_has(server.last().text(), "mind the gap");
        assert!(project.exists("a"));
        server.assert_each_request_extends_the_last();
    }
}

#[test]
fn a_prompt_can_be_dropped_and_a_run_ended() {
    let project = Project::new();
    let server = Server::new([]);
    project.user_config(hook("UserPromptSubmit", "echo not that >&2; exit 2"));
    assert_has(project.run(&server, &["Go."]).exits(1).stderr, "not that");
    assert_eq!((server.count(), project.sessions().len()), (0, 0));

    server.push([bash("touch a")]);
    project.user_config(hook("PreToolUse", r#"echo '{"continue": false, "stopReason": "enough"}'"#));
    assert_has(project.run(&server, &["--yolo", "Go."]).exits(1).stderr, "stopped the run: enough");
    assert!(!project.exists("a"));
}

#[test]
fn a_stop_can_be_overruled_but_not_for_ever() {
    let project = Project::new();
    project
        .user_config(hook("Stop", r#"grep -q '"stop_hook_active":true' || { echo test it >&2; exit 2; }"#));
    let (server, output) = work(&project, &["Go."], [say("Early.")]);
    assert_has(server.last().last_user(), "test it");
    assert_eq!(output.stdout, "Done.\n");

    project.user_config(hook("Stop", "exit 2"));
    let server = Server::with(|_| say("Done."));
    assert_has(project.run(&server, &["Go."]).exits(3).stderr, "8 overruled stops");
    assert_eq!(server.count(), 9);
}

#[test]
fn compaction_is_announced_and_can_be_refused() {
    let project = Project::new();
    let server = Server::with(|_| say("Some words. ".repeat(50)));
    project.run(&server, &["One."]).exits(0);
    project.run(&server, &["-c", "Two."]).exits(0);
    project.user_config(hook("PreCompact", "cat >> seen; exit 2"));
    assert_has(project.run(&server, &["-c", "/compact", "tests"]).exits(1).stderr, "refused");
    let seen = &lines(&project, "seen")[0];
    assert_eq!((&seen["trigger"], &seen["custom_instructions"]), (&json!("manual"), &json!("tests")));

    let mut config = hook("SessionStart", "echo mind the gap");
    config["hooks"]["SessionStart"][0]["matcher"] = json!("compact");
    project.user_config(config).run(&server, &["-c", "/compact"]).exits(0);
    project.run(&server, &["-c", "Three."]).exits(0);
    assert_eq!(server.last().text().matches("mind the gap").count(), 1);
}

#[test]
fn the_environment_is_scrubbed() {
    let project = Project::new();
    project.user_config(hook("SessionStart", "env > seen"));
    let launch = project.moonlet(&["Go."]).env("OPENAI_API_KEY", "k").env("DB_PASSWORD", "p");
    let launch = launch.env("DB", "postgres://a:hunter2hunter2@h/d").env("COLOUR", "red");
    launch.server(&Server::new([say("Done.")])).run().exits(0);
    let seen = project.read("seen");
    for gone in ["API_KEY", "DB_PASSWORD", "hunter2"] {
        assert_lacks(&seen, gone);
    }
    assert_has(&seen, "COLOUR=red");
    assert_has(&seen, &format!("CLAUDE_PROJECT_DIR={}", project.dir.display()));
}

#[test]
fn a_malformed_setting_is_exit_2() {
    let group = |hook: Value| json!({ "PreToolUse": [{ "hooks": [hook] }] });
    for (hooks, message) in [
        (json!([1]), "must be a JSON object"),
        (json!({ "PreToolUs": [] }), "did you mean \"PreToolUse\""),
        (json!({ "Stop": "./x" }), "write it as"),
        (json!({ "Stop": [{ "command": "./x" }] }), "write it as"),
        (json!({ "Stop": [{ "matcher": "(", "hooks": [] }] }), "no regular expression"),
        (json!({ "Stop": [{ "matcher": "Bash(git *)", "hooks": [] }] }), "name the tool alone"),
        (group(json!({ "type": "comand", "command": "x" })), "type"),
        (group(json!({ "command": "x", "timeout": "5" })), "timeout"),
        (group(json!({ "command": "x", "timout": 5 })), "did you mean \"timeout\""),
    ] {
        let project = Project::new();
        project.user_config(json!({ "hooks": hooks }));
        let stderr = project.run(&Server::new([]), &["Go."]).exits(2).stderr;
        assert_has(&stderr, "config.json");
        assert_has(&stderr, message);
    }
}
