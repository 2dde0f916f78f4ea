//! Values that must never reach the model, the log or the screen.

mod stream;

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use memchr::memmem::Finder;
use regex::bytes::Regex;

use super::memory;
pub use stream::Masker;

/// Stands for a secret, once on each of its lines, so that line numbers stay true.
pub const MARKER: &str = "[masked]";

/// A shorter line of a secret, such as a lone brace, would be found everywhere.
const TELLING_LINE: usize = 8;

/// The set of secrets. Clones share it.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Shared>);

#[derive(Default)]
struct Shared {
    rules: RwLock<Vec<Rule>>,
    has_masked: AtomicBool,
}

struct Rule {
    /// The secret itself, or the expression for its shape.
    source: String,
    /// Every match holds one of these. A shape with none is always looked for.
    prefixes: Vec<Finder<'static>>,
    /// Only a shape has one. Inside is `None` if the expression is invalid.
    regex: Option<OnceLock<Option<Regex>>>,
    spans_lines: bool,
}

impl Secrets {
    /// Adds a literal value. The lines of a longer one are secret by themselves too.
    pub fn add(&self, value: &str) {
        let value = value.trim();
        for secret in value.lines().map(str::trim).filter(|line| line.len() >= TELLING_LINE).chain([value]) {
            let Some(first_line) = secret.lines().next() else { continue };
            let prefixes = vec![Finder::new(first_line).into_owned()];
            self.insert(Rule {
                source: secret.into(),
                prefixes,
                regex: None,
                spans_lines: secret.contains('\n'),
            });
        }
    }

    /// Adds a shape, which is compiled only once one of its prefixes is seen. If it then turns out to be
    /// invalid, every word that starts with a prefix is masked.
    pub fn add_pattern(&self, prefixes: Vec<String>, regex: &str) {
        self.insert(Rule {
            source: regex.into(),
            prefixes: prefixes.into_iter().map(|prefix| Finder::new(&prefix).into_owned()).collect(),
            regex: Some(OnceLock::new()),
            spans_lines: ["\n", r"\n", r"\s", r"\W", r"\D", "[^", "(?s", "(?is", "(?ms", "[:space:]"]
                .iter()
                .any(|sign| regex.contains(sign)),
        });
    }

    pub fn is_empty(&self) -> bool {
        self.rules().is_empty()
    }

    /// Whether a marker has been handed out, and so may come back in the model's writing.
    pub fn has_masked(&self) -> bool {
        self.0.has_masked.load(Ordering::Relaxed)
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let found = self.find(text.as_bytes());
        if found.is_empty() {
            return Cow::Borrowed(text);
        }
        let mut masked = Vec::with_capacity(text.len());
        self.write_masked(text.as_bytes(), &found, &mut masked);
        Cow::Owned(String::from_utf8_lossy(&masked).into_owned())
    }

    /// Where the secrets in `text` are: in order, and with overlapping ones joined.
    pub fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        self.find_while(text, &mut |_| true)
    }

    /// As `find`, for a text so large that a memory cap may leave no room for the places.
    pub fn try_find(&self, text: &[u8]) -> io::Result<Vec<Range<usize>>> {
        let mut room = Ok(());
        let found = self.find_while(text, &mut |bytes| {
            if room.is_ok() {
                room = memory::require(bytes);
            }
            room.is_ok()
        });
        room.map(|()| found)
    }

    fn find_while(&self, text: &[u8], has_room: &mut dyn FnMut(usize) -> bool) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for rule in self.rules().iter() {
            rule.find(text, &mut |range| {
                // The list doubles, and sorting takes as much again.
                if !range.is_empty()
                    && (found.len() < found.capacity() || has_room(4 * size_of_val(&found[..])))
                {
                    found.push(range);
                }
            });
        }
        found.sort_by_key(|range| range.start);
        found.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        found
    }

    /// Masks the part at `offset` of a text in which `find` gave `found`. A secret that reaches past the part
    /// could not be recognised in it alone.
    pub fn write_masked_part(&self, part: &[u8], offset: usize, found: &[Range<usize>], out: &mut Vec<u8>) {
        let reaching = found[found.partition_point(|secret| secret.end <= offset)..].iter();
        let within = reaching.take_while(|secret| secret.start < offset + part.len());
        let within =
            within.map(|secret| secret.start.saturating_sub(offset)..(secret.end - offset).min(part.len()));
        self.write_masked(part, &Vec::from_iter(within), out);
    }

    fn write_masked(&self, text: &[u8], found: &[Range<usize>], out: &mut Vec<u8>) {
        let mut done = 0;
        for secret in found {
            self.0.has_masked.store(true, Ordering::Relaxed);
            out.extend_from_slice(&text[done..secret.start]);
            for line in text[secret.clone()].split_inclusive(|&byte| byte == b'\n') {
                let content = line.trim_ascii_end().len();
                if content > 0 {
                    out.extend_from_slice(MARKER.as_bytes());
                }
                out.extend_from_slice(&line[content..]);
            }
            done = secret.end;
        }
        out.extend_from_slice(&text[done..]);
    }

    fn insert(&self, rule: Rule) {
        let mut rules = self.0.rules.write().unwrap_or_else(PoisonError::into_inner);
        if !rules.iter().any(|known| known.identity().eq(rule.identity())) {
            rules.push(rule);
        }
    }

    fn rules(&self) -> RwLockReadGuard<'_, Vec<Rule>> {
        self.0.rules.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Rule {
    fn identity(&self) -> impl Iterator<Item = &[u8]> {
        self.prefixes.iter().map(Finder::needle).chain([self.source.as_bytes()])
    }

    fn starts(&self, text: &[u8]) -> impl Iterator<Item = usize> {
        self.prefixes.iter().flat_map(move |prefix| {
            // One byte on, and not past the match: a secret can overlap itself.
            let after = move |&start: &usize| Some(start + 1 + prefix.find(text.get(start + 1..)?)?);
            std::iter::successors(prefix.find(text), after)
        })
    }

    fn find(&self, text: &[u8], take: &mut dyn FnMut(Range<usize>)) {
        let Some(regex) = &self.regex else {
            let whole = self.starts(text).filter(|&start| text[start..].starts_with(self.source.as_bytes()));
            return whole.map(|start| start..start + self.source.len()).for_each(take);
        };
        if !self.prefixes.is_empty() && self.starts(text).next().is_none() {
            return;
        }
        let word =
            |start: usize| start..start + text[start..].iter().take_while(|byte| **byte > b' ').count();
        match regex.get_or_init(|| Regex::new(&self.source).ok()) {
            Some(regex) => regex.find_iter(text).map(|found| found.range()).for_each(take),
            None => self.starts(text).map(word).for_each(take),
        }
    }
}

#[cfg(test)]
mod tests;
