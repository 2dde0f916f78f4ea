//! Applying a file's hunks to its text, with the leeway that `edit_file` has.

use std::ops::Range;

use memchr::memchr_iter;
use serde_json::Value;

use crate::tools::change::Original;
use crate::tools::edit_file::locate::{self, Found, Leeway};
use crate::tools::edit_file::nearest;
use crate::tools::{Arguments, CANCELLED, Context, Outcome};

/// A `runtime.Hunk`, which `runtime/patch.lua` describes.
pub struct Hunk<'a> {
    anchors: Vec<&'a str>,
    old: &'a str,
    new: &'a str,
    is_at_end: bool,
    has_numbers: bool,
}

impl<'a> Hunk<'a> {
    pub fn read(hunk: &'a Value) -> Outcome<Self> {
        let hunk = hunk.as_object().ok_or("A hunk must be an object.")?;
        Ok(Self {
            anchors: hunk.list("anchors").iter().filter_map(Value::as_str).collect(),
            old: hunk.required("old")?,
            new: hunk.required("new")?,
            is_at_end: hunk.flag("is_at_end"),
            has_numbers: hunk.flag("has_numbers"),
        })
    }
}

/// Edits the file's draft, and gives the line at which each hunk now begins.
pub fn apply(file: &mut Original, hunks: &[Hunk], context: &Context) -> Outcome<Vec<usize>> {
    // With a line end before the first line and after the last, whole lines are what lies between two.
    let ending: &[u8] = if file.is_mostly_crlf { b"\r\n" } else { b"\n" };
    let length = file.text().len();
    let lacks_last_ending = !locate::starts_line(file.text());
    if lacks_last_ending {
        file.edit(|draft| draft.replace(length..length, ending))?;
    }
    file.edit(|draft| draft.replace(0..0, ending))?;
    let (mut cursor, mut starts) = (0, Vec::new());
    for (index, hunk) in hunks.iter().enumerate() {
        // Each hunk searches the whole file, while others may be waiting for it.
        if context.cancel.is_cancelled() {
            return Err(CANCELLED.into());
        }
        let [old, new] = [hunk.old, hunk.new].map(|lines| ["\n", lines].concat());
        file.refuse_placeholder(old.as_bytes(), &new)?;
        let text = file.text();
        let search = Search { file, text, context, hunk, cursor };
        let (leeway, place) = if hunk.old.is_empty() {
            // A hunk that changes nothing is there to say where the next one goes.
            (Leeway::LineEnds, search.insertion(index > 0 && hunks[index - 1].old == hunks[index - 1].new)?)
        } else {
            search.place(&old, hunks[index + 1..].iter().filter(|later| later.old == hunk.old).count())?
        };
        starts.push(memchr_iter(b'\n', &text[..place.start]).count() + 1);
        let after = text.len() - place.end;
        file.splice(vec![place], leeway, &old, &new)?;
        cursor = last_ending(&file.text()[..file.text().len() - after]).start;
    }
    if lacks_last_ending {
        file.edit(|draft| draft.replace(last_ending(draft.text()), b""))?;
    }
    file.edit(|draft| draft.replace(0..first_line_start(draft.text()), b""))?;
    Ok(starts)
}

fn first_line_start(text: &[u8]) -> usize {
    memchr::memchr(b'\n', text).map_or(0, |end| end + 1)
}

/// Where the line end is with which `text` ends.
fn last_ending(text: &[u8]) -> Range<usize> {
    text.len() - if text.ends_with(b"\r\n") { 2 } else { 1 }..text.len()
}

struct Search<'a> {
    file: &'a Original,
    text: &'a [u8],
    context: &'a Context,
    hunk: &'a Hunk<'a>,
    /// The line end with which the hunk before ends.
    cursor: usize,
}

