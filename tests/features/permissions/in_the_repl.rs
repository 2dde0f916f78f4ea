//! The REPL together with the other bundled scripts.

use super::*;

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

#[test]
fn a_task_and_its_subagent_share_a_row() {
    let script =
        [call("task", json!({"prompt": "Look around"})), bash(UNTIL_GO), say("Found."), say("Over.")];
    let (project, server) = (Project::new(), Server::new(script));
    let terminal = start(&project, &server, &["-y"]);
    terminal.line("go");
    terminal.wait_for("> go\n\n↳ task Look around  bash echo");
    project.write("go", "");
    terminal.wait_for("Over.");
    assert_has(terminal.text(), "> go\n\n✓ task Look around  1 line");
    assert_lacks(terminal.text(), "↳");
}

#[test]
fn a_job_and_a_long_output_are_called_that() {
    let job = call("bash", json!({"command": UNTIL_GO, "background": true}));
    let (project, server) = (Project::new(), Server::new([job, bash("seq 99999"), say("Over.")]));
    let terminal = start(&project, &server, &["-y"]);
    exchange(&terminal, "go", "Over.");
    assert_has(terminal.text(), "  in the background · ");
    assert_has(terminal.text(), "seq 99999  long output · ");
    terminal.send(CTRL_D);
    assert_eq!(terminal.wait(), 0);
}

#[test]
fn a_session_is_picked_from_a_list() {
    let (project, server) = (Project::new(), parrot());
    for prompt in ["apples", "pears"] {
        project.run(&server, &[prompt]).exits(0);
    }
    let terminal = start(&project, &server, &[]);
    terminal.line("/resume");
    terminal.wait_for("2 of 2");
    exchange(&terminal, "appl", "> apples\n\nHeard 1.");
    terminal.line("more");
    let texts = server.wait_for(3).texts("user");
    assert!(texts[0] == "apples" && texts.contains(&"more".to_owned()), "{texts:?}");
}

#[test]
fn the_model_asks_the_user() {
    let ask = call("ask_user", json!({"question": "Which one?", "choices": ["Red", "Blue"]}));
    let (project, server) = (Project::new(), Server::new([ask, say("Good.")]));
    let terminal = start(&project, &server, &[]);
    terminal.line("go");
    terminal.wait_for("3 of 3");
    terminal.send(format!("{DOWN}\r"));
    terminal.wait_for("Good.");
    assert_has(terminal.text(), "✓ ask_user Which one?");
    assert_eq!(server.last().last_result(), "Blue");
}

#[test]
fn a_model_is_picked_from_a_list() {
    let models = json!({"data": [{"id": "small"}, {"id": "large"}]}).to_string();
    let (project, server) =
        (Project::new(), parrot().route("/v1/models", page(200, "application/json", models)));
    let terminal = start(&project, &server, &["-m", "small"]);
    terminal.line("/model");
    terminal.wait_for("2 of 2");
    exchange(&terminal, "lar", "  large · ");
    exchange(&terminal, "go", "Heard 1.");
    assert_has(server.last().text(), "\"model\":\"large\"");
}
