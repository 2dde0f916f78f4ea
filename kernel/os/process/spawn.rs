//! The one place where a process is started.
//!
//! The standard library can begin a new session only by forking, which copies our page tables on every call.
//! So only a child in the Linux sandbox, which has to confine itself before it starts, is forked.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString, c_char, c_int, c_short};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, mem, ptr};

use super::{Spec, Stderr};
use crate::os::sandbox::{self, Sandbox};

type Variables = BTreeMap<OsString, OsString>;

const NEW_SESSION: c_int = if cfg!(target_os = "macos") { 0x400 } else { 0x80 };

unsafe extern "C" {
    fn posix_spawn_file_actions_addchdir_np(
        actions: *mut libc::posix_spawn_file_actions_t,
        path: *const c_char,
    ) -> c_int;
}

/// Looks a name up in `search`, or else in our own PATH. Relative entries are passed over: they would
/// let a project stand in for `bash` or `git`.
pub fn find_program(name: &str, search: Option<&OsStr>) -> Option<PathBuf> {
    let search =
        search.map(OsStr::to_owned).or_else(|| env::var_os("PATH")).unwrap_or("/usr/bin:/bin".into());
    env::split_paths(&search).filter(|folder| folder.is_absolute()).map(|folder| folder.join(name)).find(
        |path| path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0),
    )
}

/// Gives the child's id, and our ends of its standard streams.
pub fn start(spec: &Spec) -> io::Result<(libc::pid_t, [Option<File>; 3])> {
    let name =
        spec.argv.first().ok_or_else(|| io::Error::new(ErrorKind::InvalidInput, "no program was named"))?;
    let variables = environment(spec);
    let program = if name.contains('/') {
        name.into()
    } else {
        find_program(name, variables.get(OsStr::new("PATH")).map(OsString::as_os_str))
            .ok_or_else(|| io::Error::new(ErrorKind::NotFound, format!("{name} was not found in PATH")))?
    };
    let (ours, theirs) = if spec.terminal { Default::default() } else { streams(spec)? };
    let started = match &spec.sandbox {
        Some(sandbox) => start_confined(spec, sandbox, &program, &variables, theirs),
        None => posix_spawn(spec, &program, &variables, &theirs),
    };
    let id = started.map_err(|error| {
        let reason = if !spec.cwd.as_os_str().is_empty() && !spec.cwd.is_dir() {
            format!("the folder {} does not exist", spec.cwd.display())
        } else if error.kind() == ErrorKind::ArgumentListTooLong {
            "the command is too long for the system (128 KiB on Linux); put it in a file and run that".into()
        } else if error.kind() == ErrorKind::Unsupported {
            error.to_string()
        } else {
            format!("{name}: {error}")
        };
        io::Error::new(error.kind(), reason)
    })?;
    Ok((id, ours))
}

fn environment(spec: &Spec) -> Variables {
    let mut variables = if spec.clear_env { BTreeMap::new() } else { env::vars_os().collect() };
    for (name, value) in &spec.env {
        match value {
            Some(value) => variables.insert(name.into(), value.into()),
            None => variables.remove(OsStr::new(name)),
        };
    }
    variables
}

/// Our ends, and the child's descriptors 0, 1 and 2.
fn streams(spec: &Spec) -> io::Result<([Option<File>; 3], Vec<File>)> {
    let pipe = || io::pipe().map(|(read, write)| (OwnedFd::from(read).into(), OwnedFd::from(write).into()));
    let null = || File::options().read(true).write(true).open("/dev/null");
    let (their_stdin, stdin) =
        if spec.stdin { pipe().map(|(read, write)| (read, Some(write)))? } else { (null()?, None) };
    let (stdout, their_stdout): (File, File) = pipe()?;
    let (stderr, their_stderr) = match spec.stderr {
        Stderr::Merge => (None, their_stdout.try_clone()?),
        Stderr::Pipe => pipe().map(|(read, write)| (Some(read), write))?,
        Stderr::Null => (None, null()?),
    };
    Ok(([stdin, Some(stdout), stderr], vec![their_stdin, their_stdout, their_stderr]))
}

