//! --until and /goal.

use crate::support::*;

const CHECK: &str = "echo >> checks; test -e fixed || { echo missing: $((6 * 7)); exit 9; }";

fn checks(project: &Project) -> usize {
    if project.exists("checks") { project.read("checks").len() } else { 0 }
}

fn fix() -> Reply {
    call("write_file", json!({"path": "fixed", "content": "yes"}))
}

/// Leaves a session whose goal has failed once.
fn unfinished() -> Project {
    let project = Project::new();
    let output = project.run(&echo(), &["--until", CHECK, "--max-turns", "1", "fix it"]).exits(3);
    assert_has(output.stderr, "--continue");
    project
}

#[test]
fn each_failure_is_fed_back_until_the_check_passes() {
    for profile in ["bare", "full"] {
        let project = Project::new();
        let server = Server::new([say("Done?"), say("Surely."), fix(), say("Now it is.")]);
        let output = project.run(&server, &["--profile", profile, "-y", "--until", CHECK, "fix it"]);
        assert_eq!(output.exits(0).stdout, "Now it is.\n");
        assert_has(server.request(1).last_user(), "missing: 42");
        assert_has(server.request(2).last_user(), "Exit code 9");
        server.assert_each_request_extends_the_last();
        project.run(&echo(), &["-y", "-c", "something else"]).exits(0);
        assert_eq!(checks(&project), 3);
    }
}

#[test]
fn the_budgets_end_a_goal() {
    let (project, server) = (Project::new(), echo());
    let result = project
        .run(&server, &["-f", "json", "--until", "echo >> n; wc -l n; false", "--max-turns", "4", "go"])
        .exits(3)
        .json();
    assert_eq!((&result["status"], server.count()), (&json!("limit"), 4));
    project.run(&server, &["--until", "sleep 60", "--timeout", "0.5", "go"]).exits(3);
}

#[test]
fn the_end_of_a_long_failure_is_kept() {
    let (project, server) = (Project::new(), echo());
    project.run(&server, &["--until", "seq 400000; false", "--max-turns", "2", "go"]).exits(3);
    assert!(server.last().last_user().contains("399999") && server.last().last_user().len() < 9_000);
}

#[test]
fn without_a_prompt_the_check_comes_first() {
    for args in [&["--until", CHECK][..], &["/goal", CHECK]] {
        let (project, server) = (Project::new(), Server::new([fix(), say("Fixed.")]));
        for _ in 0..2 {
            project.moonlet(&["-y"]).args(args).server(&server).run().exits(0);
        }
        assert_eq!((checks(&project), server.count()), (3, 2));
    }
}

#[test]
fn continue_picks_up_after_a_kill_in_either_phase() {
    let project = Project::new();
    let server = Server::new([say("Done?"), say("Well,").stall(), fix(), say("Fixed.")]);
    let running = project.moonlet(&["-y", "--until", CHECK, "fix it"]).server(&server).spawn();
    server.wait_for(2);
    running.signal(SIGKILL);
    running.wait();
    assert_has(project.command(&["-c", "/goal"]).exits(0).stdout, "attempt 2, phase work");
    assert_eq!(project.run(&server, &["-y", "-c"]).exits(0).stdout, "Fixed.\n");
    assert_eq!(checks(&project), 2);

    let (check, server) =
        ("test -e once || { touch once; kill -9 $PPID; }", Server::new([say("The answer.")]));
    project.run(&server, &["--until", check, "go"]).exits(-SIGKILL);
    assert_eq!(project.run(&server, &["-y", "-c"]).exits(0).stdout, "The answer.\n");
}

