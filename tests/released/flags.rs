//! Names that the first release left free stay with the commands and scripts that use them.

use crate::support::*;

/// A project with `/echo`, which shows its text and these settings.
fn echoing(declarations: &str, shown: &[&str]) -> Project {
    let project = Project::new();
    let values: String = shown.iter().map(|name| format!(", tostring(moonlet.settings.{name})")).collect();
    let run = format!("function(text) return table.concat({{ text{values} }}, '|') end");
    project.user_script(
        "echo.lua",
        &format!("{declarations}\nmoonlet.command {{ name = 'echo', run = {run} }}"),
    );
    project
}

#[track_caller]
fn echo(project: &Project, line: &str) -> String {
    project.command(&Vec::from_iter(line.split(' '))).exits(0).stdout.trim_end().to_owned()
}

#[test]
fn every_flag_that_is_new_is_the_commands_own_after_it() {
    let released = "accept-edits allow api api-key ask auto base-url compaction context-window continue deny dir \
        disable dont-ask effort first-byte-timeout format help idle-timeout log-level max-cost max-output max-turns \
        mode model no-session plan profile prompt provider quiet resume retries review-calls sandbox sandbox-network \
        sandbox-writable schema system-prompt timeout trust until verbose version yolo";
    let project = echoing("", &[]);
    let completions = project.command(&["/completions", "fish"]).exits(0).stdout;
    let flags = completions.lines().filter_map(|line| line.split_once(" -l ")?.1.split(' ').next());
    let (old, new): (Vec<_>, Vec<_>) = flags.partition(|flag| released.split(' ').any(|old| old == *flag));
    assert_eq!(old, Vec::from_iter(released.split(' ')));
    assert!(new.contains(&"temperature") && new.contains(&"json"), "{new:?}");
    let text = Vec::from_iter(new.iter().map(|flag| format!("--{flag} x --{flag}=y"))).join(" ");
    assert_eq!(echo(&project, &format!("/echo {text}")), text);
}

#[test]
fn a_command_is_told_from_a_value_or_a_word_that_looks_like_one() {
    let declarations = "moonlet.setting { name = 'out' } moonlet.setting { name = 'loud', type = 'boolean' }";
    let project = echoing(declarations, &["temperature", "effort", "out"]);
    for (line, expected) in [
        ("--temperature 1 /echo --temperature 2", "--temperature 2|1|nil|nil"),
        ("--yolo /echo --no-thinking --effort low --out x", "--no-thinking|nil|low|x"),
        ("--loud /echo --thinking high", "--thinking high|nil|nil|nil"),
        ("--out /tmp --thinking high /echo --json", "--json|nil|high|/tmp"),
        ("--out /a --out /b --temperature 1 --until /c --no-thinking /echo --web", "--web|1|none|/b"),
    ] {
        assert_eq!(echo(&project, line), expected, "{line}");
    }
    for args in [&["explain", "/echo", "--json"][..], &["--loud", "explain", "/echo", "--json"]] {
        let server = Server::new([say("Yes.")]);
        assert_eq!(project.run(&server, args).exits(0).json()["text"], "Yes.");
        assert_eq!(server.last().last_user(), "explain /echo");
    }
}

#[test]
fn a_literal_prompt_is_no_command_and_so_takes_no_flag() {
    let (project, server) = (echoing("", &[]), Server::new([say("Yes.")]));
    project.run(&server, &["--literal", "/echo", "--tools", "none"]).exits(0);
    assert_eq!((server.last().last_user().as_str(), server.last().tools().len()), ("/echo", 0));
}

#[test]
fn a_script_keeps_the_flag_type_and_default_of_any_new_name() {
    let names = "json port web thinking trust_project temperature traceback sandbox_hosts tools script attach literal encoding";
    for name in names.split(' ') {
        let flag = name.replace('_', "-");
        let project = echoing(&format!("print(moonlet.setting {{ name = '{name}', default = 8 }})"), &[name]);
        assert_eq!(echo(&project, "/echo"), "|8", "{name}");
        assert_eq!(echo(&project, &format!("/echo --{flag} 9")), "|9", "{name}");
        let output = project.command(&[&format!("--{flag}"), "9", "/echo", "hi"]).exits(0);
        assert_eq!((output.stdout.as_str(), output.stderr.as_str()), ("hi|9\n", "9\n"), "{name}");
        project.user_config(json!({ name: 7 }));
        assert_eq!(echo(&project, "/echo"), "|7", "{name}");
    }
}

#[test]
fn what_is_given_to_the_script_does_not_reach_our_setting() {
    let declaration = "moonlet.setting { name = 'temperature', default = 'mild' }";
    // The second takes the place of a bundled script, and so runs before ours.
    for name in ["weather.lua", "commands/completions.lua"] {
        let project = echoing("", &["temperature"]);
        project.user_script(name, declaration);
        assert_eq!(greet(&project, &["--temperature", "hot"]).body.get("temperature"), None, "{name}");
        assert_eq!(greet(&project, &[]).body.get("temperature"), None, "{name}");
        assert_eq!(echo(&project, "--temperature hot /echo"), "|hot");
    }
}

#[test]
fn a_scripts_shortcut_keeps_its_flag() {
    let project = echoing("moonlet.setting { name = 'style', shortcuts = { json = 'braces' } }", &["style"]);
    assert_eq!(echo(&project, "--json /echo"), "|braces");
}

#[test]
fn a_script_that_repeats_a_released_setting_still_gets_ours() {
    let project = echoing("moonlet.setting { name = 'max_turns', default = 'many' }", &["max_turns"]);
    assert_eq!(echo(&project, "/echo"), "|200");
}

#[test]
fn a_value_that_a_script_assigned_outlives_a_reload() {
    let script = "moonlet.setting { name = 'temperature', default = 'mild' }
        moonlet.command { name = 'warm', run = function()
          moonlet.settings.temperature = 'warm'
          assert(moonlet.reload())
          return moonlet.settings.temperature
        end }";
    assert_eq!(echo(&echoing(script, &[]), "/warm"), "warm");
}

#[test]
fn config_and_secrets_see_the_scripts_setting() {
    let declarations = "moonlet.setting { name = 'temperature', type = 'list' }
        moonlet.setting { name = 'encoding', secret = true }";
    let project = echoing(declarations, &["encoding"]);
    assert_has(echo(&project, "--temperature a,b /config temperature"), r#"["a","b"] (flag)"#);
    assert_lacks(echo(&project, "--encoding long-secret-key /echo"), "long-secret-key");
}

#[test]
fn no_flag_of_ours_makes_a_script_run_twice() {
    let (project, server) = (echoing("print('loaded')", &[]), Server::with(|_| say("Yes.")));
    project.write("given.lua", "print('given')");
    for line in [
        "--json --trust-project --no-thinking --no-stream hi",
        "--append-system-prompt /terse --json hi",
        "--quiet list /tmp --json",
        "--literal /echo --json",
    ] {
        let args = Vec::from_iter(line.split(' ').chain(["--script", "given.lua"]));
        let output = project.run(&server, &args).exits(0);
        assert_eq!(output.json()["text"], "Yes.", "{line}");
        let runs = ["loaded", "given"].map(|word| output.stderr.matches(word).count());
        assert_eq!(runs, [1, 1], "{line}");
    }
}

#[test]
fn a_scripts_switch_takes_no_command_for_a_value_as_our_option_would() {
    let project = echoing("moonlet.setting { name = 'attach', type = 'boolean' }", &["attach"]);
    assert_eq!(echo(&project, "--attach /echo --json"), "--json|true");
}