#[cfg(target_os = "linux")]
fn start_confined(
    spec: &Spec,
    sandbox: &Sandbox,
    program: &Path,
    variables: &Variables,
    streams: Vec<File>,
) -> io::Result<libc::pid_t> {
    use std::os::unix::process::CommandExt;

    let mut command = std::process::Command::new(program);
    command.arg0(&spec.argv[0]).args(&spec.argv[1..]).env_clear().envs(variables);
    if !spec.cwd.as_os_str().is_empty() {
        command.current_dir(&spec.cwd);
    }
    // With our terminal it could type commands for the user's shell.
    let [stdin, stdout, stderr] = <[File; 3]>::try_from(streams).map_err(|_| {
        io::Error::new(ErrorKind::Unsupported, "a child in the sandbox can't have the terminal")
    })?;
    command.stdin(stdin).stdout(stdout).stderr(stderr);
    // SAFETY: these calls are safe after a fork, and all zeroes is an empty set of signals.
    unsafe {
        command.pre_exec(|| {
            for signal in 1..=libc::SIGSYS {
                libc::signal(signal, libc::SIG_DFL);
            }
            libc::sigprocmask(libc::SIG_SETMASK, &mem::zeroed(), ptr::null_mut());
            if libc::setsid() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
        })
    };
    sandbox::confine(&mut command, sandbox)?;
    Ok(command.spawn()?.id().cast_signed())
}

#[cfg(not(target_os = "linux"))]
fn start_confined(
    spec: &Spec,
    sandbox: &Sandbox,
    program: &Path,
    variables: &Variables,
    streams: Vec<File>,
) -> io::Result<libc::pid_t> {
    let mut argv = sandbox::launcher(sandbox);
    let launcher = PathBuf::from(&argv[0]);
    argv.push(program.display().to_string());
    argv.extend_from_slice(&spec.argv[1..]);
    posix_spawn(&Spec { argv, ..spec.clone() }, &launcher, variables, &streams)
}

fn posix_spawn(
    spec: &Spec,
    program: &Path,
    variables: &Variables,
    streams: &[File],
) -> io::Result<libc::pid_t> {
    let arguments = spec.argv.iter().map(|argument| c_string(argument.as_bytes()));
    let variables =
        variables.iter().map(|(name, value)| c_string(&[name.as_bytes(), b"=", value.as_bytes()].concat()));
    let (arguments, variables): (Vec<_>, Vec<_>) =
        (arguments.collect::<Result<_, _>>()?, variables.collect::<Result<_, _>>()?);
    let check = |code| if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) };
    let pointers = |strings: &[CString]| -> Vec<*mut c_char> {
        strings.iter().map(|string| string.as_ptr().cast_mut()).chain([ptr::null_mut()]).collect()
    };
    let (program, cwd) =
        (c_string(program.as_os_str().as_bytes())?, c_string(spec.cwd.as_os_str().as_bytes())?);
    let (argv, envp) = (pointers(&arguments), pointers(&variables));
    let session = if spec.terminal { 0 } else { NEW_SESSION };
    let flags = (session | libc::POSIX_SPAWN_SETSIGDEF | libc::POSIX_SPAWN_SETSIGMASK) as c_short;
    // SAFETY: each structure is initialised before use, stays in place and is destroyed once. The strings end
    // in NUL, the lists in a null pointer, and all of them outlive the call.
    unsafe {
        let (mut actions, mut attributes, mut signals, mut id) =
            (mem::zeroed(), mem::zeroed(), mem::zeroed(), 0);
        check(libc::posix_spawn_file_actions_init(&mut actions))?;
        let result = check(libc::posix_spawnattr_init(&mut attributes)).and_then(|()| {
            for (number, stream) in (0..).zip(streams) {
                check(libc::posix_spawn_file_actions_adddup2(&mut actions, stream.as_raw_fd(), number))?;
            }
            if !cwd.is_empty() {
                check(posix_spawn_file_actions_addchdir_np(&mut actions, cwd.as_ptr()))?;
            }
            // Signals that we block or ignore would stay so in the child.
            libc::sigemptyset(&mut signals);
            check(libc::posix_spawnattr_setsigmask(&mut attributes, &signals))?;
            libc::sigfillset(&mut signals);
            check(libc::posix_spawnattr_setsigdefault(&mut attributes, &signals))?;
            check(libc::posix_spawnattr_setflags(&mut attributes, flags))?;
            check(libc::posix_spawn(
                &mut id,
                program.as_ptr(),
                &actions,
                &attributes,
                argv.as_ptr(),
                envp.as_ptr(),
            ))
        });
        libc::posix_spawnattr_destroy(&mut attributes);
        libc::posix_spawn_file_actions_destroy(&mut actions);
        result.map(|()| id)
    }
}

fn c_string(bytes: &[u8]) -> io::Result<CString> {
    CString::new(bytes).map_err(|_| {
        io::Error::new(ErrorKind::InvalidInput, "a command or variable cannot hold a NUL character")
    })
}
