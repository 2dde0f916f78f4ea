//! Where a setting comes from, and what a wrong one says.

use crate::support::*;

#[test]
fn a_flag_beats_the_environment_beats_the_project_beats_the_user() {
    let (project, server) = (Project::new(), Server::with(|_| say("Yes.")));
    let model = |args: &[&str], variables: &[(&str, &str)]| {
        let launch = project.moonlet(&["--trust", "hi"]).args(args);
        variables.iter().fold(launch, |launch, (name, value)| launch.env(name, value)).run().exits(0);
        server.last().model().to_owned()
    };
    project.user_config(json!({"base_url": server.url(), "model": "user"}));
    assert_eq!(model(&[], &[]), "user");
    project.project_config(json!({"model": "project"}));
    assert_eq!(model(&[], &[]), "project");
    assert_eq!(model(&[], &[("MOONLET_MODEL", "")]), "project");
    assert_eq!(model(&[], &[("LLM_MODEL", "general")]), "general");
    assert_eq!(model(&[], &[("LLM_MODEL", "general"), ("MOONLET_MODEL", "own")]), "own");
    assert_eq!(model(&["-m", "flag"], &[("MOONLET_MODEL", "own")]), "flag");
}

#[test]
fn the_environment_alone_can_set_up_a_model() {
    for prefix in ["LLM", "MOONLET"] {
        let (project, server) = (Project::new(), Server::new([say("Yes.")]));
        let launch = project.moonlet(&["hi"]).env(&format!("{prefix}_BASE_URL"), server.url());
        launch
            .env(&format!("{prefix}_MODEL"), "named")
            .env(&format!("{prefix}_API_KEY"), "key-123456")
            .run()
            .exits(0);
        assert_eq!(server.request(0).model(), "named");
        assert_eq!(server.request(0).header("authorization"), Some("Bearer key-123456"));
    }
}

#[test]
fn an_option_is_also_a_key_and_a_variable() {
    let (project, server) = (Project::new(), Server::with(|_| call("list_dir", json!({}))));
    project.user_config(json!({"max_turns": 1, "format": "json"}));
    assert_eq!(project.run(&server, &["go"]).exits(3).json()["turns"], 1);
    let output = project.moonlet(&["go"]).server(&server).env("MOONLET_MAX_TURNS", "2").run();
    assert_eq!(output.exits(3).json()["turns"], 2);
}

#[test]
fn a_bad_variable_is_named() {
    let output =
        Project::new().moonlet(&["go"]).server(&Server::new([])).env("MOONLET_MAX_TURNS", "many").run();
    assert_has(output.exits(2).stderr, "MOONLET_MAX_TURNS");
}

#[test]
fn the_xdg_variables_move_the_folders_and_home_is_the_default() {
    let (project, server) = (Project::new(), Server::with(|_| say("Yes.")));
    project.user_config(json!({"base_url": server.url(), "model": "at-home"}));
    project.write(
        project.root.join("moonlet/config.json"),
        json!({"base_url": server.url(), "model": "moved"}).to_string(),
    );
    project.shell("XDG_CONFIG_HOME=$HOME/.. XDG_STATE_HOME=$HOME/.. moonlet hi").run().exits(0);
    assert_eq!(server.last().model(), "moved");
    assert_eq!(
        (project.sessions().len(), project.files(project.root.join("moonlet/sessions")).len()),
        (0, 1)
    );
    project.shell("unset XDG_CONFIG_HOME; XDG_STATE_HOME= moonlet hi").run().exits(0);
    assert_eq!((server.last().model(), project.sessions().len()), ("at-home", 1));
}

#[test]
fn config_is_read_as_people_write_it() {
    for config in [
        "// mine\n{\n  /* the \"usual\"\n  one */ \"model\": \"a//b/*c*/,}\", // why\n}\n",
        "\u{feff}{\r\n\t\"model\": \"a//b/*c*/,}\",\r\n\t\"disable\": [],\r\n}\r\n",
        "{\"model\": \"a//b/*c*/,}\" , /* last */ } // end",
    ] {
        let (project, server) = (Project::new(), Server::new([say("Yes.")]));
        project.user_config(config).moonlet(&["--base-url", &server.url(), "hi"]).run().exits(0);
        assert_eq!(server.request(0).model(), "a//b/*c*/,}");
    }
}

#[test]
fn an_empty_config_sets_nothing() {
    for config in ["", "\n", "// nothing yet\n", "{}"] {
        Project::new().user_config(config).run(&Server::new([say("Yes.")]), &["hi"]).exits(0);
    }
}

#[test]
fn a_wrong_config_exits_2_and_says_where_and_what() {
    for (config, expected) in [
        ("{\n  // why\n  \"max_trns\": 3\n}", &["config.json:3", "max_trns", "max_turns"][..]),
        ("{\"max-turns\": 3}", &["config.json", "max_turns"]),
        ("{\"max_turns\": \"many\"}", &["config.json", "max_turns", "number"]),
        ("{\"max_turns\": -1}", &["config.json", "max_turns"]),
        ("{\"format\": \"yaml\"}", &["config.json", "format", "jsonl"]),
        ("{\"model\": [\"a\"]}", &["config.json", "model"]),
        ("{\"disable\": {\"a\": 1}}", &["config.json", "disable"]),
        ("{\n  \"model\": \"a\"\n  \"quiet\": true\n}", &["config.json:3"]),
        ("{} /* never closed", &["config.json"]),
        ("[1]", &["config.json", "object"]),
    ] {
        let project = Project::new();
        let output = project.user_config(config).run(&Server::new([]), &["hi"]);
        assert_eq!((output.code, output.stdout.as_str()), (2, ""), "{config}\n{output}");
        expected.iter().for_each(|part| assert_has(&output.stderr, part));
    }
}

#[test]
fn a_config_that_cannot_be_read_is_not_passed_over() {
    let project = Project::new();
    project.write(project.config_dir.join("config.json/inside"), "");
    assert_has(project.run(&Server::new([]), &["hi"]).exits(2).stderr, "config.json");
}

#[test]
fn an_unknown_key_is_only_a_warning_while_scripts_are_skipped() {
    let (project, server) = (Project::new(), Server::new([say("Yes.")]));
    project
        .project_script("greet.lua", &command_script("greet", "Hello"))
        .user_config(json!({"greeting": "Hello"}));
    assert_has(project.run(&server, &["hi"]).exits(0).stderr, "greeting");
    assert_has(project.run(&server, &["--trust", "hi"]).exits(2).stderr, "greeting");
}

#[test]
fn a_list_that_is_not_split_takes_each_value_whole() {
    let project = Project::new();
    project.user_script(
        "files.lua",
        r#"local files = moonlet.setting { name = "file", type = "list", split = false }
        moonlet.command { name = "files", run = function() return table.concat(files, "|") end }"#,
    );
    let launch = project.moonlet(&["--file", "a, b.txt", "--file=,", "/files"]).env("MOONLET_FILE", " c,d");
    assert_eq!(launch.run().exits(0).stdout, " c,d|a, b.txt|,\n");
    assert_has(project.moonlet(&["--file=", "/files"]).run().exits(2).stderr, "--file needs a value");
}
