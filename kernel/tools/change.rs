//! What all writers do: check that the agent knows enough of the file, describe the change, and make it.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde_json::{Value, json};

use super::draft::{Draft, reserve};
use super::edit_file::locate::Leeway;
use super::edit_file::splice::{self, Refusal};
use super::encoding::{Encoding, SAMPLE};
use super::legacy::{self, Legacy};
use super::stamp::Seen;
use super::target::Target;
use super::{CANCELLED, Context, Outcome, Output, notebook, placeholder, stamp};
use crate::agent::clip;
use crate::os::files;
use crate::os::secrets::MARKER;

/// A change is worked out in memory.
pub const MAX_FILE: u64 = 64 << 20;
pub const MAX_DIFF: usize = 32 << 10;

/// A file that is being changed. All but the draft describes it as it was.
pub struct Original {
    pub target: Target,
    pub exists: bool,
    /// A missing or empty file has nothing to see.
    pub seen: Seen,
    pub encoding: Encoding,
    /// If it is in the encoding that the user has named.
    pub legacy: Option<Legacy>,
    pub draft: Draft,
    pub is_empty: bool,
    pub is_mostly_crlf: bool,
    /// In an encoding that we cannot name, only ASCII is sure to mean what it should.
    pub takes_only_ascii: bool,
    is_ascii: bool,
    secrets: Vec<Range<usize>>,
    markers: usize,
    /// Why the file can only be replaced as a whole. It then has no text.
    opaque: Option<String>,
}

impl Original {
    pub fn load(path: &str, context: &Context) -> Outcome<Self> {
        let target = Target::new(path, context);
        let exists = !target.path.metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        let (mut seen, mut content) = (Seen::Wholly, Ok(Default::default()));
        if exists {
            let file = target.open()?;
            let unreadable = |error| target.unreadable(&error);
            content = read(&file).map_err(unreadable)?;
            if !matches!(&content, Ok((Encoding::Bytes, text)) if text.is_empty()) {
                let stamp = context.stamps.get(&target.path).map(String::as_str);
                seen = Seen::new(stamp, &stamp::mark_of_file(&file).map_err(unreadable)?);
            }
        } else if path.ends_with('/') {
            return Err(format!(
                "{path} names a directory. Give a file's path; its directories are created with it."
            ));
        }
        let opaque = content.as_ref().err().cloned();
        let (encoding, mut text) = content.unwrap_or_default();
        let named = context.encoding.filter(|_| encoding.mark().is_empty() && str::from_utf8(&text).is_err());
        let legacy = named.map(|encoding| Legacy { encoding, bytes: std::mem::take(&mut text) });
        if let Some(legacy) = &legacy {
            text = legacy.text().map_err(|error| target.unreadable(&error))?.into();
        }
        let secrets = context.secrets.try_find(&text).map_err(|error| target.unreadable(&error))?;
        Ok(Self {
            target,
            exists,
            seen,
            encoding,
            legacy,
            is_empty: text.is_empty(),
            is_mostly_crlf: 2 * memmem::find_iter(&text, "\r\n").count()
                > memchr::memchr_iter(b'\n', &text).count(),
            takes_only_ascii: str::from_utf8(&text).is_err(),
            is_ascii: text.is_ascii() && encoding.mark().is_empty(),
            secrets,
            markers: memmem::find_iter(&text, MARKER).count(),
            draft: Draft::new(text),
            opaque,
        })
    }

    /// The text as the edits so far have left it.
    pub fn text(&self) -> &[u8] {
        self.draft.text()
    }

    /// Edits the draft, which fails only for lack of memory.
    pub fn edit(&mut self, edit: impl FnOnce(&mut Draft) -> io::Result<()>) -> Outcome<()> {
        edit(&mut self.draft).map_err(|error| self.edit_error(&error))
    }

    pub fn edit_error(&self, why: &dyn Display) -> String {
        format!("Cannot edit {}: {why}.", self.target.name)
    }

    /// Puts `new` in the places where `old` was found.
    pub fn splice(&mut self, places: Vec<Range<usize>>, leeway: Leeway, old: &str, new: &str) -> Outcome<()> {
        let splices = splice::plan(self.text(), places, leeway, old, new, self.takes_only_ascii);
        let splices = splices.map_err(|refusal| match refusal {
            Refusal::NotAscii => self.ascii_only_error(),
            Refusal::NoRoom(error) => self.edit_error(&error),
        })?;
        self.edit(|draft| draft.apply(splices))
    }

