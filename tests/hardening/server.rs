//! From a model's server.

use crate::*;

fn event(json: &str) -> String {
    format!("data: {json}\n\n")
}

/// The server has one reply, so a retry fails the test.
#[track_caller]
fn assert_refused(api: &str, body: String, limit: &str) {
    let output = capped(&Project::new(), &Server::new([sse(body)]), &format!("--api {api} -q Go.")).exits(1);
    assert_has(output.stderr, &format!("over the limit of {limit}"));
}

#[test]
fn one_event_or_body_that_is_too_long_too_deep_or_too_crowded() {
    for (api, value, limit) in [
        ("chat", format!("\"{}\"", "x".repeat(9 << 20)), "8 MiB"),
        ("responses", nested(101), "100 levels"),
        ("messages", nested(1 << 20), "100 levels"),
        ("chat", zeros(3 << 20), "100000 JSON values"),
    ] {
        let json = format!("{{\"x\":{value}}}");
        assert_refused(api, event(&json), limit);
        assert_refused(api, json, limit);
    }
}

#[test]
fn events_that_add_up_to_too_much() {
    let block = |block: &str| event(&format!(r#"{{"type":"content_block_start","content_block":{block}}}"#));
    assert_refused("messages", block("{}").repeat(2000), "1024 calls and blocks");
    let crowded = block(&format!(r#"{{"x":{}}}"#, zeros(50_000)));
    assert_refused("messages", crowded.repeat(70), "100000 JSON values");
    let begun = event(r#"{"type":"response.output_item.added","item":{"type":"function_call"}}"#);
    assert_refused("responses", begun.repeat(300_000), "1024 calls and blocks");
    let text = event(&json!({ "choices": [{ "delta": { "content": "x".repeat(1 << 16) } }] }).to_string());
    assert_refused("chat", text.repeat(200), "8 MiB");
}

#[test]
fn arguments_past_a_limit_fail_their_call_alone() {
    let arguments = |value: &str| format!(r#"{{"path":"a","x":{value}}}"#);
    let project = Project::new();
    project.write("a", "inside");
    for (value, limit) in
        [(nested(100), "100 levels"), (nested(125), "100 levels"), (zeros(1 << 20), "100000 JSON")]
    {
        let reply = raw_call("read_file", &arguments(&value)).call("read_file", json!({ "path": "a" }));
        let results = results(&project, reply);
        assert_has(&results[0], &format!("over the limit of {limit}"));
        assert_has(&results[1], "inside");
    }
    let reply =
        (0..40).fold(Reply::default(), |reply, _| reply.raw_call("read_file", &arguments(&zeros(60_000))));
    assert_has(results(&project, reply).pop().unwrap(), "100000 JSON values");
}

#[test]
fn the_deepest_arguments_that_are_taken_survive_a_compaction_and_a_resume() {
    let project = Project::new();
    let keep_all = r#"moonlet.command { name = "squeeze", run = function(_, agent)
      agent:append { type = "compaction", summary = "So far.", keep_from = agent:entries()[2].seq }
      return "Squeezed."
    end }"#;
    project.write("a", "inside").user_script("squeeze.lua", keep_all);
    let deep = raw_call("read_file", &format!(r#"{{"path":"a","x":{}}}"#, nested(99)));
    assert_has(&results(&project, deep)[0], "inside");
    let server = Server::new([say("Again.")]);
    capped(&project, &server, "--continue /squeeze").exits(0);
    capped(&project, &server, "--continue More.").exits(0);
    assert!(server.last().text().contains("So far.") && server.last().text().contains(&nested(99)));
}

#[test]
fn a_path_a_pattern_or_a_command_that_is_too_long() {
    let reply = call("read_file", json!({ "path": "a/".repeat(200_000) }))
        .call("read_file", json!({ "path": "a/".repeat(1900) }))
        .call("list_dir", json!({ "glob": "[".repeat(20_000) }))
        .call("grep", json!({ "pattern": "(a|b)".repeat(20_000) }))
        .call("grep", json!({ "pattern": "(".repeat(999) + &")".repeat(999) }))
        .call("grep", json!({ "pattern": r"(\w{999}){999}" }))
        .bash(&format!(": {}", "x".repeat(1 << 20)));
    let limits = [
        "4096 bytes",
        "does not exist",
        "16 KiB",
        "16 KiB",
        "maximum number of nested",
        "size limit",
        "128 KiB",
    ];
    let results = results(&Project::new(), reply);
    assert_eq!(results.len(), limits.len());
    results.iter().zip(limits).for_each(|(result, limit)| assert_has(result, limit));
}

#[test]
fn a_huge_reply_that_looks_like_calls_stays_text() {
    let calls = |count| format!("[{}]", vec![r#"{"name":"list_dir","args":{}}"#; count].join(","));
    for text in [calls(65), zeros(1 << 20), format!("```{}", "a".repeat(200_000))] {
        let output = capped(&Project::new(), &Server::new([say(&text)]), "-q Go.").exits(0);
        assert!(output.stdout.trim_end() == text);
    }
}

#[test]
fn an_endless_error_page_or_header_is_cut_short() {
    let page = page(400, "text/html", "é語🙂".repeat(1 << 20));
    let header = raw(format!("HTTP/1.1 200 OK\r\nx: {}\r\n\r\n", "x".repeat(1 << 20)));
    for (reply, words) in [(page, "(HTTP 400)"), (header, "header is too big")] {
        let output = capped(&Project::new(), &Server::new([reply]), "Go.").exits(1);
        assert!(output.stderr.contains(words) && output.stderr.len() < 4000, "{output}");
    }
}

#[test]
fn wide_characters_sent_a_byte_at_a_time_arrive_whole() {
    for api in Api::ALL {
        let server = Server::new([say("añ語🙂").trickle()]);
        assert_eq!(
            capped(&Project::new(), &server, &format!("--api {} Go.", api.name())).exits(0).stdout,
            "añ語🙂\n"
        );
    }
}
