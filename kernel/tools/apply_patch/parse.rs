//! Reading a patch in the `*** Begin Patch` format.

use crate::agent::clip;
use crate::tools::Outcome;

const FORM: &str = "A patch is `*** Begin Patch`; then `*** Add File: PATH` with +lines, `*** Delete File: PATH`, or \
                    `*** Update File: PATH` with `@@` and lines that start with a space, - or +; then `*** End Patch`.";
const MAX_SECTIONS: usize = 1000;

pub struct Section<'a> {
    pub path: &'a str,
    pub action: Action<'a>,
}

pub enum Action<'a> {
    Add(Vec<&'a str>),
    Delete,
    Update { move_to: Option<&'a str>, hunks: Vec<Hunk<'a>> },
}

#[derive(Default)]
pub struct Hunk<'a> {
    /// What follows each `@@`: lines, such as a function's first, after which to look.
    pub anchors: Vec<&'a str>,
    pub old: Vec<&'a str>,
    pub new: Vec<&'a str>,
    pub is_at_end: bool,
    /// It has a unified diff's `@@ -1,3 +1,4 @@`, which is not followed: models count lines badly.
    pub has_numbers: bool,
    /// How many of the last lines were written empty, and may only set the next hunk apart.
    loose_lines: usize,
}

impl Hunk<'_> {
    fn has_lines(&self) -> bool {
        !(self.old.is_empty() && self.new.is_empty())
    }
}

/// What is around the patch, such as a code fence or a here-document's marks, is passed over.
pub fn parse(input: &str) -> Outcome<Vec<Section<'_>>> {
    let mut sections: Vec<Section> = Vec::new();
    let (mut has_begun, mut is_inside) = (false, false);
    for (line, number) in input.lines().zip(1..) {
        if !is_inside {
            is_inside = line.trim() == "*** Begin Patch";
            has_begun |= is_inside;
            if has_begun && heading(line).is_some() {
                return Err(format!("Line {number} of the patch comes after `*** End Patch`."));
            }
        } else if line.trim_end() == "*** End Patch" {
            is_inside = false;
        } else if let Some(section) = heading(line) {
            sections.push(section);
        } else if !sections.last_mut().map_or(line.trim().is_empty(), |last| take(&mut last.action, line)) {
            let line = clip(line, 200);
            return Err(format!("Line {number} of the patch does not belong there: {line}\n{FORM}"));
        }
    }
    match (has_begun, is_inside) {
        (false, _) => Err(format!("The input has no line `*** Begin Patch`. {FORM}")),
        (true, true) => Err("The patch has no line `*** End Patch`, so it may have been cut off.".into()),
        (true, false) => finish(sections),
    }
}

fn heading(line: &str) -> Option<Section<'_>> {
    let (verb, path) = line.strip_prefix("*** ")?.split_once(" File:")?;
    let action = match verb {
        "Add" => Action::Add(Vec::new()),
        "Delete" => Action::Delete,
        "Update" => Action::Update { move_to: None, hunks: Vec::new() },
        _ => return None,
    };
    Some(Section { path: path.trim(), action }).filter(|section| !section.path.is_empty())
}

/// Adds a line to a section, if it can stand there. An empty one is kept as it is, and any other with its sign.
fn take<'a>(action: &mut Action<'a>, line: &'a str) -> bool {
    match action {
        Action::Add(lines) if line.is_empty() || line.starts_with('+') => lines.push(line),
        Action::Update { move_to, hunks } => match line.strip_prefix("*** Move to:").map(str::trim) {
            Some(path) if move_to.is_none() && !path.is_empty() => *move_to = Some(path),
            _ => return take_into_hunks(hunks, line),
        },
        _ => return line.trim().is_empty(),
    }
    true
}

fn take_into_hunks<'a>(hunks: &mut Vec<Hunk<'a>>, line: &'a str) -> bool {
    if line.is_empty() && !hunks.last().is_some_and(Hunk::has_lines) {
        return true;
    }
    if hunks.last().is_none_or(|last| line.starts_with("@@") && last.has_lines()) {
        hunks.push(Hunk::default());
    }
    let hunk = hunks.last_mut().expect("one was just added");
    match line.split_at_checked(1).unwrap_or(if line.is_empty() { (" ", "") } else { ("", "") }) {
        (" ", text) => {
            hunk.old.push(text);
            hunk.new.push(text);
        }
        ("-", text) => hunk.old.push(text),
        ("+", text) => hunk.new.push(text),
        _ if line.starts_with("@@") => {
            match line.trim_start_matches('@').trim_end().trim_end_matches("@@").trim() {
                "" => {}
                text if text.strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_numeric)) => {
                    hunk.has_numbers = true
                }
                anchor => hunk.anchors.push(anchor),
            }
        }
        _ if line.trim_end() == "*** End of File" => hunk.is_at_end = true,
        _ => return line.starts_with("\\ No newline"),
    }
    hunk.loose_lines = if line.is_empty() { hunk.loose_lines + 1 } else { 0 };
    true
}

fn finish(mut sections: Vec<Section>) -> Outcome<Vec<Section>> {
    if sections.is_empty() {
        return Err(format!("The patch names no file. {FORM}"));
    } else if sections.len() > MAX_SECTIONS {
        return Err(format!("The patch is over the limit of {MAX_SECTIONS} files."));
    }
    for Section { path, action } in &mut sections {
        match action {
            Action::Add(lines) => {
                lines.truncate(lines.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1));
                lines.iter_mut().for_each(|line| *line = line.get(1..).unwrap_or_default());
            }
            Action::Update { move_to, hunks } => {
                hunks.retain(Hunk::has_lines);
                if hunks.is_empty() && move_to.is_none() {
                    return Err(format!("The patch has no lines for {path}. {FORM}"));
                }
                for hunk in hunks {
                    hunk.old.truncate(hunk.old.len() - hunk.loose_lines);
                    hunk.new.truncate(hunk.new.len() - hunk.loose_lines);
                }
            }
            Action::Delete => {}
        }
    }
    Ok(sections)
}
