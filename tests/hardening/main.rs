//! Input past a limit gets a refusal that names it, and input that makes no sense breaks nothing.
//! Every run here has a memory cap, so that a limit that is checked too late shows as a crash.

#[path = "../support/mod.rs"]
mod support;

mod files;
mod fuzz;
mod scripts;
mod server;
mod small_machine;

use support::*;

const CAP_MIB: usize = 80;

#[track_caller]
fn capped(project: &Project, server: &Server, options: &str) -> Output {
    capped_at(CAP_MIB, project, server, options)
}

#[track_caller]
fn capped_at(mib: usize, project: &Project, server: &Server, options: &str) -> Output {
    project.shell(&format!("ulimit -d {}; exec moonlet {options}", mib << 10)).server(server).run()
}

/// The results of one reply's calls.
#[track_caller]
fn results(project: &Project, reply: Reply) -> Vec<String> {
    let server = Server::new([reply, say("Done.")]);
    // In so large a window, nothing is summarised.
    capped(project, &server, "--yolo --context-window 100000000 Go.").exits(0);
    server.last().results()
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

/// A list that takes some 50 times its length in memory.
fn zeros(count: usize) -> String {
    format!("[{}0]", "0,".repeat(count - 1))
}
