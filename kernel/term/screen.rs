//! Writing to the screen, which is standard error.

use std::io::{self, Write};

use crate::os::tty;

const LEAVE_BRACKETED_PASTE: &str = "\x1b[?2004l";

pub fn write(bytes: &[u8]) {
    // With the screen gone there is nowhere to say so.
    let _ = io::stderr().write_all(bytes);
}

/// Puts the terminal back as it was found. Any thread may call this, at any time.
pub fn restore() {
    if tty::restore() && tty::size().is_some() {
        write(LEAVE_BRACKETED_PASTE.as_bytes());
    }
}

/// Makes visible whatever in `text` could control a terminal or reorder what it shows.
pub fn clean(text: &str) -> String {
    let visible = |c: char| match c {
        '\n' | '\t' => c,
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.replace("\r\n", "\n").chars().map(visible).collect()
}
