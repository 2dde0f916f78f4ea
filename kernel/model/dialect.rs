//! Rewrites a conversation for a server that takes less than its protocol allows, as many chat templates do.
//!
//! Only the request changes. The log keeps what was really said, for the next model.

use std::mem;

use serde_json::{Value, json};

use super::body::is_blank;
use super::fields::{append, pick};
use crate::agent::{Call, Message, Prompt, Reply, Text, UserMessage};

/// Stands between a result and a message of the user's, where the model must speak in between.
const FILLER: &str = "I have read the results.";
pub const PICTURES_FOLLOW: &str = "Pictures from the results above:";
const HOW_TO_CALL: &str = "To use a tool, end your reply with this, and wait for the <tool_response>:\n\
    <tool_call>\n{\"name\": \"TOOL\", \"arguments\": {\"PARAMETER\": \"VALUE\"}}\n</tool_call>\n\nThe tools are:";

#[derive(Clone, Copy, Default)]
pub struct Dialect {
    /// Calls' ids are nine letters or digits.
    short_ids: bool,
    /// A reply has at most one call.
    single_calls: bool,
    /// The server knows no tools, so they, the calls and the results are all text.
    text_tools: bool,
    /// The system prompt is the start of the first message.
    no_system: bool,
    /// A user's message follows only a reply that made no call.
    alternation: bool,
    /// A tool's schema has only the core of JSON Schema, and no object without properties.
    plain_schemas: bool,
    /// Chat: a reply that only calls has `""` for its content, and not `null`.
    pub no_null: bool,
}

impl Dialect {
    pub fn from_json(json: &Value) -> Self {
        let has = |name: &str| json[name] == true;
        Self {
            short_ids: has("short_ids"),
            single_calls: has("single_calls"),
            text_tools: has("text_tools"),
            no_system: has("no_system"),
            alternation: has("alternation"),
            plain_schemas: has("plain_schemas"),
            no_null: has("no_null"),
        }
    }

    pub fn translates(self) -> bool {
        self.short_ids || self.single_calls || self.plain_schemas || self.alternates()
    }

    /// What turns something into a message of the user's has to keep the turns, too.
    fn alternates(self) -> bool {
        self.alternation || self.text_tools || self.no_system
    }

    /// `None` if the server takes the conversation as it is.
    pub fn translate(self, prompt: &Prompt, messages: &[&Message]) -> Option<(Prompt, Vec<Message>)> {
        if !self.translates() {
            return None;
        }
        let mut prompt = prompt.clone();
        let mut messages: Vec<_> = messages.iter().copied().filter(|it| is_sent(it)).cloned().collect();
        if self.plain_schemas {
            prompt.tools.iter_mut().for_each(|tool| tool.schema = plain_parameters(&tool.schema));
        }
        if self.short_ids {
            number_calls(&mut messages);
        }
        if self.single_calls {
            messages = split_replies(messages);
        }
        if self.text_tools {
            spell_out_tools(&mut prompt, &mut messages);
        }
        if self.no_system && !prompt.system.is_empty() {
            messages.insert(0, user(mem::take(&mut prompt.system)));
        }
        if self.alternates() {
            messages = alternate(messages);
        }
        Some((prompt, messages))
    }
}

/// The protocols leave out an empty reply, so it does not part two messages of the user's.
fn is_sent(message: &Message) -> bool {
    !matches!(message, Message::Reply(reply) if reply.calls.is_empty() && is_blank(&reply.text))
}

fn user(text: Text) -> Message {
    Message::User(UserMessage { text, ..UserMessage::default() })
}

fn extend(text: &mut Text, more: &str) {
    *text = Text::new(&if is_blank(text) { more.to_owned() } else { format!("{}\n\n{more}", text.decode()) });
}

fn plain_parameters(schema: &Value) -> Value {
    let none = || json!({ "type": "object", "properties": { "unused": { "type": "string" } } });
    Some(plain(schema)).filter(|plain| plain["type"] == "object").unwrap_or_else(none)
}

