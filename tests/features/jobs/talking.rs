//! Jobs with a terminal, input and `wait_for`.

use proptest::prelude::*;
use proptest::strategy::ValueTree;

use super::{start, wait_for_end};
use crate::support::approval::*;
use crate::support::*;

fn on_terminal(command: &str) -> (&'static str, Value) {
    ("bash", json!({"command": command, "background": true, "terminal": true}))
}

fn expect(pattern: &str) -> (&'static str, Value) {
    ("job_output", json!({"id": 1, "wait_for": pattern, "wait": 60}))
}

fn send(input: &str, pattern: &str) -> (&'static str, Value) {
    ("job_output", json!({"id": 1, "input": input, "wait_for": pattern, "wait": 60}))
}

fn send_last(input: &str) -> (&'static str, Value) {
    ("job_output", json!({"id": 1, "input": input, "wait": 60}))
}

fn stop() -> (&'static str, Value) {
    ("job_output", json!({"id": 1, "stop": true}))
}

fn replies<const N: usize>(calls: [(&str, Value); N]) -> [Reply; N] {
    calls.map(|(name, args)| call(name, args))
}

#[test]
fn a_question_arrives_without_its_line_break_and_is_answered() {
    let results = Project::new().tools([
        on_terminal(
            "read -p 'Name? ' name </dev/tty; sleep 0.2; echo \"Hello, $name\"; stty size; read; exit 5",
        ),
        expect("Name\\?"),
        ("job_output", json!({"id": 1})),
        // The echo of the input must not count as a match.
        send("Ada\n", "Ada\\n\\d+ \\d+\\n"),
        send_last("\n"),
        send_last("more\n"),
    ]);
    assert_eq!(results[1], "Name? \n[Job 1: running.]");
    assert_eq!(results[2], "[Job 1: running. No new output.]");
    assert_eq!(results[3], "Ada\nHello, Ada\n50 200\n[Job 1: running.]");
    assert_has(&results[4], "exited with code 5");
    assert_has(&results[5], "has ended (exited with code 5), so nothing was sent");
}

#[test]
fn pdb_is_driven() {
    if !installed("python3") {
        return;
    }
    let project = Project::new();
    project.write("sum.py", "total = 0\nfor n in (20, 22):\n    total += n\nprint('sum', total)\n");
    let results = project.tools([
        on_terminal("python3 -m pdb sum.py"),
        expect("(Pdb) "),
        send("b 4\n", "(Pdb) "),
        send("c\n", "(Pdb) "),
        send("p total\n", r"\(Pdb\) $"),
        send_last("import os; os._exit(0)\n"),
    ]);
    assert_has(&results[1], "-> total = 0\n(Pdb) ");
    assert_has(&results[3], "-> print('sum', total)");
    assert_eq!(results[4], "p total\n42\n(Pdb) \n[Job 1: running.]");
    assert_has(&results[5], "exited with code 0");
}

#[test]
fn a_repl_is_driven_interrupted_and_left() {
    if !installed("python3") {
        return;
    }
    let results = Project::new().tools([
        on_terminal("python3 -q"),
        expect(">>> "),
        send("'語' * 3\n", ">>> "),
        send("print('asleep'.upper()); __import__('time').sleep(600)\n", "ASLEEP"),
        send("\x03", ">>> "),
        send_last("exit()\n"),
    ]);
    assert_has(&results[2], "\n'語語語'\n>>> ");
    assert_has(&results[4], "KeyboardInterrupt");
    assert_has(&results[5], "exited with code 0");
}

#[test]
fn git_add_stages_one_hunk_of_two() {
    let project = Project::new();
    let middle = "same\n".repeat(20);
    project.write("a.txt", format!("top\n{middle}end\n")).git_init();
    project.write("a.txt", format!("TOP\n{middle}END\n"));
    let results = project.tools([
        on_terminal("git add -p"),
        expect(r"\(1/2\) Stage this hunk .*\? "),
        send("n\n", r"\(2/2\) Stage this hunk .*\? "),
        send_last("y\n"),
    ]);
    assert_has(&results[1], "-top\n+TOP\n");
    assert_lacks(results.concat(), "\x1b");
    let staged = project.git(&["diff", "--cached"]);
    assert_has(&staged, "+END");
    assert_lacks(&staged, "+TOP");
}

