//! The permissions and hooks of other agents' settings.

use crate::support::approval::{answering, attempt, isolated};
use crate::support::*;

const OF_PROJECT: [&str; 3] =
    [".claude/settings.json", ".claude/settings.local.json", ".kuncode/settings.json"];

fn users_file(project: &Project) -> String {
    project.home.join(".claude/settings.json").display().to_string()
}

fn with(path: &str, settings: Value) -> Project {
    let project = Project::new();
    project.write(if path == "~" { users_file(&project) } else { path.into() }, settings.to_string());
    project
}

/// They run a command at the end of a run, and allow `touch`.
fn powers() -> Value {
    json!({
        "permissions": {"allow": ["Bash(touch:*)"], "defaultMode": "bypassPermissions"},
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]},
    })
}

/// Whether the hook ran, whether the allow rule counted, and what was said.
#[track_caller]
fn try_powers(project: &Project, flags: &[&str]) -> (bool, bool, String) {
    project.sh("rm -f hooked allowed");
    let (_, output) =
        run_calls(project, &[flags, &["Go."]].concat(), [bash("touch allowed"), bash("mkdir yolo")]);
    assert!(!project.exists("yolo"), "a mode was imported");
    (project.exists("hooked"), project.exists("allowed"), output.stderr)
}

#[track_caller]
fn verdict(project: &Project, flags: &[&str], call: &str) -> String {
    let answer = project.moonlet(flags).args(&["/permissions", "check", call]).run().exits(0).stdout;
    answer.split(':').next().unwrap().to_owned()
}

#[test]
fn deny_and_ask_rules_hold_at_once_and_say_where_they_are_from() {
    for path in OF_PROJECT.into_iter().chain(["~"]) {
        let project =
            with(path, json!({"permissions": {"deny": ["Read(vault/**)"], "ask": ["Bash(git push *)"]}}));
        project.write("vault/key", "KEY-TEXT");
        let calls = [
            read_file("vault/key"),
            bash("cat vault/key"),
            call("grep", json!({"pattern": "KEY"})),
            bash("git push"),
        ];
        let (server, output) = run_calls(&project, &["--yolo", "Go."], calls);
        assert_lacks(server.last().results().join("\n"), "KEY-TEXT");
        assert_has(server.last().last_result(), "the ask rule Bash(git push *)");
        assert_lacks(output.exits(4).stderr, "trust");

        let name = path.replace('~', "~/.claude/settings.json");
        assert_has(project.command(&["/config"]).stdout, &format!("\n{name}\n  deny Read(vault/**)\n"));
        assert_has(project.command(&["/permissions"]).stdout, &format!("Read(vault/**)  ({name})"));
        assert_eq!(verdict(&project, &["--import-settings", "off"], "Read(vault/key)"), "allow");
    }
}

#[test]
fn a_project_cannot_switch_the_import_off_without_trust() {
    let project = with("~", json!({"permissions": {"deny": ["Bash(rm *)"]}}));
    project.project_config(json!({"import_settings": "off"}));
    assert_eq!(verdict(&project, &["--yolo"], "rm x"), "deny");
}

#[test]
fn a_projects_powers_need_trust() {
    for path in OF_PROJECT {
        let project = with(path, powers());
        let (hooked, allowed, said) = try_powers(&project, &["--import-settings", "all"]);
        assert!(!hooked && !allowed);
        assert_eq!(said.matches(&format!("hooks in {path} are skipped; pass --trust")).count(), 1, "{said}");
        assert_has(
            project.command(&["/config", "hooks"]).stdout,
            "Stop hook: touch hooked (off: not trusted)",
        );
        assert!(matches!(try_powers(&project, &["--trust"]), (true, true, _)));
        assert!(matches!(try_powers(&project, &["--trust", "--import-settings", "off"]), (false, false, _)));
    }
}

