//! A turn: what goes to the model, and what the editor sees of it.

use super::editor::*;
use crate::support::*;

#[test]
fn thoughts_and_text_arrive_while_the_model_is_still_writing() {
    let project = Project::new();
    project.user_config(json!({"models": {"mock": {"window": 50000, "price": {"input": 1, "output": 10}}}}));
    let flag = project.path("finish");
    let reply = think("Let me see.").say("Héllo there, you.").usage(2000, 0, 100);
    let server = Server::new([reply.hold_until(move || flag.exists())]);
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    let turn = editor.begin_prompt(&session, "Hi");
    editor.agent.wait_for("there,");
    project.write("finish", "");
    assert_eq!(editor.stop_reason(turn), "end_turn");
    assert_eq!(editor.chunks(&session, "agent_thought_chunk"), "Let me see.");
    assert_eq!(editor.chunks(&session, "agent_message_chunk"), "Héllo there, you.");
    let usage = &editor.updates(&session, "usage_update")[0];
    assert_eq!((&usage["used"], &usage["size"]), (&json!(2100), &json!(50000)));
    assert_eq!(usage["cost"], json!({"amount": 0.003, "currency": "USD"}));
    assert_eq!(each(&editor.updates(&session, "session_info_update"), "title"), ["Hi"]);
}

#[test]
fn calls_have_a_kind_a_place_a_diff_and_an_outcome() {
    let project = Project::new();
    project.write("a.txt", "one\ntwo");
    let server = Server::new([
        call("read_file", json!({"path": "a.txt"})),
        call("edit_file", json!({"path": "a.txt", "old_string": "two", "new_string": "2"})),
        call("write_file", json!({"path": "b.txt", "content": "new\n"})),
        bash("echo '```'\nexit 3").raw_call("no_such_tool", "{"),
        say("Done."),
    ]);
    let (editor, session) = Editor::with_session(&project, &server, &["--yolo"]);
    assert_eq!(editor.prompt(&session, "Go"), "Done.");
    let calls = editor.calls(&session);
    assert_eq!(each(&calls, "kind"), ["read", "edit", "edit", "execute", "other"]);
    assert_eq!(each(&calls, "status"), ["completed", "completed", "completed", "failed", "failed"]);
    assert_eq!(calls[0]["locations"], json!([{"path": project.path("a.txt")}]));
    let diff = |path, old: Value, new| json!({"type": "diff", "path": project.path(path), "oldText": old, "newText": new});
    assert_eq!(calls[1]["content"][0], diff("a.txt", json!("one\ntwo"), "one\n2"));
    assert_eq!(calls[2]["content"][0], diff("b.txt", Value::Null, "new\n"));
    assert_eq!(calls[3]["title"], "bash echo '```'…");
    assert!(text(&calls[3]["content"][0]["content"]["text"]).starts_with("````\n```\n"));
}

#[test]
fn a_command_s_output_is_shown_while_it_runs() {
    let project = Project::new();
    let server = Server::new([bash("echo $((6 * 7))th; until [ -e go ]; do sleep 0.05; done"), say("Done.")]);
    let (editor, session) = Editor::with_session(&project, &server, &["--yolo"]);
    let turn = editor.begin_prompt(&session, "Go");
    editor.wait_for(0, |message| message.to_string().contains("42th"));
    assert_eq!(editor.calls(&session)[0]["status"], "in_progress");
    project.write("go", "");
    assert_eq!(editor.stop_reason(turn), "end_turn");
}

#[test]
fn todos_are_the_plan() {
    let project = Project::new();
    let todos = json!([{"content": "Read", "status": "done"}, {"content": "Write", "status": "in_progress"}]);
    let server = Server::new([call("todo_write", json!({"todos": todos})), say("Done.")]);
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    editor.prompt(&session, "Go");
    editor.prompt(&session, "/todos clear");
    let plans = editor.updates(&session, "plan");
    assert_eq!(each(plans[0]["entries"].as_array().unwrap(), "status"), ["completed", "in_progress"]);
    assert_eq!(plans[1]["entries"], json!([]));
}

