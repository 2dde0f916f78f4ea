//! What is masked, and what children inherit.

use crate::support::*;

const TOKEN: &str = "v9Xq2LmT7rWz41Kd";
const KEY_LINE: &str = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7notAReal0000";

/// In two parts, so that scanners take this file for what it is.
fn key_edge(edge: &str) -> String {
    format!("-----{edge} RSA PRIVATE {}-----", "KEY")
}

#[test]
fn a_variable_reaches_neither_model_log_screen_nor_spill_file() {
    for format in ["text", "jsonl"] {
        let project = Project::new();
        project.write("notes", format!("token {TOKEN}\n"));
        let server = Server::new([
            bash("echo \"${DEPLOY_TOKEN:0:5}\" | tr -d '\\n'; sleep 0.1; echo \"${DEPLOY_TOKEN:5}\""),
            bash("for i in $(seq 5000); do echo line $i $DEPLOY_TOKEN; done"),
            read_file("notes"),
            call("grep", json!({ "pattern": "token" })),
            say(format!("It is {TOKEN}.")).trickle(),
        ]);
        let launch = project.moonlet(&["--yolo", "-f", format, &format!("Is it {TOKEN}?")]);
        let output = launch.server(&server).env("DEPLOY_TOKEN", TOKEN).run().exits(0);
        assert_eq!(server.request(1).last_result().trim(), "[masked]");
        assert_eq!(server.request(3).last_result(), "1\ttoken [masked]");
        assert_eq!(project.files(project.state_dir.join("outputs")).len(), 1);
        let stored = project.files(&project.state_dir).into_iter().map(|file| project.read(file));
        for text in stored.chain([output.stdout, output.stderr, server.last().text()]) {
            assert_lacks(text, &TOKEN[5..]);
        }
    }
}

#[test]
fn a_secret_in_the_models_own_words_or_calls_stays_off_the_screen() {
    let replies = || {
        let chunk =
            |text: &str| format!("data: {}\n\n", json!({ "choices": [{ "delta": { "content": text } }] }));
        let end = json!({ "choices": [{ "delta": {}, "finish_reason": "stop" }] });
        let split = format!("{}{}data: {end}\n\ndata: [DONE]\n\n", chunk(&TOKEN[..5]), chunk(&TOKEN[5..]));
        Server::new([bash(&format!("echo {TOKEN}; sleep 0.3")), write_file("a", TOKEN), sse(split)])
    };
    let launch = |project: &Project, server: &Server, format| {
        project.moonlet(&["--yolo", "-f", format, "Go."]).server(server).env("DEPLOY_TOKEN", TOKEN)
    };
    let output = launch(&Project::new(), &replies(), "jsonl").run().exits(0);
    // The model's words are passed on in the pieces in which they arrive.
    let whole = output.jsonl().into_iter().filter(|event| event["type"] != "text");
    assert_lacks(Value::from_iter(whole).to_string() + &output.stderr, &TOKEN[5..]);

    let (project, server) = (Project::new(), replies());
    let terminal = launch(&project, &server, "text").terminal(40, 120);
    assert_eq!(terminal.wait(), 0);
    terminal.wait_for("[masked]");
    assert_lacks(String::from_utf8_lossy(&terminal.bytes()), &TOKEN[5..]);
}

#[test]
fn words_paths_and_numbers_are_left_alone() {
    let project = Project::new();
    let plain = [
        ("DB_PASSWORD", "postgres"),
        ("API_KEY", "lm-studio"),
        ("SHORT_TOKEN", "a1b2"),
        ("MAX_TOKEN", "100000000"),
        ("SSH_AUTH_SOCK", "/tmp/ssh-Xy12/agent.1"),
        ("SIGNING_KEY", "/home/someone/keys/1.asc"),
        ("KEYBOARD", "us-intl-105keys"),
        ("TOKEN_URL", "https://example.invalid/oauth2"),
    ];
    let entries = "NODE_ENV=development\nPORT=3000\nMY_MODEL=some-model-4-5-large\nPEER=db1.example.invalid";
    let code = format!("if line == \"{}\" {{ parse(task-0123456789abcdefghijklmn) }}", key_edge("BEGIN"));
    let text = format!("{}\n{entries}\n{code}", plain.map(|(_, value)| value).join("\n"));
    project.write(".env", entries).write("text", &text);
    let server = Server::new([bash("cat text"), say("Done.")]);
    let launch = project.moonlet(&["--yolo", "Go."]).server(&server);
    plain.iter().fold(launch, |launch, (name, value)| launch.env(name, value)).run().exits(0);
    assert_eq!(server.last().last_result(), text);
}

#[test]
fn env_files_are_learned_however_they_are_reached() {
    let entries = format!(
        "\u{feff}export A_SECRET=\"first \\\"one\\\" 1\" # why\r\n# OLD_KEY=second-one-22\r\nANYTHING={TOKEN}\r\n\
         DB=postgres://app:thirdOne333@db/app\r\nPORT=3000\r\n"
    );
    for (path, reply) in [
        (".env", bash("cat .e*")),
        ("api/.env.local", read_file("api/.env.local")),
        ("api/.env", bash("cd api && cat .env")),
        ("api/prod.env", bash("cat api/prod.env")),
        ("api/.env", call("grep", json!({ "pattern": "=" }))),
    ] {
        let project = Project::new();
        project.write(path, &entries);
        let result = work(&project, &["Go."], [reply]).0.last().last_result();
        for secret in ["first", "second", "third", TOKEN] {
            assert_lacks(&result, secret);
        }
        assert_has(&result, "postgres://app:[masked]@db/app");
        assert_has(&result, "PORT=3000");
    }
}

