mod damage;
mod decoding;
mod failures;
mod fuzz;
mod requests;

use serde_json::{Value, json};

use super::{Delta, Failure, Model};
use crate::agent::Reply;

const APIS: [&str; 3] = ["chat", "responses", "messages"];

fn model(api: &str, quirks: Value) -> Model {
    let mut table = json!({ "name": "m", "api": api, "base_url": "http://host.test/v1" });
    table.as_object_mut().unwrap().extend(quirks.as_object().unwrap().clone());
    Model::from_json(&table).unwrap()
}

fn sse(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

/// Also checks that what was shown is what was kept.
fn decode_pieces<'a>(model: &Model, pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<Reply, Failure> {
    let mut decoder = model.decoder();
    let (mut text, mut reasoning) = (String::new(), String::new());
    for piece in pieces {
        for delta in decoder.feed(piece)? {
            match delta {
                Delta::Text(piece) => text += &piece,
                Delta::Reasoning(piece) => reasoning += &piece,
            }
        }
    }
    let reply = decoder.finish()?;
    assert_eq!((reply.text.decode(), reply.reasoning.decode()), (text, reasoning));
    Ok(reply)
}

fn decode(api: &str, stream: &str) -> Result<Reply, Failure> {
    decode_pieces(&model(api, json!({})), [stream.as_bytes()])
}

fn chat_stream(deltas: &[Value], finish_reason: &str) -> String {
    let mut events: Vec<_> = deltas.iter().map(|delta| json!({ "choices": [{ "delta": delta }] })).collect();
    events.push(json!({ "choices": [{ "delta": {}, "finish_reason": finish_reason }] }));
    sse(&events) + "data: [DONE]\n\n"
}

/// A reply with reasoning that is marked `SEAL`, the text `añ語🙂` and one call.
fn thoughtful_stream(api: &str) -> String {
    let call = json!({ "name": "read", "arguments": "{\"path\":\"a\"}" });
    let block =
        |index: u32, block| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let delta = |index: u32, delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
    let item = |item| json!({ "type": "response.output_item.done", "item": item });
    match api {
        "chat" => chat_stream(
            &[
                json!({ "reasoning_content": "SEAL", "reasoning": "SEAL" }),
                json!({ "content": "añ語🙂" }),
                json!({ "tool_calls": [{ "index": 0, "id": "c1", "function": call }] }),
            ],
            "tool_calls",
        ),
        "responses" => sse(&[
            item(json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "SEAL" })),
            json!({ "type": "response.output_text.delta", "delta": "añ語🙂" }),
            item(
                json!({ "type": "message", "id": "msg_1", "phase": "commentary", "content": [{ "text": "añ語🙂" }] }),
            ),
            item(json!({ "type": "function_call", "id": "fc_1", "call_id": "c1", "name": "read",
                "arguments": call["arguments"] })),
            json!({ "type": "response.completed", "response": { "output": [] } }),
        ]),
        _ => sse(&[
            block(0, json!({ "type": "thinking", "thinking": "" })),
            delta(0, json!({ "type": "thinking_delta", "thinking": "hm" })),
            delta(0, json!({ "type": "signature_delta", "signature": "SEAL" })),
            block(1, json!({ "type": "text", "text": "añ" })),
            block(2, json!({ "type": "redacted_thinking", "data": "x" })),
            block(3, json!({ "type": "text", "text": "" })),
            delta(3, json!({ "type": "text_delta", "text": "語🙂" })),
            block(4, json!({ "type": "tool_use", "id": "c1", "name": "read", "input": {} })),
            delta(4, json!({ "type": "input_json_delta", "partial_json": call["arguments"] })),
            json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" } }),
            json!({ "type": "message_stop" }),
        ]),
    }
}
