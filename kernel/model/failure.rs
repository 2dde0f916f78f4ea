//! What went wrong with a request.
//!
//! An error that the server reports is only quoted here. What it means differs by server, so a script judges that.

use serde_json::{Value, json};

use super::draft::MAX_VALUES;
use super::fields::string;
use super::sse::is_keep_alive;
use crate::agent::{clip, json};

/// How much of the server's words a message keeps.
const MAX_QUOTED: usize = 2000;
/// How much of an error's body a script is given.
pub const MAX_BODY: usize = 16 << 10;
/// How much of a bad answer an error quotes.
const SAMPLE_BYTES: usize = 300;

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    /// The server's own words, where it gave any.
    pub message: String,
    /// The `status`, `code` and `body` of an error that the server reported.
    pub server_error: Option<Box<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The same request may succeed later.
    Transient,
    /// The prompt does not fit the model's window.
    Overflow,
    /// Anything else.
    Invalid,
}

impl Failure {
    pub fn new(kind: FailureKind, message: String) -> Self {
        Self { kind, message, server_error: None }
    }

    /// Reads a response whose status was not 2xx.
    pub fn from_response(status: u16, location: Option<&str>, body: &str) -> Self {
        let body = body.trim_start_matches('\u{feff}');
        let json = serde_json::from_str(body).unwrap_or(Value::Null);
        let mut failure = Self::read(Some(status), json.get(0).unwrap_or(&json), body);
        failure.message = match (location.map(str::trim), failure.message.as_str()) {
            (Some(location), _) => {
                format!("the server redirects to {location}; change the base URL (HTTP {status})")
            }
            (None, "") => format!("HTTP {status}"),
            (None, words) => format!("{words} (HTTP {status})"),
        };
        failure
    }

    /// Fails if an event or a body that came under HTTP 200 is an error after all.
    pub(super) fn check(event: &Value) -> Result<(), Self> {
        error_in(event).map_or(Ok(()), |error| Err(Self::in_stream(error, &error.to_string())))
    }

    /// An event that can't be read. To skip it could drop a piece of the reply unnoticed.
    pub(super) fn damaged(sample: &str) -> Self {
        let sample = clip(sample.trim(), SAMPLE_BYTES);
        Self::new(FailureKind::Transient, format!("the server sent a damaged event: {sample}"))
    }

    /// What a stream gives as an error, in JSON or in plain words.
    pub(super) fn reported(text: &str) -> Self {
        let json = json::parse(text.as_bytes(), MAX_VALUES).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        Self::check(json).err().unwrap_or_else(|| Self::in_stream(json, text))
    }

    /// Text in a stream that is no event: the server's error, or what is left of an event.
    pub(super) fn out_of_place(text: &str) -> Self {
        let text = text.trim();
        let json = json::parse(text.as_bytes(), MAX_VALUES).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        if text.starts_with('<') {
            // A page's markup would mislead the script that judges errors by their words.
            Self::new(FailureKind::Transient, Self::reported(text).message)
        } else if error_in(json).is_some() || is_bare_message(json) || !text.contains(['{', '}', '[']) {
            Self::reported(text)
        } else {
            Self::damaged(text)
        }
    }

    /// A body that holds no reply and no error.
    pub(super) fn not_a_reply(body: &str) -> Self {
        if ["\"choices\":", "\"delta\":", "\ndata:"].iter().any(|sign| body.contains(sign)) {
            return Self::damaged(body);
        }
        let sample = clip(body.trim(), SAMPLE_BYTES).replace('\n', " ");
        let message = format!("the answer is not a model's reply; check the base URL and api: {sample}");
        Self::new(FailureKind::Invalid, message)
    }

    fn in_stream(error: &Value, raw: &str) -> Self {
        let status = error["code"].as_u64().filter(|code| (400..600).contains(code));
        let mut failure = Self::read(status.map(|status| status as u16), error, raw);
        if failure.message.is_empty() {
            failure.message = "the server reported an error, and gave no reason".into();
        }
        failure
    }

    fn read(status: Option<u16>, json: &Value, raw: &str) -> Self {
        let error = json.get("error").or(json.get("base_resp")).unwrap_or(json);
        let places = [&error["message"], error, &json["message"], &json["detail"], &error["status_msg"]];
        let words = places.into_iter().find_map(Value::as_str).unwrap_or(raw);
        let upstream = string(&error["metadata"]["raw"]);
        let words =
            clip(words, MAX_QUOTED).split_whitespace().chain(clip(upstream, MAX_QUOTED).split_whitespace());
        let code = error.get("code").or(error.get("status_code")).map(Value::to_string).unwrap_or_default();
        let mut facts = json!({ "code": code.trim_matches('"'), "body": clip(raw, MAX_BODY) });
        if let Some(status) = status {
            facts["status"] = status.into();
        }
        let message = Vec::from_iter(words).join(" ");
        Self { kind: FailureKind::Invalid, message, server_error: Some(facts.into()) }
    }

    /// As a reply that is an error.
    pub fn into_json(self) -> Value {
        let kind = match self.kind {
            FailureKind::Transient => "transient",
            FailureKind::Overflow => "overflow",
            FailureKind::Invalid => "invalid",
        };
        let mut json = json!({ "is_error": true, "kind": kind, "text": self.message });
        if let Some(facts) = self.server_error {
            json["server_error"] = *facts;
        }
        json
    }
}

/// Gateways and web frameworks report an error as `{"message": …}` or `{"detail": …}`.
pub fn is_bare_message(event: &Value) -> bool {
    event["type"].is_null()
        && event["choices"].is_null()
        && ["message", "detail"].iter().any(|key| !is_keep_alive(string(&event[key])))
}

/// The part of an event that describes an error, wherever this server puts it.
fn error_in(event: &Value) -> Option<&Value> {
    for error in [&event["error"], &event["choices"][0]["error"]] {
        if error.as_object().is_some_and(|fields| !fields.is_empty()) || !string(error).is_empty() {
            return Some(error);
        }
    }
    let kind = string(&event["type"]);
    let names_error = kind == "error" || kind.ends_with("error") && event["message"].is_string();
    if names_error || event["object"] == "error" || event["error"] == true {
        return Some(event);
    }
    let status = &event["base_resp"];
    if status["status_code"].as_u64().is_some_and(|code| code > 0) { Some(status) } else { None }
}
