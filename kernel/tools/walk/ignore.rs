//! Git's ignore rules, and which of them hold in a folder. A folder's path ends in a slash.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use super::repository::{MAX_FILE, Repository, read_small};
use super::{as_path, count, folders_to};
use crate::tools::glob::{Glob, Syntax};

/// Each takes memory, and time for every path.
const MAX_RULES: usize = 20_000;

/// What to say of an ignore file that was passed over.
pub fn limits() -> String {
    format!(" over the limit of {} MiB or {MAX_RULES} rules", MAX_FILE >> 20)
}

/// The lines of one ignore file.
pub struct Rules(Vec<Rule>);

struct Rule {
    glob: Glob,
    is_negated: bool,
    only_folders: bool,
    /// It has a slash, so it is for the whole path and not for the last name.
    is_anchored: bool,
}

impl Rules {
    pub fn new<'a>(lines: impl Iterator<Item = &'a [u8]>, syntax: Syntax) -> Self {
        let rules = lines.map(|line| {
            let (is_negated, only_folders) = (line.starts_with(b"!"), line.ends_with(b"/"));
            let pattern = &line[usize::from(is_negated)..line.len() - usize::from(only_folders)];
            let glob = Glob::new(pattern.strip_prefix(b"/").unwrap_or(pattern), syntax);
            Rule { glob, is_negated, only_folders, is_anchored: pattern.contains(&b'/') }
        });
        Self(rules.collect())
    }

    /// A file that is past the limits is counted in `oversized`, and not used.
    fn read(path: &Path, oversized: &AtomicUsize) -> Option<Self> {
        let is_large = path.metadata().ok()?.len() > MAX_FILE;
        let file = if is_large { Vec::new() } else { read_small(path)? };
        let lines = file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&file).split(|&byte| byte == b'\n');
        let lines = lines.map(trim_end).filter(|line| !line.is_empty() && !line.starts_with(b"#"));
        if is_large || lines.clone().count() > MAX_RULES {
            count(oversized);
            return None;
        }
        Some(Self::new(lines, Syntax::Git))
    }

    /// What the last rule that fits a relative path says: true, unless it is negated.
    pub fn judge(&self, path: &[u8]) -> Option<bool> {
        let is_folder = path.ends_with(b"/");
        let path = &path[..path.len() - usize::from(is_folder)];
        let name = path.rsplit(|&byte| byte == b'/').next()?;
        let fits = |rule: &&Rule| {
            (is_folder || !rule.only_folders) && rule.glob.matches(if rule.is_anchored { path } else { name })
        };
        self.0.iter().rev().find(fits).map(|rule| !rule.is_negated)
    }
}

/// Trailing spaces count only behind a backslash.
fn trim_end(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    let length = line.len() - line.iter().rev().take_while(|&&byte| byte == b' ').count();
    let backslashes = line[..length].iter().rev().take_while(|&&byte| byte == b'\\').count();
    &line[..line.len().min(length + backslashes % 2)]
}

#[derive(Clone, Default)]
pub struct Scope {
    /// From the weakest to the strongest, each with the length of its folder's path.
    rules: Vec<(usize, Arc<Rules>)>,
    repository: Option<Arc<Repository>>,
    /// The folder is ignored, and was entered only for the tracked files in it.
    only_tracked: bool,
}

impl Scope {
    /// What the folders above `root` lay down. Rules that ignore it are dropped: whoever names it wants to look there.
    pub fn above(root: &[u8], workspace: &[u8], oversized: &AtomicUsize) -> Arc<Self> {
        let has_git = |folder: &[u8]| as_path(folder).join(".git").exists();
        let top = folders_to(root).rev().find(|folder| has_git(folder));
        let top = top.unwrap_or(if root.starts_with(workspace) { workspace } else { root });
        let folders: Vec<&[u8]> = folders_to(root).filter(|folder| folder.len() >= top.len()).collect();
        let mut scope = Arc::<Self>::default();
        for pair in folders.windows(2) {
            let (folder, next) = (pair[0], pair[1]);
            scope = scope.enter(folder, folder == top, true, oversized);
            if scope.ignores(next) {
                Arc::make_mut(&mut scope).rules.clear();
            }
        }
        scope
    }

    /// The scope for a folder's entries. A repository inside another goes by its own rules alone.
    pub fn enter(
        self: &Arc<Self>,
        folder: &[u8],
        has_git: bool,
        has_ignore_file: bool,
        oversized: &AtomicUsize,
    ) -> Arc<Self> {
        let mut scope = self.clone();
        let read = |path: &Path| Some((folder.len(), Arc::new(Rules::read(path, oversized)?)));
        if has_git && let Some(repository) = Repository::open(folder) {
            let rules = repository.exclude_files.iter().filter_map(|path| read(path)).collect();
            scope = Arc::new(Self { rules, repository: Some(Arc::new(repository)), only_tracked: false });
        }
        if has_ignore_file {
            let path = as_path(folder).join(".gitignore");
            // Git does not follow an ignore file that is a link.
            if !path.is_symlink()
                && let Some(rules) = read(&path)
            {
                Arc::make_mut(&mut scope).rules.push(rules);
            }
        }
        scope
    }

    /// The scope to take along to `path`, unless git would not see it.
    pub fn admit(self: &Arc<Self>, path: &[u8]) -> Option<Arc<Self>> {
        if !self.ignores(path) {
            return Some(self.clone());
        }
        self.repository
            .as_ref()
            .is_some_and(|repository| repository.tracks(path))
            .then(|| self.only_tracked())
    }

    /// The scope within a folder that is ignored.
    pub fn only_tracked(&self) -> Arc<Self> {
        Arc::new(Self { rules: Vec::new(), repository: self.repository.clone(), only_tracked: true })
    }

    fn ignores(&self, path: &[u8]) -> bool {
        self.only_tracked
            || self.rules.iter().rev().find_map(|(base, rules)| rules.judge(&path[*base..])) == Some(true)
    }
}
