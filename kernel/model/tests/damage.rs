//! A stream with one damaged event gives the original reply, or a failure that may pass.
//!
//! Left out is what no reader can detect: an event that is lost whole, and a value that becomes another of its type.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::decoding::recorded;
use super::fuzz::places;
use super::*;
use crate::model::FailureKind;

/// What the user reads and what runs.
fn gist(reply: &Reply) -> Value {
    let calls = Vec::from_iter(reply.calls.iter().map(|call| json!([call.name, call.args, call.error])));
    json!([reply.text.decode(), calls, format!("{:?}", reply.stop)])
}

/// One letter is changed, added or lost.
fn mangle(word: &str, at: Index) -> String {
    let (start, end) = word.split_at(at.index(word.len()));
    let rest = end.split_at(1).1;
    [format!("{start}X{rest}"), format!("{start}X{end}"), format!("{start}{rest}")][at.index(999) % 3].clone()
}

/// `line` is a `data:` line with a JSON object. What is given stands for it and for the blank line after it.
fn damage(line: &str, kind: usize, at: Index, other: Index) -> Vec<u8> {
    let data = line.strip_prefix("data: ").unwrap();
    let mut event: Value = serde_json::from_str(data).unwrap();
    let places = places(&event, "");
    let place = at.get(&places[..places.len() - 1]);
    let (before, after) = data.as_bytes().split_at(1 + at.index(data.len() - 1));
    let data: Vec<u8> = match kind {
        0 => before.into(),
        1 => after.into(),
        2 => [before, b"\xff", after].concat(),
        3 => [before, b"\n", after].concat(),
        4 => return line.into(),
        5 => return format!("{}{data}\n\n", mangle("data: ", at)).into(),
        6 => return format!("{}{data}\n\n", at.get(&["", ": ", "id: "])).into(),
        7 => {
            let (parent, key) = place.rsplit_once('/').unwrap();
            if let Some(fields) = event.pointer_mut(parent).unwrap().as_object_mut() {
                let value = fields.remove(key).unwrap();
                fields.insert(mangle(key, other), value);
            }
            event.to_string().into()
        }
        8 => {
            if let Some(kind) = event["type"].as_str() {
                event["type"] = mangle(kind, at).into();
            }
            event.to_string().into()
        }
        _ => {
            let value = event.pointer_mut(place).unwrap();
            if !value.is_number() {
                *value = other.get(&[json!(7), json!(false), json!([7])]).clone();
            }
            event.to_string().into()
        }
    };
    [b"data: ", &data[..], b"\n\n"].concat()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn one_damaged_event_never_changes_the_reply(
        api in select(&APIS[..]),
        case in select(&["toolcall", "followup", "truncated"][..]),
        kind in 0..10usize,
        [event, at, other] in any::<[Index; 3]>(),
        piece_size in 1..999usize,
    ) {
        let good = recorded(api, case);
        let start = *event.get(&Vec::from_iter(good.match_indices("data: {").map(|(start, _)| start)));
        let (line, rest) = good.split_at(start).1.split_once("\n\n").unwrap();
        let damaged = damage(line, kind, at, other);
        let stream = [&good.as_bytes()[..start], &damaged, rest.as_bytes()].concat();
        let damaged = String::from_utf8_lossy(&damaged);
        match decode_pieces(&model(api, json!({})), stream.chunks(piece_size)) {
            Ok(reply) => prop_assert_eq!(gist(&reply), gist(&decode(api, &good).unwrap()), "{}", damaged),
            Err(failure) => {
                let is_retried = failure.kind == FailureKind::Transient || failure.server_error.is_some();
                prop_assert!(is_retried, "{damaged}: {failure:?}");
            }
        }
    }
}
