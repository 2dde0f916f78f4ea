//! The live context: what the log's entries add up to, and what the loop does next.

use serde_json::{Map, Value, json};

use super::entry::{Mask, list};
use super::{Call, Entry, Message, Prompt, Reply, Text, ToolResult, Usage, UserMessage};

const MAX_CALL_ID: usize = 40;
const MAX_TOOL_NAME: usize = 64;
const LOST_RESULT: &str = "The result of this call was lost. It may have run.";
const STILL_RUNNING: &str = "This call has not ended yet.";
pub const INTERRUPTED: &str = "The call was interrupted, and may have partly run. It was not run again.";

/// What the loop does next.
#[derive(Debug, PartialEq)]
pub enum Step<'a> {
    Ask,
    Run(&'a [Call]),
    Stop,
}

/// A message in the live context.
#[derive(Clone, Debug)]
pub struct Item {
    pub seq: u64,
    pub time: f64,
    pub masked: bool,
    pub message: Message,
}

/// The fold of a log. Whatever it is fed, each reply is followed by its results, in call order.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub prompt: Option<Prompt>,
    pub state: Map<String, Value>,
    /// `None` until something was spent.
    pub usage: Option<Usage>,
    items: Vec<Item>,
}

impl History {
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// The memory that the list of items may take for one more.
    pub fn bytes_to_grow(&self) -> usize {
        if self.items.len() == self.items.capacity() { size_of_val(self.items()) } else { 0 }
    }

