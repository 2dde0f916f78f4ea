//! The log is the truth: it is written before the next step, only ever grows, and survives any ending.

use crate::can_trace;
use crate::support::*;
use std::os::unix::fs::PermissionsExt;

#[test]
fn a_session_is_versioned_json_lines_private_to_the_user() {
    let project = Project::new();
    start_session(&project, &echo(), &["one"]);
    assert!(project.entries()[0]["version"].is_u64());
    for path in [project.session(), project.state_dir.clone()] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }
    assert_eq!(project.files(""), Vec::<std::path::PathBuf>::new());
}

#[test]
fn each_entry_is_on_disk_before_the_next_step() {
    let project = Project::new();
    let server = Server::new([
        bash("cat $XDG_STATE_HOME/moonlet/sessions/*/*.jsonl > seen; echo $((6 * 7000))"),
        say("Well,").stall(),
    ]);
    let _running = project.moonlet(&["-y", "the prompt"]).server(&server).spawn();
    server.wait_for(2);
    assert_has(project.read("seen"), "the prompt");
    assert_has(project.read("seen"), "6 * 7000");
    assert_has(project.read(project.session()), "42000");
}

#[test]
fn continuing_appends_to_the_same_file() {
    let (project, server) = (Project::new(), echo());
    let id = start_session(&project, &server, &["one"]);
    let before = project.bytes(project.session());
    let result = project.run(&server, &["-c", "-f", "json", "two"]).exits(0).json();
    assert_eq!((&result["session_id"], &result["turns"]), (&json!(id), &json!(1)));
    assert_eq!(server.last().texts("user"), ["one", "two"]);
    assert_eq!(server.last().texts("assistant"), ["Heard one."]);
    assert_eq!(project.sessions().len(), 1);
    assert!(project.bytes(project.session()).starts_with(&before));
}

#[test]
fn continue_takes_this_folder_s_latest_session() {
    let (project, server) = (Project::new(), echo());
    project.write("other/file", "");
    start_session(&project, &server, &["older"]);
    start_session(&project, &server, &["newer"]);
    project.run(&server, &["-d", "other", "elsewhere"]).exits(0);
    project.run(&server, &["--continue", "next"]).exits(0);
    assert_eq!(server.last().texts("user"), ["newer", "next"]);
}

#[test]
fn of_sessions_written_in_one_tick_of_the_clock_the_one_begun_last_is_the_latest() {
    let (project, server) = (Project::new(), echo());
    let prompts = ["a", "b", "c", "d", "e", "f", "g"];
    let newest_first: Vec<_> =
        prompts.map(|text| start_session(&project, &server, &[text])).into_iter().rev().collect();
    for file in project.sessions() {
        std::fs::File::open(file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    for count in 1..=prompts.len() {
        let listed = project.command(&["-f", "json", &format!("/sessions {count}")]).exits(0).json();
        let sessions = listed["details"]["sessions"].as_array().unwrap();
        let ids: Vec<_> = sessions.iter().map(|session| session["id"].as_str().unwrap()).collect();
        assert_eq!(ids, newest_first[..count]);
    }
    project.run(&server, &["--continue", "next"]).exits(0);
    assert_eq!(server.last().texts("user"), ["g", "next"]);
}

#[test]
fn resume_takes_an_id_a_prefix_or_the_latest() {
    let (project, server) = (Project::new(), echo());
    let id = start_session(&project, &server, &["older"]);
    project.run(&server, &["-r", id.strip_suffix(|_| true).unwrap(), "by prefix"]).exits(0);
    start_session(&project, &server, &["newer"]);
    project.run(&server, &["-p", "latest", "--resume"]).exits(0);
    assert_eq!(server.last().texts("user"), ["newer", "latest"]);
    project.run(&server, &["--resume", &id, "by id"]).exits(0);
    assert_eq!(server.last().texts("user"), ["older", "by prefix", "by id"]);
}

#[test]
fn no_session_stores_nothing() {
    let (project, server) = (Project::new(), Server::new([bash("seq 50000"), say("Done.")]));
    project.run(&server, &["-y", "--no-session", "go"]).exits(0);
    assert_eq!(project.files(&project.root), Vec::<std::path::PathBuf>::new());
}

#[test]
fn no_session_leaves_nothing_of_a_task_or_a_child_that_writes_to_the_last() {
    let task = r#"moonlet.on("exit", function()
      moonlet.spawn(function()
        while moonlet.fs.write(moonlet.paths.outputs .. "/late", "") do moonlet.sleep(0) end
      end, { detached = true })
      moonlet.sleep(0)
    end)"#;
    let child = r#"moonlet.on("exit", function()
      local command = [[trap 'mkdir -p "$0"; : > "$0/late"; exit' TERM; echo; while :; do sleep 0.01; done]]
      moonlet.process({ argv = { "sh", "-c", command, moonlet.paths.outputs }, detached = true }):read("line")
    end)"#;
    for script in [task, child] {
        let (project, server) = (Project::new(), echo());
        project.write("../late.lua", script);
        project.run(&server, &["--no-session", "--script", "../late.lua", "go"]).exits(0);
        assert_eq!(project.files("../tmp"), Vec::<std::path::PathBuf>::new(), "{script}");
    }
}