impl Search<'_> {
    /// The line that the hunk's anchors lead to, with the line ends around it.
    fn anchor_line(&self) -> Outcome<Option<Range<usize>>> {
        let mut line: Option<Range<usize>> = None;
        for anchor in &self.hunk.anchors {
            // Models repeat a class's or a function's line for each hunk within it.
            let start = line.map_or(self.cursor, |line| line.end);
            line = self.line_with(anchor, start).or_else(|| self.line_with(anchor, 0));
            if line.is_none() {
                return Err(format!("{} has no line `{anchor}`, which follows @@.", self.file.target.name));
            }
        }
        Ok(line)
    }

    /// The line end after which a hunk of only new lines goes.
    fn insertion(&self, is_at_cursor: bool) -> Outcome<Range<usize>> {
        let Self { text, hunk, cursor, .. } = *self;
        let end = match self.anchor_line()? {
            _ if hunk.is_at_end => text.len(),
            Some(line) => line.end,
            None if is_at_cursor => cursor + if text[cursor] == b'\r' { 2 } else { 1 },
            None if hunk.has_numbers && !self.file.is_empty => {
                return Err("Line numbers after @@ are not followed. Give a line of context.".into());
            }
            None => text.len(),
        };
        Ok(last_ending(&text[..end]))
    }

    /// A hunk belongs at its first match after the hunk before it and its anchors. With neither to go by, the match
    /// must be the only one, but for the `repeats` later hunks that have the same lines.
    fn place(&self, old: &str, repeats: usize) -> Outcome<(Leeway, Range<usize>)> {
        let Self { text, hunk, cursor, .. } = *self;
        let anchor = self.anchor_line()?.map(|line| line.start);
        let within = |range: Range<usize>| -> Outcome<Option<Found>> {
            let mut found = locate::find(&text[range.clone()], old, false)
                .map_err(|error| self.file.edit_error(&error))?;
            for place in found.iter_mut().flat_map(|(_, places)| places) {
                *place = range.start + place.start..range.start + place.end;
            }
            Ok(found)
        };
        let mut starts =
            [anchor.map(|line| line.max(cursor)), anchor.or(Some(cursor)), Some(0)].into_iter().flatten();
        let (start, mut found) = loop {
            let start = starts.next().ok_or_else(|| self.not_found(old))?;
            if let Some(found) = within(start..text.len())? {
                break (start, found);
            }
        };
        let is_guided = start > 0 || anchor == Some(0);
        if is_guided && !hunk.is_at_end && anchor.is_some() {
            // An exact match in a later function must not beat a loose one in the function that was named.
            found = within(start..found.1[0].start + 2)?.unwrap_or(found);
        }
        let (leeway, places) = found;
        if leeway > Leeway::LineEnds {
            self.file.require_current("Its lines differ from the patch's in blanks or quotes")?;
        }
        if !is_guided && !hunk.is_at_end && places.len() > 1 + repeats {
            return Err(format!(
                "These lines have {} matches in {}. Add lines around them, or name their function after @@:{old}",
                places.len(),
                self.file.target.name
            ));
        }
        let place = places[if hunk.is_at_end { places.len() - 1 } else { 0 }].clone();
        self.file.refuse_cut_secret(std::slice::from_ref(&place), self.context)?;
        Ok((leeway, place))
    }

    /// The first line from `start` on that is `anchor`, or else that holds it up to the end of a word.
    fn line_with(&self, anchor: &str, start: usize) -> Option<Range<usize>> {
        let start = start.saturating_sub(1);
        let lines = || {
            let ends = || memchr_iter(b'\n', &self.text[start..]).map(move |end| start + end + 1);
            ends().zip(ends().skip(1)).map(|(first, end)| (first..end, self.text[first..end].trim_ascii()))
        };
        let is_in_word =
            |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        let holds_anchor = |line: &[u8]| {
            let mut ends = memchr::memmem::find_iter(line, anchor).map(|at| at + anchor.len());
            ends.any(|end| !(is_in_word(line.get(end - 1)) && is_in_word(line.get(end))))
        };
        let (line, _) = lines()
            .find(|(_, line)| *line == anchor.as_bytes())
            .or_else(|| lines().find(|(_, line)| holds_anchor(line)))?;
        Some(last_ending(&self.text[..line.start]).start..line.end)
    }

    fn not_found(&self, old: &str) -> String {
        let problem = format!("These lines were not found in {}:{old}", self.file.target.name);
        if let Err(advice) = self.file.require_current("") {
            return problem + &advice;
        }
        let (text, old) = (&self.text[first_line_start(self.text)..], old.strip_prefix('\n').unwrap_or(old));
        problem + &nearest::show(text, old, &self.context.secrets) + &self.file.note_of_encoding(old)
    }
}
