//! The manual, the type stub and the running program must name the same things.

use crate::support::*;
use std::collections::BTreeSet;

type Names = BTreeSet<String>;

const DESCRIBE: &str = r#"moonlet.command { name = "describe", run = function(_, agent)
  local function names(object)
    local list = moonlet.json.array()
    for name in pairs(object) do
      list[#list + 1] = type(name) == "string" and name:match("^%a.*") or nil
    end
    return list
  end
  local all = { moonlet = names(moonlet), ["moonlet.Agent"] = names(getmetatable(agent)) }
  for name, value in pairs(moonlet) do
    if type(value) == "table" and name ~= "settings" and name ~= "store" and name ~= "arguments" then
      all["moonlet." .. (name == "paths" and "Paths" or name)] = names(value)
    end
  end
  return moonlet.json.encode(all)
end }"#;

/// The names in each table of the running program, by the table's class in the stub.
fn real() -> Vec<(String, Names)> {
    let project = Project::new();
    project.git_init().user_script("describe.lua", DESCRIBE);
    let tables: Value = serde_json::from_str(&project.command(&["/describe"]).exits(0).stdout).unwrap();
    let mut tables = tables.as_object().unwrap().clone();
    // The runtime keeps the constructor beside the methods; scripts know it as `moonlet.agent`.
    tables["moonlet.Agent"].as_array_mut().unwrap().retain(|name| name != "new");
    tables.into_iter().map(|(class, names)| (class, serde_json::from_value(names).unwrap())).collect()
}

fn captures(pattern: &str, text: &str) -> Names {
    regex::Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_string()).collect()
}

/// The text from `start` up to the next `end`.
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = text.split_once(start).unwrap_or_else(|| panic!("{start:?} is missing"));
    rest.split(end).next().unwrap()
}

/// The names that begin a piece of code in the first column of a table.
fn first_column(table: &str) -> Names {
    captures(r"(?m)^\| (`.*?) \|", table).iter().flat_map(|cell| captures(r"(?:^|, )`(\w+)", cell)).collect()
}

#[track_caller]
fn assert_same(what: &str, real: &Names, written: &Names) {
    let (missing, stale): (Vec<_>, Vec<_>) =
        (real.difference(written).collect(), written.difference(real).collect());
    assert!(missing.is_empty() && stale.is_empty(), "{what} lacks {missing:?}, and wrongly has {stale:?}");
}

#[test]
fn the_stub_has_exactly_what_exists() {
    let stub = repository_file("lua/types.lua");
    for (class, mut names) in real() {
        let fields = between(&stub, &format!("---@class {class}\n"), "\n\n");
        let pattern = if class == "moonlet.Agent" { r"@field (\w+) fun\(" } else { r"@field (\w+)" };
        let optional = captures(r"@field (\w+)\? ", fields);
        names.extend(optional.into_iter().filter(|_| class != "moonlet.Agent"));
        assert_same(&format!("{class} in types.lua"), &names, &captures(pattern, fields));
    }
}

#[test]
fn the_manual_has_exactly_what_exists() {
    let manual = repository_file("docs/lua.md");
    let aside = regex::Regex::new(r" \([^)]*\)").unwrap();
    for (class, names) in real() {
        let what = format!("{class} in docs/lua.md");
        if class == "moonlet" {
            assert_same(&what, &names, &captures(r"[`\s]moonlet\.(\w+)", &manual));
        } else if class == "moonlet.Agent" {
            assert_same(&what, &names, &first_column(between(&manual, "| Method |", "\n\n")));
        } else {
            let row = between(&manual, &format!("\n| `{}` |", class.to_lowercase()), "\n");
            let without_asides = aside.replace_all(row, "");
            let mut listed = captures(r"`(\w+)[`({]", &without_asides);
            // These are absent where there is no terminal.
            listed.retain(|name| names.contains(name) || !name.starts_with("std"));
            assert_same(&what, &names, &listed);
        }
    }
}

#[test]
fn the_manual_has_exactly_the_operations() {
    let sources = Project::new().files(format!("{ROOT}/kernel/runtime"));
    let runtime: String = sources.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let defined = captures(r#"operations\.define\(\s*"(\w+)""#, &runtime);
    let listed = first_column(between(&repository_file("docs/lua.md"), "| Operation |", "\n\n"));
    assert!(defined.contains("permit"));
    assert_same("the operations in docs/lua.md", &defined, &listed);
}
