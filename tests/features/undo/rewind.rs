//! Taking the conversation back.

use crate::support::*;

fn three_runs() -> Project {
    let project = Project::new();
    project.git_init();
    work(&project, &["One."], [bash("echo 1 > a")]);
    work(&project, &["-c", "Two."], [bash("echo 2 > a")]);
    work(&project, &["-c", "Three."], [bash("echo 3 > a")]);
    project
}

#[test]
fn the_conversation_the_files_or_both_go_back() {
    for (scope, content, remembers, news) in [
        ("both", "1\n", false, "undid"),
        ("files", "1\n", true, "undid"),
        ("conversation", "3\n", false, "Files still hold"),
    ] {
        let project = three_runs();
        project.moonlet(&["-c", "/rewind", "2", scope]).run().exits(0);
        assert_eq!(project.read("a"), content);
        let request = work(&project, &["-c", "Four."], []).0.last();
        assert_has(request.text(), "echo 1");
        assert_eq!(request.text().contains("echo 2"), remembers);
        assert_has(request.text(), news);
    }
}

#[test]
fn a_conflict_leaves_the_conversation_alone() {
    let project = three_runs();
    project.write("a", "user");
    assert_has(project.moonlet(&["-c", "/rewind", "3"]).run().exits(1).stderr, "conflict");
    assert_eq!(project.read("a"), "user");
    assert!(project.entries().iter().all(|entry| entry["type"] != "rewind"));
}

#[test]
fn with_nobody_to_ask_it_lists_and_wrong_usage_is_exit_2() {
    let project = three_runs();
    assert_has(project.moonlet(&["-c", "/rewind"]).run().exits(0).stdout, "1  Three.\n2  Two.\n3  One.");
    for words in [["/rewind", "4"], ["/rewind", "0"], ["/rewind", "all"], ["/undo", "2"], ["/retry", "x"]] {
        project.moonlet(&["-c"]).args(&words).run().exits(2);
    }
    assert_has(project.moonlet(&["/retry"]).run().exits(1).stderr, "--continue");
    assert_eq!(project.read("a"), "3\n");
}

#[test]
fn one_process_undoes_retries_and_rewinds_with_or_without_a_session_file() {
    for flag in ["--quiet", "--no-session"] {
        let project = Project::new();
        project.git_init().user_script(
            "steps.lua",
            r#"moonlet.command({ name = "steps", run = function(_, agent)
              for _, line in ipairs({ "One.", "Two.", "/undo", "/retry", "/rewind 1", "Three." }) do
                assert(agent:input(line).status == "done", line)
              end
            end })"#,
        );
        let turns = ["one", "two", "again"].map(|name| [bash(&format!("touch {name}")), say("Done.")]);
        work(&project, &[flag, "/steps"], turns.into_iter().flatten());
        assert_eq!(["one", "two", "again"].map(|name| project.exists(name)), [true, false, false]);
    }
}

#[test]
fn retry_asks_again_without_the_old_answer() {
    let project = Project::new();
    project.run(&Server::new([say("Poor.")]), &["Question."]).exits(0);
    let server = Server::new([say("Better.")]);
    assert_eq!(project.run(&server, &["-c", "/retry"]).exits(0).stdout, "Better.\n");
    assert_eq!(server.last().last_user(), "Question.");
    assert_eq!(server.last().text().matches("Question.").count(), 1);
    assert_lacks(server.last().text(), "Poor.");
}
