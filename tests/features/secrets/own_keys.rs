//! moonlet's own keys, and the key files that a search comes across.

use crate::support::approval::{attempt, isolated};
use crate::support::*;

fn with_stored_keys(project: &Project) {
    let idle = json!({"base_url": "https://idle.test/v1", "api_key": "first-idle-value"});
    let by_variable = json!({"base_url": "https://other.test/v1", "key_variables": ["ACME_LLM"]});
    project.user_config(
        json!({"api_key": "overridden-value-1", "providers": {"idle": idle, "other": by_variable}}),
    );
    let store = project.moonlet(&["/secret", "set", "LATER"]).env("PATH", project.path("no-keyring"));
    store.stdin("stored-value-22\n").run().exits(0);
}

const SHOW: &str =
    "cat ~/.config/moonlet/config.json ~/.local/state/moonlet/secrets.json; echo \"[$ACME_LLM]\"";

#[test]
fn stored_keys_are_masked_and_not_inherited() {
    let project = Project::new();
    with_stored_keys(&project);
    let server = Server::new([bash(SHOW), say("Done.")]);
    project.moonlet(&["--yolo", "Go."]).server(&server).env("ACME_LLM", "variable-value").run().exits(0);
    let result = server.last().last_result();
    assert_lacks(&result, "-value");
    assert_has(&result, "https://idle.test/v1");
    assert!(result.ends_with("[]\n"), "{result}");
}

#[test]
fn the_sandbox_keeps_their_files_from_commands() {
    let Some(project) = isolated() else { return };
    with_stored_keys(&project);
    let result = attempt(&project, &["--auto"], [bash(SHOW)]).1.remove(0);
    assert_eq!(result.matches("Permission denied").count(), 2, "{result}");
}

#[test]
fn a_search_over_key_files_is_masked() {
    let project = Project::new();
    project
        .write("api/.env.local", "DB_PASSWORD=tiger-lily-77")
        .write(".aws/credentials", "aws_secret_access_key = lily-pad-8812");
    project.write(".npmrc", "//registry.test/:_authToken=lily-of-2024");
    let result = project.tool("bash", json!({"command": "grep -rnh = ."}));
    assert_eq!((result.matches("[masked]").count(), result.contains("lily")), (3, false), "{result}");
    assert_lacks(project.git_init().tool("bash", json!({"command": "touch a && git show"})), "lily");
    project.sh("git rm -q api/.env.local && git commit -qm b");
    for command in ["git show", "git show HEAD~:api/.env.local"] {
        assert_has(project.tool("bash", json!({"command": command})), "DB_PASSWORD=[masked]");
    }
}

#[test]
fn ordinary_values_stay_readable() {
    let ordinary = [
        "ap-southeast-2",
        "text-embedding-3-small",
        "Qwen/Qwen3-Coder-30B",
        "claude-sonnet-4-5-20250929",
        "Standard_D2s_v3",
    ];
    let random = [
        "9f8b2c71d04e4a6b",
        "3f2a9c1e-77b0-4c1d-9e0a-5b6c7d8e9f00",
        "live_x8Kq2mZp9Lw4",
        "AB12-CD34-EF56-GH78",
    ];
    let entries =
        ordinary.iter().chain(&random).enumerate().map(|(index, value)| format!("V{index}={value}\n"));
    let project = Project::new();
    project
        .write(".env", String::from_iter(entries))
        .write("a.txt", [&ordinary[..], &random].concat().join(" "));
    assert_eq!(
        project.tool("bash", json!({"command": "cat a.txt"})),
        ordinary.join(" ") + &" [masked]".repeat(4)
    );
}
