//! Files in the encoding that the user has named, such as GBK. The tools work on their text in UTF-8.
//!
//! Encoding all of that text again could change a file: some characters have two spellings, some can only be decoded,
//! and a damaged byte has no character at all. So what an edit leaves is copied from the old bytes.

use std::io;

use encoding_rs::{Encoding, UTF_8};

use super::diff;
use super::draft::{Draft, reserve};
use super::encoding::Decoder;
use crate::os::memory;

/// For a file that is not UTF-8, while no encoding is named.
pub const ADVICE: &str =
    "The user can name the encoding with the setting `encoding`, as in MOONLET_ENCODING=gbk.";
/// What comparing takes for each line or character, as in a diff.
const BYTES_PER_PART: usize = 64;

/// What the setting `encoding` says. `None` for UTF-8, which needs no naming.
pub fn named(label: &str) -> Result<Option<&'static Encoding>, String> {
    match Encoding::for_label(label.as_bytes()) {
        Some(encoding) if encoding.is_ascii_compatible() => Ok((encoding != UTF_8).then_some(encoding)),
        _ => Err(format!(
            "\"{label}\" is no encoding that files can be read in; use a name such as gbk (for cp936), big5 (cp950), \
             shift_jis (cp932), euc-kr (cp949) or latin1. UTF-16 with a byte order mark needs no setting"
        )),
    }
}

/// A file as it was stored.
pub struct Legacy {
    pub encoding: &'static Encoding,
    pub bytes: Vec<u8>,
}

impl Legacy {
    pub fn text(&self) -> io::Result<String> {
        memory::require(3 * self.bytes.len())?;
        let mut text = self.encoding.decode_without_bom_handling(&self.bytes).0.into_owned();
        text.shrink_to_fit();
        Ok(text)
    }

    /// The file as it is to be stored, for a draft of its text.
    pub fn edited(&self, draft: &Draft) -> io::Result<Self> {
        let new = str::from_utf8(draft.text()).map_err(io::Error::other)?;
        let mut writer = Writer { encoding: self.encoding, rest: &self.bytes, bytes: Vec::new() };
        reserve(&mut writer.bytes, self.bytes.len().max(new.len()))?;
        writer.follow(draft, &self.text()?, new)?;
        let edited = Self { encoding: self.encoding, bytes: writer.bytes };
        // This also finds a character that the encoder would exchange for a similar one, such as ¥ for \.
        let stored = edited.text()?;
        let mut stored = stored.chars();
        match new.chars().find(|wanted| stored.next() != Some(*wanted)).or_else(|| stored.next()) {
            None => Ok(edited),
            Some(lost) => Err(io::Error::other(format!(
                "it is stored as {}, which cannot hold {lost} (U+{:04X}). \
                 Use another character or an escape, or first convert the file to UTF-8 with iconv",
                self.encoding.name(),
                u32::from(lost)
            ))),
        }
    }
}

struct Writer<'a> {
    encoding: &'static Encoding,
    /// The old bytes that are not yet dealt with.
    rest: &'a [u8],
    bytes: Vec<u8>,
}

impl<'a> Writer<'a> {
    fn follow(&mut self, draft: &Draft, old: &str, new: &str) -> io::Result<()> {
        let (mut done, mut start) = (0, 0);
        for (place, removed) in draft.replacements() {
            self.keep(place.start - done);
            start += place.start - done;
            // A draft that was replaced whole may be that of the file to which this one is moved.
            let end = if place.len() == new.len() { old.len() } else { old.len().min(start + removed) };
            let parts = old.get(start..end).zip(new.get(place.clone()));
            let (gone, come) = parts.ok_or_else(|| io::Error::other("the edit splits a character"))?;
            self.replace(gone, come, true)?;
            (done, start) = (place.end, end);
        }
        self.bytes.extend_from_slice(self.rest);
        Ok(())
    }

    /// Keeps the lines that the two share, and then the characters that the other lines share.
    fn replace(&mut self, old: &str, new: &str, by_lines: bool) -> io::Result<()> {
        let ends_part = |character| !by_lines || character == '\n';
        memory::require(BYTES_PER_PART * (old.matches(ends_part).count() + new.matches(ends_part).count()))?;
        let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive(ends_part)));
        let length = |parts: &[&str]| parts.iter().map(|part| part.len()).sum();
        let mut next = 0;
        for (removed, added) in diff::changes(&old, &new) {
            self.keep(length(&old[next..removed.start]));
            next = removed.end;
            let (removed, added) = (old[removed].concat(), new[added].concat());
            if by_lines && !added.is_empty() {
                self.replace(&removed, &added, false)?;
            } else {
                self.take(removed.len());
                self.bytes.extend_from_slice(&self.encoding.encode(&added).0);
            }
        }
        self.keep(length(&old[next..]));
        Ok(())
    }

    fn keep(&mut self, length: usize) {
        let kept = self.take(length);
        self.bytes.extend_from_slice(kept);
    }

    /// The old bytes of the next `length` bytes of the old text.
    fn take(&mut self, length: usize) -> &'a [u8] {
        let (mut decoder, mut read, mut decoded) = (Decoder::of(self.encoding), 0, 0);
        while decoded < length && read < self.rest.len() {
            // A byte gives at most three, so only the last steps need to be single ones.
            let end = self.rest.len().min(read + ((length - decoded) / 8).clamp(1, 4096));
            decoded += decoder.decode(&self.rest[read..end], false).len();
            read = end;
        }
        // A character is known to be cut off only by the ASCII that follows it, which is not yet wanted.
        let taken;
        (taken, self.rest) = self.rest.split_at(read.saturating_sub(decoded.saturating_sub(length)));
        taken
    }
}

#[cfg(test)]
mod tests;
