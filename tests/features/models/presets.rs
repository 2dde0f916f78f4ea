use super::*;

fn body_for(variable: &str, args: &[&str]) -> Value {
    let server = agreeable();
    diverted(&server).moonlet(args).args(&["Hi."]).env(variable, "the-key").run().exits(0);
    server.last().body
}

#[test]
fn any_one_key_is_enough() {
    for (variable, url, model) in [
        ("ANTHROPIC", "api.anthropic.com/v1/messages", "claude-sonnet-5-6"),
        ("OPENAI", "api.openai.com/v1/responses", "gpt-6.2-sol"),
        ("DEEPSEEK", "api.deepseek.com/chat/completions", "deepseek-flash"),
        ("GEMINI", "generativelanguage.googleapis.com/v1beta/openai/chat/completions", "gemini-4-hydrogen"),
        ("OPENROUTER", "openrouter.ai/api/v1/chat/completions", "openai/gpt-6.2-sol"),
        ("ZAI", "api.z.ai/api/paas/v4/chat/completions", "glm-5.4"),
        ("DASHSCOPE", "dashscope-intl.aliyuncs.com/compatible-mode/v1/chat/completions", "qwen4-max"),
        ("MINIMAX", "api.minimax.io/anthropic/v1/messages", "MiniMax-M4"),
        ("MOONSHOT", "api.moonshot.ai/v1/chat/completions", "kimi-k3.1-pro"),
        ("SILICONFLOW", "api.siliconflow.cn/v1/chat/completions", "deepseek-ai/DeepSeek-V4-Pro"),
        ("GROQ", "api.groq.com/openai/v1/chat/completions", "openai/gpt-oss-120b"),
    ] {
        let server = Server::new([think("Hm.").call("list_dir", json!({})), say("Done.")]);
        let project = diverted(&server);
        project
            .moonlet(&["--profile", "bare", "Hi."])
            .env(&format!("{variable}_API_KEY"), "the-key")
            .run()
            .exits(0);
        assert_eq!(destination(&server.last()), format!("https://{url} Bearer the-key {model}"));
        assert!(server.visits().is_empty());

        // A resumed session finds the same model again by the name that it stored.
        server.push([say("Again.")]);
        project.moonlet(&["-c", "More."]).env(&format!("{variable}_API_KEY"), "the-key").run().exits(0);
        assert_eq!(destination(&server.last()), destination(&server.request(0)));
    }
}

#[test]
fn azure_takes_its_endpoint_and_its_own_header() {
    let server = agreeable();
    let project = diverted(&server);
    let launch = || project.moonlet(&["-m", "azure/mine", "Hi."]).env("AZURE_OPENAI_API_KEY", "the-key");
    assert_has(launch().run().exits(2).stderr, "AZURE_OPENAI_ENDPOINT");
    launch().env("AZURE_OPENAI_ENDPOINT", "https://corp.test/").run().exits(0);
    assert_eq!(destination(&server.last()), "https://corp.test/openai/v1/responses - mine");
    assert_eq!(server.last().header("api-key"), Some("the-key"));
}

#[test]
fn effort_becomes_what_each_model_takes() {
    let claude = body_for("ANTHROPIC_API_KEY", &["--effort", "none"]);
    assert_eq!(claude["output_config"], json!({"effort": "low"}));
    assert_eq!(claude["thinking"], json!({"type": "adaptive", "display": "summarized"}));
    assert_eq!(claude["cache_control"]["type"], "ephemeral");
    let haiku = body_for("ANTHROPIC_API_KEY", &["--effort", "off", "-m", "claude-haiku-5-5"]);
    assert_eq!((&haiku["thinking"], haiku.get("output_config")), (&json!({"type": "disabled"}), None));

    let gpt = body_for("OPENAI_API_KEY", &["--effort", "max"]);
    assert_eq!(gpt["reasoning"], json!({"effort": "max", "summary": "auto"}));
    assert!(gpt["prompt_cache_key"].is_string());
    assert_eq!(body_for("OPENAI_API_KEY", &["--effort", "high", "-m", "gpt-4o"]).get("reasoning"), None);

    for (asked, sent) in [("minimal", "low"), ("medium", "high"), ("max", "max")] {
        assert_eq!(body_for("DEEPSEEK_API_KEY", &["--effort", asked])["reasoning_effort"], sent);
    }
    assert_eq!(body_for("DEEPSEEK_API_KEY", &[]).get("reasoning_effort"), None);
    assert_eq!(body_for("DASHSCOPE_API_KEY", &["--effort", "none"])["enable_thinking"], false);
    let routed = body_for("OPENROUTER_API_KEY", &["--effort", "low", "-m", "openrouter/anthropic/claude-x"]);
    assert_eq!(
        (&routed["reasoning"]["effort"], &routed["cache_control"]["type"]),
        (&json!("low"), &json!("ephemeral"))
    );
}

