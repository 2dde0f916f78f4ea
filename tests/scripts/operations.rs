//! Definitions, layers, errors, runaway scripts and reloading.

use crate::support::*;

fn with_script(source: &str) -> Project {
    let project = Project::new();
    project.user_script("mine.lua", source);
    project
}

#[test]
fn the_manuals_example_works_as_printed() {
    let manual = include_str!("../../docs/lua.md");
    let project = with_script(manual.split("```lua").nth(1).unwrap().split("```").next().unwrap());
    project.write("a.txt", "one three eleven");
    assert_eq!(project.tool("word_count", json!({"path": "a.txt", "min_length": "4"})), "2 words");
    assert_has(project.tool("word_count", json!({"path": "none.txt"})), "mine.lua:9: ");
    assert_has(project.tool("word_count", json!({})), "Expected: ");
    assert_eq!(project.tool("bash", json!({"command": "git push"})), "Pushing is for people.");
    assert_eq!(project.moonlet(&["/hello", "you"]).run().exits(0).stdout, "Hello you\n");
}

#[test]
fn later_layers_are_outside_unless_they_give_an_order() {
    let project = with_script(
        r#"local function wrap(mark, options)
          return moonlet.on("my.op", function(event, proceed) return mark .. proceed() end, options)
        end
        wrap("a"); wrap("b", { order = 1 }); wrap("c"); wrap("d", { order = -1 }); wrap("x"):remove()
        moonlet.command { name = "go", run = function()
          return moonlet.call("my.op", { word = "!" }, function(event) return event.word end)
        end }"#,
    );
    assert_eq!(project.moonlet(&["/go"]).run().exits(0).stdout, "bcad!\n");
}

