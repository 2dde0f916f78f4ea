//! `/help`, `--help`, `--version` and the shell completions.

use crate::support::repl::*;
use crate::support::*;

#[test]
fn help_and_version_need_no_model() {
    let project = Project::new();
    let version = project.moonlet(&["--version"]).run().exits(0).stdout;
    assert_eq!(version, format!("moonlet {}\n", env!("CARGO_PKG_VERSION")));
    let help = project.moonlet(&["--help"]).run().exits(0).stdout;
    let options = "--dir --model --base-url --api --api-key --yolo --trust --continue --no-session --max-turns \
        --timeout --format --quiet --profile --prompt";
    options.split(' ').for_each(|option| assert_has(&help, option));
}

#[test]
fn help_is_grouped_and_fits_a_screen() {
    let (project, server) = (Project::new(), parrot());
    project.user_script(
        "many.lua",
        r#"for n = #moonlet.list("command") + 1, 70 do
          moonlet.command { name = "extra" .. n, group = ({ "Session", "Project", "Extend" })[n % 3 + 1], run = print }
        end"#,
    );
    let terminal = start(&project, &server, &[]);
    exchange(&terminal, "/help", "Shift-Tab");
    assert_has(terminal.screen(), "> /help\n\nGeneral  /");
    exchange(&terminal, "/help manual", "repl,");
    exchange(&terminal, "/help sesions", "did you mean \"sessions\"?");
    exchange(&terminal, "/help General", "Unfold a call");
    exchange(&terminal, "/stauts", "did you mean \"/status\"?");
    assert_has(project.moonlet(&["/help"]).run().exits(0).stdout, "/copy [code]");
}

#[test]
fn completions_follow_the_settings_and_commands() {
    let project = Project::new();
    project.user_script(
        "tea.lua",
        r#"moonlet.setting { name = "tea_kind", choices = { "green", "black" }, description = "It's tea" }
        moonlet.command { name = "teatime", run = print }"#,
    );
    for (typed, offered) in [("--tea", "--tea-kind"), ("--tea-kind g", "green"), ("/teat", "/teatime")] {
        let in_bash = format!(
            r#"eval "$(moonlet /completions bash)"; COMP_WORDS=(moonlet {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _moonlet; echo "${{COMPREPLY[@]}}""#
        );
        assert_eq!(
            project.shell(r#"bash -c "$SCRIPT""#).env("SCRIPT", in_bash).run().exits(0).stdout.trim(),
            offered
        );
        if installed("fish") {
            let in_fish = format!("moonlet /completions fish | source; complete -C 'moonlet {typed}'");
            assert_has(
                project.shell(r#"fish -c "$SCRIPT""#).env("SCRIPT", in_fish).run().exits(0).stdout,
                offered,
            );
        }
    }
    project.moonlet(&["/completions", "tcsh"]).run().exits(2);
}
