use crate::support::repl::*;
use crate::support::*;
use vt100::Color::Idx;

#[test]
fn words_show_before_their_line_ends() {
    let (project, server) = (Project::new(), Server::new([say("The first few words").stall()]));
    let terminal = start(&project, &server, &[]);
    terminal.line("go");
    terminal.wait_for("The first");
    terminal.wait_for("writing");
}

#[test]
fn markdown_is_styled() {
    let text = "# Title\n\nSome **bold** and `code`, snake_case_name, 2 * 3 * 4.\n\n- item\n\n\
        | Name | N |\n|---|--:|\n| a | 100 |\n\n```rust\nlet x = \"**s**\"; // note\n```\nEnd.";
    let (project, server) = (Project::new(), Server::new([say(text)]));
    let terminal = start(&project, &server, &[]);
    exchange(&terminal, "go", "End.");
    assert_has(
        terminal.text(),
        "Title\n\nSome bold and code, snake_case_name, 2 * 3 * 4.\n\n• item\n\n\
        Name    N\n────  ───\na     100\n\n```rust\nlet x = \"**s**\"; // note\n```\nEnd.",
    );
    assert!(cell_of(&terminal, "Title").bold() && cell_of(&terminal, "bold").bold());
    assert!(!cell_of(&terminal, "and code").bold());
    assert_eq!(["let", "\"**s"].map(|text| cell_of(&terminal, text).fgcolor()), [Idx(5), Idx(2)]);
}

#[test]
fn thoughts_and_calls_fold_and_unfold() {
    let script = [
        think("Hm. ".repeat(40) + "Eureka").bash("seq 101 103"),
        say("One."),
        bash("seq 201 203"),
        say("Two."),
    ];
    let (project, server) = (Project::new(), Server::new(script));
    let terminal = start(&project, &server, &["-y"]);
    exchange(&terminal, "go", "One.");
    assert_has(terminal.text(), "✓ bash seq 101 103  3 lines · ");
    assert_lacks(terminal.text(), "102");
    assert_lacks(terminal.text(), "Eureka");
    exchange(&terminal, "/output", "101\n102\n103");
    exchange(&terminal, "/output 1", "Eureka");
    exchange(&terminal, "/output 9", "there is no #9");
    exchange(&terminal, "/verbose", "in full");
    exchange(&terminal, "again", "Two.");
    assert_has(terminal.text(), "    202\n");
}

#[test]
fn a_running_command_shows_its_last_lines_and_a_failed_one_keeps_them() {
    let command = format!("seq 1001 1050; {UNTIL_GO}; exit 3");
    let (project, server) = (Project::new(), Server::new([bash(&command), say("Over.")]));
    let terminal = start(&project, &server, &["-y"]);
    terminal.line("go");
    terminal.wait_for("    1050\n    waiting-2");
    terminal.wait_for("running bash");
    project.write("go", "");
    terminal.wait_for("Over.");
    assert_has(terminal.text(), "exit 3");
    assert_eq!(terminal.text().matches("waiting-2").count(), 1);
    assert_lacks(terminal.text(), "1040");
}

#[test]
fn an_edit_shows_a_numbered_coloured_diff() {
    let edit = call("edit_file", json!({"path": "a.txt", "old_string": "-- old", "new_string": "new"}));
    let (project, server) =
        (Project::new(), Server::new([call("read_file", json!({"path": "a.txt"})), edit, say("Edited.")]));
    project.write("a.txt", "1\n2\n3\n4\n5\n-- old\n7\n");
    let terminal = start(&project, &server, &["-y"]);
    exchange(&terminal, "go", "Edited.");
    assert_has(terminal.text(), "    5   5\n    6 - -- old\n    6 + new\n    7   7");
    assert_eq!(["- -- old", "+ new"].map(|text| cell_of(&terminal, text).fgcolor()), [Idx(1), Idx(2)]);
}

#[test]
fn todos_are_a_checklist_and_a_subagent_is_a_line() {
    let (project, server) = (Project::new(), Server::new([bash(UNTIL_GO), say("Found it.\nAt length.")]));
    project.user_script(
        "demo.lua",
        r#"moonlet.command { name = "demo", run = function(_, agent)
          local todos = { { content = "Look", status = "completed" }, { content = "Leap", status = "pending" } }
          moonlet.call("show", { type = "todos", todos = todos })
          moonlet.agent({ parent = agent, name = "scout" }):run("look")
          return "Back."
        end }"#,
    );
    let terminal = start(&project, &server, &["-y"]);
    terminal.line("/demo");
    terminal.wait_for("↳ scout bash echo");
    project.write("go", "");
    terminal.wait_for("Back.");
    assert_has(terminal.text(), "[x] Look\n[ ] Leap\n\n↳ scout Found it. At length.  1 call");
}

