use crate::support::repl::*;
use crate::support::*;

fn busy(project: &Project, server: &Server) -> Terminal {
    let terminal = start(project, server, &["-y"]);
    terminal.line("go");
    terminal.wait_for("waiting-2");
    terminal
}

#[test]
fn enter_steers_and_tab_queues() {
    let (project, server) = (Project::new(), Server::new([bash(UNTIL_GO), say("One."), say("Two.")]));
    let terminal = busy(&project, &server);
    terminal.send("afterwards\t");
    terminal.wait_for("queued: afterwards");
    terminal.send("go leftt\x7f\r");
    terminal.wait_for("next step: go left");
    terminal.send("half 界");
    terminal.wait_for("> half 界");
    project.write("go", "");
    terminal.wait_for("Two.");
    wait_for_prompt(&terminal, "> half 界");
    assert_eq!([1, 2].map(|index| server.request(index).last_user()), ["go left", "afterwards"]);
    assert_has(
        terminal.text(),
        "> go left\n\nOne.\n\nChanged: go, pid +1 -0\nChecked: nothing\n\n> afterwards\n\nTwo.",
    );
}

#[test]
fn a_stop_ends_the_command_and_gives_back_all_that_was_typed() {
    for key in [CTRL_C, ESC] {
        let (project, server) = (Project::new(), Server::new([bash(UNTIL_GO), say("Yes.")]));
        let terminal = busy(&project, &server);
        terminal.send("steer\r");
        terminal.wait_for("next step: steer");
        terminal.send("queue\thalf");
        terminal.wait_for("> half");
        terminal.send(key);
        wait_for_prompt(&terminal, "half");
        assert_has(terminal.text(), "stopped");
        let pid = project.wait_for_pid("pid");
        wait_until("the command ends", || !is_alive(pid));
        terminal.send("\r");
        terminal.wait_for("Yes.");
        assert_eq!(server.last().last_user(), "steer\nqueue\nhalf");
    }
}

#[test]
fn a_command_typed_during_a_run_is_not_sent_to_the_model() {
    let (project, server) = (Project::new(), Server::new([bash(UNTIL_GO), say("One.")]));
    let terminal = busy(&project, &server);
    terminal.send("/status\r");
    terminal.wait_for("Version");
    terminal.send("/exit\r");
    terminal.wait_for("queued: /exit");
    project.write("go", "");
    assert_eq!(terminal.wait(), 0);
    assert_eq!(server.last().texts("user"), ["go"]);
}

#[test]
fn ctrl_c_stops_a_script_that_never_waits() {
    let (project, server) = (Project::new(), parrot());
    project.user_script(
        "spin.lua",
        r#"moonlet.command { name = "spin", run = function() moonlet.fs.write("began", "") while true do end end }"#,
    );
    let terminal = start(&project, &server, &[]);
    terminal.line("/spin");
    wait_until("it spins", || project.exists("began"));
    terminal.send(CTRL_C);
    terminal.wait_for("interrupted");
    exchange(&terminal, "hello", "Heard 1.");
}

#[test]
fn no_key_is_lost_between_a_run_and_the_prompt() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    let mut expected = vec!["go".to_owned()];
    terminal.send("go");
    for round in 1..=8 {
        wait_for_prompt(&terminal, &format!("> {}", expected[round - 1]));
        terminal.send("\r");
        server.wait_for(round);
        expected.push(format!("{round}-the-quick-brown-fox-界-jumps"));
        for byte in expected[round].chars() {
            terminal.send(byte.to_string());
            std::thread::sleep(std::time::Duration::from_millis(round as u64 / 2));
        }
    }
    assert_eq!(server.last().texts("user"), expected[..8]);
}

#[test]
fn the_repl_outlives_a_reload() {
    let (project, server) = (Project::new(), Server::new([bash("touch made"), say("Made.")]));
    project.user_script("again.lua", r#"moonlet.command { name = "again", run = function() return assert(moonlet.reload()) and "Reloaded." end }"#);
    let terminal = start(&project, &server, &[]);
    exchange(&terminal, "/again", "Reloaded.");
    terminal.line("go");
    terminal.wait_for("[y] yes");
    terminal.send("y");
    terminal.wait_for("Made.");
    exchange(&terminal, "/output", "#1 bash touch made");
    assert_eq!(terminal.text().matches("Made.").count(), 1);
    for (keys, row) in [("oops", "> oops"), (CTRL_C, ">"), (UP, "> oops")] {
        terminal.send(keys);
        wait_for_prompt(&terminal, row);
    }
}

#[test]
fn a_stop_does_not_turn_a_queued_command_into_a_message() {
    let (project, server) = (Project::new(), Server::new([bash(UNTIL_GO)]));
    let terminal = busy(&project, &server);
    terminal.send("/compact\r");
    terminal.wait_for("queued: /compact");
    terminal.send("later\t");
    terminal.wait_for("queued: later");
    terminal.send(CTRL_C);
    terminal.wait_for("Not sent (Up brings it back): /compact");
    wait_for_prompt(&terminal, "> later");
    terminal.send(UP.repeat(2));
    wait_for_prompt(&terminal, "> /compact");
}

#[test]
fn a_retry_of_a_steering_message_keeps_the_results_before_it() {
    let project = Project::new();
    let go = project.path("go");
    let server =
        Server::new([bash("echo kept").hold_until(move || go.exists()), say("First."), say("Second.")]);
    let terminal = start(&project, &server, &["--yolo"]);
    terminal.line("go");
    server.wait_for(1);
    terminal.line("and this");
    terminal.wait_for("next step: and this");
    project.write("go", "");
    terminal.wait_for("First.");
    wait_for_prompt(&terminal, ">");
    exchange(&terminal, "/retry", "Second.");
    assert_eq!(
        (server.last().last_result(), server.last().last_user()),
        ("kept\n".into(), "and this".into())
    );
    project.command(&["/inspect"]).exits(0);
}
