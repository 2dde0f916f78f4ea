//! `--attach`.

use crate::support::*;

#[test]
fn texts_and_pictures_go_with_the_prompt_whatever_their_names() {
    let project = Project::new();
    let long = (1..=5000).map(|line| format!("line {line}\n")).collect::<String>();
    project.write("a, b.txt", &long).write("shot", PNG).write("empty", "");
    project.write(project.home.join("wide.txt"), b"\xff\xfeh\0i\0");
    let wide = project.home.join("wide.txt").display().to_string();
    let files = ["a, b.txt", "shot", "empty", &wide].map(|file| ["--attach", file]).concat();
    let request = greet(&project, &[&files[..], &["--tools", "none"]].concat());
    assert!(request.last_user().starts_with(&format!("Hi.\n\n<file path=\"a, b.txt\">\n{long}</file>")));
    assert_has(request.last_user(), &format!("<file path=\"{wide}\">\nhi\n</file>"));
    assert_eq!(request.pictures(), 1);
    assert_lacks(project.command(&["/sessions"]).exits(0).stdout, "<file");
}

#[test]
fn a_file_is_found_from_the_shells_folder_and_may_be_a_pipe() {
    let (project, server) = (Project::new(), Server::new([say("Yes.")]));
    project.write("notes", "outer").write("inner/notes", "planted");
    project.write(project.home.join("diary"), "at home");
    let line = "moonlet -d inner --attach notes --attach <(echo piped) --attach=~/diary Hi";
    project.shell(line).server(&server).run().exits(0);
    assert_has(server.last().last_user(), "\nat home\n");
    assert_has(server.last().last_user(), "\nouter\n");
    assert_has(server.last().last_user(), "\npiped\n");
}

#[test]
fn standard_input_may_be_the_file() {
    let (project, server) = (Project::new(), Server::new([say("Yes.")]));
    project.write("shot.png", PNG);
    project.shell("cat shot.png | moonlet --attach /dev/stdin Hi").server(&server).run().exits(0);
    assert_eq!(server.last().pictures(), 1);
}

#[test]
fn what_cannot_be_attached_is_an_error_before_any_request() {
    let (project, server) = (Project::new(), Server::new([]));
    project.write("folder/a", "").write("cut.png", &PNG[..30]).write("huge", vec![b'a'; (10 << 20) + 1]);
    for (file, why) in
        [("absent", "No such file"), ("folder", "directory"), ("cut.png", "cut short"), ("huge", "10 MiB")]
    {
        let stderr = project.run(&server, &["--attach", file, "Hi."]).exits(2).stderr;
        assert!(stderr.contains(file) && stderr.contains(why), "{stderr}");
    }
    assert_eq!((server.count(), project.sessions().len()), (0, 0));
}

#[test]
fn a_command_gets_the_file_once() {
    let (project, server) = (Project::new(), Server::new([say("One."), say("Two.")]));
    project.write("notes", "high water").user_script(
        "twice.lua",
        r#"moonlet.command { name = "twice", run = function(_, agent)
          agent:run("first"); assert(moonlet.reload()); return agent:run("second")
        end }"#,
    );
    project.run(&server, &["--attach", "notes", "/twice"]).exits(0);
    assert_has(server.request(0).last_user(), "high water");
    assert_eq!(server.request(1).last_user(), "second");
}
