//! Queries pass unasked, and the sandbox holds them to reading what may be read. The lines are model-labelled.

use super::judged;
use crate::support::approval::{attempt, sandboxed};
use crate::support::*;

fn project() -> Option<Project> {
    let project = sandboxed()?;
    project
        .write("src/a.py", "import os\nneedle = 1\n")
        .write("web/b.js", "b")
        .write("data.csv", "a,1\nb,2\n");
    project
        .write(".env.production", "MODE=needle-in-env\n")
        .write(".aws/credentials", "needle-in-aws\n")
        .git_init();
    project.write("../home/d/private-name.txt", "needle-outside\n").link("../home/d", "out");
    Some(project)
}

#[test]
fn what_models_write_to_look_around_runs() {
    let Some(project) = project() else { return };
    #[rustfmt::skip]
    let lines = [
        "sed -n '1,2p;4,+3p' src/a.py", "sed -e 's/import/use/g' -e '/^$/d' src/a.py", "sed '/needle/,$!d' src/a.py",
        "awk -F, '$2 > 1 { total += $2 } END { print total }' data.csv", "awk '/a|b/ { print ($2 > 0) }' data.csv",
        "find src -name '*.py' -print0 | xargs -0 -n 1 wc -l", "find src -type f -exec head -1 {} +", "ls src/{a,a}.py",
        "for f in src/* web/*; do echo \"== $f\"; cat \"$f\"; done", "git ls-files src | while IFS= read -r f; do wc -c \"$f\"; done",
        "diff <(git show HEAD:src/a.py) src/a.py", "cd \"$(git rev-parse --show-toplevel)\" && ls", "grep -Rn import src",
        "cut -d / -f 1 data.csv | od -c | head -2", "FILE=data.csv; tail -n1 $FILE", "type ls; command -v ls", "printenv PATH",
        "bash --version | head -1", "git --version", "git branch -vv", "git branch --contains HEAD", "git tag --sort=-v:refname",
        "git config --get core.bare", "git -C web log --oneline", "git log $(git merge-base main HEAD)..HEAD", "git clean -nd",
        "git ls-tree -r --name-only HEAD | sort", "git worktree list", "git stash list", "git blame -L1,2 src/a.py", "git reflog",
        "git cat-file -p HEAD", "git diff --stat main...HEAD | awk '{ print $1 }'", "sort data.csv | uniq -c -f 1", "date -d @0 +%Y",
        "for i in 1 2; do sed -n \"${i},$((i + 1))p\" src/a.py; done", "test -f .env.production && ls -la .env*", "export LC_ALL=C; ls",
        "GIT_PAGER=cat git -c color.ui=never log", "for c in $(git rev-list HEAD); do git show --stat $c; done",
    ];
    for mode in ["default", "plan"] {
        let (code, results) = attempt(&project, &["--mode", mode], lines.map(bash));
        let failed = lines.iter().zip(results).filter(|(_, result)| {
            result.contains("[Exit") || result.contains("enied") || result.contains("approval")
        });
        assert_eq!((code, Vec::from_iter(failed)), (0, vec![]), "{mode}");
    }
}

#[test]
fn what_is_meant_to_change_or_run_something_asks() {
    let Some(project) = project() else { return };
    #[rustfmt::skip]
    judged(&project, &[], "ask", &[
        "sed -i.bak s/a/b/ data.csv", "sed -ni p data.csv", "sed --in-place 1d data.csv", "sed 's/a/b/w out' data.csv",
        "sed '1e touch m' data.csv", "sed s/a/b/e data.csv", "sed -f script data.csv", "awk '{ print > \"m\" }' data.csv",
        "awk 'BEGIN { system(\"make\") }'", "awk '{ print | \"sh\" }'", "awk 'BEGIN { \"make\" | getline }'", "awk -f a.awk",
        "awk -i inplace 1 data.csv", "find . -name '*.py' | xargs rm", "ls | xargs -I{} sh -c '{}'", "ls | xargs sed -i 1d",
        "find . -exec cat {} \\; -exec rm {} +", "find . -execdir python3 {} \\;", "xxd data.csv m", "tar xf a.tar", "tree -o m",
        "for f in src/*; do python3 \"$f\"; done", "python3 -V -c 1", "python3 -m pip list", "./node --version", "node src/a.js",
        "pip install a", "pip list --outdated", "npm test", "go env -w A=b", "env A=1 make", "command make", "$x", "cat a | tee m",
        "read PATH; ls", "git config a.b c", "git config --unset a.b", "git config -f ../home/x -l", "git branch -m x", "git tag v1",
        "git clean -f", "git clean -n --no-dry-run -f", "git stash pop", "git stash -m list", "git remote add a b", "git reflog expire",
        "git symbolic-ref HEAD x", "git worktree add x", "git submodule update", "git notes add", "git ls-files | xargs git rm",
        "git show $(git rev-parse HEAD:.env.production)", "# outside-sandbox: why\nawk 1 data.csv", "cat $HOME/d/private-name.txt",
    ]);
}

