//! Files, arguments and schemas that make no sense. Nothing may panic, hang or damage a file.

use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use super::tests::{Scratch, seeded};
use super::*;

fn joined(pieces: &'static [&'static [u8]], most: usize) -> impl Strategy<Value = Vec<u8>> {
    vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

fn any_file() -> impl Strategy<Value = Vec<u8>> {
    const STARTS: &[&[u8]] = &[b"", b"", b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
    const PIECES: &[&[u8]] = &[
        b"a",
        b"b",
        b" ",
        b"  ",
        b"\t",
        b"\n",
        b"\r",
        b"\r\n",
        b"'",
        b"\xe2\x80\x99",
        b"\xc3\xa9",
        b"\xe2\x80",
        b"\xd8",
        b"\x0c",
    ];
    (select(STARTS), joined(PIECES, 16)).prop_map(|(start, rest)| [start, &rest].concat())
}

/// An index of version 2 or 4 that holds `kept.o`, and points to a shared half.
fn git_index(version: u8) -> Vec<u8> {
    let name: &[u8] = if version == 4 { b"\0kept.o\0" } else { b"kept.o\0\0\0\0" };
    [b"DIRC\0\0\0", &[version][..], b"\0\0\0\x01", &[0; 60], b"\0\x06", name, b"link\0\0\0\x14", &[0; 20]]
        .concat()
}

fn any_json() -> impl Strategy<Value = Value> {
    let keys = "type properties patternProperties additionalProperties required items prefixItems contains enum \
        const anyOf oneOf allOf not if then else $ref $defs pattern minimum exclusiveMaximum multipleOf minLength \
        uniqueItems dependencies propertyNames nullable a b";
    let words = "a b # #/$defs/a #/properties/a #/%é #/items/0 object array string integer number boolean 1 true \
        [1] {\"a\":\"2\"} ( ^a é";
    let one_of = |list: &'static str| select(Vec::from_iter(list.split(' ')));
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        select(&[0, 1, -1, i64::MIN][..]).prop_map(Value::from),
        select(&[0.0, 0.5, 2.0, 1e300, f64::MIN][..]).prop_map(Value::from),
        one_of(words).prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            1 => vec(inner.clone(), 0..3).prop_map(Value::from),
            3 => vec((one_of(keys), inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

/// What must survive any edit that only repeats the old text around a new letter.
fn letters(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().filter(|byte| b"ab".contains(byte)).collect()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn an_edit_of_any_file_is_made_whole_or_not_at_all(
        file in any_file(),
        (from, length, at) in (any::<Index>(), 1..9usize, any::<Index>()),
        slip in select(&[("", ""), ("\t", "  "), (" ", ""), ("\r", ""), ("\n", "\r\n"), ("\n", " \n\t"), ("’", "'"), ("a", " a")][..]),
        inserted in "[ \t\r\n]{0,2}X[ \t\r\n]{0,2}",
        replace_all: bool,
    ) {
        let mut scratch = Scratch::new();
        scratch.write("f", &file);
        let read = scratch.call("read_file", json!({ "path": "f" }));
        let found = scratch.call("grep", json!({ "pattern": "a|^$", "context": 1 }));
        prop_assert!(!read.is_error && !found.is_error);

        let from = from.index(file.len() + 1);
        let old = String::from_utf8_lossy(&file[from..file.len().min(from + length)]).replace(slip.0, slip.1);
        let mut new = old.clone();
        new.insert_str(old.floor_char_boundary(at.index(old.len() + 1)), &inserted);
        let args = json!({ "path": "f", "old_string": old, "new_string": new, "replace_all": replace_all });
        let is_error = scratch.call("edit_file", args).is_error;
        let after = fs::read(scratch.context.workspace.join("f")).unwrap();
        prop_assert_eq!(letters(&after), letters(&file));
        prop_assert_eq!((after == file, after.contains(&b'X')), (is_error, !is_error));
    }

    #[test]
    fn a_damaged_repository_hides_no_file_that_no_rule_names(
        version in select(&[2u8, 4][..]),
        damage in vec((any::<Index>(), select(&[0, 1, 4, 0x40, 0x80, 0xff][..])), 0..4),
        cut in prop::option::weighted(0.3, any::<Index>()),
        settings in joined(&[b"[core]", b"[include]", b"[", b"]", b"\n", b"path", b"excludesFile", b"=", b"config", b"\"", b"\\", b"~", b"/none", b"\xff", b"\0", b";"], 14),
        rules in joined(&[b"/", b"!", b"\n", b"x", b"x*", b"[x", b"]", b"-", b"[:", b"\\", b" ", b"\r", b"#", b"\xff", b"\0"], 12),
    ) {
        let mut index = git_index(version);
        let is_intact = damage.is_empty() && cut.is_none();
        damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut index) = byte);
        index.truncate(cut.map_or(usize::MAX, |cut| cut.index(index.len())));
        let mut scratch = Scratch::new();
        scratch.write(".git/index", index);
        scratch.write(".git/config", settings);
        scratch.write(".gitignore", [&rules[..], b"\n*.o\n"].concat());
        ["kept.o", "made.o", "source.c"].iter().for_each(|name| scratch.write(name, ""));
        let listed = scratch.call("list_dir", json!({})).text;
        prop_assert!(listed.contains("source.c") && !listed.contains("made.o"), "{}", listed);
        prop_assert!(!is_intact || listed.contains("kept.o"));
    }

    #[test]
    fn any_glob_is_answered(pattern in r"([a/*?\[\]{},!^\\é-]|\*\*|\[:alpha:\]|\./){0,10}") {
        let mut scratch = Scratch::new();
        scratch.write("a/é/[a]", "");
        let listed = scratch.call("list_dir", json!({ "glob": pattern })).text;
        prop_assert!(listed == "a/é/[a]" || listed.starts_with("No files"), "{}", listed);
    }

    #[test]
    fn any_value_fits_either_a_schema_or_its_opposite(schema in any_json(), value in any_json()) {
        prop_assert!(schema::shape(&schema).len() < 100_000);
        let mended = schema::coerce(&schema, value);
        // Under another root, a reference would point elsewhere.
        if schema::unsupported(&schema).is_none() && !schema.to_string().contains("$ref") {
            prop_assert_ne!(schema::check(&schema, &mended).is_ok(), schema::check(&json!({ "not": schema }), &mended).is_ok());
        } else if let Err(problem) = schema::check(&schema, &mended) {
            prop_assert!(!problem.is_empty());
        }
    }
}
