//! Cancelling, closing, and an editor or a process that goes away.

use super::editor::*;
use crate::support::*;

/// Notes its own id and that of the session's process, and has to be killed.
const STUBBORN: &str = "trap '' TERM; echo $PPID > host; echo $$ > shell; sleep 600";

/// An editor whose session is running [`STUBBORN`], with the session's and the prompt's ids.
fn busy(project: &Project, server: &Server) -> (Editor, String, u64) {
    server.push([bash(STUBBORN)]);
    let (editor, session) = Editor::with_session(project, server, &["--yolo"]);
    let turn = editor.begin_prompt(&session, "Go");
    project.wait_for_pid("shell");
    (editor, session, turn)
}

fn survivors(project: &Project) -> Vec<&str> {
    ["host", "shell"].into_iter().filter(|name| is_alive(project.wait_for_pid(name))).collect()
}

#[test]
fn a_cancel_stops_a_command_a_reply_or_a_question_and_the_session_goes_on() {
    let (project, server) = (Project::new(), Server::new([]));
    let (editor, session, turn) = busy(&project, &server);
    assert_has(editor.error(-32600, "session/prompt", prompt(&session, "Too")), "a prompt is running");
    editor.cancel(&session);
    assert_eq!(editor.stop_reason(turn), "cancelled");
    wait_until("the command has ended", || survivors(&project) == ["host"]);

    server.push([say("Well then,").stall(), bash("touch made"), say("Fine.")]);
    editor.prompt(&session, "/mode default");
    let turn = editor.begin_prompt(&session, "Talk");
    editor.agent.wait_for("Well");
    editor.cancel(&session);
    assert_eq!(editor.stop_reason(turn), "cancelled");

    let (turn, question) = (editor.begin_prompt(&session, "Ask"), editor.question());
    editor.cancel(&session);
    assert_eq!(editor.stop_reason(turn), "cancelled");
    editor.choose(&question, "yes");
    editor.cancel(&session);
    assert_eq!(editor.prompt(&session, "Again"), "Fine.");
    assert_eq!(each(&editor.calls(&session), "status"), ["failed", "failed"]);
    assert!(!project.exists("made"));
}

#[test]
fn a_cancel_right_behind_its_prompt_is_not_lost() {
    let (project, server) = (Project::new(), Server::with(|_| say("Well,").stall()));
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    let request =
        json!({"jsonrpc": "2.0", "id": 99, "method": "session/prompt", "params": prompt(&session, "Go")});
    let cancel = json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": session}});
    editor.agent.send(format!("{request}\n{cancel}\n"));
    assert_eq!(editor.stop_reason(99), "cancelled");
}

#[test]
fn closing_a_busy_session_ends_all_that_it_started() {
    let (project, server) = (Project::new(), Server::new([]));
    let (editor, session, turn) = busy(&project, &server);
    editor.result("session/close", json!({"sessionId": session}));
    assert_eq!(editor.stop_reason(turn), "cancelled");
    wait_until("nothing is left", || survivors(&project).is_empty());
}

#[test]
fn an_editor_that_goes_in_mid_run_leaves_no_child_and_a_sound_session() {
    for (signal, code) in [(None, 0), (Some(SIGTERM), 143), (Some(SIGHUP), 129), (Some(SIGKILL), -SIGKILL)] {
        let (project, server) = (Project::new(), Server::new([]));
        let (mut editor, ..) = busy(&project, &server);
        match signal {
            Some(signal) => editor.agent.signal(signal),
            None => editor.agent.close_stdin(),
        }
        editor.agent.wait().exits(code);
        wait_until("nothing is left", || survivors(&project).is_empty());
        project.moonlet(&["/inspect"]).run().exits(0);
    }
}

#[test]
fn an_editor_that_goes_during_a_question_has_approved_nothing() {
    let (project, server) = (Project::new(), Server::new([bash("touch made")]));
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    editor.begin_prompt(&session, "Go");
    editor.question();
    assert_has(editor.leave().stdout, r#""stopReason":"cancelled""#);
    assert!(!project.exists("made"));
}

#[test]
fn an_editor_that_stops_reading_ends_the_agent() {
    let (project, server) = (Project::new(), Server::new([]));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut launch = project.moonlet(&["/acp"]).server(&server).open_stdin();
    launch.command.stdout(writer);
    let agent = launch.spawn();
    agent.send("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"initialize\"}\n");
    agent.wait().exits(0);
}

#[test]
fn a_session_whose_process_dies_fails_its_prompt_and_can_be_loaded_again() {
    let (project, server) = (Project::new(), Server::new([bash("kill -KILL $PPID"), say("Back.")]));
    let (editor, session) = Editor::with_session(&project, &server, &["--yolo"]);
    assert_has(editor.error(-32603, "session/prompt", prompt(&session, "Go")), "load the session again");
    editor.result("session/load", stored(&session, &project.dir));
    assert_eq!(editor.calls(&session).pop().unwrap()["status"], "failed");
    assert_eq!(editor.prompt(&session, "More"), "Back.");
}
