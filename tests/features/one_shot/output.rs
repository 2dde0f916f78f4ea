//! What a one-shot run prints, and its exit code.

use crate::support::*;

#[test]
fn stdout_is_the_final_answer_and_nothing_else() {
    let project = Project::new();
    project.user_script("noisy.lua", "print('loading')\nmoonlet.on('tool', function(call, proceed) print('calling') return proceed(call) end)");
    let server = Server::new([think("Hm.").say("Let me count.").bash("echo seven"), think("So.").say("7")]);
    let output = project.run(&server, &["--yolo", "How many?"]).exits(0);
    assert_eq!(output.stdout, "7\n");
    for progress in ["loading", "calling", "echo seven"] {
        assert_has(&output.stderr, progress);
    }
    assert_lacks(&output.stderr, "\x1b");
}

#[test]
fn the_answer_is_printed_as_it_came() {
    let answer = "# añ語🙂\n\n  **bold** `$1` %s\t\\n\n```sh\nls\n```\n";
    let output = Project::new().run(&Server::new([say(answer).trickle()]), &["hi"]).exits(0);
    assert_eq!(output.stdout, answer);
}

#[test]
fn quiet_shows_no_progress_but_still_shows_errors() {
    let (project, server) = (Project::new(), Server::new([say("Wait.").bash("echo hi"), say("Done.")]));
    let output = project.run(&server, &["-q", "-y", "go"]).exits(0);
    assert_eq!((output.stdout.as_str(), output.stderr.as_str()), ("Done.\n", ""));
    server.push([error(401, "Wrong key.")]);
    assert_has(project.run(&server, &["--quiet", "go"]).exits(1).stderr, "Wrong key.");
}

#[test]
fn json_is_one_object_with_the_whole_outcome() {
    let project = Project::new();
    let server = Server::new([bash("echo hi").usage(100, 0, 10), say("All \"done\".").usage(150, 90, 5)]);
    let output = project.run(&server, &["-y", "--format", "json", "go"]).exits(0);
    let result = output.json();
    let expected = json!({
        "type": "result", "status": "done", "text": "All \"done\".", "turns": 2,
        "session_id": project.session().file_stem().unwrap().to_str(),
        "cost_usd": null, "denied": [], "error": null,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(result.get(key), Some(value), "{key} in {result}");
    }
    let usage = ["input_tokens", "cached_tokens", "output_tokens"].map(|key| result["usage"][key].as_u64());
    assert_eq!(usage, [Some(250), Some(90), Some(15)]);
}

#[test]
fn every_ending_has_its_code_its_status_and_a_whole_result() {
    let write = || call("write_file", json!({"path": "new.txt", "content": "x"}));
    let look = || call("list_dir", json!({}));
    for format in ["json", "jsonl"] {
        for (script, option, code, status) in [
            (vec![say("Done.")], "--quiet", 0, "done"),
            (vec![error(401, "Wrong key.")], "--quiet", 1, "failed"),
            (vec![], "--no-such-option", 2, "failed"),
            (vec![], "--max-turns=many", 2, "failed"),
            (vec![], "--dir=nowhere", 2, "failed"),
            (vec![look()], "--max-turns=1", 3, "limit"),
            (vec![write(), say("I may not.")], "--quiet", 4, "refused"),
        ] {
            let output = Project::new().run(&Server::new(script), &[option, "-f", format, "go"]).exits(code);
            let result =
                if format == "json" { output.json() } else { output.jsonl().pop().expect("a result") };
            assert_eq!((&result["type"], &result["status"]), (&json!("result"), &json!(status)), "{output}");
            for key in ["text", "session_id", "turns", "usage", "cost_usd", "denied", "error"] {
                assert!(result.get(key).is_some(), "no {key} in {result}");
            }
            assert!(result["denied"].is_array() && result["usage"]["input_tokens"].is_u64(), "{result}");
            assert!(result["error"].is_string() || !(1..=3).contains(&code), "{result}");
        }
    }
}

#[test]
fn a_broken_script_or_config_is_a_json_result_too() {
    for (file, content) in [("lua/bad.lua", "return ("), ("config.json", "{")] {
        let project = Project::new();
        project.write(project.config_dir.join(file), content);
        let result = project.run(&Server::new([]), &["-f", "json", "go"]).exits(2).json();
        assert_eq!(result["status"], "failed");
        assert_has(result["error"].as_str().unwrap(), file);
    }
}

#[test]
fn a_command_s_answer_is_a_json_result_too() {
    let project = Project::new();
    project.user_script("greet.lua", &command_script("greet", "Hello"));
    let result = project.moonlet(&["-f", "json", "/greet"]).run().exits(0).json();
    assert_eq!((&result["status"], &result["text"]), (&json!("done"), &json!("Hello")));
}

#[test]
fn jsonl_prints_events_as_they_happen() {
    let project = Project::new();
    let server = Server::new([bash("until [ -e go-on ]; do sleep 0.05; done; echo went"), say("Done.")]);
    let running = project.moonlet(&["-y", "-f", "jsonl", "go"]).server(&server).spawn();
    wait_until("the call is on stdout", || running.stdout().contains("go-on"));
    project.write("go-on", "");
    let events = running.wait().exits(0).jsonl();
    assert!(events.iter().all(|event| event["type"].is_string()), "{events:?}");
    assert_eq!(events.iter().filter(|event| event["type"] == "result").count(), 1);
    assert_eq!(events.last().unwrap()["text"], "Done.");
}

#[test]
fn a_model_failure_exits_1_in_the_server_s_own_words() {
    let server = Server::new([say("Let me see.").call("list_dir", json!({})), error(401, "Wrong key.")]);
    let output = Project::new().run(&server, &["go"]).exits(1);
    assert_eq!(output.stdout, "");
    assert_has(output.stderr, "Wrong key.");
}

#[test]
fn a_call_that_nobody_can_approve_exits_4_and_names_the_flag() {
    let project = Project::new();
    let server = Server::new([bash("touch made"), say("I may not.")]);
    let output = project.run(&server, &["go"]).exits(4);
    assert_eq!(output.stdout, "I may not.\n");
    assert_has(output.stderr, "--yolo");
    assert!(!project.exists("made"));

    server.push([bash("touch made"), say("I may not.")]);
    let denied = project.run(&server, &["-f", "json", "go"]).exits(4).json()["denied"].take();
    assert_eq!(denied.as_array().unwrap().len(), 1);
    assert_has(denied.to_string(), "bash");
}

#[test]
fn a_failed_tool_is_not_a_failed_run() {
    Project::new().run(&Server::new([bash("exit 7"), say("It fails.")]), &["-y", "go"]).exits(0);
}

#[test]
fn a_terminal_shows_the_answer_once() {
    let (project, server) =
        (Project::new(), Server::new([say("Checking.").bash("true"), say("The answer.")]));
    let terminal = project.moonlet(&["-y", "go"]).server(&server).terminal(24, 80);
    assert_eq!(terminal.wait(), 0);
    assert_eq!(terminal.text().matches("The answer.").count(), 1, "{}", terminal.text());
}

#[test]
fn a_terminal_for_progress_leaves_redirected_stdout_clean() {
    let (project, server) = (Project::new(), Server::new([say("Checking.").bash("true"), say("**7**")]));
    let terminal = project.shell("moonlet -y go > answer").server(&server).terminal(24, 80);
    assert_eq!((terminal.wait(), project.read("answer").as_str()), (0, "**7**\n"));
}
