//! `apply_patch`.

use crate::support::*;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

fn patch(body: &str) -> Value {
    json!({ "input": format!("*** Begin Patch\n{body}\n*** End Patch") })
}

fn contents(project: &Project) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    project.files(".").into_iter().map(|path| (path.clone(), project.bytes(path))).collect()
}

const ALL_FOUR: &str = "*** Add File: new/a.txt\n+one\n+\n+two\n\n\
    *** Update File: crlf.txt\n@@\n a\n-b\n+B\n+B2\n\
    *** Delete File: gone.txt\n\
    *** Update File: run.sh\n*** Move to: bin/run.sh\n@@\n-echo old\n+echo new";

fn project_for_all_four() -> Project {
    let project = Project::new();
    project
        .write("crlf.txt", "\u{feff}a\r\nb\r\nc")
        .write("gone.txt", "x\n")
        .write_executable("run.sh", "echo old\n");
    project
}

#[test]
fn a_patch_adds_updates_deletes_and_moves_and_undo_takes_it_back() {
    let project = project_for_all_four();
    let before = contents(&project);
    let result = project.tool("apply_patch", patch(ALL_FOUR));
    assert_has(result, "Moved run.sh to bin/run.sh.");
    assert_eq!(project.read("new/a.txt"), "one\n\ntwo\n");
    assert_eq!(project.read("crlf.txt"), "\u{feff}a\r\nB\r\nB2\r\nc");
    assert_eq!(project.read("bin/run.sh"), "echo new\n");
    assert_eq!(fs::metadata(project.path("bin/run.sh")).unwrap().permissions().mode() & 0o777, 0o755);
    assert_eq!(project.files(".").len(), 3);
    project.moonlet(&["/undo"]).run().exits(0);
    assert_eq!(contents(&project), before);
}

#[test]
fn a_patch_applies_whole_or_not_at_all() {
    for (last, reason) in [
        ("*** Update File: twice\n@@\n-absent\n+x", "were not found"),
        ("*** Update File: twice\n@@\n-x\n+y", "2 matches"),
        ("*** Update File: twice\n@@ def absent\n-x\n+y", "has no line"),
        ("*** Update File: twice\n@@ -1,0 +2,1 @@\n+y", "not followed"),
        ("*** Update File: absent\n@@\n-x", "does not exist"),
        ("*** Delete File: absent", "does not exist"),
        ("*** Add File: twice\n+x", "has not been read"),
        ("*** Update File: crlf.txt\n*** Move to: twice", "exists already"),
        ("*** Delete File: link", "is a link"),
        ("*** Add File: x\nno sign", "does not belong"),
        ("*** Add File: new\n+a file where a folder has just been made", "a directory"),
    ] {
        let project = project_for_all_four();
        symlink("twice", project.write("twice", "x\nx\n").path("link")).unwrap();
        let before = contents(&project);
        assert_has(project.tool("apply_patch", patch(&format!("{ALL_FOUR}\n{last}"))), reason);
        assert_eq!(contents(&project), before, "{last}");
        assert!(!project.exists("new") && !project.exists("bin"));
    }
    let cut_off = json!({ "input": "*** Begin Patch\n*** Add File: a\n+half" });
    assert_has(Project::new().tool("apply_patch", cut_off), "cut off");
}

#[test]
fn a_patch_that_fills_the_disk_is_taken_back() {
    let project = project_for_all_four();
    project.write("long", format!("top\n{}", "line\n".repeat(30_000)));
    let before = contents(&project);
    let args = patch(&format!("{ALL_FOUR}\n*** Update File: long\n-top\n+first"));
    let server = Server::new([call("apply_patch", args), say("Done.")]);
    project.shell("ulimit -f 100; moonlet --yolo --profile bare Go.").server(&server).run().exits(0);
    assert_has(server.last().last_result(), "was taken back");
    assert_eq!(contents(&project), before);
    assert!(!project.exists("new") && !project.exists("bin"));
}

