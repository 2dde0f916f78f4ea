//! The small profile, chosen unasked.

use super::*;

fn llama_cpp(parameters: u64, replies: impl IntoIterator<Item = Reply>) -> Server {
    let listed = json!({"data": [{"id": "tiny", "meta": {"n_params": parameters, "n_ctx": 8192}}]});
    Server::new(replies).route("/v1/models", json_page(listed))
}

#[test]
fn a_local_server_s_word_decides_unless_the_user_has_chosen() {
    for (parameters, args, is_small) in [
        (3_000_000_000, &[][..], true),
        (14_800_000_000, &["-m", "Qwen3-14B"], true),
        (30_000_000_000, &[], false),
        (3_000_000_000, &["--profile", "full"], false),
    ] {
        let server = llama_cpp(parameters, [say("Hi.")]);
        let output = Project::new().moonlet(&["--base-url", &server.url(), "Hi."]).args(args).run().exits(0);
        assert_eq!(output.stderr.contains("the profile is small"), is_small);
        assert_eq!(server.last().size() < 2000, is_small);
    }
}

#[test]
fn ollama_s_word_counts_too_and_a_session_keeps_its_profile() {
    let tags = json!({"models": [{"name": "coder:latest", "details": {"parameter_size": "7.6B"}}]});
    let server = Server::with(|_| say("Hi."))
        .route("/v1/models", json_page(json!({"data": [{"id": "coder:latest"}]})))
        .route("/api/tags", json_page(tags));
    let project = Project::new();
    let run = |args: &[&str]| project.moonlet(args).env("MOONLET_LOCAL_SERVERS", server.url()).run().exits(0);
    assert_has(run(&["Hi."]).stderr, "7.6 billion");
    run(&["-c", "Hi again."]);
    server.assert_each_request_extends_the_last();
}

#[test]
fn the_user_s_own_tools_skills_and_servers_stay_within_reach() {
    let project = calculator();
    project.user_script(
        "own.lua",
        r#"moonlet.tool { name = "mine", readonly = true, run = function() return "MINE" end }
           moonlet.tool { name = "later", readonly = true, deferred = true, run = function() return "LATER" end }"#,
    );
    project.write(".moonlet/skills/ship/SKILL.md", "---\nname: ship\ndescription: SHIPS\n---\nShip.");
    project.user_config(json!({"mcpServers": {"notes": {"command": "false"}}}));
    let calls = call("mine", json!({})).call("use_tool", json!({"name": "later", "args": {}}));
    let server = llama_cpp(3_000_000_000, [calls, add_with("+")]);
    project
        .moonlet(&["--base-url", &server.url(), "-y", "--until", "sh test.sh", "Fix calc.sh."])
        .run()
        .exits(0);
    let request = server.last();
    assert_eq!(request.tools(), ["read_file", "use_tool", "mine"]);
    assert_eq!(request.results(), ["MINE", "LATER"]);
    for part in ["SHIPS", "use_tool: later\n", "mcp__notes"] {
        assert_has(request.system(), part);
    }
    assert_lacks(request.system(), "bundled:");
}
