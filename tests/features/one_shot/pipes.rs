//! Piped input, and output that nobody reads.

use crate::support::*;

#[test]
fn piped_input_is_the_prompt_if_there_is_none() {
    let server = Server::new([say("Yes.")]);
    Project::new().moonlet(&[]).server(&server).stdin("one\ntwo\n").run().exits(0);
    assert_eq!(server.request(0).last_user().trim_end(), "one\ntwo");
}

#[test]
fn piped_input_is_added_to_the_prompt_whole() {
    let server = Server::new([say("Yes.")]);
    let input = (0..8_000).map(|line| format!("語 {line}")).collect::<Vec<_>>().join("\n");
    Project::new().moonlet(&["Review this."]).server(&server).stdin(input.clone()).run().exits(0);
    let prompt = server.request(0).last_user();
    assert!(prompt.contains("Review this.") && prompt.contains(&input));
}

#[test]
fn a_file_on_stdin_counts_as_piped_even_if_it_is_not_utf8() {
    let (project, server) = (Project::new(), Server::new([say("Yes.")]));
    project.write("menu.txt", b"caf\xe9 au lait");
    project.shell("moonlet Translate < menu.txt").server(&server).run().exits(0);
    assert_has(server.request(0).last_user(), "caf\u{fffd} au lait");
}

#[test]
fn empty_or_closed_input_adds_nothing() {
    for script in [": | moonlet hello", "moonlet hello <&-"] {
        let server = Server::new([say("Yes.")]);
        Project::new().shell(script).server(&server).run().exits(0);
        assert_eq!(server.request(0).last_user(), "hello", "{script}");
    }
}

#[test]
fn piped_text_never_runs_as_a_command() {
    let (project, server) = (Project::new(), Server::new([say("Yes.")]));
    project.moonlet(&["-y", "Explain:"]).server(&server).stdin("!touch made\n/help\n").run().exits(0);
    assert_has(server.request(0).last_user(), "!touch made\n/help");
    assert!(!project.exists("made"));
}

#[test]
fn a_silent_pipe_is_passed_over_with_a_notice() {
    let server = Server::new([say("Yes.")]);
    let output = Project::new().moonlet(&["hello"]).server(&server).open_stdin().run().exits(0);
    assert_eq!(server.request(0).last_user(), "hello");
    assert_has(output.stderr, "3 s");
}

#[test]
fn a_slow_pipe_is_awaited_after_a_dash_with_no_prompt_or_once_it_has_spoken() {
    let project = Project::new();
    let runs = [(&["Review", "-"][..], ""), (&[], ""), (&["Review"], "early ")].map(|(args, early)| {
        let server = Server::new([say("Yes.")]);
        let running = project.moonlet(args).server(&server).open_stdin().spawn();
        running.send(early);
        (server, running, early)
    });
    std::thread::sleep(std::time::Duration::from_secs(4));
    for (server, mut running, early) in runs {
        assert_eq!(server.count(), 0);
        running.send("late");
        running.close_stdin();
        running.wait().exits(0);
        assert_has(server.request(0).last_user(), &format!("{early}late"));
    }
}

#[test]
fn a_command_leaves_stdin_alone() {
    let project = Project::new();
    project.user_script("greet.lua", &command_script("greet", "Hello"));
    let output = project.shell("moonlet /greet; cat").stdin("still here\n").run().exits(0);
    assert_eq!(output.stdout, "Hello\nstill here\n");
}

#[test]
fn piped_input_never_answers_a_question() {
    let (project, server) = (Project::new(), Server::new([bash("touch made"), say("I may not.")]));
    project.moonlet(&["go"]).server(&server).stdin("y\ny\n").run().exits(4);
    assert!(!project.exists("made"));
}

/// The writing end of a pipe whose reader has gone, as after `| head -1`.
fn closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

#[test]
fn a_closed_stdout_ends_quietly() {
    for args in [&["-q", "go"][..], &["-q", "-f", "json", "go"], &["-q", "-f", "jsonl", "go"], &["--help"]] {
        let (project, server) = (Project::new(), Server::new([say("word ".repeat(500))]));
        let mut launch = project.moonlet(args).server(&server);
        launch.command.stdout(closed_pipe());
        let output = launch.run();
        assert!([0, 141, -libc::SIGPIPE].contains(&output.code), "{args:?} exits {}\n{output}", output.code);
        assert_eq!(output.stderr, "", "{args:?}");
    }
}

#[test]
fn a_closed_stderr_does_not_stop_the_work() {
    let (project, server) = (Project::new(), Server::new([bash("touch made"), say("Done.")]));
    let mut launch = project.moonlet(&["-y", "go"]).server(&server);
    launch.command.stderr(closed_pipe());
    assert_eq!(launch.run().exits(0).stdout, "Done.\n");
    assert!(project.exists("made"));
}

#[test]
#[cfg(target_os = "linux")]
fn an_answer_that_cannot_be_written_is_a_failure() {
    let output = Project::new().shell("moonlet go > /dev/full").server(&Server::new([say("Lost.")])).run();
    assert_has(output.exits(1).stderr, "No space");
}
