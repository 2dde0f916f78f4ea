//! Commands in the background.

mod reports;
mod talking;

use crate::support::*;

fn start(command: &str) -> (&'static str, Value) {
    ("bash", json!({"command": command, "background": true}))
}

/// Like `Project::tools`, for calls that leave a job running: the model is reminded of that, and answers again.
fn results_with_reminder<'a>(
    project: &Project,
    calls: impl IntoIterator<Item = (&'a str, Value)>,
) -> Vec<String> {
    let calls = calls.into_iter().map(|(name, args)| call(name, args));
    work(project, &["Go."], calls.chain([say("Done.")])).0.last().results()
}

fn wait_for_end(id: u32) -> (&'static str, Value) {
    ("job_output", json!({"id": id, "wait": 60}))
}

#[test]
fn a_job_runs_beside_the_agent_and_only_new_output_is_read() {
    let results = Project::new().tools([
        start("printf '10%%\\r\\033[32mone\\033[0m\\n'; until [ -e go ]; do sleep 0.01; done; printf two; exit 3"),
        ("bash", json!({"command": "touch go"})),
        wait_for_end(1),
        wait_for_end(1),
        wait_for_end(2),
    ]);
    assert_has(&results[0], "job 1");
    assert_eq!(results[2], "one\ntwo\n[Job 1: exited with code 3.]");
    assert_eq!(results[3], "[Job 1: exited with code 3. No new output.]");
    assert_has(&results[4], "no job 2");
}

#[test]
fn a_job_is_stopped_on_request_and_the_others_with_moonlet() {
    let project = Project::new();
    let results = results_with_reminder(
        &project,
        [
            start("echo $$ > a; exec sleep 600"),
            start("sleep 600 & echo $! > b; wait"),
            ("bash", json!({"command": "until [ -s a -a -s b ]; do sleep 0.01; done"})),
            ("job_output", json!({"id": "1", "stop": true})),
            ("bash", json!({"command": "kill -0 $(cat a) 2>/dev/null || echo gone"})),
            ("job_output", json!({"id": 2})),
        ],
    );
    assert_has(&results[3], "Job 1: stopped");
    assert_has(&results[4], "gone");
    assert_has(&results[5], "Job 2: running");
    wait_until("the second job has ended", || !is_alive(project.wait_for_pid("b")));
}

#[test]
fn long_output_is_cut_at_a_character_and_kept_in_a_file() {
    let project = Project::new();
    let results =
        project.tools([start("echo first; yes 語語語 | head -n 100000; echo last"), wait_for_end(1)]);
    assert!(results[1].len() < 30_000);
    assert_has(&results[1], "語\nlast\n[Job 1: exited with code 0.]");
    assert_lacks(&results[1], "\u{fffd}");
    let path = results[1].split("output: ").nth(1).unwrap().split(']').next().unwrap();
    assert_eq!(project.read(path), format!("first\n{}last\n", "語語語\n".repeat(100_000)));
}

#[test]
fn a_secret_is_masked_even_across_lines_and_reads() {
    let project = Project::new();
    project.user_script("secret.lua", r#"moonlet.mask("alpha-1234\nomega-5678")"#);
    let results =
        project.tools([start("echo alpha-$((1234)); sleep 0.1; echo omega-$((5678))"), wait_for_end(1)]);
    assert_has(&results[1], "[masked]");
    for file in project.files(&project.state_dir) {
        assert_lacks(project.read(file), "alpha-1234");
    }
}

#[test]
fn a_job_needs_the_same_permission_as_any_command() {
    let project = Project::new();
    let server = Server::new([call("bash", start("touch made").1), say("No.")]);
    project.run(&server, &["Go."]).exits(4);
    assert!(!project.exists("made"));
}

#[test]
fn the_user_lists_and_stops_jobs_also_after_a_reload() {
    let project = Project::new();
    add_each_command(&project);
    let lines = r#"/tool bash {"command": "sleep 600", "background": true};/reload;/jobs;/jobs stop 1"#;
    let output = project.command(&["--yolo", "/each", lines]).exits(0);
    assert_has(&output.stdout, " 1  running              sleep 600\nJob 1: stopped.");
    assert_has(project.command(&["/jobs"]).exits(0).stdout, "No background jobs");
    project.command(&["/jobs", "stop"]).exits(2);
}

#[test]
fn only_so_many_run_at_once() {
    let results =
        results_with_reminder(&Project::new(), (0..17).map(|index| start(&format!("sleep 60{index}"))));
    assert_has(&results[15], "job 16");
    assert_has(&results[16], "the limit");
}

#[test]
fn it_meets_its_spec() {
    assert_meets_spec("jobs");
}
