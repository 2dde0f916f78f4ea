//! `many-hosts.sh`, through an sshd of the test's own.

use super::{AWKWARD_FOLDER, AWKWARD_TASK, write_the_task_down};
use crate::support::*;
use std::net::TcpListener;
use std::path::Path;

/// It must be started by its full path, and is often not on a user's PATH.
const SSHD: &str = "/usr/sbin/sshd";
const RECIPE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/recipes/many-hosts.sh");
const LOCAL_KEY: &str = "key-of-the-caller";
const REMOTE_KEY: &str = "key-of-the-host";

fn can_run() -> bool {
    // `installed` takes a full path as it is.
    ["parallel", "jq", "ssh", "ssh-keygen", SSHD].into_iter().all(installed)
}

/// Starts an sshd whose logins live in `remote`, and lets the ssh config of `local` reach it as `far`.
/// Only those logins know of the model, and only they have moonlet on their PATH, in `remote`'s `bin`.
fn start_sshd(local: &Project, remote: &Project, server: &Server) -> Running {
    if remote.sh("id -u") == "0\n" {
        // As root, sshd insists on this empty folder, which only the system's service would make.
        std::fs::create_dir_all("/run/sshd").unwrap();
    }
    remote.sh("for key in ../host_key ../client_key; do ssh-keygen -q -t ed25519 -N '' -f $key; done");
    let (root, home, url) = (remote.root.display(), remote.home.display(), server.url());
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    remote.write(
        "../sshd_config",
        format!(
            r#"ListenAddress 127.0.0.1:{port}
            HostKey "{root}/host_key"
            AuthorizedKeysFile "{root}/client_key.pub"
            AuthenticationMethods publickey
            PidFile none
            StrictModes no
            PermitUserRC no
            SetEnv "HOME={home}" "PATH={root}/bin:/usr/bin:/bin" "TMPDIR={root}/tmp" LLM_BASE_URL={url} LLM_MODEL=mock LLM_API_KEY={REMOTE_KEY}
            "#
        ),
    );
    remote.write("../known_hosts", format!("[127.0.0.1]:{port} {}", remote.read("../host_key.pub")));
    local.write(
        "ssh_config",
        format!(
            r#"HostName 127.0.0.1
            Port {port}
            IdentityFile "{root}/client_key"
            IdentitiesOnly yes
            UserKnownHostsFile "{root}/known_hosts"
            GlobalKnownHostsFile none
            BatchMode yes
            KexAlgorithms curve25519-sha256
            "#
        ),
    );
    let sshd = remote.program(SSHD).args(&["-D", "-e", "-f", &format!("{root}/sshd_config")]).spawn();
    sshd.wait_for("Server listening");
    sshd
}

fn install_moonlet(remote: &Project) {
    remote.link(binary(), "../bin/moonlet");
}

fn recipe(local: &Project, remote: &Project, task: &str, folders: &[&str]) -> Launch {
    let through_ssh = ["--ssh", "ssh -F ssh_config", "--sshlogin", "far"];
    let launch = local.program(RECIPE).args(&[task, "job log"]).args(&through_ssh);
    let launch = launch.args(&["--null", "--workdir", remote.dir.to_str().unwrap()]);
    launch.env("LLM_API_KEY", LOCAL_KEY).stdin(folders.join("\0"))
}

#[track_caller]
fn only_line(output: Output) -> Value {
    assert_eq!(output.stdout.lines().count(), 1, "{output}");
    output.json()
}

#[test]
fn the_work_goes_through_ssh_and_a_second_call_redoes_only_what_failed() {
    if !can_run() {
        return;
    }
    let (local, remote, server) = (Project::new(), Project::new(), Server::with(write_the_task_down));
    let sshd = start_sshd(&local, &remote, &server);
    let logins = || sshd.stderr().matches("Accepted publickey").count();
    install_moonlet(&remote);
    let folders = [AWKWARD_FOLDER, "late", "two\nlines"];
    remote.write(Path::new(folders[0]).join("a"), "").write(Path::new(folders[2]).join("a"), "");
    let run = || recipe(&local, &remote, AWKWARD_TASK, &folders).run();

    let lines = run().exits(1).jsonl();
    assert_eq!((lines.len(), server.count()), (3, 4));
    for (folder, (code, status)) in folders.iter().zip([(0, "done"), (2, "failed"), (0, "done")]) {
        let line = lines.iter().find(|line| line["folder"] == *folder).unwrap();
        assert_eq!(
            json!([line["host"], line["exit_code"], line["result"]["status"]]),
            json!(["far", code, status])
        );
    }

    remote.write("late/a", "");
    let before = logins();
    let line = only_line(run().exits(0));
    assert_eq!(json!([line["folder"], line["result"]["status"]]), json!(["late", "done"]));
    assert_eq!(run().exits(0).stdout, "");
    assert_eq!((logins() - before, server.count()), (1, 6));
    for folder in folders {
        assert_eq!(remote.read(Path::new(folder).join("done")), AWKWARD_TASK);
    }

    // The caller's key could have come only through ssh's command line.
    for request in server.requests() {
        assert_eq!(request.header("authorization"), Some(&*format!("Bearer {REMOTE_KEY}")));
    }
    assert_lacks(local.read("job log"), "key-of-the");

    for (task, folders) in [("Another task", &folders[..]), (AWKWARD_TASK, &folders[1..])] {
        let refused = recipe(&local, &remote, task, folders).run().exits(255);
        assert_has(refused.stderr, "another task or list");
    }
}

#[test]
fn a_host_that_lacks_moonlet_or_is_down_still_gives_a_line_of_json() {
    if !can_run() {
        return;
    }
    let (local, remote, server) = (Project::new(), Project::new(), Server::new([]));
    let sshd = start_sshd(&local, &remote, &server);
    let fails = |code: i32, cause: &str| {
        let line = only_line(recipe(&local, &remote, "Go.", &["one"]).run().exits(1));
        let stderr = line["stderr"].as_str().unwrap();
        assert_eq!(
            line,
            json!({"folder": "one", "host": "far", "exit_code": code, "result": null, "stderr": stderr})
        );
        assert_has(stderr, cause);
    };
    fails(127, "moonlet");
    drop(sshd);
    // Another test may get the port that is now free, so no connection is tried.
    local.write("ssh_config", "ProxyCommand true\n");
    fails(255, "Connection");
}

#[test]
fn a_result_is_printed_while_others_run_and_blank_lines_are_no_folders() {
    if !(installed("parallel") && installed("jq")) {
        return;
    }
    let project = Project::new();
    // The quick one ends only once the slow one runs, since starting a job would flush the output.
    let script = r#"case $1 in
        --dir=slow) touch started; until [ -e go ] || [ ! -e started ]; do sleep 0.05; done ;;
        *) until [ -e started ]; do sleep 0.05; done ;;
    esac"#;
    let launch = project.program(RECIPE).args(&["Go.", "log"]).stdin("quick\n\nslow\n");
    let running = launch.env("PATH", project.stand_in("moonlet", script)).spawn();
    running.wait_for(r#""folder":"quick""#);
    project.write("go", "");
    assert_eq!(running.wait().exits(0).jsonl().len(), 2);
}
