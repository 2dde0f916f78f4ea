//! A terminal that has no UTF-8, or is at the end of a slow link.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::repl::*;
use crate::support::*;

#[test]
fn the_first_locale_variable_that_is_set_decides() {
    for (all, characters, language, dots) in [
        ("", "", "de_DE.ISO-8859-1", " ..."),
        ("", "ru_UA.KOI8-U", "en_US.UTF-8", " ..."),
        ("C", "C.UTF-8", "C.UTF-8", " ..."),
        ("en_US.utf8", "C", "C", " …"),
        ("", "UTF-8", "en_US", " …"),
        ("", "", "", " …"),
    ] {
        let (project, server) = (Project::new(), Server::new([bash("true\ntrue"), say("Done.")]));
        let launch = project.moonlet(&["-y", "Go."]).env("LC_ALL", all).env("LC_CTYPE", characters);
        assert_has(launch.env("LANG", language).server(&server).run().stderr, &format!("true{dots}\n"));
    }
}

#[test]
fn all_that_moonlet_draws_is_ascii_and_the_models_text_is_left_alone() {
    const THEIRS: &str = "é • ✓ … ─";
    let (project, long) = (Project::new(), "word ".repeat(60));
    project.git_init().sh("seq 40 > list");
    let todos = json!([{"content": long, "status": "in_progress"}]);
    let server = Server::new([
        think("Hm.").call("todo_write", json!({"todos": todos})),
        bash(&format!("echo {long}; sed -i '1d;40d' list; seq 50; exit 1")),
        write_file("new", &"line\n".repeat(50)),
        call("bash", json!({"command": "sleep 600\ntrue", "background": true})),
        task("explore", "Look."),
        say("Seen."),
        call("job_output", json!({"id": 1, "stop": true})),
        call("todo_write", json!({"todos": []})),
        bash(UNTIL_GO),
        say("- item\n\n> quote \x07\n\n---\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\nThe end."),
        say(THEIRS),
    ]);
    let launch = project.moonlet(&["--allow", "Bash"]).env("LANG", "en_US.ISO-8859-1").server(&server);
    let terminal = ready(launch.terminal(40, 80));
    terminal.line(&long);
    terminal.wait_for("[y] yes");
    terminal.send("y\r");
    terminal.wait_for("waiting-2");
    project.write("go", "");
    terminal.wait_for("The end.");
    wait_for_prompt(&terminal, ">");
    for (command, shown) in
        [("/help", "/undo"), ("/diff", "40 - 40"), ("/jobs", "1  stopped"), ("/context", "usable tokens")]
    {
        exchange(&terminal, command, shown);
    }
    terminal.send("/re\t\t");
    terminal.wait_for("> /re");
    assert_eq!(String::from_iter(written(&terminal).chars().filter(|sign| !sign.is_ascii())), "");
    terminal.send(CTRL_C);
    wait_for_prompt(&terminal, ">");
    exchange(&terminal, "More.", THEIRS);
    let listed = project.moonlet(&["/sessions"]).env("LC_ALL", "C").run().exits(0).stdout;
    assert!(listed.contains("...") && listed.is_ascii(), "{listed}");
}

#[test]
fn an_arrow_key_may_arrive_in_parts_within_the_chosen_time() {
    let (project, server) = (Project::new(), Server::new([bash(UNTIL_GO), say("Finished.")]));
    project.user_config(json!({"escape_timeout": 600}));
    let terminal = start(&project, &server, &["-y"]);
    terminal.line("Go.");
    terminal.wait_for("waiting-2");
    for part in ["ac", ESC, "[", "D", "b"] {
        terminal.send(part);
        sleep(Duration::from_millis(120));
    }
    terminal.wait_for("> abc");
    project.write("go", "");
    terminal.wait_for("Finished.");
}

#[test]
fn over_ssh_esc_waits_longer_and_then_stops_the_run() {
    let (project, server) = (Project::new(), Server::new([bash(UNTIL_GO)]));
    let terminal =
        ready(project.moonlet(&["-y"]).env("SSH_TTY", "/dev/pts/1").server(&server).terminal(24, 80));
    terminal.line("Go.");
    let (pid, pressed) = (project.wait_for_pid("pid"), Instant::now());
    terminal.send(ESC);
    wait_until("the command has ended", || !is_alive(pid));
    // A slow machine can only make this longer.
    assert!(pressed.elapsed() > Duration::from_millis(250));
}
