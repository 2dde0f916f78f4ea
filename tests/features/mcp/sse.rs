//! The old HTTP+SSE transport.

use super::authority::*;
use super::*;

/// After naming its endpoint, it keeps answering every request that could be open, with a result that suits any.
fn stream(endpoint: &str) -> Reply {
    let result = json!({
        "protocolVersion": "2024-11-05",
        "capabilities": {"tools": {}},
        "tools": [{"name": "ask"}],
        "content": [{"type": "text", "text": "42"}],
    });
    let answer = |id| format!("event: message\ndata: {}\n\n", json!({"id": id, "result": result}));
    sse(format!(": hi\n\nevent: endpoint\ndata: {endpoint}\n\n")).drip((1..9).map(answer).collect::<String>())
}

fn accepted() -> Reply {
    page(202, "text/plain", "Accepted")
}

fn old_server(refusal: u16, stream: Reply) -> Server {
    Server::new([]).route("/post", accepted()).route_with("/sse", move |request| match &*request.method {
        "GET" => stream.clone(),
        _ => page(refusal, "text/plain", "not here"),
    })
}

fn ask(server: &Server, mut definition: Value) -> Output {
    definition["url"] = json!(server.origin() + "/sse");
    mcp(Project::new().user_config(json!({"mcpServers": {"wiki": definition}})), &["call", "wiki", "ask"])
}

#[test]
fn messages_go_to_the_endpoint_with_the_definitions_headers() {
    let server = old_server(405, stream("post?session=1"));
    assert_eq!(ask(&server, json!({"type": "sse", "headers": {"X-Key": "k"}})).exits(0).stdout, "42\n");
    let visits = server.visits();
    assert!(visits.iter().all(|request| request.header("x-key") == Some("k")));
    assert!(visits[1..].iter().all(|request| request.path == "/post?session=1"));
    let methods: Vec<_> = visits[1..].iter().map(|request| request.body["method"].clone()).collect();
    assert_eq!(methods, ["initialize", "notifications/initialized", "tools/list", "tools/call"]);
}

#[test]
fn a_plain_url_falls_back_only_when_the_post_is_refused_as_such() {
    for status in [400, 404, 405] {
        assert_eq!(ask(&old_server(status, stream("/post")), json!({})).exits(0).stdout, "42\n");
    }
    for (server, definition, cause) in [
        (old_server(500, stream("/post")), json!({}), "HTTP 500 not here"),
        (old_server(405, stream("/post")), json!({"type": "http"}), "HTTP 405 not here"),
        (old_server(404, page(200, "text/html", "<p>")), json!({}), "HTTP 404 not here"),
    ] {
        assert_has(ask(&server, definition).exits(1).stderr, cause);
    }
}

#[test]
fn an_endpoint_on_another_origin_gets_nothing() {
    let other = Server::new([]);
    for endpoint in [other.origin(), format!("//127.0.0.1:{}/post", other.port()), "file:///post".into()] {
        assert_has(ask(&old_server(405, stream(&endpoint)), json!({})).exits(1).stderr, "another origin");
    }
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_stream_that_fails_says_why() {
    for (reply, cause) in [
        (sse(": bye\n\n"), "its stream ended"),
        (sse("event: endpoint\ndata: /post\n\n"), "its stream ended"),
        (sse(": wait\n\n").stall(), "did not start within 2 s"),
        (sse("event: endpoint\ndata: /none\n\n").stall(), "HTTP 404"),
        (page(200, "text/html", "<p>"), "not a stream of events"),
    ] {
        assert_has(
            ask(&old_server(405, reply), json!({"type": "sse", "startup_timeout": 2})).exits(1).stderr,
            cause,
        );
    }
}

#[test]
fn a_login_covers_the_stream_and_the_endpoint() {
    for definition in [json!({"type": "sse"}), json!({})] {
        let site = Site::with(&[
            ("/mcp", |state, request| match &*request.method {
                "GET" => state.guard(request).unwrap_or_else(|| stream("/post")),
                _ => page(405, "text/plain", ""),
            }),
            ("/post", |state, request| state.guard(request).unwrap_or_else(accepted)),
        ]);
        site.define(definition);
        site.log_in();
        site.state().access_tokens.clear();
        assert_eq!((site.ask().exits(0).stdout.as_str(), site.refreshes()), ("42\n", 1));
    }
}
