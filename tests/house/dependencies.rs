//! What is linked into the binary. Adding to these lists is a decision, not a side effect.

use std::collections::BTreeSet;

const CHOSEN: [&str; 5] = ["mlua", "regex", "rustyline", "serde_json", "ureq"];
const BROUGHT_BY_THOSE: [&str; 13] = [
    "aws-lc-rs",
    "base64",
    "encoding_rs",
    "flate2",
    "libc",
    "memchr",
    "nix",
    "percent-encoding",
    "rustls",
    "rustls-webpki",
    "serde_core",
    "unicode-segmentation",
    "unicode-width",
];

/// The keys of `[dependencies]`, in any of the ways that Cargo lets one write them.
fn run_time_dependencies(manifest: &str) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    let mut listing = false;
    for line in manifest.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        if let Some(header) = line.strip_prefix('[').and_then(|rest| rest.split(']').next()) {
            let mut rest = header.split('.').skip_while(|part| *part != "dependencies");
            let (section, name) = (rest.next(), rest.next());
            listing = section.is_some() && name.is_none();
            names.extend(name);
        } else if listing && line.contains('=') {
            names.extend(line.split(['=', '.', ' ']).next());
        }
    }
    names
}

/// A locked package's direct dependencies.
fn locked_dependencies(name: &str) -> impl Iterator<Item = &'static str> {
    let title = format!("name = \"{name}\"\n");
    let packages = include_str!("../../Cargo.lock").split("[[package]]\n");
    let lines = packages.filter(move |package| package.starts_with(&title)).flat_map(str::lines);
    lines.filter_map(|line| line.strip_prefix(" \"")?.split(['"', ' ']).next())
}

fn brought_by_the_chosen() -> BTreeSet<&'static str> {
    let (mut found, mut queue) = (BTreeSet::new(), CHOSEN.to_vec());
    while let Some(name) = queue.pop() {
        queue.extend(locked_dependencies(name).filter(|dependency| found.insert(*dependency)));
    }
    found
}

#[test]
fn only_the_listed_crates_are_linked() {
    let allowed = BTreeSet::from_iter(CHOSEN.into_iter().chain(BROUGHT_BY_THOSE));
    let actual = run_time_dependencies(include_str!("../../Cargo.toml"));
    assert!(actual.is_superset(&CHOSEN.into()), "{actual:?}");
    assert!(actual.is_subset(&allowed), "new at run time: {:?}", &actual - &allowed);
}

#[test]
fn the_crates_named_for_free_do_come_with_the_others() {
    let brought = brought_by_the_chosen();
    for name in BROUGHT_BY_THOSE {
        assert!(brought.contains(name), "{name} no longer comes with {CHOSEN:?}");
    }
}

#[test]
fn nothing_brings_an_async_runtime() {
    let brought = brought_by_the_chosen();
    for name in ["tokio", "async-std", "smol", "mio"] {
        assert!(!brought.contains(name), "{name} has crept in");
    }
}

#[test]
fn every_way_to_declare_a_dependency_is_seen() {
    let manifest = "[dependencies]\na = \"1\"\nb.version = \"1\"\n[dependencies.c]\nversion = \"1\"\n\
        [target.'cfg(unix)'.dependencies]\nd = \"1\"\n[dev-dependencies]\ne = \"1\"\n";
    assert_eq!(run_time_dependencies(manifest), ["a", "b", "c", "d"].into());
}
