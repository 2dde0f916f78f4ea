//! Attempts on the screen, and their questions.

use crate::support::attempts::*;
use crate::support::*;

#[test]
fn each_attempt_has_a_live_row_and_escape_stops_them_all() {
    let project = unsolved();
    let server = Server::with(|request| match (request.model(), request.texts("user").len()) {
        ("mock", _) => say("Still here."),
        (_, 1) => say("Done.").usage(1_000_000, 0, 0),
        _ => say("").stall(),
    });
    project.user_config(
        json!({"models": {"a": {"price": {"input": 0.25, "output": 1}}}, "context_window": 9_000_000}),
    );
    let terminal =
        repl::start(&project, &server, &["--best-of-models", "a", "--max-parallel", "7", "--sandbox=false"]);
    terminal.line(&format!("/best-of 8 --until \"{CHECK}\" Fix it."));
    terminal.wait_until("a row for each", |terminal| {
        let screen = terminal.screen();
        screen.matches("working · 2 turns · $0.2500 · check failed").count() == 7
            && screen.contains("attempt 8: a at 1  waiting")
    });
    terminal.send(repl::ESC);
    terminal.wait_for("interrupted");
    wait_until("the copies to go", || !project.state_dir.join("attempts").exists());
    assert_nothing_is_left(&project);
    repl::exchange(&terminal, "/goal clear", "dropped");
    repl::exchange(&terminal, "Hello?", "Still here.");
}

#[test]
fn the_user_chooses_from_the_diffs() {
    let project = unsolved();
    let server =
        models([("a", vec![bash("echo one > answer.txt")]), ("b", vec![bash("echo two > answer.txt")])]);
    let terminal =
        repl::start(&project, &server, &["--yolo", "--best-of-models", "a,b", "--best-of-pick", "user"]);
    terminal.line("/best-of 2 Fix it.");
    terminal.wait_for("none of them");
    assert!(terminal.text().contains("+ one") && terminal.text().contains("+ two"), "{}", terminal.text());
    terminal.send(format!("{}\r", repl::DOWN));
    terminal.wait_for("Attempt 2 of 2 wins.");
    assert_eq!(project.read("answer.txt"), "two\n");
}

#[test]
fn an_approval_names_its_attempt_and_always_holds_for_all() {
    let (project, server) = (unsolved(), models([("mock", vec![bash("touch made")])]));
    let terminal = repl::start(&project, &server, &[]);
    terminal.line("/best-of 3 Make it.");
    terminal.wait_for("Allow bash for attempt");
    terminal.wait_for("[a] always");
    terminal.send("a");
    terminal.wait_for("of 3 wins.");
    assert!(project.exists("made"));
    assert_eq!(terminal.text().matches("Allow bash").count(), 1);
}

#[test]
fn the_mode_and_the_model_are_those_of_the_moment() {
    let (project, server) = (unsolved(), models([("other", vec![bash(FIX)])]));
    let terminal = repl::start(&project, &server, &[]);
    repl::exchange(&terminal, "/mode yolo", "Mode: yolo");
    repl::exchange(&terminal, "/model other", "other");
    repl::exchange(&terminal, "/best-of 2 Fix it.", "of 2 wins.");
    assert_eq!(project.read("answer.txt"), "right\n");
}

#[test]
fn json_lines_show_each_attempt_as_a_call() {
    let (project, server) = (unsolved(), models([("a", vec![bash(FIX)])]));
    let events = race(&project, &server, "a,a", &["--until", CHECK, "-f", "jsonl"]).run().exits(0).jsonl();
    let count = |kind: &str| events.iter().filter(|e| e["type"] == kind && e["name"] == "attempt").count();
    assert_eq!((count("tool_call"), count("tool_result")), (2, 2));
    assert!(
        events
            .iter()
            .any(|event| event["text"].as_str().is_some_and(|text| text.starts_with("working · 1 turn")))
    );
}
