//! Commands go on when the workspace is removed, with no more power than before.

use crate::support::approval::{attempt, sandboxed};
use crate::support::*;

const REMOVE: &str = r#"rm -rf "$PWD""#;

/// Removes the workspace from outside, and then makes these calls, one a turn. Gives their results.
fn after_removal(project: &Project, flags: &[&str], calls: Vec<Reply>) -> Vec<String> {
    let workspace = project.dir.clone();
    std::fs::create_dir_all(&workspace).unwrap();
    let server = Server::with(move |request| {
        if request.index == 0 {
            std::fs::remove_dir_all(&workspace).unwrap();
        }
        calls.get(request.index).cloned().unwrap_or(say("Done."))
    });
    project.run(&server, &[flags, &["Go."]].concat());
    server.last().results()
}

#[test]
fn commands_and_jobs_run_from_the_nearest_folder_until_the_workspace_is_back() {
    let project = Project::new();
    project.write("a", "").git_init();
    project.user_script("test.lua", &crate::tool("look", true, r#"return io.open("new") and "Seen.""#));
    let calls = [
        bash(REMOVE),
        bash("pwd"),
        call("bash", json!({ "command": "pwd", "background": true })),
        call("job_output", json!({ "id": 1, "wait": 30 })),
        bash("mkdir work"),
        bash("pwd; touch new"),
        call("look", json!({})),
    ];
    let (code, results) = attempt(&project, &["--yolo"], calls);
    let (root, workspace) = (project.root.display(), project.dir.display());
    assert_has(&results[0], &format!("no longer exists, so further commands start in {root}."));
    let note = format!("[The workspace {workspace} no longer exists, so the command was started in {root}.]");
    assert_eq!(results[1], format!("{root}\n{note}"));
    assert_has(&results[2], "no longer exists");
    assert_has(&results[3], &format!("{root}\n"));
    assert_eq!((code, &results[5..]), (0, &[format!("{workspace}\n"), "Seen.".into()][..]));
}

#[test]
fn typed_commands_and_hooks_run_too() {
    let project = Project::new();
    let hook = json!([{ "hooks": [{ "type": "command", "command": "touch hooked" }] }]);
    project.user_config(json!({ "hooks": { "PostToolUse": hook } }));
    let server = Server::new([]);
    let terminal = repl::ready(project.moonlet(&[]).server(&server).terminal(24, 200));
    repl::exchange(&terminal, &format!("!{REMOVE}"), "further commands start in");
    assert!(project.root.join("hooked").exists());
    repl::exchange(&terminal, "!touch typed; echo made-$((1+1))", "made-2");
    assert!(project.root.join("typed").exists());
}

#[test]
fn what_the_rules_allowed_in_the_workspace_is_not_allowed_above_it() {
    let project = Project::new();
    let kept = project.root.join("kept");
    project.write(&kept, "private");
    let job = call("bash", json!({ "command": "rm kept", "background": true }));
    let calls = vec![bash("cat kept"), bash("ls"), bash("echo x > kept"), bash("rm kept"), job];
    for result in after_removal(&project, &["--accept-edits", "--allow", "Bash(rm kept)"], calls) {
        assert_has(result, "needs approval");
    }
    let rule = format!("Read(/{})", kept.display());
    assert_has(
        &after_removal(&project, &["--yolo", "--deny", &rule], vec![bash("cat kept")])[0],
        "deny rule",
    );
    assert_eq!(project.read(&kept), "private");
}

#[test]
fn a_command_does_not_run_if_the_workspace_goes_after_it_was_allowed() {
    let project = Project::new();
    let script =
        r#"moonlet.on("ask", function() assert(os.remove(moonlet.paths.workspace)) return "yes" end)"#;
    project.user_script("user.lua", script);
    for background in [false, true] {
        std::fs::create_dir_all(&project.dir).unwrap();
        let command = call("bash", json!({ "command": "touch made", "background": background }));
        assert_has(&attempt(&project, &[], [command]).1[0], "did not run");
        assert!(!project.root.join("made").exists());
    }
}

#[test]
fn the_sandbox_gets_no_wider() {
    let Some(project) = sandboxed() else { return };
    let results = after_removal(&project, &["--auto"], vec![bash("echo ran; touch made")]);
    assert!(results[0].starts_with("ran\n") && results[0].contains("no longer exists"), "{results:?}");
    assert!(!project.root.join("made").exists());

    // In a temporary folder, a command can swap the workspace for a link.
    let inner = project.root.join("tmp/inner");
    project.write(inner.join("a"), "");
    std::fs::create_dir(&project.dir).unwrap();
    let calls = [bash(&format!(r#"{REMOVE}; ln -s ~ "$PWD""#)), bash("echo ran; touch made")];
    let (_, results) = attempt(&project, &["--auto", "--dir", inner.to_str().unwrap()], calls);
    assert!(results[1].starts_with("ran\n") && !project.home.join("made").exists(), "{results:?}");
}
