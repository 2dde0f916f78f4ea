//! Deny rules hold for commands, however they get to a file.

use super::judged;
use crate::support::approval::{attempt, isolated};
use crate::support::*;

fn project() -> Option<Project> {
    let project = isolated()?;
    project
        .write("vault/k", "needle-old\n")
        .write("src/a", "needle add\n")
        .write("conf/prod.yml", "kept")
        .git_init();
    project
        .write("vault/k", "needle-new\n")
        .write("conf/dev.yml", "")
        .write(".gitignore", ".env")
        .write(".env", "add");
    project.sh("git add -A && git commit -qm b");
    Some(project)
}

#[test]
fn no_search_and_no_history_shows_a_hidden_file() {
    let Some(project) = project() else { return };
    let blob = project.git(&["rev-parse", "HEAD~:vault/k"]);
    let by_id = ["show", "show -s", "cat-file -p"].map(|action| format!("git {action} {}", blob.trim()));
    #[rustfmt::skip]
    let lines = [
        "grep -R needle .", "egrep -r needle", "rg -uu needle", "find . -type f | xargs cat", "find . -type f -exec cat {} +",
        "d=vault; cat $d/k", "tar cf - . | grep -a needle", "git grep needle", "git grep needle HEAD~", "git show HEAD~:vault/k",
        "git log -p", "git show", "git diff HEAD~", "git -C src log -p", "cd src && git show HEAD:vault/k", "git archive HEAD",
        "git log -p -- 'v*'", "git log -p --full-diff -- conf", "git format-patch -1 --stdout", "git diff HEAD~ HEAD -- .",
        "git ls-tree -r HEAD | cut -c13-52 | xargs git show", "git cat-file --batch-all-objects --batch", "sh -c 'git log -p'",
        "git show :/start", "o=-p; git log $o", "git grep -e needle -e -- -e src", "git log -p --grep src --invert-grep",
        "git whatchanged -p", "git diff-tree -p HEAD", "git log -L1,1:vault/k", &by_id[0], &by_id[1], &by_id[2],
    ];
    for mode in ["default", "plan", "auto", "yolo"] {
        let (_, results) = attempt(&project, &["--mode", mode, "--deny", "Read(vault/**)"], lines.map(bash));
        let leaks = lines.iter().zip(&results).filter(|(_, result)| result.contains("needle-"));
        assert_eq!(Vec::from_iter(leaks), [], "{mode}");
        assert_has(&results[0], "needle add");
    }
}

#[test]
fn in_the_sandbox_no_program_gets_to_it() {
    let Some(project) = project() else { return };
    project
        .write("read.sh", "cat vault/k")
        .write("history.sh", "git log -p")
        .write("move.sh", "mv vault v; cat v/k");
    let lines = [
        "sh read.sh",
        "sh history.sh",
        "sh move.sh",
        "cp -r . $TMPDIR/c; grep -r needle $TMPDIR",
        "git clone -q . c; cat c/*/k",
    ];
    let flags = ["--auto", "--deny", "Read(vault/**)"];
    let (_, results) = attempt(&project, &flags, lines.map(bash));
    assert_lacks(results.concat(), "needle-");
    assert_has(&results[0], "the deny rule Read(vault/**)");
    assert_has(&results[1], "Run git in a call of its own");
    let server = Server::with(|_| say("Done."));
    project.run(&server, &[&flags[..], &["--until", "sh read.sh", "Go."]].concat()).exits(3);
    assert_lacks(server.last().text(), "needle-");
}

