//! What scripts do to the REPL: runs of their own, and std.ui.

use crate::support::repl::*;
use crate::support::*;

/// `/later` leaves a task behind, which does this once the test writes the file `now`.
fn later(project: &Project, server: &Server, action: &str) -> Terminal {
    let script = format!(
        r#"local ui = require("std.ui")
        moonlet.command {{ name = "later", run = function(_, agent)
          moonlet.spawn(function()
            while not moonlet.fs.stat("now") do moonlet.sleep(0.01) end
            {action}
          end, {{ detached = true }})
          return "Armed."
        end }}"#
    );
    let terminal = start(project.user_script("later.lua", &script), server, &["--yolo"]);
    terminal.line("/later");
    terminal.wait_for("Armed.");
    terminal
}

#[test]
fn a_run_that_a_script_begins_is_shown_steered_and_stopped_like_any() {
    for (action, is_at_once) in [("run", false), ("input", false), ("run", true)] {
        let project = Project::new();
        let calls = [bash(UNTIL_GO), bash("echo second-$((1+1)); sleep 600"), say("Later.")];
        let server = Server::new(calls);
        project.write(if is_at_once { "now" } else { "not yet" }, "");
        let terminal = later(&project, &server, &format!("agent:{action}('From a script.')"));
        terminal.send("half");
        terminal.wait_for("> half");
        project.write("now", "");
        terminal.wait_for("waiting-2");
        terminal.wait_for("running bash");
        terminal.line(" a thought");
        terminal.wait_for("next step: half a thought");
        project.write("go", "");
        terminal.wait_for("second-2");
        assert_eq!(server.last().texts("user"), ["From a script.", "half a thought"]);
        terminal.send(ESC);
        terminal.wait_for("interrupted");
        wait_for_prompt(&terminal, ">");
        exchange(&terminal, "mine", "Later.");
    }
}

#[test]
fn a_run_that_a_key_begins_can_be_stopped() {
    let project = Project::new();
    let script = r#"moonlet.on("repl.keys", function(event, proceed)
      event.keys.f5 = function(_, agent) agent:run("From a key.") end
      return proceed(event)
    end)"#;
    let server = Server::new([bash(UNTIL_GO), say("Later.")]);
    let terminal = start(project.user_script("key.lua", script), &server, &["--yolo"]);
    terminal.send("\x1b[15~");
    terminal.wait_for("waiting-2");
    assert_has(terminal.text(), "> From a key.");
    terminal.send(ESC);
    wait_for_prompt(&terminal, ">");
    exchange(&terminal, "mine", "Later.");
}

#[test]
fn an_unfinished_goal_is_named_on_resuming() {
    let (project, server) = (Project::new(), parrot());
    project.run(&server, &["--max-turns", "1", "--until", "test -e done", "Go."]).exits(3);
    let terminal = start(&project, &server, &["-c"]);
    assert!(
        terminal.screen().ends_with("Unfinished goal, for /goal resume: test -e done"),
        "{}",
        terminal.screen()
    );
    terminal.line("/goal clear");
    terminal.wait_until("it is gone", |terminal| !terminal.screen().contains("Unfinished"));
}

#[test]
fn live_lines_and_blocks_change_under_the_editor_and_leave_its_state_alone() {
    let (project, server) = (Project::new(), parrot());
    project.user_config(json!({"edit_mode": "vi"}));
    let action = r#"ui.live(function() return "on call" end)
      local block = ui.live(function()
        return { title = "Deploy", rows = { "plain\27[31m", { text = "broken", style = "bad", action = { label = "Fix", input = "/fix" } } } }
      end)
      ui.refresh()
      while not moonlet.fs.stat("over") do moonlet.sleep(0.01) end
      block.remove()
      ui.refresh()"#;
    let terminal = later(&project, &server, action);
    wait_for_prompt(&terminal, ">");
    terminal.send("abc\x1bhh");
    terminal.wait_until("the cursor has moved", |terminal| terminal.cells().cursor_position().1 == 3);
    project.write("now", "");
    terminal.wait_for("broken  /fix");
    assert_has(terminal.screen(), "· on call\n  Deploy\n    plain␛[31m");
    assert_eq!(cell_of(&terminal, "broken").fgcolor(), vt100::Color::Idx(1));
    project.write("over", "");
    terminal.wait_until("the block is gone", |terminal| !terminal.text().contains("Deploy"));
    terminal.send("x");
    wait_for_prompt(&terminal, "> ac");
}

#[test]
fn a_prompt_for_the_draft_joins_what_is_typed() {
    let (project, server) = (Project::new(), parrot());
    let terminal = later(&project, &server, r#"ui.draft("and theirs")"#);
    terminal.send("mine");
    wait_for_prompt(&terminal, "> mine");
    project.write("now", "");
    wait_for_prompt(&terminal, "> mine and theirs");
    assert_eq!(server.count(), 0);
}

#[test]
fn todos_stay_in_sight_while_some_are_open() {
    let list = |second| json!({"todos": [{"content": "Look", "status": "completed"}, {"content": "Mend", "status": second}]});
    let replies = [
        call("todo_write", list("in_progress")),
        say("Half."),
        call("todo_write", list("completed")),
        say("All."),
    ];
    let (project, server) = (Project::new(), Server::new(replies));
    let terminal = start(&project, &server, &[]);
    exchange(&terminal, "go", "Half.");
    assert_has(terminal.screen(), "Todos: 1 of 2 done · Mend");
    exchange(&terminal, "on", "All.");
    assert_lacks(terminal.text(), "Todos:");
}

const LOOK: &str = r#"require("std.ui").look("ba*", function(call, result)
  call.args.command = "changed"
  if result then result.text = "changed" end
  return { subject = "my subject", note = result and "my note", rows = { result and "my row" or "my wait" } }
end)"#;

