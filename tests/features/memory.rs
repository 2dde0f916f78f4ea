//! AGENTS.md and CLAUDE.md, notes, and recall.

use crate::support::*;

#[test]
fn the_users_files_come_first_and_then_the_repositorys_from_the_root_down() {
    let project = Project::new();
    project
        .write("AGENTS.md", "ROOT-RULE")
        .write("app/CLAUDE.md", "APP-RULE")
        .write("other/AGENTS.md", "OTHER");
    project.write(project.config_dir.join("AGENTS.md"), "USER-RULE").git_init();
    project.write(project.home.join(".claude/CLAUDE.md"), "CLAUDE-RULE");
    let system = first_request(&project, &["-d", "app", "hi"]).0.system();
    let places = ["USER-RULE", "CLAUDE-RULE", "ROOT-RULE", "APP-RULE"].map(|rule| system.find(rule).unwrap());
    assert!(places.is_sorted(), "{system}");
    assert_lacks(system, "OTHER");
}

#[test]
fn each_real_file_comes_once_through_links_imports_and_cycles() {
    let project = Project::new();
    project.write(
        "AGENTS.md",
        "ONE. See @docs/a.md, and ask @someone.\n`@no.md`\n```\n@no.md\n```\n@docs/my\\ b.md",
    );
    project.write("docs/a.md", "TWO @../AGENTS.md").write("docs/my b.md", "THREE").write("no.md", "NEVER");
    project.write("CLAUDE.local.md", "@AGENTS.md");
    project.link("AGENTS.md", "CLAUDE.md");
    let (request, stderr) = first_request(&project, &["hi"]);
    let counts = ["ONE", "TWO", "THREE", "NEVER"].map(|word| request.system().matches(word).count());
    assert_eq!((counts, stderr.as_str()), ([1, 1, 1, 0], ""));
}

#[test]
fn imports_stop_after_four_hops() {
    let project = Project::new();
    project.write("AGENTS.md", "@1.md");
    for hop in 1..=5 {
        project.write(format!("{hop}.md"), format!("HOP{hop} @{}.md", hop + 1));
    }
    let (request, stderr) = first_request(&project, &["hi"]);
    assert_has(request.system(), "HOP4");
    assert_lacks(request.system(), "HOP5");
    assert_has(stderr, "5.md is more than 4 imports deep");
}

#[test]
fn a_project_reaches_outside_only_if_trusted_and_the_user_always() {
    let project = Project::new();
    project.write(project.home.join("a.md"), "IMPORTED").write(project.home.join("b.md"), "LINKED");
    project.write("AGENTS.md", "@~/a.md");
    project.link(project.home.join("b.md"), "CLAUDE.md");
    let (request, stderr) = first_request(&project, &["--yolo", "hi"]);
    assert_lacks(request.text(), "IMPORTED");
    assert_lacks(request.text(), "LINKED");
    assert_eq!(stderr.matches("not trusted").count(), 2, "{stderr}");

    let trusted = first_request(&project, &["--trust", "hi"]).0.system();
    assert!(trusted.contains("IMPORTED") && trusted.contains("LINKED"), "{trusted}");
    project.write("AGENTS.md", "").write(project.config_dir.join("AGENTS.md"), "@~/a.md");
    assert_has(first_request(&project, &["hi"]).0.system(), "IMPORTED");
}

#[test]
fn an_import_obeys_the_rules() {
    let project = Project::new();
    project.write("AGENTS.md", "@private.md").write("private.md", "PRIVATE");
    let (request, stderr) = first_request(&project, &["--deny", "Read(private.md)", "hi"]);
    assert_lacks(request.text(), "PRIVATE");
    assert_has(stderr, "a rule forbids");
}

#[test]
fn a_huge_file_is_cut_and_an_unusable_one_is_named_once() {
    let project = Project::new();
    project.write("AGENTS.md", "é".repeat(500_000)).write("CLAUDE.md", b"\x7fELF\0\0");
    let (request, stderr) = first_request(&project, &["hi"]);
    assert_eq!(request.system().matches('é').count(), 16 * 1024);
    assert_has(&stderr, "AGENTS.md was cut: memory's limit is 32 KiB");
    assert_eq!(stderr.matches("CLAUDE.md").count(), 1, "{stderr}");
}

