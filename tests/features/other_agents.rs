//! The flags and variables of other agents.

use crate::support::repl::*;
use crate::support::*;

const VARIABLES: [&str; 3] = ["LION_CODE_MODEL", "KUNCODE_MODEL", "DEEPSEEK_MODEL"];

#[test]
fn json_is_the_format_and_the_last_option_wins() {
    let (project, server) = (Project::new(), Server::with(|_| say("Yes.")));
    for args in [&["--json", "hi"][..], &["hi", "--json"], &["-f", "text", "--json", "hi"]] {
        assert_eq!(project.run(&server, args).exits(0).json()["text"], "Yes.", "{args:?}");
    }
    assert_eq!(project.run(&server, &["--json", "-f", "text", "hi"]).exits(0).stdout, "Yes.\n");
}

#[test]
fn api_base_names_the_server() {
    let (project, server) = (Project::new(), Server::with(|_| say("Yes.")));
    project.command(&["--api-base", &server.url(), "-m", "mock", "hi"]).exits(0);
    project.command(&[&format!("--api-base={}", server.url()), "-m", "mock", "hi"]).exits(0);
    assert_eq!(server.count(), 2);
}

#[test]
fn thinking_is_the_effort() {
    let project = Project::new();
    let effort = |flags: &[&str]| greet(&project, flags).body["reasoning_effort"].clone();
    for level in ["minimal", "low", "medium", "high", "xhigh"] {
        assert_eq!(effort(&["--thinking", level]), level);
    }
    assert_eq!(effort(&["--thinking", "off"]), "none");
    assert_eq!(effort(&["--effort", "high", "--no-thinking"]), "none");
}

