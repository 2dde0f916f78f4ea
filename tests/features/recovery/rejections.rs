//! Requests that the server rejects for a picture or for reasoning.

use crate::support::*;

#[test]
fn a_rejected_picture_becomes_a_note_for_good() {
    for words in ["Could not process image", "Bad request"] {
        let server = Server::with(move |request| match (request.index, request.pictures()) {
            (0, _) => think("Hm.").call("read_file", json!({"path": "a.png"})),
            (_, 0) => say("Fine."),
            _ => error(400, words),
        });
        let project = Project::new();
        project.write("a.png", PNG);
        assert_has(project.run(&server, &["--api", "messages", "Look."]).exits(0).stderr, words);
        assert_has(server.last().last_result(), "rejected");
        project.run(&server, &["--api", "messages", "-c", "More."]).exits(0);
        assert_eq!(server.count(), 4);
    }
}

#[test]
fn rejected_reasoning_is_dropped_and_after_a_second_time_no_longer_sent() {
    let server = Server::with(|request| match request.results().len() {
        _ if !request.thoughts().is_empty() => error(400, "property 'reasoning_content' is unsupported"),
        5 => say("Done."),
        done => think("Hm.").call("list_dir", json!({"depth": done + 1})),
    });
    Project::new().run(&server, &["Go."]).exits(0);
    assert_eq!(server.count(), 6 + 2);
}
