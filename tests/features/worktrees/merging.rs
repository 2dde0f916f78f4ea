//! /worktrees: list, diff, merge and remove.

use super::*;
use crate::support::attempts::{FIX, unsolved};

fn worktrees(project: &Project, line: &str) -> Output {
    project.moonlet(&["/worktrees"]).args(&Vec::from_iter(line.split_whitespace())).run()
}

#[test]
fn committed_and_uncommitted_work_is_listed_shown_merged_and_then_removed() {
    let project = unsolved();
    run_in(&project, "w", &format!("{FIX}; git commit -qam fix; echo new > ':(odd) [name]'; echo 1 > name"));
    project.sh("echo 1 > later; git add later; git commit -qm later; echo dirty > later");
    assert_has(worktrees(&project, "").stdout, "w: 1 unmerged commit and 2 uncommitted files");
    let diff = worktrees(&project, "diff w").exits(0).stdout;
    assert!(diff.contains("+right") && diff.contains("+new") && !diff.contains("later"), "{diff}");
    assert_has(run_in(&project, "w", "git status --porcelain"), "?? name");

    worktrees(&project, "merge w").exits(0);
    assert_eq!(
        project.sh("cat answer.txt ':(odd) [name]' later; git status --porcelain"),
        "right\nnew\ndirty\n M later\n"
    );
    let folder = folder_of(&project, "w");
    worktrees(&project, "remove w").exits(0);
    assert!(!folder.exists());
    attempts::assert_nothing_is_left(&project);
}

#[test]
fn unmerged_work_is_never_removed_unasked() {
    for work in [
        "echo 1 > new",
        FIX,
        "git commit -q --allow-empty -m x",
        "git checkout -q --detach; git commit -q --allow-empty -m x",
        "rm .git",
        "git init -q lib; git -C lib commit -q --allow-empty -m x",
        "git commit -q --allow-empty -m x; git checkout -q --detach main",
    ] {
        let project = unsolved();
        run_in(&project, "w", work);
        let folder = folder_of(&project, "w");
        assert_has(worktrees(&project, "remove w").exits(1).stderr, "--force");
        approval::answering(&project, "no");
        worktrees(&project, "remove w").exits(1);
        assert!(folder.exists(), "{work}");
        approval::answering(&project, "yes");
        let stays = worktrees(&project, "remove w").exits(0).stdout.contains("Its branch stays");
        assert_eq!((folder.exists(), stays), (false, work.starts_with("git commit")), "{work}");
    }
}

#[test]
fn neither_a_branch_of_the_users_nor_a_worktree_in_use_is_removed() {
    let project = unsolved();
    project.git(&["branch", "mine"]);
    let server = Server::new([say("").stall()]);
    let running = {
        greet(&project, &["--worktree", "mine"]);
        project.moonlet(&["Hi."]).current_dir(folder_of(&project, "mine")).server(&server).spawn()
    };
    server.wait_for(1);
    assert_has(worktrees(&project, "remove mine --force").exits(1).stderr, "is working in");
    running.signal(SIGINT);
    running.wait();
    assert_has(worktrees(&project, "remove mine").exits(0).stdout, "Its branch stays");
}

#[test]
fn a_merge_that_would_lose_or_mix_up_the_users_work_changes_nothing() {
    for (users, message) in [
        ("echo mine > answer.txt; git commit -qam mine; echo 1 > loose", "conflicts in answer.txt"),
        ("echo mine > answer.txt", "would be overwritten"),
        ("echo mine > new", "would be overwritten"),
        ("echo mine > new; echo new > .git/info/exclude", "your ignored file new"),
        ("mkdir new; echo mine > new/db; echo new/ > .git/info/exclude", "your ignored file new/db"),
        ("echo mine > deep; echo deep > .git/info/exclude", "your ignored file deep"),
        ("git checkout -q --detach", "on no branch"),
    ] {
        let project = unsolved();
        run_in(
            &project,
            "w",
            &format!("{FIX}; mkdir deep; echo theirs | tee new deep/x; git add -A; git commit -qm w"),
        );
        let survey = "git status; git rev-parse HEAD; grep -r . *";
        let before = project.sh(&format!("{{ {users}; }} > /dev/null; {survey}"));
        assert_has(worktrees(&project, "merge w").exits(1).stderr, message);
        assert_eq!(project.sh(survey), before);
    }
}

#[test]
fn a_submodule_is_filled_without_the_network_and_its_work_is_kept() {
    let project = unsolved();
    project.sh("git init -q ../lib; (cd ../lib; echo 1 > code; git add .; git commit -qm lib)
        git -c protocol.file.allow=always submodule -q add ../lib sub; git commit -qm module; rm -rf ../lib");
    assert_eq!(run_in(&project, "w", "cat sub/code; echo 2 > sub/code").trim(), "1");
    assert_has(worktrees(&project, "diff w").stdout, "b/sub/code");
    worktrees(&project, "remove w").exits(1);
    assert_has(worktrees(&project, "merge w").exits(1).stderr, "commit them there first");
    run_in(&project, "w", "git -C sub commit -qam two");
    assert_eq!(project.read("sub/code"), "1\n");
    worktrees(&project, "merge w").exits(0);
    worktrees(&project, "remove w").exits(0);
    project.sh("cd sub; git reflog expire --expire=now --all; git gc -q --prune=now");
    assert_eq!(
        project.sh("git submodule -q update --no-fetch; cat sub/code; git -C sub worktree list | wc -l"),
        "2\n1\n"
    );
}

#[test]
fn wrong_usage_exits_2() {
    let project = unsolved();
    for line in ["diff", "diff nothing", "burn w", "remove a b"] {
        worktrees(&project, line).exits(2);
    }
}

#[test]
fn a_repository_that_was_made_in_it_is_not_lost_and_its_filters_never_run() {
    let project = unsolved();
    let ran = project.root.join("ran");
    run_in(
        &project,
        "w",
        "git init -q lib; cd lib; echo '* filter=x' > .gitattributes; echo 1 > a; git add .; git commit -qm a",
    );
    assert_has(worktrees(&project, "merge w").exits(1).stderr, "lib/ is a repository");
    let plant =
        format!("git -C lib config filter.x.clean $'touch {}; cat #\\xe9'; echo 2 > lib/a", ran.display());
    run_in(&project, "w", &format!("git add lib; git commit -qm lib; {plant}"));
    for line in ["--trust", "diff w --trust", "merge w --trust"] {
        worktrees(&project, line);
    }
    assert!(!ran.exists());
    run_in(&project, "w", "git -C lib config --unset filter.x.clean; git -C lib checkout -q a");
    worktrees(&project, "merge w").exits(0);
    assert_has(worktrees(&project, "remove w").exits(1).stderr, "a repository of its own in lib");
}

#[test]
fn the_users_own_filters_apply_so_a_fresh_worktree_is_clean() {
    let project = Project::new();
    project.sh(
        "git config --global filter.up.smudge 'tr a-z A-Z'; git config --global filter.up.clean 'tr A-Z a-z'",
    );
    project.write(".gitattributes", "*.up filter=up\n").write("a.up", "WORD\n").git_init();
    assert_lacks(first_request(&project, &["--worktree", "w", "Hi."]).1, "uncommitted");
    assert_has(worktrees(&project, "").stdout, "nothing to merge");
    run_in(&project, "w", "echo MORE >> a.up");
    worktrees(&project, "merge w").exits(0);
    assert_eq!(project.sh("cat a.up; git show HEAD:a.up"), "WORD\nMORE\nword\nmore\n");
}
