//! `bash`, in two halves, so that a script such as the sandbox can change the process in between:
//! `spec` says what to start, and `collect` follows it to its end.

mod cleaner;

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::spill::Capture;
use super::{Args, Arguments, Context, Output};
use crate::os::process::{self, Child, Exit, Spec};
pub use cleaner::{Cleaner, Filter};

const DEFAULT_TIMEOUT: f64 = 120.0;
const MIN_TIMEOUT: f64 = 0.001;
const MAX_TIMEOUT: f64 = 7.0 * 24.0 * 3600.0;
/// How long output is still taken after the shell has gone. A job that it left may never close the pipe.
const DRAIN: Duration = Duration::from_millis(100);
/// How long a command that timed out has for its last words.
const DYING: Duration = Duration::from_secs(2);
/// The most that a pipe holds.
const PIPE_CAPACITY: usize = 1 << 20;
/// A command that is done sooner has only its result to show.
const FIRST_PROGRESS: Duration = Duration::from_millis(20);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const MAX_PROGRESS: usize = 4 << 10;

/// Nobody is there to page, edit or type a password.
const UNATTENDED: [(&str, &str); 12] = [
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("EDITOR", "true"),
    ("VISUAL", "true"),
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("DEBIAN_FRONTEND", "noninteractive"),
    ("PYTHONUNBUFFERED", "1"),
];

pub fn spec(args: &Args, workspace: &Path) -> Spec {
    let shell = ["bash", "sh"].into_iter().find(|name| process::find_program(name.as_ref(), None).is_some());
    Spec {
        argv: [shell.unwrap_or("/bin/sh"), "-c", args.optional("command").unwrap_or("")]
            .map(Into::into)
            .into(),
        cwd: workspace.into(),
        env: UNATTENDED.map(|(name, value)| (name.into(), Some(value.into()))).into(),
        ..Spec::default()
    }
}

/// Blocks until the shell exits, times out or is cancelled.
pub fn collect(child: Child, output: File, args: &Args, context: &Context) -> Output {
    let seconds = args.get("timeout").and_then(Value::as_f64).filter(|seconds| *seconds > 0.0);
    let seconds = seconds.unwrap_or(DEFAULT_TIMEOUT).clamp(MIN_TIMEOUT, MAX_TIMEOUT);
    let mut follower = Follower::new(output, context);
    let end = follower.follow(&child, Duration::from_secs_f64(seconds));
    if matches!(end, Ok(End::Cancelled) | Err(_)) {
        child.end();
    }
    let (capture, left_a_job) = follower.finish();

    let mut details = json!({ "exit_code": null });
    let status = match &end {
        Ok(End::Exited(Exit { signal: Some(signal), .. })) => {
            details["signal"] = json!(signal);
            format!("[Killed by signal {signal}.]")
        }
        Ok(End::Exited(Exit { code, .. })) => {
            details["exit_code"] = json!(code);
            let job = if left_a_job {
                " A background job is still running; its further output is dropped."
            } else {
                ""
            };
            match code {
                Some(0) if !left_a_job => String::new(),
                Some(code) => format!("[Exit code {code}.{job}]"),
                None => "[The exit code is unknown.]".into(),
            }
        }
        Ok(End::TimedOut) => {
            details["timed_out"] = json!(true);
            format!(
                "[The command timed out after {seconds} s and was ended. If it needs longer, raise timeout.]"
            )
        }
        Ok(End::Cancelled) => "[The command was interrupted, and may have partly run.]".into(),
        Err(error) => format!("[The command was ended, because its output could not be read: {error}.]"),
    };
    let mut text = capture.finish(context.output_limit.saturating_sub(status.len() + 1));
    if !status.is_empty() && !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text += if text.is_empty() && status.is_empty() { "[No output. Exit code 0.]" } else { &status };
    Output { text, is_error: details["exit_code"] != 0, details: Some(details), ..Output::default() }
}

enum End {
    Exited(Exit),
    TimedOut,
    Cancelled,
}

