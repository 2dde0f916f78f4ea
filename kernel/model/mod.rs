//! The three wire protocols, without I/O: messages in and a request out, bytes in and a reply out.

mod body;
mod chat;
mod decoder;
mod dialect;
mod draft;
mod failure;
mod fields;
mod messages;
mod replay;
mod responses;
mod sse;
mod think;

use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::agent::{Message, Prompt, Reply, clip};
pub use decoder::Decoder;
use dialect::Dialect;
pub use draft::Delta;
pub use failure::{Failure, FailureKind};

/// The longest `prompt_cache_key` that OpenAI takes.
const MAX_CACHE_KEY: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Api {
    Chat,
    Responses,
    Messages,
}

/// One model on one server, with the quirks that extra request fields cannot express.
#[derive(Clone)]
pub struct Model {
    name: String,
    api: Api,
    url: String,
    /// Marks the replies whose reasoning may be sent back to this model.
    origin: String,
    headers: Vec<(String, String)>,
    /// Merged into each request; `null` removes a field.
    extra: Map<String, Value>,
    max_output: Option<u64>,
    /// If not, a note stands in for each picture.
    takes_images: bool,
    /// Whether reasoning is sent back at all.
    takes_reasoning: bool,
    /// Send the session's id as `prompt_cache_key`.
    cache_key: bool,
    /// Send the session's id in this header.
    session_header: Option<String>,
    /// Chat: the name of the output cap.
    max_output_field: String,
    /// Chat: a field that every reply in the history must have, even if empty.
    reasoning_field: Option<String>,
    /// Chat: the `extra_content` of a reply's first call when it brought none.
    default_call_extra: Option<Value>,
    dialect: Dialect,
}

/// A `POST` that is ready to be sent.
pub struct Outgoing {
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<Arc<[u8]>>,
}

impl Model {
    /// Reads a script's description of a model. Unknown keys are other layers' business.
    pub fn from_json(table: &Value) -> Result<Self, String> {
        let string = |key| field(table, key, "a string", |value| value.as_str().map(str::to_owned));
        let required =
            |key| string(key)?.filter(|text| !text.is_empty()).ok_or(format!("the model has no `{key}`"));
        let flag = |key| field(table, key, "true or false", Value::as_bool);
        let (name, base_url) = (required("name")?, required("base_url")?);
        let api_name = string("api")?.unwrap_or_else(|| "chat".into());
        let api = match api_name.as_str() {
            "chat" => Api::Chat,
            "responses" => Api::Responses,
            "messages" => Api::Messages,
            other => return Err(format!("unknown api {other:?}; use chat, responses or messages")),
        };
        let provider = string("provider")?.unwrap_or_else(|| host(&base_url).to_owned());
        let count = |value: &Value| value.as_f64().filter(|count| *count >= 1.0).map(|count| count as u64);
        Ok(Self {
            origin: format!("{api_name}:{provider}/{name}"),
            url: endpoint(&base_url, api),
            headers: headers(table, api, string("api_key")?, string("key_header")?)?,
            extra: field(table, "body", "an object", object)?.unwrap_or_default(),
            max_output: field(table, "max_output", "a positive number", count)?,
            takes_images: flag("images")?.unwrap_or(true),
            takes_reasoning: flag("replay_reasoning")?.unwrap_or(true),
            cache_key: flag("cache_key")?.unwrap_or(api == Api::Responses),
            session_header: string("session_header")?,
            max_output_field: string("max_output_field")?.unwrap_or_else(|| "max_tokens".into()),
            reasoning_field: string("reasoning_field")?,
            default_call_extra: field(table, "default_call_extra", "an object", object)?.map(Value::Object),
            dialect: Dialect::from_json(&table["dialect"]),
            name,
            api,
        })
    }

