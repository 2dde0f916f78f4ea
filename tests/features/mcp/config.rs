//! Definitions: their sources, placeholders and mistakes.

use super::*;

#[test]
fn a_mistake_in_the_users_config_stops_the_run_and_names_itself() {
    let project = Project::new();
    for (servers, cause) in [
        (json!({"a": {"comand": "x"}}), r#""a" needs a "command" or a "url""#),
        (json!({"a": {"command": "x", "url": "y"}}), "keep one"),
        (json!({"a": {"command": "x", "args": "-v"}}), "a.args"),
        (json!({"a": {"command": "x", "timeout": 0}}), "a.timeout"),
        (json!({"a": "x"}), "object"),
    ] {
        let stderr = mcp(project.user_config(json!({"mcpServers": servers})), &[]).exits(2).stderr;
        assert_has(&stderr, "config.json");
        assert_has(&stderr, cause);
    }
}

#[test]
fn a_projects_broken_file_is_named_and_skipped() {
    let project = Project::new();
    for (text, cause) in [
        ("{\n\"mcpServers\": {", "line 2"),
        (r#"{"servers": {}}"#, r#"it has no "mcpServers" object"#),
        (r#"{"mcpServers": {"a": {}}}"#, r#""a" needs"#),
        (r#"{"mcpServers": [1]}"#, "object"),
    ] {
        let stderr = mcp(project.write(".mcp.json", text), &[]).exits(0).stderr;
        assert_has(&stderr, ".mcp.json is skipped");
        assert_has(&stderr, cause);
    }
    project.shell("rm .mcp.json && mkfifo .mcp.json").run().exits(0);
    assert_has(mcp(&project, &[]).exits(0).stderr, ".mcp.json is skipped");
}

#[test]
fn a_file_written_for_another_program_is_read() {
    let text = "\u{feff}{ // ours\r\n\"mcpServers\": {\"a\": {\"type\": \"stdio\", \"command\": \"ad\", \"args\": [\"-p\", 80],\r\n\
        \"env\": {}, \"autoApprove\": [],},},}";
    let output = mcp(Project::new().write(".mcp.json", text), &["--trust"]).exits(0);
    assert_eq!(
        output.stdout,
        "a (.mcp.json): not started\n  ad -p 80\n  keys that moonlet does not use: autoApprove\n"
    );
}

#[test]
fn a_stronger_source_replaces_a_server_whole_but_not_the_users_switch() {
    let project = Project::new();
    let server = |word: &str| json!({"command": "echo", "args": [word]});
    project.user_config(
        json!({"mcpServers": {"a": server("user"), "b": server("user"), "c": {"disabled": true}}}),
    );
    project.project_config(json!({"mcpServers": {"a": server("project"), "c": server("project")}}));
    project.write(".mcp.json", json!({"mcpServers": {"b": server("file")}}).to_string());
    let expected = "a (config.json): not started\n  echo project\nb (.mcp.json): not started\n  echo file\n\
        c (config.json): disabled\n  echo project\n";
    assert_eq!(mcp(&project, &["--trust"]).exits(0).stdout, expected);
}

#[test]
fn placeholders_are_expanded() {
    let cases = [
        ("${SET}/${env:SET}", "50%/50%"),
        ("${SET:-other}", "50%"),
        ("${UNSET:-other}", "other"),
        ("${EMPTY:-other}", "other"),
        ("${UNSET:-}${EMPTY}", ""),
        ("${UNSET} $SET", "${UNSET} $SET"),
    ];
    let env: serde_json::Map<_, _> =
        (0..).zip(cases).map(|(n, (text, _))| (format!("V{n}"), json!(text))).collect();
    let project = project_with("plain", json!({"env": env}));
    let output =
        project.moonlet(&["/mcp", "call", "fake", "environment"]).env("SET", "50%").env("EMPTY", "").run();
    assert_has(&output.stderr, "the variable UNSET is not set");
    for (n, (_, expected)) in cases.iter().enumerate() {
        assert_eq!(output.json()["variables"][format!("V{n}")], *expected);
    }
}

#[test]
fn a_server_of_the_projects_file_starts_beside_that_file() {
    let project = Project::new();
    let mut definition = fake(&project, "plain");
    definition["env"]["ROOT"] = json!("${CLAUDE_PROJECT_DIR}");
    project
        .write(".mcp.json", json!({"mcpServers": {"fake": definition}}).to_string())
        .write("sub/a.txt", "");
    project.git_init();
    let answer = mcp(&project, &["call", "fake", "environment", "--trust", "--dir", "sub"]).exits(0).json();
    assert_eq!([&answer["folder"], &answer["variables"]["ROOT"]], [&json!(project.dir); 2]);
}

#[test]
fn a_front_end_attaches_servers_as_they_are_written() {
    let project = Project::new();
    project.user_script(
        "attach.lua",
        r#"moonlet.command { name = "attach", run = function(text, agent)
          local attached, why = moonlet.call("mcp.attach", { servers = moonlet.json.decode(text) })
          return attached and agent:input("/mcp call theirs environment").text, why
        end }"#,
    );
    let mut definition = fake(&project, "plain");
    definition["env"]["LITERAL"] = json!("${HOME}");
    let output = project.moonlet(&[&format!("/attach {}", json!({"theirs": definition}))]).run().exits(0);
    assert_eq!(output.json()["variables"]["LITERAL"], "${HOME}");
    assert_has(project.moonlet(&[r#"/attach {"theirs": {}}"#]).run().exits(1).stderr, r#"needs a "command""#);
}

#[test]
fn a_file_in_utf16_is_read_and_one_odd_server_costs_no_other() {
    let text =
        "\u{feff}{\"mcpServers\": {\"_comment\": \"x\", \"odd\": {}, \"笔记\": {\"command\": \"ad\"}}}";
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let output = mcp(Project::new().write(".mcp.json", bytes), &["--trust"]).exits(0);
    assert_has(output.stdout, "笔记 (.mcp.json): not started");
    assert!(
        output.stderr.contains("\"odd\" needs") && !output.stderr.contains("_comment"),
        "{}",
        output.stderr
    );
}
