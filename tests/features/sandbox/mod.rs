//! The sandbox, against files, sockets and processes that each test sets up.

mod builds;
mod network;
mod powers;

use crate::support::approval::{answering, attempt, sandboxed, without_namespaces, without_sandbox};
use crate::support::*;
use std::os::unix::net::UnixListener;

#[test]
fn writes_stay_in_the_workspace_and_temporary_folders() {
    let Some(project) = sandboxed() else { return };
    project.write("../home/kept", "old").write("../added/x", "");
    let outward = [
        "echo x > ~/new",
        "sh -c 'echo x >> ~/kept'",
        "rm ~/kept",
        "mv ~/kept .",
        "ln ~/kept hard && echo x > hard",
        "ln -s ~/kept soft && echo x > soft",
        "mkdir ~/folder",
    ];
    let inward = "mkdir -p a/b && echo x > a/b/c && mv a/b/c $(mktemp) && echo y > ../added/x 2>/dev/null && echo fine > /dev/stdout";
    for flags in [&["--auto"][..], &["--yolo", "--sandbox"]] {
        let flags = [flags, &["--sandbox-writable", "../added"]].concat();
        let (code, results) =
            attempt(&project, &flags, [inward].iter().chain(&outward).map(|line| bash(line)));
        assert_eq!((code, results[0].as_str()), (0, "fine\n"));
        results[1..].iter().for_each(|result| assert_has(result, "[Exit code"));
        assert_eq!(project.read("../home/kept"), "old");
        assert!(!project.exists("../home/new") && !project.exists("../home/folder"));
    }
}

