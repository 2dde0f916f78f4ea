//! Writing the new text into the places that were found.
//!
//! What the old and the new text share is taken from the file, so its line ends, quotes and odd bytes stay.

use std::io;
use std::ops::Range;

use memchr::{memchr, memrchr};

use super::indent::{self, Indents};
use super::locate::{Leeway, first_character, leading_blanks, starts_line, trailing_blanks};
use crate::os::memory;
use crate::tools::diff;
use crate::tools::draft::{Splice, Splices, reserve};

pub enum Refusal {
    /// `only_ascii` is set, and something else would have to be written.
    NotAscii,
    NoRoom(io::Error),
}

/// The replacements that put `new` in each of the places where `old` was found.
pub fn plan(
    text: &[u8],
    places: Vec<Range<usize>>,
    leeway: Leeway,
    old: &str,
    new: &str,
    only_ascii: bool,
) -> Result<Splices, Refusal> {
    // Lines are listed several times over, and so are the characters of one that may have to be merged.
    let may_merge = only_ascii || leeway > Leeway::LineEnds;
    let costs = [old, new].map(|given| {
        let longest = given.lines().map(str::len).max().filter(|_| may_merge).unwrap_or(0);
        128 * (given.lines().count() + longest)
    });
    memory::require(costs[0] + costs[1] + places.len() * size_of::<Splice>()).map_err(Refusal::NoRoom)?;
    let (old_lines, new_lines) = (split(old.as_bytes()), split(new.as_bytes()));
    let sources = sources(&old_lines, &new_lines);
    let mut out = Writer { bytes: Vec::new(), only_ascii, is_line_start: true };
    let mut list = Vec::with_capacity(places.len());
    let spells_line_ends = old.contains('\r');
    let mut endings = Endings { text, next: 0, last: memrchr(b'\n', text) };
    for place in places {
        let mut start = place.start;
        if leeway == Leeway::Indentation {
            start -= indent::lost(&text[..start], &old_lines, &split(&text[place.clone()]));
        }
        let written = out.bytes.len();
        reserve(&mut out.bytes, new.len() + new_lines.len() + place.len()).map_err(Refusal::NoRoom)?;
        out.is_line_start = starts_line(&text[..start]);
        if leeway == Leeway::None {
            out.insert(new.as_bytes())?;
            list.push(Splice { at: place, with: written..out.bytes.len() });
            continue;
        }
        let found = split(&text[start..place.end]);
        let indents = Indents::new(&old_lines, &found, starts_line(&text[..start]));
        for (line, &Source { index, is_counterpart }) in new_lines.iter().zip(&sources) {
            let counterpart = is_counterpart.then(|| (old_lines[index].text, found[index].text));
            if leeway == Leeway::Indentation {
                out.reindent(line.text, counterpart, |given| indents.convert(given, index))?;
            } else {
                out.merge(line.text, counterpart)?;
            }
            out.keep(match (line.ending, found[index].ending) {
                (b"", _) => b"",
                // Only the new text spells its line ends out, so they are meant.
                (b"\r\n", _) if !spells_line_ends => b"\r\n",
                (_, b"") => endings.near(place.end),
                (_, own) => own,
            });
        }
        list.push(Splice { at: start..place.end, with: written..out.bytes.len() });
    }
    Ok(Splices { bytes: out.bytes, list })
}

pub struct Line<'a> {
    pub text: &'a [u8],
    /// Empty for the last.
    ending: &'a [u8],
}

fn split(mut rest: &[u8]) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    while let Some(end) = memchr(b'\n', rest) {
        let (text, ending) = rest[..=end].split_at(end - usize::from(rest[..end].ends_with(b"\r")));
        lines.push(Line { text, ending });
        rest = &rest[end + 1..];
    }
    lines.push(Line { text: rest, ending: b"" });
    lines
}

/// The old line that a new one comes from, or else stands next to.
struct Source {
    index: usize,
    is_counterpart: bool,
}

