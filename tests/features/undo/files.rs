//! Taking changes to files back and forth.

use crate::support::*;

#[track_caller]
fn command(project: &Project, words: &[&str]) -> String {
    project.moonlet(words).run().exits(0).stdout
}

/// Every name, kind, mode, link target and byte in the workspace.
fn picture(project: &Project) -> String {
    let describe = r#"for f; do echo "$f $(ls -ld "$f" | cut -c1-10) $(readlink "$f" || { [ -d "$f" ] || cksum < "$f"; })"; done"#;
    project.sh(&format!(
        "export LC_ALL=C; find . -name .git -prune -o -exec sh -c '{describe}' sh {{}} + | sort"
    ))
}

fn stored(project: &Project) -> Vec<std::path::PathBuf> {
    project.files(project.state_dir.join("undo"))
}

fn records(project: &Project) -> Vec<std::path::PathBuf> {
    stored(project).into_iter().filter(|file| file.ends_with("record.json")).collect()
}

#[test]
fn shell_changes_go_back_and_forth_byte_for_byte() {
    let project = Project::new();
    project
        .write(".gitattributes", "* text=auto eol=crlf ident\n")
        .write(".gitignore", "*.log\n")
        .write("mixed", "a\r\nb\n$Id: x $")
        .write("binary", b"\0\xff\r\n")
        .write("folder/deep/file", "deep")
        .write("tracked.log", "tracked")
        .write("100%41 \"odd\"\nname", "odd")
        .write_executable("tool", "#!/bin/sh\n")
        .git_init();
    project.sh("git config core.autocrlf true; git add -f tracked.log; echo staged > staged; git add staged
         echo private > private; chmod 600 private; ln -s mixed link; ln -s nowhere dangling; mkdir empty
         echo a > plain; git init -q inner; echo a > inner/file");
    let git_files = || project.sh("find .git -type f -exec cksum {} + | sort");
    let (before, git_before) = (picture(&project), git_files());
    let script = "echo more >> mixed; rm -r binary private dangling folder 100*; chmod -x tool
        echo file > folder; rm link plain; echo file > link; ln -s tool plain; echo b > tracked.log
        rm staged; mkdir -p staged new/er; touch staged/a new/er/a empty/a; echo b > inner/file";
    work(&project, &["Wreck it."], [bash(script)]);
    let after = picture(&project);

    assert_has(command(&project, &["/undo"]), "Wreck it.");
    assert_eq!(picture(&project), before);
    assert_has(command(&project, &["/undo"]), "Nothing to undo");
    command(&project, &["/redo"]);
    assert_eq!(picture(&project), after);
    assert_has(command(&project, &["/redo"]), "Nothing to redo");
    assert_eq!(git_files(), git_before);
}

#[test]
fn random_changes_go_back_and_forth() {
    const NAMES: [&str; 6] = ["a", "b", "a/b", "a/b/c", "b/a", "a.b"];
    const STEPS: [&str; 5] = [
        "rm -rf @; echo $RANDOM > @",
        "rm -rf @; mkdir -p @ && echo $RANDOM > @/c",
        "rm -rf @; ln -s nowhere @",
        "test -f @ && echo more >> @ && chmod 700 @",
        "rm -rf @",
    ];
    let mut seed = 7_u64;
    let mut pick = |count: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % count
    };
    let project = Project::new();
    project.git_init();
    for round in 0..12 {
        let steps: Vec<_> = (0..4).map(|_| STEPS[pick(5)].replace('@', NAMES[pick(6)])).collect();
        let script =
            format!("{}; echo {round} > round; find a b -type d -empty -delete; true", steps.join("; "));
        let before = picture(&project);
        work(&project, &["Go."], [bash(&script)]);
        let after = picture(&project);
        command(&project, &["/undo"]);
        assert_eq!(picture(&project), before, "{script}");
        command(&project, &["/redo"]);
        assert_eq!(picture(&project), after, "{script}");
    }
}

