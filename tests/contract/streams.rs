//! A stream that is damaged, fails half way, never ends or gets nowhere.

use crate::support::*;

/// Its arguments come in two halves, and the second begins with `PIECE`.
fn touch() -> Reply {
    say("I will.").bash("touch first").bash("touch keep-me-for-later.txt")
}
const PIECE: &str = "-me-for";

/// Changes the first line that holds `mark`, and the blank line after it.
fn change_event(stream: &str, mark: &str, change: impl Fn(&str) -> Vec<u8>) -> Vec<u8> {
    let at = stream.find(mark).unwrap();
    let (start, end) = (stream[..at].rfind("data: ").unwrap(), at + stream[at..].find("\n\n").unwrap() + 2);
    [&stream.as_bytes()[..start], &change(&stream[start..end]), &stream.as_bytes()[end..]].concat()
}

fn run(project: &Project, server: &Server, api: Api, flags: &[&str]) -> Output {
    project.moonlet(&["--api", api.name(), "--yolo"]).args(flags).args(&["Go."]).server(server).run()
}

#[test]
fn a_damaged_event_voids_the_attempt() {
    let everywhere: [fn(&str) -> Vec<u8>; 7] = [
        |event| event.replacen('{', "", 1).into(),
        |event| format!("{}\n\n", &event[..event.len() / 2]).into(),
        |event| event.bytes().map(|byte| if byte == b'.' { 0xff } else { byte }).collect(),
        |event| event.replacen("data:", "dta:", 1).into(),
        |event| event.replacen("data: ", "", 1).into(),
        |event| event.replacen("data", "", 1).into(),
        |event| event.trim_end().into(),
    ];
    let mut cases = Vec::new();
    for api in Api::ALL {
        for change in everywhere {
            cases.push((api, touch().rewrite(move |stream| change_event(&stream, PIECE, change))));
        }
    }
    let emptied = |_: &str| "data: \n\n".into();
    cases.push((Api::Chat, touch().rewrite(move |stream| change_event(&stream, PIECE, emptied))));
    for (api, mark, old, new) in [
        (Api::Chat, PIECE, "choices", "x"),
        (Api::Chat, PIECE, "tool_calls", "x"),
        (Api::Chat, PIECE, "arguments", "x"),
        (Api::Chat, PIECE, r#""arguments":"#, r#""arguments":7,"x":"#),
        (Api::Chat, PIECE, r#""index":1"#, r#""index":0"#),
        (Api::Chat, PIECE, r#""index":1"#, r#""index":2"#),
        (Api::Chat, "will.", "content", "contnt"),
        (Api::Messages, PIECE, "partial_json", "x"),
        (Api::Messages, PIECE, r#"input_json_delta","partial_json"#, r#"text_delta","text"#),
        (Api::Messages, PIECE, "content_block_delta", "x"),
        (Api::Messages, PIECE, r#""index":2"#, r#""index":1"#),
        (Api::Messages, PIECE, r#""index":2"#, r#""index":3"#),
        (Api::Responses, "will.", r#""delta":"#, r#""x":"#),
        (Api::Responses, "output_tokens", PIECE, ""),
    ] {
        let change = move |event: &str| event.replacen(old, new, 1).into();
        cases.push((api, touch().rewrite(move |stream| change_event(&stream, mark, change))));
    }
    // Side by side, because each waits before it asks again.
    std::thread::scope(|scope| {
        for (case, (api, damaged)) in cases.into_iter().enumerate() {
            scope.spawn(move || {
                let (project, server) = (Project::new(), Server::new([damaged, say("Whole.")]));
                assert_eq!(run(&project, &server, api, &[]).exits(0).stdout, "Whole.\n", "case {case}");
                assert!(project.files(".").is_empty(), "case {case}");
                assert!(server.request(0).bytes == server.request(1).bytes, "case {case}");
            });
        }
    });
}

#[test]
fn what_carries_nothing_is_harmless_between_any_two_events() {
    let noise = ": keep-alive\n\n:\n\nid: 7\nretry: 100\n\ndata:\n\ndata\n\ndata: {}\n\ndata: ping\n\ndata: null\n\n \n\
        event: ping\n\nevent: ping\ndata: 2026-01-01 10:00:00\n\nevent: ping\ndata: {\"type\": \"ping\"}\n\n\
        event: news\ndata: {\"message\":\"Hello\"}\n\ndata: {\"type\":\"future_delta\",\"delta\":{\"x\":\"y\"}}\n\n\
        data: {\"choices\":[],\"prompt_filter_results\":[{}],\"error\":null}\n\n\
        data: {\"choices\":[{\"delta\":{\"context\":{},\"channel\":\"final\",\"tool_calls\":null}}]}\n\n";
    for api in Api::ALL {
        let noisy = |reply: Reply| {
            reply.rewrite(move |stream| noise.to_owned() + &stream.replace("\n\n", &format!("\n\n{noise}")))
        };
        let (project, server) = (Project::new(), Server::new([noisy(touch()), noisy(say("All done."))]));
        assert_eq!(run(&project, &server, api, &[]).exits(0).stdout, "All done.\n");
        assert!(project.exists("keep-me-for-later.txt"));
    }
}

#[test]
fn an_error_in_mid_stream_is_a_failure_in_the_servers_words() {
    for api in Api::ALL {
        for error in [
            "error: {\"message\":\"It broke\"}\n\n",
            "error: It broke\n\n",
            "data: It broke\n\n",
            "data: \"It broke\"\n\n",
            "data: {\"error\":\"It broke\"}\n\n",
            "data: [{\"error\":{\"message\":\"It broke\"}}]\n\n",
            "data: {\"code\":500,\"message\":\"It broke\"}\n\n",
            "event: error\ndata: {\"type\":\"overloaded\",\"message\":\"It broke\"}\n\n",
            "event: error\ndata: It broke\n\n",
            "{\n  \"error\": {\n    \"message\": \"It broke\"\n  }\n}\n",
            "<html>\n\n<h1>It broke</h1>\n</html>\n",
        ] {
            let then = |ending: String| {
                touch().rewrite(move |stream| {
                    let end = stream[..stream.find(PIECE).unwrap()].rfind("\n\n").unwrap() + 2;
                    stream[..end].to_owned() + &ending
                })
            };
            for reply in [
                then(format!("{error}data: [DONE]\n\n")),
                then(error.trim_end().into()),
                then(error.into()).stall(),
            ] {
                let project = Project::new();
                let output = run(&project, &Server::new([reply]), api, &["--retries", "0"]).exits(1);
                assert_has(&output.stderr, "It broke");
                assert_lacks(&output.stderr, "damaged");
                assert!(output.stdout.is_empty() && !project.exists("first"), "{error}");
            }
        }
    }
}

#[test]
fn a_finish_reason_of_error_is_a_failure() {
    for (api, reason) in Api::ALL.map(|api| match api {
        Api::Chat => (api, "\"stop\""),
        Api::Responses => (api, "\"completed\""),
        Api::Messages => (api, "\"end_turn\""),
    }) {
        let new = if api == Api::Responses { "\"failed\"" } else { "\"server_error\"" };
        let server = Server::new([say("Half").rewrite(move |stream| stream.replace(reason, new))]);
        assert_has(run(&Project::new(), &server, api, &["--retries", "0"]).exits(1).stderr, "error\"");
    }
}

#[test]
fn a_finished_reply_is_the_answer_though_the_connection_stays_open() {
    for (api, dropped, output_tokens) in [
        (Api::Chat, &["[DONE]"][..], 7),
        (Api::Chat, &["[DONE]", "usage"], 0),
        (Api::Messages, &["message_stop"], 7),
        (Api::Responses, &[], 7),
    ] {
        let reply = say("Whole.").usage(100, 0, 7).rewrite(move |stream| {
            let kept = |event: &&str| !dropped.iter().any(|word| event.contains(word));
            String::from_iter(stream.split_inclusive("\n\n").filter(kept))
        });
        let server = Server::new([reply.drip(": wait\n\n")]);
        let result = run(&Project::new(), &server, api, &["-f", "json"]).exits(0).json();
        assert_eq!(
            (&result["text"], &result["usage"]["output_tokens"]),
            (&json!("Whole."), &json!(output_tokens))
        );
    }
}

#[test]
fn what_brings_the_reply_no_further_does_not_hold_off_the_limits() {
    let event = |event: Value| format!("data: {event}\n\n");
    let chat = |delta: Value| event(json!({ "choices": [{ "delta": delta }] }));
    let no_text = json!({ "type": "text_delta", "text": "" });
    let head = "HTTP/1.1 200 OK\r\n";
    for (api, reply, words) in [
        (Api::Chat, touch().drip(chat(json!({ "content": "" }))), "idle_timeout"),
        (
            Api::Chat,
            touch().drip(chat(json!({ "tool_calls": [{ "function": { "arguments": "" } }] }))),
            "idle_timeout",
        ),
        (Api::Chat, touch().drip(": wait\n\n".repeat(50_000)), "idle_timeout"),
        (Api::Chat, touch().drip("data: {\"choices\":"), "idle_timeout"),
        (
            Api::Messages,
            touch().drip(event(json!({ "type": "content_block_delta", "delta": no_text }))),
            "idle_timeout",
        ),
        (Api::Messages, touch().drip(event(json!({ "type": "ping" }))), "idle_timeout"),
        (Api::Responses, touch().drip(event(json!({ "type": "response.in_progress" }))), "idle_timeout"),
        (
            Api::Responses,
            touch().drip(event(json!({ "type": "response.output_text.delta", "delta": "" }))),
            "idle_timeout",
        ),
        (Api::Chat, page(200, "application/json", "{\"choices\":\"").drip("x"), "first_byte_timeout"),
        (Api::Chat, page(500, "text/plain", "It broke").drip("."), "It broke"),
        (Api::Chat, raw(format!("{head}x: ")).drip("x"), "no response within"),
    ] {
        let begins = if words == "idle_timeout" { "600" } else { "1" };
        let limits = ["--retries", "0", "--idle-timeout", "0.3", "--first-byte-timeout", begins];
        assert_has(run(&Project::new(), &Server::new([reply]), api, &limits).exits(1).stderr, words);
    }
}