#[test]
fn an_unknown_server_gets_nothing_that_was_not_asked_for() {
    let (project, server) = (Project::new(), agreeable());
    project.run(&server, &["Hi."]).exits(0);
    let keys = Vec::from_iter(server.last().body.as_object().unwrap().keys().cloned());
    assert_eq!(keys, ["model", "stream", "stream_options", "tools", "messages"]);
    assert!(server.visits().is_empty());
    project.run(&server, &["--effort", "high", "--max-output", "99", "Hi."]).exits(0);
    assert_eq!(
        (&server.last().body["reasoning_effort"], &server.last().body["max_tokens"]),
        (&json!("high"), &json!(99))
    );
}

#[test]
fn a_preset_keeps_its_quirks_at_another_url() {
    let (project, server) = (Project::new(), Server::new([read_file("none"), say("Done.")]));
    let launch = project.moonlet(&["--provider", "deepseek", "--base-url", &server.url(), "Hi."]);
    launch.env("DEEPSEEK_API_KEY", "the-key").run().exits(0);
    assert_eq!((server.last().model(), thought(&server.last())), ("deepseek-flash", Some(String::new())));
    assert_eq!(server.last().header("authorization"), Some("Bearer the-key"));
}

fn thought(request: &Request) -> Option<String> {
    request.messages().into_iter().find_map(|message| message.reasoning)
}

#[test]
fn users_add_and_correct_providers_and_models_in_config_or_a_script() {
    let (project, server) = (Project::new(), Server::with(|_| say("Fine.").usage(1_000_000, 0, 0)));
    project.user_config(json!({
        "providers": {"corp": {"base_url": server.url(), "api": "messages", "api_key": "k", "model": "big",
            "headers": {"x-team": "blue"}, "body": {"cache_control": null}}},
        "models": {"corp/big": {"max_output": 777, "price": {"input": 3, "output": 9}}},
    }));
    assert_eq!(project.moonlet(&["-f", "json", "Hi."]).run().exits(0).json()["cost_usd"], 3.0);
    let request = server.last();
    assert_eq!((request.header("x-team"), request.header("x-api-key")), (Some("blue"), Some("k")));
    assert_eq!((&request.body["max_tokens"], request.body.get("cache_control")), (&json!(777), None));

    let script =
        format!(r#"require("models.presets").lab = {{ base_url = "{}", model = "tiny" }}"#, server.url());
    project.user_script("lab.lua", &script);
    project.moonlet(&["--provider", "lab", "Hi."]).run().exits(0);
    assert_eq!((server.last().model(), server.last().header("authorization")), ("tiny", None));
}

#[test]
fn mistakes_are_named_with_a_way_out() {
    let server = agreeable();
    let project = diverted(&server);
    let complaint = |args: &[&str]| project.moonlet(args).args(&["Hi."]).run().exits(2).stderr;
    assert_has(complaint(&["--provider", "antropic"]), "did you mean \"anthropic\"");
    assert_has(complaint(&["-m", "deepseek-flash"]), "DEEPSEEK_API_KEY");
    assert_has(complaint(&["--base-url", "localhost:1"]), "http://");
    assert_has(complaint(&["--effort", "huge"]), "xhigh");
    assert_has(complaint(&["--api-key", "whose"]), "--provider");
    project.user_config(json!({"models": {"m": {"windw": 1}}}));
    assert_has(complaint(&[]), "did you mean \"window\"");
    project.user_config(json!({"models": {"m": {"price": {"input": "1"}}}}));
    assert_has(complaint(&[]), "config.json:1");
    assert_eq!(server.count(), 0);
}