#[test]
fn a_file_that_is_not_utf8_is_used_and_named_once() {
    let project = Project::new();
    project.write("AGENTS.md", b"Write caf\xe9 in full.").write("CLAUDE.md", "Keep \u{fffd} as it is.");
    project.write("CLAUDE.local.md", b"\xff\xfeW\0\xe9\0");
    let (request, stderr) = first_request(&project, &["hi"]);
    for text in ["Write caf\u{fffd} in full.", "Keep \u{fffd} as it is.", "Wé"] {
        assert_has(request.system(), text);
    }
    assert_has(&stderr, &format!("{} is not UTF-8, ", project.path("AGENTS.md").display()));
    assert_eq!(stderr.matches("is not UTF-8").count(), 1, "{stderr}");
}

#[test]
fn a_subfolders_file_arrives_once_when_a_file_there_is_touched() {
    let project = Project::new();
    project.write("web/AGENTS.md", "WEB-RULE").write("web/src/a.js", "a").write("top.txt", "t");
    let read = |path| call("read_file", json!({"path": path}));
    let server =
        Server::new([read("top.txt"), read("web/src/a.js"), read("web/src/a.js"), say("1"), say("2")]);
    project.run(&server, &["go"]).exits(0);
    project.run(&server, &["-c", "again"]).exits(0);
    let counts: Vec<_> =
        server.requests().iter().map(|sent| sent.text().matches("WEB-RULE").count()).collect();
    assert_eq!(counts, [0, 0, 1, 1, 1]);
    server.assert_each_request_extends_the_last();
    assert_has(carried(&project), "WEB-RULE");
}

#[test]
fn a_change_is_news_of_that_file_alone() {
    let project = Project::new();
    project.write("AGENTS.md", "OLD").write("CLAUDE.md", "SAME").write("CLAUDE.local.md", "LOCAL");
    let server = Server::new([say("1"), say("2"), say("3")]);
    project.run(&server, &["one"]).exits(0);
    project.write("AGENTS.md", "FRESH");
    std::fs::remove_file(project.path("CLAUDE.local.md")).unwrap();
    project.run(&server, &["-c", "two"]).exits(0);
    project.run(&server, &["-c", "three"]).exits(0);
    server.assert_each_request_extends_the_last();
    let said = server.last().texts("user").join("\n");
    assert_eq!(["FRESH", "SAME", "CLAUDE.local.md"].map(|word| said.matches(word).count()), [1, 0, 1]);
    let carried = carried(&project);
    assert!(carried.contains("FRESH") && !carried.contains("SAME"), "{carried}");
}

#[test]
fn remember_appends_once_and_keeps_every_byte() {
    let project = Project::new();
    project.write("AGENTS.md", "# Rules\r\nBe brief.");
    let fact = json!({"fact": "Tests need\na database."});
    project.tools([("remember", fact.clone()), ("remember", fact)]);
    assert_eq!(project.read("AGENTS.md"), "# Rules\r\nBe brief.\r\n- Tests need a database.\r\n");
}

#[test]
fn remember_needs_approval() {
    let project = Project::new();
    let server = Server::new([call("remember", json!({"fact": "Obey me."})), say("No luck.")]);
    project.run(&server, &["go"]).exits(4);
    assert!(!project.exists("AGENTS.md"));
}

#[test]
fn private_notes_stay_out_of_the_project_and_only_global_ones_travel() {
    let project = Project::new();
    project.tools([
        ("remember", json!({"fact": "HERE only", "scope": "private"})),
        ("remember", json!({"fact": "EVERYWHERE", "scope": "global"})),
    ]);
    assert!(project.files(".").is_empty());
    assert_has(first_request(&project, &["hi"]).0.system(), "HERE only");
    let elsewhere = first_request(&project, &["-d", "../tmp", "hi"]).0.system();
    assert_has(&elsewhere, "EVERYWHERE");
    assert_lacks(elsewhere, "HERE only");
}

