//! Which scripts load, in what order, and what happens when one cannot.

use crate::support::*;
use crate::tool;

fn announce(name: &str) -> String {
    format!("print('loaded {name}')")
}

fn loaded(output: &Output) -> Vec<&str> {
    output.stderr.lines().filter_map(|line| line.strip_prefix("loaded ")).collect()
}

#[test]
fn a_dropped_in_tool_is_declared_and_runs() {
    let project = Project::new();
    let server = Server::new([call("answer", json!({})), say("Done.")]);
    project.user_script("any/depth/at all/x.lua", &tool("answer", true, "return 'forty-two'"));
    project.run(&server, &["go"]).exits(0);
    assert_eq!(server.request(0).tool("answer")["description"], "A test.");
    assert_eq!(server.last().last_result(), "forty-two");
}

#[test]
fn the_user_s_scripts_load_before_the_project_s_each_in_path_order() {
    let project = Project::new();
    for name in ["z", "b/inner", "c"] {
        project.user_script(&format!("{name}.lua"), &announce(name));
    }
    project.project_script("y.lua", &announce("y")).project_script("a.lua", &announce("a"));
    for not_a_script in ["notes.txt", "c.lua~", "c.lua.bak", "lib/module.lua"] {
        project.user_script(not_a_script, &announce(not_a_script));
    }
    assert_eq!(
        loaded(&project.moonlet(&["--trust", "/help"]).run().exits(0)),
        ["b/inner", "c", "z", "a", "y"]
    );
}

#[test]
fn a_script_replaces_an_earlier_one_with_the_same_path() {
    let project = Project::new();
    project.user_script("x/same.lua", &announce("user")).project_script("x/same.lua", &announce("project"));
    assert_eq!(loaded(&project.moonlet(&["--trust", "/help"]).run().exits(0)), ["project"]);
    assert_eq!(loaded(&project.moonlet(&["/help"]).run().exits(0)), ["user"]);
}

#[test]
fn a_bundled_script_can_be_replaced_or_disabled() {
    let project = Project::new();
    project.user_script("commands/help.lua", &command_script("assist", "Mine."));
    assert_eq!(project.moonlet(&["/assist"]).run().exits(0).stdout, "Mine.\n");
    project.moonlet(&["/help"]).run().exits(2);

    let project = Project::new();
    project.user_config(json!({"disable": ["commands/help.lua", "broken.lua"]}));
    let output = project.user_script("broken.lua", "return (").moonlet(&["/help"]).run().exits(2);
    assert_lacks(output.stderr, "broken.lua");
}

#[test]
fn modules_under_lib_are_for_require() {
    let project = Project::new();
    project.user_script("lib/my/words.lua", "return { greeting = 'Hello' }");
    project.user_script("use.lua", "print('loaded ' .. require('my.words').greeting)");
    assert_eq!(loaded(&project.moonlet(&["/help"]).run().exits(0)), ["Hello"]);
}

#[test]
fn scripts_load_as_editors_and_dotfile_managers_leave_them() {
    let project = Project::new();
    project.user_script("a.lua", "\u{feff}-- from Windows\r\nprint('loaded a')\r\n");
    project.write(project.home.join("dotfiles/b.lua"), announce("b"));
    project.write(project.home.join("dotfiles/pack/c.lua"), announce("c"));
    let links =
        "cd ~/.config/moonlet/lua && ln -s ~/dotfiles/b.lua ~/dotfiles/pack . && ln -s nowhere .#a.lua";
    project.shell(links).run().exits(0);
    assert_eq!(loaded(&project.moonlet(&["/help"]).run().exits(0)), ["a", "b", "c"]);
}

#[test]
fn a_script_that_fails_to_load_stops_the_run_and_is_named_with_its_line() {
    for source in [
        "\n\nlocal = 1",
        "\n\nerror('not today')",
        "\n\nlocal field = undefined.field",
        "\n\nrequire('no.such.module')",
        "\n\nmoonlet.on('toool', function() end)",
        "\n\nmoonlet.tool { name = 'no run' }",
    ] {
        let project = Project::new();
        let output = project.user_script("safety/guard.lua", source).run(&Server::new([]), &["go"]);
        assert_eq!((output.code, output.stdout.as_str()), (2, ""), "{source}\n{output}");
        assert_has(output.stderr, "safety/guard.lua:3");
    }
}

#[test]
fn every_profile_has_the_core_tools_and_only_bare_leaves_out_agents_md() {
    for profile in ["bare", "coding", "full"] {
        let (project, server) = (Project::new(), Server::new([say("Yes.")]));
        project
            .write("AGENTS.md", "Indent with walruses.")
            .run(&server, &["--profile", profile, "hi"])
            .exits(0);
        let mut tools = server.request(0).tools();
        let core = ["bash", "edit_file", "grep", "list_dir", "read_file", "write_file"];
        tools.retain(|name| profile != "full" || core.contains(&name.as_str()));
        tools.sort();
        assert_eq!(tools, core, "{profile}");
        assert_eq!(server.request(0).text().contains("walruses"), profile != "bare", "{profile}");
    }
}
