//! The routes of the Changes view.

mod histories;
mod reverting;
mod scopes;

use super::client::*;
use crate::support::*;

/// A panel on what the script leaves, in which `commit` commits everything.
fn after(script: &str, args: &[&str]) -> (Panel, Project, Server) {
    let (project, server) = (Project::new(), Server::new([]));
    let start = "set -e; git init -qb main; commit() { git add -A; git commit -qm x; }";
    project.shell(&format!("{start}\n{script}")).run().exits(0);
    (Panel::start(&project, &server, args), project, server)
}

fn rows(panel: &Panel, scope: &str) -> Vec<Value> {
    panel.get(&format!("/changes?scope={scope}")).ok()["files"].as_array().unwrap().clone()
}

fn changes(panel: &Panel) -> Vec<String> {
    changes_in(panel, "commit")
}

/// Each as `status path +added -removed`.
fn changes_in(panel: &Panel, scope: &str) -> Vec<String> {
    let line = |file: &Value| {
        let counted = format!("+{} -{}", file["added"], file["removed"]);
        let counts = if file["binary"] == true { "binary" } else { &counted };
        format!("{} {} {counts}", file["status"].as_str().unwrap(), file["path"].as_str().unwrap())
    };
    rows(panel, scope).iter().map(line).collect()
}

/// What the page would send to take a file back, as it is listed now.
#[track_caller]
fn revert_request(panel: &Panel, scope: &str, path: &str) -> Value {
    let row = rows(panel, scope).into_iter().find(|row| row["path"] == path).expect("a row");
    json!({ "scope": scope, "path": path, "version": row["version"] })
}

#[track_caller]
fn revert(panel: &Panel, scope: &str, path: &str) -> Response {
    panel.post("/revert", revert_request(panel, scope, path))
}

/// A run of one shell command.
fn work(panel: &Panel, server: &Server, command: &str) {
    server.push([bash(command), say("Done.")]);
    enter(panel, "Work.");
}

/// Returns the last thing that the conversation shows of it.
fn enter(panel: &Panel, line: &str) -> String {
    let mut page = panel.open_page();
    panel.run(&mut page, line);
    text(page.items.last().unwrap())
}

/// The name, time and content of all that is in the repository's own folder.
fn repository(project: &Project) -> String {
    project
        .sh("find .git -type f ! -name 'sharedindex.*' -printf '%T@ ' -exec cksum {} ';'; find .git | sort")
}

/// The diff, or else why there is none.
fn diff(panel: &Panel, path: &str) -> String {
    let answer = panel.get_path("/diff", path).ok();
    answer["note"].as_str().or(answer["diff"].as_str()).unwrap().to_owned()
}

#[test]
fn each_kind_of_change_is_counted_and_shown_and_the_repository_is_left_alone() {
    let script = r"
        seq 3 > edited; seq 50 > old; echo bye > gone; echo same > touched; printf 'a\0' > picture
        echo run > script; echo ignored > .gitignore; commit
        printf '1\ntwo\n3\n' > edited; git add edited; echo 4 >> edited
        git mv old moved; echo 51 >> moved; rm gone; touch -t 200001010000 touched; printf 'b\0' > picture
        chmod +x script; echo x > ignored; mkdir new; printf 'a\nb' > new/notes; printf '\0' > new/blob";
    let (panel, project, _server) = after(script, &[]);
    let index = project.bytes(".git/index");
    let expected = [
        "modified edited +2 -1",
        "deleted gone +0 -1",
        "renamed moved +1 -0",
        "modified picture binary",
        "modified script +0 -0",
        "untracked new/blob binary",
        "untracked new/notes +2 -0",
    ];
    assert_eq!(changes(&panel), expected);
    assert_eq!(panel.get("/changes").ok()["branch"], "main");
    assert_eq!(diff(&panel, "edited"), "@@ -1,3 +1,4 @@\n 1\n-2\n+two\n 3\n+4\n");
    assert_eq!(diff(&panel, "gone"), "@@ -1 +0,0 @@\n-bye\n");
    assert_eq!(diff(&panel, "moved"), "@@ -48,3 +48,4 @@\n 48\n 49\n 50\n+51\n");
    for (path, part) in
        [("picture", "binary"), ("new/blob", "binary"), ("script", "a mode"), ("new/notes", "+a\n+b\n")]
    {
        assert_has(diff(&panel, path), part);
    }
    for path in ["touched", "ignored", "new", ".", "*", "", "../x"] {
        panel.get_path("/diff", path).is_refused(404, "no changes");
    }
    assert_eq!(project.bytes(".git/index"), index);
}

