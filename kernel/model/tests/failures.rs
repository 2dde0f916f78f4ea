use super::*;
use crate::model::FailureKind::{self, *};
use crate::model::backoff;
use crate::model::waits::unix_time;

fn with_header(status: u16, name: &str, value: &str) -> Failure {
    Failure::from_response(status, &[(name.into(), value.into())], "")
}

#[test]
fn words_count_for_more_than_the_status() {
    let cases: &[(u16, &str, FailureKind)] = &[
        (429, r#"{"error":{"message":"Pay up","type":"insufficient_quota"}}"#, Billing),
        (
            429,
            r#"{"error":{"code":"insufficient_quota","message":"See /error-code#token-limit"}}"#,
            Transient,
        ),
        (
            429,
            r#"{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}"#,
            Billing,
        ),
        (429, r#"{"error":{"code":"1113","message":"x"}}"#, Billing),
        (
            429,
            r#"[{"error":{"message":"Check your billing details","status":"RESOURCE_EXHAUSTED"}}]"#,
            Transient,
        ),
        (429, r#"[{"error":{"message":"Quota exceeded, limit: 0"}}]"#, Billing),
        (429, "Too many tokens a minute", Transient),
        (402, "", Billing),
        (400, "Your credit balance is too low", Billing),
        (401, "no", Auth),
        (400, include_str!("../../../tests/fixtures/streams/overflow.json"), Overflow),
        (500, "the request exceeds the available context size", Overflow),
        (400, "Prompt is too long: 9 tokens > 8 maximum", Overflow),
        (413, "rate_limit_exceeded", Overflow),
        (400, "This block is bound to a different conversation", Reasoning),
        (400, r#"{"error":{"code":"invalid_encrypted_content"}}"#, Reasoning),
        (400, "Could not process image", Image),
        (404, "no such model", Invalid),
        (529, "<html>Overloaded</html>", Transient),
    ];
    for (status, body, kind) in cases {
        assert_eq!(Failure::from_response(*status, &[], body).kind, *kind, "{body}");
    }
    assert_eq!(with_header(402, "retry-after", "1").kind, Transient);
    assert_eq!(with_header(500, "x-should-retry", "false").kind, Invalid);
}

#[test]
fn the_servers_words_are_found_in_every_shape() {
    for body in [
        r#"{"error":{"message":"No"}}"#,
        r#"[{"error":{"message":"No"}}]"#,
        r#"{"error":"No"}"#,
        r#"{"code":2,"message":"No"}"#,
        "No\n",
    ] {
        assert_eq!(Failure::from_response(400, &[], body).message, "No (HTTP 400)");
    }
}

#[test]
fn an_error_inside_a_stream_is_a_failure() {
    for (api, event, kind) in [
        (
            "messages",
            json!({ "type": "error", "error": { "type": "overloaded_error", "message": "No" } }),
            Transient,
        ),
        ("chat", json!({ "error": { "code": 402, "message": "No" } }), Billing),
        ("chat", json!({ "base_resp": { "status_code": 1008, "status_msg": "No" } }), Billing),
        (
            "responses",
            json!({ "type": "error", "code": "context_length_exceeded", "message": "No" }),
            Overflow,
        ),
        (
            "responses",
            json!({ "type": "response.failed", "response": { "error": { "code": "invalid_prompt", "message": "No" } } }),
            Invalid,
        ),
    ] {
        assert_eq!(decode(api, &sse(&[event])).unwrap_err(), Failure::new(kind, "No".into()));
    }
    assert_eq!(decode("chat", &chat_stream(&[], "network_error")).unwrap_err().kind, Transient);
    assert_eq!(decode("chat", "data: {\"choices\n\ndata: [DONE]\n\n").unwrap_err().kind, Transient);
}

#[test]
fn waits_are_read_from_headers_and_words() {
    assert_eq!(with_header(429, "retry-after", "1.5").retry_after, Some(1.5));
    assert_eq!(with_header(429, "retry-after-ms", "250").retry_after, Some(0.25));
    assert_eq!(with_header(429, "retry-after", "NaN").retry_after, None);
    assert_eq!(with_header(429, "retry-after", "Sun, 06 Nov 1994 08:49:37 GMT").retry_after, Some(0.0));
    assert_eq!(unix_time("Sun, 06 Nov 1994 08:49:37 GMT"), Some(784_111_777));
    assert_eq!(unix_time("Thu, 29 Feb 2024 00:00:00 GMT"), Some(1_709_164_800));
    for (words, wait) in [
        ("Please retry in 59.5s.", Some(59.5)),
        ("Try again in 1m30s", Some(90.0)),
        ("Try again in a while", None),
    ] {
        assert_eq!(Failure::from_response(429, &[], words).retry_after, wait);
    }
    assert!((0.375..=0.5).contains(&backoff(1)) && (22.5..=30.0).contains(&backoff(u32::MAX)));
}
