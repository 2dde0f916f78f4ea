//! Checking a value against a schema. `format` is only a note, as the standard has it.

use std::collections::HashMap;

use regex::Regex;
use serde_json::{Map, Value};

use super::plain::{self, brief, canonical};
use super::{Verdict, item_schema, list, referred, types};
use crate::agent::clip;

const MAX_DEPTH: usize = 200;
/// Choices within choices can take exponential time.
const MAX_STEPS: usize = 2_000_000;
/// Bytes, for why each of several choices does not fit.
const MAX_REASONS: usize = 500;
const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

/// The first thing wrong with `value`, and where: `todos[2].status: expected string, got null`.
///
/// What `unsupported` reports is passed over, so that a tool with an exotic schema can still be called.
pub fn check(schema: &Value, value: &Value) -> Result<(), String> {
    let mut checker = Checker::new(schema, 0);
    let verdict = checker.check(schema, value, "");
    checker.gave_up.map_or(verdict, Err)
}

pub(super) fn fits(root: &Value, schema: &Value, value: &Value, steps: &mut usize) -> bool {
    let mut checker = Checker::new(root, *steps);
    let fits = checker.fits(schema, value);
    *steps = checker.steps;
    fits && checker.gave_up.is_none()
}

/// The first part of a schema that `check` cannot enforce, if there is one.
pub fn unsupported(schema: &Value) -> Option<String> {
    let mut waiting = vec![schema];
    while let Some(part) = waiting.pop() {
        let mut patterns = part["patternProperties"]
            .as_object()
            .into_iter()
            .flat_map(Map::keys)
            .map(String::as_str)
            .chain(part["pattern"].as_str());
        if let Some(pattern) = patterns.find(|pattern| compile(pattern).is_none()) {
            return Some(format!(
                "the pattern {pattern:?} is invalid, or uses look-around, back-references or \\p"
            ));
        }
        if let Some(name) = types(part).into_iter().find(|name| !TYPES.contains(name)) {
            return Some(format!("there is no type {name:?}"));
        }
        for (keyword, inner) in part.as_object().into_iter().flatten() {
            match (keyword.as_str(), inner) {
                ("$ref", _) if referred(schema, part).is_none() => return Some(unresolved(inner)),
                ("unevaluatedProperties" | "unevaluatedItems" | "$dynamicRef" | "$recursiveRef", _) => {
                    return Some(format!("{keyword} is not supported"));
                }
                (
                    "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas"
                    | "dependencies",
                    Value::Object(named),
                ) => {
                    waiting.extend(named.values());
                }
                ("anyOf" | "oneOf" | "allOf" | "prefixItems" | "items", Value::Array(parts)) => {
                    waiting.extend(parts)
                }
                ("items" | "additionalItems" | "contains" | "additionalProperties" | "propertyNames", _)
                | ("not" | "if" | "then" | "else", _) => waiting.push(inner),
                _ => {}
            }
        }
    }
    None
}

struct Checker<'a> {
    root: &'a Value,
    patterns: HashMap<String, Option<Regex>>,
    depth: usize,
    steps: usize,
    /// Kept apart from the verdict, which `not` would turn round.
    gave_up: Option<String>,
}

impl<'a> Checker<'a> {
    fn new(root: &'a Value, steps: usize) -> Self {
        Self { root, patterns: HashMap::new(), depth: 0, steps, gave_up: None }
    }

    fn fits(&mut self, schema: &Value, value: &Value) -> bool {
        self.check(schema, value, "").is_ok()
    }

    fn check(&mut self, schema: &Value, value: &Value, path: &str) -> Verdict {
        self.steps += 1;
        if self.depth >= MAX_DEPTH || self.steps > MAX_STEPS {
            self.gave_up.get_or_insert(format!(
                "the check goes past the limit of {MAX_DEPTH} levels or {MAX_STEPS} steps"
            ));
        }
        if let Some(reason) = &self.gave_up {
            return Err(reason.clone());
        }
        self.depth += 1;
        let verdict = plain::check(schema, value).map_err(|problem| at(path, &problem)).and_then(|()| {
            match value {
                Value::String(text) => self.check_pattern(schema, text, path)?,
                Value::Array(items) => self.check_items(schema, items, path)?,
                Value::Object(fields) => self.check_fields(schema, fields, value, path)?,
                _ => {}
            }
            self.check_combined(schema, value, path)
        });
        self.depth -= 1;
        verdict
    }

