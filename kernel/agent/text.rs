//! Text that is escaped for JSON once, and then shared by every request that carries it.

use std::sync::Arc;

/// A string held as a JSON literal, quotes included.
///
/// Every request repeats the whole history. Holding it in wire form makes a request a list of
/// pointers, where escaping it anew would cost time and a second copy in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text(Arc<str>);

impl Text {
    pub fn new(text: &str) -> Self {
        Self(serde_json::to_string(text).expect("any string has a literal").into())
    }

    /// The literal, ready to be spliced into a JSON document.
    pub fn json(&self) -> &Arc<str> {
        &self.0
    }

    pub fn decode(&self) -> String {
        serde_json::from_str(&self.0).expect("`new` made this literal")
    }

    pub fn is_empty(&self) -> bool {
        &*self.0 == "\"\""
    }
}

impl Default for Text {
    fn default() -> Self {
        Self::new("")
    }
}

/// The longest start of `text` that fits in `limit` bytes and ends between characters.
pub fn clip(text: &str, limit: usize) -> &str {
    text.split_at(text.floor_char_boundary(limit)).0
}
