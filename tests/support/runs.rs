//! Whole runs against a scripted model, for a test that cares about one side of them.

use super::*;

/// One run in which the model makes these calls, one a turn, and then says "Done."
#[track_caller]
pub fn run_calls(
    project: &Project,
    args: &[&str],
    calls: impl IntoIterator<Item = Reply>,
) -> (Server, Output) {
    let server = Server::new(calls.into_iter().chain([say("Done.")]));
    let output = project.run(&server, args);
    (server, output)
}

/// The same under `--yolo`, where the run must succeed.
#[track_caller]
pub fn work(project: &Project, args: &[&str], calls: impl IntoIterator<Item = Reply>) -> (Server, Output) {
    let (server, output) = run_calls(project, &[&["--yolo"], args].concat(), calls);
    (server, output.exits(0))
}

/// Runs one input that needs one reply, and returns the request and what went to standard error.
#[track_caller]
pub fn first_request(project: &Project, args: &[&str]) -> (Request, String) {
    let (server, output) = run_calls(project, args, []);
    let stderr = output.exits(0).stderr;
    (server.request(0), stderr)
}

/// The request that a bare greeting makes under these flags.
#[track_caller]
pub fn greet(project: &Project, flags: &[&str]) -> Request {
    first_request(project, &[flags, &["Hi."]].concat()).0
}

/// Runs a prompt, and returns the session's id.
#[track_caller]
pub fn start_session(project: &Project, server: &Server, args: &[&str]) -> String {
    let result = project.run(server, &[&["-f", "json"], args].concat()).exits(0).json();
    result["session_id"].as_str().unwrap().to_owned()
}
