//! How cost grows with the job. Each figure is the large run's divided by the usual one's.

use crate::Scope::{Alone, Long};
use crate::Target::{self, AtMost};
use crate::Workload;
use crate::agent::Agent;
use crate::basics::{flood, large_calls, small_calls};
use crate::meter::Cost;
use crate::support::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

/// Each request repeats the history, so ten times the calls is up to a hundred times the bytes to send.
const CALL_FIGURES: &[(&str, Target)] = &[
    ("10 x calls: CPU, x", Target::None),
    ("10 x calls: peak, x", AtMost(10.0)),
    ("10 x calls: bytes sent, x", Target::None),
];

pub const WORKLOADS: &[Workload] = &[
    Workload {
        name: "growth-small",
        figures: CALL_FIGURES,
        runs: 3,
        scope: Long,
        measure: |agent| call_growth(small_calls(agent, 50), small_calls(agent, 500)),
    },
    Workload {
        name: "growth-large",
        figures: CALL_FIGURES,
        runs: 1,
        scope: Long,
        measure: |agent| {
            call_growth(
                large_calls(agent, 200, &[]),
                large_calls(agent, 2000, &["--context-window", "100000000"]),
            )
        },
    },
    Workload {
        name: "growth-flood",
        figures: &[("5 GB of output: CPU, x", AtMost(10.0)), ("5 GB of output: peak, x", AtMost(1.1))],
        runs: 3,
        scope: Long,
        measure: |agent| growth(&flood(agent, 500), &flood(agent, 5000)),
    },
    Workload {
        name: "growth-line",
        figures: &[("10 x the line: time, x", AtMost(11.0)), ("1 MB in a code fence: ms", Target::None)],
        runs: 3,
        scope: Alone,
        measure: |_| {
            let (usual, large) = (fenced_line(100_000), fenced_line(1_000_000));
            vec![large / usual, large]
        },
    },
    Workload {
        name: "growth-turns",
        figures: &[
            ("10,000 turns: CPU, x", Target::None),
            ("10,000 turns: peak, x", AtMost(1.1)),
            ("1,000 turns: peak, MiB", Target::None),
            ("10,000 turns: peak, MiB", Target::None),
        ],
        runs: 1,
        scope: Long,
        measure: |agent| {
            let (usual, large) = (turns(agent, 1_000), turns(agent, 10_000));
            [growth(&usual, &large), vec![usual.peak_mib, large.peak_mib]].concat()
        },
    },
];

fn growth(usual: &Cost, large: &Cost) -> Vec<f64> {
    vec![large.cpu_ms / usual.cpu_ms, large.peak_mib / usual.peak_mib]
}

fn call_growth((usual, usual_bytes): (Cost, usize), (large, large_bytes): (Cost, usize)) -> Vec<f64> {
    [growth(&usual, &large), vec![large_bytes as f64 / usual_bytes as f64]].concat()
}

/// The milliseconds that the REPL takes to show a reply with one long line of code.
fn fenced_line(bytes: usize) -> f64 {
    let server =
        Server::new([say(format!("```js\n{}\n```\nThat was all.", "f(1, 'a');".repeat(bytes / 10)))]);
    let project = Project::new();
    let terminal = repl::start(&project, &server, &[]);
    let clock = Instant::now();
    terminal.line("Go.");
    terminal.wait_until("the reply has ended", |terminal| terminal.screen().contains("That was all."));
    clock.elapsed().as_secs_f64() * 1e3
}

/// Reads a kilobyte a turn, in a 64k window that the server enforces.
fn turns(agent: &Agent, count: usize) -> Cost {
    const SUMMARY: &str = "The first parts of the file have been read.";
    let steps = Arc::new(AtomicUsize::new(0));
    let counter = steps.clone();
    let server = Server::with(move |request| {
        let messages = request.messages();
        let asked = messages
            .last()
            .is_some_and(|last| last.role == "user" && last.text.to_lowercase().contains("summar"));
        // The message that carries a summary may speak of one too, but it comes with a short history.
        if asked && request.tokens() > 32_000 {
            return say(SUMMARY);
        }
        match counter.fetch_add(1, Relaxed) {
            step if step < count => {
                call("read_file", json!({"path": "long.txt", "offset": step % 1000 + 1, "limit": 20}))
            }
            _ => say("Done."),
        }
    });
    let project = Project::new();
    project.write(
        "long.txt",
        (0..1020).map(|line| format!("{line:04} {}\n", "word ".repeat(9))).collect::<String>(),
    );
    let cost = agent.run(&project, &server.window(65_536).forgetful(), &["--context-window", "65536"]);
    assert_eq!(steps.load(Relaxed), count + 1, "it stopped early");
    cost
}