#[test]
fn a_look_shapes_a_running_and_a_finished_call_but_never_its_approval() {
    let (project, server) = (Project::new(), Server::new([bash(UNTIL_GO), say("Over.")]));
    let terminal = start(project.user_script("look.lua", LOOK), &server, &[]);
    terminal.line("go");
    terminal.wait_for("[y] yes");
    assert_has(terminal.screen(), "$ echo $$ > pid");
    terminal.send("y\r");
    terminal.wait_for("bash my subject\n    my wait");
    project.write("go", "");
    terminal.wait_for("Over.");
    assert_has(terminal.text(), "✓ bash my subject  my note · ");
    assert_has(terminal.text(), "    my row");
    assert_eq!(server.last().last_result(), "waiting-2\n");
    exchange(&terminal, "/output", "waiting-2");
}

#[test]
fn neither_a_look_nor_a_show_layer_changes_jsonl() {
    let restyle = r#"moonlet.on("show", function(event, proceed)
      if event.type == "result" then return print("ran " .. event.call.name) end
      return proceed(event)
    end)"#;
    let lines = |script: &str| {
        let project = Project::new();
        let (_, output) = work(
            project.user_script("look.lua", script),
            &["-f", "jsonl", "Go."],
            [bash("echo hi").id("c1")],
        );
        let calls = output
            .jsonl()
            .into_iter()
            .filter(|line| line["type"] == "tool_call" || line["type"] == "tool_result");
        Vec::from_iter(calls.map(|line| json!([line["type"], line["args"], line["text"]])))
    };
    assert_eq!(lines("").len(), 2);
    assert_eq!(lines(restyle), lines(""));
    assert_eq!(lines(LOOK), lines(""));
}

#[test]
fn a_faulty_drawing_is_named_once_and_costs_only_itself() {
    let script = r#"local ui = require("std.ui")
      ui.live(function() return { title = "Bad", rows = { { text = "x", style = "purple" } } } end)
      ui.live(function() return "still here" end)
      ui.look("bash", function() error("no look today") end)"#;
    let (project, server) = (Project::new(), Server::new([bash("echo one"), bash("echo two"), say("Over.")]));
    let terminal = start(project.user_script("faulty.lua", script), &server, &[]);
    exchange(&terminal, "go", "Over.");
    let text = terminal.text();
    let parts = ["\"purple\" is no style", "no look today", "still here", "✓ bash echo two"];
    assert_eq!(parts.map(|part| text.replace('\n', " ").matches(part).count()), [1; 4], "{text}");
}

#[test]
fn without_a_user_a_pick_and_a_draft_say_why_not() {
    let script = r#"local ui = require("std.ui")
      moonlet.command { name = "try", run = function()
        return select(2, ui.pick("Which?", { "a" })) .. "\n" .. select(2, ui.draft("text"))
      end }"#;
    let output = Project::new().user_script("try.lua", script).command(&["/try"]).exits(0);
    assert_has(&output.stdout, "nobody to ask\nthere is no draft here");
}

#[test]
fn the_example_uses_all_of_it() {
    let project = Project::new();
    project.user_script("fixmes.lua", &repository_file("examples/fixmes.lua"));
    project.write("a.py", "x = 1  # FIXME: too small\n").write("b.py", "\n# FIXME: slow\n").git_init();
    let server = Server::new([call("fixmes", json!({})), say("Two."), say("On it.")]);
    let terminal = start(&project, &server, &[]);
    exchange(&terminal, "Any?", "2 to fix");
    assert_has(terminal.text(), "fixmes in the project");
    assert_has(terminal.text(), "# FIXME: too small");
    terminal.line("/fixme");
    terminal.wait_for("2 of 2");
    terminal.send("slow\r");
    wait_for_prompt(&terminal, r#"> Deal with the FIXME at @"b.py":2."#);
    terminal.send("\r");
    assert_has(server.wait_for(3).last_user(), "<file path=\"b.py\" lines=\"2-2\">");
}

#[test]
fn a_line_that_changes_all_the_time_does_not_break_up_a_vi_command() {
    let (project, server) = (Project::new(), parrot());
    project.user_config(json!({"edit_mode": "vi"})).write("now", "");
    let action = r#"local count = 0
      ui.live(function() return "tick " .. count end)
      while true do
        count = count + 1
        ui.refresh()
        moonlet.fs.write("count", tostring(count))
        moonlet.sleep(0.01)
      end"#;
    let terminal = later(&project, &server, action);
    wait_for_prompt(&terminal, ">");
    terminal.send("one two\x1b0d");
    terminal.wait_for("> one two");
    let count = || project.read("count").parse::<u32>().unwrap();
    let before = count();
    wait_until("it has asked for a redraw", || count() > before + 1);
    terminal.send("w");
    wait_for_prompt(&terminal, "> two");
}
