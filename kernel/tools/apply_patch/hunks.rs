//! Applying a file's hunks to its text, with the leeway that `edit_file` has.

use std::ops::Range;

use memchr::memchr_iter;

use super::parse::Hunk;
use crate::tools::change::Original;
use crate::tools::edit_file::locate::{self, Leeway};
use crate::tools::edit_file::{nearest, splice};
use crate::tools::{Context, Outcome};

/// `text` is the file's, or what earlier parts of the patch have made of it.
pub fn apply(file: &Original, text: &[u8], hunks: &[Hunk], context: &Context) -> Outcome<Vec<u8>> {
    // With a line end before the first line and after the last, whole lines are what lies between two.
    let ending: &[u8] = if file.is_mostly_crlf() { b"\r\n" } else { b"\n" };
    let lacks_last_ending = !text.is_empty() && !text.ends_with(b"\n");
    let mut text = [ending, text, if lacks_last_ending { ending } else { b"" }].concat();
    let mut cursor = 0;
    for (index, hunk) in hunks.iter().enumerate() {
        let [old, new] = [&hunk.old, &hunk.new].map(|lines| between_line_ends(lines));
        file.refuse_placeholder(&old, &new)?;
        let repeats = hunks[index + 1..].iter().filter(|later| later.old == hunk.old).count();
        let (leeway, place) = Search { file, text: &text, context }.place(hunk, &old, cursor, repeats)?;
        let after = text.len() - place.end;
        text = splice::apply(&text, &[place], leeway, &old, &new, file.takes_only_ascii())
            .ok_or_else(|| file.ascii_only_error())?;
        cursor = last_ending(&text[..text.len() - after]).start;
    }
    if lacks_last_ending {
        text.truncate(last_ending(&text).start);
    }
    Ok(text.split_off(memchr::memchr(b'\n', &text).map_or(0, |end| end + 1)))
}

fn between_line_ends(lines: &[&str]) -> String {
    ["\n"].into_iter().chain(lines.iter().flat_map(|line| [line, "\n"])).collect()
}

/// Where the line end is with which `text` ends.
fn last_ending(text: &[u8]) -> Range<usize> {
    text.len() - if text.ends_with(b"\r\n") { 2 } else { 1 }..text.len()
}

struct Search<'a> {
    file: &'a Original,
    text: &'a [u8],
    context: &'a Context,
}

impl Search<'_> {
    /// A hunk belongs at its first match after the hunk before it and its anchors. With neither to go by, the match
    /// must be the only one, but for the `repeats` later hunks that have the same lines.
    fn place(
        &self,
        hunk: &Hunk,
        old: &str,
        cursor: usize,
        repeats: usize,
    ) -> Outcome<(Leeway, Range<usize>)> {
        let (text, name) = (self.text, &self.file.target.name);
        let mut anchor_line = cursor..cursor;
        for anchor in &hunk.anchors {
            // Models repeat a class's or a function's line for each hunk within it.
            let found = self.line_with(anchor, anchor_line.end).or_else(|| self.line_with(anchor, 0));
            anchor_line = found.ok_or_else(|| format!("{name} has no line `{anchor}`, which follows @@."))?;
        }
        if hunk.old.is_empty() {
            let end = if hunk.anchors.is_empty() || hunk.is_at_end { text.len() } else { anchor_line.end };
            return Ok((Leeway::LineEnds, last_ending(&text[..end])));
        }
        let search_from = |start: usize| {
            let (leeway, places) = locate::find(&text[start..], old, false)?;
            Some((start, leeway, places))
        };
        let is_anchored = !hunk.anchors.is_empty();
        let found = search_from(anchor_line.start.max(cursor))
            .or_else(|| search_from(if is_anchored { anchor_line.start } else { 0 }));
        let (start, leeway, places) = found.ok_or_else(|| self.not_found(old))?;
        if leeway > Leeway::LineEnds {
            self.file.require_current("Its lines differ from the patch's in blanks or quotes")?;
        }
        if start == 0 && !is_anchored && !hunk.is_at_end && places.len() > 1 + repeats {
            return Err(format!(
                "These lines have {} matches in {name}. Add lines around them, or name their function after @@:{old}",
                places.len()
            ));
        }
        let place = &places[if hunk.is_at_end { places.len() - 1 } else { 0 }];
        let place = start + place.start..start + place.end;
        self.file.refuse_cut_secret(text, std::slice::from_ref(&place), self.context)?;
        Ok((leeway, place))
    }

    /// The first line from `start` on that is `anchor`, or else that holds it, with the line ends around it.
    fn line_with(&self, anchor: &str, start: usize) -> Option<Range<usize>> {
        let start = start.saturating_sub(1);
        let lines = || {
            let ends = || memchr_iter(b'\n', &self.text[start..]).map(move |end| start + end + 1);
            ends().zip(ends().skip(1)).map(|(first, end)| (first..end, self.text[first..end].trim_ascii()))
        };
        let (line, _) = lines()
            .find(|(_, line)| *line == anchor.as_bytes())
            .or_else(|| lines().find(|(_, line)| memchr::memmem::find(line, anchor.as_bytes()).is_some()))?;
        Some(last_ending(&self.text[..line.start]).start..line.end)
    }

    fn not_found(&self, old: &str) -> String {
        let problem = format!("These lines were not found in {}:{old}", self.file.target.name);
        if let Err(advice) = self.file.require_current("") {
            return problem + &advice;
        }
        let text = String::from_utf8_lossy(self.text);
        let (_, text) = text.split_once('\n').unwrap_or_default();
        problem + &nearest::show(&self.context.secrets.mask(text), &old[1..])
    }
}
