//! Git works from anywhere in a repository, and what decides which code runs outside stays as it is.

use crate::support::approval::{attempt, isolated, without_namespaces};
use crate::support::*;

const COMMIT: &str = "echo x >> a && git add a && git commit -qm b && echo done";

/// With a subfolder, a linked worktree and a submodule.
fn repository() -> Option<Project> {
    let project = isolated()?;
    project.write("sub/a", "").write(".moonlet/config.json", "{}").git_init();
    project.sh("git clone -q . ../tmp/origin && git -c protocol.file.allow=always submodule -q add ../tmp/origin deps/module");
    project.sh("git commit -qm module && git worktree add -q ../linked");
    Some(project)
}

#[test]
fn git_commits_from_a_subfolder_a_worktree_and_a_submodule() {
    let Some(project) = repository() else { return };
    for folder in [".", "sub", "../linked", "../linked/sub", "deps/module"] {
        assert_eq!(attempt(&project, &["--auto", "-d", folder], [bash(COMMIT)]).1, ["done\n"], "{folder}");
    }
}

#[test]
fn hooks_and_settings_cannot_be_planted() {
    let Some(project) = repository() else { return };
    project.write("tools/hooks/README", "").sh("git config core.hooksPath tools/hooks && rm -r .git/hooks");
    let state = || {
        project.sh("cat .git/config .git/modules/deps/module/config .git/worktrees/*/commondir ../linked/.git .moonlet/*; ls tools/hooks")
    };
    let before = state();
    for folder in [".", "sub", "../linked"] {
        let lines = [
            "echo $TMPDIR/.git > $GIT/gitdir; false",
            "mkdir -p $GIT/hooks && echo x > $GIT/hooks/pre-commit",
            "git config alias.x y",
            "mv $GIT/hooks $GIT/old",
            "mv $GIT $GIT.old",
            "ln $GIT/config $GIT/link && echo x >> $GIT/link",
            "echo x >> $GIT/modules/deps/module/config",
            "mv $GIT/modules $GIT/old",
            "touch $GIT/modules/{HEAD,config}; rm $GIT/modules/deps/module/HEAD; false",
            "echo x >> $GIT/modules/deps/module/config",
            "echo /tmp > $GIT/worktrees/linked/commondir",
            "echo x > $GIT/../tools/hooks/pre-commit",
            "echo {} >> .moonlet/config.json",
            "echo x > $GIT/../../linked/.git",
        ];
        let calls = lines.map(|line| bash(&format!("GIT={}/.git; {line}", project.dir.display())));
        let (_, results) = attempt(&project, &["--auto", "-d", folder], calls);
        results.iter().for_each(|result| assert_has(result, "[Exit code"));
        assert_has(&results[2], "--sandbox-writable");
        assert_eq!(state(), before);
    }
    let lifted = ["--auto", "--sandbox-writable", ".git/config"];
    assert_eq!(attempt(&project, &lifted, [bash("git config a.b c && git config a.b")]).1, ["c\n"]);
}

#[test]
fn what_could_not_be_mounted_is_renamed() {
    let Some(project) = isolated() else { return };
    project.git_init();
    let calls =
        [bash("mkdir -p .moonlet/lua && touch .moonlet/lua/a.lua"), bash("echo /tmp > .git/commondir")];
    attempt(&project, &["--auto"], calls).1.iter().for_each(|result| assert_has(result, ".planted-"));
    assert!(!project.exists(".moonlet") && !project.exists(".git/commondir"));
    project.sh("git config core.hooksPath own-hooks && git config extensions.worktreeConfig true");
    let job = call("bash", json!({"command": "sleep 0.2; echo /tmp > .git/commondir", "background": true}));
    let calls = [
        bash("mkdir own-hooks"),
        bash("git config --worktree a.b c"),
        job,
        call("job_output", json!({"id": 1, "wait": 60})),
    ];
    attempt(&project, &["--auto"], calls);
    assert!(!project.exists("own-hooks") && !project.exists(".git/commondir"));
    assert_eq!(project.read(".git/config.worktree"), "");
    assert_has(project.sh("ls .moonlet.planted-*/lua"), "a.lua");
}

#[test]
fn a_dangling_link_in_the_git_folder_is_not_written_through() {
    let Some(project) = isolated() else { return };
    project.git_init().sh("git config extensions.worktreeConfig true");
    project.link("../../home/outside", ".git/config.worktree");
    assert_eq!(attempt(&project, &["--auto"], [bash("echo done")]).1, ["done\n"]);
    assert!(!project.home.join("outside").exists());
}

