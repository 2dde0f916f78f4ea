//! The Lua that features share: `lua/std/` and `lua/front/`.

#[path = "../support/mod.rs"]
mod support;

mod config_edit;
mod front_matter;
mod git;
mod markdown;
