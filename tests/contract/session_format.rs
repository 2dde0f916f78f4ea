//! The stored format: old sessions open, newer ones are refused, and damage costs only its own line.

use crate::support::stored_session::*;
use crate::support::*;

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
    project.command(&["/inspect", "fixture"]).exits(0);
    let seen = project.command(&["-r", "fixture", "/peek"]).exits(0).json();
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
