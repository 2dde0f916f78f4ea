//! `write_file`: a whole new content, in the form that the file had.

use super::change::{Change, Original};
use super::{Args, Arguments, Context, Outcome, counted};

pub fn plan(args: &Args, context: &Context) -> Outcome<Change> {
    let original = Original::load(args.required("path")?, context)?;
    replace(original, args.required("content")?, context)
}

pub fn replace(original: Original, mut content: &str, context: &Context) -> Outcome<Change> {
    if !original.encoding.mark().is_empty() {
        content = content.strip_prefix('\u{feff}').unwrap_or(content);
    }
    if !content.is_ascii() && original.takes_only_ascii() {
        return Err(original.ascii_only_error());
    }
    // The model is not shown line ends, so it cannot be expected to repeat them.
    let keeps_crlf = is_mostly_crlf(&original.text) && !content.contains('\r');
    let summary = format!(
        "{} {} ({}{}).",
        if original.exists { "Wrote" } else { "Created" },
        original.target.name,
        counted(content.lines().count(), "line"),
        if keeps_crlf { ", keeping its CRLF line ends" } else { "" },
    );
    let text = if keeps_crlf { content.replace('\n', "\r\n") } else { content.into() };
    original.change_to(text.into_bytes(), summary, context)
}

fn is_mostly_crlf(text: &[u8]) -> bool {
    2 * memchr::memmem::find_iter(text, "\r\n").count() > memchr::memchr_iter(b'\n', text).count()
}
