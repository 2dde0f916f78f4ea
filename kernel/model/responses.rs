//! OpenAI's Responses, used without state on the server.

use serde_json::{Value, json};

use super::body::{Body, IMAGE_NOTE};
use super::decoder::Protocol;
use super::draft::{Draft, MAX_VALUES, RawCall};
use super::fields::{
    arguments_text, count, damaged, has_text_beyond, is_empty, is_slip_for, list, pick, string, vital,
    vital_string,
};
use super::replay::{self, Part};
use super::{Failure, Model};
use crate::agent::{Image, Message, Prompt, Reply, Stop, Text, Usage, json};

/// The server refuses a lower cap.
const MIN_OUTPUT_CAP: u64 = 16;

pub fn request(model: &Model, mut fields: Value, prompt: &Prompt, messages: &[&Message]) -> Body {
    fields["store"] = false.into();
    fields["include"] = json!(["reasoning.encrypted_content"]);
    if let Some(cap) = model.max_output {
        fields["max_output_tokens"] = cap.max(MIN_OUTPUT_CAP).into();
    }
    let mut body = Body::open(fields, &model.extra);
    if !prompt.system.is_empty() {
        body.raw(r#","instructions":"#).text(&prompt.system);
    }
    if !prompt.tools.is_empty() {
        body.raw(r#","tools":["#);
        for tool in &prompt.tools {
            body.item(r#"{"type":"function","name":"#).string(&tool.name);
            body.raw(r#","description":"#).string(&tool.description);
            body.raw(r#","parameters":"#).value(&tool.schema).raw(r#","strict":false}"#);
        }
        body.raw("]");
    }
    body.raw(r#","input":["#);
    for message in messages {
        match message {
            Message::User(user) => {
                body.item(r#"{"type":"message","role":"user","content":"#);
                write_content(&mut body, model, &user.text, &user.images).raw("}");
            }
            Message::Reply(reply) => write_reply(&mut body, model, reply),
            Message::Result(result) => {
                body.item(r#"{"type":"function_call_output","call_id":"#)
                    .string(&result.id)
                    .raw(r#","output":"#);
                if result.images.is_empty() {
                    body.content(&result.text).raw("}");
                } else {
                    write_content(&mut body, model, &result.text, &result.images).raw("}");
                }
            }
        }
    }
    body.raw("]}");
    body
}

fn write_content<'a>(body: &'a mut Body, model: &Model, text: &Text, images: &[Image]) -> &'a mut Body {
    body.raw(r#"[{"type":"input_text","text":"#).content(text).raw("}");
    for image in images {
        if model.takes_images {
            body.item(r#"{"type":"input_image","detail":"auto","image_url":"#).data_url(image).raw("}");
        } else {
            body.item(r#"{"type":"input_text","text":"#).string(IMAGE_NOTE).raw("}");
        }
    }
    body.raw("]")
}

fn write_reply(body: &mut Body, model: &Model, reply: &Reply) {
    // The server ties an item's id to the reasoning before it, and refuses one without the other.
    let mut id: &[&str] = &[];
    for part in replay::parts(reply, model.replay(reply)) {
        match part {
            Part::Reasoning(item) => {
                body.item("").value(item);
                id = &["id"];
            }
            Part::Text(text, fields) => {
                body.item(r#"{"type":"message","role":"assistant","status":"completed""#);
                body.fields(fields, id).fields(fields, &["phase"]);
                body.raw(r#","content":[{"type":"output_text","text":"#)
                    .text(&text)
                    .raw(r#","annotations":[]}]}"#);
            }
            Part::Call(call, fields) => {
                body.item(r#"{"type":"function_call","status":"completed""#).fields(fields, id);
                body.raw(r#","call_id":"#).string(&call.id).raw(r#","name":"#).string(&call.name);
                body.raw(r#","arguments":"#).quoted_arguments(call).raw("}");
            }
        }
    }
}

/// Deltas are only for show. What counts is the finished items, so no `output_index` is needed.
#[derive(Default)]
pub struct Stream {
    begun_calls: Vec<Value>,
    items: Vec<Value>,
    showed_text: bool,
    showed_reasoning: bool,
}

impl Protocol for Stream {
    fn event(&mut self, event: &Value, draft: &mut Draft) -> Result<(), Failure> {
        let item = &event["item"];
        let delta = string(&event["delta"]);
        let kind = vital_string(event, "type")?;
        match kind.strip_prefix("response.").unwrap_or_default() {
            "output_text.delta" | "refusal.delta" => {
                vital_string(event, "delta")?;
                if event["delta"].is_null() && has_text_beyond(event, &["type", "item_id", "obfuscation"]) {
                    return Err(damaged(event));
                }
                self.showed_text = true;
                draft.add_text(delta);
            }
            "reasoning_summary_text.delta" | "reasoning_text.delta" => {
                self.showed_reasoning = true;
                draft.add_reasoning(delta);
            }
            "reasoning_summary_part.added" if self.showed_reasoning => draft.add_reasoning("\n\n"),
            "output_item.added" if item["type"] == "function_call" => {
                check_item(item)?;
                let call = pick(item, &["call_id", "name"]);
                draft.charge_part(&call);
                self.begun_calls.push(call);
            }
            "output_item.done" => {
                check_item(vital(event, "item", Value::is_object)?)?;
                match self.begun_calls.iter().position(|begun| begun["call_id"] == item["call_id"]) {
                    Some(begun) if item["type"] == "function_call" => {
                        self.begun_calls.remove(begun);
                        draft.charge_value(item);
                    }
                    _ => draft.charge_part(item),
                }
                self.items.push(item.clone());
            }
            status @ ("completed" | "incomplete" | "failed") => {
                self.end(status, vital(event, "response", Value::is_object)?, draft)?
            }
            _ if is_slip_for(kind, "response.output_text.delta") => return Err(damaged(event)),
            _ => draft.note_passing(delta),
        }
        Ok(())
    }

    fn whole(&mut self, body: &Value, draft: &mut Draft) -> Result<(), Failure> {
        if body["output"].is_array() { self.end("completed", body, draft) } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>, draft: &mut Draft) -> Result<(), Failure> {
        for item in self.items {
            match string(&item["type"]) {
                "reasoning" if can_be_replayed(&item) => draft.slots.push(replay::reasoning_slot(item)),
                "message" => {
                    let bytes = texts(&item["content"]).map(str::len).sum();
                    draft.slots.push(replay::text_slot(pick(&item, &["id", "phase"]), bytes));
                }
                "function_call" => {
                    self.begun_calls.retain(|begun| begun["call_id"] != item["call_id"]);
                    let unfinished = matches!(string(&item["status"]), "incomplete" | "in_progress");
                    draft.calls.push(raw_call(&item, unfinished));
                    draft.slots.push(replay::call_slot(pick(&item, &["id"])));
                }
                _ => {}
            }
        }
        draft.calls.extend(self.begun_calls.iter().map(|item| raw_call(item, true)));
        Ok(())
    }
}

impl Stream {
    fn end(&mut self, status: &str, response: &Value, draft: &mut Draft) -> Result<(), Failure> {
        Failure::check(response)?;
        let is = |wanted: &str| status == wanted || response["status"] == wanted;
        if is("failed") {
            return draft.stop_for("error");
        }
        // This list is the fuller one on Azure, and empty on some other servers.
        let output = list(&response["output"]);
        if output.len() >= self.items.len() {
            output.iter().try_for_each(check_item)?;
            // Each call comes twice. If the two differ, there is no telling which the model wrote.
            let repeated = Vec::from_iter(output.iter().filter_map(arguments_of));
            if let Some(changed) =
                self.items.iter().filter_map(arguments_of).find(|it| !repeated.contains(it))
            {
                return Err(damaged(&changed));
            }
            for _ in self.items.len()..output.len() {
                draft.charge_part(&Value::Null);
            }
            self.items = output.to_vec();
        }
        for item in &self.items {
            match string(&item["type"]) {
                "message" if !self.showed_text => {
                    for text in texts(&item["content"]) {
                        draft.add_text(text);
                    }
                }
                "reasoning" if !self.showed_reasoning => {
                    for text in texts(&item["summary"]).chain(texts(&item["content"])) {
                        draft.add_reasoning(text);
                    }
                }
                _ => {}
            }
        }
        let usage = &response["usage"];
        let details = &usage["input_tokens_details"];
        draft.usage = Usage {
            input_tokens: count(&usage["input_tokens"]).unwrap_or(0),
            cached_tokens: count(&details["cached_tokens"]).unwrap_or(0),
            cache_write_tokens: count(&details["cache_write_tokens"]).unwrap_or(0),
            output_tokens: count(&usage["output_tokens"]).unwrap_or(0),
            cost_usd: None,
        };
        let refused =
            self.items.iter().flat_map(|item| list(&item["content"])).any(|part| part["type"] == "refusal");
        draft.stop = Some(if refused || response["incomplete_details"]["reason"] == "content_filter" {
            Stop::Refusal
        } else if is("incomplete") {
            Stop::Length
        } else {
            Stop::End
        });
        draft.done = true;
        Ok(())
    }
}

fn check_item(item: &Value) -> Result<(), Failure> {
    if vital_string(item, "type")? == "function_call" {
        vital_string(item, "call_id")?;
        vital_string(item, "name")?;
        vital(item, "arguments", |given| given.is_string() || given.is_object())?;
    }
    Ok(())
}

/// A call's arguments, if they are JSON. A server may space the same ones in two ways.
fn arguments_of(item: &Value) -> Option<Value> {
    let text = (item["type"] == "function_call").then(|| arguments_text(&item["arguments"]))?;
    json::parse(text.as_bytes(), MAX_VALUES).ok().filter(|arguments| !is_empty(arguments))
}

/// With nothing stored on the server, reasoning that is only an id would be refused.
fn can_be_replayed(reasoning: &Value) -> bool {
    !string(&reasoning["encrypted_content"]).is_empty() || !list(&reasoning["content"]).is_empty()
}

fn texts(parts: &Value) -> impl Iterator<Item = &str> {
    list(parts).iter().filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()))
}

fn raw_call(item: &Value, unfinished: bool) -> RawCall {
    let (id, name) = (string(&item["call_id"]).into(), string(&item["name"]).into());
    RawCall { id, name, arguments: arguments_text(&item["arguments"]), unfinished }
}
