use proptest::prelude::*;

use super::*;
use crate::tools::tests::seeded;

/// Applies a diff strictly: its numbers and its context must all be right.
fn patch(old: &str, diff: &str) -> String {
    let old: Vec<&str> = old.split_inclusive('\n').collect();
    let (mut new, mut next) = (Vec::new(), 0);
    for hunk in format!("\n{diff}").replace("\n@@ ", "\n\0").split('\0').skip(1) {
        let (header, body) = hunk.split_once(" @@\n").unwrap();
        let [from, to] = [0, 1].map(|side| {
            let numbers: Vec<usize> = header
                .split(' ')
                .nth(side)
                .unwrap()
                .split(',')
                .map(|number| number.trim_start_matches('-').parse().unwrap())
                .collect();
            let length = numbers.get(1).copied().unwrap_or(1);
            let start = numbers[0] - usize::from(length > 0);
            start..start + length
        });
        new.extend(old[next..from.start].iter().map(|line| line.to_string()));
        next = from.start;
        assert_eq!(new.len(), to.start);
        for line in body.replace("\n\\ No newline at end of file\n", "\0\n").split_inclusive('\n') {
            let (sign, line) = line.split_at(1);
            let line = line.replace("\0\n", "");
            if sign != "+" {
                assert_eq!(old[next], line);
                next += 1;
            }
            new.extend((sign != "-").then_some(line));
        }
        assert_eq!((next, new.len()), (from.end, to.end));
    }
    new.concat() + &old[next..].concat()
}

fn longest_common(old: &[&str], new: &[&str]) -> usize {
    let mut table = vec![vec![0; new.len() + 1]; old.len() + 1];
    for (x, y) in (0..old.len()).flat_map(|x| (0..new.len()).map(move |y| (x, y))) {
        table[x + 1][y + 1] =
            if old[x] == new[y] { table[x][y] + 1 } else { table[x][y + 1].max(table[x + 1][y]) };
    }
    table[old.len()][new.len()]
}

#[test]
fn the_format_is_the_usual_one() {
    assert_eq!(unified("a\n", "a\n"), "");
    assert_eq!(unified("", "a\n"), "@@ -0,0 +1 @@\n+a\n");
    assert_eq!(
        unified("1\n2\n3\n4\n5\n", "1\n2\n3\n4\n5"),
        "@@ -2,4 +2,4 @@\n 2\n 3\n 4\n-5\n+5\n\\ No newline at end of file\n"
    );
}

#[test]
fn a_diff_with_very_many_edits_is_still_right_and_small() {
    let text = |word: &str| -> String {
        (0..3000).map(|line| format!("{line}{}\n", if line % 3 == 0 { word } else { "" })).collect()
    };
    let diff = Diff::new(&text("old"), &text("new"));
    assert_eq!(patch(&text("old"), &diff.text), text("new"));
    assert_eq!((diff.added, diff.removed), (1000, 1000));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_diff_applies_and_is_the_shortest(old in "([abc]?\n){0,25}a?", new in "([abc]?\n){0,25}a?", shared in "(x\n){0,9}") {
        let (old, new) = (format!("{shared}{old}{shared}{new}"), format!("{shared}{new}{shared}{new}"));
        let diff = Diff::new(&old, &new);
        prop_assert_eq!(&patch(&old, &diff.text), &new);
        let [old, new] = [&old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        prop_assert_eq!(diff.removed, old.len() - longest_common(&old, &new));
    }
}
