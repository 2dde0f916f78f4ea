//! What LiteLLM adds to Chat Completions, as 1.108 streams it, and other gateways' habits.

use super::*;

fn streamed(deltas: &[Value]) -> Reply {
    let event = |delta| format!("data: {}\n\n", json!({"choices": [{"delta": delta}]}));
    sse(String::from_iter(deltas.iter().map(event)) + "data: [DONE]\n\n")
}

fn listing(id: &str) -> Value {
    json!({"index": 0, "id": id, "function": {"name": "list_dir", "arguments": "{}"}})
}

#[test]
fn claude_gets_markers_null_and_its_signed_thinking() {
    let piece = |text: &str, signature: &str| json!({"reasoning_content": text, "thinking_blocks": [{"type": "thinking", "thinking": text, "signature": signature}]});
    let redacted = json!({"type": "redacted_thinking", "data": "sealed"});
    let mut repeated = piece("Again.", "two");
    repeated["reasoning_content"].take();
    let first = streamed(&[
        piece("Let me ", ""),
        piece("look.", ""),
        piece("", "one"),
        json!({"thinking_blocks": [redacted]}),
        piece("Again.", ""),
        repeated,
        piece("Never signed.", ""),
        json!({"tool_calls": [listing("toolu_1")]}),
    ]);
    let (project, server) = (Project::new(), Server::new([first, say("Done."), say("Fine.")]));
    project.run(&server, &["-m", "bedrock/us.anthropic.claude-sonnet-5-5-v1:0", "Go."]).exits(0);
    let (body, marker) = (server.last().body, json!({"type": "ephemeral"}));
    assert_eq!([&body["cache_control"], &body["messages"][0]["content"][0]["cache_control"]], [&marker; 2]);
    assert_eq!(body["messages"][2].get("content"), Some(&Value::Null));
    let signed = |text, signature| json!({"type": "thinking", "thinking": text, "signature": signature});
    let expected = json!([signed("Let me look.", "one"), redacted, signed("Again.", "two")]);
    assert_eq!(body["messages"][2]["thinking_blocks"], expected);
    server.assert_each_request_extends_the_last();

    project.run(&server, &["-c", "More."]).exits(0);
    for field in ["thinking_blocks", "cache_control"] {
        assert_lacks(server.last().text(), field);
    }
}

#[test]
fn a_gateway_that_stumbles_over_markers_without_saying_so_gets_none() {
    let server = Server::with(|request| match request.text().contains("cache_control") {
        true => page(400, "text/plain", "Bad Request"),
        false => say("Fine."),
    });
    Project::new().run(&server, &["-m", "claude-sonnet-5.5", "Go."]).exits(0);
}

#[test]
fn geminis_signature_goes_back_in_its_id_and_its_field_and_to_no_other_model() {
    let id = format!("call_1__thought__{}", "Q2c+/=".repeat(60));
    let mut call = listing(&id);
    call["provider_specific_fields"] = json!({"thought_signature": "Q2c+/="});
    let first = streamed(&[json!({"tool_calls": [call]})]);
    let (project, server) = (Project::new(), Server::new([first, say("Done."), say("Fine."), say("Fine.")]));
    for args in [&["Go."][..], &["-c", "More."]] {
        project.moonlet(&[]).server(&server).args(&["-m", "gemini-3.5-flash"]).args(args).run().exits(0);
        let messages = &server.last().body["messages"];
        let sent = &messages[2]["tool_calls"][0];
        assert_eq!([&sent["id"], &messages[3]["tool_call_id"]], [&id; 2]);
        assert_eq!(sent["provider_specific_fields"], call["provider_specific_fields"]);
    }
    project.run(&server, &["-c", "And you?"]).exits(0);
    assert_lacks(server.last().text(), "Q2c");
}

#[test]
fn json_may_begin_with_a_byte_order_mark() {
    let marked = |status, body: Value| page(status, "application/json", format!("\u{feff}{body}")).trickle();
    let server = Server::new([
        marked(200, json!({"choices": [{"message": {"content": "Read."}}]})),
        marked(400, json!({"error": {"message": "Plain words."}})),
    ]);
    assert_eq!(Project::new().run(&server, &["Go."]).exits(0).stdout, "Read.\n");
    assert_eq!(Project::new().run(&server, &["Go."]).exits(1).stderr, "moonlet: Plain words. (HTTP 400)\n");
}

#[test]
fn bedrocks_and_copilots_words_for_an_overflow_make_room() {
    for words in
        ["Input is too long for requested model.", "prompt token count of 9100 exceeds the limit of 9000"]
    {
        let server = Server::with(move |request| match request.index {
            _ if asks_for_summary(request) => say(SUMMARY),
            0 => read_file("a.txt"),
            1 => error(400, words),
            _ => say("Done."),
        });
        let project = Project::new();
        let output = project.write("a.txt", "many words\n".repeat(1500)).run(&server, &["Go."]).exits(0);
        assert_has(output.stderr, "making room");
    }
}
