//! A task file. Lines that begin `=== ` divide it into sections:
//! `prompt`, `needs PROGRAM`, `file PATH` and `solution PATH`; then either `check`, a shell script that the model
//! never sees, or `until`, a command that it is given, with the `test PATH` files that the command runs.

use std::fs;
use std::path::Path;
use std::process::Command;

pub struct Task {
    pub name: String,
    /// Each section's heading and text.
    sections: Vec<(String, String)>,
}

impl Task {
    pub fn all() -> Vec<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/eval/tasks");
        let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths.iter().map(|path| Self::read(path)).collect()
    }

    fn read(path: &Path) -> Self {
        let mut sections: Vec<(String, String)> = Vec::new();
        for line in fs::read_to_string(path).unwrap().split_inclusive('\n') {
            match line.strip_prefix("=== ") {
                Some(heading) => sections.push((heading.trim().to_owned(), String::new())),
                None => sections.last_mut().expect("a task begins with a heading").1.push_str(line),
            }
        }
        Self { name: path.file_stem().unwrap().to_string_lossy().into_owned(), sections }
    }

    /// The rest of the heading, and the text, of each section of this kind.
    pub fn sections<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.sections
            .iter()
            .filter_map(move |(heading, text)| Some((heading.strip_prefix(kind)?.trim(), text.as_str())))
    }

    pub fn prompt(&self) -> &str {
        self.sections("prompt").next().expect("a task has a prompt").1.trim()
    }

    pub fn missing_program(&self) -> Option<&str> {
        let is_installed = |program: &str| Command::new(program).arg("--version").output().is_ok();
        self.sections("needs").map(|(program, _)| program).find(|program| !is_installed(program))
    }

    pub fn until(&self) -> Option<&str> {
        self.sections("until").next().map(|(_, command)| command.trim())
    }

    /// The shell script that says whether the task is solved.
    pub fn check(&self) -> String {
        let hidden = self.sections("check").next().map(|(_, script)| format!("set -e\n{script}"));
        hidden.or(self.until().map(String::from)).expect("a task has a check or an until")
    }

    /// Writes the `file`, `test` or `solution` sections into a folder.
    pub fn write(&self, kind: &str, folder: &Path) {
        for (name, text) in self.sections(kind) {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }
}
