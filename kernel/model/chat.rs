//! OpenAI's Chat Completions, and the many servers that follow it more or less.

use serde_json::{Value, json};

use super::body::{Body, IMAGE_NOTE, is_blank};
use super::decoder::Protocol;
use super::dialect::PICTURES_FOLLOW;
use super::draft::{Draft, RawCall};
use super::fields::{
    append, arguments_text, count, damaged, has_text_beyond, is_empty, list, pick, string, vital,
    vital_string,
};
use super::replay::{self, Part};
use super::{Failure, Model};
use crate::agent::json::Brackets;
use crate::agent::{Image, Message, Prompt, Reply, Stop, Text, Usage};

const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "reasoning", "reasoning_text"];
/// What a call brings for its own model: Gemini's signature, from Google itself or through LiteLLM.
const CALL_FIELDS: [&str; 2] = ["extra_content", "provider_specific_fields"];
/// After this, LiteLLM carries a signature in a call's id, which makes the id too long for any other model.
const SIGNATURE_IN_ID: &str = "__thought__";
/// Dollars. More is no real cost, and could add up to infinity, which JSON cannot hold.
const MAX_COST: f64 = 1e9;

pub fn request(model: &Model, mut fields: Value, prompt: &Prompt, messages: &[&Message]) -> Body {
    fields["stream_options"] = json!({ "include_usage": true });
    if let Some(cap) = model.max_output {
        fields[&model.max_output_field] = cap.into();
    }
    let mut body = Body::open(fields, &model.extra);
    if !prompt.tools.is_empty() {
        body.raw(r#","tools":["#);
        for tool in &prompt.tools {
            body.item(r#"{"type":"function","function":{"name":"#).string(&tool.name);
            body.raw(r#","description":"#).string(&tool.description);
            body.raw(r#","parameters":"#).value(&tool.schema).raw("}}");
        }
        body.raw("]");
    }
    body.raw(r#","messages":["#);
    if !prompt.system.is_empty() {
        body.item(r#"{"role":"system","content":"#);
        match model.extra.get("cache_control").filter(|marker| marker.is_object()) {
            Some(marker) => body.cached_text(&prompt.system, marker),
            None => body.text(&prompt.system),
        };
        body.raw("}");
    }
    // A tool's message holds only text, so its pictures follow the last result.
    let mut pictures = Vec::new();
    let mut ids = Vec::new().into_iter();
    for (at, message) in messages.iter().enumerate() {
        match message {
            Message::User(user) => write_user(&mut body, model, &user.text, &Vec::from_iter(&user.images)),
            Message::Reply(reply) => ids = write_reply(&mut body, model, reply).into_iter(),
            Message::Result(result) => {
                body.item(r#"{"role":"tool","tool_call_id":"#).string(ids.next().unwrap_or(&result.id));
                body.raw(r#","content":"#).content(&result.text).raw("}");
                pictures.extend(&result.images);
                if !pictures.is_empty() && !matches!(messages.get(at + 1), Some(Message::Result(_))) {
                    write_user(&mut body, model, &Text::new(PICTURES_FOLLOW), &pictures);
                    pictures.clear();
                }
            }
        }
    }
    body.raw("]}");
    body
}

fn write_user(body: &mut Body, model: &Model, text: &Text, images: &[&Image]) {
    body.item(r#"{"role":"user","content":"#);
    if images.is_empty() {
        body.content(text).raw("}");
    } else if model.takes_images {
        body.raw(r#"[{"type":"text","text":"#).content(text).raw("}");
        for image in images {
            body.item(r#"{"type":"image_url","image_url":{"url":"#).data_url(image).raw("}}");
        }
        body.raw("]}");
    } else {
        // A server without pictures may not know lists of parts either.
        body.string(&format!("{}\n{IMAGE_NOTE}", text.decode())).raw("}");
    }
}

/// Gives the ids under which the calls went, for their results.
fn write_reply<'a>(body: &mut Body, model: &Model, reply: &'a Reply) -> Vec<&'a str> {
    let mut ids = Vec::new();
    let parts = replay::parts(reply, model.replay(reply));
    let thought = match parts.first() {
        None => return ids,
        Some(Part::Reasoning(thought)) => thought,
        Some(_) => &Value::Null,
    };
    body.item(r#"{"role":"assistant","content":"#);
    if is_blank(&reply.text) && !model.dialect.no_null {
        body.raw("null")
    } else {
        body.text(&reply.text)
    };
    body.fields(thought, &["reasoning_details", "thinking_blocks"]);
    let came_in = thought["field"].as_str();
    if let Some(field) = model.reasoning_field.as_deref().or(came_in) {
        body.raw(",").string(field).raw(":");
        if came_in.is_some() {
            body.text(&reply.reasoning)
        } else {
            body.string("")
        };
    }
    if !reply.calls.is_empty() {
        body.raw(r#","tool_calls":["#);
        let mut default_extra = model.default_call_extra.as_ref();
        for part in &parts {
            let Part::Call(call, fields) = *part else { continue };
            let id = fields["id"].as_str().unwrap_or(&call.id);
            ids.push(id);
            body.item(r#"{"id":"#).string(id).raw(r#","type":"function","function":{"name":"#);
            body.string(&call.name).raw(r#","arguments":"#).quoted_arguments(call).raw("}");
            body.fields(fields, &CALL_FIELDS);
            if let Some(extra) = default_extra.take().filter(|_| fields["extra_content"].is_null()) {
                body.raw(r#","extra_content":"#).value(extra);
            }
            body.raw("}");
        }
        body.raw("]");
    }
    body.raw("}");
    ids
}

#[derive(Default)]
pub struct Stream {
    calls: Vec<OpenCall>,
    reasoning_field: Option<&'static str>,
    reasoning_details: Vec<Value>,
    thinking_blocks: Vec<Value>,
    refused: bool,
}

#[derive(Default)]
struct OpenCall {
    index: Option<u64>,
    call: RawCall,
    fields: Value,
    /// Follows the arguments as they come, to tell when their last bracket has closed.
    brackets: Brackets,
}

impl Protocol for Stream {
    fn event(&mut self, event: &Value, draft: &mut Draft) -> Result<(), Failure> {
        let choice = &vital(event, "choices", Value::is_array)?[0];
        let key =
            if choice["delta"].is_null() && choice["message"].is_object() { "message" } else { "delta" };
        self.take(vital(choice, key, Value::is_object)?, draft)?;
        let reason = vital_string(choice, "finish_reason")?;
        if !reason.is_empty() {
            draft.stop_for(reason)?;
            if self.refused {
                draft.stop = Some(Stop::Refusal);
            }
        }
        for usage in [&event["x_groq"]["usage"], &choice["usage"], &event["usage"]] {
            if usage.get("prompt_tokens").is_some() {
                draft.usage = read_usage(usage);
                // Some servers put zeros in every event, and the true counts in one more.
                draft.has_last_usage |= draft.stop.is_some() && draft.usage.input_tokens > 0;
            }
        }
        Ok(())
    }

    fn whole(&mut self, body: &Value, draft: &mut Draft) -> Result<(), Failure> {
        self.event(body, draft)?;
        if body["choices"][0]["message"].is_object() {
            draft.stop.get_or_insert(Stop::End);
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, draft: &mut Draft) -> Result<(), Failure> {
        // Claude refuses thinking that is not signed.
        self.thinking_blocks.retain(is_sealed);
        let unless_empty = |list: Vec<Value>| Some(list).filter(|list| !list.is_empty());
        let thought = json!({
            "field": self.reasoning_field,
            "reasoning_details": unless_empty(self.reasoning_details),
            "thinking_blocks": unless_empty(self.thinking_blocks),
        });
        let kept = pick(&thought, &["field", "reasoning_details", "thinking_blocks"]);
        draft.slots.push(replay::reasoning_slot(kept));
        for mut open in self.calls {
            // It is a piece of another call, with a wrong index.
            if open.call.id.is_empty() && open.call.name.is_empty() && !open.call.arguments.is_empty() {
                return Err(Failure::damaged(&open.call.arguments));
            }
            if open.call.id.contains(SIGNATURE_IN_ID) {
                open.fields["id"] = open.call.id.as_str().into();
            }
            draft.slots.push(replay::call_slot(open.fields));
            draft.calls.push(open.call);
        }
        Ok(())
    }
}

impl Stream {
    fn take(&mut self, delta: &Value, draft: &mut Draft) -> Result<(), Failure> {
        if let Some(field) = REASONING_FIELDS.into_iter().find(|field| !string(&delta[field]).is_empty()) {
            self.reasoning_field.get_or_insert(field);
            draft.add_reasoning(string(&delta[field]));
        }
        for detail in list(&delta["reasoning_details"]) {
            self.take_detail(detail, draft);
        }
        for piece in list(&delta["thinking_blocks"]) {
            self.take_thinking(piece, draft);
        }
        let content = vital(delta, "content", |content| content.is_string() || content.is_array())?;
        draft.add_text(string(content));
        for part in list(content) {
            draft.add_text(vital_string(part, "text")?);
        }
        draft.add_text(string(&delta["refusal"]));
        self.refused |= !string(&delta["refusal"]).is_empty();
        for piece in list(vital(delta, "tool_calls", Value::is_array)?) {
            self.take_call(piece, draft)?;
            draft.check_size()?;
        }
        if delta["function_call"].is_object() {
            self.take_call(&json!({ "function": delta["function_call"] }), draft)?;
        }
        Ok(())
    }

    /// OpenRouter streams readable reasoning in pieces, and wants it back joined.
    fn take_detail(&mut self, detail: &Value, draft: &mut Draft) {
        let key = string(&detail["type"])
            .strip_prefix("reasoning.")
            .filter(|key| ["text", "summary"].contains(key));
        let same = |last: &&mut Value| last["type"] == detail["type"] && last["index"] == detail["index"];
        let (Some(key), Some(last)) = (key, self.reasoning_details.last_mut().filter(same)) else {
            draft.charge_part(detail);
            return self.reasoning_details.push(detail.clone());
        };
        draft.charge(string(&detail[key]).len());
        append(last, key, string(&detail[key]));
        if !string(&detail["signature"]).is_empty() {
            last["signature"] = detail["signature"].clone();
        }
    }

    /// LiteLLM streams Claude's thinking in pieces, of which the last has the signature.
    fn take_thinking(&mut self, piece: &Value, draft: &mut Draft) {
        let is_open = |last: &&mut Value| last["type"] == piece["type"] && !is_sealed(last);
        let Some(last) = self.thinking_blocks.last_mut().filter(is_open) else {
            draft.charge_part(piece);
            return self.thinking_blocks.push(pick(piece, &["type", "thinking", "signature", "data"]));
        };
        // Some versions repeat all of the text beside the signature.
        let is_repeated = is_sealed(piece) && piece["thinking"] == last["thinking"];
        for key in ["signature", "thinking"].into_iter().take(if is_repeated { 1 } else { 2 }) {
            draft.charge(string(&piece[key]).len());
            append(last, key, string(&piece[key]));
        }
    }

    /// Servers repeat, omit and blank out `index`, `id` and `name` in every combination.
    fn take_call(&mut self, piece: &Value, draft: &mut Draft) -> Result<(), Failure> {
        let function = vital(piece, "function", Value::is_object)?;
        let given = vital(function, "arguments", |given| given.is_string() || given.is_object())?;
        let (index, id, name) =
            (piece["index"].as_u64(), string(&piece["id"]), vital_string(function, "name")?);
        if name.is_empty() && is_empty(given) && has_text_beyond(function, &[]) {
            return Err(damaged(piece));
        }
        let arguments = arguments_text(given);
        let same_index = |open: &OpenCall| index.is_none() || open.index.is_none() || open.index == index;
        let by_id =
            self.calls.iter().rposition(|open| !id.is_empty() && open.call.id == id && same_index(open));
        let continued = by_id.or_else(|| self.calls.iter().rposition(same_index)).filter(|at| {
            let known = &self.calls[*at].call;
            if name.is_empty() || known.name.is_empty() {
                return true;
            }
            let other_id = !id.is_empty() && !known.id.is_empty() && known.id != id;
            let starts_over = name != known.name || arguments.trim_start().starts_with('{');
            !(other_id || starts_over && self.calls[*at].brackets.are_closed())
        });
        let at = continued.unwrap_or_else(|| {
            draft.charge_part(&json!([id, name]));
            self.calls.push(OpenCall { index, ..OpenCall::default() });
            self.calls.len() - 1
        });
        let is_last = at + 1 == self.calls.len();
        let OpenCall { call, fields, brackets, .. } = &mut self.calls[at];
        // An object can't continue a text, and a piece for a call that is long complete is missing from another.
        let is_misplaced = !is_last && brackets.are_closed() && !arguments.trim().is_empty();
        if is_misplaced || !call.arguments.is_empty() && !given.is_string() && !given.is_null() {
            return Err(damaged(piece));
        }
        for (known, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if known.is_empty() {
                draft.charge(given.len());
                known.push_str(given);
            }
        }
        draft.charge(arguments.len());
        call.arguments.push_str(&arguments);
        brackets.follow(arguments.as_bytes());
        for key in CALL_FIELDS.into_iter().filter(|key| piece[key].is_object() && !is_empty(&piece[key])) {
            draft.charge_value(&piece[key]);
            fields[key] = piece[key].clone();
        }
        Ok(())
    }
}

/// Whether a block of thinking is complete: signed, or redacted.
fn is_sealed(block: &Value) -> bool {
    ["signature", "data"].iter().any(|key| !string(&block[key]).is_empty())
}

fn read_usage(usage: &Value) -> Usage {
    let details = &usage["prompt_tokens_details"];
    let cached = [&details["cached_tokens"], &usage["prompt_cache_hit_tokens"], &usage["cached_tokens"]];
    let input_tokens = count(&usage["prompt_tokens"]).unwrap_or(0);
    // Gemini leaves reasoning out of the completion's count, but not out of the total or the bill.
    let beyond_input = count(&usage["total_tokens"]).unwrap_or(0).saturating_sub(input_tokens);
    Usage {
        input_tokens,
        cached_tokens: cached.into_iter().filter_map(count).max().unwrap_or(0),
        cache_write_tokens: count(&details["cache_write_tokens"]).unwrap_or(0),
        output_tokens: count(&usage["completion_tokens"]).unwrap_or(0).max(beyond_input),
        cost_usd: usage["cost"].as_f64().filter(|cost| (0.0..=MAX_COST).contains(cost)),
    }
}
