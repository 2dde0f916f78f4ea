//! How many columns text takes. Colour sequences take none, and a grapheme is never split.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::agent::clip;

const TAB_STOP: usize = 8;

/// The grapheme or colour sequence that `text` starts with, and its width.
fn first_unit(text: &str) -> Option<(&str, usize)> {
    if let Some(rest) = text.strip_prefix("\x1b[") {
        let length = rest.find(|c: char| c.is_ascii_alphabetic()).map_or(text.len(), |end| end + 3);
        return Some((clip(text, length), 0));
    }
    let grapheme = text.graphemes(true).next()?;
    let sum: Option<usize> = grapheme.chars().map(UnicodeWidthChar::width).sum();
    // Terminals disagree about joined emoji. With the larger measure a row never overflows.
    Some((grapheme, sum.map_or(0, |sum| sum.max(grapheme.width()))))
}

fn units(mut text: &str) -> impl Iterator<Item = (&str, usize)> {
    std::iter::from_fn(move || {
        let (unit, width) = first_unit(text)?;
        text = text.strip_prefix(unit)?;
        Some((unit, width))
    })
}

pub fn width(text: &str) -> usize {
    units(text).map(|(_, width)| width).sum()
}

/// The longest start of `text` that fits. It has at least one grapheme, so that wrapping always advances.
pub fn fitting(text: &str, columns: usize) -> &str {
    let (mut length, mut used) = (0, 0);
    for (unit, width) in units(text) {
        if used > 0 && width > 0 && used + width > columns {
            break;
        }
        length += unit.len();
        used += width;
    }
    clip(text, length)
}

/// How many rows down the cursor is after `text`.
pub fn rows_down(text: &str, columns: usize) -> usize {
    let (mut row, mut column) = (0, 0);
    for (unit, width) in units(text) {
        let width = if unit == "\t" { TAB_STOP - column % TAB_STOP } else { width };
        (row, column) = match unit {
            "\n" | "\r\n" => (row + 1, 0),
            _ if column + width > columns => (row + 1, width),
            _ => (row, column + width),
        };
    }
    row + usize::from(column == columns)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn graphemes_stay_whole_and_colours_are_free() {
        assert_eq!(width("a界\x1b[1;31me\u{301}\x1b[0m"), 4);
        assert_eq!(fitting("aa界", 3), "aa");
        assert_eq!(fitting("界界", 1), "界");
        assert_eq!(fitting("e\u{301}x", 1), "e\u{301}");
        assert_eq!(fitting("🇩🇪🇫🇷", 3), "🇩🇪");
        assert_eq!(fitting("👩\u{200d}💻x", 2), "👩\u{200d}💻");
    }

    #[test]
    fn a_wide_character_moves_whole_to_the_next_row() {
        assert_eq!(
            ["aaa", "aaaa", "aaa界", "a\nb", "aaa界界"].map(|text| rows_down(text, 4)),
            [0, 1, 1, 1, 2]
        );
    }
}