#[test]
fn hunks_find_their_places_as_models_write_them() {
    let old = "def a():\n\treturn 1\n\ndef b():\n\treturn 1\n";
    for (hunks, new) in [
        ("@@ def b():\n-\treturn 1\n+\treturn 2", "def a():\n\treturn 1\n\ndef b():\n\treturn 2\n"),
        (
            "@@ def b\n def b():\n-    return 1\n+    return 2",
            "def a():\n\treturn 1\n\ndef b():\n\treturn 2\n",
        ),
        ("@@\n-\treturn 1\n+\treturn 2\n*** End of File", "def a():\n\treturn 1\n\ndef b():\n\treturn 2\n"),
        ("@@\n-\treturn 1\n+\tone\n\n@@\n-\treturn 1\n+\ttwo", "def a():\n\tone\n\ndef b():\n\ttwo\n"),
        (
            "@@ -2,3 +2,2 @@\n \treturn 1\n\n-def b():\n+def c():",
            "def a():\n\treturn 1\n\ndef c():\n\treturn 1\n",
        ),
        ("-def a():\n+def z():", "def z():\n\treturn 1\n\ndef b():\n\treturn 1\n"),
        ("@@\n+end = 1", "def a():\n\treturn 1\n\ndef b():\n\treturn 1\nend = 1\n"),
    ] {
        let project = Project::new();
        let calls = [
            ("read_file", json!({ "path": "f" })),
            ("apply_patch", patch(&format!("*** Update File: f\n{hunks}"))),
        ];
        let result = project.write("f", old).tools(calls).remove(1);
        assert_eq!(project.read("f"), new, "{result}");
    }
}

#[test]
fn an_anchor_outweighs_a_likelier_match_elsewhere_and_the_result_names_the_place() {
    let old = "def get_all():\n    return 1\n@cached\ndef get():\n\treturn 1\ndef put():\n    return 1\n";
    for (hunks, from, to, line) in [
        ("@@ def get\n-    return 1\n+    return 2", "\treturn 1", "\treturn 2", 5),
        ("@@ def get():\n-@cached\n def get():", "@cached\n", "", 3),
        ("@@\n @cached\n@@\n+@fresh", "@cached\n", "@cached\n@fresh\n", 4),
    ] {
        let project = Project::new();
        let calls = [
            ("read_file", json!({ "path": "f" })),
            ("apply_patch", patch(&format!("*** Update File: f\n{hunks}"))),
        ];
        let result = project.write("f", old).tools(calls).remove(1);
        assert_eq!(project.read("f"), old.replace(from, to), "{result}");
        assert!(result.ends_with(&format!(" {line}.")), "{result}");
    }
}

#[test]
fn two_patches_in_one_input_are_one() {
    let project = Project::new();
    project.tool(
        "apply_patch",
        patch("*** Add File: a\n+1\n*** End Patch\n*** Begin Patch\n*** Add File: b\n+2"),
    );
    assert_eq!([project.read("a"), project.read("b")], ["1\n", "2\n"]);
}

#[test]
fn each_path_passes_the_gate_the_rules_and_the_hooks() {
    let guard = json!({ "hooks": { "PreToolUse": [{ "matcher": "Edit|Write", "hooks": [
        { "type": "command", "command": "! grep -q 'file_path[^,]*bin/run.sh' || exit 2" },
    ] }] } });
    for (args, config) in [
        (&["-y", "--deny", "Edit(bin/**)"][..], json!({})),
        (&["-y", "--deny", "Edit(gone.txt)"], json!({})),
        (&["-y", "--deny", "Write"], json!({})),
        (&["--plan"], json!({})),
        (&["--dont-ask"], json!({})),
        (&["-y"], guard),
    ] {
        let project = project_for_all_four();
        let (before, server) =
            (contents(&project), Server::new([call("apply_patch", patch(ALL_FOUR)), say("Oh.")]));
        project.user_config(config).moonlet(args).args(&["Go."]).server(&server).run();
        assert_has(server.last().last_result(), "Permission denied");
        assert_eq!(contents(&project), before);
    }
    let project = project_for_all_four();
    let server =
        Server::new([call("apply_patch", patch("*** Update File: run.sh\n*** Move to: ../out")), say("Oh.")]);
    project.run(&server, &["--accept-edits", "Go."]).exits(4);
    assert!(project.exists("run.sh"));
}

#[test]
fn it_is_declared_to_the_models_that_know_it_and_only_named_to_others() {
    for (model, is_declared) in
        [("gpt-6.2-sol", true), ("openai/gpt-oss-20b", true), ("claude-opus-5-6", false)]
    {
        let server = Server::new([call("list_dir", json!({})), say("Hi.")]);
        Project::new().run(&server, &["-m", model, "Hi."]).exits(0);
        let request = server.last();
        assert_eq!(request.tools().contains(&"apply_patch".into()), is_declared);
        assert_eq!(request.system().contains("apply_patch"), !is_declared);
        assert_eq!(request.texts("user"), ["Hi."]);
    }
}

