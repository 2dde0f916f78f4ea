//! Writes a request's JSON as pieces, pointing at large text instead of copying it.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::agent::{Call, Image, Text};

/// Below this, a copy is cheaper than a piece of its own.
const SHARED_BYTES: usize = 256;

/// Servers refuse empty content.
const EMPTY: &str = r#""(empty)""#;

pub const IMAGE_NOTE: &str = "[A picture was left out: this model does not accept it.]";

#[derive(Default)]
pub struct Body {
    pieces: Vec<Arc<[u8]>>,
    pending: Vec<u8>,
}

impl Body {
    /// Opens the request's object with `fields` and `extra`, ready for more fields.
    pub fn open(mut fields: Value, extra: &Map<String, Value>) -> Self {
        merge(&mut fields, extra);
        let mut pending = fields.to_string().into_bytes();
        pending.pop();
        Self { pieces: Vec::new(), pending }
    }

    pub fn raw(&mut self, json: &str) -> &mut Self {
        self.pending.extend_from_slice(json.as_bytes());
        self
    }

    /// Starts an element of a list, with a comma unless it is the first.
    pub fn item(&mut self, json: &str) -> &mut Self {
        if !self.pending.ends_with(b"[") {
            self.pending.push(b',');
        }
        self.raw(json)
    }

    pub fn string(&mut self, text: &str) -> &mut Self {
        serde_json::to_writer(&mut self.pending, text).expect("any string has a literal");
        self
    }

    pub fn value(&mut self, value: &Value) -> &mut Self {
        serde_json::to_writer(&mut self.pending, value).expect("a value is valid JSON");
        self
    }

    pub fn quoted_arguments(&mut self, call: &Call) -> &mut Self {
        self.text(call.quoted_args.get_or_init(|| Text::new(&arguments(&call.args))))
    }

    /// Adds those of `keys` that `object` has to the object being written.
    pub fn fields(&mut self, object: &Value, keys: &[&str]) -> &mut Self {
        for key in keys.iter().filter(|key| !object[key].is_null()) {
            self.raw(",").string(key).raw(":").value(&object[key]);
        }
        self
    }

    pub fn text(&mut self, text: &Text) -> &mut Self {
        if text.json().len() < SHARED_BYTES {
            return self.raw(text.json());
        }
        self.share(text.json().clone())
    }

    /// Text where there must be some.
    pub fn content(&mut self, text: &Text) -> &mut Self {
        if is_blank(text) { self.raw(EMPTY) } else { self.text(text) }
    }

    /// A list of one text block, up to whose end the server is to cache the request.
    pub fn cached_text(&mut self, text: &Text, marker: &Value) -> &mut Self {
        self.raw(r#"[{"type":"text","text":"#)
            .content(text)
            .raw(r#","cache_control":"#)
            .value(marker)
            .raw("}]")
    }

    /// The one place where large text is copied: the URL starts inside the literal's quotes.
    pub fn data_url(&mut self, image: &Image) -> &mut Self {
        self.string(&format!("data:{};base64,", image.media_type)).pending.pop();
        self.share(image.data.json().strip_prefix('"').unwrap_or_default().into())
    }

    fn share(&mut self, piece: Arc<str>) -> &mut Self {
        self.pieces.extend([self.pending.as_slice().into(), piece.into()]);
        self.pending.clear();
        self
    }

    pub fn into_pieces(mut self) -> Vec<Arc<[u8]>> {
        self.pieces.push(self.pending.into());
        self.pieces
    }
}

pub fn arguments(args: &Map<String, Value>) -> String {
    serde_json::to_string(args).expect("a map with string keys is valid JSON")
}

/// Whether the text is only white space, judged without decoding it.
pub fn is_blank(text: &Text) -> bool {
    let mut chars = text.json().chars();
    while let Some(char) = chars.next() {
        let blank = match char {
            '\\' => matches!(chars.next(), Some('n' | 'r' | 't' | 'f')),
            char => char == '"' || char.is_whitespace(),
        };
        if !blank {
            return false;
        }
    }
    true
}

fn merge(target: &mut Value, extra: &Map<String, Value>) {
    let Some(target) = target.as_object_mut() else { return };
    for (key, value) in extra {
        match (target.get_mut(key), value) {
            (_, Value::Null) => drop(target.shift_remove(key)),
            (Some(inner @ Value::Object(_)), Value::Object(extra)) => merge(inner, extra),
            _ => drop(target.insert(key.clone(), value.clone())),
        }
    }
}
