//! A run in a worktree.

use super::*;
use crate::support::attempts::unsolved;

#[test]
fn the_checkout_is_left_alone_and_the_session_and_the_work_are_found_again() {
    let project = unsolved();
    project.write("answer.txt", "mine\n").write("untracked", "1");
    let status = project.git(&["status", "--porcelain", "--ignored", "--branch"]);
    let (server, output) = work(
        &project,
        &["--worktree", "fix/it", "FIRST"],
        [bash("cat answer.txt; git branch --show-current; echo 1 > made")],
    );
    assert_eq!(server.last().last_result().trim(), "wrong\nfix/it");
    assert_has(output.stderr, "Your uncommitted changes are not in it");
    greet(&project, &[]);
    let (server, output) = work(&project, &["--worktree", "fix/it", "-c", "SECOND"], [bash("cat made")]);
    assert_eq!(server.last().texts("user"), ["FIRST", "SECOND"]);
    assert_eq!(server.last().last_result().trim(), "1");
    assert_lacks(output.stderr, "Made the worktree");
    assert_eq!(project.git(&["status", "--porcelain", "--ignored", "--branch"]), status);
}

#[test]
fn an_existing_branch_is_used_and_a_subfolder_stays_the_workspace() {
    let project = Project::new();
    project
        .write("pkg/file", "main")
        .git_init()
        .sh("git checkout -qb old; echo old > pkg/file; git commit -qam old; git checkout -q main");
    let (server, _) = work(&project, &["--dir", "pkg", "--worktree", "old", "Go."], [bash("cat file")]);
    assert_eq!(server.last().last_result().trim(), "old");
}

#[test]
fn the_sandbox_can_commit_there_and_cannot_write_to_the_checkout() {
    if approval::isolated().is_none() {
        return;
    }
    let project = Project::inside(env!("CARGO_TARGET_TMPDIR").as_ref());
    project.write("a", "1").write("hook", "1").git_init().link("../../hook", ".git/hooks/pre-push");
    let command = format!(
        "echo 2 > a && git commit -qam two; echo 2 > hook; cd {}; echo 3 > a; git rm --cached a",
        project.dir.display()
    );
    approval::attempt(&project, &["--auto", "--worktree", "w"], [bash(&command)]);
    assert_eq!(project.git(&["log", "--format=%s", "w"]), "two\nstart\n");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_eq!(project.read(folder_of(&project, "w").join("hook")), "1");
}

#[test]
fn trust_rules_and_memory_are_the_projects() {
    let project = Project::new();
    project
        .write("AGENTS.md", "COMMITTED-RULE")
        .write("vault/a", "1")
        .write_executable("hook.sh", "touch hooked")
        .git_init();
    project.write("CLAUDE.local.md", "LOCAL-RULE").write(".claude/commands/hi.md", "COMMAND-TEXT");
    let absolute = format!("Edit(/{}/**/w*k/other/**)", project.root.display());
    let hooks = json!({"Stop": [{"hooks": [{"type": "command", "command": "./hook.sh"}]}]});
    project.project_config(
        json!({"deny": ["Read(/vault/**)", absolute], "allow": ["Edit(/src/**)"], "hooks": hooks}),
    );
    project.project_script("t.lua", &command_script("mine", "\"SCRIPT\""));
    approval::answering(&project, "yes");
    greet(&project, &[]);
    std::fs::remove_file(project.config_dir.join("lua/user.lua")).unwrap();
    project.command(&["/permissions", "allow", "Bash(touch saved)"]).exits(0);
    project.tool("remember", json!({"fact": "PRIVATE-NOTE", "scope": "private"}));

    let calls =
        [read_file("vault/a"), write_file("other/b", "1"), write_file("src/c", "1"), bash("touch saved")];
    let (server, output) = run_calls(&project, &["--worktree", "w", "/hi"], calls);
    assert_lacks(output.exits(0).stderr, "not trusted");
    for part in ["COMMITTED-RULE", "LOCAL-RULE", "PRIVATE-NOTE", "COMMAND-TEXT"] {
        assert_has(server.request(0).text(), part);
    }
    assert!(server.last().results()[..2].iter().all(|result| result.contains("Permission denied")));
    let folder = folder_of(&project, "w");
    assert!(["src/c", "saved", "hooked"].iter().all(|name| folder.join(name).exists()));
    assert_has(project.moonlet(&["/mine"]).current_dir(&folder).run().exits(0).stdout, "SCRIPT");

    project.command(&["--worktree", "w", "/memory", "add", "NEW-FACT"]).exits(0);
    assert_has(project.read(folder.join("AGENTS.md")), "NEW-FACT");
    assert_eq!(project.read("AGENTS.md"), "COMMITTED-RULE");
}

#[test]
fn being_in_the_state_folder_opens_nothing_else_in_it() {
    let project = unsolved();
    let rules = project.state_dir.join("rules/planted.json");
    let flags = ["--worktree", "w", "--accept-edits", "--allow", "Edit"];
    let (code, _) = approval::attempt(
        &project,
        &flags,
        [write_file(rules.to_str().unwrap(), "{}"), write_file("own", "1")],
    );
    assert!(code == 4 && !rules.exists() && folder_of(&project, "w").join("own").exists());
}

