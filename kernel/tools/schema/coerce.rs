//! Mending what small models get wrong about types. A value that fits already is never changed.

use serde_json::{Map, Value};

use super::{check, has_type, is_required, item_schema, list, referred, types};
use crate::agent::json;

/// How many schemas are looked at in all. References can go round in circles.
const MAX_STEPS: usize = 100_000;
const MAX_DEPTH: usize = 64;
/// Just under 2^53, beyond which a float can't hold every whole number.
const MAX_EXACT: f64 = 9e15;

/// Turns `"20"` into 20, `"true"` into true, JSON in a string into its value and a number into a string, where
/// the schema wants that. Drops a null for an optional key, and keys that the schema has no room for.
pub fn coerce(schema: &Value, value: Value) -> Value {
    Mender { root: schema, steps: 0 }.mend(schema, value, 0)
}

struct Mender<'a> {
    root: &'a Value,
    steps: usize,
}

impl Mender<'_> {
    fn mend(&mut self, schema: &Value, mut value: Value, depth: usize) -> Value {
        self.steps += 1;
        if self.steps > MAX_STEPS || depth > MAX_DEPTH {
            return value;
        }
        for part in referred(self.root, schema).into_iter().chain(list(schema, "allOf")) {
            value = self.mend(part, value, depth + 1);
        }
        let choices = || list(schema, "anyOf").iter().chain(list(schema, "oneOf"));
        if !choices().any(|choice| self.fits(choice, &value)) {
            let mended = choices().find_map(|choice| {
                Some(self.mend(choice, value.clone(), depth + 1)).filter(|mended| self.fits(choice, mended))
            });
            value = mended.unwrap_or(value);
        }
        match convert(value, &types(schema)) {
            Value::Object(fields) => Value::Object(self.mend_fields(schema, fields, depth + 1)),
            Value::Array(items) => (0..)
                .zip(items)
                .map(|(index, item)| match item_schema(schema, index) {
                    Some(schema) => self.mend(schema, item, depth + 1),
                    None => item,
                })
                .collect(),
            value => value,
        }
    }

    fn mend_fields(
        &mut self,
        schema: &Value,
        fields: Map<String, Value>,
        depth: usize,
    ) -> Map<String, Value> {
        let others = schema.get("additionalProperties").filter(|_| schema.get("patternProperties").is_none());
        let mut mended = Map::with_capacity(fields.len());
        for (name, mut value) in fields {
            if let Some(field) = schema["properties"].get(&name).or(others) {
                let is_optional_null = value.is_null() && !is_required(schema, &name);
                if *field == false || (is_optional_null && !self.fits(field, &value)) {
                    continue;
                }
                value = self.mend(field, value, depth);
            }
            mended.insert(name, value);
        }
        mended
    }

    fn fits(&mut self, schema: &Value, value: &Value) -> bool {
        check::fits(self.root, schema, value, &mut self.steps)
    }
}

fn convert(value: Value, types: &[&str]) -> Value {
    let is_wanted = |value: &Value| types.iter().any(|name| has_type(value, name));
    let converted = match &value {
        // Scripts tell 3.0 from 3.
        Value::Number(number)
            if number.is_f64() && types.contains(&"integer") && !types.contains(&"number") =>
        {
            number
                .as_f64()
                .filter(|number| number.fract() == 0.0 && number.abs() < MAX_EXACT)
                .map(|whole| (whole as i64).into())
        }
        _ if types.is_empty() || is_wanted(&value) => None,
        Value::String(text) => {
            let boolean = text.trim().to_ascii_lowercase().parse().ok().map(Value::Bool);
            boolean
                .or_else(|| json::parse(text.as_bytes(), MAX_STEPS).ok())
                .filter(is_wanted)
                .map(|parsed| convert(parsed, types))
        }
        Value::Number(_) | Value::Bool(_) => Some(Value::String(value.to_string())),
        _ => None,
    };
    converted.filter(is_wanted).unwrap_or(value)
}
