//! Anthropic's Messages.

use serde_json::{Value, json};

use super::body::{Body, IMAGE_NOTE, arguments};
use super::decoder::Protocol;
use super::draft::{Draft, RawCall};
use super::fields::{
    append, arguments_text, count, damaged, has_text_beyond, is_slip_for, list, string, vital, vital_string,
};
use super::replay::{self, Part};
use super::{Failure, Model};
use crate::agent::{Image, Message, Prompt, Reply, Text, ToolResult};

/// The protocol demands a cap; every model takes this one.
const DEFAULT_MAX_OUTPUT: u64 = 8192;
const DELTA_FIELDS: [&str; 4] = ["text", "thinking", "signature", "partial_json"];
const DELTA_TYPES: [&str; 4] = ["text_delta", "thinking_delta", "signature_delta", "input_json_delta"];

pub fn request(model: &Model, mut fields: Value, prompt: &Prompt, messages: &[&Message]) -> Body {
    fields["max_tokens"] = model.max_output.unwrap_or(DEFAULT_MAX_OUTPUT).into();
    // At the top level the marker follows the end of the history, so no earlier byte has to change.
    fields["cache_control"] = json!({ "type": "ephemeral" });
    let mut body = Body::open(fields, &model.extra);
    if !prompt.tools.is_empty() {
        body.raw(r#","tools":["#);
        for tool in &prompt.tools {
            body.item(r#"{"name":"#).string(&tool.name).raw(r#","description":"#).string(&tool.description);
            body.raw(r#","input_schema":"#).value(&input_schema(&tool.schema)).raw("}");
        }
        body.raw("]");
    }
    if !prompt.system.is_empty() {
        // This marker lets other sessions, and this one after a compaction, share the cached start.
        let marker = model.extra.get("cache_control").filter(|marker| marker.is_object());
        let usual = json!({ "type": "ephemeral" });
        body.raw(r#","system":"#).cached_text(&prompt.system, marker.unwrap_or(&usual));
    }
    body.raw(r#","messages":["#);
    for run in messages.chunk_by(|a, b| matches!((a, b), (Message::Result(_), Message::Result(_)))) {
        if let Message::Reply(reply) = run[0] {
            write_reply(&mut body, model, reply);
            continue;
        }
        body.item(r#"{"role":"user","content":["#);
        for message in run {
            match message {
                Message::User(user) => write_blocks(&mut body, model, &user.text, &user.images),
                Message::Result(result) => write_result(&mut body, model, result),
                Message::Reply(_) => {}
            }
        }
        body.raw("]}");
    }
    body.raw("]}");
    body
}

/// A schema must be a plain object at its root.
fn input_schema(schema: &Value) -> Value {
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    schema.retain(|key, _| !matches!(key.as_str(), "anyOf" | "oneOf" | "allOf"));
    schema.insert("type".into(), "object".into());
    schema.into()
}

fn write_blocks(body: &mut Body, model: &Model, text: &Text, images: &[Image]) {
    body.item(r#"{"type":"text","text":"#).content(text).raw("}");
    for image in images {
        if model.takes_images {
            body.item(r#"{"type":"image","source":{"type":"base64","media_type":"#).string(&image.media_type);
            body.raw(r#","data":"#).text(&image.data).raw("}}");
        } else {
            body.item(r#"{"type":"text","text":"#).string(IMAGE_NOTE).raw("}");
        }
    }
}

fn write_result(body: &mut Body, model: &Model, result: &ToolResult) {
    body.item(r#"{"type":"tool_result","tool_use_id":"#).string(&result.id);
    if result.is_error {
        // An error may hold only text.
        body.raw(r#","is_error":true,"content":"#).content(&result.text).raw("}");
    } else if result.images.is_empty() {
        body.raw(r#","content":"#).content(&result.text).raw("}");
    } else {
        write_blocks(body.raw(r#","content":["#), model, &result.text, &result.images);
        body.raw("]}");
    }
}

fn write_reply(body: &mut Body, model: &Model, reply: &Reply) {
    let parts = replay::parts(reply, model.replay(reply));
    if parts.is_empty() {
        return;
    }
    body.item(r#"{"role":"assistant","content":["#);
    for part in parts {
        match part {
            Part::Reasoning(block) => body.item("").value(block),
            Part::Text(text, _) => body.item(r#"{"type":"text","text":"#).text(&text).raw("}"),
            Part::Call(call, _) => {
                body.item(r#"{"type":"tool_use","id":"#)
                    .string(&call.id)
                    .raw(r#","name":"#)
                    .string(&call.name);
                body.raw(r#","input":"#).raw(&arguments(&call.args)).raw("}")
            }
        };
    }
    body.raw("]}");
}

#[derive(Default)]
pub struct Stream {
    blocks: Vec<Block>,
    /// The prompt's tokens that were neither read from the cache nor written to it.
    fresh_tokens: u64,
}

struct Block {
    index: Option<u64>,
    /// As it opened, with its thinking and signature filled in since.
    start: Value,
    text_bytes: usize,
    arguments: String,
    has_stopped: bool,
}

impl Protocol for Stream {
    fn event(&mut self, event: &Value, draft: &mut Draft) -> Result<(), Failure> {
        let index = event["index"].as_u64();
        match vital_string(event, "type")? {
            "message_start" => self.take_usage(&event["message"]["usage"], draft),
            "content_block_start" => {
                self.open(index, vital(event, "content_block", Value::is_object)?, draft)?
            }
            "content_block_delta" if event["delta"].is_object() => {
                self.extend(index, &event["delta"], draft)?
            }
            "content_block_delta" => return Err(damaged(event)),
            "content_block_stop" => {
                if let Some(block) = self.blocks.iter_mut().rfind(|block| block.index == index) {
                    block.has_stopped = true;
                }
            }
            "message_delta" => {
                self.take_ending(vital(event, "delta", Value::is_object)?, &event["usage"], draft)?
            }
            "message_stop" => {
                draft.done = true;
                return draft.stop_for("end_turn");
            }
            // An event of an unknown type is harmless, unless it is one of ours under a mangled name.
            other
                if DELTA_TYPES.contains(&string(&event["delta"]["type"]))
                    || event["content_block"]["type"] == "tool_use"
                    || ["content_block_start", "message_delta"]
                        .iter()
                        .any(|kind| is_slip_for(other, kind)) =>
            {
                return Err(damaged(event));
            }
            _ => {}
        }
        Ok(())
    }

    fn whole(&mut self, body: &Value, draft: &mut Draft) -> Result<(), Failure> {
        if !body["content"].is_array() {
            return Ok(());
        }
        for block in list(&body["content"]) {
            self.open(None, block, draft)?;
        }
        self.take_ending(body, &body["usage"], draft)?;
        draft.stop_for("end_turn")
    }

    fn finish(self: Box<Self>, draft: &mut Draft) -> Result<(), Failure> {
        for Block { start, text_bytes, arguments, .. } in self.blocks {
            match string(&start["type"]) {
                "text" => draft.slots.push(replay::text_slot(json!({}), text_bytes)),
                "thinking" if string(&start["signature"]).is_empty() => {}
                "thinking" | "redacted_thinking" => draft.slots.push(replay::reasoning_slot(start)),
                "tool_use" => {
                    let arguments =
                        if arguments.is_empty() { arguments_text(&start["input"]) } else { arguments };
                    let (id, name) = (string(&start["id"]).into(), string(&start["name"]).into());
                    draft.calls.push(RawCall { id, name, arguments, unfinished: false });
                    draft.slots.push(replay::call_slot(json!({})));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl Stream {
    fn open(&mut self, index: Option<u64>, start: &Value, draft: &mut Draft) -> Result<(), Failure> {
        let text = vital_string(start, "text")?;
        vital_string(start, "name")?;
        draft.charge_part(start);
        draft.add_text(text);
        draft.add_reasoning(string(&start["thinking"]));
        self.blocks.push(Block {
            index,
            start: start.clone(),
            text_bytes: text.len(),
            arguments: String::new(),
            has_stopped: false,
        });
        Ok(())
    }

    fn extend(&mut self, index: Option<u64>, delta: &Value, draft: &mut Draft) -> Result<(), Failure> {
        let [text, thinking, signature, json] = DELTA_FIELDS.map(|key| vital_string(delta, key));
        let pieces @ [text, thinking, signature, json] = [text?, thinking?, signature?, json?];
        let is_known = DELTA_TYPES.contains(&string(&delta["type"]));
        let is_mangled = is_known && pieces == [""; 4] && has_text_beyond(delta, &["type"]);

        let at = self.blocks.iter().rposition(|block| index.is_none() || block.index == index);
        let is_last = at.is_some_and(|at| at + 1 == self.blocks.len());
        let block = at.map(|at| &mut self.blocks[at]);
        // A piece in the wrong block is missing from the right one.
        let is_misplaced = match &block {
            Some(call) if string(&call.start["type"]).ends_with("tool_use") => {
                [text, thinking, signature].iter().any(|piece| !piece.trim().is_empty())
                    || call.has_stopped && !is_last && !json.is_empty()
            }
            _ => !json.is_empty(),
        };
        if is_mangled || is_misplaced {
            return Err(damaged(delta));
        }
        draft.add_text(text);
        draft.add_reasoning(thinking);
        draft.charge(signature.len() + json.len());
        if let Some(block) = block {
            block.text_bytes += text.len();
            block.arguments.push_str(json);
            if block.start["type"] == "thinking" {
                append(&mut block.start, "thinking", thinking);
                append(&mut block.start, "signature", signature);
            }
        }
        Ok(())
    }

    fn take_ending(&mut self, ending: &Value, usage: &Value, draft: &mut Draft) -> Result<(), Failure> {
        let reason = vital_string(ending, "stop_reason")?;
        if reason == "refusal" {
            draft.add_text(string(&ending["stop_details"]["explanation"]));
        }
        if !reason.is_empty() {
            draft.stop_for(reason)?;
        }
        self.take_usage(usage, draft);
        draft.has_last_usage |= draft.stop.is_some() && count(&usage["output_tokens"]) > Some(0);
        Ok(())
    }

    /// Counts are totals so far, and each may be missing.
    fn take_usage(&mut self, report: &Value, draft: &mut Draft) {
        let usage = &mut draft.usage;
        for (key, total) in [
            ("input_tokens", &mut self.fresh_tokens),
            ("cache_read_input_tokens", &mut usage.cached_tokens),
            ("cache_creation_input_tokens", &mut usage.cache_write_tokens),
            ("output_tokens", &mut usage.output_tokens),
        ] {
            *total = count(&report[key]).unwrap_or(*total);
        }
        usage.input_tokens = self.fresh_tokens + usage.cached_tokens + usage.cache_write_tokens;
    }
}
