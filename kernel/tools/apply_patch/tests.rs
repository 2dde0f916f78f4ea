use proptest::prelude::*;
use serde_json::json;

use crate::tools::tests::{Scratch, seeded};

proptest! {
    #![proptest_config(seeded(200))]

    /// Each line is kept, dropped, changed or followed by a new one.
    #[test]
    fn a_patch_gives_the_text_that_it_was_made_for(
        fates in prop::collection::vec(0..8u8, 1..30),
        ending in prop::sample::select(vec!["\n", "\r\n"]),
        has_last_ending: bool,
    ) {
        let (mut old, mut new, mut patch) = (vec!["top".to_owned()], vec!["top".to_owned()], String::new());
        for (number, fate) in fates.iter().enumerate() {
            let (line, fresh) = (format!("  line {number}"), format!("é {number}"));
            let (hunk, kept) = match fate {
                0 => (format!("@@\n-{line}\n"), vec![]),
                1 => (format!("@@\n-{line}\n+{fresh}\n"), vec![fresh]),
                2 => (format!("@@\n {line}\n+{fresh}\n"), vec![line.clone(), fresh]),
                3 => (format!("@@ {line}\n+{fresh}\n"), vec![line.clone(), fresh]),
                _ => (String::new(), vec![line.clone()]),
            };
            old.push(line);
            new.extend(kept);
            patch += &hunk;
        }
        prop_assume!(!patch.is_empty());
        let [old, new] = [old, new].map(|lines| lines.join(ending) + if has_last_ending { ending } else { "" });
        let mut scratch = Scratch::new();
        scratch.write("a", &old);
        let input = format!("*** Begin Patch\n*** Update File: a\n{patch}*** End Patch");
        let output = scratch.call("apply_patch", json!({ "input": input }));
        prop_assert_eq!(scratch.read("a"), new, "{}", output.text);
    }

    #[test]
    fn a_patch_that_fails_has_changed_nothing(lines in prop::collection::vec(prop::sample::select(vec![
        "*** Update File: a", "*** Add File: d/b", "*** Delete File: a", "*** Move to: c", "*** End of File",
        "@@", "@@ two", " one", "-one", "-two", "+é", "é", "", "-",
    ]), 0..9)) {
        let mut scratch = Scratch::new();
        scratch.write("a", "one\ntwo");
        let input = format!("*** Begin Patch\n{}\n*** End Patch", lines.join("\n"));
        if scratch.call("apply_patch", json!({ "input": input })).is_error {
            prop_assert_eq!(scratch.read("a"), "one\ntwo");
            prop_assert_eq!(scratch.context.workspace.read_dir().unwrap().count(), 1);
        }
    }
}
