//! A session: its history in memory, kept in step with its file.

mod handle;
mod reading;

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::agent::json::size;
use crate::agent::{Entry, FORMAT_VERSION, History, Item, Message};
use crate::os::journal::Journal;
use crate::os::memory;
use crate::os::secrets::Secrets;
use crate::os::system::unix_time;
pub use handle::install;
use reading::{Replay, Unfinished, check_version, last_snapshot};

/// On its way to the history and the file, an entry is held about this many more times at once.
const COPIES: usize = 5;
/// What the fields around a message's content take as a JSON value.
const MESSAGE_BYTES: usize = 1024;
/// A result as short as this is stored however little room there is, since every call must have one.
const SHORT_RESULT_BYTES: usize = 4096;

pub struct Log {
    pub history: History,
    journal: Option<Journal>,
    last_seq: u64,
    /// Nothing goes to the file before the first message, so that a mere command leaves no session behind.
    has_messages: bool,
}

impl Log {
    /// A new session, kept only in memory if there is no `path`.
    pub fn create(path: Option<PathBuf>, header: &Value) -> Self {
        let mut journal = path.map(Journal::create);
        if let Some(journal) = &mut journal {
            journal.push(&header_line(header));
        }
        Self { history: History::default(), journal, last_seq: 0, has_messages: false }
    }

    /// A stored session, read from its last snapshot on, with a message for each damaged line.
    pub fn open(path: PathBuf, header: &Value) -> io::Result<(Self, Vec<String>)> {
        let mut journal = Journal::open(path)?;
        check_version(&journal)?;
        let start = last_snapshot(&journal)?;
        let replay = Replay::read(&journal, start, u64::MAX)?;
        let damage = replay.describe_damage(&journal)?;
        match replay.unfinished {
            Some(Unfinished::Torn(offset)) => journal.discard_from(offset),
            Some(Unfinished::Whole) => journal.push(""),
            None => {}
        }
        if journal.end() == 0 {
            journal.push(&header_line(header));
        }
        let mut log = Self {
            history: replay.history,
            journal: Some(journal),
            last_seq: replay.last_seq,
            has_messages: true,
        };
        // A request may be made before any run, as for a summary, and no provider takes an unanswered call.
        for result in log.history.interrupted_results() {
            log.append(result.to_json(), &Secrets::default()).map_err(io::Error::other)?;
        }
        Ok((log, damage))
    }

    /// Adds an entry to the history and queues its line, or says what is wrong with it. Returns its `seq`.
    pub fn append(&mut self, mut json: Value, secrets: &Secrets) -> Result<u64, String> {
        let seq = self.last_seq + 1;
        let time = unix_time();
        let Some(kind) = json["type"].as_str().filter(|kind| *kind != "session").map(str::to_owned) else {
            return Err("an entry needs a \"type\", other than \"session\"".into());
        };
        require_room(|| match size(&json) {
            ..SHORT_RESULT_BYTES if kind == "result" => 0,
            size => size,
        })?;
        memory::require(self.history.bytes_to_grow()).map_err(|error| error.to_string())?;
        mask(&mut json, secrets);
        if kind == "compaction" {
            let summary = json["summary"].as_str().ok_or("\"summary\" must be a string")?;
            json["snapshot"] =
                snapshot(&self.history.compacted(seq, time, summary, json["keep_from"].as_u64())?)?;
        } else if kind == "rewind" {
            let to = json["to"].as_u64().ok_or("\"to\" must be an entry's seq")?;
            json["snapshot"] = snapshot(&self.rewound(to)?)?;
        }

        let mut entry = Entry::from_json(&json)?;
        let mut line = json!({ "type": kind, "seq": seq, "time": time });
        if let Entry::Message(message) = &mut entry {
            if let Message::Reply(reply) = message {
                self.history.admit(seq, reply);
            }
            let details = json["details"].take();
            json = message.to_json();
            if !details.is_null() {
                json["details"] = details;
            }
        } else if let Entry::Prompt(prompt) = &entry {
            json = prompt.to_json();
        }
        let is_message = matches!(entry, Entry::Message(_) | Entry::Snapshot(_));
        self.history.apply(seq, time, entry)?;
        self.has_messages |= is_message;
        self.last_seq = seq;
        if let Some(journal) = &mut self.journal {
            add_missing_fields(&mut line, json);
            journal.push(&line.to_string());
        }
        Ok(seq)
    }

    /// Writes what is queued, and with `sync` makes it survive a power cut.
    pub fn flush(&mut self, sync: bool) -> Result<(), String> {
        let Some(journal) = self.journal.as_mut().filter(|_| self.has_messages) else { return Ok(()) };
        let written = if sync { journal.sync() } else { journal.flush() };
        written.map_err(|error| {
            let path = journal.path().display();
            format!(
                "can't write the session to {path}: {error}; \
                 free or mend that folder, point XDG_STATE_HOME elsewhere, or run with --no-session"
            )
        })
    }

    /// Lets go of the file, so that another process may open it.
    pub fn close(&mut self) {
        self.journal = None;
    }

    /// The history as it was after entry `seq`. What has been spent since stays spent.
    fn rewound(&mut self, seq: u64) -> Result<History, String> {
        self.flush(false)?;
        let mut earlier = match self.journal.as_ref().filter(|_| self.has_messages) {
            Some(journal) => Replay::read(journal, 0, seq).map_err(|error| error.to_string())?.history,
            None => self.history.clone(),
        };
        earlier.truncate(seq);
        earlier.usage = self.history.usage;
        Ok(earlier)
    }
}

fn require_room(size: impl FnOnce() -> usize) -> Result<(), String> {
    memory::require_measured(|| COPIES * size()).map_err(|error| error.to_string())
}

fn snapshot(history: &History) -> Result<Value, String> {
    require_room(|| history.items().iter().map(item_size).sum()).map(|()| history.snapshot())
}

fn item_size(item: &Item) -> usize {
    MESSAGE_BYTES + item.message.size()
}

fn header_line(fields: &Value) -> String {
    let mut header = json!({ "type": "session", "version": FORMAT_VERSION, "time": unix_time() });
    add_missing_fields(&mut header, fields.clone());
    header.to_string()
}

fn add_missing_fields(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        for (key, value) in more {
            object.entry(key).or_insert(value);
        }
    }
}

/// Masks secrets in an entry, except in its pictures and signed reasoning, which a changed byte would ruin.
pub fn mask(entry: &mut Value, secrets: &Secrets) {
    let Some(fields) = entry.as_object_mut() else { return };
    for (key, field) in fields {
        if key != "images" && key != "replay" {
            mask_strings(field, secrets);
        }
    }
}

fn mask_strings(json: &mut Value, secrets: &Secrets) {
    match json {
        Value::String(text) => {
            if let Cow::Owned(masked) = secrets.mask(text) {
                *text = masked;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask_strings(item, secrets)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mask_strings(field, secrets)),
        _ => {}
    }
}
