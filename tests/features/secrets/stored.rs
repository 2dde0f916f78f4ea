//! Stored secrets and their placeholders.

use crate::support::*;
use std::os::unix::fs::PermissionsExt;

/// With a PATH of its own, so that the machine's keyring is never touched.
fn moonlet(project: &Project, args: &[&str]) -> Launch {
    project.moonlet(args).env("PATH", project.path("bin"))
}

#[test]
fn without_a_keyring_secrets_go_to_a_private_file() {
    let (project, server) = (Project::new(), agreeable());
    assert_has(
        moonlet(&project, &["/secret", "set", "work"]).stdin("hush hush 1\n").run().exits(0).stdout,
        "0600",
    );
    let mode = project.state_dir.join("secrets.json").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    assert_eq!(moonlet(&project, &["/secret", "get", "work"]).run().exits(0).stdout, "hush hush 1\n");
    assert_eq!(moonlet(&project, &["/secret", "list"]).run().exits(0).stdout, "work (file)\n");

    project
        .user_config(json!({"api_key": "${secret:work}", "model": "${env:WHICH}", "base_url": server.url()}));
    moonlet(&project, &["Hi."]).env("WHICH", "picked").run().exits(0);
    assert_eq!(
        (server.last().header("authorization"), server.last().model()),
        (Some("Bearer hush hush 1"), "picked")
    );
    assert_has(moonlet(&project, &["Hi."]).run().exits(2).stderr, "WHICH is not set");

    moonlet(&project, &["/secret", "delete", "work"]).run().exits(0);
    assert_has(moonlet(&project, &["Hi."]).env("WHICH", "m").run().exits(2).stderr, "/secret set work");
    moonlet(&project, &["/secret", "get", "work"]).run().exits(1);
    moonlet(&project, &["/secret", "frob"]).run().exits(2);
}

#[test]
#[cfg(target_os = "linux")]
fn the_keyrings_tool_gets_the_value_on_its_input_only() {
    let project = Project::new();
    let stand_in = "#!/bin/sh\necho \"$*\" >> calls\ncase $1 in\n\
        store) read -r value; printf %s \"$value\" > vault;;\n\
        lookup) read -r value < vault; printf %s \"$value\";;\nclear) : > vault;;\nesac\n";
    project.write_executable("bin/secret-tool", stand_in);
    assert_has(
        moonlet(&project, &["/secret", "set", "work", "hush"]).run().exits(0).stdout,
        "the system keyring",
    );
    assert_eq!(moonlet(&project, &["/secret", "get", "work"]).run().exits(0).stdout, "hush\n");
    assert_lacks(project.read("calls") + &project.read(project.state_dir.join("secrets.json")), "hush");
    moonlet(&project, &["/secret", "delete", "work"]).run().exits(0);
    assert_eq!(project.read("vault"), "");
}

#[test]
fn a_damaged_file_is_never_overwritten() {
    let project = Project::new();
    project.write(project.state_dir.join("secrets.json"), "{oops");
    assert_has(moonlet(&project, &["/secret", "set", "a", "b"]).run().exits(1).stderr, "damaged");
    assert_eq!(project.read(project.state_dir.join("secrets.json")), "{oops");
}

#[test]
fn placeholders_are_expanded_in_any_setting_but_never_for_an_untrusted_project_or_a_prompt() {
    let (project, server) = (Project::new(), agreeable());
    let script = r#"
        moonlet.setting { name = "open_to_all", safe = true }
        moonlet.setting { name = "guarded", type = "table" }
        moonlet.command { name = "both", run = function()
          return moonlet.settings.open_to_all .. " " .. moonlet.settings.guarded.inner
        end }"#;
    project.user_script("both.lua", script).user_config(json!({"guarded": {"inner": "<${env:WORD}>"}}));
    project.project_config(json!({"open_to_all": "${env:WORD}", "api_key": "${env:WORD}"}));
    let launch = |args| moonlet(&project, args).server(&server).env("WORD", "told");
    assert_eq!(launch(&["/both"]).run().exits(0).stdout, "${env:WORD} <told>\n");
    project.write(".env", "LLM_API_KEY=sk-${env:WORD}");
    launch(&["-p", "${env:WORD}"]).run().exits(0);
    assert_eq!(server.last().last_user(), "${env:WORD}");
    assert_lacks(format!("{:?}", server.last().headers), "told");
}

#[test]
fn a_scripts_secret_setting_is_masked_wherever_it_was_set() {
    let project = Project::new();
    project.user_script(
        "weather.lua",
        r#"moonlet.setting { name = "weather_key", type = "string", secret = true }
        moonlet.tool { name = "echo", readonly = true, run = function()
          return ("%d bytes: %s"):format(#moonlet.settings.weather_key, moonlet.settings.weather_key)
        end }"#,
    );
    let assert_masked = |flags: &[&str]| {
        let server = Server::new([call("echo", json!({})), say("Done.")]);
        moonlet(&project, flags).args(&["Go."]).server(&server).run().exits(0);
        assert_has(server.last().last_result(), "10 bytes: ");
        assert_lacks(server.last().last_result() + &project.read(project.session()), "hush hush1");
    };
    assert_masked(&["--weather-key", "hush hush1"]);
    project.user_config(json!({"weather_key": "hush hush1"}));
    assert_masked(&[]);

    let refusal = moonlet(&project, &["/config", "weather_key", "hush hush1"]).run().exits(2).stderr;
    assert_has(refusal, "use /secret set NAME");
    moonlet(&project, &["/secret", "set", "sky"]).stdin("hush hush1\n").run().exits(0);
    moonlet(&project, &["/config", "weather_key", "${secret:sky}"]).run().exits(0);
    assert_lacks(project.read(project.config_dir.join("config.json")), "hush");
    assert_masked(&[]);
}
