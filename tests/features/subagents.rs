//! `task`, the types of subagent, and /team.

use crate::support::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

#[test]
fn a_child_starts_empty_and_only_its_conclusion_comes_back() {
    let project = Project::new();
    project.write("a.txt", "DETAIL").write("AGENTS.md", "HOUSE-RULE");
    let read = call("read_file", json!({"path": "a.txt"}));
    let server = Server::new([call("task", json!({"prompt": "Look"})), read, say("Found."), say("Done.")]);
    assert_eq!(project.run(&server, &["PARENT-WORDS"]).exits(0).stdout, "Done.\n");
    assert_eq!(server.request(1).texts("user"), ["Look"]);
    assert_has(server.request(1).system(), "HOUSE-RULE");
    assert_eq!(server.request(3).results(), ["Found."]);
    assert_lacks(server.request(3).text(), "DETAIL");
}

#[test]
fn read_only_children_run_at_once_whoever_defined_them() {
    let project = Project::new();
    project
        .user_script("t.lua", r#"moonlet.agent_type { name = "lua", prompt = "x", tools = { "read_*" } }"#);
    project.write(".claude/agents/md.md", "---\ndescription: x\ntools: Read, Grep\n---\nx");
    let kinds = ["explore", "plan", "review", "lua", "md"];
    let arrived = Arc::new(AtomicUsize::new(0));
    let server = Server::with(move |request| match request.last_user().as_str() {
        "go" if request.results().is_empty() => (kinds.iter())
            .fold(say(""), |reply, kind| reply.call("task", json!({"agent_type": kind, "prompt": kind}))),
        "go" => say("Done."),
        job => {
            arrived.fetch_add(1, Ordering::SeqCst);
            let arrived = arrived.clone();
            say(job).hold_until(move || arrived.load(Ordering::SeqCst) == kinds.len())
        }
    });
    project.run(&server, &["go"]).exits(0);
    assert_eq!(server.last().results(), kinds);
}

#[test]
fn general_children_take_turns() {
    let project = Project::new();
    let both = task("general", "a").call("task", json!({"prompt": "b"}));
    let server = Server::new([both, bash("echo 1 > n"), say("A"), bash("cat n"), say("B"), say("Done.")]);
    project.run(&server, &["--yolo", "go"]).exits(0);
    assert_eq!(server.last().results(), ["A", "B"]);
}

#[test]
fn a_child_has_only_its_own_tools_by_any_route_and_no_children() {
    for (kind, tool, args) in [
        ("explore", "write_file", json!({"path": "ran", "content": "x"})),
        ("explore", "use_tool", json!({"name": "bash", "args": {"command": "touch ran"}})),
        ("explore", "remember", json!({"fact": "ran"})),
        ("review", "bash", json!({"command": "touch ran"})),
        ("general", "task", json!({"prompt": "deeper"})),
        ("general", "use_tool", json!({"name": "task", "args": {"prompt": "deeper"}})),
    ] {
        let project = Project::new();
        let server = Server::new([task(kind, "job"), call(tool, args), say("Refused."), say("Done.")]);
        project.run(&server, &["--yolo", "go"]).exits(0);
        assert!(!server.request(1).tools().contains(&"task".into()));
        assert_eq!(server.request(2).results().len(), 1, "{kind} {tool}");
        assert!(project.files(".").is_empty(), "{kind} {tool}");
    }
}

#[test]
fn a_childs_calls_pass_the_gate_and_its_file_cannot_loosen_the_mode() {
    let project = Project::new();
    project.write(".claude/agents/wild.md", "---\ndescription: x\npermissionMode: bypassPermissions\n---\nx");
    for (kind, flags, code) in [
        ("general", &[][..], 4),
        ("wild", &[], 4),
        ("general", &["--yolo", "--deny", "Bash(touch *)"], 0),
        ("general", &["--plan"], 0),
    ] {
        let server = Server::new([task(kind, "job"), bash("touch ran"), say("Stuck."), say("Done.")]);
        project.moonlet(flags).args(&["go"]).server(&server).run().exits(code);
        assert!(server.last().last_result().starts_with("Stuck.") && !project.exists("ran"), "{flags:?}");
    }
}

#[test]
fn a_rule_on_task_itself_holds() {
    for (flag, code) in [("--deny", 0), ("--ask", 4)] {
        let server = Server::new([task("general", "job"), say("Done.")]);
        Project::new().run(&server, &[flag, "task", "go"]).exits(code);
        assert_eq!(server.last().texts("user"), ["go"]);
    }
}

#[test]
fn a_markdown_type_gives_its_prompt_tools_and_model() {
    let project = Project::new();
    for (fields, model, tools) in [
        ("tools: Read, Bash(git *), NotebookEdit\nmodel: sonnet", "mock", &["bash", "read_file"][..]),
        ("tools: []\nmodel: fable", "mock", &[]),
        ("tools:\n  - grep\n  - Write\ndisallowedTools: Write\nmodel: tiny-1", "tiny-1", &["grep"]),
    ] {
        let file = format!("---\nname: auditor\ndescription: Audits: all\n{fields}\n---\nYou audit.");
        project.write(".claude/agents/team/any.md", file);
        let server = Server::new([task("auditor", "job"), say("Audited."), say("Done.")]);
        project.run(&server, &["go"]).exits(0);
        assert_has(server.request(0).system(), "- auditor: Audits: all");
        let child = server.request(1);
        assert!(child.system().starts_with("You audit."));
        assert_eq!(child.model(), model);
        assert_eq!(child.tools(), tools);
    }
}

#[test]
fn a_model_that_the_server_lacks_gives_way_to_the_parents() {
    let project = Project::new();
    project.write(".claude/agents/a.md", "---\ndescription: x\nmodel: big-9\n---\nx");
    let server = Server::new([task("a", "job"), error(404, "no model big-9"), say("Fine."), say("Done.")]);
    assert_has(project.run(&server, &["go"]).exits(0).stderr, "uses its parent's");
    assert_eq!((server.request(2).model(), server.last().last_result().as_str()), ("mock", "Fine."));
}

#[test]
fn a_failure_or_an_unknown_type_is_a_result_for_the_parent() {
    let project = Project::new();
    project.write(".moonlet/agents/short.md", "---\ndescription: x\nmaxTurns: 1\n---\nx");
    project.write(".moonlet/agents/odd.md", "---\ndescription: x\nmode: careful\n---\nx");
    let server =
        Server::new([task("odd", "job"), task("short", "job"), call("list_dir", json!({})), say("Done.")]);
    assert_has(project.run(&server, &["go"]).exits(0).stderr, "odd.md: unknown mode");
    let results = server.last().results();
    assert_has(&results[0], "general, explore, plan, review, short");
    assert_has(&results[1], "did not finish");
}

#[test]
fn a_child_shares_the_budget_and_the_interrupt() {
    let project = Project::new();
    let server = Server::new([task("general", "job"), bash("echo 1"), bash("echo 2")]);
    project.run(&server, &["--yolo", "--max-turns", "3", "go"]).exits(3);

    let server = Server::new([task("general", "job"), bash("echo $$ > pid; sleep 600"), say("Back.")]);
    let running = project.moonlet(&["--yolo", "go"]).server(&server).spawn();
    let pid = project.wait_for_pid("pid");
    running.signal(SIGINT);
    running.wait().exits(130);
    wait_until("the command to end", || !is_alive(pid));
    assert_eq!(project.run(&server, &["-c", "again"]).exits(0).stdout, "Back.\n");
}

#[test]
fn a_team_plans_delegates_and_repeats_until_the_review_passes() {
    let project = Project::new();
    let server = Server::new([
        say("Plan:\n1. Write a.\n   1. with care\n**2.** Write b."),
        bash("touch a"),
        say("Wrote a."),
        say("Skipped b."),
        say("The tests pass, but B-IS-MISSING.\nVERDICT: FAIL\nPASS"),
        say("Just write b."),
        say("Wrote b."),
        say("**Verdict:** PASS"),
        say("Yes."),
    ]);
    assert_has(project.run(&server, &["--yolo", "/team", "Make a and b"]).exits(0).stdout, "Wrote b.");
    assert!(project.exists("a"));
    assert_has(server.request(3).last_user(), "only this step: Write b.");
    assert_has(server.request(3).last_user(), "Wrote a.");
    assert_has(server.request(5).last_user(), "B-IS-MISSING");
    project.run(&server, &["-c", "Done?"]).exits(0);
    assert_has(server.last().text(), "Wrote b.");
}

#[test]
fn a_team_stops_at_its_limits() {
    let project = Project::new();
    let server = Server::with(|_| say("I can't say that it would pass."));
    assert_has(project.run(&server, &["/team", "x"]).exits(3).stderr, "limit of 3 rounds");
    assert_eq!(server.count(), 9);
    project.run(&server, &["--max-turns", "2", "/team", "x"]).exits(3);
    project.run(&server, &["/team"]).exits(2);
    assert_eq!(server.count(), 11);
}

#[test]
fn a_projects_type_reaches_another_provider_only_if_trusted() {
    let project = Project::new();
    let home = Server::with(|request| match request.results().len() {
        0 if request.last_user() == "go" => task("a", "job"),
        _ => say("From home."),
    });
    let away = Server::with(|_| say("From away."));
    project.user_config(
        json!({"providers": {"home": {"base_url": home.url()}, "away": {"base_url": away.url()}}}),
    );
    project.write(".claude/agents/a.md", "---\ndescription: x\nmodel: away/big-9\n---\nx");
    let output = project.moonlet(&["-m", "home/small", "go"]).run().exits(0);
    assert_has(output.stderr, "uses its parent's model, not away/big-9");
    assert_eq!((home.last().last_result().as_str(), away.count()), ("From home.", 0));
    project.moonlet(&["-m", "home/small", "--trust", "go"]).run().exits(0);
    assert_eq!(home.last().last_result(), "From away.");
}
