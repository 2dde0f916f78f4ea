//! Random input for the parsers that run in Lua, or behind it. `FUZZ_ROUNDS` makes a run longer.

use crate::*;

#[track_caller]
fn fuzz(subject: &str) {
    let project = Project::new();
    project.user_script("fuzz.lua", include_str!("fuzz.lua"));
    let rounds = std::env::var("FUZZ_ROUNDS").unwrap_or("1000".into());
    let output = project.moonlet(&["/fuzz", subject, &rounds]).run().exits(0);
    assert_eq!((output.stdout, output.stderr), (format!("{rounds} rounds\n"), String::new()));
}

#[test]
fn a_dot_env_gives_back_what_was_written_and_junk_gives_strings() {
    fuzz("dotenv");
}

#[test]
fn whatever_json_is_decoded_can_be_encoded_and_comes_back_the_same() {
    fuzz("json");
}

#[test]
fn a_primitive_that_is_given_nonsense_returns_or_raises() {
    fuzz("primitives");
}

#[test]
fn any_reply_is_either_calls_or_text() {
    fuzz("text_calls");
}

#[test]
fn a_key_that_cannot_be_used_names_its_setting() {
    for key in ["é", "${env:NONE}", "a\nb"] {
        let project = Project::new();
        project.user_config(json!({ "api_key": key }));
        assert_has(capped(&project, &Server::new([]), "Go.").exits(2).stderr, "api_key");
    }
}

/// Each setting gets values of each kind, well or badly written.
#[test]
fn any_config_is_taken_or_refused_by_name() {
    let keys = "max_turns timeout model effort permissions hooks mcpServers disable providers models retries \
        max_cost profile mode format context_window local_servers yolo allow api_key log_level until é";
    let values = r#"null true 0 -1 1.5 1e308 99999999999999999999 "" "é" "${env:NONE}" [] [1] [null] ["["] [[]] {}
        {"a":null} {"a":1} {"a":[{}]} {"allow":1} {"deny":[{}]} {"a":{"price":{}}} {"Stop":[null]} [1,] /**/1 /* "\ud83d""#;
    let (keys, values): (Vec<_>, Vec<_>) =
        (keys.split_whitespace().collect(), values.split_whitespace().collect());
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(46, |rounds| rounds.parse().unwrap());
    let (project, server) = (Project::new(), Server::with(|_| say("Hello.")));
    for round in 0..rounds.min(keys.len() * values.len()) {
        let (key, value) = (keys[round % keys.len()], values[round % values.len()]);
        let config = format!("{{\"{key}\": {value}, // note\r\n}}");
        let output = capped(project.user_config(&config), &server, "--max-turns 1 Go.");
        let is_named =
            output.code != 2 || output.stderr.contains("config.json") || output.stderr.contains(key);
        assert!(
            is_named && [0, 2, 3].contains(&output.code) && !output.stderr.contains(".lua:"),
            "{config}\n{output}"
        );
    }
}
