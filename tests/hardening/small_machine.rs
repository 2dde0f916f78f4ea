//! Under a cap of 32 MiB, large work either fits or is refused, and the run goes on.

use crate::support::large::*;
use crate::*;

const MIB: usize = 32;
const REFUSAL: &str = "not enough memory under this process's cap of 32 MiB (ulimit -d)";

/// The call's result. A command must still run after it.
#[track_caller]
fn result_of(project: &Project, call: Reply) -> String {
    let server = Server::new([call, bash("echo still here"), say("Done.")]);
    capped_at(MIB, project, &server, "--yolo --allow 'WebFetch(domain:127.0.0.1)' Go.").exits(0);
    assert_has(server.last().last_result(), "still here");
    server.request(1).last_result()
}

#[test]
fn each_primitive_refuses_what_there_is_no_room_for() {
    for work in [
        "big:rep(9)",
        "local t = {} for n = 1, 1 << 30 do t[n] = { n } end",
        "moonlet.json.encode({ big, big, big })",
        "moonlet.json.encode(('\\0'):rep(6 << 20))",
        "moonlet.json.decode('[' .. ('{\"b\":[],\"a\":1},'):rep(200000) .. '0]')",
        "moonlet.json.decode('[' .. ('[],'):rep(150000) .. '\"\\\\n' .. big .. '\"]')",
        "moonlet.text.decode(('\\xE9'):rep(7 << 20), 'latin1')",
        "moonlet.text.diff(('a\\n'):rep(1 << 20), ('b\\n'):rep(1 << 20))",
        "moonlet.term.clean(('\\1'):rep(7 << 20))",
        "assert(moonlet.regex(('(?:a|b)'):rep(500000)))",
        "moonlet.process({ command = 'truncate -s 60M f' }):wait() assert(moonlet.fs.read('f'))",
        "assert(moonlet.process({ command = 'cat /dev/zero' }):read('line'))",
    ] {
        let project = Project::new();
        let body = format!("local big = ('x'):rep(6 << 20) {work}");
        let tool =
            format!("moonlet.tool {{ name = 'try', description = 'Try.', run = function() {body} end }}");
        let result = result_of(project.user_script("try.lua", &tool), call("try", json!({})));
        assert!(result.contains(REFUSAL), "{work}: {result}");
    }
}

#[test]
fn a_reply_that_there_is_no_room_for_fails_its_run_alone() {
    let crowded = json!({"path": "a", "more": vec![json!({"a": 1}); 45_000]});
    for reply in [say("x".repeat(7 << 20)), write_file("a", &"x".repeat(7 << 20)), call("read_file", crowded)]
    {
        let (project, server) = (Project::new(), Server::new([reply, say("Done.")]));
        assert_has(capped_at(MIB, &project, &server, "--yolo Go.").exits(1).stderr, REFUSAL);
        capped_at(MIB, &project, &server, "-c Again.").exits(0);
    }
}

