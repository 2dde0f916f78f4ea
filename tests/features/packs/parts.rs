//! A plugin's hooks, servers and other parts, and what is said of them.

use super::*;
use crate::mcp::fake;

#[test]
fn the_report_says_what_runs_code_and_what_is_left_out() {
    let (source, project) = (Project::new(), Project::new());
    let manifest = json!({
        "name": "kit", "skills": ["./more", "../outside", "./gone"], "lspServers": {}, "dependencies": ["base"],
        "userConfig": {"token": {"type": "string"}},
        "mcpServers": {"notes": {"command": "${CLAUDE_PLUGIN_ROOT}/serve"}, "odd": {"args": []}},
    });
    let mut events = hooks("Stop", "", "./lint.sh");
    events["hooks"]["TeammateIdle"] = json!([]);
    source
        .write(".claude-plugin/plugin.json", manifest.to_string())
        .write("hooks/hooks.json", events.to_string())
        .write("more/extra/SKILL.md", described("More.", "x"))
        .write("skills/broken/SKILL.md", "No front matter.")
        .write("commands/ci.md", "---\nallowed-tools: Bash(git status:*)\n---\n!`git status`");
    let report = install(&project, &source, &[]);
    let (code, left_out) = report.split_once("Runs code:").unwrap().1.split_once("Left out:").unwrap();
    for line in [
        "Stop hook: ./lint.sh",
        "MCP server notes: serve",
        "/kit:ci runs shell commands and allows Bash(git status:*)",
    ] {
        assert_has(code, line);
    }
    for part in [
        "../outside",
        "./gone",
        "language servers",
        "plugin base",
        "_OPTION_TOKEN",
        "\"odd\"",
        "TeammateIdle",
        " skills/broken/SKILL.md",
    ] {
        assert_has(left_out, part);
    }
    assert_has(&report, "skills/: extra");
    let listed = project.command(&["/skills"]).exits(0);
    assert_has(listed.stdout.split_once("Passed over:").unwrap().1, "broken/SKILL.md");
    assert_eq!(listed.stderr, "");
}