#[test]
fn outside_a_repository_the_file_tools_are_covered_and_it_says_so() {
    let project = Project::new();
    project.write("a", "old\r\n");
    let calls = [read_file("a"), write_file("a", "new\n"), write_file("x/y/z", "z"), bash("touch by-shell")];
    work(&project, &["Go."], calls);
    assert_has(command(&project, &["/diff"]), "--- /dev/null\n+++ b/x/y/z\n@@ -0,0 +1 @@\n+z");
    assert_has(command(&project, &["/undo"]), "not those of shell commands");
    assert_eq!(project.read("a"), "old\r\n");
    assert!(!project.exists("x") && project.exists("by-shell"));
    let rewound = project.run(&Server::new([]), &["-c", "/rewind", "files"]).exits(0).stdout;
    assert_has(rewound, "not those of shell commands");
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_left_alone() {
    let project = Project::new();
    project.write("a", "old").sh(r"echo old > $'\xff'");
    work(project.git_init(), &["Go."], [bash(r"echo new | tee a $'\xff' $'\xfe'")]);
    command(&project, &["/undo"]);
    assert_eq!(project.sh(r"cat a $'\xff' $'\xfe'"), "oldnew\nnew\n");
}

#[test]
fn tools_and_shell_mix_and_ignored_files_are_safe() {
    let project = Project::new();
    project.write(".gitignore", "local*\n").write("a", "a").write("b", "b").git_init();
    project.write("local-edited", "old").write("local-kept", "kept").write("local/kept", "kept");
    let before = picture(&project);
    let calls = [
        read_file("a").call("read_file", json!({ "path": "local-edited" })),
        write_file("a", "by tool"),
        bash("echo shell | tee a b made brief > .gitignore"),
        read_file("b")
            .call("read_file", json!({ "path": "made" }))
            .call("read_file", json!({ "path": "brief" })),
        write_file("b", "b"),
        write_file("made", "by tool"),
        write_file("brief", "by tool"),
        write_file("local-edited", "new"),
        write_file("../outside", "new"),
        bash("rm brief"),
    ];
    work(&project, &["Go."], calls);
    assert_eq!(project.read("local-edited"), "new");
    command(&project, &["/undo"]);
    assert_eq!(picture(&project), before);
    assert!(!project.exists("../outside"));
}

#[test]
fn the_users_later_changes_stay() {
    let project = Project::new();
    project.write("a", "old").write("b", "old").write("c", "old").git_init();
    work(&project, &["First."], [bash("echo first > first")]);
    work(&project, &["Second."], [bash("echo agent | tee a c new")]);
    project.write("a", "user").write("b", "user").write("new", "user");
    for _ in 0..2 {
        assert_has(project.moonlet(&["/undo"]).run().exits(1).stderr, "a: conflict");
        assert_eq!(["a", "b", "c", "new"].map(|name| project.read(name)), ["user", "user", "old", "user"]);
        assert!(project.exists("first"));
    }
    command(&project, &["/undo", "skip"]);
    command(&project, &["/undo"]);
    project.write("first", "user");
    project.moonlet(&["/redo"]).run().exits(1);
    assert_eq!(project.read("first"), "user");
}

#[test]
fn a_command_that_only_looks_harmless_is_covered() {
    for line in [
        "echo x >a",
        "echo $(rm a)",
        "cat b | tee a",
        "ls\nrm a",
        "sort -o a b",
        "find a -delete",
        "((1)); rm a",
    ] {
        let project = Project::new();
        work(project.write("a", "old").write("b", "new").git_init(), &["Go."], [bash(line)]);
        assert_has(command(&project, &["/undo"]), "to: a");
        assert_eq!(project.read("a"), "old", "{line}");
    }
}

#[test]
fn redo_follows_undo_and_a_new_run_ends_it() {
    let project = Project::new();
    work(&project, &["Go."], [write_file("abandoned", "x")]);
    command(&project, &["/undo"]);
    work(&project, &["Go."], [write_file("a", "x")]);
    work(&project, &["Go."], [write_file("b", "x")]);
    for (step, name) in [("/undo", "b"), ("/undo", "a"), ("/redo", "a"), ("/redo", "b")] {
        assert_has(command(&project, &[step]), &format!("to: {name}\n"));
    }
    assert!(!project.exists("abandoned"));
}

#[test]
fn a_damaged_snapshot_store_mends_itself() {
    for damage in ["echo x > index", "rm -rf objects/*"] {
        let project = Project::new();
        work(project.write("a", "old").git_init(), &["Go."], [bash("touch b")]);
        project.sh(&format!("cd {}/undo/*/git && {damage}", project.state_dir.display()));
        work(&project, &["Go."], [bash("rm a")]);
        command(&project, &["/undo"]);
        assert_eq!(project.read("a"), "old");
    }
}

#[test]
fn nothing_is_written_through_a_folder_that_became_a_link() {
    let project = Project::new();
    project.write("folder/a", "old").write("folder/b", "").git_init();
    work(&project, &["Go."], [bash("rm folder/a")]);
    project.sh("mv folder ../elsewhere; ln -s ../elsewhere folder");
    assert_has(project.moonlet(&["/undo"]).run().exits(1).stderr, "now a link");
    assert!(!project.exists("../elsewhere/a"));
}

#[test]
fn a_missing_or_damaged_backup_is_an_error_and_no_deletion() {
    for (damage, message) in [
        ("rm $(ls | grep -v record)", "backup is missing"),
        ("for f in $(ls | grep -v record); do echo x > $f; done", "backup is missing"),
        ("echo '{' > record.json", "damaged"),
        ("echo '{\"version\": 2, \"changes\": []}' > record.json", "newer moonlet"),
    ] {
        let project = Project::new();
        work(project.write("a", "old"), &["Go."], [read_file("a"), write_file("a", "new")]);
        project.sh(&format!("cd {}; {damage}", records(&project)[0].parent().unwrap().display()));
        assert_has(project.moonlet(&["/undo"]).run().exits(1).stderr, message);
        assert_eq!(project.read("a"), "new");
    }
}

#[test]
fn a_large_file_is_never_copied_or_deleted() {
    let project = Project::new();
    project.write("a", "old").git_init();
    std::fs::File::create(project.path("data")).unwrap().set_len(1 << 30).unwrap();
    work(&project, &["Go."], [bash("echo new > a; echo small > data")]);
    assert!(stored(&project).iter().map(|file| file.metadata().unwrap().len()).sum::<u64>() < 100_000);
    assert_has(command(&project, &["/undo"]), "over 16 MiB: data");
    assert_eq!((project.read("a"), project.read("data")), ("old".into(), "small\n".into()));
}

#[test]
fn a_run_that_changes_nothing_leaves_nothing() {
    let project = Project::new();
    project.write("a", "old").git_init();
    work(&project, &["Look."], [read_file("a"), bash("echo hello"), bash("git status | head -n 1 2>&1")]);
    assert!(stored(&project).is_empty());
    work(&project, &["Change."], [bash("echo new > a")]);
    work(&project, &["Pretend."], [bash("touch a")]);
    assert_has(command(&project, &["/undo"]), "Change.");

    work(&project, &["--no-session", "Again."], [bash("echo new > a")]);
    assert_eq!(records(&project).len(), 1);
}

#[test]
fn old_and_surplus_checkpoints_go() {
    let project = Project::new();
    project.user_script(
        "many.lua",
        r#"moonlet.command({ name = "many", run = function(_, agent)
          for _ = 1, 53 do agent:run("Go.") end
        end })"#,
    );
    let server = Server::with(|request| match request.index % 2 {
        0 => write_file(&format!("file{}", request.index), "x"),
        _ => say("Done."),
    });
    project.run(&server, &["--yolo", "/many"]).exits(0);
    assert_eq!(records(&project).len(), 50);
    project.sh(&format!("touch -t 200001010000 {}/undo/*/runs/*", project.state_dir.display()));
    work(&project, &["Go."], [write_file("last", "x")]);
    assert_eq!(records(&project).len(), 1);
}

