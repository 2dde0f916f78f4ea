//! A Jupyter notebook as its cells and their text output. Its pictures would fill a result with base64.

use std::fmt::Write;

use serde_json::Value;

use super::bash::Cleaner;
use crate::agent::json;

/// A larger notebook, or one that a memory cap has no room for, is shown as it is stored.
pub const MAX_BYTES: u64 = 32 << 20;
const MAX_VALUES: usize = 1_000_000;
/// Of a longer output, the middle is left out.
const MAX_OUTPUT_LINES: usize = 60;
const HEADING: &str = "[A notebook, by cell. On disk it is JSON, with a string for each line: \
                       edit_file matches that form, which grep shows.]\n";

/// `None` if it is not a notebook after all.
pub fn render(bytes: &[u8]) -> Option<String> {
    let notebook = json::parse(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes), MAX_VALUES).ok()?;
    let mut text = String::from(HEADING);
    for (cell, number) in notebook["cells"].as_array()?.iter().zip(1..) {
        let _ = writeln!(text, "[Cell {number}: {}]", cell["cell_type"].as_str().unwrap_or("code"));
        push_lines(&mut text, joined(&cell["source"], "").lines());
        for (name, _) in cell["attachments"].as_object().into_iter().flatten() {
            let _ = writeln!(text, "[The attached picture {name} is not shown.]");
        }
        for output in cell["outputs"].as_array().into_iter().flatten() {
            push_output(&mut text, output);
        }
    }
    Some(text)
}

fn push_output(text: &mut String, output: &Value) {
    let data = &output["data"];
    let written = [
        joined(&output["text"], ""),
        joined(&data["text/plain"], ""),
        joined(&data["text/markdown"], ""),
        joined(&output["traceback"], "\n"),
        joined(&output["evalue"], ""),
    ];
    let written = written.into_iter().find(|text| !text.is_empty());
    if let Some(written) = &written {
        let (mut cleaner, mut clean) = (Cleaner::default(), Vec::new());
        cleaner.push(written.as_bytes(), &mut clean);
        clean.extend(cleaner.finish());
        let clean = String::from_utf8_lossy(&clean);
        let mut lines: Vec<&str> = clean.lines().collect();
        let gap = format!("[{} lines are left out.]", lines.len().saturating_sub(MAX_OUTPUT_LINES));
        if lines.len() > MAX_OUTPUT_LINES {
            lines.splice(MAX_OUTPUT_LINES / 2..lines.len() - MAX_OUTPUT_LINES / 2, [gap.as_str()]);
        }
        push_lines(text, ["[Output]"].into_iter().chain(lines));
    }
    for (kind, _) in data.as_object().into_iter().flatten() {
        if kind.starts_with("image/") {
            let _ = writeln!(text, "[A picture ({kind}) is not shown.]");
        } else if written.is_none() {
            let _ = writeln!(text, "[Output as {kind} is not shown.]");
        }
    }
}

/// A notebook's text is a string, or a list of them.
fn joined(value: &Value, separator: &str) -> String {
    match value {
        Value::Array(parts) => Vec::from_iter(parts.iter().filter_map(Value::as_str)).join(separator),
        value => value.as_str().unwrap_or_default().into(),
    }
}

fn push_lines<'a>(text: &mut String, lines: impl Iterator<Item = &'a str>) {
    text.extend(lines.flat_map(|line| [line, "\n"]));
}

pub fn is_named(name: &str) -> bool {
    name.ends_with(".ipynb")
}
