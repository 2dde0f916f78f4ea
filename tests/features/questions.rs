//! Approvals and other questions, in a terminal.

use crate::support::repl::*;
use crate::support::*;

/// Asks about every call, with a rule only for commands, and prints each answer.
const ASK_ALWAYS: &str = r#"
moonlet.on("permit", function(call)
  if (call.args.command or ""):find("until") then return "allow" end
  return { decision = "ask", rule = call.args.command and "Bash(touch *)" }
end, { order = 100 })
moonlet.on("ask", function(event, proceed)
  local answer = proceed(event)
  print("answer=" .. answer.text)
  return answer.text == "always" and "yes" or answer
end, { order = -95 })"#;

fn asking(project: &Project, server: &Server) -> Terminal {
    project.user_script("ask.lua", ASK_ALWAYS);
    let terminal = start(project, server, &[]);
    terminal.line("go");
    terminal
}

fn ask_command(question: &str) -> String {
    format!(
        r#"moonlet.command {{ name = "q", run = function() return "got " .. moonlet.call("ask", {question}).text end }}"#
    )
}

#[test]
fn approval_shows_the_whole_command_and_the_rule() {
    let lines: Vec<String> = (0..40).map(|line| format!("touch file{line}")).collect();
    for (key, answer) in [("y", "answer=yes"), ("a", "answer=always")] {
        let (project, server) = (Project::new(), Server::new([bash(&lines.join("\n")), say("Made.")]));
        let terminal = asking(&project, &server);
        terminal.wait_for("[a] always: Bash(touch *)");
        lines.iter().for_each(|line| assert_has(terminal.text(), &format!("{line}\n")));
        assert!(!project.exists("file0") && written(&terminal).contains('\x07'));
        terminal.send(key);
        terminal.wait_for("Made.");
        assert_has(terminal.text(), answer);
        assert!(project.exists("file39"));
    }
}

#[test]
fn approval_shows_the_diff_and_a_refusal_carries_its_reason() {
    let write = call("write_file", json!({"path": "a.txt", "content": "fresh\n"}));
    let (project, server) = (Project::new(), Server::new([write, say("Very well.")]));
    let terminal = asking(&project, &server);
    terminal.wait_for("a.txt (new)\n    1 + fresh\n  [y] yes   [n] no");
    terminal.send("nuse b.txt\r");
    terminal.wait_for("Very well.");
    assert_has(server.last().last_result(), "use b.txt");
    assert!(!project.exists("a.txt"));
}

#[test]
fn keys_typed_before_a_question_stay_in_the_draft() {
    let (project, server) = (Project::new(), Server::new([bash(UNTIL_GO), bash("touch made")]));
    let terminal = asking(&project, &server);
    terminal.wait_for("waiting-2");
    terminal.send("yay");
    project.write("go", "");
    terminal.wait_for("[y] yes");
    terminal.send(" okay");
    terminal.send(ESC);
    wait_for_prompt(&terminal, "> yay okay");
    assert!(!project.exists("made"));
    assert_eq!(server.count(), 2);
}

#[test]
fn a_one_shot_run_asks_too_and_ignores_what_was_typed_ahead() {
    let (project, server) =
        (Project::new(), Server::new([bash(UNTIL_GO), bash("touch made"), say("Skipped.")]));
    project.user_script("ask.lua", ASK_ALWAYS);
    let terminal = project.moonlet(&["go"]).server(&server).terminal(24, 80);
    terminal.wait_for("waiting-2");
    terminal.send("y\r");
    project.write("go", "");
    terminal.wait_for("[y] yes");
    terminal.send("n\r");
    assert_eq!((terminal.wait(), project.exists("made")), (0, false));
    assert_restored(&terminal);
}

#[test]
fn ctrl_c_at_a_question_stops_the_run_and_not_the_repl() {
    let (project, server) = (Project::new(), Server::new([bash("touch made"), say("Next.")]));
    let terminal = asking(&project, &server);
    terminal.wait_for("[y] yes");
    terminal.send(CTRL_C);
    terminal.wait_for("interrupted");
    exchange(&terminal, "more", "Next.");
    assert!(!project.exists("made"));
}

