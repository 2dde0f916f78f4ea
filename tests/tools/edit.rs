use super::*;

/// The file after one edit, and what the model was told.
#[track_caller]
fn edited(content: impl AsRef<[u8]>, old: &str, new: &str) -> (Vec<u8>, String) {
    let project = Project::new();
    project.write("f", content);
    let result = change(&project, "edit_file", replacing("f", old, new));
    (project.bytes("f"), result)
}

#[track_caller]
fn assert_edit(content: impl AsRef<[u8]>, old: &str, new: &str, expected: impl AsRef<[u8]>) {
    let (bytes, result) = edited(content, old, new);
    assert_eq!(bytes.escape_ascii().to_string(), expected.as_ref().escape_ascii().to_string(), "{result}");
}

#[track_caller]
fn assert_refused(content: impl AsRef<[u8]>, old: &str, new: &str, reason: &str) {
    let (bytes, result) = edited(&content, old, new);
    assert_has(result, reason);
    assert_eq!(bytes, content.as_ref());
}

#[test]
fn line_ends_are_matched_across_and_kept() {
    assert_edit("a=1\r\nb=2\r\nc=3\n", "a=1\nb=2", "a=1\nx=0\nb=9", "a=1\r\nx=0\r\nb=9\r\nc=3\n");
    assert_edit("a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r");
    assert_edit("x\ny", "x", "z", "z\ny");
}

#[test]
fn a_byte_order_mark_stays_and_is_never_added() {
    assert_edit("\u{feff}port=80\n", "port=80", "port=81", "\u{feff}port=81\n");
    assert_edit("port=80\n", "port=80", "port=81", "port=81\n");
}

#[test]
fn spaces_for_tabs_write_tabs() {
    assert_edit(
        "all:\n\tcc m.c\n",
        "    cc m.c",
        "    cc -O2 m.c\n    strip m",
        "all:\n\tcc -O2 m.c\n\tstrip m\n",
    );
}

#[test]
fn a_loose_match_leaves_the_rest_of_the_file_alone() {
    assert_edit("“hi”  \n\nit’s\n", "it's", "it is", "“hi”  \n\nit is\n");
}

#[test]
fn bytes_in_an_unknown_encoding_are_kept_and_not_mixed_with_utf8() {
    let gbk = b"// \xD6\xD0\xCE\xC4\nn=1\n";
    assert_edit(gbk, "n=1", "n=2", b"// \xD6\xD0\xCE\xC4\nn=2\n");
    assert_refused(gbk, "n=1", "n='é'", "must be ASCII");
    // In Shift JIS, the second byte of this character is a backslash.
    assert_refused(b"\x95\\\n", "\\", "/", "middle of a character");
}

#[test]
fn utf16_is_written_back_as_utf16() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_edit(utf16("🙂 ok\r\n", unit), "ok", "好\nb", utf16("🙂 好\r\nb\r\n", unit));
    }
    assert_refused(b"\xFF\xFEo\0k\0\x00\xDC", "ok", "no", "not valid UTF-16");
}

#[test]
fn the_replacement_is_literal() {
    assert_edit("run\n", "run", r"kill $$; echo $& $1 %1 \1", "kill $$; echo $& $1 %1 \\1\n");
}

#[test]
fn a_failed_edit_says_why_and_changes_nothing() {
    assert_refused("a\nb\na\n", "a", "c", "2 matches in f, at lines 1, 3");
    assert_refused("top\n\ttotal = 1 \n", "total = 2", "x", "2\t→total = 1·");
    assert_refused("a\n", "", "x", "old_string is empty");
    assert_refused("a\n", "a", "a", "nothing to change");
    assert_refused("a\0b", "a", "c", "binary");
    assert_has(Project::new().tool("edit_file", replacing("f", "a", "b")), "does not exist");
}

#[test]
fn replace_all_takes_every_match() {
    let project = Project::new();
    project.write("f", "a a\r\na\n");
    let args = json!({ "path": "f", "old_string": "a", "new_string": "a\nb", "replace_all": true });
    assert_has(change(&project, "edit_file", args), "3 replacements");
    assert_eq!(project.read("f"), "a\r\nb a\r\nb\r\na\nb\n");
}

#[test]
fn an_edit_past_a_limit_names_it() {
    for (matches, limit) in [(100_001, "100000 matches"), (100_000, "64 MiB")] {
        let project = Project::new();
        project.write("f", "a\n".repeat(matches));
        let args =
            json!({ "path": "f", "old_string": "a", "new_string": "b".repeat(1000), "replace_all": true });
        assert_has(change(&project, "edit_file", args), limit);
        assert_eq!(project.bytes("f").len(), 2 * matches);
    }
}

#[test]
fn two_edits_of_one_file_in_one_reply_both_hold() {
    let project = Project::new();
    project.write("f", "red blue");
    let server = Server::new([
        call("read_file", json!({ "path": "./f" })),
        call("edit_file", replacing("f", "red", "1")).call("edit_file", replacing("f", "blue", "2")),
        say("Done."),
    ]);
    project.run(&server, &["--yolo", "Go."]).exits(0);
    assert_eq!(project.read("f"), "1 2");
}
