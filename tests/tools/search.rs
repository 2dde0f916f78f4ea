//! `grep` and `list_dir`.

use std::os::unix::fs::symlink;

use super::*;

#[test]
fn grep_takes_each_of_its_options() {
    let project = Project::new();
    project.write("b.md", "Word\n").write("src/a.rs", "1\nword\n3\n4\n5\n6\nword\nword\n9\n10\n");
    let results = project.tools(
        [
            json!({ "pattern": "^word$" }),
            json!({ "pattern": "word", "ignore_case": true, "files_only": true }),
            json!({ "pattern": "[wW]ord", "glob": "*.{md,txt}" }),
            json!({ "pattern": "^1$", "path": "src", "glob": "src/*.rs" }),
            json!({ "pattern": "word", "path": "src/a.rs", "context": 1 }),
            json!({ "pattern": r"3\s4|^$" }),
            json!({ "pattern": "word(" }),
        ]
        .map(|args| ("grep", args)),
    );
    assert_eq!(results[0], "src/a.rs:2:word\nsrc/a.rs:7:word\nsrc/a.rs:8:word");
    assert_eq!(results[1..4], ["b.md\nsrc/a.rs", "b.md:1:Word", "src/a.rs:1:1"]);
    assert_eq!(results[4], "src/a.rs\n1-1\n2:word\n3-3\n--\n6-6\n7:word\n8:word\n9-9");
    assert_eq!(results[5], "No matches.");
    assert_has(&results[6], "unclosed group");
}

#[test]
fn grep_reads_text_in_any_form_and_says_what_it_skipped() {
    let project = Project::new();
    project.write("bom", "\u{feff}word\r\n").write("latin", b"\xe9\nword").write("program", "word\0");
    project.write("wide", utf16("a\r\nword\r\n", u16::to_be_bytes)).shell("mkfifo pipe").run().exits(0);
    assert_eq!(
        project.tool("grep", json!({ "pattern": "^word$" })),
        "bom:1:word\nlatin:2:word\nwide:2:word\n[Left out: 1 binary file, 1 link or special file.]"
    );
}

#[test]
fn a_match_in_a_huge_line_is_shown_with_what_is_around_it() {
    let project = Project::new();
    // The first lies across the point at which a line is cut into pieces.
    for (name, before) in [("a", (256 << 10) - 3), ("b", 3 << 19)] {
        project.write(name, format!("{}needle{}\nneedle\n", "x".repeat(before), "y".repeat(3 << 19)));
    }
    let results = project.tools(["needle", "^y|x$"].map(|pattern| ("grep", json!({ "pattern": pattern }))));
    let expected = |name| {
        format!(
            "{name}:1:[line cut] …{}needle{}… [line cut]\n{name}:2:needle",
            "x".repeat(100),
            "y".repeat(294)
        )
    };
    assert_eq!(results, [format!("{}\n{}", expected("a"), expected("b")), "No matches.".into()]);
}

#[test]
fn too_many_matches_give_the_first_in_order() {
    let project = Project::new();
    for number in 0..100 {
        project.write(format!("{}/{number:02}", number / 10), "word\n".repeat(50));
    }
    let result = project.tool("grep", json!({ "pattern": "word" }));
    let (found, note) = result.rsplit_once('\n').unwrap();
    let all = (0..5000).map(|at| format!("{}/{:02}:{}:word", at / 500, at / 50, at % 50 + 1));
    assert!(
        result.len() > 25_000
            && result.len() <= 30_000
            && found.lines().zip(all).all(|(line, expected)| line == expected)
    );
    assert_has(note, "there are more matches");
}

#[test]
fn ignored_files_are_seen_only_when_tracked_or_named() {
    let project = Project::new();
    for path in [".dot", "built/kept", "built/made", "logs/a.log", "own.swp"] {
        project.write(path, "word");
    }
    project.write(".gitignore", "built/\n*.log\n").write(project.home.join(".config/git/ignore"), "*.swp\n");
    project.git_init().git(&["add", "-f", "built/kept"]);
    let grep = |path| ("grep", json!({ "pattern": "word|HEAD", "path": path, "files_only": true }));
    let results =
        project.tools([("list_dir", json!({})), grep("."), grep("built"), grep("logs"), grep("own.swp")]);
    let note = "[Left out: 3 git-ignored paths (give one as path to look there).]";
    assert_eq!(results[0], project.git(&["ls-files"]) + note);
    assert_eq!(results[1], format!(".dot\nbuilt/kept\n{note}"));
    assert_eq!(results[2..], ["built/kept\nbuilt/made", "logs/a.log", "own.swp"]);
}

