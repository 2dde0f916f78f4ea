//! What an embedded agent tells its host.

use std::fmt;

use serde_json::Value;

/// Something that the agent did. Subagents' doings are not reported.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A piece of a reply.
    #[non_exhaustive]
    Text {
        /// The new text.
        text: String,
    },
    /// A piece of the model's reasoning.
    #[non_exhaustive]
    Reasoning {
        /// The new text.
        text: String,
    },
    /// A request failed and will be sent again. The pieces of its reply so far are void.
    #[non_exhaustive]
    Retry {
        /// What went wrong.
        text: String,
    },
    /// A tool call begins.
    #[non_exhaustive]
    Call {
        /// Pairs it with its result.
        id: String,
        /// The tool.
        name: String,
        /// Its arguments.
        args: Value,
    },
    /// A tool call has ended.
    #[non_exhaustive]
    Result {
        /// Pairs it with its call.
        id: String,
        /// What the model is told.
        text: String,
        /// Whether it failed or was refused.
        is_error: bool,
    },
    /// A warning, or what a script printed.
    #[non_exhaustive]
    Notice {
        /// The message.
        text: String,
    },
    /// A request goes to the model.
    #[non_exhaustive]
    Request {
        /// Its name.
        model: String,
    },
    /// A reply is complete.
    #[non_exhaustive]
    Reply {
        /// All of its text.
        text: String,
        /// Tokens sent for it, cached ones included.
        input_tokens: u64,
        /// Tokens received.
        output_tokens: u64,
    },
    /// A running call has more output.
    #[non_exhaustive]
    Progress {
        /// Pairs it with its call.
        id: String,
        /// The new output.
        text: String,
    },
}

impl Event {
    pub(super) fn from_json(event: &Value) -> Option<Self> {
        let (text, id) = (string(&event["text"]), string(&event["id"]));
        Some(match event["type"].as_str()? {
            "text" => Self::Text { text },
            "reasoning" => Self::Reasoning { text },
            "retry" => Self::Retry { text },
            "call" => Self::Call { id, name: string(&event["name"]), args: event["args"].clone() },
            "result" => Self::Result { id, text, is_error: event["is_error"] == true },
            "notice" | "print" => Self::Notice { text },
            "request" => Self::Request { model: string(&event["model"]) },
            "reply" => Self::Reply {
                text,
                input_tokens: tokens(event, "input_tokens"),
                output_tokens: tokens(event, "output_tokens"),
            },
            "progress" => Self::Progress { id, text },
            _ => return None,
        })
    }
}

/// A part of the conversation. Pictures and the model's reasoning are left out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Message {
    /// A prompt, or something else that the model was told.
    #[non_exhaustive]
    User {
        /// What it says.
        text: String,
        /// The script that wrote it, as with a summary or a reminder. A prompt has none.
        source: Option<String>,
    },
    /// The text of a reply. Its calls follow it.
    #[non_exhaustive]
    Assistant {
        /// What it says.
        text: String,
    },
    /// A call that the model made.
    #[non_exhaustive]
    Call {
        /// Pairs it with its result.
        id: String,
        /// The tool.
        name: String,
        /// Its arguments.
        args: Value,
    },
    /// The result of a call.
    #[non_exhaustive]
    Result {
        /// Pairs it with its call.
        id: String,
        /// What the model was told.
        text: String,
        /// Whether it failed or was refused.
        is_error: bool,
    },
}

impl Message {
    pub(super) fn from_json(entry: &Value) -> Self {
        let (text, id) = (string(&entry["text"]), string(&entry["id"]));
        match entry["type"].as_str() {
            Some("reply") => Self::Assistant { text },
            Some("call") => Self::Call { id, name: string(&entry["name"]), args: entry["args"].clone() },
            Some("result") => Self::Result { id, text, is_error: entry["is_error"] == true },
            _ => Self::User { text, source: entry["source"].as_str().map(str::to_owned) },
        }
    }
}

/// How a run ended, when it did not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The model finished.
    Done,
    /// Turns, cost or time ran out, or the run was going nowhere.
    Limit,
    /// The model finished, but a call needed approval and nobody could give it.
    Refused,
    /// It was cancelled.
    Interrupted,
}

/// The end of a run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// How it ended.
    pub status: Status,
    /// The final answer.
    pub text: String,
    /// Why it ended, unless the status is [`Status::Done`].
    pub reason: Option<String>,
    /// What the `resume` setting takes to continue this conversation later.
    pub session_id: String,
    /// Model requests, those of subagents included.
    pub turns: u64,
    /// Tokens sent, cached ones included.
    pub input_tokens: u64,
    /// Tokens that the provider read from its cache.
    pub cached_tokens: u64,
    /// Tokens received.
    pub output_tokens: u64,
    /// `None` when the model's price is unknown.
    pub cost_usd: Option<f64>,
    /// The answer of [`Agent::run_with_schema`](crate::Agent::run_with_schema), if the model finished.
    pub value: Option<Value>,
}

impl Outcome {
    pub(super) fn from_json(outcome: &Value) -> Result<Self, Error> {
        let status = match outcome["status"].as_str() {
            Some("done") => Status::Done,
            Some("limit") => Status::Limit,
            Some("refused") => Status::Refused,
            Some("interrupted") => Status::Interrupted,
            _ if outcome["kind"] == "usage" => return Err(Error::Usage(string(&outcome["error"]))),
            _ => return Err(Error::Failed(string(&outcome["error"]))),
        };
        Ok(Self {
            status,
            text: string(&outcome["text"]),
            reason: outcome["error"].as_str().map(str::to_owned),
            session_id: string(&outcome["session_id"]),
            turns: outcome["turns"].as_u64().unwrap_or_default(),
            input_tokens: tokens(outcome, "input_tokens"),
            cached_tokens: tokens(outcome, "cached_tokens"),
            output_tokens: tokens(outcome, "output_tokens"),
            cost_usd: outcome["usage"]["cost_usd"].as_f64(),
            value: None,
        })
    }
}

/// Why an agent could not be built, or could not finish a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A setting or a script is wrong, or no model is set up. Trying again won't help.
    Usage(String),
    /// The model, the network, the disk or a command failed. The conversation can go on.
    Failed(String),
}

impl Error {
    pub(super) fn internal(error: mlua::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Usage(message) | Self::Failed(message)) = self;
        formatter.write_str(message)
    }
}

impl std::error::Error for Error {}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn tokens(report: &Value, key: &str) -> u64 {
    report["usage"][key].as_u64().unwrap_or_default()
}
