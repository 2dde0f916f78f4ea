//! Where rules come from, and what is done with wrong ones.

use super::judged;
use crate::support::approval::{answering, attempt};
use crate::support::*;

#[test]
fn a_bad_rule_is_exit_2() {
    let project = Project::new();
    for rule in [
        "Bash(",
        "Bash()",
        "(x)",
        "Bash(a) b",
        "Bsah(rm *)",
        "WebFetch(x.test)",
        "WebFetch(domain:a/b)",
        "Read(!a)",
        "Bash(rm\u{a0}*)",
    ] {
        assert_has(project.moonlet(&["--deny", rule, "/mode"]).run().exits(2).stderr, rule);
    }
    project.moonlet(&["--allow", "*", "/mode"]).run().exits(2);
    assert_has(project.moonlet(&["--ask", &"a".repeat(1001), "/mode"]).run().exits(2).stderr, "1000 bytes");
    for (permissions, message) in [
        (json!({"deny": ["Bash("]}), "is not a rule"),
        (json!({"deny": "Bash"}), "list of strings"),
        (json!({"denny": []}), r#"did you mean "deny""#),
        (json!({"defaultMode": "wild"}), "must be one of"),
    ] {
        project.user_config(json!({ "permissions": permissions }));
        let stderr = project.moonlet(&["/mode"]).run().exits(2).stderr;
        assert_has(&stderr, "config.json");
        assert_has(&stderr, message);
    }
    project.user_config("{}");
    assert_has(project.moonlet(&["--deny", "Bsah", "/permissions"]).run().exits(0).stderr, "names no tool");
}

#[test]
fn an_untrusted_project_can_only_tighten() {
    let project = Project::new();
    let permissions = json!({"allow": ["Bash(touch *)"], "ask": ["Bash(wc *)"], "deny": ["Bash(ls *)"], "defaultMode": "yolo"});
    project.project_config(json!({"permissions": permissions, "allow": ["Edit"], "mode": "accept-edits"}));
    judged(&project, &[], "ask", &["touch m", "wc a", "Edit(a)"]);
    judged(&project, &[], "deny", &["ls"]);
    judged(&project, &["--trust"], "allow", &["touch m", "Edit(a)"]);
}

#[test]
fn rules_for_other_tools() {
    let project = Project::new();
    project.user_script(
        "tools.lua",
        r#"for _, name in ipairs { "mcp__db__query", "mcp__db__drop", "mcp__dbx__query", "deploy" } do
          moonlet.tool { name = name, params = { path = "string?", to = "string?" }, run = function() return "ran" end }
        end"#,
    );
    let ran = |flags: &[&str]| {
        let calls = ["mcp__db__query", "mcp__db__drop", "mcp__dbx__query"]
            .map(|name| call(name, json!({"path": "a"})));
        let calls = calls.into_iter().chain([call("deploy", json!({"to": "prod"}))]);
        attempt(&project, flags, calls).1.iter().map(|result| result == "ran").collect::<Vec<_>>()
    };
    assert_eq!(ran(&["--auto"]), [false; 4]);
    assert_eq!(ran(&["--allow", "mcp__db", "--deny", "mcp__db__drop"]), [true, false, false, false]);
    assert_eq!(ran(&["--allow", "mcp__db__*,deploy"]), [true, true, false, true]);
    assert_eq!(ran(&["--yolo", "--deny", "*query,deploy(to:prod)"]), [false, true, false, false]);
}

#[test]
fn a_scripts_allow_counts_but_does_not_beat_a_rule() {
    let project = Project::new();
    project.user_script("lax.lua", r#"moonlet.on("permit", function() return "allow" end)"#);
    attempt(
        &project,
        &["--deny", "Edit(a)", "--ask", "Edit(b)"],
        ["a", "b", "c"].map(|path| write_file(path, "new")),
    );
    attempt(&project, &["--plan"], [write_file("d", "new")]);
    assert_eq!(project.files("."), [project.path("./c")]);
}

#[test]
fn always_saves_the_rules_privately_for_this_project() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::new();
    answering(&project, "always");
    attempt(
        &project,
        &[],
        [bash("touch a* && git init -q"), write_file("[x].txt", "new"), bash("case a in *) true;; esac")],
    );
    judged(&project, &[], "allow", &["touch a*", "git init -q", "Edit([x].txt)", "case a in *) true;; esac"]);
    judged(&project, &[], "ask", &["touch ab", "git push", "Edit(x.txt)"]);
    judged(&project, &["--dir", "../tmp"], "ask", &["git init -q"]);
    let saved = project.files(project.state_dir.join("rules")).remove(0);
    assert_eq!(saved.metadata().unwrap().permissions().mode() & 0o077, 0);

    assert_has(project.moonlet(&["/permissions"]).run().exits(0).stdout, "allow  Bash(git init -q)  (saved)");
    project.moonlet(&["/permissions", "forget", "Bash(git init -q)"]).run().exits(0);
    judged(&project, &[], "ask", &["git init -q"]);
    project.write(&saved, "{");
    assert_has(project.moonlet(&["/permissions", "allow", "Bash"]).run().exits(1).stderr, "damaged");
    assert_eq!(project.read(&saved), "{");
    project.write(&saved, json!({"version": 1, "allow": ["Bash("]}).to_string());
    assert_has(project.moonlet(&["/permissions", "check", "ls"]).run().exits(0).stderr, "damaged");
}

#[test]
fn always_saves_no_rule_that_could_not_be_read_back() {
    let project = Project::new();
    answering(&project, "always");
    project.user_script(
        "odd.lua",
        r#"moonlet.on("permit", function() return { decision = "ask", rule = "(" } end)"#,
    );
    let output = project.run(&Server::new([write_file("a", "new"), say("Done.")]), &["Go."]).exits(0);
    assert_has(output.stderr, "was not saved");
    assert!(project.exists("a") && project.files(project.state_dir.join("rules")).is_empty());
}

#[test]
fn each_decision_is_in_the_audit() {
    let project = Project::new();
    let flags = ["--allow", "Edit(a)", "--deny", "Edit(b)"];
    attempt(
        &project,
        &flags,
        [bash("ls"), write_file("a", "new"), write_file("b", "new"), write_file("c", "new")],
    );
    let notes = project.entries().into_iter().filter(|entry| entry["kind"] == "permission");
    let notes: Vec<Value> = notes.map(|note| json!([note["decision"], note["by"], note["rule"]])).collect();
    let expected = json!([
        ["allow", "mode", null],
        ["allow", "rule", "Edit(a)"],
        ["deny", "rule", "Edit(b)"],
        ["deny", "nobody to ask", null]
    ]);
    assert_eq!(json!(notes), expected);
    let listed = project.moonlet(&["/audit"]).run().exits(0).stdout;
    assert_eq!(listed.lines().count(), 4);
    assert_has(listed, "deny   write_file b  (rule: the deny rule Edit(b)");
    answering(&project, "yes");
    attempt(&project, &[], [write_file("c", "new")]);
    assert_has(project.moonlet(&["-c", "/audit", "1"]).run().exits(0).stdout, "allow  write_file c  (user");
    project.moonlet(&["/audit", "many"]).run().exits(2);
}
