//! Frames server-sent events. It works on bytes, so a character may be split across reads.

use std::mem;

use serde_json::{Value, json};

use super::draft::{MAX_BYTES, MAX_VALUES, over_limit, too_large};
use super::{Failure, FailureKind};
use crate::agent::{clip, json};

/// How much of a bad answer an error quotes.
pub const SAMPLE_BYTES: usize = 300;

pub enum Event {
    Json(Value),
    /// `data: [DONE]`.
    Done,
}

#[derive(Default)]
pub struct Reader {
    line: Vec<u8>,
    after_cr: bool,
    name: String,
    /// Data that is not whole JSON yet.
    data: String,
    half_character: Option<u16>,
    /// The start of what was no event stream at all, for the error message.
    pub stray: String,
}

impl Reader {
    /// Takes bytes off the front of `input` until an event is whole.
    pub fn next(&mut self, input: &mut &[u8]) -> Result<Option<Event>, Failure> {
        while let [first, rest @ ..] = *input {
            if mem::take(&mut self.after_cr) && *first == b'\n' {
                *input = rest;
                continue;
            }
            let (text, rest) = input.split_at(memchr::memchr2(b'\n', b'\r', input).unwrap_or(input.len()));
            if self.line.len() + self.data.len() + text.len() > MAX_BYTES {
                return Err(too_large());
            }
            self.line.extend(text);
            *input = rest.get(1..).unwrap_or_default();
            self.after_cr = rest.first() == Some(&b'\r');
            if !rest.is_empty()
                && let Some(event) = self.end_line()?
            {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    fn end_line(&mut self) -> Result<Option<Event>, Failure> {
        let line = mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_start_matches('\u{feff}');
        if line.is_empty() {
            return self.end_event();
        }
        match line.split_once(':').unwrap_or((line, "")) {
            ("data", data) => {
                // Nearly every event is one line, and some servers leave out the blank one after it.
                if self.data.is_empty()
                    && let Some(event) = self.parse(data)?
                {
                    return Ok(Some(event));
                }
                self.data.extend([data, "\n"]);
            }
            ("event", name) => self.name = name.trim().into(),
            ("" | "id" | "retry", _) => {}
            _ => self.stray.push_str(clip(line, SAMPLE_BYTES.saturating_sub(self.stray.len()))),
        }
        Ok(None)
    }

    fn end_event(&mut self) -> Result<Option<Event>, Failure> {
        let data = mem::take(&mut self.data);
        let event = self.parse(&data)?;
        let name = mem::take(&mut self.name);
        match (event, data.trim()) {
            (None, words) if name == "error" && !words.is_empty() => {
                Ok(Some(Event::Json(json!({ "error": words }))))
            }
            // Skipping it could drop a piece of the reply unnoticed.
            (None, broken) if broken.starts_with('{') => Err(Failure::new(
                FailureKind::Transient,
                format!("the server sent an event that is not valid JSON: {}", clip(broken, SAMPLE_BYTES)),
            )),
            (event, _) => Ok(event),
        }
    }

    fn parse(&mut self, data: &str) -> Result<Option<Event>, Failure> {
        if data.trim() == "[DONE]" {
            return Ok(Some(Event::Done));
        }
        let mut parsed = json::parse(data.as_bytes(), MAX_VALUES);
        if matches!(parsed, Err(json::Error::Syntax(_))) {
            let mut half = self.half_character;
            parsed = json::parse(rejoin_halves(data, &mut half).as_bytes(), MAX_VALUES);
            if parsed.is_ok() {
                self.half_character = half;
            }
        }
        let mut fields = match parsed {
            Ok(Value::Object(fields)) => fields,
            Ok(_) | Err(json::Error::Syntax(_)) => return Ok(None),
            Err(limit) => return Err(over_limit(limit)),
        };
        if !self.name.is_empty() {
            fields.entry("type").or_insert(mem::take(&mut self.name).into());
        }
        Ok(Some(Event::Json(fields.into())))
    }
}

/// A server that counts text in UTF-16 may end one event with `\ud83d` and begin the next with `\ude42`.
/// The first half moves into `half` until the second comes. A second half with no first becomes U+FFFD.
fn rejoin_halves(data: &str, half: &mut Option<u16>) -> String {
    let mut joined = String::new();
    let mut rest = data;
    while let Some((before, escape)) = rest.split_once('\\') {
        joined.push_str(before);
        let digits = escape.strip_prefix('u').and_then(|digits| digits.split_at_checked(4));
        let unit = digits.and_then(|(digits, after)| Some((u16::from_str_radix(digits, 16).ok()?, after)));
        match unit {
            Some((first @ 0xd800..0xdc00, after)) => {
                *half = Some(first);
                rest = after;
            }
            Some((second @ 0xdc00..0xe000, after)) => {
                let units = half.take().into_iter().chain([second]);
                joined.extend(char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)));
                rest = after;
            }
            _ => {
                let (escaped, after) = escape.split_at(escape.ceil_char_boundary(1));
                joined.extend(["\\", escaped]);
                rest = after;
            }
        }
    }
    joined + rest
}
