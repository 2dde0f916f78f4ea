//! The one place where a process is started.

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use nix::errno::Errno;
use nix::pty::{Winsize, openpty};
use nix::sys::signal::{self, SigHandler, SigSet, Signal};
use nix::unistd::{Pid, setsid};

use super::{Spec, Stderr};
use crate::os::sandbox;

/// Our ends of a child's standard streams.
#[derive(Default)]
pub struct Pipes {
    pub stdin: Option<File>,
    pub stdout: Option<File>,
    pub stderr: Option<File>,
}

/// Looks a name up in `search`, or else in our own PATH. Relative entries are passed over: they would
/// let a project stand in for `bash` or `git`.
pub fn find_program(name: &OsStr, search: Option<&OsStr>) -> Option<PathBuf> {
    let search =
        search.map(OsStr::to_owned).or_else(|| env::var_os("PATH")).unwrap_or("/usr/bin:/bin".into());
    env::split_paths(&search).filter(|folder| folder.is_absolute()).map(|folder| folder.join(name)).find(
        |path| path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0),
    )
}

pub fn start(spec: &Spec) -> io::Result<(Pid, Pipes)> {
    let mut command = command(spec)?;
    let pipes = match spec {
        Spec { terminal: true, .. } => Pipes::default(),
        Spec { pty: Some(size), .. } => connect_pty(&mut command, *size)?,
        _ => connect(&mut command, spec)?,
    };
    let child = command.spawn().map_err(|error| explain(spec, &error))?;
    Ok((Pid::from_raw(child.id().cast_signed()), pipes))
}

fn command(spec: &Spec) -> io::Result<Command> {
    let (name, arguments) = spec
        .argv
        .split_first()
        .ok_or_else(|| io::Error::new(ErrorKind::InvalidInput, "no program was named"))?;
    let search = spec.env.iter().rfind(|(name, _)| name == "PATH").and_then(|(_, value)| value.as_deref());
    let program =
        if name.as_encoded_bytes().contains(&b'/') { Some(name.into()) } else { find_program(name, search) };
    let program = program.ok_or_else(|| {
        io::Error::new(ErrorKind::NotFound, format!("{} was not found in PATH", name.display()))
    })?;
    let mut command = match &spec.sandbox {
        // With our terminal it could type commands for the user's shell.
        Some(_) if spec.terminal => {
            return Err(io::Error::other("a child in the sandbox can't have the terminal"));
        }
        Some(sandbox) => sandbox::confined(&program, &spec.cwd, sandbox)?,
        None => Command::new(program),
    };
    command.arg0(name).args(arguments);
    if !spec.cwd.as_os_str().is_empty() {
        command.current_dir(&spec.cwd);
    }
    if spec.clear_env {
        command.env_clear();
    }
    for (name, value) in &spec.env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let has_session = !spec.terminal;
    // SAFETY: `detach` only makes system calls. It neither allocates nor takes a lock.
    unsafe { command.pre_exec(move || detach(has_session)) };
    Ok(command)
}

/// Runs in the child, where the signals that we block or ignore would otherwise stay so.
fn detach(new_session: bool) -> io::Result<()> {
    for each in Signal::iterator() {
        // SAFETY: the default action runs no code of ours. KILL and STOP refuse, and have it already.
        _ = unsafe { signal::signal(each, SigHandler::SigDfl) };
    }
    SigSet::empty().thread_set_mask()?;
    if new_session {
        setsid()?;
    }
    Ok(())
}

fn connect(command: &mut Command, spec: &Spec) -> io::Result<Pipes> {
    let mut ours = Pipes::default();
    let (stdout, their_stdout) = pipe()?;
    ours.stdout = Some(stdout);
    command.stdin(Stdio::null()).stderr(Stdio::null());
    if spec.stdin {
        let (theirs, stdin) = pipe()?;
        ours.stdin = Some(stdin);
        command.stdin(theirs);
    }
    if spec.stderr == Stderr::Merge {
        command.stderr(their_stdout.try_clone()?);
    } else if spec.stderr == Stderr::Pipe {
        let (stderr, theirs) = pipe()?;
        ours.stderr = Some(stderr);
        command.stderr(theirs);
    }
    command.stdout(their_stdout);
    Ok(ours)
}

fn connect_pty(command: &mut Command, [ws_col, ws_row]: [u16; 2]) -> io::Result<Pipes> {
    let pty = openpty(&Winsize { ws_col, ws_row, ws_xpixel: 0, ws_ypixel: 0 }, None)
        .map_err(|error| io::Error::other(format!("no pseudo-terminal could be opened: {error}")))?;
    // Only the copies close at `exec`.
    let (ours, theirs) = (File::from(pty.master), pty.slave);
    command.stdin(theirs.try_clone()?).stdout(theirs.try_clone()?).stderr(theirs.try_clone()?);
    // SAFETY: one system call, which takes no pointer. It runs after `detach` has begun a session.
    unsafe {
        command.pre_exec(|| {
            Errno::result(libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY as _, 0))?;
            Ok(())
        })
    };
    Ok(Pipes { stdin: Some(ours.try_clone()?), stdout: Some(ours.try_clone()?), stderr: None })
}

fn pipe() -> io::Result<(File, File)> {
    io::pipe().map(|(read, write)| (OwnedFd::from(read).into(), OwnedFd::from(write).into()))
}

fn explain(spec: &Spec, error: &io::Error) -> io::Error {
    let reason = if !spec.cwd.as_os_str().is_empty() && !spec.cwd.is_dir() {
        format!("the folder {} does not exist", spec.cwd.display())
    } else if error.kind() == ErrorKind::NotFound && File::open("/dev/null").is_err() {
        "commands need /dev/null, which is missing; mount /dev".into()
    } else if error.kind() == ErrorKind::ArgumentListTooLong {
        "the command is too long for the system (128 KiB on Linux); put it in a file and run that".into()
    } else if error.kind() == ErrorKind::InvalidInput && error.raw_os_error().is_none() {
        "a command or variable cannot hold a NUL character".into()
    } else {
        format!("{}: {error}", spec.argv[0].display())
    };
    io::Error::new(error.kind(), reason)
}
