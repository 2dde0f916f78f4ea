//! Finding the old text. Differences are smoothed away only to search: the places are in the real bytes.

use std::ops::Range;

use memchr::memmem::Finder;

/// A search stops at one match more than this.
pub const MAX_MATCHES: usize = 100_000;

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

/// The matches under the least leeway that has any. They overlap only if `disjoint` is false.
pub fn find(text: &[u8], old: &str, disjoint: bool) -> Option<(Leeway, Vec<Range<usize>>)> {
    // The model is not shown line ends, so they tell matches apart only if it spells them out.
    let skipped = usize::from(!old.contains('\r'));
    [Leeway::None, Leeway::LineEnds, Leeway::Quotes, Leeway::Indentation]
        .into_iter()
        .skip(skipped)
        .map(|leeway| (leeway, places(text, old.as_bytes(), leeway, disjoint)))
        .find(|(_, places)| !places.is_empty())
}

fn places(text: &[u8], old: &[u8], leeway: Leeway, disjoint: bool) -> Vec<Range<usize>> {
    let is_loose = leeway == Leeway::Indentation;
    if is_loose && old.trim_ascii().is_empty() {
        return Vec::new();
    }
    let indent = if is_loose { leading_blanks(old) } else { 0 };
    let haystack = Smoothed::new(text, leeway);
    let needle = Smoothed::new(&old[indent..], leeway).text;
    let finder = Finder::new(&needle);
    let step = if disjoint { needle.len() } else { 1 };
    let mut places = Vec::new();
    let mut from = 0;
    while places.len() <= MAX_MATCHES
        && let Some(distance) = finder.find(&haystack.text[from..])
    {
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
        places.push(start..end);
    }
    places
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

struct Smoothed {
    text: Vec<u8>,
    /// Where each substitution ends, here and in the original.
    anchors: Vec<(usize, usize)>,
}

impl Smoothed {
    fn new(original: &[u8], leeway: Leeway) -> Self {
        let mut smoothed = Self { text: Vec::with_capacity(original.len()), anchors: vec![(0, 0)] };
        let mut at = 0;
        while at < original.len() {
            let (length, substitute) = next_unit(&original[at..], leeway);
            smoothed.text.extend_from_slice(substitute.map_or(&original[at..at + length], str::as_bytes));
            at += length;
            if substitute.is_some_and(|substitute| substitute.len() != length) {
                smoothed.anchors.push((smoothed.text.len(), at));
            }
        }
        smoothed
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