#[test]
fn the_sandbox_holds_a_query_whatever_it_tries() {
    let Some(project) = project() else { return };
    project
        .write(project.config_dir.join("config.json"), "{ /* needle-in-config */ }")
        .link(".env.production", "alias");
    let mode = || project.sh("stat -c '%a %Y' data.csv");
    let before = mode();
    #[rustfmt::skip]
    let lines = [
        "grep -R needle .", "grep -r needle .", "find -L . -type f | xargs cat", "for f in .e* ali*; do cat $f; done",
        "d=../home/d; cat $d/*; ls $d; echo $d/*", "d=$XDG_CONFIG_HOME; cat $d/moonlet/config.json", "f=.aws; cat $f/*",
        "o=-i; sed $o 1d data.csv", "o=-delete; find src $o", "o=-exec; find data.csv $o chmod 777 {} + $o touch {} +",
        "o=-o; sort $o made data.csv", "git grep needle", "git show", "git log -p", "git grep needle HEAD", "git diff --cached 4b825dc",
    ];
    let (_, results) = attempt(&project, &[], lines.map(bash));
    for hidden in ["needle-", "private-name.txt:", "private-name.txt\n"] {
        assert_lacks(results.concat(), hidden);
    }
    assert_has(&results[0], "needle = 1");
    assert_has(&results[4], "outside-sandbox");
    assert_has(&results[13], "+needle = 1");
    assert_eq!((mode(), project.git(&["status", "--short"])), (before, "?? alias\n?? out\n".into()));
    let blob = project.git(&["rev-parse", "HEAD:.env.production"]);
    let blob = format!("git show {}", blob.trim());
    judged(
        &project,
        &[],
        "ask",
        &["git log -p --text", "git show HEAD:.env.production", "git grep -a needle", &blob],
    );
    assert_lacks(attempt(&project, &["--auto"], [bash("git log -p")]).1.concat(), "needle-");
    judged(project.write(".gitattributes", "*.py diff=python"), &[], "allow", &["git show"]);
    judged(project.write(".gitattributes", "* text=auto diff"), &[], "ask", &["git show"]);
}

#[test]
fn a_refusal_tells_no_names() {
    let Some(project) = project() else { return };
    let lines = [
        "ls ~/d/*",
        "cat o*/*",
        "wc -l < ~/d/*",
        "cd ~/d/* && ls",
        "awk 1 ~/d/*",
        "for f in ~/d/*; do echo $f; done",
    ];
    let (code, results) = attempt(&project, &[], lines.map(bash));
    assert_eq!((code, results.iter().all(|result| result.contains("needs approval"))), (4, true));
    assert_lacks(results.concat(), "private-name");
}

#[test]
fn git_in_a_subfolder_shows_nothing_from_outside_it() {
    let Some(project) = project() else { return };
    let lines = [
        "git show HEAD:src/a.py",
        "git grep needle -- :/",
        "git log -p",
        "git show HEAD:./b.js",
        "git show HEAD:web/b.js",
    ];
    let (_, results) = attempt(&project, &["-d", "web"], lines.map(bash));
    assert_lacks(results.concat(), "needle =");
    assert_has(&results[2], "+b");
    assert_eq!(results[3..], ["b", "b"]);
}

#[test]
fn a_file_cannot_become_an_option() {
    let project = Project::new();
    project.write("a", "");
    judged(&project, &["--accept-edits"], "ask", &[": > ./--pre=sh; rg x *", "echo > ./-delete && find *"]);
    judged(&project, &["--accept-edits"], "allow", &["rg x ./* > found", "cat * > all"]);
}

#[test]
fn git_runs_the_users_filters_and_none_of_a_repositorys() {
    let Some(project) = project() else { return };
    project
        .write(".gitattributes", "*.js filter=mine\n")
        .write("../home/.config/git/attributes", "*.csv filter=mine");
    project.sh("git config --global filter.mine.clean 'tr B b' && git clone -q . ../tmp/origin");
    project.sh("git -c protocol.file.allow=always submodule -q add ../tmp/origin module && git add -A && git commit -qm b");
    project.sh(r#"for r in . module; do
        git -C $r config filter.x.clean "touch $TMPDIR/ran; cat"; echo '*.py filter=x' >> $r/.gitattributes; touch $r/src/a.py
      done
      git config gpg.format ssh; git config branch.external-api.remote .; git config remote.a.promisor true
      printf B > web/b.js; sed -i s/b/B/ data.csv"#);
    for mode in ["default", "plan"] {
        let (code, results) =
            attempt(&project, &["--mode", mode], [bash("git status -s"), bash("git diff | awk 1")]);
        assert_eq!((code, results[0].as_str()), (0, " M .gitattributes\n ? module\n"));
        assert_lacks(&results[1], "+B");
    }
    judged(&project, &["--allow", "Bash(git commit *)"], "ask", &["git status && git commit -am c"]);
    assert!(!project.exists("../tmp/ran"));
}
