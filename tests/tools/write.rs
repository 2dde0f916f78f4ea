//! `write_file`, and what both writers guarantee.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use super::*;

fn writing(path: &str, content: &str) -> Value {
    json!({ "path": path, "content": content })
}

#[test]
fn a_new_file_gets_its_folders_and_exactly_its_content() {
    let project = Project::new();
    project.tools([
        ("write_file", writing("~/my café/a.txt", "x\r\ny")),
        ("edit_file", replacing("~/my café/a.txt", "y", "z")),
    ]);
    assert_eq!(project.read(project.home.join("my café/a.txt")), "x\r\nz");
    assert!(!project.exists("~"));
}

#[test]
fn a_file_that_was_not_read_takes_only_an_exact_and_unique_edit() {
    let project = Project::new();
    project.write("f", "\tmine\nx\nx\n");
    let mut all = replacing("f", "x", "y");
    all["replace_all"] = true.into();
    let results = project.tools([
        ("write_file", writing("f", "x")),
        ("edit_file", replacing("f", "    mine", "x")),
        ("edit_file", replacing("f", "mind", "x")),
        ("edit_file", all),
        ("edit_file", replacing("f", "mine", "ours")),
        ("write_file", writing("f", "x")),
    ]);
    for index in [0, 1, 2, 3, 5] {
        assert_has(&results[index], "has not been read");
        assert_lacks(&results[index], "mine");
    }
    assert_eq!(project.read("f"), "\tours\nx\nx\n");
}

#[test]
fn after_a_change_by_others_only_an_exact_edit_applies_but_a_touch_is_no_change() {
    let project = Project::new();
    project.write("f", "one\n  four\n");
    let results = project.tools([
        ("read_file", json!({ "path": "f" })),
        ("bash", json!({ "command": "cp -p f before; printf 'two\\n  four\\n' > f; touch -r before f" })),
        ("edit_file", replacing("f", "\tfour", "lost")),
        ("edit_file", replacing("f", "four", "five")),
        ("write_file", writing("f", "lost")),
        ("read_file", json!({ "path": "f" })),
        ("bash", json!({ "command": "touch -t 200001010000 f" })),
        ("write_file", writing("f", "three\n  five\n")),
    ]);
    assert_has(&results[2], "has changed since");
    assert_has(&results[3], "Edited f: 1 replacement at line 2. Note: other lines of it have changed");
    assert_has(&results[4], "has changed since");
    assert_eq!(results[7], "Wrote f (2 lines): 1 line removed, 1 added.");
}

#[test]
fn a_file_is_overwritten_only_once_all_of_it_was_seen() {
    let project = Project::new();
    let old: String = (1..=3000).map(|number| format!("{number}\n")).collect();
    project.write("f", &old).write("wide", "x".repeat(5000) + "\ny\n");
    let read =
        |offset: usize, limit: usize| ("read_file", json!({ "path": "f", "offset": offset, "limit": limit }));
    let results = project.tools([
        read(1, 20),
        ("write_file", writing("f", "1\n")),
        ("edit_file", replacing("f", "\n7\n", "\nseven\n")),
        ("write_file", writing("f", "1\n")),
        ("read_file", json!({ "path": "wide" })),
        ("write_file", writing("wide", "y\n")),
        read(1501, 1500),
        read(1, 1500),
        ("write_file", writing("f", "1\n")),
    ]);
    assert_has(&results[1], "edit_file; or first read the rest, from offset=21");
    assert_has(&results[3], "have not seen the whole file");
    assert_has(&results[5], "have not seen the whole file");
    assert_eq!(results[8], "Wrote f (1 line): 2999 lines removed, 0 added.");
}

#[test]
fn a_placeholder_never_takes_the_place_of_code() {
    let project = Project::new();
    let old: String = (0..50).map(|number| format!("x{number} = {number}\n")).collect();
    project.write("f.py", &old).write("kept.py", "# ... rest unchanged ...\na = 1\nb = 2\n");
    for args in [
        writing("f.py", "x0 = 1\n# ... rest unchanged ...\n"),
        replacing("f.py", &old, "// existing code here\n"),
    ] {
        let tool = if args["content"].is_string() { "write_file" } else { "edit_file" };
        assert_has(change(&project, tool, args), "looks like a placeholder");
    }
    assert_eq!(project.read("f.py"), old);
    assert_has(change(&project, "write_file", writing("kept.py", "# ... rest unchanged ...\n")), "Wrote");
}

