//! The todo list.

use crate::support::*;

fn write(statuses: [&str; 2]) -> Reply {
    let todos =
        json!([{"content": "Dig", "status": statuses[0]}, {"content": "Plant", "status": statuses[1]}]);
    call("todo_write", json!({"todos": todos}))
}

#[test]
fn the_list_needs_no_approval_and_is_shown_resumed_and_carried() {
    let project = Project::new();
    project.user_script(
        "show.lua",
        r#"moonlet.on("show", function(event, proceed)
          if event.type == "todos" and event.todos[1] then print("shown " .. event.todos[2].status) end
          return proceed(event)
        end)"#,
    );
    let server = Server::new([write(["done", "In progress"]), write(["pending", "whenever"]), say("Done.")]);
    assert_has(project.run(&server, &["go"]).exits(0).stderr, "shown in_progress");
    assert_has(server.last().last_result(), "Invalid arguments");
    assert_eq!(project.run(&server, &["-c", "/todos"]).exits(0).stdout, "[x] Dig\n[>] Plant\n");
    assert_has(carried(&project), "[x] Dig\n[>] Plant");
    project.run(&server, &["-c", "/todos", "clear"]).exits(0);
    assert_eq!(project.run(&server, &["-c", "/todos"]).exits(0).stdout, "There are no todos.\n");
}

#[test]
fn only_an_open_list_brings_a_reminder_after_ten_turns() {
    for (status, reminders) in [("pending", 1), ("completed", 0)] {
        let project = Project::new();
        let server = Server::new([write(["completed", status])]);
        server.push((0..14).map(|n| bash(&format!("echo {n}"))).chain([say("Done.")]));
        project.run(&server, &["--yolo", "go"]).exits(0);
        let counts = [10, 11, 15].map(|index| server.request(index).text().matches("Reminder").count());
        assert_eq!(counts, [0, reminders, reminders]);
        server.assert_each_request_extends_the_last();
    }
}
