//! Each script in examples/, dropped in as a user would.

use crate::support::*;

fn with(example: &str) -> Project {
    let project = Project::new();
    project.user_script("example.lua", &repository_file(&format!("{}/{example}.lua", super::EXAMPLES)));
    project
}

fn write(path: &str) -> Value {
    json!({"path": path, "content": "new"})
}

#[test]
fn protected_paths() {
    let project = with("protected_paths");
    let results =
        project.tools(["Cargo.lock", "db/migrations/1.sql", "a.txt"].map(|path| ("write_file", write(path))));
    assert_has(&results[0], "is protected");
    assert_has(&results[1], "is protected");
    assert_eq!(project.files("."), [project.path("./a.txt")]);
}

#[test]
fn auto_commit() {
    let project = with("auto_commit");
    project.git_init().tool("write_file", write("a.txt"));
    assert_eq!(project.git(&["show", "--name-only", "--format=%s"]), "Go.\n\na.txt\n");
    project.write("mine.txt", "unfinished").tool("write_file", write("b.txt"));
    assert_eq!(project.git(&["status", "--short"]), "?? b.txt\n?? mine.txt\n");
}

#[test]
fn desktop_notice() {
    let project = with("desktop_notice");
    let record = r#"for last; do :; done; echo "$last" >> notices"#;
    project.stand_in("osascript", record);
    let path = project.stand_in("notify-send", record);
    let server = Server::new([say("Quick."), say("All done.")]);
    for seconds in ["600", "0"] {
        project
            .moonlet(&["--notify-after", seconds, "Go."])
            .server(&server)
            .env("PATH", &path)
            .run()
            .exits(0);
    }
    assert_eq!(project.read("notices"), "All done.\n");
}

#[test]
fn remote() {
    let project = with("remote");
    project.stand_in("ssh", r#"cd /; PLACE=$3 exec sh -c "$4""#);
    let path = project.stand_in("docker", r#"cd /; export PLACE=$3; shift 3; exec "$@""#);
    for (remote, place) in [("ssh:far", "far"), ("docker:box", "box")] {
        let args = json!({"command": r#"echo "it's $PLACE in $PWD""#}).to_string();
        let launch = project.moonlet(&["--yolo", "--remote", remote, "/tool", "bash", &args]);
        assert_eq!(
            launch.env("PATH", &path).run().stdout,
            format!("it's {place} in {}\n", project.dir.display())
        );
    }
    assert_has(project.command(&["--remote", "far", "Go."]).exits(2).stderr, "ssh:HOST");
}

#[test]
fn custom_provider() {
    let server = Server::new([]).route_with("/api/chat", |request| {
        let last = request.body["messages"].as_array().unwrap().last().unwrap();
        let read = json!({"function": {"name": "read_file", "arguments": {"path": "a.txt"}}});
        let message = match last["role"].as_str() {
            Some("tool") => json!({"content": last["content"]}),
            _ => json!({"content": "", "tool_calls": [read]}),
        };
        page(200, "application/json", json!({"message": message, "eval_count": 5}).to_string())
    });
    let project = with("custom_provider");
    project.write("a.txt", "inside");
    let args = ["--native-url", &server.origin(), "-m", "native/tiny", "-f", "json", "Read it."];
    let result = project.command(&args).exits(0).json();
    assert_has(result["text"].as_str().unwrap(), "inside");
    assert_eq!(result["usage"]["output_tokens"], 10);
    assert_eq!(server.visits()[0].body["model"], "tiny");
    assert_eq!(server.visits()[0].body["tools"][0]["type"], "function");
}

#[test]
fn model_fallback() {
    let server = Server::with(|request| match request.model() {
        "spare" => say("From the spare."),
        _ => error(503, "overloaded").header("Retry-After", "0"),
    });
    let output = with("model_fallback").run(&server, &["--fallback-model", "spare", "Hi."]).exits(0);
    assert_eq!(output.stdout, "From the spare.\n");
    assert_eq!(server.request(0).model(), "mock");
}

#[test]
fn code_mode() {
    let project = with("code_mode");
    project.write("a.txt", "one").user_script(
        "guard.lua",
        r#"moonlet.on("permit", function(call) return call.name == "bash" and "deny" or "allow" end)"#,
    );
    let snippets = [
        r#"tools.write_file { path = "b.txt", content = tools.read_file { path = "a.txt" }:upper() } return { 1 }"#,
        r#"return tools.bash { command = "touch made" }"#,
        r#"return io or os or moonlet or load or require or getmetatable or "nothing""#,
    ];
    let results = project.tools(snippets.map(|code| ("run_lua", json!({"code": code}))));
    assert_eq!(results[0], "[1]");
    assert_has(project.read("b.txt"), "ONE");
    assert_has(&results[1], "Permission denied");
    assert_eq!(results[2], "nothing");
}

#[test]
fn git_tool() {
    let project = with("git_tool");
    project.write("a.txt", "old").git_init().write("a.txt", "new");
    assert_has(project.command(&["/tool", "git", r#"{"action": "status"}"#]).exits(0).stdout, " M a.txt");
    let commit = json!({"action": "commit", "message": "Renew"});
    project.command(&["/tool", "git", &commit.to_string()]).exits(4);
    assert_has(&project.tools([("git", commit), ("git", json!({"action": "log"}))])[1], "Renew");
}
