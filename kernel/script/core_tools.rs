//! Running the core tools as jobs.

use std::path::PathBuf;

use mlua::{Lua, LuaString, Table, UserDataRef};
use serde_json::{Map, Value, json};

use super::jobs::Job;
use super::streams::Source;
use super::{Host, Json, Runtime};
use crate::agent::Image;
use crate::os::cancel::Cancel;
use crate::os::process::Child;
use crate::tools::{self, Context, Output, Spill, bash};

type Args = Map<String, Value>;

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("core_tools", |_, _, ()| {
        let describe = |tool: tools::CoreTool| (Json(tool.spec.to_json()), tool.readonly);
        Ok(tools::all().into_iter().map(describe).unzip::<_, _, Vec<_>, Vec<_>>())
    })?;
    runtime.define("run_tool", |_, host, (name, job): (String, Table)| {
        start(host, &job, move |args, context| result(tools::run(&name, args, context)))
    })?;
    runtime.define("preview_tool", |_, host, (name, job): (String, Table)| {
        start(host, &job, move |args, context| tools::preview(&name, args, context).map(Json))
    })?;
    runtime.define("bash_process", bash_process)?;
    runtime.define(
        "collect_bash",
        |_, host, (child, output, job): (UserDataRef<Child>, UserDataRef<Source>, Table)| {
            let output =
                output.take_file().ok_or_else(|| mlua::Error::runtime("the shell's output is not a pipe"))?;
            let child = child.clone();
            start(host, &job, move |args, context| result(bash::collect(child, output, args, context)))
        },
    )?;
    runtime.define("spill", |_, _, (folder, text, limit): (PathBuf, LuaString, usize)| {
        Ok(Spill::new(folder).cap(text.to_string_lossy(), limit))
    })
}

/// `job` has the call's `args`, and the fields of a `Context`.
fn start<R: mlua::IntoLuaMulti + Send + 'static>(
    host: &Host,
    job: &Table,
    work: impl FnOnce(&Args, &Context) -> R + Send + 'static,
) -> mlua::Result<Job> {
    let args = object(job.get("args")?);
    let cancel = Cancel::default();
    let mut context = Context {
        workspace: job.get("workspace")?,
        stamp: job.get("stamp")?,
        hidden: job.get::<Option<_>>("hidden")?.unwrap_or_default(),
        output_limit: job.get("output_limit")?,
        cancel: cancel.clone(),
        spill: Spill::new(job.get("outputs")?),
        secrets: host.secrets.clone(),
        progress: Box::new(drop),
    };
    let job = host.jobs.start(move |progress| {
        context.progress = progress;
        work(&args, &context)
    });
    Ok(job.on_abandon(move || cancel.cancel()))
}

/// The `process` event that starts a `bash` call's shell.
fn bash_process(lua: &Lua, _: &Host, (args, workspace): (Json, PathBuf)) -> mlua::Result<Table> {
    let spec = bash::spec(&object(args), &workspace);
    let env = spec.env.into_iter().map(|(name, value)| (name, value.map_or(Value::Bool(false), Value::from)));
    let event = lua.create_table()?;
    event.set("argv", spec.argv)?;
    event.set("cwd", spec.cwd)?;
    event.set("env", Json(env.collect()))?;
    Ok(event)
}

fn object(Json(value): Json) -> Args {
    match value {
        Value::Object(fields) => fields,
        _ => Args::new(),
    }
}

fn result(output: Output) -> (Json, Option<String>) {
    let mut result = json!({ "is_error": output.is_error });
    result["text"] = output.text.into();
    if !output.images.is_empty() {
        result["images"] = Image::list_to_json(&output.images);
    }
    if let Some(details) = output.details {
        result["details"] = details;
    }
    (Json(result), output.stamp)
}
