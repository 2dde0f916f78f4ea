//! Where a pack can come from.

use super::*;

/// Has git take this address for that folder, so that no real host is reached.
fn stand_in_for(project: &Project, url: &str, source: &Project) {
    let path = project.home.join(".gitconfig");
    let old = if project.exists(&path) { project.read(&path) } else { String::new() };
    let rules = "[protocol \"https\"]\nallow = never";
    project
        .write(path, format!("{old}{rules}\n[url \"file://{}\"]\ninsteadOf = {url}\n", source.dir.display()));
}

#[test]
fn a_repository_on_github_may_be_named_as_people_do() {
    let source = Project::new();
    source.write("skills/pdf/SKILL.md", described("PDFs.", "OLD")).git_init().git(&["tag", "v1"]);
    source.write("skills/pdf/SKILL.md", described("PDFs.", "NEW")).sh("git commit -qam new");
    for (address, name, text) in [
        ("ann/kit", "kit", "NEW"),
        ("ann/kit#v1", "kit", "OLD"),
        ("ann/kit@v1", "kit", "OLD"),
        ("https://github.com/ann/kit/tree/v1/skills/pdf", "pdf", "OLD"),
    ] {
        let project = Project::new();
        stand_in_for(&project, "https://github.com/ann/kit.git", &source);
        project.command(&["/install", address]).exits(0);
        assert!(prompt_of(&project, &format!("/{name}:pdf")).starts_with(text), "{address}");
        assert_has(project.command(&["/install", "update"]).exits(0).stdout, "Up to date");
    }
}

#[test]
fn a_plain_folder_is_copied_and_updated_by_its_content() {
    let project = Project::new();
    project.write("my kit/commands/hi.md", "ONE");
    assert_has(project.command(&["/install", "my kit"]).exits(0).stdout, "Installed my-kit ");
    assert_has(project.command(&["/install", "update"]).exits(0).stdout, "Up to date");
    project.write("my kit/commands/hi.md", "TWO");
    assert_eq!(prompt_of(&project, "/hi"), "ONE");
    assert_has(project.command(&["/install", "update", "my-kit"]).exits(0).stdout, "Updated");
    assert_eq!(prompt_of(&project, "/my-kit:hi"), "TWO");
}

#[test]
fn skills_are_found_in_a_folder_that_has_no_skills_folder() {
    for path in
        ["pdf/SKILL.md", "pdf/forms/pdf/SKILL.md", "pdf/.claude/skills/pdf/SKILL.md", "pdf/skills/pdf.md"]
    {
        let project = Project::new();
        project.write(path, described("PDFs.", "FILL")).write("pdf/README.md", "Read me.");
        project.write(if path.contains(".claude") { "pdf/agents/a.py" } else { "pdf/commands/a.md" }, "A");
        assert_lacks(project.command(&["/install", "./pdf"]).exits(0).stdout, "Left out");
        assert!(prompt_of(&project, "/pdf").starts_with("FILL"), "{path}");
    }
}

#[test]
fn a_source_that_cannot_be_used_says_why_and_leaves_nothing() {
    let project = Project::new();
    project.write("empty/README.md", "x").write("bad/.claude-plugin/marketplace.json", "{\"plugins\": [");
    project.write("one/commands/a.md", "A");
    for (words, why) in [
        (&["empty"][..], "it has no scripts, skills"),
        (&["bad"], ".claude-plugin/marketplace.json: not valid JSON"),
        (&["one", "other"], "no marketplace"),
        (&["one#v1"], "no git repository"),
        (&["./missing"], "missing"),
    ] {
        assert_has(project.command(&[&["/install"], words].concat()).exits(1).stderr, why);
    }
    project.command(&["/install", "remove"]).exits(2);
    assert!(project.files(&project.config_dir).is_empty());
}

#[test]
fn a_marketplace_may_lead_to_other_repositories_and_one_bad_entry_costs_no_other() {
    let (shop, other, project) = (Project::new(), Project::new(), Project::new());
    other.write("commands/top.md", "TOP").write("sub/commands/low.md", "LOW").git_init();
    let commit = other.git(&["rev-parse", "HEAD"]);
    other.write("commands/top.md", "LATER").sh("git commit -qam later");
    let plugins = json!([
        {"name": "hub", "source": {"source": "github", "repo": "ann/other", "sha": commit.trim()}},
        {"name": "part", "source": {"source": "git-subdir", "url": "ann/other", "path": "sub"}},
        {"name": "../../bare", "source": "bare"},
        {"name": "package", "source": {"source": "npm", "package": "x"}},
        {"name": "climber", "source": "../"},
        {"name": "thief", "source": {"source": "url", "url": other.dir}},
        "nonsense",
    ]);
    let listing = json!({"metadata": {"pluginRoot": "./plugins"}, "plugins": plugins});
    shop.write(".claude-plugin/marketplace.json", listing.to_string());
    shop.write("plugins/bare/commands/bare.md", "BARE").git_init();
    stand_in_for(&project, "https://github.com/ann/shop.git", &shop);
    stand_in_for(&project, "https://github.com/ann/other.git", &other);

    let report = project.command(&["/install", "ann/shop", "*"]).exits(1).stderr;
    for part in ["package was not installed: moonlet can't install", "climber was not", "is on this machine"]
    {
        assert_has(&report, part);
    }
    assert_eq!(names_of_packs(&project), ["bare", "hub", "part"]);
    assert_eq!(["/top", "/low", "/bare"].map(|name| prompt_of(&project, name)), ["TOP", "LOW", "BARE"]);
}

#[test]
fn a_link_is_followed_only_within_the_source() {
    let (source, project) = (Project::new(), Project::new());
    project.write(project.home.join("private/SKILL.md"), described("PRIVATE", "x"));
    source.write("shared/pdf/SKILL.md", described("PDFs.", "SHARED"));
    source.link("../../shared/pdf", "kit/skills/pdf");
    source.link(project.home.join("private"), "kit/skills/private");
    source.link("..", "kit/skills/circle");
    marketplace(&source, json!([{"name": "kit", "source": "./kit"}]));
    source.git_init();
    let report = install(&project, &source, &["kit"]);
    assert!(
        report.contains("skills/private: it links") && report.contains("skills/circle: it links"),
        "{report}"
    );
    assert!(prompt_of(&project, "/pdf").starts_with("SHARED"));
    assert_lacks(project.command(&["/skills"]).stdout, "PRIVATE");
}

#[test]
fn the_password_in_a_packs_address_is_not_for_the_model() {
    let (source, project) = (Project::new(), Project::new());
    source.write("commands/a.md", "A").write("notes.txt", "NOTES").git_init();
    let url = "https://ann:hunter2@git.invalid/kit.git";
    stand_in_for(&project, url, &source);
    assert_lacks(project.command(&["/install", url]).exits(0).stdout, "hunter2");
    let read = |name: &str| read_file(&format!("{}/{name}", installed_at(&project, "kit")));
    let (_, results) = attempt(&project, &[], [read("notes.txt"), read(".pin.json")]);
    assert!(results[0].contains("NOTES") && results[1].contains("needs approval"), "{results:?}");
}

#[test]
fn work_that_is_not_committed_is_named_and_what_a_kill_left_is_cleared() {
    let (source, project) = (Project::new(), Project::new());
    source.write("commands/a.md", "A").git_init().write("commands/b.md", "B");
    let left = project.config_dir.join(".pack-0badf00d");
    project.write(left.join("new/half"), "");
    assert_has(install(&project, &source, &[]), "Left out:\n    what is not committed in /");
    assert!(!project.exists(left));
}
