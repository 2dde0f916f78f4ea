//! A whole task with every feature on, as a small board would run it: on one core, under a cap of 32 MiB.

use crate::Scope::Alone;
use crate::Target::{self, AtMost};
use crate::Workload;
use crate::agent::Agent;
use crate::meter::{self, Cost};
use crate::support::*;
use std::path::Path;
use std::sync::Mutex;

pub const WORKLOADS: &[Workload] = &[Workload {
    name: "small-machine",
    figures: &[
        ("the task: peak, MiB", AtMost(32.0)),
        ("the task, ms", Target::None),
        ("its /undo: peak, MiB", AtMost(32.0)),
        ("its /undo, ms", Target::None),
    ],
    runs: 5,
    scope: Alone,
    measure: whole_task,
}];

const BROKEN: &str = "echo $(($1 - $2))\n";
const TEST: &str = "touch ~/escaped; seq 100000; test $(sh add.sh 2 3) = 5 && echo passed | tee report.txt\n";

fn whole_task(_: &Agent) -> Vec<f64> {
    // The sandbox lets commands write in the system's temporary folder.
    let project = Project::inside(Path::new(env!("CARGO_TARGET_TMPDIR")));
    for number in 0..1000 {
        project.write(format!("src/{}/{number}.sh", number / 50), format!("step_{number}() {{ true; }}\n"));
    }
    project.write("add.sh", BROKEN).write("test.sh", TEST).write("AGENTS.md", "Run sh test.sh.\n").git_init();

    let server = model();
    let task = on_small_machine(&project, |launch| {
        let options = ["--model", "mock", "--auto", "--profile", "full", "--context-window", "32000"];
        launch.args(&["--base-url", &server.url()]).args(&options).args(&["Fix add.sh."])
    });
    assert_eq!(task.output.stdout.lines().last(), Some("Done."));
    assert_eq!(project.read("report.txt"), "passed\n");
    assert!(!project.home.join("escaped").exists(), "the test ran outside the sandbox");
    assert!(server.requests().iter().any(|request| request.results().concat().contains("It is in add.sh.")));
    assert_has(server.last().text(), SUMMARY);

    let undo = on_small_machine(&project, |launch| launch.args(&["/undo"]));
    assert_eq!(project.read("add.sh"), BROKEN);
    assert!(!project.exists("report.txt"), "what the command wrote was not taken back");
    vec![task.peak_mib, task.wall_ms, undo.peak_mib, undo.wall_ms]
}

/// It asks a subagent, edits and tests, and says enough on the way to fill its window.
fn model() -> Server {
    let at_length = |reply: Reply| reply.say("Let me think this over. ".repeat(1500));
    let replies = [
        task("explore", "Find the subtraction."),
        call("grep", json!({"pattern": " - "})),
        say("It is in add.sh."),
        at_length(read_file("add.sh")),
        at_length(call("edit_file", json!({"path": "add.sh", "old_string": "-", "new_string": "+"}))),
        at_length(bash("sh test.sh")),
        say("Done."),
    ];
    let replies = Mutex::new(replies.into_iter());
    Server::with(move |request| match asks_for_summary(request) {
        true => say(SUMMARY),
        false => replies.lock().unwrap().next().unwrap_or_else(|| say("Done.")),
    })
}

fn on_small_machine(project: &Project, prepare: impl FnOnce(Launch) -> Launch) -> Cost {
    let script = r#"ulimit -d 32768 && exec taskset -c 0 "$@""#;
    meter::measure(project, "bash", |launch| prepare(launch.args(&["-c", script, "bash", binary()])))
}
