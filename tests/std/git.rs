//! Running git in a repository that may be hostile.

use crate::support::*;

#[test]
fn no_program_that_a_repository_names_is_run() {
    let project = Project::new();
    project.write("a", "old\n").write(".gitattributes", "* filter=x=y diff=z\n").git_init();
    for key in ["filter.x=y.clean", "diff.z.textconv", "diff.external", "core.fsmonitor", "core.pager"] {
        project.git(&["config", key, "touch ../ran; cat"]);
    }
    project.git(&["config", "filter.x=y.required", "true"]);
    project.write("a", "new\n").user_script(
        "git.lua",
        r#"moonlet.command({ name = "git", run = function(text)
          return assert(require("git").run({ args = { text } })).output
        end })"#,
    );
    assert_has(project.moonlet(&["/git", "diff"]).run().exits(0).stdout, "+new");
    assert_has(project.moonlet(&["/git", "status"]).run().exits(0).stdout, "modified:   a");
    work(&project, &["Go."], [bash("echo newer > a")]);
    project.moonlet(&["/undo"]).run().exits(0);
    assert_eq!(project.read("a"), "new\n");
    assert!(!project.exists("../ran"));

    project.sh("git diff; true");
    assert!(project.exists("../ran"), "plain git would have run it");
}
