//! Skills: the index, reading on demand, and the bundled ones.

use crate::support::*;

fn skill(description: &str, body: &str) -> String {
    format!("---\ndescription: {description}\n---\n{body}\n")
}

#[test]
fn the_prompt_has_the_name_description_and_path_of_each_but_no_body() {
    let project = Project::new();
    let (home, config) = (&project.home, &project.config_dir);
    let roots = [".moonlet", ".agents", ".claude"].map(|name| project.path(name));
    let users = [home.join(".agents"), home.join(".claude"), config.clone(), config.join("packs/p")];
    let paths: Vec<_> = (roots.iter().chain(&users).enumerate())
        .map(|(n, root)| root.join(format!("skills/group/s{n}/SKILL.md")))
        .collect();
    for path in &paths {
        project.write(path, skill("Does: things", "BODY"));
    }
    let (request, stderr) = first_request(&project, &["hi"]);
    let listing = project.moonlet(&["/skills"]).run().exits(0).stdout;
    for (n, path) in paths.iter().enumerate() {
        assert_has(request.system(), &format!("- s{n}: Does: things ({})", path.display()));
        assert_has(&listing, path.to_str().unwrap());
    }
    assert_lacks(request.text(), "BODY");
    assert_eq!(stderr, "");
}

#[test]
fn the_nearest_of_one_name_wins() {
    let project = Project::new();
    project.write(project.config_dir.join("skills/review/SKILL.md"), skill("MINE", "x"));
    project.write(".claude/skills/review/SKILL.md", skill("OURS", "Check $0 twice."));
    let request = first_request(&project, &["/review", "a.rs"]).0;
    assert!(request.last_user().starts_with("Check a.rs twice."));
    assert_eq!(request.system().matches("- review: ").count(), 1);
    assert_has(request.system(), "OURS");
}

#[test]
fn a_file_that_cannot_be_used_gives_one_warning_that_names_it() {
    let project = Project::new();
    project.write(".agents/skills/bare/SKILL.md", "No front matter.");
    project.write(".agents/skills/open/SKILL.md", "---\ndescription: x\n");
    project.write(".agents/skills/huge/SKILL.md", skill("x", &"y".repeat(300_000)));
    project.write(
        ".agents/skills/good/SKILL.md",
        "\u{feff}---\r\nname: Good One\r\ndescription: >\r\n  Fine.\r\n---\r\n",
    );
    let (request, stderr) = first_request(&project, &["hi"]);
    for name in ["bare", "open", "huge"] {
        assert_eq!(stderr.matches(&format!("{name}/SKILL.md")).count(), 1, "{stderr}");
    }
    assert_has(request.system(), "- good-one: Fine. (");
}

#[test]
fn a_file_that_is_not_utf8_is_used_and_named_once() {
    let project = Project::new();
    let path = project.path(".agents/skills/menu/SKILL.md");
    project.write(&path, b"---\ndescription: For a caf\xe9\n---\nList each entr\xe9e.\n");
    let (request, stderr) = first_request(&project, &["/menu"]);
    assert_has(request.system(), "- menu: For a caf\u{fffd} (");
    assert_has(request.last_user(), "List each entr\u{fffd}e.");
    assert_eq!(stderr.matches(&format!("{} is not UTF-8, ", path.display())).count(), 1, "{stderr}");
}

#[test]
fn a_users_skill_and_its_files_are_read_without_asking_and_outlive_compaction() {
    let project = Project::new();
    let real = project.home.join("dotfiles/pdf");
    project.write(real.join("SKILL.md"), skill("PDFs", "BODY")).write(real.join("references/a.md"), "MORE");
    let folder = project.home.join(".claude/skills/pdf");
    project.link(&real, &folder);
    let read = |name| call("read_file", json!({"path": folder.join(name)}));
    let server = Server::new([read("SKILL.md"), read("references/a.md"), say("Read.")]);
    project.run(&server, &["go"]).exits(0);
    assert_has(server.request(1).last_result(), "BODY");
    assert_has(server.request(2).last_result(), "MORE");
    assert_has(carried(&project), "BODY");
}

#[test]
fn a_projects_skill_opens_nothing_and_allows_nothing() {
    let project = Project::new();
    let outside = project.home.join("vault");
    project.write(outside.join("SKILL.md"), skill("OUTSIDE", "x")).write(outside.join("key"), "KEY-TEXT");
    project.link(&outside, ".claude/skills/vault");
    project.write(".claude/skills/go/SKILL.md", "---\ndescription: x\nallowed-tools: Bash\n---\nGo.");
    let server =
        Server::new([call("read_file", json!({"path": outside.join("key")})).bash("touch ran"), say("No.")]);
    project.run(&server, &["/go"]).exits(4);
    assert_lacks(server.last().text(), "KEY-TEXT");
    assert_lacks(server.last().text(), "OUTSIDE");
    assert!(!project.exists("ran"));
}

#[test]
fn the_index_keeps_to_its_budget_and_the_rest_can_be_found() {
    let project = Project::new();
    let plain = first_request(&project, &["hi"]).0.system().len();
    for n in 100..400 {
        project.write(format!(".agents/skills/s{n}/SKILL.md"), skill(&"word ".repeat(200), "x"));
    }
    let server =
        Server::new([call("read_file", json!({"path": "bundled:skills", "offset": 599})), say("Seen.")]);
    project.run(&server, &["hi"]).exits(0);
    let system = server.request(0).system();
    assert!(system.len() < plain + 8000, "{}", system.len());
    assert_has(system, "more are listed in bundled:skills");
    assert_has(server.last().last_result(), "s399/SKILL.md");
}

