//! Masking text that arrives in pieces, where a secret can lie across two of them.

use super::{Rule, Secrets};

/// The longest match of a shape that is sure to be seen whole. An 8192-bit RSA key takes under 7 KB.
const WINDOW: usize = 16 << 10;
/// A match that never ends must not fill the memory.
const MAX_HELD: usize = 1 << 20;
/// Ordinary words end in a shorter start of a secret all the time.
const TELLING_START: usize = 4;

/// Passes text on as soon as no secret can begin in it and end later. That is mostly line by line.
pub struct Masker {
    secrets: Secrets,
    held: Vec<u8>,
}

impl Masker {
    pub fn new(secrets: &Secrets) -> Self {
        Self { secrets: secrets.clone(), held: Vec::new() }
    }

    pub fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        if self.secrets.is_empty() {
            return out.extend_from_slice(bytes);
        }
        self.held.extend_from_slice(bytes);
        let mut settled = self.settled();
        let mut found = self.secrets.find(&self.held);
        found.retain(|secret| secret.start < settled);
        if let Some(last) = found.last().filter(|last| last.end > settled) {
            settled = if last.len() > MAX_HELD { last.end } else { last.start };
            found.retain(|secret| secret.start < settled);
        }
        self.secrets.write_masked(&self.held[..settled], &found, out);
        self.held.drain(..settled);
    }

    pub fn finish(&mut self, out: &mut Vec<u8>) {
        let held = std::mem::take(&mut self.held);
        self.secrets.write_masked(&held, &self.secrets.find(&held), out);
    }

    /// The held text with `rest` after it, up to where a secret may be half written. Nothing is passed on.
    pub fn peek(&self, rest: &[u8]) -> Vec<u8> {
        let (text, mut shown) = ([&self.held, rest].concat(), Vec::new());
        let end = self.secrets.rules().iter().filter_map(|rule| rule.half_written(&text)).min();
        let found = self.secrets.find(&text);
        self.secrets.write_masked_part(&text[..end.unwrap_or(text.len())], 0, &found, &mut shown);
        shown
    }

    /// How much of the held text more text cannot turn into the start of a secret.
    fn settled(&self) -> usize {
        let rules = self.secrets.rules();
        let window = rules.iter().map(|rule| rule.source.len()).fold(WINDOW, usize::max);
        let recent = self.held.len().saturating_sub(window);
        let text = &self.held[recent..];
        let open =
            rules.iter().filter(|rule| rule.spans_lines).filter_map(|rule| rule.open_start(text)).min();
        let line = memchr::memrchr(b'\n', &text[..open.unwrap_or(text.len())]).map_or(0, |end| end + 1);
        recent + line
    }
}

impl Rule {
    /// Like `open_start`, for a text that may stop within a line.
    fn half_written(&self, text: &[u8]) -> Option<usize> {
        if self.regex.is_none() {
            let secret = self.source.as_bytes();
            let length = (TELLING_START..secret.len()).rfind(|&length| text.ends_with(&secret[..length]))?;
            return Some(text.len() - length);
        }
        let last_word = text.iter().rposition(u8::is_ascii_whitespace).map_or(0, |space| space + 1);
        let in_last_word = self.starts(text).filter(|&start| start >= last_word);
        in_last_word
            .chain(self.open_start(text).filter(|_| self.spans_lines && !self.prefixes.is_empty()))
            .min()
    }

    /// Where a secret may have begun whose end is still to come.
    fn open_start(&self, text: &[u8]) -> Option<usize> {
        if self.regex.is_none() {
            return self
                .starts(text)
                .filter(|&start| self.source.as_bytes().starts_with(&text[start..]))
                .min();
        }
        if self.prefixes.is_empty() {
            return Some(0);
        }
        // A match that stops in the last whole line, or after it, may yet go on.
        let whole_lines = memchr::memrchr(b'\n', text).map_or(0, |end| text[..end].trim_ascii_end().len());
        let mut found = Vec::new();
        self.find(text, &mut |secret| found.push(secret));
        let closed = found.iter().map(|secret| secret.end).filter(|&end| end < whole_lines).max();
        self.starts(text).filter(|&start| start >= closed.unwrap_or(0)).min()
    }
}
