//! `grep`: the lines that fit a regular expression, in the files that git sees.

use std::collections::VecDeque;
use std::fs::{File, FileType};
use std::io::{self, Seek};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use regex::bytes::{Regex, RegexBuilder};

use super::lines::{Buffers, Lines, OVERLAP, Piece, excerpt};
use super::target::{Target, shown};
use super::walk::{Options, Walk, count};
use super::{Args, Arguments, CANCELLED, Context, Outcome, Output, expression, legacy};
use crate::agent::clip;
use crate::os::memory;

const MAX_LINE: usize = 400;
const MAX_CONTEXT: usize = 100;

pub fn run(args: &Args, context: &Context) -> Outcome {
    let target = Target::new(args.optional("path").unwrap_or("."), context);
    if !target.metadata()?.is_dir() {
        target.open()?;
    }
    let (_turn, pattern) = (memory::take_turn(), args.pattern("pattern")?.unwrap_or_default());
    let mut builder = RegexBuilder::new(pattern);
    builder.case_insensitive(args.flag("ignore_case")).multi_line(true).crlf(true);
    let compiled = expression::compile(&mut builder, pattern.len());
    let regex = compiled.map_err(|error| format!("The pattern is over a size limit: {error}."))?.map_err(
        |error| format!("Invalid pattern: {error}\nEscape literal ( ) [ ] {{ }} . * + ? | with a backslash."),
    )?;
    let search = Search {
        regex,
        around: args.count("context")?.unwrap_or(0).min(MAX_CONTEXT),
        files_only: args.flag("files_only"),
        room: context.room(),
        has_foreign_bytes: &AtomicBool::new(false),
        target: &target,
        context,
    };
    let glob = args.pattern("glob")?.map(String::from);
    let text = search.tree(Options {
        glob,
        hidden: context.hidden.clone(),
        limit: search.room,
        ..Options::default()
    });
    if context.cancel.is_cancelled() {
        return Err(CANCELLED.into());
    }
    Ok(Output { text, ..Output::default() })
}

#[derive(Clone)]
struct Search<'a> {
    regex: Regex,
    around: usize,
    files_only: bool,
    room: usize,
    /// Whether bytes that are not UTF-8 may have hidden a match, or marred one.
    has_foreign_bytes: &'a AtomicBool,
    target: &'a Target,
    context: &'a Context,
}

impl Search<'_> {
    fn tree(&self, options: Options) -> String {
        let walk = &Walk::new(&self.target.path, &self.target.workspace, &options, &self.context.cancel);
        let found = walk.collect(|| {
            // Threads that share a regex also queue for its cache.
            let search = self.clone();
            let mut buffers = Buffers::default();
            move |path: &Path, kind: FileType| {
                if kind.is_file() {
                    match search.file(path, &mut buffers) {
                        Ok(Some(text)) if text.is_empty() => {}
                        Ok(Some(text)) => {
                            let weight = text.len();
                            return Some((text, weight));
                        }
                        Ok(None) => count(&walk.left_out.binary),
                        Err(_) => count(&walk.left_out.unreadable),
                    }
                } else if !kind.is_dir() {
                    count(&walk.left_out.special);
                }
                None
            }
        });
        if walk.has_only_ignored() {
            return self.tree(Options { ignored: true, ..options.clone() });
        }
        let found = found.concat();
        let is_complete = found.len() <= self.room;
        let fitting = clip(&found, self.room);
        let text = if found.is_empty() {
            "No matches."
        } else {
            fitting.rsplit_once('\n').map_or(fitting, |cut| cut.0)
        };
        let more = if is_complete {
            ""
        } else {
            "\n[Truncated; there are more matches. Narrow pattern, path or glob.]"
        };
        let foreign = if self.has_foreign_bytes.load(Relaxed) && is_complete {
            format!("\n[Some files are not UTF-8. {}]", legacy::ADVICE)
        } else {
            String::new()
        };
        [text, more, &foreign, &walk.left_out.note(is_complete)].concat()
    }

    /// What to show for one file, or `None` if it is not text.
    fn file(&self, path: &Path, buffers: &mut Buffers) -> io::Result<Option<String>> {
        let file = File::open(path)?;
        let context = self.context;
        // Most files have no match, and are ruled out without masking them or telling their lines apart.
        let Ok(mut lines) = Lines::new(&file, None, context, buffers)? else { return Ok(None) };
        loop {
            let Some(block) = lines.next_lines()? else { return Ok(Some(String::new())) };
            let is_match = self.regex.is_match(block.text);
            // The edges of a long line's pieces may cut a character.
            let is_whole = block.column == 0 && block.ends_line;
            if (is_match || !self.regex.as_str().is_ascii())
                && is_whole
                && str::from_utf8(block.text).is_err()
            {
                self.has_foreign_bytes.store(true, Relaxed);
            }
            if is_match {
                break;
            }
        }
        (&file).rewind()?;
        let Ok(lines) = Lines::new(&file, Some(&context.secrets), context, buffers)? else {
            return Ok(None);
        };
        self.report(lines, &shown(path, &self.target.workspace)).map(Some)
    }

    fn report(&self, mut lines: Lines, name: &str) -> io::Result<String> {
        let mut text = String::new();
        let mut before = VecDeque::new();
        let mut number = 0;
        // With lines around each match, the path would take most of the room. It then heads them instead.
        let path = if self.around == 0 { format!("{name}:") } else { String::new() };
        let (mut last_match, mut last_shown) = (None, None);
        while text.len() <= self.room
            && let Some(line) = lines.next_line()?
        {
            number += usize::from(line.column == 0);
            let hit = self.find(&line).filter(|_| last_match != Some(number));
            let is_near_match = last_match.is_some_and(|last| number - last <= self.around);
            match hit {
                Some(_) if self.files_only => return Ok(format!("{name}\n")),
                Some(at) => {
                    match last_shown {
                        _ if self.around == 0 => {}
                        None => text += &format!("{name}\n"),
                        Some(last) if last + 1 < number - before.len() => text += "--\n",
                        Some(_) => {}
                    }
                    text.extend(before.drain(..));
                    text += &format!("{path}{number}:{}\n", window(&line, at));
                    (last_match, last_shown) = (Some(number), Some(number));
                }
                None if self.around == 0 || !line.ends_line || last_match == Some(number) => {}
                None if is_near_match => {
                    text += &format!("{number}-{}\n", window(&line, 0));
                    last_shown = Some(number);
                }
                None => {
                    before.push_back(format!("{number}-{}\n", window(&line, 0)));
                    before.drain(..before.len().saturating_sub(self.around));
                }
            }
        }
        Ok(text)
    }

    /// Where the first match starts. The edges of a piece must not pass for those of its line.
    fn find(&self, line: &Piece) -> Option<usize> {
        let start = self.regex.find_at(line.text, usize::from(line.column > 0))?.start();
        (line.ends_line || start + OVERLAP / 2 < line.text.len()).then_some(start)
    }
}

/// The part of a line around `at`, with its cuts marked.
fn window(line: &Piece, at: usize) -> String {
    let start = at.saturating_sub(MAX_LINE / 4).min(line.text.len().saturating_sub(MAX_LINE));
    let before = if line.column + start > 0 { "[line cut] …" } else { "" };
    let after = if start + MAX_LINE < line.text.len() || !line.ends_line { "… [line cut]" } else { "" };
    // The start moves back to a whole character, which must not cost the line its end.
    let length = if after.is_empty() { line.text.len() } else { MAX_LINE };
    [before, &excerpt(line.text, start, length), after].concat()
}
