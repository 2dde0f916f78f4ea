use proptest::prelude::*;

use super::{locate, nearest, splice};
use crate::tools::draft::Draft;
use crate::tools::tests::seeded;

fn spliced(
    text: &[u8],
    (leeway, places): locate::Found,
    old: &str,
    new: &str,
    only_ascii: bool,
) -> Option<Vec<u8>> {
    let mut draft = Draft::new(text.into());
    draft.apply(splice::plan(text, places, leeway, old, new, only_ascii).ok()?).unwrap();
    Some(draft.text().into())
}

fn edit(text: &[u8], old: &str, new: &str) -> Option<Vec<u8>> {
    let found = locate::find(text, old, false).unwrap().filter(|(_, places)| places.len() == 1)?;
    spliced(text, found, old, new, str::from_utf8(text).is_err())
}

#[track_caller]
fn check(cases: &[[&str; 4]]) {
    for [text, old, new, expected] in cases {
        let edited = edit(text.as_bytes(), old, new).map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(edited.as_deref(), Some(*expected), "{old:?} to {new:?} in {text:?}");
    }
}

#[test]
fn each_line_keeps_its_ending_and_new_ones_take_the_local_one() {
    check(&[
        ["a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nc", "a\r\nB\nc\r\n"],
        ["a\nb\r\nc\n", "b", "b\nx", "a\nb\r\nx\r\nc\n"],
        ["a\r\nb\n", "a\n", "a\nx\n", "a\r\nx\r\nb\n"],
        ["a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
        ["a\r\nb\r\n", "\nb", "", "a\r\n"],
        ["a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"],
        ["a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"],
    ]);
}

#[test]
fn new_lines_take_the_indentation_of_the_file() {
    check(&[
        ["a:\n\tb\n", "    b", "    b\n    if\n        c", "a:\n\tb\n\tif\n\t\tc\n"],
        ["a:\n\tb\n", "a:\n  b", "a:\n  b\n    c\nd", "a:\n\tb\n\t\tc\nd\n"],
        ["a\n    b\n", "\tb\n", "\tb\n\t\tc\n", "a\n    b\n        c\n"],
        [
            "    a\n        b\n",
            "  a\n    b",
            "  a\n    b\n      c\n  d",
            "    a\n        b\n            c\n    d\n",
        ],
        // The whole block was moved to the left.
        ["    a\n        b\n", "a\n    b", "z\na\n    b\nc", "    z\n    a\n        b\n    c\n"],
        ["    a\n    b\n", "a\nb", "b", "    b\n"],
        // The first line was quoted from its first word.
        ["\ta {\n\t\tb\n", "a {\n        b", "a {\n        b\n    }", "\ta {\n\t\tb\n\t}\n"],
        ["\tx = f(\n\t\tb)\n", "f(\n        b)", "g(\n        c)", "\tx = g(\n\t\tc)\n"],
        ["\ta\n\n\tb\n\tc\n", "    a\n\n    b\n", "    a\n\n\n    B\n", "\ta\n\n\n\tB\n\tc\n"],
        ["\ta\n\tb\n", "    a\n", "", "\tb\n"],
        ["a  \n \nb  \n", "a\n\nb", "A\n\nB", "A  \n \nB  \n"],
    ]);
}

#[test]
fn what_only_looked_different_is_kept() {
    check(&[
        ["“hi” it’s a\n", "\"hi\" it's a", "\"ho\" it's b", "“ho” it’s b\n"],
        ["it's\n", "it’s", "it’s so", "it's so\n"],
    ]);
    assert_eq!(edit(b"caf\xe9 = 1\n", "caf\u{fffd} = 1", "caf\u{fffd} = 2").unwrap(), b"caf\xe9 = 2\n");
    assert_eq!(edit(b"caf\xe9 = 1\n", "1", "é"), None);
}

#[test]
fn a_doubtful_match_is_not_taken() {
    for (text, old) in
        [("aaa", "aa"), ("a\nb a\r\nb", "a\nb"), ("\ta\n\t\ta\n", "    a"), ("x a", "\ta"), ("a  b", "a b")]
    {
        assert_eq!(edit(text.as_bytes(), old, "z"), None, "{old:?} in {text:?}");
    }
}

#[test]
fn the_nearest_lines_show_their_whitespace() {
    let text = "fn other() {\n}\nfn total() {\n\tsum\u{a0}+ 1 \n}\n";
    let show = |wanted| nearest::show(text.as_bytes(), wanted, &Default::default());
    let shown = show("fn total() {\n    sum + 2\n}");
    assert!(shown.ends_with("3\tfn total() {\n4\t→sum\\u{a0}+ 1·\n5\t}"), "{shown}");
    assert!(show("qqq").starts_with("Nothing"));
}

fn text_of(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

const PLAIN: &[&str] = &["a", "b", "é", "$1", " ", "\t", "\n", "'"];
const ODD: &[&str] = &["a", "b", " ", "\t", "\n", "\r\n", "\r", "'", "’", "\u{fffd}"];

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn an_exact_edit_is_a_plain_replacement(
        before in text_of(PLAIN, 8), old in text_of(PLAIN, 8), after in text_of(PLAIN, 8), new in text_of(PLAIN, 10),
    ) {
        let old = format!("{old}X{old}");
        let [text, expected] = [&old, &new].map(|middle| format!("\n{before}{middle}{after}"));
        for ending in ["\n", "\r\n"] {
            let edited = edit(text.replace('\n', ending).as_bytes(), &old, &new);
            prop_assert_eq!(edited, Some(expected.replace('\n', ending).into_bytes()));
        }
    }

    #[test]
    fn spaces_for_tabs_give_the_edit_that_tabs_would(
        old in prop::collection::vec(1..4usize, 1..5), new in prop::collection::vec((0..5usize, 0..7usize), 1..6),
    ) {
        let old: Vec<_> = old.into_iter().zip(0..).collect();
        let block = |lines: &[(usize, usize)], unit: &str| -> String {
            lines.iter().map(|(depth, word)| format!("{}w{word}\n", unit.repeat(*depth))).collect()
        };
        let [text, expected] = [&old, &new].map(|lines| format!("top\n{}\tend\n", block(lines, "\t")));
        let edited = edit(text.as_bytes(), &block(&old, "    "), &block(&new, "    ")).unwrap();
        prop_assert_eq!(String::from_utf8(edited).unwrap(), expected);
    }

    #[test]
    fn a_loose_edit_says_what_was_asked_and_touches_nothing_else(
        text in text_of(ODD, 14), old in text_of(ODD, 5), new in text_of(ODD, 6),
    ) {
        let essence = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace('’', "'").replace(char::is_whitespace, "");
        let text: Vec<u8> = text.split('\u{fffd}').map(str::as_bytes).collect::<Vec<_>>().join(&0xff);
        if !old.is_empty() && let Some((leeway, places)) = locate::find(&text, &old, true).unwrap() {
            let edited = spliced(&text, (leeway, places[..1].into()), &old, &new, false).unwrap();
            let (before, after) = (&text[..places[0].start], &text[places[0].end..]);
            prop_assert!(edited.starts_with(&before[..before.len() - locate::trailing_blanks(before)]));
            prop_assert!(edited.ends_with(after));
            prop_assert_eq!(essence(&edited), essence(&[before, new.as_bytes(), after].concat()));
        }
    }
}
