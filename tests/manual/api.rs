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
    for (class, names) in real() {
        let what = format!("{class} in docs/lua.md");
        if class == "moonlet" {
            assert_same(&what, &names, &captures(r"[`\s]moonlet\.(\w+)", &manual));
        } else if class == "moonlet.Agent" {
            assert_same(&what, &names, &first_column(between(&manual, "| Method |", "\n\n")));
        } else {
            let heading = format!("\n| `{}` has |", class.to_lowercase());
            let mut listed = first_column(between(&manual, &heading, "\n\n"));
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

#[test]
fn the_manual_has_exactly_the_standard_library() {
    let manual = repository_file("docs/std.md");
    let project = Project::new();
    let files = project.files(format!("{ROOT}/lua/std"));
    let modules = Names::from_iter(files.iter().map(|file| file.file_stem().unwrap().display().to_string()));
    assert_same("docs/std.md", &modules, &captures(r"(?m)^## std\.(\w+)$", &manual));

    let members = r#"moonlet.command { name = "members", run = function(name)
      local module, names = require("std." .. name), {}
      for member in pairs(type(module) == "table" and module or {}) do table.insert(names, member) end
      return table.concat(names, " ")
    end }"#;
    project.user_script("members.lua", members);
    for module in modules {
        let real = captures(r"(\w+)", &project.command(&["/members", &module]).exits(0).stdout);
        let section = between(&manual, &format!("## std.{module}\n"), "\n## ");
        assert_same(&format!("std.{module} in docs/std.md"), &real, &first_column(section));
    }
}

#[test]
fn the_manual_has_exactly_the_stages_and_the_features_operations() {
    let stages = r#"moonlet.command { name = "stages", run = function()
      return moonlet.json.encode(load(moonlet.fs.read("bundled:lua/stages.lua"))())
    end }"#;
    let output = Project::new().user_script("stages.lua", stages).command(&["/stages"]).exits(0);
    let stages: Value = serde_json::from_str(&output.stdout).unwrap();
    let (layers, api) = (repository_file("docs/layers.md"), repository_file("docs/lua.md"));
    for (operation, stages) in stages.as_object().unwrap() {
        let stages = stages.as_object().unwrap();
        let listed = match operation.as_str() {
            "any" => between(&layers, "| Stage |", "\n\n").replace("` | ", "` "),
            dotted if dotted.contains('.') => {
                assert_has(&api, &format!("`{dotted}`"));
                continue;
            }
            _ => between(&layers, &format!("\n| `{operation}` |"), "\n").replace("outside `outermost`", ""),
        };
        assert_same(operation, &stages.keys().cloned().collect(), &captures(r"`(\w+)`", &listed));
        for stage in captures(r"`(\w+` -?\d\w*)", &listed) {
            let (name, number) = stage.split_once("` ").unwrap();
            assert_eq!(stages[name].as_f64(), number.parse().ok(), "{operation}: {name}");
        }
    }
}
