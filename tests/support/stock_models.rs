//! Scripted models that answer whatever they are asked.

use super::*;

/// Repeats the last prompt.
pub fn echo() -> Server {
    Server::with(|request| say(format!("Heard {}.", request.last_user())))
}

/// Says how many prompts it has had.
pub fn parrot() -> Server {
    Server::with(|request| say(format!("Heard {}.", request.texts("user").len())))
}

pub fn agreeable() -> Server {
    Server::with(|_| say("Fine."))
}
