//! JSON as people write it by hand.

use std::collections::HashSet;

/// Blanks out what people add to JSON (a BOM, comments, trailing commas), so that lines keep their numbers.
pub fn relax(text: &[u8]) -> Vec<u8> {
    let mut bytes = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text).to_vec();
    let mut last_comma = None;
    let mut at = 0;
    while at < bytes.len() {
        let rest = &bytes[at..];
        let comment = match rest {
            [b'/', b'/', ..] => Some(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
            [b'/', b'*', inside @ ..] => memchr::memmem::find(inside, b"*/").map(|end| end + 4),
            _ => None,
        };
        if let Some(length) = comment {
            for byte in &mut bytes[at..at + length] {
                if *byte != b'\n' {
                    *byte = b' ';
                }
            }
            at += length;
            continue;
        }
        let byte = bytes[at];
        if let (b']' | b'}', Some(comma)) = (byte, last_comma) {
            bytes[comma] = b' ';
        }
        if !byte.is_ascii_whitespace() {
            last_comma = (byte == b',').then_some(at);
        }
        at = if byte == b'"' { end_of_string(&bytes, at) } else { at + 1 };
    }
    bytes
}

/// The first key that an object has twice, with its line. A parser would keep only the later value.
/// `text` is valid JSON.
pub fn repeated_key(text: &[u8]) -> Option<(String, usize)> {
    let mut open_objects: Vec<HashSet<String>> = Vec::new();
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        let end = if byte == b'"' { end_of_string(text, at) } else { at + 1 };
        match byte {
            b'{' => open_objects.push(HashSet::new()),
            b'}' => {
                open_objects.pop();
            }
            b'"' if text.get(end..)?.trim_ascii_start().starts_with(b":") => {
                let key = serde_json::from_slice(&text[at..end]).ok()?;
                if let Some(key) = open_objects.last_mut()?.replace(key) {
                    return Some((key, 1 + memchr::memchr_iter(b'\n', &text[..at]).count()));
                }
            }
            _ => {}
        }
        at = end;
    }
    None
}

/// In bytes, as it is written.
pub fn longest_string(text: &[u8]) -> usize {
    let (mut end, mut longest) = (0, 0);
    while let Some(gap) = text.get(end..).and_then(|rest| memchr::memchr(b'"', rest)) {
        let start = end + gap;
        end = end_of_string(text, start);
        longest = longest.max(end - start);
    }
    longest
}

/// Just past the closing quote of the string that opens at `start`.
fn end_of_string(text: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(found) = text.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if text[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    text.len() + 1
}
