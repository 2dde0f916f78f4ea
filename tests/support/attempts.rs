//! Runs with several attempts, each by a model of its own, so that the server can tell them apart.

use super::*;

/// Passes once `answer.txt` says so.
pub const CHECK: &str = "grep -q right answer.txt";
pub const FIX: &str = "echo right > answer.txt";

/// A repository in which `CHECK` fails.
pub fn unsolved() -> Project {
    let project = Project::new();
    project.write("answer.txt", "wrong\n").git_init();
    project
}

/// Each model makes its calls, one a turn, and from then on says "Done by NAME."
pub fn models<const N: usize>(scripts: [(&'static str, Vec<Reply>); N]) -> Server {
    Server::with(move |request| {
        let (name, calls) = scripts.iter().find(|(name, _)| *name == request.model()).expect("a known model");
        calls.get(request.results().len()).cloned().unwrap_or_else(|| say(format!("Done by {name}.")))
    })
}

/// The arguments for one attempt by each of these models, such as `"a,b"`, with the result as JSON.
pub fn race(project: &Project, server: &Server, names: &str, flags: &[&str]) -> Launch {
    let count = names.split(',').count().to_string();
    let options = ["--yolo", "-f", "json", "--best-of", &count, "--best-of-models", names];
    project.moonlet(&options).args(flags).args(&["Fix it."]).server(server)
}

/// One field of every attempt.
pub fn column(result: &Value, field: &str) -> Value {
    result["attempts"].as_array().expect("attempts").iter().map(|attempt| attempt[field].clone()).collect()
}

/// A reply that waits until a file is there.
pub fn after(path: std::path::PathBuf, reply: Reply) -> Reply {
    reply.hold_until(move || path.exists())
}

/// A path outside the workspace that a command in the sandbox may write.
pub fn signpost(project: &Project, name: &str) -> std::path::PathBuf {
    project.root.join("tmp").join(name)
}

/// The ids of the processes that work in one of this project's copies.
pub fn workers(project: &Project) -> Vec<u32> {
    let mark = format!("_MOONLET_COPY={}", project.state_dir.display());
    let ids = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    ids.filter(|entry| {
        let variables = std::fs::read(entry.path().join("environ")).unwrap_or_default();
        String::from_utf8_lossy(&variables).contains(&mark)
    })
    .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
    .collect()
}

/// No copy, worktree, branch or process.
#[track_caller]
pub fn assert_nothing_is_left(project: &Project) {
    assert!(
        !project.state_dir.join("attempts").exists(),
        "{:?}",
        project.files(project.state_dir.join("attempts"))
    );
    assert_eq!(workers(project), [0u32; 0]);
    if project.exists(".git") {
        assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
        assert_eq!(project.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main\n");
    }
}
