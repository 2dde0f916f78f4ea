//! The conversation: streaming, reloads, questions, steering, stopping and sessions.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::client::*;
use crate::support::*;

/// The reply does not end until the function is called.
pub fn held(reply: Reply) -> (Reply, impl Fn()) {
    let is_free = Arc::new(AtomicBool::new(false));
    let seen = Arc::clone(&is_free);
    (reply.hold_until(move || seen.load(Ordering::SeqCst)), move || is_free.store(true, Ordering::SeqCst))
}

#[test]
fn a_run_is_streamed_and_a_reload_or_a_restart_shows_the_same() {
    let (last, release) = held(say("It is written."));
    let first =
        think("Easy.").say("Writing.").call("write_file", json!({ "path": "a.txt", "content": "new\n" }));
    let (project, server) = (Project::new(), Server::new([first, last]));
    let panel = Panel::start(&project, &server, &["--yolo"]);
    let mut page = panel.open_page();
    panel.input("Write it");
    page.until_text("It is written.");
    let mut reloaded = panel.open_page();
    assert_eq!((&reloaded.items, &reloaded.state), (&page.items, &page.state));
    assert_eq!(page.state["busy"], true);
    release();
    let expected =
        ["user: Write it", "reasoning: Easy.", "text: Writing.", "write_file: done", "text: It is written."];
    assert_eq!(page.until_idle().lines(), expected);
    assert_eq!(reloaded.until_idle().items, page.items);
    assert_eq!(page.items[3]["diff"], "@@ -0,0 +1 @@\n+new\n");

    panel.end(Some(SIGTERM)).exits(143);
    assert_eq!(Panel::start(&project, &server, &["--continue"]).open_page().items, page.items);
}

#[test]
fn an_approval_waits_through_a_reload_and_takes_one_valid_answer() {
    let (project, server) = (Project::new(), Server::new([write_file("a.txt", "new\n"), say("Done.")]));
    let panel = Panel::start(&project, &server, &[]);
    panel.input("Write");
    let question = panel.open_page().question();
    assert_eq!((&question["name"], &question["args"]["path"]), (&json!("write_file"), &json!("a.txt")));
    assert_has(question["diff"].as_str().unwrap(), "+new");

    let (mut page, id) = (panel.open_page(), &question["id"]);
    panel.post("/answer", json!({ "id": id, "text": "sure" })).is_refused(400, "yes, always, no");
    panel.post("/answer", json!({ "id": id })).is_refused(400, "yes, always, no");
    panel.post("/answer", json!({ "id": "other", "text": "yes" })).is_refused(409, "no longer open");
    assert!(!project.exists("a.txt"));
    page.answer(&panel, json!({ "text": "yes" }));
    panel.post("/answer", json!({ "id": id, "text": "no" })).is_refused(409, "no longer open");
    page.until_idle();
    assert_eq!(project.read("a.txt"), "new\n");
}

#[test]
fn a_refusal_carries_its_reason_and_always_saves_the_rule() {
    let project = Project::new();
    let server = Server::new([write_file("a.txt", "new\n"), bash("touch b"), bash("touch b"), say("Done.")]);
    let panel = Panel::start(&project, &server, &[]);
    let mut page = panel.open_page();
    panel.input("Go");
    page.answer(&panel, json!({ "text": "no", "reason": "not that file" }));
    page.answer(&panel, json!({ "text": "always" }));
    assert_eq!(page.until_idle().lines()[1..4], ["write_file: failed", "bash: done", "bash: done"]);
    assert_eq!((&page.items[1]["denied"], &page.items[2]["denied"]), (&json!(true), &Value::Null));
    assert_has(server.request(1).last_result(), "not that file");
    assert!(project.exists("b") && !project.exists("a.txt"));
}

