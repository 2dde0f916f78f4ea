//! The git review.

use super::client::*;
use crate::support::*;

/// A panel on what the script leaves, in which `commit` commits everything.
fn after(script: &str, args: &[&str]) -> (Panel, Project, Server) {
    let (project, server) = (Project::new(), Server::new([]));
    let start = "set -e; git init -qb main; commit() { git add -A; git commit -qm x; }";
    project.shell(&format!("{start}\n{script}")).run().exits(0);
    (Panel::start(&project, &server, args), project, server)
}

/// Each as `status path +added -removed`.
fn changes(panel: &Panel) -> Vec<String> {
    let line = |file: &Value| {
        let counted = format!("+{} -{}", file["added"], file["removed"]);
        let counts = if file["binary"] == true { "binary" } else { &counted };
        format!("{} {} {counts}", file["status"].as_str().unwrap(), file["path"].as_str().unwrap())
    };
    panel.get("/changes").ok()["files"].as_array().unwrap().iter().map(line).collect()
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
        for key in core.fsmonitor diff.external diff.x.textconv filter.x.clean; do git config $key 'touch ran; cat'; done"#;
    let (panel, project, _server) = after(script, &[]);
    assert_eq!(changes(&panel), ["modified a +1 -1"]);
    assert_eq!(diff(&panel, "a"), "@@ -1 +1 @@\n-a\n+b\n");
    assert!(!project.exists("ran"));
    project.git(&["config", "core.worktree", project.home.to_str().unwrap()]);
    panel.get("/changes").is_refused(409, "not in a git repository");
}
