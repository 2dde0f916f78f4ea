//! `--tools`.

use crate::support::*;

fn offered(project: &Project, choice: &str) -> Vec<String> {
    greet(project, &["--tools", choice]).tools()
}

/// Two MCP servers, `one` and `two`, each of which leaves a file when it starts.
fn project_with_servers() -> Project {
    let project = Project::new();
    project.write("fake.lua", include_str!("../mcp/fake.lua"));
    let server = |name: &str| {
        let line = r#"touch "$1.started"; PID=$$ exec "$0" --profile bare --script fake.lua /fake plain"#;
        json!({"command": "sh", "args": ["-c", line, binary(), name]})
    };
    project.user_config(json!({"mcpServers": {"one": server("one"), "two": server("two")}}));
    project
}

#[test]
fn tools_are_chosen_by_our_names_by_claude_codes_and_by_globs() {
    let project = Project::new();
    assert_eq!(offered(&project, "grep,read_file"), ["read_file", "grep"]);
    assert_eq!(offered(&project, "Bash Glob"), ["bash", "list_dir"]);
    assert_eq!(offered(&project, "*_file,!Write"), ["read_file", "edit_file"]);
    assert_eq!(offered(&project, "WebFetch"), ["web_fetch"]);
    assert_eq!(offered(&project, "re[mc]*"), ["use_tool"]);
    assert_eq!(offered(&project, "!bash"), greet(&project, &[]).tools()[1..]);
    assert_eq!(greet(&project, &["--tools", "bash", "--tools", "grep"]).tools(), ["grep"]);
    assert_eq!(greet(&project, &["--profile", "small", "--tools", "grep"]).tools(), ["grep"]);
}

