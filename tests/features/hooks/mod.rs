//! Command hooks.

mod events;
mod more_events;
mod trust;

use crate::support::*;

/// A config with one hook.
fn hook(event: &str, command: &str) -> Value {
    json!({ "hooks": { event: [{ "hooks": [{ "type": "command", "command": command }] }] } })
}
