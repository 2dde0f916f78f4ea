//! One module for each feature, named as it is in `lua/` and `docs/`. To run one feature's tests:
//!
//!     cargo test --test features undo::

#[path = "../support/mod.rs"]
mod support;

mod acp;
mod apply_patch;
mod ask_user;
mod best_of;
mod btw;
mod checks;
mod compaction;
mod deferred_tools;
mod diagnostics;
mod extending;
mod fetch;
mod goals;
mod help;
mod hooks;
mod imported_settings;
mod input;
mod jobs;
mod map;
mod mcp;
mod memory;
mod models;
mod one_shot;
mod other_agents;
mod packs;
mod panel;
mod permissions;
mod prompt;
mod questions;
mod receipt;
mod recovery;
mod repl;
mod sandbox;
mod secrets;
mod semantic_search;
mod sessions;
mod skills;
mod small_models;
mod subagents;
mod todos;
mod undo;
mod worktrees;
