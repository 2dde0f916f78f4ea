use proptest::prelude::*;

use super::*;
use crate::tools::tests::seeded;

#[test]
fn each_piece_of_syntax() {
    for (pattern, fitting, other) in [
        ("*.rs", ".rs", "src/a.rs"),
        ("?", "語", "/"),
        ("**/a", "a", "ba"),
        ("**/a", "/x/y/a", "a/b"),
        ("a/**", "a/b/c", "a"),
        ("a/**/b", "a/b", "ab"),
        ("a**b", "axb", "a/b"),
        ("[!a-c]", "d", "b"),
        ("[]a-]", "]", "b"),
        ("[[:digit:]x]", "7", ":"),
        ("*.{rs,{t,j}s{,x}}", "a.tsx", "a.rsx"),
        ("{src/**,lib}/a", "src/b/c/a", "lib/b/a"),
        ("{a}[", "{a}[", "a"),
        (r"\*\{a,b}", "*{a,b}", "*a"),
    ] {
        assert!(matches(pattern, fitting) && !matches(pattern, other), "{pattern}");
    }
}

#[test]
fn patterns_that_make_a_backtracker_explode_finish() {
    assert!(!matches(&format!("{}[b]", "*a".repeat(60)), &"a".repeat(200)));
    assert!(!matches(&format!("{}[b]", "{a,a}".repeat(100)), &"a".repeat(101)));
    assert!(!matches(&format!("{}[b]", "**/a/".repeat(40)), &"a/".repeat(100)));
}

/// Pieces of a glob, and the regular expression that each means.
const PIECES: [(&str, &str); 9] = [
    ("a", "a"),
    ("é", "é"),
    ("/", "/"),
    ("b*", "b[^/]*"),
    ("?", "[^/]"),
    ("[!a]", "[^a/]"),
    ("/**/", "/(.*/)?"),
    ("{a,b/}", "(a|b/)"),
    ("{,a{b,é}}", "(|a(b|é))"),
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_glob_agrees_with_its_regular_expression(
        pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..4),
        paths in prop::collection::vec("[abé/]{0,5}", 40),
    ) {
        let (glob, regex): (String, String) = pieces.into_iter().unzip();
        let regex = regex::Regex::new(&format!("^{regex}$")).unwrap();
        for path in paths {
            prop_assert_eq!(matches(&glob, &path), regex.is_match(&path), "{} on {}", glob, path);
        }
    }

    #[test]
    fn any_text_matches_itself_once_escaped(text in r"[ab*?\[\]{},!\\:/-]{0,12}") {
        // The pattern as it stands may mean anything, but must not panic.
        matches(&text, &text);
        let escaped: String = text.chars().flat_map(|letter| ['\\', letter]).collect();
        prop_assert!(matches(&escaped, &text));
    }
}
