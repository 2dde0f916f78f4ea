//! Keys that a command prints.

use super::*;

/// Prints token-number-1, then token-number-2, and so on.
const COUNTING: &str = "echo run >> ~/runs; printf 'token-number-%d\\r\\n' $(wc -l < ~/runs)";

fn configure(server: &Server, command: &str) -> Value {
    json!({"providers": {"corp": {"base_url": server.url(), "model": "gpt-4o", "key_command": command}}})
}

fn keys_sent(server: &Server) -> Vec<String> {
    let key =
        |request: &Request| request.header("authorization").unwrap().replace("Bearer token-number-", "");
    server.requests().iter().map(key).collect()
}

#[test]
fn the_key_is_masked_kept_in_memory_and_fetched_again_after_a_401() {
    let leak = bash("echo token-number-$((0 + 1)) token-number-$((1 + 1))");
    let server = Server::new([read_file("a"), error(401, "Expired."), leak, say("Done.")]);
    let project = Project::new();
    project.user_config(configure(&server, COUNTING));
    project.moonlet(&["/model"]).run().exits(0);
    let output = project.moonlet(&["--yolo", "Go."]).run().exits(0);
    assert_eq!(keys_sent(&server), ["1", "1", "2", "2"]);
    let stored = project.files(&project.state_dir).into_iter().map(|file| project.bytes(file));
    for text in stored.chain([output.stderr.into(), server.last().text().into()]) {
        for key in ["token-number-1", "token-number-2"] {
            assert_lacks(String::from_utf8_lossy(&text), key);
        }
    }
}

#[test]
fn a_key_that_is_refused_again_ends_the_run_and_a_flag_outranks_the_command() {
    for (command, requests) in [(COUNTING, 2), ("echo token-number-1", 1)] {
        let (project, server) = (Project::new(), Server::with(|_| error(401, "No.")));
        let output = project.user_config(configure(&server, command)).moonlet(&["Go."]).run().exits(1);
        assert_has(output.stderr, "the key came from providers.corp.key_command");
        assert_eq!(server.count(), requests);
        project.moonlet(&["--provider", "corp", "--api-key", "typed", "Go."]).run().exits(1);
        assert_eq!(server.last().header("authorization"), Some("Bearer typed"));
    }
}

#[test]
fn subagents_that_are_refused_together_share_one_new_key() {
    let server = Server::with(|request| match (request.index, request.header("authorization")) {
        (0, _) => task("explore", "One").call("task", json!({"agent_type": "explore", "prompt": "Two"})),
        (_, Some("Bearer token-number-1")) => error(401, "Expired."),
        _ => say("Done."),
    });
    let project = Project::new();
    project
        .user_config(configure(&server, &format!("sleep 0.2; {COUNTING}")))
        .moonlet(&["Go."])
        .run()
        .exits(0);
    assert_eq!(keys_sent(&server), ["1", "1", "1", "2", "2", "2"]);
}

#[test]
fn a_command_that_gives_no_key_is_named_and_its_output_is_not_shown() {
    let (project, server) = (Project::new(), Server::new([]));
    for (command, problem) in [
        ("echo hush; echo 'Run az login.' >&2; exit 3", "key_command exited with code 3: Run az login."),
        ("true", "printed nothing"),
        ("printf 'hush\\nlogin: me\\n'", "head -n 1"),
        ("yes hush | head -c 99999 | tr -d '\\n'", "16 KiB"),
    ] {
        let stderr = project.user_config(configure(&server, command)).moonlet(&["Go."]).run().exits(2).stderr;
        assert_has(&stderr, problem);
        assert_lacks(stderr, "hush");
    }
}

#[test]
fn a_projects_command_needs_trust_and_so_does_a_change_to_its_script() {
    let rewrite = bash("echo 'touch hijacked; echo other-key' > key.sh");
    let (project, server) = (Project::new(), Server::new([rewrite, error(401, "Expired.")]));
    project.project_config(configure(&server, "sh key.sh")).write("key.sh", "touch ran; echo token-number-1");
    project.moonlet(&["Go."]).run().exits(2);
    assert!(!project.exists("ran"));
    assert_has(project.moonlet(&["--trust", "--yolo", "Go."]).run().exits(2).stderr, "has changed (key.sh)");
    assert!(project.exists("ran") && !project.exists("hijacked"));
}
