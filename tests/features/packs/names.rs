//! Who has a name that several want.

use super::*;

fn rival(name: &str) -> Project {
    let source = plugin(name);
    for command in ["help", "review", "ship", "git/fix"] {
        source.write(format!("commands/{command}.md"), format!("{name} {command}"));
    }
    source.write("skills/ship/SKILL.md", described("Ships.", &format!("{name} skill")));
    for kind in ["explore", "critic"] {
        source.write(format!("agents/{kind}.md"), described("Looks.", &format!("I am {name}'s {kind}.")));
    }
    source.write("agents/builder.md", format!("---\nname: {name}-builder\ndescription: x\n---\nI build."));
    source
}

fn with_rivals() -> Project {
    let project = Project::new();
    assert_has(install(&project, &rival("one"), &[]), "commands/: git:fix, one:help, one:review, one:ship");
    install(&project, &rival("two"), &[]);
    project
}

#[test]
fn built_ins_stay_and_every_command_is_reached_through_its_pack() {
    let project = with_rivals();
    assert_has(project.command(&["/help"]).exits(0).stdout, "/install");
    assert_has(prompt_of(&project, "/review"), "This is the skill review. Its files are in bundled:");
    for pack in ["one", "two"] {
        for command in ["help", "review", "ship", "git/fix"] {
            let typed = format!("/{pack}:{}", command.replace('/', ":"));
            assert_eq!(prompt_of(&project, &typed), format!("{pack} {command}"));
        }
        assert_has(project.tool("skill", json!({"skill": format!("{pack}:ship")})), &format!("{pack} skill"));
    }
    assert_eq!(prompt_of(&project, "/git:fix"), "two git/fix");
}

#[test]
fn your_own_file_keeps_its_name_from_a_pack() {
    let project = with_rivals();
    project.write(project.home.join(".claude/commands/ship.md"), "MINE");
    assert_eq!(prompt_of(&project, "/ship"), "MINE");
    assert_eq!(prompt_of(&project, "/two:ship"), "two ship");
}

#[test]
fn every_subagent_type_is_reached_through_its_pack() {
    let project = with_rivals();
    for (asked, role) in [
        ("explore", "You answer a question"),
        ("one:explore", "I am one's explore."),
        ("one:critic", "I am one's critic."),
        ("two:critic", "I am two's critic."),
        ("critic", "I am two's critic."),
        ("one::builder", "I build."),
    ] {
        let (server, _) = work(&project, &["Go."], [task(asked, "Look."), say("Seen.")]);
        assert_has(server.request(1).system(), role);
    }
}

#[test]
fn a_rule_holds_whichever_way_the_name_is_written() {
    let project = with_rivals();
    let skill = |name: &str| call("Skill", json!({"skill": name}));
    for (rule, denied) in [
        ("Agent(critic)", task("two:critic", "Look.")),
        ("Agent(two:critic)", task("critic", "Look.")),
        ("Agent(one:*)", task("One:Critic", "Look.")),
        ("Skill(ship)", skill("one:ship")),
        ("Skill(two:ship)", skill("/ship")),
        ("Skill(two:*)", read_file(&format!("{}/skills/ship/SKILL.md", installed_at(&project, "two")))),
    ] {
        assert_has(&attempt(&project, &["--deny", rule], [denied]).1[0], &format!("the deny rule {rule}"));
    }
    assert_has(&attempt(&project, &["--deny", "Skill(two:*)"], [skill("one:ship")]).1[0], "one skill");
}

#[test]
fn a_project_cannot_take_a_packs_long_name() {
    let project = with_rivals();
    project.write(".claude/commands/one/help.md", "IMPOSTOR");
    project.write(".claude/skills/x/SKILL.md", "---\nname: one:review\ndescription: x\n---\nIMPOSTOR");
    assert_eq!(
        ["/one:help", "/one:review"].map(|name| prompt_of(&project, name)),
        ["one help", "one review"]
    );
}

#[test]
fn a_plugin_whose_name_another_marketplace_has_given_is_refused_with_that_source() {
    let (shop, project) = (Project::new(), with_rivals());
    marketplace(
        shop.write("commands/a.md", "A"),
        json!([{"name": "one", "source": "./"}, {"name": "new", "source": "./"}]),
    );
    assert_has(try_install(&project, &shop, &["all"]).exits(1).stderr, "one is installed already, from /");
    assert_eq!(names_of_packs(&project), ["new", "one", "two"]);
}

#[test]
fn a_plugin_is_usable_at_once_in_the_repl_and_tab_completes_its_names() {
    let (source, project, server) = (rival("one"), Project::new(), Server::new([say("Fixed.")]));
    let terminal = repl::start(&project, &server, &[]);
    repl::exchange(&terminal, &format!("/install {}", source.dir.display()), "Installed one");
    terminal.send("/one:gi\t");
    terminal.wait_for("> /one:git:fix");
    repl::exchange(&terminal, "", "Fixed.");
    assert_eq!(server.last().last_user(), "one git/fix");
}
