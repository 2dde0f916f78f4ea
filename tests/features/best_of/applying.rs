//! Bringing the winner's change and its conversation into the real workspace.

use crate::support::attempts::*;
use crate::support::*;

const TREE: &str =
    "find . -name .git -prune -o ! -type d -printf '%y %m %p %l\\n' -type f -exec cksum {} + | sort";

/// Has the attempts run `theirs`, while the user runs `users` in the real workspace.
fn meanwhile(project: &Project, theirs: &str, users: &str) -> Output {
    let go = signpost(project, "go");
    let server = models([("a", vec![after(go.clone(), bash(theirs))])]);
    let running = race(project, &server, "a,a", &["--until", "true"]).spawn();
    server.wait_for(1);
    project.sh(&format!("{users}; touch {}", go.display()));
    running.wait()
}

#[test]
fn any_change_arrives_byte_for_byte_and_undo_takes_it_back() {
    const STEPS: [&str; 9] = [
        "rm -rf $1; printf 'a\\r\\n\\0\\377%s' $2 > $1",
        "rm -rf $1; echo $2 > $1",
        "[ -f $1 -a ! -L $1 ] && echo $2 >> $1",
        "[ -f $1 -a ! -L $1 ] && chmod +x $1",
        "rm -rf $1",
        "rm -rf $1; ln -s nowhere$2 $1",
        "rm -rf $1; mkdir -p $1/deep; echo $2 > $1/deep/f; : > $1/g",
        "rm -rf $1; mv a $1",
        "rm -rf $1; ln -s b $1",
    ];
    let mut seed = 19u64;
    let mut script = || {
        let lines = (0..10).map(|_| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let (step, name) = (
                STEPS[(seed >> 33) as usize % STEPS.len()],
                ["a", "b", "c", "d", "é"][(seed >> 50) as usize % 5],
            );
            format!("set -- {name} {}; {step}\n", seed >> 60)
        });
        format!("{{ {} true; }} 2>/dev/null", String::from_iter(lines))
    };
    for _ in 0..5 {
        let (project, committed, dirty, change) = (Project::new(), script(), script(), script());
        project.write(".gitattributes", "* text=auto eol=crlf\n").sh(&committed);
        project.git_init().sh(&dirty);
        let (before, server) = (project.sh(TREE), models([("a", vec![bash(&format!("{change}; {TREE}"))])]));
        race(&project, &server, "a,a", &["--until", "true", "--max-parallel", "1"]).run().exits(0);
        assert_eq!(project.sh(TREE).trim(), server.last().last_result().trim(), "{change}");
        let undo = project.command(&["/undo"]);
        assert_eq!(project.sh(TREE), before, "{dirty}\n{change}\n{undo}");
    }
}

#[test]
fn what_the_user_changes_meanwhile_is_merged_and_outlasts_an_undo() {
    let project = Project::new();
    project.sh("seq 20 > list; chmod 600 list");
    project.git_init();
    meanwhile(&project, "sed -i 1s/.*/theirs/ list", "sed -i 20s/.*/mine/ list; echo 1 > own").exits(0);
    assert_eq!(project.sh("sed -n '1p;20p' list; stat -c %a list"), "theirs\nmine\n600\n");
    project.command(&["/undo"]).exits(0);
    assert_eq!(project.sh("sed -n '1p;20p' list; cat own"), "1\nmine\n1\n");
}

#[test]
fn after_a_conflict_the_users_files_are_as_they_were_and_the_change_is_kept() {
    for (theirs, users) in [
        (FIX, "echo mine > answer.txt"),
        (FIX, "rm answer.txt"),
        ("rm answer.txt", "echo mine >> answer.txt"),
        ("echo 1 > new", "echo mine > new"),
        ("mkdir d; echo 1 > d/new", "mkdir ../outside; ln -s ../outside d"),
    ] {
        let project = unsolved();
        let output =
            meanwhile(&project, &format!("{theirs}; echo 1 > other"), &format!("{users}; {TREE} > ../tree"))
                .exits(3);
        assert_eq!(project.sh(TREE), project.read("../tree"), "{users}");
        assert!(!project.exists("../outside/new"));
        assert_has(&output.stderr, "conflicts with what has changed since");
        let patch = output.stderr.split("Its change is in ").nth(1).unwrap().lines().next().unwrap();
        assert_eq!(project.sh(&format!("git stash -qu; git apply {patch}; cat other")), "1\n");
    }
}