/// The way of the output: from the pipe, cleaned, then masked, to the result and to the screen.
struct Follower<'a> {
    context: &'a Context,
    /// Until it ends.
    pipe: Option<File>,
    buffer: Vec<u8>,
    filter: Filter,
    capture: Capture<'a>,
    unreported: Vec<u8>,
    next_report: Instant,
    has_reported: bool,
}

impl<'a> Follower<'a> {
    fn new(pipe: File, context: &'a Context) -> Self {
        Self {
            context,
            pipe: Some(pipe),
            buffer: vec![0; 32 << 10],
            filter: Filter::new(&context.secrets),
            capture: Capture::new(&context.spill, context.output_limit),
            unreported: Vec::new(),
            next_report: Instant::now() + FIRST_PROGRESS,
            has_reported: false,
        }
    }

    fn follow(&mut self, child: &Child, timeout: Duration) -> io::Result<End> {
        let mut end = self.until_exit(child, Instant::now() + timeout)?;
        if matches!(end, End::TimedOut) {
            child.end();
            if matches!(self.until_exit(child, Instant::now() + DYING)?, End::Cancelled) {
                end = End::Cancelled;
            }
        }
        if !matches!(end, End::Cancelled) {
            self.drain()?;
        }
        Ok(end)
    }

    fn until_exit(&mut self, child: &Child, deadline: Instant) -> io::Result<End> {
        let (exit, cancel) = (child.waker()?, self.context.cancel.waker()?);
        loop {
            let wake = if self.unreported.is_empty() { deadline } else { deadline.min(self.next_report) };
            let sources = [self.pipe.as_ref().map(File::as_fd), Some(exit.as_fd()), Some(cancel.as_fd())];
            let [has_output, has_exited, is_cancelled] = process::readable(sources, time_until(wake))?;
            if has_output {
                self.read()?;
            }
            if has_exited {
                return Ok(End::Exited(child.wait()));
            } else if is_cancelled {
                return Ok(End::Cancelled);
            } else if Instant::now() >= deadline {
                return Ok(End::TimedOut);
            } else if Instant::now() >= self.next_report {
                self.report();
            }
        }
    }

    /// However slow the machine, all that the shell itself wrote is read.
    fn drain(&mut self) -> io::Result<()> {
        let (deadline, mut drained) = (Instant::now() + DRAIN, 0);
        while let Some(pipe) = &self.pipe {
            let [has_output] = process::readable([Some(pipe.as_fd())], time_until(deadline))?;
            if has_output {
                drained += self.read()?;
            }
            if Instant::now() >= deadline && (!has_output || drained >= PIPE_CAPACITY) {
                break;
            }
        }
        Ok(())
    }

    fn read(&mut self) -> io::Result<usize> {
        let Some(pipe) = &mut self.pipe else { return Ok(0) };
        let count = match pipe.read(&mut self.buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(0),
            result => result?,
        };
        if count == 0 {
            self.pipe = None;
        }
        let masked = self.filter.pass(Some(&self.buffer[..count]));
        self.keep(&masked);
        Ok(count)
    }

    fn keep(&mut self, text: &[u8]) {
        self.capture.push(text);
        self.unreported.extend_from_slice(&text[text.len().saturating_sub(MAX_PROGRESS)..]);
        self.unreported.drain(..self.unreported.len().saturating_sub(MAX_PROGRESS));
    }

    fn report(&mut self) {
        if !self.unreported.is_empty() {
            (self.context.progress)(
                String::from_utf8_lossy(&std::mem::take(&mut self.unreported)).into_owned(),
            );
            self.next_report = Instant::now() + PROGRESS_INTERVAL;
            self.has_reported = true;
        }
    }

    /// Also tells whether something still holds the pipe.
    fn finish(mut self) -> (Capture<'a>, bool) {
        let masked = self.filter.pass(None);
        self.keep(&masked);
        if self.has_reported {
            self.report();
        }
        // Closing the pipe would kill a background job at its next write.
        let discard =
            |mut pipe: File| process::in_background(move || _ = io::copy(&mut pipe, &mut io::sink()));
        (self.capture, self.pipe.map(discard).is_some())
    }
}

fn time_until(moment: Instant) -> Duration {
    moment.saturating_duration_since(Instant::now())
}
