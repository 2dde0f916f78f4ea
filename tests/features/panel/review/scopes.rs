//! The changes of the last run and of the session.

use super::*;

#[test]
fn each_scope_has_its_own_base_and_follows_undo_and_redo() {
    let (panel, project, server) = after("echo 0 | tee a b mine; commit; echo 1 >> mine", &["--yolo"]);
    let all = || ["run", "session", "commit"].map(|scope| changes_in(&panel, scope).join(", "));
    assert_eq!(all(), ["", "", "modified mine +1 -0"]);
    work(&panel, &server, "echo 1 >> a; rm b");
    let first = all();
    assert_eq!(first[..2], ["modified a +1 -0, deleted b +0 -1"; 2]);
    work(&panel, &server, "echo 2 >> a; mkdir new; mv mine new/moved");
    let second = all();
    assert_eq!(second[0], "modified a +1 -0, renamed new/moved +0 -0");
    assert_eq!(second[1], "modified a +2 -0, deleted b +0 -1, renamed new/moved +0 -0");
    assert_eq!(panel.get("/diff?scope=run&path=a").ok()["diff"], "@@ -1,2 +1,3 @@\n 0\n 1\n+2\n");
    assert_eq!(panel.get("/diff?scope=session&path=a").ok()["diff"], "@@ -1 +1,3 @@\n 0\n+1\n+2\n");
    assert_eq!(panel.get("/changes?scope=run").ok()["prompt"], "Work.");
    enter(&panel, "/undo");
    assert_eq!(all(), first);
    enter(&panel, "/redo");
    assert_eq!(all(), second);

    assert_eq!(rows(&panel, "run")[0]["shared"], Value::Null);
    project.write("a", "mine\n");
    assert_eq!(rows(&panel, "run")[0]["shared"], true);
    enter(&panel, "/new");
    assert_eq!(all()[..2], ["", ""]);
    panel.get("/changes?scope=all").is_refused(400, "session");
}

#[test]
fn an_undone_change_or_rename_leaves_no_row() {
    let (panel, _project, server) = after(r"printf 'a\0' > binary; seq 50 > old; commit", &["--yolo"]);
    work(&panel, &server, "echo b >> binary; git mv old new");
    assert_eq!(changes(&panel), ["modified binary binary", "renamed new +0 -0"]);
    enter(&panel, "/undo");
    assert_eq!(changes(&panel), [""; 0]);
}

#[test]
fn they_need_no_repository_and_keep_to_the_rules_and_the_workspace() {
    let (panel, project, server) = after("rm -r .git", &["--yolo"]);
    server.push([write_file("a", "1\n"), write_file("../outside", "x\n"), say("Done.")]);
    enter(&panel, "Write.");
    let answer = panel.get("/changes?scope=session").ok();
    assert_eq!(
        (changes_in(&panel, "session"), &answer["withheld"]),
        (vec!["added a +1 -0".into()], &json!(1))
    );
    assert_has(answer["notes"].to_string(), "only the file tools");
    let outside = project.dir.parent().unwrap().join("outside");
    let request = json!({ "scope": "run", "path": outside, "version": "" });
    panel.post("/revert", request).is_refused(404, "may be shown");
    revert(&panel, "run", "a").ok();
    assert!(!project.exists("a"));
}

#[test]
fn a_secret_that_is_only_in_a_backup_is_masked_and_a_lost_backup_is_told() {
    let (panel, project, server) =
        after("mkdir app; echo DB_PASSWORD=hunter2hunter2 > app/.env", &["--yolo"]);
    work(&panel, &server, "rm -r app");
    let diff = || panel.get("/diff?scope=run&path=app/.env");
    assert_eq!(diff().ok()["diff"], "@@ -1 +0,0 @@\n-DB_PASSWORD=[masked]\n");
    project.sh("grep -rl hunter2 $XDG_STATE_HOME/moonlet/undo | xargs rm");
    diff().is_refused(409, "missing or damaged");
    revert(&panel, "run", "app/.env").is_refused(409, "missing or damaged");
}
