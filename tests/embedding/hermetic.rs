//! An agent that takes nothing from the user's folders.

use std::path::Path;

use moonlet::{Builder, Status};

use crate::support::*;
use crate::{builder, is_copy, isolated, run_copy};

/// No variable can tell it not to look for a model on the usual local ports.
fn hermetic(server: &Server) -> Builder {
    builder(server).hermetic().set("local_servers", "")
}

#[test]
fn nothing_of_the_users_counts_and_nothing_is_left_behind() {
    if is_copy() {
        let server = Server::with(|request| match request.results().len() {
            0 => bash("touch made"),
            _ => say("Done."),
        });
        let mut agent = hermetic(&server).build().unwrap();
        assert_eq!(agent.run("Go.").unwrap().status, Status::Refused);
        assert_has(server.request(0).system(), "the project's own");
        assert_lacks(server.request(0).text(), "planted");
        assert_lacks(agent.run("/secret list").unwrap().text, "PLANTED");
        assert!(!Path::new("made").exists() && !Path::new("ran").exists());
        assert!(hermetic(&server).set("nonsense", 1).build().is_err());
        return;
    }
    let project = Project::new();
    let (skill, script) = ("---\ndescription: planted\n---\nplanted", "moonlet.fs.write('ran', '')");
    let hooks = json!({"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "touch ran"}]}]});
    for (path, content) in [
        (".config/moonlet/AGENTS.md", "planted"),
        (".config/moonlet/packs/one/lua/a.lua", script),
        (".config/moonlet/skills/a/SKILL.md", skill),
        ("AGENTS.md", "planted"),
        (".claude/CLAUDE.md", "planted"),
        (".claude/rules/a.md", "planted"),
        (".claude/skills/b/SKILL.md", skill),
        (".claude/settings.json", r#"{"permissions": {"deny": ["Bash"]}}"#),
        (".agents/skills/c/SKILL.md", skill),
        (".local/state/moonlet/notes/global.md", "planted"),
        (".local/state/moonlet/secrets.json", r#"{"version": 1, "secrets": {"PLANTED": {"value": "x"}}}"#),
        ("work/AGENTS.md", "the project's own"),
        ("work/.moonlet/lua/a.lua", script),
    ] {
        project.write(project.home.join(path), content);
    }
    project.user_script("a.lua", script).user_config(json!({"system_prompt": "planted", "allow": ["Bash"]}));
    for is_home_a_repository in [false, true] {
        if is_home_a_repository {
            project.git(&["init", project.home.to_str().unwrap()]);
        }
        let before = project.files(&project.root);
        run_copy(&project, |copy| {
            let copy = copy.env("MOONLET_YOLO", "1").env("MOONLET_TRUST", "1");
            copy.env("MOONLET_HOOKS", hooks.to_string()).current_dir(project.home.join("work"))
        });
        assert_eq!(project.files(&project.root), before);
    }
}

#[test]
fn it_needs_no_home_and_the_environment_may_name_its_model() {
    if is_copy() {
        let mut agent = moonlet::Agent::builder().hermetic().set("local_servers", "").build().unwrap();
        return assert_eq!(agent.run("Hi.").unwrap().text, "Hello.");
    }
    let server = Server::new([say("Hello.")]);
    run_copy(&Project::new(), |copy| {
        let homeless = ["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"].iter();
        let copy = homeless.fold(copy, |copy, name| copy.env(name, "nowhere"));
        copy.env("LLM_BASE_URL", server.url()).env("LLM_MODEL", "mock")
    });
    assert_eq!(server.count(), 1);
}

#[test]
fn with_no_session_a_long_output_is_still_there_to_read() {
    isolated(|| {
        let server = Server::with(|request| match request.results().as_slice() {
            [] => bash("seq 100000"),
            [long] => {
                read_file(long.split([' ', ']', ';', ',']).find(|word| word.contains("/outputs/")).unwrap())
            }
            _ => say("Done."),
        });
        hermetic(&server).set("no_session", true).set("allow", ["Bash"]).build().unwrap().run("Go.").unwrap();
        assert_has(server.last().last_result(), "1000");
        assert_eq!(std::fs::read_dir(std::env::temp_dir()).unwrap().count(), 0);
    });
}

#[test]
fn another_agent_of_the_process_keeps_the_users_settings() {
    if is_copy() {
        let server = Server::with(|_| say("Done."));
        let _beside = hermetic(&server).build().unwrap();
        builder(&server).build().unwrap().run("Hi.").unwrap();
        return assert_has(server.last().system(), "From a variable.");
    }
    run_copy(&Project::new(), |copy| copy.env("MOONLET_SYSTEM_PROMPT", "From a variable."));
}

#[test]
fn a_rule_for_the_home_folder_still_holds() {
    isolated(|| {
        std::fs::write(Path::new(&std::env::var("HOME").unwrap()).join("diary"), "planted").unwrap();
        let server = Server::new([read_file("~/diary"), bash("cat ~/diary"), say("Done.")]);
        let agent = hermetic(&server).set("yolo", true).set("deny", ["Read(~/diary)"]);
        agent.build().unwrap().run("Go.").unwrap();
        assert_lacks(server.last().text(), "planted");
    });
}

#[test]
fn the_sandbox_still_hides_the_users_keys() {
    if is_copy() {
        let server = Server::new([bash("cat ~/.config/moonlet/.env; touch ran"), say("Done.")]);
        hermetic(&server).set("auto", true).build().unwrap().run("Go.").unwrap();
        return assert_lacks(server.last().text(), "planted");
    }
    let Some(project) = approval::isolated() else { return };
    run_copy(project.write(project.config_dir.join(".env"), "planted"), |copy| copy);
    assert!(project.exists("ran"));
}