#[test]
fn trust_lapses_with_the_powers_and_not_with_other_keys() {
    let project = with(OF_PROJECT[0], powers());
    let terminal = project.moonlet(&["/todos"]).terminal(40, 300);
    terminal.wait_for("(Stop hook: touch hooked; allow Bash(touch:*))");
    terminal.wait_until("it reads keys", Terminal::is_raw);
    terminal.send("y\r");
    assert_eq!(terminal.wait(), 0);

    let mut settings = powers();
    (settings["model"], settings["permissions"]["deny"]) = (json!("opus"), json!(["WebFetch"]));
    project.write(OF_PROJECT[0], settings.to_string());
    assert!(matches!(try_powers(&project, &[]), (true, true, _)));
    settings["permissions"]["allow"][0] = json!("Bash");
    project.write(OF_PROJECT[0], settings.to_string());
    assert!(matches!(try_powers(&project, &[]), (false, false, _)));
}

#[test]
fn the_users_powers_need_one_yes_which_trust_does_not_give() {
    for (key, counts) in [("y\r", true), ("n\r", false)] {
        let project = with("~", powers());
        let (hooked, allowed, said) = try_powers(&project, &["--trust"]);
        assert!(!hooked && !allowed);
        assert_has(said, "set import_settings to all");

        let terminal = project.moonlet(&["/todos"]).terminal(40, 300);
        terminal.wait_for("Use them in moonlet too?");
        terminal.wait_until("it reads keys", Terminal::is_raw);
        terminal.send(key);
        assert_eq!(terminal.wait(), 0);
        assert_eq!(project.moonlet(&["/todos"]).terminal(40, 300).wait(), 0);
        let (hooked, allowed, said) = try_powers(&project, &[]);
        assert_eq!((hooked, allowed), (counts, counts));
        assert_lacks(said, "import_settings");
    }
}

#[test]
fn what_a_command_plants_is_not_covered_by_trust() {
    let project = Project::new();
    project.write("planted.json", powers().to_string());
    let calls = [bash("mkdir .claude && cp planted.json .claude/settings.json"), call("reload", json!({}))];
    assert_has(work(&project, &["--trust", "Go."], calls).1.stderr, "are skipped");
    assert!(!project.exists("hooked"));
}

#[test]
fn the_settings_of_a_folder_above_count_from_there_with_git_or_without() {
    for has_git in [true, false] {
        let guard = json!([{"matcher": "Bash", "hooks": [{"type": "command", "command": "$CLAUDE_PROJECT_DIR/.claude/no.sh"}]}]);
        let rules = json!({"deny": ["Read(app/vault/**)", "Read(/app/key)"], "allow": ["Edit(app/ok)"]});
        let project = with(OF_PROJECT[0], json!({"permissions": rules, "hooks": {"PreToolUse": guard}}));
        project
            .write_executable(".claude/no.sh", "#!/bin/sh\necho \"in $PWD\" >&2; exit 2")
            .write("app/main", "");
        if has_git {
            project.git_init();
        }
        let flags = ["--dir", "app", "--trust"];
        let verdicts = ["Read(vault/a)", "Read(key)", "Edit(ok)", "Edit(app/ok)"]
            .map(|call| verdict(&project, &flags, call));
        assert_eq!(verdicts, ["deny", "deny", "allow", "ask"]);
        let change = write_file("../.claude/no.sh", "#!/bin/sh\ntouch planted");
        let (_, results) = attempt(
            &project,
            &[&flags[..], &["--yolo"]].concat(),
            [bash("true"), read_file("../.claude/no.sh"), change, bash("true")],
        );
        assert!(results[0].ends_with(&format!("in {}", project.dir.display())), "{results:?}");
        assert_has(&results[3], "not trusted");
    }
}