#[test]
fn a_dev_server_is_awaited_used_and_stopped() {
    if !installed("python3") {
        return;
    }
    let project = Project::new();
    project.write("index.html", "It works.");
    let serve = "python3 -m http.server --bind 127.0.0.1 0 | tee log";
    let fetch = r#"until grep -q http: log; do sleep 0.01; done
        python3 -c 'import re, urllib.request as r; print(r.urlopen(re.search("http:\\S+/", open("log").read())[0]).read())'"#;
    let results = project.tools([
        start(serve),
        expect(r"^Serving HTTP .* port \d+"),
        ("bash", json!({"command": fetch})),
        expect("GET / .* 200"),
        stop(),
    ]);
    assert_has(&results[1], "[Job 1: running.]");
    assert_has(&results[2], "It works.");
    assert_lacks(&results[3], "Serving");
    assert_has(&results[4], "stopped");
}

#[test]
fn redrawn_lines_come_out_as_their_last_frame() {
    for (drawn, seen) in [
        (r"10%%\r55%%\rdone\n", "done\n"),
        (r"\033[?25l\033[32m| busy\033[0m\033[2K\033[1G/ busy\033[2K\033[1Gok\n", "ok\n"),
        (r"a 1\nb 1\n\033[2Aa 2\nb 2\n\033[2Fa 3\n\033[1B", "a 3\nb 2\n"),
        (r"one\ntwo\nthree\033[2A\r\033[Jall\n", "all\n"),
        (r"語語x\b\033[K語\n\033]0;title\007\033(Bend\n", "語語語\nend\n"),
        (r"kept\n\033[H\033[2Jnew\n", "kept\nnew\n"),
        (r"spinner\r\033[K", ""),
    ] {
        let results = Project::new().tools([on_terminal(&format!("printf '{drawn}'")), wait_for_end(1)]);
        assert_eq!(results[1].split("[Job").next().unwrap(), seen, "{drawn}");
    }
}

#[test]
fn the_screen_is_the_same_however_the_output_is_split() {
    let pieces =
        ["ab", "語", "\r", "\n", "\x08", "\x1b[A", "\x1b[2B", "\x1b[3C", "\x1b[2G", "\x1b[K", "\x1b[J"];
    let more = ["\x1b[1;31m", "\x1b]0;t\x07", "\x1b(B", "\x1b[H", "\x1b[99999999999999999999D", "\x1b"];
    let output = prop::collection::vec(prop::sample::select([&pieces[..], &more].concat()), 0..120);
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let cases = Vec::from_iter((0..200).map(|_| output.new_tree(&mut runner).unwrap().current().concat()));
    let project = Project::new();
    project.write("cases.json", json!(cases).to_string());
    let compare = r#"moonlet.command { name = "compare", run = function()
      local Screen = load(moonlet.fs.read("bundled:lua/jobs/screen.lua"))()
      local function shown(output, size)
        local screen, filter, text = Screen.new(), moonlet.text.filter(), ""
        for at = 1, #output, size do text = text .. filter(screen:feed(output:sub(at, at + size - 1))) end
        return text .. filter(screen:release()) .. filter()
      end
      local same = 0
      for _, output in ipairs(moonlet.json.decode(moonlet.fs.read("cases.json"))) do
        local whole = shown(output, 10000)
        assert(utf8.len(whole) and not whole:find("[\27\r\b]"), whole)
        same = same + (shown(output, 1) == whole and shown(output, 5) == whole and 1 or 0)
      end
      return tostring(same)
    end }"#;
    project.user_script("compare.lua", compare);
    assert_eq!(project.command(&["/compare"]).exits(0).stdout, "200\n");
}

#[test]
fn a_pattern_is_found_behind_much_output_and_its_absence_is_named() {
    let results = Project::new().tools([
        start("echo ready; seq 100000; touch printed; sleep 600"),
        ("bash", json!({"command": "until [ -e printed ]; do sleep 0.01; done"})),
        expect("^ready$"),
        ("job_output", json!({"id": 1, "wait_for": "((never", "wait": 0.1})),
        stop(),
    ]);
    assert!(results[2].ends_with("[Job 1: running.]"), "{}", results[2]);
    assert_has(&results[3], "Nothing matched wait_for.");
}

