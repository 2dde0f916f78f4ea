//! The front-matter reader, tested in Lua.

use crate::support::*;

fn check(name: &str) {
    let project = Project::new();
    project.user_script("front_matter.lua", include_str!("front_matter.lua"));
    assert_eq!(project.moonlet(&["/check", name]).run().exits(0).stdout, "passed\n");
}

#[test]
fn reads_the_forms_that_people_write() {
    check("forms");
}

#[test]
fn what_is_written_in_any_style_is_read_back() {
    check("round_trip");
}

#[test]
fn noise_gives_fields_or_a_reason_and_never_an_error() {
    check("fuzz");
}

#[test]
fn any_bytes_in_a_file_become_utf8_or_a_reason() {
    check("encodings");
}

#[test]
fn a_huge_or_deeply_nested_value_is_read_in_one_pass() {
    check("huge");
}
