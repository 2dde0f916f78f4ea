//! What went wrong with a request, and whether trying again can help.
//!
//! Statuses mislead: a 429 can mean an empty balance, and a 500 a prompt that is too long. So the
//! server's words are read first.

use serde_json::Value;

use super::fields::string;
use super::waits;
use crate::agent::clip;

/// How much of the server's words a message keeps.
const MAX_QUOTED: usize = 2000;
/// How much of a body is searched for the fragments below.
const MAX_SEARCHED: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    /// The server's own words, where it gave any.
    pub message: String,
    /// The seconds that the server asked us to wait.
    pub retry_after: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The same request may succeed later.
    Transient,
    /// The prompt does not fit the model's window.
    Overflow,
    Auth,
    /// The balance or the plan is used up.
    Billing,
    /// A picture was rejected.
    Image,
    /// Replayed reasoning was rejected.
    Reasoning,
    /// Any other refusal.
    Invalid,
}

impl FailureKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Transient => "transient",
            Self::Overflow => "overflow",
            Self::Auth => "auth",
            Self::Billing => "billing",
            Self::Image => "image",
            Self::Reasoning => "reasoning",
            Self::Invalid => "invalid",
        }
    }
}

// Fragments of error bodies in lower case, between bars.
const BILLING: &str = "insufficient_quota|credit_balance_exhausted|spend_limit|usage_limit_exceeded|\
    credit balance is too low|insufficient balance|insufficient credits|billing_error|arrearage|\
    exceeded_current_quota_error|limit: 0,|limit: 0\"|limit: 0\\n|perday|余额不足";
const THROTTLE: &str = "rate limit|rate_limit|too many requests|#token-limit|resource_exhausted|slow_down";
const OVERFLOW: &str = "context_length_exceeded|context window|maximum context length|exceed context limit|\
    exceed the configured limit|prompt is too long|prompt too long|request_too_large|prompt exceeds max length|\
    exceeds the maximum number of tokens|range of input length|exceeded model token limit|max_prompt_tokens|\
    maximum allowed input length|max_seq_len|reduce the length of the messages|no user query found in messages|\
    exceeds the available context size|exceed_context_size_error|maximum model length|than the context length|\
    maximum prompt length|model's context length|too many tokens|token limit exceeded|context size has been exceeded";
const REASONING: &str = "bound to a different conversation|encrypted_content|encrypted content|signature|\
    `thinking` block|thinking block|`redacted_thinking`|reasoning_content|reasoning_details|'reasoning' item|\
    type 'reasoning'";
const IMAGE: &str = "image|multimodal|multi-modal| vision";
const AUTH: &str = "authentication_error|permission_error|invalid_api_key|api key not valid|api_key_invalid";
const INVALID: &str = "invalid_request|invalid_prompt|not_found|policy|content_filter";

impl Failure {
    pub fn new(kind: FailureKind, message: String) -> Self {
        Self { kind, message, retry_after: None }
    }

    /// Reads a response whose status was not 2xx. Header names are in lower case.
    pub fn from_response(status: u16, headers: &[(String, String)], body: &str) -> Self {
        let header = |name: &str| headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.trim());
        let json = serde_json::from_str(body).unwrap_or(Value::Null);
        let mut failure = Self::read(Some(status), json.get(0).unwrap_or(&json), body);
        failure.message = match (header("location"), failure.message.as_str()) {
            (Some(location), _) => {
                format!("the server redirects to {location}; change the base URL (HTTP {status})")
            }
            (None, "") => format!("HTTP {status}"),
            (None, words) => format!("{words} (HTTP {status})"),
        };
        let asked = waits::in_headers(header("retry-after-ms"), header("retry-after"));
        failure.retry_after = asked.or(failure.retry_after);
        failure.kind = match (header("x-should-retry"), failure.kind) {
            (Some("true"), FailureKind::Invalid) => FailureKind::Transient,
            (Some("false"), FailureKind::Transient) => FailureKind::Invalid,
            // OpenRouter's way of saying that requests under way hold the balance.
            (_, FailureKind::Billing) if status == 402 && asked.is_some() => FailureKind::Transient,
            (_, kind) => kind,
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
        let text = clip(raw, MAX_SEARCHED).to_ascii_lowercase();
        Self {
            kind: classify(status, code.trim_matches('"'), &text),
            message: Vec::from_iter(words).join(" "),
            retry_after: waits::in_words(&text),
        }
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

fn classify(status: Option<u16>, code: &str, text: &str) -> FailureKind {
    let says = |fragments: &str| fragments.split('|').any(|fragment| text.contains(fragment));
    // DashScope words its per-minute throttle like an empty balance. The codes are Zhipu's and MiniMax's.
    if status == Some(402)
        || matches!(code, "1113" | "1308" | "1008")
        || says(BILLING) && !says("#token-limit")
    {
        return FailureKind::Billing;
    }
    match status {
        Some(401 | 403) => FailureKind::Auth,
        Some(413) => FailureKind::Overflow,
        Some(429) => FailureKind::Transient,
        _ if says(THROTTLE) => FailureKind::Transient,
        _ if says(OVERFLOW) || code == "1261" || says("max_tokens") && says("is too large") => {
            FailureKind::Overflow
        }
        _ if says(AUTH) || code == "1004" => FailureKind::Auth,
        // llama.cpp says this with a 500.
        _ if says("image input is not supported") => FailureKind::Image,
        Some(408 | 409 | 500..) => FailureKind::Transient,
        _ if says(REASONING) => FailureKind::Reasoning,
        _ if says(IMAGE) => FailureKind::Image,
        // The model wrote a malformed call, and may do better next time.
        _ if says("tool_use_failed") => FailureKind::Transient,
        None if !says(INVALID) => FailureKind::Transient,
        _ => FailureKind::Invalid,
    }
}
