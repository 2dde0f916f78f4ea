//! Servers that are missing, dead, silent, chatty or wrong.

use super::*;

/// What a model is told of a server with this definition. The run itself must go on.
#[track_caller]
fn complaint(definition: Value) -> String {
    let project = Project::new();
    project.user_config(json!({"mcpServers": {"bad": definition}}));
    let result = project.tool("mcp__bad__anything", json!({}));
    assert_has(&result, r#"MCP server "bad": "#);
    result
}

fn shell(script: &str) -> Value {
    json!({"command": "sh", "args": ["-c", script]})
}

#[test]
fn a_server_that_cannot_start_says_why() {
    for (definition, cause) in [
        (json!({"command": "no-such-server"}), "no-such-server"),
        (json!({"command": "sh server.sh"}), r#"the rest goes in "args""#),
        (json!({"command": "sh", "cwd": "nowhere"}), "nowhere"),
        (json!({"command": "sh", "env": {"A": "${env:UNSET}"}}), "the variable UNSET is not set"),
        (json!({"type": "ws", "url": "ws://unused.invalid"}), "only stdio, Streamable HTTP and SSE"),
        (json!({"type": "sse", "command": "true"}), r#"needs a "url""#),
        (shell("echo need a licence >&2; exit 7"), "it exited with code 7. It last wrote: need a licence"),
        (shell("exec >&-; exec sleep 600"), "it closed its output"),
        (shell("yes"), "10000 lines in a row that are not MCP"),
        (shell("cat /dev/zero"), "over the limit of 33554432 bytes"),
    ] {
        assert_has(complaint(definition), cause);
    }
}

#[test]
fn a_silent_start_is_given_up() {
    let definition = json!({"command": "sleep", "args": [600], "startup_timeout": 0.1});
    assert_has(complaint(definition), r#"it did not start within 0.1 s; its "startup_timeout" raises that"#);
}

#[test]
fn a_signal_during_a_silent_start_ends_both() {
    let project = Project::new();
    project.user_config(json!({"mcpServers": {"mute": shell("echo $$ > pid; exec sleep 600")}}));
    let running = project.moonlet(&["/mcp", "tools", "mute"]).spawn();
    let pid = project.wait_for_pid("pid");
    running.signal(SIGINT);
    running.wait().exits(130);
    wait_until("the server has ended", || !is_alive(pid));
}

#[test]
fn an_unknown_revision_and_an_endless_list_are_refused() {
    for (manner, cause) in
        [("2031-01-01", "it speaks revision 2031-01-01"), ("endless", "over the limit of 200 pages")]
    {
        assert_has(mcp(&project_with(manner, json!({})), &["tools", "fake"]).exits(1).stderr, cause);
    }
}

#[test]
fn a_call_that_kills_its_server_is_not_repeated_and_the_next_starts_it_again() {
    let project = plain_project();
    let (_, results) = attempt(&project, &["--yolo"], [call("mcp__fake__crash", json!({})), call_echo()]);
    assert_has(&results[0], "it exited with code 3. It last wrote: out of cheese");
    assert_eq!(
        (results[1].as_str(), starts(&project).len(), seen(&project, "tools/call").len()),
        (ECHOED, 2, 2)
    );
}

#[test]
fn a_silent_call_is_given_up_and_progress_cannot_prolong_one_for_ever() {
    let project = project_with("plain", json!({"timeout": 0.05}));
    let results =
        project.tools([("mcp__fake__stall", json!({})), ("mcp__fake__work", json!({"steps": 1_000_000}))]);
    assert_has(&results[0], r#"it did not answer tools/call within 0.05 s; its "timeout" raises that"#);
    assert_has(&results[1], r#"its "timeout" raises that"#);
}

#[test]
fn chatter_is_passed_over() {
    let (output, results) = attempt(&project_with("chatty", json!({})), &["--yolo"], [call_echo()]);
    assert_eq!(results, [ECHOED]);
    assert_lacks(output.exits(0).stderr, "log line");
}

#[test]
fn a_server_that_never_stops_asking_is_given_up() {
    for manner in ["plain", "stateless"] {
        let result = project_with(manner, json!({})).tool("mcp__fake__pester", json!({}));
        assert_has(result, "it still wanted input after 10 rounds");
    }
}

#[test]
fn an_answer_in_an_odd_form_is_still_read() {
    let text = |text: &str| {
        format!(r#"{{"id": ID, "result": {{"content": [{{"type": "text", "text": "{text}"}}]}}}}"#)
    };
    let cases = [
        (format!("[{}]\r", text("in a batch")), "in a batch"),
        (text("a float id").replace("ID", "ID.0"), "a float id"),
        (text(r"halves \udf19\ud83c\udf19\ud83c"), "halves \u{fffd}🌙\u{fffd}"),
        (text("a stray BYTE"), "a stray \u{fffd}"),
        (r#"{"id": ID, "error": {"code": -32602, "message": "no such city"}}"#.into(), "no such city"),
        (r#"{"id": ID, "error": "only a string"}"#.into(), "only a string"),
        (r#"{"id": ID, "result": {"content": "only text"}}"#.into(), "only text"),
    ];
    let results =
        plain_project().tools(cases.iter().map(|(line, _)| ("mcp__fake__raw", json!({"line": line}))));
    for (result, (_, expected)) in results.iter().zip(&cases) {
        assert_has(result, expected);
    }
}

#[test]
fn no_shape_of_answer_breaks_the_client() {
    let project = Project::new();
    project.user_script("mangle.lua", include_str!("mangle.lua"));
    let output = project.moonlet(&["--yolo", "--no-session", "--quiet", "/mangle"]).run().exits(0);
    assert_eq!(output.stdout, "survived\n");
}
