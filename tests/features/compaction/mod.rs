//! Keeping a conversation inside its window.

mod overflow;
mod steps;
mod worker;
