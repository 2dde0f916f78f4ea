//! The file view.

use std::os::unix::fs::symlink;

use super::client::*;
use crate::support::*;

#[test]
fn text_folders_pictures_and_other_files_are_told_apart() {
    let (project, server) = (Project::new(), Server::new([]));
    project.write("src/a b+é&.rs", "fn main() {}\n").write("empty", "").write("data.bin", b"a\0b");
    project.write("dot.gif", b"GIF89a\x01\0\x01\0\0\0\0;").write("long.txt", "123456\n".repeat(200_000));
    project.write("utf16.txt", b"\xFF\xFEh\0\xE9\0\r\0\n\0").write("latin1.txt", b"h\xE9\r\n");
    project.shell("mkfifo pipe").run().exits(0);
    let panel = Panel::start(&project, &server, &[]);
    let view = |path: &str| panel.get_path("/file", path).ok();

    let source = view(project.path("src/../src/a b+é&.rs").to_str().unwrap());
    assert_eq!((&source["path"], text(&source)), (&json!("src/a b+é&.rs"), "fn main() {}\n".into()));
    assert_eq!(
        [text(&view("utf16.txt")), text(&view("latin1.txt")), text(&view("empty"))],
        ["hé\n", "h\u{fffd}\n", ""]
    );
    assert_eq!(view("src")["entries"], json!(["a b+é&.rs"]));
    assert_has(panel.get("/file").ok()["entries"].to_string(), "\"src/\"");
    assert_eq!(view("data.bin"), json!({ "kind": "binary", "path": "data.bin", "size": 3 }));
    assert_eq!(view("dot.gif")["media_type"], "image/gif");
    let long = view("long.txt");
    assert_eq!((&long["truncated"], text(&long).len()), (&json!(true), (1 << 20) / 7 * 7));
    panel.get_path("/file", "missing").is_refused(404, "No such file");
    panel.get_path("/file", "pipe").is_refused(403, "neither a file nor a folder");
    panel.get("/file?path=empty%00").is_refused(400, "UTF-8");
}

#[test]
fn nothing_outside_the_workspace_is_shown_even_in_yolo_mode() {
    let (project, server) = (Project::new(), Server::new([]));
    let sibling = format!("{}-other/private.txt", project.dir.display());
    project.write("../private.txt", "private").write(&sibling, "private").write("own.txt", "own");
    project.write(project.home.join("private.txt"), "private");
    for (link, target) in [("out", "../private.txt"), ("up", ".."), ("in", "own.txt"), ("circle", "circle")] {
        symlink(target, project.path(link)).unwrap();
    }
    let panel = Panel::start(&project, &server, &["--yolo"]);
    let escapes = [
        "..",
        "../private.txt",
        "x/../../private.txt",
        "out",
        "up/private.txt",
        "~/private.txt",
        "../missing",
    ];
    for path in escapes.into_iter().chain([sibling.as_str(), "bundled:docs/lua.md"]) {
        panel.get_path("/file", path).is_refused(403, "outside the workspace");
    }
    assert_eq!(panel.get_path("/file", "circle").status, 404);
    assert_eq!(text(&panel.get_path("/file", "in").ok()), "own");
    assert_eq!(panel.get("/file").ok()["entries"], json!(["circle", "in", "own.txt"]));
}

#[test]
fn rules_hold_also_through_links_and_looking_leaves_no_trace() {
    let (project, server) = (Project::new(), Server::new([say("Hello.")]));
    for path in ["vault/a.txt", "asked.txt", "scripted.txt", ".env", "free.txt"] {
        project.write(path, "x");
    }
    symlink("vault/a.txt", project.path("alias")).unwrap();
    let guard = r#"moonlet.on("permit", function(call, proceed)
      return call.args.path:find("scripted") and "deny" or proceed(call)
    end)"#;
    project.user_script("guard.lua", guard);
    let panel =
        Panel::start(&project, &server, &["--deny", "Read(./vault/**)", "--ask", "Read(./asked.txt)"]);
    panel.run(&mut panel.open_page(), "Hi");
    let logged = project.entries();
    for (path, why) in [
        ("vault/a.txt", "deny rule"),
        ("alias", "deny rule"),
        ("asked.txt", "ask rule"),
        ("scripted.txt", "forbids"),
        (".env", ".env"),
    ] {
        panel.get_path("/file", path).is_refused(403, why);
    }
    let mut entries = panel.get("/file").ok()["entries"].as_array().unwrap().clone();
    entries.retain(|entry| entry != "vault/");
    assert_eq!(entries, ["free.txt"]);
    assert_lacks(panel.get_path("/file", "vault").body, "a.txt");
    assert_eq!(project.entries(), logged);
}

