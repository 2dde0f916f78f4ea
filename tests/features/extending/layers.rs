//! `/scripts layers`.

use crate::support::*;

#[test]
fn layers_are_listed_as_they_run_with_stage_and_file() {
    let project = Project::new();
    let layer = |order: &str| {
        format!(
            "moonlet.on('mine.step', function(e, proceed) print([[{order}]]) proceed(e) end, {{ order = {order} }})\n"
        )
    };
    let step = "moonlet.command { name = 'step', run = function() moonlet.call('mine.step') return '' end }";
    project.user_script("mine.lua", &(["'inner'", "7", "nil", "'outer'"].map(layer).concat() + step));
    assert_eq!(project.command(&["/step"]).exits(0).stderr, "'outer'\n7\nnil\n'inner'\n");

    let listed = project.command(&["/scripts", "layers", "mine.step"]).exits(0).stdout;
    let file = project.config_dir.join("lua/mine.lua").display().to_string();
    let words = Vec::from_iter(listed.split_whitespace()).join(" ").replace(&file, "FILE");
    assert!(
        words.starts_with("mine.step outer FILE:4 7 FILE:2 normal FILE:3 inner FILE:1 The first"),
        "{listed}"
    );

    let all = project.command(&["/scripts", "layers"]).exits(0).stdout;
    assert_has(&all, "\nmine.step\n");
    assert_has(&all, "  undo               undo/init.lua:");
}

#[test]
fn a_misspelt_operation_gets_the_nearest() {
    let output = Project::new().command(&["/scripts", "layers", "premit"]).exits(2);
    assert_has(output.stderr, r#"did you mean "permit"?"#);
}
