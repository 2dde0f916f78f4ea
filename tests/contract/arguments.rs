//! The command line: prompts, commands, options, and wrong usage.

use crate::support::*;

#[test]
fn the_prompt_is_the_words_or_the_option() {
    for args in [
        &["fix", "the", "bug"][..],
        &["fix the bug"],
        &["-p", "fix the bug"],
        &["--prompt", "fix the bug"],
        &["--prompt=fix the bug"],
        &["fix the bug", "--quiet"],
        &["--", "fix", "the", "bug"],
    ] {
        let server = Server::new([say("Fixed.")]);
        Project::new().run(&server, args).exits(0);
        assert_eq!(server.request(0).last_user(), "fix the bug", "{args:?}");
    }
}

#[test]
fn words_after_two_dashes_are_not_options() {
    let server = Server::new([say("It skips questions.")]);
    Project::new().run(&server, &["--", "--yolo", "means what?"]).exits(0);
    assert_eq!(server.request(0).last_user(), "--yolo means what?");
}

#[test]
fn a_command_needs_no_model() {
    let project = Project::new();
    project.user_script(
        "hello.lua",
        r#"moonlet.command { name = "hello", description = "Greet.", run = function(text) return "Hello " .. text end }"#,
    );
    assert_eq!(project.moonlet(&["/hello", "big", "world"]).run().exits(0).stdout, "Hello big world\n");
    assert_has(project.moonlet(&["/help"]).run().exits(0).stdout, "/hello");
}

#[test]
fn a_failed_command_exits_1() {
    for body in
        [r#"return nil, "no luck""#, r#"error("no luck")"#, r#"return { text = "no luck", is_error = true }"#]
    {
        let project = Project::new();
        let script =
            format!("moonlet.command {{ name = 'try', description = 'Try.', run = function() {body} end }}");
        let output = project.user_script("try.lua", &script).moonlet(&["/try"]).run().exits(1);
        assert_eq!(output.stdout, "", "{body}");
        assert_has(output.stderr, "no luck");
    }
}

#[test]
fn an_unknown_command_is_wrong_usage_and_suggests_the_nearest() {
    let (project, server) = (Project::new(), Server::new([]));
    project.user_script("greet.lua", &command_script("greet", "Hello"));
    assert_has(project.run(&server, &["/gret"]).exits(2).stderr, "greet");
}

#[test]
fn wrong_usage_exits_2_and_names_the_cause() {
    for (args, cause) in [
        (&["--max-turn", "3", "hi"][..], "--max-turns"),
        (&["-Z", "hi"], "-Z"),
        (&["hi", "--max-turns"], "--max-turns"),
        (&["--max-turns", "many", "hi"], "many"),
        (&["--max-turns", "-1", "hi"], "turns"),
        (&["--max-turns", "1.5", "hi"], "1.5"),
        (&["--timeout", "soon", "hi"], "soon"),
        (&["--format", "yaml", "hi"], "jsonl"),
        (&["--api", "soap", "hi"], "responses"),
        (&["--profile", "tiny", "hi"], "coding"),
        (&["--dir", "no/such/folder", "hi"], "no/such/folder"),
        (&["--resume", "0000nothing", "hi"], "0000nothing"),
    ] {
        let output = Project::new().run(&Server::new([]), args);
        assert_eq!((output.code, output.stdout.as_str()), (2, ""), "{args:?}\n{output}");
        assert_has(&output.stderr, cause);
        assert_lacks(&output.stderr, "traceback");
    }
}

#[test]
fn no_model_is_wrong_configuration_and_says_what_to_set() {
    assert_has(Project::new().moonlet(&["hi"]).run().exits(2).stderr, "LLM_BASE_URL");
}

#[test]
fn no_prompt_and_no_terminal_is_wrong_usage() {
    assert_has(Project::new().run(&Server::new([]), &[]).exits(2).stderr, "prompt");
}

#[test]
fn an_argument_that_is_not_utf8_does_not_crash() {
    let (project, server) = (Project::new(), Server::new([say("Coffee.")]));
    project.shell(r"moonlet $'caf\xe9?'").server(&server).run().exits(0);
    assert_eq!(server.request(0).last_user(), "caf\u{fffd}?");
}

#[test]
fn the_last_of_a_repeated_option_wins() {
    let server = Server::new([say("Yes.")]);
    let output =
        Project::new().run(&server, &["-m", "one", "-f", "json", "--model=two", "--format", "text", "hi"]);
    assert_eq!(output.exits(0).stdout, "Yes.\n");
    assert_eq!(server.request(0).model(), "two");
}

#[test]
fn with_a_base_url_a_model_name_keeps_its_prefix_and_needs_no_key() {
    let server = Server::new([say("Yes.")]);
    Project::new().run(&server, &["-m", "openai/some-model", "hi"]).exits(0);
    let request = server.request(0);
    assert_eq!((request.model(), request.path.as_str()), ("openai/some-model", "/v1/chat/completions"));
    assert_eq!(request.header("authorization"), None);
}

#[test]
fn dir_chooses_the_workspace() {
    for option in ["-d", "--dir"] {
        let project = Project::new();
        let server = Server::new([call("read_file", json!({"path": "a.txt"})).bash("pwd"), say("Seen.")]);
        project.write("a.txt", "outer").write("my café/a.txt", "inner");
        project.run(&server, &[option, "my café", "-y", "look"]).exits(0);
        let (results, folder) = (server.last().results(), project.path("my café").display().to_string());
        assert_has(&results[0], "inner");
        assert_has(&results[1], &folder);
        assert_has(server.request(0).system(), &folder);
    }
}

#[test]
fn a_list_s_option_refuses_an_empty_value() {
    let (project, server) = (Project::new(), Server::new([]));
    for args in [&["--deny", "", "hi"][..], &["--deny=", "hi"], &["--deny", " , ", "hi"]] {
        assert_has(project.run(&server, args).exits(2).stderr, "--deny needs a value");
    }
}
