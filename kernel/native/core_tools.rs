//! Running the core tools on worker threads.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use mlua::{Function, Lua, LuaString, Table, UserDataRef};
use serde_json::{Map, Value, json};

use super::promises::Promise;
use super::streams::Source;
use super::{Host, Json, Runtime};
use crate::os::cancel::Cancel;
use crate::os::process::Child;
use crate::tools::{self, Context, Output, Spill, bash, legacy};

type Args = Map<String, Value>;

/// How long a cancelled command's output is waited for. It comes at once unless the machine is swamped.
const LAST_OUTPUT_WAIT: Duration = Duration::from_secs(1);

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.native.set("core_tools", tools::DECLARATIONS)?;
    runtime.define("run_tool", |_, host, (name, call): (String, Table)| {
        start(host, &call, move |args, context| result(tools::run(&name, args, context)))
    })?;
    runtime.define("preview_tool", |_, host, (name, call): (String, Table)| {
        start(host, &call, move |args, context| {
            tools::preview(&name, args, context).map(|details| details.map(Json))
        })
    })?;
    runtime.define("check_encoding", |_, _, label: String| Ok(legacy::named(&label).map(|_| true)))?;
    runtime.define("bash_process", bash_process)?;
    runtime.define("collect_bash", collect_bash)?;
    runtime.define("spill", |_, _, (folder, text, limit): (PathBuf, LuaString, usize)| {
        Ok(Spill::new(folder).cap(text.to_string_lossy(), limit))
    })
}

/// `call` has the `args`, and the fields of a `Context`.
fn start<R: mlua::IntoLuaMulti + Send + 'static>(
    host: &Host,
    call: &Table,
    work: impl FnOnce(&Args, &Context) -> R + Send + 'static,
) -> mlua::Result<Promise> {
    let args = object(call.get("args")?);
    let cancel = Cancel::default();
    let label = call.get::<Option<String>>("encoding")?;
    let mut context = Context {
        workspace: call.get("workspace")?,
        stamps: call.get::<Option<_>>("stamps")?.unwrap_or_default(),
        hidden: super::files::hidden_globs(call)?,
        encoding: label.map_or(Ok(None), |label| legacy::named(&label)).map_err(mlua::Error::runtime)?,
        output_limit: call.get("output_limit")?,
        cancel: cancel.clone(),
        spill: Spill::new(call.get("outputs")?),
        secrets: host.secrets.clone(),
        progress: Box::new(drop),
    };
    let promise = host.promises.start(move |progress| {
        context.progress = progress;
        work(&args, &context)
    });
    Ok(promise.on_abandon(move || cancel.cancel()))
}

/// Gives the promise, and a function for once it is abandoned, which gives what the command had printed.
/// That blocks, because a cancelled task can no longer wait.
fn collect_bash(
    lua: &Lua,
    host: &Host,
    (child, output, call): (UserDataRef<Child>, UserDataRef<Source>, Table),
) -> mlua::Result<(Promise, Function)> {
    let output =
        output.take_file().ok_or_else(|| mlua::Error::runtime("the shell's output is not a pipe"))?;
    let child = child.clone();
    let (sender, printed) = mpsc::channel();
    let promise = start(host, &call, move |args, context| {
        let output = bash::collect(child, output, args, context);
        if context.cancel.is_cancelled() {
            _ = sender.send(output.text.clone());
        }
        result(output)
    })?;
    Ok((promise, lua.create_function(move |_, ()| Ok(printed.recv_timeout(LAST_OUTPUT_WAIT).ok()))?))
}

/// The `process` event that starts a `bash` call's shell.
fn bash_process(lua: &Lua, _: &Host, (args, workspace): (Json, PathBuf)) -> mlua::Result<Table> {
    let spec = bash::spec(&object(args), &workspace);
    let event = lua.create_table()?;
    event.set("argv", spec.argv)?;
    event.set("cwd", spec.cwd)?;
    event.set("env", lua.create_table_from(spec.env)?)?;
    Ok(event)
}

fn object(Json(value): Json) -> Args {
    match value {
        Value::Object(fields) => fields,
        _ => Args::new(),
    }
}

fn result(output: Output) -> (Json, HashMap<PathBuf, String>, Option<PathBuf>) {
    let mut result = json!({ "is_error": output.is_error });
    result["text"] = output.text.into();
    if let Some(details) = output.details {
        result["details"] = details;
    }
    (Json(result), output.stamps.into_iter().collect(), output.picture)
}