#[test]
fn a_repository_with_no_commits_has_changes_too() {
    let (panel, _project, _server) =
        after("echo a > staged; git add staged; echo b >> staged; echo c > loose", &[]);
    assert_eq!(changes(&panel), ["added staged +2 -0", "untracked loose +1 -0"]);
    assert_eq!(diff(&panel, "staged"), "@@ -0,0 +1,2 @@\n+a\n+b\n");
}

#[test]
fn a_clean_repository_has_none_and_a_plain_folder_says_what_it_is() {
    let (panel, project, _server) = after("echo a > a; commit; git checkout -q --detach", &[]);
    assert_eq!(panel.get("/changes").ok(), json!({ "files": [], "omitted": 0, "withheld": 0 }));
    std::fs::remove_dir_all(project.path(".git")).unwrap();
    panel.get("/changes").is_refused(409, "not in a git repository");
}

#[test]
fn any_name_works() {
    let names = ["--stat", ":100644 x", "a\tb\nc", "bundled:x", "~", "é *\""];
    let (panel, project, _server) = after("", &[]);
    for name in names {
        project.write(name, "old\n");
    }
    project.shell("git add -A && git commit -qm x").run().exits(0);
    for name in names {
        project.write(name, "new\n");
    }
    assert_eq!(changes(&panel), names.map(|name| format!("modified {name} +1 -1")));
    for name in names {
        assert_eq!(diff(&panel, name), "@@ -1 +1 @@\n-old\n+new\n");
    }
}

#[test]
fn a_conflict_a_nested_repository_and_a_large_file_are_listed() {
    let script = "
        echo base > f; commit; git checkout -qb other; echo theirs > f; commit
        git checkout -q main; echo ours > f; commit; git merge -q other || true
        git init -q nested; echo x > nested/x; seq 300000 > large";
    let (panel, _project, _server) = after(script, &[]);
    assert_eq!(changes(&panel)[..2], ["modified f +4 -0", "untracked large +null -null"]);
    assert_has(diff(&panel, "f"), "+<<<<<<< HEAD\n ours\n");
    assert_has(diff(&panel, "large"), "1 MiB");
    assert_has(diff(&panel, "nested"), "submodule");
}

#[test]
fn the_list_is_capped() {
    let (panel, _project, _server) = after("touch $(seq 503)", &[]);
    let answer = panel.get("/changes").ok();
    assert_eq!((answer["files"].as_array().unwrap().len(), &answer["omitted"]), (500, &json!(3)));
}

#[test]
fn only_the_workspace_is_reviewed_and_links_are_not_followed() {
    let script = "
        mkdir -p app/lib other; echo a | tee app/a app/lib/b other/b top; commit
        echo private | tee top other/b; echo b >> app/a; rm -r app/lib; ln -s ../other app/lib; ln -s ../top app/link";
    let (panel, _project, _server) = after(script, &["--dir", "app", "--yolo"]);
    assert_eq!(changes(&panel), ["modified a +1 -0", "untracked lib +1 -0", "untracked link +1 -0"]);
    assert_has(diff(&panel, "link"), "+../top\n");
    for path in ["lib/b", "../top", "top"] {
        panel.get_path("/diff", path).is_refused(404, "no changes");
    }
}

#[test]
fn rules_hold_also_for_the_old_name_of_a_renamed_file() {
    let script = "
        mkdir vault; seq 50 > vault/a; echo old > vault/b; commit
        git mv vault/a free; echo new > vault/b; echo new > vault/c; echo new > shown";
    let (panel, _project, _server) = after(script, &["--yolo", "--deny", "Read(./vault/**)"]);
    assert_eq!(changes(&panel), ["untracked shown +1 -0"]);
    assert_eq!(panel.get("/changes").ok()["withheld"], 3);
    for path in ["free", "vault/b", "vault/c"] {
        panel.get_path("/diff", path).is_refused(404, "may be shown");
    }
}

#[test]
fn a_secret_that_is_only_in_the_commit_is_masked() {
    let script = "mkdir app; echo DB_PASSWORD=hunter2hunter2 > app/.env; commit; rm app/.env";
    let (panel, _project, _server) = after(script, &["--yolo"]);
    assert_eq!(diff(&panel, "app/.env"), "@@ -1 +0,0 @@\n-DB_PASSWORD=[masked]\n");
}

