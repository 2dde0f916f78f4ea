//! An agent inside a Rust program: `cargo run --example embed -- "What time is it?"`.
//! It finds its model as the `moonlet` command does.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use moonlet::{Agent, Event, Tool, json};

fn main() -> Result<(), moonlet::Error> {
    let clock = Tool::new("clock", "Seconds since 1970.", json!({}), |_args| {
        let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).map_err(|error| error.to_string())?;
        Ok(elapsed.as_secs().to_string())
    });
    let mut agent = Agent::builder()
        .tool(clock.readonly())
        .on_event(|event| {
            if let Event::Call { name, .. } = event {
                eprintln!("calling {name}");
            }
        })
        .build()?;

    let canceller = agent.canceller();
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(60));
        canceller.cancel();
    });

    let outcome = agent.run(&std::env::args().nth(1).unwrap_or("What time is it?".into()))?;
    println!("{}", outcome.text);
    Ok(())
}
