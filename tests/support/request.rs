//! A request as the server saw it, readable in the same way whatever its protocol.

use serde_json::{Value, json};
use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
}

impl Api {
    pub const ALL: [Api; 3] = [Api::Chat, Api::Responses, Api::Messages];

    /// The value for `--api`.
    pub fn name(self) -> &'static str {
        match self {
            Api::Chat => "chat",
            Api::Responses => "responses",
            Api::Messages => "messages",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query, if any.
    pub path: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub bytes: Vec<u8>,
    /// Null if the body is not JSON.
    pub body: Value,
    /// How many model requests came before this one.
    pub index: usize,
    /// When its last byte arrived.
    pub arrived: Instant,
}

/// One message. Each tool result is a message of its own, with the role `tool`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub role: String,
    pub text: String,
    pub reasoning: Option<String>,
    pub calls: Vec<Call>,
    pub call_id: String,
    /// Only the Messages protocol has this flag.
    pub is_error: bool,
    pub images: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// Null if they are not valid JSON in the protocol's form.
    pub args: Value,
}

impl Request {
    /// None unless this is a model request.
    pub fn api(&self) -> Option<Api> {
        let endings =
            [("/chat/completions", Api::Chat), ("/responses", Api::Responses), ("/messages", Api::Messages)];
        let found = endings.iter().find(|(ending, _)| self.route().ends_with(ending));
        found.filter(|_| self.method == "POST").map(|(_, api)| *api)
    }

    /// The path without its query.
    pub fn route(&self) -> &str {
        self.path.split('?').next().unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The size by which this server fills its window and reports usage.
    pub fn tokens(&self) -> usize {
        self.size().div_ceil(4)
    }

    /// The whole body, to check that something is nowhere in it.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    pub fn model(&self) -> &str {
        string(&self.body["model"])
    }

    pub fn system(&self) -> String {
        let leading = self.items().iter().take_while(|item| is_system(item)).map(|item| &item["content"]);
        [&self.body["system"], &self.body["instructions"]].into_iter().chain(leading).map(text_of).collect()
    }

    /// The names of the declared tools, in order.
    pub fn tools(&self) -> Vec<String> {
        self.declarations().map(|tool| string(&tool["name"]).to_owned()).collect()
    }

    /// A declared tool as `{name, description, schema}`, or null.
    pub fn tool(&self, name: &str) -> Value {
        self.declarations().find(|tool| tool["name"] == name).map_or(Value::Null, |tool| {
            let schema = tool.get("input_schema").unwrap_or(&tool["parameters"]);
            json!({"name": name, "description": tool["description"], "schema": schema})
        })
    }

    /// The conversation, without the system prompt.
    pub fn messages(&self) -> Vec<Message> {
        let mut messages = Vec::new();
        for item in self.items().iter().skip_while(|item| is_system(item)) {
            match self.api() {
                Some(Api::Responses) => read_responses_item(item, &mut messages),
                Some(Api::Messages) => read_blocks(item, &mut messages),
                _ => messages.push(read_chat_message(item)),
            }
        }
        messages
    }

    /// The text of every message with this role.
    pub fn texts(&self, role: &str) -> Vec<String> {
        self.messages()
            .into_iter()
            .filter(|message| message.role == role)
            .map(|message| message.text)
            .collect()
    }

    pub fn results(&self) -> Vec<String> {
        self.texts("tool")
    }

    #[track_caller]
    pub fn last_result(&self) -> String {
        self.results().pop().expect("the request holds no tool result")
    }

    #[track_caller]
    pub fn last_user(&self) -> String {
        self.texts("user").pop().expect("the request holds no user message")
    }

    pub fn pictures(&self) -> usize {
        self.messages().iter().map(|message| message.images).sum()
    }

    pub fn thoughts(&self) -> Vec<String> {
        self.messages().into_iter().filter_map(|message| message.reasoning).collect()
    }

    /// Whether all of `earlier` is the start of this request, key order included. Cache markers may move.
    pub fn extends(&self, earlier: &Request) -> bool {
        let (new, old) = (self.prefix(), earlier.prefix());
        new.len() >= old.len() && new.iter().zip(&old).all(|(new, old)| *new.to_string() == *old.to_string())
    }

