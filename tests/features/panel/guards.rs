//! Starting and ending, who is admitted, and the limits on requests.

use std::io::Write;
use std::net::TcpListener;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

use super::client::*;
use crate::support::*;

const ROUTES: [&str; 15] = [
    "GET /",
    "GET /events",
    "POST /input",
    "POST /stop",
    "POST /draft",
    "POST /unsent",
    "POST /picture",
    "GET /picture",
    "POST /answer",
    "GET /sessions",
    "GET /models",
    "GET /file",
    "GET /changes",
    "GET /diff",
    "GET /unknown",
];

fn idle_panel() -> (Panel, Project, Server) {
    let (project, server) = (Project::new(), Server::new([]));
    (Panel::start(&project, &server, &[]), project, server)
}

#[test]
fn each_start_has_its_own_token_and_ends_on_a_signal_or_on_exit() {
    let (first, project, server) = idle_panel();
    let second = Panel::start(&project, &server, &[]);
    assert!(first.token.len() >= 32 && first.token != second.token);
    let _pages = [first.open_page(), second.open_page()];
    first.end(Some(SIGINT)).exits(130);
    second
        .connect()
        .write_all((second.head("POST /input") + "Content-Length: 16\r\n\r\n{\"text\":\"/exit\"}").as_bytes())
        .unwrap();
    second.end(None).exits(0);
    assert!(project.sessions().is_empty());
}

