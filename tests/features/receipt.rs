//! Done means checked: the reminder to test, and the receipt.

use crate::support::*;

/// Its `npm test` passes unless there is a file named `broken`.
fn run_in_npm_project(project: &Project, server: &Server, args: &[&str]) -> Output {
    let path = project.stand_in("npm", "test ! -e broken");
    project.write("package.json", r#"{"scripts": {"test": "x"}}"#);
    project.moonlet(args).args(&["Go."]).env("PATH", path).server(server).run()
}

fn reminders(server: &Server) -> usize {
    server.last().texts("user").iter().filter(|text| text.contains("Run `npm test`")).count()
}

#[test]
fn untested_code_brings_one_reminder() {
    for work in [
        vec![write_file("a.js", "1")],
        vec![bash("echo 1 > a.js")],
        vec![bash("npm test"), write_file("a.js", "1")],
        vec![write_file("a.js", "1"), bash("echo npm test")],
    ] {
        let server =
            Server::new(work.into_iter().chain([say("Done."), write_file("b.js", "1"), say("Really.")]));
        assert_eq!(run_in_npm_project(&Project::new(), &server, &["-y"]).exits(0).stdout, "Really.\n");
        assert_eq!(reminders(&server), 1);
    }
}

#[test]
fn there_is_no_reminder_without_cause_or_means() {
    for (args, work) in [
        (&["-y"][..], vec![write_file("a.js", "1"), bash("cd . && CI=1 npm run test -- a 2>&1 | tail")]),
        (&["-y"], vec![write_file("notes.md", "1")]),
        (&["-y"], vec![bash("echo 1 > a.js"), bash("rm a.js")]),
        (&["-y", "--until", "true"], vec![write_file("a.js", "1")]),
        (&["-y", "--deny", "Bash(npm *)"], vec![write_file("a.js", "1")]),
        (&["--accept-edits"], vec![write_file("a.js", "1")]),
    ] {
        let server = Server::new(work.into_iter().chain([say("Done.")]));
        assert_lacks(run_in_npm_project(&Project::new(), &server, args).exits(0).stderr, "remind");
    }
    let (project, server) = (Project::new(), Server::new([write_file("a.js", "1"), say("Done.")]));
    project.user_config(json!({"remind_to_test": false}));
    assert_lacks(run_in_npm_project(&project, &server, &["-y"]).exits(0).stderr, "remind");
}

#[test]
fn a_budget_that_ends_at_the_reminder_keeps_the_answer() {
    for turns in ["2", "3"] {
        let server = Server::new([write_file("a.js", "1"), say("Done."), bash("npm test")]);
        let output = run_in_npm_project(&Project::new(), &server, &["-y", "--max-turns", turns]).exits(0);
        assert_eq!(output.stdout, "Done.\n");
    }
}

#[test]
fn runners_are_known_whatever_their_options() {
    let runners =
        ["mvn -q test", "make -j 2 test", "uv run --frozen pytest", "python3 -B -m unittest", "yarn jest"];
    let others = ["python3 build.py", "make -j 2 all", "uv pip install pytest"];
    let project = Project::new();
    let paths = ["mvn", "make", "uv", "python3", "yarn"].map(|program| project.stand_in(program, ""));
    let server = Server::new(runners.iter().chain(&others).map(|line| bash(line)).chain([say("Done.")]));
    let output = project.moonlet(&["-y", "-f", "json", "Go."]).env("PATH", &paths[0]).server(&server).run();
    assert_eq!(output.json()["checks"], json!(runners.map(|line| json!({"command": line, "exit_code": 0}))));
}

#[test]
fn the_receipt_has_the_facts_whatever_the_model_says() {
    let server = Server::new([
        write_file("a.js", "1\n"),
        bash("npm test"),
        write_file("broken", ""),
        bash("npm test"),
        say("All pass."),
    ]);
    let output = run_in_npm_project(&Project::new(), &server, &["-y", "-f", "json"]).exits(0);
    let checks = [0, 1].map(|code| json!({"command": "npm test", "exit_code": code}));
    assert_eq!(output.json()["checks"], json!(checks));
    let receipt = "Changed: a.js +1 -0, broken\nChecked: `npm test` failed with exit 1 (run 2 times)\n";
    assert!(output.stderr.ends_with(receipt), "{}", output.stderr);

    let server = Server::new([write_file("a", "1"), say("Done."), say("Hello.")]);
    assert_eq!(Project::new().run(&server, &["-y", "-q", "Go."]).exits(0).stderr, "");
    let output = Project::new().run(&server, &["-f", "json", "Hi."]).exits(0);
    assert_eq!((&output.json()["changes"], output.stderr.as_str()), (&json!([]), ""));
}

#[test]
fn changes_are_this_run_s_net_ones_by_tools_and_commands_alike() {
    for (is_repository, profile) in [(true, "full"), (false, "full"), (true, "bare")] {
        let project = Project::new();
        for name in ["both", "clean", "dirty", "gone", "touched", "untouched"] {
            project.write(format!("sub/{name}"), "1\n2\n");
        }
        if is_repository {
            project.git_init();
        }
        project.write("sub/dirty", "1\n2\nmine\n").write("sub/untouched", "mine\n");
        let commands =
            "echo 3 | tee -a both clean dirty > 'new é'; rm gone; touch touched; printf '\\0' > binary";
        let server = Server::new([
            bash(commands),
            call("edit_file", json!({"path": "both", "old_string": "1", "new_string": "one"})),
            bash("git add -A && git commit -qm all"),
            say("Done."),
        ]);
        let args = ["-y", "-f", "json", "-d", "sub", "--profile", profile, "Go."];
        let expected = [
            ("binary", 0, 0),
            ("both", 2, 1),
            ("clean", 1, 0),
            ("dirty", 1, 0),
            ("gone", 0, 2),
            ("new é", 1, 0),
        ]
        .map(|(path, added, removed)| json!({"path": path, "added": added, "removed": removed}));
        assert_eq!(project.run(&server, &args).exits(0).json()["changes"], json!(expected));
    }
}

#[test]
fn a_run_that_is_stopped_has_a_receipt_too() {
    let (project, server) = (Project::new(), Server::new([bash("echo $$ > pid; sleep 600")]));
    let running = project.git_init().moonlet(&["-y", "-f", "json", "Go."]).server(&server).spawn();
    project.wait_for_pid("pid");
    running.signal(SIGINT);
    assert_eq!(
        running.wait().exits(130).json()["changes"],
        json!([{"path": "pid", "added": 1, "removed": 0}])
    );
}
