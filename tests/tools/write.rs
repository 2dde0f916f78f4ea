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
fn a_file_that_was_not_read_is_refused() {
    let project = Project::new();
    project.write("f", "mine");
    for result in
        project.tools([("write_file", writing("f", "x")), ("edit_file", replacing("f", "mine", "x"))])
    {
        assert_has(result, "has not been read");
    }
    assert_eq!(project.read("f"), "mine");
}

#[test]
fn a_change_since_the_read_is_refused_but_a_touch_is_not() {
    let project = Project::new();
    project.write("f", "one\n");
    let results = project.tools([
        ("read_file", json!({ "path": "f" })),
        ("bash", json!({ "command": "cp -p f before; echo two > f; touch -r before f" })),
        ("write_file", writing("f", "lost")),
        ("edit_file", replacing("f", "two", "lost")),
        ("read_file", json!({ "path": "f" })),
        ("bash", json!({ "command": "touch -t 200001010000 f" })),
        ("edit_file", replacing("f", "two", "three")),
    ]);
    assert_has(&results[2], "has changed since");
    assert_has(&results[3], "has changed since");
    assert_eq!(project.read("f"), "three\n");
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