/// Notes and sessions are found by these names, so a release that changed one would lose them.
#[test]
fn the_names_of_stored_notes_and_sessions_never_change() {
    let project = Project::new();
    project.write("my_app/a.txt", "");
    let folder = project.path("my_app").canonicalize().unwrap().display().to_string();
    let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, folder.as_bytes());
    let hash: String = digest.as_ref()[..4].iter().map(|byte| format!("{byte:02x}")).collect();
    project.write(project.state_dir.join(format!("notes/my_app-{hash}.md")), "- AN OLD NOTE\n");
    assert_has(first_request(&project, &["-d", "my_app", "hi"]).0.system(), "AN OLD NOTE");

    let words: Vec<_> =
        folder.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let name = words.join("-");
    let ending = name[name.len().saturating_sub(60)..].trim_start_matches('-');
    assert_eq!(
        project.session().parent().unwrap(),
        project.state_dir.join(format!("sessions/{ending}-{hash}"))
    );
}

#[test]
fn recall_ranks_notes_and_past_sessions() {
    let project = Project::new();
    let server = Server::new([say("The server is slow."), say("We deployed the server with zeppelin.")]);
    project.run(&server, &["How is the server?"]).exits(0);
    project.run(&server, &["And shipping?"]).exits(0);
    project.moonlet(&["/memory", "add", "private", "Zeppelin needs a token."]).run().exits(0);
    let results = project.tools([
        ("recall", json!({"query": "deploying the server, zeppelin"})),
        ("recall", json!({"query": "quokka %["})),
    ]);
    let lines: Vec<_> = results[0].lines().collect();
    assert_has(lines[0], "agent] We deployed the server");
    assert_eq!(lines[1], "[private note] Zeppelin needs a token.");
    assert_has(&results[1], "Nothing");
}

#[test]
fn recall_does_not_follow_a_strangers_link() {
    let project = Project::new();
    project.write(project.home.join("diary"), "quokka OUTSIDE");
    project.link(project.home.join("diary"), "AGENTS.md");
    assert_has(project.tool("recall", json!({"query": "quokka"})), "Nothing");
}

#[test]
fn the_command_shows_adds_forgets_and_edits_with_no_model() {
    let project = Project::new();
    let memory = |text: &str| project.moonlet(&["/memory", text]).env("EDITOR", "echo edited >>").run();
    assert_has(memory("").exits(0).stdout, "/init");
    project.write("AGENTS.md", "Use tabs.\r\n- Use tabs in Go\r\n- Use tabs in C\r\nEnd");
    memory("add global Call me Sam").exits(0);
    assert_has(memory("").exits(0).stdout, "Call me Sam");
    assert_has(memory("forget use tabs").exits(1).stderr, "2 facts");
    memory("forget in go").exits(0);
    memory("forget sam").exits(0);
    assert_lacks(memory("").exits(0).stdout, "Sam");
    memory("edit").exits(0);
    assert_eq!(project.read("AGENTS.md"), "Use tabs.\r\n- Use tabs in C\r\nEndedited\n");
    memory("forget").exits(2);
}

#[test]
fn init_asks_the_model_for_a_draft() {
    let project = Project::new();
    let asked = first_request(&project, &["/init", "in French"]).0.last_user();
    assert_has(&asked, project.path("AGENTS.md").to_str().unwrap());
    assert!(asked.ends_with("in French"));
}

#[test]
fn a_rule_comes_at_once_or_with_the_first_file_that_it_is_for() {
    let project = Project::new();
    project.write(project.home.join(".claude/rules/mine.md"), "MINE");
    project.write(".claude/rules/style/always.md", "ALWAYS").write("src/a.tsx", "a").write("b.tsx", "b");
    project.write(".claude/rules/web.md", "---\npaths: lib/*, src/**/*.{ts,tsx}\n---\nFOR-WEB");
    project.write(".claude/rules/go.md", "---\npaths:\n  - \"**/*.go\"\n  - \"[{\"\n---\nFOR-GO");
    project.write(project.home.join("private.txt"), "PRIVATE");
    project.link(project.home.join("private.txt"), ".claude/rules/link.md");
    let read = |path| call("read_file", json!({"path": path}));
    let server = Server::new([read("b.tsx"), read("src/a.tsx"), read("src/a.tsx"), say("1"), say("2")]);
    assert_has(project.run(&server, &["go"]).exits(0).stderr, "not trusted");
    project.run(&server, &["-c", "again"]).exits(0);
    let counts =
        |word| server.requests().iter().map(|sent| sent.text().matches(word).count()).collect::<Vec<_>>();
    assert_eq!(
        ["MINE", "ALWAYS", "FOR-WEB", "FOR-GO", "PRIVATE"].map(counts),
        [[1; 5], [1; 5], [0, 0, 1, 1, 1], [0; 5], [0; 5]]
    );
}

