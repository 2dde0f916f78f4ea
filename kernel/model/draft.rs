//! A reply while it arrives, in terms common to the three protocols.

use std::fmt::Display;
use std::mem;

use serde_json::{Map, Value};

use super::think::ThinkSplitter;
use super::{Failure, FailureKind};
use crate::agent::{Call, Reply, Stop, Text, Usage, json};
use crate::os::memory;

/// For one event, and for all that a reply holds.
pub const MAX_BYTES: usize = 8 << 20;
/// Calls and blocks of one reply.
const MAX_PARTS: usize = 1024;
/// For one event, for the blocks of one reply, and for the arguments of its calls.
pub const MAX_VALUES: usize = 100_000;
/// While a reply is finished and handed to Lua, it is held about this many more times.
const COPIES: usize = 4;

pub fn too_large() -> Failure {
    over_limit(format!("over the limit of {} MiB", MAX_BYTES >> 20))
}

/// Asking again would bring the same.
pub fn over_limit(limit: impl Display) -> Failure {
    Failure::new(FailureKind::Invalid, format!("the server's reply is {limit}"))
}

fn require_room(measure: impl FnOnce() -> usize) -> Result<(), Failure> {
    memory::require_measured(measure).map_err(|error| over_limit(format!("too large: {error}")))
}

/// For a buffer, which grows by doubling.
pub fn require_room_to_extend(buffer: &Vec<u8>, more: &[u8]) -> Result<(), Failure> {
    let length = buffer.len() + more.len();
    require_room(|| if length > buffer.capacity() { 2 * length } else { 0 })
}

/// For the value of some JSON text, and what a protocol copies out of that.
pub fn require_room_to_parse(text: &[u8]) -> Result<(), Failure> {
    require_room(|| 2 * (parsed_size(text) + text.len()))
}

/// Nothing for text that is past a limit, and so will not be parsed.
fn parsed_size(text: &[u8]) -> usize {
    let mut brackets = json::Brackets::default();
    brackets.follow(text);
    brackets.check(MAX_VALUES).map_or(0, |()| text.len() + brackets.value_bytes())
}

/// A piece of the reply, for showing as it comes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delta {
    Text(String),
    Reasoning(String),
}

#[derive(Default)]
pub struct RawCall {
    pub id: String,
    pub name: String,
    pub arguments: String,
    /// The server never said that it was whole.
    pub unfinished: bool,
}

#[derive(Default)]
pub struct Draft {
    pub calls: Vec<RawCall>,
    /// See `replay`.
    pub slots: Vec<Value>,
    pub usage: Usage,
    /// Set when the server says that the reply is over. Without it there is no reply.
    pub stop: Option<Stop>,
    /// The usage came with that or after it, so the reply lacks nothing.
    pub has_last_usage: bool,
    /// Nothing more will come, not even usage.
    pub done: bool,
    text: String,
    reasoning: String,
    think: ThinkSplitter,
    deltas: Vec<Delta>,
    bytes: usize,
    /// Of pieces that are not kept, because a later event repeats them.
    passing_bytes: usize,
    parts: usize,
    values: usize,
    /// How large it may grow before room is asked for again.
    checked_bytes: usize,
}

impl Draft {
    pub fn add_text(&mut self, text: &str) {
        self.bytes += text.len();
        self.think.push(text, &mut self.deltas);
    }

    pub fn add_reasoning(&mut self, text: &str) {
        self.bytes += text.len();
        self.deltas.push(Delta::Reasoning(text.into()));
    }

    /// Counts what a protocol holds on to towards the limits.
    pub fn charge(&mut self, bytes: usize) {
        self.bytes += bytes;
    }

    pub fn charge_value(&mut self, value: &Value) {
        self.bytes += value.to_string().len();
        self.values += count_values(value);
    }

    pub fn charge_part(&mut self, part: &Value) {
        self.parts += 1;
        self.charge_value(part);
    }

    pub fn note_passing(&mut self, piece: &str) {
        self.passing_bytes += piece.len();
    }

    /// Grows whenever an event brings the reply nearer to its end.
    pub fn progress(&self) -> usize {
        let marks = [self.stop.is_some(), self.has_last_usage, self.done];
        self.bytes + self.passing_bytes + marks.into_iter().filter(|mark| *mark).count()
    }

    pub fn has_parts(&self) -> bool {
        self.parts > 0
    }

    pub fn check_size(&mut self) -> Result<(), Failure> {
        if self.bytes > self.checked_bytes {
            self.checked_bytes = self.bytes + self.bytes / 8;
            require_room(|| COPIES * self.bytes)?;
        }
        if self.bytes > MAX_BYTES {
            Err(too_large())
        } else if self.parts > MAX_PARTS {
            Err(over_limit(format!("over the limit of {MAX_PARTS} calls and blocks")))
        } else if self.values > MAX_VALUES {
            Err(over_limit(json::Error::TooManyValues(MAX_VALUES)))
        } else {
            Ok(())
        }
    }

