//! Turns the bytes of a successful response into a reply.

use serde_json::Value;

use super::draft::{
    Draft, MAX_BYTES, MAX_VALUES, over_limit, require_room_to_extend, require_room_to_parse, too_large,
};
use super::failure::is_bare_message;
use super::fields::is_empty;
use super::sse::{self, Event, is_keep_alive};
use super::{Api, Delta, Failure, FailureKind, Model, chat, messages, responses};
use crate::agent::json::Brackets;
use crate::agent::{Reply, Stop};

/// Several times what the longest reply takes; a stream of empty events must end too.
const MAX_EVENTS: u64 = 4_000_000;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What each protocol does with its events.
pub trait Protocol: Send {
    fn event(&mut self, event: &Value, draft: &mut Draft) -> Result<(), Failure>;

    /// Takes the answer of a server that did not stream.
    fn whole(&mut self, body: &Value, draft: &mut Draft) -> Result<(), Failure>;

    /// Hands over the calls and slots that were still being gathered.
    fn finish(self: Box<Self>, draft: &mut Draft) -> Result<(), Failure>;
}

enum Framing {
    Unknown,
    Events(sse::Reader),
    Whole(Vec<u8>, Brackets),
}

pub struct Decoder {
    api: Api,
    protocol: Box<dyn Protocol>,
    framing: Framing,
    draft: Draft,
    events: u64,
    /// This server holds the connection open with events that have no data.
    sends_blanks: bool,
    origin: String,
}

impl Decoder {
    pub(super) fn new(model: &Model) -> Self {
        Self {
            api: model.api,
            protocol: match model.api {
                Api::Chat => Box::new(chat::Stream::default()),
                Api::Responses => Box::new(responses::Stream::default()),
                Api::Messages => Box::new(messages::Stream::default()),
            },
            framing: Framing::Unknown,
            draft: Draft::default(),
            events: 0,
            sends_blanks: false,
            origin: model.origin.clone(),
        }
    }

    /// Takes the next bytes, split anywhere, and gives what is new to show.
    pub fn feed(&mut self, mut bytes: &[u8]) -> Result<Vec<Delta>, Failure> {
        while !bytes.is_empty() && !self.draft.done {
            match &mut self.framing {
                Framing::Unknown => {
                    // A byte order mark may come in pieces too.
                    let is_lead = |byte: &&u8| byte.is_ascii_whitespace() || BYTE_ORDER_MARK.contains(byte);
                    bytes = &bytes[bytes.iter().take_while(is_lead).count()..];
                    match bytes.first() {
                        Some(b'{' | b'[') => self.framing = Framing::Whole(Vec::new(), Brackets::default()),
                        Some(_) => self.framing = Framing::Events(sse::Reader::default()),
                        None => {}
                    }
                }
                Framing::Events(reader) => {
                    if let Some(event) = reader.next(&mut bytes)? {
                        self.take_event(event)?;
                    }
                }
                Framing::Whole(body, _) if body.len() + bytes.len() > MAX_BYTES => return Err(too_large()),
                Framing::Whole(body, brackets) => {
                    require_room_to_extend(body, bytes)?;
                    body.extend(bytes);
                    brackets.follow(bytes);
                    brackets.check(MAX_VALUES).map_err(over_limit)?;
                    if brackets.are_closed() {
                        require_room_to_parse(body)?;
                        let body = serde_json::from_slice(body)
                            .map_err(|_| Failure::not_a_reply(&String::from_utf8_lossy(body)))?;
                        self.take_whole(&body)?;
                    }
                    break;
                }
            }
        }
        Ok(self.draft.take_deltas())
    }

    /// Grows when the reply begins, and with each piece of it. Comments, pings and empty deltas add nothing.
    pub fn progress(&self) -> usize {
        usize::from(self.events > 0) + self.draft.progress() + usize::from(self.has_broken_off())
    }

    /// Whether the outcome is settled, so that the rest of the stream is not worth a wait.
    pub fn is_done(&self) -> bool {
        self.draft.done || self.draft.has_last_usage || self.has_broken_off()
    }

    /// Whether the server has said why the reply ended. Its usage may be still to come.
    pub fn has_stopped(&self) -> bool {
        self.draft.stop.is_some()
    }

    /// Call it when done, or at the end of the input.
    pub fn finish(mut self) -> Result<Reply, Failure> {
        if let Framing::Events(reader) = &mut self.framing
            && !self.draft.done
            && let Some(event) = reader.end()?
        {
            self.take_event(event)?;
        }
        if self.events == 0 && !self.stray().is_empty() {
            return Err(Failure::not_a_reply(self.stray()));
        }
        self.check_stray()?;
        let cut =
            || Failure::new(FailureKind::Transient, "the stream ended before the reply was finished".into());
        let stop = self.draft.stop.ok_or_else(cut)?;
        self.protocol.finish(&mut self.draft)?;
        self.draft.into_reply(stop, self.origin)
    }

    fn take_event(&mut self, event: Event) -> Result<(), Failure> {
        self.check_stray()?;
        match event {
            Event::Json(event) => {
                Failure::check(&event)?;
                if is_bare_message(&event) {
                    return Err(Failure::reported(&event.to_string()));
                }
                let is_ping = event["type"].as_str().is_some_and(is_keep_alive);
                if is_empty(&event) || is_ping && event["choices"].is_null() && event["delta"].is_null() {
                    return Ok(());
                }
                self.protocol.event(&event, &mut self.draft)?;
            }
            Event::Blank => {
                // The other protocols would tell if it stood for a piece of a call.
                let is_in_call = self.api == Api::Chat && self.draft.has_parts() && self.draft.stop.is_none();
                if is_in_call && !self.sends_blanks {
                    return Err(Failure::damaged("an event without data, in the middle of a call"));
                }
                self.sends_blanks = true;
                return Ok(());
            }
            Event::Done => {
                if self.api == Api::Chat && self.events > 0 {
                    self.draft.stop.get_or_insert(Stop::End);
                }
                self.draft.done = true;
            }
        }
        self.events += 1;
        if self.events > MAX_EVENTS {
            return Err(over_limit(format!("over the limit of {MAX_EVENTS} events")));
        }
        self.draft.check_size()
    }

    fn take_whole(&mut self, body: &Value) -> Result<(), Failure> {
        Failure::check(body.get(0).unwrap_or(body))?;
        self.protocol.whole(body, &mut self.draft)?;
        if self.draft.stop.is_none() {
            return Err(Failure::not_a_reply(&body.to_string()));
        }
        self.events += 1;
        self.draft.done = true;
        self.draft.check_size()
    }

    fn stray(&self) -> &str {
        if let Framing::Events(reader) = &self.framing { &reader.stray } else { "" }
    }

    fn check_stray(&self) -> Result<(), Failure> {
        if self.stray().is_empty() { Ok(()) } else { Err(Failure::out_of_place(self.stray())) }
    }

    /// Something that is no event has followed the events.
    fn has_broken_off(&self) -> bool {
        self.events > 0 && !self.stray().is_empty()
    }
}