#[test]
fn well_known_shapes_are_masked() {
    let project = Project::new();
    let tail = "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8";
    let prefixes = "sk- sk-ant-api03- sk-proj- ghp_ github_pat_ glpat- AIza xoxb-1 sk_live_ npm_ hf_ gsk_";
    let mut tokens: Vec<_> = prefixes.split(' ').map(|prefix| format!("{prefix}{tail}")).collect();
    tokens.extend([format!("AKIA{}", "Z7".repeat(8)), format!("eyJ{tail}.eyJ{tail}.{tail}")]);
    project.write("a", tokens.iter().map(|token| format!("<{token}>\n")).collect::<String>());
    let result = project.tool("bash", json!({ "command": "cat a" }));
    assert_eq!(result.trim(), "<[masked]>\n".repeat(tokens.len()).trim());
}

#[test]
fn a_private_key_is_masked_whole_or_cut_short() {
    let (begin, end) = (key_edge("BEGIN"), key_edge("END"));
    let project = Project::new();
    project
        .write("whole", format!("before\n{begin}\n{KEY_LINE}\n{KEY_LINE}\nnotA==\n{end}\nafter\n"))
        .write("cut", format!("before\r\n{begin}\r\n{KEY_LINE}\r\n{KEY_LINE}\r\nafter all\r\n"))
        .write("json", format!("before \"{begin}\\n{KEY_LINE}\\nnotA\\n{end}\\n\" after"))
        .write("locked", format!("before\n{begin}\nProc-Type: 4,ENCRYPTED\n\n{KEY_LINE}\nafter all"));
    for name in ["whole", "cut", "json", "locked"] {
        let calls = [read_file(name), bash(&format!("cat {name}")), bash(&format!("cat -n {name}"))];
        for result in work(&project, &["Go."], calls).0.last().results() {
            assert_lacks(&result, "notA");
            assert_has(&result, "before");
            assert_has(&result, "after");
        }
    }
    project.write("site.pem", project.read("whole"));
    assert_lacks(project.tool("bash", json!({ "command": "tail -n 4 site.pem" })), "notAReal");
}

#[test]
fn the_marker_is_never_written_back() {
    let project = Project::new();
    project.write(".env", format!("API_TOKEN={TOKEN}\nPORT=1\n"));
    project.user_script(
        "save.lua",
        r#"moonlet.tool({ name = "save", params = { path = "path", text = "string" }, run = function(args)
          return moonlet.fs.write(args.path, args.text) and "saved"
        end })"#,
    );
    let edit = |old, new| call("edit_file", json!({ "path": ".env", "old_string": old, "new_string": new }));
    let calls = [
        read_file(".env"),
        write_file(".env", "API_TOKEN=[masked]\nPORT=2\n"),
        edit("API_TOKEN=[masked]", "TOKEN=[masked]"),
        bash("echo 'API_TOKEN=[masked]' > .env"),
        call("save", json!({ "path": ".env", "text": "API_TOKEN=[masked]\nPORT=1\n" })),
        edit("PORT=1", "PORT=3"),
    ];
    let (_, output) = work(&project, &["Go."], calls);
    assert_eq!(project.read(".env"), format!("API_TOKEN={TOKEN}\nPORT=3\n"));
    let diff = project.moonlet(&["/diff"]).run().exits(0).stdout;
    assert_has(&diff, " API_TOKEN=[masked]\n-PORT=1\n+PORT=3");
    assert_lacks(output.stderr + &project.read(project.session()), TOKEN);
}

#[test]
fn children_do_not_inherit_model_keys_unless_given_them() {
    let project = Project::new();
    project.user_script(
        "pass.lua",
        r#"moonlet.command({ name = "pass", run = function()
          return require("child").run({ argv = { "sh", "-c", "echo $GROQ_API_KEY" }, env = { GROQ_API_KEY = "mine" } }).output
        end })
        moonlet.command({ name = "variables", run = function()
          local all = {}
          for _, preset in pairs(require("models.presets")) do
            table.move(preset.key_variables or {}, 1, #(preset.key_variables or {}), #all + 1, all)
          end
          return table.concat(all, " ")
        end })"#,
    );
    let presets = project.moonlet(&["/variables"]).run().exits(0).stdout;
    assert_has(&presets, "OPENAI_API_KEY");
    let server = Server::new([bash("env | grep -o '^[A-Z_]*\\(KEY\\|TOKEN\\)='"), say("Done.")]);
    let mut launch = project.moonlet(&["--yolo", "Go."]).server(&server).env("SHOP_API_KEY", "other");
    for name in presets.split_whitespace().chain(["LLM_API_KEY", "MOONLET_API_KEY", "COPY_OF_KEY"]) {
        launch = launch.env(name, TOKEN);
    }
    launch.run().exits(0);
    assert_eq!(server.last().last_result().trim(), "SHOP_API_KEY=");
    assert_eq!(project.moonlet(&["/pass"]).env("GROQ_API_KEY", TOKEN).run().stdout.trim(), "mine");
}

/// A pattern that takes quadratic time would not finish.
#[test]
fn huge_lines_and_words_are_no_obstacle() {
    let (project, word) = (Project::new(), "A".repeat(120_000));
    project.write(".env", format!("{word}\n{word}_=a1b2c3d4e5f6g7\n# OLD_TOKEN={TOKEN}\n")).write("a", TOKEN);
    let server = Server::new([bash(&format!(": .env {word}/; cat a")), say("Done.")]);
    project.run(&server, &["--yolo", "Go."]).exits(0);
    assert_eq!(server.last().last_result(), "[masked]");
}
