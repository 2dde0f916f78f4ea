//! What a model's view of the tools does not show: stamps, progress, previews, small limits and masking.

use std::fs;
use std::sync::mpsc;

use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::os::process::Children;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A workspace, and an agent that remembers its stamps.
pub struct Scratch {
    pub context: Context,
    folder: TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let workspace = folder.path().canonicalize().unwrap().join("work");
        fs::create_dir(&workspace).unwrap();
        let context = Context {
            workspace,
            stamps: HashMap::new(),
            hidden: Vec::new(),
            encoding: None,
            output_limit: 30_000,
            cancel: Cancel::default(),
            spill: Spill::new(folder.path().join("spill")),
            secrets: Secrets::default(),
            progress: Box::new(drop),
        };
        Self { context, folder }
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.context.workspace.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.context.workspace.join(path)).unwrap()
    }

    pub fn call(&mut self, name: &str, args: Value) -> Output {
        let args = args.as_object().unwrap();
        if name == "bash" {
            let spawned = Children::default().spawn(&bash::spec(args, &self.context.workspace)).unwrap();
            return bash::collect(spawned.child, spawned.pipes.stdout.unwrap(), args, &self.context);
        }
        let output = run(name, args, &self.context);
        self.context.stamps.extend(output.stamps.clone());
        output
    }

    fn spilled(&self) -> Vec<String> {
        let files = fs::read_dir(self.folder.path().join("spill")).unwrap();
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
    }
}

#[test]
fn the_declarations_stay_small() {
    let declare = |tool: &Value| {
        let function =
            json!({ "name": tool["name"], "description": tool["description"], "parameters": tool["schema"] });
        json!({ "type": "function", "function": function })
    };
    let tools: Vec<Value> = serde_json::from_str(DECLARATIONS).unwrap();
    let size =
        Value::from_iter(tools.iter().filter(|tool| tool["deferred"] != true).map(declare)).to_string().len();
    assert!(size <= 1900, "{size} bytes");
}

#[test]
fn a_stamp_follows_the_content_and_not_the_clock() {
    let mut scratch = Scratch::new();
    let text = "0123456789\n".repeat(5000);
    let written = scratch.call("write_file", json!({ "path": "a", "content": text })).stamps;
    scratch.write("a", &text);
    assert_eq!(scratch.call("read_file", json!({ "path": "a", "limit": 1 })).stamps, written);
    scratch.write("a", text.replace("89", "98"));
    assert!(scratch.call("write_file", json!({ "path": "a", "content": "" })).text.contains("has changed"));
}

#[test]
fn a_preview_has_the_details_and_writes_nothing() {
    let mut scratch = Scratch::new();
    scratch.write("a", "one\ntwo\n");
    let args = json!({ "path": "a", "old_string": "two", "new_string": "2\n3" });
    let details = preview("edit_file", args.as_object().unwrap(), &scratch.context).unwrap();
    let diff = "@@ -1,2 +1,3 @@\n one\n-two\n+2\n+3\n";
    assert_eq!(
        details,
        Some(json!({ "path": "a", "diff": diff, "added": 2, "removed": 1, "created": false }))
    );
    assert_eq!(scratch.read("a"), "one\ntwo\n");
    assert_eq!(scratch.call("edit_file", args).details, details);
}

#[test]
fn every_tool_keeps_within_the_limit_and_says_that_it_did() {
    let mut scratch = Scratch::new();
    scratch.write("text", format!("{}\n", "é語🙂".repeat(40)).repeat(40));
    (0..200).for_each(|number| scratch.write(&format!("é語🙂{number}"), ""));
    for limit in (1000..1010).chain([2000]) {
        scratch.context.output_limit = limit;
        for (name, args, note) in [
            ("read_file", json!({ "path": "text" }), "continue with offset="),
            ("grep", json!({ "pattern": "語" }), "there are more matches"),
            ("list_dir", json!({}), "there are more"),
            ("bash", json!({ "command": "tr -d '\\n' < text; exit 1" }), "All of it is in"),
        ] {
            let text = scratch.call(name, args).text;
            assert!(
                text.len() <= limit && text.contains(note) && !text.contains('\u{fffd}'),
                "{name}: {text}"
            );
        }
        // Each such byte takes three as text.
        let binary = scratch.call("bash", json!({ "command": "printf '\\377%.0s' {1..900}" }));
        assert!(binary.text.len() <= limit && !binary.is_error);
    }
}

#[test]
fn the_spill_folder_drops_its_oldest_files() {
    let scratch = Scratch::new();
    let folder = scratch.folder.path().join("spill");
    assert_eq!(scratch.context.spill.cap("short".into(), 1000), "short");
    assert!(!folder.exists());
    fs::create_dir(&folder).unwrap();
    for (name, age) in [("output-old", 1), ("output-new", 2), ("not-ours", 0)] {
        let file = fs::File::create(folder.join(name)).unwrap();
        file.set_len(200 << 20).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(age)).unwrap();
    }
    let text = scratch.context.spill.cap(format!("start{}end", "-".repeat(5000)), 1000);
    assert!(text.starts_with("start") && text.ends_with("end") && text.len() <= 1000);
    assert_eq!(
        ["output-old", "output-new", "not-ours"].map(|name| folder.join(name).exists()),
        [false, true, true]
    );
}

