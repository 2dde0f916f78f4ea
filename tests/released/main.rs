//! Scripts and settings that were written for the first release keep working.

#[path = "../support/mod.rs"]
mod support;

#[path = "../features/extending/examples.rs"]
mod examples;
mod flags;
mod helpers;
mod paths;
mod skills;
mod undo;

const EXAMPLES: &str = "tests/fixtures/5ec593e/examples";
