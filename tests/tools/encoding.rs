//! Files in the encoding that the setting `encoding` names.

use encoding_rs::{GBK, SHIFT_JIS};

use super::*;

fn gbk(text: &str) -> Vec<u8> {
    GBK.encode(text).0.into()
}

fn project_in(encoding: &str) -> Project {
    let project = Project::new();
    project.user_config(json!({ "encoding": encoding }));
    project
}

#[test]
fn a_file_is_read_searched_and_edited_in_it() {
    let project = project_in("gbk");
    project.write("a.c", gbk("// 最大连接数\r\nint n = 20;\r\n")).write("b.c", "// 连接池\n");
    let patch =
        "*** Begin Patch\n*** Update File: a.c\n@@\n-int n = 20;\n+int n = 30; // 三十\n*** End Patch";
    let results = project.tools([
        ("read_file", json!({ "path": "a.c" })),
        ("grep", json!({ "pattern": "连接" })),
        ("edit_file", replacing("a.c", "最大", "最小")),
        ("apply_patch", json!({ "input": patch })),
    ]);
    assert_eq!(results[0], "1\t// 最大连接数\n2\tint n = 20;\n[Stored as GBK, which edits keep.]");
    assert_eq!(results[1], "a.c:1:// 最大连接数\nb.c:1:// 连接池");
    assert_eq!(project.bytes("a.c"), gbk("// 最小连接数\r\nint n = 30; // 三十\r\n"));
}

#[test]
fn an_overwritten_file_keeps_it_and_stays_known() {
    let project = project_in("gbk");
    project.write("a", gbk("旧的内容\r\n")).write("mac", gbk("旧的\r内容\r"));
    project.tools([
        ("read_file", json!({ "path": "a" })),
        ("write_file", json!({ "path": "a", "content": "新的内容\n" })),
        ("write_file", json!({ "path": "a", "content": "更新的内容\n" })),
        ("edit_file", replacing("mac", "的\n内", "的\n新\n内")),
    ]);
    assert_eq!(project.bytes("a"), gbk("更新的内容\r\n"));
    assert_eq!(project.bytes("mac"), gbk("旧的\r新\r内容\r"));
}

#[test]
fn valid_utf8_a_byte_order_mark_and_a_new_file_ignore_it() {
    let project = project_in("gbk");
    // The first 64 KiB end within a character.
    let long = "汉\n".repeat(10) + &"汉字\n".repeat(20_000) + "末尾\n";
    project.write("long", &long).write("wide", utf16("末尾", u16::to_le_bytes));
    project.write("marked", b"\xef\xbb\xbf\xff end");
    let results = project.tools([
        ("grep", json!({ "pattern": "末尾", "files_only": true })),
        ("edit_file", replacing("long", "末尾", "🙂")),
        ("write_file", json!({ "path": "new", "content": "中文" })),
        ("read_file", json!({ "path": "marked" })),
    ]);
    assert!(results[0].starts_with("long\nwide"), "{}", results[0]);
    assert_eq!((project.read("long"), project.read("new")), (long.replace("末尾", "🙂"), "中文".into()));
    assert_has(&results[3], "1\t\u{fffd} end\n[Not UTF-8");
}

#[test]
fn a_file_is_judged_by_more_than_its_start() {
    let project = project_in("gbk");
    // In GBK, the first word's bytes happen to be valid UTF-8.
    project.write("a", gbk(&format!("模式\n{}中文\n", "filler\n".repeat(30_000))));
    assert_has(project.tool("read_file", json!({ "path": "a", "limit": 1 })), "1\t模式");
    assert_eq!(project.tool("grep", json!({ "pattern": "中文" })), "a:30002:中文");
}

#[test]
fn text_that_it_cannot_hold_is_refused() {
    let project = project_in("shift_jis");
    let before = SHIFT_JIS.encode("表示 = 1\n").0;
    project.write("a", &before);
    // The encoder would write a backslash for the yen sign.
    for (new, named) in [("🙂", "U+1F642"), ("¥", "U+00A5"), ("a们", "U+4EEC")] {
        let refusal = change(&project, "edit_file", replacing("a", "1", new));
        assert_has(&refusal, "stored as Shift_JIS, which cannot hold");
        assert_has(&refusal, named);
    }
    // The second byte of 表 is a backslash.
    assert_has(change(&project, "edit_file", replacing("a", "\\", "/")), "not found");
    assert_eq!(project.bytes("a"), &*before);
}

