//! The core tools, a file each, and what they share.

mod apply_patch;
pub mod bash;
mod change;
pub mod diff;
mod draft;
mod edit_file;
mod encoding;
pub mod expression;
pub mod glob;
mod grep;
pub mod image;
pub mod legacy;
mod lines;
mod list_dir;
mod notebook;
mod placeholder;
mod read_file;
pub mod schema;
pub mod snapshot;
pub mod spelling;
mod spill;
mod stamp;
mod target;
pub mod walk;
mod write_file;

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::agent::clip;
use crate::os::cancel::Cancel;
use crate::os::files::Hold;
use crate::os::secrets::Secrets;
pub use spill::Spill;
use target::Target;

/// The tools, as `moonlet.tool` takes them. Every request carries these, so each word has to earn its place.
pub const DECLARATIONS: &str = include_str!("declarations.json");

/// What one call may use. The tools keep no state of their own.
pub struct Context {
    pub workspace: PathBuf,
    /// By path: what the agent has seen of the files that this call names.
    pub stamps: HashMap<PathBuf, String>,
    /// Absolute globs, in the style of `.gitignore`, that `grep` and `list_dir` leave out.
    pub hidden: Vec<String>,
    /// That of files which are not UTF-8, if the user has named one.
    pub encoding: Option<&'static encoding_rs::Encoding>,
    /// The most bytes of text that a result may have.
    pub output_limit: usize,
    pub cancel: Cancel,
    pub spill: Spill,
    pub secrets: Secrets,
    /// Gets a command's new output while it runs.
    pub progress: Box<dyn Fn(String) + Send + Sync>,
}

impl Context {
    /// The most bytes that a result may have before its notes.
    fn room(&self) -> usize {
        self.output_limit.saturating_sub(NOTE_ROOM)
    }
}

#[derive(Debug, Default)]
pub struct Output {
    pub text: String,
    pub is_error: bool,
    /// A file for the runtime to attach.
    pub picture: Option<PathBuf>,
    /// For the screen, not the model.
    pub details: Option<Value>,
    /// What the agent has now seen of the files that it read or wrote.
    pub stamps: Vec<(PathBuf, String)>,
}

type Args = Map<String, Value>;

/// The error is a message for the model.
type Outcome<T = Output> = Result<T, String>;

const CANCELLED: &str = "Cancelled.";
/// Of the output limit, this much is kept free for the notes that end a result.
const NOTE_ROOM: usize = 300;
/// Compiled, a pattern takes hundreds of times its length.
const MAX_PATTERN: usize = 16 << 10;

/// Runs one of the file tools, blocking. `bash` comes in two halves: see its module.
pub fn run(name: &str, args: &Args, context: &Context) -> Output {
    let outcome = match name {
        "read_file" => read_file::run(args, context),
        "write_file" | "edit_file" | "apply_patch" => write(name, args, context),
        "grep" => grep::run(args, context),
        "list_dir" => list_dir::run(args, context),
        _ => Err(format!("There is no file tool named {name}.")),
    };
    let mut output = outcome.unwrap_or_else(|text| Output { text, is_error: true, ..Output::default() });
    output.text.truncate(clip(&output.text, context.output_limit).len());
    output
}

/// Runs a writer, with its files held from their reading to their replacement.
fn write(name: &str, args: &Args, context: &Context) -> Outcome {
    let named = match name {
        "apply_patch" => args.list("paths").iter().filter_map(Value::as_str).collect(),
        _ => vec![args.required("path")?],
    };
    let targets = Vec::from_iter(named.iter().map(|path| Target::new(path, context)));
    let paths = Vec::from_iter(targets.iter().map(|target| target.path.as_path()));
    if paths.iter().any(|path| path.parent().is_some_and(|folder| !folder.exists())) {
        // A hold makes the folders, after which a mistyped one could no longer be pointed out.
        preview(name, args, context)?;
    }
    let _hold = Hold::take(&paths, false, &|| context.cancel.is_cancelled())
        .map_err(|error| format!("Nothing was changed: {error}."))?;
    match name {
        "write_file" => write_file::plan(args, context)?.apply(context),
        "edit_file" => edit_file::plan(args, context)?.apply(context),
        _ => apply_patch::plan(args, context)?.apply(context),
    }
}

/// The details that a writer would give, or why it would fail, with nothing written. `None` for any other tool.
pub fn preview(name: &str, args: &Args, context: &Context) -> Outcome<Option<Value>> {
    // Who is asked to approve a change must be able to see all of it.
    let limit = if crate::os::memory::is_capped() { 8 * change::MAX_DIFF } else { usize::MAX };
    Ok(match name {
        "write_file" => Some(write_file::plan(args, context)?.details(context, limit)),
        "edit_file" => Some(edit_file::plan(args, context)?.details(context, limit)),
        "apply_patch" => Some(apply_patch::plan(args, context)?.details(context, limit)),
        _ => None,
    })
}

/// Reading arguments that have passed the schema.
trait Arguments {
    fn required(&self, name: &str) -> Outcome<&str>;
    /// Models that must fill in every field send an empty string for none.
    fn optional(&self, name: &str) -> Option<&str>;
    /// Likewise, zero counts as none.
    fn count(&self, name: &str) -> Outcome<Option<usize>>;
    fn flag(&self, name: &str) -> bool;
    fn list(&self, name: &str) -> &[Value];
    /// An optional glob or regular expression.
    fn pattern(&self, name: &str) -> Outcome<Option<&str>>;
}

impl Arguments for Args {
    fn required(&self, name: &str) -> Outcome<&str> {
        self.get(name).and_then(Value::as_str).ok_or_else(|| format!("{name} must be a string."))
    }

    fn optional(&self, name: &str) -> Option<&str> {
        self.get(name).and_then(Value::as_str).filter(|text| !text.is_empty())
    }

    fn count(&self, name: &str) -> Outcome<Option<usize>> {
        match self.get(name).and_then(Value::as_f64) {
            Some(number) if number < 0.0 => Err(format!("{name} cannot be negative.")),
            number => Ok(number.map(|number| number as usize).filter(|&count| count > 0)),
        }
    }

    fn flag(&self, name: &str) -> bool {
        self.get(name).and_then(Value::as_bool).unwrap_or(false)
    }

    fn list(&self, name: &str) -> &[Value] {
        self.get(name).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    fn pattern(&self, name: &str) -> Outcome<Option<&str>> {
        match self.optional(name) {
            Some(pattern) if pattern.len() > MAX_PATTERN => {
                Err(format!("{name} is over the limit of {} KiB.", MAX_PATTERN >> 10))
            }
            pattern => Ok(pattern),
        }
    }
}

/// "1 line", "2 lines".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod fuzz;
#[cfg(test)]
mod tests;