#[test]
fn a_choice_takes_only_its_own_answers_and_may_be_declined() {
    let (project, server) = (Project::new(), Server::new([]));
    let script = r#"moonlet.command({ name = "pick", run = function()
      return moonlet.call("ask", { kind = "choice", question = "Which?", choices = { "Io", "Europa" } })
    end })"#;
    project.user_script("pick.lua", script);
    let panel = Panel::start(&project, &server, &[]);
    let mut page = panel.open_page();
    for fields in [json!({ "text": "Io" }), json!({})] {
        panel.input("/pick");
        panel
            .post("/answer", json!({ "id": page.question()["id"], "text": "Mars" }))
            .is_refused(400, "Io, Europa");
        page.answer(&panel, fields);
        page.until_idle();
    }
    assert_eq!(page.lines(), ["user: /pick", "output: Io", "user: /pick", "notice: the user gave no answer"]);
}

#[test]
fn stop_ends_a_command_and_gives_back_what_was_waiting() {
    let project = Project::new();
    let server = Server::new([bash("echo $$ > pid; echo started; exec sleep 600"), say("Fresh.")]);
    let panel = Panel::start(&project, &server, &["--yolo"]);
    let mut page = panel.open_page();
    panel.input("Sleep");
    page.until_text("started");
    for _ in 0..20 {
        panel.input("Never mind");
    }
    panel.post("/input", json!({ "text": "One more" })).is_refused(429, "20 messages");
    panel.post("/stop", "").ok();
    let lines = page.until_idle().lines();
    assert_eq!(lines[..3], ["user: Sleep", "bash: stopped", "notice: Stopped."]);
    assert_eq!(lines[3..], ["unsent: Never mind"; 20]);
    let pid = project.wait_for_pid("pid");
    wait_until("the command's end", || !is_alive(pid));

    panel.run(&mut page, "Again");
    assert_eq!(page.lines().last().unwrap(), "text: Fresh.");
    assert_lacks(server.last().text(), "Never mind");
}

#[test]
fn stop_withdraws_a_question() {
    let (project, server) = (Project::new(), Server::new([write_file("a.txt", "new\n")]));
    let panel = Panel::start(&project, &server, &[]);
    let mut page = panel.open_page();
    panel.input("Write");
    let id = page.question()["id"].clone();
    panel.post("/stop", "").ok();
    assert_eq!(page.until_idle().state["questions"], json!([]));
    panel.post("/answer", json!({ "id": id, "text": "yes" })).is_refused(409, "no longer open");
    assert!(!project.exists("a.txt"));
}

#[test]
fn during_a_run_a_message_steers_a_mode_applies_at_once_and_a_command_waits() {
    let (first, release) = held(say("Looking.").bash("touch made"));
    let (project, server) = (Project::new(), Server::new([first, say("Done.")]));
    project.write("units.txt", "metres");
    let panel = Panel::start(&project, &server, &[]);
    let mut page = panel.open_page();
    panel.input("Start");
    page.until_text("Looking.");
    for line in ["/name Orbits", "Use @units.txt", "/mode yolo"] {
        panel.input(line);
    }
    page.until(|page| page.state["mode"] == "yolo").until_text("metres");
    assert_eq!(page.state["waiting"], json!(["/name Orbits", "Use @units.txt"]));
    release();
    let lines = page.until_idle().lines();
    assert_eq!(
        lines[lines.len() - 5..][..4],
        ["user: Use @units.txt", "bash: done", "text: Done.", "user: /name Orbits"]
    );
    assert_has(server.last().last_user(), "metres");
    assert_eq!(panel.get("/sessions").ok()["sessions"][0]["title"], "Orbits");
    server.assert_each_request_extends_the_last();
}

