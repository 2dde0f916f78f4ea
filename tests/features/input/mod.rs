//! Slash commands, `!` and `@`.

use crate::support::repl::*;
use crate::support::*;

#[test]
fn a_path_starts_a_prompt_not_a_command() {
    let server = Server::new([say("It maps names.")]);
    Project::new().run(&server, &["/etc/hosts", "does what?"]).exits(0);
    assert_eq!(server.request(0).last_user(), "/etc/hosts does what?");
}

#[test]
fn mentions_attach_files_and_images_but_not_denied_ones() {
    let (project, server) = (Project::new(), parrot());
    project.write("a b.txt", "alpha").write("hidden.txt", "beta");
    project.write("dot.gif", b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;");
    project.user_script(
        "deny.lua",
        r#"moonlet.on("permit", function(call, proceed)
          return call.args.path == "hidden.txt" and "deny" or proceed(call)
        end)"#,
    );
    let output = project.run(&server, &["See @\"a b.txt\", @dot.gif, @hidden.txt and @nobody."]).exits(0);
    assert_has(output.stderr, "@hidden.txt is not attached");
    let request = server.request(0).text();
    assert_has(&request, "alpha");
    assert_has(&request, "data:image/gif;base64,");
    assert_lacks(&request, "beta");
}

#[test]
fn a_bang_runs_a_command_unasked_and_shares_its_output() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    exchange(&terminal, "!touch made; echo $((6*7))0", "420");
    assert_eq!((project.exists("made"), server.count()), (true, 0));
    exchange(&terminal, "well?", "Heard");
    assert_has(server.request(0).text(), "420");
}

#[test]
fn it_meets_its_spec() {
    assert_meets_spec("input");
}

/// The files that go along with a prompt, as their opening tags, and what the user was told.
fn attached(project: &Project, prompt: &str) -> (Vec<String>, Request, String) {
    let (request, stderr) = first_request(project, &[prompt]);
    let text = request.last_user();
    let tags = text.lines().filter_map(|line| line.strip_prefix("<file path=")?.strip_suffix('>'));
    (tags.map(|tag| tag.replace('"', "")).collect(), request, stderr)
}

#[test]
fn a_mention_is_found_however_people_write_it() {
    let project = Project::new();
    project.write("a.py", "one\ntwo\nthree\nfour\n").write("my notes.txt", "x").write("文档/说明.md", "x");
    project.write("b@2x.txt", "x").write("odd:1", "x");
    for (prompt, expected) in [
        ("See @a.py:2-3.", &["a.py lines=2-3"][..]),
        ("@a.py#L2 and @a.py#L3-L4", &["a.py lines=2-2", "a.py lines=3-4"]),
        ("at @a.py:3:14: why?", &["a.py lines=3-3"]),
        (r"@my\ notes.txt, please", &["my notes.txt"]),
        ("@'my notes.txt' or @\"my notes.txt\":1", &["my notes.txt", "my notes.txt lines=1-1"]),
        ("请看@a.py，然后", &["a.py"]),
        ("看＠a.py", &["a.py"]),
        ("比较@a.py和@文档/说明.md的内容。", &["a.py", "文档/说明.md"]),
        ("看一下@文档/说明.md，然后…@a.py……", &["文档/说明.md", "a.py"]),
        ("＠a.py　と＠文档/说明.mdを見て、me＠odd:1 @alice　b.pyも", &["a.py", "文档/说明.md"]),
        ("把@a.py改成新的.py", &["a.py"]),
        ("@“my notes.txt”:1和@「odd:1」", &["my notes.txt lines=1-1", "odd:1"]),
        ("看看@文档/里的文件，问@张三：main.py呢", &["文档/"]),
        ("@a.pyé is another name", &[]),
        ("@a.py를 «@odd:1»", &["a.py", "odd:1"]),
        ("What is in @.", &["."]),
        ("@.，有什么", &["."]),
        ("[@a.py], `@a.py` and @a.py's end...", &["a.py"]),
        ("@b@2x.txt @odd:1 @文档", &["b@2x.txt", "odd:1", "文档"]),
        ("me@a.py, @alice, @app.route(\"/\") and [?(@.*)] or\n@pytest.fixture\ndef db():", &[]),
    ] {
        let (tags, _, stderr) = attached(&project, prompt);
        assert_eq!(tags, expected, "{prompt}");
        assert_lacks(stderr, "not attached");
    }
    let text = attached(&project, "See @a.py:2-3").1.last_user();
    assert_eq!(["one", "two", "three", "four"].map(|line| text.contains(line)), [false, true, true, false]);
}