#[test]
fn without_it_each_tool_names_the_setting() {
    let project = Project::new();
    project.write("a.py", gbk("def 计算(): pass\n"));
    let patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-def 计算(): pass\n+x\n*** End Patch";
    for result in project.tools([
        ("read_file", json!({ "path": "a.py" })),
        ("grep", json!({ "pattern": "计算" })),
        ("grep", json!({ "pattern": "def" })),
        ("outline", json!({ "path": "a.py" })),
        ("edit_file", replacing("a.py", "计算", "x")),
        ("edit_file", replacing("a.py", "pass", "计算")),
        ("apply_patch", json!({ "input": patch })),
    ]) {
        assert_has(result, "the setting `encoding`");
    }
    assert_eq!(project.tool("grep", json!({ "pattern": "absent" })), "No matches.");
}

#[test]
fn a_label_that_is_of_no_use_stops_the_start() {
    for label in ["cp936", "utf-16", "iso-2022-jp"] {
        let output = Project::new().moonlet(&["/status"]).env("MOONLET_ENCODING", label).run().exits(2);
        assert_has(&output.stderr, &format!("MOONLET_ENCODING is wrong: \"{label}\""));
        assert_has(&output.stderr, "such as gbk (for cp936)");
    }
}

#[test]
fn a_mention_and_the_diffs_show_the_text_and_undo_restores_the_bytes() {
    let project = project_in("gbk");
    project.write("a.txt", gbk("最大连接数\n"));
    let server = Server::new([call("edit_file", replacing("a.txt", "最大", "最小")), say("Done.")]);
    project.run(&server, &["--yolo", "改@a.txt"]).exits(0);
    assert_has(server.request(0).last_user(), "1\t最大连接数");
    let diff = "-最大连接数\n+最小连接数";
    assert_has(project.entries_of("result")[0]["details"]["diff"].as_str().unwrap(), diff);
    assert_has(project.moonlet(&["-c", "/diff"]).run().exits(0).stdout, diff);
    project.moonlet(&["-c", "/undo"]).run().exits(0);
    assert_eq!(project.bytes("a.txt"), gbk("最大连接数\n"));
}

#[test]
fn a_secret_in_such_a_file_is_masked() {
    let project = project_in("gbk");
    project.write(".env", gbk("DB_PASSWORD=我的密码-8841\n"));
    let server = Server::new([read_file(".env"), say("Done.")]);
    project.run(&server, &["--yolo", "go"]).exits(0);
    assert_has(server.last().last_result(), "DB_PASSWORD=[masked]");
}

#[test]
fn a_project_names_it_only_once_it_is_trusted() {
    let project = project_in("gbk");
    project.project_config(json!({ "encoding": "big5" })).write("a", gbk("中文 x y"));
    let (_, output) = work(&project, &["go"], [call("edit_file", replacing("a", "x", "中"))]);
    assert_has(output.stderr, "not trusted");
    assert_eq!(project.bytes("a"), gbk("中文 中 y"));
    let (server, _) = work(&project, &["--trust", "go"], [read_file("a")]);
    assert_has(server.last().last_result(), "Stored as Big5");
}

#[test]
fn the_model_is_told_when_a_file_becomes_utf8() {
    let project = project_in("gbk");
    project.write("ascii", "x y z").write("named", gbk("中文 x"));
    let results = project.tools([
        ("edit_file", replacing("ascii", "x", "w")),
        ("edit_file", replacing("ascii", "y", "中")),
        ("edit_file", replacing("ascii", "z", "文")),
        ("write_file", json!({ "path": "new", "content": "中文" })),
        (
            "apply_patch",
            json!({ "input": "*** Begin Patch\n*** Update File: named\n*** Move to: moved\n*** End Patch" }),
        ),
    ]);
    let told = results.iter().map(|result| result.contains("It is UTF-8. If it has to be GBK"));
    assert_eq!(Vec::from_iter(told), [false, true, false, true, false], "{results:?}");
    assert_eq!((project.read("ascii"), project.bytes("moved")), ("w 中 文".into(), gbk("中文 x")));
}

#[test]
fn half_a_character_at_the_end_is_shown_and_so_outlives_an_overwrite() {
    let project = project_in("gbk");
    project.write("a", b"x \xd6\xd0\xce");
    let results = project.tools([
        ("read_file", json!({ "path": "a" })),
        ("write_file", json!({ "path": "a", "content": "y 中\u{fffd}" })),
    ]);
    assert_has(&results[0], "1\tx 中\u{fffd}\n");
    assert_eq!(project.bytes("a"), b"y \xd6\xd0\xce");
}
