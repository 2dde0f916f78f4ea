//! `moonlet /acp`, driven as an editor would. `tests/interop/acp.check` does that with the official client.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod editor;
mod endings;
mod mcp;
mod permissions;
mod prompts;
mod sessions;

use support::*;

fn echo() -> Server {
    Server::with(|request| say(format!("Heard {}.", request.last_user())))
}
