//! Keeping a conversation inside its window.

mod choosing;
mod overflow;
mod steps;
mod worker;
