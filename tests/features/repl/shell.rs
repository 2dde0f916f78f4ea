//! `!command` with the terminal.

use crate::support::repl::*;
use crate::support::*;

#[test]
fn a_program_can_ask_and_the_model_gets_the_exchange() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    terminal.line("!test -t 1 && read -p \"Name$((1+1))? \" name </dev/tty; echo \"Hi, $name on $TERM $(stty size)\"; exit 3");
    terminal.wait_for("Name2?");
    terminal.send("Adx\x7fa\r");
    terminal.wait_for("exit 3 ·");
    wait_for_prompt(&terminal, ">");
    assert_eq!(terminal.text().matches("Hi, Ada").count(), 1, "{}", terminal.text());
    exchange(&terminal, "well?", "Heard");
    assert_has(
        &server.last().texts("user")[0],
        "Name2? Ada\nHi, Ada on xterm-256color 24 80\n[Exit code 3.]",
    );
}

#[test]
fn a_full_screen_program_gets_every_byte_and_its_screen_stays_private() {
    let (project, server) = (Project::new(), parrot());
    let editor = r"stty raw -echo; printf '\033[?1049h\033[3;5Hprivate\ndown'; head -c 6 > keys; printf '\033[?1049lsaved'";
    project.write_executable("edit", &format!("#!/bin/sh\n{editor}\n"));
    let terminal = start(&project, &server, &[]);
    terminal.line("!./edit");
    terminal.wait_for("down");
    assert_eq!(terminal.screen(), "\n\n    private\n           down");
    terminal.send("\x1b[A\x03\x1a\r");
    wait_for_prompt(&terminal, ">");
    assert_eq!(project.read("keys"), "\x1b[A\x03\x1a\r");
    exchange(&terminal, "well?", "Heard");
    assert_has(server.last().text(), "saved");
    assert_lacks(server.last().text(), "private");
    terminal.send(CTRL_D);
    assert_eq!(terminal.wait(), 0);
    assert_restored(&terminal);
}

#[test]
fn ctrl_c_ends_the_command_and_what_it_never_read_returns_to_the_draft() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    // Not a loop: bash overlooks a Ctrl-C that comes just as a child ends by itself.
    terminal.line("!echo waiting-$((1+1)); exec sleep 600");
    terminal.wait_for("waiting-2");
    terminal.send(CTRL_C);
    terminal.wait_for("exit 130");
    wait_for_prompt(&terminal, ">");
    terminal.line(&format!("!{}", UNTIL_GO.replace("1+1", "2+1")));
    terminal.wait_for("waiting-3");
    terminal.send("a line\rand next");
    terminal.wait_for("and next");
    project.write("go", "");
    terminal.wait_for("✓ bash");
    wait_for_prompt(&terminal, "and next");
    assert_eq!(server.count(), 0);
    terminal.send("\r");
    assert_eq!(server.wait_for(1).last_user(), "a line\nand next");
}

#[test]
fn a_key_that_was_read_stays_out_of_the_draft_and_a_quoted_ampersand_is_no_job() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    terminal.line("!read -n1 -p \"R&D$((1+1))? \" key; printf ' got %s' $key");
    terminal.wait_for("R&D2?");
    terminal.send("y");
    terminal.wait_for("got y");
    wait_for_prompt(&terminal, ">");
}

#[test]
fn a_command_that_ignores_all_keys_can_be_ended() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    terminal.line("!stty raw; echo stuck-$((1+1)); kill -STOP $$");
    terminal.wait_for("stuck-2");
    terminal.send(CTRL_C.repeat(3));
    terminal.wait_for("press Ctrl-\\ three times");
    terminal.send("\x1c\x1c\x1c");
    wait_for_prompt(&terminal, ">");
    exchange(&terminal, "well?", "Heard");
}

#[test]
fn secrets_rules_and_the_sandbox_still_hold() {
    let Some(project) = approval::sandboxed() else { return };
    project.write(".env", "API_TOKEN=alpha-1234-omega-5678\n");
    let server = parrot();
    let terminal = start(&project, &server, &["--auto", "--deny", "Bash(touch *)"]);
    exchange(&terminal, "!touch made", "deny rule");
    exchange(&terminal, "!echo alpha-$((1234))-omega-5678", "[masked]");
    exchange(
        &terminal,
        "!test -t 0 && grep -c 'NoNewPrivs:.1' /proc/self/status | sed s/1/confined-2/ | tr 2 3",
        "confined-3",
    );
    assert_lacks(written(&terminal), "alpha-1234");
    assert!(!project.exists("made"));
}

#[test]
fn what_a_command_puts_in_the_background_lives_on() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    exchange(&terminal, "!(until [ -e go ]; do sleep 0.02; done; touch done) >/dev/null 2>&1 &", "✓ bash");
    project.write("go", "");
    wait_until("it has gone on", || project.exists("done"));
}
