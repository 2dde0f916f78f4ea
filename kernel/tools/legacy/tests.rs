use std::fs;

use encoding_rs::{BIG5, EUC_JP, Encoding, GBK, SHIFT_JIS};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use crate::tools::tests::{Scratch, seeded};

/// Characters whose second byte looks like ASCII, that have two spellings or can only be decoded, and damaged ones.
const ALPHABETS: [(&Encoding, &[&[u8]]); 4] = [
    (
        GBK,
        &[
            b"\xd6\xd0",
            b"\x81\\",
            b"\x81a",
            b"\x80",
            b"\xa2\xe3",
            b"\x949\xfc6",
            b"\xff",
            b"\xd6 ",
            b"\x810 ",
        ],
    ),
    (
        SHIFT_JIS,
        &[b"\x95\\", b"\x83a", b"\xee\xe0", b"\xfb\xfc", b"\x87\x90", b"\x81\xe0", b"\xb1", b"\x95 "],
    ),
    (BIG5, &[b"\xb3\\", b"\xa4a", b"\x88b", b"\x9d\xef", b"\xa2\xcc", b"\xa4Q", b"\xff", b"\xa4 "]),
    (EUC_JP, &[b"\xc3\xe6", b"\x8f\xb0\xa1", b"\x8e\xb1", b"\xad\xf0", b"\xa2\xe2", b"\xff", b"\x8f\xb0 "]),
];

/// An encoding, and a file in it as a list of whole characters.
fn any_file() -> impl Strategy<Value = (&'static Encoding, Vec<&'static [u8]>)> {
    select(&ALPHABETS[..]).prop_flat_map(|(encoding, own)| {
        let alphabet = [own, &[b"a", b"\\", b" ", b"\n", b"\n"]].concat();
        (Just(encoding), vec(select(alphabet), 1..40))
    })
}

fn text_of(encoding: &'static Encoding, characters: &[&[u8]]) -> String {
    encoding.decode_without_bom_handling(&characters.concat()).0.into_owned()
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn every_writer_changes_only_the_bytes_that_it_was_asked_to(
        (encoding, mut characters) in any_file(),
        at: Index,
        tool in select(&["edit_file", "write_file", "apply_patch"][..]),
        is_moved: bool,
    ) {
        // What is replaced occurs once, and the file is never valid UTF-8.
        let at = at.index(characters.len() + 1);
        characters.insert(at, b"X");
        characters.push(b"\n\xff\n");
        let mut scratch = Scratch::new();
        scratch.context.encoding = Some(encoding);
        scratch.write("f", characters.concat());
        scratch.call("read_file", json!({ "path": "f" }));

        let text = text_of(encoding, &characters);
        let near = text_of(encoding, &characters[at.saturating_sub(3)..characters.len().min(at + 4)]);
        let line = text.lines().find(|line| line.contains('X')).unwrap();
        let changed = |old: &str| old.replace('X', "日本");
        let is_moved = is_moved && tool == "apply_patch";
        let hunk = json!({ "old": format!("{line}\n"), "new": changed(line) + "\n" });
        let output = scratch.call(tool, json!({
            "path": "f",
            "old_string": near,
            "new_string": changed(&near),
            "content": changed(&text),
            "sections": [{ "action": "update", "path": "f", "move_to": is_moved.then_some("g"), "hunks": [hunk] }],
        }));
        prop_assert!(!output.is_error, "{}", output.text);
        let inserted = encoding.encode("日本").0;
        characters[at] = &inserted;
        let path = scratch.context.workspace.join(if is_moved { "g" } else { "f" });
        prop_assert_eq!(fs::read(path).unwrap(), characters.concat());
    }

    #[test]
    fn replacing_all_of_a_letter_spares_the_bytes_that_look_like_it(
        (encoding, mut characters) in any_file(),
        new in select(&["", "b", "b\nb"][..]),
    ) {
        characters.extend([&b"a"[..], b"\xff"]);
        let mut scratch = Scratch::new();
        scratch.context.encoding = Some(encoding);
        scratch.write("f", characters.concat());
        scratch.call("read_file", json!({ "path": "f" }));
        let output = scratch.call("edit_file", json!({ "path": "f", "old_string": "a", "new_string": new, "replace_all": true }));
        prop_assert!(!output.is_error, "{}", output.text);
        characters.iter_mut().filter(|character| *character == b"a").for_each(|letter| *letter = new.as_bytes());
        prop_assert_eq!(fs::read(scratch.context.workspace.join("f")).unwrap(), characters.concat());
    }

    #[test]
    fn any_bytes_are_edited_as_asked_or_left_alone(
        (encoding, _) in select(&ALPHABETS[..]),
        mut bytes in vec(select(&b"\x81\x88\x8f\x95\xa4\xd6\xee\xff01ab\\ \n"[..]), 0..24),
        (from, length) in (any::<Index>(), 0..4usize),
        inserted in "[a0中😀\n]{0,2}",
    ) {
        bytes.splice(0..0, *b"\xff\n");
        let mut scratch = Scratch::new();
        scratch.context.encoding = Some(encoding);
        scratch.write("f", &bytes);
        scratch.call("read_file", json!({ "path": "f" }));
        let mut wanted = Vec::from_iter(text_of(encoding, &[&bytes]).chars());
        let from = from.index(wanted.len() + 1);
        wanted.splice(from..wanted.len().min(from + length), inserted.chars());
        let wanted = String::from_iter(wanted);
        let output = scratch.call("write_file", json!({ "path": "f", "content": wanted }));
        let after = fs::read(scratch.context.workspace.join("f")).unwrap();
        if output.is_error {
            prop_assert_eq!(after, bytes);
        } else {
            prop_assert_eq!(text_of(encoding, &[&after]), wanted);
        }
    }
}
