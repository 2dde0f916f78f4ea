//! Everything is bounded, and start-up does nothing that the run does not need.

use crate::support::*;
use crate::{can_trace, tool};

#[test]
fn a_large_result_from_any_tool_goes_to_a_file_that_may_be_read_unasked() {
    let project = Project::new();
    let body =
        "local lines = {} for n = 1, 20000 do lines[n] = 'line ' .. n end return table.concat(lines, '\\n')";
    let server = Server::with(|request| match request.index {
        0 => call("flood", json!({})),
        1 => {
            let result = request.last_result();
            let path =
                result.split([' ', '\n', '"', '`', ';', ',', ']', ')']).find(|word| word.starts_with('/'));
            call(
                "read_file",
                json!({"path": path.map(|path| path.trim_end_matches('.')), "offset": 10000, "limit": 1}),
            )
        }
        _ => say("Done."),
    });
    project.user_script("flood.lua", &tool("flood", true, body)).run(&server, &["go"]).exits(0);
    let results = server.last().results();
    assert!(results[0].len() < 32_000, "{} bytes", results[0].len());
    assert!(results[0].contains("line 1\n") && results[0].contains("line 20000"));
    assert_has(&results[1], "line 10000");
}

#[test]
fn a_script_that_eats_memory_or_stack_fails_alone() {
    for (body, limit) in [
        ("local all = {} while true do all[#all + 1] = ('x'):rep(1 << 20) end", "memory"),
        ("local function down() return 1 + down() end return down()", "stack"),
    ] {
        let project = Project::new();
        let results = project
            .user_script("eat.lua", &tool("eat", true, body))
            .tools([("eat", json!({})), ("bash", json!({"command": "echo alive"}))]);
        assert_has(&results[0], limit);
        assert_has(&results[1], "alive");
    }
}

#[test]
fn deeply_nested_input_is_refused_not_a_crash() {
    let nested = format!("{{\"path\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    let (project, server) = (Project::new(), Server::new([raw_call("read_file", &nested), say("Sorry.")]));
    project.run(&server, &["go"]).exits(0);
    assert!(server.last().last_result().len() < 32_000);
    assert_has(project.user_config(nested).run(&server, &["go"]).exits(2).stderr, "config.json");
}

#[test]
fn endless_input_is_refused_with_its_limit() {
    let output = Project::new().shell("yes | moonlet summarise").server(&Server::new([])).run();
    assert!([1, 2].contains(&output.code), "{output}");
    assert_has(output.stderr, "limit");
}

#[test]
fn only_the_model_request_reaches_the_network() {
    let (project, server) = (Project::new(), Server::new([say("Hello.")]));
    for args in ["--version", "--help", "/help"] {
        project.run(&server, &[args]).exits(0);
    }
    assert_eq!(server.connections(), 0);
    project.run(&server, &["hi"]).exits(0);
    assert_eq!((server.connections(), server.visits().len()), (1, 0));
}

#[test]
fn a_greeting_starts_no_child_and_scans_no_tree() {
    let (project, server) = (Project::new(), Server::new([say("Hello.")]));
    if !can_trace(&project) {
        return;
    }
    project.write("deep/in/the/tree.txt", "").git_init();
    let script = "strace -f -e trace=%file,%process,connect -o ../trace moonlet hi";
    project.shell(script).server(&server).run().exits(0);
    let trace = project.read("../trace");
    let count = |part: &str| trace.lines().filter(|line| line.contains(part)).count();
    assert_eq!((count("execve("), count("connect("), count("deep")), (1, 1, 0), "{trace}");
}
