use serde_json::json;

use super::*;

#[test]
fn each_keyword_takes_one_value_and_refuses_another() {
    let tree = json!({ "$defs": { "a b": { "type": "array", "items": { "$ref": "#/$defs/a%20b" } } }, "$ref": "#/$defs/a%20b" });
    for (schema, good, bad) in [
        (json!({ "type": "integer" }), json!(2.0), json!(2.5)),
        (json!({ "type": ["string", "null"] }), json!(null), json!(1)),
        (json!({ "type": "string", "nullable": true }), json!(null), json!(1)),
        (json!({ "enum": [1, "a"] }), json!(1.0), json!("1")),
        (json!({ "const": { "a": 1, "b": 2 } }), json!({ "b": 2.0, "a": 1 }), json!({ "a": 1 })),
        (json!({ "const": null }), json!(null), json!(false)),
        (json!({ "required": ["a"] }), json!({ "a": null }), json!({})),
        (
            json!({ "properties": { "a": true }, "additionalProperties": false }),
            json!({ "a": 1 }),
            json!({ "b": 1 }),
        ),
        (
            json!({ "patternProperties": { "^x": { "type": "null" } }, "additionalProperties": false }),
            json!({ "x1": null }),
            json!({ "x1": 1 }),
        ),
        (json!({ "propertyNames": { "maxLength": 1 } }), json!({ "é": 1 }), json!({ "ab": 1 })),
        (json!({ "dependentRequired": { "a": ["b"] } }), json!({ "b": 1 }), json!({ "a": 1 })),
        (json!({ "minProperties": 1 }), json!({ "a": 1 }), json!({})),
        (json!({ "prefixItems": [{ "type": "null" }], "items": false }), json!([null]), json!([null, 1])),
        (json!({ "items": [{ "type": "null" }] }), json!([null, 1]), json!([1])),
        (json!({ "contains": { "const": 1 }, "maxContains": 1 }), json!([1, 2]), json!([1, 1])),
        (json!({ "uniqueItems": true }), json!([1, "1", [1]]), json!([[1], [1.0]])),
        (json!({ "maxItems": 1 }), json!([1]), json!([1, 2])),
        (json!({ "minimum": 1 }), json!(1), json!(0.5)),
        (json!({ "maximum": 9007199254740992u64 }), json!(9007199254740992u64), json!(9007199254740993u64)),
        (json!({ "exclusiveMinimum": 1 }), json!(1.5), json!(1)),
        (json!({ "maximum": 1, "exclusiveMaximum": true }), json!(0), json!(1)),
        (json!({ "multipleOf": 0.1 }), json!(0.3), json!(0.35)),
        (json!({ "pattern": r"^[\w-]\d\\d$" }), json!(r"a1\d"), json!(r"a١\d")),
        (json!({ "anyOf": [{ "type": "null" }, { "minimum": 2 }] }), json!(null), json!(1)),
        (json!({ "oneOf": [{ "minimum": 1 }, { "minimum": 2 }] }), json!(1), json!(2)),
        (json!({ "allOf": [{ "minimum": 1 }, { "maximum": 2 }] }), json!(2), json!(3)),
        (json!({ "not": { "type": "null" } }), json!(1), json!(null)),
        (json!({ "if": { "type": "string" }, "then": { "minLength": 1 } }), json!(1), json!("")),
        (tree, json!([[], [[]]]), json!([[1]])),
    ] {
        assert_eq!((check(&schema, &good), unsupported(&schema)), (Ok(()), None), "{schema}");
        assert!(check(&schema, &bad).is_err(), "{schema} took {bad}");
    }
}

fn todos() -> Value {
    let todo = json!({ "properties": { "text": { "type": "string" }, "state": { "enum": ["open", "done"] } }, "required": ["text"] });
    let properties = json!({ "todos": { "type": "array", "items": todo }, "limit": { "type": "integer" } });
    json!({ "type": "object", "properties": properties, "required": ["todos"], "additionalProperties": false })
}

#[test]
fn an_error_gives_the_path_and_the_shape_fits_a_line() {
    let error = |value| check(&todos(), &value).unwrap_err();
    assert_eq!(
        error(json!({ "todos": [{ "text": "" }, { "text": 1 }] })),
        "todos[1].text: expected string, got number"
    );
    assert_eq!(error(json!({})), "todos: is required but missing");
    assert_eq!(shape(&todos()), r#"{todos: [{text: string, state?: "open" | "done"}], limit?: integer}"#);
}

#[test]
fn a_schema_that_cannot_be_followed_passes_nothing() {
    let doubling = json!({ "anyOf": [{ "$ref": "#" }, { "$ref": "#" }] });
    for schema in [json!({ "not": { "$ref": "#" } }), json!({ "not": { "$ref": "other.json" } }), doubling] {
        assert!(check(&schema, &json!(1)).is_err(), "{schema}");
        assert_eq!(coerce(&schema, json!(1)), json!(1));
        assert!(!shape(&schema).is_empty());
    }
}

#[test]
fn what_is_not_enforced_can_be_asked_for() {
    for part in
        [json!({ "pattern": "(?!a)" }), json!({ "unevaluatedProperties": false }), json!({ "type": "str" })]
    {
        assert!(unsupported(&json!({ "properties": { "a": { "anyOf": [part] } } })).is_some(), "{part}");
    }
    assert_eq!(unsupported(&json!({ "properties": { "unevaluatedItems": true } })), None);
}

#[test]
fn usual_slips_are_mended() {
    let sloppy = json!({ "todos": r#"[{"text": 7, "state": null, "extra": 1}]"#, "limit": "20", "why": "x" });
    assert_eq!(coerce(&todos(), sloppy), json!({ "todos": [{ "text": "7", "extra": 1 }], "limit": 20 }));
    let optional = json!({ "anyOf": [{ "type": "integer" }, { "type": "null" }] });
    for (schema, given, mended) in [
        (json!({ "type": "boolean" }), json!("True"), json!(true)),
        (json!({ "type": "integer" }), json!("3.0"), json!(3)),
        (optional.clone(), json!("3"), json!(3)),
        (json!({ "type": "integer" }), json!("3.5"), json!("3.5")),
        (json!({ "type": ["integer", "string"] }), json!("3"), json!("3")),
        (json!({ "type": "string" }), json!("[1]"), json!("[1]")),
        (json!({ "properties": { "a": optional } }), json!({ "a": null }), json!({ "a": null })),
    ] {
        assert_eq!(coerce(&schema, given), mended, "{schema}");
    }
}
