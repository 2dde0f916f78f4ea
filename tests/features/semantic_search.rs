//! Search by meaning. The scripted server's vectors only count words, so these tests say nothing of a model's skill.

use crate::support::*;
use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

const PROBE: &str = "Every model takes this sentence.";
const TOKEN: &str = "ghp_0123456789abcdefghijABCDEFGHIJ012345";

fn inputs(request: &Request) -> Vec<String> {
    serde_json::from_value(request.body["input"].clone()).expect("the input is a list of texts")
}

/// Each word, and each character that is not ASCII, adds to an axis that depends on the model too.
fn vector(text: &str, model: &str, dimensions: usize) -> Vec<f64> {
    let mut vector = vec![0.0; dimensions];
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    for word in words.chain(text.matches(|letter: char| !letter.is_ascii())) {
        let mix = |hash: usize, byte: u8| (hash * 131 + byte as usize) % 1_000_003;
        vector[model.bytes().chain(word.bytes()).fold(0, mix) % dimensions] = 3.0;
    }
    vector
}

/// The answer comes last text first, as the protocol allows.
fn answer_as(request: &Request, model: &str, dimensions: usize) -> Reply {
    assert_eq!((request.method.as_str(), request.header("content-type")), ("POST", Some("application/json")));
    let texts = inputs(request);
    assert!(!request.model().is_empty() && !texts.is_empty() && texts.iter().all(|text| !text.is_empty()));
    let item = |(index, text): (usize, &String)| json!({"index": index, "embedding": vector(text, model, dimensions)});
    json_page(json!({"object": "list", "data": Value::from_iter(texts.iter().enumerate().rev().map(item))}))
}

fn answer(request: &Request) -> Reply {
    answer_as(request, request.model(), 251)
}

