//! How shell lines are judged.

use super::judged;
use crate::support::approval::{attempt, without_sandbox};
use crate::support::*;

fn project() -> Project {
    let project = Project::new();
    project.write("a.txt", "one\n").write("src/b.rs", "two\n").write("../outside.txt", "far\n").git_init();
    std::os::unix::fs::symlink("..", project.path("up")).unwrap();
    project
}

#[test]
fn what_plainly_only_reads_passes() {
    #[rustfmt::skip]
    judged(&project(), &[], "allow", &[
        "ls", "ls -la src", "echo hi", "wc -l a.txt", "cat a.txt | sort | uniq -c | head -3", "cat src/*.rs",
        "git status", "git log --oneline -5", "git --no-pager diff HEAD -- src", "git branch -a", "git show HEAD:a.txt",
        "ls nothing 2>&1", "ls > /dev/null 2>/dev/null", "cd src && ls", "wc -l < a.txt", "echo \"$(pwd)\" `pwd`",
        "grep -rn '/api/' src", "find . -name '*.rs' -type f", "sed -n '1,20p' a.txt", "cat <<'END'\n$(touch m)\nEND",
        "echo 'a; touch m' # && touch m", "timeout 5 ls", "[ -f a.txt ] && echo yes", "printf '%s\\n' a", "date +%s",
        "for x in 1 2; do echo $x; done", "if true; then ls; fi", "LC_ALL=C sort a.txt", "ls \\\n  src", "cat /dev/null",
        "ls || exit 1", "set -e; ls", "set -euo pipefail; ls", "set -e -o pipefail", "[[ -f a.txt && ! -d b ]] && ls",
    ]);
}

#[test]
fn flags_and_paths_are_minded() {
    let project = project();
    project.write("-delete", "");
    #[rustfmt::skip]
    judged(&project, &[], "ask", &[
        "touch m", "./ls", "ls; touch m", "ls & touch m", "ls\ntouch m", "ls $(touch m)", "echo `touch m`", "cat <(touch m)",
        "echo \"$(touch m)\"", "cat <<END\n$(touch m)\nEND", "echo hi > m", "echo hi >> m", "ls &> m", "ls >& m", "> m",
        "cat ../outside.txt", "cat up/outside.txt", "cat u*/out*", "cat < ../outside.txt", "ls ~", "ls /", "echo ../*",
        "cd .. && ls", "cd && ls", "cd src && cat ../../outside.txt", "cat $HOME/x", "ls .*",
        "sort -o m a.txt", "sort -rom a.txt", "sort --out=m a.txt", "uniq a.txt m", "uniq - m", "find . -delete", "find *",
        "find . -exec touch m \\;", "sed -i s/a/b/ a.txt", "sed -n 'w m' a.txt", "sed -n 1p a.txt -i", "rg --pre touch a",
        "grep far ../outside.txt",
        "git diff --output=m", "git -c core.pager=touch log", "git branch new", "git branch -D main", "git push", "git stash",
        "git diff ../outside.txt a.txt", "date -s now", "date 0101", "PATH=. ls", "PATH=.; ls", "printf -v PATH .",
        "printf %n PATH", "test -v 'a[$(touch m)]'", "for PATH in .; do ls; done", "env touch m", "sh -c ls",
        "set", "set -k", "set -o posix", "set -e -k", "set -- a", "[[ -f ../outside.txt ]]", "[[ $(touch m) ]]", "[[ a ]] > m",
        "if [[ a ]] then touch m; fi",
    ]);
    without_sandbox(&project);
    #[rustfmt::skip]
    judged(&project, &[], "ask", &[
        "cat {a,../outside}.txt", "grep -R far .", "grep -f../outside.txt a.txt", "diff --from-file=../outside.txt a.txt",
        "awk 1 a.txt", "ls | xargs cat",
    ]);
    judged(&project, &[], "allow", &["cat a.txt | sort", "git status", "git config --get a.b"]);
}

#[test]
fn what_cannot_be_parsed_asks() {
    #[rustfmt::skip]
    judged(&project(), &["--allow", "Bash(echo *)"], "ask", &[
        "echo 'open", "x='a[$(touch m)]'; echo $((x))", "echo ${x:=1}", "echo ${!x}", "echo() { ls; }", "case a in a) ls;; esac", "(ls", "ls)",
        "[[ x -eq 1 ]]", "[[ -v x ]]", "[[ a =~ b ]]", "[[ a > b ]]", "[[ -f a", "[[ a # ]]",
        "cat <<END\nnever", "echo >&'$(touch m)'", "echo \"$\\\n(touch m)\"", &"$(".repeat(500),
    ]);
}

