//! Hundreds of skills: finding one, and the cache that keeps the start quick.

use crate::support::approval::attempt;
use crate::support::*;

fn skill(description: &str) -> String {
    format!("---\ndescription: {description}\n---\nBODY of {description}\n")
}

fn with_skills(count: usize) -> Project {
    let project = Project::new();
    for n in 0..count {
        let description = format!("Chore number {n}. {}", "Use it when a chore is due. ".repeat(8));
        project.write(format!(".claude/skills/chore-{n}/SKILL.md"), skill(&description));
    }
    project
}

fn caches(project: &Project) -> Vec<std::path::PathBuf> {
    let folder = project.state_dir.join("skills");
    if project.exists(&folder) {
        project.files(&folder).iter().map(|name| folder.join(name)).collect()
    } else {
        vec![]
    }
}

#[track_caller]
fn listing(project: &Project) -> String {
    project.command(&["/skills"]).exits(0).stdout
}

#[track_caller]
fn warm(project: &Project) {
    wait_until("there is a cache", || !listing(project).is_empty() && !caches(project).is_empty());
}

#[test]
fn paths_go_before_descriptions_and_descriptions_before_names() {
    let plain = greet(&Project::new(), &[]).system().len();
    for (count, last) in [(15, "due. (/"), (80, "- chore-79: Chore number 79."), (400, " chore-399 ")] {
        let system = greet(&with_skills(count), &[]).system();
        assert_has(&system, last);
        assert!(system.len() < plain + 8000, "{}", system.len());
    }
}

#[test]
fn the_model_finds_any_by_words_and_reads_it_by_name() {
    let project = with_skills(300);
    project.write(".claude/skills/zebra/SKILL.md", skill("Migrate a Postgres database safely."));
    project.write(".claude/skills/发布/SKILL.md", skill("发布新版本并打标签"));
    project.write(
        ".claude/skills/secret/SKILL.md",
        skill("Postgres passwords.\ndisable-model-invocation: true"),
    );
    let ask = |words: &str| call("use_tool", json!({"name": "skill", "args": {"skill": words}}));
    let calls = [
        ask("chore: migrating databases, postgres"),
        ask("怎么打标签"),
        ask("Zebra"),
        ask("secret"),
        ask("qqq"),
    ];
    let (_, results) = attempt(&project, &[], calls);
    assert_eq!(results[0].lines().nth(1), Some("- zebra: Migrate a Postgres database safely."));
    assert_lacks(&results[0], "secret");
    assert_has(&results[1], "\n- 发布: ");
    assert!(results[2].starts_with("BODY of Migrate"), "{}", results[2]);
    assert_eq!(results[3], "Only the user can start secret.");
    assert_has(&results[4], "bundled:skills");
    assert_has(carried(&project), "BODY of Migrate");
}

#[test]
fn a_subagent_type_is_found_by_words_too() {
    let project = Project::new();
    for n in 0..200 {
        project.write(format!(".claude/agents/helper-{n}.md"), skill(&"Helps with things. ".repeat(9)));
    }
    project.write(".claude/agents/zed.md", skill("Tunes Kubernetes."));
    let (server, _) = work(&project, &["Go."], [task("kubernetes expert", "Tune.")]);
    assert_has(server.request(0).system(), " zed");
    assert_has(server.last().last_result(), "These fit the words:\n- zed: Tunes Kubernetes.");
}

#[test]
fn their_commands_are_there_when_one_is_typed_or_a_script_looks() {
    let project = with_skills(60);
    assert_has(first_request(&project, &["/chore-59"]).0.last_user(), "BODY of Chore number 59.");
    assert_has(project.command(&["/help"]).stdout, "/chore-59");
    project.user_script(
        "look.lua",
        r#"moonlet.on("run", function() return tostring(moonlet.find("command", "chore-59") ~= nil) end)"#,
    );
    assert_eq!(project.run(&Server::new([]), &["Go."]).stdout, "true\n");
}

#[test]
fn the_cache_never_hides_a_change() {
    let project = with_skills(25);
    project
        .write(".claude/skills/group/empty/notes.txt", "")
        .write(".claude/skills/bad/SKILL.md", "No front matter.");
    project.link("../../later", ".claude/skills/linked");
    for change in [
        "f=chore-1/SKILL.md; cp -p $f old; sed s/number/NUMBER/ old > $f; touch -r old $f; rm old",
        "cp chore-2/SKILL.md group/empty/",
        "cp -r chore-3 ../../later",
        "mv chore-4 renamed",
        "rm chore-5/SKILL.md",
        "cp chore-6/SKILL.md chore-5/",
        "cp chore-7/SKILL.md bad/",
    ] {
        warm(&project);
        let (before, cached) = (listing(&project), project.command(&["/skills"]));
        assert_eq!(cached.stderr.contains("bad/SKILL.md"), before.contains("Passed over"));
        project.sh(&format!("cd .claude/skills && {change}"));
        let after = listing(&project);
        assert_ne!(after, before, "{change}");
        std::fs::remove_dir_all(project.state_dir.join("skills")).unwrap();
        assert_eq!(listing(&project), after, "{change}");
    }
}

#[test]
fn a_cache_is_used_while_it_is_whole_and_made_anew_when_it_is_not() {
    let project = with_skills(25);
    project.moonlet(&["--no-session", "/skills"]).run().exits(0);
    assert!(caches(&project).is_empty());
    warm(&project);
    let (expected, cache) = (listing(&project), caches(&project).remove(0));
    let bytes = project.bytes(&cache);
    let mut marked = bytes.clone();
    let at = marked.windows(5).position(|word| word == b"Chore").unwrap();
    marked[at] = b'S';
    project.write(&cache, marked);
    assert_has(listing(&project), "Shore number");
    for length in [0, 3, 100, bytes.len() / 2, bytes.len() - 1] {
        project.write(&cache, &bytes[..length]);
        assert_eq!(listing(&project), expected);
    }
}

#[test]
fn the_cache_does_not_keep_trust_that_was_for_one_run() {
    let project = with_skills(25);
    project.write(project.home.join("outside/SKILL.md"), skill("OUTSIDE"));
    project.link(project.home.join("outside"), ".claude/skills/outside");
    wait_until("there is a cache", || {
        assert_has(project.moonlet(&["--trust", "/skills"]).run().stdout, "OUTSIDE");
        !caches(&project).is_empty()
    });
    assert_lacks(listing(&project), "OUTSIDE");
}