#[test]
fn nobody_is_asked_about_an_edit_that_cannot_apply_unless_that_would_tell_of_a_private_file() {
    let project = Project::new();
    project.write("f", "one\n").write(project.home.join("private"), "one\n");
    for (path, code, message) in [("f", 0, "does not match"), ("~/private", 4, "needs approval")] {
        let server = Server::new([call("edit_file", replacing(path, "two", "2")), say("Oh.")]);
        project.run(&server, &["Go."]).exits(code);
        assert_has(server.last().last_result(), message);
    }
    project.write(".env", "A=1\n");
    let server = Server::new([call("edit_file", replacing(".env", "A=1", "A=2")), say("Oh.")]);
    project.run(&server, &["--accept-edits", "Go."]).exits(4);
}

#[test]
fn an_overwritten_file_keeps_its_form() {
    for (before, after) in [
        ("\u{feff}a\r\nb\r\n".into(), "\u{feff}é\r\n".into()),
        (utf16("a\n", u16::to_le_bytes), utf16("é\n", u16::to_le_bytes)),
        (b"\x1f\x8b\0".into(), "é\n".into()),
        (b"caf\xe9\n".into(), b"caf\xe9\n".to_vec()),
    ] {
        let project = Project::new();
        project.write("f", before);
        let result = change(&project, "write_file", writing("f", "é\n"));
        assert_eq!(project.bytes("f"), after, "{result}");
    }
}

#[test]
fn mode_owner_and_links_are_kept() {
    let project = Project::new();
    project.write_executable("run.sh", "old").write("linked", "old");
    symlink("run.sh", project.path("soft")).unwrap();
    fs::hard_link(project.path("linked"), project.path("hard")).unwrap();
    // Only root can give a file away; for anyone else the owner to keep is their own.
    _ = std::os::unix::fs::chown(project.path("run.sh"), Some(1234), Some(1234));
    let identity = || {
        fs::metadata(project.path("run.sh")).map(|about| (about.mode(), about.uid(), about.gid())).unwrap()
    };
    let before = identity();
    change(&project, "edit_file", replacing("soft", "old", "new"));
    change(&project, "write_file", writing("hard", "n"));
    assert_eq!(
        (project.read("run.sh"), project.read("linked"), identity()),
        ("new".into(), "n".into(), before)
    );
    assert!(project.path("soft").is_symlink());
    assert_eq!(project.files(".").len(), 4);
}

#[test]
fn a_write_that_fails_half_way_leaves_the_old_file() {
    let project = Project::new();
    project.write("alone", "old").write("linked", "old");
    fs::hard_link(project.path("linked"), project.path("hard")).unwrap();
    let large = "x".repeat(20_000);
    let server = Server::new([
        call("read_file", json!({ "path": "alone" })).call("read_file", json!({ "path": "linked" })),
        call("write_file", writing("alone", &large)).call("write_file", writing("linked", &large)),
        say("Done."),
    ]);
    project.shell("ulimit -f 8; moonlet --yolo --no-session Go.").server(&server).run().exits(0);
    server.last().results()[2..].iter().for_each(|result| assert_has(result, "Cannot write"));
    assert_eq!([project.read("alone"), project.read("linked")], ["old", "old"]);
    assert_eq!(project.files(".").len(), 3);
}

#[test]
fn a_kill_during_a_write_leaves_the_old_file_or_the_new() {
    let project = Project::new();
    let [old, new] = ["old", "new"].map(|word| format!("{word}\n{}", "# filler\n".repeat(100_000)));
    project.write_executable("run.sh", &old);
    let server = Server::new([
        call("read_file", json!({ "path": "run.sh", "limit": 1 })),
        call("edit_file", replacing("run.sh", "old", "new")),
        say("Done.").stall(),
    ]);
    let running = project.moonlet(&["--yolo", "Go."]).server(&server).spawn();
    wait_until("the write has begun", || project.files(".").len() > 1 || server.count() == 3);
    running.signal(SIGKILL);
    running.wait();
    assert!([old, new].contains(&project.read("run.sh")));
    assert_eq!(fs::metadata(project.path("run.sh")).unwrap().mode() & 0o777, 0o755);
}

#[test]
fn what_is_not_a_file_is_not_written() {
    let project = Project::new();
    project.write("folder/file", "").shell("mkfifo pipe").run().exits(0);
    let results = project.tools(
        ["folder", "pipe", "new/", "folder/file/below"].map(|path| ("write_file", writing(path, "x"))),
    );
    for (result, reason) in
        results.iter().zip(["a directory", "a named pipe", "a directory", "Not a directory"])
    {
        assert_has(result, reason);
    }
    assert!(!project.exists("new"));
}
