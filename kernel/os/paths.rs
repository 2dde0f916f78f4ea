//! From a path as someone wrote it to the file that the system would open.

use std::path::{Component, Path, PathBuf};
use std::{env, fs};

/// More links than the system follows: a path that needs them cannot be opened at all.
const MAX_LINKS: usize = 256;
/// Bytes. No system opens a longer path.
const MAX_LENGTH: usize = 4096;

pub fn home() -> Option<PathBuf> {
    env::home_dir().filter(|home| home.is_absolute())
}

/// The one resolver for tools and permission checks, so that what is judged is what is opened.
/// The file need not exist.
pub fn resolve(workspace: &Path, path: &(impl AsRef<Path> + ?Sized)) -> PathBuf {
    let path = path.as_ref();
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(home()?.join(rest)));
    real(&in_home.or_else(|| with_lost_bytes(workspace, path)).unwrap_or_else(|| workspace.join(path)))
}

/// JSON, and so the model, has U+FFFD for bytes that are not UTF-8. Those of the workspace and the home are known.
fn with_lost_bytes(workspace: &Path, path: &Path) -> Option<PathBuf> {
    path.to_str().filter(|text| text.contains(char::REPLACEMENT_CHARACTER))?;
    let home = real(&home().unwrap_or_default());
    workspace.ancestors().chain(home.ancestors()).find_map(|folder| {
        let shown = PathBuf::from(&*folder.to_string_lossy());
        path.strip_prefix(&shown).ok().filter(|_| !shown.exists()).map(|rest| folder.join(rest))
    })
}

/// An absolute path with no `.`, `..` or link in it. A dangling link gives its target.
pub fn real(path: &Path) -> PathBuf {
    let start = if path.is_absolute() { PathBuf::new() } else { env::current_dir().unwrap_or_default() };
    follow(start, path, &mut 0)
}

fn follow(mut here: PathBuf, path: &Path, links: &mut usize) -> PathBuf {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = here.pop(),
            Component::RootDir | Component::Prefix(_) => here.push(part),
            Component::Normal(name) => {
                here.push(name);
                // Asking about each part of an endless path would take quadratic time.
                if here.as_os_str().len() <= MAX_LENGTH
                    && let Ok(target) = fs::read_link(&here)
                {
                    *links += 1;
                    if *links <= MAX_LINKS {
                        here.pop();
                        here = follow(here, &target, links);
                    } else {
                        return unreachable_path(here);
                    }
                }
            }
        }
        if *links > MAX_LINKS {
            break;
        }
    }
    here
}

/// Stopping at an unresolved link would let the system follow it to a place that nobody judged.
/// No name may hold a NUL, so nothing can be opened here.
fn unreachable_path(link: PathBuf) -> PathBuf {
    link.join("\0(too many levels of symbolic links)")
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_and_dots_resolve_as_the_system_would() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let workspace = root.join("ws");
        fs::create_dir_all(root.join("other/deep")).unwrap();
        fs::create_dir(&workspace).unwrap();
        symlink("../other/deep", workspace.join("docs")).unwrap();
        symlink(root.join("nowhere/x"), workspace.join("dangling")).unwrap();
        for (path, expected) in [
            ("", "ws"),
            ("./a//b/", "ws/a/b"),
            ("docs/new.txt", "other/deep/new.txt"),
            ("docs/../x", "other/x"),
            ("missing/../docs/x", "other/deep/x"),
            ("dangling", "nowhere/x"),
            ("~backup", "ws/~backup"),
        ] {
            assert_eq!(resolve(&workspace, path), root.join(expected), "{path}");
        }
        assert_eq!(resolve(&workspace, "/../.."), Path::new("/"));
    }

    #[test]
    fn an_endless_chain_of_links_opens_nothing() {
        let folder = tempfile::tempdir().unwrap();
        for step in 0..=MAX_LINKS {
            symlink((step + 1).to_string(), folder.path().join(step.to_string())).unwrap();
        }
        symlink("circle", folder.path().join("circle")).unwrap();
        fs::write(folder.path().join((MAX_LINKS + 1).to_string()), "x").unwrap();
        assert!(fs::read(resolve(folder.path(), "2")).is_ok());
        assert!(fs::read(resolve(folder.path(), "0")).is_err());
        assert!(fs::read(resolve(folder.path(), "circle")).is_err());
    }
}
