//! A scripted reply, as the events of each protocol.

use super::reply::{Body, Ending, Reply, Stop, Usage};
use super::request::{Api, Request};
use super::strict::sign;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The content is apart from the finish, so that a stream can break between them.
pub struct Events {
    pub content: Vec<String>,
    pub finish: Vec<String>,
}

struct Turn<'a> {
    request: &'a Request,
    reply: &'a Reply,
    usage: Usage,
    /// Unique in the process, so that ids stay unique when a session moves to another server.
    serial: usize,
}

pub fn events(request: &Request, api: Api, reply: &Reply) -> Events {
    static SERIAL: AtomicUsize = AtomicUsize::new(1);
    let written = reply.text.len() + reply.calls.iter().map(|call| call.arguments.len()).sum::<usize>();
    let usage = reply.usage.unwrap_or(Usage { input: request.tokens(), cached: 0, output: written / 4 + 1 });
    let turn = Turn { request, reply, usage, serial: SERIAL.fetch_add(1, Ordering::Relaxed) };
    let (content, mut finish) = match api {
        Api::Chat => turn.chat(),
        Api::Responses => turn.responses(),
        Api::Messages => turn.messages(),
    };
    match &reply.ending {
        Ending::Whole => {}
        _ if reply.rewrite.is_some() => {}
        Ending::Error(message) if api == Api::Responses => {
            finish = vec![json!({"type": "error", "code": "server_error", "message": message})]
        }
        Ending::Error(message) => finish = vec![error_body(api, 529, None, message)],
        _ => finish.clear(),
    }
    let frame = |event: Value| match (event["type"].as_str(), event.as_str()) {
        (Some(name), _) => format!("event: {name}\ndata: {event}\n\n"),
        (_, Some(marker)) => format!("data: {marker}\n\n"),
        _ => format!("data: {event}\n\n"),
    };
    Events {
        content: content.into_iter().map(frame).collect(),
        finish: finish.into_iter().map(frame).collect(),
    }
}

pub fn error_body(api: Api, status: u16, code: Option<&str>, message: &str) -> Value {
    let kind = match status {
        401 => "authentication_error",
        402 => "billing_error",
        403 => "permission_error",
        404 => "not_found_error",
        429 => "rate_limit_error",
        500.. if api != Api::Messages => "server_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    match api {
        Api::Messages => json!({"type": "error", "error": {"type": kind, "message": message}}),
        _ => json!({"error": {"message": message, "type": kind, "param": null, "code": code}}),
    }
}

pub fn overflow(api: Api, tokens: usize, window: usize) -> Reply {
    let message = match api {
        Api::Chat => format!(
            "This model's maximum context length is {window} tokens. However, your messages resulted in \
             {tokens} tokens."
        ),
        Api::Responses => "Your input exceeds the context window of this model.".into(),
        Api::Messages => format!("prompt is too long: {tokens} tokens > {window} maximum"),
    };
    Reply {
        body: Body::Error { status: 400, code: Some("context_length_exceeded"), message },
        ..Reply::default()
    }
}

