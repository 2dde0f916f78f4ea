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
        let mut literal = String::with_capacity(text.len() + text.len() / 16 + 2);
        write_literal(&mut literal, text);
        Self(literal.into())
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

/// Appends `text` as a JSON literal, just as serde_json would write it, which is several times slower in a small binary.
pub fn write_literal(out: &mut String, mut text: &str) {
    out.push('"');
    while let Some(at) = text.as_bytes().iter().position(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
        let (plain, rest) = text.split_at(at);
        let special;
        (special, text) = rest.split_at(1);
        out.push_str(plain);
        match special {
            "\n" => out.push_str("\\n"),
            "\r" => out.push_str("\\r"),
            "\t" => out.push_str("\\t"),
            "\u{8}" => out.push_str("\\b"),
            "\u{c}" => out.push_str("\\f"),
            "\"" | "\\" => out.extend(["\\", special]),
            _ => out.push_str(&format!("\\u{:04x}", special.as_bytes()[0])),
        }
    }
    out.extend([text, "\""]);
}

/// The longest start of `text` that fits in `limit` bytes and ends between characters.
pub fn clip(text: &str, limit: usize) -> &str {
    text.split_at(text.floor_char_boundary(limit)).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_is_written_as_serde_json_writes_it() {
        let text: String = ('\0'..'\u{200}').flat_map(|char| [char, char, 'é']).collect();
        assert_eq!(**Text::new(&text).json(), serde_json::to_string(&text).unwrap());
    }
}
