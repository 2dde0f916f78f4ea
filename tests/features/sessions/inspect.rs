//! `/inspect`.

use crate::support::stored_session::*;
use crate::support::*;

#[test]
fn inspect_names_each_fault_with_its_line_and_changes_nothing() {
    let project = Project::new();
    let faults = [
        (with_line(1, |_| String::new()), 1, "header"),
        (with_line(4, |line| line.replace("text", "txet")), 4, "\"text\""),
        (with_line(4, |line| line.replace("user", "usher")), 4, "usher"),
        (with_line(4, |_| "\0\0\0\n".into()), 4, "damaged"),
        (with_line(3, |_| String::new()), 3, "entry 3 is where entry 2"),
        (with_line(5, |line| line.replace("call_b", "call_a")), 5, "an id of its own"),
        (with_line(6, |line| line.replace("call_a", "call_z")), 6, "answers no call"),
        (with_line(7, |_| String::new()), 5, "call_b (bash) has no result"),
        (VERSION_1[..VERSION_1.len() - 7].to_owned(), VERSION_1.lines().count(), "cut short"),
    ];
    for (log, line, words) in faults {
        let path = plant(&project, log);
        let before = project.read(&path);
        let result = project.command(&["--format", "json", "/inspect", "fix"]).exits(1).json();
        let is_it =
            |found: &Value| found["line"] == line && found["problem"].as_str().unwrap().contains(words);
        assert!(result["details"]["problems"].as_array().unwrap().iter().any(is_it), "{words}: {result}");
        assert_has(project.command(&["/inspect", "fix"]).exits(1).stdout, &format!(".jsonl:{line}: "));
        assert_eq!(project.read(&path), before);
    }
}

#[test]
fn no_damage_breaks_a_reader_and_inspect_finds_all_that_resuming_does() {
    let project = Project::new();
    let whole = plant(&project, VERSION_1);
    project.user_script("mangle.lua", include_str!("mangle.lua"));
    let args = ["--base-url", &echo().url(), "-m", "any", "/mangle", "400", whole.to_str().unwrap()];
    let flagged: u32 = project.command(&args).exits(0).stdout.trim().parse().unwrap();
    assert!((100..400).contains(&flagged), "{flagged}");
}