#[test]
fn progress_arrives_while_a_command_runs_and_cancelling_ends_the_wait() {
    let mut scratch = Scratch::new();
    let cancel = scratch.context.cancel.clone();
    scratch.context.progress = Box::new(move |text| {
        if text.contains("second") {
            cancel.cancel();
        }
    });
    let output =
        scratch.call("bash", json!({ "command": "echo first; sleep 0.02; echo second; exec sleep 100" }));
    assert!(
        output.is_error && output.text.starts_with("first\nsecond\n[The command was interrupted"),
        "{output:?}"
    );
    for (name, args) in
        [("grep", json!({ "pattern": "a" })), ("write_file", json!({ "path": "a", "content": "" }))]
    {
        assert_eq!(scratch.call(name, args).text, CANCELLED);
    }
}

#[test]
fn hidden_paths_are_left_out_and_said_to_be() {
    let mut scratch = Scratch::new();
    ["open.txt", "vault/deep/a.txt", "sub/.env", "keys/b.txt"]
        .iter()
        .for_each(|path| scratch.write(path, "word"));
    let root = scratch.context.workspace.display().to_string();
    scratch.context.hidden = ["vault/**", "**/.env", "keys"].map(|glob| format!("{root}/{glob}")).into();
    let note = "[Left out: 3 paths hidden by a permission rule.]";
    assert_eq!(scratch.call("grep", json!({ "pattern": "word" })).text, format!("open.txt:1:word\n{note}"));
    assert_eq!(scratch.call("list_dir", json!({})).text, format!("open.txt\n{note}"));
    for path in ["vault/deep", "keys/b.txt", "sub/.env"] {
        let text = scratch.call("grep", json!({ "pattern": "word", "path": path })).text;
        assert!(text.starts_with("No matches") && text.contains("hidden"), "{text}");
    }
}

const TOKEN: &str = "tok_SECRETSECRETSECRET";
const KEY: &str = "-----BEGIN KEY-----\nSECRETAAAA\nSECRETBBBB\n-----END KEY-----";

fn with_secrets() -> Scratch {
    let scratch = Scratch::new();
    scratch.context.secrets.add(TOKEN);
    scratch
        .context
        .secrets
        .add_pattern(vec!["-----BEGIN".into()], r"-----BEGIN KEY-----[\s\S]*?-----END KEY-----");
    scratch.write("env", format!("{}{TOKEN}\n{KEY}\nport=1\ntoken={TOKEN}\n", "-".repeat(1988)));
    scratch
}

#[test]
fn no_secret_reaches_a_result_or_a_diff() {
    let mut scratch = with_secrets();
    for (name, args) in [
        ("read_file", json!({ "path": "env" })),
        ("read_file", json!({ "path": "env", "offset": 4, "limit": 1 })),
        ("grep", json!({ "pattern": "port", "context": 9 })),
        ("edit_file", json!({ "path": "env", "old_string": "port=1", "new_string": "port=2" })),
        ("edit_file", json!({ "path": "env", "old_string": "port=2\ntoken=other", "new_string": "" })),
    ] {
        let output = format!("{:?}", scratch.call(name, args));
        assert!(output.contains("[masked]") && !output.contains("SECRET"), "{output}");
    }
    assert_eq!(scratch.call("grep", json!({ "pattern": "SECRETB" })).text, "No matches.");
    assert!(scratch.read("env").ends_with(&format!("{KEY}\nport=2\ntoken={TOKEN}\n")));
}

#[test]
fn no_secret_reaches_progress_or_a_spill_file() {
    let mut scratch = with_secrets();
    let (sender, progress) = mpsc::channel();
    scratch.context.progress = Box::new(move |text| sender.send(text).unwrap());
    let command = "head -3 env; sleep 0.2; tail -n +4 env; printf tok_SECRET; sleep 0.2; printf '\\033[1mSECRETSECRET\\n'; seq 9000";
    let result = scratch.call("bash", json!({ "command": command })).text;
    for text in [result, progress.try_iter().collect(), scratch.spilled().concat()] {
        assert!(text.contains("9000") && !text.contains("SECRET"), "{text}");
    }
    assert_eq!(scratch.spilled()[0].matches("[masked]").count(), 7);
}

#[test]
fn a_masked_value_is_never_written_back() {
    let mut scratch = with_secrets();
    let before = scratch.read("env");
    scratch.call("read_file", json!({ "path": "env" }));
    for (name, args) in [
        ("write_file", json!({ "path": "env", "content": "token=[masked]\n" })),
        ("write_file", json!({ "path": "copy", "content": "token=[masked]\n" })),
        ("edit_file", json!({ "path": "env", "old_string": "token=[masked]", "new_string": "key=[masked]" })),
        ("edit_file", json!({ "path": "env", "old_string": "token=tok_", "new_string": "token=" })),
    ] {
        let output = scratch.call(name, args);
        assert!(output.is_error && output.text.contains("secret"), "{output:?}");
    }
    assert_eq!(scratch.read("env"), before);
    assert!(!Scratch::new().call("write_file", json!({ "path": "notes", "content": "[masked]" })).is_error);
}
