//! Tools, resources, prompts and questions, from a server that behaves.

use super::*;

const BOTH_ERAS: [&str; 2] = ["plain", "stateless"];

#[test]
fn a_model_lists_describes_and_calls_without_breaking_its_prefix() {
    for manner in ["2024-11-05", "2025-03-26", "2025-11-25", "stateless"] {
        let project = project_with(manner, json!({}));
        let server = Server::new([
            describe("mcp__fake"),
            describe("mcp__fake__echo"),
            call(
                "use_tool",
                json!({"name": "mcp__fake__echo", "args": {"count": "2", "list": [], "map": {}}}),
            ),
            call("mcp__fake__echo", json!({})),
            say("Done."),
        ]);
        project.run(&server, &["--yolo", "Go."]).exits(0);
        let results = server.last().results();
        assert_has(&results[0], "mcp__fake__echo {count?: integer}: Does echo.\n");
        assert_has(&results[1], "In detail.");
        assert_eq!(results[2..], [r#"{"count":2,"list":[],"map":{}}"#, "{}"]);
        assert_eq!(server.last().texts("user"), ["Go."]);
        server.assert_each_request_extends_the_last();
        let meta = &seen(&project, "tools/call")[0]["params"]["_meta"];
        assert_eq!(meta["io.modelcontextprotocol/protocolVersion"] == "2026-07-28", manner == "stateless");
    }
}

#[test]
fn a_model_that_gets_a_name_wrong_is_helped() {
    let calls = [
        call("mcp__fake", json!({})),
        describe("fake"),
        describe("mcp__fake__*"),
        describe("mcp__fake__ecko"),
    ];
    let (_, results) = attempt(&plain_project(), &[], calls);
    for listing in &results[..3] {
        assert!(listing.starts_with("The server says: Echo first.\n\nmcp__fake__"), "{listing}");
    }
    assert_has(&results[3], r#"did you mean "mcp__fake__echo""#);
}

#[test]
fn odd_names_become_ones_that_models_take_and_still_reach_their_tools() {
    let project = plain_project();
    let listing = mcp(&project, &["tools", "fake"]).exits(0).stdout;
    let names =
        listing.lines().filter_map(|line| line.split(' ').next()).filter(|name| name.contains("__lo"));
    let names: Vec<_> = names.collect();
    assert!(names.iter().all(|name| name.len() <= 64 && !name.contains('.')), "{names:?}");
    project.tools(names.iter().map(|name| (*name, json!({}))));
    mcp(&project, &["call", "fake", "look_up"]).exits(0);
    let called: Vec<_> =
        seen(&project, "tools/call").iter().map(|call| call["params"]["name"].clone()).collect();
    assert_eq!(called, [&"long".repeat(30), "look.up", "look_up", "look_up"]);
}

#[test]
fn each_kind_of_content_becomes_text_or_a_picture() {
    let content = json!([
        {"type": "text", "text": "plain"},
        {"type": "resource_link", "uri": "note://2", "name": "second"},
        {"type": "resource", "resource": {"uri": "note://3", "text": "third"}},
        {"type": "resource", "resource": {"uri": "note://4", "blob": "AAAA", "mimeType": "application/pdf"}},
        {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"},
    ]);
    let server = Server::new([
        call("mcp__fake__reply", json!({"content": content})),
        call("mcp__fake__reply", json!({"content": [], "structuredContent": {"sum": 3}})),
        call("mcp__fake__reply", json!({"content": [{"type": "text", "text": "no"}], "isError": true})),
        call("mcp__fake__picture", json!({})),
        say("Done."),
    ]);
    plain_project().run(&server, &["--yolo", "--api", "messages", "Go."]).exits(0);
    let results: Vec<_> =
        server.last().messages().into_iter().filter(|message| message.role == "tool").collect();
    let expected = "plain\n[second](note://2)\n<resource uri=\"note://3\">\nthird\n</resource>\n\
        [note://4 is left out: its type is application/pdf.]\n[A part is left out: its type is audio/wav.]";
    assert_eq!([&results[0].text, &results[1].text], [expected, r#"{"sum":3}"#]);
    assert_eq!(results.iter().map(|result| result.is_error).collect::<Vec<_>>(), [false, false, true, false]);
    assert_eq!(results[3].images, 1);
    assert_has(&results[3].text, "[An image is left out: it is damaged or cut short.]");
}

#[test]
fn what_cannot_be_checked_in_a_schema_is_left_to_the_server() {
    let calls = [
        describe("mcp__fake__reply"),
        call("mcp__fake__reply", json!({"far": 1, "structuredContent": {}})),
        call("mcp__fake__reply", json!({"count": "many"})),
    ];
    let (_, results) = attempt(&plain_project(), &["--yolo"], calls);
    assert_has(&results[0], "far.json");
    assert_eq!(results[1], "{}");
    assert_has(&results[2], "Invalid arguments");
}

#[test]
fn a_question_is_answered_at_the_keyboard() {
    let server = Server::new([call("mcp__fake__interview", json!({})), say("All done.")]);
    let project = plain_project();
    let terminal = project.moonlet(&["--yolo", "Go."]).server(&server).terminal(40, 100);
    terminal.wait_for("Answer it?");
    terminal.send("y\r");
    for (question, answer) in [("age (integer)", "41"), ("name (string", "Ann")] {
        terminal.wait_for(question);
        terminal.line(answer);
    }
    assert_eq!(terminal.wait(), 0);
    assert_has(server.last().last_result(), r#"{"age":41,"name":"Ann"}"#);
}

#[test]
fn a_long_result_goes_to_a_file() {
    let project = plain_project();
    let result = project.tool("mcp__fake__echo", json!({"word": "a few words ".repeat(10_000)}));
    let spilled =
        project.files(&project.state_dir).into_iter().find(|path| result.contains(path.to_str().unwrap()));
    assert!(result.len() < 31_000 && project.read(spilled.unwrap()).len() > 120_000);
}

#[test]
fn resources_are_listed_and_read() {
    let calls =
        [("mcp__fake__list_resources", json!({})), ("mcp__fake__read_resource", json!({"uri": "note://1"}))];
    assert_eq!(
        plain_project().tools(calls),
        ["note://1: first", "<resource uri=\"note://1\">\na note\n</resource>"]
    );
}

#[test]
fn a_prompt_is_a_command_whose_words_are_only_text() {
    let project = plain_project();
    project.write("private.txt", "UNSEEN");
    for (line, arguments) in [
        ("/mcp__fake__greet Ann", r#"{"who":"Ann"}"#),
        (
            r#"/mcp__fake__greet "the team" if it isn't late"#,
            r#"{"how":"if it isn't late","who":"the team"}"#,
        ),
        ("/mcp__fake__greet how=warmly the team", r#"{"how":"warmly","who":"the team"}"#),
    ] {
        let server = Server::new([say("Hello.")]);
        assert_eq!(project.run(&server, &[line]).exits(0).stdout, "Hello.\n");
        assert_eq!(server.last().last_user(), format!("/exit @private.txt {arguments}"));
    }
    assert_has(
        project.moonlet(&["/mcp__fake__greet"]).run().exits(2).stderr,
        "usage: /mcp__fake__greet who [how]",
    );
}

#[test]
fn progress_is_shown() {
    let work = call("mcp__fake__work", json!({"steps": 3}));
    let (output, results) = attempt(&plain_project(), &["--yolo", "--format", "jsonl"], [work]);
    assert!(
        output.jsonl().iter().any(|event| event["type"] == "tool_progress" && event["text"] == "3/3\n"),
        "{}",
        output.stdout
    );
    assert_eq!(results, ["worked"]);
}

#[test]
fn a_changed_list_is_told_and_used() {
    for manner in BOTH_ERAS {
        let project = project_with(manner, json!({}));
        let results = project
            .tools(["mcp__fake__grow", "mcp__fake__grown", "mcp__fake__grow"].map(|name| (name, json!({}))));
        assert_has(&results[0], "growing\n[This server's tools have changed");
        assert_has(&results[0], "mcp__fake__grown");
        assert_eq!(results[1], "{}");
        assert_has(&results[2], "Unknown tool");
        assert_eq!(seen(&project, "subscriptions/listen").len(), usize::from(manner == "stateless"));
    }
}

#[test]
fn a_ping_is_answered_and_sampling_is_refused() {
    let result = plain_project().tool("mcp__fake__probe", json!({}));
    let answers: Value = serde_json::from_str(&result).unwrap();
    assert_eq!((&answers[0], &answers[1]["code"]), (&json!({}), &json!(-32601)));
}

#[test]
fn a_question_goes_to_the_user_or_is_declined() {
    for manner in BOTH_ERAS {
        let project = project_with(manner, json!({}));
        assert_eq!(project.tool("mcp__fake__interview", json!({})), r#"{"action":"decline"}"#);
        project.user_script(
            "user.lua",
            r#"local answers = { "yes", "old", "41", "" }
            moonlet.on("ask", function(event)
              print(event.agent and event.question)
              return table.remove(answers, 1)
            end)"#,
        );
        let (output, results) = attempt(&project, &["--yolo"], [call("mcp__fake__interview", json!({}))]);
        assert_eq!(results, [r#"{"action":"accept","content":{"age":41,"name":"nobody"}}"#]);
        assert_has(output.stderr, r#"The MCP server "fake" asks: Who is it for?"#);
    }
}

#[test]
fn an_interrupt_cancels_the_call_and_the_server_serves_the_next() {
    let project = plain_project();
    let server = Server::new([call("mcp__fake__stall", json!({})), call_echo(), say("All done.")]);
    let terminal = project.moonlet(&["--yolo"]).server(&server).terminal(40, 100);
    terminal.line("first");
    wait_until("the call has arrived", || seen(&project, "tools/call").len() == 1);
    terminal.send("\x03");
    wait_until("the cancel has arrived", || seen(&project, "notifications/cancelled").len() == 1);
    let cancelled = &seen(&project, "notifications/cancelled")[0]["params"]["requestId"];
    assert_eq!(cancelled, &seen(&project, "tools/call")[0]["id"]);
    terminal.wait_for("nterrupted");
    terminal.line("second");
    terminal.wait_for("All done.");
    assert_eq!((server.last().last_result().as_str(), starts(&project).len()), (ECHOED, 1));
}

#[test]
fn structured_content_follows_the_text_unless_that_repeats_it() {
    let project = plain_project();
    for (texts, data, is_added) in [
        (&["Found 2."][..], json!({"ids": [4, 7]}), true),
        (&[r#"{"a": 1}"#], json!({"a": 1, "b": null}), true),
        (&[r#"{"a": 1, "b": 2}"#], json!({"a": 1}), true),
        (&["3"], json!({"count": 3}), true),
        (&["ok"], json!({"result": "ok", "id": 9}), true),
        (&["Is it?"], json!(false), true),
        (
            &["Here:", "{\n  \"b\": [1.0, \"\\u00e9\"],\n  \"a\": null\n}"],
            json!({"a": null, "b": [1, "é"]}),
            false,
        ),
        (&["a file's text"], json!({"content": "a file's text"}), false),
        (&["1", "two"], json!({"result": [1, "two"]}), false),
        (&["nothing"], json!(null), false),
    ] {
        let content: Vec<_> = texts.iter().map(|text| json!({"type": "text", "text": text})).collect();
        let answer = json!({"content": content, "structuredContent": data}).to_string();
        let expected = texts.join("\n") + &if is_added { format!("\n{data}\n") } else { "\n".into() };
        assert_eq!(mcp(&project, &["call", "fake", "reply", &answer]).exits(0).stdout, expected);
    }
}
