//! Approvals and other questions.

use super::editor::*;
use crate::support::*;

#[test]
fn a_call_is_rejected_allowed_or_always_allowed() {
    let project = Project::new();
    let server = Server::with(|request| match request.messages().last().unwrap().role.as_str() {
        "user" => bash("touch made"),
        _ => say("Done."),
    });
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    for (option, runs) in [("no", false), ("not offered", false), ("yes", true), ("always", true)] {
        let turn = editor.begin_prompt(&session, "Go");
        let question = editor.question();
        let options = question["params"]["options"].as_array().unwrap();
        assert_eq!(each(options, "kind"), ["allow_once", "allow_always", "reject_once"]);
        assert_eq!(
            question["params"]["toolCall"]["toolCallId"],
            editor.calls(&session).pop().unwrap()["toolCallId"]
        );
        editor.choose(&question, option);
        assert_eq!(editor.stop_reason(turn), "end_turn");
        assert_eq!(std::fs::remove_file(project.path("made")).is_ok(), runs, "{option}");
    }
    editor.prompt(&session, "Go");
    assert!(project.exists("made"));
}

#[test]
fn the_question_shows_all_that_is_approved_or_says_that_it_does_not() {
    let project = Project::new();
    let long = call("write_file", json!({"path": "a.txt", "content": "a line\n".repeat(40_000)}));
    let server = Server::new([bash("true\ntouch second-line"), long, say("Done.")]);
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    let turn = editor.begin_prompt(&session, "Go");
    for parts in
        [&["true\\ntouch second-line"][..], &["\"newText\":\"a line\\n", "rest of the diff is left out"]]
    {
        let question = editor.question();
        parts.iter().for_each(|part| assert_has(question["params"]["toolCall"]["content"].to_string(), part));
        editor.choose(&question, "no");
    }
    assert_eq!(editor.stop_reason(turn), "end_turn");
    assert!(project.files(".").is_empty());
}

#[test]
fn an_answer_that_is_no_choice_runs_nothing() {
    let (project, server) = (Project::new(), Server::new([]));
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    for mut answer in [
        json!({"result": {"outcome": {"outcome": "cancelled", "optionId": "yes"}}}),
        json!({"result": {"outcome": {"outcome": "selected"}}}),
        json!({"result": null}),
        json!({"error": {"code": -32601, "message": "no dialogs here"}}),
    ] {
        server.push([bash("touch made"), say("Done.")]);
        let turn = editor.begin_prompt(&session, "Go");
        answer["id"] = editor.question()["id"].clone();
        editor.send(answer);
        assert_eq!(editor.stop_reason(turn), "end_turn");
        assert!(!project.exists("made"));
    }
    assert_has(server.last().last_result(), "no dialogs here");
}

#[test]
fn two_sessions_ask_at_once_and_each_gets_its_own_answer() {
    let project = Project::new();
    let server = Server::with(|request| match request.results().is_empty() {
        true => bash(&format!("touch {}", request.last_user())),
        false => say("Done."),
    });
    let (editor, first) = Editor::with_session(&project, &server, &[]);
    let (first_turn, first_question) = (editor.begin_prompt(&first, "one"), editor.question());
    let second = editor.open(&project.dir);
    let (second_turn, second_question) = (editor.begin_prompt(&second, "two"), editor.question());
    editor.choose(&second_question, "yes");
    assert_eq!(editor.stop_reason(second_turn), "end_turn");
    editor.choose(&first_question, "no");
    assert_eq!(editor.stop_reason(first_turn), "end_turn");
    assert_eq!((project.exists("one"), project.exists("two")), (false, true));
}

#[test]
fn approving_a_plan_leaves_plan_mode() {
    let (project, server) = (Project::new(), Server::new([say("The plan."), say("Done.")]));
    let (editor, session) = Editor::with_session(&project, &server, &["--plan"]);
    let turn = editor.begin_prompt(&session, "Go");
    let question = editor.question();
    assert_has(text(&question["params"]["toolCall"]["title"]), "Approve this plan");
    editor.choose(&question, "yes");
    assert_eq!(editor.stop_reason(turn), "end_turn");
    assert_eq!(each(&editor.updates(&session, "current_mode_update"), "currentModeId"), ["default"]);
    assert_eq!(each(&editor.calls(&session), "status"), ["completed"]);
}

#[test]
fn a_script_s_choice_is_offered_as_options() {
    let (project, server) = (Project::new(), Server::new([]));
    project.user_script(
        "pick.lua",
        r#"moonlet.command { name = "pick", run = function()
          return moonlet.call("ask", { kind = "choice", question = "Which?", choices = { "yes", "no" } })
        end }"#,
    );
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    for (option, said) in [("2", "no"), ("no", "> the user chose none")] {
        let turn = editor.begin_prompt(&session, "/pick");
        editor.choose(&editor.question(), option);
        editor.stop_reason(turn);
        assert!(editor.chunks(&session, "agent_message_chunk").ends_with(said));
    }
}

#[test]
fn a_project_s_scripts_run_only_after_trust_is_asked_for_and_given() {
    let (project, server) = (Project::new(), echo());
    let script =
        r#"moonlet.fs.write("ran", "") moonlet.command { name = "own", run = function() return "Own." end }"#;
    project.project_script("own.lua", script);
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    assert_has(editor.prompt(&session, "Hi"), "type /trust");
    editor.result("session/set_mode", json!({"sessionId": session, "modeId": "accept-edits"}));
    for (option, is_trusted) in [("no", false), ("yes", true)] {
        let turn = editor.begin_prompt(&session, "/trust");
        editor.choose(&editor.question(), option);
        editor.stop_reason(turn);
        assert_eq!(project.exists("ran"), is_trusted);
    }
    assert_has(editor.updates(&session, "available_commands_update").pop().unwrap().to_string(), "\"own\"");
    assert_eq!(editor.prompt(&session, "/own"), "Own.");
    assert_has(editor.prompt(&session, "/mode"), "Mode: accept-edits");
    assert_eq!(editor.prompt(&editor.open(&project.dir), "/own"), "Own.");
}
