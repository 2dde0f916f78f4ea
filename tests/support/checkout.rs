//! The repository's own files.

use super::*;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn repository_file(path: &str) -> String {
    std::fs::read_to_string(format!("{ROOT}/{path}")).unwrap()
}

/// Runs the `spec.lua` in a feature's folder of tests.
#[track_caller]
pub fn assert_meets_spec(feature: &str) {
    let spec = format!("{ROOT}/tests/features/{feature}/spec.lua");
    assert_has(Project::new().command(&["/spec", &spec]).exits(0).stdout, " passed, 0 failed");
}
