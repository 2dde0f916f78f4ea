//! Undo never destroys content that exists nowhere else.

use super::*;

#[test]
fn what_was_moved_from_an_ignored_path_stays() {
    let project = Project::new();
    project.write(".gitignore", "data\n.env\n").write("a", "old").git_init();
    work(&project, &["Earlier."], [bash("touch earlier")]);
    project.write("data/set/x", "only").write(".env", "KEY=only");
    work(&project, &["Go."], [bash("mv data dataset; mv .env env.bak")]);
    assert_has(command(&project, &["/undo"]), "git ignores: dataset, env.bak");
    assert_eq!([project.read("dataset/set/x"), project.read("env.bak")], ["only", "KEY=only"]);
    assert!(project.exists("earlier"));
}

#[test]
fn what_may_have_been_moved_in_is_kept_for_good_and_undo_says_where() {
    for line in ["mv ../x .", "mv ../x a", "cat ../x > x; rm ../x", "mkdir d; cp ../x d; rm ../x"] {
        let project = Project::new();
        project.write("a", "old").git_init().write("../x", "only");
        work(&project, &["Go."], [bash(line)]);
        let told = command(&project, &["/undo"]);
        assert_eq!(project.git(&["status", "--short"]), "");
        work(&project, &["-c", "More."], [bash("touch b")]);
        std::fs::remove_dir_all(project.state_dir.join("undo")).unwrap();

        let folder = told.lines().find_map(|line| line.split_once("is kept in ")).unwrap().1;
        assert_eq!(
            Vec::from_iter(project.files(folder).iter().map(|file| project.read(file))),
            ["only"],
            "{line}"
        );
    }
}

#[test]
fn it_is_kept_without_a_session_and_on_another_file_system() {
    let project = Project::new();
    let elsewhere =
        tempfile::tempdir_in(if cfg!(target_os = "linux") { "/dev/shm" } else { "/tmp" }).unwrap();
    project.write("a", "old").git_init().write("../x", "only").user_script(
        "steps.lua",
        r#"moonlet.command({ name = "steps", run = function(_, agent)
          agent:input("Go.")
          return agent:input("/undo").text
        end })"#,
    );
    let server = Server::new([bash("mv ../x .; ln -s x link; rm -rf a .git"), say("Done.")]);
    let launch = project.moonlet(&["--yolo", "--no-session", "/steps"]).server(&server);
    launch.env("XDG_STATE_HOME", elsewhere.path()).env("TMPDIR", elsewhere.path()).run().exits(0);
    assert_eq!(project.sh("ls -A; cat a"), "a\nold");
    assert_eq!(project.sh(&format!("cat {}/moonlet/kept/*/undone/link", elsewhere.path().display())), "only");
}

#[test]
fn a_run_that_makes_much_is_undone_as_far_as_it_can_be() {
    let project = Project::new();
    project.git_init().write("notes.md", "notes");
    work(&project, &["Earlier."], [bash("touch earlier")]);
    work(&project, &["Go."], [bash("rm notes.md; truncate -s 272M large; echo small > small")]);
    assert_has(command(&project, &["/undo"]), "over 64 MiB: large");
    assert_eq!(project.sh("ls; cat notes.md"), "earlier\nlarge\nnotes.md\nnotes");
}

#[test]
fn redo_takes_it_back_out_and_keeps_what_it_replaces() {
    let project = Project::new();
    project.git_init().write("a", "only");
    work(&project, &["Go."], [bash("mv a b; echo more >> b")]);
    command(&project, &["/undo"]);
    assert_eq!(kept(&project), ["onlymore\n"]);
    command(&project, &["/redo"]);
    assert_eq!(kept(&project), ["only"]);
    command(&project, &["/undo"]);

    project.sh(&format!("rm -r {}/kept", project.state_dir.display()));
    assert_has(project.moonlet(&["/redo"]).run().exits(1).stderr, "b: its backup is missing");
    assert_eq!(kept(&project), ["only"]);
}

#[test]
fn a_file_that_can_not_be_kept_stays() {
    let project = Project::new();
    project.write("a", "old").git_init();
    work(&project, &["Go."], [bash("echo new | tee a b")]);
    project.write(project.state_dir.join("kept"), "not a folder");
    project.moonlet(&["/undo"]).run().exits(1);
    assert_eq!(project.sh("cat a b"), "new\nnew\n");
}

#[test]
fn a_backup_that_undo_has_pointed_to_outlasts_the_next_run() {
    for (line, code, lead) in
        [("rm only", 1, "the other version is "), ("truncate -s 65M only", 0, "held before is in ")]
    {
        let project = Project::new();
        project.git_init().write("only", "precious");
        work(&project, &["Go."], [bash(line)]);
        project.write("only", "mine");
        let told = project.command(&["/undo"]).exits(code);
        let told = told.stdout + &told.stderr;
        let backup = told.split_once(lead).expect(&told).1.lines().next().unwrap();
        project.command(&["/undo", "skip"]).exits(0);
        work(&project, &["-c", "Next."], [bash("touch next")]);
        assert_eq!(project.read(backup), "precious");
        assert_eq!(command(&project, &["-c", "/undo", "list"]).lines().count(), 1);
    }
}
