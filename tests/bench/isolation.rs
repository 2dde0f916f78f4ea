//! The peer contacts outside services by default, so it runs only where there is no network but loopback.

use std::os::unix::process::CommandExt;
use std::process::Command;

const ENTERED: &str = "MOONLET_BENCH_ISOLATED";

/// Starts the benchmark again in a network namespace of its own, unless this is that second start.
pub fn enter() {
    if std::env::var_os(ENTERED).is_some() {
        return verify();
    }
    let error = Command::new("unshare")
        .args([
            "--map-root-user",
            "--net",
            "sh",
            "-c",
            r#"PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@""#,
            "sh",
        ])
        .arg(std::env::current_exe().unwrap())
        .args(std::env::args().skip(1))
        .env(ENTERED, "1")
        .exec();
    panic!("running the peer needs Linux's `unshare` and `ip`: {error}");
}

/// Asks the kernel, not the variable, and is called before every start of the peer.
pub fn verify() {
    let table = std::fs::read_to_string("/proc/self/net/dev").unwrap_or_default();
    let interfaces: Vec<&str> =
        table.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
    assert!(interfaces == ["lo"], "the peer may run only with loopback alone, but there is {interfaces:?}");
}
