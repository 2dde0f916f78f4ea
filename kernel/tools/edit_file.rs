//! `edit_file`: find the old text, if need be loosely, and change only the bytes that differ.

mod indent;
pub mod locate;
pub mod nearest;
pub mod splice;

use std::ops::Range;

use super::change::{Change, MAX_FILE, Original};
use super::{Args, Arguments, Context, Outcome, counted, legacy, write_file};
use crate::os::secrets::MARKER;
use locate::{Leeway, MAX_MATCHES};

pub fn plan(args: &Args, context: &Context) -> Outcome<Change> {
    let mut original = Original::load(args.required("path")?, context)?;
    let (mut old, mut new) = (args.required("old_string")?, args.required("new_string")?);
    let (text, name) = (original.text(), &original.target.name);
    if !original.encoding.mark().is_empty() && old.starts_with('\u{feff}') {
        [old, new] = [old, new].map(|given| given.strip_prefix('\u{feff}').unwrap_or(given));
    }
    original.require_text()?;
    if !original.exists && !old.is_empty() {
        return Err(original.missing_error());
    }
    if old == new {
        return Err("old_string and new_string are the same, so there is nothing to change.".into());
    }
    if old.is_empty() && text.is_empty() {
        return write_file::replace(original, new, context);
    }
    if old.is_empty() {
        return Err("old_string is empty. Give the text to replace, or the text to insert next to.".into());
    }

    original.refuse_placeholder(old.as_bytes(), new)?;
    let (leeway, places) = choose(&original, old, args.flag("replace_all"), context)?;
    if (text.len() + places.len() * new.len().saturating_sub(old.len())) as u64 > MAX_FILE {
        return Err(format!("The edit would take {name} over the limit of {} MiB.", MAX_FILE >> 20));
    }
    let (count, lines) = (counted(places.len(), "replacement"), line_numbers(text, &places));
    original.splice(places, leeway, old, new)?;
    let name = &original.target.name;
    if original.draft.is_unchanged() {
        return Err(format!("{name} already reads as new_string does, so there is nothing to change."));
    }
    let summary = format!(
        "Edited {name}: {count} at {lines}{}.{}",
        match leeway {
            Leeway::None | Leeway::LineEnds => "",
            Leeway::Quotes => " (quotes or undecodable bytes differed from old_string)",
            Leeway::Indentation => " (whitespace differed from old_string; the file's indentation was kept)",
        },
        original.note_of_change(),
    );
    original.into_change(summary, context)
}

/// The places to change, or why there is no safe choice.
fn choose(
    original: &Original,
    old: &str,
    all: bool,
    context: &Context,
) -> Outcome<(Leeway, Vec<Range<usize>>)> {
    let (text, name) = (original.text(), &original.target.name);
    let found = locate::find(text, old, all).map_err(|error| original.edit_error(&error))?;
    // One exact match is proof enough that the agent knows the place, however it came to know it.
    if !found.as_ref().is_some_and(|(leeway, places)| *leeway <= Leeway::LineEnds && places.len() == 1) {
        original.require_current("old_string does not match exactly once")?;
    }
    let Some((leeway, places)) = found else {
        if old.contains(MARKER) && original.has_secret() {
            return Err(original.marker_error());
        }
        let hint = nearest::show(text, old, &context.secrets) + &original.note_of_encoding(old);
        return Err(format!("old_string was not found in {name}. {hint}"));
    };
    if places.len() > MAX_MATCHES {
        return Err(format!("old_string has more than the limit of {MAX_MATCHES} matches in {name}."));
    }
    if places.len() > 1 && (!all || leeway > Leeway::LineEnds) {
        let advice = match leeway {
            Leeway::None | Leeway::LineEnds => "Add surrounding lines to pick one, or set replace_all",
            _ => "None is exact: copy the whitespace and quotes from the file",
        };
        let lines = line_numbers(text, &places);
        return Err(format!("old_string has {} matches in {name}, at {lines}. {advice}.", places.len()));
    }
    original.refuse_cut_secret(&places, context)?;
    if original.takes_only_ascii && places.iter().any(|place| may_split_character(text, place.start)) {
        return Err(format!(
            "{name} is not UTF-8, and a match may begin in the middle of a character. Start old_string earlier. {}",
            legacy::ADVICE
        ));
    }
    Ok((leeway, places))
}

/// In GBK, Big5 and Shift JIS, a character's second byte can look like an ASCII letter or a backslash.
fn may_split_character(text: &[u8], at: usize) -> bool {
    let high_bytes = text[..at].iter().rev().take_while(|byte| !byte.is_ascii()).count();
    high_bytes % 2 == 1 && text[at] >= 0x40
}

fn line_numbers(text: &[u8], places: &[Range<usize>]) -> String {
    const SHOWN: usize = 10;
    let number =
        |place: &Range<usize>| (memchr::memchr_iter(b'\n', &text[..place.start]).count() + 1).to_string();
    let mut numbers: Vec<String> = places.iter().take(SHOWN).map(number).collect();
    numbers.dedup();
    let plural = if numbers.len() > 1 { "s" } else { "" };
    let more = if places.len() > SHOWN { ", …" } else { "" };
    format!("line{plural} {}{more}", numbers.join(", "))
}

#[cfg(test)]
mod tests;
