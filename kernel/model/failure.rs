//! What went wrong with a request.
//!
//! An error that the server reports is only quoted here. What it means differs by server, so a script judges that.

use serde_json::{Value, json};

use super::fields::string;
use crate::agent::clip;

/// How much of the server's words a message keeps.
const MAX_QUOTED: usize = 2000;
/// How much of an error's body a script is given.
const MAX_BODY: usize = 16 << 10;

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
        let Some(error) = error_in(event) else { return Ok(()) };
        let status = error["code"].as_u64().filter(|code| (400..600).contains(code));
        Err(Self::read(status.map(|status| status as u16), error, &error.to_string()))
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

/// The part of an event that describes an error, wherever this server puts it.
fn error_in(event: &Value) -> Option<&Value> {
    for error in [&event["error"], &event["choices"][0]["error"]] {
        if error.as_object().is_some_and(|fields| !fields.is_empty()) || !string(error).is_empty() {
            return Some(error);
        }
    }
    if event["type"] == "error" || event["object"] == "error" {
        return Some(event);
    }
    let status = &event["base_resp"];
    if status["status_code"].as_u64().is_some_and(|code| code > 0) { Some(status) } else { None }
}
