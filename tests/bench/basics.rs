//! The work that every agent does, measured beside the peer.

use crate::Scope::{Alone, BesidePeer};
use crate::Target::{self, AtMost, TimesPeer};
use crate::Workload;
use crate::agent::Agent;
use crate::meter::{self, Cost};
use crate::support::*;
use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::Duration;

pub const WORKLOADS: &[Workload] = &[
    Workload {
        name: "meter",
        figures: &[("`true`: wall, ms", Target::None), ("`true`: peak, MiB", Target::None)],
        runs: 5,
        scope: Alone,
        measure: |_| {
            let cost = meter::measure(&Project::new(), "true", |launch| launch);
            vec![cost.wall_ms, cost.peak_mib]
        },
    },
    Workload {
        name: "binary",
        figures: &[("size, MiB", TimesPeer(0.43))],
        runs: 1,
        scope: BesidePeer,
        measure: |agent| vec![fs::metadata(agent.program()).unwrap().len() as f64 / (1024.0 * 1024.0)],
    },
    Workload {
        name: "one-reply",
        figures: &[
            ("start to first request, ms", TimesPeer(0.40)),
            ("CPU, ms", Target::None),
            ("peak, MiB", TimesPeer(0.30)),
            ("first request, bytes", AtMost(5400.0)),
        ],
        runs: 21,
        scope: BesidePeer,
        measure: one_reply,
    },
    Workload {
        name: "profiles",
        figures: &[
            ("coding: first request, bytes", AtMost(3500.0)),
            ("bare: first request, bytes", Target::None),
        ],
        runs: 1,
        scope: Alone,
        measure: profiles,
    },
    Workload {
        name: "small-calls",
        figures: &[("50 calls: CPU, ms", TimesPeer(0.75)), ("50 calls: peak, MiB", TimesPeer(0.33))],
        runs: 5,
        scope: BesidePeer,
        measure: |agent| cpu_and_peak(small_calls(agent, 50).0),
    },
    Workload {
        name: "large-calls",
        figures: &[("200 x 20 KB: CPU, ms", TimesPeer(0.35)), ("200 x 20 KB: peak, MiB", TimesPeer(0.20))],
        runs: 5,
        scope: BesidePeer,
        measure: |agent| cpu_and_peak(large_calls(agent, 200, &[]).0),
    },
    Workload {
        name: "flood",
        figures: &[
            ("500 MB of output: CPU, ms", Target::None),
            ("500 MB of output: peak, MiB", AtMost(15.0)),
        ],
        runs: 1,
        scope: BesidePeer,
        measure: |agent| cpu_and_peak(flood(agent, 500)),
    },
    Workload {
        name: "idle",
        figures: &[("REPL: resident, MiB", TimesPeer(0.30)), ("REPL: wake-ups in 3 s", AtMost(0.0))],
        runs: 3,
        scope: BesidePeer,
        measure: idle,
    },
];

fn cpu_and_peak(cost: Cost) -> Vec<f64> {
    vec![cost.cpu_ms, cost.peak_mib]
}

fn one_reply(agent: &Agent) -> Vec<f64> {
    let server = Server::new([say("Done.")]).lenient();
    let cost = agent.run(&Project::new(), &server, &[]);
    let request = server.request(0);
    vec![cost.ms_until(&request), cost.cpu_ms, cost.peak_mib, request.size() as f64]
}

fn profiles(agent: &Agent) -> Vec<f64> {
    let size = |profile| {
        let server = Server::new([say("Done.")]);
        agent.run(&Project::new(), &server, &["--profile", profile]);
        server.request(0).size() as f64
    };
    vec![size("coding"), size("bare")]
}

pub fn small_calls(agent: &Agent, count: usize) -> (Cost, usize) {
    calls(agent, &Project::new(), count, "echo hi", &[])
}

pub fn large_calls(agent: &Agent, count: usize, options: &[&str]) -> (Cost, usize) {
    let project = Project::new();
    project.write(
        "data.txt",
        (0..250).map(|line| format!("{line:03} {}\n", "data ".repeat(15))).collect::<String>(),
    );
    let (cost, sent) = calls(agent, &project, count, "cat data.txt", options);
    assert!(sent > count * count / 2 * 20_000, "the outputs were not all sent back: {sent} bytes");
    (cost, sent)
}

/// Runs a command `count` times, and also gives the bytes of all requests.
fn calls(
    agent: &Agent,
    project: &Project,
    count: usize,
    command: &'static str,
    options: &[&str],
) -> (Cost, usize) {
    let sent = Arc::new(AtomicUsize::new(0));
    let counter = sent.clone();
    let server = Server::with(move |request| {
        counter.fetch_add(request.size(), Ordering::Relaxed);
        // Each call differs, or it would be stopped as a loop that goes nowhere.
        let turn = request.index + 1;
        if turn > count { say("Done.") } else { bash(&format!("{command}; echo call-$(({turn}))")) }
    });
    let server = server.lenient().forgetful();
    let cost = agent.run(project, &server, options);
    assert_has(server.request(count).last_result(), &format!("call-{count}"));
    (cost, sent.load(Ordering::Relaxed))
}

pub fn flood(agent: &Agent, megabytes: usize) -> Cost {
    let project = Project::new();
    let command =
        format!("yes 'a line of a very long build log' | head -c {megabytes}000000 && touch printed");
    let cost = agent.run(&project, &Server::new([bash(&command), say("Done.")]).lenient(), &[]);
    assert!(project.exists("printed"), "the command did not finish");
    cost
}

fn idle(agent: &Agent) -> Vec<f64> {
    let (project, server) = (Project::new(), Server::new([]));
    let terminal = agent.configure(project.program(agent.program()), &project, &server).terminal(40, 120);
    if let Agent::Peer(_) = agent {
        // It offers to write an ARCHITECTURE.md before it starts.
        terminal.wait_for("[y/N]");
        terminal.send("n\r");
    }
    terminal.wait_until("it reads keys", Terminal::is_raw);
    let folder = format!("/proc/{}", terminal.process.pid);
    let sum = |status: &str, field: &str| -> f64 {
        let lines = status.lines().filter(|line| line.contains(field));
        lines.map(|line| line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap()).sum()
    };
    let switches = || -> f64 {
        let threads = fs::read_dir(format!("{folder}/task")).unwrap().flatten();
        threads
            .flat_map(|thread| fs::read_to_string(thread.path().join("status")))
            .map(|status| sum(&status, "ctxt_switches"))
            .sum()
    };
    sleep(Duration::from_secs(1));
    let before = switches();
    sleep(Duration::from_secs(3));
    assert!(terminal.process.code().is_none(), "it ended: {}", terminal.text());
    vec![sum(&fs::read_to_string(format!("{folder}/status")).unwrap(), "VmRSS") / 1024.0, switches() - before]
}
