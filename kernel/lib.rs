//! A light, dependable coding agent, to embed in a Rust program.
//!
//! An [`Agent`] has the same tools, scripts and settings as the `moonlet` command. It installs no signal
//! handler, leaves the working directory alone and prints nothing. To serve strangers, see
//! [`Builder::hermetic`] and [`Agent::run_literal`].
//!
//! ```no_run
//! use moonlet::{Agent, Event, Tool, json};
//!
//! let shout = Tool::new("shout", "Write text in capitals.", json!({ "text": "string: what to shout" }), |args| {
//!     Ok(args["text"].as_str().unwrap_or_default().to_uppercase())
//! });
//! let mut agent = Agent::builder()
//!     .set("model", "anthropic/claude-sonnet-5-6")
//!     .tool(shout.readonly())
//!     .on_event(|event| {
//!         if let Event::Text { text, .. } = event {
//!             print!("{text}");
//!         }
//!     })
//!     .build()?;
//! let outcome = agent.run("Shout the name of this project.")?;
//! # Ok::<(), moonlet::Error>(())
//! ```

#![deny(missing_docs)]
// Slicing a string by bytes panics inside a character: use `agent::clip` or `str::get`.
#![warn(clippy::string_slice)]

mod agent;
mod command_line;
mod embed;
mod model;
mod native;
mod os;
mod term;
mod tools;

pub use command_line::command_line;
pub use embed::{Agent, Builder, Canceller, Error, Event, Message, Outcome, Status, Tool};
pub use serde_json::{Value, json};

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct TheManualCompiles;
