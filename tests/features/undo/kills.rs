//! Runs that did not end by themselves.

use super::*;
use std::time::Duration;

/// File times are coarse.
fn let_the_clock_move() {
    std::thread::sleep(Duration::from_millis(50));
}

fn wait_for_stamp(project: &Project) {
    wait_until("the end is stamped", || stored(project).iter().any(|file| file.ends_with("ended")));
    let_the_clock_move();
}

#[test]
fn a_run_that_is_stopped_or_killed_in_a_command_or_a_request_can_be_undone() {
    for (signal, is_in_command) in [(SIGINT, true), (SIGINT, false), (SIGKILL, true), (SIGKILL, false)] {
        let project = Project::new();
        project.write("a", "old").write("b", "old").write("sub/gone", "old").git_init();
        let change = hidden("echo new > a; rm sub/gone");
        let server = Server::new(match is_in_command {
            true => [
                write_file("c", "new"),
                bash("touch e"),
                bash(&format!("{change}; echo $$ > ../pid; exec sleep 30")),
            ],
            false => [write_file("c", "new"), bash(&change), say("Well").stall()],
        });
        let running = project.moonlet(&["--yolo", "Go."]).server(&server).spawn();
        server.wait_for(3);
        let shell = is_in_command.then(|| project.wait_for_pid("../pid"));
        assert_has(project.moonlet(&["/undo"]).run().exits(1).stderr, "still under way");
        running.signal(signal);
        running.wait();
        shell.map(|shell| project.shell(&format!("kill -9 {shell}")).run());
        wait_for_stamp(&project);
        project.write("b", "user").write("d", "user");
        command(&project, &["/undo"]);
        assert_eq!(project.git(&["status", "--short"]), " M b\n?? d\n");
    }
}

#[test]
fn a_run_whose_every_process_was_killed_is_over_whoever_has_its_ids_now() {
    let project = Project::new();
    project.write("a", "old").write("b", "old").git_init();
    let server = Server::new([bash("echo new > a; sleep 0.3; echo $$ > ../pid; exec sleep 30")]);
    let running = project.moonlet(&["--yolo", "Go."]).server(&server).spawn();
    let shell = project.wait_for_pid("../pid");
    running.signal(SIGKILL);
    running.wait();
    project.shell(&format!("kill -9 {shell}")).run();
    // The end of a container leaves no stamp.
    wait_for_stamp(&project);
    project.sh(&format!("rm {}/undo/*/runs/*/ended", project.state_dir.display()));
    project.write("b", "user");
    assert_has(command(&project, &["/undo"]), "may be someone else's: b\n");
    assert_eq!(project.git(&["status", "--short"]), " M b\n");
}

#[test]
fn an_undo_that_was_killed_after_it_made_way_goes_on() {
    let project = Project::new();
    project.write("a", "old").git_init();
    work(&project, &["Go."], [bash("rm a; ln -s nowhere a")]);
    project.user_script("kill.lua", "function moonlet.fs.copy() os.execute('kill -9 $PPID') end");
    project.moonlet(&["/undo"]).run();
    assert_eq!(project.sh("ls"), "");
    command(project.user_script("kill.lua", ""), &["/undo"]);
    assert_eq!(project.read("a"), "old");
}

#[test]
fn what_the_user_renames_or_removes_after_a_kill_stays_so() {
    let project = Project::new();
    project.write("sub/gone", "old").write("src/deep/a", "old").write("b", "old").git_init();
    let line = "rm sub/gone; echo new >> b; echo new > src/deep/a; kill -9 $PPID";
    project.run(&Server::new([bash(line)]), &["--yolo", "Go."]);
    wait_for_stamp(&project);
    project.sh("mv src lib; rm b");
    assert_has(command(&project, &["/undo"]), "to: sub/gone\n");
    assert_eq!(project.sh("ls; cat lib/deep/a"), "lib\nsub\nnew\n");
}
