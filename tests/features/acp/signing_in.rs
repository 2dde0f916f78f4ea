//! `authMethods`, `authenticate`, and the error for a missing key.

use super::editor::*;
use crate::support::*;

#[test]
fn the_terminal_is_offered_only_to_an_editor_that_has_one() {
    let editor = Editor::start(Project::new().moonlet(&[]));
    let kinds = |capabilities: Value| {
        let hello =
            editor.result("initialize", json!({"protocolVersion": 1, "clientCapabilities": capabilities}));
        Vec::from_iter(hello["authMethods"].as_array().unwrap().iter().map(|method| method["type"].clone()))
    };
    assert_eq!(kinds(json!({"auth": null})), [Value::Null]);
    assert_eq!(kinds(json!({"auth": {"terminal": true}})), [json!("terminal"), Value::Null]);
    assert_has(editor.error(-32602, "authenticate", json!({"methodId": 7})), "stored-key");
}

#[test]
fn a_missing_key_is_the_protocols_error_until_the_user_has_logged_in() {
    let (project, server) = (Project::new(), echo());
    project.user_config(json!({"provider": "groq", "providers": {"groq": {"base_url": server.url()}}}));
    let launch = |args| project.moonlet(args).env("PATH", project.path("no-keyring"));
    let editor = Editor::start(launch(&[]));
    let (session, method) = (editor.open(&project.dir), json!({"methodId": "stored-key"}));
    assert_has(editor.error(-32000, "session/prompt", prompt(&session, "Hi")), "GROQ_API_KEY");
    assert_has(editor.error(-32000, "authenticate", method.clone()), "/login");

    let given_up = launch(&["/acp", "login"]).terminal(24, 100);
    given_up.wait_for("Esc cancels");
    given_up.send("\x1b");
    assert_eq!(given_up.wait(), 1);
    let terminal = launch(&["/acp", "login"]).terminal(24, 100);
    for (question, answer) in [("Which provider", "groq"), ("API key", "typed-key-123")] {
        terminal.wait_for(question);
        terminal.line(answer);
    }
    assert_eq!(terminal.wait(), 0, "{}", terminal.text());

    assert_eq!(editor.result("authenticate", method), json!({}));
    assert_has(editor.prompt(&session, "Hi"), "Heard");
    assert_eq!(server.last().header("authorization"), Some("Bearer typed-key-123"));
}
