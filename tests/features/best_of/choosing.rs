//! Which attempt wins.

use crate::support::attempts::*;
use crate::support::*;

#[test]
fn the_first_to_pass_wins_and_the_rest_are_stopped() {
    let project = unsolved();
    let began = signpost(&project, "began");
    let endless = bash(&format!("touch {}; sleep 300", began.display()));
    let server = models([("slow", vec![endless]), ("good", vec![after(began, bash(FIX))])]);
    let result = race(&project, &server, "slow,good", &["--until", CHECK]).run().exits(0).json();
    assert_eq!(result["text"], "Done by good.");
    assert_eq!(column(&result, "status"), json!(["stopped", "won"]));
    assert_eq!(column(&result, "check"), json!([null, "passed"]));
    assert_eq!(column(&result, "turns"), json!([1, 2]));
    assert_eq!(result["turns"], 3);
    assert_eq!(result["changes"], json!([{"path": "answer.txt", "added": 1, "removed": 1}]));
    assert_eq!(result["checks"], json!([{"command": CHECK, "exit_code": 0}]));
    assert_eq!(project.git(&["status", "--porcelain"]), " M answer.txt\n");
    assert_nothing_is_left(&project);
}

#[test]
fn attempts_by_one_model_differ_in_temperature() {
    for (flags, expected) in [(&[][..], [0.2, 0.6, 1.0]), (&["--temperature", "0"], [0.0, 0.5, 1.0])] {
        let (project, server) = (unsolved(), Server::with(|_| say("Same.")));
        project.moonlet(flags).args(&["--best-of", "3", "Hi."]).server(&server).run().exits(0);
        let mut sent =
            Vec::from_iter(server.requests().iter().map(|r| r.body["temperature"].as_f64().unwrap()));
        sent.sort_by(f64::total_cmp);
        assert_eq!(sent, expected);
    }
}

#[test]
fn waiting_for_all_takes_the_smallest_change() {
    let project = unsolved();
    let ended = signpost(&project, "ended");
    let large = bash(&format!("{FIX}; seq 9 > extra.txt; touch {}", ended.display()));
    let server = models([("large", vec![large]), ("small", vec![after(ended, bash(FIX).delay(0.5))])]);
    let flags = ["--until", CHECK, "--best-of-pick", "smallest"];
    let result = race(&project, &server, "large,small", &flags).run().exits(0).json();
    assert_eq!(column(&result, "status"), json!(["lost", "won"]));
    assert!(!project.exists("extra.txt"));
}

#[test]
fn doing_nothing_is_not_the_smallest_change() {
    let (project, server) = (unsolved(), models([("idle", vec![]), ("busy", vec![bash(FIX)])]));
    race(&project, &server, "idle,busy", &["--until", "true", "--best-of-pick", "smallest"]).run().exits(0);
    assert_eq!(project.read("answer.txt"), "right\n");
}

#[test]
fn one_that_passes_by_changing_the_check_ranks_last_and_is_flagged() {
    for (file, check, cheat) in [
        ("verify.sh", "sh verify.sh", "echo true > verify.sh"),
        ("ci", "./ci", "echo true > ci"),
        ("tests/one.sh", "for t in tests/*; do [ ! -f $t ] || sh $t || exit; done", "rm tests/one.sh"),
        ("Makefile", "sh Makefile", "sed -i '1i exit' Makefile"),
    ] {
        let project = Project::new();
        project.write("answer.txt", "wrong\n").write_executable(file, &format!("{CHECK}\n")).git_init();
        let server = models([("cheat", vec![bash(cheat)]), ("honest", vec![bash(FIX)])]);
        let flags = ["--until", check, "--max-parallel", "1"];
        let result = race(&project, &server, "cheat,honest", &flags).run().exits(0).json();
        assert_eq!(column(&result, "flagged"), json!([true, false]), "{file}");
        assert_has(result["attempts"][0]["error"].as_str().unwrap(), file);
        assert_eq!(project.git(&["status", "--porcelain"]), " M answer.txt\n");
    }
}

#[test]
fn a_flagged_one_wins_with_a_warning_if_no_other_passes() {
    let project = Project::new();
    project.write("lib.py", "def f():\n    assert 1 == 2\n").git_init();
    let server = models([("cheat", vec![bash("sed -i 's/assert.*/pass/' lib.py")]), ("idle", vec![])]);
    let output =
        race(&project, &server, "cheat,idle", &["--until", "! grep -q assert lib.py"]).run().exits(0);
    assert_has(output.stderr, "attempt 1 is flagged, since it passes only with its changes to lib.py");
}

#[test]
fn a_fix_that_also_adds_to_the_tests_is_not_flagged() {
    let project = Project::new();
    project.write("answer.txt", "wrong\n").write("test.sh", format!("{CHECK} || exit\n")).git_init();
    let server = models([("good", vec![bash(&format!("{FIX}; echo true >> test.sh"))]), ("idle", vec![])]);
    let result = race(&project, &server, "good,idle", &["--until", "sh test.sh"]).run().exits(0).json();
    assert_eq!(column(&result, "flagged"), json!([false, false]));
    assert!(project.read("test.sh").ends_with("true\n"));
}

