//! The scripted server must refuse what it says it refuses, or every test that leans on it proves less.

use crate::support::*;
use std::io::{Read, Write};
use std::net::TcpStream;

/// Sends one model request, and returns the raw response.
fn post(server: &Server, api: Api, mut body: Value) -> String {
    let required = json!({"model": "m", "stream": true, "store": false, "max_tokens": 9});
    for (key, value) in required.as_object().unwrap() {
        body.as_object_mut().unwrap().entry(key).or_insert(value.clone());
    }
    let (path, body) = (if api == Api::Chat { "chat/completions" } else { api.name() }, body.to_string());
    let mut socket = TcpStream::connect(("127.0.0.1", server.port())).unwrap();
    let head = format!("POST /v1/{path} HTTP/1.1\r\nanthropic-version: 1\r\ncontent-length: {}", body.len());
    write!(socket, "{head}\r\n\r\n{body}").unwrap();
    socket.shutdown(std::net::Shutdown::Write).unwrap();
    let mut response = String::new();
    socket.read_to_string(&mut response).unwrap();
    response
}

#[track_caller]
fn assert_refused(api: Api, body: Value, why: &str) {
    let server = Server::new([say("Fine.")]);
    assert_has(post(&server, api, body), "HTTP/1.1 400");
    assert_has(server.take_refusals().concat(), why);
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

#[test]
fn a_broken_history_is_refused() {
    let asks = |id: &str, name: &str, arguments: &str| json!({"role": "assistant", "tool_calls": [{"id": id, "function": {"name": name, "arguments": arguments}}]});
    let answer = |id: &str, text: &str| json!({"role": "tool", "tool_call_id": id, "content": text});
    let (good, result) = (asks("a", "t", "{}"), answer("a", "ok"));
    for (messages, why) in [
        (json!([good]), "have no result"),
        (json!([good, user("next"), result]), "have no result"),
        (json!([user("go"), result]), "answers no open call"),
        (json!([good, result, result]), "answers no open call"),
        (json!([good, result, good, result]), "used twice"),
        (json!([good, answer("a", "")]), "is empty"),
        (json!([asks("a:1", "t", "{}"), answer("a:1", "ok")]), "invalid id"),
        (json!([asks("a", "t.u", "{}"), result]), "invalid tool name"),
        (json!([asks("a", "t", "{\"cut"), result]), "not a JSON object"),
        (json!([user("go"), {"role": "assistant", "content": null}]), "empty assistant"),
    ] {
        assert_refused(Api::Chat, json!({"messages": messages}), why);
    }
    assert_refused(Api::Chat, json!({"messages": [user("go")], "tools": []}), "must not be empty");
    assert_refused(Api::Messages, json!({"messages": [user(" ")]}), "non-whitespace");
}

#[test]
fn reasoning_is_bound_to_its_text_its_model_and_its_prefix() {
    for (api, history, field) in
        [(Api::Messages, "messages", "signature"), (Api::Responses, "input", "encrypted_content")]
    {
        let server = Server::with(|_| think("Hm.").say("Yes."));
        let response = post(&server, api, json!({history: [user("one")]}));
        let signature =
            response.rsplit(&format!("\"{field}\":\"")).next().unwrap().split('"').next().unwrap();
        let replay = |model: &str, first: &str, thought: &str| {
            let reasoning = match api {
                Api::Messages => {
                    json!({"role": "assistant", "content": [{"type": "thinking", "thinking": thought, field: signature}]})
                }
                _ => json!({"type": "reasoning", "summary": [{"text": thought}], field: signature}),
            };
            let answer = json!({"role": "assistant", "content": "Yes."});
            json!({"model": model, history: [user(first), reasoning, answer, user("two")]})
        };
        assert_has(post(&server, api, replay("m", "one", "Hm.")), "HTTP/1.1 200");
        assert_refused(api, replay("m", "one", "Ha."), "Invalid `signature` in reasoning");
        assert_refused(api, replay("other", "one", "Hm."), "another model");
        assert_refused(api, replay("m", "edited", "Hm."), "bound to a different conversation");
    }
}

#[test]
fn a_request_extends_another_only_if_nothing_earlier_changed() {
    let server = Server::with(|_| say("Yes."));
    let marked = json!({"role": "user", "content": [{"type": "text", "text": "one", "cache_control": {}}]});
    post(&server, Api::Messages, json!({"system": "s", "messages": [marked]}));
    for (system, first, extends) in [("s", "one", true), ("s", "One", false), ("S", "one", false)] {
        post(&server, Api::Messages, json!({"system": system, "messages": [user(first), user("two")]}));
        assert_eq!(server.last().extends(&server.request(0)), extends, "{system}, {first}");
    }
}

#[test]
fn a_full_window_overflows() {
    let server = Server::new([]).window(10);
    assert_has(post(&server, Api::Chat, json!({"messages": [user("go")]})), "context_length_exceeded");
    assert_has(server.take_refusals().concat(), "overflow");
}

#[test]
#[should_panic(expected = "refused a request")]
fn an_unexpected_request_fails_the_test() {
    post(&Server::new([]), Api::Chat, json!({"messages": [user("go")]}));
}

#[test]
fn tls_is_served_under_the_test_authority() {
    if !installed("curl") {
        return;
    }
    let server = Server::new([]).tls().route("/page", page(200, "text/plain", "over TLS"));
    let project = Project::new();
    project.write("ca.pem", server.ca());
    let output =
        project.program("curl").args(&["-sS", "--cacert", "ca.pem", &(server.origin() + "/page")]).run();
    assert_eq!(output.exits(0).stdout, "over TLS");
}

#[test]
fn the_terminal_controls_its_program_scrolls_and_resizes() {
    let project = Project::new();
    // After `read`, bash may catch a signal and then lose it in `exec`.
    let script = "seq 30; read -rsn1; exec sh -c 'stty size </dev/tty; exec sleep 600'";
    let terminal = project.shell(script).terminal(5, 20);
    terminal.wait_for("30");
    terminal.wait_until("it reads a key", Terminal::is_raw);
    assert_eq!(terminal.text(), (1..=30).map(|line| line.to_string()).collect::<Vec<_>>().join("\n"));
    assert_eq!(terminal.screen(), "27\n28\n29\n30");
    terminal.resize(6, 33);
    terminal.send("x");
    terminal.wait_for("6 33");
    terminal.process.signal(SIGTERM);
    assert_eq!(terminal.wait(), -SIGTERM);
    assert!(!terminal.is_raw());
}
