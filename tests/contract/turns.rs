//! The loop: which calls run together, what is retried, and when a run must stop.

use crate::support::*;
use crate::{SLEEPER, tool};

/// Tools that note their start and end. A read ends only once the next has, if it is told to wait for it.
const STEPS: &str = r#"
    local ended = {}
    for name, readonly in pairs { read = true, change = false } do
      moonlet.tool {
        name = name, description = "A step.", readonly = readonly,
        params = { id = "string: its name", after = "string?: a step to outlast" },
        run = function(args)
          print("step +" .. args.id)
          repeat moonlet.sleep(0.02) until not args.after or ended[args.after]
          ended[args.id] = true
          print("step -" .. args.id)
          return args.id
        end,
      }
    end"#;

#[test]
fn adjacent_reads_run_together_a_change_runs_alone_and_results_keep_call_order() {
    let reply = call("read", json!({"id": "a", "after": "b"}))
        .call("read", json!({"id": "b"}))
        .call("change", json!({"id": "c"}))
        .call("change", json!({"id": "d"}))
        .call("read", json!({"id": "e", "after": "f"}))
        .call("read", json!({"id": "f"}));
    let (project, server) = (Project::new(), Server::new([reply, say("Done.")]));
    let output = project.user_script("steps.lua", STEPS).run(&server, &["-y", "go"]).exits(0);
    let steps: String = output.stderr.lines().filter_map(|line| line.strip_prefix("step ")).collect();
    assert_eq!(steps, "+a+b-b-a+c-c+d-d+e+f-f-e");
    assert_eq!(server.last().results(), ["a", "b", "c", "d", "e", "f"]);
}

#[test]
fn a_read_sees_the_change_before_it_in_the_same_reply() {
    let (project, read) = (Project::new(), json!({"path": "a.txt"}));
    let edit = |old: &str, new: &str| json!({"path": "a.txt", "old_string": old, "new_string": new});
    let reply = call("read_file", read.clone())
        .call("edit_file", edit("red", "one"))
        .call("edit_file", edit("blue", "two"));
    let server = Server::new([reply.call("read_file", read), say("Done.")]);
    project.write("a.txt", "red blue\n").run(&server, &["-y", "go"]).exits(0);
    assert_has(&server.last().results()[0], "red blue");
    assert_has(&server.last().results()[3], "one two");
}

#[test]
fn a_task_gets_done_on_one_connection() {
    for api in Api::ALL {
        let project = Project::new();
        project
            .write("add.sh", "echo $(($1 - $2))\n")
            .write("test.sh", "[ $(bash add.sh 2 3) = 5 ] && echo passed\n");
        let server = Server::new([
            say("Looking.").bash("bash test.sh").call("read_file", json!({"path": "add.sh"})),
            call("edit_file", json!({"path": "add.sh", "old_string": "-", "new_string": "+"})),
            bash("bash test.sh"),
            say("Fixed."),
        ]);
        let output =
            project.run(&server, &["--yolo", "--api", api.name(), "make the failing test pass"]).exits(0);
        assert_eq!(output.stdout, "Fixed.\n");
        assert_lacks(&server.last().results()[0], "passed");
        assert_has(server.last().last_result(), "passed");
        assert_eq!((server.last().api(), server.connections()), (Some(api), 1));
    }
}

#[test]
fn a_connection_that_the_server_closes_is_replaced() {
    let server = Server::new([bash("echo one").header("connection", "close"), say("Done.")]);
    assert_eq!(Project::new().run(&server, &["-y", "go"]).exits(0).stdout, "Done.\n");
    assert_eq!((server.count(), server.connections()), (2, 2));
}

#[test]
fn a_broken_attempt_is_retried_and_leaves_no_trace() {
    let half = || say("Half a ").bash("touch made");
    for broken in [
        half().cut(),
        half().end_early(),
        half().then_error("Overloaded."),
        raw(""),
        error(500, "Oops."),
        error(429, "Slow down."),
    ] {
        let (project, server) = (Project::new(), Server::new([broken, say("Whole."), say("Still.")]));
        assert_eq!(project.run(&server, &["-y", "go"]).exits(0).stdout, "Whole.\n");
        assert_eq!(server.request(0).text(), server.request(1).text());
        project.run(&server, &["-c", "again"]).exits(0);
        assert_eq!(server.last().texts("assistant"), ["Whole."]);
        assert!(!project.exists("made"));
    }
}