#[test]
fn a_server_starts_from_its_plugins_folder_and_answers_to_claude_codes_name_too() {
    let (source, project) = (plugin("kit"), Project::new());
    let mut server = fake(&project, "plain");
    let words = server["args"].as_array_mut().unwrap();
    words.insert(0, json!("${user_config.shell}"));
    server["command"] = json!("${CLAUDE_PLUGIN_ROOT}/serve");
    source
        .write(
            ".claude-plugin/plugin.json",
            json!({"name": "kit", "userConfig": {"shell": {"default": "sh"}}}).to_string(),
        )
        .write_executable("serve", "#!/bin/sh\ntouch \"$CLAUDE_PLUGIN_DATA/started\"\nexec \"$@\"\n")
        .write(".mcp.json", json!({"notes": server}).to_string())
        .write(
            "hooks/hooks.json",
            hooks("PostToolUse", "mcp__plugin_kit_notes__.*", "echo >> hooked").to_string(),
        );
    install(&project, &source, &[]);
    assert_has(project.command(&["/mcp"]).stdout, "notes (pack): not started");

    let echo = |name: &str| call(name, json!({"word": "hello"}));
    let calls = [echo("mcp__notes__echo"), echo("mcp__plugin_kit_notes__echo")];
    let (code, results) = attempt(&project, &["--allow", "mcp__plugin_kit_notes"], calls);
    assert_eq!((code, results), (0, vec![r#"{"word":"hello"}"#.to_owned(); 2]));
    assert_eq!(project.read("hooked"), "\n\n");

    for rule in ["mcp__plugin_kit_notes__echo", "mcp__plugin_kit_notes", "mcp__plugin_kit_*"] {
        project.write(".claude/settings.json", json!({"permissions": {"deny": [rule]}}).to_string());
        assert_has(&attempt(&project, &["--yolo"], [echo("mcp__notes__echo")]).1[0], "the deny rule");
    }

    let own = json!({"mcpServers": {"notes": {"command": "mine"}}});
    assert_has(
        project.write(".mcp.json", own.to_string()).command(&["--trust", "/mcp"]).stdout,
        "kit-notes (pack)",
    );
    assert_has(project.user_config(own).command(&["/mcp"]).stdout, "kit-notes (pack)");
    let removal = project.command(&["/install", "remove", "kit"]).exits(0).stdout;
    let data = removal.split_once("Its data stays in ").unwrap().1.trim_end_matches(".\n");
    assert!(project.exists(format!("{data}/started")));
    assert_lacks(project.command(&["/mcp"]).stdout, "(pack)");
}

#[test]
fn a_guard_blocks_until_its_pack_is_disabled() {
    let (source, project) = (plugin("guard"), Project::new());
    source.write("hooks/hooks.json", hooks("PreToolUse", "Bash", "echo NOT-TODAY >&2; exit 2").to_string());
    install(&project, &source, &[]);
    assert_has(&attempt(&project, &["--yolo"], [bash("touch ran")]).1[0], "of guard refused: NOT-TODAY");
    let (_, output) = work(&project, &["--disable", "packs/guard", "Go."], [bash("touch ran")]);
    assert!(project.exists("ran"));
    assert_lacks(output.stderr, "matches no script");
}

#[test]
fn a_hook_works_where_the_config_folder_has_an_odd_name() {
    let (source, project) = (plugin("kit"), Project::new());
    let config = project.root.join("my $(touch planted) 'files'");
    source.write_executable("run", "#!/bin/sh\ntouch ran\n");
    source.write("hooks/hooks.json", hooks("Stop", "", "\"${CLAUDE_PLUGIN_ROOT}/run\"").to_string());
    let moonlet = |args: &[&str]| project.moonlet(args).env("XDG_CONFIG_HOME", &config);
    moonlet(&["/install", source.dir.to_str().unwrap()]).run().exits(0);
    moonlet(&["Go."]).server(&Server::new([say("Done.")])).run().exits(0);
    assert!(project.exists("ran") && !project.exists("planted"));
}

#[test]
fn a_command_may_run_its_plugins_script_unasked_but_the_model_may_not() {
    let (source, project) = (plugin("loop"), Project::new());
    let command = "---\nallowed-tools: [\"Bash(${CLAUDE_PLUGIN_ROOT}/set-up.sh:*)\"]\n---\n```!\n\"${CLAUDE_PLUGIN_ROOT}/set-up.sh\" $ARGUMENTS\n```";
    source.write("commands/start.md", command).write_executable("set-up.sh", "#!/bin/sh\necho set up $1\n");
    install(&project, &source, &[]);
    assert_eq!(first_request(&project, &["/start", "now"]).0.last_user(), "set up now");
    let (_, results) =
        attempt(&project, &["--yolo"], [call("Skill", json!({"skill": "start", "args": "now"}))]);
    assert!(results[0].contains("set-up.sh\" now\n") && results[0].contains("were not run"), "{results:?}");
}

#[test]
fn a_file_that_the_model_reads_by_itself_says_where_its_plugin_is() {
    let (source, project) = (plugin("kit"), Project::new());
    source.write("skills/pdf/SKILL.md", described("PDFs.", "Run $CLAUDE_PLUGIN_ROOT/fill.py"));
    source.write("agents/clerk.md", "---\ndescription: Fills forms.\nskills: pdf\n---\nYou fill forms.");
    install(&project, &source, &[]);
    let root = installed_at(&project, "kit");
    let text = project.tool("read_file", json!({"path": format!("{root}/skills/pdf/SKILL.md")}));
    assert_has(text, &format!("[For ${{CLAUDE_PLUGIN_ROOT}}, write {root}]"));
    let (server, _) = work(&project, &["Go."], [task("clerk", "Fill."), say("Filled.")]);
    assert_has(server.request(1).system(), &format!("Run {root}/fill.py"));
}

#[test]
fn a_pack_of_the_first_release_gains_no_power_until_it_is_updated() {
    let (source, project) = (Project::new(), Project::new());
    let folder = project.config_dir.join("packs/work");
    for (path, text) in [
        ("commands/hi.md", "---\nallowed-tools: Bash\n---\nHI".into()),
        ("hooks/hooks.json", hooks("Stop", "", "touch ran").to_string()),
    ] {
        source.write(path, &text);
        project.write(folder.join(path), &text);
    }
    source.git_init();
    let mut pin: Value = serde_json::from_str(include_str!("../../fixtures/5ec593e/pin.json")).unwrap();
    (pin["url"], pin["commit"]) = (json!(source.dir), json!(source.git(&["rev-parse", "HEAD"]).trim()));
    project.write(folder.join(".pin.json"), pin.to_string());

    project.write(folder.join("notes.txt"), "MINE");
    assert_has(
        run_calls(&project, &["/hi"], [bash("touch ran")]).1.exits(4).stderr,
        "until /install has updated",
    );
    assert!(!project.exists("ran"));
    assert_has(project.command(&["/install", "list"]).stdout, "off until /install update work");
    assert_has(project.command(&["/install", "update"]).exits(0).stdout, "Stop hook: touch ran");
    run_calls(&project, &["/work:hi"], [bash("touch allowed")]).1.exits(0);
    assert!(project.exists("ran") && project.exists(folder.join("notes.txt")));
}

#[test]
fn a_stop_hook_reads_the_conversation_in_claude_codes_shape() {
    let (source, project) = (plugin("loop"), Project::new());
    let command =
        r#"path=$(sed 's/.*"transcript_path":"\([^"]*\).*/\1/'); echo "$path" > path; cp "$path" seen"#;
    install(&project, source.write("hooks/hooks.json", hooks("Stop", "", command).to_string()), &[]);
    work(&project, &["Go."], [bash("echo hi")]);
    let seen = project.read("seen");
    let lines: Vec<Value> = seen.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines[1]["message"]["content"][0]["name"], "Bash");
    assert_eq!(
        lines[3]["message"],
        json!({"role": "assistant", "content": [{"type": "text", "text": "Done."}]})
    );
    assert!(!project.exists(project.read("path").trim()));
}

#[test]
fn an_odd_manifest_or_agent_still_installs() {
    let (source, project) = (Project::new(), Project::new());
    let options = json!({"dry-run": {"default": false}});
    let entry = |name: &str| json!({"name": name, "source": name});
    marketplace(&source, json!([entry("a"), entry("b")]));
    source
        .write(
            "a/.claude-plugin/plugin.json",
            json!({"userConfig": [{"key": "k", "default": "v"}]}).to_string(),
        )
        .write(
            "a/agents/boss.md",
            "---\ndescription: x\npermissionMode: delegate\nmaxTurns: many\n---\nLead.",
        )
        .write("b/.claude-plugin/plugin.json", json!({"userConfig": options}).to_string())
        .write("b/hooks/hooks.json", hooks("Stop", "", "echo ${user_config.dry-run} > said").to_string());
    assert_lacks(install(&project, &source, &["all"]), "Left out");
    let (request, stderr) = first_request(&project, &["Go."]);
    assert!(request.system().contains("- boss: ") && stderr.is_empty(), "{stderr}");
    assert_eq!(project.read("said"), "false\n");
}
