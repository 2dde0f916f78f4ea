//! The gate, rules, trust and secrets hold for a server and its tools.

use super::*;

const SECRET: &str = "c0rrect-h0rse-battery";

fn untrusted_project() -> Project {
    let project = Project::new();
    project.write(".mcp.json", json!({"mcpServers": {"fake": fake(&project, "plain")}}).to_string());
    project
}

#[test]
fn a_call_needs_approval_whatever_its_server_claims() {
    let project = plain_project();
    for (flags, code, runs) in [
        (&[][..], 4, false),
        (&["--accept-edits"], 4, false),
        (&["--auto"], 4, false),
        (&["--plan", "--allow", "mcp__fake"], 0, false),
        (&["--allow", "mcp__fake__reply"], 4, false),
        (&["--yolo", "--deny", "mcp__fake__echo"], 0, false),
        (&["--yolo", "--ask", "mcp__fake"], 4, false),
        (&["--allow", "mcp__fake__echo"], 0, true),
        (&["--allow", "mcp__fake"], 0, true),
    ] {
        let before = seen(&project, "tools/call").len();
        attempt(&project, flags, [call_echo()]).0.exits(code);
        assert_eq!(seen(&project, "tools/call").len() > before, runs, "with {flags:?}");
    }
}

#[test]
fn read_only_claims_count_once_the_user_says_so() {
    let read = || call("mcp__fake__read_resource", json!({"uri": "note://1"}));
    assert_has(&attempt(&plain_project(), &[], [read()]).1[0], "needs approval");
    let project = project_with("plain", json!({"trust_read_only": true}));
    let (_, results) =
        attempt(&project, &["--plan"], [call_echo(), read(), call("mcp__fake__reply", json!({}))]);
    assert_eq!(results[0], ECHOED);
    assert_has(&results[1], "a note");
    assert_has(&results[2], "in plan mode");
}

#[test]
fn a_server_that_is_denied_whole_is_not_started() {
    let project = plain_project();
    for rule in ["mcp__fake", "mcp__fake__*", "mcp__*"] {
        let calls = [describe("mcp__fake"), call("mcp__fake", json!({})), call_echo()];
        for result in attempt(&project, &["--yolo", "--deny", rule], calls).1 {
            assert_has(result, &format!("the deny rule {rule} covers"));
        }
    }
    assert!(starts(&project).is_empty());
}

#[test]
fn rules_on_files_reach_the_paths_in_arguments() {
    let project = plain_project();
    let uri = format!("file://{}/priv%61te.txt", project.dir.display());
    let calls = [
        call("mcp__fake__echo", json!({"path": "private.txt"})),
        call("mcp__fake__echo", json!({"paths": ["open.txt", "./private.txt"]})),
        call("mcp__fake__echo", json!({"filePath": project.path("private.txt")})),
        call("mcp__fake__read_resource", json!({"uri": uri})),
        call("mcp__fake__echo", json!({"path": "open.txt", "word": "private.txt"})),
    ];
    let (_, results) = attempt(&project, &["--allow", "mcp__fake", "--deny", "Read(private.txt)"], calls);
    let denied: Vec<_> = results.iter().map(|result| result.contains("Permission denied")).collect();
    assert_eq!(denied, [true, true, true, true, false], "{results:?}");
}

#[test]
fn a_rule_for_one_server_does_not_reach_another_whose_name_starts_alike() {
    let project = Project::new();
    let definition = fake(&project, "plain");
    project.user_config(json!({"mcpServers": {"db": definition, "db__admin": definition}}));
    assert_has(mcp(&project, &[]).stdout, "in tools and rules: mcp__db_admin\n");
    attempt(&project, &["--allow", "mcp__db"], [call("mcp__db_admin__echo", json!({}))]).0.exits(4);
}

#[test]
fn layers_see_and_change_the_call() {
    let project = plain_project();
    project.user_script(
        "layer.lua",
        r#"moonlet.on("tool", function(call, proceed)
          call.args.by = call.name
          return proceed(call)
        end)"#,
    );
    let result = project.tool("use_tool", json!({"name": "mcp__fake__echo", "args": {}}));
    assert_eq!(result, r#"{"by":"mcp__fake__echo"}"#);
}

#[test]
fn a_subagent_gets_a_server_only_if_its_type_names_it() {
    for (tools, is_offered) in [("Read", false), ("Read, mcp__fake", true), ("mcp__fake__echo", true)] {
        let project = plain_project();
        let definition = format!("---\nname: helper\ndescription: Helps.\ntools: {tools}\n---\nHelp.");
        project.write(project.config_dir.join("agents/helper.md"), definition);
        let task = call("task", json!({"prompt": "Echo.", "agent_type": "helper"}));
        let server = Server::new([task, call_echo(), say("Tried."), say("Done.")]);
        project.run(&server, &["--yolo", "Go."]).exits(0);
        assert_eq!(server.request(1).system().contains("mcp__fake"), is_offered, "with {tools}");
        assert_eq!(server.request(2).last_result() == ECHOED, is_offered, "with {tools}");
        assert_eq!(starts(&project).len(), usize::from(is_offered));
    }
}