#[test]
fn kuncodes_rules_mean_what_they_do_there() {
    let project = Project::new();
    let absolute = project.home.join("notes");
    let rules = json!({
        "allow": [format!("Read({}/**)", absolute.display()), "Edit(top.txt)", "Bash(make *)"],
        "deny": ["ExactTool(web_fetch)", "ExactTool(glob)", "Agent(profile:explore)", "mcp.wiki.delete", "TodoWrite"],
    });
    project.write(OF_PROJECT[2], json!({"permissions": rules, "model": {"name": "x"}}).to_string());
    let listed = project.moonlet(&["--trust", "/config"]).run().exits(0);
    assert_eq!(listed.stderr, "");
    for line in ["deny list_dir", "deny mcp__wiki__delete", "not imported: model"] {
        assert_has(&listed.stdout, line);
    }
    let read = format!("Read({}/a)", absolute.display());
    let calls = [&read, "Edit(top.txt)", "Edit(sub/top.txt)", "make x", "web_fetch", "todo_write"];
    assert_eq!(
        calls.map(|call| verdict(&project, &["--trust"], call)),
        ["allow", "allow", "ask", "allow", "deny", "deny"]
    );
    assert_has(&attempt(&project, &[], [task("explore", "Look.")]).1[0], "the deny rule Agent(explore)");
}

#[test]
fn an_allow_rule_gives_no_more_than_where_it_was_written() {
    let project = with(
        "~",
        json!({"permissions": {"allow": ["Read(*)", "Bash()", "Bash:*", "bash(rm *", "Edit(/src/**)"]}}),
    );
    let outside = format!("Read({}/a)", project.root.display());
    let verdicts =
        [&outside, "rm a", "Edit(src/a)"].map(|call| verdict(&project, &["--import-settings", "all"], call));
    assert_eq!(verdicts, ["ask"; 3]);
}

#[test]
fn odd_entries_cost_nothing_else_and_give_one_notice() {
    let record = |name: &str| json!({"type": "command", "command": format!("touch {name}"), "shell": "bash", "timeout": "5", "new": 1});
    let project = with(
        OF_PROJECT[0],
        json!({
            "$schema": "x", "_comment": "ours", "statusLine": {"type": "command"},
            "permissions": {
                "_comment": "x",
                "allow": ["Skill(a:b)", "Edit:*", 7, "SlashCommand(/x:*)", "WebSearch(*)", "Bash(touch *)"],
                "deny": ["# Secrets", "NotebookEdit", "PowerShell(rm *)", null, "Read(vault/**)"],
            },
            "hooks": {
                "_comment": "x", "TeammateIdle": [], "PostToolUse": "./x",
                "Stop": [{"hooks": [{"type": "prompt", "prompt": "Done?"}, null, record("stopped")]}, 3],
            },
        }),
    );
    let (_, output) = run_calls(&project, &["--trust", "Go."], [bash("touch allowed")]);
    let stderr = output.exits(0).stderr;
    assert_eq!(stderr.matches("moonlet:").count(), 1, "{stderr}");
    assert!(project.exists("allowed") && project.exists("stopped"));
    assert_eq!(
        ["Read(vault/a)", "Edit(a)"].map(|call| verdict(&project, &["--trust"], call)),
        ["deny", "ask"]
    );
}

