//! Subagents with `isolation: worktree`, and /team's use of them.

use crate::support::attempts::*;
use crate::support::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

fn isolated(reply: Reply, command: &str) -> Reply {
    reply.call("task", json!({"prompt": command, "isolation": "worktree"}))
}

/// The parent makes these calls. Each subagent runs its prompt as a command, once `together` of them have begun.
fn delegating(calls: Reply, together: usize) -> Server {
    let arrived = Arc::new(AtomicUsize::new(0));
    Server::with(move |request| match (request.texts("user")[0].as_str(), request.results().len()) {
        ("Go.", 0) => calls.clone(),
        ("Go.", _) => say("Done."),
        (command, 0) => {
            arrived.fetch_add(1, SeqCst);
            let arrived = arrived.clone();
            bash(command).hold_until(move || arrived.load(SeqCst) >= together)
        }
        _ => say(request.last_result()),
    })
}

#[test]
fn they_write_side_by_side_and_one_undo_takes_all_back() {
    let project = Project::new();
    project.write(".claude/agents/apart.md", "---\ndescription: x\nisolation: worktree\n---\nOWN-PROMPT");
    project.git_init().sh("seq 20 > list");
    let calls = isolated(say(""), "sed -i 1s/.*/first/ list; pwd")
        .call("task", json!({"agent_type": "apart", "prompt": "sed -i 20s/.*/last/ list"}));
    let server = delegating(calls, 2);
    let result = project.run(&server, &["--yolo", "-f", "json", "Go."]).exits(0).json();
    assert_eq!(project.sh("sed -n '1p;20p' list"), "first\nlast\n");
    assert_eq!(
        (&result["turns"], &result["changes"]),
        (&json!(6), &json!([{"path": "list", "added": 2, "removed": 2}]))
    );
    let results = server.last().results();
    assert_has(&results[0], project.dir.to_str().unwrap());
    assert_has(&results[1], "merged into the workspace: 1 file, +1 -1");
    assert!(
        server
            .requests()
            .iter()
            .any(|r| r.system().contains("OWN-PROMPT") && !r.tools().contains(&"task".into()))
    );
    assert_nothing_is_left(&project);
    project.command(&["/undo"]).exits(0);
    assert_eq!(project.read("list"), project.sh("seq 20"));
}

#[test]
fn a_conflict_is_reported_to_the_parent_with_nothing_lost() {
    let project = unsolved();
    let server = delegating(
        isolated(isolated(say(""), "echo one | tee answer.txt one"), "echo two | tee answer.txt two"),
        2,
    );
    project.run(&server, &["--yolo", "Go."]).exits(0);
    let (winner, loser) = if project.exists("one") { ("one", "two") } else { ("two", "one") };
    assert!(project.read("answer.txt").trim() == winner && !project.exists(loser));
    let report =
        server.last().results().into_iter().find(|result| result.contains("None of its change")).unwrap();
    assert!(report.contains("answer.txt") && report.contains(&format!("+{loser}")), "{report}");
    assert_nothing_is_left(&project);
    let patch = report.split("It is kept in ").nth(1).unwrap().split(". ").next().unwrap();
    assert_eq!(project.sh(&format!("git stash -qu; git apply {patch}; cat {loser}")).trim(), loser);
}

#[test]
fn it_has_its_parents_mode_rules_and_budget() {
    for (flags, code) in [
        (&[][..], 4),
        (&["--yolo", "--deny", "Bash(touch *)"], 0),
        (&["--plan"], 0),
        (&["--yolo", "--max-turns", "2"], 3),
    ] {
        let (project, server) = (unsolved(), delegating(isolated(say(""), "touch ran"), 1));
        project.moonlet(flags).args(&["Go."]).server(&server).run().exits(code);
        assert!(!project.exists("ran") && server.count() >= 2, "{flags:?}");
        assert_eq!(project.files(project.state_dir.join("kept")).len(), usize::from(code == 3));
        assert_nothing_is_left(&project);
    }
}

#[test]
fn an_interrupt_ends_it_and_removes_its_copy() {
    let project = unsolved();
    let began = signpost(&project, "began");
    let server = delegating(isolated(say(""), &format!("touch {}; sleep 300", began.display())), 1);
    let running = project.moonlet(&["--yolo", "Go."]).server(&server).spawn();
    wait_until("the command", || began.exists());
    running.signal(SIGINT);
    running.wait().exits(130);
    assert_nothing_is_left(&project);
}

#[test]
fn a_team_does_independent_steps_at_once_and_one_that_conflicts_again() {
    let (project, arrived) = (unsolved(), Arc::new(AtomicUsize::new(0)));
    let server = Server::with(move |request| {
        let prompt = request.last_user();
        let step = prompt.lines().next().unwrap().split("RUN ").nth(1);
        match (step, request.results().len()) {
            (Some(command), 0) => {
                arrived.fetch_add(1, SeqCst);
                let arrived = arrived.clone();
                bash(command).hold_until(move || arrived.load(SeqCst) >= 3)
            }
            (Some(_), _) => say("Did it."),
            _ if prompt.starts_with("Plan") => say(
                "1. (independent) RUN echo a >> log\n2. **(Independent)** RUN echo b >> log\n3. (independent) RUN touch c\n4. RUN cat log c | sort > all",
            ),
            _ => say("VERDICT: PASS"),
        }
    });
    project.run(&server, &["--yolo", "/team", "Do", "it."]).exits(0);
    assert_eq!(project.read("all"), "a\nb\n");
    assert_nothing_is_left(&project);
}
