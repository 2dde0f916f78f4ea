//! `/undo`, `/redo`, `/rewind` and `/retry`.

mod files;
mod histories;
mod kept;
mod kills;
mod others;
mod repositories;
mod rewind;

use crate::support::*;

#[track_caller]
fn command(project: &Project, words: &[&str]) -> String {
    project.moonlet(words).run().exits(0).stdout
}

/// Every name, kind, mode, link target and byte in the workspace.
fn picture(project: &Project) -> String {
    let describe = r#"for f; do echo "$f $(ls -ld "$f" | cut -c1-10) $(readlink "$f" || { [ -d "$f" ] || cksum < "$f"; })"; done"#;
    project.sh(&format!(
        "export LC_ALL=C; find . -name .git -prune -o -exec sh -c '{describe}' sh {{}} + | sort"
    ))
}

fn stored(project: &Project) -> Vec<std::path::PathBuf> {
    project.files(project.state_dir.join("undo"))
}

fn records(project: &Project) -> Vec<std::path::PathBuf> {
    stored(project).into_iter().filter(|file| file.ends_with("record.json")).collect()
}

/// Runs a command that waits, between its two halves, while `meanwhile` is done.
fn around(project: &Project, args: &[&str], [first, second]: [&str; 2], meanwhile: impl FnOnce()) {
    let wait = "touch ../waiting; until [ -e ../go ]; do sleep 0.02; done; rm ../waiting ../go";
    let server = Server::new([bash(&format!("{first}; {wait}; {second}")), say("Done.")]);
    let running = project.moonlet(&["--yolo"]).args(args).server(&server).spawn();
    wait_until("the command waits", || project.exists("../waiting"));
    meanwhile();
    project.write("../go", "");
    running.wait().exits(0);
}

/// Does what a command does in a way that its words don't tell.
fn hidden(command: &str) -> String {
    format!("echo '{command}' | sh")
}

fn new_session(project: &Project) -> String {
    start_session(project, &Server::new([say("Hello.")]), &["Hi."])
}

/// The content of each file that was set aside.
fn kept(project: &Project) -> Vec<String> {
    project.files(project.state_dir.join("kept")).iter().map(|file| project.read(file)).collect()
}
