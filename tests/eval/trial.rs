//! One task, done one way, in a scratch folder. All code that a model wrote runs in moonlet's sandbox.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::task::Task;

const BASELINE_TRIES: u64 = 3;
const CHECK_SECONDS: u64 = 60;

pub struct Setup {
    pub binary: PathBuf,
    pub seconds: f64,
    pub turns: u64,
}

#[derive(Default)]
pub struct Score {
    pub is_solved: bool,
    pub turns: u64,
    pub tokens_in: u64,
    pub tokens_out: u64,
    pub seconds: f64,
    pub transcript: String,
}

pub struct Trial<'a> {
    setup: &'a Setup,
    task: &'a Task,
    scratch: TempDir,
    score: Score,
}

impl<'a> Trial<'a> {
    pub fn new(setup: &'a Setup, task: &'a Task) -> Self {
        let trial = Self { setup, task, scratch: tempfile::tempdir().unwrap(), score: Score::default() };
        task.write("file", &trial.workspace());
        task.write("test", &trial.workspace());
        trial
    }

    /// `way` is a profile, or `PROFILE:N` for the best of N attempts.
    pub fn with_agent(mut self, way: &str) -> Result<Score, String> {
        let (profile, attempts) = way.split_once(':').unwrap_or((way, "1"));
        let (seconds, turns) = (self.setup.seconds.to_string(), self.setup.turns.to_string());
        let mut args = vec!["--profile", profile, "--auto", "--timeout", &seconds, "--max-turns", &turns];
        args.extend(if attempts == "1" { vec![] } else { vec!["--best-of", attempts] });
        args.extend(self.task.until().iter().flat_map(|command| ["--until", command]));
        args.extend(["--", self.task.prompt()]);
        let started = Instant::now();
        let result = self.moonlet(&args)?;
        self.score.seconds = started.elapsed().as_secs_f64();
        self.count(&result);
        let export = self.moonlet(&["/export", "md", "-"]).unwrap_or_default();
        self.score.transcript = format!("{}\n\n```json\n{result:#}\n```\n", text(&export));
        self.score.is_solved = self.check()?.is_ok();
        Ok(self.score)
    }

    /// The model is shown the file and the failure, and its first code block becomes the file.
    /// `None` unless the task has a check to show, and the prompt names the one file that must change.
    pub fn without_agent(mut self) -> Result<Option<Score>, String> {
        let task = self.task;
        let (Some(command), &[(name, _)]) = (task.until(), &Vec::from_iter(task.sections("solution"))[..])
        else {
            return Ok(None);
        };
        if !task.prompt().contains(name) {
            return Ok(None);
        }
        let (path, started) = (self.workspace().join(name), Instant::now());
        let question = format!(
            "{}\n\n{name}:\n```\n{}```\n\n`{command}` fails:\n```\n{}\n```\n\n\
             Reply with only the whole corrected {name}, in one code block. No explanation.",
            task.prompt(),
            fs::read_to_string(&path).unwrap(),
            self.check()?.err().unwrap_or_default(),
        );
        self.score.transcript = format!("## Question\n\n{question}\n");
        self.install_ask_command();
        for _ in 0..BASELINE_TRIES.min(self.setup.turns) {
            let left = self.setup.seconds - started.elapsed().as_secs_f64();
            if self.score.is_solved || left < 1.0 {
                break;
            }
            let result =
                self.moonlet(&["--trust", "--timeout", &left.to_string(), "--", "/ask", &question])?;
            self.count(&result);
            self.score.transcript += &format!("\n## Answer\n\n{}\n", text(&result));
            if let Some(code) = first_code_block(text(&result)) {
                fs::write(&path, code).unwrap();
                self.score.is_solved = self.check()?.is_ok();
            }
        }
        self.score.seconds = started.elapsed().as_secs_f64();
        Ok(Some(self.score))
    }

    fn install_ask_command(&self) {
        let folder = self.workspace().join(".moonlet/lua");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("ask.lua"), include_str!("baseline.lua")).unwrap();
    }

    fn workspace(&self) -> PathBuf {
        self.scratch.path().join("work")
    }

    /// The inner error is the check's output. The tests are written again first, so changing them solves nothing.
    fn check(&self) -> Result<Result<(), String>, String> {
        self.task.write("test", &self.workspace());
        let call = json!({ "command": self.task.check(), "timeout": CHECK_SECONDS }).to_string();
        let result = self.moonlet(&["--auto", "--no-session", "--", "/tool", "bash", &call])?;
        match result["denied"].get(0) {
            Some(denial) => Err(format!("the check can't be confined: {}", denial["reason"])),
            None if result["status"] == "done" => Ok(Ok(())),
            None => Ok(Err(result["error"].as_str().unwrap_or_default().to_owned())),
        }
    }

    /// Gives its JSON result. Wrong usage, such as having no model, would spoil every task, and is an error.
    fn moonlet(&self, args: &[&str]) -> Result<Value, String> {
        let binary: &Path = &self.setup.binary;
        let output = Command::new(binary)
            .args(["--format", "json"])
            .args(args)
            .current_dir(self.workspace())
            .env("XDG_STATE_HOME", self.scratch.path().join("state"))
            // Python would take a file that was changed within a second, at the same size, for unchanged.
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .stdin(Stdio::null())
            .output()
            .map_err(|error| format!("can't run {}: {error}; build it first", binary.display()))?;
        let result = serde_json::from_slice(&output.stdout).ok().filter(|_| output.status.code() != Some(2));
        result.ok_or_else(|| String::from_utf8_lossy(&output.stderr).into_owned())
    }

    fn count(&mut self, result: &Value) {
        let number = |value: &Value| value.as_u64().unwrap_or_default();
        self.score.turns += number(&result["turns"]);
        self.score.tokens_in += number(&result["usage"]["input_tokens"]);
        self.score.tokens_out += number(&result["usage"]["output_tokens"]);
    }
}

fn text(result: &Value) -> &str {
    result["text"].as_str().unwrap_or_default()
}

fn first_code_block(answer: &str) -> Option<&str> {
    let (_language, rest) = answer.split_once("```")?.1.split_once('\n')?;
    Some(rest.split_once("```")?.0)
}
