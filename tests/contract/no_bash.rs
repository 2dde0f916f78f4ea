//! A system with only dash or busybox: no bash, no git and none of GNU's tools.

use std::path::PathBuf;

use crate::support::approval::without_sandbox;
use crate::support::*;

/// A PATH with this shell as `sh`, and for busybox its other programs.
fn path_with(project: &Project, shell: &str) -> Option<PathBuf> {
    installed(shell).then(|| {
        let names = if shell == "busybox" { "$(busybox --list)" } else { "sh" };
        project.sh(&format!(
            "mkdir ../bin; for name in {names}; do ln -s $(type -P {shell}) ../bin/$name; done"
        ));
        project.root.join("bin")
    })
}

#[test]
fn the_model_is_told_which_shell_it_has_unless_that_is_bash() {
    assert_lacks(greet(&Project::new(), &[]).system(), "Shell");
    for shell in ["dash", "busybox"] {
        let (project, server) = (Project::new(), Server::with(|_| say("Hello.")));
        let Some(path) = path_with(&project, shell) else { continue };
        project.write(path.join("bash"), "not a program");
        for flag in ["--profile=full", "--profile=small", "--profile=bare", "--system-prompt=Be brief."] {
            project.moonlet(&[flag, "Hi."]).env("PATH", &path).server(&server).run().exits(0);
            assert_has(server.last().system(), &format!("\nShell: {shell}. There is no bash"));
            assert_lacks(server.last().texts("user").concat(), "Shell");
        }
    }
}

#[test]
fn a_session_that_goes_on_with_another_shell_is_told_once() {
    let (project, server) = (Project::new(), Server::with(|_| say("Hello.")));
    let Some(path) = path_with(&project, "dash") else { return };
    project.run(&server, &["Hi."]).exits(0);
    for _ in 0..2 {
        project.moonlet(&["-c", "Hi."]).env("PATH", &path).server(&server).run().exits(0);
    }
    project.run(&server, &["-c", "Hi."]).exits(0);
    let text = server.last().text();
    assert_eq!((text.matches("Shell: dash").count(), text.matches("Shell: bash").count()), (1, 1));
    server.assert_each_request_extends_the_last();
}

#[test]
fn a_rule_does_not_allow_what_only_bash_would_take_for_one_command() {
    let project = Project::new();
    let Some(path) = path_with(&project, "dash") else { return };
    without_sandbox(&project);
    project.write_executable(path.join("other"), "#!/bin/sh\n: > ran\n");
    let lines = ["echo &>/dev/null other", "[[ a || other ]]", r"echo $'\'; other #'", "echo fine"];
    let server = Server::new(lines.map(bash).into_iter().chain([say("Done.")]));
    project.moonlet(&["--allow", "Bash(echo:*)", "Go."]).env("PATH", &path).server(&server).run();
    assert_eq!((project.exists("ran"), server.last().last_result().as_str()), (false, "fine\n"));
}

#[test]
fn a_deny_rule_sees_what_another_shell_would_run_though_there_is_bash() {
    let project = Project::new();
    project.write("kept", "");
    let lines = [
        "sh -c '[[ a || rm kept ]]'",
        "sh -c 'echo &>/dev/null rm kept'",
        "sh -c 'eval \"[[ a || rm kept ]]\"'",
    ];
    for line in lines {
        let server = Server::new([bash(line), say("Done.")]);
        project.run(&server, &["--yolo", "--deny", "Bash(rm *)", "Go."]);
        assert_has(server.last().last_result(), "Bash(rm *)");
        assert!(project.exists("kept"), "{line}");
    }
}

#[test]
fn a_whole_task_is_done_and_undone_with_busybox_alone() {
    let project = Project::new();
    let Some(path) = path_with(&project, "busybox") else { return };
    project.write("run.sh", "echo wrong\n").user_config(json!({"hooks": {"Stop": [{"hooks": [
        {"type": "command", "command": "touch $TMPDIR/hooked"}
    ]}]}}));
    let server = Server::new([
        call("grep", json!({"pattern": "wrong"})),
        call("edit_file", json!({"path": "run.sh", "old_string": "wrong", "new_string": "right"})),
        call("bash", json!({"command": "sh run.sh", "background": true})),
        call("job_output", json!({"id": 1, "wait": 60})),
        say("Done."),
    ]);
    let run = |args: &[&str]| project.moonlet(args).env("PATH", &path).server(&server).run().exits(0);
    assert_lacks(
        run(&["--auto", "--allow", "Bash", "--until", "sh run.sh | grep right", "Go."]).stderr,
        "not found",
    );
    assert_has(server.last().last_result(), "right\n");
    assert!(project.exists("../tmp/hooked"));
    run(&["/undo"]);
    assert_eq!(project.read("run.sh"), "echo wrong\n");
}
