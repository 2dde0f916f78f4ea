//! Requests that fail: which are sent again, and after what wait.

use crate::support::*;

#[test]
fn a_broken_stream_is_discarded_and_asked_for_again() {
    for api in Api::ALL {
        let half = || say("Half").call("write_file", json!({"path": "x", "content": "x"}));
        for broken in [half().cut(), half().end_early(), half().then_error("Overloaded")] {
            let (project, server) = (Project::new(), Server::new([broken, say("Whole.")]));
            let output = project.run(&server, &["--api", api.name(), "--yolo", "Go."]).exits(0);
            assert_eq!((output.stdout.as_str(), project.exists("x")), ("Whole.\n", false));
            assert_eq!(server.request(0).bytes, server.request(1).bytes);
        }
    }
}

#[test]
fn a_stated_wait_is_honoured_and_shown() {
    let server = Server::new([error(429, "Slow down").header("retry-after", "1.5"), say("Fine.")]);
    let output = Project::new().run(&server, &["Go."]).exits(0);
    assert!((server.request(1).arrived - server.request(0).arrived).as_secs_f64() >= 1.5);
    assert_has(&output.stderr, "Slow down");
    assert_has(&output.stderr, "1.5 s");

    let server = Server::new([error(429, "Tomorrow").header("retry-after", "9000")]);
    assert_has(Project::new().run(&server, &["Go."]).exits(1).stderr, "9000 s");
}

#[test]
fn a_wait_can_be_cancelled() {
    let (project, server) =
        (Project::new(), Server::new([error(429, "Slow down").header("retry-after", "100")]));
    let running = project.moonlet(&["Go."]).server(&server).spawn();
    running.wait_for("Slow down");
    running.signal(SIGINT);
    running.wait().exits(130);
}

#[test]
fn what_cannot_pass_is_sent_once_and_told_in_the_servers_words() {
    let broke = json!({"error": {"message": "Top up", "type": "insufficient_quota"}}).to_string();
    for (reply, words) in [
        (page(429, "application/json", broke), "Top up"),
        (error(402, "Pay"), "Pay"),
        (error(401, "Who?"), "Who? (HTTP 401); no key was sent"),
        (error(404, "Gone"), "ends in /v1"),
        (page(307, "text/plain", "").header("location", "https://other.test/"), "other.test"),
        (page(200, "text/html", "<html>Sign in</html>"), "Sign in"),
    ] {
        let server = Server::new([reply]);
        assert_has(Project::new().run(&server, &["Go."]).exits(1).stderr, words);
    }
}

#[test]
fn retries_and_both_limits_on_silence_are_settings() {
    let server = Server::with(|_| error(503, "Busy").header("retry-after", "0"));
    Project::new().run(&server, &["--retries", "2", "Go."]).exits(1);
    assert_eq!(server.count(), 3);

    let comments = raw("HTTP/1.1 200 OK\r\n\r\n".to_owned() + &": wait\n\n".repeat(9));
    for (reply, flag, words) in [
        (raw("").stall(), "--first-byte-timeout", "0.3 s"),
        (comments.stall(), "--first-byte-timeout", "0.3 s"),
        (say("Well,").stall(), "--idle-timeout", "idle_timeout"),
    ] {
        let server = Server::new([reply]);
        assert_has(
            Project::new().run(&server, &["--retries", "0", flag, "0.3", "Go."]).exits(1).stderr,
            words,
        );
    }
}