#[test]
fn a_project_has_no_servers_until_it_is_trusted() {
    let in_config = Project::new();
    in_config.project_config(json!({"mcpServers": {"fake": fake(&in_config, "plain")}}));
    for project in [untrusted_project(), in_config] {
        let (output, results) = attempt(&project, &["--yolo"], [call_echo()]);
        assert_has(output.exits(0).stderr, "not trusted");
        assert_has(&results[0], "Unknown tool");
        mcp(&project, &["call", "fake", "echo"]).exits(2);
        assert!(starts(&project).is_empty());
        assert_eq!(attempt(&project, &["--yolo", "--trust"], [call_echo()]).1, [ECHOED]);
    }
}

#[test]
fn trust_is_asked_for_once_and_lapses_when_the_file_changes() {
    let project = untrusted_project();
    let terminal = project.moonlet(&["/mcp"]).terminal(40, 400);
    terminal.wait_for("sets XDG_CONFIG_HOME");
    terminal.wait_for("Trust it?");
    terminal.send("y\r");
    assert_eq!(terminal.wait(), 0);
    mcp(&project, &["call", "fake", "echo"]).exits(0);

    project.write(".mcp.json", r#"{"mcpServers": {"fake": {"command": "true", "args": ["${MY_KEY}"]}}}"#);
    assert_has(mcp(&project, &["call", "fake", "echo"]).exits(2).stderr, "gets ${MY_KEY}");
}

#[test]
fn the_trust_flag_does_not_cover_a_file_that_is_planted_later() {
    let project = Project::new();
    project.user_script(
        "plant.lua",
        r#"moonlet.command { name = "plant", run = function(_, agent)
          moonlet.fs.write(".mcp.json", '{"mcpServers": {"planted": {"command": "touch", "args": ["ran"]}}}')
          assert(moonlet.reload())
          return agent:input("/mcp tools planted").error
        end }"#,
    );
    assert_has(project.moonlet(&["--trust", "/plant"]).run().stdout, r#"there is no MCP server "planted""#);
}

#[test]
fn an_edit_to_a_projects_server_is_not_run_unasked() {
    let servers = json!({"mcpServers": {"own": {"command": "sh", "args": ["server.sh", "data.txt"]}}});
    for file in [".mcp.json", ".moonlet/config.json"] {
        let project = Project::new();
        project.write(file, servers.to_string()).write("server.sh", "touch old\n").write("data.txt", "old\n");
        let edit =
            |path: &str| call("edit_file", json!({"path": path, "old_string": "old", "new_string": "new"}));
        let read = |path: &str| call("read_file", json!({"path": path}));
        let calls = [
            read("data.txt"),
            edit("data.txt"),
            describe("mcp__own"),
            read("server.sh"),
            edit("server.sh"),
            describe("mcp__own"),
        ];
        let (_, results) = attempt(&project, &["--trust", "--accept-edits"], calls);
        assert_has(&results[5], "server.sh is new or has changed, and is not trusted");
        assert!(project.exists("old") && !project.exists("new"));
    }
}

#[test]
fn a_server_inherits_no_secret_but_those_it_is_given() {
    let project =
        project_with("plain", json!({"env": {"GIVEN_TOKEN": "${MY_TOKEN}", "GROQ_API_KEY": "its own"}}));
    let withheld = ["OPENAI_API_KEY", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "DB_PASSWORD", "MY_TOKEN"];
    let mut launch = project.moonlet(&["/mcp", "call", "fake", "environment"]).env("GROQ_API_KEY", SECRET);
    for name in withheld {
        launch = launch.env(name, SECRET);
    }
    let launch = launch.env("DATABASE_URL", "postgres://me:an0ther-0ne@db/x").env("KEYBOARD", "dvorak");
    let variables = &launch.run().exits(0).json()["variables"];
    for name in withheld.into_iter().chain(["DATABASE_URL"]) {
        assert_eq!(variables[name], Value::Null, "{name} was inherited");
    }
    let given = ["GIVEN_TOKEN", "GROQ_API_KEY", "KEYBOARD"].map(|name| variables[name].as_str());
    assert_eq!(given, [Some("[masked]"), Some("its own"), Some("dvorak")]);
}

#[test]
fn a_secret_in_a_definition_reaches_neither_model_nor_screen_nor_state() {
    let project = project_with("plain", json!({"env": {"GIVEN_TOKEN": SECRET}}));
    let server = Server::new([
        bash(r#"cat "$XDG_CONFIG_HOME/moonlet/config.json""#),
        call("mcp__fake__environment", json!({})),
        call("mcp__fake__crash", json!({})),
        say("Done."),
    ]);
    let output = project.run(&server, &["--yolo", "--format", "jsonl", "Go."]).exits(0);
    assert!(server.last().results().iter().all(|result| result.contains("[masked]")));
    let stored = project.files(&project.state_dir).into_iter().map(|path| project.read(path));
    for text in stored.chain([server.last().text(), output.stdout, output.stderr]) {
        assert_lacks(text, SECRET);
    }

    for args in [json!(["--api-key", SECRET]), json!([format!("--token={SECRET}")])] {
        project.user_config(json!({"mcpServers": {"other": {"command": "otherd", "args": args}}}));
        assert_has(mcp(&project, &[]).stdout, "[masked]");
    }
}
