//! Pages that a reader types along with. A Lua block that begins with `-- PATH` is added to that file, and the
//! commands of a `console` block must print what the block shows: their standard output, or the error if they fail.

use crate::support::*;
use regex::Regex;

/// Returns how many commands it ran.
fn follow(page: &str) -> usize {
    let project = Project::new();
    let home = project.home.display().to_string();
    let prompt = Regex::new(r"(?m)^\$ ").unwrap();
    let mut commands = 0;
    for block in Regex::new(r"(?s)```(lua\n-- |console\n)(.*?)```").unwrap().captures_iter(page) {
        if block[1].starts_with("lua") {
            let path = block[2].lines().next().unwrap().replace('~', &home);
            let before = if project.exists(&path) { project.read(&path) } else { String::new() };
            project.write(&path, format!("{before}-- {}", &block[2]));
            continue;
        }
        for step in prompt.split(&block[2]).skip(1) {
            let (command, shown) = step.split_once('\n').unwrap();
            let output = project.shell(command).run();
            let printed = if output.code == 0 { output.stdout } else { output.stderr };
            assert_eq!(printed.replace(&home, "/home/you"), shown, "{command}");
            commands += 1;
        }
    }
    commands
}

#[test]
fn each_command_prints_what_its_page_shows() {
    for (path, page) in crate::pages() {
        let is_lesson = ["tutorial.md", "extending.md", "std.md"].iter().any(|name| path.ends_with(name));
        assert!(follow(&page) > 0 || !is_lesson, "{} has no commands", path.display());
    }
}
