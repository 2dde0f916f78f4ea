//! Comments such as `# ... rest unchanged ...`, which a model writes in place of code that it means to keep.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

const MAX_LINE: usize = 160;

/// Each is all that is left of a line without its comment signs, brackets and dots.
const PHRASES: [&str; 5] = [
    r"(keep )?(the )?(rest|remainder)( of (the |your |this )?\w+( \w+)?)?",
    r"(keep |your |the )?(existing|previous|remaining|original|other|unchanged|same) (\w+ )?(code|content|lines|implementation|logic|methods|functions|imports|tests|sections)",
    r"(everything else|(\S+ ){0,3}(code|content|methods|functions|imports|file) (unchanged|omitted)|unchanged|omitted|same as before)",
    r"(其余|其他|其它|剩余|原有|以下|以上)\S{0,12}(不变|省略|同上|相同|代码)",
    r"(此处)?省略(其\S{1,8}|\S{0,4}代码)?",
];
/// What may follow a phrase.
const ENDINGS: &str = r"( (is|are|go(es)?|stays?|remains?|continues?|here|below|unchanged|the same|as (is|before)|omitted|for brevity))*";
/// With dots before or after it, one such word is enough.
const HINTS: &str = r"(?i)\b(rest|remain\w*|existing|unchanged|same|previous|other|omitted|more|etc|snip|truncated)\b|不变|省略|其余";

static PHRASE: LazyLock<Regex> =
    LazyLock::new(|| compile(&format!("(?i)^({}){ENDINGS}$", PHRASES.join("|"))));
static HINT: LazyLock<Regex> = LazyLock::new(|| compile(HINTS));

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A line of `new` that seems to stand for lines of `old`, which would be lost.
pub fn find<'a>(old: &[u8], new: &'a str) -> Option<&'a str> {
    let old_lines = || old.split_inclusive(|&byte| byte == b'\n');
    if new.lines().count() >= old_lines().count() {
        return None;
    }
    let suspects = || new.lines().map(str::trim).filter(|line| is_placeholder(line));
    let mut unknown: HashSet<&str> = suspects().collect();
    if unknown.is_empty() {
        return None;
    }
    for line in old_lines().filter_map(|line| str::from_utf8(line).ok()) {
        unknown.remove(line.trim());
    }
    suspects().find(|line| unknown.contains(line))
}

fn is_placeholder(line: &str) -> bool {
    let after_code =
        [" # ", " // ", " /* "].iter().find_map(|sign| line.find(sign)).and_then(|at| line.get(at + 1..));
    is_placeholder_remark(line)
        || after_code.is_some_and(|remark| remark.contains("...") && is_placeholder_remark(remark))
}

fn is_placeholder_remark(line: &str) -> bool {
    let is_remark = ["\"\"\"", "#", "//", "/*", "{/*", "<!--", "--", ";", "%", "[", "(", "...", "…"]
        .iter()
        .any(|start| line.starts_with(start));
    // Python's bare `...` is a function's body.
    if !is_remark || line.len() > MAX_LINE || line == "..." {
        return false;
    }
    let inside =
        line.trim_matches(|sign: char| sign.is_whitespace() || "#/*{}<!->;%[]()（）\"".contains(sign));
    let words = inside.trim_matches(|sign: char| sign.is_whitespace() || ".…。()[]".contains(sign));
    let has_dots = ["...", "…"].iter().any(|dots| inside.starts_with(dots) || inside.ends_with(dots));
    // JavaScript spreads a value with `...rest`.
    let is_spread =
        line.trim_start_matches(['[', '(']).strip_prefix("...").is_some_and(|name| !name.starts_with(' '));
    if is_spread && !inside.ends_with("...") {
        false
    } else if has_dots {
        words.is_empty() && !line.starts_with(['[', '(']) || HINT.is_match(words)
    } else {
        PHRASE.is_match(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_told_from_code_and_comments() {
        for line in [
            "# ... rest unchanged ...",
            "// ... existing code ...",
            "/* rest of the file */",
            "<!-- The other sections remain the same -->",
            "{/* ... */}",
            "# ...",
            "-- (previous code here)",
            "[Remaining content omitted for brevity]",
            "... (same as above)",
            "# 其余代码保持不变",
            "# Rest of the file stays as is",
            "// (keep the rest as is)",
            "pass  # ... rest unchanged ...",
            "\"\"\"... rest unchanged ...\"\"\"",
            "# Existing code continues here",
        ] {
            assert!(is_placeholder(line), "{line}");
        }
        for line in [
            "...",
            "...rest,",
            "[...rest]",
            "[...rest, other]",
            "(first, ...rest) => {",
            "# The rest of the list is sorted below.",
            "// Loading...",
            "print('unchanged')",
            "# ---",
            "# Return the input unchanged",
            "// Both branches are the same",
            "# the default port is omitted",
            "# 省略参数时使用默认值",
        ] {
            assert!(!is_placeholder(line), "{line}");
        }
    }
}
