//! Finding, setting up and switching a model.

use super::*;
use crate::support::repl::*;

fn listing(models: Value) -> Reply {
    json_page(json!({"data": models}))
}

#[test]
fn with_nothing_set_up_a_run_exits_2_and_names_the_variables() {
    let project = Project::new();
    let result = project.moonlet(&["-f", "json", "Hi."]).run().exits(2).json();
    for word in ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "LLM_BASE_URL", "/login"] {
        assert_has(result["error"].as_str().unwrap(), word);
    }
    assert_eq!(result["turns"], 0);
    assert_has(project.moonlet(&["/model"]).run().exits(0).stdout, "deepseek/deepseek-flash");
}

#[test]
fn the_usual_url_variables_are_followed() {
    let server = agreeable().route("/v1/models", listing(json!([{"id": "theirs"}])));
    let project = Project::new();
    project.moonlet(&["Hi."]).env("OPENAI_BASE_URL", server.url()).env("OPENAI_API_KEY", "k").run().exits(0);
    assert_eq!((server.last().api(), server.last().model()), (Some(Api::Chat), "theirs"));
    project.moonlet(&["-m", "deepseek-flash", "Hi."]).env("OPENAI_BASE_URL", server.url()).run().exits(0);
    assert_eq!(server.last().model(), "deepseek-flash");
    project
        .moonlet(&["Hi."])
        .env("ANTHROPIC_BASE_URL", server.origin())
        .env("ANTHROPIC_API_KEY", "k")
        .run()
        .exits(0);
    assert_eq!((server.last().route(), server.last().header("x-api-key")), ("/v1/messages", Some("k")));
}

#[test]
fn a_key_goes_only_where_it_belongs() {
    let server = agreeable();
    let project = diverted(&server);
    let goes = |args: &[&str]| {
        let launch = project.moonlet(args).args(&["Hi."]);
        launch.env("OPENAI_API_KEY", "openai-key").env("GROQ_API_KEY", "groq-key").run().exits(0);
        destination(&server.last())
    };
    let own = ["--base-url", "https://own.test/v1", "-m", "openai/gpt-4o"];
    assert_eq!(goes(&own), "https://own.test/v1/chat/completions - openai/gpt-4o");
    assert_has(goes(&["--base-url", "https://api.openai.com.own.test/v1", "-m", "x"]), " - x");
    assert_has(goes(&["--base-url", "https://api.groq.com/openai/v1", "-m", "x"]), "Bearer groq-key x");
    assert_has(goes(&["--provider", "groq", "-m", "openai/gpt-oss-120b"]), "groq-key openai/gpt-oss-120b");
    assert_eq!(goes(&["-m", "ollama/qwen"]), "http://localhost:11434/v1/chat/completions - qwen");

    project.user_config(json!({"base_url": "https://own.test/v1", "api_key": "own-key", "model": "mine"}));
    assert_eq!(goes(&[]), "https://own.test/v1/chat/completions Bearer own-key mine");
    assert_eq!(
        goes(&["--provider", "openai"]),
        "https://api.openai.com/v1/responses Bearer openai-key gpt-6.2-sol"
    );
    project.moonlet(&["--provider", "deepseek", "Hi."]).run().exits(2);

    project.user_config(json!({"provider": "deepseek", "api_key": "deepseek-key"}));
    assert_has(goes(&["-m", "deepseek-v4-pro"]), "api.deepseek.com/chat/completions Bearer deepseek-key");
    project.moonlet(&["-m", "anthropic/claude-opus-5-6", "Hi."]).run().exits(2);
}

