//! Turns the bytes of a successful response into a reply.

use serde_json::Value;

use super::draft::{Draft, MAX_BYTES, MAX_VALUES, over_limit, too_large};
use super::sse::{self, Event, SAMPLE_BYTES};
use super::{Api, Delta, Failure, FailureKind, Model, chat, messages, responses};
use crate::agent::json::Brackets;
use crate::agent::{Reply, Stop, clip};

/// Several times what the longest reply takes; a stream of empty events must end too.
const MAX_EVENTS: u64 = 4_000_000;

/// What each protocol does with its events.
pub trait Protocol: Send {
    fn event(&mut self, event: &Value, draft: &mut Draft) -> Result<(), Failure>;

    /// Takes the answer of a server that did not stream.
    fn whole(&mut self, body: &Value, draft: &mut Draft) -> Result<(), Failure>;

    /// Hands over the calls and slots that were still being gathered.
    fn finish(self: Box<Self>, draft: &mut Draft);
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
            origin: model.origin.clone(),
        }
    }

    /// Takes the next bytes, split anywhere, and gives what is new to show.
    pub fn feed(&mut self, mut bytes: &[u8]) -> Result<Vec<Delta>, Failure> {
        while !bytes.is_empty() && !self.draft.done {
            match &mut self.framing {
                Framing::Unknown => {
                    bytes = bytes.trim_ascii_start();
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
                    body.extend(bytes);
                    brackets.follow(bytes);
                    brackets.check(MAX_VALUES).map_err(over_limit)?;
                    if brackets.are_closed() {
                        let body = serde_json::from_slice(body)
                            .map_err(|_| not_a_reply(&String::from_utf8_lossy(body)))?;
                        self.take_whole(&body)?;
                    }
                    break;
                }
            }
        }
        Ok(self.draft.take_deltas())
    }

    /// How many events have carried something. Comments and pings do not count as progress.
    pub fn events(&self) -> u64 {
        self.events
    }

    /// Whether the stream's last event has come.
    pub fn is_done(&self) -> bool {
        self.draft.done
    }

    /// Call it when done, or at the end of the input.
    pub fn finish(mut self) -> Result<Reply, Failure> {
        // The last line may lack its ending. If it is a broken one, the stream was simply cut there.
        if let Framing::Events(reader) = &mut self.framing
            && !self.draft.done
            && let Ok(Some(event)) = reader.next(&mut &b"\n\n"[..])
        {
            self.take_event(event)?;
        }
        let Some(stop) = self.draft.stop else { return Err(self.unfinished()) };
        self.protocol.finish(&mut self.draft);
        Ok(self.draft.into_reply(stop, self.origin))
    }

    fn take_event(&mut self, event: Event) -> Result<(), Failure> {
        match event {
            Event::Json(event) if matches!(event["type"].as_str(), Some("ping" | "keepalive")) => {
                return Ok(());
            }
            Event::Json(event) => {
                Failure::check(&event)?;
                self.protocol.event(&event, &mut self.draft)?;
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
            return Err(not_a_reply(&body.to_string()));
        }
        self.events += 1;
        self.draft.done = true;
        self.draft.check_size()
    }

    fn unfinished(&self) -> Failure {
        match &self.framing {
            // A cut inside the first field's name leaves a stray word, too.
            Framing::Events(reader) if self.events == 0 && reader.stray.len() > "event".len() => {
                not_a_reply(&reader.stray)
            }
            _ => {
                Failure::new(FailureKind::Transient, "the stream ended before the reply was finished".into())
            }
        }
    }
}

fn not_a_reply(sample: &str) -> Failure {
    let sample = clip(sample, SAMPLE_BYTES);
    let message = format!("the answer is not a model's reply; check the base URL and api: {sample}");
    Failure::new(FailureKind::Invalid, message)
}
