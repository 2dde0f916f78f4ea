//! A light, dependable coding agent.

#![deny(missing_docs)]
// Slicing a string by bytes panics inside a character: use `agent::clip` or `str::get`.
#![warn(clippy::string_slice)]

mod agent;
mod model;
mod os;
mod tools;