/// An object that goes as a string is read back as an object, as any argument is converted to its tool's type.
fn plain(schema: &Value) -> Value {
    let mut simple = pick(schema, &["description", "enum"]);
    let kind = schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or("string");
    simple["type"] = kind.into();
    if let Some(properties) = schema["properties"].as_object().filter(|properties| !properties.is_empty()) {
        simple["type"] = "object".into();
        simple["properties"] = properties.iter().map(|(name, inner)| (name.clone(), plain(inner))).collect();
        if schema["required"].is_array() {
            simple["required"] = schema["required"].clone();
        }
    } else if kind == "object" {
        simple["type"] = "string".into();
        append(&mut simple, "description", " (A JSON object, written as a string.)");
    } else if kind == "array" {
        simple["items"] = plain(&schema["items"]);
    }
    simple
}

/// Results come in the order of their calls, so counting both pairs them.
fn number_calls(messages: &mut [Message]) {
    let (mut calls, mut results) = (0, 0);
    let next = |count: &mut u32| {
        *count += 1;
        format!("c{count:08}")
    };
    for message in messages {
        match message {
            Message::Reply(reply) => reply.calls.iter_mut().for_each(|call| call.id = next(&mut calls)),
            Message::Result(result) => result.id = next(&mut results),
            Message::User(_) => {}
        }
    }
}

/// Each call but a reply's first becomes a reply of its own, just before its result.
fn split_replies(messages: Vec<Message>) -> Vec<Message> {
    let (mut split, mut later) = (Vec::new(), Vec::<Call>::new());
    for mut message in messages {
        match &mut message {
            Message::Reply(reply) if reply.calls.len() > 1 => later = reply.calls.split_off(1),
            Message::Result(result) if later.first().is_some_and(|call| call.id == result.id) => {
                split.push(Message::Reply(Reply { calls: vec![later.remove(0)], ..Reply::default() }));
            }
            _ => {}
        }
        split.push(message);
    }
    split
}

/// In the form that most open models have seen in training.
fn spell_out_tools(prompt: &mut Prompt, messages: &mut [Message]) {
    if !prompt.tools.is_empty() {
        let mut list = HOW_TO_CALL.to_owned();
        for tool in mem::take(&mut prompt.tools) {
            let described =
                json!({ "name": tool.name, "description": tool.description, "parameters": tool.schema });
            list += &format!("\n{described}");
        }
        extend(&mut prompt.system, &list);
    }
    for message in messages {
        match message {
            Message::Reply(reply) => {
                for Call { name, args, .. } in mem::take(&mut reply.calls) {
                    let call = json!({ "name": name, "arguments": args });
                    extend(&mut reply.text, &format!("<tool_call>\n{call}\n</tool_call>"));
                }
            }
            Message::Result(result) => {
                let text = Text::new(&format!("<tool_response>\n{}\n</tool_response>", result.text.decode()));
                *message =
                    Message::User(UserMessage { text, images: mem::take(&mut result.images), source: None });
            }
            Message::User(_) => {}
        }
    }
}

/// Joins the user's messages that stand in a row, and parts them from the results before them.
fn alternate(messages: Vec<Message>) -> Vec<Message> {
    let mut turns = Vec::new();
    let mut add = |message: Message| match (turns.last_mut(), message) {
        (Some(Message::User(earlier)), Message::User(later)) => {
            extend(&mut earlier.text, &later.text.decode());
            earlier.images.extend(later.images);
        }
        (Some(Message::Result(_)), message @ Message::User(_)) => {
            turns.extend([Message::Reply(Reply { text: Text::new(FILLER), ..Reply::default() }), message]);
        }
        (_, message) => turns.push(message),
    };
    // Chat would show a result's pictures in a user's message, which has to wait its turn like any other.
    let mut images = Vec::new();
    let mut messages = messages.into_iter().peekable();
    while let Some(mut message) = messages.next() {
        if let Message::Result(result) = &mut message {
            images.append(&mut result.images);
        }
        add(message);
        if !images.is_empty() && !matches!(messages.peek(), Some(Message::Result(_))) {
            let (text, images) = (Text::new(PICTURES_FOLLOW), mem::take(&mut images));
            add(Message::User(UserMessage { text, images, source: None }));
        }
    }
    turns
}
