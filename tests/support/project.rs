//! A scratch home and workspace, and the environment in which the binary sees nothing else.

use super::{Launch, Output, Server, call, wait_until, work};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;

/// The variable names another build to test, such as an installed one.
pub fn binary() -> &'static str {
    static OTHER: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("MOONLET_TEST_BINARY").ok());
    OTHER.as_deref().unwrap_or(env!("CARGO_BIN_EXE_moonlet"))
}

/// Paths given to its methods are relative to the workspace, unless they are absolute.
pub struct Project {
    /// The workspace.
    pub dir: PathBuf,
    pub home: PathBuf,
    /// `$XDG_CONFIG_HOME/moonlet`
    pub config_dir: PathBuf,
    /// `$XDG_STATE_HOME/moonlet`
    pub state_dir: PathBuf,
    /// Holds all of the above, and is removed with the project.
    pub root: PathBuf,
    _scratch: TempDir,
}

impl Project {
    pub fn new() -> Self {
        Self::inside(&std::env::temp_dir())
    }

    /// For tests in which it matters that the project is not in the system's temporary folder.
    pub fn inside(parent: &Path) -> Self {
        let scratch = tempfile::Builder::new().prefix("moonlet-").tempdir_in(parent).unwrap();
        let root = scratch.path().canonicalize().unwrap();
        for folder in ["work", "home", "tmp"] {
            fs::create_dir(root.join(folder)).unwrap();
        }
        let home = root.join("home");
        let (config_dir, state_dir) = (home.join(".config/moonlet"), home.join(".local/state/moonlet"));
        Self { dir: root.join("work"), home, config_dir, state_dir, root, _scratch: scratch }
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.dir.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn write_executable(&self, path: impl AsRef<Path>, content: &str) -> &Self {
        use std::os::unix::fs::PermissionsExt;
        self.write(&path, content);
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub fn link(&self, target: impl AsRef<Path>, name: impl AsRef<Path>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, path).unwrap();
    }

    /// A PATH on which `program` is this shell script.
    pub fn stand_in(&self, program: &str, script: &str) -> String {
        let folder = self.root.join("bin");
        self.write_executable(folder.join(program), &format!("#!/bin/sh\n{script}\n"));
        format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&self.bytes(path)).into_owned()
    }

    #[track_caller]
    pub fn bytes(&self, path: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(path);
        let content = fs::read(&path);
        assert!(content.is_ok(), "cannot read {}: {content:?}", path.display());
        content.unwrap()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).exists()
    }

    /// Waits for a command's `echo $$ > path`, and returns the process id.
    #[track_caller]
    pub fn wait_for_pid(&self, path: &str) -> u32 {
        wait_until(&format!("{path} holds a process id"), || {
            self.exists(path) && self.read(path).ends_with('\n')
        });
        self.read(path).trim().parse().unwrap()
    }

    /// Every file under a folder, sorted.
    pub fn files(&self, folder: impl AsRef<Path>) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for entry in fs::read_dir(self.path(folder)).into_iter().flatten().flatten() {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => files.extend(self.files(entry.path())),
                _ => files.push(entry.path()),
            }
        }
        files.sort();
        files
    }

    /// `name` is a path under the user's `lua/`, such as `tools/count.lua`.
    pub fn user_script(&self, name: &str, source: &str) -> &Self {
        self.write(self.config_dir.join("lua").join(name), source)
    }

    pub fn project_script(&self, name: &str, source: &str) -> &Self {
        self.write(Path::new(".moonlet/lua").join(name), source)
    }

    /// Takes text or a `json!` value.
    pub fn user_config(&self, config: impl ToString) -> &Self {
        self.write(self.config_dir.join("config.json"), config.to_string())
    }

    pub fn project_config(&self, config: impl ToString) -> &Self {
        self.write(".moonlet/config.json", config.to_string())
    }

    /// Makes the workspace a repository, and commits what is in it.
    pub fn git_init(&self) -> &Self {
        self.shell("git init -q -b main && git add -A && git commit -q --allow-empty -m start")
            .run()
            .exits(0);
        self
    }

    /// Runs git, which must succeed, and returns its output.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.program("git").args(args).run().exits(0).stdout
    }

    /// The binary with these arguments, ready to be given a server, input or variables, and then run.
    pub fn moonlet(&self, args: &[&str]) -> Launch {
        self.program(binary()).args(args)
    }

    #[track_caller]
    pub fn run(&self, server: &Server, args: &[&str]) -> Output {
        self.moonlet(args).server(server).run()
    }

    /// Runs the binary with no model to be had.
    #[track_caller]
    pub fn command(&self, args: &[&str]) -> Output {
        self.moonlet(args).run()
    }

    /// Has a model make one call under `--yolo`, and returns the result that it got.
    #[track_caller]
    pub fn tool(&self, name: &str, args: Value) -> String {
        self.tools([(name, args)]).remove(0)
    }

    /// The same for several calls, each in a turn of its own in one run: a read and then an edit, say.
    #[track_caller]
    pub fn tools<'a>(&self, calls: impl IntoIterator<Item = (&'a str, Value)>) -> Vec<String> {
        let (server, _) = work(self, &["Go."], calls.into_iter().map(|(name, args)| call(name, args)));
        server.requests()[1..].iter().map(|request| request.last_result()).collect()
    }

    /// A bash script, in which `moonlet` is the binary under test.
    pub fn shell(&self, script: &str) -> Launch {
        let folder = Path::new(binary()).parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap_or_default());
        let mut launch = self.program("bash").args(&["-c", script]).env("PATH", path);
        launch.takes_options = false;
        launch
    }

    /// Runs such a script, which must succeed, and returns its output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.shell(script).run().exits(0).stdout
    }

    /// Any program, in the workspace and the scratch environment.
    pub fn program(&self, program: impl AsRef<Path>) -> Launch {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.dir).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", &self.home).env("TMPDIR", self.root.join("tmp"));
        for (name, folder) in
            [("CONFIG", ".config"), ("STATE", ".local/state"), ("DATA", ".local/share"), ("CACHE", ".cache")]
        {
            command.env(format!("XDG_{name}_HOME"), self.home.join(folder));
        }
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("LANG", "C.UTF-8");
        // Without this, a run with no model would look for one on the usual local ports.
        command.env("MOONLET_LOCAL_SERVERS", "");
        Launch::new(command)
    }

    /// The session files, oldest first.
    pub fn sessions(&self) -> Vec<PathBuf> {
        let mut files = self.files(self.state_dir.join("sessions"));
        files.retain(|file| file.extension().is_some_and(|extension| extension == "jsonl"));
        // Two can be written within one tick of the file clock.
        files.sort_by_key(|file| {
            file.metadata().ok().map(|about| (about.modified().ok(), about.created().ok()))
        });
        files
    }

    /// The file of the latest session.
    #[track_caller]
    pub fn session(&self) -> PathBuf {
        self.sessions().pop().expect("no session was stored")
    }

    /// The lines of the latest session, each of which must be JSON.
    #[track_caller]
    pub fn entries(&self) -> Vec<Value> {
        super::process::json_lines(&self.read(self.session()))
    }

    #[track_caller]
    pub fn entries_of(&self, kind: &str) -> Vec<Value> {
        self.entries().into_iter().filter(|entry| entry["type"] == kind).collect()
    }
}
