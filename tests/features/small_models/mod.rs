//! The small profile. The model is scripted, so these test the harness; `docs/evaluation.md` has a real one's scores.

mod blocks;
mod choosing;
mod files;
mod requests;
mod tries;

use crate::support::*;

const CALC: &str = "# Sums.\nadd() {\n  echo $(($1 - $2))\n}\n\nkeep() {\n  echo kept\n}\n";
const TEST: &str = ". ./calc.sh\n[ $(add 2 3) = 5 ] || { echo got $(add 2 3); exit 1; }\n";

fn calculator() -> Project {
    let project = Project::new();
    project.write("calc.sh", CALC).write("test.sh", TEST);
    project
}

/// A reply with `add` as a whole function.
fn add_with(operator: &str) -> Reply {
    say(format!("```sh\nadd() {{\n  echo $(($1 {operator} $2))\n}}\n```"))
}

#[track_caller]
fn run_small(project: &Project, server: &Server, args: &[&str]) -> Output {
    project.moonlet(&["--profile", "small"]).args(args).server(server).run()
}

#[track_caller]
fn pursue(project: &Project, server: &Server, args: &[&str]) -> Output {
    run_small(project, server, &[args, &["--until", "sh test.sh", "Fix calc.sh."]].concat())
}
