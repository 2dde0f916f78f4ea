//! `moonlet /web`, through its routes. `tests/interop/panel.check` tests the page in a browser.

#[path = "../support/mod.rs"]
mod support;

mod chat;
mod client;
mod files;
mod guards;
mod review;