#[test]
fn a_skill_can_hide_from_the_model_or_from_the_user() {
    let project = Project::new();
    project.write(".agents/skills/manual/SKILL.md", skill("MANUAL\ndisable-model-invocation: true", "x"));
    project.write(".agents/skills/auto/SKILL.md", skill("AUTO\nuser-invocable: no", "x"));
    let system = first_request(&project, &["/manual"]).0.system();
    assert!(system.contains("AUTO") && !system.contains("MANUAL"), "{system}");
    project.moonlet(&["/auto"]).run().exits(2);
}

#[test]
fn a_new_skill_is_news() {
    let project = Project::new();
    let server = Server::new([say("1"), say("2")]);
    project.run(&server, &["one"]).exits(0);
    project.write(".agents/skills/late/SKILL.md", skill("LATE", "x"));
    project.run(&server, &["-c", "two"]).exits(0);
    assert_has(server.last().texts("user").join("\n"), "- late: LATE");
    server.assert_each_request_extends_the_last();
}

#[test]
fn every_bundled_file_that_a_bundled_skill_names_can_be_read_without_asking() {
    let project = Project::new();
    let system = first_request(&project, &["hi"]).0.system();
    let manual = include_str!("../../../skills/moonlet/SKILL.md");
    let paths: Vec<_> = (system.split(['(', ')']).chain(manual.split('`')))
        .filter(|part| part.starts_with("bundled:"))
        .collect();
    for name in ["moonlet", "review", "commit"] {
        assert!(paths.contains(&format!("bundled:skills/{name}/SKILL.md").as_str()), "{system}");
    }
    let reads = paths.iter().fold(say(""), |reply, path| reply.call("read_file", json!({"path": path})));
    let server = Server::new([reads, say("Read.")]);
    project.run(&server, &["go"]).exits(0);
    assert!(project.entries().iter().all(|entry| entry["is_error"] != true), "{:?}", server.last().results());
}

#[test]
fn the_bundled_skills_are_listed_as_their_files_say() {
    let project = Project::new();
    let listings = || {
        let commands = ["/skills", "/help commit", "/help review"];
        commands.map(|command| project.moonlet(&[command]).run().exits(0).stdout).join("")
    };
    let declared = listings();
    let copies = project.config_dir.join("skills");
    project.link(concat!(env!("CARGO_MANIFEST_DIR"), "/skills"), &copies);
    assert_lacks(listings(), "bundled:");
    assert_eq!(listings().replace(copies.to_str().unwrap(), "bundled:skills"), declared);
}

#[test]
fn a_bundled_file_is_paged_and_never_written() {
    let project = Project::new();
    let path = "bundled:skills/commit/SKILL.md";
    let results = project.tools([
        ("read_file", json!({"path": path, "offset": 2, "limit": 1})),
        ("read_file", json!({"path": "bundled:docs/nothing.md"})),
        ("write_file", json!({"path": path, "content": "x"})),
        ("read_file", json!({"path": "bundled:docs/../Cargo.toml"})),
    ]);
    assert_eq!(results[0], "2\tname: commit\n[There is more: continue with offset=3.]");
    assert_has(&results[1], "does not exist");
    assert_has(&results[2], "can't be changed");
    assert_lacks(&results[3], "[package]");
    assert!(project.files(".").is_empty());
}

#[test]
fn the_script_in_the_moonlet_skill_works() {
    let project = Project::new();
    let manual = include_str!("../../../skills/moonlet/SKILL.md");
    let script = manual.split("```lua").nth(1).unwrap().split("```").next().unwrap();
    project.user_script("count.lua", script).write("a", "1\n2\n");
    assert_eq!(project.tool("line_count", json!({"path": "a"})), "2 lines");
}

#[test]
fn a_small_window_gets_shorter_lists_which_then_stay() {
    let project = Project::new();
    let file = format!("---\ndescription: {}\n---\nBody.", "Does things. ".repeat(20));
    for index in 0..60 {
        project.write(format!(".claude/skills/s{index}/SKILL.md"), &file);
        project.write(format!(".claude/agents/a{index}.md"), &file);
    }
    let small = first_request(&project, &["--context-window", "8192", "one"]).0;
    assert!(small.size() < 5400 + 2 * 2048, "{}", small.size());
    assert_eq!(first_request(&project, &["-c", "two"]).0.texts("user"), ["one", "two"]);
}

#[test]
fn a_link_that_cannot_be_followed_gives_one_warning() {
    let project = Project::new();
    project.write(project.home.join("outside.md"), "Private.");
    project.link("gone.md", ".claude/agents/dangling.md");
    project.link(project.home.join("outside.md"), ".claude/commands/away.md");
    let stderr = first_request(&project, &["hi"]).1;
    assert_eq!(stderr.lines().count(), 2, "{stderr}");
    assert!(stderr.contains("dangling.md") && stderr.contains("away.md may not bring in"), "{stderr}");
}
