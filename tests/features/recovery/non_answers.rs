//! Replies that end a run and are no answer.

use crate::support::*;

const CALL: &str = r#"{"name":"read","arguments":{"path":"a"}}"#;
const TAGGED: &str = "<function=read_file><parameter=path>a</parameter></function>";

#[test]
fn a_call_written_as_text_that_ends_the_reply_runs() {
    for text in [
        CALL.to_owned(),
        format!("<think>Hm.</think>\n```json\n{CALL}\n```\n"),
        format!("<tool_call>\n{CALL}\n</tool_call>\n<tool_call>{CALL}</tool_call>"),
        format!("<tools>\n{CALL}\n</tools>"),
        format!("[TOOL_CALLS] [{CALL}]"),
        r#"{"type":"function","function":{"name":"read_file","parameters":"{\"path\":\"a\"}"}}"#.into(),
        "<tool_call>\n<function=read_file>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>"
            .into(),
        format!("I will look at it. {TAGGED}"),
        format!("First the file.\n<tool_call>\n{TAGGED}\n</tool_call>\n"),
        format!("First the file.\n\n{TAGGED}\n</tool_call>"),
        format!("Let me read it:\n```json\n{CALL}\n```"),
        format!("Let me read it.\n{CALL}"),
        format!("I don't see the file yet. The test says that it could be wrong.\n{TAGGED}"),
    ] {
        let (project, server) = (Project::new(), Server::new([say(&text), say("Done.")]));
        assert_eq!(project.write("a", "inside").run(&server, &["Go."]).exits(0).stdout, "Done.\n", "{text}");
        assert_has(server.last().last_result(), "inside");
    }
}

#[test]
fn a_quoted_call_stays_text() {
    for (model, text) in [
        ("mock", format!("You would write {CALL}")),
        ("mock", format!("{CALL} is how.")),
        ("mock", format!("```\n{CALL}\n```\nLike that, or:\n```\n{CALL}\n```")),
        ("mock", format!("<tool_call>{CALL}</tool_call> is the form.")),
        ("mock", CALL.replace("read", "launch")),
        ("mock", r#"{"name":"bash","description":"Runs.","parameters":{}}"#.into()),
        ("mock", "[]".into()),
        ("gpt-4o", CALL.into()),
        ("mock", format!("For example:\n```json\n{CALL}\n```")),
        ("mock", format!("Qwen writes `{TAGGED}`")),
        ("mock", format!("A call looks like this:\n\n{TAGGED}")),
        ("mock", format!("The log has:\n> {TAGGED}")),
        ("mock", "It ends with `</think>`, or \"</think>\"; the <tool_call> tag opens a call.".into()),
        ("mock", "The tag </think> ends it.".into()),
        ("mock", "Remove this:\n\n    </think>\n\nThen it parses.".into()),
        ("mock", "It must end with </think>".into()),
        ("mock", "The regex now matches <function=NAME> tags.".into()),
        ("mock", format!("I will not run this:\n{TAGGED}")),
        ("mock", format!("Let me show you what a call looks like:\n```json\n{CALL}\n```")),
        ("mock", format!("Here is an example.\n\nReading:\n{TAGGED}")),
    ] {
        let server = Server::new([say(&text)]);
        assert_eq!(Project::new().run(&server, &["-m", model, "Go."]).exits(0).stdout, text + "\n");
    }
}

#[test]
fn any_other_written_call_is_asked_for_properly_and_does_not_run() {
    let touch = r#"{"name":"bash","arguments":{"command":"touch ran"}}"#;
    for (model, text) in [
        ("mock", format!("```json\n{touch}\n```\nThis creates the file.")),
        ("mock", format!("I will stop. The fixture is now:\n```json\n{touch}\n```")),
        ("mock", format!("The call:\n```json\n{touch}\n```")),
        ("mock", format!("<tool_call>{touch}</tool_call>\nThe file was created.")),
        ("mock", r#"<tool_call>{"name": "bash", "arguments": {"command": "touch ran"</tool_call>"#.into()),
        ("mock", r#"<invoke name="bash"><parameter name="command">touch ran</parameter></invoke>"#.into()),
        ("gpt-4o", format!("Here goes. <tool_call>{touch}</tool_call>")),
    ] {
        let (project, server) = (Project::new(), Server::new([say(&text), say("Done.")]));
        assert_eq!(project.run(&server, &["-y", "-m", model, "Go."]).exits(0).stdout, "Done.\n", "{text}");
        assert_has(server.last().last_user(), "real tool call");
        assert!(!project.exists("ran"));
    }
}

#[test]
fn a_model_that_never_answers_fails_after_three_requests() {
    let scripts: [fn() -> Reply; 4] = [
        || say(""),
        || think("Hm."),
        || say("Hm.</think>\n"),
        || say(format!("I will read it.\n```json\n{CALL}\n```\nIt says hello.")),
    ];
    for script in scripts {
        let server = Server::new([read_file("a"), script(), script(), script()]);
        let output = Project::new().run(&server, &["Go."]).exits(1);
        assert_has(output.stderr, "3 times in a row");
        assert_eq!((output.stdout.as_str(), server.count()), ("", 4));
    }
}

#[test]
fn an_empty_reply_is_asked_again_on_each_protocol() {
    for api in ["chat", "responses", "messages"] {
        let turns = ["a", "b", "c"].into_iter().flat_map(|path| [read_file(path), say("")]);
        let server = Server::new(turns.chain([say("Seven.")]));
        assert_eq!(Project::new().run(&server, &["--api", api, "Go."]).exits(0).stdout, "Seven.\n");
    }
}

#[test]
fn reasoning_with_no_opening_tag_is_not_the_answer() {
    for text in ["thoughts</think>7", "It is `3 + 4`.\n</think>\n\n7"] {
        let project = Project::new();
        assert_eq!(project.run(&Server::new([say(text)]), &["Go."]).exits(0).stdout, "7\n");
        assert_eq!(project.entries().last().unwrap()["reasoning"], text.split("</think>").next().unwrap());
    }
}

#[test]
fn a_reply_cut_by_the_output_limit_is_continued_or_reported() {
    for api in Api::ALL {
        let server = Server::new([say("One, tw").stop(Stop::Length), say("o.")]);
        let output = Project::new().run(&server, &["--api", api.name(), "Count."]).exits(0);
        assert_eq!(output.stdout, "One, two.\n");
    }
    let server = Server::with(|_| say("La").stop(Stop::Length));
    let output = Project::new().run(&server, &["Sing."]).exits(3);
    assert_eq!((output.stdout.as_str(), server.count()), ("LaLaLaLa\n", 4));
    assert_has(output.stderr, "cut short");
}
