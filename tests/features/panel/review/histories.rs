//! Random work on the files and the index, checked against what is on the disk.

use super::*;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const SEEDS: u64 = 3;
const ROUNDS: usize = 3;
const STEPS: usize = 7;
const NAMES: [&str; 6] = ["a", "b", "c d", "e", "f/g", "f/h"];
/// Each may fail. `$x` and `$y` are names, and `$n` is a number.
const ACTIONS: [&str; 17] = [
    r#"rm -f "$x"; seq $n $((n + 40)) > "$x""#,
    r#"[ -L "$x" ] || echo $n >> "$x""#,
    r#"rm -f "$x"; printf '\0%s' $n > "$x""#,
    r#"rm "$x""#,
    r#"mv -T "$x" "$y""#,
    r#"git mv -f "$x" "$y""#,
    r#"touch -ch -t 200001010000 "$x""#,
    r#"[ -L "$x" ] || chmod +x "$x""#,
    r#"ln -sfT nowhere$n "$x""#,
    r#"git add "$x""#,
    r#"git add -N "$x""#,
    r#"git add -A"#,
    r#"git rm -f --cached "$x""#,
    r#"git update-index --chmod=+x "$x""#,
    r#"git update-index --assume-unchanged "$x""#,
    r#"git restore --source=HEAD --worktree "$x""#,
    r#"rm -f .git/index"#,
];

/// Each file's permission to run and its content, and each link's target.
type Tree = BTreeMap<String, String>;

pub fn tree(project: &Project) -> Tree {
    fn visit(folder: &Path, prefix: &str, tree: &mut Tree) {
        for entry in
            fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != ".git")
        {
            let (path, stat) = (entry.path(), entry.metadata().unwrap());
            let name = format!("{prefix}{}", entry.file_name().display());
            if stat.is_dir() {
                visit(&path, &format!("{name}/"), tree);
            } else if stat.is_symlink() {
                tree.insert(name, format!("-> {:?}", fs::read_link(path)));
            } else {
                tree.insert(
                    name,
                    format!("{:o} {:?}", stat.permissions().mode() & 0o100, fs::read_to_string(path)),
                );
            }
        }
    }
    let mut tree = Tree::new();
    visit(&project.dir, "", &mut tree);
    tree
}

fn random_script(seed: &mut u64) -> String {
    let mut pick = |count: usize| {
        *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (*seed >> 33) as usize % count
    };
    let step = |_| {
        let [x, y] = [(); 2].map(|()| NAMES[pick(NAMES.len())]);
        format!("mkdir -p f; x='{x}' y='{y}' n={}; {}\n", pick(100_000), ACTIONS[pick(ACTIONS.len())])
    };
    (0..STEPS).map(step).collect::<String>() + "true"
}

/// The rows must name each path that differs once, and no other, and must say rightly whether it was and is there.
#[track_caller]
fn assert_true(rows: &[Value], base: &Tree, now: &Tree, story: &str) {
    let mut told = Vec::new();
    for row in rows {
        let (path, status) = (row["path"].as_str().unwrap(), row["status"].as_str().unwrap());
        told.push((path, ["modified", "deleted"].contains(&status), status != "deleted"));
        told.extend(row["from"].as_str().map(|from| (from, true, false)));
    }
    told.sort();
    let paths: BTreeSet<_> = base.keys().chain(now.keys()).collect();
    let differing = paths.into_iter().filter(|path| base.get(*path) != now.get(*path));
    let facts = differing.map(|path| (path.as_str(), base.contains_key(path), now.contains_key(path)));
    assert_eq!(told, facts.collect::<Vec<_>>(), "{story}");
}

#[test]
fn the_rows_are_true_and_taking_them_all_back_gives_the_base() {
    for first_seed in 0..SEEDS {
        let start = r"mkdir f; seq 40 > a; printf '\0' > b; ln -s a 'c d'; seq 100 140 > f/g; commit";
        let (panel, project, server) = after(start, &["--yolo"]);
        let (mut seed, commit) = (first_seed, tree(&project));
        let mut story = random_script(&mut seed);
        project.sh(&story);
        let session = tree(&project);
        let mut bases = [("commit", commit), ("session", session.clone()), ("run", session)];
        for round in 0..ROUNDS {
            // A run that changes nothing is not the last run.
            let script = format!("echo {round} > round; {}", random_script(&mut seed));
            story += &format!("\n-- a run:\n{script}");
            bases[2].1 = tree(&project);
            work(&panel, &server, &script);
            for (scope, base) in &bases {
                assert_true(&rows(&panel, scope), base, &tree(&project), &format!("{scope}: {story}"));
            }
        }
        let (scope, base) = &bases[first_seed as usize % bases.len()];
        for row in rows(&panel, scope) {
            revert(&panel, scope, row["path"].as_str().unwrap()).ok();
        }
        assert_eq!(&tree(&project), base, "{scope}: {story}");
        assert_eq!(changes_in(&panel, scope), [""; 0], "{story}");
    }
}
