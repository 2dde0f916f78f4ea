//! Kills, cuts and full disks. The scripted server refuses any request whose calls and results do not pair.

use crate::support::stored_session::*;
use crate::support::*;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

/// Kills one session again and again, a seeded moment after one of its first requests.
fn kill_often(seed: u64, kills: u64) {
    let project = Project::new();
    let server = Server::with(|request| match request.index {
        _ if asks_for_summary(request) => say(SUMMARY),
        index => say("Working on it. ".repeat(30))
            .bash(&format!("echo {index} >> ran; seq 200"))
            .id(&format!("first_{index}"))
            .call("list_dir", json!({})),
    });
    for kill in 0..kills {
        let mut hasher = DefaultHasher::new();
        (seed, kill).hash(&mut hasher);
        let (chance, before) = (hasher.finish(), server.count());
        let args = ["-y", "-c", "--profile", "coding", "--context-window", "8192", &format!("prompt {kill}")];
        let running = project.moonlet(&args).server(&server).spawn();
        wait_until("a request comes", || {
            server.count() >= before + chance as usize % 3 || running.code().is_some()
        });
        std::thread::sleep(Duration::from_micros((chance >> 8) % 15_000));
        running.signal(SIGKILL);
        running.wait().exits(-SIGKILL);
    }
    project.run(&echo(), &["-c", "the end"]).exits(0);
    project.command(&["/inspect"]).exits(0);
    assert_eq!(project.sessions().len(), 1);

    // All that a request held was in the log first, and no command ran twice or off the record.
    let log = project.read(project.session());
    let stored: HashSet<_> =
        project.entries().iter().filter_map(|entry| Some(entry["text"].as_str()?.to_owned())).collect();
    for request in server.requests().iter().filter(|request| !asks_for_summary(request)) {
        let last = request.messages().pop().unwrap().text;
        assert!(stored.contains(&last) || last.contains("to save room"), "lost: {last}");
    }
    let mut seen = HashSet::new();
    for index in project.read("ran").lines() {
        assert!(seen.insert(index.to_owned()) && log.contains(&format!("\"first_{index}\"")), "{index}");
    }
    assert!(log.contains("was interrupted") && !project.entries_of("compaction").is_empty());
}

#[test]
fn a_hundred_kills_lose_nothing() {
    kill_often(1, 100);
}

#[test]
fn another_hundred_kills_lose_nothing() {
    kill_often(2, 100);
}

/// One process tries every cut: it opens the log, adds to it, opens it again and checks it.
#[test]
fn a_log_cut_at_any_byte_keeps_its_whole_lines_and_goes_on() {
    let project = Project::new();
    let whole = plant(&project, VERSION_1);
    project.user_script("cut.lua", include_str!("cut.lua"));
    let cuts = project.bytes(&whole).len() + 1;
    assert_eq!(project.command(&["/cut", whole.to_str().unwrap()]).exits(0).stdout, format!("{cuts}\n"));
}

#[test]
fn a_session_that_was_killed_in_a_call_can_be_summarised() {
    let project = Project::new();
    project.run(&Server::new([bash("kill -9 $PPID")]), &["-y", "go"]).exits(-SIGKILL);
    assert_has(project.command(&["/inspect"]).exits(1).stdout, "has no result");
    let server = Server::new([say(SUMMARY)]);
    project.run(&server, &["-c", "/compact"]).exits(0);
    assert_has(server.last().last_result(), "interrupted");
    project.command(&["/inspect"]).exits(0);
}

#[test]
fn a_full_disk_stops_the_run_and_leaves_a_log_that_opens() {
    for blocks in [0, 1, 6, 7, 9, 12] {
        let project = Project::new();
        let server = Server::with(|request| bash(&format!("echo {} >> ran; seq 300", request.index)));
        let output =
            project.shell(&format!("ulimit -f {blocks}; moonlet -y go")).server(&server).run().exits(1);
        assert!(
            output.stderr.contains("can't write the session") && output.stderr.contains(".jsonl"),
            "{output}"
        );
        let ran = if project.exists("ran") { project.read("ran").lines().count() } else { 0 };
        // Nothing ran unrecorded. The last reply may have fitted, and the note of its permission not.
        assert!((ran..=ran + 1).contains(&project.entries_of("reply").len()), "{blocks} blocks");
        project.run(&echo(), &["-c", "with room again"]).exits(0);
        project.command(&["/inspect"]).exits(0);
    }
}

#[test]
fn what_could_not_be_written_is_written_once_it_can_be() {
    let (project, server) = (Project::new(), echo());
    let blocker = project.state_dir.join("sessions");
    project.write(&blocker, "a file where the folder should be");
    let terminal = project.moonlet(&[]).server(&server).terminal(24, 200);
    terminal.line("one");
    terminal.wait_for("can't write the session");
    std::fs::remove_file(blocker).unwrap();
    terminal.line("two");
    terminal.wait_for("Heard two.");
    let texts: Vec<_> = project.entries_of("user").iter().map(|entry| entry["text"].clone()).collect();
    assert_eq!(texts, ["one", "two"]);
}

#[test]
fn processes_that_race_for_a_session_take_turns_or_are_refused() {
    let (project, server) = (Project::new(), Server::with(|_| say("Yes.").delay(0.05)));
    start_session(&project, &server, &["-y", "first"]);
    let racers: Vec<_> = (0..8).map(|_| project.moonlet(&["-c", "mine"]).server(&server).spawn()).collect();
    let (won, lost): (Vec<_>, Vec<_>) =
        racers.into_iter().map(Running::wait).partition(|output| output.code == 0);
    assert!(!won.is_empty() && lost.iter().all(|output| output.stderr.contains("in use")), "{lost:?}");
    assert_eq!(project.entries_of("user").len(), 1 + won.len());
    project.command(&["/inspect"]).exits(0);
}
