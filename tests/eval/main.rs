//! The evaluation's own tests: its checks are sound, and its runner counts rightly. The model here is scripted.

#[path = "../support/mod.rs"]
mod support;
mod task;

use support::*;
use task::Task;

fn passes(task: &Task, project: &Project) -> bool {
    let mut launch = project.shell(&task.check()).env("PYTHONDONTWRITEBYTECODE", "1");
    // rustup keeps its toolchains in the real home.
    if let Some(home) = std::env::var_os("RUSTUP_HOME") {
        launch = launch.env("RUSTUP_HOME", home);
    }
    launch.run().code == 0
}

#[test]
fn each_check_fails_before_and_passes_on_the_reference_solution() {
    let tasks = Task::all();
    assert!(tasks.len() >= 24);
    for task in tasks {
        if let Some(program) = task.missing_program() {
            eprintln!("skipping {}: it needs {program}", task.name);
            continue;
        }
        let project = Project::new();
        task.write("file", &project.dir);
        task.write("test", &project.dir);
        assert!(!passes(&task, &project), "{} passes with no work", task.name);
        task.write("solution", &project.dir);
        assert!(passes(&task, &project), "{} fails on its solution", task.name);
    }
}

/// The rows of the runner's table without their seconds, or `None` where there is no sandbox for it to use.
fn evaluate(project: &Project, server: &Server, args: &[&str]) -> Option<Vec<String>> {
    if project.moonlet(&["--auto", "/tool", "bash", r#"{"command": "touch probe"}"#]).run().code != 0 {
        eprintln!("skipped: there is no sandbox");
        return None;
    }
    let runner =
        project.program(example("eval")).args(&["--binary", binary(), "--transcripts", "said"]).args(args);
    let output = runner.env("LLM_BASE_URL", server.url()).env("LLM_MODEL", "mock").run().exits(0);
    let row = |line: &str| Some(Vec::from_iter(line.split_whitespace()).split_last()?.1.join(" "));
    Some(output.stdout.lines().skip(1).filter_map(row).collect())
}

#[test]
fn the_runner_tells_a_solution_from_a_claim() {
    let solvable = Task::all().into_iter().find(|task| task.name == "shell-spaces").unwrap();
    let server = Server::with(move |request| {
        let (path, content) = solvable.sections("solution").next().unwrap();
        let reply = match (request.last_user() == solvable.prompt(), request.results().len()) {
            (true, 0) => call("read_file", json!({"path": path}))
                .call("write_file", json!({"path": path, "content": content})),
            _ => say("Fixed."),
        };
        reply.usage(100, 0, 10)
    });
    let args = ["--ways", "full", "shell-options", "shell-spaces"];
    let Some(rows) = evaluate(&Project::new(), &server, &args) else { return };
    let expected =
        ["shell-options full no 1 100 10", "shell-spaces full yes 2 200 20", "total full 1 of 2 3 300 30"];
    assert_eq!(rows[..3], expected);
}

#[test]
fn the_baseline_sees_the_failure_has_three_tries_and_is_confined() {
    let project = Project::inside(std::path::Path::new(env!("CARGO_TARGET_TMPDIR")));
    let outside = project.home.join("escaped");
    let wrong = || say(format!("```sh\ntouch {}\n```", outside.display())).usage(100, 0, 10);
    let right = || say("```sh\nstem() {\n  echo \"${1%.*}\"\n}\n```").usage(100, 0, 10);
    let server = Server::new([wrong(), wrong(), wrong(), right()]);
    let args = ["--ways", "baseline,small", "bug-shell"];
    let Some(rows) = evaluate(&project, &server, &args) else { return };
    assert_eq!(
        rows[..2],
        ["bug-shell-extension baseline no 3 300 30", "bug-shell-extension small yes 1 100 10"]
    );
    assert_has(server.request(2).last_user(), "expected backup.tar, got backup");
    assert_eq!((server.request(2).messages().len(), server.request(2).tools().len()), (1, 0));
    assert!(!outside.exists());
    assert_has(project.read("said/bug-shell-extension.small.md"), "${1%.*}");
}

#[test]
fn a_way_may_be_the_best_of_several_attempts() {
    let right = "```sh\nstem() {\n  echo \"${1%.*}\"\n}\n```";
    let server =
        Server::with(move |request| say(if request.body["temperature"] == 1.0 { right } else { "No." }));
    let server = server.route("/props", json_page(json!({"total_slots": 1})));
    let args = ["--ways", "small,small:2", "--turns", "2", "bug-shell"];
    let Some(rows) = evaluate(&Project::new(), &server, &args) else { return };
    assert!(rows[0].starts_with("bug-shell-extension small no 2"), "{rows:?}");
    assert!(rows[1].starts_with("bug-shell-extension small:2 yes 2"), "{rows:?}");
}
