//! What holds in an ordinary run holds in an attempt.

use crate::support::attempts::*;
use crate::support::*;

fn hook(command: &str) -> Value {
    json!([{"hooks": [{"type": "command", "command": command}]}])
}

#[test]
fn hooks_and_scripts_find_the_project_in_the_copy_and_their_ignored_scripts_in_the_original() {
    let project = unsolved();
    project.write(".git/info/exclude", ".moonlet\n");
    project.write_executable(
        ".moonlet/guard.sh",
        r#"! grep -q "$CLAUDE_PROJECT_DIR/by-hook\|\"by-hook" || exit 2"#,
    );
    project.write_executable(".moonlet/stop.sh", "ls allowed > seen");
    let hooks = json!({"PreToolUse": hook(r#""$CLAUDE_PROJECT_DIR"/.moonlet/guard.sh"#), "Stop": hook("sh .moonlet/stop.sh")});
    project.project_config(json!({"hooks": hooks}));
    project.user_script(
        "guard.lua",
        r#"moonlet.on("permit", function(call, proceed)
          return call.access.writes[1] == moonlet.paths.project .. "/by-script" and "deny" or proceed(call)
        end)"#,
    );
    let writes = ["by-hook", "by-script", "allowed"].map(|name| write_file(name, "1"));
    race(&project, &models([("a", writes.into())]), "a,a", &["--trust"]).run().exits(0);
    assert_eq!(project.sh("git status --porcelain; cat seen"), "?? allowed\n?? seen\nallowed\n");
}

#[test]
fn a_prompt_passes_its_hooks_once_and_is_stored_once() {
    let (project, server) = (unsolved(), models([("mock", vec![])]));
    project.user_config(
        json!({"hooks": {"UserPromptSubmit": hook("echo >> ~/asked; ! grep -q FORBIDDEN || exit 2")}}),
    );
    project.user_script(
        "brief.lua",
        r#"moonlet.on("run", function(e, go) e.text = e.text .. "!" return go(e) end)"#,
    );
    project.run(&server, &["--best-of", "2", "ALLOWED"]).exits(0);
    project.run(&server, &["-c", "--best-of", "2", "FORBIDDEN"]).exits(1);
    project.run(&server, &["-c", "LATER"]).exits(0);
    assert_eq!(server.last().texts("user"), ["ALLOWED", "LATER!"]);
    assert_eq!(project.read(project.home.join("asked")), "\n\n\n");
}

#[test]
fn an_attempt_cannot_read_a_denied_file_in_another_copy() {
    let Some(project) = approval::isolated() else { return };
    project.write("vault/key", "HIDDEN-WORDS").git_init();
    let looks =
        vec![bash("grep -r HIDDEN- ../attempt-1 .; echo looked"), read_file("../attempt-1/vault/key")];
    let server = models([("a", vec![]), ("b", looks)]);
    let flags =
        ["--deny", "Read(/vault/**)", "--max-parallel", "1", "--until", "true", "--best-of-pick", "smallest"];
    race(&project, &server, "a,b", &flags).run().exits(0);
    assert_eq!(server.last().results().len(), 2);
    assert_lacks(server.last().text(), "HIDDEN-WORDS");
}

#[test]
fn a_pin_outlasts_a_compaction_in_an_attempt() {
    let project = unsolved();
    project.write("notes", "PINNED-WORDS");
    greet(&project, &[]);
    project.command(&["-c", "/pin", "notes"]).exits(0);
    let server = Server::with(|request| match () {
        () if asks_for_summary(request) => say(SUMMARY),
        () if request.text().contains(SUMMARY) => say("Done."),
        () => bash(&format!("true {}", request.index)).say("word ".repeat(1500)),
    });
    project.run(&server, &["-c", "--yolo", "--best-of", "2", "--context-window", "9000", "Go."]).exits(0);
    assert_has(server.last().text(), "PINNED-WORDS");
}

#[test]
fn a_project_may_disable_a_feature_and_scripts_keep_their_names() {
    let (project, server) = (unsolved(), models([("a", vec![call("mine", json!({}))])]));
    project.project_config(json!({"disable": ["fetch"]})).project_script(
        "undo.lua",
        r#"moonlet.store.is_worker, moonlet.store.presence = true, "here"
        moonlet.tool { name = "mine", run = function() return "MINE" end }"#,
    );
    race(&project, &server, "a,a", &["--trust"]).run().exits(0);
    assert_eq!(server.last().last_result(), "MINE");
    project.command(&["--trust", "/reload"]).exits(0);
}
