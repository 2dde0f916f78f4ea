//! Turns a key that rustyline has read back into bytes, so that it can be read again.

use rustyline::{KeyCode, KeyEvent, Modifiers};

const FUNCTION_KEYS: [u8; 12] = [11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24];

/// What an xterm sends for this key; nothing if it has no name.
pub fn sequence(KeyEvent(code, modifiers): KeyEvent) -> String {
    let [shift, alt, ctrl] =
        [Modifiers::SHIFT, Modifiers::ALT, Modifiers::CTRL].map(|m| modifiers.contains(m));
    let plain = |c: char| if alt { format!("\x1b{c}") } else { c.to_string() };
    let held = 1 + u8::from(shift) + 2 * u8::from(alt) + 4 * u8::from(ctrl);
    let special = |number: u8, end: char| format!("\x1b[{number};{held}{end}");
    match code {
        KeyCode::Char(c) if ctrl && c.is_ascii() => plain(char::from(c as u8 & 0x1f)),
        KeyCode::Char(c) => plain(c),
        KeyCode::Enter => plain('\r'),
        KeyCode::Tab => plain('\t'),
        KeyCode::Backspace => plain('\x7f'),
        KeyCode::Esc => plain('\x1b'),
        KeyCode::BackTab => "\x1b[Z".into(),
        KeyCode::BracketedPasteStart => "\x1b[200~".into(),
        KeyCode::BracketedPasteEnd => "\x1b[201~".into(),
        KeyCode::Up => special(1, 'A'),
        KeyCode::Down => special(1, 'B'),
        KeyCode::Right => special(1, 'C'),
        KeyCode::Left => special(1, 'D'),
        KeyCode::End => special(1, 'F'),
        KeyCode::Home => special(1, 'H'),
        KeyCode::Insert => special(2, '~'),
        KeyCode::Delete => special(3, '~'),
        KeyCode::PageUp => special(5, '~'),
        KeyCode::PageDown => special(6, '~'),
        KeyCode::F(number @ 1..=12) => special(FUNCTION_KEYS[usize::from(number - 1)], '~'),
        _ => String::new(),
    }
}
