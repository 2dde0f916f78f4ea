use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn fold(entries: impl IntoIterator<Item = Value>) -> History {
    let mut history = History::default();
    for (index, json) in entries.into_iter().enumerate() {
        // A refused entry is what the loader reports as damage and skips.
        let _ = history.apply(index as u64 + 1, 0.0, Entry::from_json(&json).unwrap());
    }
    history
}

fn user(text: &str) -> Value {
    json!({ "type": "user", "text": text })
}

fn reply(ids: &[&str]) -> Value {
    let calls: Vec<_> = ids.iter().map(|id| json!({ "id": id, "name": "tool" })).collect();
    json!({ "type": "reply", "reasoning": "hm", "replay": ["signed"], "calls": calls })
}

fn result(id: &str) -> Value {
    json!({ "type": "result", "id": id, "name": "tool", "text": id })
}

fn outline(history: &History) -> String {
    let describe = |item: &Item| match &item.message {
        Message::User(user) => user.text.decode(),
        Message::Reply(reply) => if reply.replay.is_some() { "thought" } else { "reply" }.into(),
        Message::Result(result) => format!("={}", result.text.decode()),
    };
    history.items.iter().map(describe).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_loop_asks_runs_and_stops() {
    assert_eq!(fold([user("hi")]).next(), Step::Ask);
    assert!(
        matches!(fold([user("hi"), reply(&["a", "b"]), result("a")]).next(), Step::Run([call]) if call.id == "b")
    );
    assert_eq!(fold([user("hi"), reply(&["a"]), result("a")]).next(), Step::Ask);
    assert_eq!(fold([user("hi"), reply(&[])]).next(), Step::Stop);
}

#[test]
fn later_waits_behind_the_results() {
    let history = fold([user("hi"), reply(&["a", "b"]), result("a"), user("later"), result("b")]);
    assert_eq!(outline(&history), "hi thought =a =b later");
}

#[test]
fn a_mask_drops_only_the_reasoning_after_it() {
    let mask = json!({ "type": "mask", "messages": [{ "seq": 3, "text": "gone" }] });
    let history = fold([user("hi"), reply(&["a"]), result("a"), reply(&[]), mask]);
    assert_eq!(outline(&history), "hi thought =gone reply");
}

#[test]
fn a_compaction_keeps_whole_exchanges() {
    let history = fold([user("hi"), reply(&["a"]), result("a"), reply(&["b"]), result("b")]);
    assert_eq!(outline(&history.compacted(6, 0.0, "summary", Some(4)).unwrap()), "summary reply =b");
    assert!(history.compacted(6, 0.0, "summary", Some(5)).is_err());
    assert!(fold([user("hi"), reply(&["a"])]).compacted(3, 0.0, "summary", None).is_err());
}

#[test]
fn admitted_calls_have_unique_plain_ids() {
    let history = fold([user("hi"), reply(&["a"]), result("a")]);
    let Ok(Message::Reply(mut new)) = Message::from_json(&reply(&["a", "b", "b", "", "x.y:0"])) else {
        panic!()
    };
    history.admit(4, &mut new);
    let ids: Vec<_> = new.calls.iter().map(|call| call.id.as_str()).collect();
    assert_eq!(ids, ["call_4_0", "b", "call_4_2", "call_4_3", "call_4_4"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_log_folds_to_paired_calls_and_survives_a_snapshot(choices in prop::collection::vec(0..7usize, 0..30)) {
        let entries = [user("hi"), reply(&[]), reply(&["a"]), reply(&["a", "b", "c"]), result("a"), result("b"), result("c")];
        let history = fold(choices.iter().map(|&choice| entries[choice].clone()).chain([reply(&[])]));
        let mut awaited = Vec::new();
        for item in &history.items {
            match &item.message {
                Message::Result(result) => prop_assert_eq!(awaited.pop(), Some(&result.id)),
                _ => prop_assert!(awaited.is_empty()),
            }
            if let Message::Reply(reply) = &item.message {
                awaited = reply.calls.iter().rev().map(|call| &call.id).collect();
            }
        }
        prop_assert_eq!(History::from_snapshot(&history.snapshot()).unwrap().snapshot(), history.snapshot());
    }
}
