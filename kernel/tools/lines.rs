//! A file of any size as decoded, masked lines, in fixed memory.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use memchr::{memchr, memrchr};

use super::change::MAX_FILE;
use super::encoding::{Decoder, Encoding};
use super::{CANCELLED, Context};
use crate::os::cancel::Cancel;
use crate::os::secrets::{Masker, Secrets};

/// A longer line comes in pieces.
const MAX_PIECE: usize = 256 << 10;
/// How much of a piece the next one repeats, so that a search finds what lies across the cut.
pub const OVERLAP: usize = 8 << 10;
const READ_SIZE: usize = 64 << 10;

/// Kept from one file to the next.
#[derive(Default)]
pub struct Buffers {
    raw: Vec<u8>,
    text: Vec<u8>,
}

pub struct Lines<'a> {
    file: &'a File,
    /// The first is for the encoding that the user has named.
    decoders: [Decoder; 2],
    /// That encoding, if the file is in it.
    pub legacy: Option<&'static encoding_rs::Encoding>,
    masker: Option<Masker>,
    cancel: &'a Cancel,
    buffers: &'a mut Buffers,
    /// How much of the text has been handed out.
    taken: usize,
    /// How far into its line the next piece starts.
    column: usize,
    at_end: bool,
}

pub struct Piece<'a> {
    /// Without the line's ending.
    pub text: &'a [u8],
    pub column: usize,
    pub ends_line: bool,
}

impl<'a> Lines<'a> {
    /// The inner error says what the file is, if it is not text.
    pub fn new(
        mut file: &'a File,
        secrets: Option<&Secrets>,
        context: &'a Context,
        buffers: &'a mut Buffers,
    ) -> io::Result<Result<Self, &'static str>> {
        buffers.raw.resize(READ_SIZE, 0);
        let count = file.read(&mut buffers.raw)?;
        let encoding = match Encoding::detect(&buffers.raw[..count]) {
            Ok(encoding) => encoding,
            Err(kind) => return Ok(Err(kind)),
        };
        let legacy = match context.encoding {
            Some(named) if encoding.mark().is_empty() && !is_utf8(file, &mut buffers.text)? => Some(named),
            _ => None,
        };
        buffers.text.clear();
        let masker = secrets.filter(|secrets| !secrets.is_empty()).map(Masker::new);
        let (decoders, cancel) =
            ([legacy.map_or(Decoder::Plain, Decoder::of), encoding.decoder()], &context.cancel);
        let mut lines =
            Self { file, decoders, legacy, masker, cancel, buffers, taken: 0, column: 0, at_end: false };
        lines.accept(encoding.mark().len()..count);
        Ok(Ok(lines))
    }

    pub fn next_line(&mut self) -> io::Result<Option<Piece<'_>>> {
        self.take(|text| memchr(b'\n', text))
    }

    /// As many whole lines as are at hand, for a search that needs no line numbers.
    pub fn next_lines(&mut self) -> io::Result<Option<Piece<'_>>> {
        self.take(|text| memrchr(b'\n', text))
    }

    fn take(&mut self, find_end: impl Fn(&[u8]) -> Option<usize>) -> io::Result<Option<Piece<'_>>> {
        let (length, advance, ends_line) = loop {
            let rest = &self.buffers.text[self.taken..];
            match find_end(rest) {
                Some(end) => break (end - usize::from(rest[..end].ends_with(b"\r")), end + 1, true),
                None if self.at_end && rest.is_empty() => return Ok(None),
                None if self.at_end => break (rest.len(), rest.len(), true),
                None if rest.len() >= MAX_PIECE => break (rest.len(), rest.len() - OVERLAP, false),
                None => self.fill()?,
            }
        };
        let (start, column) = (self.taken, self.column);
        self.taken += advance;
        self.column = if ends_line { 0 } else { column + advance };
        Ok(Some(Piece { text: &self.buffers.text[start..start + length], column, ends_line }))
    }

    fn fill(&mut self) -> io::Result<()> {
        if self.cancel.is_cancelled() {
            return Err(io::Error::other(CANCELLED));
        }
        self.buffers.text.drain(..std::mem::take(&mut self.taken));
        let count = self.file.read(&mut self.buffers.raw)?;
        self.at_end = count == 0;
        self.accept(0..count);
        if let Some(masker) = self.masker.as_mut().filter(|_| count == 0) {
            masker.finish(&mut self.buffers.text);
        }
        Ok(())
    }

    /// Turns these raw bytes into text.
    fn accept(&mut self, range: Range<usize>) {
        let Buffers { raw, text } = self.buffers;
        let converted = self.decoders[0].decode(&raw[range], self.at_end);
        let decoded = self.decoders[1].decode(&converted, false);
        match &mut self.masker {
            Some(masker) => masker.push(&decoded, text),
            None => text.extend_from_slice(&decoded),
        }
    }
}

/// Looks as far as a writer would, so that the two never disagree about a file.
fn is_utf8(file: &File, buffer: &mut Vec<u8>) -> io::Result<bool> {
    buffer.resize(READ_SIZE, 0);
    let mut done = 0;
    while done < MAX_FILE {
        let count = file.read_at(buffer, done)?;
        match encoding_rs::Encoding::utf8_valid_up_to(&buffer[..count]) {
            0 => return Ok(count == 0),
            // A character that was cut off begins the next piece.
            valid => done += valid as u64,
        }
    }
    Ok(true)
}

/// At most `limit` bytes of a line, from about `start`, cut between characters.
pub fn excerpt(line: &[u8], start: usize, limit: usize) -> String {
    let is_inside_character = |at: &usize| line.get(*at).is_some_and(|byte| byte & 0xc0 == 0x80);
    let boundary =
        |at: usize| (at.saturating_sub(3)..=at).rev().find(|at| !is_inside_character(at)).unwrap_or(at);
    let start = if start == 0 { 0 } else { boundary(start) };
    let end = boundary(line.len().min(start + limit)).max(start);
    String::from_utf8_lossy(&line[start..end]).into_owned()
}
