//! The log's entries, and their JSON form. `docs/sessions.md` is the format's specification.

use serde_json::{Map, Value, json};

use super::{Call, Image, Message, Prompt, Reply, Stop, Text, ToolResult, ToolSpec, Usage, UserMessage};

pub const FORMAT_VERSION: u64 = 1;

/// How the lines begin that hold a whole history, so that a reader may start at the last of them.
pub const SNAPSHOT_MARKS: [&str; 2] = [r#"{"type":"compaction""#, r#"{"type":"rewind""#];

/// What one line of the log means for the history.
#[derive(Debug)]
pub enum Entry {
    Prompt(Prompt),
    Message(Message),
    /// Tokens spent outside the conversation: on a summary, or by a subagent.
    Usage(Usage),
    State {
        key: String,
        value: Value,
    },
    Mask(Vec<Mask>),
    /// A compaction or a rewind: the whole history from here on.
    Snapshot(Value),
    /// The header, or a script's record. Neither changes the history.
    Note,
}

/// A new text for an earlier message.
#[derive(Debug)]
pub struct Mask {
    pub seq: u64,
    pub text: Text,
    /// A reply's calls lose their arguments too.
    pub drops_args: bool,
}

impl Entry {
    pub fn from_json(json: &Value) -> Result<Self, String> {
        Ok(match string(json, "type")? {
            "prompt" => Self::Prompt(Prompt::from_json(json)?),
            "user" | "reply" | "result" => Self::Message(Message::from_json(json)?),
            "usage" => Self::Usage(Usage::from_json(&json["usage"])),
            "state" => Self::State { key: string(json, "key")?.to_owned(), value: json["value"].clone() },
            "mask" => Self::Mask(list(json, "messages", |masked| {
                let seq = masked["seq"].as_u64().ok_or("\"seq\" must be a whole number")?;
                Ok(Mask {
                    seq,
                    text: Text::new(string(masked, "text")?),
                    drops_args: masked["drops_args"] == true,
                })
            })?),
            "compaction" | "rewind" if json["snapshot"].is_object() => {
                Self::Snapshot(json["snapshot"].clone())
            }
            "compaction" | "rewind" => return Err("\"snapshot\" must be an object".into()),
            "session" | "note" => Self::Note,
            other => return Err(format!("unknown entry type \"{other}\"")),
        })
    }
}

impl Prompt {
    pub fn from_json(json: &Value) -> Result<Self, String> {
        let tools = list(json, "tools", |tool| {
            Ok(ToolSpec {
                name: string(tool, "name")?.to_owned(),
                description: string(tool, "description")?.to_owned(),
                schema: tool["schema"].clone(),
            })
        })?;
        Ok(Self { system: Text::new(string(json, "system")?), tools })
    }

    pub fn to_json(&self) -> Value {
        let tools: Vec<_> = self.tools.iter().map(ToolSpec::to_json).collect();
        json!({ "type": "prompt", "system": self.system.decode(), "tools": tools })
    }
}

impl ToolSpec {
    pub fn to_json(&self) -> Value {
        json!({ "name": self.name, "description": self.description, "schema": self.schema })
    }
}

impl Message {
    pub fn from_json(json: &Value) -> Result<Self, String> {
        Ok(match string(json, "type")? {
            "user" => Self::User(UserMessage {
                text: Text::new(string(json, "text")?),
                images: list(json, "images", Image::from_json)?,
                source: json["source"].as_str().map(str::to_owned),
            }),
            "reply" => Self::Reply(Reply::from_json(json)?),
            "result" => Self::Result(ToolResult {
                id: string(json, "id")?.to_owned(),
                name: string(json, "name")?.to_owned(),
                text: Text::new(string(json, "text")?),
                is_error: json["is_error"] == true,
                images: list(json, "images", Image::from_json)?,
            }),
            other => return Err(format!("a message is a user, reply or result entry, not \"{other}\"")),
        })
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::User(user) => without_blanks(json!({
                "type": "user",
                "text": user.text.decode(),
                "images": Image::list_to_json(&user.images),
                "source": user.source,
            })),
            Self::Reply(reply) => reply.to_json(),
            Self::Result(result) => without_blanks(json!({
                "type": "result",
                "id": result.id,
                "name": result.name,
                "text": result.text.decode(),
                "is_error": result.is_error,
                "images": Image::list_to_json(&result.images),
            })),
        }
    }
}

