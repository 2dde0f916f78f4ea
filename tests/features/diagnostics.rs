//! The diagnostic log says what happened, and never with a key in it.

use crate::support::*;

const KEY: &str = "plain-words-that-open-the-door";

/// All that is stored under the scratch root, sessions or not as asked, but for the user's own config.
fn stored(project: &Project, with_sessions: bool) -> String {
    let mut files = project.files(&project.root);
    files.retain(|file| {
        !file.starts_with(&project.config_dir) && (with_sessions || !project.sessions().contains(file))
    });
    files.iter().map(|file| project.read(file)).collect()
}

#[test]
fn the_log_is_written_only_when_asked_for() {
    let (project, server) = (Project::new(), Server::with(|_| say("Yes.")));
    let port = server.port().to_string();
    let output = project.run(&server, &["hi"]).exits(0);
    assert_lacks(stored(&project, false) + &output.stderr, &port);
    let output = project.run(&server, &["--log-level", "debug", "hi"]).exits(0);
    assert_has(stored(&project, false) + &output.stderr, &port);
    assert_eq!(output.stdout, "Yes.\n");
}

#[test]
fn a_key_is_never_logged_stored_or_shown_even_if_the_server_repeats_it() {
    for (api, source) in Api::ALL.into_iter().zip(["flag", "variable", "config"]) {
        let project = Project::new();
        let server = Server::new([
            error(500, &format!("Trouble with {KEY}.")).header("x-echo", KEY),
            bash("env"),
            error(401, &format!("Incorrect API key provided: {KEY}.")),
        ]);
        let launch =
            project.moonlet(&["-y", "--api", api.name(), "--log-level", "debug", "-f", "jsonl", "go"]);
        let launch = match source {
            "flag" => launch.args(&["--api-key", KEY]),
            "variable" => launch.env("LLM_API_KEY", KEY),
            _ => {
                project.user_config(json!({"api_key": KEY}));
                launch
            }
        };
        let output = launch.server(&server).run().exits(1);
        assert!(
            server.last().headers.iter().any(|(_, value)| value.contains(KEY)),
            "{source}: the key was not sent"
        );
        assert_has(&output.stdout, "Incorrect API key");
        assert_lacks(format!("{output}{}{}", stored(&project, true), server.last().text()), KEY);
    }
}