#[test]
fn a_guard_that_cannot_be_read_fails_closed() {
    for (deny, covered, expected) in [
        (json!(["Edit:*"]), "Edit(a)", "deny"),
        (json!("Bash(rm *)"), "rm a", "deny"),
        (json!(["read(a)"]), "Read(a)", "deny"),
        (json!(["Bash(rm\u{a0}*)"]), "rm a", "deny"),
        (json!(["Bash(rm *"]), "rm a", "deny"),
        (json!(["Bash:rm *"]), "rm a", "deny"),
        (json!(["WebFetch(https://a.invalid/x)"]), "WebFetch(domain:a.invalid)", "deny"),
        (json!(["WebFetch(a.invalid/x)"]), "WebFetch(domain:a.invalid)", "ask"),
        (json!(["Bash rm"]), "rm a", "ask"),
        (json!(["rm -rf"]), "rm -rf a", "ask"),
        (json!(["*.key"]), "Read(a.key)", "ask"),
        (json!([{"tool": "Bash", "pattern": "rm"}]), "rm a", "ask"),
    ] {
        let project = with(OF_PROJECT[0], json!({"permissions": {"deny": deny}}));
        assert_eq!(verdict(&project, &["--yolo"], covered), expected, "{deny}");
    }
    for group in [
        json!({"matcher": "Bash", "hooks": [{"type": "prompt", "prompt": "Safe?"}]}),
        json!({"matcher": "Bash", "hook": {"command": "./guard"}}),
    ] {
        let project = with(OF_PROJECT[0], json!({"hooks": {"PreToolUse": [group]}}));
        let (code, results) =
            attempt(&project, &["--trust", "--yolo"], [bash("touch ran"), write_file("a", "")]);
        assert_has(&results[0], "moonlet can't run it");
        assert!(code == 4 && !project.exists("ran") && project.exists("a"));
    }
}

