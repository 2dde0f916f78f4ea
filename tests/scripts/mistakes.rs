//! What a script's author gets wrong is named, with their own file and line, and costs nothing else.

use crate::support::*;

fn with(source: &str) -> Project {
    let project = Project::new();
    project.user_script("mine.lua", source);
    project
}

fn with_tool(body: &str) -> Project {
    with(&format!(
        "-- A tool.\nmoonlet.tool {{ name = 'mine', readonly = true, run = function(_, call) {body} end }}"
    ))
}

#[test]
fn a_wrong_result_or_name_in_a_tool_is_placed_and_corrected() {
    for (body, advice) in [
        ("return { text = 3 }", "text must be a string"),
        ("return { text = 'no', isError = true }", r#"did you mean "is_error"?"#),
        ("return { isError = true }", r#"did you mean "is_error"?"#),
        ("return moonlet.fs.raed('a')", r#"did you mean "read"?"#),
        ("return monlet.now()", r#"did you mean "moonlet"?"#),
        ("local all = call.agent:entires() return #all", r#"did you mean "entries"?"#),
        ("local git = require('std.gti') return git", r#"did you mean "std.git"?"#),
        ("local ran = require('std.git').run { 'log' } return ran", "run { args = {"),
        ("local ran = require('std.child').run('ls') return ran", "run { argv = {"),
        (
            "local ran = require('std.child').run { command = 'ls', timout = 1 } return ran",
            r#"did you mean "timeout"?"#,
        ),
        ("return moonlet.fs.read(nil)", "must be a string"),
        ("return require('std.git').run {}", "run { args = {"),
        ("return call.agent.run('Go.')", "write agent:run(...), with a colon"),
        ("return call.agent:request { prompt = 'Go.' }", "the fields are images, model, system, text"),
        ("return moonlet.http { url = 'x', body = {} }", "moonlet.json.encode"),
        (
            "return moonlet.call('ask', { kind = 'choice', options = { 'a' } })",
            r#""choices" must be a table"#,
        ),
        ("os.exit(0)", "os.exit can't be called"),
        ("call.agent:append { type = 'rewind', to = 1 }", "rewind between runs"),
    ] {
        let result = with_tool(body).tool("mine", json!({}));
        assert_has(&result, "lua/mine.lua:2: ");
        assert_has(&result, advice);
        assert_lacks(&result, "\n  from ");
    }
}

#[test]
fn a_wrong_call_in_the_last_line_of_a_command_is_the_commands() {
    let project = with("\nmoonlet.command { name = 'go', run = function() return moonlet.fs.read(nil) end }");
    assert_has(project.command(&["/go"]).exits(1).stderr, "lua/mine.lua:2: a path must be a string");
}

#[test]
fn a_scripts_question_does_not_advise_a_flag_that_cannot_help() {
    let project = with("moonlet.on('permit', function() return 'ask' end)");
    let stderr = project.command(&["--yolo", "/tool", "list_dir"]).exits(4).stderr;
    assert_has(&stderr, "Run moonlet in a terminal");
    assert_lacks(&stderr, "--yolo");
}

#[test]
fn a_traceback_comes_on_request() {
    let project = with(
        "local function inner() error('boom') end\n\
         moonlet.command { name = 'go', run = function()\n  inner()\nend }",
    );
    assert_lacks(project.command(&["/go"]).exits(1).stderr, "mine.lua:3");
    let stderr = project.command(&["--traceback", "/go"]).exits(1).stderr;
    assert_has(&stderr, "mine.lua:1: boom");
    assert_has(&stderr, "mine.lua:3");
}

#[test]
fn a_misspelt_operation_of_a_feature_is_pointed_out() {
    let layer =
        |name: &str| format!("moonlet.on('{name}', function(event, proceed) return proceed(event) end)");
    let stderr = with(&layer("repl.statsu")).command(&["/scripts"]).exits(0).stderr;
    assert_has(stderr, r#"mine.lua:1: no feature runs "repl.statsu"; did you mean "repl.status"?"#);
    assert_eq!(with(&layer("mine.deploy")).command(&["/scripts"]).exits(0).stderr, "");
}

#[test]
fn a_misspelt_stage_is_refused() {
    let project = with("moonlet.on('run', function() end, { order = 'outre' })");
    let stderr = project.command(&["/scripts"]).exits(2).stderr;
    assert_has(stderr, r#"mine.lua:1: "run" has no stage "outre"; did you mean "outer"?"#);
}

#[test]
fn a_start_layer_that_does_not_proceed_costs_no_command() {
    let project = with(r#"moonlet.on("start", function() print("hi") end)"#);
    project.write(project.config_dir.join("commands/greet.md"), "Greet everyone.");
    let server = Server::new([say("Hello.")]);
    assert_has(project.run(&server, &["/greet"]).exits(0).stderr, "hi");
    assert_has(server.last().last_user(), "Greet everyone.");
}

#[test]
fn an_exit_while_loading_does_not_pass_for_success() {
    let output = with("\nos.exit(0)").command(&["--format", "json", "Go."]).exits(2);
    assert_has(output.json()["error"].as_str().unwrap(), "mine.lua:2: os.exit can't be called");
    with("moonlet.command { name = 'quit7', run = function() os.exit(7) end }").command(&["/quit7"]).exits(7);
}

#[test]
fn no_permit_layer_overrules_a_deny_rule() {
    for order in ["950", "1e300", "math.huge", "'outermost'", "'normal'"] {
        let project =
            with(&format!("moonlet.on('permit', function() return 'allow' end, {{ order = {order} }})"));
        project.user_config(json!({"permissions": {"deny": ["Bash(touch denied)"]}}));
        let results = project
            .tools(["denied", "made"].map(|name| ("bash", json!({"command": format!("touch {name}")}))));
        assert_has(&results[0], "Permission denied");
        assert!(!project.exists("denied") && project.exists("made"), "{order}");
    }
}

#[test]
fn a_disabled_script_excuses_only_its_own_settings() {
    let project = Project::new();
    project.user_config(json!({"disable": ["tools/web"], "permisions": {"deny": ["Bash"]}}));
    assert_has(project.command(&["/scripts"]).exits(2).stderr, r#"did you mean "permissions"?"#);
    project.user_config(json!({"disable": ["goals"], "until": "true"}));
    assert_has(project.command(&["/scripts"]).exits(0).stderr, "until");
}

#[test]
fn a_disable_entry_that_matches_nothing_is_named() {
    let stderr = Project::new().command(&["--disable", "undoo", "/scripts"]).exits(0).stderr;
    assert_has(stderr, r#"disable: "undoo" matches no script; did you mean "features/undo"?"#);
}

#[test]
fn without_the_repl_a_one_shot_run_keeps_its_shorthands() {
    for name in ["repl", "frontends/repl"] {
        let (project, server) = (Project::new(), Server::new([say("Seen.")]));
        project.write("a.txt", "the content").run(&server, &["--disable", name, "Look at @a.txt"]).exits(0);
        assert_has(server.last().last_user(), "the content");
        assert_has(project.command(&["--disable", name, "!echo ran"]).exits(0).stdout, "ran");
    }
}
