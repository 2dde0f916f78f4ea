//! /context item by item, /drop and /pin.

use crate::support::*;

/// Its items are: 1 the prompt, 2 a write and 3 its result, 4 a command and 5 its output, 6 the answer.
fn session() -> (Project, Server) {
    let project = Project::new();
    let calls = [write_file("a.txt", &"written ".repeat(300)), bash("seq -f 'row %g' 500")];
    work(&project, &["Keep to tabs."], calls);
    (project, Server::with(|request| say(if asks_for_summary(request) { SUMMARY } else { "Fine." })))
}

#[track_caller]
fn command(project: &Project, server: &Server, line: &str) -> Output {
    project.run(server, &["-c", line])
}

/// All that the model gets with the next prompt.
#[track_caller]
fn next_request(project: &Project, server: &Server) -> String {
    command(project, server, "Next.").exits(0);
    server.last().text()
}

#[test]
fn context_lists_each_item_with_its_size() {
    let (project, server) = session();
    let shown = command(&project, &server, "/context").exits(0).stdout;
    assert_has(&shown, "you      Keep to tabs.");
    assert_has(&shown, "result   bash seq -f 'row %g' 500");
    let items = &project.run(&server, &["-c", "-f", "json", "/context"]).json()["details"]["items"];
    assert_eq!(items.as_array().unwrap().len(), 6);
    assert_eq!((&items[4]["number"], &items[4]["who"]), (&json!(5), &json!("result")));
    assert!((1000..1300).contains(&items[4]["tokens"].as_u64().unwrap()), "{items}");
}

#[test]
fn of_many_items_the_largest_are_listed() {
    let project = Project::new();
    let calls = (0..20).map(|turn| bash(&format!("seq {}", if turn == 0 { 900 } else { turn })));
    let (server, _) = work(&project, &["Go."], calls);
    let shown = command(&project, &server, "/context").exits(0).stdout;
    assert_has(&shown, "result   bash seq 900");
    assert_has(&shown, "the largest 30 of 42 items");
    assert_eq!(command(&project, &server, "/context all").stdout.matches("bash seq").count(), 40);
}

#[test]
fn a_dropped_item_is_in_no_later_request_and_stays_in_the_log() {
    let (project, server) = session();
    let log = project.read(project.session());
    assert_has(command(&project, &server, "/drop 5").exits(0).stdout, "Dropped item 5");
    let request = next_request(&project, &server);
    assert_eq!(["row 250", "written written"].map(|text| request.contains(text)), [false, true]);
    command(&project, &server, "/drop 1-2").exits(0);
    assert_has(command(&project, &server, "/context").stdout, "(dropped)");
    command(&project, &server, "/compact").exits(0);
    for request in [server.last().text(), next_request(&project, &server)] {
        assert_eq!(
            ["row 250", "written written", "Keep to tabs"].map(|text| request.contains(text)),
            [false; 3]
        );
    }
    assert!(project.read(project.session()).starts_with(&log));
    command(&project, &server, "/inspect").exits(0);
}

#[test]
fn a_wrong_number_drops_nothing() {
    let (project, server) = session();
    for (line, why) in
        [("/drop", "usage"), ("/drop x", "usage"), ("/drop 1 7", "from 1 to 6"), ("/drop 0", "no item")]
    {
        assert_has(command(&project, &server, line).exits(2).stderr, why);
    }
    command(&project, &server, "/pin 5").exits(0);
    assert_has(command(&project, &server, "/drop 4-5").exits(2).stderr, "item 5 is pinned");
    assert!(project.entries_of("mask").is_empty());
}

