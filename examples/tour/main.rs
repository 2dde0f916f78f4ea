//! The real tools fix a small project, with no key and no network: `cargo run --example tour`.
//! The "model" is the script beside this file.

use std::error::Error;
use std::fs;

use moonlet::{Agent, Event, Status};

const PROJECT: [(&str, &str); 2] = [
    ("sum.sh", "# Adds two numbers.\nsum() {\n  echo $(($1 - $2))\n}\n"),
    (
        "test.sh",
        ". ./sum.sh\n[ \"$(sum 2 3)\" = 5 ] || { echo \"FAIL: sum 2 3 gave $(sum 2 3)\"; exit 1; }\necho PASS\n",
    ),
];
const TASK: &str = "make the failing test pass";

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    for (name, content) in PROJECT {
        fs::write(folder.path().join(name), content)?;
    }
    println!("The model in this tour is scripted. The loop, the gate and the tools are real.\n");
    println!("$ moonlet --yolo \"{TASK}\"");

    let mut agent = Agent::builder()
        .set("dir", folder.path().to_string_lossy())
        .set("mode", "yolo")
        .set("no_session", true)
        .script("provider.lua", include_str!("provider.lua"))
        .on_event(|event| match event {
            Event::Text { text, .. } => println!("\n{text}"),
            Event::Call { name, args, .. } => println!("> {name} {args}"),
            Event::Result { text, .. } => text.lines().for_each(|line| println!("  | {line}")),
            _ => {}
        })
        .build()?;
    let outcome = agent.run(TASK)?;
    match outcome.status {
        Status::Done => Ok(()),
        _ => Err(outcome.reason.unwrap_or_default().into()),
    }
}
