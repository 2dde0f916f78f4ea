//! `apply_patch`: several files added, changed, moved and deleted, all together or not at all.
//!
//! `runtime/patch.lua` reads the patch. The arguments here are its `sections` and their `paths`, or its `problem`.

mod hunks;

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::change::{Change, Original};
use super::draft::reserve;
use super::encoding::Encoding;
use super::stamp::Seen;
use super::target::Target;
use super::{Args, Arguments, CANCELLED, Context, Outcome, Output, write_file};
use crate::os::files::Batch;
use crate::os::paths;
use hunks::Hunk;

pub fn plan(args: &Args, context: &Context) -> Outcome<Patch> {
    let planned = || {
        if let Some(problem) = args.optional("problem") {
            return Err(problem.into());
        }
        let mut stage = Stage { files: Vec::new(), context };
        for section in args.list("sections") {
            stage.take(section)?;
        }
        stage.into_patch()
    };
    planned().map_err(|why: String| {
        format!("{}\nThe patch was not applied, and no file has changed.", why.trim_end())
    })
}

/// The files as the sections so far have left them, in memory.
struct Stage<'a> {
    files: Vec<Staged>,
    context: &'a Context,
}

struct Staged {
    original: Original,
    /// Whether there is to be such a file.
    is_present: bool,
    /// The place, among the stage's files, of the one that was moved here.
    moved_from: Option<usize>,
    /// Where its hunks went, so that the model need not look.
    hunk_lines: Vec<usize>,
}

impl Stage<'_> {
    fn take(&mut self, section: &Value) -> Outcome<()> {
        let section = section.as_object().ok_or("A section must be an object.")?;
        let (action, path) = (section.required("action")?, section.required("path")?);
        let index = self.find(path)?;
        let Staged { original, is_present, hunk_lines, .. } = &mut self.files[index];
        if !*is_present && action != "add" {
            return Err(original.missing_error());
        }
        match action {
            "add" => {
                write_file::overwrite(original, section.required("content")?)?;
                *is_present = true;
            }
            "delete" => {
                *is_present = false;
                self.refuse_link(path)?;
            }
            _ => {
                let hunks: Vec<_> = section.list("hunks").iter().map(Hunk::read).collect::<Outcome<_>>()?;
                original.require_text()?;
                hunk_lines.extend(hunks::apply(original, &hunks, self.context)?);
                if let Some(destination) = section.optional("move_to") {
                    self.refuse_link(path)?;
                    self.move_to(index, destination)?;
                }
            }
        }
        Ok(())
    }

    fn move_to(&mut self, from: usize, destination: &str) -> Outcome<()> {
        let to = self.find(destination)?;
        if to == from {
            return Ok(());
        } else if self.files[to].is_present {
            return Err(format!(
                "{destination} exists already. To replace it, delete it earlier in the patch."
            ));
        }
        let source = &mut self.files[from];
        let (mut text, origin) = (Vec::new(), source.moved_from.take().unwrap_or(from));
        source.original.edit(|draft| {
            reserve(&mut text, draft.text().len())?;
            text.extend_from_slice(draft.text());
            Ok(())
        })?;
        source.is_present = false;
        let legacy = source.original.edited_legacy()?;
        let destination = &mut self.files[to];
        destination.original.legacy = legacy;
        (destination.is_present, destination.moved_from) = (true, Some(origin));
        destination.original.edit(|draft| draft.replace_whole(text))
    }

    fn find(&mut self, path: &str) -> Outcome<usize> {
        let real = Target::new(path, self.context).path;
        if let Some(known) = self.files.iter().position(|file| file.original.target.path == real) {
            return Ok(known);
        }
        let original = Original::load(path, self.context)?;
        self.files.push(Staged {
            is_present: original.exists,
            original,
            moved_from: None,
            hunk_lines: Vec::new(),
        });
        Ok(self.files.len() - 1)
    }

    /// The gate has judged the file that a link leads to, and that is not the one to remove.
    fn refuse_link(&self, path: &str) -> Outcome<()> {
        let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
        if paths::resolve(&self.context.workspace, &format!("{folder}/")).join(name).is_symlink() {
            return Err(format!("{path} is a link. Remove or move it with bash."));
        }
        Ok(())
    }

    fn into_patch(mut self) -> Outcome<Patch> {
        let origins: Vec<_> =
            self.files.iter().map(|file| file.moved_from.map(|at| self.origin(at))).collect();
        let mut patch = Patch { writes: Vec::new(), removals: Vec::new() };
        for (Staged { mut original, is_present, hunk_lines, .. }, origin) in self.files.drain(..).zip(origins)
        {
            let name = original.target.name.clone();
            if !is_present {
                if original.exists {
                    original.edit(|draft| draft.replace_whole(Vec::new()))?;
                    patch.removals.push(original.into_change(format!("Deleted {name}."), self.context)?);
                }
                continue;
            }
            let summary = match &origin {
                Some(origin) => format!("Moved {} to {name}.", origin.name),
                None if !original.exists => format!("Created {name}."),
                None if original.draft.is_unchanged() => continue,
                None if hunk_lines.is_empty() => format!("Replaced {name}."),
                None => format!("Updated {name} at {}.{}", listed(&hunk_lines), original.note_of_change()),
            };
            if let Some(origin) = &origin {
                (original.encoding, original.seen) = (origin.encoding, origin.seen);
            }
            let mode = origin.and_then(|origin| origin.mode);
            patch.writes.push((original.into_change(summary, self.context)?, mode));
        }
        if patch.writes.is_empty() && patch.removals.is_empty() {
            return Err("The files already read as the patch would make them.".into());
        }
        Ok(patch)
    }

    fn origin(&self, index: usize) -> Origin {
        let Original { target, encoding, seen, .. } = &self.files[index].original;
        let mode = target.metadata().ok().map(|about| about.permissions().mode() & 0o7777);
        Origin { name: target.name.clone(), encoding: *encoding, seen: *seen, mode }
    }
}

