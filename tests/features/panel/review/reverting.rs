//! Taking a file back.

use super::histories::tree;
use super::*;

const SCOPES: [&str; 3] = ["run", "session", "commit"];

fn kept(project: &Project, answer: &Value, name: &str) -> String {
    project.read(format!("{}/{name}", answer["kept"].as_str().unwrap()))
}

#[test]
fn each_kind_of_change_is_taken_back_in_each_scope_and_what_goes_is_kept() {
    let start = r"mkdir app; cd app; echo a > edited; printf 'a\0' > binary; seq 50 > old; ln -s edited link
        mkdir bin; echo run | tee bin/gone plain; chmod +x bin/gone; echo f > folded; commit";
    let command =
        "echo b > edited; echo b >> binary; mv old new; ln -sfn plain link; rm -r bin; chmod +x plain
        mkdir -p made/deep; echo n > made/deep/added; rm folded; mkdir folded; mv new folded/new";
    for scope in SCOPES {
        let (panel, project, server) = after(start, &["--yolo", "--dir", "app"]);
        let before = tree(&project);
        work(&panel, &server, command);
        let git = repository(&project);
        revert(&panel, scope, "folded").is_refused(409, "can't be taken back");
        assert_eq!(kept(&project, &revert(&panel, scope, "edited").ok(), "edited"), "b\n");
        assert_eq!(kept(&project, &revert(&panel, scope, "made/deep/added").ok(), "made/deep/added"), "n\n");
        assert_eq!(revert(&panel, scope, "bin/gone").ok()["kept"], Value::Null);
        for path in ["binary", "folded/new", "folded", "link", "plain"] {
            revert(&panel, scope, path).ok();
        }
        assert_eq!(tree(&project), before, "{scope}");
        assert!(!project.exists("app/made"));
        assert_eq!(SCOPES.map(|scope| rows(&panel, scope).len()), [0; 3]);
        assert_eq!(repository(&project), git);
    }
}

#[test]
fn the_model_and_the_conversation_are_told() {
    for flags in [&["--yolo"][..], &["--yolo", "--profile", "bare"]] {
        let (panel, _project, server) = after("echo a > a; commit", flags);
        work(&panel, &server, "echo b > a");
        revert(&panel, "commit", "a").ok();
        panel.open_page().until_text("Took back the changes to a. What that removed or replaced is kept in");
        server.push([say("I see.")]);
        enter(&panel, "Go on.");
        assert_has(server.last().text(), "The user took back the changes to: a");
    }
}

#[test]
fn a_file_that_has_changed_since_it_was_shown_is_left() {
    let (panel, project, server) = after("echo a > a; seq 50 > old; commit", &["--yolo"]);
    work(&panel, &server, "echo b > a");
    for scope in SCOPES {
        let request = revert_request(&panel, scope, "a");
        project.write("a", scope);
        panel.post("/revert", request).is_refused(409, "has changed since it was shown");
        assert_eq!(project.read("a"), scope);
    }
    let request = revert_request(&panel, "commit", "a");
    project.sh("echo other > a; git commit -qam other; printf commit > a");
    panel.post("/revert", request).is_refused(409, "has changed since it was shown");
    for fields in
        [json!({}), json!({ "path": "a" }), json!({ "path": 1, "version": "" }), json!({ "scope": [] })]
    {
        panel.post("/revert", fields).is_refused(400, "must be");
    }
}

#[test]
fn nothing_is_taken_back_during_a_run_of_this_session_or_another() {
    let (panel, project, server) = after("echo a > a; commit; echo b > a", &["--yolo"]);
    let wait = || bash("touch waiting; until [ -e ../go ]; do sleep 0.02; done; rm waiting ../go");
    let refuse = || {
        wait_until("the command waits", || project.exists("waiting"));
        revert(&panel, "commit", "a").is_refused(409, "under way");
    };
    let mut page = panel.open_page();
    server.push([wait(), say("Done.")]);
    panel.input("Wait.");
    refuse();
    assert_has(panel.get("/changes?scope=run").body, "A run is under way");
    project.write("../go", "");
    page.until_text("Done.").until_idle();

    let model = Server::new([wait(), say("Done.")]);
    let other = project.moonlet(&["--yolo", "Wait."]).server(&model).spawn();
    refuse();
    project.write("../go", "");
    other.wait().exits(0);
    revert(&panel, "commit", "a").ok();
}

#[test]
fn a_deny_rule_holds_for_both_names_and_the_mode_does_not_count() {
    let script = "echo a | tee locked free; seq 50 > old; commit; echo b | tee locked free; mv old new";
    let (panel, project, _server) =
        after(script, &["--plan", "--deny", "Edit(locked)", "--deny", "Edit(old)"]);
    revert(&panel, "commit", "locked").is_refused(403, "Edit(locked)");
    revert(&panel, "commit", "new").is_refused(403, "Edit(old)");
    revert(&panel, "commit", "free").ok();
    assert_eq!([project.read("locked"), project.read("free")], ["b\n", "a\n"]);
}

#[test]
fn a_rename_that_cannot_be_taken_back_stays_whole() {
    let (panel, project, _server) =
        after("mkdir d; seq 50 > d/old; commit; mv d/old new; rmdir d; touch d", &[]);
    let before = tree(&project);
    revert(&panel, "commit", "new").is_refused(409, "d/old can't be taken back");
    assert_eq!(tree(&project), before);
}

#[test]
fn line_ends_and_permissions_are_those_of_a_checkout_and_no_link_is_written_through() {
    let script = "git config core.autocrlf true; echo a | tee crlf hard soft target; commit
        echo b | tee crlf target; chmod 600 crlf; ln -f target hard; ln -sf target soft";
    let (panel, project, _server) = after(script, &[]);
    for path in ["crlf", "hard", "soft"] {
        revert(&panel, "commit", path).ok();
        assert_eq!(project.read(path), "a\r\n");
    }
    assert_eq!(project.read("target"), "b\n");
    assert_has(project.sh("ls -l crlf"), "-rw-------");
}

#[test]
fn undo_and_redo_go_on_without_a_conflict() {
    for scope in SCOPES {
        let (panel, project, server) = after("echo 0 | tee a b; commit; echo mine > a", &["--yolo"]);
        work(&panel, &server, "echo 1 | tee a b");
        work(&panel, &server, "echo 2 | tee a b");
        revert(&panel, scope, "a").ok();
        let taken_back = tree(&project);
        for _ in 0..2 {
            assert_has(enter(&panel, "/undo"), "Undid");
        }
        assert_eq!([project.read("a"), project.read("b")], ["mine\n", "0\n"], "{scope}");
        for _ in 0..2 {
            assert_has(enter(&panel, "/redo"), "Redid");
        }
        assert_eq!(tree(&project), taken_back, "{scope}");
    }
}

#[test]
fn what_the_user_wrote_between_two_runs_stays_within_reach() {
    let (panel, project, server) = after("echo 0 > a; commit", &["--yolo"]);
    work(&panel, &server, "echo 1 > a");
    project.write("a", "mine\n");
    work(&panel, &server, "echo 2 > a");
    revert(&panel, "session", "a").ok();
    assert_eq!(project.read("a"), "0\n");
    enter(&panel, "/undo");
    assert_eq!(project.read("a"), "mine\n");
}
