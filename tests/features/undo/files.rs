//! Taking changes to files back and forth.

use super::*;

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
fn a_name_that_is_not_utf8_is_covered() {
    let project = Project::new();
    project.write("a", "old").sh(r"echo old > $'\xff'");
    work(project.git_init(), &["Go."], [bash(r"echo new | tee a $'\xff' $'\xfe'")]);
    command(&project, &["/undo"]);
    assert_eq!(project.sh(r"test ! -e $'\xfe' && cat a $'\xff'"), "oldold\n");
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
    assert_has(command(&project, &["/undo"]), "over 64 MiB: data");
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

#[test]
fn one_file_or_folder_can_be_taken_back() {
    let project = Project::new();
    project.write("a", "old").write("my b", "old").write("list", "old").git_init();
    work(&project, &["Go."], [bash("mkdir -p d/e f; echo new | tee a 'my b' list d/e/c f/g f/h")]);
    let after = picture(&project);
    assert_has(command(&project, &["/undo", "d/e/c"]), "to: d/e/c\n");
    assert!(!project.exists("d") && project.read("a") == "new\n");
    assert_has(project.moonlet(&["/undo", "nothing"]).run().exits(2).stderr, "has no change to nothing");
    assert_has(command(&project, &["/undo", "list"]), "partly undone");
    command(&project, &["/redo"]);
    assert_eq!(picture(&project), after);

    for path in ["'my b'", "./list", "f/", "@d", project.path("a").to_str().unwrap()] {
        assert_has(command(&project, &["/undo", path]), "Undid");
    }
    assert_eq!(project.git(&["status", "--short"]), "");
    assert_has(command(&project, &["/undo"]), "Nothing to undo");
}

#[test]
fn the_runs_are_listed_and_a_sessions_changes_add_up() {
    let project = Project::new();
    project.write("a", "one\n").git_init();
    assert_has(command(&project, &["/undo", "list"]), "No run has changed files");
    work(&project, &["Elsewhere."], [bash("touch other")]);
    work(&project, &["First."], [bash("echo two > a; touch brief")]);
    work(&project, &["-c", "Second."], [bash("echo three > a; rm brief; echo b > b")]);
    work(&project, &["-c", "Third."], [bash("touch undone")]);
    command(&project, &["/undo"]);

    let listed = command(&project, &["/undo", "list"]);
    let ends = ["undone         1 file     Third.", "3 files    Second.", "2 files    First.", "Elsewhere."];
    assert!(
        listed.lines().count() == 4 && listed.lines().zip(ends).all(|(row, end)| row.ends_with(end)),
        "{listed}"
    );
    assert_eq!(command(&project, &["-c", "/undo", "list"]).lines().count(), 3);

    assert_has(command(&project, &["/diff"]), "-two\n+three");
    for words in [&["/diff", "all"][..], &["-c", "/diff", "all"]] {
        let diff = command(&project, words);
        let expected =
            "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-one\n+three\n--- /dev/null\n+++ b/b\n@@ -0,0 +1 @@\n+b\n";
        assert_eq!(diff.split_once('\n').unwrap().1, expected);
    }
}

#[test]
fn what_hooks_and_layers_do_after_a_call_is_the_runs() {
    let project = Project::new();
    let hook = |command: &str| json!([{"hooks": [{"type": "command", "command": command}]}]);
    project.write("b", "old").git_init().user_config(json!({
        "hooks": {"PostToolUse": hook("echo hook >> a"), "Stop": hook("echo stop | tee -a a b")}
    }));
    project.user_script(
        "format.lua",
        r#"moonlet.on("tool", function(call, proceed)
          local result = proceed(call)
          moonlet.fs.write("a", "layer\n", { append = true })
          return result
        end)"#,
    );
    work(&project, &["Go."], [write_file("a", "tool\n")]);
    assert_eq!(project.read("a"), "tool\nhook\nlayer\nstop\n");
    command(&project, &["/undo"]);
    assert_eq!(project.git(&["status", "--short"]), "");
}

#[test]
fn only_a_hard_link_that_was_there_before_is_written_through() {
    let project = Project::new();
    project.write("a", "a").write("b", "b").write("c", "c").write("../outside", "outside");
    project.git_init().sh("ln c ../same");
    work(&project, &["Go."], [bash("ln -f ../outside a; rm b; ln a b; printf new > c")]);
    command(&project, &["/undo"]);
    assert_eq!(project.sh("cat a b c ../outside ../same"), "abcoutsidec");
    command(&project, &["/redo"]);
    assert_eq!(project.sh("cat a b c ../outside ../same"), "outsideoutsidenewoutsidenew");
}

#[test]
fn what_goes_to_an_ignored_name_and_back_is_still_covered() {
    let project = Project::new();
    project.write(".gitignore", "*.bak").write("a", "old").write("src/b", "old").git_init();
    let before = picture(&project);
    let lines = ["mv a a.bak; mv src src.bak", "mv a.bak a; mv src.bak src", "echo new | tee a src/b src/c"];
    work(&project, &["Go."], lines.map(bash));
    command(&project, &["/undo"]);
    assert_eq!(picture(&project), before);
}

#[test]
fn a_folder_that_stays_for_its_ignored_files_is_named() {
    let project = Project::new();
    project.write(".gitignore", ".env").write("src/a", "old").write("src/.env", "KEY=1").git_init();
    work(&project, &["Go."], [bash("mv src lib")]);
    assert_has(command(&project, &["/undo"]), "other files are in them: lib\n");
    assert_eq!(project.sh("cat src/a lib/.env"), "oldKEY=1");
}