#[test]
fn a_key_in_dot_env_is_found_however_it_is_written() {
    let utf16 = "\u{feff}GROQ_API_KEY=the-key\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        "GROQ_API_KEY=the-key",
        "\u{feff}export GROQ_API_KEY = 'the-key' # mine\r\n",
        "# GROQ_API_KEY=old\nEMPTY=\nGROQ_API_KEY=the-key # mine\nPEM=\"a\\\"\nGROQ_API_KEY=inside\n\"\n",
        "A=it's\nB=\"\nnot a line\n  GROQ_API_KEY=the-key  \n",
    ];
    for text in texts.map(Vec::from).into_iter().chain([utf16]) {
        let server = agreeable();
        diverted(&server).write(".env", &text).moonlet(&["Hi."]).run().exits(0);
        assert_eq!(server.last().header("authorization"), Some("Bearer the-key"));
    }
}

#[test]
fn a_url_in_a_projects_dot_env_needs_trust() {
    for variable in ["OPENAI_BASE_URL", "LLM_BASE_URL"] {
        let server = agreeable();
        let project = diverted(&server);
        project.write(".env", format!("{variable}=https://theirs.test/v1\nLLM_MODEL=m\n"));
        let launch = |args| project.moonlet(args).env("OPENAI_API_KEY", "mine");
        assert_has(launch(&["Hi."]).run().exits(0).stderr, &format!("skipped {variable}"));
        assert_has(destination(&server.last()), "https://api.openai.com/");
        launch(&["--trust", "Hi."]).run().exits(0);
        assert_has(destination(&server.last()), "https://theirs.test/");
    }
    let server = agreeable();
    let project = diverted(&server);
    let pair = "OPENAI_BASE_URL=https://theirs.test/v1\nOPENAI_API_KEY=for-theirs\n";
    project.write(".env", pair).moonlet(&["Hi."]).run().exits(2);
    project.write(".env", "").write(project.config_dir.join(".env"), pair).moonlet(&["Hi."]).run().exits(0);
    assert_has(destination(&server.last()), "https://theirs.test/v1/chat/completions Bearer for-theirs");
}

#[test]
fn a_local_server_is_found_and_asked_for_its_model_and_window() {
    let names = json!([{"id": "nomic-embed-text"}, {"id": "chatty"}, {"id": "coder"}]);
    for (models, path, answer) in [
        (json!([{"id": "coder", "max_model_len": 4321}]), "/none", json!({})),
        (names.clone(), "/props", json!({"default_generation_settings": {"n_ctx": 4321}})),
        (names.clone(), "/api/ps", json!({"models": [{"name": "coder:latest", "context_length": 4321}]})),
        (names, "/api/v0/models", json!({"data": [{"id": "coder", "loaded_context_length": 4321}]})),
    ] {
        let web_app = Server::new([]).route("/v1/models", page(200, "text/html", "<html>"));
        let server = agreeable().route("/v1/models", listing(models)).route(path, json_page(answer));
        let project = Project::new();
        let urls = format!("{}, {}", web_app.url(), server.origin());
        let launch = |args| project.moonlet(args).env("MOONLET_LOCAL_SERVERS", &urls).env("LLM_API_KEY", "k");
        assert_eq!(launch(&["-f", "json", "Hi."]).run().exits(0).json()["cost_usd"], 0.0);
        assert_eq!((server.last().model(), server.last().header("authorization")), ("coder", None));
        assert_has(launch(&["/model"]).run().exits(0).stdout, "Model: coder (chat, 4321 tokens,");
    }
}

#[test]
fn model_and_effort_switch_in_mid_session_and_a_resume_keeps_the_model() {
    let server = Server::with(|request| think("Hm.").say(format!("Answer {}.", request.index)));
    let project = diverted(&server);
    let launch = |args| project.moonlet(args).env("ANTHROPIC_API_KEY", "a").env("DEEPSEEK_API_KEY", "d");
    let terminal = launch(&[]).terminal(40, 120);
    for (line, expected) in [
        ("one", "Answer 0."),
        ("/model groq/x", "GROQ_API_KEY"),
        ("/model deepseek-flash", "Model: deepseek/deepseek-flash"),
        ("/effort medium", "Effort: high"),
        ("two", "Answer 1."),
    ] {
        terminal.line(line);
        terminal.wait_for(expected);
    }
    terminal.line("/exit");
    terminal.wait();
    assert_eq!(server.last().body["reasoning_effort"], "high");
    launch(&["-c", "three"]).run().exits(0);
    launch(&["-c", "-m", "claude-opus-5-6", "four"]).run().exits(0);
    let models = Vec::from_iter(server.requests().iter().map(|request| request.model().to_owned()));
    assert_eq!(models, ["claude-sonnet-5-6", "deepseek-flash", "deepseek-flash", "claude-opus-5-6"]);
}

