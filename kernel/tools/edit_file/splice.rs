//! Writing the new text into the places that were found.
//!
//! What the old and the new text share is taken from the file, so its line ends, quotes and odd bytes stay.

use std::ops::Range;

use memchr::{memchr, memrchr};

use super::indent::Indents;
use super::locate::{Leeway, first_character, leading_blanks, trailing_blanks};
use crate::tools::diff;

/// `None` if `only_ascii` is set and something else would have to be written.
pub fn apply(
    text: &[u8],
    places: &[Range<usize>],
    leeway: Leeway,
    old: &str,
    new: &str,
    only_ascii: bool,
) -> Option<Vec<u8>> {
    let (old_lines, new_lines) = (split(old.as_bytes()), split(new.as_bytes()));
    let sources = sources(&old_lines, &new_lines);
    let mut out = Writer { bytes: Vec::with_capacity(text.len() + new.len()), only_ascii };
    let mut done = 0;
    for place in places {
        out.keep(&text[done..place.start]);
        done = place.end;
        if leeway == Leeway::None {
            out.insert(new.as_bytes())?;
            continue;
        }
        let found = split(&text[place.clone()]);
        let indents =
            (leeway == Leeway::Indentation).then(|| Indents::new(text, place.start, &old_lines, &found));
        for (line, &Source { index, is_counterpart }) in new_lines.iter().zip(&sources) {
            let counterpart = is_counterpart.then(|| (old_lines[index].text, found[index].text));
            match (counterpart, &indents) {
                (Some((old, found)), _) if old == line.text => out.keep(found),
                (_, None) => out.merge(line.text, counterpart)?,
                (_, Some(indents)) => {
                    let (indent, content) = line.text.split_at(leading_blanks(line.text));
                    let is_first = out.bytes.len() > 0 && std::ptr::eq(line, &new_lines[0]);
                    let continues_line = is_first && !out.bytes.ends_with(b"\n");
                    out.keep(&if continues_line || line.text.is_empty() {
                        indent.into()
                    } else {
                        indents.convert(indent, index)
                    });
                    out.merge(content, counterpart.map(|(old, found)| (trim(old), trim(found))))?;
                }
            }
            out.keep(match line.ending {
                b"\n" if found[index].ending.is_empty() => local_ending(text, place.end),
                b"\n" => found[index].ending,
                spelled_out => spelled_out,
            });
        }
    }
    out.keep(&text[done..]);
    Some(out.bytes)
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

/// The ending of the line at `at`, or of the one before if it has none.
fn local_ending(text: &[u8], at: usize) -> &'static [u8] {
    let own = memchr(b'\n', &text[at..]).map(|end| at + end).filter(|_| !text[..at].ends_with(b"\n"));
    let end = own.or_else(|| memrchr(b'\n', &text[..at]));
    if end.is_some_and(|end| text[..end].ends_with(b"\r")) { b"\r\n" } else { b"\n" }
}

fn trim(line: &[u8]) -> &[u8] {
    let line = &line[leading_blanks(line)..];
    &line[..line.len() - trailing_blanks(line)]
}

struct Writer {
    bytes: Vec<u8>,
    only_ascii: bool,
}

impl Writer {
    fn keep(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn insert(&mut self, bytes: &[u8]) -> Option<()> {
        (!self.only_ascii || bytes.is_ascii()).then(|| self.keep(bytes))
    }

    /// Writes a changed line. Its counterpart is the old line and what matched that, character for character.
    fn merge(&mut self, new: &[u8], counterpart: Option<(&[u8], &[u8])>) -> Option<()> {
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
        Some(())
    }
}

fn characters(mut text: &[u8]) -> Vec<&[u8]> {
    std::iter::from_fn(|| {
        let length = first_character(text).unwrap_or_else(|length| length);
        text.split_off(..length).filter(|character| !character.is_empty())
    })
    .collect()
}
