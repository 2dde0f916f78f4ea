//! The recipes in `examples/recipes/`.

mod many_hosts;

use crate::support::*;

/// Each part means something to moonlet, a shell, Perl or GNU parallel.
const AWKWARD_TASK: &str = "--yolo it's \"$HOME\"  `id`; !ls @a \\n {} {.} {#} {= $_=7 =} :::\n\tcafé";
const AWKWARD_FOLDER: &str = "-it's \"$HOME\" ! {} {= $_=7 =} é";

fn write_the_task_down(request: &Request) -> Reply {
    match request.results().len() {
        0 => call("write_file", json!({"path": "done", "content": request.last_user()})),
        _ => say("Done."),
    }
}

/// A shell line in which `$RECIPES` is that folder.
fn shell(project: &Project, server: &Server, line: &str) -> Output {
    let launch = project.shell(line).env("RECIPES", concat!(env!("CARGO_MANIFEST_DIR"), "/examples/recipes"));
    launch.env("LLM_BASE_URL", server.url()).env("LLM_MODEL", "mock").run()
}

fn repo_with_a_staged_change() -> Project {
    let project = Project::new();
    project.git_init().git(&["commit", "--allow-empty", "-m", "Start"]);
    project.git(&["tag", "base"]);
    project.write("tide.txt", "high water\n").git(&["add", "tide.txt"]);
    project
}

#[test]
fn a_commit_message_comes_from_the_diff_and_a_failure_commits_nothing() {
    let (project, server) =
        (repo_with_a_staged_change(), Server::new([error(401, "no"), say("Note the tide")]));
    shell(&project, &server, "$RECIPES/commit-message.sh").exits(1);
    assert_eq!(project.git(&["log", "-1", "--format=%s"]).trim(), "Start");
    shell(&project, &server, "$RECIPES/commit-message.sh").exits(0);
    assert_has(server.last().texts("user").concat(), "+high water");
    assert_eq!(project.git(&["log", "-1", "--format=%s"]).trim(), "Note the tide");
}

#[test]
fn a_review_passes_or_fails_the_build() {
    let project = repo_with_a_staged_change();
    project.git(&["commit", "-m", "Change"]);
    let finding = json!({"file": "tide.txt", "line": 1, "problem": r#"not "verdict": "pass""#});
    for (review, code) in [
        (json!({"verdict": "pass", "findings": []}), 0),
        (json!({"verdict": "fail", "findings": [finding]}), 1),
    ] {
        let server = Server::new([say(review.to_string())]);
        assert_eq!(shell(&project, &server, "$RECIPES/ci-review.sh base").exits(code).json(), review);
        assert_has(server.last().texts("user").concat(), "+high water");
    }
}

#[test]
fn one_task_runs_in_many_repos() {
    if !installed("parallel") {
        return;
    }
    let project = Project::new();
    let (folders, server) = (["one", "two words", AWKWARD_FOLDER], Server::with(write_the_task_down));
    for folder in folders {
        project.write(format!("{folder}/a"), "");
    }
    project.write("task", AWKWARD_TASK).write("folders", folders.join("\n"));
    let printed =
        shell(&project, &server, r#"$RECIPES/many-repos.sh "$(cat task)" < folders"#).exits(0).stdout;
    assert_eq!(printed.lines().count(), folders.len());
    for folder in folders {
        let result = printed.lines().find_map(|line| line.strip_prefix(&format!("{folder}\t"))).unwrap();
        assert_eq!(serde_json::from_str::<Value>(result).unwrap()["status"], "done");
        assert_eq!(project.read(format!("{folder}/done")), AWKWARD_TASK);
    }
}

/// Runs the workflow's step as GitHub does: with `bash -e`, and with its `env` filled in from `context`.
fn run_workflow_step(project: &Project, server: &Server, context: &[(&str, &str)]) -> Output {
    let workflow = repository_file("examples/recipes/ci-matrix.yml");
    let step = workflow.split("\n      - ").find(|step| step.starts_with("name: Run moonlet")).unwrap();
    let (variables, script) = step.split_once("env:\n").unwrap().1.split_once("run: |\n").unwrap();
    assert_lacks(script, "${{");
    let mut launch = project.shell(&format!("set -e\n{script}")).server(server);
    for (name, value) in variables.lines().filter_map(|line| line.trim().split_once(": ")) {
        let (before, expression) = value.strip_suffix(" }}").unwrap_or(value).split_once("${{ ").unwrap();
        let (key, after) = expression.split_once(" }}").unwrap_or((expression, ""));
        let (_, text) = context.iter().find(|(known, _)| *known == key).unwrap();
        launch = launch.env(name, format!("{before}{text}{after}"));
    }
    launch.run()
}

#[test]
fn a_job_of_the_ci_matrix_leaves_its_result_and_a_patch_whether_or_not_the_check_passes() {
    for (check, code, status) in [("test -f 'done'", 0, "done"), ("test -f never", 3, "limit")] {
        let project = Project::new();
        project.write("packages/api/a", "").git_init();
        // A budget in dollars needs a price.
        project.user_config(json!({"models": {"mock": {"price": {"input": 1, "output": 1}}}}));
        let temp = project.root.join("runner temp");
        let context = [
            ("inputs.task", AWKWARD_TASK),
            ("inputs.check", check),
            ("matrix.package", "api"),
            ("runner.temp", temp.to_str().unwrap()),
            ("secrets.ANTHROPIC_API_KEY", "a-secret-key"),
        ];
        run_workflow_step(&project, &Server::with(write_the_task_down), &context).exits(code);
        let result: Value = serde_json::from_str(&project.read(temp.join("moonlet/result.json"))).unwrap();
        assert_eq!((&result["status"], &result["checks"][0]["command"]), (&json!(status), &json!(check)));
        project.git(&["rm", "--force", "packages/api/done"]);
        project.git(&["apply", temp.join("moonlet/change.patch").to_str().unwrap()]);
        assert_eq!(project.read("packages/api/done"), AWKWARD_TASK);
    }
}
