//! What /doctor finds, each with its remedy.

use super::ollama::{self, ollama};
use super::*;

#[track_caller]
fn assert_finds(report: &str, start: &str, parts: &[&str]) {
    let is_it = |line: &str| line.starts_with(start) && parts.iter().all(|part| line.contains(part));
    assert!(report.lines().any(is_it), "no {start:?} with {parts:?} in:\n{report}");
}

#[test]
fn a_model_without_tools_and_a_window_too_small_for_the_prompt() {
    let report = ollama::run(&ollama(&[("plain", &["completion"])], 2048), &["/doctor"]).exits(1).stdout;
    assert_finds(&report, "FAIL  tools", &["plain has no tools", "ollama pull"]);
    assert_finds(&report, "FAIL  window", &["2048 tokens", "OLLAMA_CONTEXT_LENGTH", "--profile bare"]);

    let (project, server) = (Project::new(), Server::with(|_| read_file("notes.txt")));
    let doctor = || project.run(&server, &["--context-window", "4096", "/doctor"]);
    assert_finds(&doctor().exits(0).stdout, "warn  window", &["little for coding"]);
    project.write("AGENTS.md", "A rule to follow.\n".repeat(500));
    assert_finds(&doctor().exits(1).stdout, "FAIL  window", &["AGENTS.md"]);
    assert!(project.sessions().is_empty());
}

#[test]
fn a_template_that_drops_calls_even_if_the_first_call_works() {
    let caps = json!({"chat_template_caps": {"supports_tools": true, "supports_tool_calls": false}});
    let server = Server::new([read_file("notes.txt")]).route("/props", json_page(caps));
    let report = Project::new().run(&server, &["/doctor"]).stdout;
    assert_finds(&report, "warn  tools", &["drops calls", "--chat-template-file"]);
}

#[test]
fn a_key_that_the_environment_overrides() {
    let server = Server::with(|request| match request.header("authorization") {
        Some("Bearer stale-key-1") => error(401, "Bad key."),
        _ => read_file("notes.txt"),
    });
    let stored = |project: &Project| {
        let set =
            project.moonlet(&["/secret", "set", "GROQ_API_KEY"]).env("PATH", project.path("no-keyring"));
        set.stdin("fresh-key-1").run().exits(0);
    };
    let in_file =
        |project: &Project| _ = project.write(project.config_dir.join(".env"), "GROQ_API_KEY=fresh-key-1");
    let in_config = |project: &Project| _ = project.user_config(json!({"api_key": "fresh-key-1"}));
    type SetUp<'a> = &'a dyn Fn(&Project);
    let cases: [(SetUp, _, _); 3] = [
        (&stored, "GROQ_API_KEY", "the secret GROQ_API_KEY"),
        (&in_file, "GROQ_API_KEY", "/.env"),
        (&in_config, "LLM_API_KEY", "config.json"),
    ];
    for (keep, variable, place) in cases {
        let project = diverted(&server);
        keep(&project);
        let run = |key, word| project.moonlet(&["--provider", "groq", word]).env(variable, key).run();
        let report = run("stale-key-1", "/doctor").exits(1).stdout;
        assert_finds(&report, "warn  key", &[place, &format!("`unset {variable}`")]);
        assert_lacks(report, "-key-1");
        assert_has(run("stale-key-1", "Hi.").exits(1).stderr, "which overrides");
        assert_lacks(run("fresh-key-1", "/doctor").exits(0).stdout, "overrides");
    }
}

#[test]
fn a_missing_sandbox() {
    let (project, server) = (Project::new(), Server::with(|_| read_file("notes.txt")));
    for (refused, finding) in
        [("event.sandbox", "Linux 6.2"), ("event.sandbox and event.sandbox.isolated", "namespaces")]
    {
        let layer = "moonlet.on('process', function(event, proceed) if REFUSED then return nil, 'no' end return proceed(event) end)";
        project.user_script("old_kernel.lua", &layer.replace("REFUSED", refused));
        assert_finds(
            &project.run(&server, &["/doctor"]).exits(0).stdout,
            "warn  sandbox",
            &[finding, "To change that"],
        );
    }
}

#[test]
fn mends_are_listed_and_those_no_longer_needed_are_forgotten() {
    let (project, rejection) = (Project::new(), || error(400, "Unknown field: stream_options"));
    let server = Server::new([
        rejection(),
        read_file("notes.txt"),
        say("Fine."),
        read_file("notes.txt"),
        say("Fine."),
    ]);
    assert_finds(&project.run(&server, &["/doctor"]).exits(0).stdout, "ok    mend", &["no stream_options"]);
    project.run(&server, &["Hi."]).exits(0);
    assert_eq!(server.last().body.get("stream_options"), None);
    assert_lacks(project.run(&server, &["-c", "/doctor"]).exits(0).stdout, "mend");
    project.run(&server, &["-c", "Hi."]).exits(0);
    assert!(server.last().body["stream_options"].is_object());
}
