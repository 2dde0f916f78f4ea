//! Runs in which a call may be asked about, confined or refused.

use super::*;

/// Has the model make these calls, one a turn, and gives the exit code and their results.
#[track_caller]
pub fn attempt(
    project: &Project,
    flags: &[&str],
    calls: impl IntoIterator<Item = Reply>,
) -> (i32, Vec<String>) {
    let (server, output) = run_calls(project, &[flags, &["Go."]].concat(), calls);
    assert_eq!(output.stdout, "Done.\n", "{output}");
    assert_lacks(&output.stderr, "script failed");
    (output.code, server.last().results())
}

/// Stands in for a user who gives this answer to every question.
pub fn answering(project: &Project, answer: &str) {
    project.user_script("user.lua", &format!(r#"moonlet.on("ask", function() return "{answer}" end)"#));
}

/// A project, unless this system has no sandbox.
pub fn sandboxed() -> Option<Project> {
    let project = Project::new();
    let stderr = project.moonlet(&["--auto", "/permissions", "check", "touch m"]).run().exits(0).stderr;
    // A kernel that has Landlock must not skip these tests because of a fault of ours.
    if stderr.contains("the sandbox needs") {
        eprintln!("skipped: {stderr}");
        return None;
    }
    assert_eq!(stderr, "");
    Some(project)
}
