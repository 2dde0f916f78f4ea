//! A model that goes round in circles.

use crate::support::*;

#[test]
fn going_round_in_circles_gets_a_warning_and_then_exit_3_within_ten_turns() {
    let scripts: [fn(usize) -> Reply; 4] = [
        |_| call("edit_file", json!({"path": "a", "old_string": "x", "new_string": "y"})),
        |_| call("no_such_tool", json!({})),
        |_| raw_call("read_file", "{\"path\":"),
        |turn| read_file(["a", "b", "c"][turn % 3]),
    ];
    for script in scripts {
        let server = Server::with(move |request| script(request.index));
        assert_has(Project::new().run(&server, &["--yolo", "Go."]).exits(3).stderr, "stopped in a loop");
        assert!(server.count() <= 10);
        assert_has(server.last().texts("user").concat(), "repeating the same calls");
    }
}

#[test]
fn honest_work_is_not_taken_for_a_loop() {
    let scripts: [fn(usize) -> Reply; 3] = [
        |turn| read_file(&format!("file{turn}")),
        |_| bash("echo x >> count; wc -l count"),
        |turn| if turn % 2 == 0 { bash(&format!("echo {turn} > try")) } else { bash("false") },
    ];
    for script in scripts {
        let server = Server::new((0..20).map(script).chain([say("Done.")]));
        assert_lacks(Project::new().run(&server, &["--yolo", "Go."]).exits(0).stderr, "repeating");
    }
}