#[test]
fn a_stream_that_is_always_cut_never_counts_as_an_answer() {
    let server = Server::with(|_| say("Half a ").cut());
    assert_eq!(Project::new().run(&server, &["go"]).exits(1).stdout, "");
    assert!(server.count() > 1);
}

#[test]
fn an_error_that_cannot_pass_is_not_retried() {
    for status in [400, 401, 403, 404] {
        let server = Server::new([error(status, "No, and that is final.")]);
        assert_has(Project::new().run(&server, &["go"]).exits(1).stderr, "No, and that is final.");
    }
}

/// A model that never finishes, and never repeats itself.
fn endless() -> Server {
    Server::with(|request| call("count", json!({"n": request.index}))).forgetful()
}

#[test]
fn max_turns_counts_requests_and_defaults_to_200() {
    let counter = r#"moonlet.tool { name = "count", description = "Count.", readonly = true,
        params = { n = "integer: a number" }, run = function(args) return "got " .. args.n end }"#;
    for (args, turns) in [(&["--max-turns", "3", "go"][..], 3), (&["go"], 200)] {
        let (project, server) = (Project::new(), endless());
        let output = project.user_script("count.lua", counter).run(&server, args).exits(3);
        assert_eq!((server.count(), output.stdout.as_str()), (turns, ""));
        assert_has(output.stderr, "--max-turns");
        project.run(&Server::new([say("Back.")]), &["-c", "go on"]).exits(0);
    }
}

#[test]
fn finishing_on_the_last_turn_is_within_the_limit() {
    let server = Server::new([call("list_dir", json!({})), say("Done.")]);
    Project::new().run(&server, &["--max-turns", "2", "go"]).exits(0);
}

#[test]
fn the_timeout_ends_any_wait() {
    let waits = [
        raw("").stall(),
        error(429, "Later.").header("retry-after", "100"),
        bash(SLEEPER),
        call("spin", json!({})),
    ];
    for reply in waits {
        let (project, server) = (Project::new(), Server::new([reply]));
        project.user_script("spin.lua", &tool("spin", true, "while true do end"));
        assert_has(project.run(&server, &["-y", "--timeout", "1", "go"]).exits(3).stderr, "--timeout");
        // On a busy machine, time may run out before the command starts.
        if let Some(pid) = project.exists("pid").then(|| project.read("pid").trim().parse().ok()).flatten() {
            wait_until("the child has ended", || !is_alive(pid));
        }
        project.run(&Server::new([say("Back.")]), &["-c", "go on"]).exits(0);
    }
}

#[test]
fn a_timeout_that_is_not_reached_does_not_hold_the_run() {
    Project::new().run(&Server::new([say("Done.")]), &["--timeout", "3600", "go"]).exits(0);
}

#[test]
fn a_reply_of_three_hundred_reads_gets_every_result_in_order() {
    let project = Project::new();
    let reply = (0..300).fold(Reply::default(), |reply, file| {
        project.write(format!("{file}.txt"), format!("<{file}>"));
        reply.call("read_file", json!({"path": format!("{file}.txt")}))
    });
    let server = Server::new([reply, say("Done.")]);
    project.shell("ulimit -n 64 && moonlet go").server(&server).run().exits(0);
    for (file, result) in server.last().results().iter().enumerate() {
        assert_has(result, &format!("<{file}>"));
    }
}

#[test]
fn a_run_outlives_its_workspace() {
    let server =
        Server::new([bash("rmdir \"$PWD\""), bash("true").call("list_dir", json!({})), say("It is gone.")]);
    assert_eq!(Project::new().run(&server, &["-y", "go"]).exits(0).stdout, "It is gone.\n");
}