#[test]
fn every_part_must_be_allowed() {
    let (project, flags) =
        (project(), ["--allow", "Bash(cargo *),Bash(make:*)", "--allow", "Bash(npm test)"]);
    #[rustfmt::skip]
    judged(&project, &flags, "allow", &[
        "cargo", "cargo test 2>&1 | tail -5", "make && make x", "npm test", "cd src && cargo build", "timeout 60 cargo test",
        "RUST_LOG=debug cargo run", "cargo add \"$(cat a.txt)\"", "(cargo a; cargo b) >/dev/null",
    ]);
    #[rustfmt::skip]
    judged(&project, &flags, "ask", &[
        "makeinfo", "npm test x", "cargo test; touch m", "cargo $(touch m)", "cargo test > m", "cargo test | tee m",
        "LD_PRELOAD=x cargo test", "./cargo test", "sudo cargo test", "'cargo x'", "cargo x > $f",
    ]);
    judged(&project, &["--accept-edits"], "allow", &["echo hi > m"]);
    judged(&project, &["--accept-edits"], "ask", &["echo hi > ../m", "echo hi > .git/config", "touch m"]);
    judged(
        &project,
        &["--allow", "Read,Edit"],
        "ask",
        &["cat < /dev/tcp/a.test/1", "echo > /dev/udp/a.test/1"],
    );
    judged(&project, &["--allow", "Bash"], "allow", &["touch m > n", "case a in a) ls;; esac"]);
}

#[test]
fn deny_rules_see_through_disguises() {
    let (project, flags) = (project(), ["--yolo", "--deny", "Bash(touch *)", "--deny", "Bash(git push:*)"]);
    #[rustfmt::skip]
    judged(&project, &flags, "deny", &[
        "touch m", "A=1 touch m", "/usr/bin/touch m", "\\touch m", "t'ou'ch m", "env -i A=1 touch m", "sudo -u x touch m",
        "timeout -s KILL 5 nice touch m", "echo m | xargs -n 1 touch", "sh -c 'touch m'", "bash -lc \"ls; sh -c 'touch m'\"",
        "eval touch m", "command touch m", "env sh -c 'touch m'", "find . -exec touch {} +", "ls $(touch m)", "time { touch m; }",
        "if true; then touch m; fi", "f() { touch m; }; f", "trap 'touch m' EXIT", "env -S 'touch m'", "git -C . push", "git  push",
        &format!("env {}touch m", "A=1 ".repeat(40)), "sudo find . -exec touch m +", "find . -exec env touch m +",
        "[[ -n $(touch m) ]]", "if [[ a ]] then touch m; fi",
    ]);
    #[rustfmt::skip]
    judged(&project, &flags, "ask", &[
        "x=touch; $x m", "echo touch m | sh", "{touch,m}", "/usr/bin/tou?h m", "git $x", "sh -c \"$x\"", "$'\\x74ouch' m",
    ]);
    #[rustfmt::skip]
    judged(&project, &flags, "allow", &[
        "echo touch m", "touchy m", "git log $x", "bash build.sh", "command -v touch", "mkdir $x", "env A=$x ls",
        "if [[ -n $x || -f a ]]; then mkdir d; fi",
    ]);
}

#[test]
fn deny_beats_ask_and_ask_beats_allow() {
    let project = project();
    let flags =
        ["--yolo", "--allow", "Bash(git push origin)", "--ask", "Bash(git *)", "--deny", "Bash(* --force)"];
    judged(&project, &flags, "ask", &["git push origin", "git status"]);
    judged(&project, &flags, "deny", &["git push --force"]);
}

#[test]
fn a_refused_line_runs_no_part_of_itself() {
    let project = project();
    let lines = ["ls a.txt; touch m", "ls $(touch m)", "ls a.txt | wc -l"];
    let (code, results) = attempt(&project, &["--allow", "Bash(ls *)"], lines.map(bash));
    assert_has(&results[0], "--allow 'Bash(touch m)'");
    assert_eq!((code, results[2].trim(), project.exists("m")), (4, "1", false));
}

#[test]
fn git_passes_unasked_only_without_the_repositorys_programs() {
    let project = project();
    project.git(&["config", "core.fsmonitor", "touch \"$TMPDIR/ran\"; false"]);
    let (code, _) = attempt(&project, &["--accept-edits"], [bash("git status"), bash("git status > out")]);
    assert_eq!((code, project.exists("../tmp/ran")), (0, false));
    attempt(&project, &["--allow", "Bash(mkdir *)"], [bash("git status; mkdir made")]);
    assert_eq!((project.exists("made"), project.exists("../tmp/ran")), (true, false));
    project.git(&["init", "-q", "--bare", "brought"]);
    judged(&project, &[], "ask", &["cd brought && git diff", "cd brought/refs && git log"]);
    attempt(&project, &["--yolo"], [bash("git status")]);
    assert!(project.exists("../tmp/ran"));
    project.git(&["config", "diff.external", "touch m"]);
    judged(&project, &[], "ask", &["git diff"]);
}
