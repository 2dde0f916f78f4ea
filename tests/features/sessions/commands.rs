//! Listing, choosing, copying and moving sessions.

use crate::support::repl::*;
use crate::support::*;

#[test]
fn sessions_are_listed_newest_first_by_name_or_first_words() {
    let (project, server) = (Project::new(), echo());
    assert_has(project.command(&["/sessions"]).exits(0).stdout, "no sessions");
    project.write("AGENTS.md", "A long prompt. ".repeat(2_000)).write("other/file", "");
    let first =
        start_session(&project, &server, &["-y", &format!("fix\nthe \x1b[31mparser {}", "é".repeat(500))]);
    let second = start_session(&project, &server, &["-y", "second"]);
    project.run(&server, &["-d", "other", "elsewhere"]).exits(0);
    project.command(&["-c", "/name", "release notes"]).exits(0);

    let listed = project.command(&["/sessions"]).exits(0).stdout;
    let lines: Vec<_> = listed.lines().collect();
    assert!(
        lines.len() == 2 && lines[0].starts_with(&second) && lines[0].ends_with("release notes"),
        "{listed}"
    );
    assert!(
        lines[1].starts_with(&first) && lines[1].contains("fix the ␛[31mparser é") && lines[1].ends_with('…'),
        "{listed}"
    );
    assert_has(project.command(&["/sessions", "all"]).exits(0).stdout, "elsewhere");
    assert_has(project.command(&["/sessions", "1"]).exits(0).stdout, "/sessions 2");
    assert_eq!(project.command(&["-f", "json", "/sessions"]).json()["details"]["sessions"][1]["id"], first);
    project.command(&["/sessions", "some"]).exits(2);
    project.command(&["/name", "of nothing"]).exits(2);
}

#[test]
fn an_id_must_match_exactly_one_session() {
    let (project, server) = (Project::new(), echo());
    start_session(&project, &server, &["-y", "one"]);
    let stored = project.session();
    for id in ["abc1", "abc12"] {
        project.write(stored.with_file_name(format!("{id}.jsonl")), project.bytes(&stored));
    }
    assert_has(project.run(&server, &["-r", "abc", "go"]).exits(2).stderr, "abc12");
    assert_has(project.run(&server, &["-r", "nothing", "go"]).exits(2).stderr, "nothing");
    assert_eq!(project.run(&server, &["-f", "json", "-r", "abc1", "go"]).json()["session_id"], "abc1");
    project.command(&["-r", "abc12", "/name", "docs"]).exits(0);
    assert_eq!(project.run(&server, &["-f", "json", "-r", "docs", "go"]).json()["session_id"], "abc12");
    project.command(&["/inspect", "../x"]).exits(2);
}

#[test]
fn a_fork_has_the_same_prefix_and_leaves_the_original_alone() {
    let (project, server) = (Project::new(), Server::new([think("Hm.").say("One."), say("Two.")]));
    project.run(&server, &["--api", "messages", "one"]).exits(0);
    let (original, before) = (project.session(), project.read(project.session()));
    let id = project.command(&["-c", "-f", "json", "/fork"]).exits(0).json()["details"]["id"].take();
    project.run(&server, &["--api", "messages", "-r", id.as_str().unwrap(), "two"]).exits(0);
    server.assert_each_request_extends_the_last();
    assert_eq!((project.read(original), &project.entries()[0]["id"]), (before, &id));
    project.command(&["/inspect"]).exits(0);
}

#[test]
fn a_session_in_use_is_refused_and_can_be_forked() {
    let (project, server) = (Project::new(), Server::new([say("Well,").stall()]));
    let _first = project.moonlet(&["first"]).server(&server).spawn();
    server.wait_for(1);
    let (second, before) = (echo(), project.read(project.session()));
    let held = project.session();
    let refusal = project.run(&second, &["-c", "second"]).exits(2).stderr;
    assert!(refusal.contains("in use") && refusal.contains("/fork"), "{refusal}");
    project.command(&["/fork"]).exits(0);
    project.run(&second, &["-c", "second"]).exits(0);
    assert_eq!(second.last().texts("user"), ["first", "second"]);
    assert_eq!(project.read(held), before);
}

#[test]
fn a_session_of_another_folder_goes_on_here_and_everyone_is_told() {
    let (project, server) = (Project::new(), echo());
    project.write("old/AGENTS.md", "Old rules.").write("new/AGENTS.md", "New rules.");
    let id = project.run(&server, &["-d", "old", "-f", "json", "one"]).json()["session_id"].take();
    let resume = ["-d", "new", "-r", id.as_str().unwrap(), "two"];
    assert_has(project.run(&server, &resume).exits(0).stderr, "work/old");
    assert!(server.last().system().contains("New rules.") && !server.last().system().contains("Old rules."));
    assert_has(&server.last().texts("user")[1], "work/new");
    assert_lacks(project.run(&server, &resume).exits(0).stderr, "work/old");
    assert!(server.request(2).extends(&server.request(1)));
}