fn serve(responder: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Server {
    Server::new([]).route_with("/v1/embeddings", responder)
}

fn project_for(server: &Server) -> Project {
    let project = Project::new();
    project.user_config(json!({"embedding_model": "words", "embedding_url": server.url()}));
    project.write("pets.txt", "feed the cat\n").write("money/tax.txt", "pay the tax\n");
    project
}

fn launch(project: &Project, flags: &[&str], args: Value) -> Launch {
    project.moonlet(flags).args(&["/tool", "semantic_search", &args.to_string()])
}

#[track_caller]
fn search(project: &Project, flags: &[&str], query: &str) -> String {
    launch(project, flags, json!({"query": query})).run().exits(0).stdout
}

#[track_caller]
fn failure(project: &Project, flags: &[&str], args: Value) -> String {
    launch(project, flags, args).run().exits(1).stderr
}

#[track_caller]
fn assert_first(found: impl AsRef<str>, start: &str) {
    assert!(found.as_ref().starts_with(start), "expected {start:?} first in:\n{}", found.as_ref());
}

/// The passages in the requests from this one on.
fn passages(server: &Server, from: usize) -> Vec<String> {
    server.visits()[from..].iter().flat_map(inputs).filter(|text| text.contains('\n')).collect()
}

/// A search's result, and the passages that it sent.
#[track_caller]
fn search_sending(project: &Project, server: &Server, flags: &[&str], query: &str) -> (String, Vec<String>) {
    let from = server.visits().len();
    (search(project, flags, query), passages(server, from))
}

fn write_notes(project: &Project, count: usize) {
    for number in 0..count {
        project.write(format!("notes/{}/{number}.txt", number / 100), format!("note n{number}\n"));
    }
}

fn stored(project: &Project) -> Vec<std::path::PathBuf> {
    project.files(project.state_dir.join("embeddings"))
}

fn records(project: &Project) -> Vec<std::path::PathBuf> {
    stored(project).into_iter().filter(|path| path.file_name().unwrap().len() == 32).collect()
}

#[test]
fn it_is_off_until_a_model_is_set_and_then_deferred() {
    let (project, server) = (Project::new(), serve(answer));
    let flags = ["--embedding-url", &server.url(), "--embedding-model", "words"];
    assert_lacks(greet(&project, &flags[..2]).text(), "semantic_search");
    assert_lacks(greet(&project, &[&flags[..], &["--profile", "coding"]].concat()).text(), "semantic_search");
    let request = greet(&project, &flags);
    assert_has(request.system(), "semantic_search");
    assert!(!request.tools().contains(&"semantic_search".into()));
    assert!(server.visits().is_empty() && stored(&project).is_empty());
}

#[test]
fn a_model_gets_the_closest_passage_of_each_file_with_its_lines() {
    let server = serve(answer);
    let project = project_for(&server);
    project.write("long.txt", format!("{}\r\nwalk the dog\r\nevery day\r\n", "ledger entry\r\n".repeat(91)));
    let args = json!({"name": "semantic_search", "args": {"query": "walk a dog"}});
    let (chat, _) = run_calls(&project, &["--plan", "Find it."], [call("use_tool", args)]);
    assert_first(chat.last().last_result(), "long.txt:93-94\nwalk the dog\nevery day\n\n");
    assert_eq!(chat.last().last_result().matches("long.txt").count(), 1);
}

#[test]
fn a_file_is_read_in_its_encoding() {
    let server = serve(answer);
    let project = project_for(&server);
    project.write("gbk.txt", b"\xC3\xDC\xC2\xEB").write("wide.txt", b"\xFF\xFEd\0o\0g\0");
    project.write("latin.txt", b"a small caf\xE9 in town");
    assert_first(search(&project, &[], "dog"), "wide.txt:1-1\ndog\n");
    assert_first(search(&project, &[], "town"), "latin.txt:1-1\na small caf\u{FFFD} in town\n");
    assert_first(search(&project, &["--encoding", "gbk"], "密码"), "gbk.txt:1-1\n密码\n");
}

#[test]
fn only_what_has_changed_is_embedded_again() {
    let server = serve(answer);
    let project = project_for(&server);
    let parts = String::from_iter((0..20).map(|part| format!("part{part} ").repeat(110) + "\n\n"));
    project.write("book.txt", &parts);
    assert_eq!(search_sending(&project, &server, &[], "cat").1.len(), 22);
    assert_eq!(search_sending(&project, &server, &[], "cat").1, [""; 0]);

    project.write("book.txt", format!("preface\n{parts}"));
    let (found, sent) = search_sending(&project, &server, &[], "part7");
    assert_first(found, "book.txt:16-16\npart7");
    assert_eq!(sent.len(), 1);

    let modified = project.path("pets.txt").metadata().unwrap().modified().unwrap();
    project.write("pets.txt", "feed the dog\n");
    fs::File::open(project.path("pets.txt")).unwrap().set_modified(modified).unwrap();
    assert_eq!(search_sending(&project, &server, &[], "dog").1, ["pets.txt\nfeed the dog\n"]);

    project.sh("mv pets.txt money/moved.txt; rm book.txt");
    let (found, sent) = search_sending(&project, &server, &[], "dog");
    assert_eq!(found, "money/moved.txt:1-1\nfeed the dog\n\nmoney/tax.txt:1-1\npay the tax\n");
    assert_eq!((sent.len(), records(&project).len()), (0, 2));
}

#[test]
fn another_model_gets_another_index_even_under_the_same_name() {
    let version = Arc::new(AtomicUsize::new(0));
    let served = version.clone();
    let server = serve(move |request| {
        let (model, dimensions) = [("a", 251), ("b", 251), ("b", 96)][served.load(SeqCst)];
        answer_as(request, model, dimensions)
    });
    let project = project_for(&server);
    for next in 0..3 {
        version.store(next, SeqCst);
        let (found, sent) = search_sending(&project, &server, &[], "feed cat");
        assert_first(found, "pets.txt");
        assert_eq!((sent.len(), records(&project).len()), (2, 2));
    }
    assert_eq!(search_sending(&project, &server, &["--embedding-model", "other"], "cat").1.len(), 2);
    assert_eq!(search_sending(&project, &server, &[], "cat").1.len(), 0);
}

#[test]
fn a_folder_is_searched_alone_and_shares_the_index() {
    let server = serve(answer);
    let project = project_for(&server);
    project.write("[id]/a.txt", "cat").write("(id)/a.txt", "cat");
    project.write(".gitignore", "build\n").write("build/a.txt", "cat");
    let within =
        |path: &str| launch(&project, &[], json!({"query": "cat", "path": path})).run().exits(0).stdout;
    assert_eq!(within("money/"), "money/tax.txt:1-1\npay the tax\n");
    assert_eq!(within("[id]"), "[id]/a.txt:1-1\ncat\n");
    assert_eq!(within("build"), "There is no text to search here.\n");
    assert_eq!(passages(&server, 0).len(), 2);
    assert_lacks(search_sending(&project, &server, &[], "cat").1.concat(), "tax");
    for path in ["pets.txt", "missing", ".."] {
        let args = json!({"query": "cat", "path": path});
        assert_has(failure(&project, &["--yolo"], args), "is not a folder of the workspace");
    }
    for query in [" ".into(), "x".repeat(2001)] {
        assert_has(failure(&project, &[], json!({"query": query})), "in at most 2000 bytes");
    }
}

#[test]
fn what_may_not_be_read_is_neither_sent_nor_shown() {
    let server = serve(answer);
    let project = project_for(&server);
    for path in
        ["vault/a.txt", "asked.txt", ".env", "a/id_rsa", "a/tls.PEM", ".aws/config", "out/a.txt", "a.lock"]
    {
        project.write(path, "private cat");
    }
    project.write(".gitignore", "out\n").write("a.bin", "private cat\0");
    project.write("noise", [b"private cat".as_slice(), &[0xC3; 200]].concat());
    project.write("huge.txt", "private cat ".repeat(50_000)).write("../outside/a.txt", "private cat");
    project.link("vault/a.txt", "link.txt");
    project.link("../outside", "linked");
    let flags = ["--yolo", "--deny", "Read(vault/**)", "--ask", "Read(asked.txt)"];
    let (found, sent) = search_sending(&project, &server, &flags, "cat");
    assert_first(&found, "pets.txt");
    assert_lacks(found + &sent.concat(), "private");

    project.user_script("yes.lua", r#"moonlet.on("ask", function() return "yes" end)"#);
    let approved = [&flags[..], &["--ask", "semantic_search"]].concat();
    let (found, sent) = search_sending(&project, &server, &approved, "cat");
    assert_lacks(found + &sent.concat(), "private");
}

#[test]
fn imported_rules_hold_after_a_yes_and_in_a_subagent() {
    for effect in ["deny", "ask"] {
        let server = serve(answer);
        let project = project_for(&server);
        let rules = json!({"permissions": {effect: ["Read(vault/**)", "Read(money/keys)"]}});
        project.write(".claude/settings.json", rules.to_string());
        project.write("vault/a.txt", "private cat").write("money/keys", "private cat");
        project.user_script("yes.lua", r#"moonlet.on("ask", function() return "yes" end)"#);
        let within = |path| call("semantic_search", json!({"query": "cat", "path": path}));
        let explore = call("task", json!({"agent_type": "explore", "prompt": "Find the cat."}));
        let replies = [explore, within("."), say("Found."), within("vault"), within("money")];
        let (chat, output) = run_calls(&project, &["Go."], replies);
        output.exits(0);
        assert_first(chat.request(2).last_result(), "pets.txt");
        assert_first(chat.last().last_result(), "money/tax.txt");
        let seen = chat.request(2).last_result() + &chat.last().results().concat();
        assert_lacks(seen + &passages(&server, 0).concat(), "private");
    }
}

#[test]
fn moonlets_own_folders_are_left_out_of_a_workspace_that_holds_them() {
    let server = serve(answer);
    let project = project_for(&server);
    project.write(project.home.join("a.txt"), "cat");
    project.sh("cd; mv .config/moonlet/config.json dotfile; ln -s ~/dotfile .config/moonlet/config.json");
    for _ in 0..2 {
        let output = launch(&project, &[], json!({"query": "cat"})).current_dir(&project.home).run();
        assert_eq!(output.exits(0).stdout, "a.txt:1-1\ncat\n");
    }
}

#[test]
fn a_later_rule_hides_what_is_indexed() {
    let server = serve(answer);
    let project = project_for(&server);
    for flag in ["--deny", "--ask"] {
        assert_first(search(&project, &[], "cat"), "pets.txt");
        assert_eq!(search(&project, &[flag, "Read(pets.txt)"], "cat"), "money/tax.txt:1-1\npay the tax\n");
        assert_eq!(records(&project).len(), 1);
    }
}

#[test]
fn secrets_are_masked_in_passages_and_in_the_query() {
    let server = serve(answer);
    let project = project_for(&server);
    let body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\n".repeat(50);
    project.write("key.py", format!("-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\n"));
    project.write(".gitignore", ".env*\n").write("web/.env.local", "DB_PASSWORD=hunter2hunter2\n");
    project.write("a.py", format!("login('{TOKEN}', 'hunter2hunter2')"));
    let found = search(&project, &[], &format!("login {TOKEN}"));
    assert_first(found, "a.py:1-1\nlogin('[masked]', '[masked]')");
    let sent = String::from_iter(server.visits().iter().map(Request::text));
    for secret in [TOKEN, "hunter2", "MIIEvQ"] {
        assert_lacks(&sent, secret);
    }
    assert!(stored(&project).iter().all(|path| !project.read(path).contains("login")), "no text is stored");
}

#[test]
fn no_session_stores_nothing_but_embeds_nothing_twice() {
    let server = serve(answer);
    let project = project_for(&server);
    let query = json!({"query": "cat"});
    let both = call("semantic_search", query.clone()).call("semantic_search", query.clone());
    let (chat, _) = work(&project, &["--no-session", "Go."], [both, call("semantic_search", query)]);
    assert_eq!(chat.last().results().iter().filter(|found| found.starts_with("pets.txt")).count(), 3);
    assert_eq!(passages(&server, 0).len(), 2);
    assert!(!project.state_dir.join("embeddings").exists() && project.files("../tmp").is_empty());

    search(&project, &[], "cat");
    let before = stored(&project);
    project.write("pets.txt", "feed the dog");
    assert_eq!(search_sending(&project, &server, &["--no-session"], "dog").1, ["pets.txt\nfeed the dog"]);
    assert_eq!(stored(&project), before);
}

#[test]
fn a_first_index_shows_progress_and_outlives_a_cancel_and_a_kill() {
    for (signal, code) in [(SIGINT, 130), (SIGKILL, -9)] {
        let count = AtomicUsize::new(0);
        let server = serve(move |request| match count.fetch_add(1, SeqCst) {
            3 => answer(request).stall(),
            _ => answer(request),
        });
        let project = project_for(&server);
        write_notes(&project, 148);
        let chat = Server::new([call("semantic_search", json!({"query": "cat"}))]);
        let running = project.moonlet(&["-f", "jsonl", "Go."]).server(&chat).spawn();
        wait_until("the third batch has come", || server.visits().len() == 4);
        running.wait_for("Indexing 150 files with words");
        running.wait_for("Indexing file 1 of 150");
        running.signal(signal);
        running.wait().exits(code);
        let (found, sent) = search_sending(&project, &server, &[], "cat");
        assert_first(found, "pets.txt");
        assert_eq!(sent.len(), 150 - 64);
    }
}

#[test]
fn a_damaged_record_is_made_again() {
    let server = serve(answer);
    let project = project_for(&server);
    write_notes(&project, 8);
    let whole = search(&project, &[], "cat");
    let paths = records(&project);
    let mut flipped = project.bytes(&paths[0]);
    flipped[100] ^= 1;
    project.write(&paths[0], flipped).write(&paths[1], "").write(&paths[2], &project.bytes(&paths[2])[..50]);
    fs::remove_file(&paths[3]).unwrap();
    project.write(paths[3].join("inside"), "x").write(paths[0].with_file_name("stray"), "x");
    let (found, sent) = search_sending(&project, &server, &[], "cat");
    assert_eq!((found.lines().next(), sent.len()), (whole.lines().next(), 4));
    assert_eq!(stored(&project).len(), 10 + 3);

    for path in stored(&project) {
        project.write(path, "junk");
    }
    assert_eq!(search(&project, &[], "cat"), whole);
}

#[test]
fn two_processes_take_turns() {
    let is_released = Arc::new(AtomicBool::new(false));
    let released = is_released.clone();
    let server = serve(move |request| {
        wait_until("it is released", || inputs(request)[0] == PROBE || released.load(SeqCst));
        answer(request)
    });
    let project = project_for(&server);
    let first = launch(&project, &[], json!({"query": "cat"})).spawn();
    wait_until("the first is indexing", || server.visits().len() == 2);
    let second = launch(&project, &["-f", "jsonl"], json!({"query": "tax"})).spawn();
    second.wait_for("Waiting for another search");
    is_released.store(true, SeqCst);
    assert_first(first.wait().exits(0).stdout, "pets.txt");
    assert_has(second.wait().exits(0).stdout, "pay the tax");
    assert_eq!(passages(&server, 0).len(), 2);
}

#[test]
fn a_servers_limits_are_found_and_no_text_is_lost() {
    let server = serve(|request| match inputs(request) {
        texts if texts.len() > 10 => error(400, "batch size is invalid, it should not be larger than 10"),
        texts if texts.iter().any(|text| text.chars().count() > 150) => {
            error(500, "input (202 tokens) is too large to process. increase the physical batch size")
        }
        texts if texts.iter().any(|text| text.contains("poison")) => error(400, "inappropriate content"),
        _ => answer(request),
    });
    let project = project_for(&server);
    for number in 0..200 {
        project.write(format!("notes/{}", "x".repeat(number % 2 + 1) + &"-".repeat(number / 2)), "note");
    }
    project.write("a.txt", "poison\n").write("说明.md", "今天天气很好。".repeat(100) + "检查密码");
    let found = search(&project, &[], "检查密码");
    assert_first(&found, "说明.md:1-1\n");
    assert_has(found.split("\n\n").next().unwrap(), "检查密码");
    assert_lacks(found + &passages(&server, 0).concat(), "\u{FFFD}");
    assert!(server.visits().iter().filter(|request| inputs(request).len() > 10).count() < 8);
    assert_eq!(search_sending(&project, &server, &[], "cat").1, [""; 0]);
    assert_has(failure(&project, &[], json!({"query": "poison"})), "word the query in another way");
}

#[test]
fn a_passing_failure_is_retried_and_a_lasting_one_leaves_a_part() {
    let count = AtomicUsize::new(0);
    let server = serve(move |request| match count.fetch_add(1, SeqCst) {
        0 => error(429, "slow down").header("Retry-After", "0"),
        2 => answer(request).cut(),
        4..=6 => error(503, "overloaded").header("Retry-After", "0"),
        _ => answer(request),
    });
    let project = project_for(&server);
    write_notes(&project, 38);
    let found = search(&project, &["--retries", "2"], "tax");
    assert_first(&found, "Only 32 of 40 files were searched");
    assert_has(&found, "answered 503");
    assert_has(&found, "pay the tax");
    assert_eq!(search_sending(&project, &server, &[], "cat").1.len(), 8);
}

#[test]
fn a_server_that_comes_to_refuse_everything_spoils_no_record() {
    let count = AtomicUsize::new(0);
    let server = serve(move |request| match count.fetch_add(1, SeqCst) {
        0 => answer(request),
        _ => error(400, "Arrearage"),
    });
    let project = project_for(&server);
    assert_has(failure(&project, &[], json!({"query": "cat"})), "Arrearage");
    assert!(records(&project).is_empty());
}

#[test]
fn a_server_without_the_model_gets_no_file_and_the_user_gets_the_reason() {
    let pair = |first: Value, second: Value| json_page(json!({"data": [first, second]}));
    let at = |index: i32, embedding: Value| json!({"index": index, "embedding": embedding});
    let unsound = "did not send one vector for each text";
    for (reply, reason) in [
        (error(404, "model \"words\" not found"), "not found"),
        (error(400, "no such model"), "no such model"),
        (error(401, "bad key"), "check embedding_model, embedding_url and the key"),
        (error(501, "Start it with `--embeddings`"), "--embeddings"),
        (error(429, "quota").header("Retry-After", "3600"), "try again later"),
        (page(200, "text/html", b"<html>\xFF".to_vec()), unsound),
        (json_page(json!({"data": [at(0, json!([1]))]})), unsound),
        (pair(at(0, json!([1])), at(0, json!([1]))), unsound),
        (pair(at(0, json!([1])), at(1, json!([null]))), unsound),
        (pair(at(0, json!("AAAA")), json!(7)), unsound),
        (pair(at(0, json!([1])), at(1, json!([1, 2]))), "changed the length"),
        (pair(at(0, json!(vec![1; 9000])), json!(7)), "over 4096 dimensions"),
    ] {
        let server = Server::new([]).route("/v1/embeddings", reply);
        assert_has(failure(&project_for(&server), &[], json!({"query": "cat"})), reason);
        assert_eq!(passages(&server, 0), [""; 0]);
    }
}

#[test]
fn each_key_goes_only_to_its_own_server() {
    let (chat, other) = (serve(answer), serve(answer));
    let project = Project::new();
    project.write("a.txt", "cat");
    let providers = json!({
        "keyed": {"base_url": other.url(), "api_key": "provider-key", "headers": {"x-team": "blue"}},
        "open": {"base_url": other.url()},
        "commanded": {"base_url": other.url(), "key_command": "echo printed-key"},
        "qwen": {"base_url": other.url()},
    });
    let (url, whole_url) = (other.url(), other.url() + "/embeddings/?version=1");
    for (mut config, server, name, key) in [
        (json!({"embedding_model": "words"}), &chat, "words", Some("chat-key")),
        (json!({"embedding_model": "Qwen/words"}), &chat, "Qwen/words", Some("chat-key")),
        (json!({"embedding_model": "keyed/a/b"}), &other, "a/b", Some("provider-key")),
        (json!({"embedding_model": "open/words"}), &other, "words", None),
        (json!({"embedding_model": "commanded/words"}), &other, "words", Some("printed-key")),
        (json!({"embedding_model": "keyed/words", "embedding_url": url}), &other, "keyed/words", None),
        (
            json!({"embedding_model": "words", "embedding_url": whole_url, "embedding_key": "${env:MINE}"}),
            &other,
            "words",
            Some("own-key"),
        ),
    ] {
        (config["providers"], config["api_key"]) = (providers.clone(), json!("chat-key"));
        let before = server.visits().len();
        let launch = launch(project.user_config(&config), &[], json!({"query": "cat"}));
        launch.server(&chat).env("MINE", "own-key").run().exits(0);
        let request = &server.visits()[before];
        assert_eq!(request.model(), name);
        assert_eq!(
            request.header("authorization"),
            key.map(|key| format!("Bearer {key}")).as_deref(),
            "{config}"
        );
        assert_eq!(request.header("x-team").is_some(), key == Some("provider-key"));
    }
}

#[test]
fn settings_that_lead_nowhere_are_explained() {
    let server = serve(answer);
    let providers = json!({"locked": {"base_url": server.url(), "key_variables": ["LOCKED_KEY"]}});
    for (config, reason) in [
        (json!({"embedding_model": "words"}), "Set embedding_url"),
        (json!({"embedding_model": "words", "embedding_url": "localhost/v1"}), "must begin with http://"),
        (json!({"embedding_model": "words", "embedding_key": "own-key"}), "set both, or neither"),
        (
            json!({"embedding_model": "locked/words", "providers": providers}),
            "locked needs a key; set LOCKED_KEY",
        ),
    ] {
        assert_has(failure(Project::new().user_config(config), &[], json!({"query": "cat"})), reason);
    }
    assert!(server.visits().is_empty());
}

#[test]
fn an_untrusted_project_can_neither_turn_it_on_nor_redirect_it() {
    let (own, theirs) = (serve(answer), serve(answer));
    let project = project_for(&own);
    project.project_config(json!({"embedding_model": "theirs", "embedding_url": theirs.url()}));
    project.write(".env", format!("MOONLET_EMBEDDING_URL={}\n", theirs.url()));
    search(&project, &[], "cat");
    assert_lacks(greet(project.user_config("{}"), &[]).text(), "semantic_search");
    assert!(theirs.visits().is_empty() && own.visits().iter().all(|request| request.model() == "words"));
    search(&project, &["--trust"], "cat");
    assert_eq!(theirs.visits()[0].model(), "theirs");
}

#[test]
fn the_index_that_was_used_longest_ago_makes_room() {
    let server = serve(answer);
    let project = project_for(&server);
    for (name, age) in [("old", 200), ("recent", 100)] {
        let size = project.state_dir.join(format!("embeddings/{name}/size"));
        project.write(&size, (600 << 20).to_string());
        let used = std::time::SystemTime::now() - std::time::Duration::from_secs(age);
        fs::File::open(size).unwrap().set_modified(used).unwrap();
    }
    search(&project, &[], "cat");
    let exists = |name: &str| project.state_dir.join("embeddings").join(name).exists();
    assert_eq!((exists("old"), exists("recent")), (false, true));
}

#[test]
fn a_project_past_a_limit_is_refused_before_any_of_it_is_sent() {
    let server = serve(|request| answer_as(request, "wide", 4096));
    let project = project_for(&server);
    let copies = |text: String, folder: &str, count: usize| {
        let original = project.write(format!("{folder}/original"), text).path(format!("{folder}/original"));
        (0..count)
            .for_each(|copy| fs::hard_link(&original, original.with_file_name(copy.to_string())).unwrap());
    };
    copies("words\n".repeat(42_000), "large", 640);
    assert_has(failure(&project, &[], json!({"query": "cat"})), "limit of 1 GiB; give a folder");
    copies("word".into(), "many", 30_000);
    assert_has(failure(&project, &[], json!({"query": "cat"})), "over 30000 files; give a folder");
    assert_eq!(passages(&server, 0), [""; 0]);
    assert_first(
        launch(&project, &[], json!({"query": "cat", "path": "money"})).run().exits(0).stdout,
        "money/",
    );
}

#[test]
fn a_copy_of_the_released_example_keeps_its_settings_and_its_tool() {
    let (server, unused) = (serve(answer), serve(answer));
    let project = Project::new();
    project
        .user_script("search.lua", &repository_file("tests/fixtures/5ec593e/examples/semantic_search.lua"));
    project.write("a.txt", "tax rules").write("b.txt", format!("{}feed the cat", "ledger\n".repeat(40)));
    let url = server.url() + "/embeddings";
    project.user_config(json!({"embeddings_url": url, "embeddings_key": "old-key"}));
    let both = ["--embedding-model", "new", "--embedding-url", &unused.url()];
    for flags in [&[], &both[..]] {
        let flags = [flags, &["--embeddings-model", "old"]].concat();
        assert!(greet(&project, &flags).tools().contains(&"semantic_search".into()));
        assert_first(search(&project, &flags, "cat"), "b.txt:41\nfeed the cat");
    }
    let request = &server.visits()[0];
    assert_eq!((request.model(), request.header("authorization")), ("old", Some("Bearer old-key")));
    assert!(unused.visits().is_empty());
}
