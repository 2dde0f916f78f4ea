//! The core tools, as a scripted model sees them through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod edit;
mod encoding;
mod large;
mod notebook;
mod read;
mod search;
mod shell;
mod write;

use support::*;

/// Reads a file, as the writers demand, and then calls one of them on it.
#[track_caller]
fn change(project: &Project, tool: &str, args: Value) -> String {
    project.tools([("read_file", json!({ "path": args["path"] })), (tool, args)]).remove(1)
}

fn replacing(path: &str, old: &str, new: &str) -> Value {
    json!({ "path": path, "old_string": old, "new_string": new })
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

#[test]
fn sloppy_arguments_are_mended_and_wrong_ones_get_the_shape() {
    let project = Project::new();
    project.write("a", "1\n2\n3\n");
    let results = project.tools([
        ("read_file", json!({ "path": "a", "offset": "2", "limit": null, "why": "x" })),
        ("read_file", json!({ "path": "a", "limit": "many" })),
        ("read_file", json!({ "path": "a", "offset": -1 })),
    ]);
    assert!(results[0].starts_with("2\t2\n3\t3\n[Unknown argument, ignored: read_file has no \"why\"."));
    assert_has(&results[1], "limit: expected integer");
    assert_has(&results[1], "{path: string, offset?: integer, limit?: integer}");
    assert_has(&results[2], "offset cannot be negative");
}
