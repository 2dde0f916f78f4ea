//! The map of a repository.

use crate::support::*;

/// Forty files that use `load_config`, one of which also uses `rare_helper`.
fn project() -> Project {
    let project = Project::new();
    project.write("z/core.py", "def load_config(path):\n    pass\n");
    project.write("z/rare.py", "def rare_helper():\n    pass\n");
    for index in 0..40 {
        let extra = if index == 7 { "rare_helper()" } else { "" };
        project.write(
            format!("app/m{index}.py"),
            format!("def step_{index}():\n    load_config(1)\n    {extra}\n"),
        );
    }
    project
}

#[track_caller]
fn map(project: &Project, words: &[&str]) -> String {
    project.moonlet(&["/map"]).args(words).run().exits(0).stdout
}

#[test]
fn the_most_used_comes_first_within_the_budget() {
    let text = map(&project(), &["100"]);
    assert!(text.starts_with("z/core.py\n  1: def load_config(path)\nz/rare.py\n"), "{text}");
    assert!(text.len() <= 400);
    assert_has(text, "of 42 definitions in 42 files");
}

#[test]
fn what_is_in_play_moves_up() {
    let project = project();
    assert_lacks(map(&project, &["80"]), "step_33");
    assert_has(map(&project, &["80", "app/m33.py"]), "step_33");
    assert!(map(&project, &["80", "step_33"]).starts_with("app/m33.py"));
    let results =
        project.tools([("read_file", json!({"path": "app/m33.py"})), ("repo_map", json!({"tokens": 80}))]);
    assert_has(&results[1], "step_33");
}

#[test]
fn a_file_is_read_again_only_when_it_has_changed() {
    let project = project();
    map(&project, &[]);
    let cache = project.files(project.state_dir.join("maps")).remove(0);
    project.write(&cache, project.read(&cache).replace("def rare_helper", "def from_the_cache"));
    project.write("z/core.py", "def load_settings():\n    pass\n");
    let text = map(&project, &[]);
    assert_has(&text, "from_the_cache");
    assert_has(&text, "load_settings");
    assert_lacks(&text, "load_config");
    project.write(&cache, "{damaged");
    assert_has(map(&project, &[]), "def rare_helper");
}

#[test]
fn hidden_ignored_and_linked_files_stay_out() {
    let project = project();
    project.write("vault/a.py", "def in_vault(): pass").write("build/a.py", "def built(): pass");
    project.write(".gitignore", "build/");
    std::os::unix::fs::symlink("vault/a.py", project.path("link.py")).unwrap();
    assert_has(map(&project, &[]), "in_vault");
    let text = map(&project, &["--deny", "Read(vault/**)"]);
    assert_lacks(&text, "in_vault");
    assert_lacks(&text, "built");
}

#[test]
fn a_folder_is_mapped_with_paths_that_tools_take() {
    assert_eq!(
        project().tool("repo_map", json!({"path": "z"})),
        "z/core.py\n  1: def load_config(path)\nz/rare.py\n  1: def rare_helper()"
    );
    assert_eq!(map(&Project::new(), &[]), "No definitions found.\n");
}

#[test]
fn names_in_any_script_are_defined_ranked_and_focused_on() {
    let project = project();
    project
        .write("z/统计.py", "def 计算总和(数列):\n    pass\n")
        .write("z/b.py", "def получить_данные(): pass");
    for index in 0..60 {
        project.write(format!("用/{index}.py"), format!("def 步骤{index}号():\n    计算总和(1)\n"));
    }
    assert!(map(&project, &["80"]).starts_with("z/统计.py\n  1: def 计算总和(数列)\n"));
    assert!(map(&project, &["80　步骤33号"]).starts_with("用/33.py"));
    assert!(map(&project, &["80", "получить_данные"]).starts_with("z/b.py"));
    project.write("long.py", format!("def a{}(): pass", "长".repeat(60)));
    assert!(project.tool("outline", json!({"path": "long.py"})).ends_with('长'));
}

#[test]
fn the_cache_does_not_outlive_a_change_of_encoding() {
    let project = Project::new();
    project.write("a.py", encoding_rs::GBK.encode("def 计算总和(): pass").0);
    assert_lacks(map(&project, &[]), "计算总和");
    project.user_config(json!({ "encoding": "gbk" }));
    assert_has(map(&project, &[]), "def 计算总和");
    assert_eq!(project.tool("outline", json!({"path": "a.py"})), "1: def 计算总和(): pass");
}

#[test]
fn it_meets_its_spec() {
    assert_meets_spec("map");
}