#[test]
fn a_check_that_reaches_the_original_is_caught_in_the_real_workspace() {
    let project = Project::new();
    // As an editable install does, this finds the code in the user's checkout wherever it runs.
    project.write("../installed", project.dir.to_str().unwrap());
    let check =
        format!("grep -q works $(cat {})/code && test -e feature", project.root.join("installed").display());
    project.write("code", "works\n").git_init();
    let server = models([
        ("breaks", vec![bash("echo broken > code; touch feature")]),
        ("good", vec![bash("touch feature")]),
    ]);
    let output =
        race(&project, &server, "breaks,good", &["--until", &check, "--max-parallel", "1"]).run().exits(0);
    assert_eq!(column(&output.json(), "status"), json!(["rejected", "won"]));
    assert_has(&output.stderr, "passed in its copy, but fails in the workspace");
    assert_eq!(project.git(&["status", "--porcelain"]), "?? feature\n");
    assert_eq!(output.json()["changes"], json!([{"path": "feature", "added": 0, "removed": 0}]));

    project.command(&["/undo"]).exits(0);
    race(&project, &server, "breaks,breaks", &["--until", &check]).run().exits(3);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_check_that_only_sees_the_original_gets_a_hint_and_one_that_names_it_is_pointed_at_the_copy() {
    let (project, server) = (unsolved(), models([("a", vec![bash(FIX)])]));
    project.link(project.dir.clone(), "../link");
    let through_link = format!("cd -P {}; {CHECK}", project.root.join("link").display());
    for (check, has_hint) in [
        (through_link.clone(), true),
        (format!("echo $_MOONLET_COPY | cksum; {through_link} || ls $PWD/none"), true),
        ("basename $PWD | tr 12 xy; false".into(), false),
    ] {
        let stderr = race(&project, &server, "a,a", &["--until", &check]).run().exits(3).stderr;
        assert_eq!(stderr.contains("editable install"), has_hint, "{check}");
    }
    race(&project, &server, "a,a", &["--until", &format!("cd {} && {CHECK}", project.dir.display())])
        .run()
        .exits(0);
}

#[test]
fn the_conversation_goes_into_the_attempts_and_on_from_the_winner() {
    let project = unsolved();
    let first = Server::new([read_file("answer.txt"), say("EARLIER-ANSWER")]);
    project.run(&first, &["EARLIER-QUESTION"]).exits(0);
    let server = Server::with(|request| match request.results().len() {
        1 => think("Hm.")
            .call("edit_file", json!({"path": "answer.txt", "old_string": "wrong", "new_string": "right"})),
        2 => bash("pwd"),
        _ => say("WINNING-ANSWER"),
    });
    project.run(&server, &["-c", "--yolo", "--until", CHECK, "/best-of", "2", "THE-TASK"]).exits(0);
    assert_has(server.last().text(), "EARLIER-ANSWER");

    let edit =
        call("edit_file", json!({"path": "answer.txt", "old_string": "right", "new_string": "better"}));
    let later = Server::new([edit, say("Done.")]);
    project.run(&later, &["-c", "--yolo", "LATER"]).exits(0);
    let request = later.request(0);
    assert_eq!(request.texts("user"), ["EARLIER-QUESTION", "THE-TASK", "LATER"]);
    assert_eq!(request.results()[2].trim(), project.dir.to_str().unwrap());
    assert_has(request.text(), "WINNING-ANSWER");
    assert_eq!(project.read("answer.txt"), "better\n");
    project.command(&["/inspect"]).exits(0);
    project.command(&["-c", "/rewind", "2"]).exits(0);
    assert_eq!(project.read("answer.txt"), "wrong\n");
}

#[test]
fn the_model_hears_of_an_undo_and_every_protocol_takes_the_history() {
    for api in Api::ALL {
        let (project, server) = (unsolved(), models([("a", vec![think("Hm.").bash(FIX)]), ("mock", vec![])]));
        race(&project, &server, "a,a", &["--until", CHECK, "--api", api.name()]).run().exits(0);
        project.command(&["-c", "/undo"]).exits(0);
        project.run(&server, &["-c", "--api", api.name(), "Next."]).exits(0);
        assert_has(server.last().text(), "The user undid");
    }
}

#[test]
fn a_schema_a_goal_with_no_prompt_and_no_session_all_work() {
    let (project, server) =
        (unsolved(), Server::with(|r| say(if r.text().contains("enum") { "7" } else { "no" })));
    project.write("../schema.json", r#"{"enum": [7]}"#);
    assert_eq!(
        project.run(&server, &["--best-of", "2", "--schema", "../schema.json", "Hi."]).exits(0).stdout,
        "7\n"
    );

    let (project, server) = (unsolved(), models([("mock", vec![bash(FIX)])]));
    project.run(&server, &["--best-of", "2", "--yolo", "--no-session", "--until", CHECK]).exits(0);
    assert_eq!(project.read("answer.txt"), "right\n");
    assert!(project.sessions().is_empty());
    assert_eq!(project.files("../tmp"), Vec::<std::path::PathBuf>::new());
}

#[test]
fn an_ignored_file_comes_back_if_it_was_written_added_or_moved_on_purpose() {
    let project = Project::new();
    project.write(".gitignore", "*.min\ndist\n").write("lib/x.min", "1").git_init();
    project.sh("git add -f lib; git commit -qm lib; echo mine >> lib/x.min");
    let commands = bash("mv lib vendor; echo 1 | tee added.min dist/built; git add -f added.min");
    race(&project, &models([("a", vec![write_file("dist/report", "1"), commands])]), "a,a", &[])
        .run()
        .exits(0);
    assert_eq!(project.sh("cat vendor/x.min; ls *.min dist/*"), "1mine\nadded.min\ndist/report\n");
}

#[test]
fn one_that_leaves_the_users_work_in_the_stash_is_not_applied() {
    let project = unsolved();
    project.write("answer.txt", "mine\n");
    let server = models([
        ("a", vec![bash("git stash -q; touch a")]),
        ("b", vec![bash("git stash -q; git stash pop; touch b")]),
    ]);
    let result =
        race(&project, &server, "a,b", &["--until", "true", "--max-parallel", "1"]).run().exits(0).json();
    assert_eq!(column(&result, "status"), json!(["rejected", "won"]));
    assert_eq!(project.read("answer.txt"), "mine\n");
}

#[test]
fn python_never_runs_the_code_of_an_attempt_that_was_taken_back() {
    if !installed("python3") {
        return;
    }
    let project = Project::new();
    project.write(".gitignore", "real\n").write("real", "").write("m.py", "f = 2 - 3\n").git_init();
    let server = models([("a", vec![bash("sed -i s/-/*/ m.py")]), ("b", vec![bash("sed -i s/-/+/ m.py")])]);
    let flags =
        ["--until", "! test -e real || python3 -c 'import m; assert m.f == 5'", "--best-of-pick", "smallest"];
    assert_eq!(
        column(&race(&project, &server, "a,b", &flags).run().exits(0).json(), "status"),
        json!(["rejected", "won"])
    );
}