    /// The history comes last in the body, so a request extends the one before up to its closing brackets.
    pub fn request(&self, prompt: &Prompt, messages: &[&Message], session_id: &str) -> Outgoing {
        let mut fields = json!({ "model": self.name, "stream": true });
        let mut headers = self.headers.clone();
        if !session_id.is_empty() {
            if self.cache_key {
                fields["prompt_cache_key"] = clip(session_id, MAX_CACHE_KEY).into();
            }
            if let Some(name) = &self.session_header {
                headers.push((name.clone(), session_id.to_owned()));
            }
        }
        let write = match self.api {
            Api::Chat => chat::request,
            Api::Responses => responses::request,
            Api::Messages => messages::request,
        };
        let body = match self.dialect.translate(prompt, messages) {
            Some((prompt, messages)) => write(self, fields, &prompt, &Vec::from_iter(&messages)),
            None => write(self, fields, prompt, messages),
        };
        Outgoing { url: self.url.clone(), headers, body: body.into_pieces() }
    }

    /// Whether a request holds copies of the history's texts, where it would otherwise share them.
    pub fn copies_text(&self) -> bool {
        self.dialect.translates()
    }

    /// Whether a request shares each call's `quoted_args`, where it would otherwise write them anew.
    pub fn shares_arguments(&self) -> bool {
        self.api != Api::Messages && !self.copies_text()
    }

    pub fn decoder(&self) -> Decoder {
        Decoder::new(self)
    }

    /// What `reply` kept for sending back, if this is the model that wrote it.
    fn replay<'a>(&self, reply: &'a Reply) -> Option<&'a Value> {
        reply.replay.as_ref().filter(|_| self.takes_reasoning && reply.origin == self.origin)
    }
}

fn field<T>(
    table: &Value,
    key: &str,
    wanted: &str,
    read: impl Fn(&Value) -> Option<T>,
) -> Result<Option<T>, String> {
    match &table[key] {
        Value::Null => Ok(None),
        value => read(value).map(Some).ok_or_else(|| format!("the model's `{key}` must be {wanted}")),
    }
}

/// An empty Lua table may arrive as a list.
fn object(value: &Value) -> Option<Map<String, Value>> {
    match value {
        Value::Object(fields) => Some(fields.clone()),
        Value::Array(items) if items.is_empty() => Some(Map::new()),
        _ => None,
    }
}

fn host(url: &str) -> &str {
    let authority = url.split('/').nth(2).unwrap_or(url);
    let address = authority.rsplit('@').next().unwrap_or(authority);
    address.rsplit_once(':').map_or(address, |(host, _port)| host)
}

fn endpoint(base_url: &str, api: Api) -> String {
    let (base, query) = base_url.split_at(base_url.find('?').unwrap_or(base_url.len()));
    let base = base.trim().trim_end_matches('/');
    let path = match api {
        Api::Chat => "/chat/completions",
        Api::Responses => "/responses",
        // Anthropic's own clients take a base URL without the version.
        Api::Messages if base.ends_with("/v1") || base.ends_with("/messages") => "/messages",
        Api::Messages => "/v1/messages",
    };
    format!("{}{path}{query}", base.strip_suffix(path).unwrap_or(base))
}

fn headers(
    table: &Value,
    api: Api,
    key: Option<String>,
    key_header: Option<String>,
) -> Result<Vec<(String, String)>, String> {
    let mut headers = vec![("content-type".to_owned(), "application/json".to_owned())];
    let mut set = |name: &str, value: String| {
        headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        headers.push((name.to_ascii_lowercase(), value));
    };
    if api == Api::Messages {
        set("anthropic-version", "2023-06-01".into());
    }
    if let Some(key) = key.as_deref().map(str::trim).filter(|key| !key.is_empty()) {
        let names = match (&key_header, api) {
            (Some(name), _) => &[name.as_str()][..],
            // Servers that copy this protocol differ on which of the two they read.
            (None, Api::Messages) => &["x-api-key", "authorization"],
            (None, _) => &["authorization"],
        };
        for name in names {
            let is_bearer = name.eq_ignore_ascii_case("authorization");
            set(name, if is_bearer { format!("Bearer {key}") } else { key.into() });
        }
    }
    for (name, value) in field(table, "headers", "an object", object)?.unwrap_or_default() {
        set(&name, value.as_str().ok_or(format!("the model's header {name:?} must be a string"))?.into());
    }
    Ok(headers)
}

#[cfg(test)]
mod tests;
