//! Cost and `--max-cost`.

use crate::support::*;

fn priced() -> Project {
    let project = Project::new();
    project.user_config(json!({"models": {"mock": {"price": {"input": 1, "cached": 0.5, "output": 10}}}}));
    project
}

/// Each reply costs a dollar.
fn spendthrift() -> Server {
    Server::with(|request| read_file(&format!("file{}", request.index)).usage(1_000_000, 0, 0))
}

#[test]
fn cost_counts_the_cache_and_subagents() {
    let project = priced();
    let script = r#"moonlet.tool { name = "delegate", readonly = true, run = function(_, call)
        return moonlet.agent({ parent = call.agent, model = "sonnet" }):run("Help.").text
    end }"#;
    project.user_script("delegate.lua", script);
    let replies = [call("delegate", json!({})), say("Helped."), say("Done.")];
    let server = Server::new(replies.map(|reply| reply.usage(1_000_000, 500_000, 25_000)));
    assert_eq!(project.run(&server, &["-f", "json", "Go."]).exits(0).json()["cost_usd"], 3.0);
    assert_eq!(server.request(1).model(), "mock", "an alias of Claude's means the parent's model");
    let report = project.moonlet(&["-c", "/cost"]).run().exits(0).stdout;
    for part in ["3000000 tokens", "50% hit rate", "75000 tokens", "$3.0000"] {
        assert_has(&report, part);
    }
}

#[test]
fn an_unknown_price_is_null_and_refuses_a_cost_limit() {
    let (project, server) = (Project::new(), agreeable());
    assert_has(project.run(&server, &["--max-cost", "1", "Go."]).exits(2).stderr, "price of mock is unknown");
    assert_eq!(server.count(), 0);
    assert_eq!(project.run(&server, &["-f", "json", "Go."]).exits(0).json()["cost_usd"], Value::Null);
    assert_has(project.moonlet(&["-c", "/cost"]).run().exits(0).stdout, "unknown");
}

#[test]
fn the_cost_limit_stops_a_run() {
    let server = spendthrift();
    let result = priced().run(&server, &["--max-cost", "2.5", "-f", "json", "Go."]).exits(3).json();
    assert_eq!((&result["cost_usd"], &result["turns"], server.count()), (&json!(3.0), &json!(3), 3));

    let silent = Server::new([read_file("a").usage(0, 0, 0)]);
    assert_has(priced().run(&silent, &["--max-cost", "1", "Go."]).exits(3).stderr, "no usage");
}
