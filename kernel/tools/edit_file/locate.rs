//! Finding the old text. Differences are smoothed away only to search: the places are in the real bytes.

use std::io;
use std::ops::Range;

use memchr::memmem::Finder;

use crate::os::memory;

/// A search stops at one match more than this.
pub const MAX_MATCHES: usize = 100_000;
/// How much of the text is smoothed at a time. Unit tests have short texts, which should cross windows too.
const WINDOW: usize = if cfg!(test) { 3 } else { 16 << 10 };

/// What may differ between the old text and the file. Each includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Leeway {
    None,
    LineEnds,
    /// Curly quotes for straight ones, and bytes that are not UTF-8 for the sign that they are shown as.
    Quotes,
    /// Blanks at either end of a line.
    Indentation,
}

/// A leeway, and the matches under it.
pub type Found = (Leeway, Vec<Range<usize>>);

/// The matches under the least leeway that has any. They overlap only if `disjoint` is false.
pub fn find(text: &[u8], old: &str, disjoint: bool) -> io::Result<Option<Found>> {
    // The old text is smoothed, and a window twice as long. Each line end and curly quote may leave an anchor.
    memory::require(6 * old.len() + 96 * memchr::memchr2_iter(b'\n', 0xe2, old.as_bytes()).count())?;
    // The model is not shown line ends, so they tell matches apart only if it spells them out.
    let skipped = usize::from(!old.contains('\r'));
    for &leeway in &[Leeway::None, Leeway::LineEnds, Leeway::Quotes, Leeway::Indentation][skipped..] {
        let places = places(text, old.as_bytes(), leeway, disjoint)?;
        if !places.is_empty() {
            return Ok(Some((leeway, places)));
        }
    }
    Ok(None)
}

fn places(text: &[u8], old: &[u8], leeway: Leeway, disjoint: bool) -> io::Result<Vec<Range<usize>>> {
    let is_loose = leeway == Leeway::Indentation;
    if is_loose && old.trim_ascii().is_empty() {
        return Ok(Vec::new());
    }
    let indent = if is_loose { leading_blanks(old) } else { 0 };
    let mut haystack = Smoothed::new(text, leeway);
    let mut needle = Smoothed::new(&old[indent..], leeway);
    needle.advance(0, usize::MAX);
    let needle = needle.window;
    let finder = Finder::new(&needle);
    let step = if disjoint { needle.len() } else { 1 };
    let mut places = Vec::new();
    let mut from = 0;
    while places.len() <= MAX_MATCHES {
        let Some(distance) = finder.find(&haystack.window[from..]) else {
            // A match may begin in the last bytes of this window.
            let searched = from.max((haystack.window.len() + 1).saturating_sub(needle.len()));
            if !haystack.advance(searched, WINDOW.max(2 * needle.len())) {
                break;
            }
            from = 0;
            continue;
        };
        let at = from + distance;
        from = at + step;
        let mut start = haystack.original(at);
        let mut end = haystack.original(at + needle.len());
        // A smoothed line end takes in the next line's indentation.
        if is_loose && old.ends_with(b"\n") {
            end -= trailing_blanks(&text[..end]);
        }
        if indent > 0 && !needle.starts_with(b"\n") {
            start -= trailing_blanks(&text[..start]);
            if !starts_line(&text[..start]) {
                continue;
            }
        }
        if places.len() == places.capacity() {
            memory::require(2 * size_of_val(&places[..]))?;
        }
        places.push(start..end);
    }
    Ok(places)
}

/// Whether what comes after `text` is at the start of a line.
pub fn starts_line(text: &[u8]) -> bool {
    text.last().is_none_or(|&byte| byte == b'\n')
}

pub fn leading_blanks(text: &[u8]) -> usize {
    text.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

pub fn trailing_blanks(text: &[u8]) -> usize {
    text.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

/// A window that moves over a text, in which the differences that a leeway allows are smoothed away.
struct Smoothed<'a> {
    source: &'a [u8],
    leeway: Leeway,
    /// How much of the source has been taken.
    taken: usize,
    /// The source stands for itself up to here.
    verbatim_end: usize,
    window: Vec<u8>,
    /// The window's start, and where each substitution ends: here and in the source.
    anchors: Vec<(usize, usize)>,
}

impl<'a> Smoothed<'a> {
    fn new(source: &'a [u8], leeway: Leeway) -> Self {
        Self { source, leeway, taken: 0, verbatim_end: 0, window: Vec::new(), anchors: vec![(0, 0)] }
    }

    /// Drops the window's first `done` bytes, and fills it up to `size`. False if the source has no more.
    fn advance(&mut self, done: usize, size: usize) -> bool {
        let (start, taken) = (self.original(done), self.taken);
        self.anchors.drain(..self.anchors.partition_point(|anchor| anchor.0 <= done) - 1);
        self.anchors[0] = (done, start);
        self.anchors.iter_mut().for_each(|anchor| anchor.0 -= done);
        self.window.drain(..done);
        while self.taken < self.source.len() && self.window.len() < size {
            let rest = &self.source[self.taken..];
            if self.taken >= self.verbatim_end {
                let (length, substitute) = next_unit(rest, self.leeway);
                self.verbatim_end = self.taken + length;
                if let Some(substitute) = substitute {
                    self.window.extend_from_slice(substitute.as_bytes());
                    self.taken += length;
                    if substitute.len() != length {
                        self.anchors.push((self.window.len(), self.taken));
                    }
                    continue;
                }
            }
            let length = (self.verbatim_end - self.taken).min(size - self.window.len());
            self.window.extend_from_slice(&rest[..length]);
            self.taken += length;
        }
        self.taken > taken
    }

    fn original(&self, at: usize) -> usize {
        let (here, there) = self.anchors[self.anchors.partition_point(|anchor| anchor.0 <= at) - 1];
        there + (at - here)
    }
}

/// How many bytes to take from `rest`, and what stands for them if they do not stand for themselves.
fn next_unit(rest: &[u8], leeway: Leeway) -> (usize, Option<&'static str>) {
    let blanks = |text| if leeway == Leeway::Indentation { leading_blanks(text) } else { 0 };
    let before = blanks(rest);
    match &rest[before..] {
        _ if leeway == Leeway::None => (rest.len(), None),
        [b'\r', b'\n', after @ ..] | [b'\n', after @ ..] => {
            (rest.len() - after.len() + blanks(after), Some("\n"))
        }
        _ if before > 0 => (before, None),
        _ if leeway == Leeway::LineEnds => {
            (memchr::memchr(b'\r', &rest[1..]).map_or(rest.len(), |at| at + 1), None)
        }
        [0..0x80, ..] => (1, None),
        [0xe2, 0x80, 0x98..=0x9b, ..] => (3, Some("'")),
        [0xe2, 0x80, 0x9c..=0x9f, ..] => (3, Some("\"")),
        _ => match first_character(rest) {
            Ok(length) => (length, None),
            Err(length) => (length, Some("\u{fffd}")),
        },
    }
}

/// The length of the first character, or of the bytes that are shown as one.
pub fn first_character(text: &[u8]) -> Result<usize, usize> {
    let chunk = text[..text.len().min(4)].utf8_chunks().next().ok_or(0usize)?;
    chunk.valid().chars().next().map(char::len_utf8).ok_or(chunk.invalid().len())
}
