//! Interrupts, kills and a full disk, at each stage.

use crate::support::attempts::*;
use crate::support::*;

/// The stages, each with the words by which the script below knows a program that starts in it.
const STAGES: [(&str, &str); 6] = [
    ("taking note of the workspace", "write-tree"),
    ("making a copy", "--refresh"),
    ("working", "begin-work"),
    ("finding the change", "--numstat"),
    ("applying", "checkout-index"),
    ("confirming", "grep -q right"),
];

/// Starts a race that stands still at a stage, with a command of the other attempt under way if there is one yet.
fn paused_at(project: &Project, server: &Server, words: &str) -> Running {
    let (paused, busy) = (signpost(project, "paused"), signpost(project, "busy"));
    let script = format!(
        r#"moonlet.on("process", function(event, proceed)
          local is_due = "{words}" == "begin-work" or not os.getenv("_MOONLET_COPY")
          if os.getenv("PAUSE") and is_due and table.concat(event.argv, " "):find("{words}", 1, true) then
            moonlet.fs.write("{}", "")
            moonlet.sleep(300)
          end
          return proceed(event)
        end)"#,
        paused.display()
    );
    project.user_script("pause.lua", &script);
    let running = race(project, server, "good,busy", &["--until", CHECK]).env("PAUSE", "1").spawn();
    wait_until("the stage", || paused.exists() && (server.count() == 0 || busy.exists()));
    running
}

fn one_good_and_one_busy(project: &Project) -> Server {
    let busy = signpost(project, "busy");
    let endless =
        format!("setsid sleep 300 >/dev/null 2>&1 & trap '' TERM; touch {}; sleep 300", busy.display());
    models([
        ("good", vec![after(busy, bash(&format!("{FIX} # begin-work")))]),
        ("busy", vec![bash(&endless)]),
    ])
}

#[test]
fn an_interrupt_at_any_stage_leaves_nothing() {
    for (stage, words) in STAGES {
        let project = unsolved();
        let server = one_good_and_one_busy(&project);
        let running = paused_at(&project, &server, words);
        running.signal(SIGINT);
        assert_eq!(running.wait().exits(130).json()["status"], "interrupted", "{stage}");
        assert_eq!(project.git(&["status", "--porcelain"]), "", "{stage}");
        assert_nothing_is_left(&project);
    }
}

#[test]
fn after_a_kill_at_any_stage_the_next_run_clears_up() {
    for (stage, words) in STAGES {
        let project = unsolved();
        let server = one_good_and_one_busy(&project);
        let running = paused_at(&project, &server, words);
        running.signal(SIGKILL);
        running.wait();
        assert!(project.state_dir.join("attempts").exists(), "{stage}");
        greet(&project, &[]);
        assert_nothing_is_left(&project);
        if stage == "confirming" {
            project.command(&["/undo"]).exits(0);
        }
        assert_eq!(project.git(&["status", "--porcelain"]), "", "{stage}");
    }
}

#[test]
fn another_run_leaves_a_race_that_is_under_way_alone() {
    let project = unsolved();
    let go = signpost(&project, "go");
    let server = models([("a", vec![after(go.clone(), bash(FIX))])]);
    let running = race(&project, &server, "a,a", &["--until", CHECK]).spawn();
    server.wait_for(2);
    greet(&project, &[]);
    project.write(go, "");
    running.wait().exits(0);
}

#[test]
fn an_attempt_that_is_killed_takes_its_commands_along_and_another_wins() {
    let project = unsolved();
    let server =
        models([("doomed", vec![bash("sleep 300 & kill -9 $PPID; sleep 300")]), ("good", vec![bash(FIX)])]);
    let flags = ["--until", CHECK, "--max-parallel", "1", "--sandbox=false"];
    let result = race(&project, &server, "doomed,good", &flags).run().exits(0).json();
    assert_has(result["attempts"][0]["error"].as_str().unwrap(), "ended with code 137");
    assert_nothing_is_left(&project);
}

#[test]
fn folders_that_an_attempt_made_read_only_are_removed_too() {
    let (project, server) =
        (unsolved(), models([("a", vec![bash(&format!("{FIX}; mkdir -p x/y; chmod 500 x"))])]));
    race(&project, &server, "a,a", &["--until", CHECK]).run().exits(0);
    assert_nothing_is_left(&project);
}

/// Runs a script in which `$1` is a disk of that size, and gives its output.
fn with_small_disk(project: &Project, server: &Server, kib: u32, script: &str) -> String {
    project
        .write("../script", format!("mkdir -p $1; mount -t tmpfs -o size={kib}k none $1 || exit; {script}"));
    let disk = project.root.join("disk");
    project.shell(&format!("unshare -Urm bash ../script {} 2>&1", disk.display())).server(server).run().stdout
}

#[test]
fn a_full_disk_for_the_copies_stops_the_run_or_some_attempts() {
    let Some(project) = approval::isolated() else { return };
    project.write("answer.txt", "wrong\n").sh("head -c 600K /dev/urandom > data");
    let server = models([("mock", vec![bash(FIX)])]);
    let run = format!(
        "XDG_STATE_HOME=$1 moonlet --yolo --best-of 3 --until '{CHECK}' Fix; echo exit $?; ls $1/moonlet/attempts/*/*/data"
    );
    for kib in [300, 1000] {
        let output = with_small_disk(&project, &server, kib, &run);
        assert_has(&output, "exit 1");
        assert_has(&output, "No such file");
        assert!(output.contains("No space left") || output.contains("unable to write"), "{output}");
        assert_eq!(project.read("answer.txt"), "wrong\n");
    }
    assert_has(with_small_disk(&project, &server, 1700, &run), "exit 0");
    assert_eq!(project.read("answer.txt"), "right\n");
}

#[test]
fn a_full_disk_for_the_workspace_leaves_no_part_of_the_change() {
    let Some(project) = approval::isolated() else { return };
    let server = models([("mock", vec![bash(&format!("{FIX}; rm old; head -c 600K /dev/urandom > large"))])]);
    let run = format!(
        "cd $1; echo wrong > answer.txt; echo 1 > old; moonlet --yolo --best-of 2 --until '{CHECK}' Fix; echo exit $?; grep -r ."
    );
    let output = with_small_disk(&project, &server, 300, &run);
    assert_has(&output, "No space left");
    let mut left = Vec::from_iter(output.split("exit 3\n").nth(1).expect(&output).lines());
    left.sort();
    assert_eq!(left, ["answer.txt:wrong", "old:1"]);
}