#[test]
fn a_command_that_waits_beside_a_run_holds_up_nothing_and_btw_leaves_no_trace() {
    let (first, release) = held(say("Looking."));
    let (project, server) = (Project::new(), Server::new([first]));
    let script = r#"moonlet.command({ name = "btw", run = function(text)
      moonlet.sleep(tonumber(text))
      return { text = "**Aside** " .. text, details = { format = "markdown" } }
    end })"#;
    project.user_script("btw.lua", script);
    let panel = Panel::start(&project, &server, &[]);
    let mut page = panel.open_page();
    panel.input("Start");
    page.until_text("Looking.");
    for line in ["/btw 600", "/btw 0", "/todos", "/jobs", "/todos clear"] {
        panel.input(line);
    }
    page.until_text("Aside").until_text("no todos").until_text("No background jobs");
    page.until(|page| page.state["asides"] == 1 && page.state["waiting"] == json!(["/todos clear"]));
    assert!(page.lines().contains(&"text: **Aside** 0".to_owned()));
    release();
    page.until_idle();
    panel.post("/stop", "").ok();
    page.until_text("Stopped /btw.").until(|page| page.state["asides"] == 0);

    panel.end(Some(SIGTERM));
    let resumed = Panel::start(&project, &server, &["-c"]).open_page().lines().concat();
    assert_has(&resumed, "/jobs");
    assert_lacks(&resumed, "btw");
    assert_lacks(&resumed, "Aside");
}

#[test]
fn a_retry_takes_back_its_text_and_a_failure_leaves_the_panel_usable() {
    let project = Project::new();
    let server = Server::new([say("Void").cut(), say("Whole."), error(401, "bad key"), say("Back.")]);
    let panel = Panel::start(&project, &server, &[]);
    let mut page = panel.open_page();
    for line in ["One", "Two", "Three"] {
        panel.run(&mut page, line);
    }
    let lines = page.lines();
    assert_has(&lines[1], "trying again");
    assert_has(&lines[4], "bad key");
    assert_eq!([&lines[2], &lines[6]], ["text: Whole.", "text: Back."]);
}

#[test]
fn the_page_follows_new_resumed_and_rewound_sessions() {
    let (project, server) = (Project::new(), Server::new([say("A."), say("B."), say("C.")]));
    let panel = Panel::start(&project, &server, &[]);
    let mut page = panel.open_page();
    let first = page.state["session"].as_str().unwrap().to_owned();
    for line in ["a", "b", "/new", "c"] {
        panel.run(&mut page, line);
    }
    assert_eq!(page.lines(), ["output: This is a new session.", "user: c", "text: C."]);
    assert_eq!(panel.get("/sessions").ok()["total"], 2);
    panel.run(&mut page, &format!("/resume {first}"));
    assert_eq!(page.state["session"], first);
    assert_eq!(page.lines()[..4], ["user: a", "text: A.", "user: b", "text: B."]);
    panel.run(&mut page, "/rewind 1 conversation");
    assert_eq!(page.lines()[..2], ["user: a", "text: A."]);
    assert_lacks(page.lines().concat(), "B.");
}