#[test]
fn the_repositorys_config_runs_nothing_and_moves_nothing() {
    let script = r#"
        echo a > a; echo '* filter=x diff=x' > .gitattributes; commit; echo b > a
        for key in core.fsmonitor diff.external diff.x.textconv filter.x.{clean,smudge}; do git config $key 'touch ran; cat'; done
        printf '#!/bin/sh\ntouch ran' > .git/hooks/post-index-change; chmod +x .git/hooks/*"#;
    let (panel, project, _server) = after(script, &[]);
    assert_eq!(changes(&panel), ["modified a +1 -1"]);
    assert_eq!(diff(&panel, "a"), "@@ -1 +1 @@\n-a\n+b\n");
    assert!(!project.exists("ran"));
    project.git(&["config", "core.worktree", project.home.to_str().unwrap()]);
    panel.get("/changes").is_refused(409, "not in a git repository");
}

#[test]
fn what_the_index_holds_makes_no_row_and_hides_none() {
    let start = r"seq 50 > a; printf 'b\0' > binary; ln -s a link; echo '*.log' > .gitignore; echo x > x.log
        git add -f x.log; commit";
    let cases: &[(&str, &[&str])] = &[
        ("touch -t 200001010000 a binary; touch -h -t 200001010000 link", &[]),
        ("echo new | tee -a a binary; git add -A; git restore -s HEAD a binary", &[]),
        ("git rm -q --cached a binary link x.log", &[]),
        ("git rm -q --cached a x.log; echo 51 >> a; rm x.log", &["modified a +1 -0", "deleted x.log +0 -1"]),
        ("git mv a b; mv b a", &[]),
        ("git mv a b; cp b a", &["added b +50 -0"]),
        ("mv a b; mv binary c; echo 51 >> b", &["renamed b +1 -0", "renamed c binary"]),
        ("echo n | tee m n; git add -N m n; rm m", &["added n +1 -0"]),
        ("git update-index --chmod=+x a binary", &[]),
        ("git config core.fileMode false; chmod +x a", &[]),
        ("git update-index --assume-unchanged a binary; echo 51 >> a", &["modified a +1 -0"]),
        ("git update-index --skip-worktree a binary; echo 51 >> a; rm binary", &["modified a +1 -0"]),
        ("git config core.ignoreStat true; git rm -q --cached a; echo 51 >> a", &["modified a +1 -0"]),
        ("git config core.splitIndex true; git update-index --split-index; touch -t 200001010000 a", &[]),
        ("git config core.autocrlf true; rm a; git checkout -q a; touch -t 200001010000 a", &[]),
        (r"printf 'c\r\n' > c; commit; git config core.autocrlf true; touch -t 200001010000 c", &[]),
        ("rm .git/index", &[]),
        ("rm a; mkfifo a", &["modified a +0 -50"]),
        ("rm link; printf a > link", &["modified link +0 -0"]),
        ("rm a; mkdir a; echo b > a/b", &["deleted a +0 -50", "untracked a/b +1 -0"]),
    ];
    for (script, expected) in cases {
        let (panel, project, _server) = after(&format!("{start}\n{script}"), &[]);
        let before = repository(&project);
        assert_eq!(changes(&panel), *expected, "{script}");
        assert_eq!(repository(&project), before, "{script}");
    }
}

#[test]
fn a_submodule_has_a_row_only_if_it_is_at_another_commit() {
    let script =
        "git init -q sub; (cd sub; echo a > a; commit); commit; git rm -qf --cached sub; echo b > sub/a";
    let (panel, project, _server) = after(script, &[]);
    assert_eq!(changes(&panel), [""; 0]);
    project.sh("git -C sub commit -qam more");
    assert_eq!(changes(&panel), ["modified sub +1 -1"]);
    revert(&panel, "commit", "sub").is_refused(409, "a repository of its own");
}

#[test]
fn a_file_in_git_lfs_is_compared_by_its_hash_and_never_replaced_by_its_pointer() {
    let script = r#"
        printf 'version x\noid sha256:%s\nsize 6\n' $(echo large | sha256sum | cut -c-64) | tee same > other
        echo '[so]* filter=lfs' > .gitattributes; commit; echo large > same; echo changed > other"#;
    let (panel, _project, _server) = after(script, &[]);
    assert_eq!(changes(&panel), ["modified other +1 -3"]);
    revert(&panel, "commit", "other").is_refused(409, "git restore");
}
