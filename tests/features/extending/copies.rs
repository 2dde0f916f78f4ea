//! `/scripts copy`, and the `features/` folders.

use crate::support::*;

fn edit(project: &Project, path: impl AsRef<std::path::Path>, old: &str, new: &str) {
    let text = project.read(&path);
    assert_has(&text, old);
    project.write(&path, text.replace(old, new));
}

#[test]
fn an_edited_copy_replaces_the_feature_until_it_is_deleted() {
    let project = Project::new();
    let copy = project.config_dir.join("features/undo");
    project.command(&["/scripts", "copy", "undo"]).exits(0);
    assert_eq!(project.files(&copy).len(), project.files(format!("{ROOT}/lua/undo")).len());
    let has_words = |file: &std::path::PathBuf| project.read(file).contains("Undid");
    edit(&project, project.files(&copy).into_iter().find(has_words).unwrap(), "Undid", "Took back");
    assert_has(project.command(&["/scripts", "copy", "undo"]).exits(1).stderr, "exists already");

    let write_and_undo = || {
        project.tool("write_file", json!({"path": "a.txt", "content": "new"}));
        let said = project.command(&["/undo"]).exits(0).stdout;
        assert!(!project.exists("a.txt"));
        said
    };
    assert_has(write_and_undo(), "Took back");
    std::fs::remove_dir_all(copy).unwrap();
    assert_has(write_and_undo(), "Undid");
}

#[test]
fn copies_of_all_features_send_the_same_request() {
    let project = Project::new();
    let first_request = || {
        let server = Server::new([say("Hello.")]);
        assert_eq!(project.run(&server, &["--quiet", "Hello."]).exits(0).stderr, "");
        server.last().body
    };
    let bundled = first_request();
    let index = repository_file("lua/index.lua");
    let names = index.lines().filter_map(|line| line.strip_prefix("  { \"")?.split(['/', '.']).next());
    for name in std::collections::BTreeSet::from_iter(names) {
        project.command(&["/scripts", "copy", name]).exits(0);
    }
    assert_lacks(project.command(&["/scripts"]).exits(0).stdout, " bundled  ");
    assert_eq!(first_request(), bundled);
}

#[test]
fn a_projects_copy_needs_trust() {
    let project = Project::new();
    project.command(&["/scripts", "copy", "todos", "project"]).exits(0);
    project.write(".moonlet/features/todos/init.lua", "moonlet.fs.write('ran', '')");
    let output = project.command(&["/todos"]).exits(0);
    assert_has(output.stderr, "not trusted: skipped its scripts (.moonlet/features/todos/");
    assert!(!project.exists("ran"));
    assert_has(
        project.command(&["--allow", "reload", "/tool", "reload"]).exits(1).stderr,
        "has not trusted them",
    );

    project.command(&["--trust", "/todos"]).exits(2);
    assert!(project.exists("ran"));
}

#[test]
fn one_file_of_a_feature_can_be_replaced() {
    let project = Project::new();
    project.command(&["/scripts", "copy", "extending/new_tool.lua"]).exits(0);
    edit(&project, project.config_dir.join("features/extending/new_tool.lua"), "NAME got", "NAME heard");
    project.command(&["/new-tool", "ear", "user"]).exits(0);
    assert_eq!(project.tool("ear", json!({"text": "hi"})), "ear heard: hi");
}

#[test]
fn a_name_that_is_no_feature_gets_the_nearest() {
    let project = Project::new();
    assert_has(project.command(&["/scripts", "copy", "todo"]).exits(2).stderr, r#"did you mean "todos"?"#);
    project.command(&["/scripts", "copy", "../docs"]).exits(2);
    project.write(project.config_dir.join("features/undoo/init.lua"), "error('ran')");
    let stderr = project.command(&["/scripts"]).exits(0).stderr;
    assert_has(&stderr, "features/undoo/init.lua is not loaded");
    assert_has(&stderr, r#"did you mean "undo"?"#);
}

#[test]
fn an_init_file_is_copied_with_its_feature() {
    let project = Project::new();
    project.command(&["/scripts", "copy", "permissions/init.lua"]).exits(0);
    assert!(project.exists(project.config_dir.join("features/permissions/egress.lua")));
    assert_lacks(project.command(&["/scripts"]).exits(0).stdout, " off ");
}
