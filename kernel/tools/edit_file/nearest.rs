//! Showing the part of a file that comes closest to a text that is not in it.

use std::cmp::Reverse;

use crate::agent::clip;
use crate::os::secrets::Secrets;

const MAX_LINES: usize = 20;
const MAX_WIDTH: usize = 300;

pub fn show(text: &[u8], wanted: &str, secrets: &Secrets) -> String {
    let Ok(hidden) = secrets.try_find(text) else { return "Read the file again.".into() };
    // Each line is masked and decoded on its own, so that the text is never copied.
    let lines = || {
        let mut end = 0;
        let hidden = &hidden;
        text.split_inclusive(|&byte| byte == b'\n').map(move |line| {
            let start = end;
            end += line.len();
            let line = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line);
            let mut masked = Vec::new();
            secrets.write_masked_part(&line[..line.len().min(4 * MAX_WIDTH)], start, hidden, &mut masked);
            String::from_utf8_lossy(&masked).into_owned()
        })
    };
    let Some(start) = best_start(&mut lines(), wanted) else {
        return "Nothing in it comes close: read the file again.".into();
    };
    // In a long text, the first line that differs is the one worth seeing.
    let agreeing =
        lines().skip(start).zip(wanted.lines()).take_while(|(have, want)| have.trim() == want.trim());
    let length = wanted.lines().count();
    let skipped = agreeing.count().saturating_sub(MAX_LINES / 2).min(length.saturating_sub(MAX_LINES));
    let lines = lines().zip(1..).skip(start + skipped).take(length.min(MAX_LINES));
    let lines: Vec<String> = lines.map(|(line, number)| format!("{number}\t{}", visible(&line))).collect();
    format!("The nearest lines, with → for a tab and · for a trailing space:\n{}", lines.join("\n"))
}

/// Each line of the file votes for the start that would put it beside the wanted line that it is most like.
fn best_start(lines: &mut dyn Iterator<Item = String>, wanted: &str) -> Option<usize> {
    let wanted: Vec<_> = wanted.lines().take(MAX_LINES).map(letter_pairs).collect();
    // Only the latest starts can still get votes, so each takes over the place of an earlier one.
    let mut recent = [(0, Reverse(0)); MAX_LINES];
    let mut best = recent[0];
    for (number, line) in lines.enumerate() {
        recent[number % MAX_LINES] = (0, Reverse(number));
        let line = letter_pairs(&line);
        for (offset, wanted) in wanted.iter().enumerate() {
            let count = |combine: fn(u128, u128) -> u128| -> u32 {
                line.iter().zip(wanted).map(|(a, b)| combine(*a, *b).count_ones()).sum()
            };
            let (shared, all) = (count(|a, b| a & b), count(|a, b| a | b));
            if shared > 0 && 4 * shared >= all {
                let start = &mut recent[number.saturating_sub(offset) % MAX_LINES];
                start.0 += 100 * shared * shared / all;
                best = best.max(*start);
            }
        }
    }
    let (votes, Reverse(start)) = best;
    (votes > 0).then_some(start)
}

/// The set of neighbouring letters in a line, hashed into bits so that comparing two lines takes no time.
fn letter_pairs(line: &str) -> [u128; 4] {
    let mut bits = [0; 4];
    let mut previous = 0;
    for byte in clip(line, MAX_WIDTH).bytes().filter(|byte| !byte.is_ascii_whitespace()) {
        let byte = usize::from(byte.to_ascii_lowercase());
        let bit = (previous * 73 + byte) % 509;
        bits[bit / 128] |= 1 << (bit % 128);
        previous = byte;
    }
    bits
}

fn visible(line: &str) -> String {
    let shown = clip(line, MAX_WIDTH);
    let content = shown.trim_end_matches(' ');
    let end = if shown.len() < line.len() { "…".into() } else { "·".repeat(shown.len() - content.len()) };
    let letters = content.chars().map(|letter| match letter {
        '\t' => "→".into(),
        ' ' => " ".into(),
        _ if letter.is_whitespace()
            || letter.is_control()
            || matches!(letter, '\u{200b}'..='\u{200f}' | '\u{feff}') =>
        {
            letter.escape_unicode().to_string()
        }
        _ => letter.to_string(),
    });
    letters.chain([end]).collect()
}
