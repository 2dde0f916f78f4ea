//! The commands for stored sessions. `tests/contract/` tests the log itself.

mod commands;
mod export;
mod inspect;
