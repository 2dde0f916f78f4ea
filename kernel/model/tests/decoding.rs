use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::agent::Stop;
use crate::model::FailureKind;

/// What llama.cpp really sent.
pub fn recorded(api: &str, case: &str) -> String {
    let path = format!("{}/tests/fixtures/streams/{api}-{case}.sse", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}

fn calls(reply: &Reply) -> Value {
    reply.calls.iter().map(|call| json!([call.id, call.name, call.args])).collect()
}

#[test]
fn recorded_streams_decode() {
    for api in APIS {
        let reply = decode(api, &recorded(api, "toolcall")).unwrap();
        let [call] = &reply.calls[..] else { panic!("{api}: {reply:?}") };
        assert_eq!(
            (&*call.name, &call.args["path"], &call.error),
            ("read_file", &json!("config.txt"), &None)
        );
        assert_eq!((reply.usage.input_tokens, reply.usage.cost_usd), (481, None), "{api}");

        let reply = decode(api, &recorded(api, "followup")).unwrap();
        assert!(reply.calls.is_empty() && !reply.text.is_empty() && reply.stop == Stop::End, "{api}");

        let reply = decode(api, &recorded(api, "truncated")).unwrap();
        assert!(reply.calls[0].error.as_ref().unwrap().contains("cut off"), "{api}");
    }
}

#[test]
fn a_stream_cut_anywhere_before_its_end_is_a_passing_failure() {
    for (api, marker) in APIS.into_iter().zip(["finish_reason", "response.completed", "stop_reason"]) {
        let stream = thoughtful_stream(api);
        for end in 0..stream.find(marker).unwrap() + marker.len() {
            let outcome = decode_pieces(&model(api, json!({})), [&stream.as_bytes()[..end]]);
            assert_eq!(outcome.unwrap_err().kind, FailureKind::Transient, "{api} at {end}");
        }
    }
}

#[test]
fn framing_is_read_generously() {
    let stream = "\u{feff}: hello\r\nid: 1\r\ndata:{\"choices\":\r\ndata: [{\"delta\":{\"content\":\"a\"}}]}\r\n\r\n\
        data: keep-alive\n\ndata: {\"choices\":[{\"delta\":{\"content\":\"b\"}}],\"error\":null}\n\
        data: {\"choices\":[{\"finish_reason\":\"stop\"}]}";
    let reply = decode_pieces(&model("chat", json!({})), stream.as_bytes().chunks(1)).unwrap();
    assert_eq!(reply.text.decode(), "ab");
}

#[test]
fn a_character_that_is_split_between_events_is_joined() {
    let event = |text: &str| format!("data: {{\"choices\":[{{\"delta\":{{\"content\":\"{text}\"}}}}]}}\n\n");
    let pieces = [r"a\ud83d\ude42\\ud83d\n\ud83d", r"\ude42\u00e9", r"\ude42"];
    let reply = decode("chat", &(pieces.map(event).concat() + "data: [DONE]\n\n")).unwrap();
    assert_eq!(reply.text.decode(), "a🙂\\ud83d\n🙂é\u{fffd}");
}

#[test]
fn comments_and_pings_are_not_progress() {
    let mut decoder = model("messages", json!({})).decoder();
    decoder.feed(b": wait\n\nevent: ping\ndata: {}\n\ndata: {\"type\":\"ping\"}\n\n").unwrap();
    assert_eq!(decoder.progress(), 0);
    decoder.feed(thoughtful_stream("messages").as_bytes()).unwrap();
    assert!(decoder.progress() > 0 && decoder.is_done());
}

#[test]
fn chat_calls_are_told_apart_however_they_are_numbered() {
    let piece = |index: Value, id: &str, name: &str, arguments: Value| json!({ "tool_calls": [{ "index": index, "id": id, "function": { "name": name, "arguments": arguments } }] });
    let (zero, one, none) = (|| json!(0), || json!(1), || Value::Null);
    let (open, close, whole) = (|| json!("{\"n\":"), || json!("1}"), || json!("{\"n\":1}"));
    for (ids, deltas) in [
        (["a", "b"], vec![piece(zero(), "a", "f", whole()), piece(zero(), "b", "f", json!({ "n": 1 }))]),
        (
            ["", ""],
            vec![
                piece(none(), "", "f", whole()),
                piece(none(), "", "f", open()),
                piece(none(), "", "", close()),
            ],
        ),
        (["a", "a"], vec![piece(zero(), "a", "f", whole()), piece(one(), "a", "f", whole())]),
        (
            ["a", "b"],
            vec![
                piece(zero(), "a", "f", open()),
                piece(one(), "b", "f", open()),
                piece(zero(), "", "", close()),
                piece(one(), "b", "f", close()),
                piece(one(), "", "f", json!("")),
            ],
        ),
    ] {
        let reply = decode("chat", &chat_stream(&deltas, "stop")).unwrap();
        assert_eq!(
            calls(&reply),
            json!([[ids[0], "f", { "n": 1 }], [ids[1], "f", { "n": 1 }]]),
            "{deltas:?}"
        );
    }
}

#[test]
fn broken_calls_are_marked_and_never_repaired() {
    for (arguments, finish, fault) in [
        (r#"{"path":"k.c","content":"int ma"#, "stop", "cut off"),
        ("[1]", "stop", "not a valid JSON object"),
        ("", "length", "cut off"),
        ("{}", "content_filter", "stopped"),
    ] {
        let delta = json!({ "tool_calls": [{ "function": { "name": "f", "arguments": arguments } }] });
        let reply = decode("chat", &chat_stream(&[delta], finish)).unwrap();
        assert!(reply.calls[0].args.is_empty() && reply.calls[0].error.as_ref().unwrap().contains(fault));
    }
    let begun =
        json!({ "type": "response.output_item.added", "item": { "type": "function_call", "name": "f" } });
    let reply = decode("responses", &sse(&[begun, json!({ "type": "response.completed" })])).unwrap();
    assert!(reply.calls[0].error.is_some());
}

#[test]
fn one_plain_body_is_a_reply_too() {
    let bodies = [
        json!({ "choices": [{ "message": { "content": "hi" }, "finish_reason": "length" }] }),
        json!({ "status": "incomplete", "output": [{ "type": "message", "content": [{ "text": "hi" }] }] }),
        json!({ "content": [{ "type": "text", "text": "hi" }], "stop_reason": "max_tokens" }),
    ];
    for (api, body) in APIS.into_iter().zip(bodies) {
        let reply =
            decode_pieces(&model(api, json!({})), format!("\n{body:#}\n").as_bytes().chunks(3)).unwrap();
        assert_eq!((reply.text.decode().as_str(), reply.stop), ("hi", Stop::Length));
        for other in ["<html>Sign in</html>", r#"{"page":"Sign in"}"#, "{\"line\":\"Sign in\"}\n{}\n"] {
            let failure = decode(api, other).unwrap_err();
            assert!(failure.kind == FailureKind::Invalid && failure.message.contains("Sign in"));
        }
    }
}

#[test]
fn an_endless_reply_is_refused() {
    let text = sse(&[json!({ "choices": [{ "delta": { "content": "x".repeat(1 << 20) } }] })]);
    let call = json!({ "tool_calls": [{ "function": { "name": "f", "arguments": "{}" } }] });
    for stream in
        [text.repeat(9), "x".repeat(9 << 20), "[".repeat(9 << 20), chat_stream(&vec![call; 2000], "stop")]
    {
        assert!(decode("chat", &stream).unwrap_err().message.contains("over the limit"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_split_of_a_stream_decodes_alike(api in 0..3usize, case in 0..4usize, size in 1..200usize, crlf: bool) {
        let api = APIS[api];
        let stream = ["toolcall", "followup", "truncated"].get(case).map_or_else(|| thoughtful_stream(api), |case| recorded(api, case));
        let sent = if crlf { stream.replace('\n', "\r\n") } else { stream.clone() };
        let split = decode_pieces(&model(api, json!({})), sent.as_bytes().chunks(size));
        prop_assert_eq!(split.unwrap(), decode(api, &stream).unwrap());
    }

    #[test]
    fn think_tags_count_only_at_the_start_however_they_are_split(case in 0..5usize, size in 1..12usize) {
        let (sent, reasoning, text) = [
            ("\n<think>a<b語</think>\n\nc <think>d</think>", "a<b語", "c <think>d</think>"),
            ("Use <think>x</think>", "", "Use <think>x</think>"),
            ("<think>never closed</thi", "never closed</thi", ""),
            (" <thin", "", " <thin"),
            ("<thing>", "", "<thing>"),
        ][case];
        let chars = Vec::from_iter(sent.chars());
        let deltas = Vec::from_iter(chars.chunks(size).map(|piece| json!({ "content": String::from_iter(piece) })));
        let reply = decode("chat", &chat_stream(&deltas, "stop")).unwrap();
        prop_assert_eq!((reply.reasoning.decode(), reply.text.decode()), (reasoning.into(), text.into()));
    }
}