    /// Takes in a stop reason of any of the protocols.
    pub fn stop_for(&mut self, reason: &str) -> Result<(), Failure> {
        let failure = |kind| Err(Failure::new(kind, format!("the server ended the reply with {reason:?}")));
        let stop = match reason.to_ascii_lowercase().as_str() {
            "model_context_window_exceeded" if self.bytes == 0 => return failure(FailureKind::Overflow),
            "abort" | "insufficient_system_resource" => return failure(FailureKind::Transient),
            other if other.ends_with("error") || other.ends_with("failed") => {
                return failure(FailureKind::Transient);
            }
            "length" | "max_tokens" | "pause_turn" | "model_context_window_exceeded" => Stop::Length,
            "content_filter" | "refusal" | "sensitive" => Stop::Refusal,
            _ => Stop::End,
        };
        // Some servers follow the true reason with a plain "stop".
        if self.stop.is_none_or(|known| known == Stop::End) {
            self.stop = Some(stop);
        }
        Ok(())
    }

    pub fn take_deltas(&mut self) -> Vec<Delta> {
        if self.stop.is_some() {
            self.think.flush(&mut self.deltas);
        }
        self.deltas.retain(|delta| {
            let (whole, piece) = match delta {
                Delta::Text(piece) => (&mut self.text, piece),
                Delta::Reasoning(piece) => (&mut self.reasoning, piece),
            };
            whole.push_str(piece);
            !piece.is_empty()
        });
        mem::take(&mut self.deltas)
    }

    pub fn into_reply(mut self, stop: Stop, origin: String) -> Result<Reply, Failure> {
        self.take_deltas();
        // Slots that hold only places say nothing that the reply does not.
        let holds_something = |slot: &Value| {
            ["reasoning", "text", "call"]
                .iter()
                .any(|kind| slot[kind].as_object().is_some_and(|it| !it.is_empty()))
        };
        let (mut calls, mut values, mut kept_bytes) = (Vec::new(), 0, 0);
        for raw in self.calls {
            let mut size = 0;
            require_room(|| {
                size = parsed_size(raw.arguments.as_bytes());
                size + 2 * raw.arguments.len()
            })?;
            let call = raw.parse(stop, &mut values);
            kept_bytes += if call.args.is_empty() { 0 } else { size };
            calls.push(call);
        }
        let text_bytes = || json::literal_size(&self.text) + json::literal_size(&self.reasoning);
        require_room(|| 2 * kept_bytes + COPIES * text_bytes())?;
        Ok(Reply {
            text: Text::new(&self.text),
            reasoning: Text::new(&self.reasoning),
            calls,
            stop,
            usage: self.usage,
            origin,
            replay: self.slots.iter().any(holds_something).then_some(Value::Array(self.slots)),
        })
    }
}

const CUT_OFF: &str =
    "The call was cut off, so it did not run. Send it again, in smaller parts if it is long.";

impl RawCall {
    fn parse(self, stop: Stop, values: &mut usize) -> Call {
        let (args, fault) = match parse_arguments(&self.arguments, values) {
            Ok(args) => (args, None),
            Err(fault) => (Map::new(), Some(fault)),
        };
        let error = match stop {
            Stop::Refusal => Some("The provider stopped this reply, so the call did not run.".into()),
            _ if stop == Stop::Length || self.unfinished => Some(CUT_OFF.into()),
            _ => fault,
        };
        // A nameless call could not be sent back.
        let name = if self.name.is_empty() { "unnamed".into() } else { self.name };
        Call { id: self.id, name, args, error, ..Call::default() }
    }
}

/// `values` counts for all the calls of a reply. The error is a message for the model.
fn parse_arguments(text: &str, values: &mut usize) -> Result<Map<String, Value>, String> {
    if text.trim().is_empty() {
        return Ok(Map::new());
    }
    let parsed = match json::parse(text.trim().as_bytes(), MAX_VALUES) {
        // Small models sometimes encode them twice.
        Ok(Value::String(inner)) => json::parse(inner.as_bytes(), MAX_VALUES),
        parsed => parsed,
    };
    *values += parsed.as_ref().map_or(0, count_values);
    let fault = match parsed {
        Ok(_) if *values > MAX_VALUES => json::Error::TooManyValues(MAX_VALUES).to_string(),
        Ok(Value::Object(args)) => return Ok(args),
        Ok(Value::Null) => return Ok(Map::new()),
        Ok(_) => "not a valid JSON object".into(),
        Err(json::Error::Syntax(error)) if error.is_eof() => return Err(CUT_OFF.into()),
        Err(json::Error::Syntax(error)) => format!("not a valid JSON object ({error})"),
        Err(limit) => limit.to_string(),
    };
    Err(format!("The arguments are {fault}, so the call did not run."))
}

fn count_values(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count_values).sum(),
        Value::Object(fields) => fields.values().map(count_values).sum(),
        _ => 0,
    }
}
