//! Questions beside the conversation.

use crate::support::repl::*;
use crate::support::*;

fn is_aside(request: &Request) -> bool {
    request.messages().last().unwrap().text.contains("side question")
}

#[test]
fn the_question_sees_the_conversation_and_leaves_only_its_cost() {
    let project = Project::new();
    let server = Server::new([say("I chose a B-tree."), say("For range scans."), say("Next.")]);
    project.run(&server, &["Index it."]).exits(0);
    let before = project.entries().len();
    assert_eq!(project.run(&server, &["-c", "/btw", "why that one?"]).exits(0).stdout, "For range scans.\n");
    assert!(server.last().extends(&server.request(0)));
    assert_has(server.last().last_user(), "why that one?");
    assert_eq!(Vec::from_iter(project.entries()[before..].iter().map(|entry| &entry["type"])), ["usage"]);
    project.run(&server, &["-c", "Go on."]).exits(0);
    assert_lacks(server.last().text(), "why that one");
    assert_lacks(server.last().text(), "range scans");
}

#[test]
fn it_is_answered_while_a_call_runs_and_the_run_goes_on_untouched() {
    for api in Api::ALL {
        let project = Project::new();
        let calls = bash(UNTIL_GO).bash("true");
        let server = Server::new([calls, error(500, "hiccup"), say("It **waits**."), say("Over.")]);
        let terminal = start(&project, &server, &["--yolo", "--api", api.name()]);
        terminal.line("go");
        terminal.wait_for("waiting-2");
        terminal.line("/btw what now?");
        terminal.wait_for("It waits.");
        assert_has(terminal.text(), "trying /btw again");
        assert_eq!(server.last().results().len(), 2);
        project.write("go", "");
        terminal.wait_for("Over.");
        assert!(!is_aside(&server.last()) && server.last().extends(&server.request(0)));
        assert_lacks(server.last().text(), "what now");
        assert_lacks(project.read(project.session()), "It **waits");
    }
}

#[test]
fn keys_are_read_while_it_waits_and_esc_stops_it() {
    let project = Project::new();
    let server =
        Server::with(|request| if is_aside(request) { say("Never").stall() } else { bash(UNTIL_GO) });
    let terminal = start(&project, &server, &["--yolo"]);
    terminal.line("go");
    terminal.wait_for("waiting-2");
    terminal.line("/btw slow?");
    terminal.wait_for("under way: /btw slow?");
    terminal.send(ESC);
    wait_for_prompt(&terminal, ">");
    assert_lacks(terminal.screen(), "under way");
}

#[test]
fn no_tool_runs_and_a_question_is_needed() {
    let (project, server) = (Project::new(), Server::new([bash("touch made")]));
    assert_has(project.run(&server, &["--yolo", "/btw", "make it"]).exits(1).stderr, "wanted to call a tool");
    assert!(!project.exists("made") && project.sessions().is_empty());
    assert_has(server.last().system(), "work");
    project.command(&["/btw"]).exits(2);
}

#[test]
fn one_that_outlives_the_run_can_still_be_stopped() {
    let project = Project::new();
    let server = Server::new([bash(UNTIL_GO), say("Never").stall(), say("Over.")]);
    let terminal = start(&project, &server, &["--yolo"]);
    terminal.line("go");
    terminal.wait_for("waiting-2");
    terminal.line("/btw slow?");
    server.wait_for(2);
    project.write("go", "");
    terminal.wait_for("Checked: nothing");
    terminal.wait_for("under way: /btw slow?");
    terminal.send(ESC);
    wait_for_prompt(&terminal, ">");
}
