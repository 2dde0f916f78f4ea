//! What is typed and not sent, and pictures. `tests/interop/panel/typing.test.mjs` has the page's half.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::client::*;
use crate::support::*;

fn type_in(panel: &Panel, text: &str) {
    let revision = panel.open_page().state["draft"]["revision"].clone();
    panel.post("/draft", json!({ "text": text, "revision": revision })).ok();
}

fn draft_of(panel: &Panel) -> String {
    text(&panel.open_page().state["draft"])
}

fn draft_files(project: &Project) -> Vec<PathBuf> {
    let mut files = project.files(project.state_dir.join("drafts"));
    files.retain(|file| file.ends_with("drafts.json"));
    files
}

#[test]
fn each_panel_keeps_its_own_draft_and_a_later_one_takes_over_all_that_were_left() {
    let (project, server) = (Project::new(), Server::new([]));
    let first = Panel::start(&project, &server, &[]);
    type_in(&first, "one");
    let second = Panel::start(&project, &server, &[]);
    assert_eq!(draft_of(&second), "");
    type_in(&second, "two");
    first.end(Some(SIGKILL));
    second.end(Some(SIGKILL));

    assert_eq!(draft_of(&Panel::start(&project, &server, &["--no-session"])), "");
    let third = Panel::start(&project, &server, &[]);
    assert!(["one\ntwo", "two\none"].contains(&draft_of(&third).as_str()));
    let [file] = &draft_files(&project)[..] else { panic!("the old folders are still there") };
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
    assert_eq!(third.get("/sessions").ok()["total"], 0);
}

#[test]
fn a_damaged_or_newer_file_is_left_alone() {
    let (project, server) = (Project::new(), Server::new([]));
    let contents = ["{", r#"{"version":1,"messages":[7]}"#, r#"{"version":2,"messages":[{"text":"new"}]}"#];
    let panels = contents.map(|_| Panel::start(&project, &server, &[]));
    for panel in panels {
        panel.end(Some(SIGKILL));
    }
    let files = draft_files(&project);
    for (file, content) in files.iter().zip(contents) {
        std::fs::write(file, content).unwrap();
    }
    assert_eq!(draft_of(&Panel::start(&project, &server, &[])), "");
    assert_eq!(Vec::from_iter(files.iter().map(|file| std::fs::read_to_string(file).unwrap())), contents);
}

#[test]
fn a_script_adds_to_the_draft_before_any_page_is_open() {
    let (project, server) = (Project::new(), Server::new([]));
    let script = r#"moonlet.command({ name = "suggest", run = function(text)
      return tostring(require("std.ui").draft(text))
    end })"#;
    project.user_script("suggest.lua", script);
    let panel = Panel::start(&project, &server, &[]);
    panel.input("/suggest Run the tests.");
    assert_eq!(panel.open_page().until_text("true").state["draft"]["text"], "Run the tests.");
}

#[test]
fn a_prompt_that_never_reaches_the_session_is_marked_as_not_sent() {
    let (project, server) = (Project::new(), Server::new([]));
    let script = r#"moonlet.on("run", function() return nil, "not today" end)"#;
    project.user_script("block.lua", script);
    let panel = Panel::start(&project, &server, &[]);
    let mut page = panel.open_page();
    for line in ["A long prompt", "/new"] {
        panel.run(&mut page, line);
    }
    assert_eq!(page.lines()[0], "unsent: A long prompt");
}

#[test]
fn the_largest_picture_is_taken_and_faulty_requests_are_told_what_is_wrong() {
    let (project, server) = (Project::new(), Server::new([say("Seen.")]));
    let panel = Panel::start(&project, &server, &[]);
    let png = |size: usize| {
        let mut bytes = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01".to_vec();
        bytes.resize(size - 12, 0);
        bytes.extend(b"\0\0\0\0IEND\xaeB`\x82");
        json!({ "data": STANDARD.encode(bytes) })
    };
    let id = panel.post("/picture", png(3840 << 10)).ok()["id"].clone();
    panel.post("/picture", png((3840 << 10) + 1)).is_refused(400, "smaller copy");
    panel.post("/picture", json!({ "data": 7 })).is_refused(400, "Base64");
    panel.get("/picture").is_refused(404, "attach it again");
    for (fields, status, why) in [
        (json!({ "text": "a", "pictures": "b" }), 400, "list"),
        (json!({ "text": "a", "pictures": ["b"] }), 404, "attach it again"),
        (json!({ "text": "a", "pictures": [id, id, id, id, id] }), 400, "at most 4"),
        (json!({ "text": "/cost", "pictures": [id] }), 400, "not with a command"),
    ] {
        panel.post("/input", fields).is_refused(status, why);
    }
    panel.post("/draft", json!({ "text": 7, "revision": 1 })).is_refused(400, "strings");
    panel.post("/draft", json!({ "text": "a", "revision": 0 })).is_refused(409, "revision");
    panel.post("/unsent", json!({ "id": 7 })).is_refused(409, "no longer");

    panel.post("/input", json!({ "text": "", "pictures": [id] })).ok();
    assert_eq!(panel.open_page().until_text("Seen.").items[0]["pictures"], json!([id]));
    assert_has(server.last().text(), "data:image/png");
}
