//! Building a model request from a log, and decoding the reply. The `http` operation sends it.

use std::sync::Arc;

use mlua::{Lua, LuaString, MetaMethod, MultiValue, Table, UserData, UserDataMethods, UserDataRef};
use serde_json::json;

use super::log::Log;
use super::{Host, Json, Runtime, memory};
use crate::agent::{Message, Prompt, Text};
use crate::model::{Decoder, Delta, Failure, Model};
use crate::os::memory::is_capped;

/// What a request takes for a message beyond its long texts.
const MESSAGE_BYTES: usize = 512;

/// A request's body, which shares its text with the history. `tostring` makes a copy for a script to read.
pub struct Body(pub Vec<Arc<[u8]>>);

impl UserData for Body {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::ToString, |lua, body, ()| {
            memory::require(lua, body.0.iter().map(|piece| piece.len()).sum())?;
            memory::string(lua, body.0.concat())
        });
        methods.add_meta_method(MetaMethod::Len, |_, body, ()| {
            Ok(body.0.iter().map(|piece| piece.len()).sum::<usize>())
        });
        // Lua's collector can't see this memory, and would let many bodies pile up.
        methods.add_meta_method_mut(MetaMethod::Close, |_, body, _: MultiValue| {
            body.0 = Vec::new();
            Ok(())
        });
    }
}

/// `None` once it has finished.
struct ReplyReader(Option<Decoder>);

impl UserData for ReplyReader {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        let finished = || mlua::Error::runtime("this reply has been read");
        methods.add_method_mut("feed", move |_, reader, bytes: LuaString| {
            let deltas = reader.0.as_mut().ok_or_else(finished)?.feed(&bytes.as_bytes());
            let event = |delta| match delta {
                Delta::Text(text) => json!({ "type": "text", "text": text }),
                Delta::Reasoning(text) => json!({ "type": "reasoning", "text": text }),
            };
            Ok(deltas.map(|deltas| Json(deltas.into_iter().map(event).collect())).map_err(describe))
        });
        methods.add_method("progress", move |_, reader, ()| {
            let decoder = reader.0.as_ref().ok_or_else(finished)?;
            Ok((decoder.progress(), decoder.is_done(), decoder.has_stopped()))
        });
        methods.add_method_mut("finish", move |_, reader, ()| {
            Ok(reader
                .0
                .take()
                .ok_or_else(finished)?
                .finish()
                .map(|reply| Json(reply.to_json()))
                .map_err(describe))
        });
    }
}

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("build_request", build)?;
    runtime.define("http_failure", |_, _, (status, location, body): (u16, Option<String>, LuaString)| {
        Ok(describe(Failure::from_response(status, location.as_deref(), &body.to_string_lossy())))
    })
}

/// Gives `{request, decoder}`: the `http` event, and what reads its response.
fn build(
    lua: &Lua,
    host: &Host,
    (log, id, Json(model), system, extra): (
        UserDataRef<Log>,
        String,
        Json,
        Option<String>,
        Option<Vec<Json>>,
    ),
) -> mlua::Result<Result<Table, String>> {
    let model = match Model::from_json(&model) {
        Ok(model) => model,
        Err(problem) => return Ok(Err(problem)),
    };
    let mut extra_messages = Vec::new();
    for Json(mut json) in extra.unwrap_or_default() {
        super::log::mask(&mut json, &host.secrets);
        extra_messages.push(Message::from_json(&json).map_err(mlua::Error::runtime)?);
    }
    // A system prompt of its own makes a request stand apart from the conversation.
    let standalone = Prompt { system: Text::new(system.as_deref().unwrap_or_default()), tools: Vec::new() };
    let (prompt, items) = match system {
        Some(_) => (&standalone, &[][..]),
        None => (log.history.prompt.as_ref().unwrap_or(&standalone), log.history.items()),
    };
    let (slot, pending) = if system.is_none() { log.history.pending_results() } else { Default::default() };
    let mut messages: Vec<_> = items.iter().map(|item| &item.message).chain(&extra_messages).collect();
    messages.splice(slot..slot, &pending);
    if is_capped() {
        let rewritten = |message: &Message| if model.copies_text() { 2 * message.size() } else { 0 };
        let sizes = || messages.iter().map(|message| copied_size(message, &model) + rewritten(message));
        // While a message is written, it is held once more.
        memory::require(lua, sizes().sum::<usize>() + sizes().max().unwrap_or(0))?;
    }
    let outgoing = model.request(prompt, &messages, &id);

    let request = lua.create_table_from([("method", "POST"), ("url", &outgoing.url)])?;
    request.set("headers", lua.create_table_from(outgoing.headers)?)?;
    request.set("body", Body(outgoing.body))?;
    let built = lua.create_table_from([("request", request)])?;
    built.set("decoder", ReplyReader(Some(model.decoder())))?;
    Ok(Ok(built))
}

/// About how much of a message a request copies. Long text it shares with the history.
fn copied_size(message: &Message, model: &Model) -> usize {
    let images = match message {
        Message::User(user) => &user.images,
        Message::Result(result) => &result.images,
        Message::Reply(reply) => {
            let calls = reply.calls.iter().filter(|_| model.shares_arguments());
            let shared = calls.filter_map(|call| Some(call.quoted_args.get()?.json().len()));
            return MESSAGE_BYTES + 2 * message.size().saturating_sub(shared.sum());
        }
    };
    MESSAGE_BYTES + images.iter().map(|image| image.data.json().len()).sum::<usize>()
}

fn describe(failure: Failure) -> Json {
    Json(failure.into_json())
}
