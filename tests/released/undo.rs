//! Checkpoints that the release wrote. In the fixtures, WORKSPACE stands for the workspace's path.

use crate::support::*;

/// Gives the folder that holds the runs.
fn install(project: &Project, fixture: &str) -> String {
    let workspace = project.dir.to_str().unwrap();
    let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, workspace.as_bytes());
    let hash: String = digest.as_ref()[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    let (from, to) =
        (format!("{ROOT}/tests/fixtures/5ec593e/undo/{fixture}"), project.state_dir.join("undo").join(hash));
    for file in project.files(&from) {
        let content = match file.ends_with("record.json") {
            true => project.read(&file).replace("WORKSPACE", workspace).into(),
            false => project.bytes(&file),
        };
        project.write(to.join(file.strip_prefix(&from).unwrap()), content);
    }
    to.join("runs").to_str().unwrap().into()
}

/// As the two finished runs left it. The second, `mv .env env.bak`, was undone.
fn after_two_runs() -> Project {
    let project = Project::new();
    project.sh("umask 022; git init -q; echo two > a; mkdir new; echo c > new/c; printf by-tool > tool");
    install(&project, "finished");
    project
}

#[test]
fn finished_checkpoints_undo_and_redo() {
    let project = after_two_runs();
    assert_has(project.command(&["/diff"]).exits(0).stdout, "+two");
    project.command(&["/undo"]).exits(0);
    assert_eq!(project.sh("ls; cat 100* link"), "100% b\na\nlink\ngone\none\r\n");
    project.command(&["/redo"]).exits(0);
    assert_eq!(project.sh("ls; cat a new/c tool"), "a\nnew\ntool\ntwo\nc\nby-tool");
    project.command(&["/redo"]).exits(0);
    assert_eq!(project.read("env.bak"), "KEY=only\n");
}

#[test]
fn what_an_old_undo_took_away_outlasts_its_checkpoint() {
    let project = after_two_runs();
    work(&project, &["Go."], [bash("touch b")]);
    let state = project.state_dir.display();
    assert_eq!(project.sh(&format!("rm -r {state}/undo; cat {state}/kept/*/undone/env.bak")), "KEY=only\n");
}

#[test]
fn a_killed_runs_checkpoint_undoes_and_redoes() {
    let project = Project::new();
    project.sh("umask 022; git init -q; echo new | tee a d; echo old > c; printf by-tool > tool");
    install(&project, "killed");
    project.sh("sleep 0.05; echo user > c");
    assert_has(project.command(&["/undo"]).exits(0).stdout, "may be someone else's: c\n");
    assert_eq!(project.sh("ls; cat *"), "a\nb\nc\nold\nold\nuser\n");
    project.command(&["/redo"]).exits(0);
    assert_eq!(project.sh("ls; cat *"), "a\nc\nd\ntool\nnew\nuser\nnew\nby-tool");
}

#[test]
fn a_killed_run_with_no_stamp_is_over_though_its_process_id_is_in_use() {
    let project = Project::new();
    project.sh("git init -q; echo old | tee a c");
    let runs = install(&project, "killed");
    let id = std::process::id();
    project.sh(&format!(
        "cd {runs}/*; rm ended; sed -i.bak 's/\"witness\":[0-9]*/\"witness\":{id}/' record.json"
    ));
    project.command(&["/undo"]).exits(0);
    assert_eq!(project.read("b"), "old\n");
}

#[test]
fn a_copy_of_the_released_script_still_works() {
    let project = Project::new();
    project.user_script("safety/undo.lua", &repository_file("tests/fixtures/5ec593e/undo/undo.lua"));
    project.write("a", "old").git_init();
    work(&project, &["Go."], [write_file("b", "b"), bash("rm a")]);
    assert_has(project.command(&["/undo"]).exits(0).stdout, "to: a, b");
}