#[test]
fn a_mistake_names_the_flag_as_it_was_typed() {
    for (args, problem) in [
        (&["--thinking", "hard", "hi"][..], "--thinking must be one of"),
        (&["hi", "--api-base"], "--api-base needs a value"),
        (&["--no-thinking=yes", "hi"], "--no-thinking takes no value"),
        (&["--inspect-session"], "--inspect-session needs a value"),
        (&["--web", "--port", "soon"], "\"soon\" is not a port"),
        (&["--jsno", "hi"], r#"did you mean "--json""#),
        (&["--trust-projet", "hi"], r#"did you mean "--trust-project""#),
        (&["--no-strem", "hi"], r#"did you mean "--no-stream""#),
        (&["--api-bas", "hi"], r#"did you mean "--api-base""#),
        (&["--max-turn", "hi"], r#"did you mean "--max-turns""#),
        (&["--zzzzzzz", "hi"], "see --help"),
        (&["--literal", "--web"], "--web and --literal exclude each other"),
        (&["--literal", "--inspect-session", "x"], "--inspect-session and --literal exclude each other"),
        (&["--web", "hi"], "--web takes no prompt"),
        (&["--web", "--tui"], "--tui and --web exclude each other"),
        (&["--disable", "other_agents", "--json", "hi"], "unknown option --json"),
    ] {
        assert_has(Project::new().run(&Server::new([]), args).exits(2).stderr, problem);
    }
}

#[test]
fn trust_project_loads_the_projects_scripts_and_runs_none_twice() {
    let project = Project::new();
    project.project_script("hello.lua", &command_script("hello", "Hello"));
    project.user_script("loud.lua", r#"print("loaded")"#);
    let output = project.command(&["--trust-project", "/hello"]).exits(0);
    assert_eq!((output.stdout.as_str(), output.stderr.as_str()), ("Hello\n", "loaded\n"));
    project.command(&["--trust-project", "/reload"]).exits(0);
    for args in [["--trust-project=false", "/hello"], ["/hello", "--trust-project"]] {
        assert_has(project.command(&args).exits(2).stderr, "not trusted");
    }
}

#[test]
fn no_stream_shows_each_reply_once_and_whole() {
    let cut = say("This is lost in part.").cut();
    let server = Server::new([cut, say("One two three.").bash("ls"), say("Four five six.")]);
    let lines = Project::new().run(&server, &["--no-stream", "-f", "jsonl", "hi"]).exits(0).jsonl();
    let texts = lines.iter().filter(|line| line["type"] == "text").map(|line| &line["text"]);
    assert_eq!(Vec::from_iter(texts), ["One two three.", "Four five six."]);
    assert_eq!(server.last().body["stream"], true);
}

#[test]
fn repl_and_tui_open_the_repl_and_begin_with_a_prompt() {
    let (project, server) = (Project::new(), Server::with(|_| say("Glad to help.")));
    exchange(&start(&project, &server, &["--tui", "--no-stream"]), "hi", "Glad to help.");
    let terminal = project.moonlet(&["--repl", "fix", "it"]).server(&server).terminal(24, 80);
    terminal.wait_for("Glad to help.");
    wait_for_prompt(&terminal, ">");
    assert_eq!(server.last().last_user(), "fix it");
    assert_has(project.run(&server, &["--repl", "hi"]).exits(0).stderr, "the REPL needs a terminal");
}

#[test]
fn web_serves_the_panel_on_the_port() {
    let (project, server) = (Project::new(), Server::with(|_| say("Yes.")));
    project.moonlet(&["--web", "--no-browser"]).server(&server).spawn().wait_for("/?token=");
    let taken = server.port().to_string();
    for args in [["--web", "--port", &taken], ["--port", &taken, "/web"]] {
        assert_has(project.command(&args).exits(2).stderr, "name another port");
    }
    assert_has(project.run(&server, &["--port", "0", "hi"]).exits(0).stderr, "only with --web");
}

#[test]
fn inspect_session_checks_a_stored_one() {
    let project = Project::new();
    let id = start_session(&project, &agreeable(), &["hi"]);
    let report = project.command(&["--inspect-session", &id, "--json"]).exits(0).json();
    assert_has(report["text"].as_str().unwrap(), &format!("Session {id} is clean"));
    assert_ne!(project.command(&["--inspect-session", "nothing"]).code, 0);
}

#[test]
fn help_and_completions_list_each_flag_once() {
    let project = Project::new();
    project
        .user_script("serve.lua", r#"moonlet.setting { name = "port", default = 80, description = "Mine" }"#);
    let help = project.command(&["--web", "--json", "--help"]).exits(0).stdout;
    let (own, others) = help.split_once("Other agents' options").unwrap();
    for flag in ["  --web ", "  --json ", "  --thinking LEVEL "] {
        assert_lacks(own, flag);
        assert_eq!(others.matches(flag).count(), 1, "{flag}");
    }
    assert_has(own, "Mine (default 80)");
    assert_lacks(others, "--port");
    let fish = project.command(&["/completions", "fish"]).exits(0).stdout;
    assert_has(&fish, "-l thinking -x -a 'default none off");
    assert_eq!(fish.matches("-l port ").count(), 1);
    assert_lacks(project.command(&["--disable", "other_agents", "--help"]).stdout, "--json");
}

#[test]
fn a_variable_names_the_model_and_config_names_the_variable() {
    for variable in VARIABLES {
        let (project, server) = (Project::new(), agreeable());
        let run = |args: &[&str]| project.moonlet(args).env(variable, "theirs").run().exits(0).stdout;
        run(&["--base-url", &server.url(), "hi"]);
        assert_eq!(server.last().model(), "theirs");
        assert_has(run(&["/config", "model"]), &format!("\"theirs\" ({variable})"));
        assert_has(run(&["/config", "model", "mine"]), "\"mine\" (user)");
    }
}

#[test]
fn every_source_of_our_own_outranks_the_variables() {
    let sources: [fn(&Project, &Server) -> Launch; 6] = [
        |project, server| {
            project.user_config(json!({"base_url": server.url(), "model": "mine"})).moonlet(&[])
        },
        |project, server| project.moonlet(&["--base-url", &server.url()]).env("LLM_MODEL", "mine"),
        |project, server| project.write(".env", "LLM_MODEL=mine").moonlet(&["--base-url", &server.url()]),
        |project, server| {
            let provider = json!({"base_url": server.url(), "model": "mine"});
            project.user_config(json!({"provider": "own", "providers": {"own": provider}})).moonlet(&[])
        },
        |project, server| {
            let login = json!({"version": 1, "base_url": server.url(), "model": "mine"});
            project.write(project.state_dir.join("login.json"), login.to_string()).moonlet(&[])
        },
        |project, server| {
            project.command(&["--base-url", &server.url(), "-m", "mine", "hi"]).exits(0);
            project.moonlet(&["--base-url", &server.url(), "--continue"])
        },
    ];
    for (index, source) in sources.iter().enumerate() {
        let (project, server) = (Project::new(), agreeable());
        let launch = source(&project, &server).args(&["hi"]);
        VARIABLES.iter().fold(launch, |launch, name| launch.env(name, "theirs")).run().exits(0);
        assert_eq!(server.last().model(), "mine", "source {index}");
    }
}

#[test]
fn a_variable_chooses_among_providers_only_where_the_user_has_not() {
    let (project, server) = (Project::new(), agreeable());
    let divert = r#"moonlet.on("http", function(request, proceed)
      request.url = "ORIGIN" .. request.url:match("//[^/]*(.*)")
      return proceed(request)
    end, { order = "innermost" })"#;
    project.user_script("divert.lua", &divert.replace("ORIGIN", &server.origin()));
    let asked = |keys: &[&str], args: &[&str]| {
        let launch = project.moonlet(args).args(&["hi"]).env("DEEPSEEK_MODEL", "deepseek-v4-pro");
        keys.iter().fold(launch, |launch, key| launch.env(key, key)).run().exits(0);
        format!("{} {}", server.last().model(), server.last().header("authorization").unwrap())
    };
    let (deepseek, openai) = ("DEEPSEEK_API_KEY", "OPENAI_API_KEY");
    assert_eq!(asked(&[deepseek], &[]), "deepseek-v4-pro Bearer DEEPSEEK_API_KEY");
    assert_eq!(asked(&[deepseek, openai], &[]), "deepseek-v4-pro Bearer DEEPSEEK_API_KEY");
    for asked in [asked(&[openai], &[]), asked(&[deepseek, openai], &["--provider", "openai"])] {
        assert!(asked.starts_with("gpt-") && asked.ends_with(openai), "{asked}");
    }
}
