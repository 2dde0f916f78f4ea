//! The evaluation's own tests: its checks are sound, and its runner counts rightly. The model here is scripted.

#[path = "../support/mod.rs"]
mod support;
mod task;

use support::*;
use task::Task;

#[test]
fn each_check_fails_before_and_passes_on_the_reference_solution() {
    let tasks = Task::all();
    assert!(tasks.len() >= 12);
    for task in tasks {
        if let Some(program) = task.missing_program() {
            eprintln!("skipping {}: it needs {program}", task.name);
            continue;
        }
        let folder = tempfile::tempdir().unwrap();
        task.write("file", folder.path());
        assert!(!task.passes(folder.path()), "{} passes with no work", task.name);
        task.write("solution", folder.path());
        assert!(task.passes(folder.path()), "{} fails on its solution", task.name);
    }
}

#[test]
fn the_runner_tells_a_solution_from_a_claim() {
    let solvable = Task::all().into_iter().find(|task| task.name == "shell-spaces").unwrap();
    let server = Server::with(move |request| {
        let (path, content) = solvable.sections("solution").next().unwrap();
        let reply = match (
            request.texts("user").iter().any(|text| text == solvable.prompt()),
            request.results().len(),
        ) {
            (true, 0) => call("read_file", json!({"path": path}))
                .call("write_file", json!({"path": path, "content": content})),
            _ => say("Fixed."),
        };
        reply.usage(100, 0, 10)
    });
    let project = Project::new();
    let runner = project.program(example("eval")).args(&["shell-"]).env("MOONLET_MODE", "yolo");
    let output = runner.env("LLM_BASE_URL", server.url()).env("LLM_MODEL", "mock").run().exits(0);
    let rows: Vec<_> =
        output.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let expected = [
        "shell-options no 1 100 10 unknown",
        "shell-spaces yes 2 200 20 unknown",
        "total 1 of 2 3 300 30 unknown",
    ];
    assert_eq!(rows[1..], expected);
}
