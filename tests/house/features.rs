//! The rules for `lua/`: one feature, one place, one name, and imports that run one way.

use crate::layers::{assert_none, paths_under, repository};
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

/// Rooms that declare nothing, and whose every module any feature may require.
const SHARED: [&str; 2] = ["std", "front"];
/// What is in `lua/` beside the features and the shared rooms. `project` is reached through its `api`.
const NO_FEATURES: [&str; 5] = ["index", "old_names", "stages", "types", "project"];

type Needs = BTreeMap<String, BTreeSet<String>>;

/// The Lua files below a folder, by the names that `require` takes.
fn modules(folder: &str) -> BTreeMap<String, String> {
    let root = repository().join(folder);
    let mut modules = BTreeMap::new();
    for path in paths_under(&root).iter().filter(|path| path.extension().is_some_and(|end| end == "lua")) {
        let name = path.strip_prefix(&root).unwrap().with_extension("").to_string_lossy().replace('/', ".");
        modules.insert(name, fs::read_to_string(path).unwrap());
    }
    assert!(!modules.is_empty(), "no modules in {folder}");
    modules
}

/// A name that is put together at run time counts by its beginning, such as `extending.`.
fn needs(folder: &str) -> Needs {
    let require = Regex::new(r#"\brequire\s*[(,]?\s*\(?["']([\w.]+)"#).unwrap();
    let required = |text: &str| require.captures_iter(text).map(|found| found[1].to_owned()).collect();
    modules(folder).into_iter().map(|(name, text)| (name, required(&text))).collect()
}

fn room(module: &str) -> &str {
    module.split('.').next().unwrap()
}

fn features() -> BTreeSet<String> {
    let index = fs::read_to_string(repository().join("lua/index.lua")).unwrap();
    let entry = Regex::new(r#"(?m)^  \{ "(\w+)"#).unwrap();
    entry.captures_iter(&index).map(|found| found[1].to_owned()).collect()
}

/// Taking away, again and again, what needs nothing that is left leaves only circles and their users.
fn circles(mut needs: Needs) -> Vec<String> {
    while let Some((name, _)) =
        needs.iter().find(|(_, needed)| !needed.iter().any(|one| needs.contains_key(one)))
    {
        needs.remove(&name.clone());
    }
    needs.into_keys().collect()
}

#[test]
fn a_feature_requires_only_itself_the_shared_rooms_or_an_api() {
    let mut faults = Vec::new();
    for (module, needed) in needs("lua") {
        let is_allowed = |other: &str| match room(&module) {
            own if own == room(other) => true,
            "std" => false,
            _ => SHARED.contains(&room(other)) || other == format!("{}.api", room(other)),
        };
        let wrong = needed.iter().filter(|other| !is_allowed(other));
        faults.extend(wrong.map(|other| format!("{module} requires {other}")));
    }
    assert_none("what another feature may use belongs in its api.lua", faults);
}

#[test]
fn neither_modules_nor_features_form_a_circle() {
    let mut rooms = Needs::new();
    for (module, needed) in needs("lua") {
        let others = needed.iter().map(|other| room(other)).filter(|other| *other != room(&module));
        rooms.entry(room(&module).to_owned()).or_default().extend(others.map(str::to_owned));
    }
    for needs in [needs("kernel"), needs("lua"), rooms] {
        assert!(needs.values().any(|needed| !needed.is_empty()), "no `require` was found");
        assert_none("these are in a circle of `require`, or use one", circles(needs));
    }
}

#[test]
fn a_circle_is_seen() {
    let needs = [("a", "b"), ("b", "a"), ("c", "d")].map(|(from, to)| (from.into(), [to.into()].into()));
    assert_eq!(circles(needs.into()), ["a", "b"]);
}

#[test]
fn the_index_lists_every_feature() {
    let modules = modules("lua");
    let rooms = modules.keys().map(|module| room(module));
    let rooms = rooms.filter(|room| !SHARED.contains(room) && !NO_FEATURES.contains(room));
    assert_eq!(BTreeSet::from_iter(rooms.map(str::to_owned)), features());
}

#[test]
fn a_feature_shares_its_name_with_its_tests_and_its_page() {
    let exists = |path: String| repository().join(path).exists();
    let has_tests =
        |name: &str| exists(format!("tests/features/{name}.rs")) || exists(format!("tests/features/{name}"));
    let has_page = |name: &str| exists(format!("docs/{}.md", name.replace('_', "-")));
    let faults = features().into_iter().filter(|name| !(has_tests(name) && has_page(name)));
    assert_none("these lack tests/features/NAME or docs/NAME.md", faults);
}

#[test]
fn a_layers_order_has_a_name() {
    let bare_number = Regex::new(r"\{ order = -?(\d|math\.)[^,}]*\}").unwrap();
    let scripts = ["lua", "kernel", "examples"].into_iter().flat_map(modules);
    let faults = scripts.filter(|(_, text)| bare_number.is_match(text)).map(|(name, _)| name);
    assert_none("give the order a stage in lua/stages.lua", faults);
}

#[test]
fn examples_require_only_the_standard_library() {
    let needed = needs("examples").into_values().flatten();
    assert_none("an example may use only what is kept", needed.filter(|module| room(module) != "std"));
}
