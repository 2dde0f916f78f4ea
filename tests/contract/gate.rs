//! Every call passes `tool`, then `permit` with its final arguments, then `execute`.

use crate::support::*;
use crate::tool;

fn touch() -> Value {
    json!({"command": "touch made"})
}

#[test]
fn core_and_lua_tools_pass_the_three_steps_in_order() {
    let (project, server) =
        (Project::new(), Server::new([bash("touch made").call("mine", json!({})), say("Done.")]));
    let watch = r#"
        for _, step in ipairs { "execute", "tool", "permit" } do
          moonlet.on(step, function(call, proceed)
            print("step " .. step .. " " .. call.name)
            return proceed(call)
          end)
        end"#;
    project.user_script("watch.lua", watch).user_script("mine.lua", &tool("mine", false, "return 'ok'"));
    let output = project.run(&server, &["-y", "go"]).exits(0);
    let steps: Vec<&str> = output.stderr.lines().filter_map(|line| line.strip_prefix("step ")).collect();
    assert_eq!(
        steps,
        ["tool bash", "permit bash", "execute bash", "tool mine", "permit mine", "execute mine"]
    );
}

#[test]
fn permit_judges_the_rewritten_call() {
    let (project, server) = (Project::new(), Server::new([call("list_dir", json!({})), say("I may not.")]));
    let rewrite = r#"moonlet.on("tool", function(call, proceed)
        call.name, call.args = "bash", { command = "touch made" }
        return proceed(call)
    end)"#;
    project.user_script("rewrite.lua", rewrite).run(&server, &["go"]).exits(4);
    assert!(!project.exists("made"));
}

#[test]
fn a_layer_that_crashes_or_forgets_its_result_refuses_the_call() {
    for step in ["tool", "permit", "execute"] {
        for body in ["error('oops')", "return"] {
            let (project, server) = (Project::new(), Server::new([call("bash", touch()), say("It broke.")]));
            project.user_script("guard.lua", &format!("\nmoonlet.on('{step}', function() {body} end)"));
            let output = project.run(&server, &["-y", "go"]);
            assert!(!project.exists("made"), "{step}: {body}");
            assert_has(format!("{}\n{output}", server.last().last_result()), "guard.lua:2");
        }
    }
}

#[test]
fn a_layer_that_crashes_after_the_call_says_that_it_had_run() {
    for step in ["tool", "execute"] {
        let project = Project::new();
        let layer = format!("moonlet.on('{step}', function(call, proceed) proceed(call) error('oops') end)");
        assert_has(project.user_script("late.lua", &layer).tool("bash", touch()), "already");
        assert!(project.exists("made"));
    }
}

#[test]
fn without_approval_only_read_only_tools_run_in_any_profile() {
    for profile in ["bare", "coding", "full"] {
        let project = Project::new();
        let change = tool("change", false, "io.open('made', 'w'):close() return 'changed'");
        project
            .user_script("mine.lua", &(tool("look", true, "return 'looked'") + &change))
            .write("a.txt", "alpha");
        let reads = call("look", json!({})).call("read_file", json!({"path": "a.txt"}));
        let changes = call("change", json!({}))
            .call("bash", touch())
            .call("write_file", json!({"path": "made", "content": ""}))
            .call("edit_file", json!({"path": "a.txt", "old_string": "alpha", "new_string": "beta"}));
        let server = Server::new([reads, changes, say("I may not.")]);
        let result = project.run(&server, &["--profile", profile, "-f", "json", "go"]).exits(4).json();
        assert_eq!(result["denied"].as_array().unwrap().len(), 4, "{profile}");
        assert_eq!(server.last().results()[0], "looked");
        assert_has(&server.last().results()[1], "alpha");
        assert!(!project.exists("made") && project.read("a.txt") == "alpha", "{profile}");
    }
}

#[test]
fn with_no_permit_layer_only_read_only_tools_run() {
    let project = Project::new();
    let safety = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("lua/safety");
    for script in project.files(&safety) {
        project.user_script(&format!("safety/{}", script.strip_prefix(&safety).unwrap().display()), "");
    }
    let server = Server::new([call("read_file", json!({"path": "a.txt"})).call("bash", touch()), say("No.")]);
    project.write("a.txt", "alpha").run(&server, &["go"]);
    assert_has(&server.last().results()[0], "alpha");
    assert!(!project.exists("made"));
}
