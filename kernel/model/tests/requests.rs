use super::*;
use crate::agent::{Image, Message, Prompt, Text, ToolResult, ToolSpec, UserMessage};

fn prompt() -> Prompt {
    let tool = ToolSpec { name: "read".into(), description: "d".into(), schema: json!({ "type": "object" }) };
    Prompt { system: Text::new("s"), tools: vec![tool] }
}

fn user(text: &str) -> Message {
    Message::User(UserMessage { text: Text::new(text), ..Default::default() })
}

fn result(text: &str, images: Vec<Image>) -> Message {
    Message::Result(ToolResult { id: "c1".into(), text: Text::new(text), images, ..Default::default() })
}

fn thoughtful(api: &str) -> Reply {
    decode(api, &thoughtful_stream(api)).unwrap()
}

fn wire(model: &Model, messages: &[Message]) -> String {
    String::from_utf8(model.request(&prompt(), &Vec::from_iter(messages), "session").body.concat()).unwrap()
}

fn history(model: &Model, messages: &[Message]) -> Value {
    let body: Value = serde_json::from_str(&wire(model, messages)).unwrap();
    body.get("input").unwrap_or(&body["messages"]).clone()
}

#[test]
fn a_reply_goes_back_as_it_came() {
    let arguments = "{\"path\":\"a\"}";
    let expected = [
        json!([
            { "role": "system", "content": "s" },
            { "role": "assistant", "content": "añ語🙂", "reasoning_content": "SEAL", "tool_calls":
                [{ "id": "c1", "type": "function", "function": { "name": "read", "arguments": arguments } }] },
            { "role": "tool", "tool_call_id": "c1", "content": "(empty)" },
        ]),
        json!([
            { "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "SEAL" },
            { "type": "message", "role": "assistant", "status": "completed", "id": "msg_1", "phase": "commentary",
                "content": [{ "type": "output_text", "text": "añ語🙂", "annotations": [] }] },
            { "type": "function_call", "status": "completed", "id": "fc_1", "call_id": "c1", "name": "read",
                "arguments": arguments },
            { "type": "function_call_output", "call_id": "c1", "output": "(empty)" },
        ]),
        json!([
            { "role": "assistant", "content": [
                { "type": "thinking", "thinking": "hm", "signature": "SEAL" },
                { "type": "text", "text": "añ" },
                { "type": "redacted_thinking", "data": "x" },
                { "type": "text", "text": "語🙂" },
                { "type": "tool_use", "id": "c1", "name": "read", "input": { "path": "a" } },
            ] },
            { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "c1", "content": "(empty)" }] },
        ]),
    ];
    for (api, expected) in APIS.into_iter().zip(expected) {
        let messages = [Message::Reply(thoughtful(api)), result(" \n", vec![])];
        assert_eq!(history(&model(api, json!({})), &messages), expected);
    }
}

#[test]
fn reasoning_goes_nowhere_else() {
    for from in APIS {
        let messages = [Message::Reply(thoughtful(from))];
        let others =
            [json!({ "name": "n" }), json!({ "provider": "p" }), json!({ "replay_reasoning": false })];
        let other_apis = APIS.into_iter().filter(|api| *api != from).map(|api| model(api, json!({})));
        for model in others.into_iter().map(|quirks| model(from, quirks)).chain(other_apis) {
            let sent = wire(&model, &messages);
            assert!(sent.contains("añ語🙂") && !sent.contains("SEAL") && !sent.contains("fc_1"), "{sent}");
        }
    }
}

#[test]
fn replay_survives_a_changed_reply_and_an_emptied_one_is_left_out() {
    for api in APIS {
        let (model, mut reply) = (model(api, json!({})), thoughtful(api));
        reply.text = Text::new("changed");
        reply.calls[0].id = "renamed".into();
        reply.calls.push(crate::agent::Call { id: "added".into(), ..reply.calls[0].clone() });
        let sent = history(&model, &[Message::Reply(reply.clone())]).to_string();
        assert!(
            ["SEAL", "changed", "renamed", "added"].iter().all(|word| sent.matches(word).count() == 1),
            "{sent}"
        );

        let emptied = Reply { text: Text::new("\n"), calls: vec![], ..reply };
        assert_eq!(history(&model, &[Message::Reply(emptied)]), history(&model, &[]));
    }
}

