//! Deferred tools, tools that come later, and the size of the first request.

use crate::support::*;

const STAMP: &str = r#"moonlet.tool { name = "stamp", description = "STAMPS", params = { path = "path" }, deferred = true,
  run = function(args) moonlet.fs.write(args.path, "x") return "stamped" end }"#;
const LATE: &str = r#"moonlet.tool { name = "late", description = "LATE", readonly = true, run = function() return "ran" end }"#;

fn use_tool(name: &str, args: Value) -> Reply {
    call("use_tool", json!({"name": name, "args": args}))
}

#[test]
fn the_first_request_keeps_to_its_size_on_every_protocol() {
    let project = Project::new();
    for api in ["chat", "responses", "messages"] {
        for (profile, limit) in [("full", 5400), ("coding", 3500)] {
            // In a terminal, so that ask_user counts.
            let server = Server::new([say("Hi.")]);
            let launch = project.moonlet(&["--api", api, "--profile", profile, "hello"]);
            assert_eq!(launch.server(&server).terminal(24, 80).wait(), 0);
            let (size, tools) = (server.last().size(), server.last().tools());
            assert!(size <= limit, "{size} bytes with {profile} on {api}");
            assert_eq!(tools.len() == 6, profile == "coding", "{tools:?}");
        }
    }
}

#[test]
fn a_deferred_tool_is_only_a_name_until_it_is_asked_for() {
    for profile in ["full", "bare"] {
        let project = Project::new();
        project.user_script("stamp.lua", STAMP);
        let server = Server::new([
            call("use_tool", json!({"name": "stamp"})),
            use_tool("stamp", Value::Null),
            use_tool("stamp", json!({"path": "a"})),
            use_tool("stamp", json!(r#"{"path": "b"}"#)),
            call("stamp", json!({"path": "c"})),
            call("use_tool", json!({"name": "stmp"})),
            use_tool("stamp", json!({})),
            say("Done."),
        ]);
        project.run(&server, &["--yolo", "--profile", profile, "go"]).exits(0);
        assert_has(server.request(0).system(), "stamp");
        assert_lacks(server.request(0).text(), "STAMPS");
        let results = server.last().results();
        assert!(
            results[0].contains("STAMPS") && results[0].contains(r#""required":["path"]"#),
            "{results:?}"
        );
        assert_eq!(results[1], results[0]);
        assert_eq!(results[2..5], ["stamped"; 3]);
        assert_has(&results[5], r#"did you mean "stamp""#);
        assert_has(&results[6], "Invalid arguments for stamp");
        server.assert_each_request_extends_the_last();
    }
}

#[test]
fn the_gate_judges_the_call_inside() {
    let project = Project::new();
    project.user_script("stamp.lua", STAMP);
    let inner = json!({"name": "stamp", "args": {"path": "a"}});
    let server = Server::new([call("use_tool", inner.clone()), use_tool("use_tool", inner), say("No.")]);
    let result = project.run(&server, &["-f", "json", "go"]).exits(4).json();
    assert_eq!([&result["denied"][0]["tool"], &result["denied"][1]["tool"]], ["stamp"; 2]);
    assert!(!project.exists("a"));
}

#[test]
fn a_tool_made_in_the_middle_of_a_run_is_news() {
    let project = Project::new();
    project.user_script(
        "again.lua",
        r#"moonlet.tool { name = "again", run = function() return moonlet.reload() end }"#,
    );
    let write = json!({"path": project.config_dir.join("lua/late.lua"), "content": LATE});
    let again = || call("again", json!({}));
    let server =
        Server::new([call("write_file", write), again(), use_tool("late", json!({})), again(), say("Done.")]);
    project.run(&server, &["--yolo", "go"]).exits(0);
    assert_has(server.request(2).last_user(), "late: LATE");
    assert_eq!(server.request(3).last_result(), "ran");
    assert_eq!(server.last().texts("user").len(), 2);
    server.assert_each_request_extends_the_last();
}

#[test]
fn on_continuing_each_change_is_told_once_and_the_list_stays() {
    let project = Project::new();
    let server = Server::with(|_| say("Yes."));
    let news = || {
        let before = server.requests().last().map_or(0, |request| request.texts("user").len());
        project.run(&server, &["-c", "go"]).exits(0);
        server.last().texts("user")[before..].join("|")
    };
    assert_eq!([news(), news()], ["go", "go"]);
    project.user_script("stamp.lua", STAMP).user_script("late.lua", LATE);
    let told = news();
    assert!(told.contains("stamp") && told.contains("late: LATE") && !told.contains("STAMPS"), "{told}");
    assert_eq!(news(), "go");
    assert_has(carried(&project), "late: LATE");
    project.user_script("late.lua", &LATE.replace("LATE", "LATER"));
    assert_has(news(), "late: LATER");
    project.user_script("stamp.lua", "").user_script("late.lua", "");
    assert_has(news(), "gone: stamp, late");
    assert_eq!(news(), "go");
    server.assert_each_request_extends_the_last();
}

#[test]
fn without_use_tool_a_new_tool_is_declared() {
    let project = Project::new();
    let args = ["--profile", "coding", "-c", "go"];
    let first = first_request(&project, &args).0;
    project.user_script("late.lua", LATE);
    let second = first_request(&project, &args).0;
    assert_eq!((second.system(), &second.tools()[6..]), (first.system(), &["late".to_owned()][..]));
    assert!(first_request(&project, &args).0.extends(&second));
}

#[test]
fn a_script_adds_to_the_index_and_answers_for_its_own_names() {
    let project = Project::new();
    project.user_script(
        "shop.lua",
        r#"moonlet.on("deferred.index", function(index, proceed)
          table.insert(index.lines, "shop: ask for its tools")
          return proceed(index)
        end)
        moonlet.on("deferred.describe", function(event, proceed)
          if event.name == "shop" then return "It has shop_buy." end
          return proceed(event)
        end)"#,
    );
    assert_has(first_request(&project, &["hi"]).0.system(), "\nshop: ask for its tools");
    assert_eq!(project.tool("use_tool", json!({"name": "shop"})), "It has shop_buy.");
}
