//! Splits off the reasoning that some models write between `<think>` tags at the start of their text.

use std::mem;

use super::Delta;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

#[derive(Default)]
pub struct ThinkSplitter {
    place: Place,
    /// What may yet turn out to be a tag.
    held: String,
}

#[derive(Clone, Copy, Default)]
enum Place {
    #[default]
    Start,
    Inside,
    JustAfter,
    Answer,
}

impl ThinkSplitter {
    pub fn push(&mut self, text: &str, out: &mut Vec<Delta>) {
        match self.place {
            Place::Start => {
                self.held.push_str(text);
                if text.trim_start().is_empty() || is_partial(self.held.trim_start(), OPEN) {
                    return;
                }
                let held = mem::take(&mut self.held);
                let inside = held.trim_start().strip_prefix(OPEN);
                self.place = if inside.is_some() { Place::Inside } else { Place::Answer };
                self.push(inside.unwrap_or(&held), out);
            }
            Place::Inside => {
                let held = mem::take(&mut self.held) + text;
                if let Some((thought, answer)) = held.split_once(CLOSE) {
                    out.push(Delta::Reasoning(thought.into()));
                    self.place = Place::JustAfter;
                    return self.push(answer, out);
                }
                let tag =
                    held.rfind('<').map(|at| held.split_at(at)).filter(|(_, end)| is_partial(end, CLOSE));
                let (thought, end) = tag.unwrap_or((&held, ""));
                out.push(Delta::Reasoning(thought.into()));
                self.held = end.into();
            }
            Place::JustAfter if text.trim_start().is_empty() => {}
            Place::JustAfter => {
                self.place = Place::Answer;
                self.push(text.trim_start(), out);
            }
            Place::Answer => out.push(Delta::Text(text.into())),
        }
    }

    /// No more text is coming, so what was held back was no tag.
    pub fn flush(&mut self, out: &mut Vec<Delta>) {
        let held = mem::take(&mut self.held);
        out.push(if matches!(self.place, Place::Inside) {
            Delta::Reasoning(held)
        } else {
            Delta::Text(held)
        });
    }
}

fn is_partial(text: &str, tag: &str) -> bool {
    text.len() < tag.len() && tag.starts_with(text)
}
