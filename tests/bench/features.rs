//! What single features cost.

use crate::Scope::{Alone, Needs};
use crate::Target::{self, AtMost};
use crate::Workload;
use crate::agent::Agent;
use crate::meter::{Cost, measure, measure_capped};
use crate::support::*;
use std::io::{BufWriter, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

const TREE: &str = "MOONLET_BENCH_TREE";
const RIPGREP: &str = "MOONLET_BENCH_RG";

const TLS_FIGURES: &[(&str, Target)] =
    &[("first request, ms", Target::None), ("more than plain HTTP, ms", AtMost(10.0))];

pub const WORKLOADS: &[Workload] = &[
    Workload {
        name: "tls",
        figures: TLS_FIGURES,
        runs: 11,
        scope: Alone,
        measure: |agent| tls(agent, Server::tls),
    },
    Workload {
        name: "tls-p384",
        figures: TLS_FIGURES,
        runs: 11,
        scope: Alone,
        measure: |agent| tls(agent, Server::tls_with_p384),
    },
    Workload {
        name: "grep",
        figures: &[
            ("files", Target::None),
            ("grep, ms", Target::None),
            ("ripgrep, ms", Target::None),
            ("x ripgrep", AtMost(1.5)),
        ],
        runs: 7,
        scope: Needs(&[TREE, RIPGREP]),
        measure: grep,
    },
    Workload {
        name: "skills",
        figures: &[
            ("300 in ~/.claude: start, x that with none", AtMost(1.5)),
            ("300 in one pack, x", AtMost(1.5)),
            ("300 in 30 packs, x", AtMost(1.5)),
            ("the first start after one has changed, x", Target::None),
            ("first request, bytes", Target::None),
        ],
        runs: 3,
        scope: Alone,
        measure: skills,
    },
    Workload {
        name: "subagents",
        figures: &[("16 at once: peak, MiB", AtMost(16.0))],
        runs: 5,
        scope: Alone,
        measure: subagents,
    },
    Workload {
        name: "sandbox",
        figures: &[
            ("a plain command, ms", Target::None),
            ("more in the sandbox, ms", AtMost(3.0)),
            ("more with deny rules, ms", Target::None),
            ("more for the first, ms", Target::None),
        ],
        runs: 7,
        scope: Alone,
        measure: sandbox,
    },
    Workload {
        name: "cap-data",
        figures: &[("ulimit -d 32 MiB: peak, MiB", Target::None)],
        runs: 3,
        scope: Alone,
        measure: |agent| task_under_cap(agent, "-d"),
    },
    Workload {
        name: "cap-address",
        figures: &[("ulimit -v 32 MiB: peak, MiB", Target::None)],
        runs: 3,
        scope: Alone,
        measure: |agent| task_under_cap(agent, "-v"),
    },
    Workload {
        name: "map",
        figures: &[("5,000 files, cold, ms", AtMost(3000.0)), ("5,000 files: peak, MiB", Target::None)],
        runs: 3,
        scope: Alone,
        measure: map,
    },
    Workload {
        name: "sessions",
        figures: &[("list 2,000, ms", AtMost(100.0))],
        runs: 5,
        scope: Alone,
        measure: sessions,
    },
    Workload {
        name: "resume",
        figures: &[("500 MB log: first request, ms", Target::None), ("500 MB log: peak, MiB", AtMost(20.0))],
        runs: 1,
        scope: Alone,
        measure: resume,
    },
];

fn tls(agent: &Agent, secured: fn(Server) -> Server) -> Vec<f64> {
    let (plain, secure) = (Server::new([say("Done.")]), secured(Server::new([say("Done.")])));
    // Loading the usual roots is part of the price.
    let roots =
        std::fs::read_to_string("/etc/ssl/certs/ca-certificates.crt").unwrap_or_default() + &secure.ca();
    let [plain, secure] = [plain, secure].map(|server| {
        let project = Project::new();
        project.write("roots.pem", &roots);
        let cost = measure(&project, binary(), |launch| {
            agent
                .configure(launch, &project, &server)
                .env("SSL_CERT_FILE", project.path("roots.pem"))
                .args(&["hi"])
        });
        cost.ms_until(&server.request(0))
    });
    vec![secure, secure - plain]
}

fn grep(agent: &Agent) -> Vec<f64> {
    let [tree, ripgrep] = [TREE, RIPGREP].map(|name| std::env::var(name).unwrap());
    // It matches nothing, so that neither side can stop early. The second search shows that the first looked.
    let pattern = r"absent_\w+_from_any_tree";
    let server = Server::new([
        call("grep", json!({"pattern": pattern})),
        call("grep", json!({"pattern": "return", "files_only": true})),
        say("Done."),
    ]);
    let project = Project::new();
    agent.run(&project, &server, &["--dir", &tree]);
    assert!(server.last().last_result().lines().count() > 10, "{}", server.last().last_result());
    let ours = (server.request(1).arrived - server.request(0).arrived).as_secs_f64() * 1e3;

    let search = format!("\"$0\" --line-number '{pattern}' .; [ $? = 1 ]");
    let theirs =
        measure(&project, "sh", |launch| launch.current_dir(&tree).args(&["-c", &search, &ripgrep])).wall_ms;
    let files = project.program(&ripgrep).current_dir(&tree).args(&["--files"]).run().stdout.lines().count();
    vec![files as f64, ours, theirs, ours / theirs]
}

/// In a repository, and with caches to overlay. A command's time is that from one request to the next.
fn sandbox(agent: &Agent) -> Vec<f64> {
    const COMMANDS: usize = 51;
    let rules = ["--sandbox", "--deny", "Read(.env),Edit(conf/prod.yml)"];
    let [plain, confined, with_rules] = [&[][..], &rules[..1], &rules].map(|options| {
        let project = Project::new();
        project.write("conf/prod.yml", "").git_init().write(".env", "").project_config("{}");
        project.sh("mkdir ~/.cache ~/.cargo ~/.npm");
        let commands = (0..COMMANDS).map(|number| bash(&format!("echo {number} $http_proxy")));
        let server = Server::new(commands.chain([say("Done.")]));
        agent.run(&project, &server, options);
        assert_eq!(server.last().last_result().contains("127.0.0.1"), !options.is_empty(), "no namespaces");
        let requests = server.requests();
        let ms = |from: usize, to: usize| (requests[to].arrived - requests[from].arrived).as_secs_f64() * 1e3;
        (ms(0, 1), ms(1, COMMANDS) / (COMMANDS - 1) as f64)
    });
    vec![plain.1, confined.1 - plain.1, with_rules.1 - plain.1, confined.0 - plain.0]
}

fn subagents(agent: &Agent) -> Vec<f64> {
    const CHILDREN: usize = 16;
    let waiting = Arc::new(AtomicUsize::new(0));
    let server = Server::with(move |request| {
        if request.index == 0 {
            let task = |child| json!({"agent_type": "explore", "prompt": format!("Look into part {child}.")});
            return (0..CHILDREN).fold(Reply::default(), |reply, child| reply.call("task", task(child)));
        }
        if !request.texts("user").concat().contains("Look into part") {
            return say("Done.");
        }
        if request.results().is_empty() {
            return call("read_file", json!({"path": "part.txt"}));
        }
        waiting.fetch_add(1, Relaxed);
        let together = holds_within(Duration::from_secs(5), || waiting.load(Relaxed) == CHILDREN);
        say(if together { "All were here." } else { "Not all ran at once." })
    });
    let project = Project::new();
    let cost = agent.run(project.write("part.txt", "a line of the part\n".repeat(500)), &server, &[]);
    server.last().results().iter().for_each(|result| assert_has(result, "All were here."));
    vec![cost.peak_mib]
}

fn task_under_cap(agent: &Agent, limit: &str) -> Vec<f64> {
    let project = Project::new();
    write_sources(&project, 200);
    project.write("add.sh", "echo $(($1 - $2))\n");
    let server = Server::new([
        call("list_dir", json!({}))
            .call("grep", json!({"pattern": "echo"}))
            .call("read_file", json!({"path": "add.sh"})),
        call("edit_file", json!({"path": "add.sh", "old_string": "-", "new_string": "+"})),
        bash("seq 1000000; bash add.sh 1200000 34567"),
        say("Done."),
    ]);
    let cost = measure_capped(&project, limit, |launch| {
        agent.configure(launch, &project, &server).args(&["Fix add.sh."])
    });
    assert_has(&server.last().results()[1], "add.sh");
    assert_has(server.last().last_result(), "1234567");
    vec![cost.peak_mib]
}

/// Files of 120 lines in three languages. Each defines twenty functions, which call those of other files.
fn write_sources(project: &Project, count: usize) {
    let languages = [
        (
            "rs",
            "/// One step.\npub fn NAME(value: usize) -> usize {\n    let next = OTHER(value);\n    next + 1\n}\n\n",
        ),
        (
            "py",
            "def NAME(value):\n    \"\"\"One step.\"\"\"\n    next = OTHER(value)\n    return next + 1\n\n\n",
        ),
        (
            "ts",
            "// One step.\nexport function NAME(value: number) {\n  const next = OTHER(value);\n  return next + 1;\n}\n\n",
        ),
    ];
    for file in 0..count {
        let (extension, template) = languages[file % languages.len()];
        let function = |step: usize| {
            let other = format!("step_{}_{step}", (file * 31 + step * 977) % (1 + count / (step + 1)));
            template.replace("NAME", &format!("step_{file}_{step}")).replace("OTHER", &other)
        };
        project.write(
            format!("src/part{}/file{file}.{extension}", file / 50),
            (0..20).map(function).collect::<String>(),
        );
    }
}

fn command(project: &Project, name: &str) -> Cost {
    measure(project, binary(), |launch| launch.args(&[name]))
}

fn map(_: &Agent) -> Vec<f64> {
    let project = Project::new();
    write_sources(&project, 5000);
    let cost = command(&project, "/map");
    assert_has(&cost.output.stdout, "step_");
    vec![cost.wall_ms, cost.peak_mib]
}

fn sessions(agent: &Agent) -> Vec<f64> {
    let project = Project::new();
    agent.run(&project, &Server::new([bash("seq 4000"), say("Done.")]), &[]);
    let original = project.session();
    let (id, log) = (original.file_stem().unwrap().to_str().unwrap(), project.read(&original));
    for copy in 1..2000 {
        let new_id = format!("{copy:04}{}", id.chars().skip(4).collect::<String>());
        project.write(original.with_file_name(format!("{new_id}.jsonl")), log.replace(id, &new_id));
    }
    let cost = command(&project, "/sessions");
    assert_has(&cost.output.stdout, "Do the task.");
    vec![cost.wall_ms]
}

/// The log is a real one, made long by repeating its exchange, with a compaction at its end.
fn resume(agent: &Agent) -> Vec<f64> {
    let project = Project::new();
    let server = Server::new([bash("seq 4000"), say("Done."), say("Done.")]);
    agent.run(&project, &server, &[]);
    let entries = project.entries();
    let of_type = |kind: &str| entries.iter().find(|entry| entry["type"] == kind).unwrap().clone();
    let exchange = format!("{}\n{}\n", of_type("reply"), of_type("result"));
    let mut log = BufWriter::new(std::fs::File::options().append(true).open(project.session()).unwrap());
    for _ in 0..500_000_000 / exchange.len() {
        log.write_all(exchange.as_bytes()).unwrap();
    }
    let summary = json!({"type": "user", "seq": 1_000_000, "text": "The story so far.", "source": "summary"});
    let snapshot = json!({"prompt": of_type("prompt"), "messages": [summary]});
    writeln!(log, "{}", json!({"type": "compaction", "seq": 1_000_000, "snapshot": snapshot})).unwrap();
    drop(log);

    let cost = agent.run(&project, &server, &["--continue"]);
    assert_has(server.last().text(), "The story so far.");
    vec![cost.ms_until(&server.last()), cost.peak_mib]
}

/// The set-ups take turns, so that the machine's load falls on all alike.
fn skills(agent: &Agent) -> Vec<f64> {
    let [none, own, in_one, in_thirty] = [(); 4].map(|()| Project::new());
    let folder = own.home.join(".claude");
    let write = |number: usize| {
        let description = "Does a chore well, and says when it is to be used. ".repeat(5);
        let text = format!("---\ndescription: {description}\n---\n{}", "A line of advice.\n".repeat(300));
        own.write(folder.join(format!("skills/chore-of-kind-{number}/SKILL.md")), &text);
        in_thirty.write(format!("shop/kit-{}/skills/chore-of-kind-{number}/SKILL.md", number / 10), &text);
    };
    (0..300).for_each(write);
    in_one.command(&["/install", folder.to_str().unwrap()]).exits(0);
    let plugins =
        Value::from_iter((0..30).map(|n| json!({"name": format!("kit-{n}"), "source": format!("kit-{n}")})));
    in_thirty.write("shop/.claude-plugin/marketplace.json", json!({"plugins": plugins}).to_string());
    in_thirty.command(&["/install", "shop", "all"]).exits(0);

    let start = |project: &Project| {
        let server = Server::new([say("Done.")]);
        let cost = agent.run(project, &server, &[]);
        let request = server.request(0);
        assert_eq!(request.system().contains("chore-of-kind-299"), project.dir != none.dir);
        (cost.ms_until(&request), request.size() as f64)
    };
    let rounds: Vec<_> = (0..15).map(|_| [&none, &own, &in_one, &in_thirty].map(start)).collect();
    let [without, with @ ..] = [0, 1, 2, 3].map(|index| {
        let mut times: Vec<f64> = rounds.iter().map(|round| round[index].0).collect();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    write(0);
    with.into_iter().chain([start(&own).0]).map(|time| time / without).chain([rounds[0][2].1]).collect()
}
