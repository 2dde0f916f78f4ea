//! The six modes, plans and the reviewer.

use super::judged;
use crate::support::approval::{answering, attempt};
use crate::support::*;

#[test]
fn each_mode_passes_what_it_should() {
    for (flag, code, edits, runs) in [
        ("--mode=default", 4, false, false),
        ("--accept-edits", 4, true, false),
        ("--plan", 0, false, false),
        ("--dont-ask", 0, false, false),
        ("-y", 0, true, true),
    ] {
        for profile in ["--profile=bare", "--profile=full"] {
            let project = Project::new();
            project.write("a", "hello");
            let (exit, results) = attempt(
                &project,
                &[flag, profile],
                [read_file("a"), bash("cat a"), write_file("b", "new"), bash("touch c")],
            );
            assert_has(&results[0], "hello");
            assert_has(&results[1], "hello");
            assert_eq!((exit, project.exists("b"), project.exists("c")), (code, edits, runs), "{flag}");
        }
    }
}

#[test]
fn a_refusal_names_the_flags_that_work() {
    let project = Project::new();
    let (_, results) = attempt(&project, &[], [write_file("a b.txt", "new")]);
    assert_has(&results[0], "--allow 'Edit(./a b.txt)', --accept-edits, or --yolo");
    assert_eq!(attempt(&project, &["--allow", "Edit(./a b.txt)"], [write_file("a b.txt", "new")]).0, 0);
    assert_eq!(attempt(&project, &["--yolo", "--ask", "Bash"], [bash("ls")]).0, 4);
    assert_eq!(attempt(&project, &["--dont-ask", "--ask", "Bash"], [bash("ls")]).0, 0);
}

#[test]
fn plan_mode_ignores_allow_rules() {
    let project = Project::new();
    attempt(
        &project,
        &["--plan", "--allow", "Bash,Edit"],
        [write_file("a", "new"), bash("touch b"), bash("echo > c")],
    );
    assert!(project.files(".").is_empty());
}

#[test]
fn an_approved_plan_is_carried_out_in_the_mode_from_before() {
    let project = Project::new();
    answering(&project, "yes");
    let server = Server::new([
        write_file("early", "new"),
        say("1. Write it."),
        write_file("late", "new"),
        say("Done."),
    ]);
    assert_eq!(
        project.run(&server, &["--accept-edits", "/plan", "Write a file."]).exits(0).stdout,
        "Done.\n"
    );
    assert_eq!((project.exists("early"), project.exists("late")), (false, true));
    assert_has(server.request(0).texts("user").concat(), "The mode is now plan.");
    assert_lacks(server.request(0).system(), "now plan");
    assert_has(server.request(2).texts("user").concat(), "The mode is now accept-edits.");
    server.assert_each_request_extends_the_last();
}

#[test]
fn a_plan_that_is_sent_back_can_be_approved_later() {
    let project = Project::new();
    answering(&project, "no");
    project.moonlet(&["/plan", "approve"]).run().exits(2);
    let server = Server::new([say("1. Write it."), write_file("a", "new"), say("Done.")]);
    assert_eq!(project.run(&server, &["--plan", "Go."]).exits(0).stdout, "1. Write it.\n");
    project.run(&server, &["-c", "--accept-edits", "/plan", "approve"]).exits(0);
    assert_has(server.request(1).texts("user").concat(), "The mode is now accept-edits.");
    assert!(project.exists("a"));
}

#[test]
fn the_mode_command_shows_and_checks() {
    let project = Project::new();
    assert_has(project.moonlet(&["--yolo", "--plan", "/mode"]).run().exits(0).stdout, "Mode: plan");
    assert_has(project.moonlet(&["/mode", "wild"]).run().exits(2).stderr, "accept-edits");
}

#[test]
fn a_subagent_can_only_be_tighter() {
    let project = Project::new();
    project.user_script(
        "child.lua",
        r#"moonlet.command { name = "child", run = function(mode, agent)
          return moonlet.agent { parent = agent, mode = mode }:call("write_file", { path = mode, content = "" })
        end }"#,
    );
    project.moonlet(&["/child", "yolo"]).run();
    project.moonlet(&["--yolo", "/child", "plan"]).run();
    project.moonlet(&["--yolo", "--deny", "Edit(auto)", "/child", "auto"]).run();
    project.moonlet(&["--yolo", "/child", "acceptEdits"]).run().exits(0);
    assert_eq!(project.files("."), [project.path("./acceptEdits")]);
}

#[test]
fn only_a_plain_yes_from_the_reviewer_counts() {
    for (review, passes) in [
        (say("ALLOW"), true),
        (say("DENY"), false),
        (say("ALLOW, I guess"), false),
        (error(400, "no"), false),
    ] {
        let (project, server) = (Project::new(), Server::new([bash("touch m"), review, say("Done.")]));
        project.run(&server, &["--review-calls", "Make m."]).exits(if passes { 0 } else { 4 });
        assert_has(server.request(1).last_user(), "Make m.");
        assert_has(server.request(1).last_user(), "touch m");
        assert_eq!(project.exists("m"), passes);
    }
    // The script has no reply for a reviewer, so none is asked.
    let flags = ["--review-calls", "--ask", "Bash(touch *)"];
    assert_eq!(attempt(&Project::new(), &flags, [bash("touch m"), write_file(".mcp.json", "new")]).0, 4);
}

#[test]
fn yolo_without_rules_loads_no_engine() {
    let project = Project::new();
    for module in
        ["shell/parse", "safety/rule", "safety/judge", "safety/sandbox", "undo/checkpoint", "hooks/run"]
    {
        project.user_script(&format!("lib/{module}.lua"), r#"error("it was loaded")"#);
    }
    assert_eq!(attempt(&project, &["--yolo"], [bash("echo hi; touch m")]).1, ["hi\n"]);
    assert_eq!(attempt(project.git_init(), &["--yolo"], [bash("echo hi")]).1, ["hi\n"]);
    assert_eq!(attempt(&project, &[], []).0, 0);
    let server = Server::new([bash("echo hi"), say("Done.")]);
    project.run(&server, &["Go."]);
    assert_has(server.last().last_result(), "it was loaded");
}

#[test]
fn a_refused_command_names_auto_mode_as_a_way_out() {
    let (code, results) = attempt(&Project::new(), &["--accept-edits"], [bash("mkdir d")]);
    assert_eq!(code, 4);
    assert_has(&results[0], "--allow 'Bash(mkdir d)', --auto, or --yolo");
}

#[test]
fn only_a_rule_for_remember_covers_its_private_notes() {
    let note = || [call("remember", json!({"fact": "Tea.", "scope": "private"}))];
    assert_eq!(attempt(&Project::new(), &["--accept-edits", "--allow", "Edit"], note()).0, 4);
    let (code, results) = attempt(&Project::new(), &["--allow", "remember"], note());
    assert_eq!(code, 0);
    assert_has(&results[0], "Remembered");
}

#[test]
fn a_search_that_names_no_folder_can_be_judged() {
    judged(&Project::new(), &[], "allow", &["grep"]);
}
