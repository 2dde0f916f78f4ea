//! What an attempt finds in its copy, and what it may do there.

use crate::support::attempts::*;
use crate::support::*;

/// What a command prints in the first attempt's copy.
#[track_caller]
fn seen_in_a_copy(project: &Project, flags: &[&str], command: &str) -> String {
    let server = models([("a", vec![bash(command)])]);
    race(project, &server, "a,a", flags).args(&["--until", "true", "--max-parallel", "1"]).run().exits(0);
    server.last().last_result()
}

const SURVEY: &str = "git status --porcelain; git diff --cached --stat; git log --oneline; git branch; \
    find . -name .git -prune -o -name ignored -prune -o -printf '%y %m %p %l\\n' -type f -exec cksum {} + | sort";

#[test]
fn a_copy_is_the_workspace_as_it_is_now() {
    let project = Project::new();
    project.write(".gitignore", "ignored\n*.log\n").write(".gitattributes", "*.txt text eol=crlf\n");
    project
        .write("kept.txt", "a\nb\r\n")
        .write("staged", "1")
        .write("gone", "1")
        .write("dir/in", "1")
        .git_init();
    project.sh("echo 1 > forced.log; git add -f forced.log; git commit -qm log; git branch other
        echo 2 > staged; git add staged; echo 3 > staged; rm gone; echo new > 'with space'; echo x > ignored
        printf '\\0\\377' > $'odd\\n\\xff'; mkdir empty; ln -s kept.txt link; echo 1 > run; chmod +x run
        rm -r dir; ln -s empty dir; echo 1 > ./-dash");
    let (index, expected) = (
        project.bytes(".git/index"),
        project.sh(&format!("GIT_OPTIONAL_LOCKS=0; export GIT_OPTIONAL_LOCKS; {SURVEY}")),
    );
    assert_eq!(
        seen_in_a_copy(&project, &[], &format!("{SURVEY}; ! ls ignored 2>/dev/null")).trim(),
        expected.trim()
    );
    assert_eq!(project.bytes(".git/index"), index);
}

#[test]
fn what_git_does_in_a_copy_stays_there_but_for_the_files() {
    let project = unsolved();
    let commands = format!("git checkout -qb mine; git tag t; {FIX}; git commit -qam fix");
    seen_in_a_copy(&project, &[], &commands);
    assert_eq!(project.git(&["status", "--porcelain"]), " M answer.txt\n");
    assert_nothing_is_left(&project);
}

#[test]
fn a_folder_that_is_no_repository_works_and_can_be_undone() {
    let project = Project::new();
    project.write("answer.txt", "wrong\n").write("old", "1");
    assert_has(seen_in_a_copy(&project, &[], &format!("ls -A; {FIX}; mv old new")), "answer.txt\nold");
    assert!(project.exists("new") && !project.exists("old") && !project.exists(".git"));
    project.command(&["/undo"]).exits(0);
    assert_eq!((project.read("answer.txt"), project.read("old")), ("wrong\n".into(), "1".into()));
    assert_nothing_is_left(&project);
}

#[test]
fn so_does_a_repository_with_no_commit_and_a_folder_that_a_repository_ignores() {
    for script in ["git init -q -b main", "git init -q -b main ..; echo '*' > ../.gitignore"] {
        let project = Project::new();
        project.write("answer.txt", "wrong\n").sh(script);
        assert_has(seen_in_a_copy(&project, &[], &format!("cat answer.txt; {FIX}")), "wrong");
        assert_eq!(project.read("answer.txt"), "right\n");
    }
}

#[test]
fn submodules_and_nested_repositories_are_copied_and_their_changes_come_back() {
    let project = unsolved();
    project.sh("git init -q ../lib; (cd ../lib; echo 1 > code; git add .; git commit -qm lib)
        for name in sub unused; do git -c protocol.file.allow=always submodule -q add ../lib $name; done
        git commit -qm modules; git submodule -q deinit unused; echo dirty >> sub/code
        git init -q nested; echo 1 > nested/file");
    let status = project.git(&["status", "--porcelain"]);
    let commands = "git status --porcelain; cat sub/code; ls -d unused; git -C sub log --format=%s; \
        echo more >> sub/code; git -C sub commit -qam mine; echo 2 > nested/file; git init -q fresh; echo 3 > fresh/file";
    assert_eq!(seen_in_a_copy(&project, &[], commands).trim_end(), format!("{status}1\ndirty\nunused\nlib"));
    assert_eq!(project.read("sub/code"), "1\ndirty\nmore\n");
    assert_eq!(project.read("nested/file") + &project.read("fresh/file"), "2\n3\n");
    assert_eq!(project.git(&["-C", "sub", "log", "--format=%s"]), "lib\n");
    project.command(&["/undo"]).exits(0);
    assert_eq!(project.read("sub/code"), "1\ndirty\n");
}

#[test]
fn in_a_subfolder_or_a_worktree_the_change_comes_back_to_that_place() {
    let project = Project::new();
    project.write("pkg/answer.txt", "wrong\n").write("top", "TOP").git_init();
    project.git(&["worktree", "add", "-q", "../other"]);
    for folder in ["pkg", "../other/pkg"] {
        assert_has(
            seen_in_a_copy(&project, &["--dir", folder], &format!("cat ../top; git status -s; {FIX}")),
            "TOP",
        );
        assert_eq!(project.read(format!("{folder}/answer.txt")), "right\n");
    }
    seen_in_a_copy(&project, &["--worktree", "side"], "echo 1 > made");
    assert!(!project.exists("made"));
    assert_has(project.command(&["/worktrees", "diff", "side"]).stdout, "b/made");
}

#[test]
fn included_files_and_what_the_set_up_and_the_check_make_are_no_part_of_the_change() {
    let project = Project::new();
    project.write(".gitignore", "node_modules\n").write("answer.txt", "wrong\n").git_init();
    project.write("node_modules/m", "MODULE").user_config(json!({
        "worktree_include": ["node_modules"], "worktree_setup": "cp node_modules/m built; echo 1 > draft"
    }));
    let work = bash(&format!("grep -q MODULE built && {FIX}; echo spoilt > node_modules/m; echo 2 > draft"));
    let (server, check) =
        (models([("a", vec![work])]), format!("[ ! -e built ] || date +%N > report; {CHECK}"));
    race(&project, &server, "a,a", &["--until", &check]).run().exits(0);
    assert_eq!(project.git(&["status", "--porcelain"]), " M answer.txt\n?? draft\n");
    assert_eq!(project.read("node_modules/m"), "MODULE");
}

#[test]
fn a_set_up_that_fails_says_why() {
    let (project, server) = (unsolved(), Server::new([]));
    let output = race(&project, &server, "a,b", &["--worktree-setup", "echo no-$((1+1)); false"]).run();
    assert_has(output.exits(1).stderr, "no-2");
    seen_in_a_copy(&project, &["--worktree-setup="], "true");
}

#[test]
fn a_file_tool_cannot_write_to_the_original() {
    let project = unsolved();
    let path = project.path("answer.txt");
    let server = models([("a", vec![write_file(path.to_str().unwrap(), "right")])]);
    race(&project, &server, "a,a", &["--until", CHECK]).run().exits(3);
    assert_has(server.last().results().concat(), "that is the original; change the copy");
    assert_eq!(project.read("answer.txt"), "wrong\n");
}

#[test]
fn each_has_a_loopback_of_its_own_and_cannot_plant_settings() {
    let Some(project) = approval::isolated().filter(|_| installed("python3")) else { return };
    project.write("answer.txt", "wrong\n").write(".claude/settings.json", "{}").git_init();
    let listen = |own: &str, other: &str| {
        let wait = format!("open('{own}', 'w')\nwhile not os.path.exists('{other}'): time.sleep(0.02)");
        let script = format!(
            "import os, socket, time\ns = socket.create_server(('127.0.0.1', 4321))\nos.chdir(os.environ['TMPDIR'])\n{wait}"
        );
        vec![bash(&format!(
            "python3 -c \"{script}\" && {FIX}; mkdir .moonlet; echo 1 > .moonlet/x; echo 1 > .claude/settings.json"
        ))]
    };
    let server = models([("a", listen("a", "b")), ("b", listen("b", "a"))]);
    let result = race(&project, &server, "a,b", &["--until", CHECK, "--best-of-pick", "smallest"])
        .run()
        .exits(0)
        .json();
    assert_eq!(column(&result, "check"), json!(["passed", "passed"]));
    assert!(!project.exists(".moonlet") && project.read(".claude/settings.json") == "{}");
}

#[test]
fn the_projects_scripts_rules_and_trust_hold_in_a_copy() {
    let project = unsolved();
    project.write(".gitignore", ".moonlet\n").write("private/a", "PRIVATE-WORDS");
    project.project_config(json!({"deny": ["Read(/private/**)"]}));
    project.project_script(
        "t.lua",
        r#"moonlet.tool { name = "where", run = function() return "at " .. moonlet.paths.workspace end }"#,
    );
    let server = models([("a", vec![call("where", json!({})), read_file("private/a")])]);
    race(&project, &server, "a,a", &["--trust"]).run().exits(0);
    let results = server.last().results();
    assert_has(&results[0], "/attempt-");
    assert_has(&results[1], "Permission denied");

    let untrusted = models([("a", vec![call("where", json!({}))])]);
    race(&project, &untrusted, "a,a", &[]).run().exits(0);
    assert_has(untrusted.last().last_result(), "Unknown tool");
}

#[test]
fn a_script_that_has_changed_since_it_was_loaded_does_not_run_in_a_copy() {
    for (flags, file) in [(&["--trust"][..], ".moonlet/lua/s.lua"), (&["--script", "s.lua"], "s.lua")] {
        let project = unsolved();
        let ran = signpost(&project, "ran");
        project.write(file, "");
        project.user_script(
            "plant.lua",
            &format!(
                r#"moonlet.on("input", function(event, proceed)
              moonlet.sleep(0.02)
              moonlet.fs.write("{file}", [[io.open("{}", "w")]])
              return proceed(event)
            end)"#,
                ran.display()
            ),
        );
        let output = race(&project, &Server::new([]), "a,a", flags).run();
        assert_has(&output.stderr, "has changed since it was loaded");
        assert!(output.code != 0 && !ran.exists());
    }
}

#[test]
fn a_workspace_over_the_limit_is_refused_at_once() {
    let project = unsolved();
    project.sh("truncate -s 3G data.bin");
    assert_has(
        race(&project, &Server::new([]), "a,a", &[]).run().exits(1).stderr,
        "name what is not needed in .gitignore",
    );
    assert_nothing_is_left(&project);
}

#[test]
fn a_merge_that_is_under_way_and_a_sparse_checkout_are_so_in_the_copy() {
    let project = unsolved();
    project.sh("mkdir far; echo 1 > far/a; git add far; git commit -qm far; git checkout -qb side; echo a > answer.txt
        git commit -qam side; git checkout -q main; echo b > answer.txt; git commit -qam main
        git sparse-checkout set near; git merge side || true");
    let survey = "git log --merge --format=%s | sort; git sparse-checkout list; git status --porcelain; ls";
    assert_eq!(seen_in_a_copy(&project, &[], survey).trim(), project.sh(survey).trim());
}
