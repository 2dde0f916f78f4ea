//! What a model's name decides, what a hosted server is asked, and the providers' own variables.

use super::*;

const ALL: [&str; 5] = ["ANTHROPIC", "OPENAI", "GEMINI", "DEEPSEEK", "OPENROUTER"];

/// Each key is `of-NAME`.
fn with_keys(project: &Project, keys: &[&str], args: &[&str]) -> Launch {
    keys.iter().fold(project.moonlet(args), |launch, name| {
        launch.env(&format!("{name}_API_KEY"), format!("of-{name}"))
    })
}

#[test]
fn the_family_decides_the_provider() {
    for (keys, name, expected) in [
        (&ALL[..], "gpt-6.1-sol", "OPENAI gpt-6.1-sol"),
        (&ALL, "gpt-9-nova", "OPENAI gpt-9-nova"),
        (&ALL, "o4-mini", "OPENAI o4-mini"),
        (&ALL, "gemini-3.5-flash", "GEMINI gemini-3.5-flash"),
        (&ALL, "deepseek-v9", "DEEPSEEK deepseek-v9"),
        (&ALL, "sonnet", "ANTHROPIC claude-sonnet-5-6"),
        (&ALL, "anthropic/opus", "ANTHROPIC claude-opus-5-6"),
        (&["OPENROUTER"], "sonnet", "OPENROUTER anthropic/claude-sonnet-5.6"),
        (&["OPENROUTER"], "gemini-3.5-flash", "OPENROUTER google/gemini-3.5-flash"),
        (&["DEEPSEEK", "OPENROUTER"], "sonnet", "OPENROUTER anthropic/claude-sonnet-5.6"),
        (&["DASHSCOPE"], "deepseek-v9", "DASHSCOPE deepseek-v9"),
        (&["GROQ", "DASHSCOPE"], "qwen9-plus", "DASHSCOPE qwen9-plus"),
        (&["GROQ", "MOONSHOT"], "qwen3-32b", "MOONSHOT qwen3-32b"),
    ] {
        let server = agreeable();
        with_keys(&diverted(&server), keys, &["-m", name, "Hi."]).run().exits(0);
        assert!(destination(&server.last()).ends_with(expected), "{}", destination(&server.last()));
    }
}

#[test]
fn a_model_whose_maker_has_no_key_does_not_go_to_a_rival() {
    let server = agreeable();
    let project = diverted(&server);
    for (key, name, wanted) in [
        ("ANTHROPIC", "gpt-7", "OPENAI_API_KEY"),
        ("GROQ", "opus", "ANTHROPIC_API_KEY"),
        ("OPENAI", "glm-6", "ZAI_API_KEY"),
    ] {
        assert_has(with_keys(&project, &[key], &["-m", name, "Hi."]).run().exits(2).stderr, wanted);
    }
    assert_eq!(server.count(), 0);

    project.user_config(json!({"provider": "anthropic"}));
    with_keys(&project, &ALL, &["-m", "gpt-7", "Hi."]).run().exits(0);
    assert_has(destination(&server.last()), "api.openai.com/v1/responses Bearer of-OPENAI gpt-7");
    project.user_config(json!({"model": "opus"}));
    with_keys(&project, &ALL, &["--provider", "openai", "Hi."]).run().exits(0);
    assert_eq!(server.last().model(), "gpt-6.2-sol");
}

#[test]
fn a_server_of_ones_own_keeps_the_names_that_it_had() {
    let server = agreeable()
        .route("/v1/models", json_page(json!({"data": [{"id": "sonnet"}, {"id": "qwen3-coder"}]})));
    let project = diverted(&server);
    for (name, sent) in [("sonnet", "sonnet"), ("opus", "claude-opus-5-6")] {
        project.run(&server, &["-m", name, "Hi."]).exits(0);
        assert_eq!(server.last().model(), sent);
    }
    project.moonlet(&["-m", "qwen3-coder", "Hi."]).env("MOONLET_LOCAL_SERVERS", server.url()).run().exits(0);
    assert_eq!(destination(&server.last()), format!("{}/chat/completions - qwen3-coder", server.url()));

    project
        .user_config(json!({"providers": {"corp": {"base_url": "https://corp.test/v1", "api_key": "ours"}}}));
    for name in ["gpt-7", "gpt-6.1-sol", "claude-opus-5-5"] {
        with_keys(&project, &ALL, &["-m", name, "Hi."]).run().exits(0);
        assert_has(destination(&server.last()), "https://corp.test/v1/chat/completions Bearer ours");
    }
}

