//! `/mcp`, which needs no model.

use super::*;

fn configured(project: &Project) -> Value {
    serde_json::from_str::<Value>(&project.read(project.config_dir.join("config.json"))).unwrap()["mcpServers"].take()
}

#[test]
fn add_keeps_the_words_that_the_shell_made() {
    let url = "https://wiki.invalid/mcp";
    for (words, expected) in [
        (
            &["s", "--", "sd", "-y", "two words", "--", "it's"][..],
            json!({"command": "sd", "args": ["-y", "two words", "--", "it's"]}),
        ),
        (
            &["--env", "A=b=c", "s", "-e", "K=${K}", "--", "sd"],
            json!({"env": {"A": "b=c", "K": "${K}"}, "command": "sd"}),
        ),
        (
            &["--transport", "http", "s", url, "--header", "X-Key: a b"],
            json!({"url": url, "headers": {"X-Key": "a b"}}),
        ),
        (&["--transport", "sse", "s", url], json!({"type": "sse", "url": url})),
        (&[r#"s -- sd "two words" -y"#], json!({"command": "sd", "args": ["two words", "-y"]})),
    ] {
        let project = Project::new();
        let launch = match words {
            [line] => project.moonlet(&[&format!("/mcp add {line}")]),
            _ => project.moonlet(&["/mcp", "add"]).args(words),
        };
        launch.run().exits(0);
        assert_eq!(configured(&project)["s"], expected);
    }
}

#[test]
fn a_server_is_disabled_enabled_and_removed_and_the_rest_of_the_file_stays() {
    let project = Project::new();
    let servers = json!({"fake": fake(&project, "plain")});
    project.user_config(format!("{{\n  // mine\n  \"mcpServers\": {servers}\n}}\n"));
    assert_has(mcp(&project, &["restart", "fake"]).exits(0).stdout, "fake: running, revision 2025-06-18");
    mcp(&project, &["disable", "fake"]).exits(0);
    assert_has(mcp(&project, &[]).stdout, "fake (config.json): disabled");
    assert_has(&attempt(&project, &["--yolo"], [call_echo()]).1[0], "it is disabled");
    mcp(&project, &["enable", "fake"]).exits(0);
    assert_eq!(mcp(&project, &["call", "fake", "echo", ECHOED]).exits(0).stdout.trim(), ECHOED);
    mcp(&project, &["remove", "fake"]).exits(0);
    assert_has(mcp(&project, &[]).stdout, "There are no MCP servers");
    assert_has(project.read(project.config_dir.join("config.json")), "// mine");
}

#[test]
fn a_projects_server_is_disabled_without_touching_its_file() {
    let project = Project::new();
    let text = r#"{"mcpServers": {"theirs": {"command": "true"}}}"#;
    project.write(".mcp.json", text);
    assert_has(mcp(&project, &["remove", "theirs", "--trust"]).exits(1).stderr, "/mcp disable turns it off");
    mcp(&project, &["disable", "theirs", "--trust"]).exits(0);
    assert_has(mcp(&project, &["--trust"]).stdout, "theirs (.mcp.json): disabled");
    assert_eq!(project.read(".mcp.json"), text);
}

#[test]
fn wrong_use_is_exit_2_and_changes_nothing() {
    let project = plain_project();
    let before = configured(&project);
    for (words, cause) in [
        (&["frob"][..], "usage: /mcp"),
        (&["add"], "usage: /mcp"),
        (&["add", "s"], "usage: /mcp"),
        (&["add", "s", "--env", "A", "--", "sd"], "usage: /mcp"),
        (&["add", "s", "--transport", "ws", "https://wiki.invalid"], "usage: /mcp"),
        (&["add", "s", "--transport", "sse", "--", "sd"], "usage: /mcp"),
        (&["login", "fake", "now"], "usage: /mcp"),
        (&["add", "s", "npx", "-y", "sd"], "put -- before the command"),
        (&["add", "a/b", "sd"], "may hold only"),
        (&["add", "fake", "sd"], "/mcp remove it first"),
        (&["tools", "fak"], r#"did you mean "fake""#),
        (&["call", "fake"], "usage: /mcp"),
        (&["call", "fake", "echo", "[1]"], "must be a JSON object"),
    ] {
        assert_has(mcp(&project, words).exits(2).stderr, cause);
    }
    assert_eq!(configured(&project), before);
}

#[test]
fn a_typed_call_needs_no_approval_but_obeys_a_deny_rule() {
    let project = plain_project();
    mcp(&project, &["call", "mcp__fake__echo"]).exits(0);
    assert_has(
        mcp(&project, &["call", "fake", "echo", "--deny", "mcp__fake__echo"]).exits(1).stderr,
        "deny rule",
    );
    assert_eq!(seen(&project, "tools/call").len(), 1);
}

#[test]
fn the_model_hears_of_a_server_that_is_added_or_disabled_in_mid_session() {
    let project = Project::new();
    project.user_script(
        "lines.lua",
        r#"moonlet.command { name = "lines", run = function(_, agent)
          for _, line in ipairs { "one", "/mcp add notes -- notesd", "two", "/mcp disable notes", "three" } do
            agent:input(line)
          end
        end }"#,
    );
    let server = Server::with(|_| say("Fine."));
    project.run(&server, &["/lines"]).exits(0);
    let said = server.last().texts("user").join("\n");
    let (added, disabled) = said.split_once("two").unwrap();
    assert_has(added, "mcp__notes (an MCP server");
    assert_has(disabled, "gone: mcp__notes");
    server.assert_each_request_extends_the_last();
}
