//! Starting a program, watching it, and what it left behind.

use super::{PATIENCE, Server, Terminal, holds_within, sys};
use serde_json::Value;
use std::ffi::OsStr;
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// A program about to start. It has no terminal and a null stdin unless given one.
#[must_use]
pub struct Launch {
    pub command: Command,
    pub(super) takes_options: bool,
    args: Vec<String>,
    input: Option<Vec<u8>>,
    patience: Duration,
}

impl Launch {
    pub(super) fn new(mut command: Command) -> Self {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self { command, takes_options: true, args: Vec::new(), input: None, patience: PATIENCE }
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.args.extend(args.iter().map(|arg| arg.to_string()));
        self
    }

    /// Puts `--base-url URL --model mock` before the other arguments. A shell gets them as variables.
    pub fn server(mut self, server: &Server) -> Self {
        if !self.takes_options {
            return self.env("MOONLET_BASE_URL", server.url()).env("MOONLET_MODEL", "mock");
        }
        self.command.args(["--base-url", &server.url(), "--model", "mock"]);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn current_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// Pipes this in, and closes the pipe.
    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(input.into()), ..self.open_stdin() }
    }

    /// Gives it a pipe that stays open: see [`Running::send`].
    pub fn open_stdin(mut self) -> Self {
        self.command.stdin(Stdio::piped());
        self
    }

    /// For a run that may need longer than [`PATIENCE`].
    pub fn patience(self, seconds: u64) -> Self {
        Self { patience: Duration::from_secs(seconds), ..self }
    }

    #[track_caller]
    pub fn run(self) -> Output {
        self.spawn().wait()
    }

    pub fn spawn(mut self) -> Running {
        sys::detach(&mut self.command, false);
        self.start()
    }

    /// Starts it on a pseudo-terminal of this size.
    pub fn terminal(self, rows: u16, columns: u16) -> Terminal {
        Terminal::start(self, rows, columns)
    }

    pub(super) fn start(mut self) -> Running {
        let mut child = self.command.args(&self.args).spawn().expect("the program starts");
        let mut stdin = child.stdin.take();
        if let Some(input) = self.input {
            let mut pipe = stdin.take().expect("stdin is a pipe");
            thread::spawn(move || pipe.write_all(&input));
        }
        let (stdout, stderr) = (Capture::of(child.stdout.take()), Capture::of(child.stderr.take()));
        Running { pid: child.id(), child: Mutex::new(child), stdin, stdout, stderr, patience: self.patience }
    }
}

/// A program under way. Dropping it ends the program.
pub struct Running {
    pub pid: u32,
    child: Mutex<Child>,
    stdin: Option<ChildStdin>,
    stdout: Capture,
    stderr: Capture,
    patience: Duration,
}

impl Running {
    pub fn signal(&self, signal: i32) {
        // Once it has been reaped, its id may be someone else's.
        if self.code().is_none() {
            sys::kill(self.pid, signal);
        }
    }

    pub fn send(&self, input: impl AsRef<[u8]>) {
        self.stdin.as_ref().expect("send() needs open_stdin()").write_all(input.as_ref()).unwrap();
    }

    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        self.stdout.text()
    }

    pub fn stderr(&self) -> String {
        self.stderr.text()
    }

    /// Waits for this text on stdout or stderr.
    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        let seen =
            holds_within(self.patience, || self.stdout().contains(text) || self.stderr().contains(text));
        assert!(seen, "{text:?} never came\n{}", self.output());
    }

    /// None while it runs. Death by a signal is the signal's number negated, so that it is no exit code.
    pub fn code(&self) -> Option<i32> {
        let status = self.child.lock().unwrap().try_wait().unwrap()?;
        status.code().or(status.signal().map(|signal| -signal))
    }

    #[track_caller]
    pub fn wait(self) -> Output {
        assert!(holds_within(self.patience, || self.code().is_some()), "it never ended\n{}", self.output());
        let closed = holds_within(PATIENCE, || self.stdout.is_closed() && self.stderr.is_closed());
        assert!(closed, "it ended, but left a child that holds its output open\n{}", self.output());
        self.output()
    }

    fn output(&self) -> Output {
        Output { code: self.code().unwrap_or(i32::MIN), stdout: self.stdout(), stderr: self.stderr() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Asked first, so that it ends its own children.
        for signal in [libc::SIGTERM, libc::SIGKILL] {
            self.signal(signal);
            holds_within(Duration::from_secs(3), || self.code().is_some());
        }
    }
}

struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: Option<JoinHandle<()>>,
}

impl Capture {
    fn of(pipe: Option<impl Read + Send + 'static>) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let shared = bytes.clone();
        let read = move |mut pipe: Box<dyn Read + Send>| {
            let mut buffer = [0; 16384];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                shared.lock().unwrap().extend_from_slice(&buffer[..count]);
            }
        };
        Self { bytes, reader: pipe.map(|pipe| thread::spawn(move || read(Box::new(pipe)))) }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into_owned()
    }

    fn is_closed(&self) -> bool {
        self.reader.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

#[derive(Debug)]
pub struct Output {
    /// See [`Running::code`].
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Asserts the exit code, showing all output if it differs.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == code, "expected exit {code}, got {}\n{self}", self.code);
        self
    }

    /// Stdout, which must be exactly one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        let value = serde_json::from_str(&self.stdout);
        assert!(value.is_ok(), "stdout is not one JSON value\n{self}");
        value.unwrap()
    }

    /// Stdout, each line of which must be JSON.
    #[track_caller]
    pub fn jsonl(&self) -> Vec<Value> {
        json_lines(&self.stdout)
    }
}

impl std::fmt::Display for Output {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "--- stdout\n{}\n--- stderr\n{}", self.stdout, self.stderr)
    }
}

pub(super) fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
        .collect()
}

/// Whether a process still runs. A zombie does not: in a container, nobody may be there to reap it.
pub fn is_alive(pid: u32) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    sys::kill(pid, 0) && !stat.contains(") Z ")
}
