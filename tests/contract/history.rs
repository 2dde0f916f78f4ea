//! Each request extends the last, and every call has one result. The server refuses any history that is unsound.

use crate::support::*;
use crate::tool;

#[test]
fn each_request_extends_the_last_through_tools_errors_and_restarts() {
    for api in Api::ALL {
        let project = Project::new();
        let many_keys = r#"moonlet.tool { name = "wide", description = "Many parameters.", run = function() return "ok" end,
            params = { e = "string?: e", a = "integer?: a", d = "boolean?: d", b = "path?: b", c = "string?: c" } }"#;
        project.user_script("wide.lua", many_keys).write("AGENTS.md", "Old rule.");
        let server = Server::new([
            think("First, a change.").bash("echo 'New rule.' > AGENTS.md"),
            think("")
                .raw_call("wide", r#"{"e": "\u00e9\/", "a": 1, "c": "語"}"#)
                .call("nothing", json!({"z": [], "y": {}, "x": null, "w": 0.10})),
            think("Enough.").say("One."),
            say("Two."),
        ]);
        project.run(&server, &["-y", "--api", api.name(), "first"]).exits(0);
        project.run(&server, &["-y", "--api", api.name(), "-c", "second"]).exits(0);
        server.assert_each_request_extends_the_last();
        let signed = server.last().messages().iter().filter(|message| message.reasoning.is_some()).count();
        assert!(api == Api::Chat || signed == 3, "{api:?} kept {signed} of 3 reasoning blocks");
    }
}

#[test]
fn two_sessions_start_with_the_same_bytes() {
    let (project, server) = (Project::new(), Server::with(|_| say("Yes.")));
    for _ in 0..2 {
        project.run(&server, &["hi"]).exits(0);
    }
    assert_eq!(server.request(0).body["tools"].to_string(), server.request(1).body["tools"].to_string());
    let undated = |request: Request| request.system().replace(|c: char| c.is_ascii_digit(), "");
    assert_eq!(undated(server.request(0)), undated(server.request(1)));
}

#[test]
fn a_tool_added_between_runs_is_usable_and_the_history_stays_sound() {
    let project = Project::new();
    let server = Server::new([think("Hm.").say("One."), call("late", json!({})), say("Two.")]);
    project.run(&server, &["--api", "messages", "first"]).exits(0);
    project.user_script("late.lua", &tool("late", true, "return 'here now'"));
    project.run(&server, &["--api", "messages", "-c", "second"]).exits(0);
    assert_eq!(server.last().last_result(), "here now");
}

#[test]
fn a_session_moves_between_models_and_protocols() {
    let (project, server) = (Project::new(), Server::new([]));
    for (turn, api) in [Api::Messages, Api::Responses, Api::Chat, Api::Messages].into_iter().enumerate() {
        server.push([
            think("Hm.").bash(&format!("echo turn-{turn}")).id(&format!("functions.bash:{turn}")),
            say("Done."),
        ]);
        project
            .run(
                &server,
                &[
                    "-y",
                    "-m",
                    &format!("model-{turn}"),
                    "--api",
                    api.name(),
                    if turn > 0 { "-c" } else { "-q" },
                    "go",
                ],
            )
            .exits(0);
        assert_eq!(server.last().results().len(), turn + 1);
    }
}

#[test]
fn repeated_missing_and_malformed_ids_are_made_unique() {
    let long = "x".repeat(100);
    let twins = || bash("echo one").id("same").bash("echo two").id("same");
    let odd = bash("echo three").id("").bash("echo four").id("a b").bash("echo five").id(&long);
    let server = Server::new([twins(), odd, twins(), say("Done.")]);
    Project::new().run(&server, &["-y", "go"]).exits(0);
    let results = server.last().results();
    assert_eq!(results.len(), 7);
    for (result, word) in results.iter().zip(["one", "two", "three", "four", "five", "one", "two"]) {
        assert_has(result, word);
    }
}

#[test]
fn a_call_that_cannot_run_still_gets_a_result_that_says_why() {
    for (reply, why) in [
        (call("teleport", json!({})), "teleport"),
        (call("not a name!", json!({})), "name"),
        (call("", json!({})), "tool"),
        (call("read_file", json!({})), "path"),
        (raw_call("read_file", ""), "path"),
        (raw_call("read_file", "[1]"), "object"),
        (raw_call("read_file", "{path: a}"), "JSON"),
        (call("crash", json!({})), "mine.lua"),
    ] {
        let (project, server) = (Project::new(), Server::new([reply, say("Sorry.")]));
        project
            .user_script("mine.lua", &tool("crash", true, "error('oops')"))
            .run(&server, &["-y", "go"])
            .exits(0);
        assert_has(server.last().last_result(), why);
    }
}

#[test]
fn an_empty_or_binary_result_is_still_a_valid_one() {
    let project = Project::new();
    project.user_script(
        "odd.lua",
        &(tool("empty", true, "return ''") + &tool("bytes", true, r"return 'a\xff\0b'")),
    );
    let results = project.tools([("empty", json!({})), ("bytes", json!({}))]);
    assert!(!results[0].is_empty());
    assert_has(&results[1], "a\u{fffd}");
}

#[test]
fn a_cut_off_call_never_runs() {
    let cut = || raw_call("write_file", r#"{"path":"made","content":"int ma"#);
    for reply in
        [cut().stop(Stop::End), cut().stop(Stop::Length), cut(), bash("touch made").stop(Stop::Length)]
    {
        let (project, server) = (Project::new(), Server::new([reply, say("Again.")]));
        project.run(&server, &["-y", "go"]).exits(0);
        assert!(!project.exists("made"));
        assert_has(server.last().last_result(), "cut");
    }
}

#[test]
fn an_empty_reply_does_not_spoil_the_session() {
    let (project, server) =
        (Project::new(), Server::with(|request| say(if request.index == 0 { "" } else { "Here." })));
    project.run(&server, &["first"]);
    assert_eq!(project.run(&server, &["-c", "second"]).exits(0).stdout, "Here.\n");
}
