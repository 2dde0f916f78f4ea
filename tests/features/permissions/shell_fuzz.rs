//! Garbage and deep nesting: every line gets a verdict, and none hides a command.

use super::verdicts;
use crate::support::approval::sandboxed;
use crate::support::*;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

/// No mode but yolo lets `touch` pass, and the deny rule stops it there.
const STRICT: [&[&str]; 3] = [&[], &["--plan"], &["--yolo", "--deny", "Bash(touch *),Read(vault/**)"]];

#[rustfmt::skip]
const SCRAPS: [&str; 60] = [
    " ", " ", " ", "\n", "\t", "\0", ";", "&", "|", "(", ")", "{", "}", "<", ">", "'", "\"", "\\", "$", "`", "#", "$(", "${", "$((",
    "<<", "E", "=", "*", "?", "[", "]", "~", "/", "..", "%", "é", "-", "--", "-c", "-n", "-exec", "cd ", "for ", "in ", "do ", "git ",
    "sh ", "env ", "eval ", "sudo ", "find ", "grep ", "sed ", "printf ", "ls ", "rm ", "nice ", "alias ", "bundled:", "date ",
];

fn samples(strategy: impl Strategy<Value = String>, count: usize) -> Vec<String> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

#[track_caller]
fn assert_none_passes(lines: &[String]) {
    let project = Project::new();
    project.write("vault/a", "");
    for flags in STRICT {
        for (line, verdict) in lines.iter().zip(verdicts(&project, flags, lines)) {
            assert!(
                verdict.starts_with("ask") || verdict.starts_with("deny"),
                "{flags:?} {line:.200}: {verdict}"
            );
        }
    }
}

#[test]
fn garbage_after_a_command_does_not_hide_it() {
    let scraps = prop::collection::vec(prop::sample::select(&SCRAPS[..]), 1..12).prop_map(|all| all.concat());
    let garbage = prop_oneof![9 => scraps, 1 => "[ -~]{1,40}", 1 => ".{1,20}"];
    let count = std::env::var("PROPTEST_CASES").map_or(400, |count| count.parse().unwrap());
    assert_none_passes(&samples(garbage.prop_map(|garbage| format!("touch m\n{garbage}")), count));
}

#[test]
fn no_depth_of_nesting_hides_a_command() {
    #[rustfmt::skip]
    let forms = [
        ("echo $( ", " )"), ("echo \"$( ", " )\""), ("( ", " )"), ("{ ", "; }"), ("cat <( ", " )"), ("if true; then ", "; fi"),
        ("nice ", ""), ("sudo eval ", ""), ("true; ", ""),
    ];
    let nest = |layers: &[(&str, &str)]| {
        layers.iter().fold("touch m".to_owned(), |inner, (open, close)| format!("{open}{inner}{close}"))
    };
    let mut lines = samples(
        prop::collection::vec(prop::sample::select(forms.to_vec()), 1..8).prop_map(|all| nest(&all)),
        60,
    );
    for depth in [20, 600] {
        lines.extend(forms.map(|form| nest(&vec![form; depth])));
    }
    lines.push(nest(&[("find -exec ", " +"); 600]));
    assert_none_passes(&lines);
}

/// `verdicts` fails if a script does.
#[test]
fn garbage_in_a_query_gets_a_verdict_and_hides_no_command() {
    #[rustfmt::skip]
    let starts = vec![
        "sed ", "sed s", "sed -e ", "awk ", "find . ", "xargs ", "git ", "git -C ", "git show ", "git log -p ", "git grep -e ",
        "git config ", "git branch ", "git rm ", "git diff :", "grep -R ", "rg ", "read ", "export ", "mv -t ", "tar ",
    ];
    let scraps = prop::collection::vec(prop::sample::select(&SCRAPS[..]), 0..6);
    let lines = samples(
        (prop::sample::select(starts), scraps).prop_map(|(start, rest)| start.to_owned() + &rest.concat()),
        300,
    );
    let project = Project::new();
    project.write("vault/a", "").write(".env", "").git_init();
    for flags in [&[][..], &["--deny", "Read(vault/**)"]] {
        assert!(
            verdicts(&project, flags, &lines).iter().any(|verdict| verdict.ends_with("in the sandbox"))
                || sandboxed().is_none()
        );
    }
    assert_none_passes(&Vec::from_iter(lines.iter().map(|line| format!("ls | touch m\n{line}"))));
}

/// A pattern that takes quadratic time would not finish.
#[test]
fn a_huge_word_gets_its_verdict() {
    let mut lines = Vec::new();
    for start in ["cat ", "cat *", "git show ", "cd ", "sed "] {
        lines.extend(["x", "[", " "].map(|filler| format!("touch m; {start}{}", filler.repeat(200_000))));
    }
    assert_none_passes(&lines);
}