#[test]
fn a_name_that_is_no_tool_is_an_error() {
    let (project, server) = (project_with_servers(), Server::new([]));
    for (choice, advice) in [
        ("read_fiel", r#"did you mean "read_file""#),
        ("!bsah", r#"did you mean "bash""#),
        ("none,grep", "give none, or some of"),
        ("zz*", r#"no tool "zz*""#),
        ("mcp__onee__echo", r#"did you mean "mcp__one""#),
        ("Bash(git *)", "--allow"),
        ("", "needs a value"),
    ] {
        assert_has(project.run(&server, &["--tools", choice, "Hi."]).exits(2).stderr, advice);
    }
}

#[test]
fn with_none_the_prompt_speaks_of_no_tool_and_no_call_runs() {
    let project = project_with_servers();
    let calls = [
        bash("touch made"),
        call("use_tool", json!({"name": "bash", "args": {"command": "touch made"}})),
        call("mcp__one__echo", json!({})),
        call("remember", json!({"fact": "A fact."})),
    ];
    let (server, _) = work(&project, &["--tools", "none", "Go."], calls);
    assert!(server.request(0).body.get("tools").is_none());
    for word in ["use_tool", "mcp__", "Skills", "Run the", "edit"] {
        assert_lacks(server.request(0).system(), word);
    }
    assert!(server.last().results().iter().all(|result| result.contains("Unknown tool")));
    assert!(!["made", "one.started", "AGENTS.md"].iter().any(|file| project.exists(file)));
}

#[test]
fn one_tool_of_one_server_can_be_chosen() {
    let project = project_with_servers();
    let calls = ["mcp__one__echo", "mcp__one__look_up", "mcp__two__echo"]
        .map(|name| call(name, json!({"text": "hey"})));
    let (server, _) = work(&project, &["--tools", "mcp__one__echo", "Go."], calls);
    assert_eq!(server.request(0).tools(), ["use_tool"]);
    assert_has(server.request(0).system(), "mcp__one");
    assert_lacks(server.request(0).system(), "mcp__two");
    let results = server.last().results();
    assert_has(&results[0], "hey");
    assert!(results[1..].iter().all(|result| result.contains("Unknown tool")), "{results:?}");
    assert!(!project.exists("two.started"));

    let (server, _) =
        work(&project, &["--tools", "mcp__two", "Go."], [call("mcp__two__echo", json!({"text": "ho"}))]);
    assert_has(server.last().last_result(), "ho");
}

#[test]
fn a_subagent_and_a_scripts_agent_get_no_more() {
    let project = Project::new();
    let calls = [task("general", "Do it."), bash("touch made"), say("I can't.")];
    let (server, _) = work(&project, &["--tools", "Task,Read,web_fetch", "Go."], calls);
    assert_eq!(server.request(1).tools(), ["read_file", "web_fetch"]);
    assert!(!project.exists("made"));

    project.user_script(
        "own.lua",
        r#"moonlet.command { name = "own", run = function()
          return moonlet.agent { tools = { "bash", "grep" } }:run("Hi.")
        end }"#,
    );
    assert_eq!(first_request(&project, &["--tools", "grep,read_file", "/own"]).0.tools(), ["grep"]);
}

#[test]
fn a_resumed_session_has_the_tools_of_this_run() {
    let project = Project::new();
    let whole = greet(&project, &[]);
    let (server, _) = work(&project, &["-c", "--tools", "grep", "Go."], [bash("touch made")]);
    assert_eq!(server.request(0).tools(), ["grep"]);
    assert_eq!(server.request(0).texts("user"), ["Hi.", "Go."]);
    assert_lacks(server.request(0).system(), "use_tool");
    assert!(!project.exists("made"));
    assert!(greet(&project, &["-c", "--tools", "grep"]).extends(&server.last()));
    let again = greet(&project, &["-c"]);
    assert_eq!((again.tools(), again.system()), (whole.tools(), whole.system()));
}

#[test]
fn what_the_user_asks_for_needs_no_tool() {
    let project = Project::new();
    project.write("notes.txt", "high water");
    assert_has(
        first_request(&project, &["--tools", "none", "Sum up @notes.txt"]).0.last_user(),
        "high water",
    );
    let args = ["--tools", "write_file", "--until", "test -f made", "Go."];
    work(&project, &args, [write_file("made", "")]);
    assert!(project.exists("made"));
}

#[test]
fn the_model_is_not_told_to_use_a_tool_that_it_lacks() {
    let project = Project::new();
    project.write(".claude/agents/helper.md", "---\ndescription: Helps.\n---\nHelp.").write("Cargo.toml", "");
    let (server, _) = work(&project, &["--tools", "write_file", "Go."], [write_file("a.rs", "fn a() {}")]);
    assert_lacks(server.request(0).system(), "helper");
    assert_eq!(server.count(), 2, "it was reminded to run the tests");
}

#[test]
fn a_subagent_finds_the_chosen_mcp_tools_by_itself_and_no_others() {
    for (choice, own) in [
        ("task,mcp__one__echo", "description: Helps."),
        ("task,mcp__one,!mcp__one__look_up", "description: Helps."),
        ("!mcp__two,!*look_up", "description: Helps."),
        ("task,mcp__*", "description: Helps.\ntools: mcp__one__echo, Bash"),
    ] {
        let project = project_with_servers();
        project.write(project.home.join(".claude/agents/helper.md"), format!("---\n{own}\n---\nHelp."));
        let of_servers = ["mcp__one__echo", "mcp__one__look_up", "mcp__two__echo"]
            .map(|name| call("use_tool", json!({"name": name, "args": {"text": "hey"}})));
        let calls = [task("helper", "Do it.")].into_iter().chain(of_servers);
        let calls = calls.chain([task("helper", "Again."), say("Did it.")]);
        let (server, _) = work(&project, &["--tools", choice, "Go."], calls);
        let results = server.request(5).results();
        assert_has(&results[0], "hey");
        assert!(results[1..].iter().all(|result| result.contains("Unknown tool")), "{choice}: {results:?}");
        assert_eq!(server.request(1).tools().contains(&"bash".to_owned()), choice.starts_with('!'));
        assert!(server.request(1).tools().contains(&"use_tool".to_owned()) && !project.exists("two.started"));
    }
}

#[test]
fn a_skill_that_the_model_reads_gets_it_no_other_tool() {
    let project = Project::new();
    let skill = "---\ndescription: Ships.\nallowed-tools: Bash\n---\n!`touch made` $ARGUMENTS";
    project.write(project.home.join(".claude/skills/ship/SKILL.md"), skill).write("private", "high water");
    for (choice, result) in [("none", "Unknown tool \"skill\""), ("skill", "This is the skill ship")] {
        let read = call("skill", json!({"skill": "ship", "args": "@private"}));
        let (server, _) = work(&project, &["--literal", "--tools", choice, "--", "/ship"], [read]);
        assert_has(server.last().last_result(), result);
        assert_lacks(server.last().text(), "high water");
        assert!(!project.exists("made"));
    }
}
