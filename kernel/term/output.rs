//! Writing to the screen, which is standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::Once;

use super::editor;
use crate::os::{system, tty};

/// A front end that is cut short leaves its live rows there.
const ERASE_BELOW: &str = "\x1b[J";
const MARK_PASTES: &str = "\x1b[?2004h";
const UNMARK_PASTES: &str = "\x1b[?2004l";
/// Unicode has a picture for each control character, in order from here.
const CONTROL_PICTURES: u32 = 0x2400;
pub(super) const HIDE_CURSOR: &str = "\x1b[?25l";
pub(super) const SHOW_CURSOR: &str = "\x1b[?25h";

pub fn write(bytes: &[u8]) {
    // With the screen gone there is nowhere to say so.
    let _ = system::Blocking(io::stderr().lock()).write_all(bytes);
}

/// Whether the screen is a terminal that understands escape sequences.
pub fn is_capable() -> bool {
    let name = std::env::var("TERM").unwrap_or_default();
    io::stderr().is_terminal() && !["dumb", "emacs", "cons25"].contains(&name.to_lowercase().as_str())
}

/// Takes the keyboard: keys come at once and unechoed, pastes are marked, and the cursor is hidden.
pub fn make_raw() {
    extern "C" fn restore_at_exit() {
        restore();
    }
    static FIRST_USE: Once = Once::new();
    FIRST_USE.call_once(|| tty::at_exit(restore_at_exit));
    if tty::make_raw() && is_capable() {
        write([MARK_PASTES, HIDE_CURSOR].concat().as_bytes());
    }
}

/// Puts the terminal back as it was found. Any thread may call this, at any time.
pub fn restore() {
    editor::stop();
    if tty::restore() && is_capable() {
        write([ERASE_BELOW, UNMARK_PASTES, SHOW_CURSOR].concat().as_bytes());
    }
}

/// Makes visible whatever in `text` could control a terminal or reorder what it shows.
pub fn clean(text: &str) -> String {
    let mut cleaned = String::with_capacity(text.len());
    cleaned.extend(clean_characters(text));
    cleaned
}

/// The most memory that `clean` takes.
pub fn clean_length(text: &str) -> usize {
    let may_grow =
        text.bytes().any(|byte| byte == 0xc2 || (byte.is_ascii_control() && !b"\n\t".contains(&byte)));
    text.len() * if may_grow { 4 } else { 1 }
}

fn clean_characters(text: &str) -> impl Iterator<Item = char> {
    let visible = |c: char| match c {
        '\n' | '\t' => c,
        '\0'..='\x1f' => char::from_u32(CONTROL_PICTURES + c as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    let is_kept = |(at, c): &(usize, char)| *c != '\r' || text.as_bytes().get(at + 1) != Some(&b'\n');
    text.char_indices().filter(is_kept).map(move |(_, c)| visible(c))
}
