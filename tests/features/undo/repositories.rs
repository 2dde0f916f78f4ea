//! Git holds the clean files, so they are not copied. They still come back byte for byte.

use super::*;

/// Makes a repository, lets git's index settle, and takes a run of this command back.
#[track_caller]
fn undone(set_up: &str, line: &str) -> Project {
    let project = Project::new();
    project.sh(&format!("set -e; {set_up}; sleep 0.05; git status; touch .git/index"));
    let before = picture(&project);
    // The second run finds what the first has left in the cache.
    work(&project, &["First."], [bash("touch first")]);
    command(&project, &["/undo"]);
    work(&project, &["Go."], [bash(line)]);
    assert_ne!(picture(&project), before);
    assert_lacks(command(&project, &["/undo"]), "Not covered");
    assert_eq!(picture(&project), before, "{set_up}; {line}");
    project
}

const COMMIT: &str = "git add -A; git commit -qm start";

fn copies(project: &Project) -> Vec<String> {
    let files = stored(project).into_iter().filter(|file| file.parent().unwrap().ends_with("copies"));
    let mut copies = Vec::from_iter(files.map(|file| project.read(file)));
    copies.sort();
    copies
}

#[test]
fn only_dirty_and_untracked_files_are_copied() {
    for init in [
        "git init -q",
        "git init -q --object-format=sha256",
        "git init -q; git config index.version 4",
        "git init -q; echo '* text=auto' > .git/info/attributes",
    ] {
        let set_up = format!(
            "{init}; mkdir d; echo clean | tee a b d/c; {COMMIT}; echo dirty > b; echo new > d/new
             echo staged > staged; git add staged; git init -q inner; cd inner; echo clean > e; {COMMIT}; cd .."
        );
        assert_eq!(copies(&undone(&set_up, "rm -rf a b d staged inner")), ["dirty\n", "new\n"], "{init}");
    }
}

#[test]
fn what_git_converts_comes_back_as_it_was() {
    for rule in [
        "git config core.autocrlf true",
        "git config --global core.autocrlf input",
        "echo '* text=auto' > .gitattributes",
        "echo '* text eol=crlf ident' > d/.gitattributes",
        "echo '* filter=caps' > .git/info/attributes; git config filter.caps.clean 'tr a-z A-Z'",
        "echo '* text' > ~/rules; git config core.attributesFile ~/rules",
    ] {
        let files =
            r"printf 'a\r\nb\r\n' > d/crlf; printf 'a\r\nb\n$Id: x $' > d/mixed; printf 'a\nb\n' > d/lf";
        undone(&format!("git init -q; mkdir d; {rule}; {files}; {COMMIT}"), "rm d/*");
    }
}

#[test]
fn a_conversion_that_left_no_trace_is_reported_and_never_guessed() {
    let project = Project::new();
    project.sh(
        r"git init -q; printf 'a\r\nb\n' > a; touch -t 202001010000 a; sleep 0.05; git -c core.autocrlf=true add a; git commit -qm a",
    );
    work(&project, &["Go."], [bash("echo new > a")]);
    assert_has(command(&project, &["/undo"]), "Not covered");
    assert_eq!(project.read("a"), "new\n");
}

#[test]
fn a_change_that_git_is_told_to_overlook_comes_back() {
    for option in ["--assume-unchanged a", "--skip-worktree a", "--split-index"] {
        undone(
            &format!("git init -q; echo old | tee a b; {COMMIT}; git update-index {option}; echo own > a"),
            "rm a b",
        );
    }
}

#[test]
fn a_run_may_remove_or_prune_the_repository() {
    let prune = "git checkout -q --orphan new; git rm -qrf .; git commit -q --allow-empty -m empty
        git branch -D main; git reflog expire --expire=now --all; git gc -q --prune=now";
    for pack in ["true", "git gc -q"] {
        for line in ["rm -rf .git a", "rm -rf .git a; git init -q", prune] {
            undone(&format!("git init -q -b main; echo old > a; {COMMIT}; {pack}"), line);
        }
    }
}

#[test]
fn a_linked_worktree_is_covered_and_comes_back_when_removed() {
    let set_up = format!(
        "git init -q ../main; cd ../main; echo old > a; {COMMIT}; git worktree add -q ../work; cd ../work"
    );
    let project = Project::new();
    project.sh(&set_up);
    work(&project, &["Go."], [bash("rm -rf ../main \"$PWD\"")]);
    std::fs::create_dir_all(&project.dir).unwrap();
    command(&project, &["/undo"]);
    assert_eq!(project.read("a"), "old\n");
}

#[test]
fn permissions_and_empty_folders_come_back() {
    undone(
        &format!("git init -q; echo old > a; {COMMIT}; mkdir empty"),
        "chmod 600 a; rmdir empty; mkdir new",
    );
}

#[test]
fn a_damaged_cache_costs_only_what_it_held() {
    for damage in
        ["rm -r *", "rm -r copies/*", "truncate -s 0 copies/*", "rm -r objects/*/??", "echo x > sha1/config"]
    {
        let project = Project::new();
        project.write("a", "old").write("c", "old").git_init().write("b", "old");
        work(&project, &["Go."], [bash("rm c")]);
        project.sh(&format!("cd {}/undo/*/cache && {damage}", project.state_dir.display()));
        work(&project, &["Go."], [bash("rm a b")]);
        command(&project, &["/undo"]);
        assert_eq!(project.sh("cat a b"), "oldold", "{damage}");
    }
}

#[test]
fn a_damaged_object_costs_only_its_file() {
    let project = Project::new();
    project.write("a", "first").write("b", "second").write("c", "third").git_init();
    project.sh("object=.git/objects/$(git rev-parse HEAD:b | sed 's,..,&/,'); chmod u+w $object; truncate -s 20 $object");
    work(&project, &["Go."], [bash("rm a b c")]);
    assert_has(command(&project, &["/undo"]), "may still have that: b");
    assert_eq!(project.sh("cat *"), "firstthird");
}

#[test]
fn the_cache_lets_go_of_what_is_gone() {
    let project = Project::new();
    project.write("a", "old").git_init().write("b", "first");
    work(&project, &["Go."], [bash("touch c")]);
    project.write("b", "second").sh("rm c; git gc -q");
    work(&project, &["Go."], [bash("touch d")]);
    assert_eq!(copies(&project), ["second"]);
    let links = format!(
        "find {}/undo/*/cache/objects -type f -links 1 ! -name alternates",
        project.state_dir.display()
    );
    assert_eq!(project.sh(&links), "");
}

#[test]
fn a_clone_that_borrows_its_objects_may_lose_its_own_folder() {
    let lender = format!("git init -q ../lender; cd ../lender; echo old > a; {COMMIT}; cd -");
    undone(&format!("{lender}; git clone -q --shared ../lender .; sleep 0.05"), "rm -rf .git a");
}

#[test]
fn a_file_too_large_for_32_bits_does_not_hide_what_a_command_changed() {
    let project = Project::new();
    project.write("notes.md", "notes\n").git_init();
    std::fs::File::create(project.path("data.bin")).unwrap().set_len(5 << 30).unwrap();
    work(&project, &["Go."], [bash("echo more >> notes.md")]);
    command(&project, &["/undo"]);
    assert_eq!(project.read("notes.md"), "notes\n");
}
