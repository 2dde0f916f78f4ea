//! `cargo bench [NAME...]`: what moonlet costs to run. docs/footprint.md gives the method.
//!
//! This file is not `main.rs`, which Cargo would also take for a test.

#[path = "../support/mod.rs"]
mod support;

mod agent;
mod attempts;
mod basics;
mod caps;
mod context;
mod edits;
mod features;
mod growth;
mod isolation;
mod meter;
mod repository;
mod small_machine;

use agent::Agent;
use std::panic;
use std::process::ExitCode;

pub struct Workload {
    name: &'static str,
    /// Each figure's label, and the most that it should be.
    figures: &'static [(&'static str, Target)],
    runs: usize,
    scope: Scope,
    /// Gives the figures of one run, and panics if the agent did not do the work.
    measure: fn(&Agent) -> Vec<f64>,
}

pub enum Target {
    None,
    AtMost(f64),
    TimesPeer(f64),
}

#[derive(PartialEq)]
pub enum Scope {
    BesidePeer,
    Alone,
    /// Alone, and only if these variables are set.
    Needs(&'static [&'static str]),
    /// Alone, and only when named: it takes minutes.
    Long,
}

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if let Some((meter::FLAG, rest)) = args.split_first().map(|(first, rest)| (first.as_str(), rest)) {
        return meter::main(rest);
    }
    if !args.iter().any(|arg| arg == "--bench") {
        println!("The benchmark runs under `cargo bench`.");
        return ExitCode::SUCCESS;
    }
    let peer = std::env::var_os("MOONLET_BENCH_PEER").map(|path| {
        isolation::enter();
        Agent::Peer(std::fs::canonicalize(path).expect("MOONLET_BENCH_PEER is the path of zerostack"))
    });
    // A failure is reported in its row.
    panic::set_hook(Box::new(|_| {}));

    let names: Vec<&String> = args.iter().filter(|arg| !arg.starts_with('-')).collect();
    let all = || {
        [
            basics::WORKLOADS,
            features::WORKLOADS,
            small_machine::WORKLOADS,
            caps::WORKLOADS,
            edits::WORKLOADS,
            repository::WORKLOADS,
            attempts::WORKLOADS,
            context::WORKLOADS,
            growth::WORKLOADS,
        ]
        .into_iter()
        .flatten()
    };
    if let Some(name) = names.iter().find(|name| !all().any(|workload| workload.name.contains(**name))) {
        eprintln!(
            "No workload is named {name}. There are: {:?}",
            Vec::from_iter(all().map(|each| each.name))
        );
        return ExitCode::from(2);
    }
    print_row(["workload", "figure", "moonlet", "peer", "ratio", "target"]);
    let mut all_ran = true;
    for workload in
        all().filter(|each| names.is_empty() || names.iter().any(|name| each.name.contains(*name)))
    {
        let skipped = match workload.scope {
            Scope::Long if names.is_empty() => Some("runs only when named".to_owned()),
            Scope::Needs(variables) if variables.iter().any(|name| std::env::var_os(name).is_none()) => {
                Some(format!("needs {}", variables.join(" and ")))
            }
            _ => None,
        };
        if let Some(why) = skipped {
            println!("{:<18} skipped: {why}", workload.name);
        } else if let Err(why) =
            report(workload, peer.as_ref().filter(|_| workload.scope == Scope::BesidePeer))
        {
            println!("{:<18} failed: {why}", workload.name);
            all_ran = false;
        }
    }
    if all_ran { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn report(workload: &Workload, peer: Option<&Agent>) -> Result<(), String> {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    // In turns, so that a change in the machine's load falls on both.
    for _ in 0..workload.runs {
        ours.push(attempt(workload, &Agent::Moonlet)?);
        if let Some(peer) = peer {
            theirs.push(attempt(workload, peer).map_err(|why| format!("the peer: {why}"))?);
        }
    }
    for (index, (label, target)) in workload.figures.iter().enumerate() {
        let (ours, theirs) = (median(&ours, index), median(&theirs, index));
        let ratio = ours.zip(theirs).filter(|(_, theirs)| *theirs > 0.0).map(|(ours, theirs)| ours / theirs);
        let verdict = |value: Option<f64>, limit: f64| match value {
            Some(value) if value <= limit => "met",
            Some(_) => "MISSED",
            None => "",
        };
        let target = match *target {
            Target::None => String::new(),
            Target::AtMost(limit) => format!("{limit} {}", verdict(ours, limit)),
            Target::TimesPeer(limit) => format!("{limit:.2} x peer {}", verdict(ratio, limit)),
        };
        print_row([workload.name, label, &number(ours), &number(theirs), &number(ratio), &target]);
    }
    Ok(())
}

fn attempt(workload: &Workload, agent: &Agent) -> Result<Vec<f64>, String> {
    panic::catch_unwind(|| (workload.measure)(agent)).map_err(|cause| {
        let message =
            cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref::<&str>().copied());
        message
            .unwrap_or("a panic")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .chars()
            .take(200)
            .collect()
    })
}

fn median(runs: &[Vec<f64>], index: usize) -> Option<f64> {
    let mut values: Vec<f64> = runs.iter().map(|run| run[index]).collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

fn number(value: Option<f64>) -> String {
    value.map_or_else(String::new, |value| match value.abs() {
        100.0.. => format!("{value:.0}"),
        10.0.. => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    })
}

fn print_row([name, label, ours, theirs, ratio, target]: [&str; 6]) {
    println!("{}", format!("{name:<18} {label:<30} {ours:>8} {theirs:>8} {ratio:>6}  {target}").trim_end());
}
