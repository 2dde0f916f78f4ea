//! How a stored session is shown. `tests/interop/panel/activity.test.mjs` has more, on the page.

use super::client::*;
use crate::support::*;

#[test]
fn a_session_from_the_command_line_is_shown_as_it_was_typed() {
    let task = call("task", json!({ "prompt": "Look", "agent_type": "explore" }));
    let replies = [task, call("list_dir", json!({})), say("Inner."), bash("touch a"), say("Outer.")];
    let (project, server) = (Project::new(), Server::new(replies));
    project.write("io.txt", "Volcanoes.");
    project.run(&server, &["--deny", "Bash(touch a)", "Read @io.txt"]);
    project.run(&server, &["-c", "!echo hi"]).exits(0);
    let panel = Panel::start(&project, &server, &["-c"]);
    let page = panel.open_page();
    let lines = page.lines();
    assert_eq!(
        lines[..6],
        [
            "user: Read @io.txt",
            "task: done",
            "list_dir: done",
            "bash: failed",
            "text: Outer.",
            "user: !echo hi"
        ]
    );
    assert_has(&lines[6], "output: hi");
    assert_eq!((&page.items[2]["parent"], &page.items[3]["denied"]), (&page.items[1]["id"], &json!(true)));
    assert_eq!(panel.get("/sessions").ok()["sessions"][0]["title"], "Read @io.txt");
}

#[test]
fn a_skill_a_retry_and_a_rewind_past_a_summary_are_resumed_as_they_were_seen() {
    let (project, server) =
        (Project::new(), Server::with(|request| say(format!("Answer {}.", request.index))));
    let script = r#"moonlet.command({ name = "greet", run = function(_, agent)
      return agent:run("A long prompt that the user never typed")
    end })"#;
    project.user_script("greet.lua", script);
    let panel = Panel::start(&project, &server, &[]);
    let mut page = panel.open_page();
    for line in ["/greet", "/compact", "b", "/retry", "c", "/rewind 1 conversation", "/secrte set A hunter2"]
    {
        panel.run(&mut page, line);
    }
    let mut seen = page.lines();
    assert_eq!(seen[..3], ["user: /greet", "text: Answer 0.", "user: /compact"]);
    assert_eq!(seen[4..6], ["user: b", "text: Answer 3."]);
    assert_has(&seen[6], "back to before");
    panel.end(Some(SIGKILL));
    seen[7] = "user: /secrte".into();
    assert_eq!(Panel::start(&project, &server, &["-c"]).open_page().lines(), seen);
    project.run(&server, &["/inspect"]).exits(0);
}

#[test]
fn mere_commands_leave_no_session_and_a_visit_changes_none() {
    let (project, server) = (Project::new(), Server::new([say("A."), say("B.")]));
    let panel = Panel::start(&project, &server, &[]);
    let mut page = panel.open_page();
    for line in ["/help", "/cost", "/new", "a", "/new", "b"] {
        panel.run(&mut page, line);
    }
    let before = panel.get("/sessions").ok();
    assert_eq!(before["total"], 2);
    panel.run(&mut page, &format!("/resume {}", before["sessions"][1]["id"].as_str().unwrap()));
    assert_eq!(page.lines()[0], "user: a");
    assert_eq!(panel.get("/sessions").ok(), before);
}

#[test]
fn notes_that_make_no_sense_cost_only_themselves() {
    let (project, server) = (Project::new(), Server::new([say("A.")]));
    let script = r#"moonlet.command({ name = "scribble", run = function(_, agent)
      for _, what in ipairs({ "input", "item", "call", "result", "subagent", "other" }) do
        agent:append({ type = "note", kind = "panel", what = what, item = "call", text = {}, pictures = "x" })
      end
      return "Scribbled."
    end })"#;
    project.user_script("scribble.lua", script);
    let panel = Panel::start(&project, &server, &[]);
    let mut page = panel.open_page();
    for line in ["/scribble", "a"] {
        panel.run(&mut page, line);
    }
    panel.end(Some(SIGTERM));
    assert_eq!(Panel::start(&project, &server, &["-c"]).open_page().lines(), page.lines());
}
