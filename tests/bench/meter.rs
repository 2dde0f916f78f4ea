//! Measures one run of a program, from a small process in between.
//!
//! The kernel's figure for a child's peak memory starts from that of the process it was made from, and the
//! benchmark holds large requests. So it starts a fresh copy of itself, which forks the program and waits.
#![allow(unsafe_code)]

use crate::support::{Launch, Output, Project, Request, binary};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::time::{Instant, SystemTime, UNIX_EPOCH};

pub const FLAG: &str = "--meter";

pub struct Cost {
    started: f64,
    pub wall_ms: f64,
    /// User and system time, children included.
    pub cpu_ms: f64,
    /// The peak resident size of the largest process.
    pub peak_mib: f64,
    pub output: Output,
}

impl Cost {
    /// From just before the program was started until all of this request had arrived.
    pub fn ms_until(&self, request: &Request) -> f64 {
        (seconds(SystemTime::now() - request.arrived.elapsed()) - self.started) * 1e3
    }
}

/// Runs a program, which must succeed. `prepare` adds its arguments and variables.
pub fn measure(project: &Project, program: &str, prepare: impl FnOnce(Launch) -> Launch) -> Cost {
    let report = project.root.join("cost.json");
    let launch =
        project.program(std::env::current_exe().unwrap()).args(&[FLAG, report.to_str().unwrap(), program]);
    let output = prepare(launch).patience(1800).run();
    assert!(output.code == 0, "exit {}: {}", output.code, output.stderr.lines().last().unwrap_or_default());
    let [started, wall_ms, cpu_ms, peak_mib] = serde_json::from_str(&project.read(report)).unwrap();
    Cost { started, wall_ms, cpu_ms, peak_mib, output }
}

/// Runs moonlet, which must succeed, under a cap of 32 MiB. `option` is that of `ulimit`: `-d` or `-v`.
pub fn measure_capped(project: &Project, option: &str, prepare: impl FnOnce(Launch) -> Launch) -> Cost {
    let script = format!("ulimit {option} 32768 && exec \"$@\"");
    measure(project, "bash", |launch| prepare(launch.args(&["-c", &script, "bash", binary()])))
}

/// The process in between: `--meter REPORT PROGRAM ARGUMENT...`.
pub fn main(args: &[String]) -> ExitCode {
    let mut command = Command::new(&args[1]);
    // SAFETY: the closure does nothing. Having one makes std fork, where posix_spawn would lend the child
    // this process's memory, and so its peak.
    unsafe { command.args(&args[2..]).pre_exec(|| Ok(())) };
    let (started, clock) = (seconds(SystemTime::now()), Instant::now());
    let status = command.status().expect("the program starts");
    let wall_ms = clock.elapsed().as_secs_f64() * 1e3;
    // SAFETY: rusage is plain data, for which zeroes are valid, and getrusage writes only there.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), 0);
        usage
    };
    let ms = |time: libc::timeval| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
    let units_in_mib = if cfg!(target_os = "macos") { 1024.0 * 1024.0 } else { 1024.0 };
    let figures =
        [started, wall_ms, ms(usage.ru_utime) + ms(usage.ru_stime), usage.ru_maxrss as f64 / units_in_mib];
    std::fs::write(&args[0], format!("{figures:?}")).unwrap();
    if status.code().is_none() {
        eprintln!("{status}");
    }
    ExitCode::from(status.code().unwrap_or(255) as u8)
}

fn seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap().as_secs_f64()
}
