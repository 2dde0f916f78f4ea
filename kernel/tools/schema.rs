//! JSON Schema: checking a value, mending a model's usual slips first, and saying what was expected.

mod check;
mod coerce;
mod plain;

use serde_json::Value;

pub use check::{check, unsupported};
pub use coerce::coerce;

type Verdict = Result<(), String>;

/// How deep a shape is spelled out.
const SHAPE_DEPTH: usize = 4;
const MAX_SHAPE: usize = 2000;

/// What a schema expects, on one line: `{path: string, limit?: integer}`.
pub fn shape(schema: &Value) -> String {
    describe(schema, schema, SHAPE_DEPTH)
}

fn describe(root: &Value, schema: &Value, depth: usize) -> String {
    let Some(depth) = depth.checked_sub(1) else { return "…".into() };
    let inner = |schema| describe(root, schema, depth);
    if let Some(target) = referred(root, schema) {
        return inner(target);
    }
    if let Some(value) = schema.get("const") {
        return value.to_string();
    }
    if let Some(values) = schema["enum"].as_array() {
        return join(values.iter().map(Value::to_string), " | ");
    }
    if let Some(properties) = schema["properties"].as_object() {
        let mark = |name| if is_required(schema, name) { "" } else { "?" };
        let fields =
            properties.iter().map(|(name, schema)| format!("{name}{}: {}", mark(name), inner(schema)));
        return format!("{{{}}}", join(fields, ", "));
    }
    if schema["items"].is_object() {
        return format!("[{}]", inner(&schema["items"]));
    }
    let choices = list(schema, "anyOf").iter().chain(list(schema, "oneOf")).map(inner);
    let parts = [
        join(choices, " | "),
        join(list(schema, "allOf").iter().map(inner), " & "),
        types(schema).join(" | "),
    ];
    parts.into_iter().find(|part| !part.is_empty()).unwrap_or("any".into())
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    let mut text = String::new();
    for part in parts {
        if text.len() > MAX_SHAPE {
            return text + separator + "…";
        }
        text.extend([if text.is_empty() { "" } else { separator }, &part]);
    }
    text
}

/// What a `$ref` within the same document points to.
fn referred<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    let mut parts = schema["$ref"].as_str()?.strip_prefix('#')?.split('%');
    let mut pointer = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (code, rest) = part.split_at_checked(2)?;
        pointer.push(u8::from_str_radix(code, 16).ok()?);
        pointer.extend(rest.bytes());
    }
    root.pointer(str::from_utf8(&pointer).ok()?)
}

fn list<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema[keyword].as_array().map_or(&[], Vec::as_slice)
}

fn is_required(schema: &Value, name: &str) -> bool {
    list(schema, "required").iter().any(|required| required == name)
}

/// Empty when any type will do.
fn types(schema: &Value) -> Vec<&str> {
    let mut types: Vec<&str> =
        list(schema, "type").iter().chain([&schema["type"]]).filter_map(Value::as_str).collect();
    // OpenAPI's way to say it.
    if schema["nullable"] == true && !types.is_empty() {
        types.push("null");
    }
    types
}

fn has_type(value: &Value, name: &str) -> bool {
    match (name, value) {
        ("integer", Value::Number(number)) => number.as_f64().is_some_and(|number| number.fract() == 0.0),
        _ => name == type_of(value),
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The schema for an array's item, in the old spelling or the new.
fn item_schema(schema: &Value, index: usize) -> Option<&Value> {
    match &schema["items"] {
        Value::Array(leading) => leading.get(index).or(schema.get("additionalItems")),
        _ => list(schema, "prefixItems").get(index).or(schema.get("items")),
    }
}

#[cfg(test)]
mod tests;
