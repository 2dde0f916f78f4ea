use std::io::{BufRead, BufReader, Read, Write};

use super::*;

fn shell(command: &str) -> Spec {
    Spec { argv: ["bash", "-c", command].map(Into::into).into(), ..Spec::default() }
}

/// Returns only when every process that holds the pipe has gone.
fn drain(stream: Option<impl Read>) -> String {
    io::read_to_string(stream.unwrap()).unwrap()
}

#[test]
fn streams_folder_and_variables_are_as_specified() {
    let spec = Spec {
        cwd: "/".into(),
        env: vec![("A".into(), Some("1".into())), ("B".into(), Some("2".into())), ("B".into(), None)],
        stdin: true,
        stderr: Stderr::Pipe,
        ..shell("read line; echo $line $A ${B-unset} $(pwd); echo problem >&2; exit 3")
    };
    let spawned = Children::default().spawn(&spec).unwrap();
    spawned.pipes.stdin.unwrap().write_all(b"hello\n").unwrap();
    assert_eq!(drain(spawned.pipes.stdout), "hello 1 unset /\n");
    assert_eq!(drain(spawned.pipes.stderr), "problem\n");
    assert_eq!(spawned.child.wait(), Exit { code: Some(3), signal: None });
}

#[test]
fn a_signal_that_we_ignore_is_not_ignored_by_the_child() {
    let spawned = Children::default().spawn(&shell("kill -PIPE $$; echo survived")).unwrap();
    assert_eq!(spawned.child.wait().signal, Some(libc::SIGPIPE));
}

#[test]
fn a_failure_to_start_names_its_cause() {
    let error = |spec| Children::default().spawn(&spec).err().unwrap().to_string();
    assert!(
        error(Spec { argv: vec!["no-such-program".into()], ..Spec::default() }).contains("no-such-program")
    );
    assert!(error(Spec { cwd: "/no/such/folder".into(), ..shell("true") }).contains("/no/such/folder"));
    assert!(error(shell("echo \0")).contains("NUL"));
    assert!(error(shell(&" ".repeat(4 << 20))).contains("too long"));
}

#[test]
fn a_child_that_ignores_term_is_killed() {
    let spawned = Children::default().spawn(&shell("trap '' TERM; echo ready; sleep 600 | cat")).unwrap();
    let mut output = BufReader::new(spawned.pipes.stdout.unwrap());
    output.read_line(&mut String::new()).unwrap();
    spawned.child.end();
    assert_eq!(drain(Some(output)), "");
    assert_eq!(spawned.child.wait().signal, Some(libc::SIGKILL));
}

#[test]
fn jobs_outlive_their_shell_until_all_are_ended() {
    let children = Children::default();
    let own_group = if cfg!(target_os = "linux") { "set -m; sleep 600 &" } else { "" };
    let spawned = children.spawn(&shell(&format!("sleep 600 & {own_group}"))).unwrap();
    assert_eq!(spawned.child.wait().code, Some(0));
    children.spawn(&shell("true")).unwrap().child.wait();
    assert!(spawned.child.signal(None));
    children.end_all();
    assert_eq!(drain(spawned.pipes.stdout), "");
}