    /// For a change that takes some guessing. `why` is a sentence on what is not exact about it, or empty.
    pub fn require_current(&self, why: &str) -> Outcome<()> {
        let (name, why) =
            (&self.target.name, if why.is_empty() { String::new() } else { format!("{why}. ") });
        match self.seen {
            Seen::Never => {
                Err(format!("{why}{name} exists and has not been read. Read it first with read_file."))
            }
            Seen::Earlier => Err(format!(
                "{why}{name} has changed since it was read. Read it again, then redo the change."
            )),
            Seen::Partly { .. } | Seen::Wholly => Ok(()),
        }
    }

    pub fn require_wholly_seen(&self) -> Outcome<()> {
        let name = &self.target.name;
        let Seen::Partly { first_unseen } = self.seen else { return self.require_current("") };
        let way_out = if notebook::is_named(name) {
            "a notebook is never shown as it is stored".into()
        } else {
            format!(
                "or first read the rest, from offset={first_unseen}; or remove the file, if none of it is wanted"
            )
        };
        Err(format!(
            "{name} was not changed: you have not seen the whole file, and overwriting it would lose the rest. \
             Change a part with edit_file; {way_out}."
        ))
    }

    pub fn require_text(&self) -> Outcome<()> {
        self.opaque.as_ref().map_or(Ok(()), |why| Err(self.edit_error(why)))
    }

    /// `new` is to take the place of `old`.
    pub fn refuse_placeholder(&self, old: &[u8], new: &str) -> Outcome<()> {
        let Some(line) = placeholder::find(old, new) else { return Ok(()) };
        Err(format!(
            "{} was not changed: `{line}` looks like a placeholder, and the lines that it stands for would be lost. \
             Write them out, or change only the lines that differ with edit_file.",
            self.target.name
        ))
    }

    pub fn refuse_cut_secret(&self, places: &[Range<usize>], context: &Context) -> Outcome<()> {
        let secrets = self.secrets_now(context)?;
        let is_inside_secret = |at: usize| {
            let next = secrets.partition_point(|secret| secret.end <= at);
            secrets.get(next).is_some_and(|secret| secret.start < at)
        };
        if places.iter().any(|place| is_inside_secret(place.start) || is_inside_secret(place.end)) {
            let name = &self.target.name;
            return Err(format!(
                "The old text matches part of a masked secret in {name}. Choose text outside it."
            ));
        }
        Ok(())
    }

    /// To follow the summary of an edit.
    pub fn note_of_change(&self) -> &'static str {
        match self.seen {
            Seen::Earlier => " Note: other lines of it have changed since it was read.",
            _ => "",
        }
    }

    pub fn missing_error(&self) -> String {
        self.target.unreadable(&ErrorKind::NotFound.into())
    }

    pub fn ascii_only_error(&self) -> String {
        format!(
            "{} is not UTF-8 and its encoding is unknown, so new text must be ASCII. \
             Use escapes, or convert the file first with iconv. {}",
            self.target.name,
            legacy::ADVICE
        )
    }

    /// To follow word that `old` was not found.
    pub fn note_of_encoding(&self, old: &str) -> String {
        if self.takes_only_ascii && !old.is_ascii() {
            format!("\n{} is not UTF-8. {}", self.target.name, legacy::ADVICE)
        } else {
            String::new()
        }
    }

    /// What `legacy` is once the edits so far are made.
    pub fn edited_legacy(&self) -> Outcome<Option<Legacy>> {
        let edited = self.legacy.as_ref().map(|legacy| legacy.edited(&self.draft));
        edited.transpose().map_err(|error| self.edit_error(&error))
    }

    /// `summary` is what the model is told once the change is made.
    pub fn into_change(mut self, mut summary: String, context: &Context) -> Outcome<Change> {
        let has_more_markers = memmem::find_iter(self.text(), MARKER).count() > self.markers;
        if has_more_markers && (context.secrets.has_masked() || self.has_secret()) {
            return Err(self.marker_error());
        }
        self.legacy = self.edited_legacy()?;
        // Nothing in such a file says which of the two it should be, and JSON or Python must stay UTF-8.
        let becomes_utf8 = self.is_ascii && self.legacy.is_none() && !self.text().is_ascii();
        if let Some(named) = context.encoding.filter(|_| becomes_utf8) {
            summary += &format!(" It is UTF-8. If it has to be {}, convert it with iconv.", named.name());
        }
        Ok(Change { secrets: self.secrets_now(context)?, original: self, summary })
    }

    fn secrets_now(&self, context: &Context) -> Outcome<Vec<Range<usize>>> {
        context.secrets.try_find(self.text()).map_err(|error| self.edit_error(&error))
    }

    pub fn has_secret(&self) -> bool {
        !self.secrets.is_empty()
    }

    pub fn marker_error(&self) -> String {
        format!(
            "{} was not changed: {MARKER} stands for a secret and is not its value. \
             Use edit_file on the text around it, and leave the masked part out.",
            self.target.name
        )
    }
}

