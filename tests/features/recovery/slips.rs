//! Other agents' names for tools, loose arguments, and a prompt that the server cut.

use crate::support::*;

#[test]
fn other_agents_names_and_loose_types_are_understood() {
    let project = Project::new();
    let results = project.write("a.txt", "one\ntwo\n").tools([
        ("Read", json!({"file_path": "a.txt", "limit": "1", "why": "x"})),
        (
            "str_replace",
            json!({"filePath": "a.txt", "old_str": "two", "new_str": "2", "replaceAll": "false"}),
        ),
        ("shell", json!({"cmd": "cat a.txt"})),
        ("Glob", json!({"pattern": "*.txt"})),
        ("read_file", json!({"path": "a.txt", "file": "other"})),
    ]);
    assert!(results[0].contains("one") && !results[0].contains("two"), "{}", results[0]);
    assert_has(&results[2], "one\n2");
    assert_has(&results[3], "a.txt");
    assert_has(&results[4], "one");
}

#[test]
fn another_name_does_not_get_past_the_gate() {
    let (project, server) =
        (Project::new(), Server::new([call("Write", json!({"file_path": "x", "text": "x"})), say("Oh.")]));
    project.run(&server, &["Go."]).exits(4);
    assert!(!project.exists("x"));
}

#[test]
fn a_silently_truncated_prompt_is_warned_of() {
    let prompt = "word ".repeat(5000);
    for (reply, warns) in
        [(say("Hi.").usage(4096, 0, 1), true), (say("Hi.").usage(900, 0, 1), true), (say("Hi."), false)]
    {
        let output = Project::new().run(&Server::new([reply]), &["--profile", "bare", &prompt]).exits(0);
        assert_eq!(output.stderr.contains("truncated"), warns, "{}", output.stderr);
    }
}