fn listed(lines: &[usize]) -> String {
    let numbers = Vec::from_iter(lines.iter().map(usize::to_string)).join(", ");
    format!("line{} {numbers}", if lines.len() > 1 { "s" } else { "" })
}

/// What a moved file takes with it.
struct Origin {
    name: String,
    encoding: Encoding,
    seen: Seen,
    mode: Option<u32>,
}

pub struct Patch {
    /// Each with the mode that it gets if it is new.
    writes: Vec<(Change, Option<u32>)>,
    removals: Vec<Change>,
}

impl Patch {
    fn changes(&self) -> impl Iterator<Item = &Change> {
        self.writes.iter().map(|(change, _)| change).chain(&self.removals)
    }

    /// Those of one writer's call, for all the files together, and under `files` for each.
    pub fn details(&self, context: &Context, limit: usize) -> Value {
        let files: Vec<Value> = self.changes().map(|change| change.details(context, limit)).collect();
        let sum = |key: &str| files.iter().filter_map(|file| file[key].as_u64()).sum::<u64>();
        let text = |file: &Value, key: &str| file[key].as_str().unwrap_or_default().to_owned();
        let diff: String = files.iter().map(|file| text(file, "path") + "\n" + &text(file, "diff")).collect();
        json!({ "diff": diff, "added": sum("added"), "removed": sum("removed"), "files": files })
    }

    pub fn apply(self, context: &Context) -> Outcome {
        if context.cancel.is_cancelled() {
            return Err(CANCELLED.into());
        }
        let mut batch = Batch::default();
        let mut stamps = Vec::new();
        let mut write_all = || {
            for (change, mode) in &self.writes {
                let written = batch.write(change.path(), &|file| change.write_to(file), *mode);
                written.map_err(|error| change.write_error(&error))?;
                stamps.extend(change.stamp());
            }
            let remove =
                |change: &Change| batch.remove(change.path()).map_err(|error| change.write_error(&error));
            self.removals.iter().try_for_each(remove)
        };
        if let Err(why) = write_all() {
            return Err(match batch.roll_back() {
                Ok(()) => format!("{why}\nThe patch was taken back, and no file has changed."),
                Err(error) => {
                    format!("{why}\nThe patch is partly applied, and can't be taken back: {error}.")
                }
            });
        }
        batch.commit();
        let text = Vec::from_iter(self.changes().map(|change| change.summary.as_str())).join("\n");
        Ok(Output {
            text,
            details: Some(self.details(context, super::change::MAX_DIFF)),
            stamps,
            ..Output::default()
        })
    }
}
