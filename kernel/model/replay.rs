//! The order of a reply's reasoning, text and calls, kept so that it can be sent back as it came.
//!
//! `Reply::replay` is a list of slots: `{"reasoning": item}`, `{"text": fields, "bytes": n}` and
//! `{"call": fields}`. Text and calls are only places, filled from the reply when it is sent back,
//! because scripts may have changed them since.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::body::is_blank;
use crate::agent::{Call, Reply, Text};

pub fn reasoning_slot(item: Value) -> Value {
    json!({ "reasoning": item })
}

pub fn text_slot(fields: Value, bytes: usize) -> Value {
    json!({ "text": fields, "bytes": bytes })
}

pub fn call_slot(fields: Value) -> Value {
    json!({ "call": fields })
}

/// Text and calls come with the protocol's own fields for them, or `null`.
pub enum Part<'a> {
    Reasoning(&'a Value),
    Text(Cow<'a, Text>, &'a Value),
    Call(&'a Call, &'a Value),
}

/// What to send for `reply`. Nothing, if it has neither text nor calls.
pub fn parts<'a>(reply: &'a Reply, replay: Option<&'a Value>) -> Vec<Part<'a>> {
    let slots = replay.and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let mut texts = split_text(&reply.text, slots).into_iter();
    let mut calls = reply.calls.iter();
    let mut parts = Vec::new();
    for slot in slots {
        if let Some(item) = slot.get("reasoning") {
            parts.push(Part::Reasoning(item));
        } else if let Some(fields) = slot.get("text") {
            parts.extend(texts.next().map(|text| Part::Text(text, fields)));
        } else if let Some(fields) = slot.get("call") {
            parts.extend(calls.next().map(|call| Part::Call(call, fields)));
        }
    }
    let first_call = parts.iter().position(|part| matches!(part, Part::Call(..))).unwrap_or(parts.len());
    parts.splice(first_call..first_call, texts.map(|text| Part::Text(text, &Value::Null)));
    parts.extend(calls.map(|call| Part::Call(call, &Value::Null)));
    parts.retain(|part| !matches!(part, Part::Text(text, _) if is_blank(text)));
    // Reasoning that leads to nothing is refused.
    while matches!(parts.last(), Some(Part::Reasoning(_))) {
        parts.pop();
    }
    parts
}

/// The text in its original blocks, or in one if it no longer fits them.
fn split_text<'a>(text: &'a Text, slots: &[Value]) -> Vec<Cow<'a, Text>> {
    let lengths: Vec<_> = slots.iter().filter_map(|slot| slot["bytes"].as_u64()).collect();
    if lengths.len() > 1 {
        let whole = text.decode();
        let mut rest = whole.as_str();
        let blocks = lengths.iter().map(|length| {
            let block;
            (block, rest) = rest.split_at_checked(*length as usize)?;
            Some(Cow::Owned(Text::new(block)))
        });
        if let Some(blocks) = blocks.collect::<Option<_>>()
            && rest.is_empty()
        {
            return blocks;
        }
    }
    vec![Cow::Borrowed(text)]
}