impl Turn<'_> {
    fn chat(&self) -> (Vec<Value>, Vec<Value>) {
        let chunk = |choices: Value| {
            json!({"id": format!("chatcmpl-{}", self.serial), "object": "chat.completion.chunk", "created": 1,
                "model": self.request.model(), "choices": choices})
        };
        let delta = |delta: Value| chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}]));
        let mut content = vec![delta(json!({"role": "assistant", "content": ""}))];
        let reasoning = self.reply.reasoning.as_deref().unwrap_or_default();
        content.extend(words(reasoning).map(|word| delta(json!({"reasoning_content": word}))));
        content.extend(words(&self.reply.text).map(|word| delta(json!({"content": word}))));
        for (index, call) in self.reply.calls.iter().enumerate() {
            content.push(delta(json!({"tool_calls": [{"index": index, "id": self.call_id(index),
                "type": "function", "function": {"name": call.name, "arguments": ""}}]})));
            content.extend(halves(&call.arguments).map(|half| {
                delta(json!({"tool_calls": [{"index": index, "function": {"arguments": half}}]}))
            }));
        }
        let reason = self.reason(["stop", "tool_calls", "length", "content_filter"]);
        let mut finish = vec![chunk(json!([{"index": 0, "delta": {}, "finish_reason": reason}]))];
        if self.request.body["stream_options"]["include_usage"] == true {
            let Usage { input, cached, output } = self.usage;
            let mut last = chunk(json!([]));
            last["usage"] = json!({"prompt_tokens": input, "completion_tokens": output,
                "total_tokens": input + output, "prompt_tokens_details": {"cached_tokens": cached}});
            finish.push(last);
        }
        finish.push(json!("[DONE]"));
        (content, finish)
    }

    fn responses(&self) -> (Vec<Value>, Vec<Value>) {
        let Turn { reply, serial, .. } = self;
        let id = format!("resp_{serial}");
        let mut content =
            vec![json!({"type": "response.created", "response": {"id": id, "status": "in_progress"}})];
        let mut output = Vec::new();
        let mut add = |item: Value, kind: &str, filled: &str, pieces: Vec<&str>| {
            let index = output.len();
            let mut opened = item.clone();
            opened[filled] = if item[filled].is_string() { json!("") } else { json!([]) };
            opened.as_object_mut().unwrap().shift_remove("encrypted_content");
            content
                .push(json!({"type": "response.output_item.added", "output_index": index, "item": opened}));
            content.extend(pieces.iter().map(|piece| {
                json!({"type": format!("response.{kind}.delta"), "output_index": index, "item_id": item["id"],
                    "delta": piece})
            }));
            content.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
            output.push(item);
        };
        let mut after = String::new();
        if let Some(text) = &reply.reasoning {
            after = format!("_after_rs_{serial}");
            let item = json!({"type": "reasoning", "id": format!("rs_{serial}"),
                "summary": [{"type": "summary_text", "text": text}], "encrypted_content": sign(self.request, text)});
            add(item, "reasoning_summary_text", "summary", words(text).collect());
        }
        if !reply.text.is_empty() {
            let item = json!({"type": "message", "id": format!("msg_{serial}{after}"), "role": "assistant",
                "status": "completed", "content": [{"type": "output_text", "text": reply.text, "annotations": []}]});
            add(item, "output_text", "content", words(&reply.text).collect());
        }
        for (index, call) in reply.calls.iter().enumerate() {
            let item = json!({"type": "function_call", "id": format!("fc_{serial}_{index}{after}"),
                "call_id": self.call_id(index), "name": call.name, "arguments": call.arguments,
                "status": "completed"});
            add(item, "function_call_arguments", "arguments", halves(&call.arguments).collect());
        }
        let reason = self.reason(["", "", "max_output_tokens", "content_filter"]);
        let status = if reason.is_empty() { "completed" } else { "incomplete" };
        let Usage { input, cached, output: written } = self.usage;
        let response = json!({"id": id, "status": status, "output": output,
            "incomplete_details": (!reason.is_empty()).then(|| json!({"reason": reason})),
            "usage": {"input_tokens": input, "input_tokens_details": {"cached_tokens": cached},
                "output_tokens": written, "total_tokens": input + written}});
        (content, vec![json!({"type": format!("response.{status}"), "response": response})])
    }

    fn messages(&self) -> (Vec<Value>, Vec<Value>) {
        let Usage { input, cached, output } = self.usage;
        let mut blocks: Vec<(Value, Vec<Value>)> = Vec::new();
        if let Some(text) = &self.reply.reasoning {
            let signature = json!({"type": "signature_delta", "signature": sign(self.request, text)});
            let deltas = words(text).map(|word| json!({"type": "thinking_delta", "thinking": word}));
            let block = json!({"type": "thinking", "thinking": "", "signature": ""});
            blocks.push((block, deltas.chain([signature]).collect()));
        }
        if !self.reply.text.is_empty() {
            let deltas = words(&self.reply.text).map(|word| json!({"type": "text_delta", "text": word}));
            blocks.push((json!({"type": "text", "text": ""}), deltas.collect()));
        }
        for (index, call) in self.reply.calls.iter().enumerate() {
            let block =
                json!({"type": "tool_use", "id": self.call_id(index), "name": call.name, "input": {}});
            let deltas =
                halves(&call.arguments).map(|half| json!({"type": "input_json_delta", "partial_json": half}));
            blocks.push((block, deltas.collect()));
        }
        let message = json!({"id": format!("msg_{}", self.serial), "type": "message", "role": "assistant",
            "model": self.request.model(), "content": [], "usage": {"input_tokens": input - cached,
                "cache_creation_input_tokens": 0, "cache_read_input_tokens": cached, "output_tokens": 1}});
        let mut content = vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
        for (index, (block, deltas)) in blocks.into_iter().enumerate() {
            content.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
            content.extend(
                deltas
                    .iter()
                    .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
            );
            content.push(json!({"type": "content_block_stop", "index": index}));
        }
        let reason = self.reason(["end_turn", "tool_use", "max_tokens", "refusal"]);
        let last = json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": output}});
        (content, vec![last, json!({"type": "message_stop"})])
    }

    fn call_id(&self, index: usize) -> String {
        self.reply.calls[index].id.clone().unwrap_or_else(|| format!("call_{}_{index}", self.serial))
    }

    fn reason(&self, [end, calls, length, filter]: [&'static str; 4]) -> &'static str {
        match self.reply.stop {
            None if !self.reply.calls.is_empty() => calls,
            None | Some(Stop::End) => end,
            Some(Stop::Length) => length,
            Some(Stop::Filter) => filter,
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive([' ', '\n'])
}

fn halves(text: &str) -> impl Iterator<Item = &str> {
    let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
    [first, second].into_iter().filter(|half| !half.is_empty())
}