#[test]
fn a_patch_that_is_run_as_a_program_works_too() {
    let project = Project::new();
    let command = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a\n+$HOME\n*** End Patch\nEOF\n";
    project.tool("bash", json!({ "command": command }));
    assert_eq!(project.read("a"), "$HOME\n");
}

fn samples<T>(strategy: impl Strategy<Value = T>) -> Vec<T> {
    let mut runner = TestRunner::deterministic();
    Vec::from_iter((0..200).map(|_| strategy.new_tree(&mut runner).unwrap().current()))
}

/// Applies each patch in turn, and gives the results.
fn apply_each(project: &Project, patches: impl Iterator<Item = Value>) -> Vec<Value> {
    let script = r#"moonlet.command { name = "each", run = function(path, agent)
      local results = {}
      for index, args in ipairs(moonlet.json.decode(moonlet.fs.read(path))) do
        results[index] = agent:call("apply_patch", args)
      end
      return moonlet.json.encode(results)
    end }"#;
    project.write("patches", Value::from_iter(patches).to_string()).user_script("each.lua", script);
    let output = project.command(&["--yolo", "--profile", "bare", "/each", "patches"]).exits(0);
    serde_json::from_str(&output.stdout).unwrap()
}

/// Each line is kept, dropped, changed or followed by a new one.
#[test]
fn a_patch_gives_the_text_that_it_was_made_for() {
    let fates = prop::collection::vec(0..8u8, 1..30)
        .prop_filter("a line is changed", |fates| fates.iter().any(|fate| *fate < 4));
    let cases = samples((fates, prop::sample::select(vec!["\n", "\r\n"]), any::<bool>()));
    let (project, mut patches, mut expected) = (Project::new(), Vec::new(), Vec::new());
    for (name, (fates, ending, has_last_ending)) in cases.into_iter().enumerate() {
        let (mut old, mut new, mut hunks) = (vec!["top".to_owned()], vec!["top".to_owned()], String::new());
        for (number, fate) in fates.iter().enumerate() {
            let (line, fresh) = (format!("  line {number}"), format!("é {number}"));
            let (hunk, kept) = match fate {
                0 => (format!("\n@@\n-{line}"), vec![]),
                1 => (format!("\n@@\n-{line}\n+{fresh}"), vec![fresh]),
                2 => (format!("\n@@\n {line}\n+{fresh}"), vec![line.clone(), fresh]),
                3 => (format!("\n@@ {line}\n+{fresh}"), vec![line.clone(), fresh]),
                _ => (String::new(), vec![line.clone()]),
            };
            old.push(line);
            new.extend(kept);
            hunks += &hunk;
        }
        let [old, new] =
            [old, new].map(|lines| lines.join(ending) + if has_last_ending { ending } else { "" });
        project.write(name.to_string(), old);
        patches.push(patch(&format!("*** Update File: {name}{hunks}")));
        expected.push(new);
    }
    let results = apply_each(&project, patches.into_iter());
    for (name, new) in expected.iter().enumerate() {
        assert_eq!(&project.read(name.to_string()), new, "{}", results[name]);
    }
}

#[test]
fn a_patch_that_fails_has_changed_nothing() {
    let lines = "*** Update File: DIR/a|*** Add File: DIR/d/b|*** Delete File: DIR/a|*** Move to: DIR/c|\
        *** End of File|@@|@@ two| one|-one|-two|+é|é||-";
    let bodies = samples(prop::collection::vec(prop::sample::select(Vec::from_iter(lines.split('|'))), 0..9));
    let project = Project::new();
    let patches = bodies.iter().enumerate().map(|(folder, body)| {
        project.write(format!("{folder}/a"), "one\ntwo");
        patch(&body.join("\n").replace("DIR", &folder.to_string()))
    });
    let results = apply_each(&project, patches);
    assert!(results.iter().any(|result| result["is_error"] != true));
    for (folder, result) in results.iter().enumerate().filter(|(_, result)| result["is_error"] == true) {
        assert_eq!(project.read(format!("{folder}/a")), "one\ntwo", "{result}");
        assert_eq!(project.path(folder.to_string()).read_dir().unwrap().count(), 1, "{result}");
    }
}
