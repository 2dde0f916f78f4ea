//! Frames server-sent events. It works on bytes, so a character may be split across reads.
//!
//! The standard has a reader skip what it can't read. Here that could drop a piece of a command, so only what is known
//! to carry nothing is skipped.

use std::mem;

use serde_json::Value;

use super::Failure;
use super::draft::{
    MAX_BYTES, MAX_VALUES, over_limit, require_room_to_extend, require_room_to_parse, too_large,
};
use super::failure::MAX_BODY;
use crate::agent::{clip, json};

pub enum Event {
    Json(Value),
    /// `data: [DONE]`.
    Done,
    /// `data:` and nothing more.
    Blank,
}

#[derive(Default)]
pub struct Reader {
    line: Vec<u8>,
    after_cr: bool,
    name: String,
    /// A delta has been named, and its data has not come. Some proxies put a blank line between the two.
    owes_delta: bool,
    /// Data that is not whole JSON yet.
    data: String,
    half_character: Option<u16>,
    /// Lines that belong to no event. They are gathered, because an error page has many.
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
            require_room_to_extend(&self.line, text)?;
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

    /// The last event, which may lack its ending.
    pub fn end(&mut self) -> Result<Option<Event>, Failure> {
        let is_cut = |field: &str| field.as_bytes().starts_with(&self.line);
        if ["data", "event", "id", "retry"].into_iter().any(is_cut) {
            self.line.clear();
        }
        let is_cut_data = self.line.starts_with(b"data:") && self.data.is_empty();
        match self.next(&mut &b"\n\n"[..]) {
            Err(failure) if is_cut_data && failure.server_error.is_none() => Ok(None),
            Ok(Some(Event::Blank)) => Ok(None),
            last => last,
        }
    }

    fn end_line(&mut self) -> Result<Option<Event>, Failure> {
        let bytes = mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{feff}').trim_ascii();
        if line.is_empty() {
            return self.end_event();
        }
        match line.split_once(':').unwrap_or((line, "")) {
            ("data", _) if str::from_utf8(&bytes).is_err() => return Err(Failure::damaged(line)),
            ("data", "") if self.data.is_empty() => return Ok(Some(Event::Blank)),
            ("data", data) if self.data.is_empty() && is_keep_alive(data) => {}
            ("data", data) => {
                // Nearly every event is one line, and some servers leave out the blank one after it.
                if self.data.is_empty()
                    && let Some(event) = self.parse(data)?
                {
                    return Ok(Some(event));
                }
                self.data.extend([data, "\n"]);
            }
            // An event has lost its `data`, or the line break before it.
            ("" | "id" | "retry" | "event", rest)
                if rest.contains("\"delta\":") || rest.contains("data: {") =>
            {
                return Err(Failure::damaged(line));
            }
            ("event", _) if self.owes_delta => return Err(Failure::damaged("a delta without data")),
            ("event", name) => {
                self.name = name.trim().into();
                self.owes_delta = is_delta(&self.name);
            }
            ("" | "id" | "retry", _) => {}
            // llama.cpp's way.
            ("error", words) if self.stray.is_empty() && !words.is_empty() => {
                self.name = "error".into();
                self.data.extend([words, "\n"]);
                return self.end_event();
            }
            (word, _) if is_keep_alive(word) => {}
            _ if self.stray.len() < MAX_BODY => self.stray.extend([clip(line, MAX_BODY), "\n"]),
            _ => {}
        }
        Ok(None)
    }

    fn end_event(&mut self) -> Result<Option<Event>, Failure> {
        let data = mem::take(&mut self.data);
        if let Some(event) = self.parse(&data)? {
            return Ok(Some(event));
        }
        let name = mem::take(&mut self.name);
        let is_foreign = !name.is_empty()
            && !["message", "content_block", "response"].iter().any(|ours| name.starts_with(ours));
        if name == "error" {
            Err(Failure::reported(&data))
        } else if data.is_empty() || is_foreign && !data.contains(['{', '}']) {
            Ok(None)
        } else {
            Err(Failure::out_of_place(&data))
        }
    }

    fn parse(&mut self, data: &str) -> Result<Option<Event>, Failure> {
        if data.trim() == "[DONE]" && self.name != "error" {
            return Ok(Some(Event::Done));
        }
        require_room_to_parse(data.as_bytes())?;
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
        self.owes_delta = false;
        match mem::take(&mut self.name).as_str() {
            "error" => return Err(Failure::reported(data)),
            "" | "message" => {}
            name => {
                if fields.entry("type").or_insert(name.into()) != name && is_delta(name) {
                    return Err(Failure::damaged(data));
                }
            }
        }
        Ok(Some(Event::Json(fields.into())))
    }
}

/// Whether these words, or this type of event, only hold the connection open.
pub fn is_keep_alive(words: &str) -> bool {
    let words = words.trim_matches([' ', '"', '[', ']', ':']);
    ["", "null", "ping", "pong", "keepalive", "keep-alive", "keep_alive", "heartbeat"]
        .iter()
        .any(|known| words.eq_ignore_ascii_case(known))
}

/// Whether an event of this name holds a piece of the reply that no other event repeats.
fn is_delta(name: &str) -> bool {
    matches!(name, "content_block_delta" | "response.output_text.delta")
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
