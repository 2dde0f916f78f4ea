//! Reading the fields of an event, which servers leave out or fill in as they please.

use serde_json::Value;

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