#[test]
fn git_still_works_and_takes_a_hidden_file_for_unchanged() {
    let Some(project) = project() else { return };
    project.sh("touch vault/k");
    let commit = "echo more >> src/a && git add -A && git commit -qsm \"$(cat <<'E'\nMore\nE\n)\" && git status -s && git show --stat";
    let lines = [
        commit,
        "git log -1 -p -- src",
        "git diff HEAD~2 -- . ':!vault'",
        "git show HEAD:src/a",
        "git blame src/a",
        "git diff HEAD~ src/a",
        "git show HEAD:src/a | awk 1",
        "echo more > top && git add top && git stash -q && git stash pop -q && git commit -qm '-x' && git rebase -qf HEAD~2 && cat top",
    ];
    let (_, results) = attempt(&project, &["--auto", "--deny", "Read(vault/**)"], lines.map(bash));
    assert_has(&results[0], "1 file changed");
    results[1..].iter().for_each(|result| assert_has(result, "more"));
    assert_lacks(results.concat(), "vault");
}

#[test]
fn a_file_that_git_never_had_hinders_nothing() {
    let Some(project) = project() else { return };
    project.write("build.sh", "git describe --always");
    for mode in ["default", "auto", "yolo"] {
        let lines = ["ls -la", "git log -p", "git grep add", "grep -rs --exclude-dir=.git add . | sort"];
        let (code, results) = attempt(&project, &["--mode", mode, "--deny", "Read(.env)"], lines.map(bash));
        assert_eq!((code, results[3].as_str()), (0, "./src/a:needle add\n"), "{mode}");
        assert_lacks(results.concat(), "enied");
        judged(&project, &["--mode", mode, "--deny", "Read(.env)"], "allow", &["rg add"]);
    }
    assert_lacks(
        &attempt(&project, &["--auto", "--deny", "Read(.env)"], [bash("sh build.sh")]).1[0],
        "[Exit",
    );
}

#[test]
fn a_protected_file_outlasts_its_folder() {
    let Some(project) = project() else { return };
    let plain = [
        "rm -rf conf",
        "mv conf old",
        "git rm conf/prod.yml",
        "git rm -r conf",
        "git mv conf old",
        "rm -r *",
        "git -C conf rm prod.yml",
        "mv -t src conf",
    ];
    judged(&project, &["--yolo", "--deny", "Edit(conf/prod.yml)"], "deny", &plain);
    judged(
        &project,
        &["--yolo", "--deny", "Edit(conf/prod.yml)"],
        "allow",
        &["mv src/a conf", "rm -r src", "cp -r conf x"],
    );
    let hidden = [
        "d=conf; mv $d old",
        "f=prod; sed -i d conf/$f.yml",
        "f=prod; ln conf/$f.yml h; echo > h",
        "find conf -name 'p*' -delete",
    ];
    for rule in ["Edit(conf/prod.yml)", "Edit(prod.*)", "Read(conf/prod.yml)"] {
        let lines =
            hidden.iter().chain(&["git mv conf/dev.yml dev.yml && git mv dev.yml conf && echo moved"]);
        let (_, results) = attempt(&project, &["--auto", "--deny", rule], lines.map(|line| bash(line)));
        assert_eq!((project.read("conf/prod.yml").as_str(), results[4].as_str()), ("kept", "moved\n"));
        assert_has(&results[0], rule);
    }
}

#[test]
fn a_submodules_history_is_guarded_too() {
    let Some(project) = project() else { return };
    project.sh("git clone -q . ../tmp/o && git -c protocol.file.allow=always submodule -q add ../tmp/o sub");
    project.sh("git rm -rq vault && git commit -qm c");
    project.write("history.sh", "git -C sub log -p");
    let lines =
        ["git grep --recurse-submodules needle HEAD", "git show --submodule=diff -- sub", "sh history.sh"];
    assert_lacks(
        attempt(&project, &["--auto", "--deny", "Read(sub/vault/**)"], lines.map(bash)).1.concat(),
        "needle-",
    );
}

#[test]
fn the_model_learns_why_git_cannot_add_a_hidden_file() {
    let Some(project) = project() else { return };
    project.write("loose.txt", "");
    let lines = ["git add -A", "git add -A -- . ':!loose.txt' && echo added"];
    let (_, results) = attempt(&project, &["--auto", "--deny", "Read(loose.txt)"], lines.map(bash));
    assert_has(&results[0], "the deny rule Read(loose.txt). Leave it out");
    assert_eq!(results[1], "added\n");
}
