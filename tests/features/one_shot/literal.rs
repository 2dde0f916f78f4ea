//! `--literal` and `--no-stdin`: a prompt that is only text.

use crate::support::*;

#[test]
fn nothing_in_a_literal_prompt_is_special() {
    let project = Project::new();
    project.write("private.txt", "high water").write("shot.png", PNG);
    let picture = format!("See {}", project.path("shot.png").display());
    for text in [
        "!touch made",
        "/help",
        "/nonsense",
        "/web",
        "/acp",
        "/mcp__a__b",
        "@private.txt",
        &picture,
        "--yolo",
        "-c",
        "-",
    ] {
        for args in [&["--literal", "--", text][..], &["--literal", &format!("--prompt={text}")]] {
            let (request, _) = first_request(&project, args);
            assert_eq!((request.last_user().as_str(), request.pictures()), (text, 0));
        }
    }
    assert!(!project.exists("made"));
}

#[test]
fn a_literal_prompt_still_takes_piped_text() {
    for args in [&["--literal", "/help", "me"][..], &["--literal", "-p", "/help", "me", "-"]] {
        let server = Server::new([say("Yes.")]);
        Project::new().moonlet(args).server(&server).stdin("piped").run().exits(0);
        assert_eq!(server.last().last_user(), "/help me\n\npiped");
    }
}

#[test]
fn a_prompt_of_several_lines_is_never_a_shell_command() {
    let project = Project::new();
    for text in ["!important\ntouch made", "!\ntouch made", "!true\r\n\r\n  touch made"] {
        assert_eq!(first_request(&project, &["-p", text]).0.last_user(), text);
    }
    assert!(!project.exists("made"));
    assert_eq!(project.command(&["!echo one line\n"]).exits(0).stdout, "one line\n");
}

#[test]
fn no_stdin_leaves_a_loop_its_list() {
    let server = Server::with(|request| say(format!("got {}", request.last_user())));
    let line = r#"printf 'a\n-\nc\n' | while read f; do moonlet --no-stdin -- "$f"; done"#;
    let output = Project::new().shell(line).server(&server).run().exits(0);
    assert_eq!(output.stdout, "got a\ngot -\ngot c\n");
    assert_has(Project::new().moonlet(&["--no-stdin"]).stdin("Hi.").run().exits(2).stderr, "no prompt");
}

#[test]
fn text_that_comes_by_another_route_is_not_special_and_a_hook_sees_it_all() {
    let (project, server) = (Project::new(), Server::with(|_| say("Yes.")));
    let hooks = json!({"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "cat > heard"}]}]});
    project.user_config(json!({"hooks": hooks}));
    project.write("private.txt", "high water").write("report", "@private.txt attached");
    let until = "echo @private.txt; test -e tried || ! touch tried";
    let args =
        ["--literal", "--tools", "none", "--yolo", "--attach", "report", "--until", until, "--", "/acp"];
    let output = project.moonlet(&args).server(&server).stdin("!touch made\n@private.txt piped").run();
    assert_eq!(output.exits(0).stdout, "Yes.\n");
    assert_lacks(server.last().text(), "high water");
    assert!(!project.exists("made"));
    for part in ["/acp", "piped", "attached"] {
        assert_has(project.read("heard"), part);
    }
}
