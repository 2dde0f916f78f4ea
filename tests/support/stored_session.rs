//! A session as version 1 stored it, whole or damaged. Never change the fixture.

use super::*;
use std::path::PathBuf;

pub const VERSION_1: &str = include_str!("../fixtures/sessions/version-1.jsonl");

/// Stores a log as the session `fixture`.
pub fn plant(project: &Project, log: impl AsRef<[u8]>) -> PathBuf {
    let path = project.state_dir.join("sessions/planted/fixture.jsonl");
    let text = String::from_utf8_lossy(log.as_ref()).replace("/project", project.dir.to_str().unwrap());
    project.write(&path, text);
    path
}

/// The fixture up to its compaction, with one line changed. Lines count from 1.
pub fn with_line(number: usize, change: impl Fn(&str) -> String) -> String {
    let lines = VERSION_1.split_inclusive('\n').take_while(|line| !line.starts_with(r#"{"type":"mask""#));
    lines.zip(1..).map(|(line, at)| if at == number { change(line) } else { line.into() }).collect()
}