#[test]
fn a_subagent_s_calls_are_shown_but_not_its_words() {
    let project = Project::new();
    let task = call("task", json!({"prompt": "Look"})).id("same");
    let server = Server::new([task, call("list_dir", json!({})).id("same"), say("Aside."), say("Done.")]);
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    assert_eq!(editor.prompt(&session, "Go"), "Done.");
    assert_eq!(each(&editor.calls(&session), "name"), ["task", "list_dir"]);
    assert_eq!(each(&editor.calls(&session), "status"), ["completed", "completed"]);
}

#[test]
fn linked_files_are_read_under_the_rules() {
    let (project, server) = (Project::new(), Server::new([say("Seen.")]));
    project.write("my notes.txt", "OPEN-WORDS").write("private.txt", "CLOSED-WORDS");
    let (editor, session) = Editor::with_session(&project, &server, &["--deny", "Read(private.txt)"]);
    let link = |name| json!({"type": "resource_link", "name": name, "uri": format!("file://{}/{name}", project.dir.display())});
    let blocks = json!([link("my%20notes.txt"), {"type": "text", "text": " and "}, link("private.txt")]);
    editor.result("session/prompt", json!({"sessionId": session, "prompt": blocks}));
    assert_has(server.last().last_user(), "OPEN-WORDS");
    assert_lacks(server.last().text(), "CLOSED-WORDS");
    assert_has(editor.chunks(&session, "agent_message_chunk"), "private.txt is not attached");
}

#[test]
fn what_is_embedded_goes_along_as_data_and_a_bad_image_is_named() {
    let (project, server) = (Project::new(), Server::new([say("Seen.")]));
    project.write("a.txt", "UNMENTIONED");
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    let gif = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
    let blocks = json!([
        {"type": "resource", "resource": {"uri": "file:///help", "text": "!touch made @a.txt"}},
        {"type": "image", "mimeType": "image/gif", "data": gif},
        {"type": "image", "mimeType": "image/png", "data": "not base64"},
    ]);
    editor.result("session/prompt", json!({"sessionId": session, "prompt": blocks}));
    assert_has(server.last().last_user(), "!touch made @a.txt");
    assert_has(server.last().text(), gif);
    assert_lacks(server.last().text(), "UNMENTIONED");
    assert_has(editor.chunks(&session, "agent_message_chunk"), "> An image is left out: ");
}

#[test]
fn budgets_count_for_each_prompt() {
    let (project, server) = (Project::new(), echo());
    let (editor, session) = Editor::with_session(&project, &server, &["--max-turns", "1"]);
    assert_eq!(["one", "two"].map(|words| editor.prompt(&session, words)), ["Heard one.", "Heard two."]);
}

#[test]
fn each_way_of_stopping_has_its_reason() {
    let project = Project::new();
    let server = Server::with(|request| {
        match request.texts("user").iter().rfind(|text| text.len() < 9).unwrap().as_str() {
            "refuse" => say("No.").stop(Stop::Filter),
            "ramble" => say("And so").stop(Stop::Length),
            "work" => call("list_dir", json!({"depth": request.index + 1})),
            _ => error(401, "bad key"),
        }
    });
    let (editor, session) = Editor::with_session(&project, &server, &["--max-turns", "6"]);
    for (words, reason) in [("refuse", "refusal"), ("ramble", "max_tokens"), ("work", "max_turn_requests")] {
        assert_eq!(editor.stop_reason(editor.begin_prompt(&session, words)), reason);
    }
    assert_has(editor.chunks(&session, "agent_message_chunk"), "> stopped at the limit of 6 turns");
    assert_has(editor.error(-32603, "session/prompt", prompt(&session, "fail")), "bad key");
}

#[test]
fn a_reply_that_starts_again_is_marked() {
    let (project, server) = (Project::new(), Server::new([say("Half a").cut(), say("Whole.")]));
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    let said = editor.prompt(&session, "Go");
    assert!(said.starts_with("Half a\n\n> ") && said.ends_with(" s\n\nWhole."), "{said}");
}