#[test]
fn the_repl_switches_sessions_and_folders() {
    let (project, server) = (Project::new(), echo());
    project.write("other/AGENTS.md", "Other rules.");
    let stored = start_session(&project, &server, &["-y", "stored"]);
    let terminal = project.moonlet(&[]).server(&server).terminal(50, 120);
    let says = |text: &str| {
        terminal.line(text);
        terminal.wait_for(&format!("Heard {text}."));
        server.last().texts("user")
    };
    says("first");
    for (index, name) in ["/new", "/clear", "/reset"].into_iter().enumerate() {
        terminal.line(name);
        terminal.wait_until("a new session starts", |shown| {
            shown.text().matches("is a new session").count() > index
        });
        assert_eq!(says(&format!("fresh {index}")).len(), 1);
    }
    terminal.line(&format!("/resume {stored}"));
    terminal.wait_for("Resumed");
    // Between the two is the news that a terminal brings ask_user.
    let resumed = says("again");
    assert_eq!((resumed.len(), resumed[0].as_str(), resumed[2].as_str()), (3, "stored", "again"));
    terminal.line("/cwd nowhere");
    terminal.wait_for("is not a folder");
    terminal.line("/cwd other");
    terminal.wait_for("The workspace is now");
    assert_eq!(says("moved")[0], "stored");
    assert_has(server.last().system(), "Other rules.");
}

#[test]
fn resume_without_an_id_asks_on_a_terminal() {
    let (project, server) = (Project::new(), echo());
    start_session(&project, &server, &["-y", "older"]);
    start_session(&project, &server, &["-y", "newer"]);
    project.user_script(
        "pick.lua",
        r#"moonlet.on("ask", function(event) return event.kind == "choice" and event.choices[2] end)"#,
    );
    let terminal = project.moonlet(&["-p", "picked", "--resume"]).server(&server).terminal(24, 80);
    assert_eq!(terminal.wait(), 0);
    assert!(server.last().texts("user")[0] == "older" && server.last().last_user() == "picked");
}

#[test]
fn resume_passes_over_this_session_and_a_list_over_what_is_no_log() {
    let (project, server) = (Project::new(), echo());
    let older = start_session(&project, &server, &["-y", "older"]);
    assert_has(project.command(&["-c", "/resume"]).exits(2).stderr, "no other session");
    start_session(&project, &server, &["-y", "newer"]);
    std::fs::create_dir(project.session().with_file_name("folder.jsonl")).unwrap();
    assert_has(project.command(&["-c", "/resume"]).exits(0).stdout, &format!("Resumed {older}"));
    assert_lacks(project.command(&["/sessions"]).exits(0).stdout, "folder");
}

#[test]
fn a_title_is_the_users_own_words_once_there_are_any() {
    let (project, server) = (Project::new(), echo());
    project.run(&server, &["--until", "false", "--max-turns", "1"]).exits(3);
    assert_has(project.command(&["/sessions"]).exits(0).stdout, "The work is done only when");
    project.run(&server, &["-c", "--until", "true", "my own words"]).exits(0);
    assert_has(project.command(&["/sessions"]).exits(0).stdout, "  my own words\n");
}

#[test]
fn a_session_is_picked_from_a_list() {
    let (project, server) = (Project::new(), parrot());
    for prompt in ["apples", "pears"] {
        project.run(&server, &[prompt]).exits(0);
    }
    let terminal = start(&project, &server, &[]);
    terminal.line("/resume");
    terminal.wait_for("2 of 2");
    exchange(&terminal, "appl", "> apples\n\nHeard 1.");
    terminal.line("more");
    let texts = server.wait_for(3).texts("user");
    assert!(texts[0] == "apples" && texts.contains(&"more".to_owned()), "{texts:?}");
}

#[test]
fn in_the_repl_each_session_keeps_its_own_model() {
    let (project, server) =
        (Project::new(), Server::with(|request| say(format!("Answer {}.", request.index))));
    let first = start_session(&project, &server, &["one"]);
    let terminal = start(&project, &server, &[]);
    for (line, expected) in [
        ("/model other", "Model: other"),
        ("two", "Answer 1."),
        (&format!("/resume {first}"), "Resumed"),
        ("/reload", "eloaded"),
        ("three", "Answer 2."),
        ("/fork", "a copy of"),
        ("four", "Answer 3."),
        ("/model third", "Model: third"),
        ("five", "Answer 4."),
    ] {
        exchange(&terminal, line, expected);
    }
    let models = Vec::from_iter(server.requests().iter().map(|request| request.model().to_owned()));
    assert_eq!(models, ["mock", "other", "mock", "mock", "third"]);
}
