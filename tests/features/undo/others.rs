//! A session undoes its own work only.

use super::*;
use crate::support::repl;

#[test]
fn a_repl_and_a_named_session_mean_their_own_runs() {
    let project = Project::new();
    let server = Server::new([bash("touch a"), say("Made it.")]);
    work(project.git_init(), &["Before."], [bash("touch before")]);
    let terminal = repl::start(&project, &server, &["--yolo"]);
    repl::exchange(&terminal, "/undo", "Nothing to undo in this session");
    repl::exchange(&terminal, "Go.", "Made it.");
    let other = new_session(&project);
    work(&project, &["--resume", &other, "Go."], [bash("touch b")]);
    repl::exchange(&terminal, "/undo", "to: a");
    work(&project, &["Last."], [bash("touch last")]);
    assert_eq!(project.sh("ls"), "b\nbefore\nlast\n");

    repl::exchange(&terminal, "/redo", "Redid");
    assert_has(command(&project, &["--resume", &other, "/undo"]), "to: b\n");
    assert_has(command(&project, &["/undo"]), "to: last\n");
    assert_eq!(project.sh("ls"), "a\nbefore\n");
}

#[test]
fn what_the_user_does_between_two_calls_stays() {
    let project = Project::new();
    project.write("a", "old\n").write("b", "old\n").write("c", "old\n").git_init();
    let folder = project.dir.clone();
    let server = Server::with(move |request| match request.index {
        0 => bash("echo first >> a; touch made"),
        1 => {
            for name in ["a", "b", "new"] {
                std::fs::write(folder.join(name), "user\n").unwrap();
            }
            std::fs::remove_file(folder.join("c")).unwrap();
            bash("echo second >> a")
        }
        _ => {
            std::fs::write(folder.join("late"), "user\n").unwrap();
            say("Done.")
        }
    });
    project.run(&server, &["--yolo", "Go."]).exits(0);
    let told = command(&project, &["/undo"]);
    assert_has(&told, "only to that version: a\n");
    assert_has(&told, "by someone else or by a background job: b, c, new");
    assert_eq!(project.sh("ls; cat *"), "a\nb\nlate\nnew\nuser\nuser\nuser\nuser\n");
}

#[test]
fn what_another_session_does_during_a_command_is_its_own_or_is_left() {
    let project = Project::new();
    let [first, second] = [(); 2].map(|()| new_session(project.write("gone", "old")));
    project.git_init();
    around(&project, &["--resume", &first, "Go."], [&hidden("touch before"), &hidden("touch after")], || {
        let calls =
            [write_file("by-tool", "b"), bash("touch named"), bash(&hidden("touch unnamed; rm gone"))];
        work(&project, &["--resume", &second, "Go."], calls);
    });
    let told = command(&project, &["--resume", &first, "/undo"]);
    assert_has(&told, "to: after, before\n");
    assert_has(&told, "may be someone else's: gone, named, unnamed\n");
    assert_eq!(project.sh("ls"), "by-tool\nnamed\nunnamed\n");

    let told = command(&project, &["--resume", &second, "/undo"]);
    assert_has(&told, "to: by-tool, named\n");
    assert_has(&told, "may be someone else's: gone, unnamed\n");
    command(&project, &["--resume", &second, "/undo", "gone"]);
    assert_eq!(project.sh("ls; cat gone"), "gone\nunnamed\nold");
    assert!(project.files(project.state_dir.join("undo/activity")).is_empty());
}

#[test]
fn a_session_in_a_subfolder_one_that_is_not_stored_and_an_undo_count_as_others() {
    let project = Project::new();
    project.write("sub/a", "old").git_init();
    let undoer = new_session(&project);
    work(&project, &["--resume", &undoer, "Go."], [bash("touch undone")]);
    around(&project, &["Go."], ["true", "touch own"], || {
        let server = Server::new([bash(&hidden("touch b")), say("Done.")]);
        project.moonlet(&["--yolo", "Go."]).server(&server).current_dir(project.path("sub")).run().exits(0);
        work(&project, &["--no-session", "Go."], [write_file("c", "c")]);
        command(&project, &["--resume", &undoer, "/undo"]);
    });
    assert_has(command(&project, &["/undo"]), "to: own\n");
    assert_eq!(project.git(&["status", "--short"]), "?? c\n?? sub/b\n");
}