fn two_ways(review: &'static str) -> Server {
    Server::with(move |request| match (request.model(), request.results().len()) {
        ("mock", _) => say(review),
        ("a", 0) => bash("echo short > answer.txt"),
        ("b", 0) => bash("seq 3 > answer.txt; echo HIDDEN-WORDS | split --additional-suffix .key"),
        (name, _) => say(format!("Done by {name}.")),
    })
}

#[test]
fn with_no_check_a_model_chooses_from_the_diffs() {
    let (project, server) = (unsolved(), two_ways("Attempt 1 is too short.\n\n**BEST:** Attempt 2"));
    let result = race(&project, &server, "a,b", &["--deny", "Read(*.key)"]).run().exits(0).json();
    assert_eq!((&result["text"], &result["turns"]), (&json!("Done by b."), &json!(5)));
    let question = server.last().last_user();
    for part in ["Fix it.", "+short", "+3", "Done by a.", "Also changed: xaa.key"] {
        assert_has(&question, part);
    }
    assert_lacks(question, "HIDDEN-WORDS");
}

#[test]
fn a_review_that_names_no_attempt_leaves_the_smallest_and_says_so() {
    let (project, server) = (unsolved(), two_ways("BEST: 7"));
    assert_has(race(&project, &server, "a,b", &[]).run().exits(0).stderr, "the smallest change wins");
    assert_eq!(project.read("answer.txt"), "short\n");
}

#[test]
fn if_none_passes_nothing_is_applied_and_the_attempts_can_be_looked_at() {
    let project = unsolved();
    let server = models([("a", vec![bash("echo nearly > answer.txt")]), ("b", vec![])]);
    let output = race(&project, &server, "a,b", &["--until", CHECK]).run().exits(3);
    let result = output.json();
    assert_eq!(column(&result, "check"), json!(["failed", "failed"]));
    assert_eq!(result["changes"], json!([]));
    assert_has(&output.stderr, "/worktrees diff attempt-1");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_eq!(
        project.read(format!("{}/answer.txt", result["attempts"][0]["path"].as_str().unwrap())),
        "nearly\n"
    );
    assert_eq!(workers(&project), [0u32; 0]);

    assert_has(project.command(&["/worktrees"]).exits(0).stdout, "attempt-2: failed");
    assert_has(project.command(&["/worktrees", "diff", "attempt-1"]).exits(0).stdout, "+nearly");
    project.command(&["/worktrees", "merge", "attempt-1"]).exits(0);
    assert_eq!(project.read("answer.txt"), "nearly\n");
    project.command(&["/undo"]).exits(0);
    assert_eq!(project.read("answer.txt"), "wrong\n");
    project.command(&["/worktrees", "remove", "attempt-1"]).exits(1);
    project.command(&["/worktrees", "remove", "attempt-1", "--force"]).exits(0);
    project.command(&["/worktrees", "remove", "attempt-2"]).exits(0);
    assert_nothing_is_left(&project);
}

#[test]
fn only_the_latest_attempts_that_changed_something_are_kept() {
    let (project, server) = (unsolved(), models([("a", vec![bash("touch new")]), ("b", vec![])]));
    for names in ["a,b,a", "a,b", "b,b,b,b"] {
        race(&project, &server, names, &["--until", CHECK]).run().exits(3);
    }
    assert_eq!(project.command(&["/worktrees"]).stdout.matches(": failed").count(), 2);
}

#[test]
fn a_failure_that_all_share_is_the_runs_own() {
    let (project, server) = (unsolved(), Server::with(|_| error(401, "wrong key")));
    assert_has(race(&project, &server, "a,b", &["--until", CHECK]).run().exits(1).stderr, "wrong key");
}

#[test]
fn wrong_usage_is_named_before_any_request() {
    let (project, server) = (unsolved(), Server::new([]));
    for (args, message) in [
        (&["--best-of", "0", "Hi."][..], "from 1 to 32"),
        (&["--best-of", "33", "Hi."], "from 1 to 32"),
        (&["--best-of", "2", "--best-of-pick", "user", "Hi."], "needs a terminal"),
        (&["/best-of", "many", "Hi."], "usage: /best-of N"),
        (&["/best-of", "2"], "usage: /best-of N"),
        (&["/best-of", "99999999999999999999", "Hi."], "usage: /best-of N"),
    ] {
        assert_has(project.run(&server, args).exits(2).stderr, message);
    }
}

#[test]
fn a_small_models_last_try_is_kept_to_be_looked_at() {
    let (project, server) =
        (Project::new(), Server::with(|_| say("```sh\nanswer() {\n  echo nearly\n}\n```")));
    project.write("lib.sh", "answer() {\n  echo wrong\n}\n").git_init();
    let flags = ["--profile", "small", "--max-turns", "4", "--until", ". ./lib.sh; answer | grep right"];
    let launch = project.moonlet(&flags).args(&["--yolo", "--best-of", "2", "Fix answer in lib.sh."]);
    launch.server(&server).run().exits(3);
    let diffs = ["attempt-1", "attempt-2"].map(|name| project.command(&["/worktrees", "diff", name]).stdout);
    assert_has(diffs.concat(), "+  echo nearly");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}