#[test]
fn the_picker_filters_and_moves() {
    let project = Project::new();
    let choices: Vec<String> = (1..=300).map(|n| format!("'model {n} {}'", ["even", "odd"][n % 2])).collect();
    project.user_script(
        "q.lua",
        &ask_command(&format!(
            "{{ kind = 'choice', question = 'Which?', choices = {{ {} }} }}",
            choices.join(",")
        )),
    );
    for (keys, answer) in
        [(format!("{DOWN}\r"), "got model 129 odd"), (ESC.into(), "got the user gave no answer")]
    {
        let terminal = project.moonlet(&["/q"]).terminal(24, 40);
        terminal.wait_for("300 of 300");
        terminal.send("ODD 29");
        terminal.wait_for("8 of 300");
        terminal.send(keys);
        assert_eq!(terminal.wait(), 0);
        assert_has(terminal.text(), answer);
        assert_lacks(terminal.text(), "229");
    }
}

#[test]
fn a_secret_is_never_shown() {
    let project = Project::new();
    let question = "{ kind = 'text', question = 'Key?', secret = true }";
    project.user_script("q.lua", &ask_command(question).replace(".text end", ".text:upper() end"));
    let terminal = project.moonlet(&["/q"]).terminal(24, 80);
    terminal.wait_for("Key?");
    terminal.send("hunter2");
    terminal.wait_for("*******");
    terminal.send("\r");
    terminal.wait_for("got HUNTER2");
    assert_lacks(written(&terminal), "hunter");
}

#[test]
fn trust_is_asked_while_loading_and_then_the_repl_starts() {
    let (project, server) = (Project::new(), parrot());
    project.project_script(
        "hi.lua",
        r#"moonlet.command { name = "hi", run = function() return "Trusted." end }"#,
    );
    let terminal = project.moonlet(&[]).server(&server).terminal(24, 80);
    terminal.wait_for("[y] yes");
    terminal.send("y");
    exchange(&ready(terminal), "/hi", "Trusted.");
}

#[test]
fn a_word_answers_but_a_message_that_begins_alike_does_not() {
    let (project, server) = (Project::new(), Server::new([bash("touch made"), say("Made.")]));
    let terminal = asking(&project, &server);
    terminal.wait_for("[y] yes");
    terminal.send("also this\r");
    terminal.wait_for("for your next message: also this");
    assert!(!project.exists("made"));
    terminal.send("Yes\r");
    terminal.wait_for("Made.");
    assert_has(terminal.text(), "answer=yes");
    assert_eq!(server.last().last_user(), "also this");
}

#[test]
fn the_selected_choice_is_shown_whole() {
    let project = Project::new();
    let question = "{ kind = 'choice', choices = { 'short', ('word '):rep(12) .. 'last' } }";
    project.user_script("q.lua", &ask_command(question));
    let terminal = project.moonlet(&["/q"]).terminal(24, 40);
    terminal.wait_for("2 of 2");
    assert_lacks(terminal.text(), "last");
    terminal.send(DOWN);
    terminal.wait_for("last");
}

fn large_write() -> Server {
    let content = String::from_iter((0..3500).map(|line| format!("this is line {line:05} .\n")));
    Server::new([write_file("big.txt", &content), say("Over.")])
}

#[test]
fn a_large_approval_can_be_read_whole_in_the_pager() {
    let (project, server) = (Project::new(), large_write());
    let pager = "cat > paged; echo Paging; read key < /dev/tty";
    let terminal = ready(project.moonlet(&[]).server(&server).env("PAGER", pager).terminal(24, 80));
    terminal.line("go");
    terminal.wait_for("[v] view all");
    assert_has(terminal.screen(), "more lines, which v shows");
    terminal.send("v\r");
    terminal.wait_for("Paging");
    assert_restored(&terminal);
    let paged = project.read("paged");
    assert_eq!(paged.matches("+ this is line").count(), 3500);
    assert_lacks(paged, "\x1b");
    assert!(!project.exists("big.txt"));
    terminal.send("\r");
    terminal.wait_until("it asks again", |terminal| terminal.screen().contains("[y] yes"));
    terminal.send("y\r");
    terminal.wait_for("Over.");
    assert!(project.exists("big.txt"));
}

#[test]
fn without_a_pager_all_is_printed() {
    let (project, server) = (Project::new(), large_write());
    let terminal = ready(project.moonlet(&[]).server(&server).env("PAGER", "no-such-pager").terminal(24, 80));
    terminal.line("go");
    terminal.wait_for("[v] view all");
    terminal.send("v\r");
    terminal.wait_for("$PAGER names one");
    assert_has(terminal.screen(), "this is line 03499");
}