#[test]
fn pins_come_whole_through_every_summary_and_a_handoff() {
    let (project, server) = session();
    let spec = format!("{}\n{}the end\n", "wide ".repeat(2000), "a rule\n".repeat(4000));
    project.write("my spec.md", &spec);
    for line in ["/pin 1", "/pin 5", "/pin @\"my spec.md\"", "/pin my spec.md"] {
        command(&project, &server, line).exits(0);
    }
    assert_eq!(command(&project, &server, "/pin").stdout.lines().count(), 4);
    command(&project, &server, "Next.").exits(0);
    assert_has(server.last().texts("user").concat(), &spec);

    let edited = spec.replace("the end", "the new end");
    project.write("my spec.md", &edited);
    for line in ["/compact", "/compact", "/handoff", "/compact"] {
        command(&project, &server, line).exits(0);
        assert_lacks(next_request(&project, &server), "written written");
        let texts = server.last().texts("user").concat();
        assert_eq!(
            ["Keep to tabs.", "row 1\nrow 2\n", "row 500\n", &edited].map(|part| texts.matches(part).count()),
            [1; 4]
        );
    }
    for line in ["/unpin my spec.md", "/unpin 2", "/compact"] {
        command(&project, &server, line).exits(0);
    }
    let request = next_request(&project, &server);
    assert_eq!(
        ["Keep to tabs.", "row 250", "a rule"].map(|text| request.contains(text)),
        [true, false, false]
    );
}

#[test]
fn a_pinned_result_is_not_masked_when_the_window_fills() {
    let (project, server) = session();
    command(&project, &server, "/pin 5").exits(0);
    project.user_config(json!({"context_window": 16000, "mask_warm_at": 60}));
    let calls = (0..12).map(|turn| bash(&format!("seq -f 'filler{turn} %g' 240")));
    let last = work(&project, &["-c", "More."], calls).0.last();
    assert!(project.entries_of("compaction").is_empty());
    assert_lacks(last.text(), "filler0 200");
    assert_has(&last.results()[1], "row 250");
}

#[test]
fn what_cannot_be_pinned_or_carried_is_named() {
    let (project, server) = session();
    project
        .write("huge.txt", "x\n".repeat(100_000))
        .write("vault.txt", "the code is 1234")
        .write("p.png", PNG);
    for (line, why) in [
        ("/pin huge.txt", "a third of"),
        ("/pin .", "not a file"),
        ("/pin p.png", "picture"),
        ("/pin 9", "no item"),
    ] {
        assert_has(command(&project, &server, line).exits(1).stderr, why);
    }
    let denied = project.run(&server, &["-c", "--deny", "Read(vault.txt)", "/pin vault.txt"]).exits(1);
    assert_has(denied.stderr, "deny rule");
    assert_has(command(&project, &server, "/pin").stdout, "Nothing is pinned");

    command(&project, &server, "/pin a.txt").exits(0);
    project.sh("ln -sf vault.txt a.txt");
    assert_has(
        command(&project, &server, "/compact").exits(0).stderr,
        "a.txt is pinned, but is left out: a link",
    );
    assert_lacks(next_request(&project, &server), "1234");
}

#[test]
fn a_pin_is_fresh_after_a_summary_and_outlasts_a_drop_of_it() {
    let (project, server) = session();
    project.write("n.md", "old rule");
    for line in ["/pin n.md", "Next."] {
        command(&project, &server, line).exits(0);
    }
    project.write("n.md", "new rule");
    for line in ["/compact", "/drop 1"] {
        command(&project, &server, line).exits(0);
        assert_has(next_request(&project, &server), "new rule");
        assert_lacks(server.last().text(), "old rule");
    }
    assert_lacks(server.last().text(), SUMMARY);
}

#[test]
fn pins_and_drops_hold_through_a_retry() {
    let (project, server) = session();
    project.write("n.md", "a rule");
    for line in ["Next.", "/pin n.md", "/drop 5", "/retry"] {
        command(&project, &server, line).exits(0);
    }
    assert_eq!(["a rule", "row 250"].map(|text| server.last().text().contains(text)), [true, false]);
    assert_has(command(&project, &server, "/pin").stdout, "n.md");
}

#[test]
fn a_pin_before_the_first_prompt_leaves_the_system_prompt_in_the_count() {
    let (project, server) = (Project::new(), Server::new([say("Fine.").usage(0, 0, 0)]));
    project.write("n.md", "a rule");
    add_each_command(&project);
    let shown = project.run(&server, &["/each", "/pin n.md;/context;Go.;/context"]).exits(0).stdout;
    let count = shown.rsplit("About ").next().unwrap().split(' ').next().unwrap();
    assert!(count.parse::<u32>().unwrap() > 800, "{shown}");
}
