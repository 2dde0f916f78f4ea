//! `moonlet /web`, through its routes. `tests/interop/panel/` tests the page in a browser.

mod chat;
mod client;
mod drafts;
mod files;
mod guards;
mod resuming;
mod review;
