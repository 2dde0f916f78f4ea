//! Rules for files, and the places that are guarded without any.

use super::judged;
use crate::support::approval::{attempt, without_sandbox};
use crate::support::*;
use std::os::unix::fs::symlink;

#[test]
fn outside_and_key_files_ask() {
    let project = Project::new();
    project.write("../other/x", "far");
    symlink("../other", project.path("docs")).unwrap();
    let keys = ["Read(.env)", "Read(a/.env.local)", "Read(id_rsa)", "Read(tls/a.pem)", "Read(~/.ssh/config)"];
    judged(&project, &[], "ask", &["Read(../other/x)", "Read(docs/x)", "Read(../work2/x)"]);
    judged(&project, &["--allow", "Read"], "ask", &keys);
    judged(&project, &["--allow", "Read(.env),Read(~/.ssh/**)"], "allow", &[keys[0], keys[4]]);
    judged(
        &project,
        &[],
        "allow",
        &["Read(a)", "Read(.env.example)", "Read(.env/lib/x.py)", "Read(id_rsa.pub)"],
    );
    let (code, results) = attempt(
        &project,
        &["--accept-edits", "--allow", "Edit(docs/**)"],
        [write_file("docs/new.txt", "new")],
    );
    assert_has(&results[0], "/other/new.txt, outside the workspace");
    assert_eq!((code, project.exists("../other/new.txt")), (4, false));
}

#[test]
fn what_grants_power_needs_a_rule_that_names_it() {
    let project = Project::new();
    project.write("settings/x", "");
    symlink("settings", project.path(".moonlet")).unwrap();
    let edits = ["Edit(.git/hooks/x)", "Edit(.moonlet/lua/x.lua)", "Edit(.mcp.json)", "Edit(a/.GIT/config)"];
    for flags in [
        &["--accept-edits"][..],
        &["--auto"],
        &["--allow", "Edit"],
        &["--allow", "edit_file,Edit(**),Edit(**/*.json),Edit(.*)"],
    ] {
        judged(&project, flags, "ask", &edits);
        judged(&project, flags, "ask", &["Edit(~/.config/moonlet/config.json)"]);
        judged(&project, flags, "allow", &["Edit(.gitignore)", "Edit(.github/x)"]);
    }
    judged(&project, &["--allow", "Edit(.git/hooks/*)"], "allow", &edits[..1]);
}

#[test]
fn patterns_are_anchored_as_in_claude_code() {
    let project = Project::new();
    let absolute = format!("Edit(/{}/tmp/**)", project.root.display());
    for (rule, covered, spared) in [
        ("Edit(.env)", "a/b/.env", ".envy"),
        ("Edit(./a.txt)", "a.txt", "b/a.txt"),
        ("Write(/src/*.rs)", "src/a.rs", "b/src/a.rs"),
        ("Edit(build/)", "build/a/b", "builder"),
        ("Edit(*.lock)", "a/b.lock", "lock"),
        ("Edit(~/notes/**)", "~/notes/a", "notes/a"),
        ("Edit(../tmp/**)", "../tmp/a", "tmp/a"),
        (&absolute, "../tmp/a", "tmp/a"),
    ] {
        let (covered, spared) = (format!("Edit({covered})"), format!("Edit({spared})"));
        judged(&project, &["--yolo", "--deny", rule], "deny", &[&covered]);
        judged(&project, &["--yolo", "--deny", rule], "allow", &[&spared]);
        judged(&project, &["--allow", rule], "allow", &[&covered]);
        judged(&project, &["--allow", rule], "ask", &[&spared]);
    }
}

#[test]
fn denied_files_are_hidden() {
    let project = Project::new();
    project.write("vault/plans.txt", "needle 1").write("open/a.txt", "needle 2").git_init();
    symlink("vault", project.path("door")).unwrap();
    let flags = ["--deny", "Read(vault/**)"];
    let calls = [
        call("grep", json!({"pattern": "needle"})),
        call("list_dir", json!({})),
        read_file("door/plans.txt"),
    ];
    let (code, results) = attempt(&project, &flags, calls);
    assert_eq!(code, 0);
    assert_has(&results[0], "needle 2");
    assert_lacks(results.concat(), "needle 1");
    assert_lacks(&results[1], "plans.txt");
    assert_has(&results[2], "Read(vault/**)");
    without_sandbox(&project);
    #[rustfmt::skip]
    let denied = [
        "cat vault/plans.txt", "cat door/*", "cat v*/p*", "cd vault && cat plans.txt", "base64 < vault/plans.txt", "ls vault",
        "cp -r vault x", "grep -r needle .", "grep -rn -A 1 open", "rg needle", "git show HEAD:vault/plans.txt",
        "sh -c 'cat vault/plans.txt'", "Edit(vault/plans.txt)", "git log -p", "git grep needle", "grep -R needle open",
    ];
    judged(&project, &flags, "deny", &denied);
    judged(&project, &[&flags[..], &["--yolo"]].concat(), "deny", &denied);
    judged(&project, &flags, "ask", &["find .", "ls -R"]);
    judged(
        &project,
        &flags,
        "allow",
        &["ls", "grep -r needle open", "git status", "git log --oneline -3", "echo vault"],
    );
}

#[test]
fn an_edit_rule_covers_the_shell() {
    let project = Project::new();
    project.write("fixed.txt", "a");
    let flags = ["--yolo", "--deny", "Edit(fixed.txt)"];
    judged(
        &project,
        &flags,
        "deny",
        &["echo >> fixed.txt", "rm fixed.*", "sed -i s/a/b/ fixed.txt", "cp a fixed.txt"],
    );
    judged(&project, &flags, "allow", &["cat fixed.txt", "cp fixed.txt a"]);
}

#[test]
fn searches_leave_out_key_files() {
    let project = Project::new();
    project.write("tls/a.key", "needle 1").write(".env.example", "needle 2");
    let (_, results) =
        attempt(&project, &[], [call("grep", json!({"pattern": "needle"})), bash("grep -r needle .")]);
    assert_has(&results[0], "needle 2");
    assert_lacks(results.concat(), "needle 1");
}

#[test]
fn long_outputs_and_added_folders_are_read_unasked() {
    let project = Project::new();
    project.user_config(
        json!({"permissions": {"additionalDirectories": ["../lib"], "defaultMode": "acceptEdits"}}),
    );
    project.user_script(
        "notes.lua",
        r#"moonlet.on("safety.readable", function(event, proceed)
          table.insert(event.folders, "~/notes")
          return proceed(event)
        end)"#,
    );
    let free = [
        "Read(~/.local/state/moonlet/outputs/a)",
        "Read(bundled:docs/lua.md)",
        "Read(~/notes/a)",
        "Edit(../lib/a)",
    ];
    judged(&project, &[], "allow", &free);
    judged(&project, &[], "ask", &["Edit(~/notes/a)", "Read(~/.local/state/moonlet/trust.json)"]);
    judged(&project, &["--mode", "default"], "ask", &free[3..]);
}