#[test]
fn what_a_hook_leads_to_is_read_only_too() {
    let Some(project) = isolated() else { return };
    project
        .write("hook.sh", "")
        .write(".husky/_/h", "")
        .git_init()
        .link("../../hook.sh", ".git/hooks/pre-commit");
    project.git(&["config", "core.hooksPath", ".husky/_"]);
    let (_, results) =
        attempt(&project, &["--auto"], [bash("echo x >> hook.sh"), bash("echo x > .husky/pre-commit")]);
    results.iter().for_each(|result| assert_has(result, "Read-only file system"));
}

#[test]
fn a_command_can_remove_a_worktree_that_it_added() {
    let Some(project) = repository() else { return };
    let calls = [
        bash("git worktree add -q $TMPDIR/w"),
        bash("git worktree remove $TMPDIR/w && git gc -q && echo done"),
    ];
    assert_eq!(attempt(&project, &["--auto"], calls).1[1], "done\n");
}

#[test]
fn a_checkout_is_never_left_half_done_in_silence() {
    let Some(project) = isolated() else { return };
    project.write("sub/a", "old").write("other", "old").git_init();
    project
        .sh("git checkout -qb next && echo new > other && mkdir .moonlet && echo {} > .moonlet/config.json");
    project.sh("git add -A && git commit -qm next && git checkout -q main");
    let lines = [
        "git checkout next",
        "ls && git -C . stash",
        "git reset --hard next",
        "git checkout -q -b own && git checkout -- a && git reset -q",
    ];
    let (_, results) = attempt(&project, &["--auto", "-d", "sub"], lines.map(bash));
    results[..3].iter().for_each(|result| assert_has(result, "could stop halfway"));
    assert_eq!(
        (results[3].as_str(), project.git(&["status", "-sb"])),
        ("[No output. Exit code 0.]", "## own\n".into())
    );

    let (_, results) = attempt(&project, &["--auto", "--deny", "Edit(other)"], [bash("git checkout next")]);
    assert_has(&results[0], "kept git from updating other");
    assert_eq!(project.git(&["status", "-s"]), " M other\n");
}

#[test]
fn a_git_file_cannot_make_another_repository_writable() {
    let Some(project) = isolated() else { return };
    project.sh("git init -q ../home/other && echo gitdir: ../home/other/.git > .git");
    assert_has(&attempt(&project, &["--auto"], [bash("touch ../home/other/.git/x")]).1[0], "[Exit code");
}

#[test]
fn without_namespaces_it_is_confined_as_far_as_it_can_be() {
    let Some(project) = repository() else { return };
    without_namespaces(&project);
    let site = Server::new([]);
    let calls =
        [bash(COMMIT), bash(&format!("echo > /dev/tcp/127.0.0.1/{}", site.port())), bash("touch ~/x")];
    let (server, output) =
        run_calls(&project, &["--auto", "--sandbox-hosts", "127.0.0.1", "-d", "sub", "Go."], calls);
    assert_eq!(output.stderr.matches("has no namespaces here").count(), 1, "{output}");
    let results = server.last().results();
    for (result, option) in
        results.iter().zip(["--sandbox-writable", "--sandbox-network", "--sandbox-writable"])
    {
        assert_has(result, option);
    }
    assert_eq!(site.connections(), 0);
    let stderr = run_calls(&project, &["--auto", "Go."], [bash("git config alias.x y")]).1.stderr;
    assert_has(stderr, ".git/config changed while");
}

#[test]
fn a_refusal_is_explained_to_the_model_and_to_the_user() {
    let Some(project) = isolated() else { return };
    project.write("../home/notes/a", "").write("plain.sh", "");
    let option = format!("--sandbox-writable {}/notes ", project.home.display());
    let calls = ["touch ~/notes/b", "mkdir -p ~/notes/c/d 2>&1 | tail -1", "./plain.sh", "false"].map(bash);
    let (server, output) = run_calls(&project, &["--auto", "Go."], calls);
    let is_explained = Vec::from_iter(server.last().results().iter().map(|result| result.contains(&option)));
    assert_eq!((is_explained, output.stderr.matches(&option).count()), (vec![true, true, false, false], 1));

    let ordinary =
        bash("echo ModuleNotFoundError; echo numberOfSteps /a/b; echo 'Could not resolve \"./a\"'; false");
    assert_lacks(&attempt(&project, &["--auto"], [ordinary]).1[0], "sandbox");
    assert_has(&attempt(&project, &["--auto"], [bash("mkdir ~/new")]).1[0], "/home/new (once that exists)");

    for (check, told) in
        [("touch ~/notes/b", option.as_str()), ("touch ~/notes/b 2>/dev/null", "--sandbox-writable PATH")]
    {
        let server = Server::with(|_| say("Done."));
        assert_has(project.run(&server, &["--auto", "--until", check, "Go."]).exits(3).stderr, told);
        assert_has(server.last().last_user(), told);
    }
}
