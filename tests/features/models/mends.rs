//! Fields, caps, levels, schemas and protocols that a server rejects.

use super::*;

/// A server that gives `rejection` to each request that `is_wrong`, and otherwise has one call made.
fn picky(is_wrong: impl Fn(&Value) -> bool + Send + Sync + 'static, rejection: Reply) -> Server {
    Server::with(move |request| match request.results().len() {
        _ if is_wrong(&request.body) => rejection.clone(),
        0 => read_file("a"),
        _ => say("Done."),
    })
}

fn refusing_stream_options() -> Server {
    picky(|body| body.get("stream_options").is_some(), error(400, "Unknown name \"stream_options\""))
}

fn blaming(parameter: &str, message: &str) -> Reply {
    refusal(400, json!({"error": {"message": message, "type": "invalid_request_error", "param": parameter}}))
}

#[test]
fn a_rejected_field_is_dropped_and_stays_dropped() {
    let pydantic = json!({"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]});
    let unverified = "Your organization must be verified to generate reasoning summaries.";
    for (provider, field, kept, rejection) in [
        ("openai", "/reasoning/summary", "/reasoning/effort", error(400, unverified)),
        ("openai", "/reasoning/summary", "/include", blaming("reasoning.summary", "No.")),
        (
            "openai",
            "/include",
            "/store",
            blaming("include", "Encrypted content is not supported with this model."),
        ),
        (
            "openai",
            "/prompt_cache_key",
            "/store",
            error(400, "Unrecognized request argument: prompt_cache_key"),
        ),
        ("groq", "/stream_options", "/stream", refusal(422, pydantic)),
        ("glm", "/tool_stream", "/thinking", error(400, "unknown field `tool_stream`")),
        (
            "anthropic",
            "/cache_control",
            "/thinking",
            error(400, "cache_control: Extra inputs are not permitted"),
        ),
        (
            "anthropic",
            "/thinking/display",
            "/thinking/type",
            error(400, "thinking.adaptive.display: Extra inputs"),
        ),
        (
            "anthropic",
            "/thinking",
            "/max_tokens",
            error(400, "adaptive thinking is not supported on this model"),
        ),
    ] {
        let server = picky(move |body| body.pointer(field).is_some(), rejection);
        let project = diverted(&server);
        let run = |args| {
            let launch = project.moonlet(&["--provider", provider, "--api-key", "k", "--effort", "high"]);
            launch.args(args).run().exits(0).stderr
        };
        assert_has(run(&["Go."]), &format!("requests with no {}", field[1..].replace('/', ".")));
        assert!(server.last().body.pointer(kept).is_some(), "{field} took {kept} along");
        assert_lacks(run(&["A new session."]), "requests with");
        std::fs::remove_dir_all(project.state_dir.join("models")).unwrap();
        run(&["-c", "The log alone has it."]);
        assert_eq!(server.count(), 1 + 2 + 2 + 1, "{field}");
    }
}

#[test]
fn what_guards_privacy_or_is_the_users_own_is_never_dropped() {
    for message in ["Items are not persisted when `store` is set to false.", "Unknown provider preference"] {
        let server = Server::new([error(400, message)]);
        let project = Project::new();
        project.user_config(json!({"models": {"mock": {"body": {"provider": {"data_collection": "deny"}}}}}));
        project.run(&server, &["--api", "responses", "Go."]).exits(1);
    }
}

#[test]
fn a_cap_becomes_the_one_that_the_server_names() {
    for (status, message, cap) in [
        (
            402,
            "This request requires more credits, or fewer max_tokens. You requested up to 64000 tokens, but can only afford 27342.",
            27342,
        ),
        (
            400,
            "max_tokens: 64000 > 32000, which is the maximum allowed number of output tokens for mock",
            32000,
        ),
        (400, "max_tokens is too large: 64000. This model supports at most 16,384 completion tokens.", 16384),
        (400, "Error code: 400 - max_tokens must be <= 300 (request 20261231, backend 503)", 300),
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        (
            400,
            "It has a maxOutputTokens value of 64000 but the supported range is from 1 (inclusive) to 8193 (exclusive).",
            8192,
        ),
    ] {
        let server = picky(move |body| body["max_tokens"].as_u64() > Some(cap), error(status, message));
        Project::new().run(&server, &["--max-output", "64000", "Go."]).exits(0);
        assert_eq!((server.count(), &server.last().body["max_tokens"]), (3, &json!(cap)), "{message}");
    }
}

#[test]
fn a_number_that_is_no_bound_does_not_become_the_cap() {
    let rejection = error(400, "Error code: 400 - max_tokens is not supported by gateway 2026");
    let server = picky(|body| body.get("max_tokens").is_some(), rejection);
    Project::new().run(&server, &["--max-output", "64000", "Go."]).exits(0);
    assert_eq!((server.count(), &server.last().body["max_completion_tokens"]), (3, &json!(64000)));
}

#[test]
fn a_mend_that_was_never_proved_is_taken_back() {
    let server =
        Server::new([error(400, "Unknown name \"stream_options\""), error(401, "No."), say("Done.")]);
    let project = Project::new();
    project.run(&server, &["Go."]).exits(1);
    project.run(&server, &["-c", "More."]).exits(0);
    assert!(server.last().body.get("stream_options").is_some());
}

#[test]
fn what_can_be_afforded_caps_a_request_that_had_no_cap_but_not_the_next_session() {
    let server =
        picky(|body| body["max_completion_tokens"] != 27342, error(402, "You can only afford 27342."));
    let project = diverted(&server);
    for _ in 0..2 {
        project.moonlet(&["-m", "openrouter/acme/big", "Go."]).env("OPENROUTER_API_KEY", "k").run().exits(0);
    }
    assert_eq!(server.count(), 2 * 3);
    let broke = Server::new([error(402, "You can only afford 12.")]);
    assert_has(Project::new().run(&broke, &["Go."]).exits(1).stderr, "afford 12");
}

#[test]
fn a_cap_goes_under_its_other_name_or_not_at_all() {
    let message =
        "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.";
    let server = picky(|body| body.get("max_tokens").is_some(), error(400, message));
    Project::new().run(&server, &["--max-output", "900", "Go."]).exits(0);
    assert_eq!(server.last().body["max_completion_tokens"], 900);

    let rejection = error(400, "Unsupported parameter: max_output_tokens");
    let server = picky(|body| body.get("max_output_tokens").is_some(), rejection);
    Project::new().run(&server, &["--api", "responses", "--max-output", "900", "Go."]).exits(0);
}

#[test]
fn an_effort_becomes_the_nearest_that_the_server_names_or_none() {
    for (message, sent) in [
        (
            "invalid reasoning value: 'minimal' (must be \"high\", \"medium\", \"low\", or \"none\")",
            json!("low"),
        ),
        ("\"mock\" does not support thinking", Value::Null),
    ] {
        let server = picky(|body| body["reasoning_effort"] == "minimal", error(400, message));
        Project::new().run(&server, &["--effort", "minimal", "Go."]).exits(0);
        assert_eq!((server.count(), &server.last().body["reasoning_effort"]), (3, &sent));
    }
}

#[test]
fn a_refused_effort_does_not_cost_the_others() {
    let server = picky(|body| body["reasoning_effort"] == "low", error(400, "Bad reasoning_effort"));
    let project = Project::new();
    project.run(&server, &["--effort", "low", "Go."]).exits(0);
    project.run(&server, &["-c", "--effort", "high", "More."]).exits(0);
    assert_eq!(server.last().body["reasoning_effort"], "high");
}

#[test]
fn a_proxy_gets_the_protocol_that_works_unless_one_was_chosen() {
    let message =
        "Function tools with reasoning_effort are not supported for gpt-6.1-sol. Please use /v1/responses.";
    for rejection in [error(400, message), page(404, "text/plain", "Not Found")] {
        let server = picky(|body| body.get("messages").is_some(), rejection);
        let run = |project: Project, args| {
            let launch = project.moonlet(&["-m", "gpt-6.1-sol", "--effort", "high", "Go."]).args(args);
            launch.env("OPENAI_BASE_URL", server.url()).run()
        };
        run(Project::new(), &[]).exits(0);
        let body = server.last().body;
        assert_eq!((server.count(), server.last().api()), (3, Some(Api::Responses)));
        assert_eq!((&body["reasoning"]["effort"], body.get("reasoning_effort")), (&json!("high"), None));
        run(Project::new(), &["--api", "chat"]).exits(1);
        assert_eq!(server.last().api(), Some(Api::Chat));
    }
}

#[test]
fn an_object_without_properties_goes_as_text_and_comes_back_as_an_object() {
    let message = "* GenerateContentRequest.tools[0].function_declarations[7].parameters.properties[args].properties: \
                   should be non-empty for OBJECT type";
    let server = Server::with(move |request| match request.results().len() {
        _ if request.tool("use_tool")["schema"]["properties"]["args"]["type"] == "object" => {
            refusal(400, json!([{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]))
        }
        0 => call("use_tool", json!({"name": "double", "args": "{\"n\": 21}"})),
        _ => say(request.last_result()),
    });
    let project = Project::new();
    project.user_script(
        "double.lua",
        "moonlet.tool { name = 'double', description = 'Double.', deferred = true, readonly = true,
           params = { n = 'integer: it' }, run = function(args) return tostring(2 * args.n) end }",
    );
    for expected in [3, 5] {
        assert_eq!(project.run(&server, &["Go."]).exits(0).stdout, "42\n");
        assert_eq!((server.count(), project.entries_of("prompt").len()), (expected, 1));
    }
    let other = agreeable();
    project.run(&other, &["-c", "More."]).exits(0);
    assert_eq!(other.last().tool("use_tool"), server.request(0).tool("use_tool"));
}

#[test]
fn a_server_that_takes_no_null_gets_empty_text() {
    let rejection = error(400, "messages.2.content: Input should be a valid string");
    let server = picky(|body| body["messages"][2].get("content") == Some(&Value::Null), rejection);
    Project::new().run(&server, &["Go."]).exits(0);
    assert_eq!((server.count(), &server.last().body["messages"][2]["content"]), (3, &json!("")));
}

#[test]
fn an_organisation_that_may_not_stream_gets_whole_replies() {
    let server =
        Server::with(|request| match request.body.get("stream").or(request.body.get("stream_options")) {
            Some(_) => blaming("stream", "Your organization must be verified to stream this model."),
            None => json_page(json!({"choices": [{"message": {"content": "Whole."}}]})),
        });
    assert_eq!(Project::new().run(&server.lenient(), &["Go."]).exits(0).stdout, "Whole.\n");
}

#[test]
fn remembered_mends_that_are_damaged_or_old_are_found_out_anew() {
    let server = refusing_stream_options();
    let project = Project::new();
    project.run(&server, &["Go."]).exits(0);
    let file = project.files(project.state_dir.join("models")).remove(0);
    for text in ["", "[]", r#"{"version": 1, "mends": [{"without": 3}]}"#, r#"{"version": 1, "mends": {}}"#] {
        assert_has(project.write(&file, text).run(&server, &["Go."]).exits(0).stderr, "no stream_options");
    }
    std::fs::File::open(&file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_has(project.run(&server, &["Go."]).exits(0).stderr, "no stream_options");
}

#[test]
fn damaged_mends_in_a_log_are_passed_over() {
    let server = refusing_stream_options();
    let project = Project::new();
    project.run(&server, &["Go."]).exits(0);
    let log = project.files(project.state_dir.join("sessions")).remove(0);
    let (whole, damaged) = (r#""without":["stream_options"]"#, r#""without":7"#);
    assert_has(project.read(&log), whole);
    project.write(&log, project.read(&log).replace(whole, damaged)).run(&server, &["-c", "More."]).exits(0);
}
