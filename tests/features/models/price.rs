//! From a model's price to a reply's cost.

use crate::support::*;

#[test]
fn cost_follows_the_cache_and_the_length_of_the_prompt() {
    let price = json!({"input": 2, "cached": 0.5, "cache_write": 4, "output": 10,
        "long": {"above": 1_000_000, "input": 20, "output": 0}});
    let project = Project::new();
    project.user_config(json!({"models": {"mock": {"price": price}}}));
    let cost = |usage: Value, output_tokens: u32| {
        let events = [
            json!({"type": "message_start", "message": {"usage": usage}}),
            json!({"type": "content_block_start", "content_block": {"type": "text", "text": "Done."}}),
            json!({"type": "message_delta", "usage": {"input_tokens": null, "output_tokens": output_tokens}}),
            json!({"type": "message_stop"}),
        ];
        let server = Server::new([sse(events.map(|event| format!("data: {event}\n\n")).concat())]);
        project.run(&server, &["--api", "messages", "-f", "json", "Go."]).exits(0).json()["cost_usd"].as_f64()
    };
    let usage = json!({"input_tokens": 250_000, "cache_read_input_tokens": 500_000,
        "cache_creation_input_tokens": 250_000, "output_tokens": 1});
    assert_eq!(cost(usage, 100_000), Some(0.5 + 0.25 + 1.0 + 1.0));
    assert_eq!(cost(json!({"input_tokens": 2_000_000}), 100_000), Some(40.0));
    assert_eq!(cost(json!({}), 0), None, "a server that reports no tokens");
}

#[test]
fn a_malformed_price_is_refused_before_any_request() {
    for price in [
        "{ input = 1 }",
        "{ input = 1, output = -1 }",
        "{ input = 1, output = 1, long = { input = 1, output = 1 } }",
        "3",
    ] {
        let script = r#"moonlet.on("model", function(event, proceed)
          event.model.price = PRICE
          return proceed(event)
        end)"#;
        let (project, server) = (Project::new(), Server::new([]));
        project.user_script("price.lua", &script.replace("PRICE", price));
        assert_has(project.run(&server, &["Go."]).exits(2).stderr, "the model's `price` must be");
    }
}