    pub fn next(&self) -> Step<'_> {
        match (self.unanswered(), self.items.last().map(|item| &item.message)) {
            (Some((_, calls)), _) => Step::Run(calls),
            (None, None | Some(Message::Reply(_))) => Step::Stop,
            (None, Some(_)) => Step::Ask,
        }
    }

    /// Adds an entry. On an error nothing has changed.
    pub fn apply(&mut self, seq: u64, time: f64, entry: Entry) -> Result<(), String> {
        match entry {
            Entry::Prompt(prompt) => {
                self.prompt = Some(prompt);
                self.drop_reasoning(0);
            }
            Entry::Message(message) => {
                let usage = if let Message::Reply(reply) = &message { Some(reply.usage) } else { None };
                self.insert(Item { seq, time, masked: false, message })?;
                if let Some(usage) = usage {
                    self.spend(usage);
                }
            }
            Entry::Usage(usage) => self.spend(usage),
            Entry::State { key, value } => {
                if value.is_null() {
                    self.state.shift_remove(&key);
                } else {
                    self.state.insert(key, value);
                }
            }
            Entry::Mask(masks) => self.mask(masks)?,
            Entry::Snapshot(snapshot) => *self = Self::from_snapshot(&snapshot)?,
            Entry::Note => {}
        }
        Ok(())
    }

    /// Gives a new reply's calls the names and unique ids that every provider accepts.
    pub fn admit(&self, seq: u64, reply: &mut Reply) {
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        for index in 0..reply.calls.len() {
            let (earlier, rest) = reply.calls.split_at_mut(index);
            let call = &mut rest[0];
            let taken = |id: &str| earlier.iter().chain(self.calls()).any(|other| other.id == id);
            let mut attempt = index;
            while !(1..=MAX_CALL_ID).contains(&call.id.len())
                || !call.id.chars().all(allowed)
                || taken(&call.id)
            {
                call.id = format!("call_{seq}_{attempt}");
                attempt += 1;
            }
            call.name =
                call.name.chars().map(|c| if allowed(c) { c } else { '_' }).take(MAX_TOOL_NAME).collect();
            if call.name.is_empty() {
                call.name = "unnamed".into();
            }
        }
    }

    /// This history with `summary` in place of all that precedes the message `keep_from`.
    pub fn compacted(
        &self,
        seq: u64,
        time: f64,
        summary: &str,
        keep_from: Option<u64>,
    ) -> Result<Self, String> {
        let start = match keep_from {
            Some(seq) => self.position(seq)?,
            None => self.items.len(),
        };
        let splits_exchange = matches!(self.items.get(start), Some(Item { message: Message::Result(_), .. }));
        if splits_exchange || self.unanswered().is_some_and(|(slot, _)| start >= slot) {
            return Err("a compaction must not part a call from its result".into());
        }
        let summary =
            UserMessage { text: Text::new(summary), images: Vec::new(), source: Some("summary".into()) };
        let mut compacted = self.clone();
        compacted.items.splice(..start, [Item { seq, time, masked: false, message: Message::User(summary) }]);
        compacted.drop_reasoning(0);
        Ok(compacted)
    }

    /// A result for each call that a crash left open.
    pub fn interrupted_results(&self) -> Vec<Message> {
        self.open_calls().iter().map(|call| failed(call, INTERRUPTED)).collect()
    }

    /// For a request that is made while calls run: a stand-in for each missing result, and the place for them.
    pub fn pending_results(&self) -> (usize, Vec<Message>) {
        let (slot, calls) = self.unanswered().unwrap_or_default();
        (slot, calls.iter().map(|call| failed(call, STILL_RUNNING)).collect())
    }

    /// Forgets the messages after entry `seq`: a rewind, for a session with no log to read again.
    pub fn truncate(&mut self, seq: u64) {
        self.items.retain(|item| item.seq <= seq);
    }

    pub fn snapshot(&self) -> Value {
        json!({
            "prompt": self.prompt.as_ref().map(Prompt::to_json),
            "state": self.state,
            "usage": self.usage.map(Usage::to_json),
            "messages": self.items.iter().map(Item::to_json).collect::<Vec<_>>(),
        })
    }

    fn from_snapshot(snapshot: &Value) -> Result<Self, String> {
        let present = |key: &str| Some(&snapshot[key]).filter(|value| !value.is_null());
        let mut history = Self {
            prompt: present("prompt").map(Prompt::from_json).transpose()?,
            state: snapshot["state"].as_object().cloned().unwrap_or_default(),
            usage: present("usage").map(Usage::from_json),
            items: Vec::new(),
        };
        for item in list(snapshot, "messages", Item::from_json)? {
            history.insert(item)?;
        }
        Ok(history)
    }

    /// The last reply's calls that have no result yet, and where the next result belongs.
    fn unanswered(&self) -> Option<(usize, &[Call])> {
        let (index, reply) =
            self.items.iter().enumerate().rev().find_map(|(index, item)| match &item.message {
                Message::Reply(reply) => Some((index, reply)),
                _ => None,
            })?;
        let after = self.items[index + 1..].iter();
        let answered = after.take_while(|item| matches!(item.message, Message::Result(_))).count();
        let calls = reply.calls.get(answered..).filter(|calls| !calls.is_empty())?;
        Some((index + 1 + answered, calls))
    }

    fn open_calls(&self) -> &[Call] {
        self.unanswered().map_or(&[], |(_, calls)| calls)
    }

    fn insert(&mut self, item: Item) -> Result<(), String> {
        let open = self.open_calls();
        // Only a damaged log skips a result.
        let skipped = match &item.message {
            Message::User(_) => 0,
            Message::Reply(_) => open.len(),
            Message::Result(result) => open
                .iter()
                .position(|call| call.id == result.id)
                .ok_or_else(|| format!("no call with the id \"{}\" awaits a result", result.id))?,
        };
        for _ in 0..skipped {
            self.invent_result(&item);
        }
        // A message that arrives while calls run waits behind their results.
        match (&item.message, self.unanswered()) {
            (Message::Result(_), Some((slot, _))) => self.items.insert(slot, item),
            _ => self.items.push(item),
        }
        Ok(())
    }

    fn invent_result(&mut self, next: &Item) {
        let Some((slot, [call, ..])) = self.unanswered() else { return };
        let message = failed(call, LOST_RESULT);
        let seq = self.items[slot - 1].seq;
        self.items.insert(slot, Item { seq, time: next.time, masked: true, message });
    }

    fn mask(&mut self, masks: Vec<Mask>) -> Result<(), String> {
        let positions = masks.iter().map(|mask| self.position(mask.seq)).collect::<Result<Vec<_>, _>>()?;
        self.drop_reasoning(positions.iter().copied().min().unwrap_or(0));
        for (position, mask) in positions.into_iter().zip(masks) {
            let item = &mut self.items[position];
            item.masked = true;
            match &mut item.message {
                Message::Reply(reply) => {
                    reply.text = mask.text;
                    for call in reply.calls.iter_mut().filter(|_| mask.drops_args) {
                        (call.args, call.quoted_args) = Default::default();
                    }
                }
                Message::User(UserMessage { text, images, .. })
                | Message::Result(ToolResult { text, images, .. }) => {
                    *text = mask.text;
                    *images = Vec::new();
                }
            }
        }
        Ok(())
    }

    /// Providers bind reasoning to all that came before it, and refuse it once that has changed.
    pub fn drop_reasoning(&mut self, from: usize) {
        for item in &mut self.items[from..] {
            if let Message::Reply(reply) = &mut item.message {
                reply.reasoning = Text::default();
                reply.replay = None;
            }
        }
    }

    fn spend(&mut self, usage: Usage) {
        let total = self.usage.get_or_insert(Usage { cost_usd: Some(0.0), ..Usage::default() });
        total.input_tokens = total.input_tokens.saturating_add(usage.input_tokens);
        total.cached_tokens = total.cached_tokens.saturating_add(usage.cached_tokens);
        total.cache_write_tokens = total.cache_write_tokens.saturating_add(usage.cache_write_tokens);
        total.output_tokens = total.output_tokens.saturating_add(usage.output_tokens);
        total.cost_usd = total.cost_usd.zip(usage.cost_usd).map(|(before, now)| before + now);
    }

    fn position(&self, seq: u64) -> Result<usize, String> {
        let found = self.items.iter().position(|item| item.seq == seq);
        found.ok_or_else(|| format!("entry {seq} is not a message in the live context"))
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.items.iter().flat_map(|item| match &item.message {
            Message::Reply(reply) => &reply.calls[..],
            _ => &[],
        })
    }
}

fn failed(call: &Call, why: &str) -> Message {
    Message::Result(ToolResult {
        id: call.id.clone(),
        name: call.name.clone(),
        text: Text::new(why),
        is_error: true,
        images: Vec::new(),
    })
}

impl Item {
    fn from_json(json: &Value) -> Result<Self, String> {
        Ok(Self {
            seq: json["seq"].as_u64().unwrap_or_default(),
            time: json["time"].as_f64().unwrap_or_default(),
            masked: json["masked"] == true,
            message: Message::from_json(json)?,
        })
    }

    pub fn to_json(&self) -> Value {
        let mut json = self.message.to_json();
        json["seq"] = self.seq.into();
        json["time"] = self.time.into();
        if self.masked {
            json["masked"] = true.into();
        }
        json
    }
}

#[cfg(test)]
mod tests;