#[test]
fn what_looks_like_a_path_and_names_no_file_gets_a_notice() {
    let project = Project::new();
    project.write("a.py", "one\n").write("src/b.py", "x").write("文档/说明.md", "x");
    for (prompt, named) in [
        ("See @missing.png.", "@missing.png is not attached: there is no such file"),
        ("@src/gone.py and @a.py.bak", "@src/gone.py, @a.py.bak are not attached"),
        ("看@文档/缺失.md，好吗", "@文档/缺失.md is not attached"),
        ("看@缺失.md和@文档/中间件.py", "@缺失.md, @文档/中间件.py are not attached"),
        ("@srcé/b.py", "@srcé/b.py is not attached"),
        ("@\"no such\"", "@no such is not attached"),
        ("@gone.swift, @文档/缺失", "@gone.swift, @文档/缺失 are not attached"),
        ("@a.py:50", "@a.py is not attached: "),
        ("'/Users/me/Screen Shot.png' shows it", "/Users/me/Screen Shot.png is not attached"),
    ] {
        let (tags, _, stderr) = attached(&project, prompt);
        assert_eq!(tags, [""; 0], "{prompt}");
        assert_has(stderr, named);
    }
}

#[test]
fn a_picture_that_is_dropped_on_the_terminal_is_attached() {
    let (project, server) = (Project::new(), parrot());
    project.write("my shot.PNG", PNG);
    let path = project.path("my shot.PNG").display().to_string();
    let terminal = start(&project, &server, &[]);
    let url = format!("file://{}", path.replace(' ', "%20"));
    for (index, dropped) in
        [format!("'{path}' "), format!("\"{path}\""), path.replace(' ', "\\ "), url].iter().enumerate()
    {
        terminal.send(format!("\x1b[200~{dropped}\x1b[201~ what is it?\r"));
        assert_eq!(server.wait_for(index + 1).pictures(), index + 1, "{dropped}");
        wait_for_prompt(&terminal, ">");
    }
    project.write("p.png", PNG);
    let short = project.path("p.png").display().to_string();
    for prompt in [format!("{short}，看a.py"), format!("this ({short})."), "'my shot.PNG'".into()] {
        assert_eq!(first_request(&project, &[&prompt]).0.pictures(), 1, "{prompt}");
    }
    assert_eq!(first_request(&project, &["Rename 'my shot.PNG'."]).0.pictures(), 0);
}

#[test]
fn a_scripts_prompt_does_not_fail_for_naming_a_picture_outside_the_project() {
    let project = Project::new();
    let path = project.config_dir.parent().unwrap().join("chart.png");
    project.write(&path, PNG);
    let (request, stderr) = first_request(&project, &[&format!("Draw it like {}", path.display())]);
    assert_eq!(request.pictures(), 0);
    assert_has(stderr, "write @ before it");
}

#[test]
fn a_mention_in_the_repl_takes_its_lines_or_gets_a_notice() {
    let (project, server) = (Project::new(), parrot());
    project.write("a.py", "one\ntwo\n");
    let terminal = start(&project, &server, &[]);
    exchange(&terminal, "请看@a.py#L2，然后 @missing.png", "Heard 1.");
    assert_has(terminal.text(), "@missing.png is not attached");
    assert_has(server.last().last_user(), "two");
}

#[test]
fn tab_completes_a_mention_that_has_no_space_before_it() {
    let (project, server) = (Project::new(), parrot());
    project.write("源码/主程序.py", "").write("源码/主题.py", "");
    let terminal = start(&project, &server, &[]);
    terminal.send("看@源\t");
    terminal.wait_for("看@源码/");
    terminal.send("主程\t和＠主题\t");
    terminal.wait_for("看@源码/主程序.py 和＠源码/主题.py");
}