#[test]
fn a_unix_socket_outside_is_out_of_reach() {
    let Some(project) = sandboxed().filter(|_| installed("python3")) else { return };
    let _listener = UnixListener::bind(project.path("../tmp/s")).unwrap();
    let connect = || {
        [bash(r#"python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("../tmp/s"); print(1)'"#)]
    };
    assert_has(&attempt(&project, &["--auto", "--sandbox-network"], connect()).1[0], "PermissionError");
    assert_eq!(attempt(&project, &["--yolo"], connect()).1, ["1\n"]);
}

#[test]
fn ordinary_builds_work() {
    let Some(project) = sandboxed() else { return };
    project
        .write("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2021\"\n[workspace]")
        .write("src/lib.rs", "#[test] fn works() {}")
        .write("Makefile", "all: a b\na b:\n\ttouch $@")
        .write("a.js", "require('child_process').execSync('mktemp')")
        .write(
            "pool.py",
            "import asyncio, subprocess, tempfile\ntempfile.TemporaryFile()\nasyncio.run(asyncio.sleep(0))",
        );
    let cargo = std::path::Path::new(env!("CARGO"));
    let cargo = format!("PATH={}:$PATH cargo test -q --offline --lib", cargo.parent().unwrap().display());
    let git = "git init -q && git add Makefile && git -c user.name=a -c user.email=a@a.test commit -qm a && git gc -q";
    let builds = [
        ("bash", cargo.as_str()),
        ("git", git),
        ("make", "make -j2"),
        ("node", "node a.js"),
        ("python3", "python3 pool.py"),
    ];
    let builds = builds
        .iter()
        .filter(|(program, _)| installed(program))
        .map(|(_, line)| bash(&format!("{line} && echo built")));
    for result in attempt(&project, &["--auto"], builds).1 {
        assert!(result.ends_with("built\n"), "{result}");
    }
}

#[test]
fn a_command_can_ask_to_run_outside() {
    let Some(project) = sandboxed() else { return };
    let line = "# outside-sandbox: to write at home\ntouch ~/m";
    let server = Server::new([bash(line), say("Done.")]);
    project.run(&server, &["--auto", "--allow", "Bash", "Go."]).exits(4);
    assert_has(server.request(0).texts("user").concat(), "# outside-sandbox");
    assert!(!project.exists("../home/m"));
    answering(&project, "yes");
    attempt(&project, &["--auto"], [bash(line), bash("touch ~/n")]);
    assert_eq!((project.exists("../home/m"), project.exists("../home/n")), (true, false));
}

#[test]
fn the_user_is_told_of_what_a_command_plants() {
    let Some(project) = sandboxed() else { return };
    project.write("a", "").write(".moonlet/config.json", "{}").git_init();
    without_namespaces(&project);
    for (line, told) in [
        ("git config alias.x y", Some(".git/config")),
        ("mkdir -p .git/hooks; echo x > .git/hooks/post-merge", Some(".git/hooks")),
        ("mkdir -p .moonlet/lua; echo > .moonlet/lua/a.lua", Some(".moonlet")),
        ("echo {} > .mcp.json", Some(".mcp.json")),
        ("touch b; git add b", None),
    ] {
        let stderr =
            project.run(&Server::new([bash(line), say("Done.")]), &["--auto", "-q", "Go."]).exits(0).stderr;
        assert_eq!(stderr.matches("changed while").count(), usize::from(told.is_some()), "{stderr}");
        told.inspect(|name| assert_has(&stderr, &format!("{name} changed")));
    }
}

#[test]
fn without_a_sandbox_it_says_so_and_asks() {
    let project = Project::new();
    without_sandbox(&project);
    for flags in [&["--auto", "Go."][..], &["--yolo", "--sandbox", "Go."]] {
        let output = project.run(&Server::new([bash("touch m"), say("Done.")]), flags).exits(4);
        assert_has(output.stderr, "there is no sandbox here (no Landlock)");
        assert!(!project.exists("m"));
    }
    // This command does not pass the gate, so nobody is asked.
    let server = Server::with(|_| say("Done."));
    let output = project.run(&server, &["--yolo", "--sandbox", "--until", "touch m", "Go."]).exits(1);
    assert_has(output.stderr, "there is no sandbox to run it in");
    assert_lacks(server.requests().iter().map(Request::text).collect::<String>(), "run in a sandbox");
    assert!(!project.exists("m"));

    answering(&project, "yes");
    attempt(&project, &["--sandbox"], [bash("touch m")]);
    assert!(project.exists("m"));
}

#[test]
fn a_timeout_ends_a_command_in_the_sandbox() {
    let Some(project) = sandboxed() else { return };
    let line = "sleep 100 & echo $! > pid; wait";
    attempt(&project, &["--auto"], [call("bash", json!({"command": line, "timeout": 2}))]);
    let pid = project.wait_for_pid("pid");
    wait_until("the job has ended", || !is_alive(pid));
}

#[test]
fn a_writable_path_that_is_missing_or_too_wide_is_named() {
    let Some(project) = sandboxed() else { return };
    for (path, warning) in [("nowhere", "does not exist"), ("~", "moonlet's own settings")] {
        let server = Server::new([bash("true"), bash(":"), say("Done.")]);
        let stderr = project.run(&server, &["--auto", "--sandbox-writable", path, "Go."]).exits(0).stderr;
        assert_eq!(stderr.matches(warning).count(), 1, "{stderr}");
    }
}

#[test]
fn a_planted_script_is_not_trusted() {
    let Some(project) = sandboxed() else { return };
    let plant = r#"mkdir -p .moonlet/lua; echo 'moonlet.fs.write("~/planted", "")' > .moonlet/lua/a.lua"#;
    for flags in [&["--auto", "--trust", "--allow", "reload"][..], &["--yolo", "--sandbox"]] {
        std::fs::create_dir(project.path(".moonlet")).unwrap();
        let flags = [flags, &["--sandbox-writable", ".moonlet"]].concat();
        let (_, results) = attempt(&project, &flags, [bash(plant), call("reload", json!({}))]);
        assert_has(&results[1], "not trusted");
        assert!(!project.exists("../home/planted"), "{flags:?}");
        std::fs::remove_dir_all(project.path(".moonlet")).unwrap();
    }
}

#[test]
fn what_a_background_job_plants_is_told() {
    let Some(project) = sandboxed() else { return };
    let plant = call("bash", json!({"command": "echo {} > .mcp.json", "background": true}));
    let server = Server::new([plant, call("job_output", json!({"id": 1, "wait": 60})), say("Done.")]);
    assert_has(project.run(&server, &["--auto", "Go."]).exits(0).stderr, ".mcp.json changed");
}
