//! `kernel/native/native.lua` describes exactly what the Rust gives the runtime.

use regex::Regex;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

const STUB: &str = include_str!("../../kernel/native/native.lua");

/// The first group of each match.
fn found<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

fn rust_under(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| rust_under(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|end| end == "rs") => fs::read_to_string(path).unwrap(),
        Err(_) => String::new(),
    }
}

/// As `native.read`, `Log` and `Log:append`. The source is read, since no one Lua state has them all.
fn defined() -> BTreeSet<String> {
    let rust = rust_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("kernel"));
    let members = [
        found(r#"(?:\.define|\.native\s*\.set)\(\s*"(\w+)""#, &rust),
        found(r"(?m)^native\.(\w+) =", include_str!("../../kernel/runtime/init.lua")),
    ];
    let mut names = BTreeSet::from_iter(members.concat().iter().map(|name| format!("native.{name}")));
    for block in found(r"(?s)impl UserData for (.*?)\n\}", &rust) {
        let (handle, methods) = block.split_once(' ').unwrap();
        names.insert(handle.into());
        let methods = found(r#"\.add_method(?:_mut)?\(\s*"(\w+)""#, methods);
        names.extend(methods.iter().map(|name| format!("{handle}:{name}")));
    }
    names
}

fn described() -> BTreeSet<String> {
    let fields = found(r"(?m)^---@field (\w+)", found(r"(?s)---@class native\n(.*?)local native", STUB)[0]);
    let functions = found(r"(?m)^function ([\w.:]+)\(", STUB);
    // A class with fields is a plain table, and no handle.
    let handles = found(r"---@class native\.(\w+)\n[^-]", STUB);
    let fields = fields.iter().map(|name| format!("native.{name}"));
    functions.into_iter().chain(handles).map(String::from).chain(fields).collect()
}

#[test]
fn the_stub_and_the_rust_have_the_same_names() {
    let (defined, described) = (defined(), described());
    assert!(defined.contains("native.read") && defined.contains("Log:append"), "the Rust was not found");
    let missing = Vec::from_iter(defined.difference(&described));
    let stale = Vec::from_iter(described.difference(&defined));
    assert!(
        missing.is_empty() && stale.is_empty(),
        "kernel/native/native.lua lacks {missing:?}, and has {stale:?} that the Rust does not define"
    );
}