#[test]
fn a_command_that_needs_no_model_leaves_no_session_to_continue() {
    let (project, server) = (Project::new(), echo());
    start_session(&project, &server, &["one"]);
    project.run(&server, &["/help"]).exits(0);
    project.run(&server, &["-c", "two"]).exits(0);
    assert_eq!(server.last().texts("user"), ["one", "two"]);
}

#[test]
fn after_kill_9_in_a_command_the_call_has_a_result_and_is_not_run_again() {
    let project = Project::new();
    let waits = "echo ran >> runs; echo $$ > pid; while kill -0 $PPID; do sleep 0.05; done";
    let server = Server::new([bash("echo finished").bash(waits).bash("touch made"), say("Back.")]);
    let running = project.moonlet(&["-y", "first"]).server(&server).spawn();
    project.wait_for_pid("pid");
    running.signal(SIGKILL);
    running.wait().exits(-SIGKILL);

    project.run(&server, &["-y", "-c", "second"]).exits(0);
    let results = server.last().results();
    assert_has(&results[0], "finished");
    assert_has(results[1].to_lowercase(), "interrupted");
    assert!(project.read("runs") == "ran\n" && !project.exists("made"));
    server.assert_each_request_extends_the_last();
}

#[test]
fn kill_9_in_a_reply_loses_only_that_reply() {
    let project = Project::new();
    let server = Server::new([bash("echo kept"), say("Half a ").stall(), say("Back.")]);
    let running = project.moonlet(&["-y", "first"]).server(&server).spawn();
    server.wait_for(2);
    running.signal(SIGKILL);
    running.wait();
    project.run(&server, &["-y", "-c", "second"]).exits(0);
    assert_has(server.last().last_result(), "kept");
    server.assert_each_request_extends_the_last();
}

#[test]
fn a_session_that_cannot_be_stored_is_not_lost_in_silence() {
    let (project, server) = (Project::new(), Server::new([bash("touch made"), say("Done.")]));
    project.write(project.state_dir.join("sessions"), "a file where the folder should be");
    assert_has(project.run(&server, &["-y", "go"]).exits(1).stderr, "sessions");
    assert!(!project.exists("made"));
}

#[test]
fn the_log_is_synced_before_a_changing_tool_runs() {
    let (project, server) = (Project::new(), Server::new([bash("echo changing"), say("Done.")]));
    if !can_trace(&project) {
        return;
    }
    let script =
        "strace -f -y -s 300 -e trace=write,pwrite64,fsync,fdatasync,execve -o ../trace moonlet -y go";
    project.shell(script).server(&server).run().exits(0);
    let trace = project.read("../trace");
    let before = trace.lines().take_while(|line| !(line.contains("execve(") && line.contains("changing")));
    let on_log: Vec<&str> = before.filter(|line| line.contains(".jsonl>")).collect();
    let written =
        on_log.iter().position(|line| line.contains("echo changing")).expect("the call is logged first");
    assert!(on_log[written..].iter().any(|line| line.contains("sync(")), "{on_log:#?}");
}

#[test]
fn two_runs_never_interleave_in_one_session() {
    let (project, server) = (Project::new(), Server::new([say("Well, ").stall()]));
    let _first = project.moonlet(&["first"]).server(&server).spawn();
    server.wait_for(1);
    let (path, before) = (project.session(), project.read(project.session()));
    let second = project.run(&echo(), &["-c", "second"]);
    assert_eq!(project.read(path), before, "{second}");
    assert_has(second.stderr, "session");
}

#[test]
fn a_torn_last_line_does_not_swallow_what_follows() {
    let (project, server) = (Project::new(), echo());
    start_session(&project, &server, &["one"]);
    let log = project.bytes(project.session());
    project.write(project.session(), &log[..log.len() - 7]);
    for prompt in ["two", "three"] {
        project.run(&server, &["-c", prompt]).exits(0);
    }
    assert_eq!(server.last().texts("user"), ["one", "two", "three"]);
}
