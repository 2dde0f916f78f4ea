//! What both writers do: check that the agent has seen the file as it is, describe the change, and make it.

use std::fs::File;
use std::io::{ErrorKind, Read};

use memchr::memmem;
use serde_json::{Value, json};

use super::diff::Diff;
use super::encoding::Encoding;
use super::target::Target;
use super::{CANCELLED, Context, Outcome, Output, stamp};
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
    pub encoding: Encoding,
    pub text: Vec<u8>,
    /// Why the file can only be replaced as a whole. It then has no text.
    pub opaque: Option<String>,
}

impl Original {
    pub fn load(path: &str, context: &Context) -> Outcome<Self> {
        let target = Target::new(path, context);
        let exists = !target.path.metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        let mut original =
            Self { target, exists, encoding: Encoding::default(), text: Vec::new(), opaque: None };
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
        let name = &self.target.name;
        let unreadable = |error| self.target.unreadable(&error);
        let size = file.metadata().map_err(unreadable)?.len();
        let mut bytes = Vec::new();
        if size <= MAX_FILE {
            bytes.reserve_exact(size as usize + 1);
            (&file).take(MAX_FILE).read_to_end(&mut bytes).map_err(unreadable)?;
        }
        match &context.stamp {
            None if size == 0 && bytes.is_empty() => {}
            None => {
                return Err(format!("{name} exists and has not been read. Read it first with read_file."));
            }
            Some(seen) if *seen == stamp::of_file(&file).map_err(unreadable)? => {}
            Some(_) => {
                return Err(format!(
                    "{name} has changed since it was read. Read it again, then redo the change."
                ));
            }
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
                let mut text = Vec::new();
                encoding.decode(&bytes[encoding.mark().len()..], &mut text);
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
    summary: String,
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
        let Target { path, name, .. } = &self.original.target;
        let bytes = self.original.encoding.encode(&self.text);
        files::replace(path, &bytes, None).map_err(|error| format!("Cannot write {name}: {error}."))?;
        let stamp = stamp::of_bytes(&bytes).or_else(|| stamp::of_file(&File::open(path).ok()?).ok());
        // The file may be large, and the diff needs memory of its own.
        drop(bytes);
        Ok(Output { details: Some(self.details(context)), text: self.summary, stamp, ..Output::default() })
    }
}