    /// What a cache or a signature depends on, in order: tools and system, then each item or block.
    pub(super) fn prefix(&self) -> Vec<Value> {
        let body = &self.body;
        let mut parts = vec![json!([body["tools"], blocks(&body["system"]), body["instructions"]])];
        for item in self.items() {
            if self.api() == Some(Api::Messages) {
                parts.extend(blocks(&item["content"]).into_iter().map(|block| json!([item["role"], block])));
            } else {
                parts.push(item.clone());
            }
        }
        parts.iter_mut().for_each(remove_cache_markers);
        parts
    }

    pub(super) fn items(&self) -> &[Value] {
        list(&self.body[if self.api() == Some(Api::Responses) { "input" } else { "messages" }])
    }

    pub(super) fn declarations(&self) -> impl Iterator<Item = &Value> {
        list(&self.body["tools"]).iter().map(|tool| tool.get("function").unwrap_or(tool))
    }
}

fn read_chat_message(item: &Value) -> Message {
    let calls = list(&item["tool_calls"]).iter().map(|call| read_call(&call["id"], &call["function"]));
    Message {
        reasoning: item["reasoning_content"].as_str().or(item["reasoning"].as_str()).map(Into::into),
        calls: calls.collect(),
        call_id: string(&item["tool_call_id"]).into(),
        ..message(string(&item["role"]), &item["content"])
    }
}

fn read_responses_item(item: &Value, messages: &mut Vec<Message>) {
    match string(&item["type"]) {
        "reasoning" => assistant(messages).reasoning = Some(text_of(&item["summary"])),
        "function_call" => assistant(messages).calls.push(read_call(&item["call_id"], item)),
        "function_call_output" => messages
            .push(Message { call_id: string(&item["call_id"]).into(), ..message("tool", &item["output"]) }),
        _ if item["role"] == "assistant" => assistant(messages).text += &text_of(&item["content"]),
        _ if item["role"].is_string() => messages.push(message(string(&item["role"]), &item["content"])),
        _ => {}
    }
}

fn read_blocks(item: &Value, messages: &mut Vec<Message>) {
    for block in blocks(&item["content"]) {
        match string(&block["type"]) {
            "thinking" | "redacted_thinking" => {
                assistant(messages).reasoning = Some(string(&block["thinking"]).into())
            }
            "tool_use" => assistant(messages).calls.push(Call {
                id: string(&block["id"]).into(),
                name: string(&block["name"]).into(),
                args: block["input"].clone(),
            }),
            "tool_result" => messages.push(Message {
                call_id: string(&block["tool_use_id"]).into(),
                is_error: block["is_error"] == true,
                ..message("tool", &block["content"])
            }),
            _ if item["role"] == "assistant" => assistant(messages).text += string(&block["text"]),
            // A picture belongs with the words before it. Text blocks stay apart, as merged messages were.
            "image" if messages.last().is_some_and(|last| last.role == "user") => {
                messages.last_mut().unwrap().images += 1
            }
            _ => messages.push(message(string(&item["role"]), &json!([block]))),
        }
    }
}

fn read_call(id: &Value, function: &Value) -> Call {
    let args = serde_json::from_str(string(&function["arguments"])).unwrap_or_default();
    Call { id: string(id).into(), name: string(&function["name"]).into(), args }
}

fn message(role: &str, content: &Value) -> Message {
    let images = list(content).iter().filter(|part| string(&part["type"]).contains("image")).count();
    Message { role: role.into(), text: text_of(content), images, ..Message::default() }
}

/// The assistant message under way, started if the last one is someone else's.
fn assistant(messages: &mut Vec<Message>) -> &mut Message {
    if messages.last().is_none_or(|last| last.role != "assistant") {
        messages.push(message("assistant", &Value::Null));
    }
    messages.last_mut().unwrap()
}

fn is_system(item: &Value) -> bool {
    item["role"] == "system" || item["role"] == "developer"
}

fn remove_cache_markers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_cache_markers),
        Value::Object(fields) => {
            fields.shift_remove("cache_control");
            fields.values_mut().for_each(remove_cache_markers);
        }
        _ => {}
    }
}

pub(super) fn blocks(content: &Value) -> Vec<Value> {
    content
        .as_str()
        .map_or_else(|| list(content).to_vec(), |text| vec![json!({"type": "text", "text": text})])
}

pub(super) fn text_of(content: &Value) -> String {
    content
        .as_str()
        .map_or_else(|| list(content).iter().map(|part| string(&part["text"])).collect(), Into::into)
}

pub(super) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
