//! What the model and the user hear of jobs without asking.

use crate::support::*;

fn start(command: &str) -> Reply {
    call("bash", super::start(command).1)
}

/// A tool that returns once moonlet has seen so many jobs end, without telling the model.
fn add_pause(project: &Project) {
    let script = r#"moonlet.tool { name = "pause", description = "Waits.", params = { id = "integer" }, readonly = true,
      run = function(args, call) call.agent:call("job_output", { id = args.id, wait = 60 }) return "Paused." end }"#;
    project.user_script("pause.lua", script);
}

fn pause(id: u32) -> Reply {
    call("pause", json!({"id": id}))
}

fn reports(request: &Request) -> Vec<String> {
    request.texts("user").into_iter().filter(|text| text.starts_with("Job ")).collect()
}

#[test]
fn the_model_hears_once_of_each_end_and_of_a_failures_last_words() {
    let project = Project::new();
    add_pause(&project);
    let failing = "seq 5000; echo 'error: no such crate'; exit 101";
    let (server, _) = work(&project, &["Go."], [start(failing), pause(1), start("echo quiet"), pause(2)]);
    let told = reports(&server.last());
    assert_eq!(told.len(), 2, "{told:?}");
    assert_has(&told[0], &format!("Job 1 ({failing}) exited with code 101."));
    assert!(told[0].ends_with("5000\nerror: no such crate") && told[0].len() < 2500, "{}", told[0]);
    assert_eq!(told[1], "Job 2 (echo quiet) exited with code 0.");
    assert_eq!(reports(&server.request(2)).len(), 1);
    server.assert_each_request_extends_the_last();
}

#[test]
fn an_end_that_the_model_has_read_is_not_told_again() {
    let calls = start("sleep 600").call("job_output", json!({"id": 1, "stop": true}));
    let (server, output) = work(&Project::new(), &["Go."], [calls]);
    assert_eq!(reports(&server.last()), [""; 0]);
    assert_lacks(output.stderr, "still running");
}

#[test]
fn the_parent_hears_of_a_finished_subagents_job() {
    let project = Project::new();
    add_pause(&project);
    let job = start("until [ -e go ]; do sleep 0.01; done; exit 2");
    let calls = [task("general", "Build."), job, say("Started."), bash("touch go"), pause(1)];
    let (server, _) = work(&project, &["Go."], calls);
    assert_has(reports(&server.last()).concat(), "exited with code 2");
}

#[test]
fn a_one_shot_run_tells_the_model_that_a_job_still_runs_and_names_what_it_ends() {
    let project = Project::new();
    let server = Server::new([start("sleep 600"), say("Started."), say("It is up.")]);
    let output = project.run(&server, &["--yolo", "-f", "jsonl", "Go."]).exits(0);
    assert_has(server.last().last_user(), "Job 1 (sleep 600) is still running.");
    assert_eq!(output.jsonl().last().unwrap()["text"], "It is up.");
    assert_has(output.stderr, "job 1 was still running, and is ended: sleep 600");
}

#[test]
fn the_first_answer_stands_if_no_turn_is_left_for_the_reminder() {
    let server = Server::new([start("sleep 600"), say("Started.")]);
    let output = Project::new().run(&server, &["--yolo", "--max-turns", "2", "Go."]).exits(0);
    assert_eq!(output.stdout, "Started.\n");
    assert_has(output.stderr, "job 1 was still running");
}

#[test]
fn the_repl_shows_a_job_live_and_the_model_hears_of_it_with_the_next_message() {
    let project = Project::new();
    let job = start("until [ -e go ]; do sleep 0.01; done; echo broke; exit 3");
    let server = Server::new([job, say("Started."), say("I see.")]);
    let terminal = repl::start(&project, &server, &["--yolo"]);
    repl::exchange(&terminal, "Build.", "Started.");
    assert_has(terminal.screen(), "1 running · until");
    terminal.send("so");
    repl::wait_for_prompt(&terminal, "> so");
    project.write("go", "");
    terminal.wait_for("1 failed with code 3");
    repl::wait_for_prompt(&terminal, "> so");
    repl::exchange(&terminal, "?", "I see.");
    assert_has(reports(&server.last()).concat(), "code 3. The end of its output:\nbroke");
    assert_lacks(terminal.screen(), "failed with code");
}

#[test]
fn the_first_answer_is_still_printed_if_the_turns_run_out_after_the_reminder() {
    let server = Server::new([
        start("sleep 600"),
        say("Started."),
        call("job_output", json!({"id": 1, "stop": true})),
    ]);
    let output = Project::new().run(&server, &["--yolo", "--max-turns", "3", "Go."]).exits(3);
    assert_eq!(output.stdout, "Started.\n");
}

#[test]
fn a_new_session_hears_of_the_old_ones_job() {
    let project = Project::new();
    let server =
        Server::new([start("until [ -e go ]; do sleep 0.01; done; exit 3"), say("Started."), say("I see.")]);
    let terminal = repl::start(&project, &server, &["--yolo"]);
    repl::exchange(&terminal, "Build.", "Started.");
    terminal.line("/new");
    project.write("go", "");
    terminal.wait_for("failed with code 3");
    repl::wait_for_prompt(&terminal, ">");
    repl::exchange(&terminal, "And?", "I see.");
    assert_eq!(reports(&server.last()).len(), 1);
}