#[test]
fn the_status_has_the_facts_and_what_scripts_add() {
    let (project, server) = (Project::new(), Server::new([say("Hi.").usage(5000, 0, 1)]));
    project.git_init().git(&["checkout", "-qb", "topic"]);
    project.user_script(
        "status.lua",
        r#"moonlet.on("repl.status", function(event, proceed)
          table.insert(event.items, "3 lamps")
          return proceed(event)
        end)
        moonlet.on("model", function(event, proceed)
          local reply = proceed(event)
          reply.usage.cost_usd = 0.25
          return reply
        end, { order = 100 })"#,
    );
    let args = ["-m", "tiny", "--effort", "high", "--yolo", "--context-window", "100000"];
    let terminal = ready(project.moonlet(&args).server(&server).terminal(24, 100));
    exchange(&terminal, "go", "Hi.");
    terminal.wait_for("tiny · high · yolo · ");
    terminal.wait_for(" (topic) · 5% context · $0.25 · 3 lamps");
}

#[test]
fn a_retry_says_why_and_how_long() {
    let (project, server) =
        (Project::new(), Server::new([error(429, "Slow down").header("retry-after", "100")]));
    let terminal = start(&project, &server, &[]);
    terminal.line("go");
    terminal.wait_for("Slow down");
    terminal.wait_for("s to retry");
}

#[test]
fn a_resumed_session_shows_its_last_exchange() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    exchange(&terminal, "first", "Heard 1.");
    exchange(&terminal, "second", "Heard 2.");
    terminal.send(CTRL_D);
    assert_eq!(terminal.wait(), 0);
    assert_restored(&terminal);
    let text = terminal.text();
    let id = text.split("To resume: moonlet --resume ").nth(1).unwrap().trim();
    let resumed = start(&project, &server, &["--resume", id]);
    assert_has(resumed.text(), "> second\n\nHeard 2.");
    assert_lacks(resumed.text(), "first");
}

#[test]
fn a_script_restyles_and_a_faulty_one_ends_nothing() {
    let (project, server) = (Project::new(), Server::new([bash("true"), say("**Fine.**")]));
    project.user_config(json!({"theme": {"strong": "33"}})).user_script(
        "style.lua",
        r#"moonlet.on("show", function(event, proceed)
          if event.type == "result" then return print("ran " .. event.call.name) end
          assert(event.type ~= "request", "bad layer")
          return proceed(event)
        end)
        moonlet.on("repl.status", function() error("bad status") end)"#,
    );
    let terminal = ready(project.moonlet(&["-y"]).server(&server).terminal(24, 200));
    exchange(&terminal, "go", "Fine.");
    assert_has(terminal.text(), "ran bash");
    assert_lacks(terminal.text(), "stopped");
    assert_eq!(terminal.text().matches("bad layer").count(), 1);
    terminal.wait_for("bad status");
    assert_eq!(cell_of(&terminal, "Fine.").fgcolor(), Idx(3));
}

#[test]
fn a_task_and_its_subagent_share_a_row() {
    let script =
        [call("task", json!({"prompt": "Look around"})), bash(UNTIL_GO), say("Found."), say("Over.")];
    let (project, server) = (Project::new(), Server::new(script));
    let terminal = start(&project, &server, &["-y"]);
    terminal.line("go");
    terminal.wait_for("> go\n\n↳ task Look around  bash echo");
    project.write("go", "");
    terminal.wait_for("Over.");
    assert_has(terminal.text(), "> go\n\n✓ task Look around  1 line");
    assert_lacks(terminal.text(), "↳");
}

#[test]
fn a_job_and_a_long_output_are_called_that() {
    let job = call("bash", json!({"command": UNTIL_GO, "background": true}));
    let (project, server) = (Project::new(), Server::new([job, bash("seq 99999"), say("Over.")]));
    let terminal = start(&project, &server, &["-y"]);
    exchange(&terminal, "go", "Over.");
    assert_has(terminal.text(), "  in the background · ");
    assert_has(terminal.text(), "seq 99999  long output · ");
    terminal.send(CTRL_D);
    assert_eq!(terminal.wait(), 0);
}
