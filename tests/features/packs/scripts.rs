//! Installing, updating and removing packs of Lua scripts.

use crate::support::*;

/// A repository whose /greet says "one", and its URL. The pack's name is `work`.
fn pack() -> (Project, String) {
    let pack = Project::new();
    pack.write("lua/lib/word.lua", "return 'one'").write(
        "lua/commands/greet.lua",
        r#"require("profile") moonlet.command { name = "greet", run = function() return require("word") end }"#,
    );
    pack.write("skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up.\n---\nTidy.");
    pack.git_init().git(&["tag", "v1"]);
    let url = format!("file://{}", pack.dir.display());
    (pack, url)
}

fn commit(pack: &Project, path: &str, content: &str) {
    pack.write(path, content).shell("git add -A && git commit -qm change").run().exits(0);
}

#[track_caller]
fn greeting(project: &Project) -> String {
    project.command(&["/greet"]).exits(0).stdout
}

#[test]
fn a_pack_stays_at_its_commit_until_it_is_updated_or_removed() {
    let ((pack, url), project) = (pack(), Project::new());
    let first = pack.git(&["rev-parse", "--short=12", "HEAD"]);
    assert_has(project.command(&["/install", &url]).exits(0).stdout, "Installed work");
    commit(&pack, "lua/lib/word.lua", "return 'two'");
    assert_eq!(greeting(&project), "one\n");
    assert_has(project.command(&["/skills"]).exits(0).stdout, "Tidies up.");
    assert_has(project.command(&["/install", "list"]).exits(0).stdout, first.trim());
    assert_has(project.command(&["/scripts"]).stdout, "packs/work/lua/commands/greet.lua");
    assert_has(project.command(&["/install", &url]).exits(1).stderr, "installed already");

    assert_has(project.command(&["/install", "update"]).exits(0).stdout, "Updated work");
    assert_eq!(greeting(&project), "two\n");
    assert_has(project.command(&["/install", "update", "work"]).exits(0).stdout, "Up to date");
    project.command(&["/install", "remove", ".."]).exits(2);
    project.command(&["/install", "remove", "work"]).exits(0);
    project.command(&["/greet"]).exits(2);
    assert!(project.files(&project.config_dir).is_empty());
}

#[test]
fn a_tag_pins_a_pack_through_updates() {
    let ((pack, url), project) = (pack(), Project::new());
    commit(&pack, "lua/lib/word.lua", "return 'two'");
    assert_has(project.command(&["/install", &format!("{url}#v9")]).exits(1).stderr, r#"commit "v9""#);
    project.command(&["/install", &format!("{url}#v1")]).exits(0);
    project.command(&["/install", "update"]).exits(0);
    assert_eq!(greeting(&project), "one\n");
    project.command(&["/install", "update", "work#main"]).exits(0);
    assert_eq!(greeting(&project), "two\n");
}

#[test]
fn a_pack_that_does_not_load_changes_nothing() {
    let ((pack, url), project, fresh) = (pack(), Project::new(), Project::new());
    project.command(&["/install", &url]).exits(0);
    commit(&pack, "lua/bad.lua", "\nmoonlet.tool { nmae = 'x' }\n");
    assert_has(project.command(&["/install", "update"]).exits(1).stderr, "bad.lua:2:");
    assert_eq!(greeting(&project), "one\n");
    fresh.command(&["/install", &url]).exits(1);
    fresh.command(&["/install", &format!("{url}-missing")]).exits(1);
    assert!(fresh.files(&fresh.config_dir).is_empty());
}

#[test]
fn a_pack_that_breaks_later_is_named_with_the_way_out() {
    let project = Project::new();
    project.write(project.config_dir.join("packs/old/lua/a.lua"), "\n\nif");
    let output = project.command(&["/jobs"]).exits(2);
    assert_has(&output.stderr, "packs/old/lua/a.lua:3:");
    assert_has(&output.stderr, "--disable packs/old");
    project.command(&["--disable", "packs/old", "/install", "remove", "old"]).exits(0);
    project.command(&["/jobs"]).exits(0);
}
