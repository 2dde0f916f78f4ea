use crate::support::repl::*;
use crate::support::*;

#[test]
fn status_and_tools_work_from_the_shell() {
    let project = Project::new();
    assert_has(project.moonlet(&["--plan", "/status"]).run().exits(0).stdout, "Mode      plan");
    assert_has(project.moonlet(&["/tools"]).run().exits(0).stdout, "\nedit_file ");
    assert_has(project.moonlet(&["/tools", "grep"]).run().exits(0).stdout, "ignore_case");
    assert_has(project.moonlet(&["/tools", "gerp"]).run().exits(2).stderr, "\"grep\"");
}

#[test]
fn config_shows_sources_hides_secrets_and_saves_only_good_values() {
    let project = Project::new();
    let config = |args: &[&str]| project.moonlet(&["/config"]).args(args).env("MOONLET_API_KEY", "shh").run();
    config(&["edit_mode", "vi"]).exits(0);
    assert_has(config(&["edit_mode", "nano"]).exits(2).stderr, "nothing was saved");
    assert_has(config(&["edit_mod"]).exits(2).stderr, "\"edit_mode\"");
    let listing = config(&[]).exits(0).stdout;
    assert_has(&listing, "\"vi\" (user)");
    assert_lacks(&listing, "shh");
}

#[test]
fn copy_asks_the_terminal_when_there_is_no_clipboard_program() {
    let (project, server) = (Project::new(), Server::new([say("Run:\n```sh\nls -l\n```\nEnd.")]));
    let terminal = ready(project.moonlet(&[]).server(&server).env("SSH_TTY", "yes").terminal(24, 80));
    exchange(&terminal, "/copy", "no answer to copy");
    exchange(&terminal, "go", "End.");
    exchange(&terminal, "/copy code", "Sent 5 bytes");
    assert_has(written(&terminal), "\x1b]52;c;bHMgLWw=\x07");
}

#[test]
#[cfg(target_os = "linux")]
fn copy_prefers_a_clipboard_program() {
    let (project, server) = (Project::new(), Server::new([say("**All** of it.")]));
    project.write_executable("bin/wl-copy", "#!/bin/sh\ncat > copied\n").run(&server, &["go"]).exits(0);
    let copy = project.shell("PATH=$PWD/bin:$PATH WAYLAND_DISPLAY=none moonlet -c /copy").run().exits(0);
    assert_eq!(
        (copy.stdout.as_str(), project.read("copied").as_str()),
        ("Copied 14 bytes.\n", "**All** of it.")
    );
}

#[test]
fn a_commands_text_wraps_at_spaces_but_an_address_and_a_shells_output_do_not() {
    let (project, server) = (Project::new(), parrot());
    project.user_script(
        "list.lua",
        r#"moonlet.command { name = "list", run = function()
          return "name  " .. ("words "):rep(6) .. "end\nsee http://" .. ("x"):rep(50)
        end }"#,
    );
    let terminal = ready(project.moonlet(&[]).server(&server).terminal(24, 40));
    exchange(&terminal, "/list", "name  words words words words words\n      words end\nsee http://x");
    exchange(&terminal, "!seq -s ' ' 100 120", "118 119");
    assert_has(terminal.text(), "· #1");
    assert_has(written(&terminal), &"x".repeat(50));
    assert_has(written(&terminal), "108 109 110 111");
}