    fn check_combined(&mut self, schema: &Value, value: &Value, path: &str) -> Verdict {
        if let Some(reference) = schema.get("$ref") {
            match referred(self.root, schema) {
                Some(target) => self.check(target, value, path)?,
                None => self.gave_up = Some(unresolved(reference)),
            }
        }
        for part in list(schema, "allOf") {
            self.check(part, value, path)?;
        }
        for keyword in ["anyOf", "oneOf"] {
            let choices = list(schema, keyword);
            let mut fitting = 0;
            let mut problems = Vec::new();
            for choice in choices {
                match self.check(choice, value, path) {
                    Ok(()) => fitting += 1,
                    Err(problem) => problems.push(problem),
                }
                if fitting > 0 && keyword == "anyOf" {
                    break;
                }
            }
            if fitting == 0 && !choices.is_empty() {
                let problems = problems.join("; ");
                return Err(at(
                    path,
                    &format!("fits none of the choices ({})", clip(&problems, MAX_REASONS)),
                ));
            } else if fitting > 1 {
                return Err(at(path, &format!("fits {fitting} of the choices, but must fit exactly one")));
            }
        }
        if schema.get("not").is_some_and(|banned| self.fits(banned, value)) {
            return Err(at(path, &format!("must not fit {}", brief(&schema["not"]))));
        }
        match schema.get("if").map(|condition| self.fits(condition, value)) {
            Some(holds) => self.check(&schema[if holds { "then" } else { "else" }], value, path),
            None => Ok(()),
        }
    }

    fn check_pattern(&mut self, schema: &Value, text: &str, path: &str) -> Verdict {
        match schema["pattern"].as_str() {
            Some(pattern) if self.matches(pattern, text) == Some(false) => {
                Err(at(path, &format!("must match {pattern}")))
            }
            _ => Ok(()),
        }
    }

    fn check_items(&mut self, schema: &Value, items: &[Value], path: &str) -> Verdict {
        let mut seen = HashMap::new();
        for (index, item) in items.iter().enumerate() {
            let path = format!("{path}[{index}]");
            if let Some(rule) = item_schema(schema, index) {
                self.check(rule, item, &path)?;
            }
            if schema["uniqueItems"] == true
                && let Some(first) = seen.insert(canonical(item), index)
            {
                return Err(at(&path, &format!("repeats item {first}, but items must be unique")));
            }
        }
        if let Some(wanted) = schema.get("contains") {
            let count = items.iter().filter(|item| self.fits(wanted, item)).count() as u64;
            if count < schema["minContains"].as_u64().unwrap_or(1)
                || count > schema["maxContains"].as_u64().unwrap_or(count)
            {
                return Err(at(
                    path,
                    &format!("has the wrong number of items that fit {}: {count}", brief(wanted)),
                ));
            }
        }
        Ok(())
    }

    fn check_fields(
        &mut self,
        schema: &Value,
        fields: &Map<String, Value>,
        whole: &Value,
        path: &str,
    ) -> Verdict {
        let path_of = |name: &str| if path.is_empty() { name.into() } else { format!("{path}.{name}") };
        let require = |names: &[Value]| {
            for name in names.iter().filter_map(Value::as_str) {
                if !fields.contains_key(name) {
                    return Err(at(&path_of(name), "is required but missing"));
                }
            }
            Ok(())
        };
        require(list(schema, "required"))?;
        for (name, value) in fields {
            let path = path_of(name);
            let mut rules: Vec<&Value> = schema["properties"].get(name).into_iter().collect();
            for (pattern, rule) in schema["patternProperties"].as_object().into_iter().flatten() {
                match self.matches(pattern, name) {
                    Some(true) => rules.push(rule),
                    Some(false) => {}
                    // A pattern that we can't compile might match, so the field may be anything.
                    None => rules.push(&Value::Null),
                }
            }
            if rules.is_empty() {
                rules.extend(schema.get("additionalProperties"));
            }
            for rule in rules {
                self.check(rule, value, &path)?;
            }
            if let Some(rule) = schema.get("propertyNames") {
                self.check(rule, &name.as_str().into(), &format!("the name {path}"))?;
            }
        }
        for keyword in ["dependentRequired", "dependentSchemas", "dependencies"] {
            let Some(dependents) = schema[keyword].as_object() else { continue };
            for (name, rule) in dependents {
                match rule {
                    _ if !fields.contains_key(name) => {}
                    Value::Array(names) => require(names)?,
                    rule => self.check(rule, whole, path)?,
                }
            }
        }
        Ok(())
    }

    fn matches(&mut self, pattern: &str, text: &str) -> Option<bool> {
        let regex = self.patterns.entry(pattern.into()).or_insert_with(|| compile(pattern));
        Some(regex.as_ref()?.is_match(text))
    }
}

/// In a schema, as in JavaScript, `\d` and `\w` mean ASCII only.
fn compile(pattern: &str) -> Option<Regex> {
    let parts: Vec<String> = pattern
        .split(r"\\")
        .map(|part| part.replace(r"\d", "[0-9]").replace(r"\w", "[0-9A-Za-z_]"))
        .collect();
    Regex::new(&parts.join(r"\\")).ok()
}

fn at(path: &str, problem: &str) -> String {
    if path.is_empty() { problem.into() } else { format!("{path}: {problem}") }
}

fn unresolved(reference: &Value) -> String {
    format!("the schema's $ref {reference} does not point to a place in the same schema")
}
