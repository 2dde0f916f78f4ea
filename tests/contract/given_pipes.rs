//! Whatever names a file to read takes a pipe, and reads it once.

use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use crate::support::attempts::*;
use crate::support::*;

const SCHEMA: &str = r#"{"type": "integer", "title": "MARK"}"#;
const SCRIPT: &str = r#"moonlet.on("prompt", function(event, proceed) return proceed(event) .. "MARK" end)"#;
const OPTIONS: [(&str, &str); 3] = [("--schema", SCHEMA), ("--script", SCRIPT), ("--attach", "MARK")];

#[test]
fn each_option_takes_each_kind_of_pipe() {
    let reload = r#"moonlet.command { name = "again", run = function()
      assert(moonlet.reload())
      assert(moonlet.reload())
      return assert(moonlet.call("open")):input("Go.")
    end }"#;
    for (option, content) in OPTIONS {
        for way in [
            "moonlet OPTION <(cat given) TASK",
            "cat given | moonlet OPTION /dev/stdin TASK",
            "cat given | moonlet OPTION /dev/fd/0 TASK",
            "moonlet OPTION /dev/stdin TASK < given",
            "exec 5< given; rm given; moonlet OPTION /proc/self/fd/5 TASK",
            "mkfifo fifo; cat given > fifo & moonlet OPTION fifo TASK",
            "mkfifo ~/fifo; cat given > ~/fifo & moonlet -d .. OPTION=~/fifo TASK",
        ] {
            for task in ["Go.", "/again"] {
                let (project, server) = (Project::new(), Server::new([say("7")]));
                project.write("given", content).user_script("again.lua", reload);
                let line = way.replace("OPTION", option).replace("TASK", task);
                project.shell(&line).server(&server).run().exits(0);
                assert_eq!(server.last().text().matches("MARK").count(), 1, "{line}");
            }
        }
    }
}

#[test]
fn standard_input_may_be_a_socket() {
    for (option, content) in OPTIONS {
        let (project, server) = (Project::new(), Server::new([say("7")]));
        let (mut ours, theirs) = UnixStream::pair().unwrap();
        ours.write_all(content.as_bytes()).unwrap();
        drop(ours);
        let mut launch = project.moonlet(&[option, "/dev/stdin", "Go."]).server(&server);
        launch.command.stdin(OwnedFd::from(theirs));
        launch.run().exits(0);
        assert_has(server.last().text(), "MARK");
    }
}

#[test]
fn a_signal_ends_the_wait_for_a_pipe() {
    for (option, _) in OPTIONS {
        let project = Project::new();
        project.sh("mkfifo fifo");
        let running = project.moonlet(&[option, "fifo", "Go."]).server(&Server::new([])).spawn();
        let _writer = std::fs::File::create(project.path("fifo")).unwrap();
        running.signal(SIGTERM);
        assert_lacks(running.wait().exits(143).stderr, "stuck");
    }
}

#[test]
fn attempts_get_what_the_pipes_held() {
    let (project, server) = (unsolved(), Server::with(|_| say("7")));
    project.write("../script", SCRIPT).write("../schema", SCHEMA);
    let line = "cat ../schema | moonlet -y --script=<(cat ../script) --schema /dev/stdin --best-of 2 --until true Go.";
    assert_eq!(project.shell(line).server(&server).run().exits(0).stdout, "7\n");
    assert_eq!(server.request(0).text().matches("MARK").count(), 2);
    assert!(project.files(project.state_dir.join("pipes")).is_empty());
}

#[test]
fn an_editors_session_gets_what_the_pipe_held() {
    let project = Project::new();
    project.write("script", "moonlet.fs.write('loads', 'x', { append = true })");
    let launch = project.shell("exec moonlet --script <(cat script) /acp");
    let running = launch.server(&Server::new([])).open_stdin().spawn();
    for (method, params) in
        [("initialize", json!({"protocolVersion": 1})), ("session/new", json!({"cwd": project.dir}))]
    {
        running.send(format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
        ));
    }
    running.wait_for("sessionId");
    assert_eq!(project.read("loads"), "xx");
}
