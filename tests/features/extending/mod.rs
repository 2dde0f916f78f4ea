//! What helps to write an extension.

mod copies;
mod examples;
mod layers;
mod new_scripts;
mod specs;

const EXAMPLES: &str = "examples";
