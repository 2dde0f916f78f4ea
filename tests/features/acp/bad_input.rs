//! What is wrong gets an error, and the connection goes on.

use super::editor::*;
use crate::support::*;

#[test]
fn malformed_lines_are_answered_one_by_one() {
    let (project, server) = (Project::new(), echo());
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    let (deep, long) = ("[".repeat(500), "x".repeat(17 << 20));
    let lines: [(&[u8], i64); 9] = [
        (b"{", -32700),
        (b"\xff\x00", -32700),
        (deep.as_bytes(), -32700),
        (long.as_bytes(), -32700),
        (b"7", -32600),
        (b"null", -32600),
        (br#"[{"jsonrpc":"2.0","id":1,"method":"initialize"}]"#, -32600),
        (br#"{"jsonrpc":"2.0","method":7}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":{},"method":"initialize"}"#, -32600),
    ];
    for (index, (line, code)) in lines.into_iter().enumerate() {
        editor.agent.send([line, b"\r\n \n"].concat());
        let answer = editor.wait_for(index, |message| message.get("id") == Some(&Value::Null));
        assert_eq!(answer["error"]["code"], code, "line {index}: {answer}");
    }
    assert_eq!(editor.prompt(&session, "Hi"), "Heard Hi.");
    assert_eq!(editor.leave().stdout.matches(r#""error""#).count(), lines.len());
}

#[test]
fn ids_keep_their_type_and_what_is_no_request_gets_no_answer() {
    let (project, server) = (Project::new(), echo());
    let editor = Editor::start(project.moonlet(&[]).server(&server));
    editor.cancel("nobody");
    editor.send(json!({"method": "_odd"}));
    editor.send(json!({"method": "session/new", "params": {"cwd": project.dir}}));
    editor.send(json!({"id": 5, "result": {}}));
    editor.send(json!({"id": 0, "method": "initialize", "params": {"protocolVersion": 99}}));
    editor.send(json!({"id": "0", "method": "session/new", "params": {"cwd": project.dir}}));
    editor.wait_for(0, |message| message["id"] == "0");
    let answers: Vec<_> =
        editor.leave().jsonl().into_iter().filter(|line| line["method"].is_null()).collect();
    assert_eq!(
        answers.iter().map(|answer| answer["id"].to_string()).collect::<Vec<_>>(),
        ["1", "0", "\"0\""]
    );
    assert_eq!(answers[1]["result"]["protocolVersion"], 1);
}

#[test]
fn unknown_methods_sessions_and_folders_are_named() {
    let (project, server) = (Project::new(), echo());
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    editor.prompt(&session, "Hi");
    assert_has(editor.error(-32601, "session/dance", json!({"sessionId": session})), "session/dance");
    for method in ["session/prompt", "session/set_mode", "session/set_config_option", "session/close"] {
        assert_has(editor.error(-32002, method, json!({"sessionId": "nobody"})), "nobody");
        editor.error(-32002, method, json!([]));
    }
    for id in ["nobody", session.split_at(4).0, "../x"] {
        assert_has(editor.error(-32002, "session/load", stored(id, &project.dir)), id);
    }
    for cwd in [json!("."), json!(project.path("missing")), json!(project.session()), json!(7), Value::Null] {
        assert_has(editor.error(-32602, "session/new", json!({"cwd": cwd})), &cwd.to_string());
    }
    for blocks in [json!("Hi"), json!([]), json!([{"type": "text", "text": 7}]), Value::Null] {
        editor.error(-32602, "session/prompt", json!({"sessionId": session, "prompt": blocks}));
    }
    assert_eq!(editor.prompt(&session, "Still"), "Heard Still.");
}

/// The JSON pointer of each value inside this one.
fn pointers(value: &Value, prefix: &str) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (format!("{prefix}/{key}"), field)).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, item)| (format!("{prefix}/{at}"), item)).collect()
        }
        _ => Vec::new(),
    };
    inner
        .into_iter()
        .flat_map(|(pointer, value)| [pointers(value, &pointer), vec![pointer]].concat())
        .collect()
}

