use std::os::unix::fs::PermissionsExt;

use super::*;

#[track_caller]
fn run(project: &Project, command: &str) -> String {
    project.tool("bash", json!({ "command": command }))
}

#[test]
fn output_comes_in_order_with_the_exit_status() {
    let project = Project::new();
    let commands = [
        "pwd",
        "echo a; echo b >&2; printf c; exit 3",
        "true",
        "kill -9 $$",
        "yes | head -1",
        "exec >&- 2>&-; sleep 0.2; exit 4",
    ];
    let folder = format!("{}\n", project.dir.display());
    assert_eq!(
        project.tools(commands.map(|command| ("bash", json!({ "command": command })))),
        [
            &folder,
            "a\nb\nc\n[Exit code 3.]",
            "[No output. Exit code 0.]",
            "[Killed by signal 9.]",
            "y\n",
            "[Exit code 4.]"
        ]
    );
}

#[test]
fn nothing_waits_for_a_person_even_in_a_terminal() {
    let project = Project::new();
    project.git_init();
    let server = Server::new([
        bash(
            "cat; git commit -q --amend --allow-empty && git -p log --format=%s; (: < /dev/tty) 2> /dev/null || echo no terminal",
        ),
        say("Finished."),
    ]);
    let launch = project.moonlet(&["--yolo", "Go."]).env("EDITOR", "sleep 600;").env("PAGER", "sleep 600");
    launch.server(&server).terminal(24, 80).wait_for("Finished.");
    assert_eq!(server.last().last_result(), "start\nno terminal\n");
}

#[test]
fn a_background_job_neither_blocks_nor_dies_until_the_run_ends() {
    let project = Project::new();
    let results = project.tools([
        ("bash", json!({ "command": "(until [ -e go ]; do sleep 0.01; done; seq 99999 && touch wrote; sleep 600) & echo $! > pid; echo up" })),
        ("bash", json!({ "command": "touch go; until [ -e wrote ]; do sleep 0.01; done; kill -0 $(cat pid) && echo alive" })),
    ]);
    assert_has(&results[0], "up\n[Exit code 0. A background job");
    assert_eq!(results[1], "alive\n");
    wait_until("the job has gone", || !is_alive(project.wait_for_pid("pid")));
}

#[test]
fn a_job_in_a_group_of_its_own_ends_with_the_run_whatever_ran_after_it() {
    if cfg!(target_os = "linux") && installed("timeout") {
        let project = Project::new();
        let job = "timeout 600 sh -c 'echo $$ > pid; exec sleep 600' & until [ -s pid ]; do sleep 0.01; done";
        project.tools([job, "true", "true"].map(|command| ("bash", json!({ "command": command }))));
        wait_until("the job has gone", || !is_alive(project.wait_for_pid("pid")));
    }
}

#[test]
fn the_exit_status_is_known_even_if_moonlet_was_started_ignoring_its_children() {
    let script = r#"trap '' CHLD; exec moonlet --yolo /tool bash '{"command": "exit 7"}'"#;
    let output = Project::new().shell(script).run();
    assert_has(output.stdout + &output.stderr, "Exit code 7");
}

#[test]
fn a_job_in_a_session_of_its_own_does_not_block_either() {
    if installed("setsid") {
        // The job ends by itself, when the project is removed.
        assert_has(
            run(
                &Project::new(),
                "touch here; setsid sh -c 'while [ -e here ]; do sleep 0.1; done' & echo up",
            ),
            "up\n",
        );
    }
}

const STUBBORN: &str = "echo hi; sh -c 'trap \"\" TERM; echo $$ > pid; exec sleep 500' | cat";

#[test]
fn a_timeout_ends_the_whole_pipeline_and_keeps_the_output() {
    let project = Project::new();
    let result = project.tool("bash", json!({ "command": STUBBORN, "timeout": 2 }));
    assert!(result.starts_with("hi\n") && result.contains("timed out after 2 s"), "{result}");
    wait_until("the pipeline has gone", || !is_alive(project.wait_for_pid("pid")));
}

#[test]
fn a_signal_to_the_agent_ends_the_whole_pipeline() {
    let (project, server) = (Project::new(), Server::new([bash(STUBBORN)]));
    let running = project.moonlet(&["--yolo", "Go."]).server(&server).spawn();
    let pid = project.wait_for_pid("pid");
    running.signal(SIGTERM);
    running.wait().exits(143);
    wait_until("the pipeline has gone", || !is_alive(pid));
}

#[track_caller]
fn spill_path(result: &str) -> &str {
    result.split_once(" in ").and_then(|(_, rest)| rest.split_once(" ]")).expect("the result names a file").0
}

#[test]
fn long_output_keeps_head_and_tail_and_the_rest_can_be_read_unasked() {
    let project = Project::new();
    let result = run(&project, "seq 100000");
    assert!(result.len() <= 30_000 && result.starts_with("1\n2\n") && result.ends_with("\n99999\n100000\n"));
    let path = spill_path(&result);
    assert_eq!(project.read(path), (1..=100_000).map(|number| format!("{number}\n")).collect::<String>());
    assert_eq!(std::fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
    let server =
        Server::new([call("read_file", json!({ "path": path, "offset": 50000, "limit": 1 })), say("Done.")]);
    project.run(&server, &["--continue", "Go on."]).exits(0);
    assert_has(server.last().last_result(), "50000\t50000");
}

#[test]
fn a_flood_fills_neither_the_result_nor_the_disk() {
    let project = Project::new();
    let result = run(&project, "yes | head -c 40000000; echo end");
    assert!(result.len() <= 30_000 && result.ends_with("y\nend\n"));
    assert_has(&result, "The first 16 MiB");
    assert_eq!(project.bytes(spill_path(&result)).len(), 16 << 20);
}

#[test]
fn progress_frames_and_colours_are_dropped_before_anything_is_cut() {
    assert_eq!(
        run(&Project::new(), r"printf '\033[32m%s%%\r' $(seq 20000); printf '\n\033[0mdone\r\n'"),
        "20000%\ndone\n"
    );
}

#[test]
fn sh_stands_in_where_there_is_no_bash() {
    let (project, server) = (Project::new(), Server::new([bash("echo $0"), say("Done.")]));
    project.moonlet(&["--yolo", "Go."]).env("PATH", &project.home).server(&server).run().exits(0);
    assert_eq!(server.last().last_result(), "/bin/sh\n");
}

#[test]
fn an_interrupted_command_s_output_reaches_the_model() {
    let project = Project::new();
    let command = "seq 3000; printf half; echo $$ > pid; sleep 600";
    let server = Server::new([bash(command), say("I see.")]);
    let running = project.moonlet(&["--yolo", "-f", "jsonl", "Go."]).server(&server).spawn();
    project.wait_for_pid("pid");
    running.wait_for("tool_progress");
    running.signal(SIGINT);
    running.wait().exits(130);
    project.run(&server, &["-c", "What did it print?"]).exits(0);
    let result = server.last().last_result();
    assert!(
        result.starts_with("1\n2\n") && result.contains("3000\nhalf\n[The command was interrupted"),
        "{result}"
    );
}
