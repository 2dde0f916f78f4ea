//! The paths that the bundled files had.

use crate::support::*;

/// Every file that the release carried below a folder, by its path there.
fn released(folder: &str) -> Vec<String> {
    let list = repository_file("tests/fixtures/5ec593e/bundled.txt");
    let paths = Vec::from_iter(list.lines().filter_map(|path| path.strip_prefix(folder)).map(str::to_owned));
    assert!(!paths.is_empty());
    paths
}

fn released_scripts() -> Vec<String> {
    released("lua/").into_iter().filter(|path| !path.starts_with("lib/")).collect()
}

/// Writes the scripts to a file, so that it works with any front end gone.
const LIST_SCRIPTS: &str = r#"moonlet.on("main", function()
  local lines = {}
  for index, script in ipairs(moonlet.list("script")) do
    lines[index] = ("%s %s %s"):format(script.disabled and "off" or "on", script.origin, script.name)
  end
  assert(moonlet.fs.write("scripts.txt", table.concat(lines, "\n")))
  return 0
end, { order = 5000 })"#;

fn scripts(project: &Project, args: &[&str]) -> Vec<String> {
    let output = project.user_script("zz_list.lua", LIST_SCRIPTS).command(args).exits(0);
    assert_eq!(output.stderr, "", "{args:?}");
    project.read("scripts.txt").lines().map(str::to_owned).collect()
}

fn running(scripts: &[String]) -> usize {
    scripts.iter().filter(|line| line.starts_with("on bundled")).count()
}

#[test]
fn each_script_can_be_disabled_or_replaced_by_its_old_path() {
    let all = running(&scripts(&Project::new(), &[]));
    for path in released_scripts() {
        let without = running(&scripts(&Project::new(), &["--disable", path.trim_end_matches(".lua")]));
        assert!(without < all, "{path} was not disabled");

        let replaced = scripts(Project::new().user_script(&path, "-- Nothing."), &[]);
        assert_eq!(running(&replaced), without, "{path} was not replaced");
        assert!(replaced.contains(&format!("on user {path}")), "{path} did not run");
    }
}

#[test]
fn old_folders_and_globs_disable_what_they_held() {
    for pattern in ["tools", "tools/*", "tools/[tw]*.lua"] {
        let server = Server::new([say("Hello.")]);
        Project::new().run(&server, &["--disable", pattern, "Hello."]).exits(0);
        let request = server.last().body.to_string();
        assert_lacks(&request, "web_fetch");
        assert_lacks(&request, "todo_write");
        assert_has(&request, "read_file");
    }
}

#[test]
fn a_script_at_the_new_path_of_a_feature_is_only_added() {
    let all = running(&scripts(&Project::new(), &[]));
    let project = Project::new();
    for path in ["index.lua", "todos.lua", "ask_user.lua", "undo/init.lua", "std/git.lua"] {
        project.user_script(path, &format!("moonlet.fs.write('ran.txt', '{path} ', {{ append = true }})"));
    }
    assert_eq!(running(&scripts(&project, &[])), all);
    assert_eq!(project.read("ran.txt"), "ask_user.lua index.lua std/git.lua todos.lua undo/init.lua ");

    let after = scripts(&project, &["--disable", "todos"]);
    assert!(running(&after) == all && after.contains(&"off user todos.lua".to_owned()));
    assert_eq!(running(&scripts(&project, &["--disable", "features/todos"])), all - 1);
}

#[test]
fn each_file_can_be_read_and_each_module_required_by_its_old_name() {
    let project = Project::new();
    project.user_script(
        "check.lua",
        r#"moonlet.command { name = "check", run = function(paths)
          local lost = {}
          for path in paths:gmatch("%S+") do
            local module = path:match("^lua/lib/(.*)%.lua$")
            local is_there = moonlet.fs.read("bundled:" .. path)
              and (not module or module == "types" or pcall(require, (module:gsub("/", "."))))
            lost[#lost + 1] = not is_there and path or nil
          end
          return table.concat(lost, " ")
        end }"#,
    );
    let mut paths = released("");
    // A release build never carried the picture.
    paths.retain(|path| path != "docs/screen.png");
    assert_eq!(project.command(&["/check", &paths.join(" ")]).exits(0).stdout.trim(), "");
}

#[test]
fn the_modules_that_decode_text_still_give_text() {
    let project = Project::new();
    project.user_script(
        "decode.lua",
        r#"moonlet.command { name = "decode", run = function()
          local encoding = require("encoding")
          return table.concat({
            encoding.character(0x96),
            encoding.from_utf16("\xFF\xFEh\0i\0"),
            tostring(encoding.from_utf16("hi")),
            encoding.plain("\xEF\xBB\xBFa\r\nb\rc"),
            (require("web.charset")("caf\xE9", "text/plain; charset=latin1")),
          }, "|")
        end }"#,
    );
    assert_eq!(project.command(&["/decode"]).exits(0).stdout, "–|hi|nil|a\nb\nc|café\n");
}

#[test]
fn memory_still_gives_the_projects_folders() {
    let project = Project::new();
    project.user_script(
        "folders.lua",
        r#"moonlet.command { name = "folders", run = function()
          local folders = require("memory.places").project_folders()
          return ("%d %s"):format(#folders, folders[1] == moonlet.paths.workspace)
        end }"#,
    );
    assert_eq!(project.command(&["/folders"]).exits(0).stdout, "1 true\n");
}

#[test]
fn a_provider_and_a_model_can_be_added_to_the_bundled_tables() {
    let server = Server::new([say("From corp.")]);
    let source = format!(
        r#"require("models.presets").corp = {{ base_url = "{}", api_key = "none" }}
        require("models.catalog").big = {{ window = 54321 }}
        moonlet.command {{ name = "window", run = function(_, agent) return agent:model().window end }}"#,
        server.url()
    );
    let project = Project::new();
    project.user_script("corp.lua", &source);
    assert_eq!(project.command(&["-m", "corp/big", "Hello."]).exits(0).stdout, "From corp.\n");
    assert_eq!(project.command(&["-m", "corp/big", "/window"]).exits(0).stdout, "54321\n");
}

#[test]
fn an_entry_for_another_script_switches_off_no_guard() {
    let project = Project::new();
    let all = running(&scripts(&project, &[]));
    for pattern in ["secrets", "hooks/*", "sandbox.lua", "permissions", "packs", "**/init.lua", "*/retries"] {
        assert_has(project.command(&["--disable", pattern]).exits(0).stderr, "matches no script");
        assert_eq!(project.read("scripts.txt").matches("on bundled").count(), all, "{pattern}");
    }
    assert!(running(&scripts(&project, &["--disable", "features/secrets"])) < all);

    project.project_script("undo.lua", "").command(&["--disable", "undo"]).exits(0);
    assert_eq!(
        project.read("scripts.txt").matches("on bundled").count(),
        all,
        "it meant the untrusted script"
    );
}