fn sources(old: &[Line], new: &[Line]) -> Vec<Source> {
    let [old_texts, new_texts] =
        [old, new].map(|lines| lines.iter().map(|line| line.text).collect::<Vec<_>>());
    let mut sources = Vec::new();
    let mut next = 0;
    let counterpart = |index| Source { index, is_counterpart: true };
    for (removed, added) in diff::changes(&old_texts, &new_texts) {
        let paired = removed.len().min(added.len());
        sources.extend((next..removed.start + paired).map(counterpart));
        let index = removed.end.saturating_sub(1);
        sources.extend((paired..added.len()).map(|_| Source { index, is_counterpart: false }));
        next = removed.end;
    }
    sources.extend((next..old.len()).map(counterpart));
    sources
}

/// The line endings of a text, asked for from its start on. It remembers, or many matches in one long line would
/// each search all of it.
struct Endings<'a> {
    text: &'a [u8],
    /// The line end that was found last, or the text's length.
    next: usize,
    last: Option<usize>,
}

impl Endings<'_> {
    /// The ending of the line at `at`, or of the one before if it has none.
    fn near(&mut self, at: usize) -> &'static [u8] {
        let text = self.text;
        if self.next <= at {
            self.next = memchr(b'\n', &text[at..]).map_or(text.len(), |end| at + end);
        }
        let end = match text[..at].last() {
            Some(b'\n') => Some(at - 1),
            _ if self.next < text.len() => Some(self.next),
            _ => self.last,
        };
        if end.is_some_and(|end| text[..end].ends_with(b"\r")) { b"\r\n" } else { b"\n" }
    }
}

/// The blanks before, the content, and the blanks after.
fn parts(line: &[u8]) -> [&[u8]; 3] {
    let (before, rest) = line.split_at(leading_blanks(line));
    let (content, after) = rest.split_at(rest.len() - trailing_blanks(rest));
    [before, content, after]
}

struct Writer {
    bytes: Vec<u8>,
    only_ascii: bool,
    is_line_start: bool,
}

impl Writer {
    fn keep(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.is_line_start = bytes.last().map_or(self.is_line_start, |&byte| byte == b'\n');
    }

    fn insert(&mut self, bytes: &[u8]) -> Result<(), Refusal> {
        if self.only_ascii && !bytes.is_ascii() {
            return Err(Refusal::NotAscii);
        }
        self.keep(bytes);
        Ok(())
    }

    /// Writes a line with the file's blanks around it.
    fn reindent(
        &mut self,
        new: &[u8],
        counterpart: Option<(&[u8], &[u8])>,
        convert: impl Fn(&[u8]) -> Vec<u8>,
    ) -> Result<(), Refusal> {
        let [before, content, after] = parts(new);
        let counterpart = counterpart.map(|(old, found)| (parts(old), parts(found)));
        match counterpart {
            Some((old, found)) if content.is_empty() && old == [before, content, after] => {
                self.keep(found[0])
            }
            _ if new.is_empty() || !self.is_line_start => self.keep(before),
            _ => self.keep(&convert(before)),
        }
        self.merge(content, counterpart.map(|(old, found)| (old[1], found[1])))?;
        let same_end = counterpart.filter(|(old, _)| old[2] == after && !content.is_empty());
        self.keep(same_end.map_or(after, |(_, found)| found[2]));
        Ok(())
    }

    /// Writes a line. Its counterpart is the old line and what matched that, character for character.
    fn merge(&mut self, new: &[u8], counterpart: Option<(&[u8], &[u8])>) -> Result<(), Refusal> {
        let Some((old, found)) = counterpart.filter(|(old, found)| old != found || self.only_ascii) else {
            return self.insert(new);
        };
        let [old, found, new] = [old, found, new].map(characters);
        let mut next = 0;
        for (removed, added) in diff::changes(&old, &new) {
            self.keep(&found[next..removed.start].concat());
            self.insert(&new[added].concat())?;
            next = removed.end;
        }
        self.keep(&found[next..].concat());
        Ok(())
    }
}

fn characters(mut text: &[u8]) -> Vec<&[u8]> {
    let mut characters = Vec::new();
    while !text.is_empty() {
        let (Ok(length) | Err(length)) = first_character(text);
        characters.push(&text[..length]);
        text = &text[length..];
    }
    characters
}
