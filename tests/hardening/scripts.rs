//! From scripts.

use crate::*;

/// What a tool with this body answers. The run must go on after it.
#[track_caller]
fn answer(mib: usize, project: &Project, body: &str) -> String {
    let tool = format!("moonlet.tool {{ name = 'try', description = 'Try.', run = function() {body} end }}");
    let server = Server::new([call("try", json!({})), say("Done.")]);
    capped_at(mib, project.user_script("try.lua", &tool), &server, "--yolo Go.").exits(0);
    server.last().last_result()
}

#[test]
fn each_primitive_names_its_limit() {
    for (body, limit) in [
        ("local t = {} t[1] = t return moonlet.json.encode(t)", "120 deep"),
        ("return moonlet.json.decode(('['):rep(1 << 20))", "100 levels"),
        ("return moonlet.json.decode('[' .. ('0,'):rep(8 << 20) .. '0]')", "1000000 JSON values"),
        ("return moonlet.regex(('(a)'):rep(9000))", "64 groups"),
        ("moonlet.sleep(0 / 0)", "NaN"),
        ("error((' '):rep(300000) .. 'spacious')", "spacious"),
        ("moonlet.process({ command = 'truncate -s 2G f' }):wait() return moonlet.fs.read('f')", "64 MiB"),
        ("return moonlet.process({ command = 'cat /dev/zero' }):read('line')", "limit of 33554432 bytes"),
        ("return moonlet.random(1 << 40)", "at most 1024"),
        ("return moonlet.regex(('('):rep(999) .. (')'):rep(999))", "nested"),
        ("return moonlet.json.check({ ['$ref'] = '#' }, 1)", "200 levels"),
        ("return tostring(moonlet.text.glob(('['):rep(200000), 'a'))", "false"),
    ] {
        assert_has(answer(2 * CAP_MIB, &Project::new(), body), limit);
    }
}

#[test]
fn a_script_meets_its_own_memory_limit_before_that_of_the_process() {
    for body in ["return ('x'):rep(1 << 30)", "local t = {} for n = 1, 999 do t[n] = ('x'):rep(1 << 20) end"]
    {
        assert_has(answer(256 + CAP_MIB, &Project::new(), body), "not enough memory");
    }
}

#[test]
fn a_table_that_stands_for_more_than_it_takes_is_not_encoded() {
    let repeated = "local s, t = ('x'):rep(1 << 20), {} for n = 1, 9999 do t[n] = s end";
    for build in [repeated, "local t = { ('x'):rep(999) } for _ = 1, 60 do t = { t, t } end"] {
        let body = format!("{build} return moonlet.json.encode(t)");
        assert_has(answer(1024, &Project::new(), &body), "256 MiB");
    }
}

#[test]
fn a_list_with_a_hole_and_a_name_loses_neither() {
    let body = "return moonlet.json.encode({ 1, nil, 3, x = 4 })";
    assert_eq!(answer(CAP_MIB, &Project::new(), body), r#"{"1":1,"3":3,"x":4}"#);
}

#[test]
fn one_signal_ends_a_script_that_is_stuck_in_a_single_call() {
    let project = Project::new();
    project.user_script("stuck.lua", "io.stderr:write('stuck') io.read()");
    let running = project.moonlet(&["Go."]).server(&Server::new([])).open_stdin().spawn();
    running.wait_for("stuck");
    running.signal(SIGTERM);
    running.wait().exits(143);
}
