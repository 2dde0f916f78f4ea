//! Packs, and plugins in Claude Code's format.

mod layouts;
mod names;
mod parts;
mod scripts;
mod sources;

use crate::support::approval::attempt;
use crate::support::*;

fn described(description: &str, body: &str) -> String {
    format!("---\ndescription: {description}\n---\n{body}\n")
}

/// A plugin in a plain folder.
fn plugin(name: &str) -> Project {
    let source = Project::new();
    source.write(".claude-plugin/plugin.json", json!({"name": name}).to_string());
    source
}

fn marketplace(source: &Project, plugins: Value) {
    source.write(".claude-plugin/marketplace.json", json!({"name": "shop", "plugins": plugins}).to_string());
}

fn hooks(event: &str, matcher: &str, command: &str) -> Value {
    json!({"hooks": {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}})
}

fn try_install(project: &Project, source: &Project, plugins: &[&str]) -> Output {
    project.command(&[&["/install", source.dir.to_str().unwrap()], plugins].concat())
}

/// Returns what it reported.
#[track_caller]
fn install(project: &Project, source: &Project, plugins: &[&str]) -> String {
    try_install(project, source, plugins).exits(0).stdout
}

fn installed_at(project: &Project, pack: &str) -> String {
    project.config_dir.join("packs").join(pack).display().to_string()
}

#[track_caller]
fn prompt_of(project: &Project, command: &str) -> String {
    first_request(project, &[command]).0.last_user()
}

#[track_caller]
fn names_of_packs(project: &Project) -> Vec<String> {
    let listed = project.command(&["/install", "list"]).exits(0).stdout;
    let lines = listed.lines().filter(|line| !line.starts_with("No packs") && !line.starts_with(' '));
    lines.map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}