/// The file's encoding and text, or why it has none.
fn read(file: &File) -> io::Result<Result<(Encoding, Vec<u8>), String>> {
    let size = file.metadata()?.len();
    if size > MAX_FILE {
        return Ok(Err(format!("it is over the limit of {} MiB", MAX_FILE >> 20)));
    }
    let mut bytes = Vec::with_capacity(SAMPLE.min(size as usize + 1));
    file.take(SAMPLE as u64).read_to_end(&mut bytes)?;
    // A binary file can be deleted however little memory there is.
    if Encoding::detect(&bytes).is_ok() {
        let rest = (size as usize + 1).saturating_sub(bytes.len());
        reserve(&mut bytes, rest)?;
        file.take(MAX_FILE).read_to_end(&mut bytes)?;
    }
    Ok(match Encoding::detect(&bytes) {
        Err(kind) => Err(format!("it is a binary file ({kind})")),
        Ok(encoding) => {
            encoding.decode(bytes)?.map(|text| (encoding, text)).ok_or("it is not valid UTF-16".into())
        }
    })
}

pub struct Change {
    original: Original,
    /// Where they are in the new text.
    secrets: Vec<Range<usize>>,
    pub summary: String,
}

impl Change {
    /// The diff is cut after `limit` bytes.
    pub fn details(&self, context: &Context, limit: usize) -> Value {
        let Original { target, exists, draft, secrets, .. } = &self.original;
        let diff = draft.diff(&context.secrets, [secrets, &self.secrets], limit);
        let text = match clip(&diff.text, limit) {
            start if diff.is_partial() => {
                format!("{}\n[The rest of the diff is left out.]\n", start.trim_end_matches('\n'))
            }
            whole => whole.into(),
        };
        json!({ "path": target.name, "diff": text, "added": diff.added, "removed": diff.removed, "created": !exists })
    }

    pub fn apply(self, context: &Context) -> Outcome {
        if context.cancel.is_cancelled() {
            return Err(CANCELLED.into());
        }
        files::replace(self.path(), &|file| self.write_to(file), None)
            .map_err(|error| self.write_error(&error))?;
        let stamps = Vec::from_iter(self.stamp());
        Ok(Output {
            details: Some(self.details(context, MAX_DIFF)),
            text: self.summary,
            stamps,
            ..Output::default()
        })
    }

    pub fn path(&self) -> &Path {
        &self.original.target.path
    }

    /// The new text, in the named encoding if the file has that.
    fn content(&self) -> &[u8] {
        self.original.legacy.as_ref().map_or(self.original.text(), |legacy| &legacy.bytes)
    }

    pub fn write_to(&self, file: &mut File) -> io::Result<()> {
        self.original.encoding.encode(self.content(), &mut |piece| file.write_all(piece))
    }

    pub fn write_error(&self, error: &io::Error) -> String {
        format!("Cannot write {}: {error}.", self.original.target.name)
    }

    /// For once it is written. An edit shows the agent nothing that it had not seen.
    pub fn stamp(&self) -> Option<(PathBuf, String)> {
        let of_file = || stamp::mark_of_file(&File::open(self.path()).ok()?).ok();
        let mark = stamp::mark_of_text(self.content(), self.original.encoding).or_else(of_file)?;
        match self.original.seen {
            Seen::Wholly => Some((self.path().into(), mark)),
            // The lines have new numbers.
            Seen::Partly { .. } => Some((self.path().into(), stamp::with_lines(None, &mark, &[]))),
            Seen::Never | Seen::Earlier => None,
        }
    }
}
