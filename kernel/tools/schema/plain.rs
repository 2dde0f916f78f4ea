//! The keywords that hold no other schema: types, listed values, sizes and bounds.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde_json::{Number, Value};

use super::{Verdict, has_type, type_of, types};
use crate::agent::clip;

/// How much of a value a message quotes.
const MAX_QUOTED: usize = 200;

pub fn check(schema: &Value, value: &Value) -> Verdict {
    if *schema == false {
        return Err("is not allowed here".into());
    }
    let types = types(schema);
    if !types.is_empty() && !types.iter().any(|name| has_type(value, name)) {
        return Err(format!("expected {}, got {}", types.join(" or "), type_of(value)));
    }
    let constant = schema.get("const").map(std::slice::from_ref);
    let listed = schema["enum"].as_array().map(Vec::as_slice);
    for allowed in [constant, listed].into_iter().flatten() {
        if !allowed.contains(value) && !allowed.iter().any(|choice| canonical(choice) == canonical(value)) {
            return Err(format!("must be one of {}, got {}", brief(&allowed.into()), brief(value)));
        }
    }
    let (size, least, most, unit) = match value {
        Value::Number(number) => return check_number(schema, number),
        Value::String(text) => (text.chars().count(), "minLength", "maxLength", "characters"),
        Value::Array(items) => (items.len(), "minItems", "maxItems", "items"),
        Value::Object(fields) => (fields.len(), "minProperties", "maxProperties", "keys"),
        Value::Null | Value::Bool(_) => return Ok(()),
    };
    match (schema[least].as_f64(), schema[most].as_f64()) {
        (Some(least), _) if (size as f64) < least => {
            Err(format!("must have at least {least} {unit}, has {size}"))
        }
        (_, Some(most)) if size as f64 > most => Err(format!("must have at most {most} {unit}, has {size}")),
        _ => Ok(()),
    }
}

fn check_number(schema: &Value, number: &Number) -> Verdict {
    for (inclusive, exclusive, outside, sign) in [
        ("minimum", "exclusiveMinimum", Ordering::Less, ">"),
        ("maximum", "exclusiveMaximum", Ordering::Greater, "<"),
    ] {
        // In draft 4 the second keyword is a flag on the first.
        for (bound, is_strict) in
            [(&schema[inclusive], schema[exclusive] == true), (&schema[exclusive], true)]
        {
            let Some(order) = bound.as_number().and_then(|bound| compare(number, bound)) else { continue };
            if order == outside || (is_strict && order == Ordering::Equal) {
                return Err(format!(
                    "must be {sign}{} {bound}, got {number}",
                    if is_strict { "" } else { "=" }
                ));
            }
        }
    }
    let Some(step) = schema["multipleOf"].as_number() else { return Ok(()) };
    let is_multiple = match (number.as_i128(), step.as_i128(), number.as_f64().zip(step.as_f64())) {
        (Some(number), Some(step @ 1..), _) => number % step == 0,
        // 0.3 is not quite three times 0.1.
        (.., floats) => floats
            .map(|(number, step)| number / step)
            .is_some_and(|times| (times - times.round()).abs() <= times.abs() * 1e-15),
    };
    if is_multiple { Ok(()) } else { Err(format!("must be a multiple of {step}, got {number}")) }
}

fn compare(number: &Number, other: &Number) -> Option<Ordering> {
    match (number.as_i128(), other.as_i128()) {
        (Some(number), Some(other)) => Some(number.cmp(&other)),
        _ => number.as_f64()?.partial_cmp(&other.as_f64()?),
    }
}

/// The same text for values that count as equal: 1 and 1.0, or keys in another order.
pub fn canonical(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => (number.as_f64().unwrap_or_default() + 0.0).to_string(),
        Value::Array(items) => format!("[{}]", items.iter().map(canonical).collect::<Vec<_>>().join(",")),
        Value::Object(fields) => {
            let sorted: BTreeMap<_, _> =
                fields.iter().map(|(name, value)| (name, canonical(value))).collect();
            format!(
                "{{{}}}",
                sorted.iter().map(|(name, value)| format!("{name:?}:{value},")).collect::<String>()
            )
        }
        _ => value.to_string(),
    }
}

pub fn brief(value: &Value) -> String {
    let text = value.to_string();
    if text.len() > MAX_QUOTED { format!("{}…", clip(&text, MAX_QUOTED)) } else { text }
}
