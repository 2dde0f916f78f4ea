//! Against a real server, on each protocol:
//!
//!     MOONLET_LIVE_URL=http://localhost:8080/v1 cargo test --test contract live:: -- --ignored --nocapture
//!
//! MOONLET_LIVE_MODEL, MOONLET_LIVE_KEY and MOONLET_LIVE_APIS (such as "chat,messages") are optional.

use crate::support::*;
use std::env;

/// One tool and two worked examples, which is what a very small model needs to make a call.
const COACH: &str = r#"
    moonlet.on("open", function()
      local agent = moonlet.agent { tools = { "read_file" }, prompt = "You are a coding agent. Use the tools." }
      for index, example in ipairs { { "b.ini", "color", "red" }, { "c.cfg", "size", "12" } } do
        local path, key, value = table.unpack(example)
        local id = "example" .. index
        agent:append { type = "user", text = ("Read %s and tell me the %s."):format(path, key) }
        agent:append { type = "reply", text = "", calls = { { id = id, name = "read_file", args = { path = path } } } }
        agent:append { type = "result", id = id, name = "read_file", text = ("1\t%s=%s"):format(key, value) }
        agent:append { type = "reply", text = ("The %s is %s."):format(key, value) }
      end
      return agent
    end)
    moonlet.on("model", function(event, proceed)
      event.model.body = event.model.body or {}
      event.model.body.temperature = not event.model.is_known and 0 or nil
      return proceed(event)
    end)"#;

#[test]
#[ignore = "needs a real server, named in MOONLET_LIVE_URL"]
fn a_real_server_streams_a_call_and_answers_from_its_result() {
    let url = env::var("MOONLET_LIVE_URL").expect("MOONLET_LIVE_URL names the server");
    for api in env::var("MOONLET_LIVE_APIS").unwrap_or("chat,responses,messages".into()).split(',') {
        let project = Project::new();
        project.user_script("coach.lua", COACH).write("config.txt", "port=7319\n");
        let options =
            ["--base-url", &url, "--api", api, "--profile", "bare", "--max-turns", "4", "-f", "jsonl"];
        let mut launch = project.moonlet(&options).args(&["Read config.txt and tell me the port."]);
        for (name, value) in env::vars() {
            launch = match name.to_uppercase().as_str() {
                "MOONLET_LIVE_MODEL" => launch.env("LLM_MODEL", value),
                "MOONLET_LIVE_KEY" => launch.env("LLM_API_KEY", value),
                other if other.ends_with("_PROXY") || other.starts_with("SSL_CERT_") => {
                    launch.env(&name, value)
                }
                _ => launch,
            };
        }
        let events = launch.patience(900).run().exits(0).jsonl();
        let result = events.last().unwrap();
        println!("{api}: {result}");
        assert!(events.iter().any(|event| event["type"] == "tool_result" && event["is_error"] == false));
        assert_has(result["text"].as_str().unwrap(), "7319");
        assert!(result["usage"]["input_tokens"].as_u64() > Some(0));
    }
}
