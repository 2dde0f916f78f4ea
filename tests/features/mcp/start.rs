//! What servers cost: when they start and end, and what the prompt and the cache hold.

use super::*;

#[test]
fn with_no_server_no_module_loads_and_the_request_has_no_byte_more() {
    let project = Project::new();
    let without = greet(&project, &["--no-session", "--disable", "tools/mcp"]);
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/lua/mcp")).unwrap() {
        let name = format!("lib/mcp/{}", file.unwrap().file_name().display());
        project.user_script(&name, r#"error("a module was loaded")"#);
    }
    let with = greet(&project, &["--no-session"]);
    assert_eq!(with.size(), without.size());
    assert_lacks(with.text().to_lowercase(), "mcp");
    assert_has(mcp(&project, &[]).exits(1).stderr, "a module was loaded");
}

#[test]
fn a_server_costs_one_line_and_is_not_started_for_it() {
    let project = plain_project();
    let before = greet(&project, &[]);
    assert_has(before.system(), "\nmcp__fake (an MCP server");
    assert!(before.size() < greet(&Project::new(), &[]).size() + 80);
    assert!(starts(&project).is_empty());

    mcp(&project, &["tools", "fake"]).exits(0);
    // The prompt names the workspace's files, and the server has left its own there.
    project.shell("rm -f *").run().exits(0);
    let after = greet(&project, &[]);
    assert_eq!((after.system(), after.tools()), (before.system(), before.tools()));
}

#[test]
fn below_the_full_profile_there_is_no_mcp() {
    assert_lacks(greet(&plain_project(), &["--profile", "coding"]).text(), "mcp__");
}

#[test]
fn the_list_comes_from_the_cache_until_the_definition_changes() {
    let project = plain_project();
    let list = || attempt(&project, &[], [describe("mcp__fake"), describe("mcp__fake__echo")]).1;
    let live = list();
    assert_eq!((list(), starts(&project).len()), (live.clone(), 1));

    project.user_config(json!({"mcpServers": {"fake": fake(&project, "other")}}));
    assert_eq!((list(), starts(&project).len()), (live, 2));
}

#[test]
fn an_old_or_damaged_cache_is_replaced() {
    let project = plain_project();
    let list = || attempt(&project, &[], [describe("mcp__fake")]).1;
    let (live, folder) = (list(), project.state_dir.join("mcp"));
    let cache = project.files(&folder).remove(0);
    for damage in ["{\"vers", r#"{"version": 1, "tools": [7]}"#, r#"{"version": 2}"#] {
        project.write(&cache, damage);
        assert_eq!(list(), live);
    }
    project.write(folder.join("of-a-removed-server.json"), "{}");
    for path in project.files(&folder) {
        std::fs::File::open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    assert_eq!((list(), starts(&project).len(), project.files(&folder)), (live, 5, vec![cache]));
}

#[test]
fn no_session_leaves_no_cache() {
    let project = plain_project();
    assert_eq!(attempt(&project, &["--yolo", "--no-session"], [call_echo()]).1, [ECHOED]);
    assert!(!project.exists(project.state_dir.join("mcp")));
}

#[test]
fn agents_that_need_a_server_at_once_share_one_start() {
    let project = plain_project();
    project.user_script(
        "both.lua",
        r#"moonlet.command { name = "both", run = function()
          local function echo(count)
            return moonlet.spawn(function() return moonlet.agent():call("mcp__fake__echo", { count = count }).text end)
          end
          local first, second = echo(1), echo(2)
          return first:wait() .. second:wait()
        end }"#,
    );
    assert_eq!(project.moonlet(&["--yolo", "/both"]).run().exits(0).stdout, "{\"count\":1}{\"count\":2}\n");
    assert_eq!(starts(&project).len(), 1);
}

#[test]
fn a_server_ends_with_moonlet_even_if_it_ignores_the_end_of_its_input() {
    for manner in ["plain", "stubborn"] {
        let project = project_with(manner, json!({}));
        mcp(&project, &["tools", "fake"]).exits(0);
        wait_until("the server has ended", || !is_alive(starts(&project)[0]));
    }
}

#[test]
fn a_reload_keeps_a_server_unless_its_definition_changed() {
    let project = plain_project();
    let terminal = project.moonlet(&[]).server(&Server::new([])).terminal(50, 120);
    let echo_after_reload = |count: u32| {
        terminal.line("/reload");
        terminal.wait_until("it has reloaded", |screen| {
            screen.text().matches("Reloaded").count() == count as usize
        });
        terminal.line(&format!(r#"/mcp call fake echo {{"count": {count}}}"#));
        terminal.wait_for(&format!(r#"{{"count":{count}}}"#));
        starts(&project)
    };
    assert_eq!(echo_after_reload(1), echo_after_reload(2));
    project.user_config(json!({"mcpServers": {"fake": fake(&project, "other")}}));
    let pids = echo_after_reload(3);
    wait_until("only the new server runs", || !is_alive(pids[0]) && is_alive(pids[1]));
}