#[test]
fn a_guess_at_the_maker_takes_neither_the_general_key_nor_a_gateways_model_away() {
    let server = agreeable();
    let project = diverted(&server);
    let launch = |keys, name| with_keys(&project, keys, &["-m", name, "Hi."]).env("LLM_API_KEY", "general");
    launch(&[], "deepseek-v9").run().exits(2);
    assert_eq!(server.count(), 0);
    launch(&ALL[1..], "deepseek-v9").env("OPENAI_BASE_URL", "https://corp.test/v1").run().exits(0);
    assert_has(destination(&server.last()), "https://corp.test/v1/chat/completions");
}

#[test]
fn an_alias_switches_the_provider_in_a_session() {
    let project = diverted(&agreeable());
    let output = with_keys(&project, &ALL, &["--provider", "deepseek", "/model", "opus"]).run().exits(0);
    assert_has(output.stdout, "anthropic/claude-opus-5-6 (messages, 1000000 tokens, $4 in");
}

#[test]
fn a_model_that_the_catalog_lacks_has_its_familys_quirks() {
    for (name, thinks, facts) in [
        ("claude-opus-5-5", true, "1000000 tokens, $4 in, $20 out"),
        ("claude-opus-5-5-20270101", true, "1000000 tokens, $4 in"),
        ("claude-opus-7", true, "1000000 tokens, effort low"),
        ("claude-sonnet-4-20250514", false, "200000 tokens)"),
        ("claude-3-5-haiku-latest", false, "200000 tokens)"),
    ] {
        let server = agreeable();
        let project = diverted(&server);
        let run = |word| with_keys(&project, &ALL, &["-m", name, "--effort", "minimal", word]).run().exits(0);
        run("Hi.");
        let body = server.last().body;
        assert_eq!(
            (body["thinking"]["type"] == "adaptive", body["output_config"]["effort"] == "low"),
            (thinks, thinks)
        );
        assert_has(run("/model").stdout.lines().next().unwrap(), facts);
    }
}

#[test]
fn a_hosted_server_is_asked_once_a_day_about_a_model_that_the_catalog_lacks() {
    let resold = json!({"id": "anthropic/claude-sonnet-5.5", "context_length": 777000,
        "pricing": {"prompt": "0.000003", "completion": "0.000015"}, "top_provider": {"max_completion_tokens": 9000}});
    let odd = json!({"id": "acme/odd", "context_length": "big", "pricing": {"prompt": "-1", "completion": {}},
        "top_provider": null, "architecture": 3, "supported_parameters": ["seed"]});
    let yes = json!({"supported": true});
    let new = json!({"max_input_tokens": 555000, "capabilities": {
        "thinking": {"types": {"adaptive": yes}}, "effort": {"medium": yes, "high": yes, "xhigh": null}}});
    let server = agreeable()
        .route(
            "/api/v1/models",
            page(200, "application/json", format!("\u{feff}{}", json!({"data": [7, odd, resold]}))),
        )
        .route("/v1/models/claude-opus-7", json_page(new));
    let project = diverted(&server);
    for (name, facts) in [
        ("openrouter/anthropic/claude-sonnet-5.5", "777000 tokens, $3 in, $15 out per million, effort max"),
        ("claude-opus-7", "555000 tokens, effort high"),
        ("openrouter/acme/odd", "128000 tokens (assumed))"),
    ] {
        let run = |word| with_keys(&project, &ALL, &["-m", name, "--effort", "max", word]).run().exits(0);
        assert_has(run("/model").stdout.lines().next().unwrap(), facts);
        run("Hi.");
    }
    assert_eq!(server.request(0).body["max_completion_tokens"], 9000);
    assert!(server.last().tools().is_empty());
    assert_eq!(server.visits().len(), 3);
    assert_eq!(server.visits()[1].header("x-api-key"), Some("of-ANTHROPIC"));
}

#[test]
fn anthropics_variables_are_followed_but_not_from_a_strangers_project() {
    let server = agreeable();
    let project = diverted(&server);
    let launch = || with_keys(&project, &ALL, &["Hi."]);
    let custom = "X-Team: blue\r\n\r\nProxy-Token: hush-hush-12345\n";
    let set = launch().env("ANTHROPIC_MODEL", "opus").env("ANTHROPIC_WORKSPACE_ID", " wrkspc_1\r");
    set.env("ANTHROPIC_CUSTOM_HEADERS", custom).run().exits(0);
    let request = server.last();
    let headers =
        ["anthropic-workspace-id", "x-team", "proxy-token"].map(|name| request.header(name).unwrap());
    assert_eq!((request.model(), headers), ("claude-opus-5-6", ["wrkspc_1", "blue", "hush-hush-12345"]));

    for name in ["sonnet[1m]", "opusplan", "default"] {
        launch().env("ANTHROPIC_MODEL", name).run().exits(0);
        assert_eq!(server.last().model(), "claude-sonnet-5-6");
    }

    launch().args(&["-m", "gpt-7"]).env("ANTHROPIC_CUSTOM_HEADERS", custom).run().exits(0);
    assert_eq!(server.last().header("x-team"), None);
    assert_has(launch().env("ANTHROPIC_CUSTOM_HEADERS", "blue").run().exits(2).stderr, "Name: value");
    assert_has(
        launch().env("ANTHROPIC_WORKSPACE_ID", "a\nx-evil: b").run().exits(2).stderr,
        "ANTHROPIC_WORKSPACE_ID",
    );

    project.write(".env", "ANTHROPIC_WORKSPACE_ID=theirs\nANTHROPIC_MODEL=fable\n");
    assert_has(launch().run().exits(0).stderr, "skipped ANTHROPIC_WORKSPACE_ID");
    assert_eq!(
        (server.last().header("anthropic-workspace-id"), server.last().model()),
        (None, "claude-sonnet-5-6")
    );
}

