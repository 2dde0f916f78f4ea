//! Several sessions, their options, and stored ones.

use super::editor::*;
use crate::support::*;

#[test]
fn each_session_has_its_own_folder_scripts_and_rules() {
    let (project, other) = (Project::new(), Project::new());
    let script =
        |name| format!(r#"moonlet.command {{ name = "who", run = function() return "{name}" end }}"#);
    project.project_script("who.lua", &script("first")).project_config(json!({"deny": ["Bash(touch *)"]}));
    other.project_script("who.lua", &script("second")).write("AGENTS.md", "SECOND-RULES");
    let server = Server::new([bash("touch made"), say("Done."), bash("touch made"), say("Done.")]);
    let (editor, first) = Editor::with_session(&project, &server, &["--trust", "--yolo", "-d", "."]);
    let second = editor.open(&other.dir);
    assert_eq!([&first, &second].map(|session| editor.prompt(session, "/who")), ["first", "second"]);
    editor.prompt(&first, "Go");
    assert_lacks(server.last().system(), "SECOND-RULES");
    editor.prompt(&second, "Go");
    assert_has(server.last().system(), "SECOND-RULES");
    assert_eq!((project.exists("made"), other.exists("made")), (false, true));
}

#[test]
fn the_mode_model_and_effort_are_set_for_one_session() {
    let project = Project::new();
    project.user_config(json!({"models": {"other": {"efforts": ["low", "high"]}}}));
    let models = page(200, "application/json", r#"{"data":[{"id":"mock"},{"id":"other"}]}"#);
    let server = echo().route("/v1/models", models);
    let (editor, first) = Editor::with_session(&project, &server, &[]);
    let option = |id, value| json!({"sessionId": first, "configId": id, "value": value});
    let mut result = Value::Null;
    for (id, value) in [("mode", "dont-ask"), ("model", "other"), ("effort", "high")] {
        result = editor.result("session/set_config_option", option(id, value));
    }
    assert_eq!(
        each(result["configOptions"].as_array().unwrap(), "currentValue"),
        ["dont-ask", "other", "high"]
    );
    assert_has(editor.error(-32602, "session/set_config_option", option("model", "x")), "one of mock, other");
    assert_has(editor.error(-32602, "session/set_config_option", option("x", "x")), "mode, model, effort");
    assert_has(
        editor.error(-32602, "session/set_mode", json!({"sessionId": first})),
        "one of plan, dont-ask",
    );
    editor.prompt(&first, "Hi");
    assert_eq!(server.last().model(), "other");
    assert_has(server.last().text(), r#""reasoning_effort":"high""#);

    let second = editor.result("session/new", json!({"cwd": project.dir, "mcpServers": []}));
    assert_eq!(each(second["configOptions"].as_array().unwrap(), "currentValue"), ["default", "mock"]);
    editor.prompt(&first, "/mode yolo");
    assert_eq!(each(&editor.updates(&first, "current_mode_update"), "currentModeId"), ["dont-ask", "yolo"]);
}

#[test]
fn a_session_from_the_terminal_is_replayed_and_goes_on() {
    let project = Project::new();
    let todos = json!({"todos": [{"content": "Write", "status": "pending"}]});
    let write = think("Hm.").call("write_file", json!({"path": "a.txt", "content": "a\n"}));
    let server = Server::new([write.call("todo_write", todos), say("Done."), say("Again.")]);
    let session = text(&project.run(&server, &["-y", "-f", "json", "Go"]).json()["session_id"]);
    let editor = Editor::start(project.moonlet(&[]).server(&server));
    // An editor need not wait for the answer.
    let load = editor.begin("session/load", stored(&session, &project.dir));
    assert_eq!(editor.stop_reason(editor.begin_prompt(&session, "More")), "end_turn");
    assert_eq!(editor.response(load)["result"]["modes"]["currentModeId"], "default");
    assert_eq!(editor.chunks(&session, "user_message_chunk"), "Go");
    assert_eq!(editor.chunks(&session, "agent_thought_chunk"), "Hm.");
    assert_eq!(editor.chunks(&session, "agent_message_chunk"), "Done.Again.");
    assert_eq!(editor.calls(&session)[0]["content"][0]["newText"], "a\n");
    assert_eq!(editor.updates(&session, "plan")[0]["entries"][0]["content"], "Write");
    server.assert_each_request_extends_the_last();
}

#[test]
fn a_replay_has_what_was_summarised_and_not_what_was_rewound() {
    let (project, server) = (Project::new(), echo());
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    for words in ["one", "two", "/rewind 1 conversation", "three", "/compact"] {
        editor.prompt(&session, words);
    }
    assert!(project.entries().iter().any(|entry| entry["type"] == "compaction"));
    editor.result("session/load", stored(&session, &project.dir));
    assert_eq!(editor.chunks(&session, "user_message_chunk"), "onethree");
}

#[test]
fn a_closed_session_is_free_for_another_process_and_resumes_without_a_replay() {
    let (project, server) = (Project::new(), echo());
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    editor.prompt(&session, "one");
    let rival = Editor::start(project.moonlet(&[]).server(&server));
    assert_has(rival.error(-32603, "session/resume", stored(&session, &project.dir)), "in use");
    assert_has(editor.error(-32603, "session/resume", stored(&session, &project.home)), "close it first");
    editor.result("session/close", json!({"sessionId": session}));
    assert_has(editor.error(-32002, "session/prompt", prompt(&session, "two")), "is not open");
    rival.result("session/resume", stored(&session, &project.dir));
    assert_eq!(rival.prompt(&session, "two"), "Heard two.");
    assert_eq!(server.last().texts("user"), ["one", "two"]);
    assert_eq!(rival.chunks(&session, "user_message_chunk"), "");
}

#[test]
fn the_list_is_filtered_by_folder_and_comes_in_pages() {
    let (project, server) = (Project::new(), echo());
    project.run(&server, &["here"]).exits(0);
    let original = project.session();
    for number in 0..100 {
        project.write(original.with_file_name(format!("copy{number}.jsonl")), project.bytes(&original));
    }
    project.run(&server, &["-d", "../home", "there"]).exits(0);
    let editor = Editor::start(project.moonlet(&[]).server(&server));
    let list = |params| editor.result("session/list", params);
    let titles = |page: &Value| each(page["sessions"].as_array().unwrap(), "title");
    assert_eq!(titles(&list(json!({"cwd": project.home}))), ["there"]);
    assert_eq!(list(json!({"cwd": project.root})), json!({"sessions": []}));
    for (cwd, rest) in [(json!(project.dir), 1), (Value::Null, 2)] {
        let first = list(json!({"cwd": cwd}));
        let second = list(json!({"cwd": cwd, "cursor": first["nextCursor"]}));
        assert_eq!((titles(&first).len(), titles(&second).len()), (100, rest));
        assert!(second["nextCursor"].is_null());
    }
    assert_has(editor.error(-32602, "session/list", json!({"cursor": "x"})), "cursor");
}
