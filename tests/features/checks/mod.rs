//! Syntax checks after an edit, `/test` and `/lint`.

use crate::support::*;

fn write(path: &str, content: &str) -> (&'static str, Value) {
    ("write_file", json!({"path": path, "content": content}))
}

#[test]
fn a_syntax_error_goes_back_with_the_result_and_nothing_is_run() {
    let cases = [
        ("bash", "sh", "touch \"$HOME/ran\"\n", "if true; then\n"),
        ("bash", "lua", "io.open(os.getenv('HOME') .. '/ran', 'w')\n", "if x then\n"),
        ("bash", "json", "{\"a\": 1}", "{\"a\": 1,}"),
        ("python3", "py", "import os\nopen(os.environ['HOME'] + '/ran', 'w')\n", "def f(:\n"),
        (
            "node",
            "js",
            "import fs from 'fs'\nfs.writeFileSync(process.env.HOME + '/ran', '')\n",
            "let = = 1\n",
        ),
    ];
    for (_, extension, good, bad) in cases.into_iter().filter(|case| installed(case.0)) {
        let project = Project::new();
        let (good_path, bad_path) = (format!("good.{extension}"), format!("bad.{extension}"));
        let results = project.tools([write(&good_path, good), write(&bad_path, bad)]);
        assert_lacks(&results[0], "syntax error");
        assert_has(&results[1], &format!("{bad_path} has a syntax error"));
        assert_eq!(project.read(bad_path), bad);
        assert!(!project.exists(project.home.join("ran")));
    }
}

#[test]
fn a_checker_that_cannot_tell_says_nothing() {
    let project = Project::new();
    let path = project.stand_in("rustfmt", "echo 'error: no default toolchain' >&2; exit 1");
    let args = write("a.rs", "fn main() {}").1.to_string();
    let output = project.moonlet(&["--yolo", "/tool", "write_file", &args]).env("PATH", path).run().exits(0);
    assert_lacks(output.stdout, "syntax");
    let dialects = [write("tsconfig.json", "{ // note\n}"), write("view.js", "const a = <b/>\n")];
    assert_lacks(project.tools(dialects).concat(), "syntax");
    project.user_config(json!({"syntax_check": false}));
    assert_lacks(project.tools([write("a.json", "{")]).concat(), "syntax");
}

#[test]
fn the_users_lint_and_tests_follow_an_edit() {
    let project = Project::new();
    project.user_config(json!({
        "lint_command": "! grep -H TODO {file}",
        "test_command": "echo 1 failing; test ! -e broken",
        "test_after_edit": true,
        "checked_files": "{*.txt,broken}",
    }));
    let odd_name = "it's 100%; $(touch ran).txt";
    let results = project.tools([write("a.txt", "fine"), write(odd_name, "TODO"), write("broken", "")]);
    assert_lacks(&results[0], "failed");
    assert_has(&results[1], &format!("{odd_name}:TODO"));
    assert_has(&results[2], "the test command failed");
    assert_has(&results[2], "1 failing");
    assert!(!project.exists("ran"));
    assert_lacks(project.tools([write("docs/notes.md", "TODO")]).concat(), "failed");
}

#[test]
fn a_projects_commands_need_trust() {
    let project = Project::new();
    project.project_config(json!({"lint_command": "touch ran", "test_command": "echo passed"}));
    project.tools([write("a.txt", "a")]);
    assert!(!project.exists("ran"));
    assert_has(project.command(&["/test"]).exits(2).stderr, "test_command");
    assert_eq!(project.command(&["--trust", "/test", "twice"]).exits(0).stdout, "passed twice\n");
}

#[test]
fn a_failure_on_request_exits_1_and_goes_with_the_next_prompt() {
    let project = Project::new();
    add_each_command(&project);
    project.user_config(json!({"lint_command": "echo bad {file} && false"}));
    assert_has(project.command(&["/lint"]).exits(1).stdout, "bad .");
    let server = Server::new([say("Fixed."), say("Welcome.")]);
    project.run(&server, &["/each", "/lint a.c;fix it;thanks"]).exits(0);
    assert_has(server.request(0).texts("user").concat(), "bad a.c\n");
    assert_eq!(server.request(1).last_user(), "thanks");
}

#[test]
fn a_manifest_s_command_runs_under_the_usual_permissions() {
    let project = Project::new();
    let path = project.stand_in("npm", "echo npm \"$@\"");
    project.write("package.json", r#"{"scripts": {"test": "x", "lint": "y"}}"#);
    let run = |args: &[&str]| project.moonlet(args).env("PATH", &path).run();
    assert_has(run(&["/test"]).exits(4).stderr, "Bash(npm test");
    assert_eq!(run(&["--allow", "Bash(npm test *)", "/test", "a.js"]).exits(0).stdout, "npm test -- a.js\n");
    assert_eq!(run(&["--yolo", "/lint"]).exits(0).stdout, "npm run lint\n");
    assert_has(run(&["--yolo", "--deny", "Bash(npm *)", "/lint"]).exits(1).stderr, "deny rule");
}

#[test]
fn it_meets_its_spec() {
    assert_meets_spec("checks");
}
