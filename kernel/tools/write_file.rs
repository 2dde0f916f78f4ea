//! `write_file`: a whole new content, in the form that the file had.

use super::change::{Change, Original};
use super::diff::Diff;
use super::draft::Draft;
use super::{Args, Arguments, Context, Outcome, counted};
use crate::os::memory;

pub fn plan(args: &Args, context: &Context) -> Outcome<Change> {
    let original = Original::load(args.required("path")?, context)?;
    replace(original, args.required("content")?, context)
}

pub fn replace(mut original: Original, content: &str, context: &Context) -> Outcome<Change> {
    overwrite(&mut original, content)?;
    let (name, size) = (&original.target.name, counted(content.lines().count(), "line"));
    let summary = if original.exists {
        let Diff { added, removed, .. } = original.draft.diff(&context.secrets, [&[], &[]], 0);
        let ends = if original.text().len() > content.len() { ", keeping its CRLF line ends" } else { "" };
        format!("Wrote {name} ({size}{ends}): {} removed, {added} added.", counted(removed, "line"))
    } else {
        format!("Created {name} ({size}).")
    };
    original.into_change(summary, context)
}

/// Puts `content` in the place of all of `original`, if that may be replaced.
pub fn overwrite(original: &mut Original, mut content: &str) -> Outcome<()> {
    original.require_wholly_seen()?;
    original.edit(Draft::revert)?;
    original.refuse_placeholder(original.text(), content)?;
    if !original.encoding.mark().is_empty() {
        content = content.strip_prefix('\u{feff}').unwrap_or(content);
    }
    if !content.is_ascii() && original.takes_only_ascii {
        return Err(original.ascii_only_error());
    }
    // The model is not shown line ends, so it cannot be expected to repeat them.
    let keeps_crlf = original.is_mostly_crlf && !content.contains('\r');
    original.edit(|draft| {
        memory::require(content.len() * if keeps_crlf { 4 } else { 1 })?;
        draft.replace_whole(if keeps_crlf { content.replace('\n', "\r\n").into() } else { content.into() })
    })
}
