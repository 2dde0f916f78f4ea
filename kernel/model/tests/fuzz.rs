//! Whatever a server sends, the outcome is a failure or a reply that can be stored and sent back.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::decoding::recorded;
use super::*;
use crate::agent::{Entry, History, Message};

fn junk() -> impl Strategy<Value = Value> {
    let keys = "choices delta message tool_calls function function_call arguments reasoning_details type index \
        item content_block response output content usage prompt_tokens cost text thinking signature id call_id \
        name input partial_json finish_reason stop_reason status extra_content summary";
    let words = "text thinking tool_use reasoning reasoning.text content_block_start content_block_delta \
        message_delta message_stop response.output_item.added response.output_item.done response.completed \
        function_call message length refusal <think> </think> { } {} é語🙂";
    let one_of = |list: &'static str| select(Vec::from_iter(list.split(' ')));
    let leaf = prop_oneof![
        Just(Value::Null),
        select(&[0.0, 1.0, -1.0, 0.5, 1e19, f64::MAX][..]).prop_map(Value::from),
        (0..3).prop_map(Value::from),
        one_of(words).prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 32, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((one_of(keys), inner), 0..6).prop_map(Value::from_iter),
        ]
    })
}

fn good_stream(api: &str, case: usize) -> String {
    let recording = ["toolcall", "followup", "truncated"].get(case);
    recording.map_or_else(|| thoughtful_stream(api), |case| recorded(api, case))
}

/// The JSON pointer of everything in `value`.
pub fn places(value: &Value, here: &str) -> Vec<String> {
    let inside: Vec<(String, &Value)> = match value {
        Value::Array(items) => (0..).zip(items).map(|(at, item)| (format!("{here}/{at}"), item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (format!("{here}/{key}"), field)).collect(),
        _ => Vec::new(),
    };
    inside.iter().flat_map(|(path, value)| places(value, path)).chain([here.to_owned()]).collect()
}

fn assert_usable(api: &str, stream: &[u8], piece_size: usize) {
    let model = model(api, json!({}));
    let mut decoder = model.decoder();
    let fed = stream.chunks(piece_size).try_for_each(|piece| decoder.feed(piece).map(drop));
    let Ok(mut reply) = fed.and_then(|()| decoder.finish()) else { return };
    assert!(reply.usage.cost_usd.is_none_or(|cost| (2.0 * cost).is_finite()));
    History::default().admit(1, &mut reply);
    let stored = serde_json::from_str(&reply.to_json().to_string()).unwrap();
    let Ok(Entry::Message(message)) = Entry::from_json(&stored) else { panic!("not an entry: {stored}") };
    assert_eq!(message, Message::Reply(reply));
    let request =
        String::from_utf8(model.request(&Default::default(), &[&message], "").body.concat()).unwrap();
    assert!(serde_json::from_str::<Value>(&request).is_ok(), "{request}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_stream_with_damaged_bytes(
        api in select(&APIS[..]),
        case in 0..6usize,
        damage in prop::collection::vec((any::<Index>(), 0..30usize, select(&SPLINTERS[..])), 1..5),
        piece_size in 1..999usize,
    ) {
        let mut stream = good_stream(api, case).into_bytes();
        for (at, length, splinter) in damage {
            let at = at.index(stream.len());
            stream.splice(at..stream.len().min(at + length), splinter.iter().copied());
        }
        assert_usable(api, &stream, piece_size);
    }

    #[test]
    fn a_stream_with_fields_of_any_shape(
        api in select(&APIS[..]),
        case in 0..9usize,
        changes in prop::collection::vec((any::<Index>(), junk()), 1..6),
        is_plain_body: bool,
    ) {
        let stream = good_stream(api, case);
        let lines = stream.lines().filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data:")?).ok());
        let mut events = Value::from_iter(lines);
        for (place, junk) in changes {
            let places = places(&events, "");
            *events.pointer_mut(place.get::<String>(&places)).unwrap() = junk;
        }
        let events = events.as_array().cloned().unwrap_or_default();
        match events.last() {
            Some(last) if is_plain_body => assert_usable(api, last.get("response").unwrap_or(last).to_string().as_bytes(), 7),
            _ => assert_usable(api, sse(&events).as_bytes(), 999),
        }
    }

    #[test]
    fn events_of_any_shape_before_a_good_stream(api in select(&APIS[..]), events in prop::collection::vec(junk(), 0..6)) {
        assert_usable(api, (sse(&events) + &thoughtful_stream(api)).as_bytes(), 999);
    }
}

const SPLINTERS: [&[u8]; 16] = [
    b"",
    b"\n",
    b"\r",
    b"\n\n",
    b"\"",
    b"\\",
    b"{",
    b"]",
    b"\xe8",
    b"\0",
    b"\\ud83d",
    b"\\ude42",
    b"\\u\xc3\xa9",
    b"\ndata:",
    b"\nevent: error\n",
    b"\n\ndata: [DONE]\n",
];
