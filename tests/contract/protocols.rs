//! The three wire protocols.

use crate::support::*;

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
        assert_eq!((server.last().api(), server.last().pictures()), (Some(api), 1));
        assert_eq!(server.last().thoughts(), ["Hm.", "So."]);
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
        assert_eq!(server.last().thoughts(), vec![format!("by {}", api.name()); round / 3 + 1]);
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