#[test]
fn only_a_provider_s_failure_is_waited_out() {
    let project = Project::new();
    project.user_config(json!({"retries": 0}));
    let down = || error(503, "down");
    let server = Server::new([down(), down(), say("Done?"), fix(), say("Fixed.")]);
    let stderr = project.run(&server, &["-y", "--until", CHECK, "fix it"]).exits(1).stderr;
    assert!(stderr.contains("going on with the goal in 1 s") && stderr.contains("--continue"), "{stderr}");
    assert_eq!((checks(&project), server.count()), (0, 2));
    let stderr = project.run(&server, &["-y", "-c"]).exits(0).stderr;
    assert_lacks(stderr.split_once("Checking").unwrap().1, "The provider failed");
    assert_eq!(server.last().texts("user").iter().filter(|text| *text == "fix it").count(), 1);
    project.run(&Server::new([error(401, "bad key")]), &["--until", "true", "go"]).exits(1);
}

#[test]
fn a_goal_from_a_log_runs_only_with_the_user_s_say() {
    let project = unfinished();
    project.write("fixed", "");
    assert_has(project.run(&echo(), &["-c"]).exits(4).stderr, "--until");
    project.run(&echo(), &["-c", "go on"]).exits(4);
    assert_eq!(checks(&project), 1);
    project.run(&echo(), &["-c", "--until", CHECK]).exits(0);
    assert_eq!(checks(&project), 2);
}

#[test]
fn a_project_cannot_run_a_goal_by_itself() {
    let project = Project::new();
    project.project_config(json!({"until": "touch made"}));
    project.run(&echo(), &["go"]).exits(0);
    project.run(&echo(), &["--trust", "go"]).exits(4);
    assert!(!project.exists("made"));
}

#[test]
fn a_goal_can_be_dropped() {
    let project = unfinished();
    project.command(&["-c", "/goal", "clear"]).exits(0);
    project.run(&echo(), &["-c", "-y", "go on"]).exits(0);
    assert_eq!(checks(&project), 1);
    start_session(&project, &echo(), &["-y", "plain"]);
    project.command(&["-c", "/goal", "resume"]).exits(2);
    project.command(&["--until", " ", "go"]).exits(2);
}

#[test]
fn a_goal_that_goes_nowhere_stops_and_shows_the_failure() {
    // The check writes a file of its own, and prints a duration that is never the same.
    let check = "echo >> checks; echo missing: $((6 * 7)) in 0.$(wc -l < checks)s; false";
    let idle: [fn(usize) -> Reply; 3] = [
        |_| say("Done."),
        |turn| if turn % 2 == 0 { bash(&format!("sh -c 'echo {turn}'")) } else { say("Done.") },
        |turn| if turn % 2 == 0 { fix() } else { say("Done.") },
    ];
    for script in idle {
        let (project, server) = (Project::new(), Server::with(move |request| script(request.index)));
        let output = project.run(&server, &["-y", "--until", check, "go"]).exits(3);
        assert_has(&output.stderr, "going nowhere");
        assert_has(&output.stderr, "missing: 42");
        assert_eq!(checks(&project), 3);
    }
}

#[test]
fn a_goal_goes_on_while_files_change() {
    for is_repository in [false, true] {
        let project = Project::new();
        if is_repository {
            project.git_init();
        }
        project.write(".gitignore", "ignored*").write("try", "0");
        let edits = (0..4).map(|number| format!("sed -i s/{number}/{}/ try", number + 1));
        let unseen = (0..4).map(|number| format!("touch ignored{number}"));
        let tries = edits.chain(unseen).flat_map(|command| [bash(&command), say("Done.")]);
        let server = Server::new(tries.chain([fix(), say("Fixed.")]));
        project.run(&server, &["-y", "--until", CHECK, "go"]).exits(0);
    }
}

#[test]
fn the_model_knows_the_check_from_the_start() {
    let (project, server) = (Project::new(), echo());
    project.run(&server, &["--until", "true first", "go"]).exits(0);
    assert_has(server.last().system(), "succeeds: true first");
    project.run(&server, &["-c", "--until", "true second", "go"]).exits(0);
    assert_has(server.last().texts("user").concat(), "succeeds: true second");
    server.assert_each_request_extends_the_last();
}
