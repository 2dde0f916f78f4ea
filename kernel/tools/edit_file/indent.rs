//! Translating the model's indentation into the file's, going by the lines that matched.

use super::locate::{leading_blanks, starts_line, trailing_blanks};
use super::splice::Line;

/// What a tab is taken to be when the lines that matched do not tell.
const USUAL_TAB: usize = 4;

/// One line's indentation, as the model gave it and as the file has it.
#[derive(Clone, Copy)]
struct Pair<'a> {
    line: usize,
    given: &'a [u8],
    real: &'a [u8],
}

fn pairs<'a>(old: &[Line<'a>], found: &[Line<'a>]) -> Vec<Pair<'a>> {
    let indent = |line: &Line<'a>| &line.text[..leading_blanks(line.text)];
    (0..old.len())
        .filter(|&line| !old[line].text.trim_ascii().is_empty())
        .map(|line| Pair { line, given: indent(&old[line]), real: indent(&found[line]) })
        .collect()
}

/// How many blanks at the end of `before` belong to the match. A first line with no indentation was either
/// quoted from its first word, or moved to the left with the whole block; the other lines tell which.
pub fn lost(before: &[u8], old: &[Line], found: &[Line]) -> usize {
    let (rest, blanks) = before.split_at(before.len() - trailing_blanks(before));
    let columns = |blanks: &[u8]| -> usize {
        blanks.iter().map(|&blank| if blank == b'\t' { USUAL_TAB } else { 1 }).sum()
    };
    let has_moved = |pair: &Pair| {
        columns(pair.given) < columns(pair.real) && pair.real.len() >= blanks.len() + pair.given.len().min(1)
    };
    match &pairs(old, found)[..] {
        [Pair { line: 0, .. }, others @ ..] if starts_line(rest) && others.iter().all(has_moved) => {
            blanks.len()
        }
        _ => 0,
    }
}

pub struct Indents<'a>(Vec<Pair<'a>>);

impl<'a> Indents<'a> {
    /// `found` is what matched `old`.
    pub fn new(old: &[Line<'a>], found: &[Line<'a>], is_from_line_start: bool) -> Self {
        let mut pairs = pairs(old, found);
        pairs.retain(|pair| pair.line > 0 || is_from_line_start);
        Self(pairs)
    }

    /// The file's indentation for a new line that stands near line `near` of the old text.
    pub fn convert(&self, given: &[u8], near: usize) -> Vec<u8> {
        let closeness = |pair: &&Pair| {
            (pair.given != given, pair.given.len().abs_diff(given.len()), pair.line.abs_diff(near))
        };
        let Some(base) = self.0.iter().min_by_key(closeness) else { return given.into() };
        let Some(&blank) = self.0.iter().find_map(|pair| pair.real.first()).or(given.first()) else {
            return Vec::new();
        };
        let (given_step, real_step) = self.steps(given, blank);
        let difference = given.len().abs_diff(base.given.len());
        let (levels, alignment) = (difference / given_step * real_step, difference % given_step);
        if given.len() < base.given.len() {
            return base.real[..base.real.len().saturating_sub(levels)].into();
        }
        [base.real, &vec![blank; levels], &vec![b' '; alignment]].concat()
    }

    /// How many of the model's blanks stand for how many of the file's.
    fn steps(&self, given: &[u8], blank: u8) -> (usize, usize) {
        let widths = || self.0.iter().map(|pair| (pair.given.len(), pair.real.len()));
        let (low, high) = (widths().min().unwrap_or_default(), widths().max().unwrap_or_default());
        let given_blank = self.0.iter().find_map(|pair| pair.given.first()).or(given.first());
        let (given_step, real_step) = match given_blank {
            _ if high.0 > low.0 && high.1 > low.1 => (high.0 - low.0, high.1 - low.1),
            Some(b' ') if blank == b'\t' => {
                if high.0 >= 2 * high.1 && high.1 > 0 {
                    high
                } else {
                    (USUAL_TAB, 1)
                }
            }
            Some(b'\t') if blank == b' ' => {
                if high.1 >= 2 * high.0 && high.0 > 0 {
                    high
                } else {
                    (1, USUAL_TAB)
                }
            }
            _ => (1, 1),
        };
        let divides = |by: &usize| given_step % by == 0 && real_step % by == 0;
        let common = (1..=given_step).rev().find(divides).unwrap_or(1);
        (given_step / common, real_step / common)
    }
}
