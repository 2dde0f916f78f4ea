//! What every test stands on: a scripted model, a scratch project and a terminal.
//!
//! ```ignore
//! #[path = "../support/mod.rs"]
//! mod support;
//! use support::*;
//!
//! #[test]
//! fn reads_a_file() {
//!     let server = Server::new([call("read_file", json!({"path": "a.txt"})), say("It says hi.")]);
//!     let project = Project::new();
//!     project.write("a.txt", "hi");
//!     let output = project.run(&server, &["What does a.txt say?"]).exits(0);
//!     assert_eq!(output.stdout, "It says hi.\n");
//!     assert_has(server.request(1).last_result(), "hi");
//!
//!     // The same, when only the tool matters.
//!     assert_has(project.tool("read_file", json!({"path": "a.txt"})), "hi");
//! }
//!
//! #[test]
//! fn stops_on_a_signal() {
//!     let server = Server::new([say("Well,").stall()]);
//!     let project = Project::new();
//!     let running = project.moonlet(&["hello"]).server(&server).env("NO_COLOR", "1").spawn();
//!     server.wait_for(1);
//!     running.signal(SIGINT);
//!     running.wait().exits(130);
//! }
//!
//! #[test]
//! fn talks_in_a_terminal() {
//!     let server = Server::with(|request| say(format!("You said {}.", request.last_user())));
//!     let project = Project::new();
//!     let terminal = project.moonlet(&[]).server(&server).terminal(24, 80);
//!     terminal.line("hello");
//!     terminal.wait_for("You said hello.");
//! }
//! ```

// Each test binary uses its own part of this.
#![allow(dead_code, unused_imports)]

pub mod approval;
pub mod attempts;
mod checkout;
mod http;
pub mod large;
mod picture;
mod probes;
mod process;
mod project;
pub mod repl;
mod reply;
mod request;
mod runs;
mod server;
mod stock_models;
pub mod stored_session;
mod stream;
mod strict;
mod summary;
mod sys;
mod template;
mod terminal;

use std::time::{Duration, Instant};

pub use checkout::{ROOT, assert_meets_spec, repository_file};
pub use libc::{SIGHUP, SIGINT, SIGKILL, SIGTERM};
pub use picture::PNG;
pub use probes::{add_each_command, carried, command_script};
pub use process::{Launch, Output, Running, is_alive};
pub use project::{Project, binary};
pub use reply::{
    Reply, Stop, bash, call, error, json_page, page, raw, raw_call, read_file, say, sse, task, think,
    write_file,
};
pub use request::{Api, Call, Message, Request};
pub use runs::{first_request, greet, run_calls, start_session, work};
pub use serde_json::{Value, json};
pub use server::Server;
pub use stock_models::{agreeable, echo, parrot};
pub use summary::{SUMMARY, asks_for_summary};
pub use template::{Template, jinja_error};
pub use terminal::Terminal;

/// How long any wait may take. It is there to turn a hang into a failure, never to measure speed.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Waits for a condition, and fails the test with `what` if it never holds.
#[track_caller]
pub fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    assert!(holds_within(PATIENCE, condition), "gave up waiting until {what}");
}

pub fn holds_within(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > limit {
            return false;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    true
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    let text = text.as_ref();
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: impl AsRef<str>, part: &str) {
    let text = text.as_ref();
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}

/// Whether a program is on PATH. If not, says that the test is skipped: `if !installed("rg") { return; }`.
pub fn installed(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).any(|folder| folder.join(program).is_file());
    if !found {
        eprintln!("skipped: {program} is not installed");
    }
    found
}

/// `cargo test` builds the examples beside the tests; a run of one area alone has to ask for them.
pub fn example(name: &str) -> std::path::PathBuf {
    let path = std::path::PathBuf::from(env!("CARGO_BIN_EXE_moonlet")).with_file_name("examples").join(name);
    assert!(path.exists(), "run `cargo build --examples` first");
    path
}
