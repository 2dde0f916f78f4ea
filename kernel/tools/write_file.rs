//! `write_file`: a whole new content, in the form that the file had.

use super::change::{Change, Original};
use super::diff::Diff;
use super::{Args, Arguments, Context, Outcome, counted};

pub fn plan(args: &Args, context: &Context) -> Outcome<Change> {
    let original = Original::load(args.required("path")?, context)?;
    replace(original, args.required("content")?, context)
}

pub fn replace(original: Original, content: &str, context: &Context) -> Outcome<Change> {
    let text = in_form_of(&original, content)?;
    let (name, size) = (&original.target.name, counted(content.lines().count(), "line"));
    let summary = if original.exists {
        let Diff { added, removed, .. } = Diff::new(&String::from_utf8_lossy(&original.text), &text);
        let ends = if text.len() > content.len() { ", keeping its CRLF line ends" } else { "" };
        format!("Wrote {name} ({size}{ends}): {} removed, {added} added.", counted(removed, "line"))
    } else {
        format!("Created {name} ({size}).")
    };
    original.change_to(text.into_bytes(), summary, context)
}

/// The text that takes the place of all of `original`, if it may be replaced.
pub fn in_form_of(original: &Original, mut content: &str) -> Outcome<String> {
    original.require_wholly_seen()?;
    original.refuse_placeholder(&String::from_utf8_lossy(&original.text), content)?;
    if !original.encoding.mark().is_empty() {
        content = content.strip_prefix('\u{feff}').unwrap_or(content);
    }
    if !content.is_ascii() && original.takes_only_ascii() {
        return Err(original.ascii_only_error());
    }
    // The model is not shown line ends, so it cannot be expected to repeat them.
    let keeps_crlf = original.is_mostly_crlf() && !content.contains('\r');
    Ok(if keeps_crlf { content.replace('\n', "\r\n") } else { content.into() })
}