impl Reply {
    fn from_json(json: &Value) -> Result<Self, String> {
        let optional = |key: &str| json[key].as_str().unwrap_or_default();
        Ok(Self {
            text: Text::new(optional("text")),
            reasoning: Text::new(optional("reasoning")),
            calls: list(json, "calls", Call::from_json)?,
            stop: match optional("stop") {
                "length" => Stop::Length,
                "refusal" => Stop::Refusal,
                _ => Stop::End,
            },
            usage: Usage::from_json(&json["usage"]),
            origin: optional("origin").to_owned(),
            replay: Some(json["replay"].clone()).filter(|replay| !replay.is_null()),
        })
    }

    pub fn to_json(&self) -> Value {
        let stop = match self.stop {
            Stop::End => "end",
            Stop::Length => "length",
            Stop::Refusal => "refusal",
        };
        without_blanks(json!({
            "type": "reply",
            "text": self.text.decode(),
            "reasoning": (!self.reasoning.is_empty()).then(|| self.reasoning.decode()),
            "calls": self.calls.iter().map(Call::to_json).collect::<Vec<_>>(),
            "stop": stop,
            "usage": self.usage.to_json(),
            "origin": self.origin,
            "replay": self.replay,
        }))
    }
}

impl Call {
    fn from_json(json: &Value) -> Result<Self, String> {
        let args = match &json["args"] {
            Value::Object(args) => args.clone(),
            Value::Null => Map::new(),
            _ => return Err("a call's \"args\" must be an object".into()),
        };
        Ok(Self {
            id: json["id"].as_str().unwrap_or_default().to_owned(),
            name: string(json, "name")?.to_owned(),
            args,
            error: json["error"].as_str().map(str::to_owned),
            ..Self::default()
        })
    }

    pub fn to_json(&self) -> Value {
        without_blanks(json!({ "id": self.id, "name": self.name, "args": self.args, "error": self.error }))
    }
}

impl Image {
    fn from_json(json: &Value) -> Result<Self, String> {
        Ok(Self {
            media_type: string(json, "media_type")?.to_owned(),
            data: Text::new(string(json, "data")?),
        })
    }

    pub fn to_json(&self) -> Value {
        json!({ "media_type": self.media_type, "data": self.data.decode() })
    }

    /// Null for no images.
    pub fn list_to_json(images: &[Self]) -> Value {
        if images.is_empty() { Value::Null } else { images.iter().map(Self::to_json).collect() }
    }
}

impl Usage {
    pub fn from_json(json: &Value) -> Self {
        let count = |key: &str| json[key].as_f64().unwrap_or_default() as u64;
        Self {
            input_tokens: count("input_tokens"),
            cached_tokens: count("cached_tokens"),
            cache_write_tokens: count("cache_write_tokens"),
            output_tokens: count("output_tokens"),
            cost_usd: json["cost_usd"].as_f64(),
        }
    }

    pub fn to_json(self) -> Value {
        without_blanks(json!({
            "input_tokens": self.input_tokens,
            "cached_tokens": self.cached_tokens,
            "cache_write_tokens": self.cache_write_tokens,
            "output_tokens": self.output_tokens,
            "cost_usd": self.cost_usd,
        }))
    }
}

fn string<'a>(json: &'a Value, key: &str) -> Result<&'a str, String> {
    json[key].as_str().ok_or_else(|| format!("\"{key}\" must be a string"))
}

/// Reads an optional list. An empty object counts as one, since that is what a Lua script's `{}` becomes.
pub(super) fn list<T>(
    json: &Value,
    key: &str,
    read: impl Fn(&Value) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    match &json[key] {
        Value::Array(items) => items.iter().map(read).collect(),
        Value::Object(fields) if fields.is_empty() => Ok(Vec::new()),
        Value::Null => Ok(Vec::new()),
        _ => Err(format!("\"{key}\" must be a list")),
    }
}

/// Leaves out nulls and `false`, which scripts then see as nil.
fn without_blanks(mut json: Value) -> Value {
    if let Some(fields) = json.as_object_mut() {
        fields.retain(|_, value| !matches!(value, Value::Null | Value::Bool(false)));
    }
    json
}
