//! Skills, and commands from Markdown.

mod commands;
mod listing;
mod many;
mod places;