#[test]
fn the_model_can_be_listed_and_switched_and_budgets_count_for_each_prompt() {
    let listing = page(200, "application/json", r#"{"data":[{"id":"mock"},{"id":"other"}]}"#);
    let (project, server) =
        (Project::new(), Server::new([say("A."), say("B.")]).route("/v1/models", listing));
    let panel = Panel::start(&project, &server, &["--max-turns", "1"]);
    assert_eq!(panel.get("/models").ok()["models"][1], "other");
    let mut page = panel.open_page();
    for line in ["a", "/model other", "/reload", "b"] {
        panel.run(&mut page, line);
    }
    assert_eq!((server.last().model(), &page.state["model"]), ("other", &json!("other")));
    assert_eq!(page.lines().last().unwrap(), "text: B.");
}

#[test]
fn a_subagent_shows_its_calls_and_asks_in_its_own_name() {
    let task = call("task", json!({ "prompt": "Write it" }));
    let (project, server) =
        (Project::new(), Server::new([task, write_file("a.txt", "new\n"), say("Inner."), say("Outer.")]));
    let panel = Panel::start(&project, &server, &["--allow", "task"]);
    let mut page = panel.open_page();
    panel.input("Delegate");
    assert_eq!(page.question()["agent"], "general");
    page.answer(&panel, json!({ "text": "yes" }));
    assert_eq!(
        page.until_idle().lines(),
        ["user: Delegate", "task: done", "write_file: done", "text: Outer."]
    );
    assert_eq!(
        (&page.items[2]["agent"], &page.items[2]["parent"]),
        (&json!("general"), &page.items[1]["id"])
    );
}

#[test]
fn secrets_and_the_token_reach_neither_the_page_nor_the_model() {
    let (project, server) = (Project::new(), Server::new([]));
    project.user_script("secret.lua", r#"moonlet.mask('open "sesame" now')"#);
    let panel = Panel::start(&project, &server, &["--yolo"]);
    project.write("address.txt", &panel.token);
    server.push([bash(r#"cat address.txt # open "sesame" now"#), say(r#"It is open "sesame" now."#)]);
    let mut page = panel.open_page();
    panel.run(&mut page, "Look");
    assert_eq!(page.lines(), ["user: Look", "bash: done", "text: It is [masked]."]);
    for shown in [json!(page.items).to_string(), server.last().last_result()] {
        assert_lacks(&shown, "sesame");
        assert_lacks(&shown, &panel.token);
    }
}

#[test]
fn the_transcript_is_bounded_and_a_page_that_reads_nothing_holds_up_nothing() {
    let (project, server) = (Project::new(), Server::new([]));
    let script = r#"moonlet.command({ name = "flood", run = function(text)
      local count, size = text:match("(%d+) (%d+)")
      for number = 1, count do print(number .. ("x"):rep(size)) end
    end })"#;
    project.user_script("flood.lua", script);
    let panel = Panel::start(&project, &server, &[]);
    let _deaf = panel.open_page();
    panel.input("/flood 1200 0");
    let mut page = panel.open_page();
    page.until_text("1200");
    assert_eq!((page.until_idle().items.len(), &page.state["omitted"]), (1000, &json!(201)));
    drop(page);

    panel.input("/flood 80 300000");
    wait_until("the end of the flood", || panel.open_page().state["busy"] == false);
    let page = panel.open_page();
    assert_eq!(page.items.len(), 31);
    assert!(text(&page.items[30]).starts_with("80x") && text(&page.items[30]).ends_with("are not shown.]"));
}

#[test]
fn started_in_a_terminal_it_still_asks_on_the_page() {
    let question = call("ask_user", json!({ "question": "Which moon?" }));
    let (project, server) = (Project::new(), Server::new([question, say("Noted.")]));
    let terminal = project.moonlet(&["/web"]).server(&server).terminal(24, 120);
    terminal.wait_for("Ctrl-C");
    let panel = Panel::at(terminal.text().lines().next().unwrap(), None);
    let mut page = panel.open_page();
    panel.input("Ask me");
    page.answer(&panel, json!({ "text": "Titan" }));
    page.until_idle();
    assert_eq!(server.last().last_result(), "Titan");
    assert_lacks(terminal.text(), "Which moon?");
    terminal.send("\x03");
    assert_eq!(terminal.wait(), 130);
}

#[test]
fn it_works_in_the_bare_profile_with_nothing_stored() {
    let (project, server) = (Project::new(), Server::new([say("Hello.")]));
    let panel = Panel::start(&project, &server, &["--profile", "bare", "--no-session"]);
    let mut page = panel.open_page();
    panel.run(&mut page, "Hi");
    assert_eq!(page.lines(), ["user: Hi", "text: Hello."]);
    assert_eq!(panel.get("/sessions").ok()["total"], 0);
}

#[test]
fn with_no_model_a_prompt_is_told_what_to_do() {
    let project = Project::new();
    let panel = Panel::of(project.moonlet(&["/web"]).spawn());
    let mut page = panel.open_page();
    assert_eq!(page.state["model"], false);
    panel.run(&mut page, "Hi");
    assert_has(&page.lines()[1], "/login");
}
