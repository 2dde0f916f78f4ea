//! What a server's error is taken to mean, and how long a wait it asks for.

use crate::support::*;

/// The reply that a script gets for each answer of the server, with no retries.
fn replies(api: &str, answers: Vec<Reply>) -> Vec<Value> {
    let script = r#"moonlet.command { name = "probe", run = function(count, agent)
        local replies = {}
        for index = 1, tonumber(count) do
          replies[index] = agent:request({ system = "Answer.", text = "Go." })
        end
        return moonlet.json.encode(replies)
    end }"#;
    let (project, count) = (Project::new(), answers.len().to_string());
    project.user_script("probe.lua", script);
    let run = project.run(&Server::new(answers), &["--api", api, "--retries", "0", "/probe", &count]);
    serde_json::from_str(&run.exits(0).stdout).unwrap()
}

fn refusal(status: u16, body: &str) -> Reply {
    page(status, "application/json", body)
}

fn assert_field(field: &str, cases: Vec<(Reply, impl Into<Value>)>) {
    let (answers, expected): (_, Vec<Value>) =
        cases.into_iter().map(|(answer, expected)| (answer, expected.into())).unzip();
    for (reply, expected) in replies("chat", answers).iter().zip(expected) {
        assert_eq!(reply[field], expected, "{reply}");
    }
}

#[test]
fn words_count_for_more_than_the_status() {
    let cases = [
        (429, r#"{"error":{"message":"Pay up","type":"insufficient_quota"}}"#, "billing"),
        (
            429,
            r#"{"error":{"code":"insufficient_quota","message":"See /error-code#token-limit"}}"#,
            "transient",
        ),
        (
            429,
            r#"{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}"#,
            "billing",
        ),
        (429, r#"{"error":{"code":"1113","message":"x"}}"#, "billing"),
        (
            429,
            r#"[{"error":{"message":"Check your billing details","status":"RESOURCE_EXHAUSTED"}}]"#,
            "transient",
        ),
        (429, r#"[{"error":{"message":"Quota exceeded, limit: 0"}}]"#, "billing"),
        (429, "Too many tokens a minute", "transient"),
        (402, "", "billing"),
        (400, "Your credit balance is too low", "billing"),
        (401, "no", "auth"),
        (400, include_str!("../../fixtures/streams/overflow.json"), "overflow"),
        (500, "the request exceeds the available context size", "overflow"),
        (400, "Prompt is too long: 9 tokens > 8 maximum", "overflow"),
        (413, "rate_limit_exceeded", "overflow"),
        (400, "This block is bound to a different conversation", "reasoning"),
        (400, r#"{"error":{"code":"invalid_encrypted_content"}}"#, "reasoning"),
        (400, "Could not process image", "image"),
        (404, "no such model", "invalid"),
        (529, "<html>Overloaded</html>", "transient"),
    ];
    let mut cases = Vec::from(cases.map(|(status, body, kind)| (refusal(status, body), kind)));
    cases.push((refusal(402, "").header("retry-after", "1"), "transient"));
    cases.push((refusal(500, "").header("x-should-retry", "false"), "invalid"));
    assert_field("kind", cases);
}

#[test]
fn an_error_inside_a_stream_is_judged_too() {
    let failed = json!({"error": {"code": "invalid_prompt", "message": "No"}});
    for (api, event, kind) in [
        (
            "messages",
            json!({"type": "error", "error": {"type": "overloaded_error", "message": "No"}}),
            "transient",
        ),
        ("chat", json!({"error": {"code": 402, "message": "No"}}), "billing"),
        ("chat", json!({"base_resp": {"status_code": 1008, "status_msg": "No"}}), "billing"),
        (
            "responses",
            json!({"type": "error", "code": "context_length_exceeded", "message": "No"}),
            "overflow",
        ),
        ("responses", json!({"type": "response.failed", "response": failed}), "invalid"),
    ] {
        let replies = replies(api, vec![sse(format!("data: {event}\n\n"))]);
        assert_eq!(replies, [json!({"is_error": true, "kind": kind, "text": "No"})]);
    }
}

#[test]
fn waits_are_read_from_headers_and_words() {
    let busy = |name, value| refusal(429, "").header(name, value);
    let cases = vec![
        (busy("retry-after", "1.5"), Some(1.5)),
        (busy("retry-after-ms", "250"), Some(0.25)),
        (busy("retry-after", "NaN"), None),
        (busy("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"), Some(0.0)),
        (refusal(429, "Please retry in 59.5s."), Some(59.5)),
        (refusal(429, "Try again in 1m30s"), Some(90.0)),
        (refusal(429, "Try again in a while"), None),
    ];
    assert_field("retry_after", cases);
}

#[test]
fn dates_and_backoff_are_right_and_any_wording_gives_a_wait_that_json_can_hold() {
    let script = r#"
        local server_errors, waits = require("recovery.server_errors"), require("recovery.waits")
        local function jumble(pieces)
          local text = ""
          for _ = 1, math.random(0, 6) do
            text = text .. pieces[math.random(#pieces)]
          end
          return text
        end
        moonlet.command { name = "check", run = function()
          assert(waits.unix_time("Sun, 06 Nov 1994 08:49:37 GMT") == 784111777)
          assert(waits.unix_time("Thu, 29 Feb 2024 00:00:00 GMT") == 1709164800)
          local first, last = waits.backoff(1), waits.backoff(1 << 32)
          assert(first >= 0.375 and first <= 0.5 and last >= 22.5 and last <= 30)
          math.randomseed(1)
          for _ = 1, 2000 do
            local body = "retry in " .. jumble({ ("9"):rep(308), "1", ".", "h", "m", "s", " ", "é", "-" })
            local header = jumble({ "9", "999", "e", ".", "-", "inf", "NaN", "Sun, 9 Jan ", "99 ", "9:9:9 GMT" })
            local reported = { status = math.random(100, 999), code = "", body = body, headers = { ["retry-after"] = header } }
            local _, seconds = server_errors.judge(reported)
            assert(not seconds or seconds >= 0 and seconds < math.huge, header .. body)
          end
          return "passed"
        end }"#;
    let project = Project::new();
    project.user_script("check.lua", script);
    assert_eq!(project.moonlet(&["/check"]).run().exits(0).stdout, "passed\n");
}
