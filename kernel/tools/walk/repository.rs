//! What a repository says about its files, read directly: running git would run what its settings name.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use super::{as_path, index};
use crate::os::paths;

pub const MAX_FILE: u64 = 1 << 20;
/// How many settings files are read for one repository. They can include each other in a circle.
const MAX_SETTINGS_FILES: usize = 32;

pub struct Repository {
    top_length: usize,
    git_folder: PathBuf,
    pub objects: PathBuf,
    pub hash_length: usize,
    /// The user's, then the repository's own.
    pub exclude_files: Vec<PathBuf>,
    /// Those outside the working tree.
    pub attribute_files: Vec<PathBuf>,
    /// Its settings may have git change line ends, whatever the attributes say.
    pub may_change_line_ends: bool,
    /// Sorted. Read only once a rule has ignored something.
    tracked: OnceLock<Vec<Box<[u8]>>>,
}

impl Repository {
    pub fn open(top_path: &[u8]) -> Option<Self> {
        let top = as_path(top_path);
        let pointer = |file: PathBuf| Some(String::from_utf8(read_small(&file)?).ok()?.trim_end().to_owned());
        // In a worktree or a submodule, `.git` is a file that says where the folder is.
        let git_folder = match pointer(top.join(".git")) {
            Some(text) => top.join(text.strip_prefix("gitdir: ")?),
            None => top.join(".git"),
        };
        let common = git_folder.join(pointer(git_folder.join("commondir")).unwrap_or_default());
        let settings = Settings::of(&common);
        let files = |setting: Option<String>, users: &str, own: &str| {
            let users = setting.map(|path| paths::resolve(top, &path)).or_else(|| in_user_folder(users));
            Vec::from_iter(users.into_iter().chain([common.join(own)]))
        };
        let mut attribute_files = files(settings.attributes_file, "attributes", "info/attributes");
        attribute_files.push("/etc/gitattributes".into());
        Some(Self {
            top_length: top_path.len(),
            git_folder,
            objects: common.join("objects"),
            hash_length: if settings.is_sha256 { 32 } else { 20 },
            exclude_files: files(settings.excludes_file, "ignore", "info/exclude"),
            attribute_files,
            may_change_line_ends: settings.may_change_line_ends,
            tracked: OnceLock::new(),
        })
    }

    pub fn each_tracked(&self, visit: &mut dyn FnMut(index::Entry)) {
        index::each(&self.git_folder, self.hash_length, visit);
    }

    /// Whether the index has this file, or anything in this folder.
    pub fn tracks(&self, path: &[u8]) -> bool {
        let tracked = self.tracked.get_or_init(|| index::names(&self.git_folder, self.hash_length));
        let from = |name: &[u8]| tracked.get(tracked.partition_point(|known| **known < *name));
        let has = |name: &[u8]| from(name).is_some_and(|known| **known == *name);
        let path = &path[self.top_length..];
        match path.strip_suffix(b"/") {
            // A submodule is listed under its bare name.
            Some(name) => from(path).is_some_and(|known| known.starts_with(path)) || has(name),
            None => has(path),
        }
    }
}

/// Only a regular file: a pipe under that name would block the walk.
pub fn read_small(path: &Path) -> Option<Vec<u8>> {
    let about = path.metadata().ok()?;
    if about.is_file() && about.len() <= MAX_FILE { fs::read(path).ok() } else { None }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn in_user_folder(name: &str) -> Option<PathBuf> {
    let config = variable("XDG_CONFIG_HOME").or_else(|| Some(paths::home()?.join(".config")))?;
    Some(config.join("git").join(name))
}

#[derive(Default)]
struct Settings {
    excludes_file: Option<String>,
    attributes_file: Option<String>,
    may_change_line_ends: bool,
    is_sha256: bool,
    files_read: usize,
}

impl Settings {
    /// The system's, the user's and the repository's, each over the one before.
    fn of(git_folder: &Path) -> Self {
        let mut settings = Self::default();
        if variable("GIT_CONFIG_NOSYSTEM").is_none() {
            settings.read(&variable("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig".into()));
        }
        let user_files = match variable("GIT_CONFIG_GLOBAL") {
            Some(file) => [Some(file), None],
            None => [in_user_folder("config"), paths::home().map(|home| home.join(".gitconfig"))],
        };
        for file in user_files.iter().flatten() {
            settings.read(file);
        }
        settings.read(&git_folder.join("config"));
        settings
    }

    fn read(&mut self, file: &Path) {
        self.files_read += 1;
        let Some(bytes) = read_small(file) else { return };
        let mut section = String::new();
        for mut line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines().map(str::trim)
        {
            if let Some((name, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
                section = name.trim().to_ascii_lowercase();
                line = rest;
            }
            // What a conditional include sets is not known here.
            self.may_change_line_ends |= section.starts_with("includeif");
            let Some((key, value)) = line.split_once('=') else { continue };
            match (&*section, &*key.trim().to_ascii_lowercase()) {
                ("core", "excludesfile") => self.excludes_file = Some(unquote(value)),
                ("core", "attributesfile") => self.attributes_file = Some(unquote(value)),
                ("core", "autocrlf") => self.may_change_line_ends |= unquote(value) != "false",
                ("extensions", "objectformat") => self.is_sha256 = unquote(value) == "sha256",
                ("include", "path") if self.files_read < MAX_SETTINGS_FILES => {
                    self.read(&paths::resolve(file.parent().unwrap_or(file), &unquote(value)))
                }
                _ => {}
            }
        }
    }
}

fn unquote(value: &str) -> String {
    let mut text = String::new();
    let mut is_quoted = false;
    let mut letters = value.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            '\\' => text.extend(letters.next()),
            _ => text.push(letter),
        }
    }
    text.trim().into()
}
