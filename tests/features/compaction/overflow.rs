//! When the provider refuses a request as too long, or no summary can be had.

use super::worker::*;
use crate::support::*;

fn learned_window(project: &Project, server: &Server) -> Value {
    project.run(server, &["-c", "-f", "json", "/context"]).exits(0).json()["details"]["window"].take()
}

#[test]
fn one_overflow_teaches_the_window_for_good() {
    for api in Api::ALL {
        let project = emitting();
        let server = worker(40, |step| emit(step, 2_000)).window(8_000);
        project.run(&server, &["--api", api.name(), "the task"]).exits(0);
        let refusals = server.take_refusals();
        assert!(refusals.len() == 1 && refusals[0].contains("overflow"), "{api:?}: {refusals:?}");
        assert!((6_000..=8_000).contains(&learned_window(&project, &server).as_u64().unwrap()));
        assert_has(server.last().text(), "the task");
    }
}

#[test]
fn the_limit_is_read_from_each_provider_s_words() {
    for (message, window) in [
        ("This model's maximum context length is 16385 tokens. However, you requested 20000 tokens", 16_385),
        ("prompt is too long: 210123 tokens > 200000 maximum", 200_000),
        ("input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000, decrease it", 200_000),
        ("The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)", 1_048_575),
        ("Range of input length should be [1, 30720]", 30_720),
        ("request (9000 tokens) exceeds the available context size (8192 tokens)", 8_192),
        ("Input tokens exceed the configured limit of 272,000 tokens. Yours were 300,000", 272_000),
        ("Your request exceeded model token limit: 262144 (requested: 291351)", 262_144),
        ("Prompt too long", 4_096),
    ] {
        let project = emitting();
        let server = Server::new([emit(0, 100), error(400, message), say(SUMMARY), say("Done.")]);
        assert_eq!(project.run(&server, &["go"]).exits(0).stdout, "Done.\n");
        assert_eq!(learned_window(&project, &server), window, "{message}");
    }
}

#[test]
fn the_room_asked_for_the_reply_shrinks_with_the_window() {
    let refusal = error(400, "input length and `max_tokens` exceed context limit: 1500 + 32000 > 16000");
    let server = Server::new([refusal, say("Done.")]);
    Project::new().run(&server, &["--api", "messages", "--max-output", "32000", "go"]).exits(0);
    assert_eq!(server.last().body["max_tokens"], 4_000);
}

#[test]
fn a_history_beyond_the_window_is_summarised_in_pieces() {
    let project = emitting();
    let wordy = worker(30, |step| emit(step, 3_000).say(format!("<thought {step}> {}", "word ".repeat(300))));
    project.run(&wordy, &["the task"]).exits(0);
    let server = worker(0, |_| say("")).window(8_000);
    project.run(&server, &["-c", "--context-window", "8000", "go on"]).exits(0);
    let pieces: Vec<_> = server.requests().into_iter().filter(asks_for_summary).collect();
    assert!(pieces.len() > 1 && pieces[1].text().contains(SUMMARY));
    assert!(
        (0..30).all(|step| pieces.iter().any(|piece| piece.text().contains(&format!("<thought {step}>"))))
    );
}

#[test]
fn a_latest_result_that_fills_the_window_is_cut() {
    let project = emitting();
    let server = worker(1, |step| emit(step, 14_000)).window(4_096);
    project.run(&server, &["the task"]).exits(0);
    assert_eq!(server.take_refusals().len(), 1);
    assert_has(server.last().last_result(), "<out 0>");
    assert_has(server.last().last_result(), "To get it back");
}

#[test]
fn a_call_that_fills_the_window_goes_with_its_result() {
    let project = Project::new();
    let write = |_| call("write_file", json!({"path": "big", "content": "line\n".repeat(8_000)}));
    let server = worker(1, write).window(8_192);
    project.run(&server, &["-y", "--context-window", "8192", "the task"]).exits(0);
    assert_has(server.last().last_user(), "the task");
}

#[test]
fn without_a_usable_summary_the_run_goes_on() {
    let summaries = [
        (error(400, "no"), "No summary could be written"),
        (bash("touch made"), "No summary could be written"),
        (say("Goal: cut").stop(Stop::Length), "No summary could be written"),
        (say("Far too long. ".repeat(3_000)), "Far too long."),
    ];
    for (summary, expected) in summaries {
        let project = emitting();
        let step = |step| emit(step, 100).say("Thinking aloud. ".repeat(100));
        let server = worker_with(30, step, summary).window(8_192);
        project.run(&server, &["-y", "--context-window", "8192", "the task"]).exits(0);
        assert_has(&server.last().texts("user")[0], expected);
        assert_has(&server.last().texts("user")[0], "the task");
        assert!(!project.exists("made"));
    }
}

#[test]
fn a_request_that_cannot_fit_fails_at_once_and_does_not_spoil_the_session() {
    let (project, server) = (Project::new(), worker(0, |_| say("")).window(4_096));
    let output = project.moonlet(&[]).server(&server).stdin("word ".repeat(8_000)).run().exits(1);
    assert_has(output.stderr, "nothing more can be removed");
    assert_eq!(server.take_refusals().len(), 1);
    project.run(&server, &["-c", "something short"]).exits(0);
}

#[test]
fn a_server_that_always_overflows_is_given_up_on() {
    let project = emitting();
    let server =
        Server::with(
            |request| if request.index == 0 { emit(0, 100) } else { error(400, "prompt is too long") },
        );
    assert_has(project.run(&server, &["go"]).exits(1).stderr, "prompt is too long");
    assert!(server.count() <= 5);
    project.command(&["/inspect"]).exits(0);
}

#[test]
fn a_window_that_the_prompt_fills_is_not_summarised_at_every_turn() {
    let (project, server) = (emitting(), worker(5, |step| emit(step, 0)));
    project.run(&server, &["--context-window", "1000", "go"]).exits(0);
    assert!(project.entries_of("compaction").len() <= 2);
}

#[test]
fn with_compaction_off_an_overflow_is_an_error() {
    for mode in ["shadow", "disabled"] {
        let (project, server) = (emitting(), Server::new([emit(0, 100), error(400, "prompt is too long")]));
        assert_has(project.run(&server, &["--compaction", mode, "go"]).exits(1).stderr, "prompt is too long");
    }
}

#[test]
fn memory_that_the_window_cannot_hold_is_carried_by_its_path() {
    let project = emitting();
    project.write("web/AGENTS.md", "A long rule. ".repeat(2400)).write("web/a.js", "a");
    let step =
        |step| if step == 0 { call("read_file", json!({"path": "web/a.js"})) } else { emit(step, 100) };
    let server = worker(5, step).window(8192);
    project.run(&server, &["--context-window", "8192", "go"]).exits(0);
    assert_eq!(server.take_refusals(), [""; 0]);
    assert_has(&server.last().texts("user")[0], "web/AGENTS.md");
    assert_lacks(server.last().text(), &"A long rule. ".repeat(1000));
}

#[test]
fn a_window_that_the_todos_fill_is_not_summarised_at_every_turn() {
    let todos = vec![json!({"content": "word ".repeat(190), "status": "pending"}); 17];
    let server =
        worker(
            9,
            move |step| if step == 0 { call("todo_write", json!({"todos": todos})) } else { emit(step, 50) },
        );
    emitting().run(&server, &["--context-window", "8192", "go"]).exits(0);
    let summaries = server.requests().iter().filter(|request| asks_for_summary(request)).count();
    assert!(summaries <= 2, "{summaries} summaries");
}