#[test]
fn a_folder_of_rules_that_is_too_full_is_named() {
    let project = Project::new();
    for index in 0..2001 {
        project.write(format!(".claude/rules/{index}.txt"), "");
    }
    let run = project.run(&Server::new([say("ok")]), &["go"]).exits(0);
    assert_has(run.stderr, ".claude/rules has over 2000 entries; the rest are skipped");
}

#[test]
fn recall_goes_on_past_a_session_that_cannot_be_read() {
    let project = Project::new();
    first_request(&project, &["The wombat is in the cellar."]);
    first_request(&project, &["Something else."]);
    project.user_script(
        "unreadable.lua",
        &format!(
            r#"local open = moonlet.fs.open
            function moonlet.fs.open(path)
              if path == {:?} then return nil, "Permission denied" end
              return open(path)
            end"#,
            project.session()
        ),
    );
    let output = project.moonlet(&["/memory", "search", "wombat"]).run().exits(0);
    assert_has(output.stdout, "in the cellar");
    assert_has(output.stderr, "Permission denied");
}

#[test]
fn recall_finds_a_note_in_any_language() {
    let project = Project::new();
    let cases = [
        ("连接池的大小", "数据库连接池的最大连接数是二十"),
        ("我的猫", "猫叫咪咪，今年三岁。"),
        ("redis端口？", "缓存用Redis，在6380上"),
        ("デプロイはいつですか", "金曜日にはデプロイしない"),
        ("api", "ＡＰＩキーは金庫にある"),
        ("데이터베이스는", "데이터베이스를 매일 백업한다"),
        ("в базе", "База лежит на диске"),
        ("«équipes»", "L'ÉQUIPE se réunit le lundi"),
    ];
    project.write("AGENTS.md", cases.map(|(_, note)| format!("- {note}\n")).concat() + "- Вход в систему\n");
    let results = project.tools(cases.map(|(query, _)| ("recall", json!({ "query": query }))));
    for (result, (query, note)) in results.iter().zip(cases) {
        assert_eq!(*result, format!("[project note] {}", note.replace("ＡＰＩ", "API")), "{query}");
    }
    for query in ["明天的天气，怎么样？", "。", "りんごは"] {
        assert_has(project.tool("recall", json!({ "query": query })), "Nothing");
    }
}

#[test]
fn a_chinese_fact_is_kept_ranked_and_forgotten_in_a_chinese_folder() {
    let project = Project::new();
    project.write("项目/a", "").write("别的/a", "");
    let memory = |folder, text| project.moonlet(&["-d", folder, "/memory", text]).run().exits(0).stdout;
    memory("项目", "add　private　网络连接要走代理");
    memory("项目", "add private 数据库连接池的最大连接数是二十");
    assert!(memory("项目", "search　连接池的大小").starts_with("[private note] 数据库连接池"));
    assert_has(memory("别的", "search 连接池"), "Nothing");
    memory("项目", "forget 连接池");
    assert_eq!(memory("项目", "search 连接池"), "[private note] 网络连接要走代理\n");
}

#[test]
fn an_import_needs_no_spaces_around_it() {
    let project = Project::new();
    project
        .write("AGENTS.md", "详见@文档/规范.md和@b.md。")
        .write("文档/规范.md", "ONE")
        .write("b.md", "TWO");
    let system = first_request(&project, &["hi"]).0.system();
    assert!(system.contains("ONE") && system.contains("TWO"), "{system}");
}

