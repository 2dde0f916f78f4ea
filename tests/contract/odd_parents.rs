//! Whatever the parent has left behind: signals ignored or blocked, streams closed or non-blocking, any umask.

use std::os::unix::fs::PermissionsExt;

use crate::SLEEPER;
use crate::support::repl::*;
use crate::support::*;

/// GNU's `dd` sets the flag on its own streams, and so on everyone's.
const NON_BLOCKING: &str = "dd iflag=nonblock oflag=nonblock count=0 status=none";
const ODD_SIGNALS: [&str; 2] = ["--ignore-signal", "--block-signal"];

#[test]
fn a_long_answer_arrives_whole_through_a_non_blocking_pipe() {
    let answer = "long words ".repeat(30_000) + "end";
    let server = Server::new([0; 3].map(|_| say(&answer)));
    for format in ["text", "json", "jsonl"] {
        let line =
            format!("set -o pipefail; {{ {NON_BLOCKING}; moonlet -f {format} Go.; }} | dd bs=16 status=none");
        assert!(Project::new().shell(&line).server(&server).run().exits(0).stdout.contains(&answer));
    }
}

#[test]
fn progress_arrives_whole_through_a_non_blocking_pipe() {
    let words = "long words ".repeat(15_000) + "end";
    let server = Server::new([say(&words).bash("true"), say("Done.")]);
    let line = format!("{{ {NON_BLOCKING}; moonlet -y Go. 2>&1; }} | dd bs=16 status=none");
    assert!(Project::new().shell(&line).server(&server).run().stdout.contains(&words));
}

#[test]
fn a_non_blocking_input_is_waited_for() {
    let (project, server) = (Project::new(), Server::new([say("Done.")]));
    // Having read this much, it finds the pipe empty again and again.
    let line = format!("for n in {{1..20000}}; do echo $n; done | {{ {NON_BLOCKING}; moonlet - >answer; }}");
    project.shell(&line).server(&server).run().exits(0);
    assert_eq!(server.last().last_user().lines().count(), 20_000);
}

#[test]
fn a_non_blocking_terminal_shows_everything_and_takes_keys() {
    let lines = String::from_iter((0..3000).map(|n| format!("line {n} of a long answer\n\n")));
    let (project, server) = (Project::new(), Server::new([say(lines + "The end.")]));
    let terminal = ready(project.shell(&format!("{NON_BLOCKING}; moonlet")).server(&server).terminal(24, 80));
    exchange(&terminal, "Go.", "The end.");
    assert_eq!(terminal.text().matches("of a long answer").count(), 3000);
}

#[test]
fn commands_have_their_exit_codes_and_the_usual_signals() {
    for odd in ODD_SIGNALS {
        let calls =
            [bash("exit 7"), bash("yes | head -1; echo ${PIPESTATUS[0]}"), bash("kill -INT $$; echo on")];
        let server = Server::new(calls.into_iter().chain([say("Done.")]));
        Project::new().shell(&format!("exec env {odd} moonlet -y Go.")).server(&server).run().exits(0);
        assert_eq!(server.last().results(), ["[Exit code 7.]", "y\n141\n", "[Killed by signal 2.]"], "{odd}");
    }
}

#[test]
fn a_signal_that_the_parent_ignores_or_blocks_still_stops_the_run() {
    for odd in ODD_SIGNALS {
        for signal in [SIGINT, SIGTERM] {
            let (project, server) = (Project::new(), Server::new([bash(SLEEPER)]));
            let running = project.shell(&format!("exec env {odd} moonlet -y Go.")).server(&server).spawn();
            let pid = project.wait_for_pid("pid");
            running.signal(signal);
            running.wait().exits(128 + signal);
            wait_until("the child has ended", || !is_alive(pid));
        }
    }
}

#[test]
fn a_closed_stream_is_never_mistaken_for_a_file_of_ours() {
    for closing in ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"] {
        let (project, server) = (Project::new(), Server::new([bash("echo made > file"), say("Done.")]));
        project.shell(&format!("moonlet -y Go. {closing}")).server(&server).run().exits(0);
        assert_eq!((project.read("file").as_str(), project.entries_of("reply").len()), ("made\n", 2));
    }
}

#[test]
fn a_umask_decides_for_others_but_never_locks_the_user_out() {
    for (umask, file, folder) in [("000", 0o666, 0o777), ("077", 0o600, 0o700), ("777", 0o600, 0o700)] {
        let (project, server) = (Project::new(), Server::new([write_file("new/file", "x"), say("Done.")]));
        project.shell(&format!("umask {umask}; moonlet -y Go.")).server(&server).run().exits(0);
        let modes = ["new/file".into(), "new".into(), project.session(), project.state_dir.clone()]
            .map(|path| project.path(path).metadata().unwrap().permissions().mode() & 0o777);
        assert_eq!(modes, [file, folder, 0o600, 0o700], "{umask}");
    }
}
