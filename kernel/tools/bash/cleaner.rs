//! Cleaning output to what a terminal would be left showing: no escape sequences, and the last frame of each line.

use crate::os::secrets::{Masker, Secrets};

const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;
const BACKSPACE: u8 = 0x08;
const ERASE_LINE: u8 = b'K';
/// A longer line is passed on in parts, and those can no longer be overwritten.
const MAX_LINE: usize = 64 << 10;

/// A command's output, cleaned and then masked, since an escape sequence may lie inside a secret.
pub struct Filter(Cleaner, Masker);

impl Filter {
    pub fn new(secrets: &Secrets) -> Self {
        Self(Cleaner::default(), Masker::new(secrets))
    }

    /// What can be shown now that `chunk` has come. `None` is the end, and gives the rest.
    pub fn pass(&mut self, chunk: Option<&[u8]>) -> Vec<u8> {
        let Self(cleaner, masker) = self;
        let (mut clean, mut masked) = (Vec::new(), Vec::new());
        match chunk {
            Some(chunk) => cleaner.push(chunk, &mut clean),
            None => clean = std::mem::take(cleaner).finish(),
        }
        masker.push(&clean, &mut masked);
        if chunk.is_none() {
            masker.finish(&mut masked);
        }
        masked
    }

    /// What more output may still change, such as a prompt with no line break.
    pub fn unsettled(&self) -> Vec<u8> {
        self.1.peek(&self.0.line)
    }
}

#[derive(Default)]
pub struct Cleaner {
    line: Vec<u8>,
    /// The cursor is back at the start, so more text replaces the line.
    has_returned: bool,
    sequence: Option<Sequence>,
}

/// The part of an escape sequence that we are in.
#[derive(Clone, Copy)]
enum Sequence {
    Start,
    Control,
    /// A title or a link, up to its terminator.
    Text,
}

impl Cleaner {
    /// Appends the lines that `bytes` completes.
    pub fn push(&mut self, mut bytes: &[u8], out: &mut Vec<u8>) {
        while let Some(&byte) = bytes.first() {
            let mut used = 1;
            match (self.sequence, byte) {
                (_, ESCAPE) => self.sequence = Some(Sequence::Start),
                (Some(Sequence::Start), b'[') => self.sequence = Some(Sequence::Control),
                (Some(Sequence::Start), b']' | b'P' | b'_' | b'^' | b'X') => {
                    self.sequence = Some(Sequence::Text)
                }
                (Some(Sequence::Start), 0x20..0x30) | (Some(Sequence::Control), 0x20..0x40) => {}
                (Some(Sequence::Control), ERASE_LINE) if self.has_returned => {
                    self.line.clear();
                    self.sequence = None;
                }
                (Some(Sequence::Start | Sequence::Control), 0x30..0x7f) | (Some(Sequence::Text), BELL) => {
                    self.sequence = None;
                }
                (Some(Sequence::Text), _) if byte != b'\n' => {}
                // A sequence that breaks off must not swallow what follows.
                (Some(_), _) => (self.sequence, used) = (None, 0),
                (None, b'\r') => self.has_returned = true,
                (None, BACKSPACE) => while self.line.pop().is_some_and(|byte| byte & 0xc0 == 0x80) {},
                (None, _) => {
                    used = memchr::memchr3(ESCAPE, b'\r', BACKSPACE, bytes).unwrap_or(bytes.len());
                    self.print(&bytes[..used], out);
                }
            }
            bytes = &bytes[used..];
        }
    }

    /// The last line, if it has no ending.
    pub fn finish(self) -> Vec<u8> {
        self.line
    }

    fn print(&mut self, text: &[u8], out: &mut Vec<u8>) {
        if std::mem::take(&mut self.has_returned) && !text.starts_with(b"\n") {
            self.line.clear();
        }
        let (whole, rest) = text.split_at(memchr::memrchr(b'\n', text).map_or(0, |end| end + 1));
        if !whole.is_empty() || self.line.len() > MAX_LINE {
            out.append(&mut self.line);
            out.extend_from_slice(whole);
        }
        self.line.extend_from_slice(rest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_is_the_same_however_the_output_is_split() {
        for (raw, shown) in [
            ("\x1b[32m1%\r\x1b[32m2%\r", "2%"),
            ("a\r\nb\r\r\nc", "a\nb\nc"),
            ("old\r\x1b[Knew\n", "new\n"),
            ("spinner\r\x1b[2K\nred\x1b[K\n", "\nred\n"),
            ("\x1b]0;title\x07\x1b]8;;http://x\x1b\\link\x1b(B.", "link."),
            ("\x1b]never ends\nnext \x1b[1;\nlast \x1bé", "\nnext \nlast é"),
            ("N\x08Né\x08e\n\x08", "Ne\n"),
        ] {
            for size in 1..=raw.len() {
                let (mut cleaner, mut out) = (Cleaner::default(), Vec::new());
                raw.as_bytes().chunks(size).for_each(|chunk| cleaner.push(chunk, &mut out));
                out.extend(cleaner.finish());
                assert_eq!(String::from_utf8(out).unwrap(), shown, "{raw:?} in pieces of {size}");
            }
        }
    }
}