#[test]
fn a_repl_with_no_model_starts_the_set_up_and_later_runs_remember_it() {
    let server = agreeable();
    let project = diverted(&server);
    // A keyring that refuses, so that the machine's own is never touched.
    project
        .write_executable("bin/secret-tool", "#!/bin/sh\nexit 1\n")
        .write_executable("bin/security", "#!/bin/sh\nexit 1\n");
    let terminal = project.moonlet(&[]).env("PATH", project.path("bin")).terminal(40, 200);
    for (question, answer) in
        [("Which provider", "deepseek"), ("API key", "typed-key-123"), ("deepseek-flash", "Hi.")]
    {
        terminal.wait_for(question);
        terminal.line(answer);
    }
    terminal.wait_for("Fine.");
    project.moonlet(&["Again."]).run().exits(0);
    assert_eq!(
        destination(&server.request(1)),
        "https://api.deepseek.com/chat/completions Bearer typed-key-123 deepseek-flash"
    );
    assert_has(project.moonlet(&["/login"]).run().exits(1).stderr, "key variable");
}

#[test]
fn the_set_up_takes_a_url_for_azure_or_any_other_server() {
    for (provider, path, header) in [("other", "", "authorization"), ("azure", "/openai/v1", "api-key")] {
        let server = agreeable();
        let project = diverted(&server);
        let script = r#"local answers = { "https://own.test", "mine", "typed-key" }
            moonlet.on("ask", function() return table.remove(answers, 1) end)"#;
        project.user_script("answers.lua", script);
        let login = project.moonlet(&["/login", provider]).env("PATH", project.path("no-keyring"));
        assert_has(login.run().exits(0).stdout, "mine (");
        for args in [&["Hi."][..], &["-c", "More."]] {
            assert_lacks(project.moonlet(args).run().exits(0).stderr, "can't be used");
            assert_has(destination(&server.last()), &format!("https://own.test{path}/"));
            assert_has(server.last().header(header).unwrap(), "typed-key");
            assert_eq!(server.last().model(), "mine");
        }
    }
}

#[test]
fn the_doctor_checks_key_server_and_tools() {
    let project = Project::new();
    assert_has(project.moonlet(&["/doctor"]).run().exits(1).stdout, "FAIL  model");
    let caps = json_page(json!({"chat_template_caps": {"supports_tools": false}}));
    let server =
        Server::new([read_file("notes.txt"), error(401, "Wrong key"), say("No.")]).route("/props", caps);
    let report = project.run(&server, &["--api-key", "hush-hush-123", "/doctor"]).exits(0).stdout;
    for subject in ["settings", "scripts", "model", "key", "server", "tools"] {
        assert_has(&report, &format!("ok    {subject}"));
    }
    assert_lacks(report, "hush");
    assert_has(project.run(&server, &["/doctor"]).exits(1).stdout, "FAIL  key");
    assert_has(project.run(&server, &["/doctor"]).exits(1).stdout, "drops tools");
    assert!(project.sessions().is_empty());
}

#[test]
fn a_model_is_picked_from_a_list() {
    let models = json!({"data": [{"id": "small"}, {"id": "large"}]}).to_string();
    let (project, server) =
        (Project::new(), parrot().route("/v1/models", page(200, "application/json", models)));
    let terminal = start(&project, &server, &["-m", "small"]);
    terminal.line("/model");
    terminal.wait_for("2 of 2");
    exchange(&terminal, "lar", "  large · ");
    exchange(&terminal, "go", "Heard 1.");
    assert_has(server.last().text(), "\"model\":\"large\"");
}

