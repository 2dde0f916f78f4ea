//! What the attempts share: turns, money, time, and the server's slots.

use crate::support::attempts::*;
use crate::support::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

fn tireless() -> Server {
    Server::with(|request| bash(&format!("echo {} > count", request.index)).usage(1_000_000, 0, 0))
}

#[test]
fn turns_are_shared_and_the_first_attempt_cannot_take_them_all() {
    for at_once in ["1", "3"] {
        let (project, server) = (unsolved(), tireless());
        let flags =
            ["--until", CHECK, "--max-turns", "7", "--max-parallel", at_once, "--context-window", "9000000"];
        let result = race(&project, &server, "a,b,c", &flags).run().exits(3).json();
        assert_eq!((server.count(), &result["turns"]), (7, &json!(7)));
        assert_eq!(result["usage"]["input_tokens"], 7_000_000);
        assert!(at_once != "1" || column(&result, "turns") == json!([2, 2, 3]), "{result}");
    }
}

#[test]
fn money_is_shared_and_counts_in_the_session() {
    let (project, server) = (unsolved(), tireless());
    project.user_config(json!({"models": {"a": {"price": {"input": 1, "output": 1}}}}));
    let flags = ["--until", CHECK, "--max-cost", "4", "--max-parallel", "1", "--context-window", "9000000"];
    let result = race(&project, &server, "a,a", &flags).run().exits(3).json();
    assert_eq!((server.count(), result["cost_usd"].as_f64()), (4, Some(4.0)));
    assert_eq!(column(&result, "cost_usd"), json!([2.0, 2.0]));
    assert_has(project.command(&["-c", "/cost"]).stdout, "$4");
}

#[test]
fn at_the_time_limit_the_attempts_are_stopped_and_kept() {
    let (project, server) = (unsolved(), models([("a", vec![bash("echo half > answer.txt; sleep 300")])]));
    project.user_script(
        "clock.lua",
        r#"if os.getenv("_MOONLET_COPY") then return end
        moonlet.on("run", function(event, proceed)
          moonlet.spawn(function()
            repeat moonlet.sleep(0.05) until os.execute("grep -qs half " .. moonlet.paths.state .. "/attempts/*/attempt-1/answer.txt")
            event.agent:cancel { status = "limit", reason = "time is up" }
          end)
          return proceed(event)
        end, { order = "outer" })"#,
    );
    let output = race(&project, &server, "a,a", &["--until", CHECK]).run().exits(3);
    assert_eq!(column(&output.json(), "status"), json!(["stopped", "stopped"]));
    assert_has(project.command(&["/worktrees", "diff", "attempt-1"]).stdout, "+half");
    assert_eq!(workers(&project), [0u32; 0]);
    race(&project, &Server::with(|_| say("").stall()), "a,a", &["--timeout", "0.5"]).run().exits(3);
    assert_eq!(workers(&project), [0u32; 0]);
}

#[test]
fn as_many_run_at_once_as_the_server_has_slots() {
    for (route, answer, flags, expected) in [
        ("/props", json!({"total_slots": 2}), &[][..], 2),
        ("/props", json!({"total_slots": 1}), &["--max-parallel", "3"], 3),
        ("/api/ps", json!({"models": []}), &[], 1),
        ("/other", json!({}), &[], 4),
    ] {
        let (project, arrived) = (unsolved(), Arc::new(AtomicUsize::new(0)));
        let counted = arrived.clone();
        let server = Server::with(move |_| {
            counted.fetch_add(1, SeqCst);
            say("").stall()
        });
        let server = server.route(route, json_page(answer));
        let running = race(&project, &server, "a,a,a,a", flags).spawn();
        wait_until("the requests", || arrived.load(SeqCst) == expected);
        running.signal(SIGINT);
        let turns = column(&running.wait().exits(130).json(), "turns");
        assert_eq!(turns, Value::from_iter((0..4).map(|number| u8::from(number < expected))));
    }
}

#[test]
fn a_call_that_nobody_can_approve_is_reported_as_in_any_run() {
    let (project, server) = (unsolved(), models([("mock", vec![bash(FIX)])]));
    let result = project.run(&server, &["-f", "json", "--best-of", "2", "Fix it."]).exits(4).json();
    assert_eq!(result["denied"][0]["args"]["command"], FIX);
    assert_eq!(project.read("answer.txt"), "wrong\n");
}
