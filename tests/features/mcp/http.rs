//! Streamable HTTP.

use super::*;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const TOKEN: &str = "t0ken-of-the-wiki";

fn answer(request: &Request, result: Value) -> String {
    json!({"jsonrpc": "2.0", "id": request.body["id"], "result": result}).to_string()
}

fn in_json(request: &Request, result: Value) -> Reply {
    page(200, "application/json", answer(request, result))
}

fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

/// A server with the tool `ask`. The closure answers calls and resumptions.
fn wiki(is_stateless: bool, on_call: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Server {
    let sessions = AtomicUsize::new(0);
    Server::new([]).route_with("/mcp", move |request| match request.body["method"].as_str() {
        Some("server/discover") if is_stateless => {
            in_json(request, json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}))
        }
        Some("server/discover") => page(400, "text/plain", "no session"),
        Some("initialize") => {
            in_json(request, json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}))
                .header("Mcp-Session-Id", &format!("s{}", sessions.fetch_add(1, SeqCst)))
        }
        Some("tools/list") => {
            let schema =
                json!({"type": "object", "properties": {"zone": {"type": "string", "x-mcp-header": "Zone"}}});
            in_json(request, json!({"tools": [{"name": "ask", "inputSchema": schema}]}))
        }
        Some("tools/call") => on_call(request),
        Some(_) => page(202, "text/plain", ""),
        None if request.header("last-event-id").is_some() => on_call(request),
        None => page(405, "text/plain", ""),
    })
}

fn project_for(server: &Server) -> Project {
    let project = Project::new();
    let url = format!("{}/mcp?key={TOKEN}-too", server.origin());
    let definition = json!({"url": url, "headers": {"Authorization": format!("Bearer {TOKEN}")}});
    project.user_config(json!({"mcpServers": {"wiki": definition}}));
    project
}

#[track_caller]
fn ask(server: &Server) -> String {
    let ask = call("mcp__wiki__ask", json!({"zone": "één"}));
    attempt(&project_for(server), &["--allow", "mcp__wiki__ask"], [ask]).1.remove(0)
}

fn calls(server: &Server) -> Vec<Request> {
    server.visits().into_iter().filter(|request| request.body["method"] == "tools/call").collect()
}

#[test]
fn a_session_is_opened_carried_and_ended() {
    let server = wiki(false, |request| in_json(request, text("42")));
    assert_eq!(ask(&server), "42");
    let has_ended = || server.visits().iter().any(|request| request.method == "DELETE");
    wait_until("the session was ended", has_ended);
    for (position, request) in server.visits().iter().enumerate() {
        assert_eq!(request.header("authorization"), Some(format!("Bearer {TOKEN}").as_str()));
        let session = request.header("mcp-session-id").zip(request.header("mcp-protocol-version"));
        assert_eq!(session, (position > 1).then_some(("s0", "2025-06-18")));
    }
}

#[test]
fn a_stateless_request_repeats_itself_in_headers() {
    let server = wiki(true, |request| in_json(request, text("42")));
    assert_eq!((ask(&server).as_str(), server.visits().len()), ("42", 3));
    let call = &calls(&server)[0];
    let headers =
        ["protocol-version", "method", "name", "param-zone"].map(|name| call.header(&format!("mcp-{name}")));
    assert_eq!(headers, ["2026-07-28", "tools/call", "ask", "=?base64?w6nDqW4=?="].map(Some));
}

#[test]
fn a_stream_is_read_whatever_its_line_ends_and_need_not_end() {
    for end in ["\n", "\r\n"] {
        let server = wiki(false, move |request| {
            let answer = answer(request, text("héllo")).replacen(',', ",\ndata:", 1);
            sse(format!(": hi\n\nid: 1\ndata:\n\nevent: message\ndata: {answer}\n\n").replace('\n', end))
                .trickle()
                .stall()
        });
        assert_eq!(ask(&server), "héllo");
    }
}

#[test]
fn a_cut_stream_is_resumed_and_the_call_is_not_repeated() {
    let id = AtomicUsize::new(0);
    let server = wiki(false, move |request| match request.header("last-event-id") {
        Some("e7") => sse(format!("data: {}\n\n", json!({"id": id.load(SeqCst), "result": text("resumed")}))),
        _ => {
            id.store(request.body["id"].as_u64().unwrap() as usize, SeqCst);
            sse("id: e7\nretry: 1\ndata:\n\nid: e8\ndata: {\"id\":")
        }
    });
    assert_eq!((ask(&server).as_str(), calls(&server).len()), ("resumed", 1));
}

#[test]
fn a_call_is_not_sent_again_when_its_kept_connection_closes_unanswered() {
    let server = wiki(true, |_| raw(""));
    assert_has(ask(&server), "broke");
    assert_eq!((calls(&server).len(), server.connections()), (1, 1));
}

#[test]
fn a_lost_session_is_opened_again_once() {
    let server = wiki(false, |request| match request.header("mcp-session-id") {
        Some("s0") => page(404, "text/plain", ""),
        _ => in_json(request, text("again")),
    });
    assert_eq!(ask(&server), "again");
    let forgetful = wiki(false, |_| page(400, "text/plain", "No valid session ID"));
    assert_has(ask(&forgetful), "HTTP 400 No valid session ID");
    assert_eq!(calls(&forgetful).len(), 2);
}

#[test]
fn a_failed_call_says_why_and_is_not_repeated() {
    for (reply, cause) in [
        (page(500, "text/plain", format!("bad\n  key {TOKEN}")), "HTTP 500 bad key [masked]"),
        (
            page(400, "application/json", r#"{"error": {"code": -32020, "message": "mismatch"}}"#),
            "HTTP 400 mismatch",
        ),
        (page(200, "text/html", "<p>Welcome"), "its answer is not MCP: <p>Welcome"),
        (sse(": bye\n\n"), "its stream ended before the answer"),
    ] {
        let server = wiki(false, move |_| reply.clone());
        assert_has(ask(&server), cause);
        assert_eq!(calls(&server).len(), 1);
    }
}

#[test]
fn a_refusal_names_the_way_out_and_a_redirect_is_not_followed() {
    for (reply, advice) in [
        (
            page(401, "text/plain", "who?"),
            r#"HTTP 401 who?; give it an Authorization header under "headers""#,
        ),
        (page(307, "text/plain", "").header("Location", "/new"), "it has moved to /new"),
    ] {
        let server = Server::new([]).route("/mcp", reply);
        assert_has(ask(&server), advice);
        assert!(server.visits().iter().all(|request| request.route() == "/mcp"));
    }
}

#[test]
fn a_rule_on_the_host_keeps_every_request_from_it() {
    let server = wiki(true, |request| in_json(request, text("42")));
    let flags = ["--yolo", "--deny", "WebFetch(domain:127.0.0.1)"];
    let (_, results) =
        attempt(&project_for(&server), &flags, [describe("mcp__wiki"), call("mcp__wiki__ask", json!({}))]);
    assert!(results.iter().all(|result| result.contains("Permission denied")), "{results:?}");
    assert_eq!(server.connections(), 0);
}

#[test]
fn an_interrupt_ends_a_call_that_hangs() {
    for is_stateless in [false, true] {
        let server = wiki(is_stateless, |_| sse(": wait\n\n").stall());
        let project = project_for(&server);
        let running = project.moonlet(&["/mcp", "call", "wiki", "ask"]).spawn();
        wait_until("the call has arrived", || calls(&server).len() == 1);
        running.signal(SIGINT);
        running.wait().exits(130);
    }
}
