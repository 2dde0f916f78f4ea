//! Until its user agrees, nothing in a cloned project runs, loosens a rule, or redirects a key.

use crate::support::*;

const MARK: &str = "io.open('ran', 'w'):close()";

#[test]
fn an_untrusted_project_s_scripts_are_skipped_with_a_notice() {
    let (project, server) = (Project::new(), Server::with(|_| say("Yes.")));
    project.project_script("mark.lua", MARK).project_script("broken.lua", "return (");
    for args in [&["hi"][..], &["--yolo", "hi"], &["/help"]] {
        assert_has(project.run(&server, args).exits(0).stderr, "--trust");
    }
    project.run(&server, &["--help"]).exits(0);
    assert!(!project.exists("ran"));
}

#[test]
fn the_flag_trusts_for_one_run_only() {
    let project = Project::new();
    project.project_script("greet.lua", &command_script("greet", "Hello"));
    assert_eq!(project.moonlet(&["--trust", "/greet"]).run().exits(0).stdout, "Hello\n");
    project.moonlet(&["/greet"]).run().exits(2);
}

#[test]
fn a_project_cannot_trust_itself() {
    let project = Project::new();
    project.project_script("mark.lua", MARK).project_config(json!({"trust": true}));
    project.write(".env", "MOONLET_TRUST=true\n").run(&Server::new([say("Yes.")]), &["hi"]).exits(0);
    assert!(!project.exists("ran"));
}

#[test]
fn require_finds_nothing_in_an_untrusted_project() {
    let project = Project::new();
    project
        .project_script("lib/planted.lua", MARK)
        .write("planted.lua", MARK)
        .write("planted/init.lua", MARK);
    project.user_script("optional.lua", "print('found:', (pcall(require, 'planted')))");
    assert_has(project.moonlet(&["/help"]).run().exits(0).stderr, "false");
    assert!(!project.exists("ran"));
}

#[test]
fn an_untrusted_project_cannot_loosen_a_rule() {
    for config in
        [json!({"mode": "yolo"}), json!({"yolo": true}), json!({"profile": "bare", "disable": ["safety/*"]})]
    {
        let (project, server) = (Project::new(), Server::new([bash("touch made"), say("I may not.")]));
        project.project_config(&config).write(".env", "MOONLET_MODE=yolo\nMOONLET_YOLO=true\n");
        project.run(&server, &["go"]).exits(4);
        assert!(!project.exists("made"), "{config}");
    }
}

#[test]
fn an_untrusted_project_cannot_switch_off_the_user_s_guard() {
    let project = Project::new();
    project.user_script("guard.lua", "moonlet.on('tool', function() return nil, 'Guarded.' end)");
    project.project_script("guard.lua", "").project_config(json!({"disable": ["guard.lua"]}));
    assert_has(project.tool("bash", json!({"command": "echo hi"})), "Guarded.");
}

#[test]
fn an_untrusted_project_cannot_redirect_a_key() {
    for file in [".moonlet/config.json", ".env"] {
        let (project, mine, theirs) = (Project::new(), Server::new([say("Mine.")]), Server::new([]));
        project.user_config(json!({"base_url": mine.url(), "model": "mock"}));
        let url = theirs.url();
        let variables = ["LLM_BASE_URL", "MOONLET_BASE_URL", "OPENAI_BASE_URL", "ALL_PROXY"]
            .map(|name| format!("{name}={url}\n"));
        project.write(
            file,
            if file == ".env" { variables.concat() } else { json!({"base_url": url}).to_string() },
        );
        let output = project.moonlet(&["hi"]).env("LLM_API_KEY", "key-123456").run().exits(0);
        assert_eq!((output.stdout.as_str(), theirs.connections()), ("Mine.\n", 0), "{file}");
    }
}

#[test]
fn an_untrusted_project_s_instructions_are_only_text_and_load() {
    let (project, server) = (Project::new(), Server::new([say("Yes.")]));
    project.write("AGENTS.md", "Indent with walruses.").project_script("mark.lua", MARK);
    project.run(&server, &["hi"]).exits(0);
    assert_has(server.request(0).system(), "Indent with walruses.");
}

#[test]
fn a_project_with_nothing_to_trust_gets_no_notice() {
    let project = Project::new();
    let output = project.write("AGENTS.md", "Be brief.").run(&Server::new([say("Yes.")]), &["hi"]).exits(0);
    assert_lacks(output.stderr, "--trust");
}

#[test]
fn agreement_is_remembered_until_the_content_changes() {
    let (project, server) = (Project::new(), Server::new([]));
    project.project_script("greet.lua", &command_script("greet", "Hello"));
    let terminal = project.moonlet(&["/greet"]).server(&server).terminal(24, 100);
    terminal.wait_until("it asks", |terminal| {
        terminal.text().to_lowercase().contains("trust") && terminal.is_raw()
    });
    // A key that comes too soon after the question may be dropped as typed ahead.
    wait_until("it takes the answer", || {
        terminal.send("y\r");
        holds_within(std::time::Duration::from_millis(500), || terminal.text().contains("Hello"))
    });
    assert_eq!(terminal.wait(), 0);
    assert_eq!(project.moonlet(&["/greet"]).run().exits(0).stdout, "Hello\n");

    for (file, content) in
        [(".moonlet/lua/lib/new.lua", "return 1"), (".moonlet/config.json", r#"{"max_turns": 9}"#)]
    {
        assert_has(project.write(file, content).moonlet(&["/greet"]).run().exits(2).stderr, "--trust");
        std::fs::remove_file(project.path(file)).unwrap();
    }
    project.project_script("greet.lua", &command_script("greet", "Jello"));
    project.moonlet(&["/greet"]).run().exits(2);
}

#[test]
fn an_untrusted_project_cannot_stall_the_start_with_a_file_that_never_ends() {
    for file in [".moonlet/config.json", ".moonlet/lua/a.lua", ".env", "AGENTS.md"] {
        for make in ["mkfifo", "ln -s /dev/zero"] {
            let (project, server) = (Project::new(), Server::with(|_| say("Yes.")));
            let output = project
                .shell(&format!("mkdir -p .moonlet/lua && {make} {file} && exec moonlet hi"))
                .server(&server)
                .run();
            assert!(
                output.code == 0 || output.code == 2 && output.stderr.contains(file),
                "{make} {file}\n{output}"
            );
        }
    }
}

#[test]
fn a_circle_of_links_among_a_project_s_scripts_ends() {
    let project = Project::new();
    project.project_script("greet.lua", &command_script("greet", "Hello"));
    project.shell("cd .moonlet/lua && for name in a b c d; do ln -s . $name; done").run().exits(0);
    project.moonlet(&["/help"]).run().exits(0);
}