#[test]
fn no_field_of_the_wrong_type_breaks_a_script() {
    let (project, server) = (Project::new(), echo());
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    let blocks = json!([
        {"type": "text", "text": "/mode "},
        {"type": "resource_link", "uri": "file:///%00%zz"},
        {"type": "resource", "resource": {"uri": "u", "blob": "", "mimeType": "image/png"}},
    ]);
    let servers =
        json!([{"name": "a", "command": "true", "args": ["x"], "env": [{"name": "A", "value": "b"}]}]);
    for (method, params) in [
        ("session/prompt", json!({"sessionId": session, "prompt": blocks})),
        ("session/set_config_option", json!({"sessionId": session, "configId": "mode", "value": "default"})),
        ("session/resume", json!({"sessionId": session, "cwd": project.dir, "mcpServers": servers})),
        ("session/list", json!({"cwd": project.dir, "cursor": "0"})),
    ] {
        for pointer in pointers(&params, "") {
            for odd in [Value::Null, json!(1.5), json!([[]]), json!("\0")] {
                let mut params = params.clone();
                *params.pointer_mut(&pointer).unwrap() = odd;
                let answer = editor.response(editor.begin(method, params.clone())).to_string();
                assert!(!answer.contains(".lua") && !answer.contains("process ended"), "{params}\n{answer}");
            }
        }
    }
    assert_lacks(editor.leave().stdout, ".lua:");
}

#[test]
fn a_broken_project_fails_its_own_session_with_the_cause() {
    let (project, server) = (Project::new(), echo());
    let editor =
        Editor::start(project.project_config("{\"modle\": 1}").moonlet(&["--trust"]).server(&server));
    let new = json!({"cwd": project.dir, "mcpServers": []});
    assert_has(editor.error(-32603, "session/new", new.clone()), "modle");
    project.project_config("{}").project_script("guard.lua", "error('no good')");
    assert_has(editor.error(-32603, "session/new", new), "guard.lua:1");
    assert_eq!(editor.prompt(&editor.open(&project.home), "Hi"), "Heard Hi.");
}

#[test]
fn with_no_model_a_session_opens_and_its_prompt_says_what_to_do() {
    let project = Project::new();
    let editor = Editor::start(project.moonlet(&[]));
    let session = editor.open(&project.dir);
    assert_has(editor.error(-32000, "session/prompt", prompt(&session, "Hi")), "/login");
    assert_has(editor.prompt(&session, "/login"), "only in a terminal");
}

#[test]
fn what_scripts_print_never_reaches_standard_output() {
    let (project, server) = (Project::new(), echo());
    project.user_script(
        "noisy.lua",
        r#"print("PRINTED") io.write("WRITTEN\n") io.flush()
        moonlet.on("run", function(event, proceed)
          io.stdout:write("RAW"):flush()
          os.execute("echo SPAWNED")
          return proceed(event)
        end)"#,
    );
    let (editor, session) =
        Editor::with_session(&project, &server, &["--format", "jsonl", "--log-level", "debug"]);
    assert_eq!(editor.prompt(&session, "Hi"), "Heard Hi.");
    let output = editor.leave();
    ["PRINTED", "WRITTEN", "RAW", "SPAWNED"].iter().for_each(|word| assert_has(&output.stderr, word));
}

#[test]
fn started_wrongly_it_says_how_it_is_used() {
    let (project, server) = (Project::new(), echo());
    assert_has(project.run(&server, &["/acp", "now"]).exits(2).stderr, "have your editor start");
    assert_has(project.run(&server, &["/acp", "--dir", "missing"]).exits(2).stderr, "missing");
    project.moonlet(&["/acp"]).server(&server).terminal(24, 100).wait_for("have your editor start");
}
