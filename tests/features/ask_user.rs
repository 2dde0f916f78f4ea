//! The `ask_user` tool.

use crate::support::repl::*;
use crate::support::*;

#[test]
fn ask_user_exists_only_with_someone_to_ask() {
    let project = Project::new();
    assert_lacks(first_request(&project, &["hi"]).0.text(), "ask_user");

    let ask = |choices| call("ask_user", json!({"question": "Which database?", "choices": choices}));
    let server = Server::new([
        ask(json!(["SQLite", "Postgres"])),
        ask(json!(["other"])),
        ask(json!([])),
        say("Done."),
    ]);
    project.user_script(
        "answer.lua",
        r#"moonlet.on("ask", function(event)
          return event.kind == "choice" and event.choices[2] or "Typed: " .. event.question
        end, { order = 1000 })"#,
    );
    let terminal = project.moonlet(&["go"]).server(&server).terminal(24, 80);
    assert_eq!(terminal.wait(), 0);
    assert_eq!(server.last().results(), ["Postgres", "Typed: Which database?", "Typed: Which database?"]);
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
