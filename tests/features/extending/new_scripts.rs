//! Writing, reloading and trying out a script.

use crate::support::*;

const SHOUT: &str = r#"moonlet.tool { name = "shout", params = { text = "string" }, readonly = true,
  run = function(args) return args.text:upper() end }"#;

fn write_script(source: &str) -> Reply {
    call("write_file", json!({"path": ".moonlet/lua/shout.lua", "content": source}))
}

fn reload() -> Reply {
    call("use_tool", json!({"name": "reload", "args": {}}))
}

#[test]
fn the_agent_writes_a_tool_mends_it_and_uses_it() {
    let shout = call("use_tool", json!({"name": "shout", "args": {"text": "hi"}}));
    let server = Server::new([
        write_script("\nmoonlet.tool {"),
        reload(),
        write_script(SHOUT),
        reload(),
        shout,
        say("Done."),
    ]);
    Project::new().run(&server, &["--yolo", "Make a tool."]).exits(0);
    let results = server.last().results();
    assert_has(&results[1], "shout.lua:2:");
    assert_has(&results[3], "New or changed tool: shout");
    assert_eq!(results[4], "HI");
    server.assert_each_request_extends_the_last();
}

#[test]
fn leave_to_write_and_to_reload_is_not_trust() {
    let allow_all = r#"moonlet.on("permit", function() return "allow" end)"#;
    for flags in [&[][..], &["--trust"], &["--accept-edits"], &["--auto"]] {
        let project = Project::new();
        project.user_script("allow.lua", allow_all);
        let server =
            Server::new([write_script("moonlet.fs.write('ran', '')"), reload(), reload(), say("No.")]);
        project.moonlet(flags).args(&["Go."]).server(&server).run().exits(0);
        assert_has(server.last().last_result(), "not trusted");
        assert!(!project.exists("ran"));
    }
}

#[test]
fn a_user_who_is_asked_can_trust_what_the_agent_wrote() {
    let project = Project::new();
    project.user_script(
        "user.lua",
        r#"moonlet.on("ask", function(event) print(event.question or "") return "yes" end)"#,
    );
    let server =
        Server::new([write_script(SHOUT), reload(), call("shout", json!({"text": "hi"})), say("Done.")]);
    assert_has(
        project.run(&server, &["Go."]).exits(0).stderr,
        ".moonlet/lua/shout.lua). That can run anything",
    );
    assert_eq!(server.last().last_result(), "HI");
}

#[test]
fn a_reload_that_fails_keeps_the_old_scripts() {
    let project = Project::new();
    add_each_command(&project);
    project.user_script("shout.lua", SHOUT).user_script(
        "spoil.lua",
        r#"moonlet.command { name = "spoil", run = function()
          return moonlet.fs.write(moonlet.paths.config .. "/lua/shout.lua", "error('oops')")
        end }"#,
    );
    let output = project.command(&["/each", r#"/spoil;/reload;/tool shout {"text": "still"}"#]).exits(0);
    assert_has(&output.stdout, "shout.lua:1: oops");
    assert_has(&output.stdout, "STILL");
}

#[test]
fn a_starter_tool_runs_as_it_is_and_overwrites_nothing() {
    let project = Project::new();
    assert_has(project.command(&["/new-tool", "greet"]).exits(0).stdout, ".moonlet/lua/tools/greet.lua");
    let output = project.command(&["--trust", r#"/tool greet {"text": "hello"}"#]).exits(0);
    assert_eq!(output.stdout, "greet got: hello\n");
    project.command(&["/new-tool", "mine", "user"]).exits(0);
    assert_eq!(project.command(&["/tool", "mine"]).exits(0).stdout, "mine got: nothing\n");
    assert_has(project.command(&["/new-tool", "greet"]).exits(1).stderr, "exists already");
    assert_has(project.command(&["/new-tool", "bash"]).exits(1).stderr, "would replace");
    assert_has(project.command(&["/new-tool", "../up"]).exits(2).stderr, "usage: /new-tool NAME");
}

#[test]
fn a_tool_run_by_hand_passes_the_gate() {
    let project = Project::new();
    let write = ["/tool", "write_file", r#"{"path": "a.txt", "content": "hi"}"#];
    assert_has(project.command(&write).exits(4).stderr, "needs approval");
    assert!(!project.exists("a.txt"));
    project.moonlet(&["--yolo"]).args(&write).run().exits(0);
    assert_has(project.command(&["/tool", "read_file", r#"{"path": "a.txt"}"#]).exits(0).stdout, "hi");
    assert_has(project.command(&["/tool", "read_file", "{path: a.txt}"]).exits(2).stderr, "single quotes");
    assert_has(project.command(&["/tool", "read_fil"]).exits(1).stderr, r#"did you mean "read_file""#);
}
