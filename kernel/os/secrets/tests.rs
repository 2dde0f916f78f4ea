use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const KEY: &str = "-----BEGIN KEY-----\nQUJDREVGR0hJSktM\nTU4=\n-----END KEY-----";

fn secrets() -> Secrets {
    let secrets = Secrets::default();
    secrets.add("hunter2-hunter2");
    secrets.add("up\ndown");
    secrets.add_pattern(vec!["tok_".into()], "tok_[a-z]{6,}");
    secrets.add_pattern(vec!["-----BEGIN".into()], r"-----BEGIN KEY-----[\s\S]*?-----END KEY-----");
    secrets
}

#[test]
fn values_and_shapes_are_masked_and_lines_are_kept() {
    let secrets = secrets();
    assert!(matches!(secrets.mask("tok_a and hunter2"), Cow::Borrowed(_)));
    assert!(!secrets.has_masked());
    assert_eq!(secrets.mask("a hunter2-hunter2-hunter2 é tok_abcdefg."), "a [masked] é [masked].");
    assert_eq!(secrets.mask(&format!("k={KEY};")), "k=[masked]\n[masked]\n[masked]\n[masked];");
}

#[test]
fn one_line_of_a_longer_value_is_masked_alone() {
    let secrets = Secrets::default();
    secrets.add(KEY);
    secrets.add(" ");
    assert_eq!(secrets.mask("2: QUJDREVGR0hJSktM"), "2: [masked]");
}

#[test]
fn a_broken_shape_masks_more_and_not_less() {
    let secrets = Secrets::default();
    secrets.add_pattern(vec!["key-".into()], "key-(");
    assert_eq!(secrets.mask("a key-123 b"), "a [masked] b");
}

#[test]
fn a_plain_line_is_passed_on_at_once() {
    let (mut masker, mut out) = (Masker::new(&secrets()), Vec::new());
    masker.push(b"tok_ is no secret\nnor is th", &mut out);
    assert_eq!(out, b"tok_ is no secret\n");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_stream_is_masked_like_the_whole(
        parts in prop::collection::vec(0..9usize, 0..24),
        sizes in prop::collection::vec(prop_oneof![1..20usize, 1..3000usize], 1..6),
    ) {
        let long = ".".repeat(9000);
        let pieces = [KEY, "hunter2-hunter2", "tok_abcdefgh", "up\ndown", "up\n", "\n", " ", "é", &long];
        let text: String = parts.iter().map(|&part| pieces[part]).collect();
        let (secrets, mut out, mut rest) = (secrets(), Vec::new(), text.as_bytes());
        let mut masker = Masker::new(&secrets);
        for &size in sizes.iter().cycle() {
            let size = if rest.starts_with(&long.as_bytes()[..500]) { size + 400 } else { size };
            let Some((piece, after)) = rest.split_at_checked(size) else { break };
            masker.push(piece, &mut out);
            rest = after;
        }
        masker.push(rest, &mut out);
        masker.finish(&mut out);
        prop_assert_eq!(String::from_utf8(out).unwrap(), secrets.mask(&text));
    }
}
