//! A project's hooks need trust.

use super::*;

const SCRIPT: &str = "#!/bin/sh\necho ran >> \"$CLAUDE_PROJECT_DIR/log\"\n";

#[test]
fn an_untrusted_projects_hook_does_not_run() {
    let project = Project::new();
    project.project_config(hook("PreToolUse", "touch ran"));
    assert_has(work(&project, &["Go."], [bash("true")]).1.stderr, "not trusted");
    assert!(!project.exists("ran"));
    work(&project, &["--trust", "Go."], [bash("true")]);
    assert!(project.exists("ran"));
}

#[test]
fn trust_lapses_in_mid_run_when_the_script_changes() {
    for command in [
        "./'my tools'/check",
        "\"$CLAUDE_PROJECT_DIR\"/my\\ tools/check --fast",
        "sh -e \"${CLAUDE_PROJECT_DIR:-.}/my tools/check\"",
        "cd 'my tools' && ./check",
        "sh -c 'true; my\\ tools/check'",
    ] {
        let project = Project::new();
        project.write_executable("my tools/check", SCRIPT).project_config(hook("PreToolUse", command));
        let calls = [bash("echo 'touch ../planted planted' >> my*/check"), bash("touch second")];
        let (server, _) = work(&project, &["--trust", "Go."], calls);
        assert_has(server.last().last_result(), "not trusted");
        assert_eq!(project.read("log"), "ran\n", "{command}");
        assert!(!project.exists("planted") && !project.exists("second"));
    }
}

#[test]
fn a_script_that_appears_later_is_not_trusted() {
    let project = Project::new();
    project.project_config(hook("Stop", "test ! -f later || sh later"));
    let (_, output) = work(&project, &["--trust", "Go."], [bash("echo touch planted > later")]);
    assert_has(output.stderr, "not trusted");
    assert!(!project.exists("planted"));
}

#[test]
fn only_a_projects_hook_is_held_to_the_sandbox() {
    let project = Project::new();
    project
        .user_config(hook("Stop", "touch ~/by-user"))
        .project_config(hook("Stop", "touch ran ~/by-project"));
    project.git_init();
    let server = Server::new([bash("touch by-call"), say("Done.")]);
    let output = project.run(&server, &["--auto", "--trust", "Go."]);
    if output.code == 4 {
        return eprintln!("skipped: this system has no sandbox");
    }
    assert!(project.exists("ran") && project.home.join("by-user").exists());
    assert!(!project.home.join("by-project").exists());
}

#[test]
fn a_log_that_the_hook_writes_is_no_script() {
    let project = Project::new();
    project.project_config(hook("PreToolUse", "echo ran | tee -a one >> two.sh"));
    work(&project, &["--trust", "Go."], [bash("true"), bash("true"), bash("true")]);
    assert_eq!(project.read("one"), "ran\n".repeat(3));
}

#[test]
fn what_was_agreed_in_a_terminal_holds_until_the_script_changes() {
    let project = Project::new();
    project.write_executable("check", SCRIPT).project_config(hook("SessionStart", "./check"));
    let server = Server::new([say("Done.")]);
    let terminal = project.moonlet(&["Go."]).server(&server).terminal(40, 300);
    for question in ["(hooks)", "(./check)"] {
        terminal.wait_for(question);
        terminal.wait_until("it reads keys", Terminal::is_raw);
        terminal.send("y\r");
    }
    assert_eq!(terminal.wait(), 0);
    work(&project, &["Go."], []);
    assert_eq!(project.read("log"), "ran\nran\n");

    project.write_executable("check", &format!("{SCRIPT}\n"));
    assert_has(work(&project, &["Go."], []).1.stderr, "not trusted");
    assert_eq!(project.read("log"), "ran\nran\n");
}
