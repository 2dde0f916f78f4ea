//! Prompts with no check: questions, changes and things to run.

use super::*;

#[test]
fn a_question_gets_an_answer_whose_blocks_are_no_edits() {
    for prompt in [
        "What does calc.sh do?",
        "How would I fix calc.sh?",
        "explain calc.sh",
        "What is wrong with the calc?",
        "Help me understand calc.sh",
        "In calc.sh, what does add return",
        "Don't fix calc.sh, just explain the bug",
        "Write a summary of calc.sh",
        "Is add in calc.sh right? Update me.",
        "Show me how to fix add in calc.sh, and correct me if I am wrong",
        "Can you tell me what is wrong with calc.sh",
        "Do not change anything. Just look at calc.sh",
        "calc.sh有什么问题",
    ] {
        let (project, server) = (calculator(), Server::new([add_with("+")]));
        assert_has(run_small(&project, &server, &["-y", prompt]).exits(0).stdout, "$1 + $2");
        assert_has(server.last().last_user(), "$1 - $2");
        assert_eq!(project.read("calc.sh"), CALC, "{prompt}");
    }
}

#[test]
fn a_change_needs_no_check() {
    for prompt in [
        "Fix calc.sh",
        "Could you fix @calc.sh ?",
        "Why is calc.sh wrong? Fix it.",
        "add() gives the wrong sum.",
        "修复calc.sh的错误",
    ] {
        let (project, server) = (calculator(), Server::new([add_with("+")]));
        run_small(&project, &server, &["--accept-edits", prompt]).exits(0);
        assert_eq!(project.read("calc.sh"), CALC.replace(" - ", " + "), "{prompt}");
        assert_eq!(server.last().last_user().matches("echo kept").count(), 1);
    }
}

#[test]
fn new_files_are_made_where_the_prompt_says_and_nowhere_else() {
    let reply = "**a/one.py**\n```python\nx = 1\n```\n\n`two.js`:\n```js\nlet y\n```\n\n/tmp/invented.py\n```python\nz = 3\n```";
    let project = Project::new();
    run_small(&project, &Server::new([say(reply)]), &["-y", "Create a/one.py and two.js"]).exits(0);
    assert_eq!([project.read("a/one.py"), project.read("two.js")], ["x = 1\n", "let y\n"]);
    assert_eq!(project.files(".").len(), 2);
}

#[test]
fn a_change_that_was_never_made_is_a_failure() {
    let server = Server::with(|_| say("```sh\n  echo $(($1 + $2))\n```"));
    assert_has(run_small(&calculator(), &server, &["-y", "Fix calc.sh"]).exits(1).stderr, "no edit");
}

#[test]
fn what_needs_a_command_gets_the_tools() {
    for prompt in ["Delete calc.sh", "Run test.sh and fix what fails"] {
        let (project, server) = (calculator(), Server::new([bash("rm calc.sh"), say("Gone.")]));
        run_small(&project, &server, &["-y", prompt]).exits(0);
        assert!(server.last().tools().contains(&"bash".into()) && !project.exists("calc.sh"));
    }
}

#[test]
fn the_project_s_tests_are_run_for_the_model() {
    if !installed("make") {
        return;
    }
    let (project, server) = (calculator(), Server::new([add_with("*")]));
    project.write("Makefile", "test:\n\tsh test.sh\n");
    assert_has(run_small(&project, &server, &["-y", "Fix calc.sh"]).exits(0).stderr, "`make test` failed");
}

#[test]
fn the_repl_answers_edits_and_follows_up() {
    let (project, server) = (calculator(), Server::new([say("It subtracts."), add_with("*"), add_with("+")]));
    let terminal =
        project.moonlet(&["--profile", "small", "--accept-edits"]).server(&server).terminal(40, 80);
    terminal.line("What does calc.sh do?");
    terminal.wait_for("It subtracts.");
    terminal.line("Fix it");
    terminal.wait_for("Changed: calc.sh +1 -1");
    terminal.line("Make it a sum instead");
    wait_until("the follow-up is made", || project.read("calc.sh").contains(" + "));
}

#[test]
fn a_question_has_tools_only_if_it_needs_a_look_around() {
    for (prompt, has_tools) in
        [("What does calc.sh do?", false), ("What is a closure?", false), ("How many files are here?", true)]
    {
        let server = Server::new([say("So.")]);
        run_small(&calculator(), &server, &[prompt]).exits(0);
        assert_eq!(!server.last().tools().is_empty(), has_tools, "{prompt}");
    }
}

#[test]
fn a_model_that_wanders_loses_its_tools_and_answers() {
    let scripts: [fn(usize) -> Reply; 2] =
        [|_| bash("ls"), |turn| call("read_file", json!({"path": format!("no{turn}")}))];
    for script in scripts {
        let server =
            Server::with(
                move |request| if request.tools().is_empty() { say("Two.") } else { script(request.index) },
            );
        assert_eq!(run_small(&calculator(), &server, &["Run ls."]).exits(0).stdout, "Two.\n");
        assert_eq!(server.count(), 3);
    }
}
