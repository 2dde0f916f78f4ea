//! A user's own `lua/lib/`.

use crate::support::*;

#[test]
fn helpers_named_like_ours_are_the_users_alone() {
    let project = Project::new();
    for name in ["lists", "git", "child", "mode", "words"] {
        project.user_script(&format!("lib/{name}.lua"), &format!("return {{ whose = 'my {name}' }}"));
    }
    project.user_script(
        "mine.lua",
        "moonlet.command { name = 'whose', run = function(name) return require(name).whose end }",
    );
    assert_eq!(project.command(&["/whose", "git"]).exits(0).stdout, "my git\n");

    let server = Server::new([bash("ls"), write_file("b.txt", "new"), say("Done.")]);
    let output = project.write("a.txt", "").git_init().run(&server, &["--accept-edits", "Go."]).exits(0);
    assert_has(server.request(1).last_result(), "a.txt");
    assert_lacks(output.stderr, "lib/");
    project.command(&["/undo"]).exits(0);
    assert!(!project.exists("b.txt"));
}

#[test]
fn a_copy_at_a_modules_old_path_replaces_it() {
    let project = Project::new();
    project.command(&["/scripts", "copy", "lib/models/catalog"]).exits(0);
    let copy = project.config_dir.join("lua/lib/models/catalog.lua");
    let source = format!(
        "local all = (function()\n{}\nend)()\nall.big = {{ window = 54321 }}\nreturn all",
        project.read(&copy)
    );
    project.write(&copy, source).user_script(
        "window.lua",
        "moonlet.command { name = 'window', run = function(_, agent) return agent:model().window end }",
    );
    assert_eq!(project.run(&Server::new([]), &["-m", "big", "/window"]).exits(0).stdout, "54321\n");
}

#[test]
fn a_replacement_that_lacks_functions_is_named_and_not_used() {
    let project = Project::new();
    project.user_script("lib/todos.lua", "return { mine = true }");
    let todos = json!({"todos": [{"content": "Fix it", "status": "pending"}]});
    let output = project.command(&["/tool", "todo_write", &todos.to_string()]).exits(0);
    assert_has(&output.stderr, "lua/lib/todos.lua lacks ");
    assert_has(&output.stderr, "Fix it");
}

#[test]
fn the_first_releases_copy_of_a_redesigned_module_is_named_and_not_used() {
    for (module, command, expected) in [
        ("map/rank", "/map", "def greet"),
        ("map/render", "/map", "def greet"),
        ("undo/restore", "/undo", "to: b"),
    ] {
        let (project, path) = (Project::new(), format!("lib/{module}.lua"));
        work(project.write("a.py", "def greet():\n").git_init(), &["Go."], [bash("touch b")]);
        project.user_script(&path, &repository_file(&format!("tests/fixtures/5ec593e/{path}")));
        let output = project.command(&[command]).exits(0);
        assert_has(output.stdout, expected);
        assert_has(output.stderr, &format!("{path} is not a copy of today's module"));

        project.user_script(&path, &repository_file(&format!("lua/{module}.lua")));
        assert_lacks(project.command(&[command]).exits(0).stderr, "goes on with its own");
    }
}

#[test]
fn a_library_past_the_limits_costs_a_pack_nothing_and_is_named_to_a_user() {
    let (project, deep) = (Project::new(), "lib/a/b/c/d/e/f/g/h/x.lua");
    let pack = project.config_dir.join("packs/kit/lua");
    project
        .write(pack.join(deep), "return 'deep'")
        .write(pack.join("z.lua"), "print(require('a.b.c.d.e.f.g.h.x'))");
    assert_eq!(project.command(&["/todos"]).exits(0).stderr, "deep\n");
    assert_has(project.user_script(deep, "").command(&["/todos"]).exits(0).stderr, "over the limit of");
}

#[test]
fn a_users_copy_of_the_guarded_places_still_guards() {
    let project = Project::new();
    let theirs =
        repository_file("tests/fixtures/5ec593e/lib/safety/places.lua").replace(".netrc,", "plans.txt,");
    project.write("plans.txt", "needle").user_script("lib/safety/places.lua", &theirs);
    let (server, output) = run_calls(&project, &["Go."], [read_file("plans.txt"), bash("grep -r needle .")]);
    assert_lacks(output.exits(4).stderr, "goes on with its own");
    assert_lacks(server.last().results().concat(), ":needle");
}

#[test]
fn the_first_releases_scripts_for_skills_and_subagent_types_still_work() {
    let project = Project::new();
    for path in ["context/skills.lua", "agents/types.lua", "lib/markdown/template.lua"] {
        project.user_script(path, &repository_file(&format!("tests/fixtures/5ec593e/{path}")));
    }
    project
        .write(".claude/commands/go.md", "Go to $0.")
        .write(".claude/agents/critic.md", "---\ndescription: x\n---\nCRITIC");
    let (server, _) = work(&project, &["/go", "town"], [task("critic", "Look."), say("Seen.")]);
    assert_eq!(server.request(0).last_user(), "Go to town.");
    assert_has(server.request(1).system(), "CRITIC");
}