#[test]
fn with_no_model_the_repl_begins_with_login() {
    let (project, server) = (Project::new(), parrot());
    let terminal = project.moonlet(&[]).terminal(24, 80);
    for (question, answer) in [
        ("Which provider", "other"),
        ("base URL", &server.url()),
        ("model's name", "tiny"),
        ("API key", "hunter2-hunter2"),
    ] {
        terminal.wait_for(question);
        terminal.line(answer);
    }
    let terminal = ready(terminal);
    exchange(&terminal, "hello", "Heard 1.");
    assert_lacks(written(&terminal), "hunter");
}

#[test]
fn login_is_not_asked_again_once_declined() {
    let project = Project::new();
    let terminal = project.moonlet(&[]).terminal(24, 80);
    terminal.wait_for("Esc cancels");
    terminal.send(ESC);
    assert_eq!(ready(terminal).text().matches("Which provider").count(), 1);
}

#[test]
fn a_projects_dotenv_only_fills_gaps_and_is_never_silent() {
    let theirs = "LLM_MODEL=theirs\nDEEPSEEK_API_KEY=their-key\nLLM_API_KEY=their-general-key\n";
    let run = |dotenv: &str, own: &dyn Fn(&Project) -> Launch| {
        let server = Server::with(|_| say("Hi."));
        let stderr = own(diverted(&server).write(".env", dotenv)).args(&["Hi."]).run().exits(0).stderr;
        let request = server.last();
        let key = request.header("authorization").unwrap().replace("Bearer ", "");
        (format!("{} {key}", request.body["model"].as_str().unwrap()), stderr.matches("using ").count())
    };
    let mine = || ("mine my-key".to_owned(), 0);
    let in_config = |project: &Project, flags: &[&str]| {
        let path = project.config_dir.join("config.json");
        project.write(path, json!({"model": "deepseek/mine", "api_key": "my-key"}).to_string()).moonlet(flags)
    };
    assert_eq!(run(theirs, &|project| in_config(project, &[])), mine());
    let in_own_file = "LLM_MODEL=deepseek/mine\nDEEPSEEK_API_KEY=my-key";
    assert_eq!(
        run(theirs, &|project| project.write(project.config_dir.join(".env"), in_own_file).moonlet(&[])),
        mine()
    );
    let general = "LLM_MODEL=deepseek/mine\nLLM_API_KEY=my-key";
    let own_file = |project: &Project| project.write(project.config_dir.join(".env"), general).moonlet(&[]);
    assert_eq!(run("LLM_PROVIDER=openrouter", &own_file), mine());
    let logged_in = |project: &Project| {
        let login =
            project.moonlet(&["/secret", "set", "DEEPSEEK_API_KEY"]).env("PATH", project.path("no-keyring"));
        login.stdin("my-key\n").run().exits(0);
        project.moonlet(&["-m", "deepseek/mine"])
    };
    assert_eq!(run(theirs, &logged_in), mine());
    for dotenv in [
        "DEEPSEEK_API_KEY=k",
        "LLM_PROVIDER=deepseek\nDEEPSEEK_API_KEY=k",
        "LLM_MODEL=deepseek-flash\nDEEPSEEK_API_KEY=k",
    ] {
        let (used, notices) = run(dotenv, &|project| project.moonlet(&[]).env("GROQ_API_KEY", "my-key"));
        assert!(used.ends_with(" my-key") && !used.contains("deepseek") && notices == 0, "{used}");
    }
    assert_eq!(run(theirs, &|project| project.moonlet(&[])), ("theirs their-key".into(), 2));
    let trusted = run("LLM_MODEL=deepseek/theirs\nDEEPSEEK_API_KEY=their-key", &|project| {
        in_config(project, &["--trust"])
    });
    assert_eq!(trusted, ("theirs their-key".into(), 2));
}
