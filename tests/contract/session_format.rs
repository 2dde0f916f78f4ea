//! The stored format, and /inspect. The fixture is what version 1 looks like: never change it.

use crate::support::*;
use crate::{command, echo};
use std::path::PathBuf;

pub const VERSION_1: &str = include_str!("../fixtures/sessions/version-1.jsonl");

/// Stores a log as the session `fixture`.
pub fn plant(project: &Project, log: impl AsRef<[u8]>) -> PathBuf {
    let path = project.state_dir.join("sessions/planted/fixture.jsonl");
    let text = String::from_utf8_lossy(log.as_ref()).replace("/project", project.dir.to_str().unwrap());
    project.write(&path, text);
    path
}

/// The fixture up to its compaction, with one line changed. Lines count from 1.
fn with_line(number: usize, change: impl Fn(&str) -> String) -> String {
    let lines = VERSION_1.split_inclusive('\n').take_while(|line| !line.starts_with(r#"{"type":"mask""#));
    lines.zip(1..).map(|(line, at)| if at == number { change(line) } else { line.into() }).collect()
}

#[test]
fn a_version_1_session_opens_with_its_history_state_and_usage() {
    let (project, server) = (Project::new(), echo());
    plant(&project, VERSION_1);
    project.user_script(
        "peek.lua",
        r#"moonlet.command { name = "peek", run = function(_, agent)
             return moonlet.json.encode({ todos = agent:state("todos"), usage = agent:usage(), model = agent:state("model") })
           end }"#,
    );
    command(&project, &["/inspect", "fixture"]).exits(0);
    let seen = command(&project, &["-r", "fixture", "/peek"]).exits(0).json();
    assert_eq!(seen["todos"], json!([{"content": "Fix the parser", "status": "in_progress"}]));
    assert_eq!((&seen["usage"]["input_tokens"], &seen["usage"]["output_tokens"]), (&json!(600), &json!(60)));

    assert_eq!(project.run(&server, &["-r", "fixture", "And now?"]).exits(0).stderr, "");
    let request = server.last();
    assert_eq!(request.system(), "You fix things.");
    let texts: Vec<_> = request.messages().into_iter().map(|message| message.text).collect();
    assert_eq!(texts[..6], ["The summary.", "", "[masked]", "no such file", "It is fixed. ✓", "Thanks."]);
    assert_lacks(request.text(), "A detour");
}

#[test]
fn a_newer_version_is_refused_and_left_alone() {
    let project = Project::new();
    let path = plant(&project, VERSION_1.replace(r#""version":1"#, r#""version":2"#) + "torn");
    let before = project.read(&path);
    for (args, code) in [
        (&["-r", "fixture", "go"][..], 2),
        (&["/inspect", "fixture"], 1),
        (&["/export", "fixture"], 1),
        (&["/fork", "fixture"], 1),
    ] {
        let output = project.run(&echo(), args).exits(code).to_string();
        assert!(output.contains("version 2") && output.contains("upgrade"), "{output}");
    }
    assert_eq!((project.read(&path), project.sessions().len()), (before, 1));
}

#[test]
fn inspect_names_each_fault_with_its_line_and_changes_nothing() {
    let project = Project::new();
    let faults = [
        (with_line(1, |_| String::new()), 1, "header"),
        (with_line(4, |line| line.replace("text", "txet")), 4, "\"text\""),
        (with_line(4, |line| line.replace("user", "usher")), 4, "usher"),
        (with_line(4, |_| "\0\0\0\n".into()), 4, "damaged"),
        (with_line(3, |_| String::new()), 3, "entry 3 is where entry 2"),
        (with_line(5, |line| line.replace("call_b", "call_a")), 5, "an id of its own"),
        (with_line(6, |line| line.replace("call_a", "call_z")), 6, "answers no call"),
        (with_line(7, |_| String::new()), 5, "call_b (bash) has no result"),
        (VERSION_1[..VERSION_1.len() - 7].to_owned(), VERSION_1.lines().count(), "cut short"),
    ];
    for (log, line, words) in faults {
        let path = plant(&project, log);
        let before = project.read(&path);
        let result = command(&project, &["--format", "json", "/inspect", "fix"]).exits(1).json();
        let is_it =
            |found: &Value| found["line"] == line && found["problem"].as_str().unwrap().contains(words);
        assert!(result["details"]["problems"].as_array().unwrap().iter().any(is_it), "{words}: {result}");
        assert_has(command(&project, &["/inspect", "fix"]).exits(1).stdout, &format!(".jsonl:{line}: "));
        assert_eq!(project.read(&path), before);
    }
}

#[test]
fn damage_to_any_line_is_reported_and_the_rest_is_kept() {
    let (project, server) = (Project::new(), echo());
    let whole = with_line(0, str::to_owned);
    for number in 1..=whole.lines().count() {
        let path = plant(&project, with_line(number, |line| format!("{}\n", &line[..20])));
        let before = project.read(&path);
        let output = project.run(&server, &["-r", "fixture", "go on"]).exits(0);
        assert_has(output.stderr, &format!("fixture.jsonl:{number}: "));
        for (line, text) in [(4, "Fix the parser."), (8, "It is fixed.")] {
            assert_eq!(server.last().text().contains(text), line != number, "line {number}");
        }
        assert!(project.read(&path).starts_with(&before));
    }
}

#[test]
fn a_damaged_snapshot_falls_back_on_what_came_before() {
    let (project, server) = (Project::new(), echo());
    plant(&project, VERSION_1.replace(r#""snapshot":{"#, r#""snapshot":["#) + &"?\n".repeat(9));
    let output = project.run(&server, &["-r", "fixture", "go on"]).exits(0);
    assert_has(output.stderr, "6 more damaged lines");
    assert_eq!(server.last().texts("user")[0], "Fix the parser.");
}

#[test]
fn reasoning_is_not_sent_back_across_a_gap() {
    let project = Project::new();
    let server = Server::with(|_| think("Hm.").say("Yes."));
    for prompt in ["one", "two"] {
        project.run(&server, &["--api", "messages", "-c", prompt]).exits(0);
    }
    project.write(project.session(), project.read(project.session()).replace(r#""two""#, "two"));
    project.run(&server, &["--api", "messages", "-c", "three"]).exits(0);
}

#[test]
fn no_damage_breaks_a_reader_and_inspect_finds_all_that_resuming_does() {
    let project = Project::new();
    let whole = plant(&project, VERSION_1);
    project.user_script("mangle.lua", include_str!("mangle.lua"));
    let args = ["--base-url", &echo().url(), "-m", "any", "/mangle", "400", whole.to_str().unwrap()];
    let flagged: u32 = command(&project, &args).exits(0).stdout.trim().parse().unwrap();
    assert!((100..400).contains(&flagged), "{flagged}");
}
