//! What moonlet promises from the outside: the command line, its files, the loop and the guarantees.

#[path = "../support/mod.rs"]
mod support;
