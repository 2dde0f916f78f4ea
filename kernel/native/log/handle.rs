//! The log, as the runtime's agents see it.

use std::path::PathBuf;

use mlua::{LuaString, Table, UserData, UserDataMethods};
use serde_json::{Value, json};

use super::{Log, item_size};
use crate::agent::{Call, INTERRUPTED, Item, Message, Prompt, Step, ToolSpec};
use crate::native::{Json, Runtime, host, memory};
use crate::os::memory::is_capped;

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.native.set("interrupted_text", INTERRUPTED)?;
    runtime.define("create_log", |_, _, (path, Json(header)): (Option<PathBuf>, _)| {
        Ok(Log::create(path, &header))
    })?;
    runtime.define("open_log", |_, _, (path, Json(header)): (PathBuf, _)| {
        Ok(match Log::open(path.clone(), &header) {
            Ok((log, damage)) => (Some(log), damage),
            Err(error) => (None, vec![format!("can't open the session {}: {error}", path.display())]),
        })
    })
}

impl UserData for Log {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("append", |lua, log, Json(entry)| Ok(log.append(entry, &host(lua).secrets)));
        methods.add_method_mut("flush", |_, log, sync| Ok(log.flush(sync).map(|()| true)));
        methods.add_method_mut("close", |_, log, ()| {
            log.close();
            Ok(())
        });
        methods.add_method("next", |_, log, ()| {
            Ok(match log.history.next() {
                Step::Ask => ("ask", None),
                Step::Run(calls) => ("run", Some(Json(calls.iter().map(Call::to_json).collect()))),
                Step::Stop => ("stop", None),
            })
        });
        methods.add_method("has_prompt", |_, log, ()| Ok(log.history.prompt.is_some()));
        methods.add_method("prompt", |_, log, is_brief: bool| {
            let describe = if is_brief { brief_prompt } else { Prompt::to_json };
            Ok(log.history.prompt.as_ref().map(describe).map(Json))
        });
        methods.add_method("usage", |_, log, ()| Ok(log.history.usage.map(|usage| Json(usage.to_json()))));
        methods.add_method("state", |_, log, key: Option<LuaString>| {
            let state = &log.history.state;
            Ok(match key {
                Some(key) => state.get(&key.to_string_lossy()).cloned().map(Json),
                None => Some(Json(state.clone().into())),
            })
        });
        methods.add_method("messages", |lua, log, filter: Table| {
            let after = filter.get::<Option<u64>>("after")?;
            let last = filter.get::<Option<usize>>("last")?.unwrap_or(usize::MAX);
            let is_brief = filter.get("brief")?;
            let describe = if is_brief { brief_message } else { Item::to_json };
            let newest_first =
                log.history.items().iter().rev().filter(|item| Some(item.seq) > after).take(last);
            let mut items = Vec::from_iter(newest_first);
            // One at a time, since as JSON values they take several times what Lua's tables do.
            let messages: Table = lua.convert(Json(json!([])))?;
            while let Some(item) = items.pop() {
                // To measure a reply's calls is to write them out.
                if is_capped() && (!is_brief || matches!(item.message, Message::Reply(_))) {
                    memory::require(lua, 3 * item_size(item))?;
                }
                messages.raw_push(Json(describe(item)))?;
            }
            Ok(messages)
        });
    }
}

fn brief_prompt(prompt: &Prompt) -> Value {
    let size = |tool: &ToolSpec| tool.name.len() + tool.description.len() + tool.schema.to_string().len();
    let bytes = prompt.system.json().len() + prompt.tools.iter().map(size).sum::<usize>();
    json!({ "type": "prompt", "bytes": bytes, "tool_count": prompt.tools.len() })
}

/// A message's size in place of its content, which is cheap at any length.
fn brief_message(item: &Item) -> Value {
    let mut json = match &item.message {
        Message::User(user) => json!({
            "type": "user",
            "bytes": user.text.json().len(),
            "image_count": user.images.len(),
            "source": user.source,
        }),
        Message::Reply(reply) => {
            let calls: usize = reply.calls.iter().map(|call| call.to_json().to_string().len()).sum();
            let bytes = reply.text.json().len() + reply.reasoning.json().len() + calls;
            json!({ "type": "reply", "bytes": bytes, "image_count": 0, "usage": reply.usage.to_json() })
        }
        Message::Result(result) => json!({
            "type": "result",
            "bytes": result.text.json().len(),
            "image_count": result.images.len(),
            "id": result.id,
            "name": result.name,
        }),
    };
    json["seq"] = item.seq.into();
    json["time"] = item.time.into();
    json["masked"] = item.masked.into();
    if let Some(fields) = json.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    json
}
