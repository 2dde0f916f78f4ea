//! What all writers do: check that the agent knows enough of the file, describe the change, and make it.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde_json::{Value, json};

use super::diff::Diff;
use super::encoding::Encoding;
use super::stamp::Seen;
use super::target::Target;
use super::{CANCELLED, Context, Outcome, Output, notebook, placeholder, stamp};
use crate::agent::clip;
use crate::os::files;
use crate::os::secrets::MARKER;

/// A change is worked out in memory.
pub const MAX_FILE: u64 = 64 << 20;
const MAX_DIFF: usize = 32 << 10;

/// A file as it is before the change.
pub struct Original {
    pub target: Target,
    pub exists: bool,
    /// A missing or empty file has nothing to see.
    pub seen: Seen,
    pub encoding: Encoding,
    pub text: Vec<u8>,
    /// Why the file can only be replaced as a whole. It then has no text.
    opaque: Option<String>,
}

impl Original {
    pub fn load(path: &str, context: &Context) -> Outcome<Self> {
        let target = Target::new(path, context);
        let exists = !target.path.metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        let mut original = Self {
            target,
            exists,
            seen: Seen::Wholly,
            encoding: Encoding::default(),
            text: Vec::new(),
            opaque: None,
        };
        if exists {
            original.read(context)?;
        } else if path.ends_with('/') {
            return Err(format!(
                "{path} names a directory. Give a file's path; its directories are created with it."
            ));
        }
        Ok(original)
    }

    fn read(&mut self, context: &Context) -> Outcome<()> {
        let file = self.target.open()?;
        let unreadable = |error| self.target.unreadable(&error);
        let size = file.metadata().map_err(unreadable)?.len();
        let mut bytes = Vec::new();
        if size <= MAX_FILE {
            bytes.reserve_exact(size as usize + 1);
            (&file).take(MAX_FILE).read_to_end(&mut bytes).map_err(unreadable)?;
        }
        if size > 0 || !bytes.is_empty() {
            let stamp = context.stamps.get(&self.target.path).map(String::as_str);
            self.seen = Seen::new(stamp, &stamp::mark_of_file(&file).map_err(unreadable)?);
        }
        match Encoding::detect(&bytes) {
            _ if size > MAX_FILE => {
                self.opaque = Some(format!("it is over the limit of {} MiB", MAX_FILE >> 20))
            }
            Err(kind) => self.opaque = Some(format!("it is a binary file ({kind})")),
            Ok(encoding) if encoding.is_plain() => {
                bytes.drain(..encoding.mark().len());
                self.encoding = encoding;
                self.text = bytes;
            }
            Ok(encoding) => {
                let text = encoding.decoder().decode(&bytes[encoding.mark().len()..]).into_owned();
                // Only then does writing the text back change no byte but those of the edit.
                if encoding.encode(&text) == bytes {
                    self.encoding = encoding;
                    self.text = text;
                } else {
                    self.opaque = Some("it is not valid UTF-16".into());
                }
            }
        }
        Ok(())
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
        self.opaque.as_ref().map_or(Ok(()), |why| Err(format!("Cannot edit {}: {why}.", self.target.name)))
    }

    /// `new` is to take the place of `old`.
    pub fn refuse_placeholder(&self, old: &str, new: &str) -> Outcome<()> {
        let Some(line) = placeholder::find(old, new) else { return Ok(()) };
        Err(format!(
            "{} was not changed: `{line}` looks like a placeholder, and the lines that it stands for would be lost. \
             Write them out, or change only the lines that differ with edit_file.",
            self.target.name
        ))
    }

    pub fn refuse_cut_secret(&self, text: &[u8], places: &[Range<usize>], context: &Context) -> Outcome<()> {
        let secrets = context.secrets.find(text);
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

    pub fn is_mostly_crlf(&self) -> bool {
        2 * memmem::find_iter(&self.text, "\r\n").count() > memchr::memchr_iter(b'\n', &self.text).count()
    }

    /// In an encoding that we cannot name, only ASCII is sure to mean what it should.
    pub fn takes_only_ascii(&self) -> bool {
        str::from_utf8(&self.text).is_err()
    }

    pub fn ascii_only_error(&self) -> String {
        format!(
            "{} is not UTF-8 and its encoding is unknown, so new text must be ASCII. \
             Use escapes, or convert the file first with iconv.",
            self.target.name
        )
    }

    /// `summary` is what the model is told once the change is made.
    pub fn change_to(self, text: Vec<u8>, summary: String, context: &Context) -> Outcome<Change> {
        let markers = |text: &[u8]| memmem::find_iter(text, MARKER).count();
        if markers(&text) > markers(&self.text) && (context.secrets.has_masked() || self.has_secret(context))
        {
            return Err(self.marker_error());
        }
        Ok(Change { original: self, text, summary })
    }

    pub fn has_secret(&self, context: &Context) -> bool {
        !context.secrets.find(&self.text).is_empty()
    }

    pub fn marker_error(&self) -> String {
        format!(
            "{} was not changed: {MARKER} stands for a secret and is not its value. \
             Use edit_file on the text around it, and leave the masked part out.",
            self.target.name
        )
    }
}

pub struct Change {
    original: Original,
    text: Vec<u8>,
    pub summary: String,
}

impl Change {
    pub fn details(&self, context: &Context) -> Value {
        let (old, new) = (String::from_utf8_lossy(&self.original.text), String::from_utf8_lossy(&self.text));
        let Diff { mut text, added, removed } =
            Diff::new(&context.secrets.mask(&old), &context.secrets.mask(&new));
        if text.len() > MAX_DIFF {
            text = format!(
                "{}\n[The rest of the diff is left out.]\n",
                clip(&text, MAX_DIFF).trim_end_matches('\n')
            );
        }
        let Original { target, exists, .. } = &self.original;
        json!({ "path": target.name, "diff": text, "added": added, "removed": removed, "created": !exists })
    }

    pub fn apply(self, context: &Context) -> Outcome {
        if context.cancel.is_cancelled() {
            return Err(CANCELLED.into());
        }
        let bytes = self.bytes();
        files::replace(self.path(), &bytes, None).map_err(|error| self.write_error(&error))?;
        let stamps = Vec::from_iter(self.stamp(&bytes));
        // The file may be large, and the diff needs memory of its own.
        drop(bytes);
        Ok(Output { details: Some(self.details(context)), text: self.summary, stamps, ..Output::default() })
    }

    pub fn path(&self) -> &Path {
        &self.original.target.path
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.original.encoding.encode(&self.text)
    }

    pub fn write_error(&self, error: &io::Error) -> String {
        format!("Cannot write {}: {error}.", self.original.target.name)
    }

    /// For once `bytes` are written. An edit shows the agent nothing that it had not seen.
    pub fn stamp(&self, bytes: &[u8]) -> Option<(PathBuf, String)> {
        let of_file = || stamp::mark_of_file(&File::open(self.path()).ok()?).ok();
        let mark = stamp::mark_of_bytes(bytes).or_else(of_file)?;
        match self.original.seen {
            Seen::Wholly => Some((self.path().into(), mark)),
            // The lines have new numbers.
            Seen::Partly { .. } => Some((self.path().into(), stamp::with_lines(None, &mark, &[]))),
            Seen::Never | Seen::Earlier => None,
        }
    }
}
