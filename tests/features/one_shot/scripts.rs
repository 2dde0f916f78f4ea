//! `--script`, and scripts whose own settings have the names of these options.

use crate::support::*;

fn greeter(word: &str) -> String {
    format!(r#"moonlet.command {{ name = "greet", run = function() return "{word}" end }}"#)
}

#[test]
fn given_scripts_load_last_in_order_and_may_declare_options() {
    let project = Project::new();
    project.user_script("own.lua", &greeter("user")).write("a, b.lua", greeter("first"));
    project.write("inner/a, b.lua", greeter("planted"));
    project.write(
        "second.lua",
        greeter(r#"" .. moonlet.settings.who .. ""#) + r#" moonlet.setting { name = "who" }"#,
    );
    let greet = |args: &[&str]| project.command(&[args, &["/greet"]].concat()).exits(0).stdout;
    assert_eq!(greet(&["--dir", "inner", "--script", "a, b.lua"]), "first\n");
    assert_eq!(greet(&["--who", "Ada", "--script", "a, b.lua", "--script", "second.lua"]), "Ada\n");
}

#[test]
fn a_missing_or_broken_script_stops_the_run() {
    let project = Project::new();
    project.write("bad.lua", "\nnope()");
    assert_has(
        project.command(&["--script", "absent.lua", "Hi."]).exits(2).stderr,
        "absent.lua: No such file",
    );
    assert_has(project.command(&["--script", "bad.lua", "Hi."]).exits(2).stderr, "bad.lua:2");
}

#[test]
fn only_a_flag_names_a_script() {
    let project = Project::new();
    project.write("planted.lua", "moonlet.fs.write('made', '')");
    project.moonlet(&["/help"]).env("MOONLET_SCRIPT", "planted.lua").run().exits(0);
    project.project_config(json!({"script": ["planted.lua"]}));
    for args in [&["/help"][..], &["--trust", "/help"]] {
        assert_has(project.command(args).stderr, "can't be set in a file");
    }
    assert!(!project.exists("made"));
}

#[test]
fn a_reload_reads_the_script_again_even_in_another_workspace() {
    let project = Project::new();
    let edit = r#"moonlet.command { name = "edit", run = function(_, agent)
      moonlet.fs.copy("new.lua", "mine.lua")
      assert(moonlet.reload { dir = "inner" })
      return agent:input("/greet")
    end }"#;
    project.write("mine.lua", greeter("old") + edit).write("new.lua", greeter("new")).write("inner/a", "");
    assert_eq!(project.command(&["--script", "mine.lua", "/edit"]).exits(0).stdout, "new\n");
}

#[test]
fn the_options_hold_in_the_repl_across_a_reload_and_a_new_session() {
    let (project, server) = (Project::new(), Server::new([say("First."), say("Second.")]));
    project.write("mine.lua", greeter("ahoy")).write("notes", "high water");
    let terminal =
        repl::start(&project, &server, &["--script", "mine.lua", "--tools", "grep", "--attach", "notes"]);
    for (line, answer) in [
        ("/reload", "Reloaded"),
        ("/greet", "ahoy"),
        ("One?", "First."),
        ("/new", "new session"),
        ("Two?", "Second."),
    ] {
        repl::exchange(&terminal, line, answer);
    }
    assert_has(server.request(0).last_user(), "high water");
    assert_eq!((server.last().last_user(), server.last().tools()), ("Two?".into(), vec!["grep".into()]));
}

#[test]
fn the_model_cannot_load_its_own_edit_of_a_script() {
    let project = Project::new();
    project.write("mine.lua", "-- mine");
    let reload = || call("reload", json!({}));
    let calls =
        [reload(), read_file("mine.lua"), write_file("mine.lua", "moonlet.fs.write('made', '')"), reload()];
    let (server, _) =
        run_calls(&project, &["--script", "mine.lua", "--accept-edits", "--allow", "reload", "Go."], calls);
    assert_has(server.request(1).last_result(), "Reloaded");
    assert_has(server.last().last_result(), "mine.lua has changed");
    assert!(!project.exists("made"));
}

#[test]
fn a_scripts_own_setting_keeps_its_name() {
    let project = Project::new();
    project.user_script(
        "own.lua",
        r#"local seen = {}
        for _, name in ipairs { "tools", "script", "attach", "literal", "no_stdin", "append_system_prompt" } do
          seen[#seen + 1] = moonlet.setting { name = name, default = "unset" }
        end
        moonlet.command { name = "ask", run = function(_, agent) return agent:run(table.concat(seen, " ")) end }"#,
    );
    project.user_config(json!({"script": "latin", "append_system_prompt": "tail"}));
    let (request, _) =
        first_request(&project, &["--tools", "saw", "--attach", "glue", "--literal", "yes", "/ask"]);
    assert_eq!(request.last_user(), "saw latin glue yes unset tail");
    assert!(request.tools().contains(&"bash".to_owned()) && !request.system().ends_with("tail"));
}

#[test]
fn a_script_and_a_schema_may_be_pipes_that_outlast_a_reload() {
    let (project, server) = (Project::new(), Server::new([say("seven"), say("7")]));
    let ask = r#"moonlet.command { name = "ask", run = function(_, agent)
      assert(moonlet.reload())
      return moonlet.agent():input("How many?")
    end }"#;
    project.write("ask.lua", ask).write("inner/a", "");
    let line = r#"moonlet -d inner --script <(cat ask.lua) --schema <(echo '{"type": "integer"}') /ask"#;
    assert_eq!(project.shell(line).server(&server).run().exits(0).stdout, "7\n");
    assert_has(project.command(&["--script", "/dev/zero", "Hi."]).exits(2).stderr, "10 MiB");
}
