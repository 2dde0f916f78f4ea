//! Has a model do the tasks, and reports how it did: `cargo run --release --example eval [NAME...]`.
//! The model and all other settings come from the environment and your config, as for `moonlet` itself.

mod task;

use moonlet::{Agent, Error, Outcome};
use task::Task;

const MAX_TURNS: u64 = 30;
const SECONDS_PER_TASK: u64 = 600;

fn attempt(task: &Task) -> Result<(bool, Outcome), Error> {
    let folder = tempfile::tempdir().map_err(|error| Error::Failed(error.to_string()))?;
    task.write("file", folder.path());
    let mut builder = Agent::builder().set("dir", folder.path().to_string_lossy()).set("no_session", true);
    for (name, default) in [
        ("mode", "auto".into()),
        ("max_turns", moonlet::json!(MAX_TURNS)),
        ("timeout", SECONDS_PER_TASK.into()),
    ] {
        if std::env::var_os(format!("MOONLET_{}", name.to_uppercase())).is_none() {
            builder = builder.set(name, default);
        }
    }
    let outcome = builder.build()?.run(task.prompt())?;
    Ok((task.passes(folder.path()), outcome))
}

fn print_row(name: &str, verdict: &str, outcomes: &[Outcome]) {
    let sum = |count: fn(&Outcome) -> u64| outcomes.iter().map(count).sum::<u64>();
    let (turns, input, output) = (sum(|o| o.turns), sum(|o| o.input_tokens), sum(|o| o.output_tokens));
    let cost = outcomes.iter().map(|outcome| outcome.cost_usd).sum::<Option<f64>>();
    let cost = cost.map_or("unknown".to_owned(), |cost| format!("${:.4}", cost.abs()));
    println!("{name:<22} {verdict:<8} {turns:>5} {input:>10} {output:>10} {cost:>9}");
}

fn main() -> Result<(), Error> {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let is_wanted = |task: &Task| wanted.is_empty() || wanted.iter().any(|name| task.name.contains(name));
    let (mut tried, mut solved, mut outcomes) = (0, 0, Vec::new());
    println!(
        "{:<22} {:<8} {:>5} {:>10} {:>10} {:>9}",
        "task", "solved", "turns", "tokens in", "tokens out", "cost"
    );
    for task in Task::all().into_iter().filter(is_wanted) {
        if let Some(program) = task.missing_program() {
            println!("{:<22} skipped: it needs {program}", task.name);
            continue;
        }
        tried += 1;
        match attempt(&task) {
            Ok((passes, outcome)) => {
                solved += usize::from(passes);
                print_row(&task.name, if passes { "yes" } else { "no" }, std::slice::from_ref(&outcome));
                outcomes.push(outcome);
            }
            Err(Error::Failed(why)) => println!("{:<22} no: {why}", task.name),
            Err(error) => return Err(error),
        }
    }
    print_row("total", &format!("{solved} of {tried}"), &outcomes);
    Ok(())
}
