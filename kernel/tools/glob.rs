//! Globs. All the ways through a pattern are followed side by side, so none takes exponential time.

/// Whether the whole of `path` fits `pattern`: `*`, `?`, `**`, `[a-z]`, `{a,b}`, and `\` to escape.
pub fn matches(pattern: &str, path: &str) -> bool {
    Glob::new(pattern.as_bytes(), Syntax::Shell).matches(path.as_bytes())
}

/// A pattern in which each `[...]` also stands for itself, as in the folder `app/[id]` of a web framework.
pub fn with_literal_brackets(pattern: &str) -> String {
    let pattern: Vec<char> = pattern.chars().collect();
    let (mut widened, mut at, mut classes) = (String::new(), 0, Classes::default());
    while let Some(&letter) = pattern.get(at) {
        let class_length =
            (letter == '[').then(|| classes.read(&pattern[at + 1..])).flatten().map(|found| found.1);
        let end = pattern.len().min(at + 1 + class_length.unwrap_or(usize::from(letter == '\\')));
        let written = String::from_iter(&pattern[at..end]);
        if class_length.is_some() {
            let escaped: String = written.chars().flat_map(|letter| ['\\', letter]).collect();
            widened += &format!("{{{written},{escaped}}}");
        } else {
            widened += &written;
        }
        at = end;
    }
    widened
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Shell,
    /// As in `.gitignore`: no braces, `?` is one byte, and a malformed pattern matches nothing.
    Git,
}

pub struct Glob {
    syntax: Syntax,
    steps: Vec<Step>,
    /// What every match starts with, ends with and holds. Most paths are turned away on these alone.
    prefix: Vec<u8>,
    suffix: Vec<u8>,
    longest: Vec<u8>,
}

enum Step {
    Letter(char),
    /// One letter, but never a slash.
    Class {
        ranges: Vec<(char, char)>,
        negated: bool,
    },
    Star {
        crosses_slash: bool,
    },
    /// Go on with the next step, and also with this later one.
    Fork(usize),
    Jump(usize),
}

const NEVER: Step = Step::Class { ranges: Vec::new(), negated: false };

const NAMED_CLASSES: [(&str, &str); 12] = [
    ("[:alnum:]", "09AZaz"),
    ("[:alpha:]", "AZaz"),
    ("[:blank:]", "  \t\t"),
    ("[:cntrl:]", "\0\x1f\x7f\x7f"),
    ("[:digit:]", "09"),
    ("[:graph:]", "!~"),
    ("[:lower:]", "az"),
    ("[:print:]", " ~"),
    ("[:punct:]", "!/:@[`{~"),
    ("[:space:]", "  \t\r"),
    ("[:upper:]", "AZ"),
    ("[:xdigit:]", "09AFaf"),
];

impl Glob {
    pub fn new(pattern: &[u8], syntax: Syntax) -> Self {
        let steps = compile(&letters(pattern, syntax), syntax);
        // The runs of plain letters that no match can leave out.
        let mut runs = vec![Vec::new()];
        let mut optional_until = 0;
        for (at, step) in steps.iter().enumerate() {
            match (step, runs.last_mut()) {
                (Step::Letter(letter), Some(run)) if at >= optional_until && letter.is_ascii() => {
                    run.push(*letter as u8)
                }
                _ => runs.push(Vec::new()),
            }
            if let Step::Fork(to) | Step::Jump(to) = step {
                optional_until = optional_until.max(*to);
            }
        }
        let longest = runs.iter().max_by_key(|run| run.len()).cloned().unwrap_or_default();
        Self { syntax, steps, prefix: runs[0].clone(), suffix: runs.pop().unwrap_or_default(), longest }
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        self.has_fixed_parts(path) && self.run(&letters(path, self.syntax))
    }

    /// Comparing one byte first spares most paths a call to `memcmp`.
    fn has_fixed_parts(&self, path: &[u8]) -> bool {
        let Self { prefix, suffix, longest, .. } = self;
        if !suffix.is_empty() && (path.last() != suffix.last() || !path.ends_with(suffix)) {
            return false;
        }
        if !prefix.is_empty() && (path.first() != prefix.first() || !path.starts_with(prefix)) {
            return false;
        }
        longest.is_empty()
            || (0..path.len()).any(|at| path[at] == longest[0] && path[at..].starts_with(longest))
    }

    fn run(&self, path: &[char]) -> bool {
        let mut active = vec![false; self.steps.len() + 1];
        active[0] = true;
        self.follow_free_steps(&mut active);
        for &letter in path {
            active[self.steps.len()] = false;
            // Backwards, so that no step is taken twice for one letter.
            for (at, step) in self.steps.iter().enumerate().rev() {
                if !std::mem::take(&mut active[at]) {
                    continue;
                }
                match step {
                    Step::Letter(wanted) => active[at + 1] |= letter == *wanted,
                    Step::Class { ranges, negated } => {
                        let is_listed = ranges.iter().any(|&(low, high)| (low..=high).contains(&letter));
                        active[at + 1] |= letter != '/' && is_listed != *negated;
                    }
                    Step::Star { crosses_slash } => active[at] = *crosses_slash || letter != '/',
                    Step::Fork(_) | Step::Jump(_) => {}
                }
            }
            self.follow_free_steps(&mut active);
        }
        active[self.steps.len()]
    }

