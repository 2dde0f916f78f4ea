//! What several attempts cost together, in a large repository.

use crate::Scope::Alone;
use crate::Target::{self, AtMost};
use crate::Workload;
use crate::meter;
use crate::repository::{median, name, repository};
use crate::support::*;
use std::fs;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const ATTEMPTS: usize = 8;
const ROUNDS: usize = 3;

pub const WORKLOADS: &[Workload] = &[Workload {
    name: "attempts",
    figures: &[
        ("8 attempts: peak PSS, MiB", AtMost(64.0)),
        ("of which moonlets, MiB", Target::None),
        ("until the first works, ms", Target::None),
        ("each further one, ms", Target::None),
        ("git worktree add, ms", Target::None),
        ("the whole run, s", Target::None),
    ],
    runs: 1,
    scope: Alone,
    measure: |_| {
        let project = repository(20_000, "git repack -adq");
        let rounds = [(); ROUNDS].map(|()| race(&project));
        (0..rounds[0].len())
            .map(|figure| median(rounds.iter().map(|round| round[figure]).collect()))
            .collect()
    },
}];

/// The proportional set size of a process and all below it, and that of the moonlets among them, in MiB.
fn memory_below(pid: &str) -> (f64, f64) {
    let read = |file: &str| fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let rollup = read("smaps_rollup");
    let kib =
        rollup.lines().find_map(|line| line.strip_prefix("Pss:")?.split_whitespace().next()?.parse().ok());
    let own = kib.unwrap_or(0.0) / 1024.0;
    let mut sums = (own, if read("comm").starts_with("moonlet") { own } else { 0.0 });
    for thread in fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten() {
        for child in fs::read_to_string(thread.path().join("children")).unwrap_or_default().split_whitespace()
        {
            let below = memory_below(child);
            sums = (sums.0 + below.0, sums.1 + below.1);
        }
    }
    sums
}

/// All eight search, read, edit and run a command at the same time, and then pass the check.
fn race(project: &Project) -> Vec<f64> {
    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let noted = arrivals.clone();
    let server = Server::with(move |request| match request.results().len() {
        0 => {
            noted.lock().unwrap().push(request.arrived);
            let noted = noted.clone();
            call("grep", json!({"pattern": "function_150\\("}))
                .hold_until(move || noted.lock().unwrap().len() == ATTEMPTS)
        }
        1 => read_file(&name(150)),
        2 => write_file(&name(150), &format!("int attempt_{};\n", request.index)),
        3 => bash("echo done > notes.txt"),
        _ => say("Done."),
    });
    let flags = ["--auto", "--best-of", &ATTEMPTS.to_string(), "--best-of-pick", "smallest"];
    let launch = project.moonlet(&flags).args(&["-f", "json", "--until", "test -e notes.txt", "Go."]);
    let (started, running) = (Instant::now(), launch.server(&server).patience(600).spawn());
    let mut peak = (0.0, 0.0);
    while running.code().is_none() {
        let now = memory_below(&running.pid.to_string());
        peak = if now.0 > peak.0 { now } else { peak };
        std::thread::sleep(Duration::from_millis(10));
    }
    let seconds = started.elapsed().as_secs_f64();
    let result = running.wait().exits(0).json();
    assert_eq!(attempts::column(&result, "check"), json!(vec!["passed"; ATTEMPTS]));
    assert!(peak.1 > 0.0, "this needs Linux's /proc");
    project.command(&["/undo"]).exits(0);

    project.sh("sync");
    let worktree =
        meter::measure(project, "git", |launch| launch.args(&["worktree", "add", "-qd", "../tree"]));
    project.sh("git worktree remove ../tree; sync");
    let arrivals = arrivals.lock().unwrap();
    let ms = |from: Instant, to: Instant| (to - from).as_secs_f64() * 1e3;
    let each = ms(arrivals[0], arrivals[ATTEMPTS - 1]) / (ATTEMPTS - 1) as f64;
    vec![peak.0, peak.1, ms(started, arrivals[0]), each, worktree.wall_ms, seconds]
}
