//! `moonlet /acp`, driven as an editor would. `tests/interop/acp.check` does that with the official client.

mod bad_input;
mod editor;
mod endings;
mod mcp;
mod permissions;
mod prompts;
mod sessions;
mod signing_in;