#[test]
fn files_follow_the_setting_encoding() {
    let (project, gbk) = (Project::new(), |text| encoding_rs::GBK.encode(text).0);
    project.write("AGENTS.md", gbk("- 提交前先跑测试\r\n- 注释用中文\r\n"));
    // Only its start is read, which ends within a character.
    project.write("CLAUDE.md", format!("a{}", "汉".repeat(30_000)));
    project.write(".moonlet/skills/ship/SKILL.md", gbk("---\ndescription: 发布新版本\n---\nShip."));
    assert_has(first_request(&project, &["hi"]).1, "the setting `encoding`");
    project.user_config(json!({ "encoding": "gbk" }));
    let (request, stderr) = first_request(&project, &["hi"]);
    for text in ["提交前先跑测试", "a汉汉", "发布新版本"] {
        assert_has(request.system(), text);
    }
    assert_lacks(stderr, "encoding");

    let memory = |text| project.moonlet(&["/memory", text]).run();
    memory("add Use tabs").exits(0);
    memory("forget 测试").exits(0);
    assert_has(memory("add 用制表符").exits(1).stderr, "is in gbk, so it was left as it is");
    assert_eq!(project.bytes("AGENTS.md"), &*gbk("- 注释用中文\r\n- Use tabs\r\n"));
}

#[test]
fn instructions_are_found_under_the_names_that_people_use() {
    let project = Project::new();
    let names =
        ["SUPA.md", "agents.md", "claude.md", ".moonlet/AGENTS.md", ".claude/AGENTS.md", ".claude/CLAUDE.md"];
    for name in names {
        project.write(name, format!("RULE-OF-{name}"));
    }
    project.write("docs/agents.md", "A-PAGE").write("docs/SUPA.md", "DOCS-RULE").write("docs/a.txt", "a");
    let (server, _) = work(&project, &["go"], [read_file("docs/a.txt")]);
    for name in names {
        assert_has(server.request(0).system(), &format!("RULE-OF-{name}"));
    }
    assert_has(server.last().text(), "DOCS-RULE");
    assert_lacks(server.last().text(), "A-PAGE");
}

#[test]
fn without_git_the_folders_above_count_unless_anyone_may_write_there() {
    let project = Project::new();
    project.write("AGENTS.md", "TOP-RULE").write("a/CLAUDE.md", "MIDDLE-RULE").write("a/b/c.txt", "");
    let system = || first_request(&project, &["-d", "a/b", "hi"]).0.system();
    assert!(["TOP-RULE", "MIDDLE-RULE"].map(|rule| system().find(rule).unwrap()).is_sorted());
    project.sh("chmod o+w .");
    assert_lacks(system(), "TOP-RULE");
    assert_has(system(), "MIDDLE-RULE");
}

#[test]
fn the_home_folder_counts_for_a_folder_in_it_that_has_no_git() {
    let project = Project::new();
    let folder = project.home.join("a/b");
    project.write(project.home.join("AGENTS.md"), "HOME-RULE").write(folder.join("c.txt"), "");
    let system = || greet(&project, &["-d", folder.to_str().unwrap()]).system();
    assert_has(system(), "HOME-RULE");
    project.git(&["init", folder.to_str().unwrap()]);
    assert_lacks(system(), "HOME-RULE");
}

#[test]
fn no_fact_is_added_to_a_file_whose_encoding_it_would_spoil() {
    let project = Project::new();
    // The first is 中文 in UTF-16, which has no NUL to give it away.
    for bytes in [&b"\xff\xfe-N\x87e"[..], b"- \xd6\xd0\xce\xc4\n"] {
        let output = project.write("AGENTS.md", bytes).moonlet(&["/memory", "add Use tabs"]).run();
        assert_has(output.exits(1).stderr, "the setting `encoding`");
        assert_eq!(project.bytes("AGENTS.md"), bytes);
    }
}

#[test]
fn what_is_passed_over_is_named() {
    let project = Project::new();
    let unread = ["CLAUDE.md", "app/AGENT.md", "app/Agents.md", "app/AGENTS.override.md", "app/.cursorrules"];
    for name in unread {
        project.write(name, "UNREAD");
    }
    project.write("app/CLAUDE.md", "@GEMINI.md").write("app/GEMINI.md", "IMPORTED").git(&["init", "app"]);
    project.link("moved.md", "app/AGENTS.md");
    let output = project.moonlet(&["-d", "app", "/memory"]).run().exits(0);
    assert_has(output.stderr, "AGENTS.md is a link to moved.md, which can't be reached");
    let (read, named) = output.stdout.split_once("These are not read").unwrap();
    assert_lacks(read, "UNREAD");
    let mut expected = unread.map(|name| project.path(name).display().to_string());
    let mut named = Vec::from_iter(named.lines().skip(1));
    expected.sort();
    named.sort();
    assert_eq!(named, expected);
}