#[test]
fn a_picture_a_notebook_or_a_pattern_that_there_is_no_room_for() {
    let project = Project::new();
    let cell = json!({"cell_type": "code", "source": ["x = 1\n", "y = 2\n"], "outputs": [], "metadata": {}});
    project.write("a.png", [PNG, &[0; 3_800_000]].concat());
    project.write("a.ipynb", json!({"cells": vec![cell; 30_000]}).to_string());
    assert_has(result_of(&project, read_file("a.png")), REFUSAL);
    assert_has(result_of(&project, read_file("a.ipynb")), r#"{"cells":"#);
    assert_has(result_of(&project, call("grep", json!({"pattern": r"[\w+/]{200,}"}))), REFUSAL);
}

#[test]
fn a_session_that_there_is_no_room_for_is_refused_and_left_whole() {
    let project = Project::new();
    work(&project, &["Go."], []);
    let exchange = format!("{}\n{}\n", project.entries_of("user")[0], project.entries_of("reply")[0]);
    let log = project.read(project.session()) + &exchange.repeat(100_000);
    project.write(project.session(), &log);
    assert_has(capped_at(MIB, &project, &Server::new([]), "-c Again.").exits(2).stderr, REFUSAL);
    assert!(project.read(project.session()) == log);
}

#[test]
fn a_map_that_is_too_large_to_hold_is_the_same_as_with_no_cap() {
    let project = Project::new();
    write_dense_sources(&project, 700);
    let map = || capped_at(MIB, &project, &Server::new([]), "/map").exits(0).stdout;
    let (cold, cached) = (map(), map());
    assert_has(&cold, "of 28000 definitions in 700 files");
    assert_eq!(cold, cached);
    assert_eq!(cold, project.command(&["/map"]).exits(0).stdout);
}

#[test]
fn an_export_to_a_file_may_be_larger_than_the_cap() {
    let project = Project::new();
    let results = store_long_session(&project, 45 << 20);
    capped_at(MIB, &project, &Server::new([]), "/export all.md").exits(0);
    assert_eq!(project.read("all.md").matches("### Result: bash").count(), results);
    assert_has(capped_at(MIB, &project, &Server::new([]), "/export -").exits(1).stderr, REFUSAL);
    assert_has(project.command(&["/export", "-"]).exits(1).stderr, "limited to 32 MiB; name a file");
}

#[test]
fn a_page_of_the_largest_size_is_read_to_its_end() {
    let html = long_page(5_000_000);
    let in_latin_1 = Vec::from_iter(html.chars().map(|c| c as u8));
    let one_paragraph = format!("<p>{}The end.", "thé &amp; words ".repeat(290_000));
    for (kind, body) in [
        ("text/html", html.clone().into_bytes()),
        ("text/plain", html.into_bytes()),
        ("text/html; charset=iso-8859-1", in_latin_1),
        ("text/html", one_paragraph.into_bytes()),
    ] {
        let site = Server::new([]).route("/long", page(200, kind, body));
        let (project, url) = (Project::new(), site.origin() + "/long");
        let first = result_of(&project, call("web_fetch", json!({"url": url})));
        assert_has(&first, "thé");
        let total = first.rsplit(" of ").next().unwrap().split(|c: char| !c.is_ascii_digit()).next().unwrap();
        let offset = total.parse::<usize>().unwrap() - 100;
        assert_has(result_of(&project, call("web_fetch", json!({"url": url, "offset": offset}))), "The end.");
    }
}

#[test]
fn two_thousand_tools_fit_unless_they_are_huge() {
    for (fields, expected) in [(6, "Called."), (100, REFUSAL)] {
        let project = Project::new();
        let _tools = serve_many_tools(&project, 2000, fields);
        // The second run starts from the cache.
        for _ in 0..2 {
            assert_has(result_of(&project, call("mcp__many__tool_1999", json!({}))), expected);
        }
    }
}

#[test]
fn files_that_outweigh_the_cap_are_removed_and_come_back() {
    let project = Project::new();
    project.git_init().sh("for n in {1..40}; do head -c 1M /dev/urandom > $n.bin; done; git add 1*");
    project.git(&["commit", "-m", "Some"]);
    let before = project.sh("cksum *.bin");
    result_of(&project, bash("rm *.bin"));
    assert!(!project.exists("1.bin"));
    capped_at(MIB, &project, &Server::new([]), "/undo").exits(0);
    assert_eq!(project.sh("cksum *.bin"), before);
}

#[test]
fn a_change_to_a_protocol_that_copies_large_arguments_is_refused() {
    let project = Project::new();
    project.user_script(
        "switch.lua",
        r#"moonlet.tool { name = "take", params = { text = "string" }, readonly = true, run = function() return moonlet.now() end }
        moonlet.on("model", function(event, proceed)
          event.model.api = #event.agent:entries({ brief = true }) > 80 and "messages" or "chat"
          return proceed(event)
        end)"#,
    );
    let server = Server::with(|request| match request.index {
        index @ ..40 => call("take", json!({"text": format!("{index} {}", "x".repeat(200_000))})),
        _ => say("Done."),
    });
    let server = server.lenient().forgetful();
    let output = capped_at(MIB, &project, &server, "--yolo --context-window 100000000 Go.");
    assert_eq!(server.count(), 40, "{output}");
    assert_has(output.exits(1).stderr, REFUSAL);
}
