//! A workspace and a home whose paths are not UTF-8.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use crate::support::approval::{answering, attempt, sandboxed};
use crate::support::attempts::*;
use crate::support::repl::*;
use crate::support::*;

/// Beside each folder is another whose name differs only in such bytes.
fn in_latin_1(mut project: Project) -> Project {
    let [work, _, home, _] = [b"caf\xE9", b"caf\xE8", b"jos\xE9", b"jos\xE8"].map(|name| {
        let folder = project.root.join(OsStr::from_bytes(name));
        fs::create_dir(&folder).unwrap();
        folder
    });
    (project.config_dir, project.state_dir) =
        (home.join(".config/moonlet"), home.join(".local/state/moonlet"));
    (project.dir, project.home) = (work, home);
    project
}

fn project() -> Project {
    in_latin_1(Project::new())
}

/// The path as the model sees it.
fn seen(project: &Project, name: &str) -> String {
    project.path(name).to_string_lossy().into_owned()
}

#[test]
fn the_tools_work_by_relative_paths_and_by_the_one_that_the_model_was_told() {
    let project = project();
    project.write("old", "one\n").git_init();
    let (code, results) = attempt(
        &project,
        &["--mode", "accept-edits", "--allow", "Bash"],
        [
            read_file(&seen(&project, "old")),
            write_file("old", "two\n"),
            write_file(&seen(&project, "sub/new"), "three\n"),
            call("edit_file", json!({"path": "sub/new", "old_string": "three", "new_string": "four"})),
            call("grep", json!({"pattern": "four", "path": seen(&project, "")})),
            bash("cat old \"$PWD/sub/new\"; touch made"),
        ],
    );
    assert_has(&results[4], "sub/new");
    assert_eq!((code, results[5].as_str()), (0, "two\nfour\n"));
    project.command(&["/undo"]).exits(0);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_session_goes_on_where_it_was_with_its_pins_and_memory() {
    let project = project();
    project.write("sub/AGENTS.md", "SUB-RULE").write("sub/file", "x").write("pinned", "FIRST");
    let (first, _) = work(&project, &["Go."], [read_file("sub/file")]);
    assert_has(first.last().system(), "in commands, use relative paths");
    project.run(&first, &["-c", "/pin", "pinned"]).exits(0);
    project.write("pinned", "SECOND");
    let (second, output) =
        work(&project, &["-c", "Again."], [read_file("sub/file"), write_file("sub/file", "y")]);
    assert_lacks(output.stderr, "moonlet:");
    let text = second.last().text();
    assert_eq!(text.matches("SUB-RULE").count(), 1);
    assert_lacks(&text, "No longer there");
    assert!(second.request(0).extends(&first.last()));

    let third = Server::with(|request| say(if asks_for_summary(request) { SUMMARY } else { "Done." }));
    project.run(&third, &["-c", "/compact"]).exits(0);
    project.run(&third, &["-c", "Once more."]).exits(0);
    assert_has(third.last().text(), "SECOND");
}

#[test]
fn a_long_output_can_be_read_from_where_the_model_was_told() {
    let server = Server::with(|request| match request.results().as_slice() {
        [] => bash("seq 100000"),
        [long] => read_file(
            long.split("is in ").nth(1).unwrap().split([' ', ']']).next().unwrap().trim_end_matches('.'),
        ),
        _ => say("Done."),
    });
    project().run(&server, &["--allow", "Bash", "Go."]).exits(0);
    assert_has(server.last().last_result(), "\t100\n");
}

#[test]
fn deny_rules_and_the_sandbox_hold() {
    let Some(project) = sandboxed().map(in_latin_1) else { return };
    project.write("vault/key", "SECRET").write("open", "SEEN");
    let calls = [
        call("grep", json!({"pattern": "SE"})),
        read_file(&seen(&project, "vault/key")),
        bash("cat v*/k*; echo x > ~/new; echo x > made"),
        bash("echo x > ~/new; echo x > made"),
    ];
    let (_, results) = attempt(&project, &["--auto", "--deny", "Read(./vault/**)"], calls);
    assert_has(&results[0], "SEEN");
    assert_lacks(results.concat(), "SECRET");
    assert!(project.exists("made") && !project.home.join("new").exists(), "{results:?}");
}

#[test]
fn hooks_and_jobs_get_the_real_path() {
    let project = project();
    let hooks = json!([
        {"type": "command", "command": "touch '${CLAUDE_PROJECT_DIR}/by-shell' \"$CLAUDE_PROJECT_DIR/by-name\""},
        {"type": "command", "command": "touch", "args": ["${CLAUDE_PROJECT_DIR}/by-words"]},
    ]);
    project.write(".claude/settings.json", json!({"hooks": {"Stop": [{"hooks": hooks}]}}).to_string());
    let job = call("bash", json!({"command": "touch \"$PWD/by-job\"", "background": true}));
    work(&project, &["--trust", "Go."], [job, call("job_output", json!({"id": 1, "wait": 60}))]);
    assert!(["by-shell", "by-name", "by-words", "by-job"].iter().all(|name| project.exists(name)));
}

#[test]
fn trust_is_remembered_for_that_folder_alone() {
    let mut project = project();
    project.project_script("greet.lua", &command_script("greet", "Hello"));
    let terminal = project.moonlet(&["/greet"]).terminal(24, 120);
    terminal.wait_for("Trust it?");
    terminal.send("y\r");
    assert_eq!(terminal.wait(), 0);
    project.command(&["/greet"]).exits(0);
    project.dir.set_file_name(OsStr::from_bytes(b"caf\xE8"));
    project.project_script("greet.lua", &command_script("greet", "Hello")).command(&["/greet"]).exits(2);
}

#[test]
fn attempts_subagents_and_worktrees_find_their_way_back() {
    let project = project();
    project.write("answer.txt", "wrong\n").git_init();
    project.project_script("mark.lua", "").project_config(json!({"append_system_prompt": "TRUSTED"}));
    let server = models([("a", vec![bash(FIX), write_file("new", "x")])]);
    race(&project, &server, "a,a", &["--trust", "--until", CHECK]).run().exits(0);
    assert!(project.read("answer.txt") == "right\n" && project.exists("new"));

    race(&project, &models([("a", vec![bash("touch kept")])]), "a,a", &["--until", "false"]).run();
    assert_has(project.command(&["/worktrees"]).exits(0).stdout, "attempt-1");
    project.command(&["--yolo", "/worktrees", "merge", "attempt-1"]).exits(0);
    assert!(project.exists("kept"));

    let apart = call("task", json!({"prompt": "Make it.", "isolation": "worktree"}));
    work(&project, &["Go."], [apart, bash("touch apart"), say("Made.")]);
    assert!(project.exists("apart"));

    let (server, _) =
        work(&project, &["--trust", "--worktree", "side", "Go."], [bash("git branch --show-current")]);
    assert_has(server.last().system(), "TRUSTED");
    assert_eq!(server.last().last_result(), "side\n");
}

#[test]
fn the_repl_and_the_commands_work() {
    let (project, server) = (project(), Server::with(|_| say("Hello.")));
    project.write("a.py", "def found(): pass\n").git_init();
    project.user_script("mine.lua", &command_script("mine", "Mine"));
    let terminal = start(&project, &server, &[]);
    exchange(&terminal, "Look at @a.py", "Hello.");
    assert_has(server.last().text(), "def found");
    exchange(&terminal, "!echo $((6*7))", "42");
    terminal.send(CTRL_D);
    assert_eq!(terminal.wait(), 0);
    answering(&project, "yes");
    for command in
        ["mine", "status", "config", "map", "sessions", "export", "memory", "permissions", "skills", "fork"]
    {
        assert_lacks(project.run(&server, &["-c", &format!("/{command}")]).exits(0).stderr, "moonlet:");
    }
    let name = OsStr::from_bytes(b"\xFF.txt");
    project.write(project.home.join(name), "ATTACHED");
    project.shell(r"cd; moonlet -d ../$'caf\xE9' --attach=$'~/\xFF.txt' Hi.").server(&server).run().exits(0);
    assert_has(server.last().last_user(), "ATTACHED");
}
