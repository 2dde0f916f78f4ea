//! The shell parser against real bash: whatever bash runs or writes, the parser has seen, or it refused the line.
//!
//! PATH is empty, so each command ends in a handler that only notes its words. No line has a slash.

use crate::support::*;
use std::fs;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

const HANDLER: &str = r#"PATH=/nowhere
command_not_found_handle() { printf '%s\0' "$@" > "$NOTES/$BASHPID"; }
exec 9>&1"#;

const PARSE: &str = r#"moonlet.command { name = "parse", run = function(path)
  local parsed = {}
  for index, line in ipairs(moonlet.json.decode(moonlet.fs.read(path))) do
    parsed[index] = require("permissions.shell.parse")(line) or false
    if parsed[index] then parsed[index].has_loop = nil end
  end
  return moonlet.json.encode(parsed)
end }"#;

#[rustfmt::skip]
const WORDS: [&str; 16] = [
    "a", "b", "'c d'", "\"e;f\"", "g\\ h", "i'j'\"k\"", "l#m", "\"'\"", "'$(n)'", "\"\\$(o)\"", "$x", "\\;", "''", "p=q", "{}", "$'r'",
];
#[rustfmt::skip]
const SCRAPS: [&str; 44] = [
    " ", "\t", "\n", "\r", ";", "&", "|", "(", ")", "{ ", " }", "<", ">", "'", "\"", "\\", "\\\n", "$", "`", "#", "$(", "${x", "}", "=",
    "<<", "<<-", "<<<", "E", "\nE\n", ">&", "-", "2", "! ", "time ", "then ", "z", ",", "*", "[", "]", "$'", "~", "<(", " y ",
];

fn lines() -> impl Strategy<Value = String> {
    let words = prop::collection::vec(prop::sample::select(&WORDS[..]), 0..3);
    let simple = ("[s-w]", words).prop_map(|(name, words)| format!("{name} {}", words.join(" ")));
    #[rustfmt::skip]
    let forms = [
        "@; %", "@ && %", "@ | %", "@ |& %", "@ & %", "@\n%", "( @ ) && %", "{ @; } > f; %", "y $( @ ) && %", "y \"$( @ )\"; %",
        "y <( @ ); %", "y `z`; @", "if @; then %; fi", "for k in 1; do @; done", "k=$( @ ) y", "y >> g 2>&1; @", "y # z\n@",
        "y <<E\n$( @ )\nE\n%", "y <<'E'\n$(z)\nE\n@", "y <<-E; z\n\ta\n\tE\n@", "y <<< $( @ )", "y &> h \\\n a; @",
        "[[ -z $( @ ) && a != b ]] && %", "if [[ a ]] then @; fi",
    ];
    simple.prop_recursive(3, 8, 2, move |inner| {
        (prop::sample::select(forms.to_vec()), inner.clone(), inner)
            .prop_map(|(form, first, second)| form.replace('@', &first).replace('%', &second))
    })
}

/// Lines with scraps of syntax thrown in anywhere.
fn damaged_lines() -> impl Strategy<Value = String> {
    let scraps =
        prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&SCRAPS[..])), 1..4);
    (lines(), scraps).prop_map(|(mut line, scraps)| {
        scraps.iter().for_each(|(at, scrap)| line.insert_str(at.index(line.len() + 1), scrap));
        line
    })
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Up to its first expansion, a command's words must be just those that bash passed.
fn foresees(words: &[Value], actual: &[&str]) -> bool {
    let known =
        words.iter().take_while(|word| ["dynamic", "glob", "home"].iter().all(|mark| word[mark] != true));
    let known: Vec<&str> = known.map(|word| word["text"].as_str().unwrap()).collect();
    if known.len() == words.len() { known == actual } else { actual.starts_with(&known) }
}

/// Gives how many of the lines the parser accepted.
fn compare(strategy: impl Strategy<Value = String>, count: usize) -> usize {
    let (project, mut runner) = (Project::new(), TestRunner::deterministic());
    let lines: Vec<String> = (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect();
    project
        .write("handler", HANDLER)
        .write("lines", json!(lines).to_string())
        .user_script("parse.lua", PARSE);
    let parsed = project.moonlet(&["/parse", "lines"]).run().exits(0).json();
    let accepted = lines.iter().zip(items(&parsed)).enumerate().filter(|(_, (_, script))| **script != false);
    let (mut total, mut noted) = (0, 0);
    for (index, (line, script)) in accepted {
        let (folder, notes) = (project.path(format!("{index}/work")), project.path(format!("{index}/notes")));
        [&folder, &notes].iter().for_each(|path| fs::create_dir_all(path).unwrap());
        let mut bash = std::process::Command::new("bash");
        bash.args(["--norc", "-c", "--", line])
            .current_dir(&folder)
            .env("HOME", &folder)
            .env("NOTES", &notes);
        // Background jobs hold descriptor 9, so this waits for them too.
        bash.env("BASH_ENV", project.path("handler")).output().unwrap();
        for note in project.files(&notes).iter().map(|note| project.read(note)) {
            let actual: Vec<&str> = note.split_terminator('\0').collect();
            let is_seen = items(script).iter().any(|command| foresees(items(&command["words"]), &actual));
            assert!(is_seen, "{line:?} ran {actual:?}, but the parser saw {script}");
            noted += 1;
        }
        for file in project.files(&folder) {
            let name = file.file_name().unwrap().to_str().unwrap();
            let mut targets = items(script).iter().flat_map(|command| items(&command["writes"]));
            assert!(
                targets.any(|word| foresees(std::slice::from_ref(word), &[name])),
                "{line:?} wrote {name:?}"
            );
        }
        total += 1;
    }
    assert!(noted > total / 2, "bash ran next to nothing");
    total
}

/// The handler and `|&` came with bash 4.
fn has_modern_bash() -> bool {
    let is_modern = Project::new().shell("((BASH_VERSINFO >= 4))").run().code == 0;
    if !is_modern {
        eprintln!("skipped: bash is older than version 4");
    }
    is_modern
}

#[test]
fn well_formed_lines_are_read_as_bash_reads_them() {
    assert!(!has_modern_bash() || compare(lines(), 300) > 285);
}

#[test]
fn damaged_lines_hide_nothing() {
    let count = std::env::var("PROPTEST_CASES").map_or(1000, |count| count.parse().unwrap());
    assert!(!has_modern_bash() || compare(damaged_lines(), count) > count / 4);
}
