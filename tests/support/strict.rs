//! What the real servers refuse. Where they differ or stay silent, this takes the harshest of them.

use super::request::{Api, Message, Request, blocks, list, string, text_of};
use serde_json::Value;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

type Verdict = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($why:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($why)+));
        }
    };
}

pub fn check(request: &Request, api: Api) -> Verdict {
    let body = &request.body;
    require!(body.is_object(), "the body is not a JSON object");
    require!(!request.model().is_empty(), "model: field required");
    require!(body["stream"] == true, "stream: this server only streams");
    require!(body.get("tools").is_none() || !list(&body["tools"]).is_empty(), "tools: must not be empty");
    let mut names = HashSet::new();
    for name in request.tools() {
        require!(is_name(&name, 64), "tools: invalid name {name:?}");
        require!(
            request.tool(&name)["schema"]["type"] == "object",
            "tools: {name}'s schema is not an object"
        );
        require!(names.insert(name.clone()), "tools: {name} is declared twice");
    }
    check_history(&request.messages(), api, request.model())?;
    match api {
        Api::Chat => Ok(()),
        Api::Responses => check_responses(request),
        Api::Messages => check_messages(request),
    }
}

fn check_history(messages: &[Message], api: Api, model: &str) -> Verdict {
    require!(!messages.is_empty(), "messages: at least one is required");
    let mut seen = HashSet::new();
    let mut open: Vec<&str> = Vec::new();
    for (at, message) in messages.iter().enumerate() {
        let Message { role, text, calls, call_id, images, .. } = message;
        if role == "tool" {
            require!(
                open.contains(&call_id.as_str()),
                "messages.{at}: result {call_id:?} answers no open call"
            );
            require!(!text.is_empty() || *images > 0, "messages.{at}: the tool result is empty");
            require!(*images == 0 || api != Api::Chat, "messages.{at}: a tool message holds only text");
            require!(*images == 0 || !message.is_error, "messages.{at}: an error result holds only text");
            open.retain(|id| id != call_id);
            continue;
        }
        require!(
            ["user", "assistant", "system", "developer"].contains(&role.as_str()),
            "unknown role {role:?}"
        );
        require!(open.is_empty(), "messages.{at}: calls {open:?} have no result");
        require!(!text.is_empty() || !calls.is_empty() || *images > 0, "messages.{at}: empty {role} message");
        for call in calls {
            let id = call.id.as_str();
            // LiteLLM carries Gemini's signature in the id.
            let is_litellms = api == Api::Chat && model.contains("gemini") && id.contains("__thought__");
            require!(
                is_name(id, if api == Api::Chat { 40 } else { 64 }) || is_litellms,
                "messages.{at}: invalid id {id:?}"
            );
            require!(seen.insert(id), "messages.{at}: call id {id:?} is used twice");
            require!(is_name(&call.name, 64), "messages.{at}: invalid tool name {:?}", call.name);
            require!(call.args.is_object(), "messages.{at}: the arguments of {id} are not a JSON object");
            open.push(id);
        }
    }
    require!(open.is_empty(), "messages: calls {open:?} have no result");
    Ok(())
}

fn check_responses(request: &Request) -> Verdict {
    require!(request.body["store"] == false, "store: must be false, or the server keeps the conversation");
    for tool in list(&request.body["tools"]) {
        require!(
            tool["name"].is_string() && tool["strict"].is_boolean(),
            "tools: name and strict are required"
        );
    }
    let items = request.items();
    for (at, item) in items.iter().enumerate() {
        let id = string(&item["id"]);
        require!(id.len() <= 64, "input.{at}: the id is too long");
        require!(
            item["type"] != "function_call" || id.is_empty() || id.starts_with("fc_"),
            "bad item id {id:?}"
        );
        // This server names an item that follows reasoning after it, as in `fc_7_0_after_rs_7`.
        if let Some((_, reasoning)) = id.split_once("_after_") {
            let present = items.iter().any(|other| other["id"] == reasoning);
            require!(
                present,
                "Item '{id}' was provided without its required 'reasoning' item: '{reasoning}'."
            );
        }
    }
    check_signatures(request, |item| {
        (item["type"] == "reasoning").then(|| (text_of(&item["summary"]), string(&item["encrypted_content"])))
    })
}

fn check_messages(request: &Request) -> Verdict {
    require!(request.header("anthropic-version").is_some(), "anthropic-version: header is required");
    require!(request.body["max_tokens"].is_u64(), "max_tokens: field required");
    let items = request.items();
    require!(
        items.last().is_some_and(|last| last["role"] != "assistant"),
        "messages: prefill is not supported"
    );
    for (at, item) in items.iter().enumerate() {
        let blocks = blocks(&item["content"]);
        require!(!blocks.is_empty(), "messages.{at}: content must not be empty");
        let blank = |block: &Value| block["type"] == "text" && string(&block["text"]).trim().is_empty();
        require!(!blocks.iter().any(blank), "messages.{at}: text blocks must contain non-whitespace text");
    }
    check_signatures(request, |part| {
        let block = &part[1];
        (block["type"] == "thinking")
            .then(|| (string(&block["thinking"]).into(), string(&block["signature"])))
    })
}

/// `reasoning` gives the text and signature of a part of the prefix, if that part is reasoning.
fn check_signatures(request: &Request, reasoning: fn(&Value) -> Option<(String, &str)>) -> Verdict {
    let mut before = DefaultHasher::new();
    for part in request.prefix() {
        if let Some((text, signature)) = reasoning(&part) {
            let fields: Vec<&str> = signature.split('.').collect();
            require!(
                fields.len() == 3 && fields[0] == digest(&text),
                "Invalid `signature` in reasoning block"
            );
            require!(fields[1] == digest(request.model()), "The reasoning block came from another model");
            require!(
                fields[2] == before.finish().to_string(),
                "Invalid `signature` in `thinking` block: it is bound to a different conversation"
            );
        }
        part.to_string().hash(&mut before);
    }
    Ok(())
}

/// Binds reasoning to its text, its model and all that came before. Any server can check any other's.
pub fn sign(request: &Request, text: &str) -> String {
    let mut before = DefaultHasher::new();
    request.prefix().iter().for_each(|part| part.to_string().hash(&mut before));
    format!("{}.{}.{}", digest(text), digest(request.model()), before.finish())
}

fn digest(text: &str) -> String {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish().to_string()
}

fn is_name(name: &str, limit: usize) -> bool {
    (1..=limit).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
