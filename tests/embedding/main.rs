//! The Rust API. It reads the environment, so each test runs in a process of its own with a scratch HOME.

#[path = "../support/mod.rs"]
mod support;

mod conversation;
mod hermetic;

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use moonlet::{Agent, Builder, Error, Event, Status, Tool, json};
use support::{
    Launch, Project, Server, assert_has, assert_lacks, bash, call, error, example, is_alive, say, wait_until,
};

fn is_copy() -> bool {
    std::env::var_os("EMBEDDING_TEST").is_some()
}

/// Runs the current test again in a copy of this program, and returns what that printed.
fn run_copy(project: &Project, prepare: impl FnOnce(Launch) -> Launch) -> String {
    let name = std::thread::current().name().unwrap().to_owned();
    let copy = project.program(std::env::current_exe().unwrap()).args(&["--exact", &name, "--nocapture"]);
    let output = prepare(copy.env("EMBEDDING_TEST", "1")).run().exits(0);
    assert_has(&output.stdout, "running 1 test");
    output.stdout + &output.stderr
}

/// Runs `test` in a copy of this program, and returns what that printed.
fn isolated(test: impl FnOnce()) -> String {
    if is_copy() {
        test();
        std::process::exit(0);
    }
    run_copy(&Project::new(), |copy| copy)
}

fn builder(server: &Server) -> Builder {
    Agent::builder().set("base_url", server.url()).set("model", "mock")
}

#[test]
fn a_closure_is_a_tool_and_events_arrive_in_order() {
    let printed = isolated(|| {
        let server = Server::new([
            call("double", json!({"n": "21"})).usage(10, 4, 2),
            say("It is 42.").usage(20, 10, 3),
        ]);
        let double = Tool::new("double", "Double.", json!({"n": "integer"}), |args| {
            Ok((args["n"].as_i64().unwrap() * 2).to_string())
        });
        let seen = Rc::new(RefCell::new(String::new()));
        let record = Rc::clone(&seen);
        let on_event = move |event| match event {
            Event::Call { name, .. } => *record.borrow_mut() += &format!("<{name}>"),
            Event::Result { text, .. } | Event::Notice { text, .. } => {
                *record.borrow_mut() += &format!("[{text}]")
            }
            Event::Text { text, .. } => *record.borrow_mut() += &text,
            _ => {}
        };
        let agent =
            builder(&server).tool(double.readonly()).script("noisy.lua", "print('noise')").on_event(on_event);
        let outcome = agent.build().unwrap().run("double 21").unwrap();
        assert_eq!(*seen.borrow(), "[noise]<double>[42]It is 42.");
        assert_eq!((outcome.status, outcome.text.as_str(), outcome.turns), (Status::Done, "It is 42.", 2));
        assert_eq!((outcome.input_tokens, outcome.cached_tokens, outcome.output_tokens), (30, 14, 5));
    });
    assert_lacks(&printed, "noise");
    assert_lacks(&printed, "42");
}

#[test]
fn another_thread_cancels_and_the_conversation_goes_on() {
    isolated(|| {
        let server = Server::new([bash("echo $$ > pid; sleep 600"), say("Back.")]);
        let mut agent = builder(&server).set("yolo", true).build().unwrap();
        let canceller = agent.canceller();
        let waiter = std::thread::spawn(move || {
            let pid = || std::fs::read_to_string("pid").ok()?.trim().parse::<u32>().ok();
            wait_until("the command to start", || pid().is_some());
            canceller.cancel();
            pid().unwrap()
        });
        assert_eq!(agent.run("wait").unwrap().status, Status::Interrupted);
        let pid = waiter.join().unwrap();
        wait_until("the command to end", || !is_alive(pid));

        agent.canceller().cancel();
        assert_eq!(agent.run("again").unwrap().text, "Back.");
        assert_has(server.last().last_result(), "interrupted");
    });
}

#[test]
fn changes_need_the_hosts_approval() {
    isolated(|| {
        let server =
            Server::new([bash("touch a"), say("No."), bash("touch b").bash("touch c"), say("Some.")]);
        assert_eq!(builder(&server).build().unwrap().run("go").unwrap().status, Status::Refused);
        let mut agent = builder(&server).approve(|_, args| args["command"] == "touch b").build().unwrap();
        assert_eq!(agent.run("go").unwrap().status, Status::Done);
        assert_eq!(["a", "b", "c"].map(|name| PathBuf::from(name).exists()), [false, true, false]);
    });
}

#[test]
fn failures_are_errors_and_a_panicking_tool_is_a_failed_call() {
    isolated(|| {
        let server = Server::new([error(401, "bad key"), call("boom", json!({})), say("Survived.")]);
        let usage = |builder: Builder| match builder.build() {
            Err(Error::Usage(message)) => message,
            other => panic!("{other:?}"),
        };
        assert_has(usage(builder(&server).set("max_truns", 3)), r#"did you mean "max_turns""#);
        assert_has(usage(builder(&server).script("bad.lua", "\nnope()")), "bad.lua:2");

        let boom = Tool::new("boom", "Panic.", json!({}), |_| panic!("on purpose"));
        let mut agent = builder(&server).tool(boom.readonly()).build().unwrap();
        assert!(matches!(agent.run("hi"), Err(Error::Failed(message)) if message.contains("bad key")));
        assert_eq!(agent.run("hi").unwrap().text, "Survived.");
        assert_has(server.last().last_result(), "panicked");
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_host_keeps_its_signals_and_its_folder() {
    isolated(|| {
        let handled = || {
            let status = std::fs::read_to_string("/proc/self/status").unwrap();
            let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
            // glibc takes a few real-time signals when the first thread starts.
            u64::from_str_radix(mask.trim(), 16).unwrap() & 0x7fff_ffff
        };
        let before = (handled(), std::env::current_dir().unwrap());
        std::fs::create_dir("inner").unwrap();
        let server = Server::new([bash("touch made"), say("Done.")]);
        builder(&server).set("dir", "inner").set("mode", "yolo").build().unwrap().run("go").unwrap();
        assert!(PathBuf::from("inner/made").exists());
        assert_eq!((handled(), std::env::current_dir().unwrap()), before);
    });
}

#[test]
fn the_embed_example_runs() {
    let server = Server::new([call("clock", json!({})), say("It is late.")]);
    let project = Project::new();
    let output = project
        .program(example("embed"))
        .env("LLM_BASE_URL", server.url())
        .env("LLM_MODEL", "mock")
        .run()
        .exits(0);
    assert_eq!((output.stdout.as_str(), output.stderr.as_str()), ("It is late.\n", "calling clock\n"));
    assert!(server.last().last_result().parse::<u64>().unwrap() > 1_700_000_000);
}

#[test]
fn the_tour_fixes_its_project_and_says_that_it_is_scripted() {
    let output = Project::new().program(example("tour")).run().exits(0);
    for part in ["scripted", "FAIL: sum 2 3 gave -1", "| PASS", "the test passes"] {
        assert_has(&output.stdout, part);
    }
}
