//! The walk against `git ls-files`.

use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::tools::tests::{Scratch, seeded};

fn git(folder: &Path, args: &[&str]) -> String {
    let mut command = Command::new("git");
    command.current_dir(folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_LITERAL_PATHSPECS", "1");
    let output = command
        .args(["-c", "user.name=t", "-c", "user.email=t@example.invalid"])
        .args(args)
        .output()
        .unwrap();
    assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// With an excludes file of its own, in place of that of whoever runs the tests.
fn init(folder: &Path, options: &[&str]) {
    git(folder, &[&["init", "-q", "--template="], options].concat());
    git(folder, &["config", "core.excludesFile", folder.join(".git/user-ignore").to_str().unwrap()]);
    git(folder, &["config", "core.ignoreCase", "false"]);
}

/// A repository inside is one entry to git, and is listed by asking git there.
fn seen_by_git(folder: &Path) -> Vec<String> {
    let listed = git(folder, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    let expand = |name: &str| match folder.join(name).join(".git").exists() {
        true => seen_by_git(&folder.join(name))
            .iter()
            .map(|inner| format!("{}/{inner}", name.trim_end_matches('/')))
            .collect(),
        false => vec![name.to_owned()],
    };
    let mut names: Vec<String> = listed.split_terminator('\0').flat_map(expand).collect();
    names.sort();
    names
}

fn walk(root: &Path, options: Options) -> Listing {
    files(root, &options, &Cancel::default())
}

fn seen_by_us(root: &Path) -> Vec<String> {
    walk(root, Options { limit: usize::MAX, ..Options::default() }).files
}

fn path() -> impl Strategy<Value = String> {
    let folders = prop::collection::vec(select(&["a/", "b/", "a.b/", "é/"][..]), 0..4);
    (folders, select(&["x", "y.o", "z.c", ".h", "é.o", "s ", "#n", "!m", "[q]", "ab"][..]))
        .prop_map(|(folders, name)| folders.concat() + name)
}

fn ignore_file() -> impl Strategy<Value = String> {
    let names = &[
        "a",
        "b",
        "x",
        "*",
        "**",
        "*.o",
        "?",
        "??",
        "a*",
        "é",
        "[a-x]",
        "[!a]",
        "*.[co]",
        "s\\ ",
        "s ",
        "x ",
        "#n",
        "\\#n",
        "\\!m",
        "\\[q]",
        "[q",
        ".*",
        "{a,b}",
        "[[:alpha:]]b",
        "x\\",
    ];
    let line = (
        select(&["", "", "", "!", "/", "!/"][..]),
        prop::collection::vec(select(&names[..]), 1..3),
        select(&["\n", "\n", "/\n", "\r\n"][..]),
    );
    let lines = prop::collection::vec(
        line.prop_map(|(start, names, end)| [start, &names.join("/"), end].concat()),
        0..5,
    );
    (select(&["", "\u{feff}"][..]), lines).prop_map(|(mark, lines)| mark.to_owned() + &lines.concat())
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn generated_trees_look_as_they_do_to_git(
        paths in prop::collection::vec(path(), 4..40),
        rules in prop::collection::vec(ignore_file(), 6),
        tracked in 1..4usize,
        index in select(&["--index-version=2", "--index-version=4", "--split-index"][..]),
    ) {
        let scratch = Scratch::new();
        let root = &scratch.context.workspace;
        init(root, &[]);
        paths.iter().for_each(|path| scratch.write(path, ""));
        let places = [".gitignore", "a/.gitignore", "a/b/.gitignore", "é/.gitignore", ".git/info/exclude", ".git/user-ignore"];
        places.iter().zip(&rules).for_each(|(place, rules)| scratch.write(place, rules));
        git(root, &["add", "-f", "-N", "--", &paths[0]]);
        git(root, &[vec!["add", "-f", "--"], paths[1..=tracked].iter().map(String::as_str).collect()].concat());
        git(root, &["update-index", index]);
        prop_assert_eq!(seen_by_us(root), seen_by_git(root));
        // From inside a folder it is the same, unless that folder is ignored: then there is more to see.
        let (ours, gits) = (seen_by_us(&root.join("a")), seen_by_git(&root.join("a")));
        scratch.write("a/.gitignore", "!*");
        scratch.write("a/probe", "");
        let is_ignored = !seen_by_git(root).contains(&"a/probe".into());
        prop_assert!(ours == gits || (is_ignored && gits.iter().all(|path| ours.contains(path))), "{:?} {:?}", ours, gits);
    }
}

#[test]
fn worktrees_and_inner_repositories_go_by_their_own_rules() {
    let scratch = Scratch::new();
    let root = &scratch.context.workspace;
    for path in ["a.log", "a.tmp", "kept/b.log", "inner/c.log", "inner/c.o", "inner/c.tmp", "module/d.log"] {
        scratch.write(path, "");
    }
    scratch.write(".gitignore", "*.log\nmodule\n");
    scratch.write("inner/.gitignore", "*.o\n");
    init(root, &["--object-format=sha256"]);
    for inner in ["inner", "module"] {
        init(&root.join(inner), &["--object-format=sha256"]);
        git(&root.join(inner), &["commit", "-q", "--allow-empty", "-m", "start"]);
    }
    scratch.write(".git/info/exclude", "*.tmp\n");
    git(root, &["add", "-f", ".gitignore", "kept/b.log", "module"]);
    git(root, &["commit", "-q", "-m", "start"]);
    git(root, &["worktree", "add", "-q", "tree"]);
    ["tree/e.tmp", "tree/e.txt", "tree/kept/f.log"].iter().for_each(|path| scratch.write(path, ""));
    fs::remove_dir(root.join("tree/module")).unwrap();
    git(&root.join("tree"), &["rm", "-q", "--cached", "module"]);
    assert_eq!(seen_by_us(&root.join("tree")), [".gitignore", "e.txt", "kept/b.log"]);
    assert_eq!(seen_by_us(root), seen_by_git(root));
    assert!(seen_by_us(root).contains(&"inner/c.log".into()));
}

#[test]
fn a_project_in_an_ignored_folder_keeps_its_own_rules() {
    let scratch = Scratch::new();
    init(&scratch.context.workspace, &[]);
    for (path, content) in
        [(".gitignore", "*"), ("project/.gitignore", "*.o"), ("project/a.c", ""), ("project/a.o", "")]
    {
        scratch.write(path, content);
    }
    assert_eq!(seen_by_us(&scratch.context.workspace.join("project")), [".gitignore", "a.c"]);
}

#[test]
fn a_limit_gives_the_first_files_in_order_every_time() {
    let scratch = Scratch::new();
    let root = &scratch.context.workspace;
    (0..300).for_each(|number| scratch.write(&format!("{}/{}/{number}", number % 7, number % 5), ""));
    let all = seen_by_us(root);
    assert!(all.is_sorted() && all.len() == 300);
    for limit in (0..=300).step_by(20) {
        let listing = walk(root, Options { limit, ..Options::default() });
        assert_eq!((&listing.files[..], listing.truncated), (&all[..limit], limit < 300));
    }
}

#[test]
fn options_narrow_and_widen_the_walk() {
    let scratch = Scratch::new();
    ["a.rs", "b.md", "src/c.rs", "src/deep/d.rs", "out/e.rs"].iter().for_each(|path| scratch.write(path, ""));
    scratch.write(".gitignore", "out\n.*\n");
    let list = |glob: &str, depth, ignored| {
        let options = Options { glob: Some(glob.into()), depth, ignored, limit: 9, ..Options::default() };
        walk(&scratch.context.workspace, options).files.join(" ")
    };
    assert_eq!(list("*.rs", None, false), "a.rs src/c.rs src/deep/d.rs");
    assert_eq!(list("*.rs", Some(2), true), "a.rs out/e.rs src/c.rs");
    assert_eq!(list("src/*", None, false), "src/c.rs");
    assert_eq!(list("./*.{rs,md}", None, false), "a.rs b.md");
    assert_eq!(list("!*.rs", None, false), "b.md");
}
