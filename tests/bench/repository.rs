//! What a run costs in a large repository, where undo and the receipt must know what each command changed.

use crate::Scope::{Alone, Long};
use crate::Target::{self, AtMost};
use crate::Workload;
use crate::agent::Agent;
use crate::meter::{self, Cost, measure_capped};
use crate::support::*;

const FILES_IN_FOLDER: usize = 100;
const ROUNDS: usize = 7;

const RATIOS: &[(&str, Target)] = &[
    ("git status, ms", Target::None),
    ("5 commands, x git status", AtMost(10.0)),
    ("the first time, x git status", AtMost(12.0)),
    ("/undo, ms", Target::None),
    ("peak, MiB", Target::None),
];

pub const WORKLOADS: &[Workload] = &[
    Workload {
        name: "repository",
        figures: RATIOS,
        runs: 1,
        scope: Alone,
        measure: |agent| five_commands(agent, &repository(20_000, "git repack -adq")),
    },
    Workload {
        name: "repository-loose",
        figures: RATIOS,
        runs: 1,
        scope: Alone,
        measure: |agent| five_commands(agent, &repository(20_000, "true")),
    },
    Workload {
        name: "repository-eol",
        figures: RATIOS,
        runs: 1,
        scope: Alone,
        measure: |agent| {
            five_commands(agent, &repository(20_000, "git repack -adq; echo '* text=auto' > .gitattributes"))
        },
    },
    Workload {
        name: "repository-200k",
        figures: RATIOS,
        runs: 1,
        scope: Long,
        measure: |agent| five_commands(agent, &repository(200_000, "git repack -adq")),
    },
    Workload {
        name: "cap-undo",
        figures: &[
            ("rm of 40 MiB: peak, MiB", Target::None),
            ("its /undo: peak, MiB", Target::None),
            ("20,000 changed: peak, MiB", Target::None),
            ("then one write: ms", Target::None),
            ("then one write: peak, MiB", Target::None),
            ("then a command: peak, MiB", Target::None),
            ("/undo of 20,000: s", Target::None),
            ("/undo of 20,000: peak, MiB", Target::None),
        ],
        runs: 1,
        scope: Alone,
        measure: |agent| [removal_under_cap(agent), sweep_under_cap(agent)].concat(),
    },
    Workload {
        name: "growth-writes",
        figures: &[("10 x writes: time, x", AtMost(11.0)), ("1,000 writes: ms", Target::None)],
        runs: 3,
        scope: Alone,
        measure: |agent| {
            let (few, many) = (writes(agent, 100), writes(agent, 1000));
            vec![many / few, many]
        },
    },
];

pub fn name(number: usize) -> String {
    format!("src/part{}/file{number}.c", number / FILES_IN_FOLDER)
}

/// Committed files of about 3 KB, all different.
pub fn repository(count: usize, then: &str) -> Project {
    let project = Project::new();
    for number in 0..count {
        project.write(name(number), format!("int function_{number}(void);\n").repeat(120));
    }
    // The index is written again once the clock has moved on, or git would read the newest files every time.
    let script = format!(
        "git init -q -b main; git config gc.auto 0; git add -A; git commit -qm start; {then}; sleep 1; git status; sync"
    );
    project.shell(&script).patience(600).run().exits(0);
    project
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn five_commands(agent: &Agent, project: &Project) -> Vec<f64> {
    let status = || meter::measure(project, "git", |launch| launch.args(&["status", "--short"]));
    let clean = status().output.stdout;
    let run_and_undo = || {
        let commands = [
            format!("echo more >> {}", name(1)),
            format!("sed -i s/int/long/ {}", name(150)),
            format!("rm {}", name(270)),
            format!("mv {} src/moved.c", name(333)),
            "mkdir notes && echo done > notes/log.txt".into(),
        ];
        let server = Server::new(commands.iter().map(|command| bash(command)).chain([say("Done.")]));
        let run = agent.run(project, &server, &[]);
        assert_eq!(status().output.stdout.lines().count(), clean.lines().count() + 6);
        let undo = meter::measure(project, binary(), |launch| launch.args(&["/undo"]));
        assert_eq!(status().output.stdout, clean);
        project.sh("sync");
        (run, undo.wall_ms)
    };
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        project.sh(&format!("rm -rf {}; sync", project.state_dir.display()));
        let ((first, _), (later, undo_ms)) = (run_and_undo(), run_and_undo());
        let status_ms = median((0..5).map(|_| status().wall_ms).collect());
        rounds.push([
            status_ms,
            later.wall_ms / status_ms,
            first.wall_ms / status_ms,
            undo_ms,
            later.peak_mib,
        ]);
    }
    (0..RATIOS.len()).map(|figure| median(rounds.iter().map(|round| round[figure]).collect())).collect()
}

fn run_capped(agent: &Agent, project: &Project, call: Reply) -> Cost {
    let server = Server::new([call, say("Done.")]);
    let cost =
        measure_capped(project, "-d", |launch| agent.configure(launch, project, &server).args(&["Go."]));
    assert_lacks(&cost.output.stderr, "/undo");
    cost
}

fn undo_capped(project: &Project) -> Cost {
    measure_capped(project, "-d", |launch| launch.args(&["/undo"]))
}

/// Half of the files are tracked.
fn removal_under_cap(agent: &Agent) -> Vec<f64> {
    let project = Project::new();
    let create =
        |range: &str| project.sh(&format!("for n in {range}; do head -c 1M /dev/urandom > $n.bin; done"));
    create("{1..20}");
    project.git_init();
    create("{21..40}");
    let before = project.sh("cksum *.bin");
    let (run, undo) = (run_capped(agent, &project, bash("rm *.bin")), undo_capped(&project));
    assert_eq!(project.sh("cksum *.bin"), before);
    vec![run.peak_mib, undo.peak_mib]
}

fn sweep_under_cap(agent: &Agent) -> Vec<f64> {
    let project = repository(20_000, "git repack -adq");
    let sweep = run_capped(agent, &project, bash("find src -type f | xargs sed -i s/int/long/"));
    assert_has(project.read(name(19_999)), "long");
    let write = run_capped(agent, &project, write_file("new.txt", "new\n"));
    let command = run_capped(agent, &project, bash(&format!("rm {}", name(7))));
    let undo = [(); 3].map(|()| undo_capped(&project));
    assert_eq!(project.git(&["status", "--short"]), "");
    let (seconds, peak) = (undo[2].wall_ms / 1e3, undo[2].peak_mib);
    vec![sweep.peak_mib, write.wall_ms, write.peak_mib, command.peak_mib, seconds, peak]
}

/// In ten replies, so that the bytes sent grow only as the writes do.
fn writes(agent: &Agent, count: usize) -> f64 {
    let project = Project::new();
    let reply = |first: usize| {
        let write = |reply: Reply, number| {
            reply.call("write_file", json!({"path": name(number), "content": "new\n"}))
        };
        (first..count).step_by(10).fold(say(""), write)
    };
    let server = Server::new((0..10).map(reply).chain([say("Done.")]));
    let cost = agent.run(project.git_init(), &server, &[]);
    assert_eq!(project.files("src").len(), count);
    cost.wall_ms
}
