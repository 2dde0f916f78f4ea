//! As process 1 of a container.

use crate::support::*;

const UNSHARE: [&str; 6] = ["--user", "--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child"];

fn as_process_one(project: &Project, server: &Server, args: &[&str]) -> Option<Launch> {
    if !installed("unshare") || project.program("unshare").args(&UNSHARE).args(&["true"]).run().code != 0 {
        eprintln!("skipped: this system does not allow new namespaces");
        return None;
    }
    let moonlet = [binary(), "--base-url", &server.url(), "--model", "mock", "--yolo"];
    Some(project.program("unshare").args(&UNSHARE).args(&moonlet).args(args))
}

/// Zombies too, by their ids outside the container.
fn children(parent: u32) -> Vec<u32> {
    let ids = std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let status = |id: &u32| std::fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
    ids.filter(|id| status(id).contains(&format!("\nPPid:\t{parent}\n"))).collect()
}

#[test]
fn orphans_are_reaped_and_our_own_children_keep_their_exit_status() {
    let project = Project::new();
    // The pipe's shell is a zombie for a long while, in which many orphans end.
    let script = r#"local pipe = io.popen("exit 5")
        for _ = 1, 30 do assert(select(3, os.execute("(true &); exit 6")) == 6) end
        assert(select(3, pipe:close()) == 5)
        return "All kept.""#;
    project.user_script("test.lua", &crate::tool("statuses", true, script));
    let until_reaped =
        "(sleep 0.1 & echo $! > pid); while [ -e /proc/$(cat pid) ]; do sleep 0.02; done; exit 7";
    let calls = call("bash", json!({ "command": until_reaped, "timeout": 20 })).call("statuses", json!({}));
    let server = Server::new([calls, error(402, "Pay")]);
    let Some(launch) = as_process_one(&project, &server, &["Go."]) else { return };
    launch.run().exits(1);
    assert_eq!(server.last().results(), ["[Exit code 7.]", "All kept."]);
}

#[test]
fn orphans_are_reaped_at_an_idle_repl_and_a_signal_still_ends_it() {
    let project = Project::new();
    let server =
        Server::new([bash("(until [ -e go ]; do sleep 0.02; done &) >/dev/null 2>&1"), say("Left.")]);
    let Some(launch) = as_process_one(&project, &server, &[]) else { return };
    let terminal = repl::ready(launch.terminal(24, 80));
    repl::exchange(&terminal, "Go.", "Left.");
    let moonlet = children(terminal.process.pid)[0];
    assert!(!children(moonlet).is_empty());
    project.write("go", "");
    wait_until("the orphan is reaped", || children(moonlet).is_empty());
    project.sh(&format!("kill -TERM {moonlet}"));
    wait_until("moonlet has ended", || terminal.process.code().is_some());
    assert_eq!(terminal.process.code(), Some(143));
}
