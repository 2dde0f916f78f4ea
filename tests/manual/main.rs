//! The README and `docs/`: their examples work, and their links lead somewhere.

#[path = "../support/mod.rs"]
mod support;

mod api;
mod lessons;

use regex::Regex;
use std::fs;
use std::path::{Path, PathBuf};
use support::*;

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "AGENTS.md", "skills/moonlet/SKILL.md"].map(|name| root.join(name));
    let paths = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md")).chain(others);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// The code blocks in this language, but for those of acp.md, which are other programs' settings.
fn examples(language: &str) -> Vec<String> {
    let pages = pages().into_iter().filter(|(path, _)| !path.ends_with("acp.md"));
    let blocks: Vec<_> =
        pages.flat_map(|(_, text)| captures(&format!("(?s)```{language}\n(.*?)```"), &text)).collect();
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn links_lead_somewhere_and_the_readme_has_every_page() {
    let pages = pages();
    let anchor =
        |heading: &String| Regex::new(r"[^\w -]").unwrap().replace_all(heading, "").replace(' ', "-");
    for (page, text) in &pages {
        for link in captures(r"\]\(([\w./#-]+)\)", text) {
            let (file, wanted) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name("").join(file) };
            let text = fs::read_to_string(&target).unwrap_or_default().to_lowercase();
            let has_anchor = captures("(?m)^#+ (.*)", &text).iter().any(|heading| anchor(heading) == wanted);
            assert!(target.exists() && (wanted.is_empty() || has_anchor), "{}: {link}", page.display());
        }
    }
    for (page, _) in pages.iter().filter(|(page, _)| page.with_file_name("").ends_with("docs")) {
        assert_has(
            include_str!("../../README.md"),
            &format!("(docs/{})", page.file_name().unwrap().display()),
        );
    }
}

#[test]
fn scripts_load_and_their_tools_run() {
    for script in examples("lua").iter().filter(|script| script.starts_with("moonlet.")) {
        let project = Project::new();
        project.user_script("example.lua", script).write("a.txt", "one\ntwo\n");
        assert_eq!(project.tool("bash", json!({"command": "echo hi"})), "hi\n", "{script}");
        for tool in captures(r#"moonlet.tool \{\s*name = "(\w+)""#, script) {
            assert!(project.tool(&tool, json!({"path": "a.txt"})).starts_with("2 "), "{script}");
        }
    }
}

#[test]
fn settings_are_accepted() {
    for config in examples("json") {
        let project = Project::new();
        project.user_config(&config).run(&Server::new([say("Hello.")]), &["Hello."]).exits(0);
    }
}

#[test]
fn a_skill_and_a_subagent_type_reach_the_prompt() {
    for file in examples("markdown") {
        let name = &captures(r"name: (\w+)", &file)[0];
        let is_agent = file.contains("\ntools:");
        let path = if is_agent { format!("agents/{name}.md") } else { format!("skills/{name}/SKILL.md") };
        let (project, server) = (Project::new(), Server::new([say("Hello.")]));
        project.write(format!(".moonlet/{path}"), &file).run(&server, &["--trust", "Hello."]).exits(0);
        assert_has(server.last().body.to_string(), &captures(r"description: (.*)", &file)[0]);
    }
}

#[test]
fn command_lines_run_or_at_least_name_what_exists() {
    let project = Project::new();
    let counter = examples("lua").into_iter().find(|script| script.contains("word_count")).unwrap();
    project.git_init().user_script("count.lua", &counter).write("README.md", "two words");
    project.write_executable("bin/cargo", "#!/bin/sh\n");
    let known = project.shell("moonlet /completions fish").run().exits(0).stdout;
    // These wait for a user or a client, or would reach a host that is not the test's own.
    let unfit_to_run = Regex::new(r"moonlet +#|/web|/acp|/mcp|-m |fish").unwrap();

    let blocks = examples("sh").concat();
    for line in blocks.lines().filter(|line| line.contains("moonlet ")) {
        if unfit_to_run.is_match(line) {
            let ours = line.split_once("moonlet").unwrap().1.split(" -- ").next().unwrap();
            captures(r" (/[a-z]+)", ours).iter().for_each(|command| assert_has(&known, command));
            for option in captures(r" --([a-z-]+)", ours.split("/mcp").next().unwrap()) {
                assert_has(&known, &format!("-l {option} "));
            }
        } else {
            let server = Server::with(|_| say("Done."));
            let launch = project.shell(&format!("PATH=$PWD/bin:$PATH\n{line}"));
            let output = launch.env("LLM_BASE_URL", server.url()).env("LLM_MODEL", "mock").run();
            assert_eq!(output.code, 0, "{line}\n{}", output.stderr);
        }
    }
}