#[test]
fn the_users_git_settings_can_name_another_excludes_file() {
    let project = Project::new();
    project.git_init().write("a.swp", "").write("b.bak", "");
    project
        .write(project.home.join(".config/git/ignore"), "*.swp\n")
        .write(project.home.join("my #1"), "*.bak\n");
    project.write(project.home.join(".gitconfig"), "[include]\n\tpath = more\n");
    project.write(project.home.join("more"), "[Core]\r\n\tExcludesFile = \"~/my #1\" ; why\r\n");
    assert_eq!(project.git(&["ls-files", "-o", "--exclude-standard"]), "a.swp\n");
    assert_has(project.tool("list_dir", json!({})), "a.swp\n[Left out: 1 git-ignored");
}

#[test]
fn links_are_followed_only_when_named() {
    let project = Project::new();
    for from in 0..12 {
        project.write(format!("d{from}/file"), "word");
        (0..12).for_each(|to| symlink(format!("../d{to}"), project.path(format!("d{from}/to{to}"))).unwrap());
    }
    let results =
        project.tools([".", "d0/to3"].map(|path| ("grep", json!({ "pattern": "word", "path": path }))));
    assert_eq!(results[0].matches(":word").count(), 12);
    assert_has(&results[1], "d3/file:1:word");
}

#[test]
fn list_dir_takes_each_of_its_options() {
    let project = Project::new();
    project.write("a.md", "").write("src/b.rs", "").write("src/deep/c.rs", "").write("two\nlines", "");
    std::fs::create_dir(project.path("empty")).unwrap();
    let options = [
        json!({}),
        json!({ "path": "src", "depth": 1 }),
        json!({ "glob": "**/*.rs" }),
        json!({ "path": "empty" }),
        json!({ "path": "srcs" }),
    ];
    let results = project.tools(options.map(|args| ("list_dir", args)));
    assert_eq!(results[0], "a.md\nempty/\nsrc/b.rs\nsrc/deep/c.rs\n\"two\\nlines\"");
    assert_has(&results[1], "src/b.rs\nsrc/deep/\n[Listed to depth 1");
    assert_eq!(results[2..4], ["src/b.rs\nsrc/deep/c.rs", "No files found in empty."]);
    assert_has(&results[4], "Did you mean \"src\"?");
}

#[test]
fn a_large_tree_is_listed_as_deep_as_fits() {
    let project = Project::new();
    for number in 0..400 {
        project.write(format!("a/b/{number:0100}"), "");
    }
    let results =
        project.write("z", "").tools([("list_dir", json!({})), ("list_dir", json!({ "path": "a/b" }))]);
    assert_has(&results[0], "a/b/\nz\n[Listed to depth 2");
    assert_has(&results[1], "there are more");
}

#[test]
fn brackets_in_a_glob_are_a_class_and_also_a_name() {
    let project = Project::new();
    for path in ["app/[id]/page.tsx", "app/[[...slug]]/a.jsx", "app/(shop)/[a,b]/c.tsx", "app/x/other.tsx"] {
        project.write(path, "word");
    }
    for (glob, found) in [
        ("app/[id]/*.tsx", "app/[id]/page.tsx"),
        ("app/[[...slug]]/*.[jt]sx", "app/[[...slug]]/a.jsx"),
        ("**/(shop)/[a,b]/*.{ts,tsx}", "app/(shop)/[a,b]/c.tsx"),
        ("app/[xy]/*", "app/x/other.tsx"),
    ] {
        assert_eq!(project.tool("list_dir", json!({ "glob": glob })), found);
        assert_eq!(
            project.tool("grep", json!({ "pattern": "word", "glob": glob, "files_only": true })),
            found
        );
    }
}

#[test]
fn grep_knows_unicode_classes() {
    let project = Project::new();
    project.write("a", "plain\n汉字\nΩ\n🙂\n");
    for (pattern, found) in
        [(r"\p{Han}+", "a:2:汉字"), (r"\p{Lu}", "a:3:Ω"), (r"\p{Emoji_Presentation}", "a:4:🙂")]
    {
        assert_eq!(project.tool("grep", json!({ "pattern": pattern })), found);
    }
}
