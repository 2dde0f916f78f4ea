//! From files, and from commands.

use std::fs::File;

use crate::*;

/// All but the start is a hole, and takes no room on disk.
fn stretch(project: &Project, path: &str, length: u64) {
    File::options().write(true).open(project.path(path)).unwrap().set_len(length).unwrap();
}

fn listing(project: &Project) -> String {
    results(project, call("list_dir", json!({}))).remove(0)
}

#[test]
fn a_file_far_larger_than_memory_is_paged_and_searched_but_not_edited() {
    let project = Project::new();
    project.write("log", "entry\n".repeat(5000));
    stretch(&project, "log", 2 << 30);
    project.write("pic.png", b"\x89PNG\r\n\x1a\n");
    stretch(&project, "pic.png", 2 << 30);
    let reply = call("read_file", json!({ "path": "log", "limit": 10 }))
        .call("grep", json!({ "pattern": "entry" }))
        .call("edit_file", json!({ "path": "log", "old_string": "entry", "new_string": "x" }))
        .call("read_file", json!({ "path": "pic.png" }));
    let expected = ["offset=11", "there are more matches", "limit of 64 MiB", "over the limit"];
    results(&project, reply).iter().zip(expected).for_each(|(result, words)| assert_has(result, words));
}

#[test]
fn a_flood_from_a_command_takes_fixed_memory() {
    let result =
        results(&Project::new(), bash("head -c 200000000 /dev/zero | tr '\\0' x; echo end")).remove(0);
    assert!(result.len() <= 30_000 && result.ends_with("xend\n"));
}

#[test]
fn an_ignore_file_past_its_limits_is_passed_over_and_said_to_be() {
    for rules in ["*.o\n".repeat(200_000), format!("*.o\n{}", "x".repeat(3 << 20))] {
        let project = Project::new();
        project.write(".gitignore", rules).write("a.o", "");
        assert_has(
            listing(&project),
            "a.o\n[Left out: 1 ignore file over the limit of 1 MiB or 20000 rules.]",
        );
    }
}

#[test]
fn an_ignore_file_at_its_limits_is_used() {
    let many: String = (1..20_000).map(|number| format!("some/folder/{number}.txt\n")).collect();
    for rules in [many, "[".repeat(500_000), "*a".repeat(100_000)] {
        let project = Project::new();
        project.write(".gitignore", rules + "\n*.o").write("a.o", "");
        assert_has(listing(&project), "1 git-ignored path");
    }
}

#[test]
fn git_settings_that_include_themselves_without_end() {
    let project = Project::new();
    let settings = format!("[include]\n{}[core]\nexcludesFile=rules", "path=config\n".repeat(80_000));
    project.write(".git/config", settings).write("rules", "*.o").write("a.o", "");
    assert_has(listing(&project), "1 git-ignored path");
}

#[test]
fn a_git_index_that_unfolds_to_gigabytes() {
    let entry = |name: &[u8]| [&[0; 63], name, b"\0"].concat();
    let unfolding =
        [&b"DIRC\0\0\0\x04\0\x01\0\0"[..], &entry(&[b'a'; 60_000]), &entry(b"").repeat(60_000)].concat();
    for index in [&unfolding[..], b"DIRC\0\0\0\x02\0\0\0\0"] {
        let project = Project::new();
        project.write(".git/index", index).write(".gitignore", "*.o").write("a.o", "");
        stretch(&project, ".git/index", 1 << 40);
        assert_has(listing(&project), "1 git-ignored path");
    }
}

#[test]
fn settings_that_are_too_long_or_too_deep() {
    let project = Project::new();
    let server = Server::new([say("Hello.")]);
    project.user_config("{}");
    stretch(&project, project.config_dir.join("config.json").to_str().unwrap(), 2 << 30);
    assert_has(capped(&project, &server, "Go.").exits(2).stderr, "config.json: over the limit of 1 MiB");
    project.user_config(format!(r#"{{"models": {}}}"#, nested(200_000)));
    assert_has(capped(&project, &server, "Go.").exits(2).stderr, "100 levels");

    project.user_config("{}").write(".env", "# note\n".repeat(50_000));
    stretch(&project, ".env", 2 << 30);
    assert_has(capped(&project, &server, "Go.").exits(0).stderr, ".env: over the limit of 1 MiB");
}

#[test]
fn piped_input_without_end() {
    let script = format!("ulimit -d {}; yes | moonlet Go.", CAP_MIB << 10);
    assert_has(
        Project::new().shell(&script).server(&Server::new([])).run().exits(2).stderr,
        "over the limit",
    );
}

#[test]
fn a_cloned_projects_files_cannot_hold_up_the_start() {
    let keys: Vec<String> = (0..80_000).map(|number| format!(r#""k{number}":1"#)).collect();
    let project = Project::new();
    project.project_config(format!("{{{}}}", keys.join(",")));
    assert_has(capped(&project, &Server::new([]), "Go.").exits(2).stderr, "and 79990 more unknown keys");

    project.project_config("{}").write(".env", "x".repeat(200_000));
    capped(&project, &Server::new([say("Hello.")]), "Go.").exits(0);
}

#[test]
fn a_key_that_is_set_twice_is_refused_with_its_line() {
    let project = Project::new();
    project.user_config("{\"deny\": [\"Bash(touch *)\"],\n\"deny\": [\"Bash(rm *)\"]}");
    let output = capped(&project, &Server::new([]), "Go.").exits(2);
    assert!(output.stderr.contains("config.json:2") && output.stderr.contains("\"deny\""), "{output}");
}

#[test]
fn an_untrusted_project_may_switch_off_a_safe_setting_and_no_other() {
    let project = Project::new();
    project.user_script(
        "flags.lua",
        "local open = moonlet.setting { name = 'open_flag', default = true, safe = true }
         local shut = moonlet.setting { name = 'shut_flag', default = true }
         moonlet.command { name = 'flags', run = function() return ('%s %s'):format(open, shut) end }",
    );
    project.project_config(json!({"open_flag": false, "shut_flag": false}));
    let output = project.moonlet(&["/flags"]).run().exits(0);
    assert_eq!(output.stdout, "false true\n");
    assert_has(output.stderr, "config.json (shut_flag)");
}