#[test]
fn ignored_files_come_along_and_the_set_up_runs_until_it_has_succeeded() {
    let project = Project::new();
    project.write(".gitignore", "node_modules/\nbuild/\n.env*\n").write("pkg/a", "").git_init();
    for path in ["node_modules/m", "pkg/node_modules/n", "build/wanted", "build/other", ".env.local"] {
        project.write(path, "1");
    }
    let setup = format!("echo ran >> log; test -e {}", project.root.join("ready").display());
    project.user_config(
        json!({"worktree_include": ["node_modules/", "build/wanted", ".env*"], "worktree_setup": setup}),
    );
    assert_has(project.command(&["--worktree", "w", "Go."]).exits(2).stderr, "the set-up command");
    project.write("../ready", "");
    run_in(&project, "w", "echo 2 > node_modules/m");
    let found = run_in(&project, "w", "cat log; git ls-files --others --ignored --exclude-standard");
    assert_eq!(found.trim(), "ran\nran\n.env.local\nbuild/wanted\nnode_modules/m\npkg/node_modules/n");
    assert_eq!(project.read("node_modules/m"), "1");
}

#[test]
fn an_untrusted_project_gets_neither_its_set_up_nor_its_git_filters_run() {
    let project = Project::new();
    project.write("a.up", "word\n").write(".gitattributes", "*.up filter=up\n").git_init();
    project.project_config(json!({"worktree_setup": "touch ran"}));
    let (_, warnings) = first_request(&project, &["--worktree", "plain", "Hi."]);
    assert_eq!(warnings.matches("is not trusted").count(), 1, "{warnings}");
    assert!(!folder_of(&project, "plain").join("ran").exists());

    project.git(&["config", "filter.up.smudge", "tr a-z A-Z"]);
    assert_has(project.command(&["--worktree", "w", "Go."]).exits(2).stderr, "tr a-z A-Z");
    project.command(&["--trust", "--worktree", "w", "/cwd"]).exits(0);
    assert_eq!(project.read(folder_of(&project, "w").join("a.up")), "WORD\n");
}

#[test]
fn what_cannot_be_a_worktree_is_refused_with_the_way_out() {
    let plain = Project::new();
    assert_has(plain.command(&["--worktree", "w", "Go."]).exits(2).stderr, "git init");
    plain.git(&["init", "-q"]);
    assert_has(plain.command(&["--worktree", "w", "Go."]).exits(2).stderr, "no commit yet");
    let project = unsolved();
    for name in ["fix the bug", "../up", "-x", "", "a.lock", "HEAD", ".hidden", &"x".repeat(300)] {
        assert_has(
            project.command(&[&format!("--worktree={name}"), "Go."]).exits(2).stderr,
            "can't be a branch's name",
        );
    }
    assert_has(
        project.command(&["--worktree", "main", "Go."]).exits(2).stderr,
        project.dir.to_str().unwrap(),
    );
    assert_has(
        project.command(&["--worktree-include", "../x", "Go."]).exits(2).stderr,
        "from the repository's root",
    );
    assert_has(project.command(&["/worktrees"]).stdout, "no worktrees");
    assert_eq!(project.git(&["branch", "--format=%(refname:short)"]), "main\n");
}

#[test]
fn one_that_was_deleted_or_half_made_is_made_again() {
    let project = unsolved();
    run_in(&project, "w", "echo 1 > a; git add a; git commit -qm a");
    std::fs::remove_dir_all(folder_of(&project, "w")).unwrap();
    assert_eq!(run_in(&project, "w", "cat a").trim(), "1");

    project
        .write(".git/info/exclude", "big")
        .write("big", "1")
        .user_config(json!({"worktree_include": ["big"]}));
    let path = project.stand_in("cp", "kill -9 $PPID");
    assert_ne!(project.moonlet(&["--worktree", "half", "Go."]).env("PATH", path).run().code, 0);
    assert_eq!(run_in(&project, "half", "cat big answer.txt").trim(), "1wrong");
}

#[test]
fn several_are_made_at_once() {
    let (project, server) = (unsolved(), echo());
    let runs = ["a", "b", "c", "a"]
        .map(|name| project.moonlet(&["--worktree", name, "Hi."]).server(&server).spawn());
    for running in runs {
        running.wait().exits(0);
    }
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 4);
}

#[test]
fn the_repl_asks_about_trust_once() {
    let (project, server) = (unsolved(), echo());
    project.project_script("t.lua", "");
    let terminal = project.moonlet(&["--worktree", "w"]).server(&server).terminal(30, 200);
    terminal.wait_for("[n] no");
    terminal.send("n");
    let terminal = repl::ready(terminal);
    repl::exchange(&terminal, "/cwd", "/worktrees/");
    assert_eq!(terminal.text().matches("Trust it?").count(), 1);
}

#[test]
fn another_agents_hook_runs_in_the_worktree() {
    let project = unsolved();
    let hooks =
        json!({"Stop": [{"hooks": [{"type": "command", "command": "${CLAUDE_PROJECT_DIR}/.claude/stop"}]}]});
    project.write(".claude/settings.json", json!({"hooks": hooks}).to_string());
    project.write_executable(".claude/stop", "touch here \"$CLAUDE_PROJECT_DIR/there\"");
    greet(&project, &["--trust", "--import-settings", "all", "--worktree", "w"]);
    assert_eq!(project.git(&["status", "--porcelain"]), "?? .claude/\n");
    assert!(["here", "there"].iter().all(|name| folder_of(&project, "w").join(name).exists()));
}

#[test]
fn a_branch_that_only_a_remote_has_is_followed() {
    let project = unsolved();
    project.sh("git clone -q . ../remote; (cd ../remote; git checkout -qb feat; echo 1 > far; git add far; git commit -qm far)
        git remote add origin ../remote; git fetch -q");
    assert_eq!(run_in(&project, "feat", "git status -sb; cat far").trim(), "## feat...origin/feat\n1");
    assert_has(
        project.command(&["--worktree", "origin/feat", "Go."]).exits(2).stderr,
        "without the remote's",
    );
}
