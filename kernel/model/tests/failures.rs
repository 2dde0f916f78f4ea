use super::*;
use crate::model::FailureKind::Transient;

#[test]
fn the_servers_words_are_found_in_every_shape() {
    for body in [
        r#"{"error":{"message":"No"}}"#,
        r#"[{"error":{"message":"No"}}]"#,
        r#"{"error":"No"}"#,
        r#"{"code":2,"message":"No"}"#,
        "No\n",
    ] {
        assert_eq!(Failure::from_response(400, None, body).message, "No (HTTP 400)");
    }
}

#[test]
fn a_stream_that_breaks_down_may_be_asked_for_again() {
    assert_eq!(decode("chat", &chat_stream(&[], "network_error")).unwrap_err().kind, Transient);
    assert_eq!(decode("chat", "data: {\"choices\n\ndata: [DONE]\n\n").unwrap_err().kind, Transient);
}
