//! The shell recipes in `examples/recipes/`.

use crate::support::*;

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
    project.write("one/a", "").write("two words/a", "");
    let server = Server::with(|request| match request.results().len() {
        0 => call("write_file", json!({"path": "done", "content": request.last_user()})),
        _ => say("Done."),
    });
    let line = r#"printf 'one\ntwo words\n' | $RECIPES/many-repos.sh '!'"it's \$HOME; go""#;
    assert_eq!(shell(&project, &server, line).exits(0).stdout.matches(r#""status":"done""#).count(), 2);
    for folder in ["one", "two words"] {
        assert_eq!(project.read(format!("{folder}/done")), "!it's $HOME; go");
    }
}
