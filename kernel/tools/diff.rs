//! Differences between two texts, by Myers's method.

use std::ops::Range;

const CONTEXT: usize = 3;
/// After this many edits the best path so far is taken as settled. That bounds time and memory;
/// a larger diff is still right, though perhaps not the shortest.
const MAX_EDITS: usize = 256;

/// The hunks of a unified diff, with no file names before them.
pub fn unified(old: &str, new: &str) -> String {
    Diff::new(old, new).text
}

pub struct Diff {
    pub text: String,
    pub added: usize,
    pub removed: usize,
    /// Once the text is longer than this, lines are only counted.
    limit: usize,
    has_uncompared: bool,
}

impl Diff {
    pub fn new(old: &str, new: &str) -> Self {
        let mut diff = Self::limited(usize::MAX);
        diff.add(old, new, [0, 0]);
        diff
    }

    /// An empty one, to which the parts of two texts are added.
    pub fn limited(limit: usize) -> Self {
        Self { text: String::new(), added: 0, removed: 0, limit, has_uncompared: false }
    }

    /// Whether the text, cut at the limit, would lack something.
    pub fn is_partial(&self) -> bool {
        self.has_uncompared || self.text.len() > self.limit
    }

    /// Counts parts that there is no memory to compare as wholly different.
    pub fn add_uncompared(&mut self, old_lines: usize, new_lines: usize) {
        (self.removed, self.added, self.has_uncompared) =
            (self.removed + old_lines, self.added + new_lines, true);
    }

    /// `lines_before` says where the old part and the new part are in their texts.
    pub fn add(&mut self, old: &str, new: &str, lines_before: [usize; 2]) {
        let (skipped, old, new) = differing_lines(old, new);
        let changes = changes(&old, &new);
        let span = |side: usize, start: usize, end: usize| match (lines_before[side] + skipped, end - start) {
            (before, 1) => (before + end).to_string(),
            (before, length) => format!("{},{length}", before + start + usize::from(length > 0)),
        };
        for hunk in changes.chunk_by(|(one, _), (next, _)| next.start - one.end <= 2 * CONTEXT) {
            let (first_removed, first_added) = &hunk[0];
            let (last_removed, last_added) = &hunk[hunk.len() - 1];
            let before = first_removed.start.min(CONTEXT);
            let after = (old.len() - last_removed.end).min(CONTEXT);
            let mut next = first_removed.start - before;
            let from = span(0, next, last_removed.end + after);
            let to = span(1, first_added.start - before, last_added.end + after);
            self.push("", &[&format!("@@ -{from} +{to} @@\n")]);
            for (removed, added) in hunk {
                self.push(" ", &old[next..removed.start]);
                self.push("-", &old[removed.clone()]);
                self.push("+", &new[added.clone()]);
                self.removed += removed.len();
                self.added += added.len();
                next = removed.end;
            }
            self.push(" ", &old[next..next + after]);
        }
    }

    fn push(&mut self, sign: &str, lines: &[&str]) {
        for line in lines {
            if self.is_partial() {
                return;
            }
            let note = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            self.text.extend([sign, line.split_at(line.ceil_char_boundary(self.limit)).0, note]);
        }
    }
}

/// The lines that matter, and how many come before them. A small edit of a large file then takes little memory.
fn differing_lines<'a>(old: &'a str, new: &'a str) -> (usize, Vec<&'a str>, Vec<&'a str>) {
    let lines = |text: &'a str| text.split_inclusive('\n');
    let start = lines(old).zip(lines(new)).take_while(|(old, new)| old == new).count();
    let counts = [old, new].map(|text| lines(text).count());
    let ends = lines(old).rev().zip(lines(new).rev()).take(counts[0].min(counts[1]) - start);
    let end = ends.take_while(|(old, new)| old == new).count();
    let (start, end) = (start.saturating_sub(CONTEXT), end.saturating_sub(CONTEXT));
    let middle = |text, count: usize| lines(text).take(count - end).skip(start).collect();
    (start, middle(old, counts[0]), middle(new, counts[1]))
}

/// Each run of `old` that gives way to a run of `new`, in order.
pub fn changes<T: PartialEq>(old: &[T], new: &[T]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut changes: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    let shared = |(old, new): &(&T, &T)| old == new;
    let start = old.iter().zip(new).take_while(shared).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(shared).count();
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    let mut at = (start, start);
    while at != (old.len(), new.len()) {
        let edits;
        (edits, at) = advance(old, new, at);
        for ((x, y), (to_x, to_y)) in edits {
            match changes.last_mut() {
                Some((removed, added)) if (removed.end, added.end) == (x, y) => {
                    (removed.end, added.end) = (to_x, to_y)
                }
                _ => changes.push((x..to_x, y..to_y)),
            }
        }
    }
    changes
}

/// How many items of the old and of the new have been dealt with.
type Point = (usize, usize);

/// The edits on the path that gets furthest from `start`, and where it ends.
fn advance<T: PartialEq>(old: &[T], new: &[T], start: Point) -> (Vec<(Point, Point)>, Point) {
    let goal = (old.len(), new.len());
    if start.0 == goal.0 || start.1 == goal.1 {
        return (vec![(start, goal)], goal);
    }
    let slide = |(x, y): Point| {
        let run = old[x..].iter().zip(&new[y..]).take_while(|(old, new)| old == new).count();
        (x + run, y + run)
    };
    // The better way to have made one edit more than `row` did, `removals` of them removals.
    let step = |row: &[Option<Point>], removals: usize| {
        let removal = removals.checked_sub(1).and_then(|fewer| row[fewer]).filter(|from| from.0 < goal.0);
        let addition = row.get(removals).copied().flatten().filter(|from| from.1 < goal.1);
        let ways = [removal.map(|(x, y)| ((x, y), (x + 1, y))), addition.map(|(x, y)| ((x, y), (x, y + 1)))];
        ways.into_iter().flatten().max_by_key(|(_, to)| to.0)
    };
    // Row n has the furthest points after n edits.
    let mut rows = Vec::new();
    let mut row = vec![Some(slide(start))];
    while rows.len() < MAX_EDITS && !row.contains(&Some(goal)) {
        let next = (0..=row.len()).map(|removals| step(&row, removals).map(|(_, to)| slide(to))).collect();
        rows.push(std::mem::replace(&mut row, next));
    }
    let reached = row.iter().enumerate().filter_map(|(removals, point)| Some((removals, (*point)?)));
    let (mut removals, end) =
        reached.max_by_key(|(_, (x, y))| x + y).expect("short of the goal, some edit is possible");
    let mut edits = Vec::new();
    for row in rows.iter().rev() {
        let (from, to) = step(row, removals).expect("the path came this way");
        removals -= to.0 - from.0;
        edits.push((from, to));
    }
    edits.reverse();
    (edits, end)
}

#[cfg(test)]
mod tests;
