//! What a conversation is made of, in terms that belong to no wire protocol.

use std::sync::OnceLock;

use serde_json::{Map, Value};

use super::{Text, json};

/// What precedes the messages in every request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    pub system: Text,
    pub tools: Vec<ToolSpec>,
}

/// A tool as the model sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    User(UserMessage),
    Reply(Reply),
    Result(ToolResult),
}

impl Message {
    /// About how much memory its content takes.
    pub fn size(&self) -> usize {
        let (text, images) = match self {
            Self::User(user) => (&user.text, &user.images),
            Self::Result(result) => (&result.text, &result.images),
            Self::Reply(reply) => {
                let args = reply.calls.iter().flat_map(|call| call.args.values());
                let values: usize = args.chain(&reply.replay).map(json::size).sum();
                return reply.text.json().len() + reply.reasoning.json().len() + values;
            }
        };
        text.json().len() + images.iter().map(|image| image.data.json().len()).sum::<usize>()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct UserMessage {
    pub text: Text,
    pub images: Vec<Image>,
    /// Who wrote it, when that was not the user: a script, or a summary.
    pub source: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub media_type: String,
    /// Base64.
    pub data: Text,
}

/// One whole answer of the model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub text: Text,
    /// The readable part of the model's reasoning.
    pub reasoning: Text,
    pub calls: Vec<Call>,
    pub stop: Stop,
    pub usage: Usage,
    /// The protocol, provider and model that wrote it. Reasoning goes back only there.
    pub origin: String,
    /// What the protocol needs to send the reasoning back, such as signatures. It is opaque outside
    /// `model`, and is dropped with `reasoning` when anything before this reply changes.
    pub replay: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub id: String,
    pub name: String,
    pub args: Map<String, Value>,
    /// Why the call must not run: it was cut off, or its arguments were not a JSON object.
    pub error: Option<String>,
    /// `args` as JSON inside a JSON string, once a request has needed that. Every later one shares it.
    pub quoted_args: OnceLock<Text>,
}

/// Why the model stopped writing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stop {
    /// It said all it meant to, with or without calls.
    #[default]
    End,
    /// The output limit or the provider cut it short.
    Length,
    /// It declined, or a content filter stepped in.
    Refusal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// The whole prompt, cached tokens included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
    /// `None` when the price is unknown.
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolResult {
    /// The id of the call that this answers.
    pub id: String,
    pub name: String,
    pub text: Text,
    pub is_error: bool,
    pub images: Vec<Image>,
}
