use crate::*;

/// One transparent pixel.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15\xc4\x89\
    \0\0\0\nIDATx\x9cc\0\x01\0\0\x05\0\x01\r\n-\xb4\0\0\0\0IEND\xaeB`\x82";

fn pictures(request: &Request) -> usize {
    request.messages().iter().map(|message| message.images).sum()
}

fn thoughts(request: &Request) -> Vec<String> {
    request.messages().into_iter().filter_map(|message| message.reasoning).collect()
}

#[test]
fn reasoning_calls_pictures_and_usage_work_on_each_protocol_and_across_a_resume() {
    for api in Api::ALL {
        let server = Server::new([
            think("Hm.")
                .say("Looking.")
                .call("read_file", json!({"path": "a.png"}))
                .call("list_dir", json!({}))
                .usage(100, 0, 10),
            think("So.").say("añ語🙂").usage(200, 90, 5).trickle(),
            say("Again."),
        ]);
        let project = Project::new();
        project.write("a.png", PNG);
        let result = project.run(&server, &["--api", api.name(), "-f", "json", "Look."]).exits(0).json();
        assert_eq!(result["text"], "añ語🙂");
        assert_eq!(result["usage"], json!({"input_tokens": 300, "cached_tokens": 90, "output_tokens": 15}));
        assert_eq!(server.connections(), 1);

        project.run(&server, &["--api", api.name(), "-c", "More."]).exits(0);
        assert_eq!((server.last().api(), pictures(&server.last())), (Some(api), 1));
        assert_eq!(thoughts(&server.last()), ["Hm.", "So."]);
        server.assert_each_request_extends_the_last();
    }
}

#[test]
fn a_session_moves_between_protocols_and_reasoning_stays_with_its_maker() {
    let server = Server::with(|request| match request.index % 2 {
        0 => think(format!("by {}", request.model())).call("list_dir", json!({})).id("same.id"),
        _ => say("Done."),
    });
    let project = Project::new();
    for (round, api) in Api::ALL.into_iter().chain(Api::ALL).enumerate() {
        project.run(&server, &["--api", api.name(), "-m", api.name(), "-c", "Go."]).exits(0);
        assert_eq!(thoughts(&server.last()), vec![format!("by {}", api.name()); round / 3 + 1]);
        assert_eq!(server.last().results().len(), round + 1);
    }
}

#[test]
fn recorded_streams_drive_a_call_and_a_cut_off_one_never_runs() {
    for api in Api::ALL {
        let recorded = |case: &str| {
            let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/streams");
            sse(std::fs::read(format!("{folder}/{}-{case}.sse", api.name())).unwrap())
        };
        let server = Server::new(["truncated", "toolcall", "followup"].map(recorded));
        let project = Project::new();
        project.write("config.txt", "port=7319");
        assert_has(project.run(&server, &["--api", api.name(), "Port?"]).exits(0).stdout, "7319");
        assert_has(server.request(1).last_result(), "cut off");
        assert_has(server.request(2).last_result(), "port=7319");
    }
}

#[test]
fn a_rejected_picture_becomes_a_note_for_good() {
    for words in ["Could not process image", "Bad request"] {
        let server = Server::with(move |request| match (request.index, pictures(request)) {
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
        _ if !thoughts(request).is_empty() => error(400, "property 'reasoning_content' is unsupported"),
        5 => say("Done."),
        done => think("Hm.").call("list_dir", json!({"depth": done + 1})),
    });
    Project::new().run(&server, &["Go."]).exits(0);
    assert_eq!(server.count(), 6 + 2);
}

#[test]
fn a_reply_cut_by_the_output_limit_is_continued_or_reported() {
    for api in Api::ALL {
        let server = Server::new([say("One, tw").stop(Stop::Length), say("o.")]);
        let output = Project::new().run(&server, &["--api", api.name(), "Count."]).exits(0);
        assert_eq!(output.stdout, "One, two.\n");
    }
    let server = Server::with(|_| say("La").stop(Stop::Length));
    let output = Project::new().run(&server, &["Sing."]).exits(3);
    assert_eq!((output.stdout.as_str(), server.count()), ("LaLaLaLa\n", 4));
    assert_has(output.stderr, "cut short");
}
