//! How a scripted model knows compaction's request, and what it answers.

use super::Request;

pub const SUMMARY: &str = "Goal: the notes that the model wrote.";

pub fn asks_for_summary(request: &Request) -> bool {
    request.messages().last().is_some_and(|last| last.text.contains("Write a summary of this conversation"))
}