#[test]
fn a_bad_or_taken_port_or_an_unknown_session_is_wrong_usage() {
    let (project, taken) = (Project::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port().to_string();
    for (args, why) in [
        (["/web", "soon"], "is not a port"),
        (["/web", "65536"], "is not a port"),
        (["/web", &port], "name another port"),
        (["--resume=nothing", "/web"], "no session id"),
    ] {
        let output = project.moonlet(&args).run().exits(2);
        assert_has(&output.stderr, why);
        assert_eq!(output.stdout, "");
    }
}

#[test]
fn every_route_needs_the_token_a_loopback_host_and_no_foreign_origin() {
    let (panel, _project, server) = idle_panel();
    let (token, own) = (&panel.token, format!("127.0.0.1:{}", panel.port));
    let body = "Content-Length: 13\r\n\r\n{\"text\":\"hi\"}";
    for route in ROUTES {
        let head = panel.head(route);
        for wrong in ["", &token[1..], &token.to_uppercase(), &format!("{token}0")] {
            panel.exchange(head.replace(token, wrong) + body).is_refused(401, "token");
        }
        for host in
            ["", "panel.invalid", "localhost.invalid:80", "127.0.0.1.invalid", "localhost:1@x.invalid"]
        {
            panel.exchange(head.replace(&own, host) + body).is_refused(403, "Host");
        }
        panel.exchange(head.replace("Host", "Other") + body).is_refused(403, "Host");
        panel.exchange(format!("{head}Host: panel.invalid\r\n{body}")).is_refused(403, "Host");
        for origin in ["", "null", "http://panel.invalid", "http://127.0.0.1", &format!("https://{own}")] {
            panel.exchange(format!("{head}Origin: {origin}\r\n{body}")).is_refused(403, "origin");
        }
    }
    assert_eq!((server.count(), panel.open_page().items.len()), (0, 0));
    for host in [&own, "LocalHost:9", "[::1]:9"] {
        let head = panel.head("GET /sessions").replace(&own, host);
        panel.exchange(format!("{head}origin:\thttp://{host} \r\n\r\n")).ok();
    }
}

#[test]
fn the_page_is_whole_and_may_load_nothing_else() {
    let (panel, _project, _server) = idle_panel();
    let page = panel.get("/");
    let nonce = page.head.split("'nonce-").nth(1).unwrap().split('\'').next().unwrap();
    assert_has(&page.body, &format!("<script nonce=\"{nonce}\">"));
    assert_lacks(panel.get("/").head, nonce);
    for part in ["default-src 'none'", "frame-ancestors 'none'", "no-referrer", "no-store", "nosniff"] {
        assert_has(&page.head, part);
    }
    for part in ["{{", "innerHTML", &panel.token] {
        assert_lacks(&page.body, part);
    }
    // The Markdown library has this among the strings of its HTML writer, which the page does not use.
    let (markup, script) = page.body.split_once(&format!("<script nonce=\"{nonce}\">")).unwrap();
    assert_lacks(markup.to_owned() + script.split_once("</script>").unwrap().1, " src=");
}

#[test]
fn a_faulty_request_is_told_what_is_wrong() {
    let (panel, _project, _server) = idle_panel();
    panel.get("/nothing").is_refused(404, "no such route");
    panel.get("/stop").is_refused(405, "POST /stop");
    panel.post("/events", "").is_refused(405, "GET /events");
    panel.exchange("hello\r\n\r\n").is_refused(400, "request line");
    for (body, why) in [
        ("{", "JSON"),
        ("7", "JSON"),
        ("[]", "text"),
        (r#"{"text":7}"#, "text"),
        (r#"{"text":" "}"#, "blank"),
    ] {
        panel.post("/input", body).is_refused(400, why);
    }
    for (rest, status, why) in [
        ("", 400, "ends early"),
        (" folded: line\r\n\r\n", 400, "line 3"),
        ("Content-Length: 9\r\n\r\n{}", 400, "ends early"),
        ("Content-Length: -1\r\n\r\n", 400, "one number"),
        ("Content-Length: 2\r\nContent-Length: 2\r\n\r\n{}", 400, "one number"),
        ("Content-Length: 99999999999999999999999\r\n\r\n", 413, "1 MiB"),
        ("Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 411, "Content-Length"),
    ] {
        panel.exchange(panel.head("POST /stop") + rest).is_refused(status, why);
    }
}

#[test]
fn the_size_of_a_request_is_capped() {
    let (panel, _project, _server) = idle_panel();
    let padded = |size: usize| "{}".to_owned() + &" ".repeat(size - 2);
    panel.post("/stop", padded(1 << 20)).ok();
    panel.post("/stop", padded((1 << 20) + 1)).is_refused(413, "1 MiB");
    panel.exchange("G".repeat(100_000)).is_refused(431, "16384");
    panel.exchange(panel.head("GET /") + &"A: b\r\n".repeat(3000) + "\r\n").is_refused(431, "16384");
}

#[test]
fn connections_are_capped_and_a_closed_page_frees_its_place() {
    let (panel, _project, _server) = idle_panel();
    let mut pages: Vec<_> = (0..32).map(|_| panel.open_page()).collect();
    Response::read(panel.connect()).is_refused(503, "32 connections");
    pages.pop();
    wait_until("a free place", || {
        let (mut socket, mut status) = (panel.connect(), [0; 12]);
        let _ = socket.write_all((panel.head("GET /sessions") + "\r\n").as_bytes());
        std::io::Read::read_exact(&mut socket, &mut status).is_ok() && status.ends_with(b"200")
    });
}

#[test]
fn a_silent_connection_holds_up_no_other_and_is_given_up() {
    let (panel, _project, _server) = idle_panel();
    let silent = panel.connect();
    panel.get("/sessions").ok();
    Response::read(silent).is_refused(408, "10 s");
}

#[test]
fn a_damaged_request_gets_an_answer_and_never_an_error_of_ours() {
    let (panel, _project, _server) = idle_panel();
    let originals = vec![
        panel.head("GET /file?path=a%2Fb+c") + "Origin: http://127.0.0.1\r\n\r\n",
        panel.head("GET /file?path=.") + "\r\n",
        panel.head("POST /answer") + "Content-Length: 21\r\n\r\n{\"id\":[1],\"text\":\"y\"}",
    ];
    let marks =
        ["\r\n", "\n", "\r", "\0", " ", ":", "%", "%00", "%ff", "&", "=", "?", "/", "9", "-", "\"", ""];
    let insert = prop_oneof![
        select(marks.to_vec()).prop_map(|mark| mark.as_bytes().to_vec()),
        prop::collection::vec(any::<u8>(), 0..4),
    ];
    let edits = prop::collection::vec((any::<Index>(), 0..3usize, insert), 1..4);
    let config = ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Default::default()
    };
    let outcome = TestRunner::new(config).run(&(select(originals), edits), |(original, edits)| {
        let mut request = original.into_bytes();
        for (place, removed, inserted) in edits {
            let at = place.index(request.len());
            request.splice(at..(at + removed).min(request.len()), inserted);
        }
        let response = panel.exchange(&request);
        prop_assert!(response.status < 500, "{response:?}");
        let request = String::from_utf8_lossy(&request);
        prop_assert!(request.contains(&panel.token) || matches!(response.status, 400 | 401 | 403));
        Ok(())
    });
    outcome.unwrap();
    let said = panel.end(Some(SIGINT)).stderr;
    assert_eq!(said.lines().count(), 1, "{said}");
}
