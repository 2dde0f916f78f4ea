//! Reading a stored session back, past whatever damage it has.

use std::io;

use serde_json::Value;

use crate::agent::json::parsed_size;
use crate::agent::{Entry, FORMAT_VERSION, History, SNAPSHOT_MARKS};
use crate::os::journal::Journal;
use crate::os::memory;

const MAX_DAMAGE_REPORTS: usize = 5;

/// A last line that lacks its line end.
pub enum Unfinished {
    Torn(u64),
    Whole,
}

#[derive(Default)]
pub struct Replay {
    pub history: History,
    pub last_seq: u64,
    /// The offsets of the first bad lines, and what is wrong with each.
    damage: Vec<(u64, String)>,
    /// Bad lines beyond those.
    unlisted: usize,
    pub unfinished: Option<Unfinished>,
}

impl Replay {
    pub fn read(journal: &Journal, start: u64, until_seq: u64) -> io::Result<Self> {
        let mut replay = Self::default();
        let (mut has_gap, mut room) = (false, Ok(()));
        read_entries(journal, start, |offset, line, json| {
            let parsed = json.ok_or_else(|| "it is not JSON".to_owned());
            if !line.ends_with(b"\n") && offset + line.len() as u64 == journal.end() {
                replay.unfinished =
                    Some(if parsed.is_ok() { Unfinished::Whole } else { Unfinished::Torn(offset) });
            }
            if parsed.as_ref().is_ok_and(|json| json["seq"].as_u64() > Some(until_seq)) {
                return false;
            }
            let applied = parsed.and_then(|json| replay.apply(&json));
            if let Err(problem) = applied
                && !line.trim_ascii().is_empty()
            {
                has_gap |= replay.unfinished.is_none();
                if replay.damage.len() < MAX_DAMAGE_REPORTS {
                    replay.damage.push((offset, problem));
                } else {
                    replay.unlisted += 1;
                }
            }
            room = memory::require(replay.history.bytes_to_grow());
            room.is_ok()
        })?;
        room?;
        if has_gap {
            replay.history.drop_reasoning(0);
        }
        Ok(replay)
    }

    fn apply(&mut self, json: &Value) -> Result<(), String> {
        let seq = json["seq"].as_u64().map_or(self.last_seq, |seq| seq.min(u64::from(u32::MAX)));
        self.last_seq = self.last_seq.max(seq);
        self.history.apply(seq, json["time"].as_f64().unwrap_or_default(), Entry::from_json(json)?)
    }

    pub fn describe_damage(&self, journal: &Journal) -> io::Result<Vec<String>> {
        let mut reports = Vec::new();
        let mut line_number = 0;
        if !self.damage.is_empty() {
            journal.read_lines(0, |offset, _| {
                line_number += 1;
                if let Some((_, problem)) = self.damage.iter().find(|(damaged, _)| *damaged == offset) {
                    let what = match self.unfinished {
                        Some(Unfinished::Torn(torn)) if torn == offset => {
                            "dropped a last line that was cut short".into()
                        }
                        _ => format!("skipped a damaged line ({problem}); the rest is kept"),
                    };
                    reports.push(format!("{}:{line_number}: {what}", journal.path().display()));
                }
                reports.len() < self.damage.len()
            })?;
        }
        if self.unlisted > 0 {
            reports.push(format!("skipped {} more damaged lines; /inspect lists them", self.unlisted));
        }
        Ok(reports)
    }
}

/// Like `read_lines`, and gives each line's JSON too. A line that there is no room for is an error, and not damage.
fn read_entries(
    journal: &Journal,
    start: u64,
    mut visit: impl FnMut(u64, &[u8], Option<Value>) -> bool,
) -> io::Result<()> {
    let mut room = Ok(());
    journal.read_lines(start, |offset, line| {
        // The value, and the history's copy of it, which is escaped in a buffer that grows by doubling.
        room = memory::require_measured(|| 2 * (parsed_size(line) + line.len()));
        room.is_ok() && visit(offset, line, serde_json::from_slice(line).ok())
    })?;
    room
}

pub fn check_version(journal: &Journal) -> io::Result<()> {
    let mut version = None;
    read_entries(journal, 0, |_, _, json| {
        version = json.and_then(|header| header["version"].as_u64());
        false
    })?;
    match version {
        Some(version) if version > FORMAT_VERSION => Err(io::Error::other(format!(
            "its format is version {version}, which is newer than this moonlet's ({FORMAT_VERSION}); upgrade moonlet"
        ))),
        _ => Ok(()),
    }
}

/// The offset of the last snapshot that is intact, or 0.
pub fn last_snapshot(journal: &Journal) -> io::Result<u64> {
    let mut limit = journal.end();
    while let Some(offset) = journal.find_last(&SNAPSHOT_MARKS, limit)? {
        let mut intact = false;
        read_entries(journal, offset, |_, _, json| {
            intact = json.is_some_and(|json| Replay::default().apply(&json).is_ok());
            false
        })?;
        if intact {
            return Ok(offset);
        }
        limit = offset;
    }
    Ok(0)
}