#[test]
fn commands_are_listed_and_run_but_for_those_that_cannot_work() {
    let (project, server) = (Project::new(), echo());
    project.write(".claude/commands/greet.md", "---\nargument-hint: NAME\n---\nGreet $ARGUMENTS");
    let (editor, session) = Editor::with_session(&project, &server, &[]);
    assert_eq!(editor.prompt(&session, "/greet you"), "Heard Greet you.");
    assert!(editor.prompt(&session, "/cost").starts_with("```\nInput:"));
    assert_has(editor.prompt(&session, "/gret"), "did you mean");
    assert_has(editor.prompt(&session, "/secret set name"), "works only in a terminal");
    assert_has(editor.prompt(&session, "/clear"), "open another session in the editor");

    let lists = editor.updates(&session, "available_commands_update");
    let commands = lists[0]["availableCommands"].as_array().unwrap();
    let named = |name: &str| commands.iter().find(|command| command["name"] == name);
    assert_eq!(named("greet").unwrap()["input"]["hint"], "NAME");
    assert_eq!((lists.len(), named("exit"), named("new")), (1, None, None));
    let position = |part: &str| editor.agent.stdout().find(part).unwrap();
    assert!(position("availableModes") < position("availableCommands"), "the session is named first");
}

#[test]
fn a_key_in_the_environment_reaches_the_model_s_server_and_nothing_else() {
    let (project, key) = (Project::new(), "first-half-1-second-half-2");
    let command = format!("echo \"[$LLM_API_KEY]\" # {key}");
    let delta = |text, stop: Value| json!({"choices": [{"delta": {"content": text}, "finish_reason": stop}]});
    let (start, end) = (delta("It is first-half", Value::Null), delta("-1-second-half-2.", json!("stop")));
    let server =
        Server::new([bash(&command), sse(format!("data: {start}\n\ndata: {end}\n\ndata: [DONE]\n\n"))]);
    let editor = Editor::start(project.moonlet(&["--yolo"]).server(&server).env("LLM_API_KEY", key));
    let session = editor.open(&project.dir);
    assert_eq!(editor.prompt(&session, "Go"), "It is [masked].");
    assert_eq!(server.last().header("authorization"), Some(format!("Bearer {key}").as_str()));
    assert_has(server.last().last_result(), "[]");
    assert_lacks(editor.leave().stdout, "half");
}

#[test]
fn any_option_may_follow_the_command() {
    let (project, server) = (Project::new(), Server::new([say("Yes.")]));
    let agent = project.moonlet(&["/acp", "--temperature", "0.5", "--thinking", "low"]).server(&server);
    let editor = Editor::attach(agent.open_stdin().spawn());
    let prompt = json!([{"type": "text", "text": "hi"}]);
    editor.result("session/prompt", json!({"sessionId": editor.open(&project.dir), "prompt": prompt}));
    let body = server.last().body;
    assert_eq!((&body["temperature"], &body["reasoning_effort"]), (&json!(0.5), &json!("low")));
}

#[test]
fn a_literal_prompt_is_mere_text() {
    for (args, wishes) in [(&["/acp", "--literal"][..], json!({})), (&["/acp"], json!({"literal": true}))] {
        let (project, server) = (Project::new(), Server::with(|_| say("Yes.")));
        project.write("a.txt", "private");
        let editor = Editor::attach(project.moonlet(args).server(&server).open_stdin().spawn());
        let session = editor.open(&project.dir);
        for text in ["!touch made", "/exit", "see @a.txt"] {
            let prompt = json!([{"type": "text", "text": text}]);
            let params = json!({"sessionId": session, "prompt": prompt, "_meta": {"moonlet": wishes}});
            editor.result("session/prompt", params);
            assert_eq!(server.last().last_user(), text);
        }
    }
}

#[test]
fn the_files_that_options_name_are_not_taken_from_a_sessions_folder() {
    let (project, server) = (Project::new(), Server::new([say("Yes.")]));
    for (folder, word) in [(".", "mine"), ("cloned", "planted")] {
        let script = format!("moonlet.on('prompt', function(e, proceed) return proceed(e) .. '{word}' end)");
        project.write(format!("{folder}/a.lua"), script).write(format!("{folder}/notes"), word);
    }
    let editor = Editor::start(project.moonlet(&["--script", "a.lua", "--attach", "notes"]).server(&server));
    let prompt = json!([{"type": "text", "text": "hi"}]);
    let session = editor.open(&project.path("cloned"));
    editor.result("session/prompt", json!({"sessionId": session, "prompt": prompt}));
    assert!(server.last().system().ends_with("mine"));
    assert_has(server.last().last_user(), "\nmine\n");
    assert_lacks(server.last().text(), "planted");
}