#[test]
fn each_request_extends_the_last_and_shares_large_text() {
    for api in APIS {
        let model = model(api, json!({}));
        let large = result(&"\"語\n".repeat(500), vec![]);
        let messages = [user("a"), user("b"), Message::Reply(thoughtful(api)), large.clone(), user("c")];
        for count in 1..messages.len() {
            let earlier = wire(&model, &messages[..count]);
            assert!(wire(&model, &messages[..=count]).starts_with(earlier.strip_suffix("]}").unwrap()));
        }
        let Message::Result(ToolResult { text, .. }) = &large else { unreachable!() };
        assert!(
            model
                .request(&prompt(), &[&large], "")
                .body
                .iter()
                .any(|piece| piece.as_ptr() == text.json().as_ptr())
        );
    }
}

#[test]
fn pictures_follow_the_results_or_become_a_note() {
    let image = Image { media_type: "image/png".into(), data: Text::new("QUJD") };
    let messages = [result("one", vec![image]), result("two", vec![])];
    let chat = history(&model("chat", json!({})), &messages);
    assert_eq!(chat[3]["content"][1]["image_url"]["url"], "data:image/png;base64,QUJD");
    let responses = history(&model("responses", json!({})), &messages);
    assert_eq!(responses[0]["output"][1]["image_url"], "data:image/png;base64,QUJD");
    let anthropic = history(&model("messages", json!({})), &messages);
    assert_eq!(anthropic[0]["content"][0]["content"][1]["source"]["data"], "QUJD");
    assert_eq!(anthropic[0]["content"][1]["content"], "two");
    for api in APIS {
        let sent = history(&model(api, json!({ "images": false })), &messages).to_string();
        assert!(sent.contains("left out") && !sent.contains("QUJD"));
    }
}

#[test]
fn chat_quirks_fill_in_what_foreign_history_lacks() {
    let quirks = json!({ "reasoning_field": "reasoning_content", "default_call_extra": { "mark": "skip" } });
    let model = model("chat", quirks);
    let foreign = history(&model, &[Message::Reply(thoughtful("messages"))]);
    assert_eq!(foreign[1]["reasoning_content"], "");
    assert_eq!(foreign[1]["tool_calls"][0]["extra_content"]["mark"], "skip");

    let detail =
        |text: &str| json!({ "reasoning_details": [{ "type": "reasoning.text", "index": 0, "text": text }] });
    let deltas = [
        detail("a"),
        detail("b"),
        json!({ "tool_calls": [{ "function": { "name": "f", "arguments": "{}" } }] }),
        json!({ "tool_calls": [{ "extra_content": { "mark": "own" } }] }),
    ];
    let own = history(&model, &[Message::Reply(decode("chat", &chat_stream(&deltas, "stop")).unwrap())]);
    assert_eq!(own[1]["reasoning_details"], detail("ab")["reasoning_details"]);
    assert_eq!(own[1]["tool_calls"][0]["extra_content"]["mark"], "own");
}

#[test]
fn extra_fields_merge_deeply_and_null_removes() {
    let extra = json!({ "stream_options": { "more": 1 }, "max_tokens": null, "effort": "low" });
    let request =
        model("chat", json!({ "body": extra, "max_output": 9 })).request(&Prompt::default(), &[], "s");
    let expected = json!({ "model": "m", "stream": true, "stream_options": { "include_usage": true, "more": 1 },
        "effort": "low", "messages": [] });
    assert_eq!(serde_json::from_slice::<Value>(&request.body.concat()).unwrap(), expected);
}

#[test]
fn base_urls_are_taken_as_people_write_them() {
    for (api, base, url) in [
        ("chat", "http://h/v1/", "http://h/v1/chat/completions"),
        ("chat", "http://h/v1/chat/completions", "http://h/v1/chat/completions"),
        ("responses", "http://h/v1?version=2", "http://h/v1/responses?version=2"),
        ("messages", "http://h", "http://h/v1/messages"),
        ("messages", "http://h/v1", "http://h/v1/messages"),
    ] {
        assert_eq!(model(api, json!({ "base_url": base })).url, url);
    }
}

#[test]
fn a_bad_description_names_its_field() {
    for (key, value) in [("name", json!("")), ("api", json!("grpc")), ("body", json!(1))] {
        let mut table = json!({ "name": "m", "base_url": "http://h" });
        table[key] = value;
        assert!(Model::from_json(&table).err().unwrap().contains(key));
    }
}
