//! `list_dir`: the files under a folder, or those that fit a glob.

use std::fs::FileType;
use std::path::Path;

use super::target::{Target, shown};
use super::walk::{Options, Walk};
use super::{Args, Arguments, CANCELLED, Context, Outcome, Output};

/// A listing that nobody gave a depth for goes as deep as fits in this many bytes.
const OVERVIEW: usize = 8000;

pub fn run(args: &Args, context: &Context) -> Outcome {
    let target = Target::new(args.optional("path").unwrap_or("."), context);
    if target.metadata()?.is_dir() {
        target.path.read_dir().map_err(|error| target.unreadable(&error))?;
    }
    let options = Options {
        glob: args.pattern("glob")?.map(String::from),
        depth: args.count("depth")?,
        ignored: false,
        hidden: context.hidden.clone(),
        only_hidden: false,
        limit: context.room(),
    };
    let list = if options.glob.is_some() || options.depth.is_some() {
        List::new(&target, options, context)
    } else {
        List::overview(&target, options, context)
    };
    if context.cancel.is_cancelled() {
        return Err(CANCELLED.into());
    }
    Ok(Output { text: list.text, ..Output::default() })
}

struct List {
    text: String,
    is_complete: bool,
}

impl List {
    fn overview(target: &Target, options: Options, context: &Context) -> Self {
        let limit = options.limit.min(OVERVIEW);
        for depth in [None, Some(3), Some(2)] {
            let list = Self::new(target, Options { depth, limit, ..options.clone() }, context);
            if list.is_complete {
                return list;
            }
        }
        Self::new(target, Options { depth: Some(1), ..options }, context)
    }

    fn new(target: &Target, options: Options, context: &Context) -> Self {
        let walk = Walk::new(&target.path, &target.workspace, &options, &context.cancel);
        let mut entries = walk.collect(|| {
            |path: &Path, kind: FileType| {
                let entry = shown(path, &target.workspace) + if kind.is_dir() { "/" } else { "" };
                let weight = entry.len() + 1;
                Some((entry, weight))
            }
        });
        if walk.has_only_ignored() {
            return Self::new(target, Options { ignored: true, ..options.clone() }, context);
        }
        let is_complete = entries.iter().map(|entry| entry.len() + 1).sum::<usize>() <= options.limit;
        if !is_complete {
            entries.pop();
        }
        let mut text = if entries.is_empty() {
            format!("No files found in {}.", if target.name == "." { "the workspace" } else { &target.name })
        } else {
            entries.join("\n")
        };
        if !is_complete {
            text += &format!(
                "\n[Truncated at {} entries; there are more. Narrow path, glob or depth.]",
                entries.len()
            );
        } else if let Some(depth) = options.depth.filter(|_| entries.iter().any(|entry| entry.ends_with('/')))
        {
            text += &format!("\n[Listed to depth {depth}. For more, give a directory as path.]");
        }
        Self { text: text + &walk.left_out.note(is_complete), is_complete }
    }
}
