//! The three layouts that public repositories have. In each, a hook, an agent, a command and a skill run.

use super::*;

/// Gives the plugin in `folder` one of each, which name their plugin's folder in the ways that real ones do.
fn furnish(source: &Project, folder: &str, word: &str) {
    let at = |path: &str| format!("{folder}/{path}");
    let context = json!({"hookSpecificOutput": {"additionalContext": format!("{word}-HOOK")}});
    source
        .write_executable(
            at("hooks/greet.cmd"),
            "test -n \"$CLAUDE_PLUGIN_ROOT\" && cat \"${0%/*}/$1.json\"\n",
        )
        .write(at("hooks/start.json"), context.to_string())
        .write(
            at(&format!("agents/{word}-critic.md")),
            described("Finds faults.", "Follow ${CLAUDE_PLUGIN_ROOT}/rules.txt"),
        )
        .write(
            at(&format!("commands/{word}-go.md")),
            "Do $ARGUMENTS as ${CLAUDE_PLUGIN_ROOT}/rules.txt says.",
        )
        .write(at(&format!("skills/{word}-lore/SKILL.md")), described("Old lore.", &format!("{word}-LORE")))
        .write(at("rules.txt"), "THE-RULES");
}

fn start_hook() -> Value {
    hooks("SessionStart", "startup|clear|compact", "'${CLAUDE_PLUGIN_ROOT}/hooks/greet.cmd' start")
}

#[track_caller]
fn assert_all_run(project: &Project, pack: &str, word: &str) {
    let rules = format!("{}/rules.txt", installed_at(project, pack));
    let server = Server::new([
        call("Skill", json!({"skill": format!("{pack}:{word}-lore")})),
        call("Task", json!({"subagent_type": format!("{pack}:{word}-critic"), "prompt": "Look."})),
        read_file(&rules),
        say("No faults."),
        say("Done."),
    ]);
    let output = project.run(&server, &[&format!("/{pack}:{word}-go"), "it"]).exits(0);
    assert_lacks(output.stderr, "moonlet:");
    let first = server.request(0);
    assert_has(first.text(), &format!("{word}-HOOK"));
    assert_has(first.system(), &format!("- {word}-lore: Old lore."));
    assert_eq!(first.last_user(), format!("Do it as {rules} says."));
    assert_has(server.request(1).last_result(), &format!("{word}-LORE"));
    assert_has(server.request(2).system(), &format!("Follow {rules}"));
    assert_has(server.request(3).last_result(), "THE-RULES");
    assert_has(server.last().last_result(), "No faults.");
}

/// As in anthropics/skills.
fn sharing_the_root() -> Project {
    let source = Project::new();
    furnish(&source, ".", "doc");
    furnish(&source, ".", "art");
    let entry = |name: &str, word: &str| {
        json!({
            "name": name, "description": format!("All about {word}."), "source": "./", "strict": false,
            "skills": [format!("./skills/{word}-lore")],
            "agents": format!("./agents/{word}-critic.md"),
            "commands": [format!("./commands/{word}-go.md")],
            "hooks": start_hook()["hooks"],
        })
    };
    marketplace(&source, json!([entry("arts", "art"), entry("documents", "doc")]));
    source
}

#[test]
fn plugins_that_share_the_root_have_only_what_their_entries_list() {
    let (source, project) = (sharing_the_root(), Project::new());
    assert_has(install(&project, &source, &[]), "  documents  All about doc.\n");
    assert_eq!(names_of_packs(&project), [""; 0]);
    assert_lacks(install(&project, &source, &["arts"]), "doc-");
    assert_all_run(&project, "arts", "art");
    assert_lacks(project.command(&["/skills"]).stdout, "doc-lore");
}

#[test]
fn a_repository_that_the_first_release_installed_still_installs_and_its_plugins_are_listed() {
    let (source, project) = (sharing_the_root(), Project::new());
    source.git_init();
    let report = install(&project, &source, &[]);
    assert!(report.starts_with("Installed work ") && report.contains("  arts  All about art."), "{report}");
    assert_has(prompt_of(&project, "/doc-lore"), "doc-LORE");
}

/// As in obra/superpowers.
#[test]
fn a_repository_that_is_one_plugin_installs_with_or_without_its_name() {
    let source = plugin("powers");
    furnish(&source, ".", "super");
    source.write("hooks/hooks.json", start_hook().to_string());
    marketplace(&source, json!([{"name": "powers", "source": "./"}]));
    source.git_init();

    let named = Project::new();
    install(&named, &source, &["powers@shop"]);
    assert_all_run(&named, "powers", "super");

    let unnamed = Project::new();
    assert_has(install(&unnamed, &source, &[]), "Installed work ");
    assert_all_run(&unnamed, "work", "super");
    assert_has(prompt_of(&unnamed, "/powers:super-lore"), "super-LORE");
    assert_has(try_install(&unnamed, &source, &["powers"]).exits(1).stderr, "installed already");
    unnamed.command(&["/install", "remove", "powers"]).exits(0);
    assert_eq!(names_of_packs(&unnamed), [""; 0]);
}

/// As in wshobson/agents.
#[test]
fn a_marketplace_with_a_folder_for_each_plugin_installs_those_that_are_named_or_all() {
    let (source, project) = (Project::new(), Project::new());
    let names = ["back", "front", "ops"];
    for name in names {
        let folder = format!("plugins/{name}");
        furnish(&source, &folder, name);
        source.write(format!("{folder}/hooks/hooks.json"), start_hook().to_string());
        source.write(format!("{folder}/.claude-plugin/plugin.json"), json!({"name": name}).to_string());
    }
    marketplace(
        &source,
        names.map(|name| json!({"name": name, "source": format!("./plugins/{name}")})).into(),
    );
    source.git_init();

    assert_has(install(&project, &source, &[]), "is a marketplace");
    assert_has(try_install(&project, &source, &["frnt", "ops"]).exits(1).stderr, "did you mean \"front\"");
    assert_eq!(names_of_packs(&project), ["ops"]);
    assert_has(install(&project, &source, &["all"]), "ops is installed already.");
    for name in names {
        assert_all_run(&project, name, name);
    }

    source.write("plugins/ops/commands/fresh.md", "NEW").sh("git add -A && git commit -qm more");
    assert_has(project.command(&["/install", "update", "ops"]).exits(0).stdout, "commands/: fresh, ops-go");
    assert_eq!(prompt_of(&project, "/fresh"), "NEW");
}
