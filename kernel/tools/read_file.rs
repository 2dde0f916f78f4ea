//! `read_file`: a page of numbered lines, a notebook's cells, a picture, or word of what else the file is.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::mem;
use std::ops::RangeInclusive;

use super::lines::{Buffers, Lines, excerpt};
use super::stamp::LAST_LINE;
use super::target::Target;
use super::{Args, Arguments, Context, Outcome, Output, counted, legacy, notebook, stamp};
use crate::agent::clip;
use crate::agent::json::parsed_size;
use crate::os::memory;

const DEFAULT_LINES: usize = 2000;
const MAX_LINE: usize = 2000;

pub fn run(args: &Args, context: &Context) -> Outcome {
    let target = Target::new(args.required("path")?, context);
    let first = args.count("offset")?.unwrap_or(1);
    let limit = args.count("limit")?.unwrap_or(DEFAULT_LINES);
    let file = target.open()?;
    let unreadable = |error| target.unreadable(&error);
    // Taken first, so that a change during the read leaves the stamp stale, and not the text.
    let mark = stamp::mark_of_file(&file).map_err(unreadable)?;
    let mut page = Page::new(first, limit, context.room());
    let output = if let Some(cells) = read_notebook(&file, &target.name).map_err(unreadable)? {
        let cells = context.secrets.mask(&cells);
        page.has_more = !cells.lines().all(|line| page.take(line.as_bytes()));
        // These are not the file's own lines.
        page.whole_lines.clear();
        Output { text: page.finish(&target)?, ..Output::default() }
    } else {
        let mut buffers = Buffers::default();
        match Lines::new(&file, Some(&context.secrets), context, &mut buffers).map_err(unreadable)? {
            Ok(lines) => {
                page.read(lines).map_err(unreadable)?;
                Output { text: page.finish(&target)?, ..Output::default() }
            }
            Err(kind) => {
                page.whole_lines.push(1..=LAST_LINE);
                describe(&file, kind, &target).map_err(unreadable)?
            }
        }
    };
    let stamp =
        stamp::with_lines(context.stamps.get(&target.path).map(String::as_str), &mark, &page.whole_lines);
    Ok(Output { stamps: vec![(target.path, stamp)], ..output })
}

fn read_notebook(mut file: &File, name: &str) -> io::Result<Option<String>> {
    let size = file.metadata()?.len();
    if !notebook::is_named(name) || size > notebook::MAX_BYTES {
        return Ok(None);
    }
    let _turn = memory::take_turn();
    if memory::require(size as usize).is_err() {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    file.rewind()?;
    let room = memory::require_measured(|| parsed_size(&bytes) + bytes.len());
    Ok(room.ok().and_then(|()| notebook::render(&bytes)))
}

fn describe(file: &File, kind: &str, target: &Target) -> io::Result<Output> {
    let (name, size) = (&target.name, file.metadata()?.len());
    if !kind.starts_with("image/") {
        let text = format!("{name} is a binary file: {kind}, {size} bytes. It cannot be shown as text.");
        return Ok(Output { text, ..Output::default() });
    }
    let text = format!("{name} is an image: {kind}, {size} bytes.");
    Ok(Output { text, picture: Some(target.path.clone()), ..Output::default() })
}

#[derive(Default)]
struct Page {
    text: String,
    first: usize,
    limit: usize,
    room: usize,
    /// The number of the last line that was shown or skipped.
    last: usize,
    /// The lines that were shown, and not cut.
    whole_lines: Vec<RangeInclusive<usize>>,
    has_more: bool,
    has_cut_line: bool,
    has_foreign_bytes: bool,
    legacy: Option<&'static encoding_rs::Encoding>,
}

impl Page {
    fn new(first: usize, limit: usize, room: usize) -> Self {
        Self { first, limit, room, ..Self::default() }
    }

    fn read(&mut self, mut lines: Lines) -> io::Result<()> {
        self.legacy = lines.legacy;
        while let Some(line) = lines.next_line()? {
            if line.column == 0 && !self.take(line.text) {
                self.has_more = true;
                return Ok(());
            }
        }
        self.whole_lines.push(self.last + 1..=LAST_LINE);
        Ok(())
    }

    /// False if the page is full without this line.
    fn take(&mut self, line: &[u8]) -> bool {
        let Self { first, limit, room, .. } = *self;
        let number = self.last + 1;
        if number >= first {
            // Asking for one line is the way to see more of a long one.
            let width = if limit == 1 { room } else { MAX_LINE.min(room) };
            // One character more shows whether the line goes on.
            let decoded = excerpt(line, 0, width + char::MAX.len_utf8());
            let shown = clip(&decoded, width);
            if number - first == limit || (number > first && self.text.len() + shown.len() > room) {
                return false;
            }
            let is_cut = shown.len() < decoded.len();
            let ending = if is_cut { "… [line cut]\n" } else { "\n" };
            self.text.extend([number.to_string().as_str(), "\t", shown, ending]);
            self.whole_lines.extend((!is_cut).then_some(number..=number));
            self.has_cut_line |= is_cut && limit > 1;
            self.has_foreign_bytes |= !line.starts_with(shown.as_bytes());
        }
        self.last = number;
        true
    }

    fn finish(&mut self, target: &Target) -> Outcome<String> {
        let (mut text, first, last) = (mem::take(&mut self.text), self.first, self.last);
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
        if let Some(encoding) = self.legacy {
            text += &format!("[Stored as {}, which edits keep.]\n", encoding.name());
        } else if self.has_foreign_bytes {
            text += &format!(
                "[Not UTF-8: \u{fffd} stands for other bytes, which edit_file keeps. {}]\n",
                legacy::ADVICE
            );
        }
        if self.has_more {
            text +=
                &format!("[Lines {first}-{last} shown. There is more: continue with offset={}.]\n", last + 1);
        }
        text.pop();
        Ok(text)
    }
}
