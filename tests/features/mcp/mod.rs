//! The MCP client, against servers that the tests start. `tests/interop/` has the real ones.

mod authority;
mod capabilities;
mod command;
mod config;
mod discovery;
mod faults;
mod guards;
mod http;
mod login;
mod sse;
mod start;
mod tokens;

use crate::support::*;

/// The definition of the server in `fake.lua`, which is moonlet itself.
pub fn fake(project: &Project, manner: &str) -> Value {
    project.write(project.root.join("fake/moonlet/lua/fake.lua"), include_str!("fake.lua"));
    let script = r#"PID=$$ exec "$0" --profile bare /fake "$@""#;
    json!({
        "command": "sh",
        "args": ["-c", script, binary(), manner],
        "env": {"XDG_CONFIG_HOME": project.root.join("fake")},
    })
}

/// A project whose user has that server, under the name `fake` and with these further keys.
fn project_with(manner: &str, keys: Value) -> Project {
    let project = Project::new();
    let mut definition = fake(&project, manner);
    for (key, value) in keys.as_object().unwrap() {
        match value.as_object() {
            Some(more) => definition[key].as_object_mut().unwrap().extend(more.clone()),
            None => definition[key] = value.clone(),
        }
    }
    project.user_config(json!({"mcpServers": {"fake": definition}}));
    project
}

fn plain_project() -> Project {
    project_with("plain", json!({}))
}

fn lines_of(project: &Project, path: &str) -> Vec<String> {
    let text = if project.exists(path) { project.read(path) } else { String::new() };
    text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')).map(String::from).collect()
}

/// The process id of each start of the server.
fn starts(project: &Project) -> Vec<u32> {
    lines_of(project, "starts.txt").iter().map(|line| line.parse().unwrap()).collect()
}

/// The messages of this method that the server has had.
fn seen(project: &Project, method: &str) -> Vec<Value> {
    let lines = lines_of(project, "seen.jsonl");
    let messages = lines.iter().map(|line| serde_json::from_str::<Value>(line).unwrap());
    messages.filter(|message| message["method"] == method).collect()
}

#[track_caller]
fn mcp(project: &Project, words: &[&str]) -> Output {
    project.moonlet(&["/mcp"]).args(words).run()
}

/// Has a model make these calls, and returns how the run ended and their results.
#[track_caller]
fn attempt<const N: usize>(project: &Project, flags: &[&str], calls: [Reply; N]) -> (Output, Vec<String>) {
    let (server, output) = run_calls(project, &[flags, &["Go."]].concat(), calls);
    (output, server.last().results())
}

fn call_echo() -> Reply {
    call("mcp__fake__echo", json!({"word": "hello"}))
}

const ECHOED: &str = r#"{"word":"hello"}"#;

fn describe(name: &str) -> Reply {
    call("use_tool", json!({"name": name}))
}
