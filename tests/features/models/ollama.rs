//! Ollama, as 0.24 answers. `tests/interop/servers/ollama.js` runs the real one.

use super::*;

/// Each model with its capabilities. They share one runner, which is listed under a tag of its own.
pub fn ollama(models: &'static [(&str, &[&str])], window: u32) -> Server {
    let details = |size| json!({"parameter_size": size});
    let ids = models.iter().map(|(name, _)| json!({"id": name}));
    let tags = models.iter().map(|(name, _)| json!({"name": name, "details": details("30B")}));
    let runners = json!([
        {"name": "other:1b", "details": details("1B"), "expires_at": "2319-01-01T00:00:00Z", "context_length": 2048},
        {"name": "first:tag", "details": details("30B"), "expires_at": "2027-01-01T00:00:00Z", "context_length": window},
    ]);
    let abilities =
        move |request: &Request| models.iter().find(|(name, _)| *name == request.model()).map(|it| it.1);
    let server = Server::with(move |request| match abilities(request) {
        None => error(404, &format!("model '{}' not found", request.model())),
        Some(can) if !can.contains(&"tools") && !request.tools().is_empty() => {
            error(400, "it does not support tools")
        }
        Some(can) if !can.contains(&"thinking") && request.body.get("reasoning_effort").is_some() => {
            error(400, "it does not support thinking")
        }
        Some(_) => say("Fine."),
    });
    let data = if models.is_empty() { Value::Null } else { ids.collect() };
    server
        .route("/v1/models", json_page(json!({"object": "list", "data": data})))
        .route("/api/tags", json_page(json!({"models": Value::from_iter(tags)})))
        .route("/api/ps", json_page(json!({"models": runners})))
        .route("/api/generate", json_page(json!({"done": true})))
        .route_with("/api/show", move |request| json_page(json!({"capabilities": abilities(request)})))
}

pub fn run(server: &Server, args: &[&str]) -> Output {
    Project::new().moonlet(args).env("OLLAMA_HOST", format!("0.0.0.0:{}", server.port())).run()
}

const SEVERAL: &[(&str, &[&str])] = &[
    ("bge-m3", &["embedding"]),
    ("starcoder", &["completion"]),
    ("able", &["completion", "tools"]),
    ("thinker", &["completion", "tools", "thinking"]),
];

#[test]
fn the_model_with_tools_is_picked_and_gets_only_what_it_takes() {
    let server = ollama(SEVERAL, 32768);
    assert_eq!(run(&server, &["fix the test"]).exits(0).stderr, "");
    assert_has(run(&server, &["--effort", "high", "Go."]).exits(0).stderr, "able takes no effort level");
    assert_has(run(&server, &["/model"]).exits(0).stdout, "Model: ollama/able (chat, 32768 tokens");
    run(&server, &["--effort", "minimal", "-m", "ollama/thinker", "Go."]).exits(0);
    assert_eq!((server.count(), &server.last().body["reasoning_effort"]), (3, &json!("low")));
}

#[test]
fn what_holds_a_model_back_is_said_with_its_remedy() {
    let server = ollama(&SEVERAL[..2], 4096);
    let stderr = run(&server, &["fix the test"]).exits(0).stderr;
    for words in ["starcoder has no tools", "ollama pull", "only 4096 tokens", "OLLAMA_CONTEXT_LENGTH=32768"]
    {
        assert_has(&stderr, words);
    }
    assert_eq!(server.count(), 1);
    assert_has(run(&server, &["-m", "ollama/absent", "Go."]).exits(1).stderr, "run `ollama pull absent`");
}

#[test]
fn with_no_model_that_can_chat_one_message_says_what_to_pull() {
    for models in [&[], &SEVERAL[..1]] {
        let stderr = run(&ollama(models, 4096), &["fix the test"]).exits(2).stderr;
        assert!(stderr.contains("`ollama pull qwen3-coder`") && stderr.lines().count() == 1, "{stderr}");
    }
}

#[test]
fn its_variable_is_read_as_it_reads_it() {
    let server = agreeable();
    let project = diverted(&server);
    for (host, url) in [
        ("box.test", "http://box.test:11434"),
        (":9", "http://127.0.0.1:9"),
        (" \"0.0.0.0\" ", "http://127.0.0.1:11434"),
        ("https://box.test/", "https://box.test:443"),
        ("http://box.test:9/ollama/v1", "http://box.test:9/ollama"),
        ("[::]:9", "http://[::1]:9"),
        ("fe80::1", "http://[fe80::1]:11434"),
    ] {
        project
            .moonlet(&["-m", "ollama/x", "Hi."])
            .env("OLLAMA_HOST", host)
            .env("LLM_API_KEY", "")
            .run()
            .exits(0);
        assert_eq!(destination(&server.last()), format!("{url}/v1/chat/completions - x"));
    }
    project.moonlet(&["Hi."]).env("OLLAMA_HOST", "box.test").env("GROQ_API_KEY", "k").run().exits(0);
    assert_has(destination(&server.last()), "api.groq.com");
}
