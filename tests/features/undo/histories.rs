//! Random histories of two sessions and a user, played against a model of the files, and then undone and redone.

use super::*;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// The large ones play rare histories: a removal after a kill, and changes to an ignored file beside a command.
const SEEDS: [u64; 8] = [0, 1, 2, 45, 62, 153, 229, 258];
const EVENTS: usize = 12;
/// Commands are followed only in the first four.
const NAMES: [&str; 6] = ["a", "b", "d/c", "d/e", "ignored.log", "../outside"];
const FOLLOWED: usize = 4;

type Files = [Option<String>; NAMES.len()];

#[derive(Clone, Default)]
struct Change {
    before: Option<String>,
    after: Option<String>,
    /// It may be hard to tell whose it is, so undo may leave it.
    is_doubtful: bool,
    is_named: bool,
}

#[derive(Default)]
struct Run {
    changes: BTreeMap<usize, Change>,
    /// What a tool has named is followed wherever it is.
    named: BTreeSet<usize>,
    /// What others have changed meanwhile.
    disturbed: BTreeSet<usize>,
    /// What has come from an ignored path. It may stay, or go back to any of the run's versions.
    moved_in: BTreeSet<usize>,
    is_beside_a_command: bool,
    is_killed: bool,
}

struct History {
    project: Project,
    seed: u64,
    files: Files,
    sessions: [String; 2],
    done: [Vec<Run>; 2],
    undone: [Vec<Run>; 2],
    /// The runs under way, the innermost last.
    open: Vec<Run>,
    told: Vec<String>,
}

impl History {
    fn pick(&mut self, count: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % count
    }

    /// No other file ever has it.
    fn fresh_content(&mut self) -> String {
        format!("{:09}\n", self.pick(1_000_000_000))
    }

    fn on_disk(&self) -> Files {
        NAMES.map(|name| self.project.exists(name).then(|| self.project.read(name)))
    }

    fn all_content(&self) -> BTreeSet<String> {
        // The files that mark each run are empty.
        let files = self.on_disk().into_iter().flatten().chain(kept(&self.project));
        files.filter(|content| !content.is_empty()).collect()
    }

    fn user_acts(&mut self) {
        let (file, content) = (self.pick(NAMES.len()), self.fresh_content());
        self.files[file] = (self.pick(4) > 0).then_some(content);
        self.told.push(format!("user: {} = {:?}", NAMES[file], self.files[file]));
        match &self.files[file] {
            Some(content) => _ = self.project.write(NAMES[file], content),
            None => _ = std::fs::remove_file(self.project.path(NAMES[file])),
        }
        self.open.iter_mut().for_each(|run| _ = run.disturbed.insert(file));
        // Nobody may have seen yet what a killed run left there.
        let killed = self.done.iter_mut().filter_map(|runs| runs.last_mut()).filter(|run| run.is_killed);
        killed.filter_map(|run| run.changes.get_mut(&file)).for_each(|change| change.is_doubtful = true);
    }

    /// A change by the innermost run.
    fn change(&mut self, file: usize, after: Option<String>, is_named: bool) {
        let before = std::mem::replace(&mut self.files[file], after.clone());
        let (run, others) = self.open.split_last_mut().unwrap();
        others.iter_mut().for_each(|other| _ = other.disturbed.insert(file));
        if before != after && (file < FOLLOWED || run.named.contains(&file)) {
            let change =
                run.changes.entry(file).or_insert(Change { before: before.clone(), ..Change::default() });
            if change.after != before {
                change.before = before;
            }
            (change.after, change.is_named) = (after, is_named);
            change.is_doubtful |= !is_named && (run.is_beside_a_command || run.disturbed.contains(&file));
        }
    }

