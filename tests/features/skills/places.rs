//! Where people keep their skills and commands, and what they call them.

use crate::support::approval::{answering, attempt};
use crate::support::*;

const SKILL: &str = "---\ndescription: Ships.\n---\nSHIP IT";

#[test]
fn a_skill_is_found_wherever_an_agent_keeps_them() {
    let folders = [
        ".supa",
        ".codex",
        ".github",
        ".opencode",
        ".cursor",
        ".gemini",
        "~/.supa",
        "~/.codex",
        "~/.config/opencode",
    ];
    let paths = folders.map(|folder| format!("{folder}/skills/ship/SKILL.md"));
    for path in
        paths.iter().map(String::as_str).chain([".claude/skills/ship.md", ".moonlet/skills/ship/skill.md"])
    {
        let project = Project::new();
        project.write(path.replace('~', project.home.to_str().unwrap()), SKILL);
        project
            .write(".claude/skills/README.md", "Ours.")
            .write(".claude/skills/CONTRIBUTING.md", "Be kind.");
        let (request, stderr) = first_request(&project, &["/ship"]);
        assert!(request.last_user().starts_with("SHIP IT") && stderr.is_empty(), "{path}: {stderr}");
    }
}

#[test]
fn without_git_those_of_a_folder_above_count_unless_anyone_may_write_there() {
    let project = Project::new();
    project
        .write(".claude/skills/ship/SKILL.md", SKILL)
        .write(".claude/skills/ship/steps.md", "STEPS")
        .write("src/a", "");
    let (code, results) =
        attempt(&project, &["--dir", "src"], [read_file("../.claude/skills/ship/steps.md")]);
    assert!(code == 0 && results[0].contains("STEPS"), "{results:?}");
    project.sh("chmod 777 .");
    assert_lacks(project.command(&["--dir", "src", "/skills"]).stdout, "Ships.");
}

#[test]
fn what_is_passed_over_is_named() {
    let project = Project::new();
    project.write(".moonlet/skills/ship/SKILL.md", SKILL).write(".claude/skills/ship.md", SKILL);
    project.write(".claude/skills/notes.md", "No front matter.");
    let listed = project.command(&["/skills"]).exits(0).stdout;
    let passed_over = listed.split_once("Passed over:").unwrap().1;
    assert_has(passed_over, "skills/notes.md: its front matter has no");
    assert_has(passed_over, ".moonlet/skills/ship/SKILL.md has its name");
}

#[test]
fn a_name_may_be_in_any_language() {
    let project = Project::new();
    let named = |name: &str| format!("---\nname: {name}\ndescription: x\n---\n{name}: $ARGUMENTS");
    project.write(".claude/skills/发布/SKILL.md", "---\ndescription: 发布版本\n---\n发布: $ARGUMENTS");
    project
        .write(".claude/skills/a/SKILL.md", named("コード　レビュー"))
        .write(".claude/skills/b/SKILL.md", named("🚀 Deploy"));
    project.write(".claude/commands/测试/运行.md", "运行: $ARGUMENTS");
    for (typed, prompt) in [
        ("/发布 1.2", "发布: 1.2"),
        ("/发布\u{3000}1.2", "发布: 1.2"),
        ("/コード-レビュー a", "コード　レビュー: a"),
        ("/deploy a", "🚀 Deploy: a"),
        ("/测试:运行 全部", "运行: 全部"),
        ("/etc里面有什么", "/etc里面有什么"),
    ] {
        let asked = first_request(&project, &[typed]).0.last_user();
        assert_eq!(asked.lines().next(), Some(prompt));
    }
    project.write(".claude/agents/审查员.md", "---\ndescription: 审查\n---\n你是审查员。");
    let (server, _) = work(&project, &["Go."], [task("审查员", "看看"), say("好")]);
    assert_has(server.request(1).system(), "你是审查员。");
}

#[test]
fn a_type_for_supa_needs_no_front_matter() {
    let project = Project::new();
    project.write(".supa/agents/tester.md", "# Writes tests\n\nYou write tests.");
    let (server, _) = work(&project, &["Go."], [task("tester", "Test."), say("Tested.")]);
    assert_has(server.request(0).system(), "- tester: Writes tests");
    assert_has(server.request(1).system(), "You write tests.");
}

#[test]
fn a_command_for_xiaotie_has_named_slots() {
    let project = Project::new();
    project.write(
        project.home.join(".xiaotie/commands/git/look.md"),
        "Read $FILE_PATH for $WHAT, only $FILE_PATH; \\$HOME $5",
    );
    for words in [&["a.rs", "slow", "loops"][..], &["WHAT='slow loops'", "a.rs"]] {
        let asked = first_request(&project, &[&["/git:look"], words].concat()).0.last_user();
        assert_eq!(asked, "Read a.rs for slow loops, only a.rs; \\$HOME $5");
    }
    assert_has(project.command(&["/git:look", "a.rs"]).exits(2).stderr, "WHAT has no value");
    answering(&project, "leaks");
    assert_has(first_request(&project, &["/git:look", "a.rs"]).0.last_user(), "for leaks,");
}
