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
    let running = project.moonlet(&["--worktree", "mine", "Hi."]).server(&server).spawn();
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
    ] {
        let project = unsolved();
        run_in(&project, "w", &format!("{FIX}; echo theirs > new; git add -A; git commit -qm w"));
        let survey = "git status; git rev-parse HEAD; cat *";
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
