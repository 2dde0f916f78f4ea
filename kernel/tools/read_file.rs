//! `read_file`: a page of numbered lines, a picture, or word of what else the file is.

use std::fs::File;
use std::io::{self, Read, Seek};

use super::lines::{Buffers, Lines, excerpt};
use super::target::Target;
use super::{Args, Arguments, Context, Outcome, Output, counted, image, stamp};
use crate::agent::clip;

const DEFAULT_LINES: usize = 2000;
const MAX_LINE: usize = 2000;

pub fn run(args: &Args, context: &Context) -> Outcome {
    let target = Target::new(args.required("path")?, context);
    let first = args.count("offset")?.unwrap_or(1);
    let limit = args.count("limit")?.unwrap_or(DEFAULT_LINES);
    let file = target.open()?;
    let unreadable = |error| target.unreadable(&error);
    // Taken first, so that a change during the read leaves the stamp stale, and not the text.
    let stamp = stamp::of_file(&file).map_err(unreadable)?;
    let mut buffers = Buffers::default();
    let lines =
        Lines::new(&file, Some(&context.secrets), &context.cancel, &mut buffers).map_err(unreadable)?;
    let output = match lines {
        Ok(lines) => {
            let page = Page::read(lines, first, limit, context.room()).map_err(unreadable)?;
            Output { text: page.finish(&target)?, ..Output::default() }
        }
        Err(kind) => describe(&file, kind, &target.name).map_err(unreadable)?,
    };
    Ok(Output { stamp: Some(stamp), ..output })
}

fn describe(mut file: &File, kind: &str, name: &str) -> io::Result<Output> {
    let size = file.metadata()?.len();
    if !kind.starts_with("image/") {
        let text = format!("{name} is a binary file: {kind}, {size} bytes. It cannot be shown as text.");
        return Ok(Output { text, ..Output::default() });
    }
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(image::MAX_BYTES + 1).read_to_end(&mut bytes)?;
    let text = format!("{name} is an image: {kind}, {size} bytes.");
    Ok(match image::load(&bytes) {
        Ok(image) => Output { text, images: vec![image], ..Output::default() },
        Err(why) => {
            Output { text: format!("{text} It cannot be shown: {why}."), is_error: true, ..Output::default() }
        }
    })
}

#[derive(Default)]
struct Page {
    text: String,
    first: usize,
    /// The number of the last line that was shown or skipped.
    last: usize,
    has_more: bool,
    has_cut_line: bool,
    has_foreign_bytes: bool,
}

impl Page {
    fn read(mut lines: Lines, first: usize, limit: usize, room: usize) -> io::Result<Self> {
        let mut page = Self { first, ..Self::default() };
        // Asking for one line is the way to see more of a long one.
        let width = if limit == 1 { room } else { MAX_LINE.min(room) };
        while let Some(line) = lines.next_line()? {
            if line.column > 0 {
                continue;
            }
            let number = page.last + 1;
            if number >= first {
                // One character more shows whether the line goes on.
                let decoded = excerpt(line.text, 0, width + char::MAX.len_utf8());
                let shown = clip(&decoded, width);
                if number - first == limit || (number > first && page.text.len() + shown.len() > room) {
                    page.has_more = true;
                    break;
                }
                let is_cut = shown.len() < decoded.len();
                page.text.extend([
                    number.to_string().as_str(),
                    "\t",
                    shown,
                    if is_cut { "… [line cut]\n" } else { "\n" },
                ]);
                page.has_cut_line |= is_cut && limit > 1;
                page.has_foreign_bytes |= !line.text.starts_with(shown.as_bytes());
            }
            page.last = number;
        }
        Ok(page)
    }

    fn finish(self, target: &Target) -> Outcome<String> {
        let Self { mut text, first, last, .. } = self;
        if last == 0 {
            return Ok(format!("[{} is empty.]", target.name));
        }
        if last < first {
            return Err(format!(
                "offset {first} is past the end: {} has {}.",
                target.name,
                counted(last, "line")
            ));
        }
        if self.has_cut_line {
            text += "[To see more of a cut line, read it with limit=1 or use grep.]\n";
        }
        if self.has_foreign_bytes {
            text += "[Not UTF-8: \u{fffd} stands for other bytes, which edit_file keeps.]\n";
        }
        if self.has_more {
            text +=
                &format!("[Lines {first}-{last} shown. There is more: continue with offset={}.]\n", last + 1);
        }
        text.pop();
        Ok(text)
    }
}