#[test]
fn a_stopped_or_killed_run_can_be_undone() {
    for signal in [SIGINT, SIGKILL] {
        let project = Project::new();
        project.write("a", "old").write("b", "old").git_init();
        let server = Server::new([write_file("c", "new"), bash("echo new > a"), say("Well").stall()]);
        let running = project.moonlet(&["--yolo", "Go."]).server(&server).spawn();
        server.wait_for(3);
        assert_has(project.moonlet(&["/undo"]).run().exits(1).stderr, "still under way");
        running.signal(signal);
        running.wait();
        wait_until("the end is stamped", || stored(&project).iter().any(|file| file.ends_with("ended")));
        // File times are coarse.
        std::thread::sleep(std::time::Duration::from_millis(50));
        project.write("b", "user").write("d", "user");
        project.moonlet(&["/undo"]).run();
        assert_eq!(["a", "b", "d"].map(|name| project.read(name)), ["old", "user", "user"]);
        assert!(!project.exists("c"));
    }
}

#[test]
fn a_subagents_changes_belong_to_its_parents_run() {
    let project = Project::new();
    project.git_init().user_script(
        "inner.lua",
        r#"moonlet.tool({ name = "inner", description = "Delegate.", readonly = true, run = function(_, call)
          return moonlet.agent({ parent = call.agent }):run("Help.")
        end })"#,
    );
    work(
        &project,
        &["Go."],
        [call("inner", json!({})), bash("touch a"), say("Helped."), write_file("b", "b")],
    );
    assert_has(command(&project, &["/undo"]), "to: a, b");
}

#[test]
fn the_model_is_told_once_even_after_a_restart() {
    let project = Project::new();
    let (first, _) = work(&project, &["Go."], [write_file("made.txt", "x")]);
    command(&project, &["/undo"]);
    let (second, _) = work(&project, &["-c", "And now?"], []);
    assert!(second.last().extends(&first.last()));
    let (third, _) = work(&project, &["-c", "And now?"], []);
    assert_eq!(third.last().text().matches("The user undid").count(), 1);
    assert_has(second.last().texts("user").join("\n"), "to: made.txt");
}