    /// Plays a command on the model, and gives it.
    fn command(&mut self) -> String {
        let (file, other, content) = (self.pick(NAMES.len()), self.pick(NAMES.len()), self.fresh_content());
        let (name, is_named) = (NAMES[file], self.pick(2) == 0);
        let line = match (self.pick(5), self.files[file].clone()) {
            (0, _) => {
                self.change(file, None, is_named);
                format!("rm -f {name}")
            }
            (1 | 2, Some(moved)) if other != file => {
                let run = self.open.last_mut().unwrap();
                if file >= FOLLOWED || run.moved_in.contains(&file) {
                    run.moved_in.insert(other);
                }
                self.change(file, None, is_named);
                self.change(other, Some(moved), is_named);
                format!("mv {name} {}", NAMES[other])
            }
            (3, Some(old)) => {
                self.change(file, Some(old + &content), is_named);
                format!("echo {} >> {name}", content.trim())
            }
            _ => {
                self.change(file, Some(content.clone()), is_named);
                format!("echo {} > {name}", content.trim())
            }
        };
        if is_named { line } else { hidden(&line) }
    }

    /// The next calls of a run, which the model has already been through. True if they end in a kill.
    fn calls(&mut self) -> (Vec<Reply>, bool) {
        if self.pick(4) == 0 {
            let (file, content) = (self.pick(NAMES.len()), self.fresh_content());
            self.told.push(format!("  write_file {} {content:?}", NAMES[file]));
            self.open.last_mut().unwrap().named.insert(file);
            self.change(file, Some(content.clone()), true);
            return (vec![read_file(NAMES[file]), write_file(NAMES[file], &content)], false);
        }
        let is_killed = self.open.len() == 1 && self.pick(8) == 0;
        let line = self.command() + if is_killed { "; kill -9 $PPID" } else { "" };
        self.told.push(format!("  {line}"));
        (vec![bash(&line)], is_killed)
    }

    fn run(&mut self, session: usize, is_beside_a_command: bool) {
        self.told.push(format!(
            "run of {session}{}:",
            if is_beside_a_command { ", beside a command" } else { "" }
        ));
        self.open.push(Run { is_beside_a_command, ..Run::default() });
        // Each reply waits for its request, so that others can act in between.
        let (replies, given) =
            (Arc::new(std::sync::Mutex::new(Vec::<Reply>::new())), Arc::new(AtomicUsize::new(0)));
        let (queue, count) = (replies.clone(), given.clone());
        let server = Server::with(move |request| {
            wait_until("the next reply is known", || count.load(SeqCst) > request.index);
            queue.lock().unwrap().remove(0)
        });
        let give = |reply: Reply| {
            replies.lock().unwrap().push(reply);
            given.fetch_add(1, SeqCst)
        };
        let args = ["--yolo", "--resume", &self.sessions[session], "Go."];
        let running = self.project.moonlet(&args).server(&server).spawn();
        // So that every run leaves a checkpoint.
        let mut last = give(write_file(&format!("ran/{}", self.fresh_content().trim()), ""));
        let mut is_killed = false;
        for _ in 0..=self.pick(3) {
            server.wait_for(last + 2);
            match self.pick(6) {
                0 if !is_beside_a_command => self.user_acts(),
                1 if self.open.len() == 1 => self.run(1 - session, false),
                2 if self.open.len() == 1 => {
                    last = give(bash("touch ../waiting; until rm ../go; do sleep 0.02; done; rm ../waiting"));
                    wait_until("the command waits", || self.project.exists("../waiting"));
                    self.run(1 - session, true);
                    self.project.write("../go", "");
                    server.wait_for(last + 2);
                    // What this command saw of the other's work clouds what its run does to the same files.
                    let run = &mut self.open[0];
                    for file in run.disturbed.clone() {
                        let now = self.files[file].clone();
                        let untouched = Change { before: now.clone(), after: now, ..Change::default() };
                        run.changes.entry(file).or_insert(untouched).is_doubtful = true;
                    }
                }
                _ => {}
            }
            let calls;
            (calls, is_killed) = self.calls();
            last = calls.into_iter().map(give).last().unwrap();
            if is_killed {
                break;
            }
        }
        give(say("Done."));
        running.wait();
        self.told.push(format!("end of {session}"));
        let runs = || self.project.files(self.project.state_dir.join("undo"));
        let count = |name: &str| runs().iter().filter(|file| file.ends_with(name)).count();
        if is_killed {
            wait_until("the end is stamped", || count("ended") == count("record.json"));
            std::thread::sleep(std::time::Duration::from_millis(30));
        }
        let mut run = Run { is_killed, ..self.open.pop().unwrap() };
        for (file, change) in &mut run.changes {
            // After a kill, only its folder tells when a file went.
            change.is_doubtful |= is_killed && change.after.is_none();
            // It looks like a file that some program keeps writing.
            change.is_doubtful |= !change.is_named && change.after != self.files[*file];
        }
        self.done[session].push(run);
        self.undone[session].clear();
        assert_eq!(self.on_disk(), self.files, "the model is wrong:\n{}", self.told.join("\n"));
    }