#[test]
fn a_key_file_that_may_be_read_is_masked() {
    let (project, server) = (Project::new(), Server::new([]));
    project.write("app/.env", "DB_PASSWORD=hunter2hunter2\n");
    let panel = Panel::start(&project, &server, &["--yolo"]);
    assert_eq!(text(&panel.get_path("/file", "app/.env").ok()), "DB_PASSWORD=[masked]\n");
}

/// For each mention, what in it is a path, and then the files that it may mean.
fn links(panel: &Panel, mentions: &[&str]) -> Vec<String> {
    let answer = panel.post("/links", json!({ "mentions": mentions, "fresh": true })).ok();
    let describe = |link: &Value| format!("{} {}", link["written"].as_str().unwrap_or("-"), link["paths"]);
    answer["links"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_mention_names_the_file_at_its_path_or_else_those_that_end_so() {
    let (project, server) = (Project::new(), Server::new([]));
    for path in ["a.py", "src/a.py", "src/app.py", "x/u.py", "y/u.py", "my notes.md", "notes.md", "说明.md"]
    {
        project.write(path, "x");
    }
    let panel = Panel::start(&project, &server, &[]);
    for (mention, expected) in [
        ("in a.py", r#"a.py ["a.py"]"#),
        ("(app.py", r#"app.py ["src/app.py"]"#),
        ("u.py", r#"u.py ["x/u.py","y/u.py"]"#),
        ("see my notes.md", r#"my notes.md ["my notes.md"]"#),
        ("请看说明.md", r#"说明.md ["说明.md"]"#),
        ("in src/", r#"src/ ["src"]"#),
    ] {
        assert_eq!(links(&panel, &[mention]), [expected]);
    }
    for mention in ["", "src", "pp.py", "rc/app.py", "lib/a.py", "éa.py", "旧/旧说明.md", "a.py\0", "new.py"]
    {
        assert_eq!(links(&panel, &[mention]), ["- []"], "{mention}");
    }

    project.write("src/new.py", "x");
    assert_eq!(links(&panel, &["new.py"]), [r#"new.py ["src/new.py"]"#]);
    for number in 0..21 {
        project.write(format!("{number}/mod.rs"), "x");
    }
    let many = &panel.post("/links", json!({ "mentions": ["mod.rs"], "fresh": true })).ok()["links"][0];
    assert_eq!((many["paths"].as_array().unwrap().len(), &many["truncated"]), (20, &json!(true)));
}

#[test]
fn what_the_file_view_would_refuse_is_no_link() {
    let (project, server) = (Project::new(), Server::new([]));
    for path in ["../private.txt", "vault/a.txt", ".env", "sample/.env.txt", "shut.txt", "other/shut.txt"] {
        project.write(path, "x");
    }
    symlink("../private.txt", project.path("out.txt")).unwrap();
    symlink("../vault/a.txt", project.path("sample/alias.txt")).unwrap();
    project.shell("mkfifo pipe.txt").run().exits(0);
    let panel =
        Panel::start(&project, &server, &["--deny", "Read(./vault/**)", "--deny", "Read(./shut.txt)"]);
    let refused =
        ["../private.txt", "out.txt", "vault/a.txt", "a.txt", "alias.txt", ".env", "shut.txt", "pipe.txt"];
    assert_eq!(links(&panel, &refused), ["- []"; 8]);
    assert_eq!(links(&panel, &["bundled:docs/lua.md"]), ["- []"]);
}

#[test]
fn a_batch_of_mentions_is_bounded() {
    let (project, server) = (Project::new(), Server::new([]));
    let panel = Panel::start(&project, &server, &[]);
    assert_eq!(links(&panel, &["a.py"; 200]).len(), 200);
    for mentions in [
        json!(null),
        json!("a"),
        json!([1]),
        json!({ "a": "b" }),
        json!(vec!["a"; 201]),
        json!(["a".repeat(1025)]),
    ] {
        panel.post("/links", json!({ "mentions": mentions })).is_refused(400, "at most 200 strings");
    }
}