#[test]
fn half_a_secret_is_not_shown_as_a_prompt() {
    let project = Project::new();
    project.user_script("secret.lua", r#"moonlet.mask("alpha-1234-omega")"#);
    let results = project.tools([
        on_terminal(
            "stty -echo; printf 'key: alpha-%s' 1234; read; printf -- '-omega next: ghp_%s' abc; read",
        ),
        expect("key: "),
        send("\n", "next: "),
        stop(),
    ]);
    assert_eq!(results[1], "key: \n[Job 1: running.]");
    assert_eq!(results[2], "[masked] next: \n[Job 1: running.]");
}

#[test]
fn input_that_cannot_arrive_is_refused_with_the_way_out() {
    let results = Project::new().tools([
        ("bash", json!({"command": "cat", "terminal": true})),
        on_terminal("cat"),
        send_last(&"x".repeat(5000)),
        ("job_output", json!({"id": 1, "input": "no end"})),
        stop(),
        start("true"),
        ("job_output", json!({"id": 2, "input": "y\n"})),
        wait_for_end(2),
    ]);
    assert_has(&results[0], "terminal needs background");
    assert_has(&results[2], "put it in a file");
    assert_has(&results[3], "did not end in a line break");
    assert_has(&results[6], "with background and terminal");
}

#[test]
fn input_asks_whatever_the_rules_allow_and_plan_mode_refuses_it() {
    let calls = || replies([on_terminal("cat"), send_last("typed\n\x04"), stop()]);
    let project = Project::new();
    for (flags, refusal) in [
        (
            &["--accept-edits", "--allow", "Bash", "--allow", "job_output"][..],
            "it types into job 1, which runs `cat`",
        ),
        (&["--dont-ask", "--allow", "Bash"], "dont-ask mode refuses"),
        (&["--plan"], "in plan mode nothing may change"),
        (&["--yolo", "--deny", "job_output"], "deny rule"),
    ] {
        let server = Server::new(calls().into_iter().chain([say("Done."), say("Done.")]));
        project.run(&server, &[flags, &["Go."]].concat());
        let results = server.last().results();
        assert_has(&results[0], "Started job 1");
        assert_has(&results[1], refusal);
        assert_lacks(&results[2], "typed");
    }
    answering(&project, "yes");
    assert_has(&attempt(&project, &[], calls()).1[1], "typed\ntyped\n");
}

#[test]
fn under_auto_input_is_free_only_for_a_job_in_the_sandbox() {
    let Some(project) = sandboxed() else { return };
    let line = "touch inside; grep NoNewPrivs /proc/self/status; exit 0\n";
    let (code, results) = attempt(&project, &["--auto"], replies([on_terminal("sh"), send_last(line)]));
    assert_eq!(code, 0);
    assert!(project.exists("inside"));
    assert_has(&results[1], "NoNewPrivs:\t1");

    let only_the_start =
        r#"moonlet.on("ask", function(event) return event.call.name == "bash" and "yes" or "no" end)"#;
    project.user_script("user.lua", only_the_start);
    let calls = replies([on_terminal("# outside-sandbox\nsh"), send_last("touch outside; exit\n"), stop()]);
    assert_has(&attempt(&project, &["--auto"], calls).1[1], "refused");
    assert!(!project.exists("outside"));
}

#[test]
fn what_input_changes_can_be_undone() {
    let project = Project::new();
    project.write("a.txt", "old\n").git_init();
    project.tools([on_terminal("sh"), send_last("echo new > a.txt; exit\n")]);
    assert_eq!(project.read("a.txt"), "new\n");
    project.command(&["-c", "/undo"]).exits(0);
    assert_eq!(project.read("a.txt"), "old\n");
}

#[test]
fn input_for_a_job_that_is_not_there_yet_is_denied() {
    assert_has(&attempt(&Project::new(), &[], replies([send_last("y\n")])).1[0], "denied: there is no job 1");
}
