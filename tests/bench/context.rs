//! What compaction saves: the same scripted traces with it off, eager and cache-aware.
//!
//! The model is a script, so this measures what is sent, and not what a model loses by a mask or a summary.

use crate::Scope::Alone;
use crate::Target;
use crate::Workload;
use crate::agent::Agent;
use crate::support::*;
use std::sync::{Arc, Mutex};

const STEPS: usize = 200;
const WINDOW: usize = 65_536;
const FILES: usize = 12;
const SUMMARY_WORDS: usize = 1_000;
/// Dollars for a million tokens: read from the cache, written to it, and written by the model.
const PRICES: [f64; 3] = [0.30, 3.75, 15.0];

const FIGURES: &[(&str, Target)] = &[
    ("off: tokens sent, M", Target::None),
    ("off: cost, $", Target::None),
    ("off: largest request, k", Target::None),
    ("eager: tokens sent, M", Target::None),
    ("eager: cost, $", Target::None),
    ("eager: prefix kept, %", Target::None),
    ("aware: tokens sent, M", Target::None),
    ("aware: cost, $", Target::None),
    ("aware: prefix kept, %", Target::None),
];

pub const WORKLOADS: &[Workload] = &[
    Workload {
        name: "context-debug",
        figures: FIGURES,
        runs: 1,
        scope: Alone,
        measure: |agent| compare(agent, debugging),
    },
    Workload {
        name: "context-write",
        figures: FIGURES,
        runs: 1,
        scope: Alone,
        measure: |agent| compare(agent, writing),
    },
];

/// Mostly tool output: reads a file of 6 KB, searches, and runs tests that print 5 KB.
fn debugging(step: usize) -> Reply {
    let reply = say(format!("Step {step}: the next thing to look at."));
    match step % 3 {
        0 => reply.call("read_file", json!({"path": format!("part{}.txt", step / 3 % FILES)})),
        1 => reply.call("grep", json!({"pattern": format!("line {:03}", step % 120)})),
        _ => reply.bash(&format!("seq -f 'run {step}: test %g passed' 200")),
    }
}

/// Mostly the model's own words, which masking can't remove: writes 4 KB, and runs tests that print 2 KB.
fn writing(step: usize) -> Reply {
    match step % 2 {
        0 => call(
            "write_file",
            json!({"path": format!("new{step}.txt"), "content": "a new line\n".repeat(350)}),
        ),
        _ => bash(&format!("seq -f 'run {step}: test %g passed' 80")),
    }
}

fn compare(agent: &Agent, trace: fn(usize) -> Reply) -> Vec<f64> {
    let off = bill(agent, trace, json!({"compaction": "disabled"}));
    let mut figures = vec![off.sent as f64 / 1e6, off.dollars(), off.largest as f64 / 1e3];
    // Eager masks as soon as there is a batch to mask, whatever the state of the cache.
    for config in [json!({"mask_at": 1, "mask_warm_at": 1}), json!({})] {
        let on = bill(agent, trace, config);
        assert!(on.largest <= WINDOW, "a request had {} tokens", on.largest);
        figures.extend([
            on.sent as f64 / 1e6,
            on.dollars(),
            100.0 * on.kept as f64 / (on.requests - 1) as f64,
        ]);
    }
    figures
}

/// Counts tokens for a provider whose cache holds the previous request.
#[derive(Default)]
struct Bill {
    previous: Vec<String>,
    steps: usize,
    requests: usize,
    /// Requests that began with the whole of the previous one.
    kept: usize,
    sent: usize,
    cached: usize,
    largest: usize,
    output: usize,
}

impl Bill {
    fn add(&mut self, request: &Request) {
        let messages = request.body["messages"].as_array().unwrap();
        let parts: Vec<_> =
            [&request.body["tools"]].into_iter().chain(messages).map(Value::to_string).collect();
        let shared = parts.iter().zip(&self.previous).take_while(|(new, old)| new == old).count();
        self.kept += usize::from(self.requests > 0 && shared == self.previous.len());
        self.cached += parts[..shared].concat().len() / 4;
        self.sent += request.tokens();
        self.largest = self.largest.max(request.tokens());
        self.requests += 1;
        self.previous = parts;
    }

    fn dollars(&self) -> f64 {
        let counts = [self.cached, self.sent - self.cached, self.output];
        counts.into_iter().zip(PRICES).map(|(count, price)| count as f64 * price / 1e6).sum()
    }
}

fn bill(agent: &Agent, trace: fn(usize) -> Reply, config: Value) -> Bill {
    let shared = Arc::new(Mutex::new(Bill::default()));
    let bill = shared.clone();
    let server = Server::with(move |request| {
        let mut bill = bill.lock().unwrap();
        bill.add(request);
        if request.messages().last().unwrap().text.contains("Write a summary of this conversation") {
            return say("Noted. ".repeat(SUMMARY_WORDS));
        }
        bill.steps += 1;
        if bill.steps > STEPS { say("Done.") } else { trace(bill.steps) }
    });
    let project = Project::new();
    for file in 0..FILES {
        let line = |line| format!("line {line:03} of part {file}: {}\n", "word ".repeat(6));
        project.write(format!("part{file}.txt"), (0..120).map(line).collect::<String>());
    }
    let options = ["--context-window", &WINDOW.to_string(), "--format", "json"];
    let result = agent.run(project.user_config(config), &server.forgetful(), &options).output.json();
    let mut bill = std::mem::take(&mut *shared.lock().unwrap());
    assert_eq!(bill.steps, STEPS + 1, "it stopped early");
    bill.output = result["usage"]["output_tokens"].as_u64().unwrap() as usize;
    bill
}