    fn follow_free_steps(&self, active: &mut [bool]) {
        for (at, step) in self.steps.iter().enumerate() {
            match *step {
                _ if !active[at] => {}
                Step::Star { .. } => active[at + 1] = true,
                Step::Fork(to) => {
                    active[at + 1] = true;
                    active[to] = true;
                }
                Step::Jump(to) => active[to] = true,
                Step::Letter(_) | Step::Class { .. } => {}
            }
        }
    }
}

fn letters(bytes: &[u8], syntax: Syntax) -> Vec<char> {
    match syntax {
        Syntax::Shell => String::from_utf8_lossy(bytes).chars().collect(),
        Syntax::Git => bytes.iter().map(|&byte| char::from(byte)).collect(),
    }
}

fn compile(pattern: &[char], syntax: Syntax) -> Vec<Step> {
    let is_syntax = if syntax == Syntax::Shell { braces(pattern) } else { vec![false; pattern.len()] };
    let is_edge = |at: usize| pattern.get(at).is_none_or(|&letter| letter == '/' || is_syntax[at]);
    let malformed = |letter| if syntax == Syntax::Git { NEVER } else { Step::Letter(letter) };
    let mut steps = Vec::new();
    // For each open brace: the fork before its latest choice, and the jumps that end the earlier ones.
    let mut open: Vec<(usize, Vec<usize>)> = Vec::new();
    let mut classes = Classes::default();
    let mut at = 0;
    while let Some(&letter) = pattern.get(at) {
        let (start, here) = (at, steps.len());
        at += 1;
        match letter {
            '{' if is_syntax[start] => {
                open.push((here, Vec::new()));
                steps.push(Step::Jump(here + 1));
            }
            ',' if is_syntax[start] => {
                let Some((fork, jumps)) = open.last_mut() else { continue };
                steps[std::mem::replace(fork, here + 1)] = Step::Fork(here + 1);
                jumps.push(here);
                steps.extend([NEVER, Step::Jump(here + 2)]);
            }
            '}' if is_syntax[start] => {
                let Some((_, jumps)) = open.pop() else { continue };
                for jump in jumps {
                    steps[jump] = Step::Jump(here);
                }
            }
            '*' => {
                at += pattern[at..].iter().take_while(|&&letter| letter == '*').count();
                let crosses_slash = at - start > 1 && (start == 0 || is_edge(start - 1)) && is_edge(at);
                if crosses_slash && pattern.get(at) == Some(&'/') {
                    steps.extend([Step::Fork(here + 3), Step::Star { crosses_slash }, Step::Letter('/')]);
                    at += 1;
                } else {
                    steps.push(Step::Star { crosses_slash });
                }
            }
            '?' => steps.push(Step::Class { ranges: Vec::new(), negated: true }),
            '[' => {
                let (step, length) = classes.read(&pattern[at..]).unwrap_or((malformed('['), 0));
                steps.push(step);
                at += length;
            }
            '\\' => {
                steps.push(pattern.get(at).map_or(malformed('\\'), |&escaped| Step::Letter(escaped)));
                at += 1;
            }
            _ => steps.push(Step::Letter(letter)),
        }
    }
    steps
}

/// Marks the braces and commas that form choices. As in a shell, `{a}` and a lone brace are plain letters.
fn braces(pattern: &[char]) -> Vec<bool> {
    let mut is_syntax = vec![false; pattern.len()];
    // For each open brace: where it and its commas are.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut at = 0;
    let mut classes = Classes::default();
    while let Some(letter) = pattern.get(at) {
        match letter {
            '\\' => at += 1,
            '[' => at += classes.read(&pattern[at + 1..]).map_or(0, |(_, length)| length),
            '{' => open.push(vec![at]),
            ',' => {
                if let Some(marks) = open.last_mut() {
                    marks.push(at);
                }
            }
            '}' => {
                if let Some(marks) = open.pop().filter(|marks| marks.len() > 1) {
                    for mark in marks {
                        is_syntax[mark] = true;
                    }
                    is_syntax[at] = true;
                }
            }
            _ => {}
        }
        at += 1;
    }
    is_syntax
}

/// After a `[` that never closes, no later one is looked into: that would take quadratic time.
#[derive(Default)]
struct Classes {
    one_is_open: bool,
}

impl Classes {
    fn read(&mut self, pattern: &[char]) -> Option<(Step, usize)> {
        let found = if self.one_is_open { None } else { class(pattern) };
        self.one_is_open = found.is_none();
        found
    }
}

/// Reads what follows a `[`, and tells how long it was.
fn class(pattern: &[char]) -> Option<(Step, usize)> {
    let negated = matches!(pattern.first(), Some('!' | '^'));
    let mut ranges = Vec::new();
    let mut at = usize::from(negated);
    let take = |at: &mut usize| {
        *at += if pattern.get(*at) == Some(&'\\') { 2 } else { 1 };
        pattern.get(*at - 1).copied()
    };
    while *pattern.get(at)? != ']' || ranges.is_empty() {
        let is_next = |name: &str| name.chars().eq(pattern[at..].iter().take(name.len()).copied());
        if let Some((name, bounds)) = NAMED_CLASSES.iter().find(|(name, _)| is_next(name)) {
            ranges.extend(bounds.as_bytes().chunks(2).map(|pair| (char::from(pair[0]), char::from(pair[1]))));
            at += name.len();
            continue;
        }
        let low = take(&mut at)?;
        ranges.push((low, low));
        if pattern.get(at) == Some(&'-') && pattern.get(at + 1) != Some(&']') {
            at += 1;
            ranges.push((low, take(&mut at)?));
        }
    }
    Some((Step::Class { ranges, negated }, at + 1))
}

#[cfg(test)]
mod tests;
