//! Imports in `kernel/` run one way, and the dangerous things each have one room.

use regex::Regex;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Each room, and the rooms that it may use. `embed/` and the files directly in `kernel/` are on top.
const ROOMS: [(&str, &[&str]); 7] = [
    ("build", &[]),
    ("os", &[]),
    ("agent", &[]),
    ("model", &["os", "agent"]),
    ("tools", &["os", "agent"]),
    ("term", &["os", "agent"]),
    ("native", &["os", "agent", "model", "tools", "term"]),
];

struct Source {
    /// From `kernel/`.
    path: PathBuf,
    /// Without comments, the content of literals, and unit tests.
    code: String,
}

impl Source {
    fn new(path: impl Into<PathBuf>, text: &str) -> Self {
        let not_code = r###"(?s)//[^\n]*|/\*.*?\*/|r##".*?"##|r#".*?"#|\bb?r"[^"]*"|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'"###;
        let code = Regex::new(not_code).unwrap().replace_all(text, " ");
        let unit_tests = Regex::new(r"(?s)#\[cfg\(test\)\]\s*mod \w+ \{.*?\n\}").unwrap();
        Self { path: path.into(), code: unit_tests.replace_all(&code, " ").into_owned() }
    }

    fn room(&self) -> Option<&str> {
        self.path.parent()?.iter().next()?.to_str()
    }

    /// The names that it reaches at the crate's root, by `crate::` or by enough `super::`.
    fn root_names(&self) -> BTreeSet<String> {
        let depth = self.path.iter().count() - usize::from(self.path.ends_with("mod.rs"));
        let root = Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth}}})")).unwrap();
        root.find_iter(&self.code).flat_map(|found| first_names(&self.code[found.end()..])).collect()
    }

    fn find(&self, pattern: &str) -> Option<String> {
        let found = Regex::new(pattern).unwrap().find(&self.code)?;
        Some(format!("kernel/{}: {}", self.path.display(), found.as_str()))
    }
}

/// `a` from `a::b`, and `a` and `d` from `{a::{b, c}, d}`.
fn first_names(path: &str) -> Vec<String> {
    let name = |text: &str| {
        text.trim_start().chars().take_while(|c| c.is_alphanumeric() || "_*".contains(*c)).collect()
    };
    let mut names: Vec<String> = vec![name(path)];
    let mut depth = 0;
    for (at, character) in path.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (depth, character) {
            (0, _) => break,
            (1, '{' | ',') => names.push(name(&path[at + 1..])),
            _ => {}
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

pub fn paths_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| [paths_under(&path), vec![path]].concat()).collect()
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn kernel() -> Vec<Source> {
    let root = repository().join("kernel");
    let is_source = |path: &PathBuf| {
        path.extension().is_some_and(|end| end == "rs") && !path.to_string_lossy().ends_with("tests.rs")
    };
    let read =
        |path: PathBuf| Source::new(path.strip_prefix(&root).unwrap(), &fs::read_to_string(&path).unwrap());
    let sources: Vec<Source> = paths_under(&root).into_iter().filter(is_source).map(read).collect();
    assert!(sources.len() > ROOMS.len(), "the kernel was not found");
    sources
}

#[track_caller]
pub fn assert_none(rule: &str, faults: impl IntoIterator<Item = String>) {
    let faults: Vec<String> = faults.into_iter().collect();
    assert!(faults.is_empty(), "{rule}:\n{}", faults.join("\n"));
}

#[test]
fn imports_run_one_way() {
    let mut faults = Vec::new();
    for source in kernel() {
        let Some(room) = source.room().filter(|room| *room != "embed") else { continue };
        let (_, below) =
            ROOMS.iter().find(|(name, _)| *name == room).unwrap_or_else(|| panic!("new room: {room}"));
        let wrong =
            source.root_names().into_iter().filter(|name| name != room && !below.contains(&name.as_str()));
        faults.extend(wrong.map(|name| format!("kernel/{} uses crate::{name}", source.path.display())));
    }
    assert_none("a room may use only the rooms below it", faults);
}

#[test]
fn the_agent_does_no_io() {
    let io = r"\b(fs|net|process|env|thread|ureq|libc|rustyline|mlua)::|\b(File|stdin|stdout|stderr)(::|\()";
    let faults = kernel()
        .into_iter()
        .filter(|source| source.room() == Some("agent"))
        .filter_map(|source| source.find(io));
    assert_none("agent/ only decides", faults);
}

#[test]
fn unsafe_code_is_only_in_os() {
    let outside = kernel().into_iter().filter(|source| source.room() != Some("os"));
    // The module's own declaration may carry the permission.
    let pattern = r"\bunsafe\b|#!\[(allow|expect)\([^)]*unsafe_code";
    assert_none("unsafe belongs in os/", outside.filter_map(|source| source.find(pattern)));
}

#[test]
fn no_room_uses_the_print_macros() {
    let rooms = kernel().into_iter().filter(|source| source.room().is_some_and(|room| room != "build"));
    assert_none(
        "these panic on a closed pipe",
        rooms.filter_map(|source| source.find(r"\b(e?print(ln)?|dbg)!")),
    );
}

#[test]
fn nothing_is_named_for_having_no_job() {
    let vague = ["util", "utils", "common", "helpers", "misc"];
    let paths = ["kernel", "lua"].into_iter().flat_map(|folder| paths_under(&repository().join(folder)));
    let faults =
        paths.filter(|path| vague.iter().any(|name| path.file_stem().is_some_and(|stem| stem == *name)));
    assert_none("name it for what it does", faults.map(|path| path.display().to_string()));
}

#[test]
fn every_way_to_import_is_seen() {
    let text = "use crate::{os::{a, b}, term};\nuse super::near;\nfn f() { super::super::model::g('\"', \"crate::x\") }\n\
        // crate::y\n#[cfg(test)]\nmod tests {\n    use crate::z;\n}\nuse crate::script::S;";
    let names = Source::new("tools/grep.rs", text).root_names();
    assert_eq!(Vec::from_iter(&names), ["model", "os", "script", "term"]);
}
