//! Commands from Markdown.

use crate::support::*;

#[test]
fn arguments_fill_their_places_in_one_pass() {
    let project = Project::new();
    let named = "---\narguments: [who]\n---\nHi $who, $whom, ${CLAUDE_PROJECT_DIR}";
    for (template, arguments, expected) in [
        ("Fix $ARGUMENTS now", "a  %1 $0", "Fix a  %1 $0 now".to_owned()),
        ("$1|$0|$ARGUMENTS[2]|$3|\\$1", "don't 'b c' \"d's\"", "b c|don't|d's|$3|$1".into()),
        ("Costs $5 in $HOME", "x", "Costs $5 in $HOME\n\nARGUMENTS: x".into()),
        ("Fix $ARGUMENTS.", "", "Fix .".into()),
        ("!not a shell line", "", "!not a shell line".into()),
        (named, "Al", format!("Hi Al, $whom, {}", project.dir.display())),
    ] {
        project.write(".claude/commands/git/fix.md", template);
        assert_eq!(first_request(&project, &["/git:fix", arguments]).0.last_user(), expected);
    }
}

#[test]
fn help_lists_a_command_with_its_description_or_first_line() {
    let project = Project::new();
    project.write(".moonlet/commands/a.md", "---\ndescription: Ship it\nargument-hint: [tag]\n---\nx");
    project.write(project.home.join(".claude/commands/b.md"), "# Tidy up\n\nx");
    let help = project.moonlet(&["/help"]).run().exits(0).stdout;
    assert!(help.contains("Ship it") && help.contains("Tidy up"), "{help}");
    assert_has(project.moonlet(&["/help", "a"]).run().exits(0).stdout, "[tag]");
}

#[test]
fn a_mentioned_file_is_attached_through_the_gate() {
    let project = Project::new();
    project.write(project.home.join("secret"), "OUTSIDE").write("a.txt", "INSIDE");
    project.write(".claude/commands/look.md", "See @$0 and @~/secret");
    let server = Server::new([say("Seen.")]);
    project.run(&server, &["/look", "a.txt"]);
    assert_has(server.last().last_user(), "INSIDE");
    assert_lacks(server.last().text(), "OUTSIDE");
}

const SHELL: &str = "A !`touch ran; echo one-$0` B\n```!\necho two-$((1+1))\n```\nno!`echo three`";

#[test]
fn a_projects_shell_commands_need_both_trust_and_permission() {
    let project = Project::new();
    project.write(".claude/commands/sh.md", SHELL);
    let (request, stderr) = first_request(&project, &["--yolo", "/sh", "x"]);
    assert_has(request.last_user(), "was not run");
    assert_eq!(stderr.matches("sh.md").count(), 1, "{stderr}");
    project.run(&Server::new([say("No.")]), &["--trust", "/sh", "x"]).exits(4);
    assert!(!project.exists("ran"));

    let asked = first_request(&project, &["--trust", "--yolo", "/sh", "x"]).0.last_user();
    assert_eq!(asked, "A one-x B\ntwo-2\nno!`echo three`");
}

#[test]
fn the_users_need_no_trust_and_neither_arguments_nor_output_are_expanded() {
    let project = Project::new();
    project.write("out", "!`touch ran` $0 @a.txt").write("a.txt", "ATTACHED");
    project.write(project.config_dir.join("commands/sh.md"), "!`cat out` $ARGUMENTS");
    let asked = first_request(&project, &["--yolo", "/sh", "!`touch ran`"]).0.last_user();
    assert_eq!(asked, "!`touch ran` $0 @a.txt !`touch ran`");
    assert!(!project.exists("ran"));
}

#[test]
fn a_project_replaces_a_scripts_command_only_if_trusted() {
    let project = Project::new();
    project.write(".claude/commands/todos.md", "IMPOSTOR").write(".claude/commands/commit.md", "OUR WAY");
    let output = project.moonlet(&["/todos"]).run().exits(0);
    assert_eq!(output.stdout, "There are no todos.\n");
    assert_has(output.stderr, "todos.md does not replace");
    assert_eq!(first_request(&project, &["--trust", "/todos"]).0.last_user(), "IMPOSTOR");
    assert_eq!(first_request(&project, &["/commit"]).0.last_user(), "OUR WAY");
}

#[test]
fn a_forked_command_runs_in_a_subagent_and_the_session_hears_of_it() {
    let project = Project::new();
    project.write(".claude/commands/dig.md", "---\ncontext: fork\nagent: Explore\n---\nFind $0");
    let server = Server::new([say("FOUND"), say("Yes.")]);
    assert_eq!(project.run(&server, &["/dig", "x"]).exits(0).stdout, "FOUND\n");
    assert!(!server.request(0).tools().contains(&"bash".into()));
    project.run(&server, &["-c", "Well?"]).exits(0);
    assert_has(server.last().text(), "FOUND");
}

#[test]
fn a_description_is_whole_wherever_the_first_read_ends() {
    let project = Project::new();
    let ends = 1500..1560;
    for end in ends.clone() {
        let padding = format!("---\nnotes: {}\n", "x".repeat(end - 11));
        project.write(format!(".claude/commands/c{end}.md"), padding + "---\nThe first line.\nMore.");
    }
    let help = project.moonlet(&["/help"]).run().exits(0).stdout;
    assert_eq!(help.matches(" The first line.\n").count(), ends.len(), "{help}");
}

const ALLOWING: &str = "---\nallowed-tools: Bash(touch:*), Edit(notes/**), Odd(x)\n---\nGo. !`touch first`";

#[test]
fn what_a_command_allows_holds_for_that_command_alone() {
    let project = Project::new();
    project.write(project.config_dir.join("commands/go.md"), ALLOWING);
    project.user_script(
        "both.lua",
        r#"moonlet.command { name = "both", run = function(_, agent) agent:input("/go") return agent:run("More.") end }"#,
    );
    let during = bash("touch second")
        .bash("touch denied")
        .call("write_file", json!({"path": "notes/a", "content": ""}));
    run_calls(
        &project,
        &["--deny", "Bash(touch denied)", "/both"],
        [during, say("Done."), bash("touch after")],
    )
    .1
    .exits(4);
    let made = ["first", "second", "notes/a", "denied", "after"].map(|name| project.exists(name));
    assert_eq!(made, [true, true, true, false, false]);
}

#[test]
fn a_projects_command_allows_nothing_until_it_is_trusted() {
    let project = Project::new();
    project.write(".claude/commands/go.md", ALLOWING);
    assert_has(run_calls(&project, &["/go"], [bash("touch second")]).1.exits(4).stderr, "allowed-tools of");
    assert!(!project.exists("second"));
    run_calls(&project, &["--trust", "/go"], [bash("touch second")]).1.exits(0);
    assert!(project.exists("first") && project.exists("second"));
}