    fn go_back_or_forth(&mut self, session: usize, is_undo: bool) {
        let (from, word) = if is_undo { (&mut self.done, "/undo") } else { (&mut self.undone, "/redo") };
        let Some(run) = from[session].pop() else { return };
        let (content, args) = (self.all_content(), ["--resume", &self.sessions[session], word]);
        let output = self.project.moonlet(&args).run();
        self.told.push(format!("{word} of {session}: {}{}", output.stdout, output.stderr));
        if output.code != 0 {
            assert_has(output.stderr, "tries the rest again");
            self.project.moonlet(&args).args(&["skip"]).run().exits(0);
        }
        let (now, told) = (self.on_disk(), self.told.join("\n"));
        let gone = &content - &self.all_content();
        assert!(gone.is_empty(), "{gone:?} is gone:\n{told}");
        for (file, name) in NAMES.iter().enumerate().filter(|(file, _)| !run.moved_in.contains(file)) {
            let change = run.changes.get(&file).cloned().unwrap_or_default();
            let (from, to) =
                if is_undo { (change.after, change.before) } else { (change.before, change.after) };
            let is_left = now[file] == self.files[file];
            if self.files[file] != from {
                assert!(is_left, "another's change to {name} was reverted:\n{told}");
            } else {
                // What an undo left in conflict, a redo has no copy of.
                let may_be_left = change.is_doubtful || !is_undo && output.code != 0;
                assert!(now[file] == to || is_left && may_be_left, "{name} is not {to:?}:\n{told}");
            }
        }
        self.files = now;
        let to = if is_undo { &mut self.undone } else { &mut self.done };
        to[session].push(run);
    }
}

#[test]
fn nothing_is_lost_and_nobody_elses_change_is_reverted() {
    for seed in SEEDS {
        let project = Project::new();
        project.write(".gitignore", "*.log\n").write("d/stays", "").git_init();
        let sessions = [(); 2].map(|()| new_session(&project));
        let (files, done, undone, open) = Default::default();
        let told = vec![format!("seed {seed}")];
        let mut history = History { project, seed, files, sessions, done, undone, open, told };
        (0..6).for_each(|_| history.user_acts());
        for _ in 0..EVENTS {
            let (session, kept_before) = (history.pick(2), kept(&history.project));
            match history.pick(10) {
                0 => history.user_acts(),
                1 => _ = history.project.sh("git add -A; git commit -q --allow-empty -m more"),
                2 | 3 => history.go_back_or_forth(session, true),
                4 => history.go_back_or_forth(session, false),
                _ => {
                    history.run(session, false);
                    assert_eq!(kept(&history.project), kept_before);
                }
            }
        }
        for is_undo in [true, false] {
            while (if is_undo { &history.done } else { &history.undone }).iter().any(|runs| !runs.is_empty())
            {
                let session = history.pick(2);
                history.go_back_or_forth(session, is_undo);
            }
        }
    }
}