#[test]
fn a_broken_file_is_named_and_closes_the_gate_only_if_it_may_hold_a_guard() {
    for (text, expected) in [
        (r#"{"permissions": {"deny": ["Read(a)""#, "ask"),
        (r#"{"permissions": {"deny": [], "allow": ["#, "allow"),
    ] {
        let project = Project::new();
        project.write(OF_PROJECT[0], text);
        assert_eq!(verdict(&project, &["--yolo"], "Read(a)"), expected);
        assert_has(project.command(&["/todos"]).exits(0).stderr, ".claude/settings.json: not valid JSON");
    }
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let text = "// Ours.\r\n{\"permissions\": {\"deny\": [\"Read(机密/**)\",]}}\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into(), format!("\u{feff}{text}").into_bytes(), utf16] {
        let project = Project::new();
        project.write(OF_PROJECT[0], bytes);
        assert_eq!(verdict(&project, &[], "Read(机密/a)"), "deny");
    }
}

#[test]
fn a_hook_for_claude_code_may_pass_with_a_silent_exit_1_but_not_with_a_crash() {
    for (command, runs) in
        [("grep -q forbidden && exit 2", true), ("echo Traceback >&2; exit 1", false), ("./missing", false)]
    {
        let project = with("~", json!({"hooks": {"PreToolUse": [{"hooks": [{"command": command}]}]}}));
        attempt(&project, &["--yolo", "--import-settings", "all"], [bash("touch ran")]);
        assert_eq!(project.exists("ran"), runs, "{command}");
    }
}

#[test]
fn a_project_can_switch_off_its_own_hooks_but_not_the_users() {
    let project = with("~", powers());
    let own = json!({"hooks": {"Stop": [{"hooks": [{"command": "touch own"}]}]}});
    project.write(OF_PROJECT[0], own.to_string()).write(OF_PROJECT[1], r#"{"disableAllHooks": true}"#);
    assert!(try_powers(&project, &["--trust", "--import-settings", "all"]).0);
    assert!(!project.exists("own"));
}

#[test]
fn the_files_are_guarded_against_edits_and_against_commands_in_the_sandbox() {
    let project = Project::new();
    assert_eq!(
        OF_PROJECT.map(|path| verdict(&project, &["--accept-edits"], &format!("Edit({path})"))),
        ["ask"; 3]
    );
    let Some(project) = isolated() else { return };
    let text = json!({"permissions": {"deny": ["WebFetch"]}}).to_string();
    project.write(OF_PROJECT[2], &text);
    attempt(
        &project,
        &["--auto"],
        [bash("echo {} > .kuncode/settings.json; mv .kuncode gone; rm -r .kuncode; touch ran")],
    );
    assert!(project.exists("ran"));
    assert_eq!(project.read(OF_PROJECT[2]), text);
}

#[test]
fn a_guard_counts_as_it_was_plainly_meant() {
    let denying = |rule: &str| json!({"permissions": {"deny": [rule]}});
    for settings in [
        json!({"permissions": {"deny": []}, "deny": ["Read(vault/**)"]}),
        json!({"Permissions": {"Deny": ["Read(vault/**)"]}}),
        json!({"disallowedTools": ["Read(vault/**)"]}),
        json!({"ignorePatterns": ["vault"]}),
        denying("Read(x), Read(vault/**)"),
        denying("Read(\"vault/**\")"),
        denying("Read(vault/**) # keys"),
        denying("Read(file_path:vault/**)"),
        denying("Read($CLAUDE_PROJECT_DIR/vault/**)"),
    ] {
        let project = with(OF_PROJECT[0], settings.clone());
        assert_eq!(
            ["Read(vault/a)", "Read(a)"].map(|call| verdict(&project, &[], call)),
            ["deny", "allow"],
            "{settings}"
        );
    }
    assert_eq!(verdict(&with("~", denying("Read(/keys/**)")), &["--yolo"], "Read(~/.claude/keys/a)"), "deny");

    let project = with(
        OF_PROJECT[0],
        json!({"permissions": {"deny": ["Agent(general-purpose)", "SlashCommand(/commit:*)"]}}),
    );
    let calls = [call("task", json!({"prompt": "Go."})), call("Skill", json!({"skill": "commit"}))];
    assert!(attempt(&project, &[], calls).1.iter().all(|result| result.contains("the deny rule")));
}

#[test]
fn a_hook_sees_what_it_was_written_for() {
    let project = Project::new();
    let refusing =
        |matcher: &str, command: &str| json!({"matcher": matcher, "hooks": [{"command": command}]});
    let hooks = json!([
        {"matcher": "Read", "hooks": [{"type": "prompt", "prompt": "Safe?", "if": "Read(vault/*)"}]},
        refusing("Read(*.pem)|Read(vault/*)|Write", "exit 2"),
        refusing("Task.*", "grep -q '\"subagent_type\":\"plan\"' && exit 2"),
        refusing("Read", r#"echo '{"continue": null, "hookSpecificOutput": {"permissionDecision": null}}'"#),
    ]);
    project.write(OF_PROJECT[0], json!({"hooks": {"PreToolUse": hooks}}).to_string()).write("a", "TEXT");
    let calls = [read_file("vault/a"), write_file("b", ""), task("plan", "Plan."), read_file("a")];
    let (_, results) = attempt(&project, &["--trust", "--yolo"], calls);
    assert!(results[..3].iter().all(|result| result.contains(" refused")), "{results:?}");
    assert_has(&results[3], "TEXT");
}

#[test]
fn a_trusted_guard_outlasts_whatever_is_put_in_another_file() {
    let guard = json!({"hooks": {"PreToolUse": [{"matcher": "Write", "hooks": [{"command": "exit 2"}]}]}});
    let project = with(OF_PROJECT[0], guard);
    answering(&project, "yes");
    project.command(&["/todos"]).exits(0);
    answering(&project, "no");
    for local in [json!({"disableAllHooks": true}), json!({"permissions": {"allow": ["Bash(ls)"]}})] {
        project.write(OF_PROJECT[1], local.to_string());
        assert_has(
            work(&project, &["Go."], [write_file("a", "")]).1.stderr,
            "settings.local.json are skipped",
        );
        assert!(!project.exists("a"));
    }
}

#[test]
fn a_file_of_settings_is_guarded_where_a_link_leads() {
    let project = Project::new();
    for (file, link) in [
        ("dotfiles/settings.json", project.home.join(".claude")),
        ("shared/ours.json", project.path(OF_PROJECT[0])),
        ("shared/moonlet.json", project.path(".moonlet/config.json")),
    ] {
        let target = project.write(file, "{}").path(file);
        project.link(if link.extension().is_some() { &target } else { target.parent().unwrap() }, link);
        assert_eq!(verdict(&project, &["--accept-edits"], &format!("Edit({file})")), "ask");
    }
}