#[test]
fn many_runs_at_once_can_all_be_undone() {
    let project = Project::new();
    for number in 0..50 {
        project.write(format!("src/{number}"), "source");
    }
    project.git_init().write("untracked", "source");
    // The files stay empty. If another run looks between a file's making and its writing, undo is unsure of it.
    let servers =
        Vec::from_iter((0..20).map(|run| Server::new([bash(&format!("true > made{run}")), say("Done.")])));
    let running = Vec::from_iter(
        servers.iter().map(|server| project.moonlet(&["--yolo", "Go."]).server(server).spawn()),
    );
    running.into_iter().for_each(|run| assert_lacks(run.wait().exits(0).stderr, "undo"));
    for left in (0..20).rev() {
        let said = command(&project, &["/undo"]);
        assert_eq!(
            project.files(".").iter().filter(|file| file.to_string_lossy().contains("/made")).count(),
            left,
            "{said}"
        );
    }
    assert_eq!(project.git(&["status", "--short"]), "?? untracked\n");
}

#[test]
fn a_file_that_another_program_keeps_writing_costs_only_itself() {
    let project = Project::new();
    project.write("a", "old").git_init().write("b", "old");
    let writer = project.shell("until [ -e ../stop ]; do echo $((++n)) >> busy; done").spawn();
    wait_until("it writes", || project.exists("busy"));
    work(&project, &["Go."], [bash("rm a; sleep 0.1"), bash("rm b; sleep 0.1")]);
    project.write("../stop", "");
    writer.wait();
    let busy = project.read("busy");
    assert_has(command(&project, &["/undo"]), "busy\n");
    assert_eq!([project.read("a"), project.read("b"), project.read("busy")], ["old", "old", &busy]);
}

#[test]
fn a_jobs_work_is_left_and_named() {
    let project = Project::new();
    work(project.git_init(), &["Earlier."], [bash("touch earlier")]);
    let folder = project.dir.clone();
    let job = "until [ -e ../go ]; do sleep 0.02; done; touch late";
    let server = Server::with(move |request| match request.index {
        0 => call("bash", json!({"command": job, "background": true})),
        _ => {
            std::fs::write(folder.join("../go"), "").unwrap();
            wait_until("the job is done", || folder.join("late").exists());
            say("Done.")
        }
    });
    project.run(&server, &["--yolo", "Go."]).exits(0);
    assert_has(command(&project, &["/undo"]), "background job: late");
    assert_eq!(project.sh("ls"), "earlier\nlate\n");
}

#[test]
fn a_folder_that_another_session_is_moving_is_left() {
    let project = Project::new();
    project.write("a", "old").write("src/b", "old").git_init();
    let first = new_session(&project);
    let mut other = None;
    around(&project, &["--resume", &first, "Go."], ["rm a", "true"], || {
        let server =
            Server::new([bash("mv src lib; until [ -e ../stop ]; do sleep 0.02; done"), say("Done.")]);
        other = Some((project.moonlet(&["--yolo", "Go."]).server(&server).spawn(), server));
        wait_until("it is moved", || project.exists("lib"));
    });
    project.write("../stop", "");
    other.unwrap().0.wait().exits(0);
    assert_has(command(&project, &["--resume", &first, "/undo"]), "to: a\n");
    assert_eq!(project.sh("cat a lib/b"), "oldold");
}

#[test]
fn a_file_that_a_command_in_another_repository_names_is_left() {
    let project = Project::new();
    project.write("a", "old").write("b", "old").git_init().sh("git init -q ../other");
    around(&project, &["Go."], ["rm a", "true"], || {
        work(
            &project,
            &["--dir", "../other", "Go."],
            [bash(&format!("echo new > {}", project.path("b").display()))],
        );
    });
    assert_has(command(&project, &["/undo"]), "someone else's: b\n");
    assert_eq!(project.sh("cat a b"), "oldnew\n");
}

#[test]
fn an_edit_between_two_calls_comes_back_whatever_the_second_is() {
    for second in [bash("echo new > a"), write_file("a", "newer")] {
        let project = Project::new();
        let file = project.write("a", "old").git_init().path("a");
        let server = Server::with(move |request| match request.index {
            0 => bash("echo new > a"),
            1 => std::fs::write(&file, "user").map(|()| read_file("a")).unwrap(),
            2 => second.clone(),
            _ => say("Done."),
        });
        project.run(&server, &["--yolo", "Go."]).exits(0);
        assert_has(command(&project, &["/undo"]), "only to that version: a\n");
        assert_eq!(project.read("a"), "user");
    }
}

#[test]
fn a_file_that_is_written_during_the_only_command_and_after_it_is_left() {
    let project = Project::new();
    let busy = project.write("a", "old").git_init().path("busy");
    let server = Server::with(move |request| match request.index {
        0 => bash(&format!("rm a; {}; sleep 0.05", hidden("echo 1 > busy"))),
        _ => std::fs::write(&busy, "2").map(|()| say("Done.")).unwrap(),
    });
    project.run(&server, &["--yolo", "Go."]).exits(0);
    assert_has(command(&project, &["/undo"]), "someone else's: busy\n");
    assert_eq!(project.sh("cat a busy"), "old2");
}
