//! SIGINT and SIGTERM end any wait, end the children, and leave a session that can be continued.

use crate::support::*;
use crate::{SLEEPER, tool};

const SIGNALS: [(i32, i32); 2] = [(SIGINT, 130), (SIGTERM, 143)];

/// Starts a run on this reply, signals it once `ready` returns, and then continues its session.
fn interrupt(reply: &Reply, script: &str, ready: impl Fn(&Project), check: impl Fn(&Project, Request)) {
    for (signal, code) in SIGNALS {
        let (project, server) = (Project::new(), Server::new([reply.clone()]));
        project.user_script("test.lua", script);
        let running = project.moonlet(&["-y", "-f", "json", "first"]).server(&server).spawn();
        server.wait_for(1);
        ready(&project);
        running.signal(signal);
        assert_eq!(running.wait().exits(code).json()["status"], "interrupted");

        let server = Server::new([say("Back.")]);
        project.run(&server, &["-y", "--continue", "second"]).exits(0);
        assert_has(server.request(0).texts("user").concat(), "first");
        check(&project, server.request(0));
    }
}

fn assert_child_ends(project: &Project) {
    let pid = project.wait_for_pid("pid");
    wait_until("the child has ended", || !is_alive(pid));
}

#[test]
fn a_signal_ends_a_wait_for_the_model() {
    for reply in [raw("").stall(), say("Well, ").bash("touch made").stall()] {
        interrupt(&reply, "", |_| {}, |project, _| assert!(!project.exists("made")));
    }
}

#[test]
fn a_signal_ends_a_wait_to_retry() {
    let reply = error(429, "Slow down.").header("retry-after", "100");
    interrupt(&reply, "", |_| {}, |_, request| assert_eq!(request.texts("assistant"), [""; 0]));
}

#[test]
fn a_signal_ends_a_command_and_the_calls_after_it_never_run() {
    let ready = |project: &Project| _ = project.wait_for_pid("pid");
    interrupt(&bash(SLEEPER).bash("touch made"), "", ready, |project, request| {
        assert_child_ends(project);
        assert_eq!(request.results().len(), 2);
        assert_has(request.results()[0].to_lowercase(), "interrupted");
        assert!(!project.exists("made"));
    });
}

#[test]
fn a_child_that_ignores_the_signal_is_killed() {
    let ready = |project: &Project| _ = project.wait_for_pid("pid");
    let stubborn = format!("trap '' TERM INT HUP; {SLEEPER}");
    interrupt(&bash(&stubborn), "", ready, |project, _| assert_child_ends(project));
}

#[test]
fn a_signal_stops_a_runaway_script() {
    for spin in ["while true do end", "while true do pcall(function() while true do end end) end"] {
        let script = tool("spin", true, &format!("io.open('spinning', 'w'):close() {spin}"));
        let ready = |project: &Project| wait_until("it spins", || project.exists("spinning"));
        interrupt(&call("spin", json!({})), &script, ready, |_, request| {
            assert_eq!(request.results().len(), 1)
        });
    }
}

#[test]
fn a_signal_stops_a_script_that_never_finishes_loading() {
    for (signal, code) in SIGNALS {
        let project = Project::new();
        project.user_script("spin.lua", "print('spinning') while true do end");
        let running = project.moonlet(&["/help"]).spawn();
        running.wait_for("spinning");
        running.signal(signal);
        running.wait().exits(code);
    }
}

#[test]
fn a_signal_ends_a_wait_for_input() {
    for (signal, code) in SIGNALS {
        let (project, server) = (Project::new(), Server::new([]));
        project.user_script("ready.lua", "print('loaded')");
        let running = project.moonlet(&["-"]).server(&server).open_stdin().spawn();
        running.wait_for("loaded");
        running.signal(signal);
        running.wait().exits(code);
    }
}

#[test]
fn a_hang_up_ends_the_children_too() {
    let (project, server) = (Project::new(), Server::new([bash(SLEEPER)]));
    let running = project.moonlet(&["-y", "go"]).server(&server).spawn();
    project.wait_for_pid("pid");
    running.signal(SIGHUP);
    assert_ne!(running.wait().code, 0);
    assert_child_ends(&project);
}

#[test]
fn a_job_left_in_the_background_ends_with_the_run() {
    let project = Project::new();
    project.tool("bash", json!({"command": "sleep 600 & echo $! > pid"}));
    assert_child_ends(&project);
}

#[test]
fn a_signal_ends_a_slash_command_that_waits_or_spins() {
    for body in ["moonlet.sleep(600)", "while true do end", "('a'):rep(1e5):find('.-.-.-b')"] {
        for (signal, code) in SIGNALS {
            let project = Project::new();
            let run = format!("function() print('busy'); {body} end");
            project.user_script(
                "busy.lua",
                &format!("moonlet.command {{ name = 'busy', description = 'Hang.', run = {run} }}"),
            );
            let running = project.moonlet(&["/busy"]).spawn();
            running.wait_for("busy");
            // Inside one call of the string library, only a repeated signal can get through.
            wait_until("it ends", || {
                running.signal(signal);
                holds_within(std::time::Duration::from_secs(1), || running.code().is_some())
            });
            running.wait().exits(code);
        }
    }
}

#[test]
fn ctrl_c_in_a_terminal_ends_the_command_and_restores_the_terminal() {
    let (project, server) = (Project::new(), Server::new([bash(SLEEPER)]));
    let terminal = project.moonlet(&["-y", "go"]).server(&server).terminal(24, 80);
    project.wait_for_pid("pid");
    terminal.send("\x03");
    assert_eq!(terminal.wait(), 130);
    assert!(!terminal.is_raw());
    assert_child_ends(&project);
}

#[test]
fn a_signal_ends_a_wait_for_a_reader_that_never_reads() {
    for format in ["text", "jsonl"] {
        let (project, server) = (Project::new(), Server::new([say("x".repeat(1 << 20))]));
        let (mut reader, writer) = std::io::pipe().unwrap();
        let mut launch = project.moonlet(&["-q", "-f", format, "go"]).server(&server);
        launch.command.stdout(writer);
        let running = launch.spawn();
        std::io::Read::read_exact(&mut reader, &mut [0; 4096]).unwrap();
        running.signal(SIGTERM);
        running.wait().exits(143);
    }
}
