//! Has a model do the tasks, and reports how it did. `docs/evaluation.md` has the method.
//! The model comes from the environment and your config, as for `moonlet` itself.

mod task;
mod trial;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use task::Task;
use trial::{Score, Setup, Trial};

const USAGE: &str = "usage: eval [--ways baseline,full,small] [--seconds 120] [--turns 8] \
                     [--transcripts FOLDER] [--binary PATH] [NAME...]";

struct Options {
    setup: Setup,
    /// `baseline`, a profile, or a profile and a number of attempts, as in `small:4`.
    ways: Vec<String>,
    transcripts: PathBuf,
    /// A task runs if its name holds one of these.
    names: Vec<String>,
}

fn read_options() -> Result<Options, Box<dyn Error>> {
    let build_folder = env::current_exe()?.ancestors().nth(2).ok_or("not in a build folder")?.to_owned();
    let mut options = Options {
        setup: Setup { binary: build_folder.join("moonlet"), seconds: 120.0, turns: 8 },
        ways: ["baseline", "full", "small"].map(String::from).into(),
        transcripts: build_folder.join("transcripts"),
        names: Vec::new(),
    };
    let mut words = env::args().skip(1);
    while let Some(word) = words.next() {
        let mut value = || words.next().ok_or(USAGE);
        match word.as_str() {
            "--ways" => options.ways = value()?.split(',').map(String::from).collect(),
            "--seconds" => options.setup.seconds = value()?.parse().map_err(|_| USAGE)?,
            "--turns" => options.setup.turns = value()?.parse().map_err(|_| USAGE)?,
            "--transcripts" => options.transcripts = value()?.into(),
            "--binary" => options.setup.binary = std::path::absolute(value()?)?,
            _ if word.starts_with('-') => return Err(USAGE.into()),
            _ => options.names.push(word),
        }
    }
    Ok(options)
}

fn print_row([task, way, solved]: [&str; 3], [turns, tokens_in, tokens_out, seconds]: [&str; 4]) {
    println!("{task:<28} {way:<9} {solved:<8} {turns:>5} {tokens_in:>10} {tokens_out:>10} {seconds:>8}");
}

fn print_sums(labels: [&str; 3], scores: &[Score]) {
    let sum = |count: fn(&Score) -> u64| scores.iter().map(count).sum::<u64>().to_string();
    let seconds = scores.iter().fold(0.0, |total, score| total + score.seconds);
    let (turns, tokens_in, tokens_out) = (sum(|s| s.turns), sum(|s| s.tokens_in), sum(|s| s.tokens_out));
    print_row(labels, [&turns, &tokens_in, &tokens_out, &format!("{seconds:.0}")]);
}

fn evaluate() -> Result<(), Box<dyn Error>> {
    let Options { setup, ways, transcripts, names } = read_options()?;
    let is_wanted = |task: &Task| names.is_empty() || names.iter().any(|name| task.name.contains(name));
    let mut scores: Vec<Vec<Score>> = ways.iter().map(|_| Vec::new()).collect();
    fs::create_dir_all(&transcripts)?;
    print_row(["task", "way", "solved"], ["turns", "tokens in", "tokens out", "seconds"]);
    for task in Task::all().into_iter().filter(is_wanted) {
        if let Some(program) = task.missing_program() {
            println!("{:<28} skipped: it needs {program}", task.name);
            continue;
        }
        for (way, scores) in ways.iter().zip(&mut scores) {
            let trial = Trial::new(&setup, &task);
            let score = if way == "baseline" { trial.without_agent()? } else { Some(trial.with_agent(way)?) };
            let Some(score) = score else {
                println!("{:<28} {way:<9} can't attempt it", task.name);
                continue;
            };
            fs::write(transcripts.join(format!("{}.{way}.md", task.name)), &score.transcript)?;
            print_sums(
                [&task.name, way, if score.is_solved { "yes" } else { "no" }],
                std::slice::from_ref(&score),
            );
            scores.push(score);
        }
    }
    for (way, scores) in ways.iter().zip(&scores) {
        let solved = scores.iter().filter(|score| score.is_solved).count();
        print_sums(["total", way, &format!("{solved} of {}", scores.len())], scores);
    }
    println!("The transcripts are in {}.", transcripts.display());
    Ok(())
}

fn main() -> ExitCode {
    evaluate().map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