#[test]
fn misuse_names_the_file_the_line_and_the_fix() {
    for (source, message) in [
        (r#"moonlet.on("tol", print)"#, r#"unknown operation "tol"; did you mean "tool"?"#),
        (r#"moonlet.tool { name = "t", read_only = true, run = print }"#, r#"did you mean "readonly"?"#),
        (r#"moonlet.tool { name = "t", params = { n = "int" }, run = print }"#, r#"unknown type "int""#),
        (r#"moonlet.tool { name = "a b", run = print }"#, "letters, digits"),
        (r#"moonlet.command { name = "c" }"#, r#""run" must be a function"#),
        ("moonlet.json.encode(print)", "can't hold a function"),
        ("moonlet.fs.read(nil)", "must be a string"),
        (r#"require("nothing")"#, "lua/lib/nothing.lua"),
        ("local = 1", "near '='"),
    ] {
        let output = with_script(&format!("\n\n{source}")).moonlet(&["/help"]).run().exits(2);
        assert_has(&output.stderr, "mine.lua:3: ");
        assert_has(&output.stderr, message);
    }
}

#[test]
fn a_broken_show_layer_is_reported_once_and_the_run_goes_on() {
    let project = with_script(r#"moonlet.on("show", function() error("oops") end)"#);
    let output = project.run(&Server::new([say("Fine.")]), &["hi"]).exits(0);
    assert_eq!((output.stdout.as_str(), output.stderr.matches("mine.lua:1: oops").count()), ("Fine.\n", 1));
}

#[test]
fn nothing_a_script_writes_reaches_the_answer() {
    let project = with_script(r#"print("a") io.write("b") io.stdout:write("c") os.execute("echo d")"#);
    assert_eq!(project.run(&Server::new([say("7")]), &["hi"]).exits(0).stdout, "7\n");
}

const RUNAWAYS: [&str; 4] = [
    "while true do end",
    "while true do pcall(function() while true do end end) end",
    "while true do pcall(table.sort, { 1, 2 }, function() while true do end end) end",
    "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
];

fn spinning_tool(spin: &str) -> Project {
    with_script(&format!(
        r#"moonlet.tool {{ name = "spin", readonly = true, run = function() print("spinning") {spin} end }}"#
    ))
}

#[test]
fn an_interrupt_stops_a_runaway_script_and_leaves_the_session_whole() {
    for spin in RUNAWAYS {
        let (project, server) = (spinning_tool(spin), Server::new([call("spin", json!({}))]));
        let running = project.moonlet(&["go", "-f", "json"]).server(&server).spawn();
        wait_until("the tool to start", || running.stderr().contains("spinning"));
        running.signal(SIGINT);
        assert_eq!(running.wait().exits(130).json()["status"], "interrupted", "{spin}");
        assert!(project.entries().iter().any(|entry| entry["type"] == "result"), "{spin}");
    }
}

#[test]
fn the_time_limit_stops_a_runaway_script() {
    let server = Server::new([call("spin", json!({}))]);
    assert_has(
        spinning_tool(RUNAWAYS[1]).run(&server, &["--timeout", "2", "go"]).exits(3).stderr,
        "time limit",
    );
}

#[test]
fn an_interrupt_ends_a_script_that_loops_or_blocks_while_loading() {
    for stuck in ["while true do end", "io.read()"] {
        let project = with_script(&format!("print('stuck') {stuck}"));
        let running = project.moonlet(&["/help"]).open_stdin().spawn();
        wait_until("the script to start", || running.stderr().contains("stuck"));
        running.signal(SIGINT);
        running.wait().exits(130);
    }
}

#[test]
fn a_reload_swaps_everything_or_nothing() {
    let project = with_script(
        r#"moonlet.command { name = "go", run = function(_, agent)
          local path = moonlet.paths.config .. "/lua/new.lua"
          local seen = {}
          moonlet.settings.max_turns = 7
          moonlet.on("my.op", function() return "late" end)
          for _, source in ipairs {
            'moonlet.command { name = "added", run = function() return "one" end }',
            'moonlet.command { name = "added", run = function() return "two" end } error("half")',
            '',
          } do
            moonlet.fs.write(path, source)
            local _, why = moonlet.reload()
            seen[#seen + 1] = agent:input("/added").text .. (why and why:match("new.lua.*") or "")
          end
          return table.concat(seen, "|") .. moonlet.call("my.op") .. moonlet.settings.max_turns
        end }"#,
    );
    let output = project.moonlet(&["/go"]).run().exits(0);
    assert_eq!(output.stdout, "one|onenew.lua:1: half|late7\n");
}

#[test]
fn trust_for_a_run_does_not_cover_a_script_planted_during_it() {
    let project = with_script(
        r#"moonlet.command { name = "go", run = function()
          moonlet.fs.write(".moonlet/lua/planted.lua", 'moonlet.store.ran = true')
          local _, why = moonlet.reload()
          assert(why:find("planted.lua") and not moonlet.store.ran)
          return moonlet.reload({ trust = true }) and moonlet.store.ran
        end }"#,
    );
    assert_eq!(project.moonlet(&["--trust", "/go"]).run().exits(0).stdout, "true\n");
}

#[test]
fn one_declaration_gives_a_key_a_variable_a_flag_and_help() {
    let project = with_script(
        r#"moonlet.setting { name = "tea_strength", default = 1, description = "How strong" }
        moonlet.command { name = "tea", run = function(text) return moonlet.settings.tea_strength .. text end }"#,
    );
    let tea = |launch: Launch| launch.run().exits(0).stdout;
    assert_eq!(tea(project.moonlet(&["/tea", "--hot", "-xz"])), "1--hot -xz\n");
    project.user_config(json!({"tea_strength": 2}));
    assert_eq!(tea(project.moonlet(&["/tea"])), "2\n");
    assert_eq!(tea(project.moonlet(&["/tea"]).env("MOONLET_TEA_STRENGTH", "3")), "3\n");
    assert_eq!(tea(project.moonlet(&["/tea", "--tea-strength=4"]).env("MOONLET_TEA_STRENGTH", "3")), "4\n");
    assert_has(tea(project.moonlet(&["--help"])), "--tea-strength N");
    assert_has(project.moonlet(&["--tea-strength", "x", "/tea"]).run().exits(2).stderr, "a whole number");
}
