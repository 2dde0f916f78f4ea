//! The rules of the house: how the kernel is layered, what it depends on, and that the harness can be trusted.

#[path = "../support/mod.rs"]
mod support;

mod dependencies;
mod features;
mod harness;
mod layers;
mod native_stub;
mod order;
