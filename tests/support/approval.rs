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

/// A project, unless this system forbids namespaces.
pub fn isolated() -> Option<Project> {
    let project = sandboxed()?;
    // Another program decides, so that a fault of ours can't skip these tests.
    let is_allowed = installed("unshare") && project.shell("unshare -Urnm true").run().code == 0;
    if !is_allowed {
        eprintln!("skipped: this system forbids user namespaces");
    }
    is_allowed.then_some(project)
}

/// Stands in for a system that forbids them.
pub fn without_namespaces(project: &Project) {
    project.user_script(
        "no_namespaces.lua",
        r#"moonlet.on("process", function(event, proceed)
          if event.sandbox and event.sandbox.isolated then return nil, "forbidden" end
          return proceed(event)
        end, { order = -200 })"#,
    );
}

/// Stands in for a system that has none.
pub fn without_sandbox(project: &Project) {
    project.user_script(
        "old_kernel.lua",
        r#"moonlet.on("process", function(event, proceed)
          if event.sandbox then return nil, "no Landlock" end
          return proceed(event)
        end, { order = -200 })"#,
    );
}
