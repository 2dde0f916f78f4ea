//! What helps to write an extension.

mod examples;
mod new_scripts;
mod specs;
