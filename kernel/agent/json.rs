//! Reading JSON that someone else wrote. A value takes up to a hundred times its text in memory, so
//! the text is measured before it is parsed.

use std::fmt;

use serde_json::Value;

/// Leaves room for the levels that a log entry puts around a value.
pub const MAX_DEPTH: usize = 100;
/// What a value takes in a list, which grows by doubling.
const VALUE_BYTES: usize = 2 * size_of::<Value>();
/// What it takes beyond that as the field of a small object, which is the most.
const FIELD_BYTES: usize = 320;

#[derive(Debug)]
pub enum Error {
    Syntax(serde_json::Error),
    TooDeep,
    /// Holds the limit.
    TooManyValues(usize),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax(error) => error.fmt(f),
            Self::TooDeep => write!(f, "over the limit of {MAX_DEPTH} levels of nesting"),
            Self::TooManyValues(limit) => write!(f, "over the limit of {limit} JSON values"),
        }
    }
}

pub fn parse(text: &[u8], max_values: usize) -> Result<Value, Error> {
    let mut brackets = Brackets::default();
    brackets.follow(text);
    brackets.check(max_values)?;
    serde_json::from_slice(text).map_err(Error::Syntax)
}

/// About the most memory that the value of `text` takes, once parsed.
pub fn parsed_size(text: &[u8]) -> usize {
    let mut brackets = Brackets::default();
    brackets.follow(text);
    text.len() + brackets.value_bytes()
}

/// About how much memory a copy of `value` takes, in itself or as text.
pub fn size(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => literal_size(text),
            Value::Array(items) => items.iter().map(size).sum(),
            Value::Object(fields) => {
                fields.iter().map(|(key, field)| size_of::<Value>() + key.len() + size(field)).sum()
            }
            _ => 0,
        }
}

/// About how long `text` is in JSON, where an escape takes up to six bytes.
pub fn literal_size(text: &str) -> usize {
    text.len() + 5 * text.bytes().filter(u8::is_ascii_control).count()
}

/// The shape of JSON text, as far as it has come.
#[derive(Default)]
pub struct Brackets {
    depth: usize,
    deepest: usize,
    /// One for each item of a list or object, and for each that is empty.
    values: usize,
    fields: usize,
    in_string: bool,
    after_backslash: bool,
}

impl Brackets {
    /// Takes the next piece, split anywhere.
    pub fn follow(&mut self, mut piece: &[u8]) {
        while let Some(&byte) = piece.split_off_first() {
            match byte {
                _ if self.after_backslash => self.after_backslash = false,
                b'"' => self.in_string = !self.in_string,
                b'\\' if self.in_string => self.after_backslash = true,
                _ if self.in_string => {
                    piece = &piece[memchr::memchr2(b'"', b'\\', piece).unwrap_or(piece.len())..]
                }
                b'[' | b'{' => {
                    self.values += 1;
                    self.depth += 1;
                    self.deepest = self.deepest.max(self.depth);
                }
                b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                b',' => self.values += 1,
                b':' => self.fields += 1,
                _ => {}
            }
        }
    }

    /// About the most memory that the values take once parsed, beyond their text.
    pub fn value_bytes(&self) -> usize {
        self.values * VALUE_BYTES + self.fields * FIELD_BYTES
    }

    /// Whether there was a bracket, and none is open.
    pub fn are_closed(&self) -> bool {
        self.deepest > 0 && self.depth == 0
    }

    pub fn check(&self, max_values: usize) -> Result<(), Error> {
        if self.deepest > MAX_DEPTH {
            Err(Error::TooDeep)
        } else if self.values > max_values {
            Err(Error::TooManyValues(max_values))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_limit_of_nesting_is_exact() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(parse(nested(MAX_DEPTH).as_bytes(), 999).is_ok());
        assert!(matches!(parse(nested(MAX_DEPTH + 1).as_bytes(), 999), Err(Error::TooDeep)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn strings_hide_their_brackets_however_they_are_split(
            strings in prop::collection::vec(r#"[\[\]{},"\\é]{0,6}"#, 1..6),
            size in 1..9usize,
        ) {
            let text = serde_json::to_vec(&strings).unwrap();
            let mut brackets = Brackets::default();
            for piece in text.chunks(size) {
                prop_assert!(!brackets.are_closed());
                brackets.follow(piece);
            }
            prop_assert!(brackets.are_closed());
            prop_assert!(brackets.check(strings.len()).is_ok() && brackets.check(strings.len() - 1).is_err());
        }
    }
}
