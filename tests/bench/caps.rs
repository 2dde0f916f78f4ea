//! Large work under a memory cap of 32 MiB. Undo's is in `repository.rs`, and a large edit's in `edits.rs`.

use crate::Scope::Alone;
use crate::Target::{self, AtMost};
use crate::Workload;
use crate::agent::Agent;
use crate::meter::{Cost, measure_capped};
use crate::support::large::*;
use crate::support::*;

pub const WORKLOADS: &[Workload] = &[
    Workload {
        name: "cap-map",
        figures: &[
            ("10,000 files, 100 MB: peak, MiB", AtMost(32.0)),
            ("cold, s", Target::None),
            ("cached: peak, MiB", AtMost(32.0)),
            ("cached, s", Target::None),
        ],
        runs: 1,
        scope: Alone,
        measure: map,
    },
    Workload {
        name: "cap-export",
        figures: &[("23 MB log: peak, MiB", AtMost(32.0)), ("time, ms", Target::None)],
        runs: 3,
        scope: Alone,
        measure: export,
    },
    Workload {
        name: "cap-fetch",
        figures: &[("5 MB page: peak, MiB", AtMost(32.0)), ("time, ms", Target::None)],
        runs: 3,
        scope: Alone,
        measure: fetch,
    },
    Workload {
        name: "cap-mcp",
        figures: &[
            ("a call among 2,000 tools: peak, MiB", AtMost(32.0)),
            ("time, ms", Target::None),
            ("cached: peak, MiB", AtMost(32.0)),
            ("cached, ms", Target::None),
        ],
        runs: 3,
        scope: Alone,
        measure: mcp,
    },
    Workload {
        name: "cap-search",
        figures: &[
            ("20,000 files: peak, MiB", AtMost(32.0)),
            ("cold, s", Target::None),
            ("indexed: peak, MiB", AtMost(32.0)),
            ("indexed, s", Target::None),
        ],
        runs: 1,
        scope: Alone,
        measure: search,
    },
];

fn command(project: &Project, words: &[&str]) -> Cost {
    measure_capped(project, "-d", |launch| launch.args(words))
}

/// A run with one call, whose result must hold `expected`.
fn one_call(agent: &Agent, project: &Project, call: Reply, rule: &str, expected: &str) -> Cost {
    let server = Server::new([call, say("Done.")]);
    let cost = measure_capped(project, "-d", |launch| {
        agent.configure(launch, project, &server).args(&["--allow", rule, "Go."])
    });
    assert_has(server.last().last_result(), expected);
    cost
}

fn map(_: &Agent) -> Vec<f64> {
    let project = Project::new();
    write_dense_sources(&project, 10_000);
    let [cold, cached] = [(); 2].map(|()| command(&project, &["/map"]));
    assert_has(&cold.output.stdout, "of 400000 definitions in 10000 files");
    assert_eq!(cold.output.stdout, cached.output.stdout);
    vec![cold.peak_mib, cold.wall_ms / 1e3, cached.peak_mib, cached.wall_ms / 1e3]
}

fn export(_: &Agent) -> Vec<f64> {
    let project = Project::new();
    let results = store_long_session(&project, 23_000_000);
    let cost = command(&project, &["/export", "all.html"]);
    assert_eq!(project.read("all.html").matches("Result: bash").count(), results);
    vec![cost.peak_mib, cost.wall_ms]
}

fn fetch(agent: &Agent) -> Vec<f64> {
    let site = Server::new([]).route("/long", page(200, "text/html", long_page(5_000_000)));
    let fetch = call("web_fetch", json!({"url": site.origin() + "/long"}));
    let cost = one_call(agent, &Project::new(), fetch, "WebFetch(domain:127.0.0.1)", "café & thé");
    vec![cost.peak_mib, cost.wall_ms]
}

fn mcp(agent: &Agent) -> Vec<f64> {
    let project = Project::new();
    let _tools = serve_many_tools(&project, 2000, 6);
    let last = || call("mcp__many__tool_1999", json!({"field_0": "x"}));
    let [cold, cached] = [(); 2].map(|()| one_call(agent, &project, last(), "mcp__many", "Called."));
    vec![cold.peak_mib, cold.wall_ms, cached.peak_mib, cached.wall_ms]
}

fn search(_: &Agent) -> Vec<f64> {
    // Only a text that speaks of the cat points along the first axis.
    let server = Server::new([]).route_with("/v1/embeddings", |request| {
        let item = |text: &Value| {
            let mut vector = vec![0; 768];
            vector[usize::from(!text.as_str().unwrap().contains("cat"))] = 1;
            json!({"embedding": vector})
        };
        json_page(
            json!({"data": Value::from_iter(request.body["input"].as_array().unwrap().iter().map(item))}),
        )
    });
    let project = Project::new();
    project.user_config(json!({"embedding_model": "cats", "embedding_url": server.url()}));
    project.write("pets.txt", "feed the cat\n");
    for number in 1..20_000 {
        project.write(format!("notes/{}/{number}.txt", number / 100), format!("note {number}\n"));
    }
    let run = || {
        let cost = command(&project, &["/tool", "semantic_search", r#"{"query": "cat"}"#]);
        assert!(cost.output.stdout.starts_with("pets.txt"), "{}", cost.output.stdout);
        (cost, server.visits().len())
    };
    let ((cold, requests), (indexed, all_requests)) = (run(), run());
    assert_eq!(all_requests, requests + 1, "only the query is embedded again");
    vec![cold.peak_mib, cold.wall_ms / 1e3, indexed.peak_mib, indexed.wall_ms / 1e3]
}
