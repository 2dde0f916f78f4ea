//! The commands that the release made of Markdown files.

use crate::support::*;

fn skill(name: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: A skill.\n---\n{body}")
}

#[track_caller]
fn assert_runs(project: &Project, command: &str, body: &str) {
    assert_has(first_request(project, &[command]).0.last_user(), body);
}

#[test]
fn a_name_outside_ascii_keeps_the_command_that_it_had() {
    let project = Project::new();
    project
        .write(".claude/skills/menu/SKILL.md", skill("Café Menu", "THE MENU"))
        .write(".claude/skills/long/SKILL.md", skill(&format!("{} PDF", "长".repeat(70)), "TOO LONG"))
        .write(".claude/commands/résumé.md", "SUM UP");
    for (command, body) in
        [("/café-menu", "THE MENU"), ("/caf-menu", "THE MENU"), ("/pdf", "TOO LONG"), ("/r-sum", "SUM UP")]
    {
        assert_runs(&project, command, body);
    }
}

#[test]
fn the_old_name_comes_from_the_cache_too() {
    let project = Project::new();
    project.write(".claude/skills/menu/SKILL.md", skill("Café Menu", "THE MENU"));
    for n in 0..60 {
        project.write(format!(".claude/skills/{n}/SKILL.md"), skill(&format!("chore-{n}"), "A CHORE"));
    }
    wait_until("there is a cache", || {
        project.command(&["/skills"]).exits(0);
        project.exists(project.state_dir.join("skills"))
    });
    assert_runs(&project, "/caf-menu", "THE MENU");
}

#[test]
fn the_old_name_gives_way_to_any_other_command() {
    let project = Project::new();
    let skills = project.config_dir.join("skills");
    project
        .write(skills.join("menu/SKILL.md"), skill("Café Menu", "THE MENU"))
        .write(skills.join("list/SKILL.md"), skill("列出 skills", "A LIST"))
        .write(".claude/commands/caf-menu.md", "ANOTHER FILE");
    assert_runs(&project, "/caf-menu", "ANOTHER FILE");
    assert_runs(&project, "/café-menu", "THE MENU");
    assert_has(project.command(&["/skills"]).exits(0).stdout, "列出-skills");
}

#[test]
fn a_translated_readme_is_a_command_where_the_release_looked() {
    for (folder, is_command) in
        [(".moonlet", true), ("~/.claude", true), ("~/.config/moonlet/packs/old", true), (".xiaotie", false)]
    {
        let project = Project::new();
        let folder = folder.replace('~', project.home.to_str().unwrap());
        project.write(format!("{folder}/commands/README.fr.md"), "LISEZ-MOI");
        project.write(format!("{folder}/commands/README.md"), "READ ME");
        let help = project.command(&["/help"]).exits(0).stdout;
        assert_eq!(help.contains("/README.fr"), is_command, "{folder}");
        assert_lacks(help, "READ ME");
        if is_command {
            assert_runs(&project, "/README.fr", "LISEZ-MOI");
        }
    }
}

#[test]
fn of_the_packs_that_are_installed_now_only_a_plugin_has_its_readmes_skipped() {
    for is_plugin in [false, true] {
        let (project, source) = (Project::new(), Project::new());
        source.write("commands/README.fr.md", "LISEZ-MOI").write("commands/ship.md", "SHIP IT");
        if is_plugin {
            source.write(".claude-plugin/plugin.json", r#"{"name": "shop"}"#);
        }
        project.command(&["/install", source.git_init().dir.to_str().unwrap()]).exits(0);
        let help = project.command(&["/help"]).exits(0).stdout;
        assert_has(&help, "SHIP IT");
        assert_eq!(help.contains("LISEZ-MOI"), !is_plugin);
    }
}
