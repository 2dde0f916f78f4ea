//! Approving a call or a plan in the REPL.

use crate::support::repl::*;
use crate::support::*;

/// Waits for the question that shows this text, and for its keys.
#[track_caller]
fn answer(terminal: &Terminal, question: &str, keys: &str) {
    terminal.wait_for(question);
    terminal.wait_for("[y] yes");
    terminal.send(keys);
}

#[test]
fn always_saves_the_rule_that_it_showed_and_undo_takes_the_run_back() {
    let write = |text| call("write_file", json!({"path": "a.txt", "content": text}));
    let (project, server) = (Project::new(), Server::new([write("one\n"), write("two\n"), say("Written.")]));
    let terminal = start(&project, &server, &[]);
    terminal.line("go");
    answer(&terminal, "[a] always: Edit(./a.txt)", "a");
    terminal.wait_for("Written.");
    assert_eq!((terminal.text().matches("Allow").count(), project.read("a.txt").as_str()), (1, "two\n"));
    wait_for_prompt(&terminal, ">");
    exchange(&terminal, "/undo", "Undid");
    assert!(!project.exists("a.txt"));
}

#[test]
fn an_approved_plan_is_carried_out() {
    let (project, server) =
        (Project::new(), Server::new([say("1. Touch it."), bash("touch made"), say("Made.")]));
    let terminal = start(&project, &server, &["-y"]);
    terminal.line("/plan make it");
    answer(&terminal, "1. Touch it.\n\nApprove", "y");
    terminal.wait_for("Made.");
    terminal.wait_for("· yolo ·");
    assert!(project.exists("made"));
}
