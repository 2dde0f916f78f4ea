//! `moonlet /web`, through its routes. `tests/interop/panel.check` tests the page in a browser.

mod chat;
mod client;
mod files;
mod guards;
mod review;
