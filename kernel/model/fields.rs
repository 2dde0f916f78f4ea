//! Reading the fields of an event, which servers leave out or fill in as they please.

use serde_json::Value;

use super::Failure;

/// A field that holds a piece of the reply, or leads to one. It may be absent or empty. But if it has the wrong type,
/// or is there under a mangled name, the event is damaged.
pub fn vital<'a>(object: &'a Value, name: &str, fits: fn(&Value) -> bool) -> Result<&'a Value, Failure> {
    let is_sound = match object {
        Value::Object(fields) => match fields.get(name) {
            Some(value) => fits(value) || is_empty(value),
            None => !fields.iter().any(|(key, value)| fits(value) && stands_in(key, value, name)),
        },
        other => is_empty(other),
    };
    if is_sound { Ok(&object[name]) } else { Err(damaged(object)) }
}

pub fn vital_string<'a>(object: &'a Value, name: &str) -> Result<&'a str, Failure> {
    vital(object, name, Value::is_string).map(string)
}

pub fn damaged(part: &Value) -> Failure {
    Failure::damaged(&part.to_string())
}

/// Servers add fields of their own, so a strange name proves nothing. Its spelling or its content has to give it away.
fn stands_in(key: &str, value: &Value, name: &str) -> bool {
    is_slip_for(key, name)
        || match name {
            "choices" => value[0]["delta"].is_object(),
            "delta" => value["content"].is_string() || value["tool_calls"].is_array(),
            "tool_calls" => value[0]["function"]["arguments"].is_string(),
            "function" => value["arguments"].is_string(),
            _ => false,
        }
}

/// Whether one character was changed, added or lost, or two changed places.
pub fn is_slip_for(word: &str, right: &str) -> bool {
    let (mut word, mut right) = (word.as_bytes(), right.as_bytes());
    while let ([a, word_rest @ ..], [b, right_rest @ ..]) = (word, right)
        && a == b
    {
        (word, right) = (word_rest, right_rest);
    }
    while let ([word_rest @ .., a], [right_rest @ .., b]) = (word, right)
        && a == b
    {
        (word, right) = (word_rest, right_rest);
    }
    word.len().max(right.len()) == 1 || matches!((word, right), ([a, b], [c, d]) if a == d && b == c)
}

/// Whether `object` has text in a field that is none of these.
pub fn has_text_beyond(object: &Value, known: &[&str]) -> bool {
    let mut fields = object.as_object().into_iter().flatten();
    fields.any(|(key, value)| !known.contains(&key.as_str()) && !string(value).is_empty())
}

/// Servers write "nothing" in each of these ways, whatever the field's type.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}

/// A string field, where `null` and absent mean empty.
pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A token count, held to a size at which sums cannot overflow.
pub fn count(value: &Value) -> Option<u64> {
    value.as_f64().map(|count| u64::from(count as u32))
}

/// Arguments are JSON text in a string, or on some servers the object itself.
pub fn arguments_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Those of `keys` that `object` has.
pub fn pick(object: &Value, keys: &[&str]) -> Value {
    keys.iter().filter(|key| !object[key].is_null()).map(|key| (*key, object[key].clone())).collect()
}

/// Extends a string field of `object`.
pub fn append(object: &mut Value, key: &str, piece: &str) {
    if let Some(Value::String(text)) = object.get_mut(key) {
        text.push_str(piece);
    } else if let Some(fields) = object.as_object_mut() {
        fields.insert(key.into(), piece.into());
    }
}