#[test]
fn googles_general_key_counts_when_there_is_no_other() {
    for (keys, args, expected) in [
        (&["GOOGLE"][..], &[][..], "GOOGLE gemini-4-hydrogen"),
        (&["GOOGLE", "GEMINI"], &[], "GEMINI gemini-4-hydrogen"),
        (&["GOOGLE", "GROQ"], &[], "GROQ openai/gpt-oss-120b"),
        (&["GOOGLE", "GROQ"], &["-m", "gemini-5"], "GOOGLE gemini-5"),
    ] {
        let server = agreeable();
        with_keys(&diverted(&server), keys, args).args(&["Hi."]).run().exits(0);
        assert_has(destination(&server.last()), expected);
    }
}

#[test]
fn a_providers_other_addresses_get_its_key() {
    let azure = "https://corp.openai.azure.com/openai";
    for (key, variable, url, expected) in [
        ("AZURE_OPENAI", "AZURE_OPENAI_ENDPOINT", azure, "/v1/responses"),
        ("AZURE_OPENAI", "AZURE_OPENAI_BASE_URL", &format!("{azure}/"), "v1/responses"),
        ("AZURE_OPENAI", "LLM_BASE_URL", azure, "/v1/responses"),
        ("SILICONFLOW", "LLM_BASE_URL", "https://api.siliconflow.com/v1", "/chat/completions"),
        ("ZAI", "LLM_BASE_URL", "https://open.bigmodel.cn/api/coding/paas/v4", "/chat/completions"),
    ] {
        let server = agreeable();
        with_keys(&diverted(&server), &[key], &["Hi."]).env(variable, url).run().exits(0);
        let request = server.last();
        assert_eq!(request.header("x-meant-for").unwrap(), format!("{url}{expected}"));
        assert_has(request.header("api-key").or(request.header("authorization")).unwrap(), key);
    }
}

#[test]
fn a_refusal_that_the_user_can_mend_says_how() {
    let empty = json!({"error": {"code": "1113", "message": "Insufficient balance or no resource package."}});
    for (key, rejection, hint) in [
        (
            "ANTHROPIC",
            error(400, "This request must include the anthropic-workspace-id header."),
            "set ANTHROPIC_WORKSPACE_ID",
        ),
        ("ZAI", refusal(429, empty), "--provider glm-coding"),
        ("SILICONFLOW", error(401, "Api key is invalid"), "--base-url https://api.siliconflow.com/v1"),
    ] {
        let server = Server::new([rejection]);
        assert_has(with_keys(&diverted(&server), &[key], &["Hi."]).run().exits(1).stderr, hint);
    }
    let server = agreeable();
    with_keys(&diverted(&server), &["ZAI"], &["--provider", "glm-coding", "Hi."]).run().exits(0);
    assert_eq!(
        destination(&server.last()),
        "https://api.z.ai/api/coding/paas/v4/chat/completions Bearer of-ZAI glm-5.4"
    );
}

#[test]
fn a_server_that_azure_only_hosts_does_not_get_azures_key() {
    let server = agreeable();
    let project = diverted(&server);
    let launch = with_keys(&project, &["AZURE_OPENAI"], &["-m", "big", "Hi."]);
    launch.env("LLM_BASE_URL", "https://anyone.westus.cloudapp.azure.com").run();
    assert_eq!((server.last().header("api-key"), server.last().header("authorization")), (None, None));
}

#[test]
fn an_unknown_protocol_in_a_dotenv_file_is_named() {
    let project = diverted(&agreeable());
    project.write(project.config_dir.join(".env"), "LLM_API=grpc\n");
    assert_has(with_keys(&project, &ALL, &["Hi."]).run().exits(2).stderr, r#"unknown api "grpc"; use chat"#);
}
