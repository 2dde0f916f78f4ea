//! `--schema`.

use crate::support::*;

fn with_schema() -> Project {
    let project = Project::new();
    project.write(
        "s.json",
        json!({"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}).to_string(),
    );
    project
}

#[test]
fn a_reply_is_asked_for_again_until_it_fits_and_is_printed_bare() {
    let server = Server::new([
        say("Sure!"),
        say(r#"{"n": "7"}"#),
        say("```json\n{\"n\": 18446744073709551615}\n```\n"),
    ]);
    let output = with_schema().run(&server, &["--schema", "s.json", "Count."]).exits(0);
    assert_eq!(output.stdout, "{\"n\": 18446744073709551615}\n");
    assert_has(server.request(0).last_user(), r#""required":["n"]"#);
    assert_has(server.request(2).last_user(), "expected integer");
}

#[test]
fn a_reply_that_never_fits_fails_and_a_bad_schema_is_wrong_usage() {
    let (project, server) = (with_schema(), agreeable());
    let output = project.run(&server, &["--schema", "s.json", "Count."]).exits(1);
    assert_eq!((output.stdout.as_str(), server.count()), ("", 4));
    for bad in ["{", "[]", r#"{"$ref": "other.json"}"#] {
        assert_has(
            project.write("s.json", bad).run(&server, &["--schema", "s.json", "Count."]).exits(2).stderr,
            "s.json",
        );
    }
    project.run(&server, &["--schema", "none.json", "Count."]).exits(2);
    assert_eq!(server.count(), 4);
}
